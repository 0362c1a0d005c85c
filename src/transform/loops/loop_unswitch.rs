//! `loop-unswitch`: moves a test of an invariant out of its loop, which is copied for each outcome.
//!
//! ```text
//! for (...) { a; if (on) b; }      =>      if (on) for (...) { a; b; } else for (...) a;
//! ```
//!
//! The test is a branch, a switch, or one side of a branch's `&&` or `||`. The loop may never have reached it, so what it
//! tests is frozen. An invariant exit needs no copy, and is left to `licm`. Only small innermost loops that are counted
//! and call nothing are copied: there the test is a good part of the work, and keeps the loop from vectors and closed
//! forms. The budget is for what the copies have in common, and shrinks with each further test.

use smallvec::SmallVec;

use crate::analysis::cost::CostModel;
use crate::analysis::loops::{Loop, LoopInfo};
use crate::analysis::value_facts::logical_operands;
use crate::ir::{BinaryOp, Block, Context, Cursor, DomTree, Function, Inst, IntPredicate, Op, Position, Value};
use crate::pass::{FunctionPass, PassContext};
use crate::transform::utils::dead::remove_unreachable_blocks;
use crate::transform::utils::edges::fold_to_jump;
use crate::transform::utils::loops::{Leaf, Leaves, version_loop};
use crate::transform::utils::profile::copy_weights;

/// The size of the largest loop that is unswitched.
const MAX_SIZE: u32 = 64;
/// How much a loop may grow for its first test, its second, and so on.
const MAX_GROWTH: [u32; 4] = [40, 16, 10, 10];
/// The most successors of a switch that is unswitched.
const MAX_SUCCESSORS: usize = 16;
/// The property that keeps a loop from being unswitched.
const DISABLE: &str = "llvm.loop.unswitch.nontrivial.disable";

/// The pass `loop-unswitch`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct LoopUnswitch {}

/// An invariant by which a block chooses between ways through its loop.
#[derive(Clone, Copy)]
struct Test {
    block: Block,
    /// Where the invariant is only one side of the condition.
    part: Option<Part>,
}

#[derive(Clone, Copy)]
struct Part {
    /// The `and` or `or`, and which of its operands is invariant.
    logic: Inst,
    index: usize,
    /// The value with which that operand decides the whole.
    decisive: bool,
}

impl FunctionPass for LoopUnswitch {
    fn name(&self) -> &'static str {
        "loop-unswitch"
    }

    fn run(&self, func: &mut Function, cx: &PassContext<'_>) {
        let mut unswitched = 0;
        for max_growth in MAX_GROWTH {
            match unswitch_all(cx, func, max_growth) {
                0 => break,
                count => unswitched += count,
            }
        }
        if unswitched == 0 {
            cx.skip_follow_up();
        }
        cx.count("loops unswitched", unswitched);
    }
}

/// Unswitches each loop for one test, where that adds at most `max_growth`. Gives how many there were.
fn unswitch_all(cx: &PassContext<'_>, func: &mut Function, max_growth: u32) -> usize {
    let ctx = cx.ctx;
    let is_wanted = |func: &Function, loops: &LoopInfo, this| {
        loops.is_innermost(this)
            && find_test(func, loops, this).is_some()
            && loops.property(ctx, func, this, DISABLE).is_none()
    };
    let Some(leaves) = Leaves::choose(cx, func, MAX_SIZE, is_wanted, |func, scev, this| {
        find_test(func, scev.loops(), this).filter(|&test| growth(cx, func, scev.loops(), this, test) <= max_growth)
    }) else {
        return 0;
    };
    leaves.close(cx, func);
    for leaf in &leaves.chosen {
        let end = func.terminator(leaf.finding.block);
        cx.applied(func, end, || "loop unswitched on this test".to_owned());
        if func.op(end) == Op::Switch {
            unswitch_cases(ctx, func, &leaves.loops, leaf);
        } else {
            unswitch_branch(ctx, func, &leaves.loops, leaf);
        }
    }
    remove_unreachable_blocks(func);
    leaves.chosen.len()
}

