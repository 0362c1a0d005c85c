//! `loop-peel`: writes out a first iteration that is special, so that the rest are all alike.
//!
//! ```text
//! for (i = 0; i < n; i++) {                t = 5; body(0);
//!   if (i == 0) t = 5;            =>       for (i = 1; i < n; i++)
//!   body(i); }                               body(i);
//! ```
//!
//! An iteration is special if it alone passes some test of an induction variable, or if a phi starts from one value and
//! then trails an induction variable or stays the same. So is one that is the first to pass the bounds checks in front
//! of an invariant load, as in `rows[i][j]`: the later ones know that the load cannot fault. The same instructions run
//! in the same order. Only small loops that are counted and call nothing are peeled, twice at most. They are innermost,
//! or triangles of floats, which `loop-nest` can take once their empty first row is gone.

use smallvec::SmallVec;

use crate::analysis::cost::CostModel;
use crate::analysis::loops::{Loop, LoopInfo};
use crate::analysis::motion::is_safe_to_speculate_at;
use crate::analysis::scev::Scev;
use crate::analysis::value_facts::{Place, ValueFacts};
use crate::ir::eval::compare_ints;
use crate::ir::{
    BinaryOp, Block, Context, Cursor, Flags, Function, Inst, InstView, IntConstant, IntPredicate, Op, Position, Value,
};
use crate::pass::{FunctionPass, PassContext};
use crate::transform::utils::dead::ends_in_unreachable;
use crate::transform::utils::loops::{Leaves, is_array_start, peel};

/// The size of the largest loop that is peeled.
const MAX_SIZE: u32 = 48;
/// The blocks of the largest nest that is peeled.
const MAX_NEST_BLOCKS: usize = 16;
/// How many iterations are peeled.
const MAX_PEELED: usize = 2;

/// The pass `loop-peel`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct LoopPeel {}

/// What an instruction is in every iteration but the first.
#[derive(Clone, Copy)]
enum Later {
    /// A comparison that always has this outcome.
    Decided(bool),
    /// A phi that is what it takes on the back edge.
    Invariant,
    /// A phi that every path sets to this constant, or finds to be it, as the count of an iterator's `skip`.
    Constant(Value),
    /// A phi that takes an induction variable with this step, and so is one step behind it.
    Trailing(i64),
}

impl FunctionPass for LoopPeel {
    fn name(&self) -> &'static str {
        "loop-peel"
    }

    fn run(&self, func: &mut Function, cx: &PassContext<'_>) {
        let mut peeled = 0;
        for round in 0..MAX_PEELED {
            match peel_all(cx, func, round == 0) {
                0 => break,
                count => peeled += count,
            }
        }
        if peeled == 0 {
            cx.skip_follow_up();
        }
        cx.count("iterations peeled", peeled);
    }
}

/// Peels an iteration off each loop whose first is special. Gives how many there were.
fn peel_all(cx: &PassContext<'_>, func: &mut Function, is_first_round: bool) -> usize {
    let ctx = cx.ctx;
    let frees_loads = |func: &Function, loops: &LoopInfo, this| {
        is_first_round && loops.is_innermost(this) && has_guarded_row(cx, func, loops, this)
    };
    let looks_promising = |func: &Function, loops: &LoopInfo, this| {
        if loops.is_innermost(this) {
            !suspects(func, loops, this).is_empty() || frees_loads(func, loops, this)
        } else {
            is_first_round && is_float_triangle(func, loops, this)
        }
    };
    let Some(leaves) = Leaves::choose(cx, func, MAX_SIZE, looks_promising, |func, scev, this| {
        let mut special = SmallVec::<[(Inst, Later); 2]>::new();
        for inst in suspects(func, scev.loops(), this) {
            special.extend(in_later_iterations(cx, func, scev, this, inst).map(|later| (inst, later)));
        }
        Some(special).filter(|special| !special.is_empty() || frees_loads(func, scev.loops(), this))
    }) else {
        return 0;
    };
    leaves.close(cx, func);
    for leaf in &leaves.chosen {
        cx.applied(func, func.terminator(leaves.loops.header(leaf.this)), || {
            "first iteration peeled".to_owned()
        });
        peel(ctx, func, &leaves.loops, leaf.this);
        for &(inst, later) in &leaf.finding {
            simplify(ctx, func, &leaves.loops, leaf.this, inst, later);
        }
    }
    leaves.chosen.len()
}

