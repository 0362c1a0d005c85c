//! `reassociate`: reorders a sum so that the term that is ready last is taken in last.
//!
//! ```text
//! a = a + (mix(b, c, d) + x[i]);      =>      a = (a + x[i]) + mix(b, c, d);
//! ```
//!
//! A processor that overlaps instructions then has the rest added up while it waits, which is what bounds the rounds
//! of a hash. The same goes for products and the bitwise operations. Times are estimated within a block, by the
//! target's costs, and a total that a loop carries counts as last. Only a tree whose inner results nothing else uses
//! is reordered, and only if it is then done sooner. Its promises not to wrap go, so the pass comes late.
//!
//! Each instruction is visited once, and a tree has a bounded number of terms.

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use crate::analysis::Scratch;
use crate::ir::{BinaryOp, Block, Cursor, Flags, Function, Inst, Op, Value};
use crate::pass::{FunctionPass, PassContext};

/// The most terms that are reordered together. They may all be live at once.
const MAX_TERMS: usize = 6;
/// The most edges of a phi that may be a loop's total.
const MAX_EDGES: usize = 4;

/// The pass `reassociate`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Reassociate {}

/// For each instruction of the current block, how long after the block's start its result is there.
#[derive(Default)]
struct Times(Vec<u32>);

impl Times {
    fn of(&self, func: &Function, block: Block, value: Value) -> u32 {
        value
            .as_inst()
            .filter(|&inst| func.block_of(inst) == block)
            .map_or(0, |inst| self.0[inst.index()])
    }
}

impl FunctionPass for Reassociate {
    fn name(&self) -> &'static str {
        "reassociate"
    }

    fn run(&self, func: &mut Function, cx: &PassContext<'_>) {
        let mut blocks: Vec<Block> = func
            .insts_unordered()
            .filter(|&inst| is_inner(func, inst))
            .map(|inst| func.block_of(inst))
            .collect();
        if blocks.is_empty() {
            return;
        }
        blocks.sort_unstable();
        blocks.dedup();
        let mut times = Scratch::<Times>::take();
        times.0.clear();
        times.0.resize(func.inst_capacity(), 0);
        for block in blocks {
            // What comes from other blocks goes before the phis, so that a back end can lift its sum out of a loop.
            func.phis(block).for_each(|phi| times.0[phi.index()] = 1);
            let mut next = func.first_non_phi(block);
            while let Some(inst) = next {
                next = func.next_inst(inst);
                let start = func
                    .operands(inst)
                    .iter()
                    .map(|&operand| times.of(func, block, operand))
                    .max();
                let step = cx.target.cost(cx.ctx, func, inst);
                times.0[inst.index()] = start.unwrap_or(0).saturating_add(step);
                if let Some(op) = associative(func, inst).filter(|_| !is_inner(func, inst)) {
                    reorder(func, cx, &mut times, inst, op, step);
                }
            }
        }
    }
}

/// The operation of an instruction whose terms may come in any order.
#[inline]
fn associative(func: &Function, inst: Inst) -> Option<BinaryOp> {
    use BinaryOp::*;
    let Op::Binary(op @ (Add | Mul | And | Or | Xor)) = func.op(inst) else {
        return None;
    };
    (func.ty(inst).int_width() > Some(1)).then_some(op)
}

/// Whether an instruction only gives a part of the terms of a later one in its block.
#[inline]
fn is_inner(func: &Function, inst: Inst) -> bool {
    let Some((op, site)) = associative(func, inst).and_then(|op| Some((op, func.single_use(inst)?))) else {
        return false;
    };
    associative(func, site.user) == Some(op)
        && func.block_of(site.user) == func.block_of(inst)
        && func.comes_before(inst, site.user)
}

/// Reorders the tree that ends in `root`, whose operations each take `step`, if it is then done sooner.
fn reorder(func: &mut Function, cx: &PassContext<'_>, times: &mut Times, root: Inst, op: BinaryOp, step: u32) {
    // Each term, with the operations between it and the result.
    let mut terms: SmallVec<[(Value, u32); MAX_TERMS]> = func.operands(root).iter().map(|&term| (term, 1)).collect();
    let mut inner = SmallVec::<[Inst; MAX_TERMS]>::new();
    let opens = |(at, term): (usize, &(Value, u32))| Some((at, term.0.as_inst().filter(|&it| is_inner(func, it))?));
    while let Some((at, inst)) = terms
        .iter()
        .enumerate()
        .find_map(opens)
        .filter(|_| terms.len() < MAX_TERMS)
    {
        terms[at] = (func.operand(inst, 0), terms[at].1 + 1);
        terms.insert(at + 1, (func.operand(inst, 1), terms[at].1));
        inner.push(inst);
    }
    let (block, now) = (func.block_of(root), times.0[root.index()]);
    let is_total = |term| match func.definition(term) {
        Some((Op::Phi, inputs)) => inputs.len() <= MAX_EDGES && inputs.contains(&root.into()),
        _ => false,
    };
    // A constant goes at the very end, where a back end wants it, to fold it into an address.
    terms.sort_by_key(|&(term, _)| (term.is_constant(), is_total(term), times.of(func, block, term)));
    let taking_in = |time: u32, term: &(Value, u32)| time.max(times.of(func, block, term.0)).saturating_add(step);
    let done = terms[1..].iter().fold(times.of(func, block, terms[0].0), taking_in);
    let (last, total) = (
        terms[terms.len() - 1].0,
        terms.iter().rposition(|term| is_total(term.0)),
    );
    if total.map_or(done >= now, |at| terms[at].1 as usize <= terms.len() - at) {
        return;
    }
    // No part of an unsigned sum wraps unless the whole does, and no part of a disjoint union overlaps.
    let kept = if op == BinaryOp::Mul {
        Flags::empty()
    } else {
        Flags::NUW | Flags::DISJOINT
    };
    let flags = inner
        .iter()
        .fold(func.flags(root) & kept, |flags, &inst| flags & func.flags(inst));
    let mut cursor = Cursor::before(func, cx.ctx, root);
    let rest = terms[1..terms.len() - 1]
        .iter()
        .fold(terms[0].0, |sum, term| cursor.binary_with(op, flags, sum, term.0));
    func.rewrite(root, Op::Binary(op), flags, &[rest, last]);
    inner.into_iter().for_each(|inst| func.erase(inst));
    times.0.resize(func.inst_capacity(), 0);
    times.0[root.index()] = done;
    cx.count("trees reordered", 1);
}
