//! Instructions: their flags, signatures and attachments, and the atomic operations that are newer than LLVM 15.

use super::constants::{allowed_flags, older_op};
use super::{Outcome, Rewriter, require};
use crate::ir::{
    Access, AtomicOrdering, BinaryOp, CastOp, Context, Cursor, Flags, Function, Inst, IntPredicate, Intrinsic, MdKind,
    MdNode, MdOperand, MdSet, Op, Position, RmwOp, Type, Value,
};

impl Rewriter {
    pub(super) fn body(&mut self, ctx: &Context, func: &mut Function) -> Outcome {
        for inst in func.all_insts().collect::<Vec<_>>() {
            self.instruction(ctx, func, inst)?;
        }
        for site in func.constant_uses().collect::<Vec<_>>() {
            let constant = self.constants.rewrite(ctx, func.operand(site.user, site.index))?;
            func.set_operand(site.user, site.index, constant);
        }
        Ok(())
    }

    fn instruction(&mut self, ctx: &Context, func: &mut Function, inst: Inst) -> Outcome {
        let mut op = older_op(ctx, self.version, func.op(inst));
        if let Some(signature) = op.signature() {
            op = op.with_signature(self.signatures.rewrite(ctx, signature)?);
        }
        self.constants.check_type(ctx, func.ty(inst))?;
        func.set_op(inst, op);
        func.set_flags(inst, allowed_flags(self.version, op, func.ty(inst), func.flags(inst)));
        if func.metadata(inst) != MdSet::EMPTY {
            rewrite_attachments(ctx, func, self.version, inst);
        }
        if let Op::Load(access) | Op::Store(access) = op
            && access.ordering != AtomicOrdering::NotAtomic
            && func.accessed_type(ctx, inst).is_some_and(Type::is_vector)
        {
            require(self.version, 22, || {
                format!("an atomic `{}` of a vector", op.mnemonic())
            })?;
        }
        Ok(())
    }
}

fn rewrite_attachments(ctx: &Context, func: &mut Function, version: u32, inst: Inst) {
    let mut set = func.metadata(inst);
    if version < 17 && func.ty(inst).is_vector() {
        set = ctx.md_set_with(set, MdKind::Range, None);
    }
    if version < super::debug::ASSIGNMENTS_SINCE {
        set = ctx.md_set_with(set, MdKind::AssignId, None);
    }
    if let Some(profile) = ctx.attachment(set, MdKind::Prof) {
        let profile = ctx.md(profile);
        let says = |at, word: &str| matches!(profile.operand(at), MdOperand::String(text) if ctx.text(text) == word);
        if says(0, "unknown") {
            set = ctx.md_set_with(set, MdKind::Prof, None);
        } else if version < 19 && says(1, "expected") {
            let plain = MdNode::tuple(profile.operands().take(1).chain(profile.operands().skip(2)));
            set = ctx.md_set_with(set, MdKind::Prof, Some(ctx.add_md(plain)));
        }
    }
    func.set_metadata(inst, set);
}

/// Turns each `atomicrmw` that `version` lacks into a loop round a `cmpxchg`.
pub(super) fn expand_atomics(ctx: &Context, func: &mut Function, version: u32) {
    // Splitting a block is cheapest from its end.
    for inst in func.all_insts().collect::<Vec<_>>().into_iter().rev() {
        let Op::AtomicRmw(op, access) = func.op(inst) else {
            continue;
        };
        let since = match op {
            RmwOp::FMaximum | RmwOp::FMinimum => 21,
            RmwOp::USubCond | RmwOp::USubSat => 20,
            _ if func.ty(inst).is_vector() => 19,
            RmwOp::UIncWrap | RmwOp::UDecWrap => 16,
            _ => 0,
        };
        if version < since {
            expand_atomic(ctx, func, inst, op, access);
        }
    }
}

fn expand_atomic(ctx: &Context, func: &mut Function, inst: Inst, op: RmwOp, access: Access) {
    let (address, operand) = (func.operand(inst, 0), func.operand(inst, 1));
    let ty = func.ty(inst);
    let bits = Type::int(ctx.bit_size(ty).unwrap_or(8) as u32);
    let before = func.block_of(inst);
    let after = func.split_block(inst);
    let retry = func.add_block_after(before);
    func.set_jump(before, retry);

    // Any first guess will do, since a failed exchange gives the true value.
    let mut cursor = Cursor::new(func, ctx, Position::End(retry));
    cursor.location = cursor.func.location(inst);
    let guess = cursor.func.add_phi(retry, bits);
    let old = cursor.cast(CastOp::Bitcast, guess.into(), ty);
    let new = updated(&mut cursor, op, old, operand);
    let new = cursor.cast(CastOp::Bitcast, new, bits);
    let failure = AtomicOrdering::Monotonic;
    let exchange = Op::CmpXchg {
        access,
        failure,
        weak: true,
    };
    let pair = ctx.struct_type(&[bits, Type::I1]);
    let outcome = cursor
        .insert(exchange, Flags::empty(), pair, &[address, guess.into(), new])
        .into();
    let found = cursor.extract_value(outcome, 0);
    let has_worked = cursor.extract_value(outcome, 1);
    func.set_branch(retry, has_worked, after, retry);
    func.set_operands(guess, &[ctx.zero(bits), found]);
    func.replace(inst, old);
}

/// What an `atomicrmw` stores.
fn updated(cursor: &mut Cursor<'_>, op: RmwOp, old: Value, operand: Value) -> Value {
    let ty = cursor.type_of(old);
    let zero = cursor.ctx.zero(ty);
    let mut call = |intrinsic| cursor.intrinsic(intrinsic, ty, &[old, operand]).into();
    match op {
        RmwOp::FMaximum => call(Intrinsic::Maximum),
        RmwOp::FMinimum => call(Intrinsic::Minimum),
        RmwOp::FMax => call(Intrinsic::MaxNum),
        RmwOp::FMin => call(Intrinsic::MinNum),
        RmwOp::USubSat => call(Intrinsic::USubSat),
        RmwOp::FAdd => cursor.binary(BinaryOp::FAdd, old, operand),
        RmwOp::FSub => cursor.binary(BinaryOp::FSub, old, operand),
        RmwOp::USubCond => {
            let fits = cursor.icmp(IntPredicate::Uge, old, operand);
            let difference = cursor.binary(BinaryOp::Sub, old, operand);
            cursor.select(fits, difference, old)
        }
        RmwOp::UIncWrap => {
            let wraps = cursor.icmp(IntPredicate::Uge, old, operand);
            let next = cursor.binary_const(BinaryOp::Add, old, 1);
            cursor.select(wraps, zero, next)
        }
        RmwOp::UDecWrap => {
            // One comparison covers both `old == 0` and `old > operand`.
            let previous = cursor.binary_const(BinaryOp::Sub, old, 1);
            let wraps = cursor.icmp(IntPredicate::Uge, previous, operand);
            cursor.select(wraps, operand, previous)
        }
        _ => unreachable!("every version has `atomicrmw {op}` on all the types that it takes"),
    }
}
