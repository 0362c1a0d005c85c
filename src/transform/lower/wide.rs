//! The compound operations on integers of over 128 bits, as the basic ones that `limbs` expands.

use super::limbs::is_wide;
use crate::ir::eval::int::checked_operation;
use crate::ir::{BinaryOp, CastOp, Context, Cursor, Flags, Function, Inst, IntPredicate, Intrinsic, Op, Type, Value};

pub(super) fn is_compound(ctx: &Context, func: &Function, inst: Inst) -> bool {
    use Intrinsic::*;
    let operand_type = |index| {
        func.operands(inst)
            .get(index)
            .map_or(Type::VOID, |&operand| func.type_of(ctx, operand))
    };
    let is_hard_float = |ty| ty == Type::F32 || ty == Type::F64;
    match func.op(inst) {
        Op::Binary(op) => op.is_division() && is_wide(func.ty(inst)),
        Op::Cast(CastOp::UiToFp | CastOp::SiToFp) => is_wide(operand_type(0)) && is_hard_float(func.ty(inst)),
        Op::Cast(CastOp::FpToUi | CastOp::FpToSi) => is_wide(func.ty(inst)) && is_hard_float(operand_type(0)),
        Op::Switch => is_wide(operand_type(0)),
        Op::Call(..) if is_wide(operand_type(1)) => func.intrinsic(ctx, inst).is_some_and(|intrinsic| {
            checked_operation(intrinsic).is_some()
                || matches!(intrinsic, Abs | SMax | SMin | UMax | UMin | SCmp | UCmp)
                || matches!(intrinsic, SAddSat | UAddSat | SSubSat | USubSat)
                || matches!(intrinsic, FShl | FShr) && func.ty(inst).int_width().is_some_and(u32::is_power_of_two)
        }),
        _ => false,
    }
}

pub(super) fn reduce(ctx: &Context, func: &mut Function, inst: Inst) {
    let (op, ty, intrinsic) = (func.op(inst), func.ty(inst), func.intrinsic(ctx, inst));
    let operands = func.operands(inst)[usize::from(intrinsic.is_some())..].to_vec();
    let mut cursor = Cursor::before(func, ctx, inst);
    // Each is used more than once.
    let freeze = |&operand: &Value| {
        if ctx.as_int(operand).is_some() {
            operand
        } else {
            cursor.freeze(operand)
        }
    };
    let args: Vec<Value> = operands
        .iter()
        .take(if op == Op::Switch { 1 } else { 3 })
        .map(freeze)
        .collect();
    let result = match (op, intrinsic) {
        (Op::Switch, _) => return number_cases(&mut cursor, inst, args[0], &operands[1..]),
        (Op::Binary(op), _) => divide(ctx, func, inst, op, args[0], args[1]),
        (Op::Cast(op @ (CastOp::UiToFp | CastOp::SiToFp)), _) => {
            to_float(&mut cursor, args[0], ty, op == CastOp::SiToFp)
        }
        (_, Some(intrinsic)) => reduce_intrinsic(&mut cursor, intrinsic, ty, &args),
        _ => from_float(&mut cursor, args[0], ty),
    };
    func.replace(inst, result);
}

fn width_of(cursor: &Cursor<'_>, value: Value) -> u32 {
    cursor.type_of(value).int_width().expect("the value is an integer")
}

fn compare_with(cursor: &mut Cursor<'_>, predicate: IntPredicate, value: Value, number: i128) -> Value {
    cursor.icmp(predicate, value, cursor.ctx.int(cursor.type_of(value), number))
}

fn negate_if(cursor: &mut Cursor<'_>, condition: Value, value: Value) -> Value {
    let negated = cursor.binary(BinaryOp::Sub, cursor.ctx.int(cursor.type_of(value), 0), value);
    cursor.select(condition, negated, value)
}

