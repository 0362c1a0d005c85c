//! Memory SSA: all of memory as one variable, which every write defines anew, with a phi where versions meet.
//!
//! Only the writes are stored, in order for each block, with a link from each block to the nearest dominator that has
//! a write or a phi. The version that any instruction sees follows from its position. So reads may come, go and move
//! without notice, and no lists of uses need repair; a pass reports only the writes that it removes, adds or moves.
//! After a change to the edges, build it again.
//!
//! Memory dependence is asked of it, and of the parts beside it:
//!
//! | Question | Ask |
//! |---|---|
//! | Which write may this load see? | [`MemorySsa::clobber`] |
//! | What would this load give? | [`MemorySsa::available_value`], or on each way into a join [`IncomingValues`] |
//! | Is this memory as it was there? | [`MemorySsa::is_unchanged`], [`MemorySsa::is_redundant_store`] |
//! | Who reads what this writes, before it is overwritten? | [`MemorySsa::next_reader`] |
//! | What does this loop touch? | [`LoopMemory`] |
//! | What is this address called before that phi? | [`Place::translate`] |
//!
//! Each search has a budget, and gives the safe answer once it is spent. A pass that rewrites the graph as it walks it
//! uses [`OnlineMemorySsa`], which has the same search.

mod available;
mod clobber;
mod in_loops;
mod incoming;
mod online;
mod place;
mod readers;
mod walk;

use std::cell::RefCell;
use std::fmt::Write;
use std::ops::Range;
use std::rc::Rc;

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

pub use available::Available;
pub use in_loops::{LoopClobber, LoopMemory};
pub use incoming::{Incoming, IncomingValues, Join, Visit};
pub use online::OnlineMemorySsa;
pub use place::Place;
pub use readers::plain_write;

use self::clobber::Clobbers;
use super::alias::{AliasAnalysis, describe_access};
use super::dominators::{DomTree, Frontiers};
use super::{Analyses, Analysis, Dependence, Scratch};
use crate::ir::{Block, Context, Function, Inst, Intrinsic, Op};
use crate::text::Names;

/// A version of memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum MemoryAccess {
    /// Memory as the function finds it.
    LiveOnEntry,
    /// Memory as this write leaves it.
    Def(Inst),
    /// Memory at the start of this block: that at the [end](MemorySsa::at_end) of whichever predecessor ran.
    Phi(Block),
}

#[derive(Clone, Debug, Default)]
struct BlockState {
    /// Its writes, in the pool.
    defs: Range<u32>,
    has_phi: bool,
    /// Whether it has or has had a write or a phi. All blocks in the dominance frontier of such a block have phis.
    is_stop: bool,
    /// The nearest strict dominator that is a stop.
    above: Option<Block>,
}

/// The versions of memory in one function. See the [module](self).
#[derive(Debug)]
pub struct MemorySsa {
    dom: Rc<DomTree>,
    blocks: Vec<BlockState>,
    pool: Vec<Inst>,
    clobbers: RefCell<Clobbers>,
}

/// Whether `inst` makes a new version of memory. Hints to the optimiser and `stacksave` do not, though they claim to write.
#[inline]
pub fn is_def(ctx: &Context, func: &Function, inst: Inst) -> bool {
    use Intrinsic::{Assume, NoAliasScopeDecl, SideEffect, StackSave};
    match func.op(inst) {
        Op::Store(_) => true,
        op if !op.may_touch_memory() => false,
        _ => {
            func.effects(ctx, inst).memory.writes()
                && !matches!(
                    func.intrinsic(ctx, inst),
                    Some(Assume | NoAliasScopeDecl | SideEffect | StackSave)
                )
        }
    }
}

