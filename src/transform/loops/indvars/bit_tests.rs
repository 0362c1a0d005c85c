//! The tests that end a loop over the bits of a number, and the first iteration in which each fails.

use crate::analysis::loops::{Loop, LoopInfo};
use crate::analysis::scev::Scev;
use crate::analysis::value_facts::Comparison;
use crate::ir::BinaryOp::{self, AShr, Add, And, LShr, Shl, Sub, UDiv, Xor};
use crate::ir::IntPredicate::{Eq, Ne, Sge, Sgt, Sle, Slt, Uge, Ugt};
use crate::ir::{CastOp, Context, Cursor, Function, Inst, Intrinsic, Op, Type, Value};

/// A loop that takes fewer back edges than this is better unrolled.
const MIN_BACK_EDGES: u64 = 7;

/// A phi that each iteration shifts by a constant, or its next value.
#[derive(Clone, Copy)]
pub(super) struct Shifted {
    pub phi: Inst,
    pub start: Value,
    /// `shl` or `lshr`.
    pub op: BinaryOp,
    pub step: u32,
    /// How far the start has been shifted in the first iteration: 0 for the phi, and `step` for the next value.
    lead: u32,
}

impl Shifted {
    pub fn of(ctx: &Context, func: &Function, loops: &LoopInfo, this: Loop, value: Value) -> Option<Self> {
        let phi = match func.definition(value)? {
            (Op::Binary(Shl | LShr), &[shifted, _]) => shifted.as_inst()?,
            _ => value.as_inst()?,
        };
        let (start, next) = start_and_next(func, loops, this, phi)?;
        let (Op::Binary(op @ (Shl | LShr)), &[shifted, amount]) = func.definition(next)? else {
            return None;
        };
        let width = func.ty(phi).int_width()?;
        let step = u32::try_from(ctx.as_u64(amount)?).ok()?;
        if shifted != phi.into() || !(1..width).contains(&step) || (value != phi.into() && value != next) {
            return None;
        }
        Some(Self {
            phi,
            start,
            op,
            step,
            lead: if value == next { step } else { 0 },
        })
    }
}

/// The two inputs of `phi`, if it is a phi of the loop's header.
fn start_and_next(func: &Function, loops: &LoopInfo, this: Loop, phi: Inst) -> Option<(Value, Value)> {
    if func.op(phi) != Op::Phi || func.block_of(phi) != loops.header(this) {
        return None;
    }
    let start = func.phi_value(phi, loops.preheader(func, this)?)?;
    let next = func.phi_value(phi, loops.latch(func, this)?)?;
    Some((start, next))
}

/// A position among the bits of a number that moves by one in each iteration. Beyond either end it finds zeros.
#[derive(Clone, Copy)]
pub(super) struct Walk {
    first: i64,
    is_upward: bool,
}

/// What must hold for a loop to go round.
#[derive(Clone, Copy)]
pub(super) enum Test {
    /// It has taken fewer back edges than this.
    Counted(u64),
    /// A shifted number still has a bit set, leaving aside the `ignored` ones that are next to drop out.
    HasBits { number: Shifted, ignored: u32 },
    /// A phi still has a bit set once `x & (x - 1)` has cleared its lowest.
    HasAnotherBit { phi: Inst, start: Value },
    /// The bit of `number` that a walk has reached is as `is_set` says.
    Bit { number: Value, walk: Walk, is_set: bool },
}

impl Test {
    /// The test that `condition` is `truth`.
    pub fn of(
        ctx: &Context,
        func: &Function,
        scev: &mut Scev<'_>,
        this: Loop,
        condition: Value,
        truth: bool,
    ) -> Option<Self> {
        let mut reader = Reader { ctx, func, scev, this };
        if let (Op::Cast(CastOp::Trunc), &[value]) = func.definition(condition)? {
            return reader.fixed_bit(value, 0, truth);
        }
        let fact = Comparison::of(func, condition, truth)?;
        let bound = ctx.as_i64(fact.right)?;
        let width = func.type_of(ctx, fact.left).int_width()?;
        let of_bits = match (fact.predicate, bound) {
            (Eq, 0) => reader.masked_bit(fact.left, false),
            (Ne, 0) => reader.is_not_zero(fact.left),
            (Slt, 0) | (Sle, -1) => reader.fixed_bit(fact.left, width - 1, true),
            (Sge, 0) | (Sgt, -1) => reader.fixed_bit(fact.left, width - 1, false),
            (Ugt | Sgt, 0..) => reader.at_least(fact.left, bound as u64 + 1, fact.predicate.is_signed()),
            (Uge | Sge, 1..) => reader.at_least(fact.left, bound as u64, fact.predicate.is_signed()),
            _ => None,
        };
        if of_bits.is_some() {
            return of_bits;
        }
        let count = scev.count_while_holds(func, this, condition, truth)?;
        u64::try_from(scev.as_constant(count)?).ok().map(Self::Counted)
    }

