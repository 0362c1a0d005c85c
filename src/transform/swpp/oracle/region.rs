//! Cuts a loop out of its function, and pastes it into the oracle.
//!
//! What the loop reads from outside becomes arguments. The oracle returns the one value that the loop leaves behind,
//! or which exit it took if it has several; any other results go through a global.

use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use crate::analysis::Analyses;
use crate::analysis::loops::LoopInfo;
use crate::ir::{
    Align, Block, CastOp, Context, Cursor, DomTree, Edge, Flags, Function, Global, Inst, Op, Position, Type, Value,
};
use crate::target::swpp::WORD_BYTES;
use crate::transform::swpp::back_end::set_incoming;
use crate::transform::utils::edges::split_preds;

/// The most values that a loop may leave behind.
pub(super) const MAX_OUTPUTS: usize = 4;

/// The two globals that moving loops adds.
#[derive(Clone, Copy)]
pub(super) struct Symbols {
    pub oracle: Global,
    /// A word for each output of a loop.
    pub results: Global,
}

/// A loop, with the block in which its exits meet if they do.
pub(super) struct Region {
    preheader: Block,
    /// The header first, and each after its dominators.
    blocks: Vec<Block>,
    inputs: IndexSet<Value>,
    outputs: Vec<Inst>,
    exits: Vec<Exit>,
}

struct Exit {
    edge: Edge,
    /// The indices of the outputs that have been computed by then.
    outputs: Vec<usize>,
}

/// What stands in the oracle for each block and value of a region.
struct Copies {
    blocks: FxHashMap<Block, Block>,
    values: FxHashMap<Value, Value>,
    /// For each exit, the block that returns.
    exits: Vec<Block>,
}

impl Copies {
    fn value(&self, original: Value) -> Value {
        self.values.get(&original).copied().unwrap_or(original)
    }
}

/// A region's code with the names left out. Regions with equal outlines can share their code.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Outline(Vec<Part>);

#[derive(PartialEq, Eq, Hash)]
enum Part {
    /// An instruction, and whether it is an output. Its operands follow.
    Inst(Op, Flags, Type, bool),
    Local(usize),
    Input(usize, Type),
    Constant(Value),
    /// The place of a predecessor or successor, if it is in the region.
    Neighbour(Option<usize>),
    End,
}

impl Region {
    pub fn new(func: &mut Function, analyses: &Analyses<'_>, header: Block) -> Option<Self> {
        let loops = analyses.get::<LoopInfo>(func);
        let this = loops.loop_with_header(header)?;
        let preheader = loops.preheader(func, this)?;
        let mut blocks = loops.blocks(this).to_vec();
        let mut edges: Vec<Edge> = loops.exit_edges(func, this).collect();
        if let [target] = loops.exit_blocks(func, this)[..]
            && edges.len() > 1
        {
            let from = split_preds(func, target, &edges)?;
            blocks.push(from);
            edges = vec![Edge { from, index: 0 }];
        }
        let insts = || blocks.iter().flat_map(|&block| func.insts(block));
        let is_inside = |inst: Inst| blocks.contains(&func.block_of(inst));
        let operands = insts().flat_map(|inst| func.operands(inst)).copied();
        let inputs = operands
            .filter(|value| !value.is_constant() && !value.as_inst().is_some_and(is_inside))
            .collect();
        let outputs: Vec<Inst> = insts().filter(|&inst| !func.users(inst).all(is_inside)).collect();
        let dom = analyses.get::<DomTree>(func);
        let mut exits = Vec::new();
        for edge in edges {
            let is_computed = |&index: &usize| dom.dominates(func.block_of(outputs[index]), edge.from);
            exits.push(Exit {
                edge,
                outputs: (0..outputs.len()).filter(is_computed).collect(),
            });
        }
        (!exits.is_empty() && outputs.len() <= MAX_OUTPUTS).then_some(Self {
            preheader,
            blocks,
            inputs,
            outputs,
            exits,
        })
    }

    /// How many outputs the result of the call carries.
    fn returned_outputs(&self) -> usize {
        usize::from(self.exits.len() == 1 && !self.outputs.is_empty())
    }

    /// How many outputs go through memory.
    pub fn stored_outputs(&self) -> usize {
        self.outputs.len() - self.returned_outputs()
    }

