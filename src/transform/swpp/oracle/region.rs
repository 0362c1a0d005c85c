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

/// A loop, with the block in which its exits meet if they do.
pub(super) struct Region {
    preheader: Block,
    /// The header first, and each after its dominators.
    blocks: Vec<Block>,
    inputs: IndexSet<Value>,
    outputs: Vec<Inst>,
    /// Each exit, and for each output whether it exists there.
    exits: Vec<(Edge, Vec<bool>)>,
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
        let (preheader, mut blocks) = (loops.preheader(func, this)?, loops.blocks(this).to_vec());
        let mut edges: Vec<Edge> = loops.exit_edges(func, this).collect();
        if let (&[target], 2..) = (&loops.exit_blocks(func, this)[..], edges.len()) {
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
        let exists = |edge: Edge| {
            outputs
                .iter()
                .map(|&output| dom.dominates(func.block_of(output), edge.from))
                .collect()
        };
        let exits: Vec<_> = edges.into_iter().map(|edge| (edge, exists(edge))).collect();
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
        mut values: FxHashMap<Value, Value>,
        results: Global,
    ) {
        let mut blocks: FxHashMap<Block, Block> =
            self.blocks.iter().map(|&block| (block, c.func.add_block())).collect();
        c.func.set_jump(entry, blocks[&self.blocks[0]]);
        blocks.insert(self.preheader, entry);
        let get = |values: &FxHashMap<Value, Value>, value: Value| values.get(&value).copied().unwrap_or(value);
        let leaving: Vec<Block> = self.exits.iter().map(|_| c.func.add_block()).collect();
        for &block in &self.blocks {
            c.position = Position::End(blocks[&block]);
            for inst in func.insts(block) {
                let operands: Vec<Value> = func.operands(inst).iter().map(|&value| get(&values, value)).collect();
                let copy = match func.op(inst) {
                    Op::Phi => c.func.add_phi(blocks[&block], func.ty(inst)),
                    op if op.is_terminator() => {
                        let exit = |index| self.exits.iter().position(|exit| exit.0 == Edge { from: block, index });
                        let target = |(index, succ)| exit(index).map_or_else(|| blocks[succ], |exit| leaving[exit]);
                        let succs: Vec<Block> = func.succs(block).iter().enumerate().map(target).collect();
                        c.func.set_terminator(blocks[&block], op, Type::VOID, &operands, &succs)
                    }
                    op => c.insert(op, func.flags(inst), func.ty(inst), &operands),
                };
                values.insert(inst.into(), copy.into());
            }
        }
        for &block in &self.blocks {
            for (phi, &pred) in func
                .phis(block)
                .flat_map(|phi| func.preds(block).iter().map(move |pred| (phi, pred)))
            {
                let (copy, value) = (values[&phi.into()].as_inst(), func.phi_value(phi, pred));
                if let Some((copy, value)) = copy.zip(value) {
                    set_incoming(c.func, copy, blocks[&pred], get(&values, value));
                }
            }
        }
        for (number, (&block, (_, exists))) in leaving.iter().zip(&self.exits).enumerate() {
            c.position = Position::End(block);
            let mut result = c.ctx.int(Type::I64, number as i128);
            for (place, &output) in self.outputs.iter().enumerate().filter(|entry| exists[entry.0]) {
                let word = to_word(c, values[&output.into()]);
                if place < self.returned_outputs() {
                    result = word;
                } else {
                    let cell = result_cell(c, results, place);
                    c.store(word, cell, Align::of_offset(WORD_BYTES));
                }
            }
            c.func.set_terminator(block, Op::Return, Type::VOID, &[result], &[]);
            if let Some(pred) = c.func.single_pred(block).filter(|&pred| c.func.succs(pred).len() == 1) {
                debug_assert!(pred != entry);
                c.func.merge_into_pred(block);
            }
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
            let value = c.cast(
                if ty.is_ptr() { CastOp::IntToPtr } else { CastOp::Trunc },
                word.into(),
                ty,
            );
            c.func.replace_uses(output, value);
        }
        let exits: Vec<Block> = self.exits.iter().map(|exit| func.split_edge(exit.0)).collect();
        choose(ctx, func, self.preheader, call.into(), &exits);
        func.remove_blocks(&self.blocks);
    }
}

/// Ends `block` with a jump to the one of `targets` that `number` picks.
fn choose(ctx: &Context, func: &mut Function, block: Block, number: Value, targets: &[Block]) {
    if let [only] = targets {
        func.set_jump(block, *only);
    } else {
        let cases = (1..targets.len()).map(|case| ctx.int(Type::I64, case as i128));
        func.set_terminator(
            block,
            Op::Switch,
            Type::VOID,
            &[number].into_iter().chain(cases).collect::<Vec<_>>(),
            targets,
        );
    }
}

fn to_word(c: &mut Cursor<'_>, value: Value) -> Value {
    c.cast(
        if c.type_of(value).is_ptr() {
            CastOp::PtrToInt
        } else {
            CastOp::ZExt
        },
        value,
        Type::I64,
    )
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

    pub fn build(&self, ctx: &Context, oracle: Global, results: Global, regions: &[(&Function, &Region)]) -> Function {
        let mut body = Function::new(ctx, oracle);
        let dispatch = self.selects.then(|| body.add_block());
        let entries: Vec<Block> = regions.iter().map(|_| body.add_block()).collect();
        dispatch.inspect(|&block| choose(ctx, &mut body, block, Value::arg(0), &entries));
        for (&(func, region), &entry) in regions.iter().zip(&entries) {
            let mut c = Cursor::new(&mut body, ctx, Position::End(entry));
            let argument = |(&input, position): (&Value, usize)| {
                let ty = func.type_of(ctx, input);
                (
                    input,
                    c.cast(
                        if ty.is_ptr() { CastOp::IntToPtr } else { CastOp::Trunc },
                        Value::arg(position),
                        ty,
                    ),
                )
            };
            let values = region
                .inputs
                .iter()
                .zip(self.positions(ctx, func, region).unwrap_or_default())
                .map(argument)
                .collect();
            region.paste(&mut c, func, entry, values, results);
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
