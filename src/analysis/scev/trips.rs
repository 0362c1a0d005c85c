//! Trip counts: how many back edges a loop takes.

use smallvec::SmallVec;

use super::expr::limits;
use super::values::Reading;
use super::{Expr, Extreme, Recurrence, Scev};
use crate::analysis::loops::Loop;
use crate::analysis::value_facts::{Comparison, Place, for_each_comparison};
use crate::ir::{Block, Function, Inst, InstView, IntPredicate, Op, Value};

/// The users of an increment among which its phi is looked for.
const MAX_COUNTER_USERS: usize = 8;
/// The exits of one loop that are examined. Any more could only tighten the bound.
const MAX_EXITS: usize = 8;
/// The blocks of the largest loop that is counted. To find the exits of each loop of a deep nest takes quadratic time.
pub(crate) const MAX_COUNTED_BLOCKS: usize = 500;

/// How many back edges a loop takes each time that it is entered. Its header runs once more than that.
///
/// The expressions have 64 bits, and can be computed just before the loop. A call that does not return may still end
/// the loop sooner.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct TripCount {
    /// The count, for a loop with one exit.
    pub exact: Option<Expr>,
    /// A count that is never exceeded.
    pub bound: Option<Expr>,
    /// A constant that is never exceeded.
    pub greatest: Option<u64>,
    /// The block whose branch leaves after just `bound` back edges, unless the loop has ended sooner.
    pub exit: Option<Block>,
}

/// An induction variable with a constant step, and the invariant `end` that it is compared with.
#[derive(Clone, Copy)]
struct Induction {
    start: Expr,
    step: i64,
    end: Expr,
}

/// The number of back edges that one exit test allows.
#[derive(Clone, Copy)]
struct ExitCount {
    count: Expr,
    /// A constant that `count` never exceeds.
    greatest: u64,
}

/// How an induction variable is compared with its end.
#[derive(Clone, Copy)]
struct EndTest {
    /// Whether the loop stops on reaching the end, rather than on passing it.
    strict: bool,
    signed: bool,
    /// Whether both sides were extended to 64 bits from a narrower type.
    was_narrow: bool,
}

