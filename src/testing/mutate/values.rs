//! Edits to what an instruction computes, and to who uses it.

use super::site::Site;
use crate::ir::{
    Access, Align, Attr, Attribute, BinaryOp, CastOp, Constant, Flags, FloatPredicate, IntPredicate, Intrinsic,
    MemoryEffects, MemoryKind, ModRef, Op, Type, Value,
};

/// Intrinsics that take two integers and give a third.
const BINARY_INTRINSICS: &[Intrinsic] = {
    use Intrinsic::*;
    &[SMax, SMin, UMax, UMin, SAddSat, UAddSat, SSubSat, USubSat]
};

/// The intrinsics of each row have the same type.
const ALIKE_INTRINSICS: &[&[Intrinsic]] = {
    use Intrinsic::*;
    &[
        BINARY_INTRINSICS,
        &[
            SAddWithOverflow,
            UAddWithOverflow,
            SSubWithOverflow,
            USubWithOverflow,
            SMulWithOverflow,
            UMulWithOverflow,
        ],
        &[Abs, Ctlz, Cttz],
        &[BSwap, BitReverse, CtPop],
        &[FShl, FShr],
        &[SCmp, UCmp],
        &[MinNum, MaxNum, Minimum, Maximum, CopySign],
        &[FAbs, Sqrt, Floor, Ceil, Trunc, Round],
        &[LifetimeStart, LifetimeEnd],
    ]
};

pub(super) fn use_other_value(site: &mut Site<'_, '_>) -> Option<()> {
    let (position, at) = site.operand()?;
    let ty = site.type_of(site.func.operand(site.inst, position));
    let value = site.available(at, |other| other == ty)?;
    site.func.set_operand(site.inst, position, value);
    Some(())
}

pub(super) fn use_other_constant(site: &mut Site<'_, '_>) -> Option<()> {
    let (position, _) = site.operand()?;
    let old = site.func.operand(site.inst, position);
    let ty = site.type_of(old);
    let new = match site.ctx.constant(old) {
        _ if site.choices.one_in(24) => site.ctx.poison(ty),
        Some(Constant::Aggregate(_, members)) => with_other_member(site, ty, members)?,
        _ => site.constant_near(old),
    };
    site.func.set_operand(site.inst, position, new);
    Some(())
}

fn with_other_member(site: &mut Site<'_, '_>, ty: Type, members: &[Value]) -> Option<Value> {
    let mut members = members.to_vec();
    let index = site.choices.index(members.len())?;
    members[index] = site.constant_near(members[index]);
    Some(site.ctx.aggregate(ty, &members))
}

/// Makes an operand poison in a way that no pass can see. Where the program stays defined, a pass must keep it so.
pub(super) fn use_hidden_poison(site: &mut Site<'_, '_>) -> Option<()> {
    let (position, _) = site.operand()?;
    let old = site.func.operand(site.inst, position);
    let ty = site.type_of(old);
    let poison = site.ctx.poison(ty);
    let access = Access {
        volatile: true,
        ..Access::default()
    };
    let first = site.func.first_inst(site.func.entry())?;
    let mut entry = site.before(first);
    let slot = entry.alloca(ty, Align::ONE);
    entry.insert(Op::Store(access), Flags::empty(), Type::VOID, &[poison, slot]);
    let hidden = entry.insert(Op::Load(access), Flags::empty(), ty, &[slot]);
    site.func.set_operand(site.inst, position, hidden.into());
    if site.choices.one_in(2) {
        site.func.replace_uses(old, hidden);
    }
    Some(())
}

/// Puts one more step between an operand and its user.
pub(super) fn compute_on_operand(site: &mut Site<'_, '_>) -> Option<()> {
    let (position, at) = site.operand()?;
    let old = site.func.operand(site.inst, position);
    let ty = site.type_of(old);
    let other = site.value(at, ty);
    let new = match site.choices.below(8) {
        0 => site.before(at).freeze(old),
        1 => {
            let condition = site.condition(at)?;
            site.before(at).select(condition, old, other)
        }
        2 if ty.is_int() => {
            let narrow = Type::int(site.choices.pick(&[1, 3, 8, 16, 32]));
            let is_signed = site.choices.one_in(2);
            let low = site.before(at).resize(old, narrow, is_signed);
            site.before(at).resize(low, ty, is_signed)
        }
        3 if ty.is_int() => {
            let intrinsic = site.choices.pick(BINARY_INTRINSICS);
            site.before(at).intrinsic(intrinsic, ty, &[old, other]).into()
        }
        4 | 5 if ty.is_ptr() => {
            let index = site.available(at, Type::is_int)?;
            let scale = site.choices.pick(&[1, 2, 4, 8]);
            site.before(at).ptr_add(old, index, scale, Flags::empty())
        }
        _ if ty.is_ptr() => {
            let offset = site.choices.pick(&[-8, -4, -2, -1, 1, 2, 4, 8, 12, 16]);
            site.before(at).ptr_offset(old, offset, Flags::empty())
        }
        _ => {
            let op = binary_op(site, ty);
            let other = if site.choices.one_in(2) {
                site.constant(ty, 0)
            } else {
                other
            };
            site.before(at).binary(op, old, other)
        }
    };
    site.func.set_operand(site.inst, position, new);
    Some(())
}

