//! Makes the checks of a small loop once, before it.
//!
//! ```text
//! do {                                       if (n <= len)
//!   if (i >= len) fail(i);           =>        do a[i] += k; while (++i < n);
//!   a[i] += k;                               else
//! } while (++i < n);                           the loop as it was
//! ```
//!
//! A check is a branch that leaves the loop for a dead end. If it compares a value that moves by a constant step with
//! an invariant, it passes in every iteration if it does in the first, and the value neither meets the bound nor wraps
//! within the loop's trip count. That is tested before the loop. The original loop stays for when the test fails, so a
//! failing check still comes after the same effects, with the same values.
//!
//! The copy costs size, and pays by opening the loop to the vectoriser and the unroller. So only small innermost loops
//! are taken, which make no calls and lose all their checks. The cost is linear.

use smallvec::SmallVec;

use crate::analysis::cost::{CostModel, prefers_size};
use crate::analysis::frequency::BlockFrequency;
use crate::analysis::loops::{Loop, LoopInfo};
use crate::analysis::scev::{Expr, Scev};
use crate::analysis::value_facts::{Place, ValueFacts, logical_operands, tracked_width};
use crate::ir::{BinaryOp, Cursor, DomTree, Edge, Function, Inst, IntPredicate, Op, Position, Type, Value};
use crate::pass::{FunctionPass, PassContext};
use crate::transform::utils::dead::{ends_in_unreachable, erase_if_dead};
use crate::transform::utils::edges::fold_to_jump;
use crate::transform::utils::loops::{
    Expander, close_loop, duplicable_size, ensure_preheader, has_call, loops_of, version_as_fallback,
};

/// The size of the largest loop that is copied, in machine instructions.
const SIZE_LIMIT: u32 = 48;
/// How many comparisons one loop may have made before it.
const COMPARISON_BUDGET: usize = 8;
/// A loop that is sure to take fewer back edges than this is not worth a test.
const LEAST_BACK_EDGES: u64 = 8;

/// The pass `hoist-checks`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct HoistChecks {}

/// Something that must hold in each iteration for a check to pass.
#[derive(Clone, Copy)]
enum Requirement {
    Invariant { condition: Value, truth: bool },
    Moving(MovingComparison),
}

/// `start + step * iteration` stands in the relation `predicate` to `bound`.
#[derive(Clone, Copy)]
struct MovingComparison {
    start: Expr,
    step: i64,
    predicate: IntPredicate,
    bound: Value,
}

struct Plan {
    this: Loop,
    /// The edges on which checks fail.
    failures: SmallVec<[Edge; 4]>,
    /// Those that are not known to hold.
    requirements: SmallVec<[Requirement; 4]>,
    back_edges: BackEdges,
}

/// How many back edges a loop takes at most.
#[derive(Clone, Copy)]
enum BackEdges {
    Counted(Expr),
    /// It goes on only while this strict comparison, whose step is 1 or -1, holds.
    While(MovingComparison),
}

impl FunctionPass for HoistChecks {
    fn name(&self) -> &'static str {
        "hoist-checks"
    }

    fn run(&self, func: &mut Function, cx: &PassContext<'_>) {
        let Some(loops) = loops_of(func, cx) else { return };
        let candidates: Vec<Loop> = loops
            .inner_first()
            .filter(|&this| is_candidate(cx, func, &loops, this))
            .collect();
        if candidates.is_empty() || prefers_size(cx.ctx, func) {
            return;
        }
        let mut scev = Scev::new(func, cx);
        let plans: Vec<Plan> = candidates
            .into_iter()
            .filter_map(|this| plan(cx, func, &loops, &mut scev, this))
            .collect();

        // One loop's bounds may be another's results, so all tests are written before any loop is copied.
        let mut tested = Vec::new();
        for plan in plans {
            if plan.requirements.is_empty() {
                tested.push((plan, Value::TRUE));
            } else if let Some(preheader) = ensure_preheader(func, &loops, plan.this) {
                let passes = write_test(Cursor::new(func, cx.ctx, Position::End(preheader)), &scev, &plan);
                tested.push((plan, passes));
            }
        }
        for (plan, _) in &tested {
            // Neither analysis changes in this loop, as closing leaves the graph alone.
            let (dom, current) = (cx.get::<DomTree>(func), cx.get::<LoopInfo>(func));
            if let Some(this) = current
                .loop_with_header(loops.header(plan.this))
                .filter(|_| !plan.requirements.is_empty())
            {
                close_loop(cx.ctx, func, &dom, &current, this);
            }
        }
        for (plan, passes) in tested {
            carry_out(cx, func, &loops, &plan, passes);
        }
    }
}

fn is_failure(func: &Function, edge: Edge) -> bool {
    ends_in_unreachable(func, func.succs(edge.from)[edge.index])
}

