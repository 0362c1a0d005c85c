//! Scalar promotion: a location that a loop loads and stores at one address lives in a variable instead.
//!
//! The loads go if nothing else in the loop can write the location and it can be read before the loop. The stores
//! move to the exits too if nothing else can read it, no exception can reveal it, and storing there adds no write
//! that another thread or a read-only page could notice.

use smallvec::SmallVec;

use crate::analysis::address::{base_and_offset, is_dereferenceable_at, known_alignment};
use crate::analysis::alias::{AliasAnalysis, Location};
use crate::analysis::loop_access::{SureToRun, accessed_type};
use crate::analysis::loops::{Loop, LoopInfo};
use crate::ir::{
    Align, Block, Context, Cursor, DomTree, Function, Inst, InstView, MdKind, MdSet, Op, Position, Type, Value,
};
use crate::pass::PassContext;
use crate::transform::utils::dead::erase_if_dead;
use crate::transform::utils::loops::{Form, canonicalize};
use crate::transform::utils::ssa::SsaRepair;

/// The blocks of the largest loop that is examined.
const MAX_BLOCKS: usize = 500;
/// The most instructions that touch memory in such a loop.
const MAX_ACCESSES: usize = 250;
/// The most locations that are examined in one loop.
const MAX_LOCATIONS: usize = 16;
/// The instructions before a loop that are searched for the first value of a location.
const MAX_LOOK_BACK: usize = 48;

/// A location to promote.
struct Promotion {
    /// Its loads and stores, in the order of the loop's blocks.
    accesses: SmallVec<[Inst; 4]>,
    ty: Type,
    align: Align,
    /// Whether the stores move to the exits.
    sinks_stores: bool,
}

pub(super) fn promote_all(func: &mut Function, cx: &PassContext<'_>, aliases: &AliasAnalysis) {
    let (ctx, dom) = (cx.ctx, cx.get::<DomTree>(func));
    let mut headers = Vec::new();
    let loops = canonicalize(func, cx, Form::DEDICATED_EXITS, |func, loops, this| {
        let promotions = find(ctx, func, &dom, loops, aliases, this);
        headers.extend((!promotions.is_empty()).then(|| loops.header(this)));
        promotions.iter().any(|promotion| promotion.sinks_stores)
    });
    let dom = cx.get::<DomTree>(func);
    // What an outer loop promotes is gone from the inner ones, so each is examined afresh.
    for this in headers
        .into_iter()
        .rev()
        .filter_map(|header| loops.loop_with_header(header))
    {
        let Some(preheader) = loops.preheader(func, this) else {
            continue;
        };
        let exits = loops.exit_blocks(func, this);
        let takes_store = |&exit: &Block| {
            let is_opaque = func
                .first_non_phi(exit)
                .is_some_and(|first| matches!(func.op(first), Op::Opaque(_)));
            !is_opaque && func.preds(exit).iter().all(|&pred| loops.contains(this, pred))
        };
        let can_sink = !exits.is_empty() && exits.iter().all(takes_store);
        for promotion in find(ctx, func, &dom, &loops, aliases, this) {
            let known = stored_before(ctx, func, aliases, preheader, &promotion);
            promote(
                ctx,
                func,
                &promotion,
                preheader,
                known,
                (can_sink && promotion.sinks_stores).then_some(&exits),
            );
            cx.count("locations promoted", 1);
        }
    }
}

fn is_store(func: &Function, inst: Inst) -> bool {
    matches!(func.op(inst), Op::Store(_))
}

fn find(
    ctx: &Context,
    func: &Function,
    dom: &DomTree,
    loops: &LoopInfo,
    aliases: &AliasAnalysis,
    this: Loop,
) -> Vec<Promotion> {
    let blocks = Some(loops.blocks(this))
        .filter(|blocks| blocks.len() <= MAX_BLOCKS)
        .unwrap_or_default();
    let insts = blocks
        .iter()
        .flat_map(|&block| func.body(block))
        .filter(|&inst| func.op(inst).may_touch_memory());
    let all: SmallVec<[Inst; 32]> = insts.take(MAX_ACCESSES + 1).collect();
    // The place and type of a plain access to an invariant address.
    let key = |inst| {
        let (Op::Load(access) | Op::Store(access)) = func.op(inst) else {
            return None;
        };
        let address = func
            .accessed_address(inst)
            .filter(|&at| access.is_plain() && loops.is_invariant(func, this, at))?;
        Some((base_and_offset(ctx, func, address), accessed_type(ctx, func, inst))).filter(|key| !key.1.is_aggregate())
    };
    if all.len() > MAX_ACCESSES || !all.iter().any(|&inst| is_store(func, inst) && key(inst).is_some()) {
        return Vec::new();
    }
    let keys: Vec<_> = all.iter().map(|&inst| key(inst)).collect();
    let mut stored = SmallVec::<[_; 8]>::new();
    for key in all
        .iter()
        .zip(&keys)
        .filter_map(|(&inst, &key)| key.filter(|_| is_store(func, inst)))
    {
        if stored.len() < MAX_LOCATIONS && !stored.contains(&key) {
            stored.push(key);
        }
    }
    let varies = |inst| loops.contains(this, func.block_of(inst));
    let query = aliases.across_iterations(ctx, func, &varies);
    let sure = SureToRun::new(ctx, func, dom, loops, this);

    let examine = |key: ((Value, i64), Type)| {
        let keys = &keys;
        let members = |wanted| {
            all.iter()
                .zip(keys)
                .filter(move |entry| (*entry.1 == Some(key)) == wanted)
                .map(|entry| *entry.0)
        };
        let accesses: SmallVec<[Inst; 4]> = members(true).collect();
        let mut location = Location::of(ctx, func, accesses[0])?;
        location.tags = shared_tags(ctx, func, &accesses);
        let mut is_read = false;
        for effect in members(false).map(|other| query.mod_ref(other, location)) {
            is_read |= Some(effect).filter(|effect| !effect.writes())?.reads();
        }
        let is_sure = |&inst: &Inst| sure.contains(func, dom, inst);
        let promised = accesses
            .iter()
            .filter(|inst| is_sure(inst))
            .filter_map(|&inst| func.op(inst).access());
        let align = promised.map(|access| access.align).max().or_else(|| {
            let align = known_alignment(ctx, func, location.pointer).min(ctx.align_of(key.1));
            is_dereferenceable_at(
                ctx,
                func,
                location.pointer,
                location.extent.bytes()?,
                align,
                Position::Start(loops.header(this)),
            )
            .then_some(align)
        })?;
        let precedes_exits = |store| {
            loops
                .exit_edges(func, this)
                .all(|edge| dom.dominates(func.block_of(store), edge.from))
        };
        let always_stores = || {
            accesses
                .iter()
                .any(|inst| is_store(func, *inst) && (is_sure(inst) || precedes_exits(*inst)))
        };
        // A store of another type may be what ends the life of this one's value, so it must stay the later.
        let is_retyped = || members(false).any(|other| query.without_types().mod_ref(other, location).writes());
        let is_exposed = || members(false).any(|other| query.is_exposed_by(other, location));
        let sinks_stores =
            !is_read && (query.is_private(location) || always_stores()) && !is_exposed() && !is_retyped();
        let has_loads = accesses.iter().any(|&inst| !is_store(func, inst));
        (sinks_stores || has_loads).then_some(Promotion {
            accesses,
            ty: key.1,
            align,
            sinks_stores,
        })
    };
    stored.into_iter().filter_map(examine).collect()
}