fn binary_op(site: &mut Site<'_, '_>, ty: Type) -> BinaryOp {
    let is_float = site.ctx.scalar_type(ty).is_float();
    // Sums are the likeliest to leave a shape that passes still act on.
    let mut ops = vec![BinaryOp::Add, BinaryOp::Sub];
    ops.extend(BinaryOp::ALL);
    ops.retain(|op| op.is_float() == is_float);
    site.choices.pick(&ops)
}

pub(super) fn change_operation(site: &mut Site<'_, '_>) -> Option<()> {
    site.seek(|op| op.is_pure() || matches!(op, Op::Call(..)))?;
    let op = match site.op() {
        Op::Binary(_) => Op::Binary(binary_op(site, site.func.ty(site.inst))),
        Op::ICmp(_) => Op::ICmp(site.choices.pick(IntPredicate::ALL)),
        Op::FCmp(_) => Op::FCmp(site.choices.pick(FloatPredicate::ALL)),
        Op::Cast(CastOp::ZExt) => Op::Cast(CastOp::SExt),
        Op::Cast(CastOp::SExt) => Op::Cast(CastOp::ZExt),
        Op::Cast(_) => Op::Cast(site.choices.pick(CastOp::ALL)),
        Op::PtrAdd { .. } => Op::PtrAdd {
            scale: site.choices.pick(&[1, 2, 3, 4, 8, 12, 16]),
        },
        _ => return change_intrinsic(site),
    };
    let flags = site.func.flags(site.inst) & op.possible_flags();
    site.func.set_op(site.inst, op);
    site.func.set_flags(site.inst, flags);
    Some(())
}

fn change_intrinsic(site: &mut Site<'_, '_>) -> Option<()> {
    let inst = site.inst;
    let old = site.func.intrinsic(site.ctx, inst)?;
    let new = site
        .choices
        .pick(ALIKE_INTRINSICS.iter().find(|row| row.contains(&old))?);
    let ty = site.func.ty(inst);
    let args = site.func.operands(inst)[1..].to_vec();
    let call = site.before(inst).intrinsic(new, ty, &args);
    site.func.replace(inst, call);
    Some(())
}

pub(super) fn swap_operands(site: &mut Site<'_, '_>) -> Option<()> {
    let (first, _) = site.operand()?;
    let (second, _) = site.operand()?;
    let mut operands = site.func.operands(site.inst).to_vec();
    if first == second || site.type_of(operands[first]) != site.type_of(operands[second]) {
        return None;
    }
    operands.swap(first, second);
    site.func.set_operands(site.inst, &operands);
    Some(())
}

/// Gives a result one more use, which the check sees.
pub(super) fn observe_result(site: &mut Site<'_, '_>) -> Option<()> {
    let value = Value::from(site.inst);
    let ty = site.type_of(value);
    if !ty.is_scalar() && !ty.is_vector() {
        return None;
    }
    let places = site.reachable(|site, at| site.dom.is_available(site.func, value, at));
    let at = if site.choices.one_in(3) {
        *places.last()?
    } else {
        site.choices.any(&places)?
    };
    let ctx = site.ctx;
    let signature = ctx.edit_signature(ctx.plain_signature(Type::VOID, &[ty]), |data| {
        let memory = Attribute::Memory(MemoryEffects::only(MemoryKind::Inaccessible, ModRef::all()));
        data.attrs = ctx.attr_set([memory, Attr::NoUnwind.into(), Attr::WillReturn.into()]);
    });
    let observer = ctx.declare_function(&format!("observe {}", ctx.type_name(ty)), signature);
    site.before(at).call(observer, &[value]);
    Some(())
}
