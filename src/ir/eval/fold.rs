//! The constant folder: takes constants apart into lanes, computes each lane, and interns the result.

use num_bigint::BigUint;
use smallvec::SmallVec;

use super::image::{MEMBER_BUDGET, from_bits, scalar_bits, scalar_from_bits, to_bits};
use super::{Bits, Fault, LaneKind, LaneOp, address, int};
use crate::ir::{
    BinaryOp, CastOp, Constant, Context, Flags, Function, Inst, IntConstant, IntPredicate, Intrinsic, IntrinsicClass,
    Op, Type, Value,
};

/// The most members that are copied to change one. A chain of insertions would otherwise intern a constant of the
/// chain's length at each link; [`fold_insertions`] makes just the last.
const MEMBERS_PER_INSERTION: u64 = 64;

/// The constant that an instruction of type `ty` gives for these operands, or one that refines it.
///
/// For a call, operand 0 is the callee, and intrinsics are folded. The answer is none if an operand that matters is
/// not a constant, if the operation is undefined for these operands, or if only the linker could work it out. The
/// exceptions to the last are `inttoptr` of a number and a constant offset from a constant address, which give a
/// canonical [`Constant::Expr`]; see [`split_address`](super::split_address).
pub fn fold(ctx: &Context, op: Op, flags: Flags, ty: Type, operands: &[Value]) -> Option<Value> {
    if !operands.iter().all(|operand| operand.is_constant()) {
        return None;
    }
    match (op, operands) {
        (Op::Call(signature, _), [callee, args @ ..]) => {
            let decl = ctx.symbol(callee.as_global()?).as_function()?;
            let intrinsic = decl.intrinsic()?;
            let site = ctx.signature(signature);
            let is_plain = site.bundles.is_empty() && site.ty == ctx.signature(decl.signature).ty;
            if !is_plain {
                return None;
            }
            fold_intrinsic(ctx, intrinsic, flags, ty, args)
        }
        (Op::Select, &[condition, if_true, if_false]) if ctx.constant_type(condition) == Type::I1 => {
            select(ctx, condition, if_true, if_false)
        }
        (Op::Select, _) => lane_wise(ctx, ty, operands, |lanes| select(ctx, lanes[0], lanes[1], lanes[2])),
        (Op::Freeze, &[value]) => freeze(ctx, ty, value),
        (Op::PtrAdd { scale }, [_, _]) => lane_wise(ctx, ty, operands, |lanes| {
            address::offset(ctx, flags, lanes[0], lanes[1], scale)
        }),
        (Op::Cast(CastOp::Bitcast), &[value]) => bitcast(ctx, ty, value),
        (Op::ExtractElement, &[vector, index]) => match lane_index(ctx, vector, index)? {
            Some(lane) => ctx.constant_member(vector, lane),
            None => Some(ctx.poison(ty)),
        },
        (Op::InsertElement, &[vector, member, index]) => match lane_index(ctx, vector, index)? {
            Some(lane) => with_member(ctx, vector, lane, member),
            None => Some(ctx.poison(ty)),
        },
        (Op::ShuffleVector, &[first, second, mask]) => {
            let lanes = ctx.member_count(ctx.constant_type(first))?;
            lane_wise(ctx, ty, &[mask], |index| match ctx.as_u64(index[0]) {
                Some(lane) if lane < lanes => ctx.constant_member(first, lane),
                Some(lane) => ctx.constant_member(second, lane - lanes),
                None => Some(ctx.poison(ctx.scalar_type(ty))),
            })
        }
        (Op::ExtractValue, [aggregate, path @ ..]) => path.iter().try_fold(*aggregate, |outer, &index| {
            ctx.constant_member(outer, ctx.as_u64(index)?)
        }),
        (Op::InsertValue, [aggregate, member, path @ ..]) => {
            let mut levels = SmallVec::<[(Value, u64); 4]>::new();
            path.iter().try_fold(*aggregate, |outer, &index| {
                levels.push((outer, ctx.as_u64(index)?));
                ctx.constant_member(outer, ctx.as_u64(index)?)
            })?;
            levels
                .iter()
                .try_rfold(*member, |inner, &(outer, index)| with_member(ctx, outer, index, inner))
        }
        _ => arithmetic(ctx, LaneKind::of(op)?, flags, ty, operands),
    }
}

