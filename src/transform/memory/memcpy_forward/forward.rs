//! Reading the original in place of a copy, where memory SSA shows that neither has changed since.

use std::rc::Rc;

use super::slot::Slot;
use super::transfer::{End, Transfer, drop_memory_promises};
use crate::analysis::address::{distance, known_alignment};
use crate::analysis::alias::{Alias, AliasAnalysis, Location, write_back_keeps_type};
use crate::analysis::memory_ssa::{MemoryAccess, MemorySsa};
use crate::ir::{Access, Attr, Cursor, DomTree, Flags, Function, Inst, Intrinsic, ModRef, Op, Value};
use crate::pass::PassContext;
use crate::transform::utils::dead::erase_if_dead;

/// The most loads from a copy that are pointed at its original.
const MAX_LOADS: usize = 16;

/// The transfer that wrote all of some bytes.
#[derive(Clone, Copy)]
struct Producer {
    transfer: Transfer,
    /// Where the bytes start in what it wrote.
    offset: u64,
}

pub(super) struct Forwarder<'a> {
    cx: &'a PassContext<'a>,
    memory: MemorySsa,
    alias: Rc<AliasAnalysis>,
    dom: Rc<DomTree>,
    /// Addresses that may have lost their last use.
    unused: Vec<Value>,
}

impl<'a> Forwarder<'a> {
    pub fn new(cx: &'a PassContext<'a>, func: &Function) -> Self {
        Self {
            cx,
            memory: cx.take(func),
            alias: cx.get(func),
            dom: cx.get(func),
            unused: Vec::new(),
        }
    }

    pub fn finish(self, func: &mut Function) {
        for address in self.unused {
            erase_if_dead(self.cx.ctx, func, address);
        }
    }

    /// The transfer that wrote all of `size` bytes at `pointer` as `at` sees them. If it is a copy, its source is
    /// unchanged since.
    fn producer(&self, func: &Function, at: Inst, pointer: Value, size: u64) -> Option<Producer> {
        let ctx = self.cx.ctx;
        let MemoryAccess::Def(write) = self
            .memory
            .clobber_of(ctx, func, &self.alias, Location::new(pointer, size), at)
        else {
            return None;
        };
        // A `memmove` may overwrite its own source.
        let transfer = Transfer::of(ctx, func, write).filter(|transfer| transfer.kind != Intrinsic::MemMove)?;
        let offset = u64::try_from(distance(ctx, func, transfer.to.value, pointer)?).ok()?;
        if offset.checked_add(size)? > transfer.size {
            return None;
        }
        if transfer.is_copy()
            && !self
                .memory
                .is_unchanged(ctx, func, &self.alias, transfer.source(), write, at)
        {
            return None;
        }
        Some(Producer { transfer, offset })
    }

    /// Removes a copy that changes nothing, and makes one that reads a copy or a fill do what that did.
    pub fn forward_copy(&mut self, func: &mut Function, copy: Transfer) {
        let ctx = self.cx.ctx;

        if copy.size == 0 || copy.to.value == copy.from.value && write_back_keeps_type(ctx, None) {
            return self.remove(func, copy);
        }
        let Some(Producer {
            transfer: earlier,
            offset,
        }) = self.producer(func, copy.inst, copy.from.value, copy.size)
        else {
            return;
        };
        if !earlier.is_copy() {
            return self.rewrite(func, copy, Intrinsic::MemSet, earlier.from);
        }
        let copies_back = distance(ctx, func, earlier.from.value, copy.to.value) == i64::try_from(offset).ok();
        if copies_back && write_back_keeps_type(ctx, None) {
            return self.remove(func, copy);
        }
        let query = self.alias.query(ctx, func);
        let is_apart = query.alias(copy.destination(), earlier.source()) == Alias::No
            || query.is_constant_memory(earlier.source());
        let from = End {
            value: Cursor::before(func, ctx, copy.inst).ptr_offset(earlier.from.value, offset as i64, Flags::INBOUNDS),
            align: earlier.from.align.at_offset(offset),
        };
        self.rewrite(
            func,
            copy,
            if is_apart {
                Intrinsic::MemCpy
            } else {
                Intrinsic::MemMove
            },
            from,
        );
    }

