//! When two instructions are equal, and a hash that agrees with that.

use std::hash::{Hash, Hasher};

use rustc_hash::FxHasher;
use smallvec::SmallVec;

use crate::ir::{Context, Function, Inst, Intrinsic, Op, Value};

/// How many pairs of instructions are compared to show two phis equal, and how many operands each may have.
const CONGRUENCE_BUDGET: usize = 32;

/// Whether an instruction of this kind can be equal to another.
#[inline]
pub(super) fn is_numbered(op: Op) -> bool {
    op.is_pure() || matches!(op, Op::Phi | Op::Load(_) | Op::Store(_) | Op::Call(..))
}

/// The position of the first of the two operands that may be able to change places.
#[inline]
fn first_commutable(op: Op) -> usize {
    usize::from(matches!(op, Op::Call(..)))
}

/// A hash that is the same for equal instructions, if `leader` gives the same for their operands.
#[inline]
pub(super) fn hash(func: &Function, inst: Inst, leader: impl Fn(Value) -> Value) -> u64 {
    let op = func.op(inst);
    let mut hasher = FxHasher::default();
    // Accesses may differ in alignment, and calls in their attributes.
    let detail = match op {
        Op::Binary(binary) => binary as u32,
        Op::Cast(cast) => cast as u32,
        Op::ICmp(predicate) => predicate.min(predicate.swapped()) as u32,
        Op::PtrAdd { scale } => scale,
        Op::Phi => func.block_of(inst).as_u32(),
        _ => 0,
    };
    (std::mem::discriminant(&op), detail, func.ty(inst)).hash(&mut hasher);
    let (callee, mut rest) = func.operands(inst).split_at(first_commutable(op));
    if let [callee] = callee {
        hasher.write_u32(leader(*callee).bits());
    }
    if let [x, y, others @ ..] = rest {
        let (x, y) = (leader(*x).bits(), leader(*y).bits());
        hasher.write_u64(u64::from(x.min(y)) << 32 | u64::from(x.max(y)));
        rest = others;
    }
    for &operand in rest {
        hasher.write_u32(leader(operand).bits());
    }
    hasher.finish()
}

/// Whether one instruction can stand for both, given the same memory.
#[inline]
pub fn are_equal(ctx: &Context, func: &Function, a: Inst, b: Inst) -> bool {
    are_equal_given(ctx, func, a, b, |value| value)
}

/// As [`are_equal`], where operands are the same if `leader` gives the same for them.
#[inline]
pub(super) fn are_equal_given(
    ctx: &Context,
    func: &Function,
    a: Inst,
    b: Inst,
    leader: impl Fn(Value) -> Value,
) -> bool {
    let (op, other_op) = (func.op(a), func.op(b));
    let (left, right) = (func.operands(a), func.operands(b));
    if func.ty(a) != func.ty(b) || left.len() != right.len() || !is_numbered(op) {
        return false;
    }
    let first = first_commutable(op);
    let same = |at_left: usize, at_right: usize| leader(left[at_left]) == leader(right[at_right]);
    let same_operation = || match op {
        Op::Phi => other_op == op && func.block_of(a) == func.block_of(b),
        _ if op.is_pure() => other_op == op,
        // A call site can promise less than its twin, and would then move by other rules.
        _ => func.merged_op(ctx, a, b).is_some() && func.effects(ctx, a) == func.effects(ctx, b),
    };
    if (0..left.len()).all(|index| same(index, index)) && same_operation() {
        return true;
    }
    let is_mirrored = left.len() >= first + 2
        && same(first, first + 1)
        && same(first + 1, first)
        && (0..first).chain(first + 2..left.len()).all(|index| same(index, index));
    is_mirrored
        && match op {
            Op::Binary(binary) => binary.is_commutative() && other_op == op,
            Op::ICmp(predicate) => other_op == Op::ICmp(predicate.swapped()),
            Op::FCmp(predicate) => other_op == Op::FCmp(predicate.swapped()),
            Op::Call(..) => func.intrinsic(ctx, a).is_some_and(Intrinsic::is_commutative) && same_operation(),
            _ => false,
        }
}

/// Whether two phis of one block start equal and are changed in the same way on every path, with the same flags.
pub fn are_congruent_phis(func: &Function, first: Inst, second: Inst) -> bool {
    // Each pair is taken to be equal until its operands show otherwise.
    let mut pairs = SmallVec::<[[Inst; 2]; 16]>::from_elem([first, second], 1);
    let mut checked = 0;
    while let Some(&[a, b]) = pairs.get(checked) {
        checked += 1;
        let shape = |inst| {
            (
                func.op(inst),
                func.ty(inst),
                func.flags(inst),
                func.block_of(inst),
                func.operands(inst).len(),
            )
        };
        let op = func.op(a);
        let follows_from_operands = op == Op::Phi || op.is_pure() && op != Op::Freeze;
        if !follows_from_operands || shape(a) != shape(b) || func.operands(a).len() > CONGRUENCE_BUDGET {
            return false;
        }
        for (x, y) in func.operands(a).iter().zip(func.operands(b)) {
            match (x.as_inst(), y.as_inst()) {
                _ if x == y => {}
                (Some(x), Some(y)) if pairs.contains(&[x, y]) => {}
                (Some(x), Some(y)) if pairs.len() < CONGRUENCE_BUDGET => pairs.push([x, y]),
                _ => return false,
            }
        }
    }
    true
}