    /// What the region does, apart from its inputs.
    pub fn outline(&self, ctx: &Context, func: &Function) -> Outline {
        let insts: IndexSet<Inst> = self.blocks.iter().flat_map(|&block| func.insts(block)).collect();
        let operand = |&value: &Value| match value.as_inst().and_then(|inst| insts.get_index_of(&inst)) {
            Some(place) => Part::Local(place),
            None => self.inputs.get_index_of(&value).map_or(Part::Constant(value), |place| {
                Part::Input(place, func.type_of(ctx, value))
            }),
        };
        let place = |block: &Block| self.blocks.iter().position(|other| other == block);
        let mut parts = Vec::new();
        for &block in &self.blocks {
            parts.extend(func.preds(block).iter().map(|pred| Part::Neighbour(place(pred))));
            for inst in func.insts(block) {
                parts.push(Part::Inst(
                    func.op(inst),
                    func.flags(inst),
                    func.ty(inst),
                    self.outputs.contains(&inst),
                ));
                parts.extend(func.operands(inst).iter().map(operand));
            }
            parts.push(Part::End);
            parts.extend(func.succs(block).iter().map(|succ| Part::Neighbour(place(succ))));
            parts.push(Part::End);
        }
        Outline(parts)
    }

    /// Copies the region into `body`, after the block `entry`, where `values` already gives each input.
    fn paste(
        &self,
        c: &mut Cursor<'_>,
        func: &Function,
        entry: Block,
        values: FxHashMap<Value, Value>,
        results: Global,
    ) {
        let mut blocks = FxHashMap::default();
        for &block in &self.blocks {
            blocks.insert(block, c.func.add_block());
        }
        c.func.set_jump(entry, blocks[&self.blocks[0]]);
        blocks.insert(self.preheader, entry);
        let exits = self.exits.iter().map(|_| c.func.add_block()).collect();
        let mut copies = Copies { blocks, values, exits };
        for &block in &self.blocks {
            self.paste_block(c, func, block, &mut copies);
        }
        for &block in &self.blocks {
            fill_phis(c.func, func, block, &copies);
        }
        for number in 0..self.exits.len() {
            self.paste_return(c, number, &copies, results);
        }
    }

    /// Copies the instructions of `block`. Its phis get their operands later.
    fn paste_block(&self, c: &mut Cursor<'_>, func: &Function, block: Block, copies: &mut Copies) {
        let new_block = copies.blocks[&block];
        c.position = Position::End(new_block);
        for inst in func.insts(block) {
            let op = func.op(inst);
            let operands: Vec<Value> = func.operands(inst).iter().map(|&value| copies.value(value)).collect();
            let copy = if op == Op::Phi {
                c.func.add_phi(new_block, func.ty(inst))
            } else if op.is_terminator() {
                let succs = self.copied_succs(func, block, copies);
                c.func.set_terminator(new_block, op, Type::VOID, &operands, &succs)
            } else {
                c.insert(op, func.flags(inst), func.ty(inst), &operands)
            };
            copies.values.insert(inst.into(), copy.into());
        }
    }

    fn copied_succs(&self, func: &Function, from: Block, copies: &Copies) -> Vec<Block> {
        let copy_of =
            |(index, succ): (usize, &Block)| match self.exits.iter().position(|exit| exit.edge == Edge { from, index })
            {
                Some(number) => copies.exits[number],
                None => copies.blocks[succ],
            };
        func.succs(from).iter().enumerate().map(copy_of).collect()
    }

    /// Hands back the outputs at one exit.
    fn paste_return(&self, c: &mut Cursor<'_>, number: usize, copies: &Copies, results: Global) {
        let block = copies.exits[number];
        c.position = Position::End(block);
        let mut result = c.ctx.int(Type::I64, number as i128);
        for &index in &self.exits[number].outputs {
            let word = to_word(c, copies.value(self.outputs[index].into()));
            if index < self.returned_outputs() {
                result = word;
            } else {
                let cell = result_cell(c, results, index);
                c.store(word, cell, Align::of_offset(WORD_BYTES));
            }
        }
        c.func.set_terminator(block, Op::Return, Type::VOID, &[result], &[]);
        if c.func
            .single_pred(block)
            .is_some_and(|pred| c.func.succs(pred).len() == 1)
        {
            c.func.merge_into_pred(block);
        }
    }

    /// Removes the region, in favour of a call of the oracle that stands at the end of its preheader.
    pub fn replace_by(&self, ctx: &Context, func: &mut Function, call: Inst, results: Global) {
        let mut c = Cursor::new(func, ctx, Position::After(call));
        for (place, &output) in self.outputs.iter().enumerate() {
            let word = if place < self.returned_outputs() {
                call
            } else {
                let cell = result_cell(&mut c, results, place);
                c.load(Type::I64, cell, Align::of_offset(WORD_BYTES))
            };
            let ty = c.func.ty(output);
            let value = from_word(&mut c, word.into(), ty);
            c.func.replace_uses(output, value);
        }
        let exits: Vec<Block> = self.exits.iter().map(|exit| func.split_edge(exit.edge)).collect();
        choose(ctx, func, self.preheader, call.into(), &exits);
        func.remove_blocks(&self.blocks);
    }
}

