//! Conjunctions and disjunctions of conditions.
//!
//! A disjunction is treated as the conjunction of the opposites. In the guarded form, a `select`, the second
//! condition may be poison where the first decides, so nothing of it may be computed unguarded.

use super::Site;
use crate::analysis::value_facts::{Constraint, IntRange, as_question, either_predicate, implied_condition};
use crate::ir::BinaryOp::*;
use crate::ir::IntPredicate::{self, *};
use crate::ir::Value;

peepholes! {
    /// `p and q` if `both`, and otherwise `p or q`.
    fn combine(s, both: bool, p: Value, q: Value, guarded: bool) {
        "select(cmp(x, C), cmp(x, D), 0)" if [let Some(truth) = implied_condition(s.ctx, s.func, p, both, q)]
            => if truth == both { p } else { truth.into() };
        "and(cmp(x, C), cmp(x, D))" if [!guarded && implied_condition(s.ctx, s.func, q, both, p) == Some(both)] => q;
        "select(cmp(x, C), 1, cmp(add(x, D), E))" if [let Some((x, range)) = merged_range(s, both, p, q)]
            => s.test(x, range);
        "or(cmp(x, y), cmp(x, y))" if [
            let Some((first, x, y)) = required(s, !both, p) && let Some((second, a, b)) = required(s, !both, q)
                && (x, y) == (a, b) && let Some(either) = either_predicate(first, second)
        ] => s.compare(if both { either.inverse() } else { either }, x, y);
        "select(fcmp(f, g), 1, fcmp(f, g))" if [let Some(joined) = super::floats::combine(s, both, p, q)] => joined;
        "or(eq(x, C), eq(x, D))" if [
            let Some((Eq, x, c)) = required(s, !both, p) && let Some((Eq, y, d)) = required(s, !both, q) && x == y
                && let Some((c, d)) = s.unsigned(c).zip(s.unsigned(d)) && (c ^ d).is_power_of_two() && s.once(p)
                && s.once(q)
        ] => s.compare_to(if both { Ne } else { Eq }, s.by(And, x, !(c ^ d) as i128), (c & d) as i128);
        "or(ult(add(x, -1), 2), ult(add(x, -5), 2))" if [let Some((x, bit, range)) = mirrored_ranges(s, both, p, q)]
            => s.test(s.by(And, x, !i128::from(bit)), range);
        "and(eq(and(x, C), D), eq(and(x, E), F))" if [
            let Some((x, first_mask, first)) = masked_test(s, both, p)
                && let Some((y, second_mask, second)) = masked_test(s, both, q) && x == y
                && (first ^ second) & first_mask & second_mask == 0
        ] => s.compare_to(if both { Eq } else { Ne }, s.by(And, x, first_mask | second_mask), first | second);
        "select(cmp(x, y), cmp(x, C), 0)" if [guarded && s.poison_only_with(q, p)]
            => s.binary(if both { And } else { Or }, p, q);
        "and(sgt(x, -1), slt(x, lshr(y, 1)))" if [
            !guarded && let Some((first, x, c)) = required(s, both, p)
                && (first == Sgt && s.is(c, -1) || first == Sge && s.is(c, 0))
                && let Some((second @ (Slt | Sle), y, limit)) = required(s, both, q) && x == y && s.non_negative(limit)
        ] => s.compare(if both { second.unsigned() } else { second.unsigned().inverse() }, x, limit);
    }
}

/// The comparison that holds where `condition` is `truth`.
fn required(s: &Site<'_>, truth: bool, condition: Value) -> Option<(IntPredicate, Value, Value)> {
    s.as_compare(condition)
        .map(|(predicate, x, y)| (if truth { predicate } else { predicate.inverse() }, x, y))
}

/// The one range that two tests of one value amount to.
fn merged_range(s: &Site<'_>, both: bool, p: Value, q: Value) -> Option<(Value, IntRange)> {
    let ((x, Constraint::Within(first)), (y, Constraint::Within(second))) =
        (as_question(s.ctx, s.func, p), as_question(s.ctx, s.func, q))
    else {
        return None;
    };
    if x != y {
        return None;
    }
    let range = match both {
        true => first.complement()?.exact_union(second.complement()?)?.complement()?,
        false => first.exact_union(second)?,
    };
    (range.as_comparison().is_some() || s.once(p) || s.once(q)).then_some((x, range))
}

/// The value, bit and range that two tests amount to where they are the same but for that bit, as those for a capital
/// and a small letter are. The range is for the value without the bit.
fn mirrored_ranges(s: &Site<'_>, both: bool, p: Value, q: Value) -> Option<(Value, u64, IntRange)> {
    let accepted = |condition| match as_question(s.ctx, s.func, condition) {
        (x, Constraint::Within(range)) if s.once(condition) => {
            Some((x, if both { range.complement()? } else { range }))
        }
        _ => None,
    };
    let ((x, first), (y, second)) = accepted(p).zip(accepted(q))?;
    let (low, bit) = (
        if first.first() < second.first() { first } else { second },
        first.first() ^ second.first(),
    );
    let is_mirrored = bit.is_power_of_two() && first.last() ^ second.last() == bit && first.span() == second.span();
    let fits = x == y && is_mirrored && low.first() <= low.last() && low.first() ^ low.last() < bit;
    Some((x, bit, if both { low.complement()? } else { low })).filter(|_| fits)
}

/// The value, mask and bits for which `condition` is `truth` exactly where `value & mask == bits`.
fn masked_test(s: &Site<'_>, truth: bool, condition: Value) -> Option<(Value, i128, i128)> {
    let (predicate, masked, bits) = required(s, truth, condition).filter(|_| s.once(condition))?;
    let ((x, mask), bits) = (s.as_binary(And, masked)?, s.int(bits)?);
    let single_bit = s.log2(mask).is_some();
    let mask = s.int(mask).filter(|mask| bits & !mask == 0)?;
    match predicate {
        Eq => Some((x, mask, bits)),
        Ne if single_bit => Some((x, mask, mask ^ bits)),
        _ => None,
    }
}
