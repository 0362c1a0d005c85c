//! Promotion of one slot that is always accessed whole.
//!
//! Loads are first answered within their blocks. For the rest, the blocks that write the slot and their iterated
//! frontier cut the dominator tree's preorder into runs, each reached by one definition, so a binary search answers
//! any block. A phi is made only once something asks for it, which gives pruned form. In a large function the
//! search for the frontier keeps to [where the slot may be live](super::live).

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use super::debug::Variables;
use super::live::LiveRange;
use crate::analysis::dominators::Frontiers;
use crate::ir::{
    Attr, Block, Context, Cursor, DomTree, Function, Inst, IntPredicate, Intrinsic, MdKind, Op, Type, Value,
};

/// In a function with no more blocks than this, to search them all costs less than to find a live range.
const FEW_BLOCKS: usize = 96;
/// With a run for every so many blocks, a table of all blocks is cheaper than searches, which miss the cache.
const BLOCKS_PER_RUN: usize = 8;
/// The position of a block that never runs.
const UNREACHABLE: u32 = u32::MAX;

/// A load, a store or the start of the slot's life. They sort by block, in preorder, and then in order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Event {
    position: u32,
    sequence: u64,
    inst: Inst,
}

/// Blocks that follow each other in preorder, and have the same nearest point above them.
#[derive(Clone, Copy)]
struct Run {
    start: u32,
    point: Option<u32>,
}

/// A point whose subtree is being cut into runs.
#[derive(Clone, Copy)]
struct Subtree {
    end: u32,
    point: u32,
}

/// One of the two ends of a block.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Side {
    Start,
    End,
}

/// What the slot holds at some point.
#[derive(Clone, Copy)]
enum Definition {
    Undefined,
    /// What this store writes. Its operand is read late, as it may be a load that is yet to be replaced.
    Store(Inst),
}

/// A block that writes the slot, or in which definitions meet.
#[derive(Clone, Copy)]
struct Point {
    block: Block,
    /// Its place in preorder.
    position: u32,
    is_join: bool,
    phi: Option<Inst>,
    /// The last definition within the block.
    last: Option<Definition>,
}

#[derive(Default)]
pub(super) struct Promoter {
    ty: Option<Type>,
    loads: Vec<Inst>,
    stores: Vec<Inst>,
    markers: Vec<Inst>,
    events: Vec<Event>,
    points: Vec<Point>,
    /// For each block that is a point, its index among them. Other entries are left over, and lead to another block.
    point_indices: SecondaryMap<Block, u32>,
    runs: Vec<Run>,

    /// The point of each position's run, where the runs are dense. Otherwise it is empty.
    points_above: Vec<Option<u32>>,
    open: Vec<Subtree>,
    phis: Vec<Inst>,
    frontiers: Frontiers,
    live: LiveRange,
    has_frontiers: bool,
}

impl Promoter {
    pub fn start_function(&mut self) {
        self.has_frontiers = false;
    }

    /// Whether all uses of `slot` are lifetime markers, and loads and stores of one type. It remembers them.
    pub fn examine(&mut self, ctx: &Context, func: &Function, slot: Inst) -> bool {
        self.ty = None;
        self.loads.clear();
        self.stores.clear();
        self.markers.clear();
        for site in func.uses(slot) {
            let ty = match func.op(site.user) {
                Op::Load(access) if access.is_plain() => {
                    self.loads.push(site.user);
                    func.ty(site.user)
                }
                Op::Store(access) if access.is_plain() && site.index == 1 => {
                    self.stores.push(site.user);
                    func.type_of(ctx, func.operand(site.user, 0))
                }
                Op::Call(..)
                    if func
                        .intrinsic(ctx, site.user)
                        .is_some_and(Intrinsic::is_lifetime_marker) =>
                {
                    self.markers.push(site.user);
                    continue;
                }
                _ => return false,
            };
            if *self.ty.get_or_insert(ty) != ty {
                return false;
            }
        }
        // Phis of members serve later passes better than phis of aggregates.
        self.ty
            .is_none_or(|ty| !ty.is_aggregate() || !super::prepare::has_few_leaves(ctx, ty))
    }

    /// The values that are written to the slot last examined.
    pub fn stored<'a>(&'a self, func: &'a Function) -> impl Iterator<Item = Value> + 'a {
        let holds_pointers = self.ty.is_some_and(Type::is_ptr);
        self.stores
            .iter()
            .take_while(move |_| holds_pointers)
            .map(|&store| func.operand(store, 0))
    }

    /// Replaces the slot last examined by values.
    pub fn promote(&mut self, ctx: &Context, func: &mut Function, dom: &DomTree, slot: Inst, vars: &mut Variables) {
        self.phis.clear();
        if let Some(ty) = self.ty {
            match self.stores[..] {
                _ if self.loads.is_empty() => {}
                [store] if self.loads.iter().all(|&load| reaches(func, dom, store, load)) => {
                    for &load in &self.loads {
                        replace_load(ctx, func, load, func.operand(store, 0));
                    }
                }
                _ => self.replace_loads(ctx, func, dom, ty),
            }
            vars.follow_values(ctx, func, slot, ty, &self.stores, &self.phis);
        }
        for &inst in self.stores.iter().chain(&self.markers) {
            func.erase(inst);
        }
        func.erase(slot);
    }

