//! A stack slot whose every access is known, and where its contents are live.

use smallvec::SmallVec;

use super::transfer::drop_memory_promises;
use crate::analysis::alias::Location;
use crate::ir::{Align, Block, Context, Function, Inst, ModRef, Op, SlotKind, Use, Value};

/// The uses of a slot that are followed.
const USE_BUDGET: usize = 96;
/// The blocks in which a slot may be live.
const BLOCK_BUDGET: usize = 64;

/// What one instruction does to a slot.
#[derive(Clone, Copy)]
pub(super) struct SlotUse {
    pub inst: Inst,
    /// Empty for a lifetime marker.
    pub access: ModRef,
    /// Whether nothing of the earlier contents is left afterwards.
    kills: bool,
}

/// A slot of the fixed frame whose address goes nowhere but into accesses.
pub(super) struct Slot {
    pub inst: Inst,
    pub align: Align,
    uses: SmallVec<[SlotUse; 8]>,
    /// The addresses that are derived from it, each after its base.
    pub addresses: SmallVec<[Inst; 8]>,
}

impl Slot {
    /// The slot that `pointer` is, if it has just `size` bytes.
    pub fn of(ctx: &Context, func: &Function, pointer: Value, size: u64) -> Option<Self> {
        Self::with_budget(ctx, func, pointer, size, USE_BUDGET)
    }

    /// As [`Self::of`], following at most `max_uses`.
    pub fn with_budget(ctx: &Context, func: &Function, pointer: Value, size: u64, max_uses: usize) -> Option<Self> {
        let inst = pointer.as_inst()?;
        let Op::Alloca {
            kind: SlotKind::Plain,
            align,
            ..
        } = func.op(inst)
        else {
            return None;
        };
        if func.block_of(inst) != func.entry() || func.slot_size(ctx, inst) != Some(size) {
            return None;
        }
        let fills = |user| {
            let written = Location::written_by(ctx, func, user);
            written.is_some_and(|written| written.pointer == pointer && written.extent.bytes() == Some(size))
        };
        let mut slot = Self {
            inst,
            align,
            uses: SmallVec::new(),
            addresses: SmallVec::new(),
        };
        let mut address = inst;
        for next in 0.. {
            for site in func.uses(address) {
                if slot.uses.len() + slot.addresses.len() >= max_uses {
                    return None;
                }
                if matches!(func.op(site.user), Op::PtrAdd { .. }) && site.index == 0 {
                    slot.addresses.push(site.user);
                    continue;
                }
                let access = access_through(ctx, func, site)?;
                let kills = access.is_empty() || access == ModRef::WRITE && fills(site.user);
                slot.uses.push(SlotUse {
                    inst: site.user,
                    access,
                    kills,
                });
            }
            let Some(&derived) = slot.addresses.get(next) else {
                break;
            };
            address = derived;
        }
        Some(slot)
    }

    /// The uses that read or write it.
    pub fn accesses(&self) -> impl Iterator<Item = SlotUse> + '_ {
        self.uses.iter().copied().filter(|site| !site.access.is_empty())
    }

    /// Its lifetime markers.
    pub fn markers(&self) -> impl Iterator<Item = Inst> + '_ {
        self.uses
            .iter()
            .filter(|site| site.access.is_empty())
            .map(|site| site.inst)
    }

    /// Whether nothing but `copy` writes it.
    pub fn is_only_written_by(&self, copy: Inst) -> bool {
        self.accesses().all(|site| site.inst == copy || !site.access.writes())
    }

    /// Whether something other than `copy` accesses both slots, or writes this one while `other` is live.
    pub fn interferes_with(&self, func: &Function, other: &Self, copy: Inst) -> bool {
        let Some(live_out) = other.live_out(func) else {
            return true;
        };
        let is_live_after = |inst| {
            let block = func.block_of(inst);
            other
                .is_live_in_rest(func, block, Some(inst))
                .unwrap_or_else(|| live_out.contains(&block))
        };
        self.accesses().filter(|site| site.inst != copy).any(|site| {
            other.accesses().any(|theirs| theirs.inst == site.inst) || site.access.writes() && is_live_after(site.inst)
        })
    }

    /// Whether the contents are read before they are killed, in `block` after `after`; none if neither happens there.
    fn is_live_in_rest(&self, func: &Function, block: Block, after: Option<Inst>) -> Option<bool> {
        let is_in_rest =
            |inst| func.block_of(inst) == block && after.is_none_or(|after| func.comes_before(after, inst));
        let deciding = self
            .uses
            .iter()
            .filter(|site| (site.kills || site.access.reads()) && is_in_rest(site.inst));
        // One instruction reads before it writes.
        let first = deciding.min_by_key(|site| (func.sequence(site.inst), site.kills))?;
        Some(!first.kills)
    }

    /// The blocks at whose ends the contents may still be read; none if there are too many.
    fn live_out(&self, func: &Function) -> Option<SmallVec<[Block; 16]>> {
        let accessing = self.accesses().map(|site| func.block_of(site.inst));
        let mut live_in: SmallVec<[Block; 16]> = accessing
            .filter(|&block| self.is_live_in_rest(func, block, None) == Some(true))
            .collect();
        let mut live_out = SmallVec::new();
        while let Some(block) = live_in.pop() {
            for &pred in func.preds(block) {
                if live_out.contains(&pred) {
                    continue;
                }
                if live_out.len() == BLOCK_BUDGET {
                    return None;
                }
                live_out.push(pred);
                if self.is_live_in_rest(func, pred, None).is_none() {
                    live_in.push(pred);
                }
            }
        }
        Some(live_out)
    }

    /// Erases the lifetime markers, and drops what the accesses promised about memory that is now shared.
    pub fn prepare_to_share(&self, ctx: &Context, func: &mut Function) {
        for site in self.accesses() {
            drop_memory_promises(ctx, func, site.inst);
        }
        for marker in self.markers() {
            func.erase(marker);
        }
    }
}

/// What the user of an address does to the memory there; none if it may keep the address, or is volatile or atomic.
pub(super) fn access_through(ctx: &Context, func: &Function, site: Use) -> Option<ModRef> {
    match (func.op(site.user), site.index) {
        (Op::Load(access), 0) if access.is_plain() => return Some(ModRef::READ),
        (Op::Store(access), 1) if access.is_plain() => return Some(ModRef::WRITE),
        _ => {}
    }
    let call = func.call(ctx, site.user)?;
    let position = site.index.checked_sub(1)?;
    if position >= call.args.len() || !call.no_capture(position) || call.is_volatile() {
        return None;
    }
    if call.intrinsic.is_some_and(|known| known.is_lifetime_marker()) {
        return Some(ModRef::empty());
    }
    Some(call.param_access(position)).filter(|access| !access.is_empty())
}
