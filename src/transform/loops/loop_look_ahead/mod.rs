//! `loop-look-ahead`: starts the next iterations of a float recurrence from a quick guess, and checks the guess.
//!
//! ```text
//! r = min(r, b[i]) + c[i];                    guess = min(r + c[i] + c[i + 1], min(b[i] + c[i], b[i + 1]) + c[i + 1]);
//!                                     =>      r = min(r, b[i]) + c[i];
//!                                             r = min(r, b[i + 1]) + c[i + 1];
//!                                             if (same bits(guess, r)) r = guess;
//! ```
//!
//! Such a loop waits for each operation on `r` in turn. Rounding is monotonic, and scaling by a power of two is exact,
//! so minima, maxima and such factors can leave the chain of additions without a change to the result. That fails only
//! for NaNs, signed zeros, overflow and underflow. So the original operations stay, and a guess is used only where it
//! has the very bits of their result: a processor that predicts the branch does not wait for them.
//!
//! Only small loops of one block are taken. A short run overlaps with the code around it, and would only gain work, so
//! it stays in the original loop. The cost is linear.

mod recurrence;

use self::recurrence::Recurrence;
use crate::analysis::cost::CostModel;
use crate::analysis::loops::{Loop, LoopInfo};
use crate::analysis::scev::{Expr, Scev};
use crate::ir::{Block, CastOp, Context, Cursor, Flags, Function, Inst, IntPredicate, Op, Position, Type, Value};
use crate::pass::{FunctionPass, PassContext};
use crate::transform::utils::edges::select_to_branch;
use crate::transform::utils::loops::{Expander, Leaves, UNROLL_DISABLE, add_property, unroll_with_remainder};

/// How many iterations one guess spans.
const FACTOR: usize = 4;
/// With fewer back edges than this, the original loop runs.
const MIN_BACK_EDGES: u64 = 128;
/// The size and the time of the largest body. A larger one has enough else to do while it waits.
const MAX_COST: u32 = 28;
/// The weights of a right guess and of a wrong one.
const GUESS_WEIGHTS: [u32; 2] = [2000, 1];

/// The pass `loop-look-ahead`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct LoopLookAhead {}

struct Plan {
    recurrence: Recurrence,
    back_edges: Expr,
}

impl FunctionPass for LoopLookAhead {
    fn name(&self) -> &'static str {
        "loop-look-ahead"
    }

    fn run(&self, func: &mut Function, cx: &PassContext<'_>) {
        let ctx = cx.ctx;
        if !func.rules(ctx).have_default_floats() {
            return;
        }
        let has_recurrence = |func: &Function, loops: &LoopInfo, this| Recurrence::of(ctx, func, loops, this).is_some();
        let examine = |func: &Function, scev: &mut Scev<'_>, this| plan(cx, func, scev, this);
        let Some(leaves) = Leaves::choose(cx, func, MAX_COST, has_recurrence, examine) else {
            return;
        };
        let mut counts = Vec::new();
        for leaf in &leaves.chosen {
            let mut expander = Expander::new(Cursor::new(func, ctx, Position::End(leaf.preheader)));
            let back_edges = expander.integer(&leaves.scev, leaf.finding.back_edges);
            counts.push(zero_if_few(&mut expander.cursor, ctx, back_edges));
        }
        leaves.close(cx, func);
        for (leaf, count) in leaves.chosen.iter().zip(counts) {
            let body = leaves.loops.header(leaf.this);
            add_property(ctx, func, body, UNROLL_DISABLE, None);
            let header = unroll_with_remainder(ctx, func, &leaves.loops, leaf.this, FACTOR, body, count);
            let latch = func.preds(header).iter().copied().find(|&pred| pred != leaf.preheader);
            let latch = latch.expect("the new loop has a back edge");
            look_ahead(ctx, func, &leaf.finding.recurrence, latch);
        }
        cx.count("recurrences guessed ahead", leaves.chosen.len());
    }
}

fn plan(cx: &PassContext<'_>, func: &Function, scev: &mut Scev<'_>, this: Loop) -> Option<Plan> {
    let loops = scev.loops().clone();
    let body = loops.header(this);
    let time: u32 = func.insts(body).map(|inst| CostModel::new(cx).time(func, inst)).sum();
    if time > MAX_COST || loops.property(cx.ctx, func, this, UNROLL_DISABLE).is_some() {
        return None;
    }
    let trips = scev.trip_count(func, this);
    if trips.greatest.is_some_and(|greatest| greatest < MIN_BACK_EDGES) {
        return None;
    }
    Some(Plan {
        recurrence: Recurrence::of(cx.ctx, func, &loops, this)?,
        back_edges: trips.exact?,
    })
}

/// The back edges that the new loop may take the place of.
fn zero_if_few(cursor: &mut Cursor<'_>, ctx: &Context, back_edges: Value) -> Value {
    let back_edges = cursor.freeze(back_edges);
    let ty = cursor.type_of(back_edges);
    let are_many = cursor.icmp(IntPredicate::Uge, back_edges, ctx.int(ty, MIN_BACK_EDGES.into()));
    cursor.select(are_many, back_edges, ctx.zero(ty))
}

/// Makes the unrolled loop that ends in `latch` go round with the guess, where that is right.
fn look_ahead(ctx: &Context, func: &mut Function, recurrence: &Recurrence, latch: Block) {
    let result = func.phi_value(recurrence.phi, latch);
    let result = result.expect("the new loop leads on to the original");
    let mut cursor = Cursor::new(func, ctx, Position::End(latch));
    let guess = recurrence.guess(ctx, &mut cursor, result, FACTOR);
    // The guess must be the value that was compared.
    let value = cursor.freeze(guess.value);
    let is_right = have_same_bits(&mut cursor, value, result);
    let next = cursor.insert(
        Op::Select,
        Flags::empty(),
        cursor.type_of(result),
        &[is_right, value, result],
    );
    func.set_branch_weights(ctx, next, &GUESS_WEIGHTS);
    set_input(func, guess.phi, latch, next.into());
    select_to_branch(ctx, func, next);
}

fn have_same_bits(cursor: &mut Cursor<'_>, left: Value, right: Value) -> Value {
    let is_single = cursor.type_of(left) == Type::F32;
    let bits = if is_single { Type::I32 } else { Type::I64 };
    let left = cursor.cast(CastOp::Bitcast, left, bits);
    let right = cursor.cast(CastOp::Bitcast, right, bits);
    cursor.icmp(IntPredicate::Eq, left, right)
}

fn set_input(func: &mut Function, phi: Inst, pred: Block, value: Value) {
    let edge = func.edge_between(pred, func.block_of(phi));
    let (_, slot) = func.edge_target(edge.expect("it is a predecessor"));
    func.set_operand(phi, slot, value);
}
