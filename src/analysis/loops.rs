//! Natural loops and how they nest.
//!
//! A loop is a header and the blocks that it dominates which lead back to it. A cycle with several entries is not a
//! loop, so passes leave it alone; [`LoopInfo::is_irreducible`] says whether there is one. The blocks are kept in one
//! order in which each loop is a range, so that memory is linear and membership is O(1) however deep the nest.

use std::ops::Range;

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};
use smallvec::SmallVec;

use super::{Analyses, Analysis, Dependence};
use crate::ir::{Attr, Block, Context, DomTree, Edge, Function, Inst, MdKind, MdNode, MdOperand, Op, Value};
use crate::text::Names;

/// The operands that [`LoopInfo::depends_on`] looks at.
const DEPENDENCE_BUDGET: usize = 144;

/// A loop of one [`LoopInfo`].
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Loop(u32);
entity_impl!(Loop, "loop");

#[derive(Clone, Debug, PartialEq, Eq)]
struct LoopData {
    header: Block,
    parent: Option<Loop>,
    depth: u32,
    innermost: bool,
    range: Range<u32>,
}

/// Where a block lies among the loops.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Place {
    innermost_loop: PackedOption<Loop>,
    /// Its index in [`LoopInfo::order`], or `u32::MAX` if it is in no loop.
    position: u32,
}

/// The loops of a function. Blocks that were added since it was computed are in none.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LoopInfo {
    /// Each comes before the loop around it.
    loops: PrimaryMap<Loop, LoopData>,
    /// Indexed by block.
    places: Vec<Place>,
    order: Vec<Block>,
    irreducible: bool,
}

impl LoopInfo {
    /// Finds the loops of a function.
    pub fn new(func: &Function, dom: &DomTree) -> Self {
        let mut info = Self::default();
        // For each loop, the outermost found so far around it.
        let mut outermost: Vec<Loop> = Vec::new();
        let mut stack = Vec::new();
        for &header in dom.preorder().iter().rev() {
            let retreating = func
                .preds(header)
                .iter()
                .filter(|&&pred| dom.rank(pred) >= dom.rank(header));
            for &pred in retreating {
                if dom.dominates(header, pred) {
                    stack.push(pred);
                } else if dom.is_reachable(pred) {
                    info.irreducible = true;
                }
            }
            if !stack.is_empty() {
                info.add_loop(func, dom, header, &mut stack, &mut outermost);
            }
        }
        info.lay_out(dom);
        info
    }

    /// Adds the loop of `header` by walking back from its latches, which `stack` holds. Its inner loops must have been
    /// added already. Until [`Self::lay_out`], the end of a loop's range is its number of blocks.
    fn add_loop(
        &mut self,
        func: &Function,
        dom: &DomTree,
        header: Block,
        stack: &mut Vec<Block>,
        outermost: &mut Vec<Loop>,
    ) {
        let outside = Place {
            innermost_loop: None.into(),
            position: u32::MAX,
        };
        self.places.resize(func.block_capacity(), outside);
        let this = self.loops.push(LoopData {
            header,
            parent: None,
            depth: 1,
            innermost: true,
            range: 0..1,
        });
        outermost.push(this);
        self.places[header.index()].innermost_loop = this.into();
        while let Some(block) = stack.pop() {
            let (entry, size) = match self.loop_of(block).map(|inner| find(outermost, inner)) {
                Some(inner) if inner == this => continue,
                // An inner loop joins as a whole, and the walk goes on from its header.
                Some(inner) => {
                    outermost[inner.index()] = this;
                    self.loops[inner].parent = Some(this);
                    self.loops[this].innermost = false;
                    (self.header(inner), self.loops[inner].range.end)
                }
                None => {
                    self.places[block.index()].innermost_loop = this.into();
                    (block, 1)
                }
            };
            self.loops[this].range.end += size;
            stack.extend(func.preds(entry).iter().filter(|&&pred| dom.is_reachable(pred)));
        }
    }

    /// Turns each loop's size into its range, and fills the ranges in reverse postorder.
    fn lay_out(&mut self, dom: &DomTree) {
        if self.loops.is_empty() {
            return;
        }
        self.order = dom.reverse_postorder().to_vec();
        let mut next_outside = 0;
        for &block in dom.reverse_postorder() {
            let Some(this) = self.loop_of(block) else { continue };
            // While a loop is being filled, the end of its range is its next free place.
            if self.header(this) == block {
                let size = self.loops[this].range.end;
                let parent = self.parent(this);
                self.loops[this].depth += parent.map_or(0, |parent| self.depth(parent));
                let free = parent.map_or(&mut next_outside, |parent| &mut self.loops[parent].range.end);
                let start = *free;
                *free += size;
                self.loops[this].range = start..start;
            }
            let position = self.loops[this].range.end;
            self.loops[this].range.end += 1;
            self.places[block.index()].position = position;
            self.order[position as usize] = block;
        }
    }

