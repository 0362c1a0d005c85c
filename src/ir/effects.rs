//! What an instruction does besides giving a result, and what it may go on promising once a pass has changed it.

use smallvec::SmallVec;

use super::{
    Attr, AttrSet, Context, Flags, Function, Inst, Intrinsic, Md, MdKind, MdNode, MdOperand, ModRef, Op, Rewrite, Type,
    Value,
};

/// What running an instruction may do, whatever its operands point to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Effects {
    /// Whether it may read or write memory. A volatile or atomic access does both.
    pub memory: ModRef,
    /// Whether it may throw an exception.
    pub may_unwind: bool,
    /// Whether it may loop for ever or end the program.
    pub may_not_return: bool,
}

impl Effects {
    /// Whether control is sure to go on normally.
    #[inline]
    pub fn always_continues(self) -> bool {
        !self.may_unwind && !self.may_not_return
    }

    /// Whether the program could tell if the instruction did not run, its result aside.
    #[inline]
    pub fn is_observable(self) -> bool {
        self.memory.writes() || !self.always_continues()
    }
}

impl Function {
    /// What running `inst` may do.
    #[inline]
    pub fn effects(&self, ctx: &Context, inst: Inst) -> Effects {
        let memory = |memory| Effects {
            memory,
            ..Effects::default()
        };
        match self.op(inst) {
            Op::Load(access) if access.is_plain() => memory(ModRef::READ),
            Op::Store(access) if access.is_plain() => memory(ModRef::WRITE),
            Op::Resume => Effects {
                may_unwind: true,
                ..Effects::default()
            },
            op if op.may_touch_memory() => self.rare_effects(ctx, inst),
            _ => Effects::default(),
        }
    }

    fn rare_effects(&self, ctx: &Context, inst: Inst) -> Effects {
        if let Some(call) = self.call(ctx, inst) {
            let (may_unwind, may_not_return) = (!call.has(Attr::NoUnwind), !call.has(Attr::WillReturn));
            return Effects {
                memory: call.memory().overall(),
                may_unwind,
                may_not_return,
            };
        }
        let op = self.op(inst);
        let opaque = matches!(op, Op::Opaque(_));
        let volatile = op.access().is_some_and(|access| access.volatile);
        Effects {
            memory: ModRef::all(),
            may_unwind: opaque,
            may_not_return: opaque || volatile,
        }
    }

    /// Whether `inst` may be erased if nothing uses its result.
    #[inline]
    pub fn is_removable(&self, ctx: &Context, inst: Inst) -> bool {
        match self.op(inst) {
            Op::Load(access) => access.is_plain(),
            Op::Call(..) => match self
                .call(ctx, inst)
                .map(|call| (call.intrinsic, call.args, call.bundle_operands))
            {
                Some((Some(Intrinsic::Assume), &[Value::TRUE], [])) | Some((Some(Intrinsic::StackSave), ..)) => true,
                Some((Some(Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd), &[slot], _)) => slot.is_constant(),
                _ => !self.effects(ctx, inst).is_observable(),
            },
            op => op.is_pure() || matches!(op, Op::Phi | Op::Alloca { .. }),
        }
    }

    /// Whether `inst` is unused and may be erased.
    #[inline]
    pub fn is_dead(&self, ctx: &Context, inst: Inst) -> bool {
        !self.is_used(inst) && self.is_removable(ctx, inst)
    }

    /// Whether `inst` may be copied to run under other branch conditions, and its result be merged by a phi.
    pub fn is_duplicable(&self, ctx: &Context, inst: Inst) -> bool {
        let fixed = |call: super::Call<'_>| call.has(Attr::NoDuplicate) || call.has(Attr::Convergent);
        let special = matches!(self.op(inst), Op::Opaque(_) | Op::IndirectBr | Op::CallBr(_));
        !special && self.ty(inst) != Type::TOKEN && !self.call(ctx, inst).is_some_and(fixed)
    }

    /// Whether an operand may become a phi, a select or any other value of its type.
    pub fn operand_may_vary(&self, ctx: &Context, inst: Inst, index: usize) -> bool {
        if matches!(
            self.type_of(ctx, self.operand(inst, index)),
            Type::TOKEN | Type::METADATA
        ) {
            return false;
        }
        match self.op(inst) {
            Op::ExtractValue | Op::Switch => index == 0,
            Op::InsertValue | Op::ShuffleVector => index < 2,
            Op::Alloca { .. } | Op::LandingPad { .. } | Op::Opaque(_) => false,
            _ => self.call(ctx, inst).is_none_or(|call| {
                let built_in = match call.callee.as_global() {
                    Some(callee) => ctx.symbol(callee).name().starts_with("llvm."),
                    None => matches!(ctx.constant(call.callee), Some(super::Constant::InlineAsm(_))),
                };
                match (index.checked_sub(1), call.intrinsic) {
                    (Some(arg), _) if arg >= call.args.len() || call.param_has(arg, Attr::SwiftError) => false,
                    (Some(arg), Some(known)) => {
                        let named = known.is_lifetime_marker() || known == Intrinsic::ThreadLocalAddress;
                        !named && known != Intrinsic::EhTypeIdFor && !known.immediate_args().contains(&arg)
                    }
                    _ => !built_in,
                }
            }),
        }
    }

