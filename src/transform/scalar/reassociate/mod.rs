//! `reassociate`: reorders a sum so that the term that is ready last is taken in last.
//!
//! ```text
//! a = a + (mix(b, c, d) + x[i]);      =>      a = (a + x[i]) + mix(b, c, d);
//! ```
//!
//! A processor that overlaps instructions then has the rest added up while it waits, which is what bounds the rounds
//! of a hash. The same goes for products, minima, maxima and the bitwise operations. Times are estimated within a
//! block, by the target's costs, and a reduction or a carry that goes round a loop counts as last. Only a tree whose
//! inner results nothing else uses is reordered, and only if it is then done sooner. Its promises not to wrap go, so
//! the pass comes late.
//!
//! Each instruction is visited once, and a tree has a bounded number of terms. In a loop, a term may also leave a
//! recurrence by way of an address or a shift, and the steps of a running sum are added up apart from its start.

mod recurrences;
mod running_sums;

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use crate::analysis::Scratch;
use crate::analysis::cost::CostModel;
use crate::analysis::loops::LoopInfo;
use crate::ir::{BinaryOp, Block, Context, Cursor, Flags, Function, Inst, Intrinsic, Op, Value};
use crate::pass::{FunctionPass, PassContext};
use crate::transform::utils::loops::loops_of;

/// The most terms that are reordered together. They may all be live at once.
const MAX_TERMS: usize = 6;

/// The pass `reassociate`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Reassociate {}

/// For each instruction of the current block, how long after the block's start its result is there.
#[derive(Default)]
struct Times {
    ready: Vec<u32>,
}

impl Times {
    fn of(&self, func: &Function, block: Block, value: Value) -> u32 {
        match value.as_inst() {
            Some(inst) if func.block_of(inst) == block => self.ready[inst.index()],
            _ => 0,
        }
    }
}

/// A leaf of a tree of like operations.
#[derive(Clone, Copy)]
struct Term {
    value: Value,
    /// How many operations lie between it and the result.
    depth: usize,
}

struct Tree {
    terms: SmallVec<[Term; MAX_TERMS]>,
    /// The operations below the root, each before its operands.
    inner: SmallVec<[Inst; MAX_TERMS]>,
}

impl Tree {
    fn under(ctx: &Context, func: &Function, root: Inst) -> Self {
        let mut terms: SmallVec<[Term; MAX_TERMS]> =
            terms_of(func, root).map(|value| Term { value, depth: 1 })[..].into();
        let mut inner = SmallVec::new();
        let mut at = 0;
        while at < terms.len() && terms.len() < MAX_TERMS {
            let Some(inst) = terms[at].value.as_inst().filter(|&inst| is_inner(ctx, func, inst)) else {
                at += 1;
                continue;
            };
            let depth = terms[at].depth + 1;
            let [left, right] = terms_of(func, inst).map(|value| Term { value, depth });
            terms[at] = left;
            terms.insert(at + 1, right);
            inner.push(inst);
        }
        Self { terms, inner }
    }
}

impl FunctionPass for Reassociate {
    fn name(&self) -> &'static str {
        "reassociate"
    }

    fn run(&self, func: &mut Function, cx: &PassContext<'_>) {
        let loops = loops_of(func, cx);
        if let Some(loops) = &loops {
            running_sums::detach(cx, func, loops);
        }
        reorder_trees(cx, func, loops.as_deref());
        if let Some(loops) = loops {
            recurrences::shorten(cx, func, &loops);
        }
    }
}

fn reorder_trees(cx: &PassContext<'_>, func: &mut Function, loops: Option<&LoopInfo>) {
    let mut blocks: Vec<Block> = func
        .insts_unordered()
        .filter(|&inst| is_inner(cx.ctx, func, inst))
        .map(|inst| func.block_of(inst))
        .collect();
    if blocks.is_empty() {
        return;
    }
    blocks.sort_unstable();
    blocks.dedup();
    let mut times = Scratch::<Times>::take();
    times.ready.clear();
    times.ready.resize(func.inst_capacity(), 0);
    for block in blocks {
        // What comes from other blocks goes before the phis, so that a back end can lift its sum out of a loop.
        for phi in func.phis(block) {
            times.ready[phi.index()] = 1;
        }
        let mut next = func.first_non_phi(block);
        while let Some(inst) = next {
            next = func.next_inst(inst);
            let start = func
                .operands(inst)
                .iter()
                .map(|&operand| times.of(func, block, operand))
                .max();
            let step = CostModel::new(cx).time(func, inst);
            times.ready[inst.index()] = start.unwrap_or(0).saturating_add(step);
            if let Some(op) = associative(cx.ctx, func, inst).filter(|_| !is_inner(cx.ctx, func, inst)) {
                reorder(cx, func, loops, &mut times, inst, op, step);
            }
        }
    }
}