    /// The number whose bits it looks at, as that is before the loop.
    pub fn number(&self) -> Option<Value> {
        match *self {
            Self::Counted(_) => None,
            Self::HasBits { number, .. } => Some(number.start),
            Self::HasAnotherBit { start, .. } => Some(start),
            Self::Bit { number, .. } => Some(number),
        }
    }

    /// Whether it belongs in a loop over the bits of a `ty`, where no count is above the width.
    pub fn suits(&self, ctx: &Context, func: &Function, ty: Type) -> bool {
        let Some(width @ 8..=64) = ty.int_width() else {
            return false;
        };
        match *self {
            Self::Counted(count) => (MIN_BACK_EDGES..=width.into()).contains(&count),
            _ => self.number().is_some_and(|number| func.type_of(ctx, number) == ty),
        }
    }

    /// Whether it is sure to fail at last. A search for a set bit never ends if there is none.
    pub fn always_fails_in_time(&self) -> bool {
        !matches!(self, Self::Bit { is_set: false, .. })
    }

    /// The phi whose next value is zero when the test fails.
    pub fn drained_phi(&self) -> Option<Inst> {
        match *self {
            Self::HasBits { number, ignored: 0 } if number.lead > 0 => Some(number.phi),
            Self::HasAnotherBit { phi, .. } => Some(phi),
            _ => None,
        }
    }

    /// Writes the first iteration in which it fails, or the width of `ty` if it never does.
    ///
    /// Its number is frozen, since another test may end the loop before this one is made.
    pub fn first_failure(&self, c: &mut Cursor<'_>, ty: Type) -> Value {
        let width = i128::from(ty.int_width().unwrap_or_default());
        match *self {
            Self::Counted(count) => c.ctx.int(ty, count.into()),
            Self::HasBits { number, ignored } => {
                let start = c.freeze(number.start);
                let bits = c.binary_const(number.op, start, (number.lead + ignored).into());
                let zeros = count_zeros(c, bits, number.op == Shl);
                let step = i128::from(number.step);
                let rounded_up = c.binary(Sub, c.ctx.int(ty, width + step - 1), zeros);
                c.binary_const(UDiv, rounded_up, step)
            }
            Self::HasAnotherBit { start, .. } => {
                let start = c.freeze(start);
                let below = c.binary_const(Add, start, -1);
                let others = c.binary(And, start, below);
                c.intrinsic(Intrinsic::CtPop, ty, &[others]).into()
            }
            Self::Bit { number, walk, is_set } => {
                let number = c.freeze(number);
                let mut ahead = if walk.is_upward {
                    c.binary_const(LShr, number, walk.first.into())
                } else {
                    c.binary_const(Shl, number, width - 1 - i128::from(walk.first))
                };
                if is_set {
                    ahead = c.binary_const(Xor, ahead, -1);
                }
                count_zeros(c, ahead, walk.is_upward)
            }
        }
    }
}

/// The trailing or the leading zeros of `bits`.
fn count_zeros(c: &mut Cursor<'_>, bits: Value, trailing: bool) -> Value {
    let intrinsic = if trailing { Intrinsic::Cttz } else { Intrinsic::Ctlz };
    c.intrinsic(intrinsic, c.type_of(bits), &[bits, Value::FALSE]).into()
}

/// Reads the values that one loop compares.
struct Reader<'a, 'c> {
    ctx: &'a Context,
    func: &'a Function,
    scev: &'a mut Scev<'c>,
    this: Loop,
}

impl Reader<'_, '_> {
    fn shifted(&self, value: Value) -> Option<Shifted> {
        Shifted::of(self.ctx, self.func, self.scev.loops(), self.this, value)
    }

    fn width(&self, value: Value) -> u32 {
        self.func.type_of(self.ctx, value).int_width().unwrap_or_default()
    }

    /// The position of the one bit of a constant.
    fn only_bit(&self, value: Value) -> Option<u32> {
        let bits = self.ctx.as_u64(value).filter(|bits| bits.is_power_of_two())?;
        Some(bits.ilog2())
    }

