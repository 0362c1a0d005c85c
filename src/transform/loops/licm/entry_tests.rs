//! A test at the top of a loop that only the first iteration can fail is made invariant, so that it can leave.
//!
//! ```text
//! for (i = low; i <= high; i++) {          for (i = low; low <= high; i++) {
//!   ...                              =>      ...
//!   if (i >= high) break;                    if (i >= high) break;
//! }                                        }
//! ```
//!
//! Rust's inclusive ranges have this form. The first iteration tests what it did before. Each later one passed before,
//! and passes now because the first did.

use crate::analysis::loops::{Loop, LoopInfo};
use crate::analysis::value_facts::{Place, ValueFacts};
use crate::ir::{Function, Inst, InstView, IntPredicate, Op, Use, Value};
use crate::pass::PassContext;
use crate::transform::utils::dead::ends_in_unreachable;

/// A loop's header goes on only where `phi predicate bound`.
struct TopTest {
    /// The comparison's use of the phi.
    site: Use,
    phi: Inst,
    predicate: IntPredicate,
    bound: Value,
}

/// Makes each such test compare its phi's start. Gives how many there were.
pub(super) fn test_starts(cx: &PassContext<'_>, func: &mut Function, loops: &LoopInfo) -> usize {
    let found: Vec<(Use, Value)> = loops
        .inner_first()
        .filter_map(|this| site_and_start(cx, func, loops, this))
        .collect();
    for &(site, start) in &found {
        func.set_operand(site.user, site.index, start);
    }
    found.len()
}

fn site_and_start(cx: &PassContext<'_>, func: &Function, loops: &LoopInfo, this: Loop) -> Option<(Use, Value)> {
    let header = loops.header(this);
    let test = TopTest::of(func, loops, this)?;
    let latch = loops.latch(func, this).filter(|&latch| latch != header)?;
    let start = func.phi_value(test.phi, loops.preheader(func, this)?)?;
    let next = func.phi_value(test.phi, latch)?;
    // Proofs take time, so one is tried only where the latch branches, and the variable is compared again.
    let is_other_test = |user: Inst| matches!(func.op(user), Op::ICmp(_)) && user != test.site.user;
    let is_tested_again = func
        .users(test.phi)
        .chain(func.users(next.as_inst()?))
        .any(is_other_test);
    if func.succs(latch).len() != 2 || !is_tested_again {
        return None;
    }
    let back_edge = Place::Edge(func.edge_between(latch, header)?);
    let facts = cx.get::<ValueFacts>(func);
    if !facts.prove(cx.ctx, func, back_edge, test.predicate, next, test.bound) {
        return None;
    }
    Some((test.site, start))
}

impl TopTest {
    fn of(func: &Function, loops: &LoopInfo, this: Loop) -> Option<Self> {
        let header = loops.header(this);
        let InstView::Branch {
            condition,
            if_true,
            if_false,
        } = func.view(func.terminator(header))
        else {
            return None;
        };
        let comparison = condition.as_inst()?;
        let InstView::ICmp(mut predicate, left, right) = func.view(comparison) else {
            return None;
        };
        let stays_if = loops.contains(this, if_true);
        let exit = if stays_if { if_false } else { if_true };
        // A check whose failure is fatal is left to the passes for checks.
        if loops.contains(this, exit) || ends_in_unreachable(func, exit) {
            return None;
        }
        if !stays_if {
            predicate = predicate.inverse();
        }
        let (index, variable, bound) = if loops.is_invariant(func, this, right) {
            (0, left, right)
        } else {
            predicate = predicate.swapped();
            (1, right, left)
        };
        let phi = variable.as_inst()?;
        if func.op(phi) != Op::Phi || func.block_of(phi) != header || !loops.is_invariant(func, this, bound) {
            return None;
        }
        Some(Self {
            site: Use {
                user: comparison,
                index,
            },
            phi,
            predicate,
            bound,
        })
    }
}