    /// The size in bytes of a stack slot with a constant count.
    pub fn slot_size(&self, ctx: &Context, inst: Inst) -> Option<u64> {
        let Op::Alloca { ty, .. } = self.op(inst) else {
            return None;
        };
        ctx.alloc_size(ty)?.checked_mul(ctx.as_u64(self.operand(inst, 0))?)
    }

    /// The operation of an instruction that stands for both of these, if there is one: they may differ only in
    /// alignment, attributes that can be dropped, and the `tail` marker.
    pub fn merged_op(&self, ctx: &Context, first: Inst, second: Inst) -> Option<Op> {
        use super::TailKind;
        let weaker = |a: super::Access, b: super::Access| {
            let merged = super::Access {
                align: a.align.min(b.align),
                ..a
            };
            (merged
                == super::Access {
                    align: merged.align,
                    ..b
                })
            .then_some(merged)
        };
        match (self.op(first), self.op(second)) {
            (Op::Load(a), Op::Load(b)) => weaker(a, b).map(Op::Load),
            (Op::Store(a), Op::Store(b)) => weaker(a, b).map(Op::Store),
            (Op::Call(a, first), Op::Call(b, second)) if first == second || first.max(second) == TailKind::Tail => {
                Some(Op::Call(ctx.merge_signatures(a, b)?, first.min(second)))
            }
            (a, b) => (a == b).then_some(a),
        }
    }

    /// Weakens `kept` so that it can stand for `other` too: flags, attachments, attributes and alignment.
    pub fn merge_promises(&mut self, ctx: &Context, kept: Inst, other: Inst) {
        if let Some(op) = self.merged_op(ctx, kept, other) {
            self.set_op(kept, op);
        }
        self.set_flags(kept, self.flags(kept) & self.flags(other));
        self.set_metadata(kept, ctx.merge_md_sets(self.metadata(kept), self.metadata(other)));
    }

    /// Drops the attachments and attributes that would make `inst` undefined where it did not run before.
    pub fn drop_guarded_promises(&mut self, ctx: &Context, inst: Inst) {
        self.set_metadata(inst, ctx.md_set_after(self.metadata(inst), Rewrite::Speculated));
        self.keep_only_abi_attributes(ctx, inst);
    }

    /// Drops the flags, attachments and attributes by which `inst` could give poison for operands that are not.
    pub fn drop_poisoning_promises(&mut self, ctx: &Context, inst: Inst) {
        self.set_flags(inst, self.flags(inst) - Flags::POISONING);
        let without = |set, kind| ctx.md_set_with(set, kind, None);
        self.set_metadata(
            inst,
            [MdKind::Range, MdKind::NonNull, MdKind::Align]
                .into_iter()
                .fold(self.metadata(inst), without),
        );
        self.keep_only_abi_attributes(ctx, inst);
    }

    fn keep_only_abi_attributes(&mut self, ctx: &Context, inst: Inst) {
        let Some(signature) = self.op(inst).signature() else {
            return;
        };
        let site = ctx.signature(signature);
        if site.ret_attrs != AttrSet::EMPTY || !site.param_attrs.is_empty() {
            let bare = ctx.edit_signature(ctx.call_signature(signature), |data| data.attrs = site.attrs);
            self.set_op(inst, self.op(inst).with_signature(bare));
        }
    }

    /// An instruction's attachment of one kind.
    #[inline]
    pub fn attachment(&self, ctx: &Context, inst: Inst, kind: MdKind) -> Option<Md> {
        ctx.attachment(self.metadata(inst), kind)
    }

    /// Replaces or removes an instruction's attachment of one kind.
    pub fn set_attachment(&mut self, ctx: &Context, inst: Inst, kind: MdKind, node: Option<Md>) {
        self.set_metadata(inst, ctx.md_set_with(self.metadata(inst), kind, node));
    }

    /// How likely each successor of a terminator, or each side of a select, is said to be.
    pub fn branch_weights(&self, ctx: &Context, inst: Inst) -> Option<SmallVec<[u32; 2]>> {
        let weights = self.listed_weights(ctx, inst)?;
        let ways = if self.op(inst) == Op::Select {
            2
        } else {
            self.succs(self.block_of(inst)).len()
        };
        (weights.len() == ways).then_some(weights)
    }

    /// The weights that an instruction's `!prof` lists, however many they are.
    pub(super) fn listed_weights(&self, ctx: &Context, inst: Inst) -> Option<SmallVec<[u32; 2]>> {
        let node = ctx.md(self.attachment(ctx, inst, MdKind::Prof)?);
        let weights = node
            .operands()
            .filter_map(|operand| Some(ctx.as_u64(operand.as_value()?)? as u32));
        let named = matches!(node.operand(0), MdOperand::String(name) if ctx.bytes(name) == b"branch_weights");
        named.then(|| weights.collect())
    }

    /// Says how likely each successor of a terminator, or each side of a select, is.
    pub fn set_branch_weights(&mut self, ctx: &Context, inst: Inst, weights: &[u32]) {
        let weights = weights
            .iter()
            .map(|&weight| MdOperand::Value(ctx.int(Type::I32, weight.into())));
        let node = MdNode::tuple(
            [MdOperand::String(ctx.string("branch_weights"))]
                .into_iter()
                .chain(weights),
        );
        self.set_attachment(ctx, inst, MdKind::Prof, Some(ctx.add_md(node)));
    }
}