/// Whether a small nest computes floats in an inner loop, and a test that may be special leads to that loop.
fn is_float_triangle(func: &Function, loops: &LoopInfo, this: Loop) -> bool {
    let blocks = loops.blocks(this);
    let is_inner = |&&block: &&Block| loops.loop_of(block) != Some(this);
    let is_float_sum = |inst| matches!(func.op(inst), Op::Binary(_) | Op::Call(..)) && func.ty(inst).is_float();
    if blocks.len() > MAX_NEST_BLOCKS
        || !blocks
            .iter()
            .filter(is_inner)
            .any(|&block| func.body(block).any(is_float_sum))
    {
        return false;
    }
    let branches = |test: Inst| func.users(test).any(|user| func.op(user) == Op::Branch);
    suspects(func, loops, this)
        .into_iter()
        .any(|inst| func.op(inst) != Op::Phi && branches(inst))
}

/// Whether a loop that has no branches but checks loads the start of an array behind one of them, from a fixed place
/// that is not known to be there.
fn has_guarded_row(cx: &PassContext<'_>, func: &Function, loops: &LoopInfo, this: Loop) -> bool {
    let [checking @ .., _] = loops.blocks(this) else {
        return false;
    };
    let is_check = |block| func.succs(block).iter().any(|&succ| ends_in_unreachable(func, succ));
    let mut branching = checking.iter().filter(|&&block| func.succs(block).len() > 1).peekable();
    if branching.peek().is_none() || !branching.all(|&block| is_check(block)) {
        return false;
    }
    let entry = Position::Start(loops.header(this));
    let is_row = |inst| is_array_start(func, loops, this, inst) && !is_safe_to_speculate_at(cx.ctx, func, inst, entry);
    let mut guarded = loops.blocks(this)[1..].iter().flat_map(|&block| func.body(block));
    guarded.any(is_row) && CostModel::new(cx).vectors(func).is_some()
}

/// The instructions that may be special, by their looks: phis that do not take arithmetic on themselves, and
/// comparisons of a phi with an invariant that are no exit tests.
fn suspects(func: &Function, loops: &LoopInfo, this: Loop) -> SmallVec<[Inst; 2]> {
    let mut suspects = SmallVec::new();
    let Some(latch) = loops.latch(func, this) else {
        return suspects;
    };
    let is_inside = |inst: Inst| loops.contains(this, func.block_of(inst));
    let is_exit = |user: Inst| {
        func.op(user).is_terminator()
            && func
                .succs(func.block_of(user))
                .iter()
                .any(|&it| !loops.contains(this, it))
    };
    for phi in func.phis(loops.header(this)) {
        let Some(next) = func.phi_value(phi, latch).filter(|&next| next != phi.into()) else {
            continue;
        };
        let is_copy =
            loops.is_invariant(func, this, next) || matches!(func.definition(next), Some((Op::Phi | Op::Cast(_), _)));
        if is_copy && func.users(phi).any(is_inside) {
            suspects.push(phi);
        }
        for user in func
            .users(phi)
            .filter(|&user| matches!(func.op(user), Op::ICmp(_)) && is_inside(user))
        {
            if func.operand(user, 0) == phi.into()
                && loops.is_invariant(func, this, func.operand(user, 1))
                && !func.users(user).any(is_exit)
            {
                suspects.push(user);
            }
        }
    }
    suspects
}