    fn replace_loads(&mut self, ctx: &Context, func: &mut Function, dom: &DomTree, ty: Type) {
        self.forward_within_blocks(ctx, func, dom, ty);
        if self.loads.is_empty() {
            return;
        }
        self.add_joins(func, dom);
        self.cut_into_runs(dom);
        self.tabulate_runs(dom);
        for index in 0..self.loads.len() {
            let load = self.loads[index];
            let value = self.value_at(ctx, func, dom, ty, func.block_of(load), Side::Start);
            replace_load(ctx, func, load, value);
        }
        let mut next = 0;
        while let Some(&phi) = self.phis.get(next) {
            next += 1;
            let block = func.block_of(phi);
            for index in 0..func.preds(block).len() {
                let value = self.value_at(ctx, func, dom, ty, func.preds(block)[index], Side::End);
                func.set_operand(phi, index, value);
            }
        }
        for &phi in self.phis.iter().rev() {
            let mut others = func.operands(phi).iter().copied().filter(|&value| value != phi.into());
            if let Some(only) = others.next().filter(|&first| others.all(|value| value == first)) {
                func.replace(phi, only);
            }
        }
        self.phis.retain(|&phi| func.contains(phi));
    }

    /// Replaces the loads that follow a definition in their block, keeps the others, and lists the defining blocks.
    fn forward_within_blocks(&mut self, ctx: &Context, func: &mut Function, dom: &DomTree, ty: Type) {
        self.events.clear();
        self.points.clear();
        let starts = self
            .markers
            .iter()
            .filter(|&&inst| func.intrinsic(ctx, inst) == Some(Intrinsic::LifetimeStart));
        for &inst in self.loads.iter().chain(&self.stores).chain(starts) {
            let block = func.block_of(inst);
            let position = if dom.is_reachable(block) {
                dom.interval(block).start as u32
            } else {
                UNREACHABLE
            };
            self.events.push(Event {
                position,
                sequence: func.sequence(inst),
                inst,
            });
        }
        self.events.sort_unstable();
        self.loads.clear();
        for &Event { position, inst, .. } in &self.events {
            let current = self.points.last_mut().filter(|point| point.position == position);
            let last = match func.op(inst) {
                Op::Load(_) => {
                    match current.and_then(|point| point.last) {
                        _ if position == UNREACHABLE => func.replace(inst, ctx.poison(ty)),
                        Some(definition) => replace_load(ctx, func, inst, value_of(ctx, func, ty, definition)),
                        None => self.loads.push(inst),
                    }
                    continue;
                }
                _ if position == UNREACHABLE => continue,
                Op::Store(_) => Some(Definition::Store(inst)),
                _ => Some(Definition::Undefined),
            };
            match current {
                Some(point) => point.last = last,
                None => self.points.push(Point {
                    block: func.block_of(inst),
                    position,
                    is_join: false,
                    phi: None,
                    last,
                }),
            }
        }
    }

    fn add_joins(&mut self, func: &Function, dom: &DomTree) {
        let is_large = func.block_count() > FEW_BLOCKS;
        if !std::mem::replace(&mut self.has_frontiers, true) {
            self.frontiers.reset(func, dom);
            if is_large {
                self.live.reset(func, dom);
            }
        }
        let writers: SmallVec<[Block; 16]> = self.points.iter().map(|point| point.block).collect();
        if is_large {
            let readers = self.loads.iter().map(|&load| func.block_of(load));
            self.live.compute(func, dom, writers.iter().copied(), readers);
        }
        let may_be_live = |block| !is_large || self.live.may_include(block);
        index_points(&self.points, &mut self.point_indices);
        let points = &mut self.points;
        let add_join = |block| {
            match points.get_mut(self.point_indices[block] as usize) {
                Some(writer) if writer.block == block => writer.is_join = true,
                _ => points.push(Point {
                    block,
                    position: dom.interval(block).start as u32,
                    is_join: true,
                    phi: None,
                    last: None,
                }),
            }
            true
        };
        self.frontiers
            .iterated_where(func, dom, writers.iter().copied(), may_be_live, add_join);
        if points.len() > writers.len() {
            points.sort_unstable_by_key(|point| point.position);
            index_points(points, &mut self.point_indices);
        }
    }

