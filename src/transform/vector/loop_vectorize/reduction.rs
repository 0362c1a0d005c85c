//! Reductions: phis that gather a total in an order that does not matter, so that each lane can gather its own.

use smallvec::SmallVec;

use crate::analysis::loops::{Loop, LoopInfo};
use crate::ir::{BinaryOp, Context, Cursor, Flags, Function, Inst, Intrinsic, Op, Type, Value};

/// How two partial totals become one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Combiner {
    Binary(BinaryOp),
    Extreme(Intrinsic),
}

impl Combiner {
    /// How an instruction takes something into the total that is its operand `index`.
    fn of(ctx: &Context, func: &Function, inst: Inst, index: usize) -> Option<Self> {
        use BinaryOp::*;
        let may_reorder = func.flags(inst).contains(Flags::REASSOC | Flags::NSZ);
        match func.op(inst) {
            Op::Binary(op @ (Add | Mul | And | Or | Xor)) => Some(Self::Binary(op)),
            Op::Binary(Sub) if index == 0 => Some(Self::Binary(Add)),
            Op::Binary(FAdd) if may_reorder => Some(Self::Binary(FAdd)),
            _ => match func.intrinsic(ctx, inst)? {
                known @ (Intrinsic::SMin | Intrinsic::SMax | Intrinsic::UMin | Intrinsic::UMax) => {
                    Some(Self::Extreme(known))
                }
                _ => None,
            },
        }
    }

    /// The value that changes no total.
    pub fn neutral(self, ctx: &Context, ty: Type) -> Value {
        let least_signed = || -1 << (ty.int_width().unwrap_or(1) - 1);
        match self {
            Self::Binary(BinaryOp::Mul) => ctx.int(ty, 1),
            Self::Binary(BinaryOp::And) | Self::Extreme(Intrinsic::UMin) => ctx.int(ty, -1),
            Self::Extreme(Intrinsic::SMax) => ctx.int(ty, least_signed()),
            Self::Extreme(Intrinsic::SMin) => ctx.int(ty, !least_signed()),
            _ => ctx.zero(ty),
        }
    }

    pub fn apply(self, cursor: &mut Cursor<'_>, left: Value, right: Value) -> Value {
        match self {
            Self::Binary(op) => cursor.binary(op, left, right),
            Self::Extreme(known) => cursor.intrinsic(known, cursor.type_of(left), &[left, right]).into(),
        }
    }
}

pub(super) struct Reduction {
    pub phi: Inst,
    /// The total at the end of an iteration. It alone may be used after the loop.
    pub next: Inst,
    pub combiner: Combiner,
    /// The phi, and each instruction of the loop that depends on it.
    pub members: SmallVec<[Inst; 4]>,
}

impl Reduction {
    /// The reduction that `phi` is. Each member takes something into one earlier member, or chooses among some.
    pub fn of(ctx: &Context, func: &Function, loops: &LoopInfo, this: Loop, phi: Inst, next: Value) -> Option<Self> {
        let (next, mut combiner) = (next.as_inst()?, None);
        let mut members = SmallVec::<[Inst; 4]>::from_elem(phi, 1);
        for inst in loops.insts(func, this) {
            let is_member = |&index: &usize| {
                func.operand(inst, index)
                    .as_inst()
                    .is_some_and(|it| members.contains(&it))
            };
            let totals: SmallVec<[usize; 3]> = (0..func.operands(inst).len()).filter(is_member).collect();
            match (func.op(inst), &totals[..]) {
                (_, []) => continue,
                (Op::Select, [1, 2]) => {}
                (Op::Phi, all) if all.len() == func.operands(inst).len() => {}
                (_, &[index]) => {
                    let own = Combiner::of(ctx, func, inst, index)?;
                    (*combiner.get_or_insert(own) == own).then_some(())?;
                }
                _ => return None,
            }
            members.push(inst);
        }
        let is_private = |&member: &Inst| {
            let may_use = |user: Inst| match loops.contains(this, func.block_of(user)) {
                true => members.contains(&user),
                false => member == next,
            };
            func.users(member).all(may_use)
        };
        let is_closed = members.contains(&next) && members.iter().all(is_private);
        is_closed.then_some(Self {
            phi,
            next,
            combiner: combiner?,
            members,
        })
    }
}