/// Switches on the position of the case that the value equals.
fn number_cases(cursor: &mut Cursor<'_>, switch: Inst, value: Value, cases: &[Value]) {
    let numbers: Vec<Value> = (0..=cases.len())
        .map(|number| cursor.ctx.int(Type::I32, number as i128))
        .collect();
    let mut operands = numbers.clone();
    for (&case, &number) in cases.iter().zip(&numbers[1..]) {
        let is_case = cursor.icmp(IntPredicate::Eq, value, case);
        operands[0] = cursor.select(is_case, number, operands[0]);
    }
    cursor.func.set_operands(switch, &operands);
}

fn reduce_intrinsic(cursor: &mut Cursor<'_>, intrinsic: Intrinsic, ty: Type, args: &[Value]) -> Value {
    use {IntPredicate::*, Intrinsic::*};
    let (left, right) = (args[0], args[1]);
    let mut first_if = |predicate| {
        let keeps_first = cursor.icmp(predicate, left, right);
        cursor.select(keeps_first, left, right)
    };
    match intrinsic {
        SMax => first_if(Sgt),
        SMin => first_if(Slt),
        UMax => first_if(Ugt),
        UMin => first_if(Ult),
        Abs => {
            let is_negative = compare_with(cursor, Slt, left, 0);
            negate_if(cursor, is_negative, left)
        }
        SCmp | UCmp => {
            let is_greater = cursor.icmp(if intrinsic == SCmp { Sgt } else { Ugt }, left, right);
            let is_less = cursor.icmp(if intrinsic == SCmp { Slt } else { Ult }, left, right);
            let otherwise = cursor.cast(CastOp::ZExt, is_greater, ty);
            cursor.select(is_less, cursor.ctx.int(ty, -1), otherwise)
        }
        FShl | FShr => funnel_shift(cursor, intrinsic == FShl, left, right, args[2]),
        SAddSat => saturate(cursor, BinaryOp::Add, true, left, right),
        UAddSat => saturate(cursor, BinaryOp::Add, false, left, right),
        SSubSat => saturate(cursor, BinaryOp::Sub, true, left, right),
        USubSat => saturate(cursor, BinaryOp::Sub, false, left, right),
        _ => {
            let (op, promise) = checked_operation(intrinsic).expect("`is_compound` takes no other intrinsic");
            let (result, has_wrapped) = checked(cursor, op, promise == Flags::NSW, left, right);
            let pair = cursor.insert_value(cursor.ctx.poison(ty), result, 0);
            cursor.insert_value(pair, has_wrapped, 1)
        }
    }
}

/// The wrapped result, and whether it differs from the exact one.
fn checked(cursor: &mut Cursor<'_>, op: BinaryOp, signed: bool, left: Value, right: Value) -> (Value, Value) {
    let width = width_of(cursor, left);
    let exact_type = Type::int(if op == BinaryOp::Mul { 2 * width } else { width + 1 });
    let [left, right] = [left, right].map(|operand| cursor.resize(operand, exact_type, signed));
    let exact = cursor.binary(op, left, right);
    let result = cursor.cast(CastOp::Trunc, exact, Type::int(width));
    let extended = cursor.resize(result, exact_type, signed);
    (result, cursor.icmp(IntPredicate::Ne, exact, extended))
}

fn saturate(cursor: &mut Cursor<'_>, op: BinaryOp, signed: bool, left: Value, right: Value) -> Value {
    let (result, has_wrapped) = checked(cursor, op, signed, left, right);
    let ty = cursor.type_of(left);
    let limit = if signed {
        let greatest = cursor.binary_const(BinaryOp::LShr, cursor.ctx.int(ty, -1), 1);
        let sign = cursor.binary_const(BinaryOp::AShr, left, (width_of(cursor, left) - 1).into());
        cursor.binary(BinaryOp::Xor, greatest, sign)
    } else {
        cursor.ctx.int(ty, if op == BinaryOp::Add { -1 } else { 0 })
    };
    cursor.select(has_wrapped, limit, result)
}

