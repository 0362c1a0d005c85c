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
        let (mut blocks, mut sizes) = (
            vec![Block::new(0); self.block_capacity()],
            Sizes {
                spare: self.inst_count() / 8,
                ..Sizes::default()
            },
        );
        let mut values = vec![Value::PENDING; self.inst_capacity()];
        for block in self.blocks() {
            blocks[block.index()] = Block::new(sizes.blocks);
            (sizes.blocks, sizes.edges) = (sizes.blocks + 1, sizes.edges + self.succs(block).len());
            for old in self.insts(block) {
                values[old.index()] = Inst::new(sizes.insts).into();
                (sizes.insts, sizes.operands) = (sizes.insts + 1, sizes.operands + self.operands(old).len());
            }
        }
        let map = |value: Value| match value.kind() {
            ValueKind::Inst(inst) => values[inst.index()],
            ValueKind::Arg(position) => arg(position),
            _ => value,
        };

        let learns_nothing =
            (0..self.params.len()).all(|position| !arg(position).is_constant() || !self.is_used(Value::arg(position)));
        let mut new = Self::with_types(global, ret, params);
        new.retired_scopes.clone_from(&self.retired_scopes);
        let mut assembler = Assembler::new(&mut new, sizes);
        for from in self.blocks() {
            for old in self.insts(from) {
                let (operands, metadata) = (self.operands(old), self.metadata(old));
                let inst = assembler.inst(
                    self.op(old),
                    self.flags(old),
                    self.ty(old),
                    metadata,
                    operands.len() as u32,
                );
                operands.iter().for_each(|&value| assembler.operand(inst, map(value)));
                if !self.is_changed(old) && learns_nothing {
                    assembler.mark_unchanged(inst);
                }
            }
            for index in 0..self.succs(from).len() {
                let (to, position) = self.edge_target(Edge { from, index });
                assembler.edge(blocks[to.index()], position as u32);
            }
            assembler.end_block();
        }
        assembler.finish();

        for old in self.blocks() {
            new.set_block_name(blocks[old.index()], self.block_name(old));
            new.set_address_label(blocks[old.index()], self.address_label(old));
        }
        if self.names.is_some() || !self.locations.is_empty() || self.has_debug_records() {
            for (old, inst) in self.all_insts().zip((0..).map(Inst::new)) {
                new.set_location(inst, self.location(old));
                new.set_value_name(inst.into(), self.value_name(old.into()));
                for (_, record) in self.debug_records(old) {
                    let mut record = record.clone();
                    record.map_values(|value| map(self.debug_value(ctx, value)));
                    new.add_debug_record(inst, record);
                }
            }
        }
        for position in 0..self.params.len() {
            new.set_value_name(arg(position), self.value_name(Value::arg(position)));
        }
        new
    }
}
