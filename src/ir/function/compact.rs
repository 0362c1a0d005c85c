//! Renumbering a function, so that its tables hold only what is live, in the order of the text.

use cranelift_entity::{EntityRef, SecondaryMap};

use super::{Block, Context, Edge, Function, Inst, Op, Value, ValueKind};

impl Function {
    /// Whether enough has been erased that [`Self::compact`] would pay.
    pub fn is_sparse(&self) -> bool {
        self.inst_capacity() > self.inst_count() + self.inst_count() / 2 + 64
    }

    /// Frees what was erased, and renumbers the rest. Every [`Inst`] and [`Block`] handle becomes meaningless.
    pub fn compact(&mut self, ctx: &Context) {
        *self = self.renumbered(ctx, self.global, &self.params, self.ret, Value::arg);
    }

    /// A copy that is the body of `global`, whose parameters may differ: `arg` says what stands for each old one.
    pub fn copy_for(&self, ctx: &Context, global: super::Global, arg: impl Fn(usize) -> Value) -> Self {
        let (ret, params, _) = ctx.signature_types(ctx.function_signature(global));
        self.renumbered(ctx, global, params, ret, arg)
    }

    fn renumbered(
        &self,
        ctx: &Context,
        global: super::Global,
        params: &[super::Type],
        ret: super::Type,
        arg: impl Fn(usize) -> Value,
    ) -> Self {
        let mut new = Self::with_types(global, ret, params);
        new.reserve(self.inst_count());
        let mut blocks = SecondaryMap::with_default(Block::new(0));
        let mut values = vec![Value::PENDING; self.inst_capacity()];
        for old in self.blocks() {
            let block = new.add_block();
            blocks[old] = block;
            new.set_block_name(block, self.block_name(old));
            if let label @ Some(_) = self.address_label(old) {
                new.set_address_label(block, label);
            }
            for old in self.insts(old) {
                let inst = new.create(self.op(old), self.ty(old), self.operands(old).len());
                values[old.index()] = inst.into();
                new.link(inst, block, new.last_inst(block));
                if matches!(self.op(old), Op::Phi) {
                    new.blocks[block].last_phi = inst.into();
                }
                new.insts[inst].flags = self.flags(old);
                new.set_metadata(inst, self.metadata(old));
                new.set_location(inst, self.location(old));
                new.set_value_name(inst.into(), self.value_name(old.into()));
            }
        }
        let map = |value: Value| match value.kind() {
            ValueKind::Inst(inst) => values[inst.index()],
            ValueKind::Arg(position) => arg(position),
            _ => value,
        };
        for (index, old) in self.all_insts().enumerate() {
            let inst = Inst::new(index);
            for (slot, &value) in (new.insts[inst].start..).zip(self.operands(old)) {
                new.fill_slot(slot, map(value));
            }
            for (_, record) in self.debug_records(old) {
                let mut record = record.clone();
                record.map_values(|value| map(self.debug_value(ctx, value)));
                new.add_debug_record(inst, record);
            }
        }
        for old in self.blocks() {
            let data = &mut new.blocks[blocks[old]];
            for index in 0..self.preds(old).len() {
                let edge = self.pred_edge(old, index);
                new.edges.push(&mut data.preds, (blocks[edge.from], edge.index));
            }
            for index in 0..self.succs(old).len() {
                let (to, slot) = self.edge_target(Edge { from: old, index });
                new.edges.push(&mut data.succs, (blocks[to], slot));
            }
        }
        for position in 0..self.arg_names.len() {
            new.set_value_name(arg(position), self.value_name(Value::arg(position)));
        }
        new
    }
}
