//! Scalar promotion: a location that a loop loads and stores at one address lives in a variable instead.
//!
//! The loads go if nothing else in the loop can write the location and it can be read before the loop. The stores
//! move to the exits too if nothing else can read it, control cannot leave by another way that reveals it, and storing
//! there adds no write that another thread or a read-only page could notice.

use smallvec::SmallVec;

use crate::analysis::address::{base_and_offset, is_dereferenceable_at, known_alignment};
use crate::analysis::alias::{AliasAnalysis, Location, Query};
use crate::analysis::loop_access::SureToRun;
use crate::analysis::loops::{Loop, LoopInfo};
use crate::analysis::memory_ssa::{LoopMemory, MemorySsa};
use crate::ir::{Align, Block, Context, Cursor, DomTree, Function, Inst, Md, MdKind, MdSet, Op, Position, Type, Value};
use crate::pass::PassContext;
use crate::transform::utils::dead::erase_if_dead;
use crate::transform::utils::loops::{Form, canonicalize};
use crate::transform::utils::ssa::SsaRepair;

/// The blocks of the largest loop that is examined.
const MAX_BLOCKS: usize = 500;
/// The most locations that are examined in one loop.
const MAX_LOCATIONS: usize = 16;

/// The address and type of a plain access whose address does not change in the loop.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Cell {
    base: Value,
    offset: i64,
    ty: Type,
}

/// A location to promote.
struct Promotion {
    /// Its loads and stores, each after those that dominate it.
    accesses: SmallVec<[Inst; 4]>,
    /// Its bytes, with the attachments that all the accesses agree on.
    location: Location,
    ty: Type,
    align: Align,
    /// Whether the stores may move to the exits.
    may_sink_stores: bool,
    /// Whether the loop is sure to access it, and so to find or give it the type of its tag.
    is_always_accessed: bool,
}

impl Promotion {
    /// The type-based tag for the new accesses.
    fn type_tag(&self, ctx: &Context) -> Option<Md> {
        ctx.attachment(self.location.tags, MdKind::Tbaa)
            .filter(|_| self.is_always_accessed)
    }
}

pub(super) fn promote_all(cx: &PassContext<'_>, func: &mut Function, alias: &AliasAnalysis) {
    let ctx = cx.ctx;
    let mut headers = Vec::new();
    let (dom, memory) = (cx.get::<DomTree>(func), cx.get::<LoopMemory>(func));
    let loops = canonicalize(func, cx, Form::DEDICATED_EXITS, |func, loops, this| {
        let promotions = Finder {
            ctx,
            func,
            dom: &dom,
            loops,
            this,
        }
        .find(&memory, alias);
        if !promotions.is_empty() {
            headers.push(loops.header(this));
        }
        promotions.iter().any(|promotion| promotion.may_sink_stores)
    });
    if headers.is_empty() {
        return;
    }
    let (dom, memory) = (cx.get::<DomTree>(func), cx.get::<LoopMemory>(func));
    let mut versions = cx.take::<MemorySsa>(func);
    // Outer loops go first. What they promote is gone from the inner ones, so each is examined afresh.
    for this in headers
        .into_iter()
        .rev()
        .filter_map(|header| loops.loop_with_header(header))
    {
        let Some(preheader) = loops.preheader(func, this) else {
            continue;
        };
        let exits = exits_for_stores(func, &loops, this);
        for promotion in (Finder {
            ctx,
            func,
            dom: &dom,
            loops: &loops,
            this,
        })
        .find(&memory, alias)
        {
            let first = first_value(ctx, func, &versions, alias, &promotion, preheader);
            let exits = if promotion.may_sink_stores { &exits[..] } else { &[] };
            promote(
                ctx,
                func,
                &mut versions,
                &promotion,
                Start {
                    preheader,
                    value: first,
                },
                exits,
            );
            cx.count("locations promoted", 1);
        }
    }
    cx.put(func, versions);
}

/// The exit blocks, if a store can go in each and run only after the loop.
fn exits_for_stores(func: &Function, loops: &LoopInfo, this: Loop) -> Vec<Block> {
    let takes_store = |&exit: &Block| {
        let is_opaque = func
            .first_non_phi(exit)
            .is_some_and(|first| matches!(func.op(first), Op::Opaque(_)));
        !is_opaque && func.preds(exit).iter().all(|&pred| loops.contains(this, pred))
    };
    let exits = loops.exit_blocks(func, this);
    if exits.iter().all(takes_store) {
        exits
    } else {
        Vec::new()
    }
}

