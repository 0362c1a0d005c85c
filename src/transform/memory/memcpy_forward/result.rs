//! Building a function's result in the memory that the caller gave for it, however many blocks that takes.
//!
//! A wide copy of bytes that narrow stores have just written stalls, so this saves much more than the copy's work.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::slot::{Slot, access_through};
use super::slots::is_always_writable;
use super::transfer::Transfer;
use crate::analysis::address::{base_and_offset, dereferenceable_bytes, known_alignment};
use crate::analysis::alias::Query;
use crate::ir::{Attr, Attributes, Block, Context, Cursor, Flags, Function, Inst, MemoryKind, Op, Use, Value};

/// The uses of the slot, and of the result, that are followed. An enum of many variants has many.
const USE_BUDGET: usize = 256;
/// The blocks that may lie between the first access to the slot and the copy, and after the copy.
const BLOCK_BUDGET: usize = 512;

/// The slot that `copy` reads, if its destination can take its place in the whole function.
pub(super) fn replaceable_slot(query: Query<'_>, copy: Transfer) -> Option<Slot> {
    let (ctx, func) = (query.context(), query.function());
    let (result, _) = base_and_offset(ctx, func, copy.to.value);
    let position = result.as_arg()?;
    // Where an exception skips the copy, the result is written although the program did not ask.
    let may_be_written_early = ctx.param_attrs(func.global(), position).has(Attr::DeadOnUnwind)
        && is_always_writable(ctx, func, result)
        && dereferenceable_bytes(ctx, func, copy.to.value) >= copy.size;
    if !may_be_written_early {
        return None;
    }
    let slot = Slot::with_budget(ctx, func, copy.from.value, copy.size, USE_BUDGET)?;
    let is_read_elsewhere = slot
        .accesses()
        .any(|site| site.inst != copy.inst && site.access.reads());
    let fits = known_alignment(ctx, func, copy.to.value) >= slot.align
        && func.type_of(ctx, result) == func.ty(slot.inst)
        && (!is_read_elsewhere || may_be_read(ctx, func, position));
    if !fits {
        return None;
    }
    let rivals = other_accesses(query, copy, result)?;
    (always_leads_to_copy(func, &slot, copy.inst, &rivals) && is_dead_after(func, &slot, copy.inst)).then_some(slot)
}

/// Puts the destination of `copy` in the place of `slot`.
pub(super) fn build_in_result(ctx: &Context, func: &mut Function, copy: Transfer, slot: Slot) {
    let (result, offset) = base_and_offset(ctx, func, copy.to.value);
    let destination = Cursor::before(func, ctx, slot.inst).ptr_offset(result, offset, Flags::empty());
    slot.prepare_to_share(ctx, func);
    func.erase(copy.inst);
    func.replace(slot.inst, destination);
}

fn may_be_read(ctx: &Context, func: &Function, position: usize) -> bool {
    !ctx.param_attrs(func.global(), position).has(Attr::WriteOnly)
        && func.attrs(ctx).memory().get(MemoryKind::Argument).reads()
}

/// What else may access the bytes that `copy` writes. None if the address `result` goes anywhere but into accesses.
fn other_accesses(query: Query<'_>, copy: Transfer, result: Value) -> Option<SmallVec<[Inst; 8]>> {
    let (ctx, func) = (query.context(), query.function());
    let mut accesses = SmallVec::new();
    let mut addresses = SmallVec::<[Value; 8]>::from_elem(result, 1);
    let mut uses = 0;
    while let Some(address) = addresses.pop() {
        for site in func.uses(address) {
            uses += 1;
            if uses > USE_BUDGET {
                return None;
            }
            if matches!(func.op(site.user), Op::PtrAdd { .. }) {
                addresses.push(site.user.into());
                continue;
            }
            if access_through(ctx, func, site).is_none() && !keeps_only_address(ctx, func, site) {
                return None;
            }
            if site.user != copy.inst && !query.mod_ref(site.user, copy.destination()).is_empty() {
                accesses.push(site.user);
            }
        }
    }
    Some(accesses)
}

/// Whether `site` is an argument whose callee may learn the address, and keeps no right to access it.
fn keeps_only_address(ctx: &Context, func: &Function, site: Use) -> bool {
    let (Some(call), Some(position)) = (func.call(ctx, site.user), site.index.checked_sub(1)) else {
        return false;
    };
    let says_so = |attrs: &&Attributes| attrs.other("captures") == Some("captures(address)");
    position < call.args.len() && call.param_attrs(position).iter().any(says_so)
}

/// Whether, once the slot has been accessed, neither a return nor one of `rivals` can come before `copy`.
fn always_leads_to_copy(func: &Function, slot: &Slot, copy: Inst, rivals: &[Inst]) -> bool {
    let home = func.block_of(copy);
    let mut rival_blocks = FxHashSet::default();
    for &rival in rivals {
        if func.block_of(rival) != home || func.comes_before(rival, copy) {
            rival_blocks.insert(func.block_of(rival));
        }
    }
    let starts = slot.accesses().map(|site| func.block_of(site.inst));
    let is_harmless =
        |block| !rival_blocks.contains(&block) && (block == home || func.op(func.terminator(block)) != Op::Return);
    all_blocks_from(func, starts, home, is_harmless)
}

/// Whether no access to the slot can follow `copy`.
fn is_dead_after(func: &Function, slot: &Slot, copy: Inst) -> bool {
    let home = func.block_of(copy);
    let mut accessing_blocks = FxHashSet::default();
    for site in slot.accesses() {
        if func.block_of(site.inst) == home && func.comes_before(copy, site.inst) {
            return false;
        }
        accessing_blocks.insert(func.block_of(site.inst));
    }
    let starts = func.succs(home).iter().copied();
    all_blocks_from(func, starts, home, |block| !accessing_blocks.contains(&block))
}

/// Whether each block is harmless that `starts` lead to without going beyond `last`. False if they are too many.
fn all_blocks_from(
    func: &Function,
    starts: impl Iterator<Item = Block>,
    last: Block,
    is_harmless: impl Fn(Block) -> bool,
) -> bool {
    let mut pending: Vec<Block> = starts.collect();
    let mut seen = FxHashSet::default();
    while let Some(block) = pending.pop() {
        if !seen.insert(block) {
            continue;
        }
        if !is_harmless(block) || seen.len() + func.succs(block).len() > BLOCK_BUDGET {
            return false;
        }
        if block != last {
            pending.extend(func.succs(block));
        }
    }
    true
}