/// The width is a power of two.
fn funnel_shift(cursor: &mut Cursor<'_>, is_left: bool, high: Value, low: Value, count: Value) -> Value {
    let width = i128::from(width_of(cursor, high));
    let count = cursor.binary_const(BinaryOp::And, count, width - 1);
    let rest = cursor.binary(BinaryOp::Sub, cursor.ctx.int(cursor.type_of(high), width), count);
    let (left_count, right_count, unshifted) = if is_left {
        (count, rest, high)
    } else {
        (rest, count, low)
    };
    let high = cursor.binary(BinaryOp::Shl, high, left_count);
    let low = cursor.binary(BinaryOp::LShr, low, right_count);
    let joined = cursor.binary(BinaryOp::Or, high, low);
    let is_zero = compare_with(cursor, IntPredicate::Eq, count, 0);
    cursor.select(is_zero, unshifted, joined)
}

fn divide(ctx: &Context, func: &mut Function, inst: Inst, op: BinaryOp, dividend: Value, divisor: Value) -> Value {
    if matches!(op, BinaryOp::UDiv | BinaryOp::URem) {
        let (quotient, remainder) = long_division(ctx, func, inst, dividend, divisor);
        return if op == BinaryOp::UDiv { quotient } else { remainder };
    }
    let mut cursor = Cursor::before(func, ctx, inst);
    let is_dividend_negative = compare_with(&mut cursor, IntPredicate::Slt, dividend, 0);
    let is_divisor_negative = compare_with(&mut cursor, IntPredicate::Slt, divisor, 0);
    let dividend = negate_if(&mut cursor, is_dividend_negative, dividend);
    let divisor = negate_if(&mut cursor, is_divisor_negative, divisor);
    let (quotient, remainder) = long_division(ctx, func, inst, dividend, divisor);
    let mut cursor = Cursor::before(func, ctx, inst);
    if op == BinaryOp::SRem {
        return negate_if(&mut cursor, is_dividend_negative, remainder);
    }
    let signs_differ = cursor.binary(BinaryOp::Xor, is_dividend_negative, is_divisor_negative);
    negate_if(&mut cursor, signs_differ, quotient)
}

/// Adds a loop before `inst` that finds the quotient and the remainder, one bit at a time. The bits of the quotient
/// enter at one end of `bits` as those of the dividend leave at the other.
fn long_division(ctx: &Context, func: &mut Function, inst: Inst, dividend: Value, divisor: Value) -> (Value, Value) {
    let ty = func.type_of(ctx, dividend);
    let width = i128::from(ty.int_width().unwrap_or(0));
    let head = func.block_of(inst);
    let rest = func.split_block(inst);
    let body = func.split_block(func.terminator(head));
    let [bits, remainder, steps_left] = [ty, ty, Type::I32].map(|ty| func.add_phi(body, ty));

    let end = func.terminator(body);
    let mut cursor = Cursor::before(func, ctx, end);
    let next_bit = cursor.binary_const(BinaryOp::LShr, bits.into(), width - 1);
    let doubled = cursor.binary_const(BinaryOp::Shl, remainder.into(), 1);
    let partial = cursor.binary(BinaryOp::Or, doubled, next_bit);
    let fits = cursor.icmp(IntPredicate::Uge, partial, divisor);
    let reduced = cursor.binary(BinaryOp::Sub, partial, divisor);
    let next_remainder = cursor.select(fits, reduced, partial);
    let shifted = cursor.binary_const(BinaryOp::Shl, bits.into(), 1);
    let digit = cursor.cast(CastOp::ZExt, fits, ty);
    let next_bits = cursor.binary(BinaryOp::Or, shifted, digit);
    let next_steps = cursor.binary_const(BinaryOp::Sub, steps_left.into(), 1);
    let is_done = compare_with(&mut cursor, IntPredicate::Eq, next_steps, 0);

    func.set_branch(body, is_done, rest, body);
    for (phi, first, next) in [
        (bits, dividend, next_bits),
        (remainder, ctx.int(ty, 0), next_remainder),
        (steps_left, ctx.int(Type::I32, width), next_steps),
    ] {
        for position in 0..2 {
            func.set_operand(
                phi,
                position,
                if func.preds(body)[position] == head {
                    first
                } else {
                    next
                },
            );
        }
    }
    (next_bits, next_remainder)
}

