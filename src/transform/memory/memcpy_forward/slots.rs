//! Removing a copy by giving a slot at one end of it the address of the other end.

use smallvec::SmallVec;

use super::Transfer;
use crate::analysis::address::{
    base_and_offset, dereferenceable_bytes, is_dereferenceable, known_alignment, underlying_object,
};
use crate::analysis::alias::{AliasAnalysis, Location, Origin};
use crate::ir::{
    Attr, Block, Context, Cursor, DomTree, Flags, Function, Inst, Intrinsic, MdKind, ModRef, Op, Position, SlotKind,
    TailKind, TypeAttr, Value, eval,
};

/// The uses of a slot that are followed.
const USE_BUDGET: usize = 96;
/// The instructions between the first access to a temporary and its copy.
const DISTANCE_BUDGET: usize = 192;
/// The blocks in which a slot may be live.
const BLOCK_BUDGET: usize = 64;

/// One instruction's dealings with a slot.
#[derive(Clone, Copy)]
struct Touch {
    inst: Inst,
    access: ModRef,
    /// Whether nothing of the earlier contents is left afterwards.
    kills: bool,
}

/// A slot of the fixed frame whose address goes nowhere but into accesses.
struct Slot {
    inst: Inst,
    /// Lifetime markers among them, which kill without accessing.
    touches: SmallVec<[Touch; 8]>,
    addresses: SmallVec<[Inst; 8]>,
}

impl Slot {
    /// The slot that `pointer` is, if it has just `size` bytes.
    fn of(ctx: &Context, func: &Function, pointer: Value, size: u64) -> Option<Self> {
        let inst = pointer.as_inst().filter(|&inst| {
            matches!(
                func.op(inst),
                Op::Alloca {
                    kind: SlotKind::Plain,
                    ..
                }
            )
        })?;
        (func.block_of(inst) == func.entry() && func.slot_size(ctx, inst) == Some(size)).then_some(())?;
        let mut slot = Self {
            inst,
            touches: SmallVec::new(),
            addresses: smallvec::smallvec![inst],
        };
        let mut next = 0;
        while let Some(&address) = slot.addresses.get(next) {
            next += 1;
            for site in func.uses(address) {
                let access = match (func.op(site.user), site.index) {
                    _ if slot.touches.len() + slot.addresses.len() > USE_BUDGET => return None,
                    (Op::PtrAdd { .. }, 0) => {
                        slot.addresses.push(site.user);
                        continue;
                    }
                    (Op::Load(access), 0) if access.is_plain() => ModRef::READ,
                    (Op::Store(access), 1) if access.is_plain() => ModRef::WRITE,
                    (_, index) => {
                        let (call, position) = (func.call(ctx, site.user)?, index.checked_sub(1)?);
                        (position < call.args.len() && call.no_capture(position) && !call.is_volatile())
                            .then_some(())?;
                        match call.intrinsic {
                            Some(Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd) => ModRef::empty(),
                            _ => Some(call.param_access(position)).filter(|access| !access.is_empty())?,
                        }
                    }
                };
                let fills = |written: Location| written.pointer == pointer && written.extent.bytes() == Some(size);
                let kills = access.is_empty()
                    || access == ModRef::WRITE && Location::written_by(ctx, func, site.user).is_some_and(fills);
                slot.touches.push(Touch {
                    inst: site.user,
                    access,
                    kills,
                });
            }
        }
        Some(slot)
    }