/// Whether a loop is innermost and small, makes no calls, and has a check.
fn is_candidate(cx: &PassContext<'_>, func: &Function, loops: &LoopInfo, this: Loop) -> bool {
    loops.is_innermost(this)
        && loops.exit_edges(func, this).any(|edge| is_failure(func, edge))
        && func.preds(loops.header(this)).len() == 2
        && CostModel::new(cx)
            .size_within(func, loops.blocks(this), SIZE_LIMIT)
            .is_some()
        && !has_call(cx.ctx, func, loops, this)
        && duplicable_size(cx, func, loops, this, u32::MAX).is_some()
}

fn plan(cx: &PassContext<'_>, func: &Function, loops: &LoopInfo, scev: &mut Scev<'_>, this: Loop) -> Option<Plan> {
    let (failures, exits): (SmallVec<[Edge; 4]>, SmallVec<[Edge; 4]>) =
        loops.exit_edges(func, this).partition(|&edge| is_failure(func, edge));
    let &[exit] = &exits[..] else { return None };
    let count = scev.trip_count(func, this);
    if count.greatest.is_some_and(|greatest| greatest < LEAST_BACK_EDGES) {
        return None;
    }
    let mut planner = Planner {
        cx,
        func,
        loops,
        scev,
        this,
        requirements: SmallVec::new(),
    };
    // The trip count may come from one of the checks, and would then show only that it fails.
    let back_edges = match count.bound {
        Some(bound) if count.exit == Some(exit.from) => BackEdges::Counted(bound),
        _ => BackEdges::While(planner.staying_condition(exit)?),
    };
    for failure in &failures {
        let branch = func.terminator(failure.from);
        if func.op(branch) != Op::Branch || !planner.require(branch, func.operand(branch, 0), failure.index == 1) {
            cx.missed(func, branch, || {
                "the check does not follow the loop's counter".to_owned()
            });
            return None;
        }
    }
    if cx.get::<BlockFrequency>(func).is_cold(loops.header(this)) {
        return None;
    }
    Some(Plan {
        this,
        failures,
        requirements: planner.requirements,
        back_edges,
    })
}

struct Planner<'a, 's> {
    cx: &'a PassContext<'a>,
    func: &'a Function,
    loops: &'a LoopInfo,
    scev: &'a mut Scev<'s>,
    this: Loop,
    requirements: SmallVec<[Requirement; 4]>,
}

impl Planner<'_, '_> {
    /// Adds what makes `condition` be `truth` whenever `branch` runs. Says whether that can be tested before the loop.
    fn require(&mut self, branch: Inst, condition: Value, truth: bool) -> bool {
        let (ctx, func) = (self.cx.ctx, self.func);
        let mut parts = SmallVec::<[Value; 4]>::from_elem(condition, 1);
        for _ in 0..COMPARISON_BUDGET {
            let Some(part) = parts.pop() else { break };
            if self.loops.is_invariant(func, self.this, part) {
                self.requirements
                    .push(Requirement::Invariant { condition: part, truth });
            } else if let Some((left, right)) = logical_operands(func, part, truth) {
                parts.extend([left, right]);
            } else if let Some((Op::ICmp(predicate), &[x, y])) = func.definition(part) {
                let predicate = if truth { predicate } else { predicate.inverse() };
                let Some(comparison) = self
                    .as_moving(predicate, x, y)
                    .or_else(|| self.as_moving(predicate.swapped(), y, x))
                else {
                    return false;
                };
                // The bound may have become invariant only since `remove-checks` ran.
                if !self
                    .cx
                    .get::<ValueFacts>(func)
                    .prove(ctx, func, Place::Before(branch), predicate, x, y)
                {
                    self.requirements.push(Requirement::Moving(comparison));
                }
            } else {
                return false;
            }
        }
        parts.is_empty() && self.requirements.len() <= COMPARISON_BUDGET
    }

    /// The comparison that keeps the loop from taking `exit`, if it is made in each iteration and counts them.
    fn staying_condition(&mut self, exit: Edge) -> Option<MovingComparison> {
        let func = self.func;
        let latch = self.loops.latch(func, self.this)?;
        let branch = func.terminator(exit.from);
        if func.op(branch) != Op::Branch || !self.cx.get::<DomTree>(func).dominates(exit.from, latch) {
            return None;
        }
        let (Op::ICmp(predicate), &[x, y]) = func.definition(func.operand(branch, 0))? else {
            return None;
        };
        let predicate = if exit.index == 1 {
            predicate
        } else {
            predicate.inverse()
        };
        let comparison = self
            .as_moving(predicate, x, y)
            .or_else(|| self.as_moving(predicate.swapped(), y, x))?;
        let stops_at_bound = matches!(
            (comparison.predicate.unsigned(), comparison.step),
            (IntPredicate::Ne | IntPredicate::Ult, 1) | (IntPredicate::Ne | IntPredicate::Ugt, -1)
        );
        stops_at_bound.then_some(comparison)
    }