    /// `value != 0`.
    fn is_not_zero(&mut self, value: Value) -> Option<Test> {
        if let Some(number) = self.shifted(value) {
            return Some(Test::HasBits { number, ignored: 0 });
        }
        self.without_lowest_bit(value).or_else(|| self.masked_bit(value, true))
    }

    /// `value >= bound`, where the bound is positive.
    fn at_least(&self, value: Value, bound: u64, signed: bool) -> Option<Test> {
        let number = self.shifted(value)?;
        let ignored = bound.ilog2();
        let may_be_negative = signed && number.lead == 0;
        let leaves_bits = number.lead + ignored < self.width(value);
        if number.op != LShr || may_be_negative || !bound.is_power_of_two() || !leaves_bits {
            return None;
        }
        Some(Test::HasBits { number, ignored })
    }

    /// `next != 0`, where `next` is `phi & (phi - 1)`.
    fn without_lowest_bit(&self, next: Value) -> Option<Test> {
        let func = self.func;
        let (Op::Binary(And), &[left, right]) = func.definition(next)? else {
            return None;
        };
        for (number, below) in [(left, right), (right, left)] {
            if let Some((Op::Binary(Add), &[from, step])) = func.definition(below)
                && from == number
                && self.ctx.as_i64(step) == Some(-1)
                && func.single_use(below.as_inst()?).is_some()
                && let Some(phi) = number.as_inst()
                && let Some((start, carried)) = start_and_next(func, self.scev.loops(), self.this, phi)
                && carried == next
            {
                return Some(Test::HasAnotherBit { phi, start });
            }
        }
        None
    }

    /// The test of one bit by `masked`, in which either the number or the mask moves.
    fn masked_bit(&mut self, masked: Value, is_set: bool) -> Option<Test> {
        let (Op::Binary(And), &[left, right]) = self.func.definition(masked)? else {
            return None;
        };
        if let Some(position) = self.only_bit(right)
            && let Some(test) = self.fixed_bit(left, position, is_set)
        {
            return Some(test);
        }
        for (number, mask) in [(left, right), (right, left)] {
            if let Some(walk) = self.walk_of_mask(mask) {
                return self.bit(number, walk, is_set);
            }
        }
        None
    }

    /// The test of the bit at `position`, of a value whose bits move.
    fn fixed_bit(&mut self, value: Value, position: u32, is_set: bool) -> Option<Test> {
        if let Some(number) = self.shifted(value) {
            let walk = Walk::beside(number, position, number.op == LShr)?;
            return self.bit(number.start, walk, is_set);
        }
        match self.func.definition(value)? {
            (Op::Binary(LShr | AShr), &[number, amount]) if position == 0 => {
                let walk = self.walk_of_amount(amount)?;
                self.bit(number, walk, is_set)
            }
            _ => None,
        }
    }

    /// Where the one bit of a moving mask is.
    fn walk_of_mask(&mut self, mask: Value) -> Option<Walk> {
        if let Some(mask) = self.shifted(mask) {
            return Walk::beside(mask, self.only_bit(mask.start)?, mask.op == Shl);
        }
        match self.func.definition(mask)? {
            (Op::Binary(Shl), &[one, amount]) if self.only_bit(one) == Some(0) => self.walk_of_amount(amount),
            _ => None,
        }
    }

    /// The amount of a shift as a position. Beyond either end the shift is poison, which may as well be zero.
    fn walk_of_amount(&mut self, amount: Value) -> Option<Walk> {
        let recurrence = self.scev.recurrence_of(self.func, amount, self.this)?;
        let step = self
            .scev
            .as_constant(recurrence.step)
            .filter(|step| step.unsigned_abs() == 1)?;
        Some(Walk {
            first: self.scev.as_constant(recurrence.start)?,
            is_upward: step > 0,
        })
    }

    fn bit(&self, number: Value, walk: Walk, is_set: bool) -> Option<Test> {
        let starts_inside = (0..self.width(number).into()).contains(&walk.first);
        if !starts_inside || !self.scev.loops().is_invariant(self.func, self.this, number) {
            return None;
        }
        Some(Test::Bit { number, walk, is_set })
    }
}

impl Walk {
    /// The walk from `position` that keeps pace with `shifted`.
    fn beside(shifted: Shifted, position: u32, is_upward: bool) -> Option<Self> {
        if shifted.step != 1 {
            return None;
        }
        let (position, lead) = (i64::from(position), i64::from(shifted.lead));
        let first = if is_upward { position + lead } else { position - lead };
        Some(Self { first, is_upward })
    }
}
