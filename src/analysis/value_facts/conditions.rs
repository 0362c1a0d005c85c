//! What follows from a condition being true or false.

use super::int::{IntFacts, tracked_width};
use super::range::IntRange;
use crate::ir::{BinaryOp, CastOp, Context, Edge, Function, IntPredicate, Op, Type, Value};

/// How many levels of `and`, `or` and `not` are looked through.
const LOGIC_DEPTH: u32 = 4;

/// One thing that is known of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Constraint {
    /// It lies in this range.
    Within(IntRange),
    /// Some of its bits are known.
    Bits {
        /// Those that are 0.
        zeros: u64,
        /// Those that are 1.
        ones: u64,
    },
    /// It stands in this relation to another value.
    Relation(IntPredicate, Value),
}

impl Constraint {
    /// The constraint on `x` that `x predicate other` is.
    #[inline]
    pub fn of_comparison(ctx: &Context, predicate: IntPredicate, other: Value) -> Self {
        if other.is_constant()
            && let Some(constant) = ctx.as_int(other)
            && constant.width() <= IntFacts::MAX_WIDTH
            && let Some(range) = IntRange::satisfying(predicate, constant.width(), constant.unsigned() as u64)
        {
            return Self::Within(range);
        }
        Self::Relation(predicate, other)
    }

    /// Whether `question` holds of a value of which this constraint holds, if that settles it.
    #[inline]
    pub fn decides(self, question: Self) -> Option<bool> {
        match (self, question) {
            (Self::Within(known), Self::Within(asked)) => known.lies_in(asked),
            (Self::Bits { zeros, ones }, Self::Within(asked)) => {
                IntFacts::unknown(asked.width()).with_bits(zeros, ones).lies_in(asked)
            }
            (Self::Relation(known, a), Self::Relation(asked, b)) if a == b => {
                let (known, asked) = (outcomes(known), outcomes(asked));
                if known & asked == 0 {
                    Some(false)
                } else if known & !asked == 0 {
                    Some(true)
                } else {
                    None
                }
            }
            _ => None,
        }
    }

    /// `facts`, sharpened by this constraint. `facts_of` describes the other side of a relation.
    #[inline]
    pub fn apply(self, facts: &IntFacts, facts_of: impl FnOnce(Value) -> IntFacts) -> IntFacts {
        match self {
            Self::Within(range) => facts.within(range),
            Self::Bits { zeros, ones } => facts.with_bits(zeros, ones),
            Self::Relation(predicate, other) => facts.given(predicate, &facts_of(other)),
        }
    }
}

/// A bit for each way in which two integers can be ordered: equal, or each order as unsigned with each as signed.
#[inline]
fn outcomes(predicate: IntPredicate) -> u8 {
    const EQUAL: u8 = 0b00001;
    const UNEQUAL: u8 = 0b11110;
    const UNSIGNED_LESS: u8 = 0b00110;
    const SIGNED_LESS: u8 = 0b01010;
    let strict = match predicate {
        IntPredicate::Eq => 0,
        IntPredicate::Ne => UNEQUAL,
        IntPredicate::Ult | IntPredicate::Ule => UNSIGNED_LESS,
        IntPredicate::Ugt | IntPredicate::Uge => UNEQUAL ^ UNSIGNED_LESS,
        IntPredicate::Slt | IntPredicate::Sle => SIGNED_LESS,
        IntPredicate::Sgt | IntPredicate::Sge => UNEQUAL ^ SIGNED_LESS,
    };
    if predicate.holds_when_equal() {
        strict | EQUAL
    } else {
        strict
    }
}

/// The two sides of an `i1` that is their conjunction (if `both`) or disjunction, be it spelt with `select` or not.
#[inline]
pub fn logical_operands(func: &Function, value: Value, both: bool) -> Option<(Value, Value)> {
    let inst = value.as_inst().filter(|&inst| func.ty(inst) == Type::I1)?;
    match (func.op(inst), func.operands(inst), both) {
        (Op::Binary(BinaryOp::And), &[a, b], true) | (Op::Binary(BinaryOp::Or), &[a, b], false) => Some((a, b)),
        (Op::Select, &[a, b, Value::FALSE], true) | (Op::Select, &[a, Value::TRUE, b], false) => Some((a, b)),
        _ => None,
    }
}

/// A comparison of integers or pointers that is known to hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Comparison {
    /// How `left` compares with `right`.
    pub predicate: IntPredicate,
    /// The first operand.
    pub left: Value,
    /// The second operand.
    pub right: Value,
}