    fn as_moving(&mut self, predicate: IntPredicate, moving: Value, bound: Value) -> Option<MovingComparison> {
        let func = self.func;
        tracked_width(func.type_of(self.cx.ctx, moving))?;
        if !self.loops.is_invariant(func, self.this, bound) {
            return None;
        }
        let recurrence = self.scev.recurrence_of(func, moving, self.this)?;
        let step = self.scev.as_constant(recurrence.step)?;
        let is_testable = match predicate {
            IntPredicate::Eq => false,
            IntPredicate::Ne => step == 1 || step == -1,
            _ => step != 0,
        };
        is_testable.then_some(MovingComparison {
            start: recurrence.start,
            step,
            predicate,
            bound,
        })
    }
}

/// Computes whether every requirement holds in every iteration.
///
/// The parts are frozen one by one. A part is poison only if the loop has undefined behaviour before it matters, and
/// that must not spoil another part that does matter.
fn write_test(cursor: Cursor<'_>, scev: &Scev<'_>, plan: &Plan) -> Value {
    let mut expander = Expander::new(cursor);
    let back_edges = match plan.back_edges {
        BackEdges::Counted(count) => expander.integer(scev, count),
        BackEdges::While(comparison) => {
            let start = expander.integer(scev, comparison.start);
            write_steps_to_bound(&mut expander.cursor, comparison, start)
        }
    };
    let back_edges = expander.cursor.freeze(back_edges);
    let mut all = None;
    for &requirement in &plan.requirements {
        let holds = match requirement {
            Requirement::Invariant { condition, truth: true } => condition,
            Requirement::Invariant { condition, .. } => expander.cursor.binary(BinaryOp::Xor, condition, Value::TRUE),
            Requirement::Moving(comparison) => {
                let start = expander.integer(scev, comparison.start);
                write_moving_test(&mut expander.cursor, comparison, start, back_edges)
            }
        };
        let holds = expander.cursor.freeze(holds);
        all = Some(all.map_or(holds, |all| expander.cursor.binary(BinaryOp::And, all, holds)));
    }
    all.unwrap_or(Value::TRUE)
}

fn write_steps_to_bound(cursor: &mut Cursor<'_>, comparison: MovingComparison, start: Value) -> Value {
    let MovingComparison {
        step, predicate, bound, ..
    } = comparison;
    let (low, high) = if step > 0 { (start, bound) } else { (bound, start) };
    let distance = cursor.binary(BinaryOp::Sub, high, low);
    let distance = cursor.resize(distance, Type::I64, false);
    let holds_at_first = cursor.icmp(predicate, start, bound);
    cursor.select(holds_at_first, distance, cursor.ctx.int(Type::I64, 0))
}

fn write_moving_test(cursor: &mut Cursor<'_>, comparison: MovingComparison, start: Value, back_edges: Value) -> Value {
    let MovingComparison {
        step, predicate, bound, ..
    } = comparison;
    let ty = cursor.type_of(start);
    let rises = step > 0;
    let meets_bound = match predicate.unsigned() {
        IntPredicate::Ult | IntPredicate::Ule => rises,
        IntPredicate::Ugt | IntPredicate::Uge => !rises,
        _ => true,
    };
    // The last value that passes: next to the bound, or at the end of the numbers if it moves away from that.
    let last = if !meets_bound {
        let least = if predicate.is_signed() {
            1 << (ty.int_width().unwrap_or(1) - 1)
        } else {
            0
        };
        cursor.ctx.int(ty, if rises { least - 1 } else { least })
    } else if predicate.holds_when_equal() {
        bound
    } else {
        cursor.binary_const(BinaryOp::Add, bound, if rises { -1 } else { 1 })
    };
    let (low, high) = if rises { (start, last) } else { (last, start) };
    let mut steps_left = cursor.binary(BinaryOp::Sub, high, low);
    if step.unsigned_abs() != 1 {
        steps_left = cursor.binary_const(BinaryOp::UDiv, steps_left, step.unsigned_abs().into());
    }
    let steps_left = cursor.resize(steps_left, Type::I64, false);
    let holds_at_first = cursor.icmp(predicate, start, bound);
    let lasts = cursor.icmp(IntPredicate::Ule, back_edges, steps_left);
    cursor.binary(BinaryOp::And, holds_at_first, lasts)
}

fn carry_out(cx: &PassContext<'_>, func: &mut Function, loops: &LoopInfo, plan: &Plan, passes: Value) {
    let ctx = cx.ctx;
    if !plan.requirements.is_empty() {
        version_as_fallback(ctx, func, loops, plan.this, passes);
        cx.count("loops versioned", 1);
    }
    for failure in &plan.failures {
        let branch = func.terminator(failure.from);
        cx.applied(func, branch, || "the check has left its loop".to_owned());
        let condition = func.operand(branch, 0);
        fold_to_jump(ctx, func, failure.from, func.succs(failure.from)[1 - failure.index]);
        erase_if_dead(ctx, func, condition);
    }
    cx.count("checks hoisted", plan.failures.len());
}