    /// Whether there are no loops.
    pub fn is_empty(&self) -> bool {
        self.loops.is_empty()
    }

    /// How many loops there are.
    pub fn len(&self) -> usize {
        self.loops.len()
    }

    /// Whether some cycle has several entries, and so is no loop.
    pub fn is_irreducible(&self) -> bool {
        self.irreducible
    }

    /// Every loop, each before the loop around it and before any whose header dominates its own.
    pub fn inner_first(&self) -> impl DoubleEndedIterator<Item = Loop> + ExactSizeIterator + use<> {
        self.loops.keys()
    }

    /// The innermost loop that holds a block.
    #[inline]
    pub fn loop_of(&self, block: Block) -> Option<Loop> {
        self.places.get(block.index())?.innermost_loop.expand()
    }

    /// The loop whose header `block` is.
    #[inline]
    pub fn loop_with_header(&self, block: Block) -> Option<Loop> {
        self.loop_of(block).filter(|&this| self.header(this) == block)
    }

    /// The block through which a loop is entered.
    #[inline]
    pub fn header(&self, this: Loop) -> Block {
        self.loops[this].header
    }

    /// The loop just around this one.
    #[inline]
    pub fn parent(&self, this: Loop) -> Option<Loop> {
        self.loops[this].parent
    }

    /// How many loops this one lies in, itself included.
    #[inline]
    pub fn depth(&self, this: Loop) -> u32 {
        self.loops[this].depth
    }

    /// How many loops hold a block.
    #[inline]
    pub fn block_depth(&self, block: Block) -> u32 {
        self.loop_of(block).map_or(0, |this| self.depth(this))
    }

    /// Whether no loop lies inside this one.
    pub fn is_innermost(&self, this: Loop) -> bool {
        self.loops[this].innermost
    }

    /// A loop's blocks with those of its inner loops: the header first, and each after its forward predecessors.
    #[inline]
    pub fn blocks(&self, this: Loop) -> &[Block] {
        let Range { start, end } = self.loops[this].range;
        &self.order[start as usize..end as usize]
    }

    /// The instructions of [those blocks](Self::blocks), without the phis.
    pub fn insts<'a>(&'a self, func: &'a Function, this: Loop) -> impl Iterator<Item = Inst> + 'a {
        self.blocks(this).iter().flat_map(|&block| func.body(block))
    }

    /// Whether a block is in a loop or in one of its inner loops.
    #[inline]
    pub fn contains(&self, this: Loop, block: Block) -> bool {
        self.places
            .get(block.index())
            .is_some_and(|place| self.loops[this].range.contains(&place.position))
    }

    /// Whether one block of a loop comes before another in [`Self::blocks`].
    #[inline]
    pub fn comes_before(&self, first: Block, second: Block) -> bool {
        self.places[first.index()].position < self.places[second.index()].position
    }

    /// Whether `inner` is `outer` or lies inside it.
    #[inline]
    pub fn contains_loop(&self, outer: Loop, inner: Loop) -> bool {
        self.contains(outer, self.header(inner))
    }

    /// Whether a value is defined outside a loop.
    #[inline]
    pub fn is_invariant(&self, func: &Function, this: Loop, value: Value) -> bool {
        value
            .as_inst()
            .is_none_or(|inst| !self.contains(this, func.block_of(inst)))
    }

    /// Whether a loop computes `value` from a result of `source`, of this iteration or an earlier one, through operands
    /// alone. None if the search runs out of its budget.
    pub fn depends_on(&self, func: &Function, this: Loop, value: Value, source: Inst) -> Option<bool> {
        let varying = |value: &Value| value.as_inst().filter(|&it| self.contains(this, func.block_of(it)));
        let mut found: SmallVec<[Inst; 16]> = varying(&value).into_iter().collect();
        let mut visited = 0;
        let mut budget = DEPENDENCE_BUDGET;
        while let Some(&inst) = found.get(visited) {
            if inst == source {
                return Some(true);
            }
            visited += 1;
            budget = budget.checked_sub(func.operands(inst).len())?;
            for operand in func.operands(inst).iter().filter_map(varying) {
                if !found.contains(&operand) {
                    found.push(operand);
                }
            }
        }
        Some(false)
    }