fn is_store(func: &Function, inst: Inst) -> bool {
    matches!(func.op(inst), Op::Store(_))
}

/// Looks for the promotions of one loop.
#[derive(Clone, Copy)]
struct Finder<'a> {
    ctx: &'a Context,
    func: &'a Function,
    dom: &'a DomTree,
    loops: &'a LoopInfo,
    this: Loop,
}

impl Finder<'_> {
    fn find(self, memory: &LoopMemory, alias: &AliasAnalysis) -> Vec<Promotion> {
        let Self {
            ctx,
            func,
            dom,
            loops,
            this,
        } = self;
        let Some(all) = memory.accesses(this).filter(|_| loops.blocks(this).len() <= MAX_BLOCKS) else {
            return Vec::new();
        };
        let all = || all.iter().copied().filter(|&inst| func.contains(inst));
        let mut stored = SmallVec::<[Cell; 8]>::new();
        for cell in all()
            .filter(|&inst| is_store(func, inst))
            .filter_map(|store| self.cell(store))
        {
            if stored.len() < MAX_LOCATIONS && !stored.contains(&cell) {
                stored.push(cell);
            }
        }
        if stored.is_empty() {
            return Vec::new();
        }
        let cells: Vec<Option<Cell>> = all().map(|inst| self.cell(inst)).collect();
        let varies = |inst| loops.contains(this, func.block_of(inst));
        let query = alias.across_iterations(ctx, func, &varies);
        let sure = SureToRun::new(ctx, func, dom, loops, this);
        let mut promotions = Vec::new();
        for cell in stored {
            let mut accesses = SmallVec::new();
            let mut others = SmallVec::<[Inst; 32]>::new();
            for (inst, &accessed) in all().zip(&cells) {
                if accessed == Some(cell) {
                    accesses.push(inst)
                } else {
                    others.push(inst)
                }
            }
            promotions.extend(self.examine(query, sure, cell.ty, accesses, &others));
        }
        promotions
    }

    fn cell(self, inst: Inst) -> Option<Cell> {
        let Self { ctx, func, .. } = self;
        let (Op::Load(access) | Op::Store(access)) = func.op(inst) else {
            return None;
        };
        let address = func.accessed_address(inst)?;
        if !access.is_plain() || !self.loops.is_invariant(func, self.this, address) {
            return None;
        }
        let ty = func.accessed_type(ctx, inst).filter(|ty| !ty.is_aggregate())?;
        let (base, offset) = base_and_offset(ctx, func, address);
        Some(Cell { base, offset, ty })
    }

    /// The promotion of the cell that has these `accesses`, given the `others` of the loop.
    fn examine(
        self,
        query: Query<'_>,
        sure: SureToRun,
        ty: Type,
        accesses: SmallVec<[Inst; 4]>,
        others: &[Inst],
    ) -> Option<Promotion> {
        let Self { ctx, func, .. } = self;
        let location = Location {
            tags: shared_tags(ctx, func, &accesses),
            ..Location::of(ctx, func, accesses[0])?
        };
        let mut is_read_by_others = false;
        for &other in others {
            let effect = query.mod_ref(other, location);
            if effect.writes() {
                return None;
            }
            is_read_by_others |= effect.reads();
        }
        let align = self.readable_alignment(sure, &accesses, location, ty)?;
        // A store of another type may be what ends the life of this one's value, so it must stay the later.
        let holds_back = |&other: &Inst| {
            query.is_exposed_by(other, location) || query.without_types().mod_ref(other, location).writes()
        };
        let may_sink_stores = !is_read_by_others
            && (query.is_private(location) || self.always_stores(sure, &accesses))
            && !others.iter().any(holds_back);
        let has_loads = accesses.iter().any(|&inst| !is_store(func, inst));
        let is_always_accessed =
            accesses.iter().any(|&inst| sure.contains(func, self.dom, inst)) || self.always_stores(sure, &accesses);
        (may_sink_stores || has_loads).then_some(Promotion {
            accesses,
            location,
            ty,
            align,
            may_sink_stores,
            is_always_accessed,
        })
    }

    /// The alignment with which the location can be read before the loop, if it can.
    fn readable_alignment(self, sure: SureToRun, accesses: &[Inst], location: Location, ty: Type) -> Option<Align> {
        let Self { ctx, func, dom, .. } = self;
        let certain = accesses.iter().filter(|&&inst| sure.contains(func, dom, inst));
        if let Some(align) = certain.filter_map(|&inst| Some(func.op(inst).access()?.align)).max() {
            return Some(align);
        }
        let align = known_alignment(ctx, func, location.pointer).min(ctx.align_of(ty));
        let top = Position::Start(self.loops.header(self.this));
        is_dereferenceable_at(ctx, func, location.pointer, location.extent.bytes()?, align, top).then_some(align)
    }

    /// Whether the loop cannot take an exit without one of the stores having run.
    fn always_stores(self, sure: SureToRun, accesses: &[Inst]) -> bool {
        let Self {
            func, dom, loops, this, ..
        } = self;
        let precedes_exits = |store| {
            loops
                .exit_edges(func, this)
                .all(|edge| dom.dominates(func.block_of(store), edge.from))
        };
        let mut stores = accesses.iter().copied().filter(|&inst| is_store(func, inst));
        stores.any(|store| sure.contains(func, dom, store) || precedes_exits(store))
    }
}