/// The constant that a chain of `insertvalue` or `insertelement` builds from constants, if `last` ends one.
///
/// This is for aggregates that are too large for [`fold`]. The time for a whole function is linear.
pub fn fold_insertions(ctx: &Context, func: &Function, last: Inst) -> Option<Value> {
    let continues = func
        .single_use(last)
        .is_some_and(|site| site.index == 0 && constant_insertion(ctx, func, site.user).is_some());
    if continues {
        return None;
    }
    let mut latest_first = vec![constant_insertion(ctx, func, last)?];
    let mut whole = func.operand(last, 0);
    while let Some(earlier) = whole.as_inst() {
        // Unreachable code can insert into its own result.
        if earlier == last || func.single_use(earlier).is_none() {
            return None;
        }
        latest_first.push(constant_insertion(ctx, func, earlier)?);
        whole = func.operand(earlier, 0);
    }
    let count = ctx.member_count(func.ty(last))?;
    if !whole.is_constant() || count > MEMBERS_PER_INSERTION * latest_first.len() as u64 {
        return None;
    }
    let members: Option<Vec<Value>> = (0..count).map(|index| ctx.constant_member(whole, index)).collect();
    let mut members = members?;
    for (index, member) in latest_first.into_iter().rev() {
        *members.get_mut(usize::try_from(index).ok()?)? = member;
    }
    Some(ctx.aggregate(func.ty(last), &members))
}

/// The index and the member that `inst` inserts, where both are constants.
fn constant_insertion(ctx: &Context, func: &Function, inst: Inst) -> Option<(u64, Value)> {
    match (func.op(inst), func.operands(inst)) {
        (Op::InsertValue | Op::InsertElement, &[_, member, index]) if member.is_constant() => {
            Some((ctx.as_u64(index)?, member))
        }
        _ => None,
    }
}

/// As [`fold`], for a call to `intrinsic` with these arguments.
pub fn fold_intrinsic(ctx: &Context, intrinsic: Intrinsic, flags: Flags, ty: Type, args: &[Value]) -> Option<Value> {
    if !args.iter().all(|arg| arg.is_constant()) {
        return None;
    }
    if let Some((op, promise)) = int::checked_operation(intrinsic) {
        // Both halves must see the same choice for an `undef`.
        let settled = |&arg: &Value| {
            if ctx.is_poison(arg) {
                Some(arg)
            } else {
                freeze(ctx, ctx.constant_type(arg), arg)
            }
        };
        let args = args.iter().map(settled).collect::<Option<SmallVec<[Value; 2]>>>()?;
        let wrapped = arithmetic(
            ctx,
            LaneKind::Binary(op),
            Flags::empty(),
            ctx.member_type(ty, 0)?,
            &args,
        )?;
        let overflows = arithmetic(ctx, LaneKind::Overflows(op), promise, ctx.member_type(ty, 1)?, &args)?;
        return Some(ctx.aggregate(ty, &[wrapped, overflows]));
    }
    match intrinsic {
        Intrinsic::Expect | Intrinsic::ExpectWithProbability => args.first().copied(),
        Intrinsic::IsConstant => to_bits(ctx, *args.first()?).map(|_| Value::TRUE),
        // These depend on addresses, which only the linker knows.
        Intrinsic::PtrMask | Intrinsic::ThreadLocalAddress | Intrinsic::ObjectSize => None,
        _ if intrinsic.class() == IntrinsicClass::Arithmetic => {
            arithmetic(ctx, LaneKind::Intrinsic(intrinsic), flags, ty, args)
        }
        _ => None,
    }
}

/// Whether `predicate` holds between two integers of one width.
pub fn compare_ints(predicate: IntPredicate, left: IntConstant, right: IntConstant) -> bool {
    int::compare(
        predicate,
        Flags::empty(),
        left.width(),
        &left.unsigned(),
        &right.unsigned(),
    ) == Ok(true)
}

/// Applies `each` to the operands, or to each of their lanes if `ty` is a vector. A scalar operand serves every lane.
fn lane_wise(ctx: &Context, ty: Type, operands: &[Value], each: impl Fn(&[Value]) -> Option<Value>) -> Option<Value> {
    if !ty.is_vector() {
        return each(operands);
    }
    let lanes = (0..ctx.member_count(ty).filter(|&lanes| lanes <= MEMBER_BUDGET)?).map(|lane| {
        let pick = |&value: &Value| match ctx.constant_type(value).is_vector() {
            true => ctx.constant_member(value, lane),
            false => Some(value),
        };
        each(&operands.iter().map(pick).collect::<Option<SmallVec<[Value; 3]>>>()?)
    });
    Some(ctx.aggregate(ty, &lanes.collect::<Option<Vec<_>>>()?))
}

fn arithmetic(ctx: &Context, kind: LaneKind, flags: Flags, ty: Type, operands: &[Value]) -> Option<Value> {
    let op = LaneOp::new(ctx, kind, flags, ctx.constant_type(*operands.first()?), ty)?;
    lane_wise(ctx, ty, operands, |lanes| match op.widest() {
        ..=128 => lane::<u128>(ctx, &op, lanes),
        _ => lane::<BigUint>(ctx, &op, lanes),
    })
}