/// The attachments that all the accesses agree on.
fn shared_tags(ctx: &Context, func: &Function, accesses: &[Inst]) -> MdSet {
    accesses
        .iter()
        .map(|&inst| func.metadata(inst))
        .reduce(|a, b| ctx.merge_md_sets(a, b))
        .unwrap_or(MdSet::EMPTY)
}

/// The value that a store shortly before the loop put in the location. Knowing it now, rather than after the next
/// simplification, gives a counter that lived in memory its trip count in time for unrolling.
fn stored_before(
    ctx: &Context,
    func: &Function,
    aliases: &AliasAnalysis,
    preheader: Block,
    promotion: &Promotion,
) -> Option<Value> {
    let Location { pointer, extent, .. } = Location::of(ctx, func, promotion.accesses[0])?;
    let (location, query) = (Location::new(pointer, extent.bytes()?), aliases.query(ctx, func));
    let blocks = std::iter::successors(Some(preheader), |&block| func.single_pred(block));
    let mut earlier = blocks.flat_map(|block| func.insts_rev(block)).take(MAX_LOOK_BACK);
    let last = earlier.find(|&inst| query.mod_ref(inst, location).writes())?;
    let InstView::Store { value, address, access } = func.view(last) else {
        return None;
    };
    let is_same = base_and_offset(ctx, func, address) == base_and_offset(ctx, func, pointer);
    (is_same && access.is_plain() && func.type_of(ctx, value) == promotion.ty).then_some(value)
}

/// Replaces the loads, and with `exits` also moves the stores there.
fn promote(
    ctx: &Context,
    func: &mut Function,
    promotion: &Promotion,
    preheader: Block,
    known: Option<Value>,
    exits: Option<&Vec<Block>>,
) {
    let &Promotion {
        ref accesses,
        ty,
        align,
        ..
    } = promotion;
    let Some(address) = func.accessed_address(accesses[0]) else {
        return;
    };
    let type_tag = ctx.attachment(shared_tags(ctx, func, accesses), MdKind::Tbaa);
    let first = known.unwrap_or_else(|| {
        let load = Cursor::new(func, ctx, Position::End(preheader)).load(ty, address, align);
        func.set_attachment(ctx, load, MdKind::Tbaa, type_tag);
        load.into()
    });

    // A stored value may be one of the loads, so no load goes until the variable is known everywhere.
    let mut variable = SsaRepair::new(ty);
    variable.define(preheader, first);
    let stores: SmallVec<[Inst; 4]> = accesses.iter().copied().filter(|&inst| is_store(func, inst)).collect();
    stores
        .iter()
        .for_each(|&store| variable.define(func.block_of(store), func.operand(store, 0)));
    for &exit in exits.into_iter().flatten() {
        let value = variable.value_at_start(ctx, func, exit);
        let store = Cursor::new(func, ctx, Position::Start(exit)).store(value, address, align);
        func.set_attachment(ctx, store, MdKind::Tbaa, type_tag);
    }
    let (mut last_store, mut loads) = (None, SmallVec::<[(Inst, Value); 4]>::new());
    for &inst in accesses {
        let block = func.block_of(inst);
        match last_store.filter(|&store| func.block_of(store) == block) {
            _ if is_store(func, inst) => last_store = Some(inst),
            Some(store) => loads.push((inst, func.operand(store, 0))),
            None => loads.push((inst, variable.value_at_start(ctx, func, block))),
        }
    }
    if exits.is_some() {
        stores.into_iter().for_each(|store| func.erase(store));
    }
    // A load's value can only be a load that dominates it, and so comes before it.
    loads
        .into_iter()
        .rev()
        .for_each(|(load, value)| func.replace(load, value));
    erase_if_dead(ctx, func, first);
}
