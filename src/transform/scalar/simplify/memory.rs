//! Forwarding loads, and dropping stores of what memory already holds.
//!
//! The walk keeps an [`OnlineMemorySsa`] up to date, and asks it about the last access to the same address.

use std::rc::Rc;

use super::walk::Walk;
use crate::analysis::alias::{AliasAnalysis, Location};
use crate::analysis::memory_ssa::{Available, OnlineMemorySsa};
use crate::ir::{Cursor, Inst, MdKind, Op, Value};

/// How many writes before a load are searched for a wider one that covers it.
const COVER_BUDGET: usize = 6;

impl Walk<'_> {
    #[inline]
    pub(super) fn note_write(&mut self, inst: Inst) {
        if !self.is_revisiting() {
            self.tables.memory.note_write(inst);
        }
    }

    pub(super) fn visit_load(&mut self, load: Inst) {
        self.avoid_null(load, 0);
        let address = self.func.operand(load, 0);
        if address.is_constant() && self.apply_rules(load) || self.is_revisiting() {
            return;
        }
        self.tables.memory.note_read(load);
        let ty = self.func.ty(load);
        match self.tables.memory.note_address(self.func, self.dom, load, address) {
            Some(earlier) if self.func.ty(earlier) == ty && self.is_unchanged_since(earlier, load) => {
                return self.reuse_load(load, earlier);
            }
            Some(earlier) if self.forward(earlier, load, 0) || self.forward_parts(earlier, load) => return,
            _ => {}
        }
        if self.forward_from_wider(load) || self.forward_through_select(load) {
            return;
        }
        if ty.is_int() && self.func.attachment(self.ctx, load, MdKind::Range).is_some() {
            self.learn(load);
        }
    }

    fn reuse_load(&mut self, load: Inst, earlier: Inst) {
        let has = |kind| self.func.attachment(self.ctx, earlier, kind).is_some();
        // The earlier load stays where it is, so it only has to give up what could make it poison.
        if self.func.metadata(load) != self.func.metadata(earlier)
            && [MdKind::Range, MdKind::NonNull, MdKind::Align].into_iter().any(has)
            && !has(MdKind::NoUndef)
        {
            self.merge(load, earlier);
        } else {
            self.replace(load, earlier.into());
        }
    }

    pub(super) fn visit_store(&mut self, store: Inst) {
        self.avoid_null(store, 1);
        if self.is_revisiting() {
            return;
        }
        let address = self.func.operand(store, 1);
        let Some(earlier) = self.tables.memory.note_address(self.func, self.dom, store, address) else {
            return self.note_write(store);
        };
        if !OnlineMemorySsa::writes_back(self.ctx, self.func, earlier, store)
            || !self.is_unchanged_since(earlier, store)
        {
            return self.note_write(store);
        }
        if matches!(self.func.op(earlier), Op::Store(_)) {
            // The earlier store now does the work of both.
            let shared = self
                .ctx
                .merge_md_sets(self.func.metadata(earlier), self.func.metadata(store));
            self.func.set_metadata(earlier, shared);
        }
        self.erase(store);
    }

    /// Forwards from one of the last few writes, if it covers the load at a constant distance from the same base.
    #[inline]
    fn forward_from_wider(&mut self, load: Inst) -> bool {
        let Some((write, offset)) = self.covering_write(load) else {
            return false;
        };
        self.forward(write, load, offset)
    }

    /// The last of a few writes that shows what `load` reads, and how far into it the load starts.
    #[inline]
    fn covering_write(&self, load: Inst) -> Option<(Inst, u64)> {
        let mut loaded = None;
        for write in self.tables.memory.last_writes().take(COVER_BUDGET) {
            let address = match (self.func.op(write), self.func.operands(write)) {
                (Op::Store(_), &[_, address]) | (Op::Call(..), &[_, address, _, _, Value::FALSE]) => address,
                _ => return None,
            };
            let (base, offset) = *loaded.get_or_insert_with(|| self.split_address(self.func.operand(load, 0)));
            let (written_base, start) = self.split_address(address);
            if written_base == base
                && let Some(Ok(offset)) = offset.checked_sub(start).map(u64::try_from)
                && Available::from_write(self.ctx, self.func, write, self.func.ty(load), offset).is_some()
            {
                return Some((write, offset));
            }
        }
        None
    }

    /// Replaces `load` by what `write` put `offset` bytes into its destination, if it is all still there.
    fn forward(&mut self, write: Inst, load: Inst, offset: u64) -> bool {
        let ty = self.func.ty(load);
        let Some(available) = Available::from_write(self.ctx, self.func, write, ty, offset) else {
            return false;
        };
        if !self.is_unchanged_since(write, load) {
            return false;
        }
        let before = self.func.prev_inst(load);
        let value = available.materialize(&mut Cursor::before(self.func, self.ctx, load), ty);
        if self.func.prev_inst(load) != before {
            let first_new = match before {
                Some(before) => self.func.next_inst(before),
                None => self.func.first_inst(self.func.block_of(load)),
            };
            self.visit_next(first_new.as_slice());
        }
        self.replace(load, value);
        true
    }

    fn is_unchanged_since(&mut self, earlier: Inst, access: Inst) -> bool {
        let address = self.func.accessed_address(access).expect("it is a load or a store");
        self.is_unchanged_at(address, earlier, access)
    }

    /// Whether what `access` would find at `address` is as `earlier` left it. For a store, that includes the type of
    /// the bytes.
    pub(super) fn is_unchanged_at(&mut self, address: Value, earlier: Inst, access: Inst) -> bool {
        if self.tables.memory.is_version_after(self.func, earlier) {
            return true;
        }
        // The last walk has searched between these two in vain.
        if self.options.only_changes && !self.is_news(access) && !self.func.is_changed(earlier) {
            return false;
        }
        let Some(mut location) = Location::of(self.ctx, self.func, access) else {
            return false;
        };
        location.pointer = address;
        if matches!(self.func.op(access), Op::Store(_)) {
            location = location.untyped(self.ctx);
        }
        let alias: &Rc<AliasAnalysis> = self.aliases.get_or_insert_with(|| self.cx.get(self.func));
        self.tables
            .memory
            .is_unchanged_since(self.ctx, self.func, self.dom, alias, earlier, location)
    }
}