fn lane<T: Bits>(ctx: &Context, op: &LaneOp, operands: &[Value]) -> Option<Value> {
    let mut bits = SmallVec::<[T; 3]>::new();
    bits.extend(operands.iter().map_while(|&operand| scalar_bits(ctx, operand)));
    if bits.len() < operands.len() || op.from.is_ptr() {
        let divides = matches!(op.kind, LaneKind::Binary(op) if op.is_division());
        if divides && scalar_bits::<T>(ctx, *operands.get(1)?)?.is_zero() {
            return None;
        }
        if operands.iter().any(|&operand| ctx.is_poison(operand)) {
            return Some(ctx.poison(op.to));
        }
        let is_undef = |&operand: &Value| ctx.is_undef_or_poison(operand);
        let reaches_every_value = matches!(
            op.kind,
            LaneKind::Binary(BinaryOp::Add | BinaryOp::Sub | BinaryOp::Xor)
                | LaneKind::Cast(CastOp::Trunc)
                | LaneKind::FNeg
        );
        if reaches_every_value && operands.iter().any(is_undef) {
            return Some(ctx.undef(op.to));
        }
        if let (LaneKind::ICmp(predicate), &[left, right]) = (op.kind, operands)
            && let Some(holds) = address::compare(ctx, predicate, left, right)
        {
            return Some(holds.into());
        }
        if op.kind == LaneKind::Cast(CastOp::AddrSpaceCast) {
            return None;
        }
        // Elsewhere `undef` may be taken to be zero.
        let known = |operand: &Value| {
            if is_undef(operand) {
                Some(T::zero())
            } else {
                scalar_bits(ctx, *operand)
            }
        };
        bits = operands.iter().map(known).collect::<Option<_>>()?;
    }
    match op.apply(&bits) {
        Ok(result) => scalar_from_bits(ctx, op.to, result),
        Err(Fault::Poison) => Some(ctx.poison(op.to)),
        Err(_) => None,
    }
}

fn select(ctx: &Context, condition: Value, if_true: Value, if_false: Value) -> Option<Value> {
    match ctx.constant(condition)? {
        Constant::Int(_) => Some(if condition == Value::TRUE { if_true } else { if_false }),
        Constant::Poison(_) => Some(ctx.poison(ctx.constant_type(if_true))),
        Constant::Undef(_) => Some(if ctx.is_undef_or_poison(if_true) {
            if_true
        } else {
            if_false
        }),
        _ => (if_true == if_false).then_some(if_true),
    }
}

fn freeze(ctx: &Context, ty: Type, value: Value) -> Option<Value> {
    let settle = |value: Value| match ctx.constant(value) {
        Some(Constant::Undef(ty) | Constant::Poison(ty)) => Some(ctx.zero(ty)),
        Some(Constant::Aggregate(..) | Constant::Expr { .. }) => None,
        _ => Some(value),
    };
    match ctx.constant(value) {
        Some(Constant::Aggregate(_, members)) => Some(
            ctx.aggregate(
                ty,
                &members
                    .iter()
                    .map(|&member| settle(member))
                    .collect::<Option<Vec<_>>>()?,
            ),
        ),
        _ => settle(value),
    }
}

fn bitcast(ctx: &Context, ty: Type, value: Value) -> Option<Value> {
    match ctx.constant(value) {
        _ if ctx.constant_type(value) == ty => Some(value),
        Some(Constant::Poison(_)) => Some(ctx.poison(ty)),
        Some(Constant::Undef(_)) => Some(ctx.undef(ty)),
        _ if ctx.scalar_type(ty).is_ptr() => None,
        _ => from_bits(ctx, ty, to_bits(ctx, value)?),
    }
}

/// The lane that `index` names; the inner none stands for one beyond the end.
fn lane_index(ctx: &Context, vector: Value, index: Value) -> Option<Option<u64>> {
    let lanes = ctx.member_count(ctx.constant_type(vector))?;
    if ctx.is_poison(index) {
        return Some(None);
    }
    Some(
        u64::try_from(ctx.as_int(index)?.unsigned())
            .ok()
            .filter(|&lane| lane < lanes),
    )
}

fn with_member(ctx: &Context, whole: Value, index: u64, member: Value) -> Option<Value> {
    let ty = ctx.constant_type(whole);
    let count = ctx.member_count(ty).filter(|&count| count <= MEMBERS_PER_INSERTION)?;
    let members = (0..count).map(|i| {
        if i == index {
            Some(member)
        } else {
            ctx.constant_member(whole, i)
        }
    });
    Some(ctx.aggregate(ty, &members.collect::<Option<Vec<_>>>()?))
}
