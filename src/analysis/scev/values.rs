//! From values to expressions.

use smallvec::SmallVec;

use super::{Expr, Extreme, Recurrence, Scev};
use crate::analysis::loops::Loop;
use crate::analysis::value_facts::Place;
use crate::ir::{BinaryOp, Block, CastOp, Constant, Flags, Function, Inst, InstView, Intrinsic, Op, Type, Value};

/// The [size](Scev::size) above which a value stands for itself.
const MAX_SIZE: u32 = 40;
/// The additions between a phi and its value in the next iteration. With more it is no recurrence.
const MAX_INCREMENTS: usize = 16;

/// How a value is read: as it is, or extended to 64 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Reading {
    Plain,
    Extended { signed: bool },
}

/// The positions of a loop's two edges among the predecessors of its header.
#[derive(Clone, Copy, Debug)]
pub(super) struct Ends {
    pub entry: usize,
    pub back: usize,
}

/// An instruction that adds `amount * scale` to `from`.
#[derive(Clone, Copy, Debug)]
struct Increment {
    inst: Inst,
    /// Where branches may show that it does not wrap. For [copies](common_addition), that is where they join.
    place: Place,
    from: Value,
    amount: Value,
    scale: i64,
}

impl Scev<'_> {
    /// The width of a type's expressions: integers of up to 64 bits have them, and pointers that are addresses.
    pub fn width_of(&self, ty: Type) -> Option<u32> {
        let layout = self.ctx.layout();
        let is_address =
            |&space: &u32| layout.is_integral(space) && layout.index_width(space) == layout.pointer_width(space);
        let pointer = || {
            ty.address_space()
                .filter(is_address)
                .map(|space| layout.index_width(space))
        };
        ty.int_width().or_else(pointer).filter(|&width| width <= 64)
    }

    /// An expression that equals `value` whenever that is not poison. None if its type [has none](Self::width_of).
    pub fn of(&mut self, func: &Function, value: Value) -> Option<Expr> {
        self.read(func, value, Reading::Plain)
    }

    /// An expression that equals `value` extended to 64 bits, whenever `value` is not poison.
    ///
    /// It is a recurrence only where the narrow value provably does not wrap.
    pub fn extended(&mut self, func: &Function, value: Value, signed: bool) -> Option<Expr> {
        self.read(func, value, Reading::Extended { signed })
    }

    /// The same for a value as `block` uses it. What a finished loop left behind stands for itself.
    pub fn extended_in(&mut self, func: &Function, value: Value, block: Block, signed: bool) -> Option<Expr> {
        self.operand(func, value, block, Reading::Extended { signed })
    }

    /// A value as an affine recurrence of a loop that uses it.
    pub fn recurrence_of(&mut self, func: &Function, value: Value, this: Loop) -> Option<Recurrence> {
        let expr = self.operand(func, value, self.loops.header(this), Reading::Plain)?;
        self.recurrence(expr, this)
    }

    fn read(&mut self, func: &Function, value: Value, reading: Reading) -> Option<Expr> {
        let width = self.width_of(func.type_of(self.ctx, value))?;
        let reading = if width == 64 { Reading::Plain } else { reading };
        if let Some(int) = self.ctx.as_int(value) {
            return Some(match reading {
                Reading::Plain => self.constant(width, int.signed() as i64),
                Reading::Extended { signed: true } => self.constant(64, int.signed() as i64),
                Reading::Extended { signed: false } => self.constant(64, int.unsigned() as i64),
            });
        }
        if let Some(&known) = self.values.get(&(value, reading)) {
            return Some(known);
        }
        let found = self.deeper(|scev| match reading {
            Reading::Plain => scev.analyse(func, value, width),
            Reading::Extended { signed } => scev.analyse_extended(func, value.as_inst()?, width, signed),
        });
        let expr = match (found.filter(|&expr| self.size(expr) <= MAX_SIZE), reading) {
            (Some(expr), _) => expr,
            (None, Reading::Plain) => self.opaque(func, value, width),
            (None, Reading::Extended { signed }) => {
                let narrow = self.of(func, value)?;
                let wide = self.extend(func, narrow, signed);
                // Once the count that is being worked out is known, the bounds may give more.
                if self.counting {
                    self.provisional.push((value, reading));
                }
                wide
            }
        };
        self.values.insert((value, reading), expr);
        Some(expr)
    }

    /// Reads a value that is used in `block`. What a finished loop left behind
    /// stands for itself, so that an expression counts the iterations only of loops that are running.
    pub(super) fn operand(&mut self, func: &Function, value: Value, block: Block, reading: Reading) -> Option<Expr> {
        let home = value.as_inst().and_then(|inst| self.loops.loop_of(func.block_of(inst)));
        if home.is_none_or(|home| self.loops.contains(home, block)) {
            return self.read(func, value, reading);
        }
        let itself = self.opaque(func, value, self.width_of(func.type_of(self.ctx, value))?);
        Some(if let Reading::Extended { signed } = reading {
            self.extend(func, itself, signed)
        } else {
            itself
        })
    }

    fn analyse(&mut self, func: &Function, value: Value, width: u32) -> Option<Expr> {
        let Some(inst) = value.as_inst() else {
            return self.analyse_constant_address(func, value);
        };
        let block = func.block_of(inst);
        if !self.dom.is_reachable(block) {
            return None;
        }
        let plain = |scev: &mut Self, value| scev.operand(func, value, block, Reading::Plain);
        let resized = |scev: &mut Self, value, signed| {
            let wide = scev.operand(func, value, block, Reading::Extended { signed })?;
            Some(scev.truncate(wide, width))
        };
        match func.view(inst) {
            InstView::Phi { .. } => {
                // Whatever is read on the way and depends on the phi sees it as itself, which is right if coarse.
                let itself = self.opaque(func, value, width);
                self.values.insert((value, Reading::Plain), itself);
                match self.joined_addition(func, inst) {
                    Some(addition) => self.of(func, addition.into()),
                    None => self.analyse_phi(func, inst, Reading::Plain),
                }
            }
            InstView::Binary(op @ (BinaryOp::UDiv | BinaryOp::LShr), left, right) => {
                let number = self.ctx.as_u64(right)?;
                let divisor = if op == BinaryOp::UDiv {
                    number
                } else if number < u64::from(width) {
                    1 << number
                } else {
                    return None;
                };
                let dividend = plain(self, left)?;
                if divisor == 0 {
                    return None;
                }
                Some(self.quotient(dividend, divisor))
            }
            InstView::Binary(BinaryOp::Xor, left, right) if self.ctx.as_i64(right) == Some(-1) => {
                let ones = self.constant(width, -1);
                let left = plain(self, left)?;
                Some(self.sub(ones, left))
            }
            InstView::Binary(..) => self.arithmetic(func, inst, Reading::Plain),
            InstView::Cast(CastOp::Trunc, wide) => plain(self, wide).map(|wide| self.truncate(wide, width)),
            InstView::Cast(CastOp::PtrToInt, pointer) => {
                let address = plain(self, pointer).filter(|&address| self.width(address) == width)?;
                Some(self.as_integer(func, address))
            }
            InstView::Cast(CastOp::SExt, narrow) => resized(self, narrow, true),
            InstView::Cast(CastOp::ZExt, narrow) => resized(self, narrow, func.flags(inst).contains(Flags::NNEG)),
            InstView::PtrAdd { base, index, scale } => {
                let base = plain(self, base)?;
                let index = resized(self, index, true)?;
                Some(self.add_scaled(base, index, scale.into()))
            }
            _ => {
                let (greater, signed) = match func.intrinsic(self.ctx, inst)? {
                    Intrinsic::SMax => (true, true),
                    Intrinsic::SMin => (false, true),
                    Intrinsic::UMax => (true, false),
                    Intrinsic::UMin => (false, false),
                    _ => return None,
                };
                let a = plain(self, func.operand(inst, 1))?;
                let b = plain(self, func.operand(inst, 2))?;
                Some(self.extreme(Extreme { greater, signed }, a, b))
            }
        }
    }

    /// A constant expression that adds a constant number of bytes to a pointer.
    fn analyse_constant_address(&mut self, func: &Function, value: Value) -> Option<Expr> {
        let Constant::Expr {
            op: Op::PtrAdd { scale },
            operands,
            ..
        } = self.ctx.constant(value)?
        else {
            return None;
        };
        let base = self.of(func, operands[0])?;
        let index = self.ctx.as_i64(operands[1])?;
        Some(self.offset(base, index.wrapping_mul(scale.into())))
    }

    fn analyse_extended(&mut self, func: &Function, inst: Inst, width: u32, signed: bool) -> Option<Expr> {
        if !self.dom.is_reachable(func.block_of(inst)) {
            return None;
        }
        if let Some(extended) = self.push_extension(func, inst, signed) {
            return Some(extended);
        }
        // Both extensions agree on a number that is not negative.
        let other = self.push_extension(func, inst, !signed)?;
        let (low, high) = self.bounds(func, other, true);
        let is_non_negative = if signed { high < 1 << (width - 1) } else { low >= 0 };
        is_non_negative.then_some(other)
    }

    /// The extension of `inst` from the extensions of its operands, where it does not wrap.
    fn push_extension(&mut self, func: &Function, inst: Inst, signed: bool) -> Option<Expr> {
        let place = Place::Before(inst);
        let inst = self.joined_addition(func, inst).unwrap_or(inst);
        let block = func.block_of(inst);
        let flags = func.flags(inst);
        let reading = Reading::Extended { signed };
        let promised = flags.intersects(no_wrap_flag(signed) | Flags::DISJOINT);
        match func.view(inst) {
            InstView::Phi { .. } => self.analyse_phi(func, inst, reading),
            InstView::Binary(..) if promised => self.arithmetic(func, inst, reading),
            InstView::Binary(_, left, _) => {
                let step = self.safe_unit_step_at(func, place, inst, signed)?;
                self.operand(func, left, block, reading)
                    .map(|left| self.offset(left, step))
            }
            InstView::Cast(CastOp::Trunc, wide) if promised => self.operand(func, wide, block, reading),
            InstView::Cast(CastOp::SExt, narrow) if signed => self.operand(func, narrow, block, reading),
            InstView::Cast(CastOp::ZExt, narrow) => {
                let signed = flags.contains(Flags::NNEG);
                self.operand(func, narrow, block, Reading::Extended { signed })
            }
            _ => None,
        }
    }

    fn arithmetic(&mut self, func: &Function, inst: Inst, reading: Reading) -> Option<Expr> {
        let InstView::Binary(op, left, right) = func.view(inst) else {
            return None;
        };
        let combine = match op {
            BinaryOp::Add => Self::add,
            BinaryOp::Or if func.flags(inst).contains(Flags::DISJOINT) => Self::add,
            BinaryOp::Sub => Self::sub,
            BinaryOp::Mul => Self::mul,
            BinaryOp::Shl => {
                let shift = self.ctx.as_u64(right).filter(|&shift| shift < 64)?;
                return self
                    .operand(func, left, func.block_of(inst), reading)
                    .map(|left| self.scale(left, 1 << shift));
            }
            _ => return None,
        };
        let left = self.operand(func, left, func.block_of(inst), reading)?;
        let right = self.operand(func, right, func.block_of(inst), reading)?;
        Some(combine(self, left, right))
    }

    /// The step of an instruction that adds 1 or -1 to its first operand, where branches show that it does not wrap.
    pub fn safe_unit_step(&self, func: &Function, inst: Inst, signed: bool) -> Option<i64> {
        self.safe_unit_step_at(func, Place::Before(inst), inst, signed)
    }

    fn safe_unit_step_at(&self, func: &Function, place: Place, inst: Inst, signed: bool) -> Option<i64> {
        let InstView::Binary(op @ (BinaryOp::Add | BinaryOp::Sub), left, right) = func.view(inst) else {
            return None;
        };
        let unit = self.ctx.as_i64(right)?;
        if !matches!(unit, 1 | -1) || func.ty(inst) == Type::I1 {
            return None;
        }
        let step = if op == BinaryOp::Add { unit } else { -unit };
        self.has_room(func, place, left, step > 0, signed).then_some(step)
    }

    /// None unless the loop has one entering edge and one back edge.
    pub(super) fn ends(&self, func: &Function, this: Loop) -> Option<Ends> {
        let &[first, second] = func.preds(self.loops.header(this)) else {
            return None;
        };
        match (self.loops.contains(this, first), self.loops.contains(this, second)) {
            (false, true) => Some(Ends { entry: 0, back: 1 }),
            (true, false) => Some(Ends { entry: 1, back: 0 }),
            _ => None,
        }
    }

    /// If `inst` is a phi that joins [copies of one addition](common_addition) within an iteration, one of them.
    fn joined_addition(&self, func: &Function, inst: Inst) -> Option<Inst> {
        let block = func.block_of(inst);
        if func.op(inst) != Op::Phi || self.loops.loop_with_header(block).is_some() {
            return None;
        }
        common_addition(func, inst)
            .filter(|&addition| self.loops.loop_of(func.block_of(addition)) == self.loops.loop_of(block))
    }

    /// The recurrence of a phi in a loop's header.
    fn analyse_phi(&mut self, func: &Function, phi: Inst, reading: Reading) -> Option<Expr> {
        let header = func.block_of(phi);
        let this = self.loops.loop_with_header(header)?;
        let ends = self.ends(func, this)?;
        let Some(increments) = self.increments(func, func.operand(phi, ends.back), phi, this) else {
            return self
                .trailing_phi(func, phi, this, ends)
                .filter(|_| reading == Reading::Plain);
        };
        if let Reading::Extended { signed } = reading {
            self.recurrence_of(func, phi.into(), this)?;
            let cannot_wrap = |increment: &Increment| self.is_non_wrapping(func, increment, signed);
            if func.ty(phi).is_ptr() || !increments.iter().all(cannot_wrap) {
                return None;
            }
        }
        let start = self.operand(func, func.operand(phi, ends.entry), header, reading)?;
        let width = self.width(start);
        let mut step = self.constant(width, 0);
        for Increment {
            inst, amount, scale, ..
        } in increments
        {
            let how = match reading {
                Reading::Extended { signed } if func.flags(inst).intersects(no_wrap_flag(signed) | Flags::DISJOINT) => {
                    reading
                }
                // A unit step that branches keep from wrapping counts by its sign, as does an index.
                Reading::Extended { .. } => Reading::Extended { signed: true },
                Reading::Plain if func.ty(phi).is_ptr() => Reading::Extended { signed: true },
                Reading::Plain => reading,
            };
            let amount = self.operand(func, amount, func.block_of(inst), how)?;
            let amount = self.truncate(amount, width);
            step = self.add_scaled(step, amount, scale);
        }
        if !self.is_invariant(step, this) {
            return None;
        }
        Some(self.evolve(Recurrence { start, step }, this))
    }

    /// A phi that takes a recurrence, and starts one step before that does, as rotation leaves them.
    fn trailing_phi(&mut self, func: &Function, phi: Inst, this: Loop, ends: Ends) -> Option<Expr> {
        let next = func.operand(phi, ends.back);
        let (op, _) = func.definition(next)?;
        if !matches!(op, Op::Phi | Op::PtrAdd { .. } | Op::Binary(_) | Op::Cast(_)) {
            return None;
        }
        let Recurrence { start: second, step } = self.recurrence_of(func, next, this)?;
        let start = self.operand(func, func.operand(phi, ends.entry), func.block_of(phi), Reading::Plain)?;
        if self.add(start, step) != second {
            return None;
        }
        Some(self.evolve(Recurrence { start, step }, this))
    }

    /// The additions that lead from `phi` to `value` within one iteration.
    fn increments(&self, func: &Function, mut value: Value, phi: Inst, this: Loop) -> Option<SmallVec<[Increment; 2]>> {
        let mut increments = SmallVec::new();
        while value != phi.into() {
            if increments.len() == MAX_INCREMENTS {
                return None;
            }
            let mut increment = self.increment(func, value, this)?;
            // An addition may have the phi on either side.
            if increment.amount == phi.into() && func.op(increment.inst) == Op::Binary(BinaryOp::Add) {
                std::mem::swap(&mut increment.from, &mut increment.amount);
            }
            value = increment.from;
            increments.push(increment);
        }
        Some(increments)
    }

    /// `value` as an addition that is made in the loop itself, and not in an inner one.
    fn increment(&self, func: &Function, value: Value, this: Loop) -> Option<Increment> {
        let inst = value
            .as_inst()
            .filter(|&inst| self.loops.loop_of(func.block_of(inst)) == Some(this))?;
        let place = Place::Before(inst);
        let inst = self.joined_addition(func, inst).unwrap_or(inst);
        let (from, amount, scale) = match func.view(inst) {
            InstView::Binary(BinaryOp::Add, left, right) if self.loops.is_invariant(func, this, left) => {
                (right, left, 1)
            }
            InstView::Binary(BinaryOp::Add, left, right) => (left, right, 1),
            InstView::Binary(BinaryOp::Or, left, right) if func.flags(inst).contains(Flags::DISJOINT) => {
                (left, right, 1)
            }
            InstView::Binary(BinaryOp::Sub, left, right) => (left, right, -1),
            InstView::PtrAdd { base, index, scale } => (base, index, scale.into()),
            _ => return None,
        };
        Some(Increment {
            inst,
            place,
            from,
            amount,
            scale,
        })
    }

    /// Whether an increment is poison where it wraps, or cannot wrap.
    fn is_non_wrapping(&self, func: &Function, increment: &Increment, signed: bool) -> bool {
        let flags = func.flags(increment.inst);
        match func.op(increment.inst) {
            Op::PtrAdd { .. } => !signed && flags.contains(Flags::NUSW),
            _ => {
                flags.intersects(no_wrap_flag(signed) | Flags::DISJOINT)
                    || self
                        .safe_unit_step_at(func, increment.place, increment.inst, signed)
                        .is_some()
            }
        }
    }

    /// Whether `value` is a recurrence of the loop with a constant step that, until it is poison, never passes the
    /// end of the signed or unsigned numbers in the direction of the step's sign.
    pub fn never_wraps(&mut self, func: &Function, value: Value, this: Loop, signed: bool) -> bool {
        let Some(step) = self.recurrence_of(func, value, this).map(|recurrence| recurrence.step) else {
            return false;
        };
        let Some(number) = self.as_constant(step) else {
            return false;
        };
        if self.width(step) < 64 && !func.type_of(self.ctx, value).is_ptr() {
            let wide = self
                .extended(func, value, signed)
                .and_then(|wide| self.recurrence(wide, this));
            return wide.and_then(|wide| self.as_constant(wide.step)) == Some(number);
        }
        // Small amounts cannot add up to a step whose sign misleads.
        let is_safe = |increment: &Increment| {
            let Some(amount) = self.ctx.as_i64(increment.amount) else {
                return false;
            };
            let is_small = amount.saturating_mul(increment.scale).unsigned_abs() < 1 << (self.width(step) / 2);
            let counts_by_sign = signed
                || func.ty(increment.inst).is_ptr()
                || !func.flags(increment.inst).intersects(Flags::NUW | Flags::DISJOINT);
            is_small && (amount >= 0 || counts_by_sign) && self.is_non_wrapping(func, increment, signed)
        };
        let Some(ends) = self.ends(func, this) else {
            return false;
        };
        func.phis(self.loops.header(this)).take(MAX_INCREMENTS).any(|phi| {
            let all_safe = |end| {
                self.increments(func, end, phi, this)
                    .is_some_and(|chain| chain.iter().all(is_safe))
            };
            all_safe(value) && all_safe(func.operand(phi, ends.back))
        })
    }
}

/// One of the values of a phi, if they are separate copies of the same addition of a constant.
fn common_addition(func: &Function, phi: Inst) -> Option<Inst> {
    const MAX_INCOMING: usize = 4;
    let values = func.operands(phi);
    let first = values.first()?.as_inst()?;
    let is_copy = |value: &Value| {
        value.as_inst().is_some_and(|other| {
            func.op(other) == func.op(first)
                && func.flags(other) == func.flags(first)
                && func.operands(other) == func.operands(first)
        })
    };
    let adds_constant = func.op(first) == Op::Binary(BinaryOp::Add) && func.operand(first, 1).is_constant();
    let are_copies = adds_constant && (2..=MAX_INCOMING).contains(&values.len()) && values.iter().all(is_copy);
    (are_copies && values[0] != values[1]).then_some(first)
}

fn no_wrap_flag(signed: bool) -> Flags {
    if signed { Flags::NSW } else { Flags::NUW }
}
