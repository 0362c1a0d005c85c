//! Phis that are never negative, by induction over the cycles that they lie on.
//!
//! A count that only some iterations advance, or the state of a generator such as `x = (x * a + c) % m`, is no simple
//! recurrence. But if no number starts negative, and no step can make one so, then none ever is.
//!
//! A product that no remainder cuts down is taken to be a hash, and its `nsw` is not relied on. In C such a hash does
//! overflow, and the program then clears or tests its sign.

use smallvec::SmallVec;

use crate::ir::{BinaryOp, CastOp, Context, Flags, Function, Inst, Op, Value};

/// How many instructions one proof may rest on.
const INST_BUDGET: usize = 16;

/// Whether an integer phi is never negative.
///
/// It uses nothing that branches have tested: beyond a phi, a name may stand for its value in an earlier iteration.
pub(super) fn is_never_negative(ctx: &Context, func: &Function, phi: Inst) -> bool {
    let mut assumed = SmallVec::<[Inst; INST_BUDGET]>::from_elem(phi, 1);
    let mut checked = 0;
    while let Some(&inst) = assumed.get(checked) {
        checked += 1;
        let Some(sources) = sign_sources(ctx, func, inst).filter(|sources| sources.len() <= INST_BUDGET) else {
            return false;
        };
        for &source in sources {
            match source.as_inst() {
                Some(source) if assumed.contains(&source) => {}
                Some(source) if assumed.len() < INST_BUDGET => assumed.push(source),
                None if ctx.as_i64(source) >= Some(0) => {}
                _ => return false,
            }
        }
    }
    let has = |wanted: &[BinaryOp]| {
        let is_wanted = |&inst: &Inst| matches!(func.op(inst), Op::Binary(op) if wanted.contains(&op));
        assumed.iter().any(is_wanted)
    };
    !has(&[BinaryOp::Mul, BinaryOp::Shl]) || has(&[BinaryOp::SRem])
}

/// The operands of `inst` that must not be negative for its result not to be. None if that does not suffice.
fn sign_sources<'f>(ctx: &Context, func: &'f Function, inst: Inst) -> Option<&'f [Value]> {
    use BinaryOp::*;
    let operands = func.operands(inst);
    let cannot_wrap = func.flags(inst).contains(Flags::NSW);
    match func.op(inst) {
        Op::Cast(CastOp::ZExt) => Some(&[]),
        Op::Binary(And | LShr | URem) if ctx.as_i64(operands[1]) > Some(0) => Some(&[]),
        Op::Binary(And | LShr | URem | UDiv | AShr | SRem) => Some(&operands[..1]),
        Op::Binary(Shl) if cannot_wrap => Some(&operands[..1]),
        Op::Binary(Add | Mul) if cannot_wrap => Some(operands),
        Op::Binary(Or | Xor | SDiv) | Op::Cast(CastOp::SExt) | Op::Phi => Some(operands),
        Op::Select => Some(&operands[1..]),
        _ => None,
    }
}
