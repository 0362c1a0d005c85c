//! Removes checks that cannot fail.
//!
//! ```text
//! loop: %i = phi i64 [ 0, %entry ], [ %next, %ok ]          loop: %i = phi i64 [ 0, %entry ], [ %next, %ok ]
//!       %in = icmp ult i64 %i, %len                               br i1 true, label %ok, label %fail
//!       br i1 %in, label %ok, label %fail             =>    ok:   ...
//! ok:   %next = add i64 %i, 1
//!       %more = icmp ult i64 %next, %half_of_len
//! ```
//!
//! A check is a branch with one side that ends in `unreachable`, calls a handler or leaves a loop early. It goes where
//! the [solver](ValueFacts::prove) shows that the other side is always taken. Checked arithmetic that cannot overflow
//! becomes plain arithmetic. The conditions become constants, and `simplify` does the rest.
//!
//! All proofs are about the function as it came, and the edits follow them. Each proof has a budget, so the cost is
//! linear in the number of checks.

use std::rc::Rc;

use crate::analysis::loops::LoopInfo;
use crate::analysis::value_facts::{CheckedOp, Place, ValueFacts, logical_operands};
use crate::ir::{Block, Context, Cursor, Function, Inst, InstView, Op, Use, Value};
use crate::pass::{FunctionPass, PassContext};
use crate::transform::utils::dead::{ends_in_unreachable, erase_if_dead};
use crate::transform::utils::loops::loops_of;

/// How many levels of `and` and `or` in a condition are taken apart.
const LOGIC_DEPTH: u32 = 3;
/// How many checks with a handler may fail to go before the rest of a function's are left alone. Few of them ever do.
const HANDLED_BUDGET: usize = 3;

/// The pass `remove-checks`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct RemoveChecks {}

impl FunctionPass for RemoveChecks {
    fn name(&self) -> &'static str {
        "remove-checks"
    }

    fn run(&self, func: &mut Function, cx: &PassContext<'_>) {
        let loops = loops_of(func, cx);
        let mut checks: Vec<Check> = func
            .blocks()
            .filter_map(|block| Check::of(cx.ctx, func, loops.as_deref(), block))
            .collect();
        if checks.is_empty() {
            return;
        }
        // The solver tries less hard once it has failed often.
        checks.sort_by_key(|check| check.kind);
        let mut finder = Finder {
            ctx: cx.ctx,
            func,
            facts: cx.get(func),
            settled: Vec::new(),
        };
        finder.facts.renew_budget(func);
        let mut budget = HANDLED_BUDGET;
        for check in checks {
            let stake = check.kind.stake();
            if stake > budget || stake > 0 && !finder.facts.has_spare_steps() {
                break;
            }
            if !finder.settle_check(&check) {
                budget -= stake;
            }
        }
        let settled = finder.settled;
        cx.count("checks removed", settled.len());
        for condition in &settled {
            cx.applied(func, condition.site.user, || "the check cannot fail".to_owned());
        }
        apply(cx.ctx, func, &settled);
    }
}

/// A branch that is expected to go one way only.
struct Check {
    branch: Inst,
    passes_if: bool,
    kind: Kind,
}

/// The kinds of check, in the order in which they are tried.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    /// In a loop, and failure ends in `unreachable`.
    FatalInLoop,
    /// Failure ends in `unreachable`.
    Fatal,
    /// In a loop, it compares two variables, and failure makes a call or leaves the loop early.
    HandledInLoop,
    /// Outside loops, it compares two variables, and failure makes a call.
    Handled,
}

impl Kind {
    /// How much of [`HANDLED_BUDGET`] it takes to try such a check, and is lost if the check stays.
    fn stake(self) -> usize {
        match self {
            Self::FatalInLoop | Self::Fatal => 0,
            Self::HandledInLoop => 1,
            // These matter least, so they are tried only until any check with a handler has stayed.
            Self::Handled => HANDLED_BUDGET,
        }
    }
}

/// A use of a condition that is always `truth` there.
struct Settled {
    site: Use,
    truth: bool,
    /// The operation whose overflow bit it is, if that cannot overflow where it stands.
    exact: Option<CheckedOp>,
}

struct Finder<'a> {
    ctx: &'a Context,
    func: &'a Function,
    facts: Rc<ValueFacts>,
    settled: Vec<Settled>,
}

