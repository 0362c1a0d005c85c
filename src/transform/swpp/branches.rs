//! Puts the likely way of each branch on its false edge, which costs 1 where the true edge costs 6.
//!
//! ```text
//! %more = icmp ult i64 %i, %n               %done = icmp uge i64 %i, %n
//! br i1 %more, label %loop, label %end  =>  br i1 %done, label %end, label %loop
//! ```
//!
//! Inverting the condition and exchanging the successors changes nothing else. It is one walk over the blocks.

use crate::analysis::frequency::BlockFrequency;
use crate::ir::{Context, Cursor, Edge, Function, IntPredicate, Op, Use, Value};
use crate::pass::{FunctionPass, PassContext};
use crate::target::swpp::COSTS;
use crate::transform::utils::edges::swap_branch;

/// The pass `swpp-branches`.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Branches;

impl FunctionPass for Branches {
    fn name(&self) -> &'static str {
        "swpp-branches"
    }

    fn run(&self, func: &mut Function, cx: &PassContext<'_>) {
        let inverted = orient(cx.ctx, func, &cx.get::<BlockFrequency>(func));
        cx.count("branches inverted", inverted);
    }
}

/// Inverts the branches that gain by it, and gives how many.
fn orient(ctx: &Context, func: &mut Function, frequency: &BlockFrequency) -> usize {
    let mut inverted = 0;
    for block in func.blocks().collect::<Vec<_>>() {
        let branch = func.terminator(block);
        if func.op(branch) != Op::Branch {
            continue;
        }
        let condition = func.operand(branch, 0);
        let chance_of_true = frequency.probability(Edge { from: block, index: 0 });
        let gain = (2.0 * chance_of_true - 1.0) * f64::from(COSTS.branch_true - COSTS.branch_false);
        let chooses = |site: Use| site.user == branch || func.op(site.user) == Op::Select && site.index == 0;
        let compare = condition.as_inst().filter(|&def| func.uses(def).all(chooses));
        match compare.map(|def| (def, func.op(def))) {
            Some((def, Op::ICmp(predicate))) if gain > 0.0 => {
                func.set_op(def, Op::ICmp(predicate.inverse()));
                for select in func.users(def).filter(|&user| user != branch).collect::<Vec<_>>() {
                    func.rewrite(
                        select,
                        Op::Select,
                        func.flags(select),
                        &[0, 2, 1].map(|index| func.operand(select, index)),
                    );
                }
            }
            _ if gain > f64::from(COSTS.compare) => {
                let opposite = Cursor::before(func, ctx, branch).icmp(IntPredicate::Eq, condition, Value::FALSE);
                func.set_operand(branch, 0, opposite);
            }
            _ => continue,
        }
        swap_branch(ctx, func, branch);
        inverted += 1;
    }
    inverted
}