    fn accesses(&self) -> impl Iterator<Item = Touch> + '_ {
        self.touches.iter().copied().filter(|touch| !touch.access.is_empty())
    }

    /// The first touch in `block` after `after` that reads or kills: true if it reads.
    fn next_in(&self, func: &Function, block: Block, after: Option<Inst>) -> Option<bool> {
        let deciding = self.touches.iter().filter(|touch| touch.kills || touch.access.reads());
        let later = deciding.filter(|touch| {
            func.block_of(touch.inst) == block && after.is_none_or(|after| func.comes_before(after, touch.inst))
        });
        later
            .min_by_key(|touch| (func.sequence(touch.inst), touch.kills))
            .map(|touch| !touch.kills)
    }

    /// The blocks at whose ends the contents may still be read.
    fn live_out(&self, func: &Function) -> Option<SmallVec<[Block; 16]>> {
        let homes = self.accesses().map(|touch| func.block_of(touch.inst));
        let mut live_in: SmallVec<[Block; 16]> = homes
            .filter(|&block| self.next_in(func, block, None) == Some(true))
            .collect();
        let mut live_out = SmallVec::new();
        while let Some(block) = live_in.pop() {
            for &pred in func.preds(block) {
                if !live_out.contains(&pred) {
                    (live_out.len() < BLOCK_BUDGET).then_some(())?;
                    live_out.push(pred);
                    live_in.extend(self.next_in(func, pred, None).is_none().then_some(pred));
                }
            }
        }
        Some(live_out)
    }

    /// Whether nothing but `copy` writes this slot while `other` is live, and nothing else touches both.
    fn spares(&self, func: &Function, other: &Self, copy: Inst) -> bool {
        let Some(live_out) = other.live_out(func) else {
            return false;
        };
        self.accesses().filter(|touch| touch.inst != copy).all(|touch| {
            let block = func.block_of(touch.inst);
            let is_live = || {
                other
                    .next_in(func, block, Some(touch.inst))
                    .unwrap_or_else(|| live_out.contains(&block))
            };
            other.accesses().all(|theirs| theirs.inst != touch.inst) && !(touch.access.writes() && is_live())
        })
    }

    /// Erases the lifetime markers, and drops what the accesses promised about memory that is now shared.
    fn forget_identity(&self, ctx: &Context, func: &mut Function) {
        for touch in &self.touches {
            if !touch.access.is_empty() {
                drop_alias_tags(ctx, func, touch.inst);
            } else if func.contains(touch.inst) {
                func.erase(touch.inst);
            }
        }
    }
}

/// Drops what an instruction promises about the memory that it touches, as that is other memory now.
pub fn drop_alias_tags(ctx: &Context, func: &mut Function, inst: Inst) {
    for kind in [
        MdKind::Tbaa,
        MdKind::TbaaStruct,
        MdKind::AliasScope,
        MdKind::NoAlias,
        MdKind::InvariantLoad,
    ] {
        func.set_attachment(ctx, inst, kind, None);
    }
    if let Op::Call(signature, TailKind::Tail) = func.op(inst) {
        func.set_op(inst, Op::Call(signature, TailKind::None));
    }
}

/// Reads a constant in place of a slot that nothing but `copy` writes.
pub fn use_constant(ctx: &Context, func: &mut Function, copy: Transfer) -> Option<()> {
    let source = copy.from.0;
    let (base, _) = source.is_constant().then(|| eval::split_address(ctx, source))?;
    ctx.symbol(base.as_global()?).constant_initializer()?;
    let slot = Slot::of(ctx, func, copy.to.0, copy.size)?;
    let Op::Alloca { align, .. } = func.op(slot.inst) else {
        return None;
    };
    let fits =
        func.type_of(ctx, source) == func.ty(slot.inst) && is_dereferenceable(ctx, func, source, copy.size, align);
    (fits
        && slot
            .accesses()
            .all(|touch| touch.inst == copy.inst || !touch.access.writes()))
    .then_some(())?;
    slot.forget_identity(ctx, func);
    func.erase(copy.inst);
    func.replace(slot.inst, source);
    Some(())
}

/// Makes one slot of the two that `copy` joins.
pub fn merge(ctx: &Context, func: &mut Function, copy: Transfer) -> Option<()> {
    let (from, to) = (
        Slot::of(ctx, func, copy.from.0, copy.size)?,
        Slot::of(ctx, func, copy.to.0, copy.size)?,
    );
    let (Op::Alloca { ty, align, kind }, Op::Alloca { align: other, .. }) = (func.op(from.inst), func.op(to.inst))
    else {
        return None;
    };
    let is_distinct = from.inst != to.inst && func.ty(from.inst) == func.ty(to.inst);
    (is_distinct && from.spares(func, &to, copy.inst) && to.spares(func, &from, copy.inst)).then_some(())?;
    from.forget_identity(ctx, func);
    to.forget_identity(ctx, func);
    if func.comes_before(to.inst, from.inst) {
        func.move_to(from.inst, Position::Before(to.inst));
    }
    func.set_op(
        from.inst,
        Op::Alloca {
            ty,
            align: align.max(other),
            kind,
        },
    );
    func.erase(copy.inst);
    func.replace(to.inst, from.inst);
    Some(())
}