impl Check {
    fn of(ctx: &Context, func: &Function, loops: Option<&LoopInfo>, block: Block) -> Option<Self> {
        let branch = func.terminator(block);
        let InstView::Branch {
            condition,
            if_true,
            if_false,
        } = func.view(branch)
        else {
            return None;
        };
        let check_that_fails_at = |kind, is_failure: &dyn Fn(Block) -> bool| {
            let passes_if = is_failure(if_false);
            (is_failure(if_true) != passes_if).then_some(Check {
                branch,
                passes_if,
                kind,
            })
        };
        let own_loop = loops.and_then(|loops| loops.loop_of(block));
        let kind = if own_loop.is_some() {
            Kind::FatalInLoop
        } else {
            Kind::Fatal
        };
        if let Some(check) = check_that_fails_at(kind, &|succ| ends_in_unreachable(func, succ)) {
            return Some(check);
        }
        let (Op::ICmp(predicate), &[_, bound]) = func.definition(condition)? else {
            return None;
        };
        if bound.is_constant() {
            return None;
        }
        let only_calls = |succ| {
            let first = func.first_inst(succ).filter(|_| func.single_pred(succ).is_some());
            first
                .and_then(|first| func.call(ctx, first))
                .is_some_and(|call| call.intrinsic.is_none())
        };
        let kind = if own_loop.is_some() {
            Kind::HandledInLoop
        } else {
            Kind::Handled
        };
        check_that_fails_at(kind, &only_calls).or_else(|| {
            let (loops, this) = (loops?, own_loop?);
            let header = loops.header(this);
            if predicate.is_equality() || [block, if_true, if_false].contains(&header) {
                return None;
            }
            check_that_fails_at(kind, &|succ| !loops.contains(this, succ))
        })
    }
}

impl Finder<'_> {
    /// Finds the parts of a check that are sure to pass, and says whether there are any.
    fn settle_check(&mut self, check: &Check) -> bool {
        let before = self.settled.len();
        let condition = Use {
            user: check.branch,
            index: 0,
        };
        self.settle(condition, check.passes_if, Place::Before(check.branch), LOGIC_DEPTH);
        self.settled.len() > before
    }

    /// Finds the parts of the condition at `site` that are sure to be `truth` at `place`.
    fn settle(&mut self, site: Use, truth: bool, place: Place, depth: u32) {
        let (ctx, func) = (self.ctx, self.func);
        let condition = func.operand(site.user, site.index);
        let Some(inst) = condition.as_inst() else { return };
        if let (Op::ICmp(predicate), &[x, y]) = (func.op(inst), func.operands(inst)) {
            let wanted = if truth { predicate } else { predicate.inverse() };
            if self.facts.prove(ctx, func, place, wanted, x, y) {
                self.settled.push(Settled {
                    site,
                    truth,
                    exact: None,
                });
            }
        } else if let Some(checked) = CheckedOp::with_overflow_bit(ctx, func, condition) {
            let call = func.operand(inst, 0).as_inst().expect("a checked operation is a call");
            let operands = [checked.left, checked.right];
            if !truth
                && self
                    .facts
                    .prove_no_wrap(ctx, func, Place::Before(call), checked.op, checked.no_wrap, operands)
            {
                self.settled.push(Settled {
                    site,
                    truth,
                    exact: Some(checked),
                });
            }
        } else if depth > 0 && func.single_use(inst).is_some() && is_logical(func, condition) {
            for index in 0..func.operands(inst).len() {
                self.settle(Use { user: inst, index }, truth, place, depth - 1);
            }
        }
    }
}

fn is_logical(func: &Function, value: Value) -> bool {
    logical_operands(func, value, true).is_some() || logical_operands(func, value, false).is_some()
}

fn apply(ctx: &Context, func: &mut Function, settled: &[Settled]) {
    let conditions: Vec<Value> = settled
        .iter()
        .map(|it| func.operand(it.site.user, it.site.index))
        .collect();
    for (settled, &condition) in settled.iter().zip(&conditions) {
        func.set_operand(settled.site.user, settled.site.index, settled.truth.into());
        if let (Some(checked), Some((_, &[pair, _]))) = (settled.exact, func.definition(condition))
            && let Some(call) = pair.as_inst()
        {
            make_plain(ctx, func, call, checked);
        }
    }
    for condition in conditions {
        erase_if_dead(ctx, func, condition);
    }
}

/// Gives the users of a checked operation's result a plain one, which promises not to wrap.
fn make_plain(ctx: &Context, func: &mut Function, call: Inst, checked: CheckedOp) {
    let is_result = |&user: &Inst| CheckedOp::with_result(ctx, func, user.into()).is_some();
    let results: Vec<Inst> = func.users(call).filter(is_result).collect();
    if results.is_empty() {
        return;
    }
    // The operands are read anew, as one may be the result of an operation that has been made plain.
    let (left, right) = (func.operand(call, 1), func.operand(call, 2));
    let plain = Cursor::before(func, ctx, call).binary_with(checked.op, checked.no_wrap, left, right);
    for result in results {
        func.replace(result, plain);
    }
}