    fn rewrite(&mut self, func: &mut Function, copy: Transfer, kind: Intrinsic, from: End) {
        let ctx = self.cx.ctx;
        let size = func.operand(copy.inst, 3);
        let mut cursor = Cursor::before(func, ctx, copy.inst);
        let new = cursor.memory_intrinsic(kind, (copy.to.value, copy.to.align), (from.value, from.align), size);
        // The new call takes the old one's place, so that memory SSA need not hear of it.
        let op = func.op(new);
        let operands = func.operands(new).to_vec();
        func.erase(new);
        func.rewrite(copy.inst, op, Flags::empty(), &operands);
        drop_memory_promises(ctx, func, copy.inst);
        self.unused.push(copy.from.value);
        self.cx.count("forwarded", 1);
    }

    fn remove(&mut self, func: &mut Function, copy: Transfer) {
        self.memory.removing(func, copy.inst);
        func.erase(copy.inst);
        self.unused.extend([copy.to.value, copy.from.value]);
        self.cx.count("removed", 1);
    }

    /// Passes the original where a callee would copy, or only read, a slot that is a copy of it.
    pub fn forward_argument(&mut self, func: &mut Function, call: Inst, position: usize) {
        if let Some(original) = self.original_of_argument(func, call, position) {
            func.set_operand(call, position + 1, original);
            drop_memory_promises(self.cx.ctx, func, call);
            self.cx.count("arguments", 1);
        }
    }

    fn original_of_argument(&self, func: &Function, inst: Inst, position: usize) -> Option<Value> {
        let ctx = self.cx.ctx;
        let slot = func.operand(inst, position + 1).as_inst()?;
        let Op::Alloca { align, .. } = func.op(slot) else {
            return None;
        };
        let call = func
            .call(ctx, inst)
            .filter(|call| call.intrinsic.is_none() && position < call.args.len())?;
        let is_copied = call.by_value(position).is_some();
        let is_only_read = call.no_capture(position)
            && call.param_has(position, Attr::NoAlias)
            && call.param_access(position) == ModRef::READ;
        if !is_copied && !is_only_read {
            return None;
        }
        let size = func.slot_size(ctx, slot)?;
        let Producer { transfer, offset } = self.producer(func, inst, slot.into(), size)?;
        let original = transfer.from.value;
        let fits = transfer.is_copy()
            && offset == 0
            && func.type_of(ctx, original) == func.ty(slot)
            && transfer.from.align.max(known_alignment(ctx, func, original)) >= align;
        let stays = || {
            is_copied
                || !self
                    .alias
                    .mod_ref(ctx, func, inst, Location::new(original, size))
                    .writes()
        };
        (fits && stays()).then_some(original)
    }

    /// Loads from the original in place of a slot that only `copy` writes and only loads read. Says whether the copy
    /// has gone. `sroa` does this already where the offsets are constant.
    pub fn load_in_place(&mut self, func: &mut Function, copy: Transfer) -> bool {
        let ctx = self.cx.ctx;
        let Some(slot) = Slot::of(ctx, func, copy.to.value, copy.size) else {
            return false;
        };
        let original = copy.from.value;
        let loads: Vec<Inst> = slot
            .accesses()
            .map(|site| site.inst)
            .filter(|&inst| inst != copy.inst)
            .collect();
        let sees_original = |&load: &Inst| {
            matches!(func.op(load), Op::Load(_))
                && self.dom.is_reachable(func.block_of(load))
                && self.dom.inst_dominates(func, copy.inst, load)
                && self
                    .memory
                    .is_unchanged(ctx, func, &self.alias, copy.source(), copy.inst, load)
        };
        let is_legal = (1..=MAX_LOADS).contains(&loads.len())
            && slot.accesses().count() == loads.len() + 1
            && func.type_of(ctx, original) == func.ty(slot.inst)
            && slot
                .addresses
                .iter()
                .all(|&address| self.dom.is_available(func, original, address))
            && loads.iter().all(sees_original);
        if !is_legal {
            return false;
        }
        let align = copy.from.align.max(known_alignment(ctx, func, original));
        for load in loads {
            if let Op::Load(access) = func.op(load) {
                func.set_op(
                    load,
                    Op::Load(Access {
                        align: access.align.min(align).min(slot.align),
                        ..access
                    }),
                );
            }
        }
        for marker in slot.markers() {
            self.memory.removing(func, marker);
        }
        slot.prepare_to_share(ctx, func);
        self.remove(func, copy);

        func.replace(slot.inst, original);
        true
    }
}