impl Scev<'_> {
    /// How often a loop with one entering edge and one back edge repeats.
    pub fn trip_count(&mut self, func: &Function, this: Loop) -> TripCount {
        if let Some(&known) = self.counts.get(&this) {
            return known;
        }
        // What is read on the way must do without this count.
        self.counts.insert(this, TripCount::default());
        let was_counting = std::mem::replace(&mut self.counting, true);
        let count = self.deeper(|scev| scev.count_trips(func, this)).unwrap_or_default();
        self.counting = was_counting;
        if !was_counting {
            for key in self.provisional.drain(..) {
                self.values.remove(&key);
            }
        }
        self.counts.insert(this, count);
        count
    }

    /// How many back edges a loop takes before its latch leaves it, unless another exit comes sooner.
    pub fn latch_count(&mut self, func: &Function, this: Loop) -> Option<Expr> {
        let latch = self.loops.latch(func, this)?;
        let count = self.trip_count(func, this);
        if count.exit == Some(latch) {
            return count.bound;
        }
        let InstView::Branch {
            condition,
            if_true,
            if_false,
        } = func.view(func.terminator(latch))
        else {
            return None;
        };
        let stays_if = self.loops.contains(this, if_true);
        if stays_if == self.loops.contains(this, if_false) {
            return None;
        }
        self.count_while_holds(func, this, condition, stays_if)
    }

    /// The first iteration in which a comparison is not `truth`, unless the loop ends sooner. Each iteration must
    /// branch on it before it goes round, and leave where it is not `truth`.
    pub fn count_while_holds(&mut self, func: &Function, this: Loop, comparison: Value, truth: bool) -> Option<Expr> {
        let fact = Comparison::of(func, comparison, truth)?;
        let found = self.count_either_way(func, this, fact, false)?;
        Some(found.count)
    }

    /// The first iteration in which `fact` is false, whichever of its sides is the induction variable.
    fn count_either_way(&mut self, func: &Function, this: Loop, fact: Comparison, is_sole: bool) -> Option<ExitCount> {
        self.count_while(func, this, fact, is_sole)
            .or_else(|| self.count_while(func, this, fact.swapped(), is_sole))
            .or_else(|| self.count_until_met(func, this, fact))
    }

    /// The count of `low < high` where both move towards each other, as two pointers do that reverse an array.
    fn count_until_met(&mut self, func: &Function, this: Loop, fact: Comparison) -> Option<ExitCount> {
        let fact = match fact.predicate.unsigned() {
            IntPredicate::Ult => fact,
            IntPredicate::Ugt => fact.swapped(),
            _ => return None,
        };
        if self.loops.is_invariant(func, this, fact.left) || self.loops.is_invariant(func, this, fact.right) {
            return None;
        }
        let signed = fact.predicate.is_signed();
        let header = self.loops.header(this);
        let is_narrow = self.width_of(func.type_of(self.ctx, fact.left))? < 64;
        let mut side = |value| {
            let expr = self.extended_in(func, value, header, signed)?;
            let Recurrence { start, step } = self.recurrence(expr, this)?;
            let step = i32::try_from(self.as_constant(step)?).ok()?;
            let is_monotonic = step != 0 && (is_narrow || self.never_wraps(func, value, this, signed));
            if !is_monotonic {
                return None;
            }
            Some((self.as_integer(func, start), i64::from(step)))
        };
        let (start, low_step) = side(fact.left)?;
        let (end, high_step) = side(fact.right)?;
        if low_step < 0 || high_step > 0 {
            return None;
        }
        // The gap closes as if the high side stood still and the low side took both steps.
        let induction = Induction {
            start,
            step: low_step - high_step,
            end,
        };
        let test = EndTest {
            strict: true,
            signed: signed || is_narrow,
            was_narrow: is_narrow,
        };
        Some(self.count_steps(func, this, induction, test))
    }

    /// The tightest count among the exits that every iteration tests.
    fn count_trips(&mut self, func: &Function, this: Loop) -> Option<TripCount> {
        let loops = self.loops.clone();
        let ends = self.ends(func, this)?;
        if loops.blocks(this).len() > MAX_COUNTED_BLOCKS {
            return None;
        }
        let latch = func.preds(loops.header(this))[ends.back];
        let has_one_exit = loops.exit_edges(func, this).nth(1).is_none();
        let dom = self.dom.clone();
        let mut best = TripCount::default();
        let exits = loops
            .exit_edges(func, this)
            .filter(|edge| dom.dominates(edge.from, latch));
        for edge in exits.take(MAX_EXITS) {
            let branch = func.terminator(edge.from);
            if func.op(branch) != Op::Branch || loops.loop_of(edge.from) != Some(this) {
                continue;
            }
            let condition = func.operand(branch, 0);
            let stays_if = edge.index == 1;
            let mut facts = SmallVec::<[Comparison; 4]>::new();
            for_each_comparison(func, condition, stays_if, |fact| facts.push(fact));
            // Of a conjunction, each part only bounds the count.
            let decides = Comparison::of(func, condition, stays_if).is_some();
            for fact in facts {
                let is_sole = has_one_exit && decides;
                let Some(ExitCount { count, greatest }) = self.count_either_way(func, this, fact, is_sole) else {
                    continue;
                };
                if best.greatest.is_none_or(|best_so_far| greatest < best_so_far) {
                    best = TripCount {
                        exact: is_sole.then_some(count),
                        bound: Some(count),
                        greatest: Some(greatest),
                        exit: decides.then_some(edge.from),
                    };
                }
            }
        }
        Some(best)
    }

    /// Reads the left side of `fact` as an induction variable, and the right side as its end.
    fn induction(&mut self, func: &Function, this: Loop, fact: Comparison, reading: Reading) -> Option<Induction> {
        if self.loops.is_invariant(func, this, fact.left) {
            return None;
        }
        let (op, _) = func.definition(fact.left)?;
        if !matches!(op, Op::Phi | Op::Binary(_) | Op::Cast(_) | Op::PtrAdd { .. }) {
            return None;
        }
        let header = self.loops.header(this);
        let variable = self.operand(func, fact.left, header, reading)?;
        let Recurrence { start, step } = self.recurrence(variable, this)?;
        let step = self.as_constant(step).filter(|&step| step != 0 && step != i64::MIN)?;
        let end = self.operand(func, fact.right, header, reading)?;
        if !self.is_invariant(end, this) {
            return None;
        }
        Some(Induction {
            start: self.as_integer(func, start),
            step,
            end: self.as_integer(func, end),
        })
    }

    /// Whether nothing but its branches can end a loop, or keep it from going round.
    fn runs_freely(&self, func: &Function, this: Loop) -> bool {
        let mut insts = self.loops.insts(func, this);
        self.loops.is_innermost(this)
            && !self.loops.is_irreducible()
            && insts.all(|inst| func.effects(self.ctx, inst).always_continues())
    }

    /// Whether a loop would be undefined if it never took an exit: it must make progress, and can make no other.
    pub fn is_finite(&self, func: &Function, this: Loop) -> bool {
        let is_silent = |inst| match func.op(inst) {
            Op::Load(access) | Op::Store(access) => access.is_plain(),
            op => !op.may_touch_memory() || func.is_removable(self.ctx, inst),
        };
        self.loops.must_progress(self.ctx, func, this)
            && self.runs_freely(func, this)
            && self.loops.insts(func, this).all(is_silent)
    }

    /// Whether an induction variable is sure to reach the end that it is tested against, where no other test leaves
    /// the loop. If it missed that end it would wrap into poison, and branching on poison is undefined.
    fn must_reach_end(&mut self, func: &Function, this: Loop, variable: Value, signed: bool) -> bool {
        self.never_wraps(func, variable, this, signed) && self.runs_freely(func, this)
    }

    /// The first iteration in which `fact` is false, where its left side is the induction variable. `is_sole` says that
    /// no other test leaves the loop.
    fn count_while(&mut self, func: &Function, this: Loop, fact: Comparison, is_sole: bool) -> Option<ExitCount> {
        let induction = self.induction(func, this, fact, Reading::Plain)?;
        let ascends = induction.step > 0;
        let strict = match (fact.predicate.unsigned(), ascends) {
            (IntPredicate::Ne, _) => return self.count_until_equal(func, this, fact.left, induction, is_sole),
            (IntPredicate::Ult, true) | (IntPredicate::Ugt, false) => true,
            (IntPredicate::Ule, true) | (IntPredicate::Uge, false) => false,
            _ => return None,
        };
        let signed = fact.predicate.is_signed();
        let stride = induction.step.unsigned_abs();
        let width = self.width(induction.start);

        // The last value that passes the test must have room for one more step.
        let (end_low, end_high) = self.bounds(func, induction.end, signed);
        let (min, max) = limits(width, signed);
        let room_beyond_end = if ascends { max - end_high } else { end_low - min };
        let has_room = room_beyond_end + i128::from(strict) >= i128::from(stride);
        if width == 64 {
            let cannot_wrap = if has_room {
                true
            } else if strict {
                self.never_wraps(func, fact.left, this, signed)
            } else {
                is_sole && self.must_reach_end(func, this, fact.left, signed)
            };
            if !cannot_wrap {
                return None;
            }
            let test = EndTest {
                strict,
                signed,
                was_narrow: false,
            };
            return Some(self.count_steps(func, this, induction, test));
        }

        // If a step that is a power of two wrapped past the end, it would do so each time, and the loop never end.
        let cannot_wrap = has_room || (strict && is_sole && stride.is_power_of_two() && self.is_finite(func, this));
        // Narrow numbers are counted in 64 bits, where nothing wraps.
        let wide = match self.induction(func, this, fact, Reading::Extended { signed }) {
            Some(wide) if wide.step == induction.step => wide,
            _ if cannot_wrap => Induction {
                start: self.extend(func, induction.start, signed),
                end: self.extend(func, induction.end, signed),
                ..induction
            },
            _ => return None,
        };
        let test = EndTest {
            strict,
            signed: true,
            was_narrow: true,
        };
        Some(self.count_steps(func, this, wide, test))
    }

    /// The count of `variable != end`, where the variable cannot step over its end.
    fn count_until_equal(
        &mut self,
        func: &Function,
        this: Loop,
        variable: Value,
        induction: Induction,
        is_sole: bool,
    ) -> Option<ExitCount> {
        let Induction { start, step, end } = induction;
        let gap = if step > 0 {
            self.sub(end, start)
        } else {
            self.sub(start, end)
        };
        let stride = step.unsigned_abs();
        if !self.is_multiple_of(gap, stride) {
            let reaches_end = is_sole
                && (self.must_reach_end(func, this, variable, false)
                    || self.must_reach_end(func, this, variable, true));
            if !reaches_end {
                return None;
            }
        }
        let (_, greatest_gap) = self.bounds(func, gap, false);
        let wide_gap = self.extend(func, gap, false);
        Some(ExitCount {
            count: self.quotient(wide_gap, stride),
            greatest: greatest_gap as u64 / stride,
        })
    }

    /// Whether an expression, as an unsigned number, is sure to be a multiple of `divisor`.
    fn is_multiple_of(&self, expr: Expr, divisor: u64) -> bool {
        if let Some(number) = self.as_number(expr, false) {
            return (number as u64).is_multiple_of(divisor);
        }
        // The sum may wrap, which preserves divisibility only by powers of two.
        let sum = self.sum(expr);
        let is_multiple = |number: i64| (number as u64).is_multiple_of(divisor);
        divisor.is_power_of_two()
            && sum.terms.iter().all(|&(_, coefficient)| is_multiple(coefficient))
            && is_multiple(sum.constant)
    }

    /// The steps that a 64-bit induction variable takes to reach its end, or to pass it, without wrapping.
    fn count_steps(&mut self, func: &Function, this: Loop, induction: Induction, test: EndTest) -> ExitCount {
        let Induction { start, step, end } = induction;
        let EndTest { strict, signed, .. } = test;
        let stride = step.unsigned_abs();
        let end = self.offset(end, if strict { 0 } else { step.signum() });
        let (lower, upper) = if step > 0 { (start, end) } else { (end, start) };
        let (lower_min, lower_max) = self.bounds(func, lower, signed);
        let (upper_min, upper_max) = self.bounds(func, upper, signed);
        let greatest_gap = upper_max - lower_min;
        let greatest = (greatest_gap.max(0) as u64).div_ceil(stride);

        // A variable that starts beyond its end takes no steps, so the gap is `max(upper, lower) - lower`.
        let is_ordered = lower_max <= upper_min || self.is_ordered_on_entry(func, this, lower, upper, test);
        let top = if is_ordered {
            upper
        } else {
            self.extreme(Extreme { greater: true, signed }, upper, lower)
        };
        let gap = self.sub(top, lower);
        let count = self.quotient_rounded_up(gap, greatest_gap, stride);
        ExitCount { count, greatest }
    }

    /// `gap / stride` rounded up, for a 64-bit `gap` of at most `greatest_gap`.
    fn quotient_rounded_up(&mut self, gap: Expr, greatest_gap: i128, stride: u64) -> Expr {
        if stride == 1 || greatest_gap + i128::from(stride) <= u64::MAX.into() {
            let padded = self.offset(gap, stride as i64 - 1);
            return self.quotient(padded, stride);
        }
        // Rounding up by padding could wrap, so the first step is counted apart.
        let one = self.constant(64, 1);
        let unsigned_min = Extreme {
            greater: false,
            signed: false,
        };
        let first_step = self.extreme(unsigned_min, gap, one);
        let rest = self.sub(gap, first_step);
        let later_steps = self.quotient(rest, stride);
        self.add(first_step, later_steps)
    }

    /// Whether a branch or an assumption before the loop shows that `lower <= upper`.
    fn is_ordered_on_entry(&mut self, func: &Function, this: Loop, lower: Expr, upper: Expr, test: EndTest) -> bool {
        let header = self.loops.header(this);
        let facts = self.value_facts.clone();
        facts.any_comparison(self.ctx, func, Place::Start(header), |guard| {
            self.guard_shows_order(func, header, guard, lower, upper, test)
        }) || self
            .outer_guard(func, this, [lower, upper])
            .is_some_and(|guard| self.guard_shows_order(func, header, guard, lower, upper, test))
    }

    /// The test of the loop around, as a fact about its counter, if one of `ends` moves with that loop. So `i < n`
    /// shows that `for (j = i; j < n; j++)` runs, once that has lost its own guard.
    fn outer_guard(&mut self, func: &Function, this: Loop, ends: [Expr; 2]) -> Option<Comparison> {
        let outer = self.loops.parent(this)?;
        if ends.iter().all(|&end| self.is_invariant(end, outer)) {
            return None;
        }
        let header = self.loops.header(outer);
        let latch = self.loops.latch(func, outer)?;
        let InstView::Branch { condition, if_true, .. } = func.view(func.terminator(latch)) else {
            return None;
        };
        let (Op::ICmp(predicate), &[next, bound]) = func.definition(condition)? else {
            return None;
        };
        let predicate = if if_true == header {
            predicate
        } else {
            predicate.inverse()
        };
        let is_counter = |&user: &Inst| func.op(user) == Op::Phi && func.block_of(user) == header;
        let counter = func.users(next).take(MAX_COUNTER_USERS).find(is_counter)?;
        let always_holds = self.loops.is_invariant(func, outer, bound)
            && self.decide(func, outer, predicate, counter.into(), bound) == Some(true);
        if !always_holds {
            return None;
        }
        let (predicate, left, right) = match predicate.unsigned() {
            IntPredicate::Ugt | IntPredicate::Uge => (predicate.swapped(), bound, counter.into()),
            _ => (predicate, counter.into(), bound),
        };
        Some(Comparison { predicate, left, right })
    }

    /// Whether `guard` shows that `lower <= upper`, where each of those is one of its sides plus a constant.
    fn guard_shows_order(
        &mut self,
        func: &Function,
        header: Block,
        guard: Comparison,
        lower: Expr,
        upper: Expr,
        test: EndTest,
    ) -> bool {
        let Comparison { predicate, left, right } = guard;
        // The guard says that `left + margin <= right`.
        let margin = match predicate.unsigned() {
            IntPredicate::Ult => 1,
            IntPredicate::Ne if self.ctx.as_u64(left) == Some(0) => 1,
            IntPredicate::Ule => 0,
            _ => return false,
        };
        let is_narrow = self
            .width_of(func.type_of(self.ctx, left))
            .is_some_and(|width| width < 64);
        let reading = Reading::Extended {
            signed: predicate.is_signed(),
        };
        let mut read = |value| {
            let expr = self.operand(func, value, header, reading)?;
            Some(self.as_integer(func, expr))
        };
        let (Some(left), Some(right)) = (read(left), read(right)) else {
            return false;
        };
        let Some(lower_offset) = self.distance(lower, left).map(i128::from) else {
            return false;
        };
        let Some(upper_offset) = self.distance(upper, right).map(i128::from) else {
            return false;
        };
        if lower_offset - upper_offset > margin {
            return false;
        }
        // What remains is to show that adding the offsets does not wrap.
        if is_narrow {
            let are_offsets_small = lower_offset.abs().max(upper_offset.abs()) < 1 << 32;
            return test.was_narrow && are_offsets_small && self.is_far_from_limits(func, [left, right]);
        }
        predicate.is_signed() == test.signed && lower_offset >= 0 && upper_offset <= 0
    }

    fn is_far_from_limits(&mut self, func: &Function, exprs: [Expr; 2]) -> bool {
        exprs.into_iter().all(|expr| {
            let (low, high) = self.bounds(func, expr, true);
            low > -(1 << 62) && high < 1 << 62
        })
    }
}