impl Comparison {
    /// What holds where `condition` is `truth`, if it is an `icmp`.
    #[inline]
    pub fn of(func: &Function, condition: Value, truth: bool) -> Option<Self> {
        let (Op::ICmp(predicate), &[left, right]) = func.definition(condition)? else {
            return None;
        };
        let predicate = if truth { predicate } else { predicate.inverse() };
        Some(Self { predicate, left, right })
    }

    /// The same comparison with its sides exchanged.
    #[must_use]
    pub fn swapped(self) -> Self {
        Self {
            predicate: self.predicate.swapped(),
            left: self.right,
            right: self.left,
        }
    }

    /// What it says of its left side.
    #[inline]
    pub fn constraint(self, ctx: &Context) -> Constraint {
        Constraint::of_comparison(ctx, self.predicate, self.right)
    }
}

/// Reports `condition`, and each `i1` inside its `and`s, `or`s and `not`s whose value follows from its being `truth`.
fn for_each_part(func: &Function, condition: Value, truth: bool, depth: u32, report: &mut impl FnMut(Value, bool)) {
    report(condition, truth);
    if depth == 0 {
        return;
    }
    let mut descend = |part, truth| for_each_part(func, part, truth, depth - 1, report);
    let opposite = Value::from(!truth);
    match func.definition(condition) {
        Some((Op::Binary(BinaryOp::Xor), &[inner, Value::TRUE])) => descend(inner, !truth),
        // One arm would have given the opposite, so the other was chosen.
        Some((Op::Select, &[choice, if_true, if_false])) if if_true == opposite || if_false == opposite => {
            let chose_first = if_false == opposite;
            descend(choice, chose_first);
            descend(if chose_first { if_true } else { if_false }, truth);
        }
        Some((Op::Binary(op @ (BinaryOp::And | BinaryOp::Or)), &[first, second])) if truth == (op == BinaryOp::And) => {
            descend(first, truth);
            descend(second, truth);
        }
        _ => {}
    }
}

/// Reports the comparisons that hold where the `i1` `condition` is `truth`, as they are written.
pub fn for_each_comparison(func: &Function, condition: Value, truth: bool, mut report: impl FnMut(Comparison)) {
    for_each_part(func, condition, truth, LOGIC_DEPTH, &mut |part, truth| {
        if let Some(comparison) = Comparison::of(func, part, truth) {
            report(comparison);
        }
    });
}

/// Reports what holds of which values where the `i1` `condition` is `truth`, and so not poison.
pub fn for_each_consequence(
    ctx: &Context,
    func: &Function,
    condition: Value,
    truth: bool,
    report: &mut impl FnMut(Value, Constraint),
) {
    for_each_part(func, condition, truth, LOGIC_DEPTH, &mut |part, truth| {
        report(part, Constraint::Within(IntRange::new(1, truth.into(), truth.into())));
        if let Some(comparison) = Comparison::of(func, part, truth) {
            report_sides(ctx, func, comparison, report);
        } else if let Some((Op::Cast(CastOp::Trunc), &[source])) = func.definition(part)
            && tracked_width(func.type_of(ctx, source)).is_some()
        {
            let lowest_bit = Constraint::Bits {
                zeros: (!truth).into(),
                ones: truth.into(),
            };
            report(source, lowest_bit);
        }
    });
}

/// Reports what a comparison says of its two sides, and of what they are made from.
fn report_sides(ctx: &Context, func: &Function, comparison: Comparison, report: &mut impl FnMut(Value, Constraint)) {
    let Comparison { predicate, left, right } = comparison;
    if !right.is_constant() {
        report(right, comparison.swapped().constraint(ctx));
    }
    report_inward(ctx, func, left, comparison.constraint(ctx), report);
    if !predicate.holds_when_equal() {
        report_different_sources(ctx, func, left, right, report);
    }
}

/// Reports that two values which differ, and are made in the same way, are made from different things. So two
/// lengths that differ, `end - start` and `limit - start`, show that `end` is not `limit`.
fn report_different_sources(
    ctx: &Context,
    func: &Function,
    left: Value,
    right: Value,
    report: &mut impl FnMut(Value, Constraint),
) {
    let sources = |&[x, y]: &[Value; 2]| match (func.definition(x)?, func.definition(y)?) {
        ((Op::Binary(op), &[a, b]), (Op::Binary(other), &[c, d])) if op == other && b == d => Some([a, c]),
        ((Op::Cast(CastOp::PtrToInt), &[a]), (Op::Cast(CastOp::PtrToInt), &[c])) => {
            // A comparison of pointers sees only their addresses, which may not be all their bits.
            let ty = func.type_of(ctx, a);
            let is_all_address = ty == Type::PTR && ctx.index_type(ty) == func.type_of(ctx, x);
            (is_all_address && func.type_of(ctx, c) == ty).then_some([a, c])
        }
        _ => None,
    };
    for [x, y] in std::iter::successors(sources(&[left, right]), sources).take(LOGIC_DEPTH as usize) {
        report(x, Constraint::of_comparison(ctx, IntPredicate::Ne, y));
        report(y, Constraint::of_comparison(ctx, IntPredicate::Ne, x));
    }
}