/// Converts the leading 63 bits, with the last one set if any after it is, and scales the result by a power of two.
fn to_float(cursor: &mut Cursor<'_>, value: Value, to: Type, signed: bool) -> Value {
    let (ctx, ty, width) = (cursor.ctx, cursor.type_of(value), width_of(cursor, value));
    let is_negative = if signed {
        compare_with(cursor, IntPredicate::Slt, value, 0)
    } else {
        Value::FALSE
    };
    let magnitude = negate_if(cursor, is_negative, value);
    let zeros = cursor.intrinsic(Intrinsic::Ctlz, ty, &[magnitude, Value::FALSE]);
    let zeros = cursor.cast(CastOp::Trunc, zeros.into(), Type::I64);
    let spare = ctx.int(Type::I64, (width - 63).into());
    let dropped = cursor.intrinsic(Intrinsic::USubSat, Type::I64, &[spare, zeros]).into();
    let count = cursor.cast(CastOp::ZExt, dropped, ty);
    let leading = cursor.binary(BinaryOp::LShr, magnitude, count);
    let restored = cursor.binary(BinaryOp::Shl, leading, count);
    let is_inexact = cursor.icmp(IntPredicate::Ne, restored, magnitude);
    let sticky = cursor.cast(CastOp::ZExt, is_inexact, Type::I64);
    let leading = cursor.cast(CastOp::Trunc, leading, Type::I64);
    let leading = cursor.binary(BinaryOp::Or, leading, sticky);
    let leading = negate_if(cursor, is_negative, leading);
    let rounded = cursor.cast(CastOp::SiToFp, leading, to);

    // The greatest exponent field is that of infinity.
    let (bits_type, bias, fraction_width) = if to == Type::F32 {
        (Type::I32, 127, 23)
    } else {
        (Type::I64, 1023, 52)
    };
    let exponent = cursor.binary_const(BinaryOp::Add, dropped, bias);
    let exponent = cursor.intrinsic(
        Intrinsic::UMin,
        Type::I64,
        &[exponent, ctx.int(Type::I64, 2 * bias + 1)],
    );
    let scale = cursor.binary_const(BinaryOp::Shl, exponent.into(), fraction_width);
    let scale = cursor.cast(CastOp::Trunc, scale, bits_type);
    let scale = cursor.cast(CastOp::Bitcast, scale, to);
    cursor.binary(BinaryOp::FMul, rounded, scale)
}

/// Shifts the significand of a `double` to its place. What is out of range is poison, so the sign needs no check.
fn from_float(cursor: &mut Cursor<'_>, value: Value, to: Type) -> Value {
    /// The exponent field at which the last bit of the significand is worth one.
    const UNIT_EXPONENT: i128 = 1023 + 52;
    let ctx = cursor.ctx;
    let double = cursor.cast(CastOp::FpExt, value, Type::F64);
    let bits = cursor.cast(CastOp::Bitcast, double, Type::I64);
    let exponent = cursor.binary_const(BinaryOp::LShr, bits, 52);
    let exponent = cursor.binary_const(BinaryOp::And, exponent, 0x7ff);
    let fraction = cursor.binary_const(BinaryOp::And, bits, (1 << 52) - 1);
    let significand = cursor.binary_const(BinaryOp::Or, fraction, 1 << 52);

    let unit = ctx.int(Type::I64, UNIT_EXPONENT);
    let down = cursor
        .intrinsic(Intrinsic::USubSat, Type::I64, &[unit, exponent])
        .into();
    let down = cursor
        .intrinsic(Intrinsic::UMin, Type::I64, &[down, ctx.int(Type::I64, 63)])
        .into();
    let up = cursor
        .intrinsic(Intrinsic::USubSat, Type::I64, &[exponent, unit])
        .into();
    let whole = cursor.binary(BinaryOp::LShr, significand, down);
    let whole = cursor.cast(CastOp::ZExt, whole, to);
    let up = cursor.cast(CastOp::ZExt, up, to);
    let magnitude = cursor.binary(BinaryOp::Shl, whole, up);
    let is_negative = compare_with(cursor, IntPredicate::Slt, bits, 0);
    negate_if(cursor, is_negative, magnitude)
}
