//! Dominator and post-dominator trees, by Semi-NCA (Georgiadis, 2005).
//!
//! They live with the IR because the verifier needs them. Each node has an interval in the tree's preorder, so that
//! a dominance query is two comparisons.

use std::borrow::Cow;

use cranelift_entity::EntityRef;

use super::{Block, Edge, Function, Inst, Op, Use, Value};

const NONE: u32 = u32::MAX;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
struct TreeNode {
    parent: u32,
    depth: u32,
    /// The node is at `first` in the preorder, and its subtree takes `size` places from there.
    first: u32,
    size: u32,
    /// Its place in the graph's reverse postorder.
    rank: u32,
}

const ABSENT: TreeNode = TreeNode {
    parent: NONE,
    depth: 0,
    first: NONE,
    size: 0,
    rank: NONE,
};

#[derive(Clone, PartialEq, Eq, Debug)]
struct Tree {
    nodes: Cow<'static, [TreeNode]>,
    reverse_postorder: Cow<'static, [Block]>,
    /// Children come in reverse postorder, so that in a reducible graph a block follows all its forward predecessors.
    preorder: Cow<'static, [Block]>,
}

/// The tree of a function that has only ever had one block. In C++ and Rust many are such, and this takes no memory.
const LONE_BLOCK: Tree = Tree {
    nodes: Cow::Borrowed(&[TreeNode {
        parent: NONE,
        depth: 0,
        first: 0,
        size: 1,
        rank: 0,
    }]),
    reverse_postorder: Cow::Borrowed(&[Block::FIRST]),
    preorder: Cow::Borrowed(&[Block::FIRST]),
};

/// A node's state during construction. All links are depth-first numbers.
#[derive(Clone, Copy)]
struct Visit {
    block: Block,
    ancestor: u32,
    semi: u32,
    best: u32,
    dominator: u32,
    /// A dominator that may be far up, and how many steps up it is.
    jump: u32,
    jump_length: u32,
}

/// Depth-first numbers on a path that is being compressed.
type Path = smallvec::SmallVec<[u32; 32]>;

impl Tree {
    fn new<'a, P: Iterator<Item = Block>>(
        capacity: usize,
        root: Block,
        succs: impl Fn(Block) -> &'a [Block],
        preds: impl Fn(Block) -> P,
    ) -> Self {
        // Until the tree is laid out, `first` holds the depth-first number.
        let mut nodes = vec![ABSENT; capacity];
        let mut visits = smallvec::SmallVec::<[Visit; 64]>::with_capacity(capacity);
        let mut order = Vec::with_capacity(capacity);
        let mut stack = smallvec::SmallVec::<[_; 32]>::new();
        nodes[root.index()].first = 0;
        visits.push(Visit {
            block: root,
            ancestor: 0,
            semi: 0,
            best: 0,
            dominator: 0,
            jump: 0,
            jump_length: 0,
        });
        stack.push((0, succs(root)));
        while let Some((parent, rest)) = stack.last_mut() {
            // Taking successors from the back puts them in their own order in the reverse postorder.
            let Some((&block, others)) = rest.split_last() else {
                order.push(visits[*parent as usize].block);
                stack.pop();
                continue;
            };
            *rest = others;
            if nodes[block.index()].first == NONE {
                let number = visits.len() as u32;
                nodes[block.index()].first = number;
                visits.push(Visit {
                    block,
                    ancestor: *parent,
                    semi: number,
                    best: number,
                    dominator: *parent,
                    jump: 0,
                    jump_length: 0,
                });
                stack.push((number, succs(block)));
            }
        }
        order.reverse();

        let visits = &mut visits[..];
        let mut path = Path::new();

        for number in (1..visits.len()).rev() {
            let mut semi = visits[number].dominator;
            for pred in preds(visits[number].block)
                .map(|pred| nodes[pred.index()].first)
                .filter(|&pred| pred != NONE)
            {
                // A predecessor that the search reached first is its own candidate.
                let is_earlier = pred <= number as u32;
                semi = semi.min(if is_earlier {
                    pred
                } else {
                    least_semi(visits, pred, number as u32, &mut path)
                });
            }
            (visits[number].semi, visits[number].best) = (semi, semi);
        }
        for number in 1..visits.len() {
            let dominator = find_dominator(visits, number);
            nodes[visits[number].block.index()].parent = visits[dominator as usize].block.as_u32();
        }
        Self::lay_out(nodes, order)
    }

    fn lay_out(mut nodes: Vec<TreeNode>, order: Vec<Block>) -> Self {
        // Going backwards meets children before parents, and leaves in `first` how many places later siblings take.
        for block in order.iter().rev() {
            nodes[block.index()].size += 1;
            let TreeNode { parent, size, .. } = nodes[block.index()];
            if parent != NONE {
                nodes[block.index()].first = nodes[parent as usize].size;
                nodes[parent as usize].size += size;
            }
        }
        let mut preorder = order.clone();
        for (rank, &block) in order.iter().enumerate() {
            let mut node = TreeNode {
                rank: rank as u32,
                ..nodes[block.index()]
            };
            if let Some(parent) = nodes.get(node.parent as usize) {
                (node.depth, node.first) = (parent.depth + 1, parent.first + parent.size - node.first - node.size);
            }
            preorder[node.first as usize] = block;
            nodes[block.index()] = node;
        }
        Self {
            nodes: nodes.into(),
            reverse_postorder: order.into(),
            preorder: preorder.into(),
        }
    }

    #[inline]
    fn node(&self, block: Block) -> TreeNode {
        self.nodes.get(block.index()).copied().unwrap_or(ABSENT)
    }

    #[inline]
    fn parent(&self, block: Block) -> Option<Block> {
        Some(self.node(block).parent)
            .filter(|&parent| parent != NONE)
            .map(Block::from_u32)
    }

    #[inline]
    fn encloses(&self, a: Block, b: Block) -> bool {
        let (a, b) = (self.node(a), self.node(b));
        b.first.wrapping_sub(a.first) < a.size
    }

    fn common_ancestor(&self, mut a: Block, mut b: Block) -> Option<Block> {
        // Climbing from the shallower side costs the least.
        if self.node(a).depth > self.node(b).depth {
            (a, b) = (b, a);
        }
        while !self.encloses(a, b) {
            a = self.parent(a)?;
        }
        Some(a)
    }
}

