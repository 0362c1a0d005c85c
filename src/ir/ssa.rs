//! Repairing SSA form where a value has gained several definitions.
//!
//! A query walks back from the use to the definitions, with a phi at each join on the way, and then removes the phis
//! that merge one value alone (after Braun et al., 2013, with worklists in place of recursion). It needs no
//! dominator tree, so it can follow any edit of the graph. It costs time for the blocks between the definitions and
//! the uses, once for all queries on one variable. A pass that repairs many variables with distant uses gives it
//! [`Regions`] to skip.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::ir::{Block, Context, DomTree, Function, Inst, Op, Type, Use, Value};

/// How many levels [`Regions`] goes up the tree from a definition, and then down past bypassed blocks.
const LEVEL_BUDGET: usize = 16;

/// The subtrees of a dominator tree, for a pass that goes on to copy blocks into their predecessors.
///
/// Control enters a subtree only at its root, so a variable that it does not define has one value all through it.
/// Leading an edge past a block ends that for the block's own subtree, and for no other. Splitting and removing edges
/// do no harm.
#[derive(Debug)]
pub struct Regions {
    dom: Rc<DomTree>,
    /// The blocks by depth, and then in preorder.
    by_depth: Vec<Block>,
    bypassed: RefCell<FxHashSet<Block>>,
}

impl Regions {
    /// The regions of a function whose tree is now `dom`.
    pub fn new(dom: Rc<DomTree>) -> Rc<Self> {
        let mut by_depth = dom.preorder().to_vec();
        by_depth.sort_by_key(|&block| dom.depth(block));
        Rc::new(Self {
            dom,
            by_depth,
            bypassed: RefCell::default(),
        })
    }

    /// Says that a predecessor of `block` now leads straight to successors of it.
    pub fn note_bypassed(&self, block: Block) {
        self.bypassed.borrow_mut().insert(block);
    }

    /// The root of the largest region that holds `block` below its root, and does not hold `home`.
    fn root_above(&self, block: Block, home: Block) -> Option<Block> {
        let dom = &self.dom;
        let mut above_home = std::iter::successors(Some(home), |&at| dom.idom(at)).take(LEVEL_BUDGET);
        let common = above_home.find(|&at| dom.dominates(at, block))?;
        let depths = dom.depth(common) + 1..dom.depth(block);
        let mut roots = depths.take(LEVEL_BUDGET).map(|depth| self.ancestor_at(block, depth));
        roots.find(|root| !self.bypassed.borrow().contains(root))
    }

    fn ancestor_at(&self, block: Block, depth: u32) -> Block {
        let dom = &self.dom;
        let wanted = (depth, dom.interval(block).start);
        let after = self
            .by_depth
            .partition_point(|&other| (dom.depth(other), dom.interval(other).start) <= wanted);
        self.by_depth[after - 1]
    }
}

/// The regions that a repair may skip: those without `home`.
#[derive(Debug)]
struct Shortcuts {
    regions: Rc<Regions>,
    home: Block,
}

/// Gives the value of one variable anywhere, from its values at the ends of some blocks.
#[derive(Debug)]
pub struct SsaRepair {
    ty: Type,
    defined: FxHashMap<Block, Value>,
    at_start: FxHashMap<Block, Value>,
    /// What stands for each phi that was made and then removed.
    removed: FxHashMap<Value, Value>,
    phis: Vec<Inst>,
    shortcuts: Option<Shortcuts>,
}

impl SsaRepair {
    /// A variable of type `ty` with no definitions. Where none reaches, it is poison.
    pub fn new(ty: Type) -> Self {
        Self {
            ty,
            defined: FxHashMap::default(),
            at_start: FxHashMap::default(),
            removed: FxHashMap::default(),
            phis: Vec::new(),
            shortcuts: None,
        }
    }

    /// Lets queries skip the `regions` that do not hold `home`. The variable may then be defined only in `home`, in
    /// the predecessor that it has just been copied into, and in blocks that it immediately dominates.
    pub fn skip_regions(&mut self, regions: Rc<Regions>, home: Block) {
        self.shortcuts = Some(Shortcuts { regions, home });
    }

    /// How many blocks the queries have passed.
    pub fn blocks_passed(&self) -> usize {
        self.at_start.len()
    }

    /// Says what the variable is at the end of `block`. Give all definitions before the first query.
    pub fn define(&mut self, block: Block, value: impl Into<Value>) {
        self.defined.insert(block, value.into());
    }