    fn cut_into_runs(&mut self, dom: &DomTree) {
        self.runs.clear();
        self.runs.push(Run { start: 0, point: None });
        self.open.clear();
        for index in 0..=self.points.len() {
            let point = self.points.get(index);
            let is_finished = |open: &mut Subtree| point.is_none_or(|point| open.end <= point.position);
            while let Some(finished) = self.open.pop_if(is_finished) {
                self.runs.push(Run {
                    start: finished.end,
                    point: self.open.last().map(|open| open.point),
                });
            }
            if let Some(point) = point {
                let index = index as u32;
                self.runs.push(Run {
                    start: point.position,
                    point: Some(index),
                });
                self.open.push(Subtree {
                    end: dom.interval(point.block).end as u32,
                    point: index,
                });
            }
        }
    }

    fn tabulate_runs(&mut self, dom: &DomTree) {
        self.points_above.clear();
        let blocks = dom.preorder().len();
        if blocks <= FEW_BLOCKS || self.runs.len() * BLOCKS_PER_RUN < blocks {
            return;
        }
        for (index, run) in self.runs.iter().enumerate() {
            let end = self.runs.get(index + 1).map_or(blocks, |next| next.start as usize);
            self.points_above.resize(end, run.point);
        }
    }

    /// The nearest point that dominates a reachable block, the block itself included.
    fn point_above(&self, dom: &DomTree, block: Block) -> Option<usize> {
        let own = self.point_indices[block] as usize;
        if self.points.get(own).is_some_and(|point| point.block == block) {
            return Some(own);
        }
        let position = dom.interval(block).start as u32;
        let point = match self.points_above.get(position as usize) {
            Some(&point) => point,
            None => self.runs[self.runs.partition_point(|run| run.start <= position) - 1].point,
        };
        point.map(|index| index as usize)
    }

    /// What the slot holds at the start or the end of `block`. It may be a new phi with pending operands.
    fn value_at(
        &mut self,
        ctx: &Context,
        func: &mut Function,
        dom: &DomTree,
        ty: Type,
        block: Block,
        side: Side,
    ) -> Value {
        if !dom.is_reachable(block) {
            return ctx.poison(ty);
        }
        let mut found = self.point_above(dom, block);
        if side == Side::Start
            && found.is_some_and(|index| self.points[index].block == block && !self.points[index].is_join)
        {
            found = dom.idom(block).and_then(|parent| self.point_above(dom, parent));
        }
        let Some(point) = found.map(|index| &mut self.points[index]) else {
            return ctx.undef(ty);
        };
        if let Some(definition) = point.last.filter(|_| side == Side::End || point.block != block) {
            return value_of(ctx, func, ty, definition);
        }
        let phi = point.phi.get_or_insert_with(|| {
            let phi = func.add_phi(point.block, ty);
            self.phis.push(phi);
            phi
        });
        (*phi).into()
    }
}

fn index_points(points: &[Point], indices: &mut SecondaryMap<Block, u32>) {
    for (point, index) in points.iter().zip(0..) {
        indices[point.block] = index;
    }
}

fn reaches(func: &Function, dom: &DomTree, store: Inst, load: Inst) -> bool {
    dom.inst_dominates(func, store, load) && dom.is_reachable(func.block_of(load))
}

fn value_of(ctx: &Context, func: &Function, ty: Type, definition: Definition) -> Value {
    match definition {
        Definition::Undefined => ctx.undef(ty),
        Definition::Store(store) => func.operand(store, 0),
    }
}

/// Replaces a load. Its promises may simply go, but that a pointer is not null is worth an `llvm.assume`: it is what
/// removes the test for the end of an iterator. Without `!noundef` a broken promise is only poison, and no assumption.
#[inline]
fn replace_load(ctx: &Context, func: &mut Function, load: Inst, value: Value) {
    let promises = |kind| func.attachment(ctx, load, kind).is_some();
    if func.ty(load).is_ptr() && promises(MdKind::NonNull) && promises(MdKind::NoUndef) {
        let is_plain_use = |user| {
            matches!(
                func.op(user),
                Op::Load(_) | Op::PtrAdd { .. } | Op::Call(..) | Op::Invoke(_)
            )
        };
        if !func.users(load).all(is_plain_use) && !shows_not_null(ctx, func, value) {
            let mut cursor = Cursor::before(func, ctx, load);
            let not_null = cursor.icmp(IntPredicate::Ne, value, ctx.zero(cursor.type_of(value)));
            cursor.intrinsic(Intrinsic::Assume, Type::VOID, &[not_null]);
        }
    }
    func.replace(load, value);
}

/// Whether later passes can tell without help that `value` is not null, or have been told.
fn shows_not_null(ctx: &Context, func: &Function, value: Value) -> bool {
    let Some(inst) = value.as_inst() else {
        let attrs = value.as_arg().map(|position| ctx.param_attrs(func.global(), position));
        return attrs.is_none_or(|attrs| attrs.has(Attr::NonNull) || attrs.dereferenceable() > 0);
    };
    match func.op(inst) {
        Op::Alloca { .. } | Op::PtrAdd { .. } => true,
        Op::Load(_) => func.attachment(ctx, inst, MdKind::NonNull).is_some(),
        _ => func.call(ctx, inst).is_some_and(|call| call.ret_has(Attr::NonNull)),
    }
}
