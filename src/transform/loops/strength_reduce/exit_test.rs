//! Makes a latch test an induction variable's next value, and not its old one.
//!
//! ```text
//! next = i + 1;  if (i != n) repeat       =>       next = i + 1;  if (next != n + 1) repeat
//! ```
//!
//! The old value is then dead once the next has been made, so one register holds both and the back edge needs no copy.

use crate::analysis::loops::{Loop, LoopInfo};
use crate::analysis::scev::Scev;
use crate::ir::{BinaryOp, Context, Cursor, Flags, Function, Inst, IntPredicate, Op, Position, Value};

/// A latch's comparison of a phi with an invariant, where the phi is stepped by a constant.
pub(super) struct ExitTest {
    comparison: Inst,
    predicate: IntPredicate,
    /// The phi's position among the comparison's operands.
    side: usize,
    phi: Inst,
    next: Inst,
    bound: Value,
}

impl ExitTest {
    pub fn of(ctx: &Context, func: &Function, loops: &LoopInfo, this: Loop) -> Option<Self> {
        let latch = loops.latch(func, this)?;
        let branch = func.terminator(latch);
        let (Op::Branch, &[condition]) = (func.op(branch), func.operands(branch)) else {
            return None;
        };
        let comparison = condition.as_inst()?;
        let Op::ICmp(predicate) = func.op(comparison) else {
            return None;
        };
        let side = usize::from(loops.is_invariant(func, this, func.operand(comparison, 0)));
        let phi = func.operand(comparison, side).as_inst()?;
        let bound = func.operand(comparison, 1 - side);
        if func.op(phi) != Op::Phi || func.block_of(phi) != loops.header(this) || func.single_use(comparison).is_none()
        {
            return None;
        }
        let next = func.phi_value(phi, latch)?.as_inst()?;
        let (Op::Binary(BinaryOp::Add) | Op::PtrAdd { .. }, &[from, step]) = (func.op(next), func.operands(next))
        else {
            return None;
        };
        let is_stepped = from == phi.into() && ctx.as_i64(step).is_some();
        let can_shift_bound =
            ctx.as_i64(bound).is_some() || predicate.is_equality() && loops.is_invariant(func, this, bound);
        let outlives_loop = func.users(phi).any(|user| !loops.contains(this, func.block_of(user)));
        (is_stepped && can_shift_bound && !outlives_loop).then_some(Self {
            comparison,
            predicate,
            side,
            phi,
            next,
            bound,
        })
    }

    /// Whether adding the step to both sides leaves the outcome as it is. An order may change if either wraps.
    pub fn keeps_outcome(&self, ctx: &Context, func: &Function, scev: &mut Scev<'_>) -> bool {
        if self.predicate.is_equality() {
            return true;
        }
        let (Some(step), Some(bound)) = (ctx.as_int(func.operand(self.next, 1)), ctx.as_int(self.bound)) else {
            return false;
        };
        let Some(variable) = scev.of(func, self.phi.into()) else {
            return false;
        };
        let signed = self.predicate.is_signed();
        let count = 1i128 << scev.width(variable);
        let (numbers, bound) = if signed {
            (-count / 2..count / 2, bound.signed())
        } else {
            (0..count, bound.unsigned() as i128)
        };
        let (least, greatest) = scev.bounds(func, variable, signed);
        [least, greatest, bound]
            .iter()
            .all(|number| numbers.contains(&(number + step.signed())))
    }

    /// The loop must have a preheader.
    pub fn test_next_value(&self, ctx: &Context, func: &mut Function, loops: &LoopInfo, this: Loop) {
        let preheader = loops.preheader(func, this).expect("the caller has looked");
        let latch = loops.latch(func, this).expect("it has the test");
        let (op, ty) = (func.op(self.next), func.ty(self.next));
        let operands = [self.bound, func.operand(self.next, 1)];
        let bound = func.fold(ctx, op, Flags::empty(), ty, &operands).unwrap_or_else(|| {
            let mut cursor = Cursor::new(func, ctx, Position::End(preheader));
            cursor.insert(op, Flags::empty(), ty, &operands).into()
        });
        // The last step used to go unused, so it may have been poison.
        func.set_flags(self.next, Flags::empty());
        func.set_flags(self.comparison, Flags::empty());
        func.move_to(self.comparison, Position::End(latch));
        func.set_operand(self.comparison, self.side, self.next.into());
        func.set_operand(self.comparison, 1 - self.side, bound);
    }
}