impl MemorySsa {
    /// Builds it for the reachable blocks. A pass that will report changes [takes](Analyses::take) it from the cache.
    pub fn new(ctx: &Context, func: &Function, dom: Rc<DomTree>) -> Self {
        let mut blocks = vec![BlockState::default(); func.block_capacity()];
        let mut pool = Vec::new();
        for &block in dom.preorder() {
            let start = pool.len() as u32;
            pool.extend(func.body(block).filter(|&inst| is_def(ctx, func, inst)));
            blocks[block.index()].defs = start..pool.len() as u32;
        }
        let mut frontiers = Scratch::<Frontiers>::take();
        frontiers.reset(func, &dom);
        frontiers.iterated(func, &dom, pool.iter().map(|&def| func.block_of(def)), |block| {
            blocks[block.index()].has_phi = true;
            true
        });
        for &block in dom.preorder() {
            let nearest = |parent: Block| {
                if blocks[parent.index()].is_stop {
                    Some(parent)
                } else {
                    blocks[parent.index()].above
                }
            };
            let above = dom.idom(block).and_then(nearest);
            let state = &mut blocks[block.index()];
            state.above = above;
            state.is_stop = state.has_phi || !state.defs.is_empty();
        }
        Self {
            dom,
            blocks,
            pool,
            clobbers: RefCell::default(),
        }
    }

    /// The writes of a block, in order.
    pub fn defs(&self, block: Block) -> &[Inst] {
        let range = &self.blocks[block.index()].defs;
        &self.pool[range.start as usize..range.end as usize]
    }

    /// The writes that come before `inst` in its block.
    pub fn defs_before(&self, func: &Function, inst: Inst) -> &[Inst] {
        let defs = self.defs(func.block_of(inst));
        &defs[..defs.partition_point(|&def| func.comes_before(def, inst))]
    }

    /// Whether versions meet at the start of a block. After removals they may all be the same.
    pub fn has_phi(&self, block: Block) -> bool {
        self.blocks[block.index()].has_phi
    }

    /// The version at the start of a block.
    pub fn at_start(&self, mut block: Block) -> MemoryAccess {
        while !self.has_phi(block) {
            let Some(above) = self.blocks[block.index()].above else {
                return MemoryAccess::LiveOnEntry;
            };
            if let Some(&def) = self.defs(above).last() {
                return MemoryAccess::Def(def);
            }
            block = above;
        }
        MemoryAccess::Phi(block)
    }

    /// The version at the end of a block.
    pub fn at_end(&self, block: Block) -> MemoryAccess {
        self.defs(block)
            .last()
            .map_or_else(|| self.at_start(block), |&def| MemoryAccess::Def(def))
    }

    /// The version just before any instruction.
    pub fn defining_access(&self, func: &Function, inst: Inst) -> MemoryAccess {
        let last = self.defs_before(func, inst).last();
        last.map_or_else(|| self.at_start(func.block_of(inst)), |&def| MemoryAccess::Def(def))
    }

    /// The block in which a version is made.
    pub fn block_of(&self, func: &Function, access: MemoryAccess) -> Block {
        match access {
            MemoryAccess::LiveOnEntry => func.entry(),
            MemoryAccess::Def(def) => func.block_of(def),
            MemoryAccess::Phi(block) => block,
        }
    }

    /// Reports that `inst` is about to be erased or moved. It must still be in its place.
    pub fn removing(&mut self, func: &Function, inst: Inst) {
        let (block, index) = (func.block_of(inst), self.defs_before(func, inst).len());
        if self.defs(block).get(index) != Some(&inst) {
            return;
        }
        self.clobbers.take();
        // Close the gap from the nearer end, so that taking a block's writes off one by one is linear.
        let range = &mut self.blocks[block.index()].defs;
        let defs = &mut self.pool[range.start as usize..range.end as usize];
        if 2 * index < defs.len() {
            defs[..=index].rotate_right(1);
            range.start += 1;
        } else {
            defs[index..].rotate_left(1);
            range.end -= 1;
        }
    }

