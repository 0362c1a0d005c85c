//! Turns an atomic update into a loop that computes the new value and tries to `cmpxchg` it in.

use crate::ir::{
    Access, AtomicOrdering, BinaryOp, CastOp, Context, Cursor, Flags, Function, Inst, IntPredicate, Intrinsic, Op,
    Position, RmwOp, Type, Value,
};

/// Machines update integers of up to 64 bits. Cranelift's minima and maxima for AArch64 compare too many bits of those
/// under 32.
pub(super) fn needs_loop(ctx: &Context, func: &Function, inst: Inst) -> bool {
    use RmwOp::*;
    let bits = || {
        func.accessed_type(ctx, inst)
            .and_then(|ty| ctx.bit_size(ty))
            .unwrap_or(0)
    };
    match func.op(inst) {
        Op::AtomicRmw(Xchg | Add | Sub | And | Nand | Or | Xor, _) => bits() == 128,
        Op::AtomicRmw(Max | Min | UMax | UMin, _) => !matches!(bits(), 32 | 64),
        Op::AtomicRmw(..) => true,
        Op::Store(access) => access.ordering != AtomicOrdering::NotAtomic && bits() == 128,
        _ => false,
    }
}

pub(super) fn expand(ctx: &Context, func: &mut Function, inst: Inst) {
    let (update, access, address, operand) = match (func.op(inst), func.operands(inst)) {
        (Op::AtomicRmw(update, access), &[address, operand]) => (update, access, address, operand),
        (Op::Store(access), &[operand, address]) => (RmwOp::Xchg, access, address, operand),
        _ => unreachable!("`needs_loop` takes only updates and stores"),
    };
    let ty = func.type_of(ctx, operand);
    let bits_type = Type::int(ctx.bit_size(ty).unwrap_or(8) as u32);
    let relaxed = Access {
        ordering: AtomicOrdering::Monotonic,
        volatile: false,
        ..access
    };
    let head = func.block_of(inst);
    let first_guess = Cursor::before(func, ctx, inst).insert(Op::Load(relaxed), Flags::empty(), bits_type, &[address]);
    let body = func.split_block(inst);
    let rest = func.split_block(func.next_inst(inst).expect("an access is no terminator"));
    let guess = func.add_phi(body, bits_type);

    let mut cursor = Cursor::new(func, ctx, Position::Before(inst));
    let old = cursor.cast(CastOp::Bitcast, guess.into(), ty);
    let new = updated(&mut cursor, update, old, operand);
    let new = cursor.cast(CastOp::Bitcast, new, bits_type);
    let exchange = Op::CmpXchg {
        access: Access {
            ordering: access.ordering.max(AtomicOrdering::Monotonic),
            ..access
        },
        failure: AtomicOrdering::Monotonic,
        weak: false,
    };
    let outcome_type = ctx.struct_type(&[bits_type, Type::I1]);
    let outcome = cursor.insert(exchange, Flags::empty(), outcome_type, &[address, guess.into(), new]);
    let found = cursor.extract_value(outcome.into(), 0);
    let has_succeeded = cursor.extract_value(outcome.into(), 1);

    func.set_branch(body, has_succeeded, rest, body);
    for position in 0..2 {
        let is_first_try = func.preds(body)[position] == head;
        func.set_operand(guess, position, if is_first_try { first_guess.into() } else { found });
    }
    func.replace(inst, old);
}

fn updated(cursor: &mut Cursor<'_>, update: RmwOp, old: Value, operand: Value) -> Value {
    let ty = cursor.type_of(old);
    let mut call = |intrinsic| cursor.intrinsic(intrinsic, ty, &[old, operand]).into();
    match update {
        RmwOp::Xchg => operand,
        RmwOp::Max => call(Intrinsic::SMax),
        RmwOp::Min => call(Intrinsic::SMin),
        RmwOp::UMax => call(Intrinsic::UMax),
        RmwOp::UMin => call(Intrinsic::UMin),
        RmwOp::FMax => call(Intrinsic::MaxNum),
        RmwOp::FMin => call(Intrinsic::MinNum),
        RmwOp::FMaximum => call(Intrinsic::Maximum),
        RmwOp::FMinimum => call(Intrinsic::Minimum),
        RmwOp::USubSat => call(Intrinsic::USubSat),
        RmwOp::Add => cursor.binary(BinaryOp::Add, old, operand),
        RmwOp::Sub => cursor.binary(BinaryOp::Sub, old, operand),
        RmwOp::And => cursor.binary(BinaryOp::And, old, operand),
        RmwOp::Or => cursor.binary(BinaryOp::Or, old, operand),
        RmwOp::Xor => cursor.binary(BinaryOp::Xor, old, operand),
        RmwOp::FAdd => cursor.binary(BinaryOp::FAdd, old, operand),
        RmwOp::FSub => cursor.binary(BinaryOp::FSub, old, operand),
        RmwOp::Nand => {
            let both = cursor.binary(BinaryOp::And, old, operand);
            cursor.binary_const(BinaryOp::Xor, both, -1)
        }
        RmwOp::UIncWrap => {
            let wraps = cursor.icmp(IntPredicate::Uge, old, operand);
            let next = cursor.binary_const(BinaryOp::Add, old, 1);
            cursor.select(wraps, cursor.ctx.zero(ty), next)
        }
        RmwOp::UDecWrap => {
            // Zero wraps to the greatest number, so one comparison finds both cases.
            let previous = cursor.binary_const(BinaryOp::Sub, old, 1);
            let wraps = cursor.icmp(IntPredicate::Uge, previous, operand);
            cursor.select(wraps, operand, previous)
        }
        RmwOp::USubCond => {
            let is_enough = cursor.icmp(IntPredicate::Uge, old, operand);
            let difference = cursor.binary(BinaryOp::Sub, old, operand);
            cursor.select(is_enough, difference, old)
        }
    }
}
