//! Expands the `llvm.*` calls, which the back end would compile as calls of missing functions.

use super::memory;
use crate::ir::BinaryOp::{self, Add, And, LShr, Mul, Or, SDiv, Shl, Sub, UDiv, URem, Xor};
use crate::ir::IntPredicate::{self, Eq, Ne, Sgt, Slt, Ugt, Ult};
use crate::ir::{CastOp, Context, Cursor, Function, Inst, Intrinsic, Op, Type, Value};
use crate::target::swpp::Builtin;

/// Whether [`expand`] knows an intrinsic, on integers and pointers.
pub(super) fn can_expand(intrinsic: Intrinsic) -> bool {
    use Intrinsic::*;
    intrinsic <= USubSat || (PtrMask..=UbsanTrap).contains(&intrinsic) || matches!(intrinsic, StackSave | StackRestore)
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
    let (args, ty) = (func.operands(inst)[1..].to_vec(), func.ty(inst));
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
            let (less, differs) = (c.icmp(below, a, b), c.icmp(Ne, a, b));
            let differs = c.resize(differs, ty, false);
            c.select(less, ctx.int(ty, -1), differs)
        }
        (BSwap, &[a]) => reverse(c, a, 8),
        (BitReverse, &[a]) => reverse(c, a, 1),
        (CtPop, &[a]) => count_ones(c, a),
        (Cttz, &[a, _]) => {
            let (below, clear) = (c.binary_const(Add, a, -1), c.binary_const(Xor, a, -1));
            let trailing = c.binary(And, below, clear);
            count_ones(c, trailing)
        }
        (Ctlz, &[a, _]) => {
            let shifts = (0..6).map(|step| 1 << step).filter(|&shift| shift < width(ty));
            let smeared = shifts.fold(a, |bits, shift| {
                let shifted = c.binary_const(UDiv, bits, 1 << shift);
                c.binary(Or, bits, shifted)
            });
            let leading = c.binary_const(Xor, smeared, -1);
            count_ones(c, leading)
        }
        (FShl | FShr, &[high, low, amount]) => funnel(c, intrinsic == FShl, high, low, amount),
        (SAddSat | UAddSat | SSubSat | USubSat, &[a, b]) => {
            let (op, signed) = (
                if matches!(intrinsic, SAddSat | UAddSat) {
                    Add
                } else {
                    Sub
                },
                matches!(intrinsic, SAddSat | SSubSat),
            );
            let [wrapped, overflows] = with_overflow(c, op, signed, a, b);
            let limit = if signed {
                let (negative, least) = (c.icmp(Slt, a, ctx.zero(ty)), -1 << (width(ty) - 1));
                c.select(negative, ctx.int(ty, least), ctx.int(ty, !least))
            } else {
                ctx.int(ty, if op == Add { -1 } else { 0 })
            };
            c.select(overflows, limit, wrapped)
        }
        (_, &[a, b]) if (SAddWithOverflow..=UMulWithOverflow).contains(&intrinsic) => {
            let kind = intrinsic as usize - SAddWithOverflow as usize;
            let members = with_overflow(c, [Add, Sub, Mul][kind / 2], kind.is_multiple_of(2), a, b);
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
        let (low, high) = (
            c.binary_const(And, bits, alternating(group)),
            c.binary_const(UDiv, bits, 1 << group),
        );
        let (up, down) = (
            c.binary_const(Mul, low, 1 << group),
            c.binary_const(And, high, alternating(group)),
        );
        bits = c.binary(Or, up, down);
    }
    let aligned = c.binary_const(UDiv, bits, 1 << (whole - width(ty)));
    c.resize(aligned, ty, false)
}

fn count_ones(c: &mut Cursor<'_>, value: Value) -> Value {
    let mut counts = c.resize(value, Type::I64, false);
    for group in [1, 2, 4] {
        let (low, high) = (
            c.binary_const(And, counts, alternating(group)),
            c.binary_const(UDiv, counts, 1 << group),
        );
        let high = c.binary_const(And, high, alternating(group));
        counts = c.binary(Add, low, high);
    }
    // Each byte holds its own count, and 256 leaves a remainder of 1.
    let total = c.binary_const(URem, counts, 255);
    c.resize(total, c.type_of(value), false)
}

fn funnel(c: &mut Cursor<'_>, leftwards: bool, high: Value, low: Value, amount: Value) -> Value {
    let (ctx, ty) = (c.ctx, c.type_of(high));
    let kept = if leftwards { high } else { low };
    let bits = ctx.int(ty, width(ty).into());
    let amount = c.binary(URem, amount, bits);
    let rest = c.binary(Sub, bits, amount);
    let rest = c.binary(URem, rest, bits);
    let (up, down) = if leftwards { (amount, rest) } else { (rest, amount) };
    let (upper, lower) = (c.binary(Shl, high, up), c.binary(LShr, low, down));
    let (joined, none) = (c.binary(Or, upper, lower), c.icmp(Eq, amount, ctx.zero(ty)));
    c.select(none, kept, joined)
}

/// The wrapped result of an addition, subtraction or multiplication, and whether it wrapped.
fn with_overflow(c: &mut Cursor<'_>, op: BinaryOp, signed: bool, a: Value, b: Value) -> [Value; 2] {
    let (ctx, ty) = (c.ctx, c.type_of(a));
    let (result, zero) = (c.binary(op, a, b), ctx.zero(ty));
    let overflows = match (op, signed) {
        (Add, false) => c.icmp(Ult, result, a),
        (Sub, false) => c.icmp(Ult, a, b),
        (Add | Sub, true) => {
            let (moved, negative) = (
                c.icmp(if op == Add { Slt } else { Sgt }, result, a),
                c.icmp(Slt, b, zero),
            );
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
            let (lost, least) = (
                c.icmp(Ne, quotient, b),
                c.icmp(Eq, b, ctx.int(ty, -1 << (width(ty) - 1))),
            );
            let negates_least = c.binary(And, by_minus_one, least);
            c.select(special, negates_least, lost)
        }
    };
    [result, overflows]
}