    /// Reports that `inst` has been inserted, or has reached its new place after [`Self::removing`].
    pub fn moved(&mut self, ctx: &Context, func: &Function, inst: Inst) {
        let block = func.block_of(inst);
        if !is_def(ctx, func, inst) || !self.dom.is_reachable(block) {
            return;
        }
        self.clobbers.take();
        let index = self.defs_before(func, inst).len();
        let range = &mut self.blocks[block.index()].defs;
        let len = range.len();
        if range.end as usize != self.pool.len() {
            self.pool.extend_from_within(range.start as usize..range.end as usize);
        }
        let start = self.pool.len() - len;
        self.pool.insert(start + index, inst);
        *range = start as u32..self.pool.len() as u32;
        self.make_stop(func, block);
    }

    /// Links the blocks below `first` to it, and adds the phis that a write in it needs. Other stops end the search, as
    /// their own frontiers have phis already.
    fn make_stop(&mut self, func: &Function, first: Block) {
        let mut pending: SmallVec<[Block; 4]> = smallvec::smallvec![first];
        while let Some(root) = pending.pop() {
            if std::mem::replace(&mut self.blocks[root.index()].is_stop, true) {
                continue;
            }
            let mut rest = self.dom.subtree(root);
            while let Some(&block) = rest.first() {
                if block != root {
                    self.blocks[block.index()].above = Some(root);
                    if self.blocks[block.index()].is_stop {
                        rest = &rest[self.dom.interval(block).len()..];
                        continue;
                    }
                }
                rest = &rest[1..];
                for &succ in func
                    .succs(block)
                    .iter()
                    .filter(|&&succ| succ == root || !self.dom.dominates(root, succ))
                {
                    self.blocks[succ.index()].has_phi = true;
                    pending.push(succ);
                }
            }
        }
    }
}

impl Analysis for MemorySsa {
    const DEPENDS_ON: Dependence = Dependence::Memory;

    fn compute(func: &Function, analyses: &Analyses<'_>) -> Self {
        Self::new(analyses.ctx, func, analyses.get(func))
    }

    /// Lists the phis, writes and reads of each block, with versions numbered in the order of the text.
    fn describe(&self, func: &Function, analyses: &Analyses<'_>) -> String {
        let (ctx, alias) = (analyses.ctx, analyses.get::<AliasAnalysis>(func));
        let blocks = || func.blocks().filter(|&block| self.dom.is_reachable(block));
        let versions = blocks().flat_map(|block| {
            let defs = self.defs(block).iter().map(|&def| MemoryAccess::Def(def));
            self.has_phi(block)
                .then_some(MemoryAccess::Phi(block))
                .into_iter()
                .chain(defs)
        });
        let numbers: FxHashMap<_, _> = versions.zip(1..).collect();
        let name = |access| {
            numbers
                .get(&access)
                .map_or("entry".to_owned(), |number: &u32| number.to_string())
        };
        let (names, mut text) = (Names::new(ctx, func), String::new());
        for block in blocks() {
            let _ = writeln!(text, "{}:", names.block(block).trim_start_matches('%'));
            if self.has_phi(block) {
                let preds = func.preds(block).iter().filter(|&&pred| self.dom.is_reachable(pred));
                let mut operands: Vec<_> = preds.map(|&pred| name(self.at_end(pred))).collect();
                operands.sort();
                let _ = writeln!(
                    text,
                    "  {} = phi({})",
                    name(MemoryAccess::Phi(block)),
                    operands.join(", ")
                );
            }
            for inst in func.body(block) {
                let is_def = is_def(ctx, func, inst);
                if !is_def && !func.effects(ctx, inst).memory.reads() {
                    continue;
                }
                let (before, what) = (
                    name(self.defining_access(func, inst)),
                    describe_access(ctx, func, &names, inst),
                );
                let _ = match is_def {
                    true => writeln!(text, "  {} = def({before}): {what}", name(MemoryAccess::Def(inst))),
                    false => writeln!(
                        text,
                        "  use({before}), clobber {}: {what}",
                        name(self.clobber(ctx, func, &alias, inst))
                    ),
                };
            }
        }
        text
    }
}