    /// The source of each back edge.
    pub fn latches<'a>(&'a self, func: &'a Function, this: Loop) -> impl Iterator<Item = Block> + 'a {
        func.preds(self.header(this))
            .iter()
            .copied()
            .filter(move |&pred| self.contains(this, pred))
    }

    /// The source of the back edge, where there is just one.
    pub fn latch(&self, func: &Function, this: Loop) -> Option<Block> {
        only(self.latches(func, this))
    }

    /// The block that the one edge into a loop comes from, where it leads nowhere else.
    pub fn preheader(&self, func: &Function, this: Loop) -> Option<Block> {
        let outside = func
            .preds(self.header(this))
            .iter()
            .copied()
            .filter(|&pred| !self.contains(this, pred));
        only(outside).filter(|&pred| func.op(func.terminator(pred)) == Op::Jump)
    }

    /// The edges that leave a loop.
    pub fn exit_edges<'a>(&'a self, func: &'a Function, this: Loop) -> impl Iterator<Item = Edge> + 'a {
        self.blocks(this).iter().flat_map(move |&from| {
            let leaving = func
                .succs(from)
                .iter()
                .enumerate()
                .filter(move |&(_, &succ)| !self.contains(this, succ));
            leaving.map(move |(index, _)| Edge { from, index })
        })
    }

    /// The blocks that those edges lead to, each once.
    pub fn exit_blocks(&self, func: &Function, this: Loop) -> Vec<Block> {
        let mut exits: Vec<Block> = self
            .exit_edges(func, this)
            .map(|edge| func.succs(edge.from)[edge.index])
            .collect();
        exits.sort_unstable();
        exits.dedup();
        exits
    }

    /// The `!llvm.loop` property with this name, such as `llvm.loop.unroll.disable`, where every latch has it.
    pub fn property<'c>(&self, ctx: &'c Context, func: &Function, this: Loop, name: &str) -> Option<&'c MdNode> {
        let on_latch = |latch| {
            let properties = ctx
                .md(func.attachment(ctx, func.terminator(latch), MdKind::Loop)?)
                .operands();
            let mut nodes = properties.filter_map(MdOperand::as_node).map(|node| ctx.md(node));
            nodes.find(|node| matches!(node.operand(0), MdOperand::String(key) if ctx.bytes(key) == name.as_bytes()))
        };
        self.latches(func, this).map(on_latch).reduce(Option::and)?
    }

    /// Whether it is undefined for a loop to run for ever without a side effect.
    pub fn must_progress(&self, ctx: &Context, func: &Function, this: Loop) -> bool {
        let attrs = func.attrs(ctx);
        attrs.has(Attr::MustProgress)
            || attrs.has(Attr::WillReturn)
            || self.property(ctx, func, this, "llvm.loop.mustprogress").is_some()
    }
}

/// The one item, if there is exactly one.
fn only<T>(mut items: impl Iterator<Item = T>) -> Option<T> {
    let first = items.next()?;
    items.next().is_none().then_some(first)
}

/// The root of a union-find forest, halving the path to it.
fn find(parents: &mut [Loop], mut at: Loop) -> Loop {
    while parents[at.index()] != at {
        parents[at.index()] = parents[parents[at.index()].index()];
        at = parents[at.index()];
    }
    at
}

impl Analysis for LoopInfo {
    const DEPENDS_ON: Dependence = Dependence::Cfg;

    fn compute(func: &Function, analyses: &Analyses<'_>) -> Self {
        Self::new(func, &analyses.get(func))
    }

    fn keep(self) -> Option<Box<dyn std::any::Any + Send>> {
        Some(Box::new(self))
    }

    fn describe(&self, func: &Function, analyses: &Analyses<'_>) -> String {
        let names = Names::new(analyses.ctx, func);
        let list = |blocks: &[Block]| match blocks {
            [] => "none".to_owned(),
            _ => blocks
                .iter()
                .map(|&block| names.block(block))
                .collect::<Vec<_>>()
                .join(" "),
        };
        let line = |this: Loop| {
            format!(
                "loop {}: depth {}, blocks {}, preheader {}, latches {}, exits {}\n",
                names.block(self.header(this)),
                self.depth(this),
                list(self.blocks(this)),
                list(self.preheader(func, this).as_slice()),
                list(&self.latches(func, this).collect::<Vec<_>>()),
                list(&self.exit_blocks(func, this)),
            )
        };
        let irreducible = self.irreducible.then(|| "some cycle has several entries\n".to_owned());
        self.inner_first().rev().map(line).chain(irreducible).collect()
    }
}