fn in_later_iterations(
    cx: &PassContext<'_>,
    func: &Function,
    scev: &mut Scev<'_>,
    this: Loop,
    inst: Inst,
) -> Option<Later> {
    let loops = scev.loops().clone();
    let InstView::ICmp(predicate, moving, fixed) = func.view(inst) else {
        let next = func.phi_value(inst, loops.latch(func, this)?)?;
        if loops.is_invariant(func, this, next) {
            return Some(Later::Invariant);
        }
        if let Some(constant) = constant_on_all_edges(cx, func, next) {
            return Some(Later::Constant(constant));
        }
        let step = scev.recurrence_of(func, next, this)?.step;
        let is_induction = scev.recurrence_of(func, inst.into(), this).is_some();
        return scev.as_constant(step).filter(|_| !is_induction).map(Later::Trailing);
    };
    let recurrence = scev.recurrence_of(func, moving, this)?;
    let step = scev.as_constant(recurrence.step)?;
    let limit = scev.recurrence_of(func, fixed, this)?.start;
    let gap = scev.distance(recurrence.start, limit)?;
    let is_small = |expr| {
        scev.as_constant(expr)
            .is_some_and(|number| (0..1 << 6).contains(&number))
    };
    let is_ordered = gap == 0 || is_small(recurrence.start) && is_small(limit);
    let outcome = |difference: i64| {
        let [left, right] = [difference, 0].map(|number| IntConstant::new(64, number as u128));
        compare_ints(predicate.signed(), left, right)
    };
    let later = outcome(gap.checked_add(step)?);
    let is_special = is_ordered && outcome(gap) != later && (gap == 0 || !predicate.is_equality());
    let keeps_order = match predicate.is_equality() {
        true => scev.never_wraps(func, moving, this, true) || scev.never_wraps(func, moving, this, false),
        false => scev.never_wraps(func, moving, this, predicate.is_signed()),
    };
    (is_special && keeps_order).then_some(Later::Decided(later))
}

/// The integer that a phi takes on one edge, if what it takes on each other edge is known to equal that.
fn constant_on_all_edges(cx: &PassContext<'_>, func: &Function, value: Value) -> Option<Value> {
    let phi = value
        .as_inst()
        .filter(|&inst| func.op(inst) == Op::Phi && func.ty(inst).is_int())?;
    let inputs = func.operands(phi);
    let constant = *inputs.iter().find(|&&input| cx.ctx.as_i64(input).is_some())?;
    let is_equal = |(slot, &input): (usize, &Value)| {
        let edge = Place::Edge(func.pred_edge(func.block_of(phi), slot));
        input == constant
            || !input.is_constant()
                && cx
                    .get::<ValueFacts>(func)
                    .decide(cx.ctx, func, edge, IntPredicate::Eq, input, constant)
                    == Some(true)
    };
    Some(constant).filter(|_| inputs.iter().enumerate().all(is_equal))
}

/// Rewrites an instruction of a loop whose first iteration has been peeled.
fn simplify(ctx: &Context, func: &mut Function, loops: &LoopInfo, this: Loop, inst: Inst, later: Later) {
    let next = loops
        .latch(func, this)
        .filter(|_| func.op(inst) == Op::Phi)
        .and_then(|latch| func.phi_value(inst, latch));
    match (later, next) {
        (Later::Decided(truth), _) => func.replace(inst, truth),
        (Later::Constant(constant), _) => func.replace(inst, constant),
        (Later::Invariant, Some(next)) => func.replace(inst, next),
        // It now starts where it would have been, so it may as well count for itself.
        (Later::Trailing(step), Some(_)) => {
            let Some(back) = loops
                .latch(func, this)
                .and_then(|latch| func.edge_between(latch, loops.header(this)))
            else {
                return;
            };
            let (_, slot) = func.edge_target(back);
            let mut cursor = Cursor::new(func, ctx, Position::End(back.from));
            let stepped = match cursor.func.ty(inst).is_ptr() {
                true => cursor.ptr_offset(inst.into(), step, Flags::empty()),
                false => cursor.binary_const(BinaryOp::Add, inst.into(), step.into()),
            };
            func.set_operand(inst, slot, stepped);
        }
        _ => {}
    }
}
