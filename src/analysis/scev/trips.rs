//! Trip counts: how many back edges a loop takes.

use super::bounds::{Fact, Facts, edge_facts};
use super::expr::limits;
use super::values::Reading;
use super::{Expr, Extreme, Recurrence, Scev};
use crate::analysis::loops::Loop;
use crate::ir::{Block, Function, InstView, IntPredicate, Op, Value};

/// The exits of one loop that are examined. Any more could only tighten the bound.
const MAX_EXITS: usize = 8;
/// The blocks of the largest loop that is counted, which keeps deep nests linear.
const MAX_BLOCKS: usize = 500;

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

/// A recurrence with a constant step, and the invariant that it is compared with.
#[derive(Clone, Copy)]
struct Race {
    start: Expr,
    step: i64,
    end: Expr,
}

impl Scev<'_> {
    /// How often a loop with one entering edge and one back edge repeats.
    pub fn trip_count(&mut self, func: &Function, this: Loop) -> TripCount {
        if let Some(&known) = self.counts.get(&this) {
            return known;
        }
        // What is read on the way must do without this count.
        self.counts.insert(this, TripCount::default());
        let outer = std::mem::replace(&mut self.counting, true);
        let count = self
            .deeper(|scev| scev.count_trips(func, this, None))
            .unwrap_or_default();
        self.counting = outer;
        if !outer {
            self.provisional.drain(..).for_each(|key| _ = self.values.remove(&key));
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
        let InstView::ICmp(predicate, left, right) = func.view(comparison.as_inst()?) else {
            return None;
        };
        let predicate = if truth { predicate } else { predicate.inverse() };
        let fact = Fact { predicate, left, right };
        let (count, _) = self.count_either_way(func, this, fact, false)?;
        Some(count)
    }

    fn count_either_way(&mut self, func: &Function, this: Loop, fact: Fact, is_sole: bool) -> Option<(Expr, u64)> {
        self.count_while(func, this, fact, is_sole)
            .or_else(|| self.count_while(func, this, fact.swapped(), is_sole))
            .or_else(|| self.count_until_met(func, this, fact))
    }

    /// The count of `low < high` where both move towards each other, as two pointers do that reverse an array.
    fn count_until_met(&mut self, func: &Function, this: Loop, fact: Fact) -> Option<(Expr, u64)> {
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
            let keeps_order = step != 0 && (is_narrow || self.never_wraps(func, value, this, signed));
            keeps_order.then(|| (self.as_integer(func, start), i64::from(step)))
        };
        let (start, rise) = side(fact.left)?;
        let (end, fall) = side(fact.right)?;
        if rise < 0 || fall > 0 {
            return None;
        }
        let race = Race {
            start,
            step: rise - fall,
            end,
        };
        Some(self.count_steps(func, this, race, true, signed || is_narrow, is_narrow))
    }

    /// The count that the branch of one block gives, whatever other exits the loop has. It is not kept.
    pub fn trip_count_by(&mut self, func: &Function, this: Loop, exiting: Block) -> TripCount {
        self.deeper(|scev| scev.count_trips(func, this, Some(exiting)))
            .unwrap_or_default()
    }

    fn count_trips(&mut self, func: &Function, this: Loop, only: Option<Block>) -> Option<TripCount> {
        let (loops, ends) = (self.loops.clone(), self.ends(func, this)?);
        if loops.blocks(this).len() > MAX_BLOCKS {
            return None;
        }
        let latch = func.preds(loops.header(this))[ends.back];
        let has_one_exit = loops.exit_edges(func, this).nth(1).is_none();
        let dom = self.dom.clone();
        let mut best = TripCount::default();
        for edge in loops
            .exit_edges(func, this)
            .filter(|edge| only.is_none_or(|block| block == edge.from) && dom.dominates(edge.from, latch))
            .take(MAX_EXITS)
        {
            let succs = func.succs(edge.from);
            if succs.len() != 2 || loops.loop_of(edge.from) != Some(this) {
                continue;
            }
            let mut facts = Facts::new();
            let decides = edge_facts(func, edge.from, succs[1 - edge.index], &mut facts);
            for fact in facts {
                let is_sole = has_one_exit && decides;
                let found = self.count_either_way(func, this, fact, is_sole);
                if let Some((count, greatest)) = found.filter(|&(_, own)| best.greatest.is_none_or(|most| own < most)) {
                    let (exact, exit) = (is_sole.then_some(count), decides.then_some(edge.from));
                    best = TripCount {
                        exact,
                        bound: Some(count),
                        greatest: Some(greatest),
                        exit,
                    };
                }
            }
        }
        Some(best)
    }

    fn race(&mut self, func: &Function, this: Loop, fact: Fact, reading: Reading) -> Option<Race> {
        let is_arithmetic = |op| matches!(op, Op::Phi | Op::Binary(_) | Op::Cast(_) | Op::PtrAdd { .. });
        if self.loops.is_invariant(func, this, fact.left) || !is_arithmetic(func.definition(fact.left)?.0) {
            return None;
        }
        let header = self.loops.header(this);
        let moving = self.operand(func, fact.left, header, reading)?;
        let Recurrence { start, step } = self.recurrence(moving, this)?;
        let step = self.as_constant(step).filter(|&step| step != 0 && step != i64::MIN)?;
        let end = self.operand(func, fact.right, header, reading)?;
        self.is_invariant(end, this).then(|| Race {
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
    fn is_finite(&self, func: &Function, this: Loop) -> bool {
        let is_silent = |inst| match func.op(inst) {
            Op::Load(access) | Op::Store(access) => access.is_plain(),
            op => !op.may_touch_memory() || func.is_removable(self.ctx, inst),
        };
        self.loops.must_progress(self.ctx, func, this)
            && self.runs_freely(func, this)
            && self.loops.insts(func, this).all(is_silent)
    }

    /// The first iteration in which `fact` is false, and the greatest that this can be. `is_sole` says that no other
    /// test leaves the loop.
    fn count_while(&mut self, func: &Function, this: Loop, fact: Fact, is_sole: bool) -> Option<(Expr, u64)> {
        let race = self.race(func, this, fact, Reading::Plain)?;
        let (up, signed) = (race.step > 0, fact.predicate.is_signed());
        // If it missed its end, the variable would wrap into poison, and branching on that is undefined.
        let must_arrive = |scev: &mut Self, signed| {
            is_sole && scev.never_wraps(func, fact.left, this, signed) && scev.runs_freely(func, this)
        };
        let strict = match (fact.predicate.unsigned(), up) {
            (IntPredicate::Ne, _) => {
                let gap = if up {
                    self.sub(race.end, race.start)
                } else {
                    self.sub(race.start, race.end)
                };
                let stride = race.step.unsigned_abs();
                let hits = match self.as_number(gap, false) {
                    Some(gap) => (gap as u64).is_multiple_of(stride),
                    None => {
                        let sum = self.sum(gap);
                        let mut numbers = sum.terms.iter().map(|term| term.1).chain([sum.constant]);
                        stride.is_power_of_two() && numbers.all(|number| (number as u64).is_multiple_of(stride))
                    }
                };
                if !hits && !must_arrive(self, false) && !must_arrive(self, true) {
                    return None;
                }
                let (most, gap) = (self.bounds(func, gap, false).1 as u64, self.extend(func, gap, false));
                return Some((self.quotient(gap, stride), most / stride));
            }
            (IntPredicate::Ult, true) | (IntPredicate::Ugt, false) => true,
            (IntPredicate::Ule, true) | (IntPredicate::Uge, false) => false,
            _ => return None,
        };

        // The last value that passes the test must have room for one more step.
        let width = self.width(race.start);
        let ((low, high), (min, max)) = (self.bounds(func, race.end, signed), limits(width, signed));
        let room = if up { max - high } else { low - min } + i128::from(strict);
        // If a step that is a power of two wrapped past the end, it would do so on every lap, and the loop never end.
        let must_stop = || is_sole && race.step.unsigned_abs().is_power_of_two() && self.is_finite(func, this);
        let has_room = room >= i128::from(race.step.unsigned_abs()) || strict && width < 64 && must_stop();
        if width == 64 {
            let is_safe = has_room
                || if strict {
                    self.never_wraps(func, fact.left, this, signed)
                } else {
                    must_arrive(self, signed)
                };
            return is_safe.then(|| self.count_steps(func, this, race, strict, signed, false));
        }
        // Narrow numbers are counted in 64 bits, where nothing wraps.
        let wide = match self.race(func, this, fact, Reading::Extended { signed }) {
            Some(wide) if wide.step == race.step => wide,
            _ if has_room => Race {
                start: self.extend(func, race.start, signed),
                end: self.extend(func, race.end, signed),
                ..race
            },
            _ => return None,
        };
        Some(self.count_steps(func, this, wide, strict, true, true))
    }

    /// The steps that a 64-bit recurrence takes to reach its end, or to pass it, without wrapping.
    fn count_steps(
        &mut self,
        func: &Function,
        this: Loop,
        race: Race,
        strict: bool,
        signed: bool,
        was_narrow: bool,
    ) -> (Expr, u64) {
        let (up, stride) = (race.step > 0, race.step.unsigned_abs());
        let end = self.offset(race.end, if strict { 0 } else { race.step.signum() });
        let (lower, upper) = if up { (race.start, end) } else { (end, race.start) };
        let (lows, highs) = (self.bounds(func, lower, signed), self.bounds(func, upper, signed));
        let most = ((highs.1 - lows.0).max(0) as u64).div_ceil(stride);
        let is_ordered = lows.1 <= highs.0 || self.is_ordered_on_entry(func, this, lower, upper, signed, was_narrow);
        let top = if is_ordered {
            upper
        } else {
            self.extreme(Extreme { greater: true, signed }, upper, lower)
        };
        let gap = self.sub(top, lower);
        if stride == 1 || (highs.1 - lows.0) + i128::from(stride) <= u64::MAX.into() {
            let padded = self.offset(gap, stride as i64 - 1);
            return (self.quotient(padded, stride), most);
        }
        // Rounding up by padding could wrap, so the first step is counted apart.
        let one = self.constant(64, 1);
        let first = self.extreme(
            Extreme {
                greater: false,
                signed: false,
            },
            gap,
            one,
        );
        let rest = self.sub(gap, first);
        let rest = self.quotient(rest, stride);
        (self.add(first, rest), most)
    }

    /// Whether a branch before the loop shows that `lower <= upper`.
    fn is_ordered_on_entry(
        &mut self,
        func: &Function,
        this: Loop,
        lower: Expr,
        upper: Expr,
        signed: bool,
        was_narrow: bool,
    ) -> bool {
        let header = self.loops.header(this);
        let facts = self.facts_at(func, header, None);
        facts
            .into_iter()
            .flat_map(|fact| [fact, fact.swapped()])
            .any(|Fact { predicate, left, right }| {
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
                    self.operand(func, value, header, reading)
                        .map(|expr| self.as_integer(func, expr))
                };
                let (Some(x), Some(y)) = (read(left), read(right)) else {
                    return false;
                };
                let (Some(below), Some(above)) = (self.distance(lower, x), self.distance(upper, y)) else {
                    return false;
                };
                let (below, above) = (i128::from(below), i128::from(above));
                match was_narrow && is_narrow {
                    true => {
                        below - above <= margin
                            && below.abs().max(above.abs()) < 1 << 32
                            && self.is_far_from_limits(func, [x, y])
                    }
                    false => {
                        !is_narrow
                            && predicate.is_signed() == signed
                            && below >= 0
                            && above <= 0
                            && below - above <= margin
                    }
                }
            })
    }

    fn is_far_from_limits(&mut self, func: &Function, exprs: [Expr; 2]) -> bool {
        exprs.into_iter().all(|expr| {
            let (low, high) = self.bounds(func, expr, true);
            low > -(1 << 62) && high < 1 << 62
        })
    }
}