/// The attachments that all the accesses agree on.
fn shared_tags(ctx: &Context, func: &Function, accesses: &[Inst]) -> MdSet {
    let sets = accesses.iter().map(|&inst| func.metadata(inst));
    sets.reduce(|a, b| ctx.merge_md_sets(a, b)).unwrap_or(MdSet::EMPTY)
}

/// What the location holds at the end of the preheader. Finding an earlier store now, rather than in the next
/// simplification, gives an induction variable that lived in memory its trip count in time for unrolling.
fn first_value(
    ctx: &Context,
    func: &mut Function,
    versions: &MemorySsa,
    alias: &AliasAnalysis,
    promotion: &Promotion,
    preheader: Block,
) -> Value {
    let &Promotion {
        location, ty, align, ..
    } = promotion;
    let untagged = Location {
        tags: MdSet::EMPTY,
        ..location
    };
    let available = versions.available_at(ctx, func, alias, untagged, ty, func.terminator(preheader));
    let mut cursor = Cursor::new(func, ctx, Position::End(preheader));
    if let Some(available) = available {
        return available.materialize(&mut cursor, ty);
    }
    let load = cursor.load(ty, location.pointer, align);
    func.set_attachment(ctx, load, MdKind::Tbaa, promotion.type_tag(ctx));
    load.into()
}

/// Where the variable starts, and with what.
#[derive(Clone, Copy)]
struct Start {
    preheader: Block,
    value: Value,
}

/// Replaces the loads, and moves the stores to `exits` if there are any.
fn promote(
    ctx: &Context,
    func: &mut Function,
    versions: &mut MemorySsa,
    promotion: &Promotion,
    start: Start,
    exits: &[Block],
) {
    let Promotion {
        accesses,
        location,
        ty,
        align,
        ..
    } = promotion;
    // A stored value may be one of the loads, so no load goes until the variable is known everywhere.
    let mut variable = SsaRepair::new(*ty);
    variable.define(start.preheader, start.value);
    let stores: SmallVec<[Inst; 4]> = accesses.iter().copied().filter(|&inst| is_store(func, inst)).collect();
    for &store in &stores {
        variable.define(func.block_of(store), func.operand(store, 0));
    }
    let type_tag = promotion.type_tag(ctx);
    for &exit in exits {
        let value = variable.value_at_start(ctx, func, exit);
        let store = Cursor::new(func, ctx, Position::Start(exit)).store(value, location.pointer, *align);
        func.set_attachment(ctx, store, MdKind::Tbaa, type_tag);
        versions.moved(ctx, func, store);
    }
    let mut last_store = None;
    let mut replacements = SmallVec::<[(Inst, Value); 4]>::new();
    for &inst in accesses {
        if is_store(func, inst) {
            last_store = Some(inst);
            continue;
        }
        let block = func.block_of(inst);
        let value = match last_store {
            Some(store) if func.block_of(store) == block => func.operand(store, 0),
            _ => variable.value_at_start(ctx, func, block),
        };
        replacements.push((inst, value));
    }
    if !exits.is_empty() {
        for store in stores {
            versions.removing(func, store);
            func.erase(store);
        }
    }
    // A load's value can only be a load that dominates it, and so comes before it.
    for (load, value) in replacements.into_iter().rev() {
        func.replace(load, value);
    }
    erase_if_dead(ctx, func, start.value);
}