/// Finds and notes the immediate dominator of a node, given those of all earlier ones: the nearest ancestor of its
/// parent that is no later than its semidominator. Climbing one step at a time would be quadratic where many deep nodes
/// have a shallow dominator, so each node has a skew-binary jump (Myers, 1983), and a climb takes O(log n).
#[inline(always)]
fn find_dominator(visits: &mut [Visit], number: usize) -> u32 {
    let Visit {
        semi, mut dominator, ..
    } = visits[number];
    while dominator > semi {
        let above = &visits[dominator as usize];
        dominator = if above.jump > semi { above.jump } else { above.dominator };
    }
    let near = visits[dominator as usize];
    let far = visits[near.jump as usize];
    let visit = &mut visits[number];
    visit.dominator = dominator;
    (visit.jump, visit.jump_length) = if near.jump_length == far.jump_length {
        (far.jump, 2 * near.jump_length + 1)
    } else {
        (dominator, 1)
    };
    dominator
}

/// The least semidominator on the path from `start` up through the nodes numbered above `linked`, compressing it.
fn least_semi(visits: &mut [Visit], start: u32, linked: u32, path: &mut Path) -> u32 {
    let mut at = start;
    while visits[at as usize].ancestor > linked {
        path.push(at);
        at = visits[at as usize].ancestor;
    }
    while let Some(below) = path.pop() {
        let above = visits[at as usize];
        let visit = &mut visits[below as usize];
        (visit.ancestor, visit.best) = (above.ancestor, visit.best.min(above.best));
        at = below;
    }
    visits[start as usize].best
}

/// Which blocks lie on every path from the entry to which. Unreachable blocks, and blocks added since, are not in it.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct DomTree(Tree);

impl DomTree {
    /// Builds the tree of a function that has at least one block.
    pub fn new(func: &Function) -> Self {
        if func.block_capacity() == 1 {
            return Self(LONE_BLOCK);
        }
        Self(Tree::new(
            func.block_capacity(),
            func.entry(),
            |b| func.succs(b),
            |b| func.preds(b).iter().copied(),
        ))
    }

    /// Whether a path leads from the entry to `block`.
    #[inline]
    pub fn is_reachable(&self, block: Block) -> bool {
        self.0.node(block).rank != NONE
    }

    /// The reachable blocks, each before its successors except along back edges.
    #[inline]
    pub fn reverse_postorder(&self) -> &[Block] {
        &self.0.reverse_postorder
    }

    /// A block's place in [`Self::reverse_postorder`]; `u32::MAX` if it is unreachable.
    #[inline]
    pub fn rank(&self, block: Block) -> u32 {
        self.0.node(block).rank
    }

    /// The reachable blocks in the tree's preorder. Siblings come in reverse postorder.
    #[inline]
    pub fn preorder(&self) -> &[Block] {
        &self.0.preorder
    }

    /// The places in [`Self::preorder`] of the blocks that `block` dominates, itself first.
    #[inline]
    pub fn interval(&self, block: Block) -> std::ops::Range<usize> {
        let TreeNode { first, size, .. } = self.0.node(block);
        if size == 0 {
            0..0
        } else {
            first as usize..(first + size) as usize
        }
    }

    /// The blocks that `block` dominates, itself first.
    pub fn subtree(&self, block: Block) -> &[Block] {
        &self.0.preorder[self.interval(block)]
    }

    /// The immediate dominator.
    #[inline]
    pub fn idom(&self, block: Block) -> Option<Block> {
        self.0.parent(block)
    }

