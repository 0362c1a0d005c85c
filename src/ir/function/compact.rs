//! Renumbering a function, so that its tables hold only what is live, in the order of the text.

use cranelift_entity::EntityRef;

use super::{Assembler, Block, Context, Edge, Function, Global, Inst, Sizes, Type, Value, ValueKind};

impl Function {
    /// Whether enough has been erased that [`Self::compact`] would pay.
    pub(crate) fn is_sparse(&self) -> bool {
        self.inst_capacity() > self.inst_count() + self.inst_count() / 2 + 64
    }

    /// Frees what was erased, and renumbers the rest. Every [`Inst`] and [`Block`] handle becomes meaningless.
    pub fn compact(&mut self, ctx: &Context) {
        *self = self.renumbered(ctx, self.global, &self.params, self.ret, Value::arg);
    }

    /// A copy that is the body of `global`, whose parameters may differ: `arg` says what stands for each old one.
    pub fn copy_for(&self, ctx: &Context, global: Global, arg: impl Fn(usize) -> Value) -> Self {
        let (ret, params, _) = ctx.signature_types(ctx.function_signature(global));
        self.renumbered(ctx, global, params, ret, arg)
    }

    fn renumbered(
        &self,
        ctx: &Context,
        global: Global,
        params: &[Type],
        ret: Type,
        arg: impl Fn(usize) -> Value,
    ) -> Self {
        let numbering = Numbering::of(self);
        let map = |value: Value| match value.kind() {
            ValueKind::Inst(inst) => numbering.values[inst.index()],
            ValueKind::Arg(position) => arg(position),
            _ => value,
        };
        let stays_variable = |position| !arg(position).is_constant() || !self.is_used(Value::arg(position));
        let keeps_marks = (0..self.params.len()).all(stays_variable);

        let mut new = Self::with_types(global, ret, params);
        new.retired_scopes.clone_from(&self.retired_scopes);
        self.copy_code(&mut new, &numbering, map, keeps_marks);
        for (block, label) in self.labelled_blocks() {
            new.set_address_label(numbering.blocks[block.index()], Some(label));
        }
        if self.names.is_some() {
            self.copy_names(&mut new, &numbering, map);
        }
        if self.has_locations() || self.has_debug_records() {
            self.copy_debug_information(ctx, &mut new, map);
        }
        new
    }

    fn copy_code(&self, new: &mut Self, numbering: &Numbering, map: impl Fn(Value) -> Value, keeps_marks: bool) {
        let mut assembler = Assembler::new(new, numbering.sizes);
        for &from in &numbering.order {
            for old in self.insts(from) {
                let operands = self.operands(old);
                let inst = assembler.inst(
                    self.op(old),
                    self.flags(old),
                    self.ty(old),
                    self.metadata(old),
                    operands.len() as u32,
                );
                for &value in operands {
                    assembler.operand(inst, map(value));
                }
                if keeps_marks && !self.is_changed(old) {
                    assembler.mark_unchanged(inst);
                }
            }
            for index in 0..self.succs(from).len() {
                let (to, position) = self.edge_target(Edge { from, index });
                assembler.edge(numbering.blocks[to.index()], position as u32);
            }
            assembler.end_block();
        }
        assembler.finish();
    }

    fn copy_names(&self, new: &mut Self, numbering: &Numbering, map: impl Fn(Value) -> Value) {
        for &block in &numbering.order {
            new.set_block_name(numbering.blocks[block.index()], self.block_name(block));
        }
        let args = (0..self.params.len()).map(Value::arg);
        for value in self.insts_unordered().map(Value::from).chain(args) {
            new.set_value_name(map(value), self.value_name(value));
        }
    }

    fn copy_debug_information(&self, ctx: &Context, new: &mut Self, map: impl Fn(Value) -> Value) {
        for (old, inst) in self.all_insts().zip((0..).map(Inst::new)) {
            new.set_location(inst, self.location(old));
            for (_, record) in self.debug_records(old) {
                let mut record = record.clone();
                record.map_values(|value| map(self.debug_value(ctx, value)));
                new.add_debug_record(inst, record);
            }
        }
    }
}

/// The numbers that the blocks and instructions of a function have in the order of its text.
struct Numbering {
    /// The old blocks in that order. Unlike their links, this lets the processor fetch ahead.
    order: Vec<Block>,
    /// The new handles, by the indices of the old ones.
    blocks: Vec<Block>,
    values: Vec<Value>,
    sizes: Sizes,
}

impl Numbering {
    fn of(func: &Function) -> Self {
        let mut order = Vec::with_capacity(func.block_count());
        order.extend(func.blocks());
        let mut blocks = vec![Block::new(0); func.block_capacity()];
        let mut values = vec![Value::PENDING; func.inst_capacity()];
        let mut sizes = Sizes {
            spare: func.inst_count() / 8,
            ..Sizes::default()
        };
        for &block in &order {
            blocks[block.index()] = Block::new(sizes.blocks);
            sizes.blocks += 1;
            sizes.edges += func.succs(block).len();
            for old in func.insts(block) {
                values[old.index()] = Inst::new(sizes.insts).into();
                sizes.insts += 1;
                sizes.operands += func.operands(old).len();
            }
        }
        Self {
            order,
            blocks,
            values,
            sizes,
        }
    }
}
