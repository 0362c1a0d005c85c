//! Dominator and post-dominator trees as cached analyses, and the frontiers that follow from them.

use std::collections::BinaryHeap;

use cranelift_entity::EntityRef;

use super::{Analyses, Analysis, Dependence};
use crate::ir::{Block, Function};
pub use crate::ir::{DomTree, PostDomTree};
use crate::text::Names;

impl Analysis for DomTree {
    const DEPENDS_ON: Dependence = Dependence::Cfg;

    fn compute(func: &Function, _: &Analyses<'_>) -> Self {
        Self::new(func)
    }

    fn keep(self) -> Option<Box<dyn std::any::Any + Send>> {
        // That of one block is quicker to make again.
        (self.preorder().len() > 1).then(|| Box::new(self) as _)
    }

    fn describe(&self, func: &Function, analyses: &Analyses<'_>) -> String {
        describe_tree(func, analyses, |block| {
            self.idom(block).ok_or(if self.is_reachable(block) {
                "entry"
            } else {
                "unreachable"
            })
        })
    }
}

impl Analysis for PostDomTree {
    const DEPENDS_ON: Dependence = Dependence::Cfg;

    fn compute(func: &Function, _: &Analyses<'_>) -> Self {
        Self::new(func)
    }

    fn describe(&self, func: &Function, analyses: &Analyses<'_>) -> String {
        describe_tree(func, analyses, |block| self.ipdom(block).ok_or("exit"))
    }
}

/// A line for each block, with its parent or the reason that it has none.
fn describe_tree(
    func: &Function,
    analyses: &Analyses<'_>,
    parent: impl Fn(Block) -> Result<Block, &'static str>,
) -> String {
    let names = Names::new(analyses.ctx, func);
    let parent = |block| parent(block).map_or_else(str::to_owned, |parent| names.block(parent));
    func.blocks()
        .map(|block| format!("{}: {}\n", names.block(block), parent(block)))
        .collect()
}

/// Finds iterated dominance frontiers: the blocks where definitions made in given blocks meet others.
///
/// The frontier of each block is not stored, as that can take quadratic space. A query walks down the tree from each
/// definition, and skips every subtree that no edge leaves for a block as shallow as the definition.
#[derive(Debug, Default)]
pub struct Frontiers {
    /// For each block, the least depth of the target of any edge from its subtree that is not an edge of the tree.
    reach: Vec<u32>,
    marks: Vec<Marks>,
    query: u32,
    roots: BinaryHeap<(u32, Block)>,
}

/// The last query that walked a block, and the last that found it.
#[derive(Clone, Copy, Debug, Default)]
struct Marks {
    walked: u32,
    found: u32,
}

impl Frontiers {
    /// Prepares for queries on `func`, reusing the memory.
    pub fn reset(&mut self, func: &Function, dom: &DomTree) {
        self.reach.clear();
        self.reach.resize(func.block_capacity(), u32::MAX);
        self.marks.clear();
        self.marks.resize(func.block_capacity(), Marks::default());
        self.query = 0;
        for &block in dom.preorder().iter().rev() {
            let joins = func.succs(block).iter().filter(|&&succ| dom.idom(succ) != Some(block));
            let reach = joins.fold(self.reach[block.index()], |reach, &succ| reach.min(dom.depth(succ)));
            self.reach[block.index()] = reach;
            if let Some(parent) = dom.idom(block) {
                self.reach[parent.index()] = self.reach[parent.index()].min(reach);
            }
        }
    }

    /// Calls `found` once for each block in the iterated frontier of `definitions`. Where it answers false, as for a
    /// block in which the variable is dead, that block does not count as a further definition.
    pub fn iterated(
        &mut self,
        func: &Function,
        dom: &DomTree,
        definitions: impl IntoIterator<Item = Block>,
        found: impl FnMut(Block) -> bool,
    ) {
        self.iterated_where(func, dom, definitions, |_| true, found);
    }

    /// As [`Self::iterated`], but it neither finds nor looks below a block on entry to which the variable cannot be live.
    pub fn iterated_where(
        &mut self,
        func: &Function,
        dom: &DomTree,
        definitions: impl IntoIterator<Item = Block>,
        may_be_live: impl Fn(Block) -> bool,
        mut found: impl FnMut(Block) -> bool,
    ) {
        self.query += 1;
        self.roots
            .extend(definitions.into_iter().map(|block| (dom.depth(block), block)));
        while let Some((depth, root)) = self.roots.pop() {
            let mut rest = dom.subtree(root);
            while let Some(&block) = rest.first() {
                if self.reach[block.index()] > depth
                    || self.marks[block.index()].walked == self.query
                    || block != root && !may_be_live(block)
                {
                    rest = &rest[dom.interval(block).len()..];
                    continue;
                }
                self.marks[block.index()].walked = self.query;
                rest = &rest[1..];
                for &succ in func.succs(block) {
                    let is_new =
                        dom.depth(succ) <= depth && self.marks[succ.index()].found != self.query && may_be_live(succ);
                    if is_new {
                        self.marks[succ.index()].found = self.query;
                        if found(succ) {
                            self.roots.push((dom.depth(succ), succ));
                        }
                    }
                }
            }
        }
    }
}