/// Gives the copies in `body` of the phis of `block` their operands.
fn fill_phis(body: &mut Function, func: &Function, block: Block, copies: &Copies) {
    for phi in func.phis(block) {
        let copy = copies.value(phi.into()).as_inst().expect("a phi's copy is a phi");
        for (pred, &value) in func.preds(block).iter().zip(func.operands(phi)) {
            set_incoming(body, copy, copies.blocks[pred], copies.value(value));
        }
    }
}

/// Ends `block` with a jump to the one of `targets` that `number` picks.
fn choose(ctx: &Context, func: &mut Function, block: Block, number: Value, targets: &[Block]) {
    if let [only] = targets {
        func.set_jump(block, *only);
    } else {
        let mut operands = vec![number];
        operands.extend((1..targets.len()).map(|case| ctx.int(Type::I64, case as i128)));
        func.set_terminator(block, Op::Switch, Type::VOID, &operands, targets);
    }
}

fn to_word(c: &mut Cursor<'_>, value: Value) -> Value {
    let is_ptr = c.type_of(value).is_ptr();
    let cast = if is_ptr { CastOp::PtrToInt } else { CastOp::ZExt };
    c.cast(cast, value, Type::I64)
}

fn from_word(c: &mut Cursor<'_>, word: Value, ty: Type) -> Value {
    let cast = if ty.is_ptr() { CastOp::IntToPtr } else { CastOp::Trunc };
    c.cast(cast, word, ty)
}

fn result_cell(c: &mut Cursor<'_>, results: Global, place: usize) -> Value {
    c.ptr_offset(results.into(), place as i64 * WORD_BYTES as i64, Flags::empty())
}

/// The oracle's parameters. Each keeps a type that needs no cast inside, and regions share those of one type.
pub(super) struct Interface {
    pub params: Vec<Type>,
    /// Whether the first says which region is wanted.
    selects: bool,
}

fn passed_as(ty: Type) -> Type {
    if matches!(ty.int_width(), Some(1 | 8 | 16 | 32)) {
        ty
    } else {
        Type::I64
    }
}

impl Interface {
    pub fn new(ctx: &Context, regions: &[(&Function, &Region)]) -> Self {
        let selects = regions.len() > 1;
        let mut this = Self {
            params: Vec::from_iter(selects.then_some(Type::I64)),
            selects,
        };
        for (func, region) in regions {
            while let Err(missing) = this.positions(ctx, func, region) {
                this.params.push(missing);
            }
        }
        this
    }

    /// The parameter for each input of a region, or the type of one that is missing.
    fn positions(&self, ctx: &Context, func: &Function, region: &Region) -> Result<Vec<usize>, Type> {
        let mut taken = Vec::new();
        for ty in region.inputs.iter().map(|&input| passed_as(func.type_of(ctx, input))) {
            let mut free = (usize::from(self.selects)..self.params.len()).filter(|position| !taken.contains(position));
            taken.push(free.find(|&position| self.params[position] == ty).ok_or(ty)?);
        }
        Ok(taken)
    }

    /// The oracle's body.
    pub fn build(&self, ctx: &Context, symbols: Symbols, regions: &[(&Function, &Region)]) -> Function {
        let mut body = Function::new(ctx, symbols.oracle);
        let dispatch = self.selects.then(|| body.add_block());
        let entries: Vec<Block> = regions.iter().map(|_| body.add_block()).collect();
        if let Some(dispatch) = dispatch {
            choose(ctx, &mut body, dispatch, Value::arg(0), &entries);
        }
        for (&(func, region), &entry) in regions.iter().zip(&entries) {
            let mut c = Cursor::new(&mut body, ctx, Position::End(entry));
            let positions = self.positions(ctx, func, region).unwrap_or_default();
            let mut values = FxHashMap::default();
            for (&input, position) in region.inputs.iter().zip(positions) {
                values.insert(input, from_word(&mut c, Value::arg(position), func.type_of(ctx, input)));
            }
            region.paste(&mut c, func, entry, values, symbols.results);
        }
        body
    }

    /// Puts a call for the region, whose code has the number `code`, at the end of its preheader.
    pub fn call(&self, ctx: &Context, func: &mut Function, oracle: Global, region: &Region, code: usize) -> Inst {
        let mut args: Vec<Value> = self.params.iter().map(|&ty| ctx.zero(ty)).collect();
        if self.selects {
            args[0] = ctx.int(Type::I64, code as i128);
        }
        let positions = self.positions(ctx, func, region).unwrap_or_default();
        let mut c = Cursor::new(func, ctx, Position::End(region.preheader));
        for (&input, position) in region.inputs.iter().zip(positions) {
            args[position] = if c.type_of(input) == self.params[position] {
                input
            } else {
                to_word(&mut c, input)
            };
        }
        c.call(oracle, &args)
    }
}