/// An operation whose terms may come in any order.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Operation {
    Binary(BinaryOp),
    MinMax(Intrinsic),
}

#[inline]
fn associative(ctx: &Context, func: &Function, inst: Inst) -> Option<Operation> {
    use BinaryOp::*;
    use Intrinsic::*;
    let operation = match func.op(inst) {
        Op::Binary(op @ (Add | Mul | And | Or | Xor)) => Operation::Binary(op),
        Op::Call(..) if func.operands(inst).len() == 3 => match func.intrinsic(ctx, inst)? {
            known @ (SMin | SMax | UMin | UMax) => Operation::MinMax(known),
            _ => return None,
        },
        _ => return None,
    };
    (func.ty(inst).int_width() > Some(1)).then_some(operation)
}

/// The two operands of such an operation that are not its callee.
fn terms_of(func: &Function, inst: Inst) -> [Value; 2] {
    *func.operands(inst).last_chunk().expect("it has two terms")
}

/// Whether an instruction only gives a part of the terms of a later one in its block.
#[inline]
fn is_inner(ctx: &Context, func: &Function, inst: Inst) -> bool {
    let Some((op, site)) = associative(ctx, func, inst).and_then(|op| Some((op, func.single_use(inst)?))) else {
        return false;
    };
    associative(ctx, func, site.user) == Some(op)
        && func.block_of(site.user) == func.block_of(inst)
        && func.comes_before(inst, site.user)
}

/// Whether a sum is compared with one of its two operands. A back end takes the outcome from the addition's flags.
fn has_carry_test(func: &Function, sum: Inst) -> bool {
    let is_term = |operand: &Value| func.operands(sum).contains(operand);
    func.users(sum)
        .any(|user| matches!(func.op(user), Op::ICmp(_)) && func.operands(user).iter().any(is_term))
}

/// The term that a loop computes from an earlier `root`, if there is just one: a reduction, or a carry.
fn recurring_term(func: &Function, loops: &LoopInfo, root: Inst, terms: &[Term]) -> Option<Value> {
    let this = loops.loop_of(func.block_of(root))?;
    let mut recurring = None;
    for term in terms {
        if loops.depends_on(func, this, term.value, root)? && recurring.replace(term.value).is_some() {
            return None;
        }
    }
    recurring
}

/// Reorders the tree that ends in `root`, whose operations each take `step`, if it is then done sooner.
fn reorder(
    cx: &PassContext<'_>,
    func: &mut Function,
    loops: Option<&LoopInfo>,
    times: &mut Times,
    root: Inst,
    op: Operation,
    step: u32,
) {
    let Tree { mut terms, inner } = Tree::under(cx.ctx, func, root);
    if inner.is_empty() || has_carry_test(func, root) {
        return;
    }
    let block = func.block_of(root);
    let ready = |term: &Term| times.of(func, block, term.value);
    let recurring = loops.and_then(|loops| recurring_term(func, loops, root, &terms));
    let is_reduction = |term: &Term| Some(term.value) == recurring;
    // A constant goes at the very end, where a back end wants it, to fold it into an address.
    terms.sort_by_key(|term| (term.value.is_constant(), is_reduction(term), ready(term)));
    let done = terms[1..].iter().fold(ready(&terms[0]), |time, term| {
        time.max(ready(term)).saturating_add(step)
    });
    let is_sooner = match terms.iter().rposition(is_reduction) {
        // What bounds a loop is the way from its phi round to the next value.
        Some(position) => terms.len() - position < terms[position].depth,
        None => done < times.ready[root.index()],
    };
    if !is_sooner {
        return;
    }
    // No part of an unsigned sum wraps unless the whole does, and no part of a disjoint union overlaps.
    let kept = if op == Operation::Binary(BinaryOp::Mul) {
        Flags::empty()
    } else {
        Flags::NUW | Flags::DISJOINT
    };
    let flags = inner
        .iter()
        .fold(func.flags(root) & kept, |flags, &inst| flags & func.flags(inst));
    let mut cursor = Cursor::before(func, cx.ctx, root);
    let mut whole = terms[0].value;
    for term in &terms[1..] {
        whole = match op {
            Operation::Binary(op) => cursor.binary_with(op, flags, whole, term.value),
            Operation::MinMax(known) => cursor
                .intrinsic(known, cursor.type_of(whole), &[whole, term.value])
                .into(),
        };
    }
    // The root takes the place of the last of these, and so keeps its name and its users.
    let last = whole.as_inst().expect("a tree has two terms");
    let operands = SmallVec::<[Value; 3]>::from(func.operands(last));
    func.rewrite(root, func.op(last), func.flags(last), &operands);
    func.erase(last);
    for inst in inner {
        func.erase(inst);
    }
    times.ready.resize(func.inst_capacity(), 0);
    times.ready[root.index()] = done;
    cx.count("trees reordered", 1);
}