/// Builds a temporary, which is filled and then copied within one block, where the copy would put it.
pub fn build_in_place(
    ctx: &Context,
    func: &mut Function,
    alias: &AliasAnalysis,
    dom: &DomTree,
    copy: Transfer,
) -> Option<()> {
    let (temporary, block, target) = (
        Slot::of(ctx, func, copy.from.0, copy.size)?,
        func.block_of(copy.inst),
        copy.to.0,
    );
    let Op::Alloca { align, .. } = func.op(temporary.inst) else {
        return None;
    };
    let is_before = |inst| func.block_of(inst) == block && !func.comes_before(copy.inst, inst);
    temporary.accesses().all(|touch| is_before(touch.inst)).then_some(())?;
    let first = temporary
        .accesses()
        .map(|touch| touch.inst)
        .min_by_key(|&inst| func.sequence(inst))?;
    // Its contents must be new each time, and no marker may come between, so that the copy takes just what was built.
    let markers = || {
        temporary
            .touches
            .iter()
            .filter(|touch| touch.access.is_empty() && is_before(touch.inst))
    };
    let is_fresh = block == func.entry() || markers().next().is_some();
    (is_fresh && first != copy.inst && markers().all(|marker| func.comes_before(marker.inst, first))).then_some(())?;

    let (base, offset) = base_and_offset(ctx, func, target);
    let object = underlying_object(ctx, func, target);
    let attrs = object.as_arg().map(|position| ctx.param_attrs(func.global(), position));
    let is_slot = Origin::of(ctx, func, object) == Origin::Slot;
    let is_own = is_slot || attrs.is_some_and(|attrs| attrs.has(Attr::NoAlias) && attrs.has(Attr::DeadOnUnwind));
    let is_writable =
        is_slot || attrs.is_some_and(|attrs| attrs.has(Attr::Writable) || attrs.typed(TypeAttr::StructRet).is_some());
    let may_write_unasked = is_own && is_writable && dereferenceable_bytes(ctx, func, target) >= copy.size;
    let is_aligned = copy.to.1.max(known_alignment(ctx, func, target)) >= align;
    let is_same_space = func.type_of(ctx, target) == func.ty(temporary.inst);
    (is_aligned && is_same_space && object != copy.from.0 && dom.is_available(func, base, first)).then_some(())?;

    let between =
        std::iter::successors(Some(first), |&inst| func.next_inst(inst)).take_while(|&inst| inst != copy.inst);
    let (location, mut start) = (Location::new(target, copy.size), None);
    for (count, inst) in between.enumerate() {
        if is_slot
            && start.is_none()
            && func.intrinsic(ctx, inst) == Some(Intrinsic::LifetimeStart)
            && func.operand(inst, 1) == object
        {
            start = Some(inst);
            continue;
        }
        let may_stop = !func.effects(ctx, inst).always_continues();
        if count > DISTANCE_BUDGET
            || may_stop && !may_write_unasked
            || !alias.mod_ref(ctx, func, inst, location).is_empty()
        {
            return None;
        }
    }
    // An address into the temporary that was computed early must be able to wait for the destination's.
    let early: SmallVec<[Inst; 4]> = temporary.addresses[1..]
        .iter()
        .copied()
        .filter(|&address| !dom.inst_dominates(func, first, address))
        .collect();
    early
        .iter()
        .all(|&address| func.block_of(address) == block)
        .then_some(())?;
    let stray = |&address: &Inst| func.users(address).any(|user| func.block_of(user) != block);
    (!early.iter().any(stray)).then_some(())?;

    start
        .into_iter()
        .for_each(|start| func.move_to(start, Position::Before(first)));
    let place = Cursor::before(func, ctx, first).ptr_offset(base, offset, Flags::empty());
    early
        .into_iter()
        .for_each(|address| func.move_to(address, Position::Before(first)));
    temporary.forget_identity(ctx, func);
    func.erase(copy.inst);
    func.replace(temporary.inst, place);
    Some(())
}
