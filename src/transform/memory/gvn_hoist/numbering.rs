//! Value numbers, as an index of the instructions that might be equal.
//!
//! The numbering is optimistic: it takes two loads of one address to be equal whatever lies between them, and so their
//! users too. It therefore never needs redoing. Whether two instructions are equal now is decided by [`are_equal`] on
//! their very operands, which become the same as their definitions are merged.

use std::collections::hash_map::Entry;
use std::hash::BuildHasher;

use cranelift_entity::EntityRef;
use foldhash::fast::FixedState;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::analysis::dominators::DomTree;
use crate::ir::{Block, Context, Function, Inst, Intrinsic, Op, Value};

/// The instructions of one number that are tried in one block.
const MAX_TRIED: usize = 8;
const NONE: u32 = u32::MAX;

#[derive(Default)]
pub(super) struct Numbering {
    /// For each instruction, the index of the first that has its number; `NONE` if it has none.
    numbers: Vec<u32>,
    /// For each number, whether it occurs in more than one block.
    is_shared: Vec<bool>,
    /// The first and last link of each shared number in each block.
    chains: FxHashMap<(Block, u32), (u32, u32)>,
    /// An instruction, which may since have left the block, and the next link.
    links: Vec<(Inst, u32)>,
}

/// The operation that gives the same result with the first two operands exchanged, and the position of the first.
fn mirrored(ctx: &Context, func: &Function, inst: Inst) -> Option<(Op, usize)> {
    match func.op(inst) {
        op @ Op::Binary(binary) if binary.is_commutative() => Some((op, 0)),
        Op::ICmp(predicate) => Some((Op::ICmp(predicate.swapped()), 0)),
        Op::FCmp(predicate) => Some((Op::FCmp(predicate.swapped()), 0)),
        op @ Op::Call(..) if func.intrinsic(ctx, inst).is_some_and(Intrinsic::is_commutative) => Some((op, 1)),
        _ => None,
    }
}

/// Whether one instruction can stand for both, given the same memory.
pub(super) fn are_equal(ctx: &Context, func: &Function, a: Inst, b: Inst) -> bool {
    let (left, right) = (func.operands(a), func.operands(b));
    if func.ty(a) != func.ty(b) || left.len() != right.len() {
        return false;
    }
    // A call site can promise less than its twin, and would then move by other rules.
    let can_merge = || func.merged_op(ctx, a, b).is_some() && func.effects(ctx, a) == func.effects(ctx, b);
    left == right && can_merge()
        || mirrored(ctx, func, a).is_some_and(|(op, first)| {
            let mut exchanged = SmallVec::<[Value; 4]>::from_slice(left);
            exchanged.swap(first, first + 1);
            *exchanged == *right
                && if let Op::Call(..) = op {
                    can_merge()
                } else {
                    op == func.op(b)
                }
        })
}

impl Numbering {
    /// Numbers the reachable instructions. False if no number occurs in two blocks.
    pub fn build(&mut self, ctx: &Context, func: &Function, dom: &DomTree) -> bool {
        self.numbers.clear();
        self.numbers.resize(func.inst_capacity(), NONE);
        self.is_shared.clear();
        self.is_shared.resize(func.inst_capacity(), false);
        let mut firsts = FxHashMap::with_capacity_and_hasher(func.inst_count(), Default::default());
        let mut repeats = 0;
        for &block in dom.preorder() {
            for inst in func.body(block) {
                let Some(hash) = self.hash(ctx, func, inst) else {
                    continue;
                };
                let first: Inst = *firsts.entry(hash).or_insert(inst);
                self.numbers[inst.index()] = first.as_u32();
                if func.block_of(first) != block {
                    self.is_shared[first.index()] = true;
                    repeats += 1;
                }
            }
        }
        self.links.clear();
        self.chains = FxHashMap::with_capacity_and_hasher(2 * repeats, Default::default());
        if repeats > 0 {
            for inst in dom.preorder().iter().flat_map(|&block| func.body(block)) {
                if self.is_shared(inst) {
                    self.append(func.block_of(inst), inst);
                }
            }
        }
        repeats > 0
    }

    /// A hash of the operation and of its operands' numbers, the same for either order where that does not matter.
    fn hash(&self, ctx: &Context, func: &Function, inst: Inst) -> Option<u64> {
        // Accesses may differ in alignment, and calls in their attributes.
        let kind = |op: Op| match op {
            Op::Binary(binary) => 1 << 32 | binary as u64,
            Op::Cast(cast) => 2 << 32 | cast as u64,
            Op::ICmp(predicate) => 3 << 32 | predicate as u64,
            Op::FCmp(predicate) => 4 << 32 | predicate as u64,
            Op::PtrAdd { scale } => 5 << 32 | u64::from(scale),
            _ => FixedState::default().hash_one(std::mem::discriminant(&op)),
        };
        let (op, operands) = (func.op(inst), func.operands(inst));
        if !op.is_pure() && !matches!(op, Op::Load(_) | Op::Store(_) | Op::Call(..)) {
            return None;
        }
        let number = |value: Value| match value.as_inst().map(|inst| self.numbers[inst.index()]) {
            None | Some(NONE) => value.bits(),
            Some(number) => number,
        };
        // Where the first two may change places, the lesser counts as the first.
        let (mut kind_of_op, mut turned_at) = (kind(op), None);
        if let Some((mirror, first)) = mirrored(ctx, func, inst)
            && (number(operands[first + 1]), kind(mirror)) < (number(operands[first]), kind_of_op)
        {
            (kind_of_op, turned_at) = (kind(mirror), Some(first));
        }
        let position = |index: usize| match turned_at {
            Some(first) if index == first => first + 1,
            Some(first) if index == first + 1 => first,
            _ => index,
        };
        let start = FixedState::default().hash_one((kind_of_op, func.ty(inst)));
        let mix = |hash: u64, index| FixedState::default().hash_one((hash, number(operands[position(index)])));
        Some((0..operands.len()).fold(start, mix))
    }

    /// Whether another block has had an instruction with the number of `inst`.
    pub fn is_shared(&self, inst: Inst) -> bool {
        self.is_shared
            .get(self.numbers[inst.index()] as usize)
            .is_some_and(|&shared| shared)
    }

    /// Records that `inst` is now the last of its number in `block`.
    pub fn append(&mut self, block: Block, inst: Inst) {
        let link = self.links.len() as u32;
        self.links.push((inst, NONE));
        match self.chains.entry((block, self.numbers[inst.index()])) {
            Entry::Occupied(mut chain) if chain.get().0 != NONE => {
                self.links[std::mem::replace(&mut chain.get_mut().1, link) as usize].1 = link;
            }
            chain => drop(chain.insert_entry((link, link))),
        }
    }

    /// The first few instructions of `block` that have the number of `inst`, in order.
    pub fn alike<'a>(&'a mut self, func: &'a Function, block: Block, inst: Inst) -> impl Iterator<Item = Inst> + 'a {
        let is_here = move |inst: &Inst| func.contains(*inst) && func.block_of(*inst) == block;
        let links = &self.links;
        let first = self
            .chains
            .get_mut(&(block, self.numbers[inst.index()]))
            .and_then(|(head, _)| {
                while let Some(gone) = links.get(*head as usize).filter(|link| !is_here(&link.0)) {
                    *head = gone.1;
                }
                links.get(*head as usize)
            });
        let chain = std::iter::successors(first, |link| links.get(link.1 as usize));
        chain.take(MAX_TRIED).map(|link| link.0).filter(is_here)
    }
}