    /// The blocks that `block` immediately dominates, in reverse postorder.
    pub fn children(&self, block: Block) -> impl Iterator<Item = Block> + '_ {
        let mut rest = self.subtree(block).get(1..).unwrap_or_default();
        std::iter::from_fn(move || {
            let child = *rest.first()?;
            rest = &rest[self.0.node(child).size as usize..];
            Some(child)
        })
    }

    /// How many blocks strictly dominate `block`.
    #[inline]
    pub fn depth(&self, block: Block) -> u32 {
        self.0.node(block).depth
    }

    /// Whether every path to `b` passes `a`, which may be `b`. False if either is unreachable.
    #[inline]
    pub fn dominates(&self, a: Block, b: Block) -> bool {
        self.0.encloses(a, b)
    }

    /// The nearest block that dominates both; none if either is unreachable.
    pub fn common_dominator(&self, a: Block, b: Block) -> Option<Block> {
        self.0.common_ancestor(a, b)
    }

    /// Whether every path to `block` takes `edge`.
    pub fn edge_dominates(&self, func: &Function, edge: Edge, block: Block) -> bool {
        let (to, index) = func.edge_target(edge);
        let comes_later = |pred| self.dominates(to, pred) || !self.is_reachable(pred);
        self.dominates(to, block)
            && func
                .preds(to)
                .iter()
                .enumerate()
                .all(|(i, &pred)| i == index || comes_later(pred))
    }

    /// Whether `a` has run whenever `b` is about to.
    #[inline]
    pub fn inst_dominates(&self, func: &Function, a: Inst, b: Inst) -> bool {
        let (from, to) = (func.block_of(a), func.block_of(b));
        if from == to {
            func.comes_before(a, b)
        } else {
            self.dominates(from, to)
        }
    }

    /// Whether `value` exists just before `at`. An invoke's result exists only along its normal edge.
    #[inline]
    pub fn is_available(&self, func: &Function, value: Value, at: Inst) -> bool {
        value.as_inst().is_none_or(|inst| match func.op(inst) {
            Op::Invoke(_) => self.edge_dominates(
                func,
                Edge {
                    from: func.block_of(inst),
                    index: 0,
                },
                func.block_of(at),
            ),
            _ => self.inst_dominates(func, inst, at),
        })
    }

    /// Whether `value` could stand at `site`. For a phi, that is on the edge that the operand belongs to.
    #[inline]
    pub fn dominates_use(&self, func: &Function, value: Value, site: Use) -> bool {
        if !matches!(func.op(site.user), Op::Phi) {
            return self.is_available(func, value, site.user);
        }
        let edge = func.pred_edge(func.block_of(site.user), site.index);
        let end = func.terminator(edge.from);
        match value == end.into() {
            true => edge.index == 0 || !matches!(func.op(end), Op::Invoke(_)),
            false => self.is_available(func, value, end),
        }
    }
}

/// Which blocks lie on every path from which to an exit.
///
/// An exit is a block with no successor. Where blocks can reach none, the last of them in the text counts as one too,
/// until all can. Post-dominance alone does not show that a block will run: a call or a loop may never end.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct PostDomTree {
    tree: Tree,
    /// The node that stands above all exits.
    root: Block,
    exits: Vec<Block>,
}

impl PostDomTree {
    /// Builds the tree of a function.
    pub fn new(func: &Function) -> Self {
        let root = Block::new(func.block_capacity());
        let blocks: Vec<Block> = func.blocks().collect();
        let (mut exits, mut stack) = (Vec::new(), Vec::new());
        let (mut seen, mut is_exit) = (bitvec::bitvec![0; root.index()], bitvec::bitvec![0; root.index()]);
        for &exit in blocks
            .iter()
            .filter(|&&block| func.succs(block).is_empty())
            .chain(blocks.iter().rev())
        {
            if !seen.replace(exit.index(), true) {
                exits.push(exit);
                is_exit.set(exit.index(), true);
                stack.push(exit);
                while let Some(block) = stack.pop() {
                    stack.extend(
                        func.preds(block)
                            .iter()
                            .filter(|pred| !seen.replace(pred.index(), true)),
                    );
                }
            }
        }
        let succs = |block| if block == root { &exits[..] } else { func.preds(block) };
        let preds = |block| {
            func.succs(block)
                .iter()
                .copied()
                .chain(is_exit[block.index()].then_some(root))
        };
        Self {
            tree: Tree::new(root.index() + 1, root, succs, preds),
            root,
            exits,
        }
    }

    /// The blocks that count as exits.
    pub fn exits(&self) -> &[Block] {
        &self.exits
    }

    /// The immediate post-dominator; none if the paths from `block` do not meet.
    #[inline]
    pub fn ipdom(&self, block: Block) -> Option<Block> {
        self.tree.parent(block).filter(|&parent| parent != self.root)
    }

    /// Whether every path from `b` to an exit passes `a`, which may be `b`.
    #[inline]
    pub fn post_dominates(&self, a: Block, b: Block) -> bool {
        a.index() < self.root.index() && b.index() < self.root.index() && self.tree.encloses(a, b)
    }

    /// The nearest block that post-dominates both.
    pub fn common_post_dominator(&self, a: Block, b: Block) -> Option<Block> {
        self.tree.common_ancestor(a, b).filter(|&common| common != self.root)
    }
}
