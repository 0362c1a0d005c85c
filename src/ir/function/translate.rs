//! Copying a body for another context.

use super::{Context, DebugKind, Function, Global, Inst, Md, MdSet, Op, Str, Type, Value};

/// Says what stands, in another context, for each handle that a body holds.
pub(crate) trait Translate {
    fn string(&mut self, string: Str) -> Str;
    fn ty(&mut self, ty: Type) -> Type;
    fn op(&mut self, op: Op) -> Op;
    fn constant(&mut self, constant: Value) -> Value;
    fn node(&mut self, node: Md) -> Md;
    fn attachments(&mut self, set: MdSet) -> MdSet;
}

impl Function {
    /// A copy of this body of `ctx`, as the body of `global` in another context. It keeps its instructions' handles.
    pub(crate) fn translated(&self, ctx: &Context, global: Global, map: &mut impl Translate) -> Self {
        let mut copy = self.clone();
        copy.global = global;
        copy.stamp = None;
        copy.ret = map.ty(self.ret);
        for param in &mut copy.params {
            *param = map.ty(*param);
        }
        for inst in self.insts.keys() {
            copy.translate_inst(inst, map);
        }
        for site in self.constant_uses() {
            let constant = map.constant(self.operand(site.user, site.index));
            copy.set_operand(site.user, site.index, constant);
        }
        for (block, label) in self.labelled_blocks() {
            copy.set_address_label(block, Some(map.string(label)));
        }
        for record in copy.debug.iter_mut().flat_map(|debug| debug.settled()) {
            record.map_values(|value| match self.debug_value(ctx, value) {
                constant if constant.is_constant() => map.constant(constant),
                local => local,
            });
            record.variable = map.node(record.variable);
            record.expression = record.expression.map(|node| map.node(node));
            record.location = map.node(record.location);
            if let DebugKind::Assign {
                id, address_expression, ..
            } = &mut record.kind
            {
                *id = map.node(*id);
                *address_expression = map.node(*address_expression);
            }
        }
        copy
    }

    fn translate_inst(&mut self, inst: Inst, map: &mut impl Translate) {
        if !self.contains(inst) {
            // What was erased must not keep handles of the old context.
            self.insts[inst].op = Op::Unreachable;
            self.insts[inst].ty = Type::VOID;
            self.set_metadata(inst, MdSet::EMPTY);
            self.set_location(inst, None);
            return;
        }
        let data = &mut self.insts[inst];
        data.op = map.op(data.op);
        data.ty = map.ty(data.ty);
        self.set_metadata(inst, map.attachments(self.metadata(inst)));
        self.set_location(inst, self.location(inst).map(|node| map.node(node)));
    }
}