fn unswitch_branch(ctx: &Context, func: &mut Function, loops: &LoopInfo, leaf: &Leaf<Test>) {
    let Test { block, part } = leaf.finding;
    let branch = func.terminator(block);
    let invariant = part.map_or(func.operand(branch, 0), |part| func.operand(part.logic, part.index));
    let condition = Cursor::new(func, ctx, Position::End(leaf.preheader)).freeze(invariant);
    let copy = version_loop(ctx, func, loops, leaf.this, condition).fallback;
    let Some(Part { logic, index, decisive }) = part else {
        copy_weights(ctx, func, branch, func.terminator(leaf.preheader));
        take_branch(ctx, func, block, true);
        take_branch(ctx, func, copy.block(block), false);
        return;
    };
    let copied_logic = copy.value(logic).as_inst().expect("it lies in the loop");
    func.set_operand(logic, index, Value::TRUE);
    func.set_operand(copied_logic, index, Value::FALSE);
    take_branch(ctx, func, if decisive { block } else { copy.block(block) }, decisive);
}

fn take_branch(ctx: &Context, func: &mut Function, block: Block, truth: bool) {
    fold_to_jump(ctx, func, block, func.succs(block)[usize::from(!truth)]);
}

/// Gives each arm of a switch a copy of the loop, and leaves the loop itself to the default.
fn unswitch_cases(ctx: &Context, func: &mut Function, loops: &LoopInfo, leaf: &Leaf<Test>) {
    let block = leaf.finding.block;
    let switch = func.terminator(block);
    let selector = func.operand(switch, 0);
    let selector = Cursor::new(func, ctx, Position::End(leaf.preheader)).freeze(selector);
    let mut preheader = leaf.preheader;
    for &arm in &distinct_successors(func, block)[1..] {
        let cases = (1..func.succs(block).len()).filter(|&case| func.succs(block)[case] == arm);
        let constants: SmallVec<[Value; 4]> = cases.map(|case| func.operand(switch, case)).collect();
        let mut cursor = Cursor::new(func, ctx, Position::End(preheader));
        let mut is_other = cursor.icmp(IntPredicate::Ne, selector, constants[0]);
        for &constant in &constants[1..] {
            let differs = cursor.icmp(IntPredicate::Ne, selector, constant);
            is_other = cursor.binary(BinaryOp::And, is_other, differs);
        }
        let versions = version_loop(ctx, func, loops, leaf.this, is_other);
        fold_to_jump(ctx, func, versions.fallback.block(block), versions.fallback.block(arm));
        preheader = versions.preheader;
    }
    fold_to_jump(ctx, func, block, func.succs(block)[0]);
}

/// A block's successors in their order, each once.
fn distinct_successors(func: &Function, block: Block) -> SmallVec<[Block; 8]> {
    let mut distinct = SmallVec::new();
    for &succ in func.succs(block) {
        if !distinct.contains(&succ) {
            distinct.push(succ);
        }
    }
    distinct
}

/// The first test of a loop that chooses between several ways through it by an invariant.
fn find_test(func: &Function, loops: &LoopInfo, this: Loop) -> Option<Test> {
    let is_invariant = |value: &Value| !value.is_constant() && loops.is_invariant(func, this, *value);
    loops.blocks(this).iter().find_map(|&block| {
        let succs = func.succs(block);
        let mut inside = succs.iter().filter(|&&succ| loops.contains(this, succ));
        let first = inside.next()?;
        let end = func.terminator(block);
        if inside.all(|succ| succ == first)
            || succs.len() > MAX_SUCCESSORS
            || !matches!(func.op(end), Op::Branch | Op::Switch)
        {
            return None;
        }
        let condition = func.operand(end, 0);
        if is_invariant(&condition) {
            return Some(Test { block, part: None });
        }
        let logic = condition.as_inst().filter(|_| func.op(end) == Op::Branch)?;
        let is_conjunction = [true, false]
            .into_iter()
            .find(|&both| logical_operands(func, condition, both).is_some())?;
        let index = func.operands(logic).iter().position(is_invariant)?;
        let part = Some(Part {
            logic,
            index,
            decisive: !is_conjunction,
        });
        Some(Test { block, part })
    })
}

/// The size that unswitching adds: that of all but the arms of the test, for each copy. A switch may have twice as much.
fn growth(cx: &PassContext<'_>, func: &Function, loops: &LoopInfo, this: Loop, test: Test) -> u32 {
    let dom = cx.get::<DomTree>(func);
    let arms = distinct_successors(func, test.block);
    let is_own_arm = |&&arm: &&Block| test.part.is_none() && func.preds(arm).iter().all(|&pred| pred == test.block);
    let mut shared = 0;
    for &block in loops.blocks(this) {
        if !arms.iter().filter(is_own_arm).any(|&arm| dom.dominates(arm, block)) {
            let kept = func.body(block).filter(|&inst| inst != func.terminator(test.block));
            shared += kept.map(|inst| CostModel::new(cx).size(func, inst)).sum::<u32>();
        }
    }
    shared * (arms.len() as u32 / 2)
}
