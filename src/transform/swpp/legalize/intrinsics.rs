//! Expands the `llvm.*` calls, which the back end would compile as calls of missing functions.

use super::memory;
use crate::ir::BinaryOp::{self, Add, And, LShr, Mul, Or, SDiv, Shl, Sub, UDiv, URem, Xor};
use crate::ir::IntPredicate::{self, Eq, Ne, Sgt, Slt, Ugt, Ult};
use crate::ir::eval::int::checked_operation;
use crate::ir::{CastOp, Context, Cursor, Flags, Function, Inst, Intrinsic, Op, Type, Value};
use crate::target::swpp::Builtin;

/// Whether [`expand`] knows an intrinsic, on integers and pointers.
pub(super) fn can_expand(intrinsic: Intrinsic) -> bool {
    use Intrinsic::*;
    let is_arithmetic = matches!(intrinsic, Abs | SMax | SMin | UMax | UMin | SCmp | UCmp)
        || matches!(intrinsic, BSwap | BitReverse | CtPop | Ctlz | Cttz | FShl | FShr)
        || matches!(intrinsic, SAddSat | UAddSat | SSubSat | USubSat)
        || checked_operation(intrinsic).is_some();
    is_arithmetic
        || matches!(intrinsic, PtrMask | ThreadLocalAddress | ObjectSize)
        || matches!(intrinsic, Expect | ExpectWithProbability | IsConstant)
        || matches!(
            intrinsic,
            Prefetch | Trap | DebugTrap | UbsanTrap | StackSave | StackRestore
        )
        || intrinsic.is_memory_transfer_or_set()
        || intrinsic.is_marker()
}

/// Replaces `inst` by plain instructions if it is an intrinsic, a `freeze` or a fence.
pub(super) fn expand(ctx: &Context, func: &mut Function, inst: Inst) {
    use Intrinsic::*;
    match func.op(inst) {
        // A register always holds one definite number.
        Op::Freeze => return func.replace(inst, func.operand(inst, 0)),
        Op::Fence(..) => return func.erase(inst),
        _ => {}
    }
    let Some(intrinsic) = func.intrinsic(ctx, inst) else {
        return;
    };
    let args = func.operands(inst)[1..].to_vec();
    let ty = func.ty(inst);
    if intrinsic.is_memory_transfer_or_set() {
        return memory::expand_transfer(ctx, func, inst, intrinsic);
    }
    let c = &mut Cursor::before(func, ctx, inst);
    let result = match (intrinsic, &args[..]) {
        (SMax, &[a, b]) => pick(c, Sgt, a, b),
        (SMin, &[a, b]) => pick(c, Slt, a, b),
        (UMax, &[a, b]) => pick(c, Ugt, a, b),
        (UMin, &[a, b]) => pick(c, Ult, a, b),
        (Abs, &[a, _]) => {
            let negated = c.binary_const(Mul, a, -1);
            pick(c, Sgt, a, negated)
        }
        (SCmp | UCmp, &[a, b]) => {
            let below = if intrinsic == SCmp { Slt } else { Ult };
            let less = c.icmp(below, a, b);
            let differs = c.icmp(Ne, a, b);
            let differs = c.resize(differs, ty, false);
            c.select(less, ctx.int(ty, -1), differs)
        }
        (BSwap, &[a]) => reverse(c, a, 8),
        (BitReverse, &[a]) => reverse(c, a, 1),
        (CtPop, &[a]) => count_ones(c, a),
        (Cttz, &[a, _]) => count_trailing_zeros(c, a),
        (Ctlz, &[a, _]) => count_leading_zeros(c, a),
        (FShl | FShr, &[high, low, amount]) => funnel(c, intrinsic == FShl, high, low, amount),
        (SAddSat, &[a, b]) => saturated(c, Add, true, a, b),
        (UAddSat, &[a, b]) => saturated(c, Add, false, a, b),
        (SSubSat, &[a, b]) => saturated(c, Sub, true, a, b),
        (USubSat, &[a, b]) => saturated(c, Sub, false, a, b),
        (_, &[a, b]) if let Some((op, promise)) = checked_operation(intrinsic) => {
            let members = with_overflow(c, op, promise == Flags::NSW, a, b);
            for user in func.users(inst).collect::<Vec<_>>() {
                func.replace(user, members[usize::from(!ctx.is_zero(func.operand(user, 1)))]);
            }
            return func.erase(inst);
        }
        (PtrMask, &[pointer, mask]) => {
            let number = c.cast(CastOp::PtrToInt, pointer, c.type_of(mask));
            let masked = c.binary(And, number, mask);
            c.cast(CastOp::IntToPtr, masked, ty)
        }
        (Expect | ExpectWithProbability | ThreadLocalAddress, &[a, ..]) => a,
        (ObjectSize, &[_, least, ..]) => ctx.int(ty, if least == Value::TRUE { 0 } else { -1 }),
        (Trap | DebugTrap | UbsanTrap, _) => {
            c.call(Builtin::AssertEq(Type::I1).declare(ctx), &[Value::FALSE, Value::TRUE]);
            return func.erase(inst);
        }
        _ if ty == Type::VOID => return func.erase(inst),
        _ => ctx.zero(ty),
    };
    func.replace(inst, result);
}

fn width(ty: Type) -> u32 {
    ty.int_width().unwrap_or(64)
}

fn pick(c: &mut Cursor<'_>, predicate: IntPredicate, a: Value, b: Value) -> Value {
    let first = c.icmp(predicate, a, b);
    c.select(first, a, b)
}

