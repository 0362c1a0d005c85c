//! Memory SSA: all of memory as one variable, which every write defines anew, with a phi where versions meet.
//!
//! Only the writes are stored, in order for each block, with a link from each block to the nearest dominator that has
//! a write or a phi. The version that any instruction sees follows from its position. So reads may come, go and move
//! without notice, and no lists of uses need repair; a pass reports only the writes that it removes, adds or moves.
//! After a change to the edges, build it again.
//!
//! The clobber walker goes up from a read to the nearest version that may have changed what it reads. It passes a phi
//! where no write on any path from the phi's dominator does. Each walk has a budget, and answers "here" once it is spent.

use std::cell::RefCell;
use std::fmt::Write;
use std::ops::Range;
use std::rc::Rc;

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::alias::{AliasAnalysis, Location, Query, describe_access};
use super::dominators::{DomTree, Frontiers};
use super::{Analyses, Analysis, Dependence, Scratch};
use crate::ir::{Block, Context, Function, Inst, Intrinsic, Op};
use crate::text::Names;

/// The writes and blocks that one walk may visit.
const WALK_BUDGET: usize = 128;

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

/// The answers so far. They rest on addresses and escapes, which change while the versions of memory stay the same.
#[derive(Debug, Default)]
struct Clobbers {
    /// The count of changes to the function's instructions for which they hold.
    revision: u64,
    known: FxHashMap<Inst, MemoryAccess>,
}

/// Whether `inst` makes a new version of memory. Hints to the optimiser do not, though they claim to write.
#[inline]
pub fn is_def(ctx: &Context, func: &Function, inst: Inst) -> bool {
    use Intrinsic::{Assume, NoAliasScopeDecl, SideEffect};
    match func.op(inst) {
        Op::Store(_) => true,
        op if !op.may_touch_memory() => false,
        _ => {
            func.effects(ctx, inst).memory.writes()
                && !matches!(func.intrinsic(ctx, inst), Some(Assume | NoAliasScopeDecl | SideEffect))
        }
    }
}

impl MemorySsa {
    /// Builds it for the reachable blocks. A pass that will report changes makes its own rather than share the cache's.
    pub fn new(ctx: &Context, func: &Function, dom: Rc<DomTree>) -> Self {
        let (mut blocks, mut pool) = (vec![BlockState::default(); func.block_capacity()], Vec::new());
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
            (state.above, state.is_stop) = (above, state.has_phi || !state.defs.is_empty());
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

    /// The nearest version above `inst` that may have changed memory which it accesses. The version dominates `inst`,
    /// and no write after it on any path to `inst` matters. The answer is cached until the function changes.
    pub fn clobber(&self, ctx: &Context, func: &Function, alias: &AliasAnalysis, inst: Inst) -> MemoryAccess {
        let walk = || Walk::new(self, ctx, func, alias, &|query, def| query.must_precede(def, inst)).run(inst, None);
        let (mut clobbers, revision) = (self.clobbers.borrow_mut(), func.revision().insts);
        if clobbers.revision != revision {
            *clobbers = Clobbers {
                revision,
                ..Clobbers::default()
            };
        }
        *clobbers
            .known
            .entry(inst)
            .or_insert_with(|| walk().unwrap_or(MemoryAccess::LiveOnEntry))
    }

    /// The nearest version above `at` that may have changed `location`, whose pointer must exist at `at`.
    pub fn clobber_of(
        &self,
        ctx: &Context,
        func: &Function,
        alias: &AliasAnalysis,
        location: Location,
        at: Inst,
    ) -> MemoryAccess {
        let writes = |query: Query<'_>, def| query.mod_ref(def, location).writes();
        Walk::new(self, ctx, func, alias, &writes)
            .run(at, None)
            .unwrap_or(MemoryAccess::LiveOnEntry)
    }

    /// As [`Self::clobber`], but looking no further than the end of `top`, which dominates `inst`.
    pub fn clobber_below(
        &self,
        ctx: &Context,
        func: &Function,
        alias: &AliasAnalysis,
        inst: Inst,
        top: Block,
    ) -> Option<MemoryAccess> {
        Walk::new(self, ctx, func, alias, &|query, def| query.must_precede(def, inst)).run(inst, Some(top))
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

/// One search for a clobber.
struct Walk<'a> {
    ssa: &'a MemorySsa,
    ctx: &'a Context,
    func: &'a Function,
    alias: &'a AliasAnalysis,
    matters: &'a dyn Fn(Query<'_>, Inst) -> bool,
    spent: usize,
}

impl<'a> Walk<'a> {
    fn new(
        ssa: &'a MemorySsa,
        ctx: &'a Context,
        func: &'a Function,
        alias: &'a AliasAnalysis,
        matters: &'a dyn Fn(Query<'_>, Inst) -> bool,
    ) -> Self {
        Self {
            ssa,
            ctx,
            func,
            alias,
            matters,
            spent: 0,
        }
    }

    /// False once the budget is gone.
    fn spend(&mut self, steps: usize) -> bool {
        self.spent += steps;
        self.spent <= WALK_BUDGET
    }

    fn last_clobber(&mut self, query: Query<'_>, defs: &[Inst]) -> Option<Inst> {
        defs.iter()
            .rev()
            .copied()
            .find(|&def| !self.spend(1) || (self.matters)(query, def))
    }

    /// The clobber above `from`; none if the walk reaches the end of `top`, or the entry.
    fn run(mut self, from: Inst, top: Option<Block>) -> Option<MemoryAccess> {
        let ssa = self.ssa;
        let (mut block, mut defs) = (self.func.block_of(from), ssa.defs_before(self.func, from));
        while !top.is_some_and(|top| ssa.dom.dominates(block, top)) {
            if let Some(def) = self.last_clobber(self.alias.query(self.ctx, self.func), defs) {
                return Some(MemoryAccess::Def(def));
            }
            block = match ssa.dom.idom(block).filter(|_| ssa.has_phi(block)) {
                Some(idom) if self.is_clear_between(idom, block) => idom,
                Some(_) => return Some(MemoryAccess::Phi(block)),
                None => ssa.blocks[block.index()].above?,
            };
            defs = ssa.defs(block);
        }
        None
    }

    /// Whether no write matters on any path from the end of `idom` to the start of `join`.
    fn is_clear_between(&mut self, idom: Block, join: Block) -> bool {
        let (ssa, func) = (self.ssa, self.func);
        // A value that both sides share and that is made below `idom` can only have come round a cycle.
        let varies = |inst| !ssa.dom.dominates(func.block_of(inst), idom);
        let query = self.alias.across_iterations(self.ctx, func, &varies);
        let mut seen = SmallVec::<[Block; 16]>::new();
        let mut phis: SmallVec<[Block; 8]> = smallvec::smallvec![join];
        while let Some(phi) = phis.pop() {
            if !self.spend(func.preds(phi).len()) {
                return false;
            }
            for &pred in func.preds(phi).iter().filter(|&&pred| ssa.dom.is_reachable(pred)) {
                let mut next = Some(pred);
                while let Some(block) = next.filter(|block| !ssa.dom.dominates(*block, idom) && !seen.contains(block)) {
                    seen.push(block);
                    if !self.spend(1) || self.last_clobber(query, ssa.defs(block)).is_some() {
                        return false;
                    }
                    next = ssa.blocks[block.index()].above.filter(|_| !ssa.has_phi(block));
                    phis.extend((ssa.has_phi(block) && block != join).then_some(block));
                }
            }
        }
        true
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