    /// The phis that queries have added.
    pub fn phis<'a>(&'a self, func: &'a Function) -> impl Iterator<Item = Inst> + 'a {
        self.phis.iter().copied().filter(|&phi| func.contains(phi))
    }

    /// The variable's value at the end of `block`.
    pub fn value_at_end(&mut self, ctx: &Context, func: &mut Function, block: Block) -> Value {
        self.defined
            .get(&block)
            .copied()
            .unwrap_or_else(|| self.value_at_start(ctx, func, block))
    }

    /// The variable's value at the start of `block`, before any definition in it.
    pub fn value_at_start(&mut self, ctx: &Context, func: &mut Function, block: Block) -> Value {
        let first_new = self.phis.len();
        let value = self.reach(ctx, func, block);
        let mut next = first_new;
        while let Some(&phi) = self.phis.get(next) {
            next += 1;
            for index in 0..func.operands(phi).len() {
                let pred = func.preds(func.block_of(phi))[index];
                let incoming = self
                    .defined
                    .get(&pred)
                    .copied()
                    .unwrap_or_else(|| self.reach(ctx, func, pred));
                func.set_operand(phi, index, incoming);
            }
        }
        self.remove_trivial_phis(ctx, func, first_new);
        self.current(value)
    }

    /// Makes a use read the variable. It must come before any definition in its own block, unless it is a phi's.
    pub fn rewrite_use(&mut self, ctx: &Context, func: &mut Function, site: Use) {
        let block = func.block_of_use(site);
        let value = match func.op(site.user) {
            Op::Phi => self.value_at_end(ctx, func, block),
            _ => self.value_at_start(ctx, func, block),
        };
        func.set_operand(site.user, site.index, value);
    }

    fn current(&mut self, value: Value) -> Value {
        let last = std::iter::successors(Some(value), |value| self.removed.get(value).copied())
            .last()
            .unwrap_or(value);
        let mut at = value;
        while at != last {
            at = self.removed.insert(at, last).unwrap_or(last);
        }
        last
    }

    /// The value at the start of `block`, which may be a new phi with pending operands.
    fn reach(&mut self, ctx: &Context, func: &mut Function, mut block: Block) -> Value {
        let mut path = SmallVec::<[Block; 8]>::new();
        let value = loop {
            if let Some(&known) = self.at_start.get(&block) {
                break self.current(known);
            }
            path.push(block);
            let root = self
                .shortcuts
                .as_ref()
                .and_then(|it| it.regions.root_above(block, it.home));
            let sources = if root.is_some() {
                root.as_slice()
            } else {
                func.preds(block)
            };
            match *sources {
                [pred] if self.defined.contains_key(&pred) => break self.defined[&pred],
                // A longer path has gone round an unreachable cycle.
                [pred] if path.len() <= func.block_count() => block = pred,
                [] | [_] => break ctx.poison(self.ty),
                _ => {
                    let phi = func.add_phi(block, self.ty);
                    self.phis.push(phi);
                    break phi.into();
                }
            }
        };
        self.at_start.extend(path.into_iter().map(|block| (block, value)));
        value
    }

    fn remove_trivial_phis(&mut self, ctx: &Context, func: &mut Function, first_new: usize) {
        // The last made lie nearest the definitions, so going from them moves each use only once. Until the query
        // ends, only new phis use new phis.
        let mut pending = self.phis[first_new..].to_vec();
        while let Some(phi) = pending.pop() {
            if !func.contains(phi) {
                continue;
            }
            let mut others = func.operands(phi).iter().copied().filter(|&value| value != phi.into());
            let only = others.next();
            if others.all(|value| Some(value) == only) {
                let value = only.unwrap_or_else(|| ctx.poison(self.ty));
                pending.extend(func.users(phi));
                self.removed.insert(phi.into(), value);
                func.replace(phi, value);
            }
        }
    }
}

/// Makes each use of `inst` outside its own block read whichever reaches it: `inst`, or one of the `copies`, each of
/// which stands for it at the end of a block.
pub fn merge_copies(ctx: &Context, func: &mut Function, inst: Inst, copies: &[(Block, Value)]) {
    let home = func.block_of(inst);
    let uses: SmallVec<[Use; 8]> = func
        .uses(inst)
        .filter(|&site| func.block_of_use(site) != home)
        .collect();
    if !uses.is_empty() {
        let mut repair = SsaRepair::new(func.ty(inst));
        repair.define(home, inst);
        copies.iter().for_each(|&(block, copy)| repair.define(block, copy));
        uses.into_iter().for_each(|site| repair.rewrite_use(ctx, func, site));
    }
}