/// The number whose bits are set in every other group of `group`, the lowest included.
fn alternating(group: u32) -> i128 {
    (u64::MAX / ((1 << group) + 1)).into()
}

/// `value` with its groups of `unit` bits in the opposite order.
fn reverse(c: &mut Cursor<'_>, value: Value, unit: u32) -> Value {
    let ty = c.type_of(value);
    let whole = width(ty).next_power_of_two();
    let mut bits = c.resize(value, Type::I64, false);
    for group in (unit.ilog2()..whole.ilog2()).map(|step| 1 << step) {
        let low = c.binary_const(And, bits, alternating(group));
        let high = c.binary_const(UDiv, bits, 1 << group);
        let up = c.binary_const(Mul, low, 1 << group);
        let down = c.binary_const(And, high, alternating(group));
        bits = c.binary(Or, up, down);
    }
    let aligned = c.binary_const(UDiv, bits, 1 << (whole - width(ty)));
    c.resize(aligned, ty, false)
}

fn count_ones(c: &mut Cursor<'_>, value: Value) -> Value {
    let mut counts = c.resize(value, Type::I64, false);
    for group in [1, 2, 4] {
        let low = c.binary_const(And, counts, alternating(group));
        let high = c.binary_const(UDiv, counts, 1 << group);
        let high = c.binary_const(And, high, alternating(group));
        counts = c.binary(Add, low, high);
    }
    // Each byte holds its own count, and 256 leaves a remainder of 1.
    let total = c.binary_const(URem, counts, 255);
    c.resize(total, c.type_of(value), false)
}

fn count_trailing_zeros(c: &mut Cursor<'_>, value: Value) -> Value {
    let below = c.binary_const(Add, value, -1);
    let clear = c.binary_const(Xor, value, -1);
    let trailing = c.binary(And, below, clear);
    count_ones(c, trailing)
}

fn count_leading_zeros(c: &mut Cursor<'_>, value: Value) -> Value {
    // Every bit below the highest one is set.
    let mut smeared = value;
    let mut shift = 1;
    while shift < width(c.type_of(value)) {
        let shifted = c.binary_const(UDiv, smeared, 1 << shift);
        smeared = c.binary(Or, smeared, shifted);
        shift *= 2;
    }
    let leading = c.binary_const(Xor, smeared, -1);
    count_ones(c, leading)
}

fn saturated(c: &mut Cursor<'_>, op: BinaryOp, signed: bool, a: Value, b: Value) -> Value {
    let ctx = c.ctx;
    let ty = c.type_of(a);
    let [wrapped, overflows] = with_overflow(c, op, signed, a, b);
    let limit = if signed {
        let least = -1 << (width(ty) - 1);
        let negative = c.icmp(Slt, a, ctx.zero(ty));
        c.select(negative, ctx.int(ty, least), ctx.int(ty, !least))
    } else {
        ctx.int(ty, if op == Add { -1 } else { 0 })
    };
    c.select(overflows, limit, wrapped)
}

fn funnel(c: &mut Cursor<'_>, leftwards: bool, high: Value, low: Value, amount: Value) -> Value {
    let ctx = c.ctx;
    let ty = c.type_of(high);
    let kept = if leftwards { high } else { low };
    let bits = ctx.int(ty, width(ty).into());
    let amount = c.binary(URem, amount, bits);
    let rest = c.binary(Sub, bits, amount);
    let rest = c.binary(URem, rest, bits);
    let (up, down) = if leftwards { (amount, rest) } else { (rest, amount) };
    let upper = c.binary(Shl, high, up);
    let lower = c.binary(LShr, low, down);
    let joined = c.binary(Or, upper, lower);
    let none = c.icmp(Eq, amount, ctx.zero(ty));
    c.select(none, kept, joined)
}

/// The wrapped result of an addition, subtraction or multiplication, and whether it wrapped.
fn with_overflow(c: &mut Cursor<'_>, op: BinaryOp, signed: bool, a: Value, b: Value) -> [Value; 2] {
    let ctx = c.ctx;
    let ty = c.type_of(a);
    let result = c.binary(op, a, b);
    let zero = ctx.zero(ty);
    let overflows = match (op, signed) {
        (Add, false) => c.icmp(Ult, result, a),
        (Sub, false) => c.icmp(Ult, a, b),
        (Add | Sub, true) => {
            let moved = c.icmp(if op == Add { Slt } else { Sgt }, result, a);
            let negative = c.icmp(Slt, b, zero);
            c.icmp(Ne, moved, negative)
        }
        _ if width(ty) == 1 => {
            if signed {
                result
            } else {
                Value::FALSE
            }
        }
        _ => {
            // Dividing the product by `a` gives `b` back, except where that division would itself trap.
            let by_zero = c.icmp(Eq, a, zero);
            let by_minus_one = if signed {
                c.icmp(Eq, a, ctx.int(ty, -1))
            } else {
                Value::FALSE
            };
            let special = c.binary(Or, by_zero, by_minus_one);
            let divisor = c.select(special, ctx.int(ty, 1), a);
            let quotient = c.binary(if signed { SDiv } else { UDiv }, result, divisor);
            let lost = c.icmp(Ne, quotient, b);
            let least = c.icmp(Eq, b, ctx.int(ty, -1 << (width(ty) - 1)));
            let negates_least = c.binary(And, by_minus_one, least);
            c.select(special, negates_least, lost)
        }
    };
    [result, overflows]
}
