//! What an instruction does besides giving a result, and what it may go on promising once a pass has changed it.

use smallvec::SmallVec;

use super::{
    Attr, AttrSet, Call, Context, Flags, Function, FunctionRules, Inst, Intrinsic, IntrinsicClass, IntrinsicFamily, Md,
    MdKind, MdNode, MdOperand, ModRef, Op, Rewrite, TailKind, Type, Value,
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

impl Call<'_> {
    /// What making the call may do.
    #[inline(always)]
    pub fn effects(&self) -> Effects {
        Effects {
            memory: self.memory().overall(),
            may_unwind: !self.has(Attr::NoUnwind),
            may_not_return: !self.has(Attr::WillReturn) || self.is_suspension(),
        }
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
        let op = self.op(inst);
        if !op.may_touch_memory() {
            return Effects {
                may_unwind: op == Op::Resume,
                ..Effects::default()
            };
        }
        match op {
            Op::Load(access) if access.is_plain() => memory(ModRef::READ),
            Op::Store(access) if access.is_plain() => memory(ModRef::WRITE),
            _ => self.rare_effects(ctx, inst),
        }
    }

    fn rare_effects(&self, ctx: &Context, inst: Inst) -> Effects {
        if let Some(call) = self.call_inline(ctx, inst) {
            return call.effects();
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
            Op::Call(..) => self.is_call_removable(ctx, inst),
            op => op.is_pure() || matches!(op, Op::Phi | Op::Alloca { .. }),
        }
    }

    fn is_call_removable(&self, ctx: &Context, inst: Inst) -> bool {
        let Some(call) = self.call_inline(ctx, inst) else {
            return false;
        };
        match (call.intrinsic, call.args) {
            (Some(Intrinsic::Assume), [Value::TRUE]) if call.bundle_operands.is_empty() => true,
            (Some(Intrinsic::StackSave), _) => true,
            (Some(Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd), [slot]) => slot.is_constant(),
            _ => !call.effects().is_observable(),
        }
    }

    /// Whether `inst` is unused and may be erased.
    #[inline(always)]
    pub fn is_dead(&self, ctx: &Context, inst: Inst) -> bool {
        !self.is_used(inst) && self.is_removable(ctx, inst)
    }

    /// Whether `inst` may be copied to run under other branch conditions, and its result be merged by a phi.
    pub fn is_duplicable(&self, ctx: &Context, inst: Inst) -> bool {
        let is_unique = |call: Call<'_>| {
            call.has(Attr::NoDuplicate)
                || call.has(Attr::Convergent)
                || call.family.is_some_and(|family| family != IntrinsicFamily::Described)
        };
        let is_special = matches!(self.op(inst), Op::Opaque(_) | Op::IndirectBr | Op::CallBr(_));
        !is_special && self.ty(inst) != Type::TOKEN && !self.call(ctx, inst).is_some_and(is_unique)
    }

    /// Whether one instruction may do the work of `inst` and of another that is just like it.
    pub fn is_mergeable(&self, ctx: &Context, inst: Inst) -> bool {
        let is_separate = |call: Call<'_>| {
            call.has(Attr::NoMerge)
                || call.has(Attr::ReturnsTwice)
                || call.intrinsic == Some(Intrinsic::NoAliasScopeDecl)
        };
        self.is_duplicable(ctx, inst) && !self.call(ctx, inst).is_some_and(is_separate)
    }

    /// Whether `inst` must stay where it is, whatever is around it.
    #[inline]
    pub fn is_pinned(&self, ctx: &Context, inst: Inst) -> bool {
        match self.op(inst) {
            Op::Load(access) | Op::Store(access) => !access.is_plain(),
            Op::Call(_, tail) => {
                tail == TailKind::MustTail
                    || self.ty(inst) == Type::TOKEN
                    || self.call(ctx, inst).is_none_or(|call| self.is_call_pinned(ctx, &call))
            }
            op => !op.is_pure(),
        }
    }

    fn is_call_pinned(&self, ctx: &Context, call: &Call<'_>) -> bool {
        let is_tied = match (call.intrinsic, call.family) {
            (Some(known), _) => matches!(known.class(), IntrinsicClass::Marker | IntrinsicClass::Action),
            (_, Some(family)) => family != IntrinsicFamily::Described || !call.has(Attr::Speculatable),
            (None, None) => call.is_assembly(),
        };
        let pinning = [Attr::Convergent, Attr::ReturnsTwice, Attr::NoReturn, Attr::StrictFp];
        is_tied
            || pinning.into_iter().any(|flag| call.has(flag))
            || !call.site.bundles.is_empty()
            || call.is_volatile()
            || self.may_change_thread(ctx, call)
    }

    /// Whether `call` may give something new each time although memory is the same, as `pthread_self` does in a
    /// coroutine that goes on in another thread.
    pub fn may_change_thread(&self, ctx: &Context, call: &Call<'_>) -> bool {
        call.intrinsic
            .is_none_or(|known| known == Intrinsic::ThreadLocalAddress)
            && self.rules(ctx).contains(FunctionRules::COROUTINE)
    }

    /// Whether memory that existed before `inst` may be gone after it, by its doing or by that of a thread which it
    /// synchronises with.
    #[inline]
    pub fn may_free(&self, ctx: &Context, inst: Inst) -> bool {
        let op = self.op(inst);
        if let Some(access) = op.access() {
            return access.ordering > super::AtomicOrdering::Monotonic;
        }
        op.may_touch_memory() && self.call(ctx, inst).is_none_or(|call| call.may_free())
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
                let built_in = call.intrinsic.is_some() || call.family.is_some() || call.is_assembly();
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
        self.set_metadata(inst, ctx.md_set_after(self.metadata(inst), Rewrite::Shared));
        self.keep_only_abi_attributes(ctx, inst);
    }

    /// Lets the value that `access` loads stand for that of other loads, which may promise less of it. Under `!noundef` a
    /// broken promise would already be undefined behaviour, so it may stay.
    pub fn share_loaded_value(&mut self, ctx: &Context, access: Inst) {
        if matches!(self.op(access), Op::Load(_)) && self.attachment(ctx, access, MdKind::NoUndef).is_none() {
            self.drop_poisoning_promises(ctx, access);
        }
    }

    /// Drops what `inst` promises by alias scopes, which hold for one run of their declaration.
    pub fn drop_scopes(&mut self, ctx: &Context, inst: Inst) {
        self.set_metadata(inst, ctx.without_scopes(self.metadata(inst)));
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