/// Reports a constraint on `value`, and what it says of the operand that `value` is made from.
fn report_inward(
    ctx: &Context,
    func: &Function,
    value: Value,
    constraint: Constraint,
    report: &mut impl FnMut(Value, Constraint),
) {
    report(value, constraint);
    let (Constraint::Within(range), Some((op, operands))) = (constraint, func.definition(value)) else {
        return;
    };
    let constant = || ctx.as_u64(operands[1]);
    let inner = match op {
        Op::Binary(BinaryOp::Add) => constant().map(|offset| Constraint::Within(range.shifted(offset.wrapping_neg()))),
        Op::Binary(BinaryOp::And) => constant().and_then(|mask| match range.span() {
            0 => Some(Constraint::Bits {
                zeros: mask & !range.first(),
                ones: mask & range.first(),
            }),
            _ => (mask.is_power_of_two() && !range.contains(0)).then_some(Constraint::Bits { zeros: 0, ones: mask }),
        }),
        Op::Cast(CastOp::ZExt) => tracked_width(func.type_of(ctx, operands[0])).and_then(|width| {
            let fits = range.first() <= range.last() && range.last() >> width == 0;
            fits.then(|| Constraint::Within(IntRange::new(width, range.first(), range.last())))
        }),
        _ => None,
    };
    if let Some(inner) = inner {
        report(operands[0], inner);
    }
}

/// Reports what holds of which values once control has taken `edge`.
pub fn for_each_edge_consequence(
    ctx: &Context,
    func: &Function,
    edge: Edge,
    report: &mut impl FnMut(Value, Constraint),
) {
    /// A default edge says that the value is none of the cases, which is only worth saying of a few.
    const EXCLUDED_CASES: usize = 4;
    match func.definition(func.terminator(edge.from).into()) {
        Some((Op::Branch, &[condition])) => for_each_consequence(ctx, func, condition, edge.index == 0, report),
        Some((Op::Switch, &[value, ref cases @ ..])) => match edge.index.checked_sub(1) {
            Some(case) => {
                let constraint = Constraint::of_comparison(ctx, IntPredicate::Eq, cases[case]);
                report_inward(ctx, func, value, constraint, report);
            }
            None if cases.len() <= EXCLUDED_CASES => {
                for &case in cases {
                    report(value, Constraint::of_comparison(ctx, IntPredicate::Ne, case));
                }
            }
            None => {}
        },
        _ => {}
    }
}

/// An `i1` as a question about one value: `x + 1 < 5` asks whether `x` lies from -1 to 3.
#[inline]
fn as_question(ctx: &Context, func: &Function, condition: Value) -> (Value, Constraint) {
    let Some((Op::ICmp(predicate), &[left, right])) = func.definition(condition) else {
        return (condition, Constraint::Within(IntRange::new(1, 1, 1)));
    };
    let question = Constraint::of_comparison(ctx, predicate, right);
    if let (Constraint::Within(range), Some((Op::Binary(BinaryOp::Add), &[inner, offset]))) =
        (question, func.definition(left))
        && let Some(offset) = ctx.as_u64(offset)
    {
        return (inner, Constraint::Within(range.shifted(offset.wrapping_neg())));
    }
    (left, question)
}

/// The value that the `i1` `other` has, unless it is poison, wherever `condition` is `truth`.
pub fn implied_condition(ctx: &Context, func: &Function, condition: Value, truth: bool, other: Value) -> Option<bool> {
    let (subject, question) = as_question(ctx, func, other);
    let mut answer = None;
    for_each_consequence(ctx, func, condition, truth, &mut |value, constraint| {
        if value == subject {
            answer = answer.or(constraint.decides(question));
        } else if value == other
            && let Constraint::Within(range) = constraint
            && range.span() == 0
        {
            answer = answer.or(Some(range.first() == 1));
        }
    });
    answer
}
