//! Operands and use lists.
//!
//! All operands of a function lie in one pool. Beside each slot is a link in the doubly linked list of the uses of
//! its value, so that changing an operand takes constant time however many uses the value has.

use smallvec::SmallVec;

use super::{Function, Inst, Value};
use crate::ir::table::make_room;

pub(super) const NO_USE: u32 = u32::MAX;

/// One operand of one instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Use {
    /// The instruction.
    pub user: Inst,
    /// The position among its operands.
    pub index: usize,
}

#[derive(Clone, Copy)]
struct Link {
    user: Inst,
    prev: u32,
    next: u32,
}

#[derive(Clone)]
pub(super) struct Operands {
    values: Vec<Value>,
    links: Vec<Link>,
    first_arg_use: SmallVec<[u32; 4]>,
}

impl Operands {
    pub fn new(args: usize) -> Self {
        Self {
            values: Vec::new(),
            links: Vec::new(),
            first_arg_use: SmallVec::from_elem(NO_USE, args),
        }
    }

    #[inline(always)]
    pub fn make_room(&mut self, slots: usize) {
        make_room(&mut self.values, slots);
        make_room(&mut self.links, slots);
    }

    pub fn reserve_exact(&mut self, slots: usize) {
        self.values.reserve_exact(slots);
        self.links.reserve_exact(slots);
    }

    /// Takes over the memory of `old`. There must be no slots yet.
    pub fn reuse(&mut self, old: Self) {
        self.values = old.values;
        self.values.clear();
        self.links = old.links;
        self.links.clear();
    }

    /// The slot that would be added next.
    #[inline]
    pub fn end(&self) -> u32 {
        self.values.len() as u32
    }

    /// Adds pending slots for `user`, and gives the first.
    #[inline]
    pub fn allocate(&mut self, user: Inst, count: usize) -> u32 {
        let start = self.values.len();
        self.make_room(count);
        self.values.resize(start + count, Value::PENDING);
        self.links.resize(
            start + count,
            Link {
                user,
                prev: NO_USE,
                next: NO_USE,
            },
        );
        start as u32
    }
}

impl Function {
    /// An instruction's operands, as [`Op`](crate::ir::Op) lists them.
    #[inline]
    pub fn operands(&self, inst: Inst) -> &[Value] {
        let data = &self.insts[inst];
        &self.operands.values[data.start as usize..data.start as usize + data.len as usize]
    }

    /// One operand.
    #[inline]
    pub fn operand(&self, inst: Inst, index: usize) -> Value {
        self.operands(inst)[index]
    }

    /// Every `call`, `invoke` and `callbr`, by index.
    #[inline]
    pub fn calls(&self) -> impl Iterator<Item = Inst> + '_ {
        self.insts_where(|op| op.signature().is_some())
    }

    /// Every instruction whose operation `is_wanted`, by index. For a rare kind this is quicker than a filter on
    /// [`Self::insts_unordered`].
    #[inline]
    pub fn insts_where(&self, is_wanted: impl Fn(super::Op) -> bool) -> impl Iterator<Item = Inst> {
        let all = self.insts.values().enumerate();
        all.filter(move |(_, data)| is_wanted(data.op))
            .map(|(index, _)| Inst::from_u32(index as u32))
            .filter(|&inst| self.contains(inst))
    }

    /// The uses of globals and constants, the smallest integers aside, in no particular order. They have no lists, so
    /// this looks at every operand.
    pub fn constant_uses(&self) -> impl Iterator<Item = Use> + '_ {
        // A slot that belongs to no operand is pending.
        let is_wanted = |value: Value| value.is_constant() && value.as_small().is_none() && value != Value::PENDING;
        self.operands
            .values
            .iter()
            .enumerate()
            .filter(move |entry| is_wanted(*entry.1))
            .map(|(slot, _)| {
                let user = self.operands.links[slot].user;
                Use {
                    user,
                    index: slot - self.insts[user].start as usize,
                }
            })
    }

    #[inline(always)]
    fn first_use(&self, value: Value) -> u32 {
        match value.as_inst() {
            Some(inst) => self.nodes[inst].first_use,
            None => value
                .as_arg()
                .map_or(NO_USE, |position| self.operands.first_arg_use[position]),
        }
    }

    #[inline(always)]
    fn first_use_mut(&mut self, value: Value) -> Option<&mut u32> {
        match value.as_inst() {
            Some(inst) => Some(&mut self.nodes[inst].first_use),
            None => Some(&mut self.operands.first_arg_use[value.as_arg()?]),
        }
    }

    /// `value` without its builder's stamp. One from another builder becomes pending, which the verifier rejects.
    #[inline(always)]
    pub(in crate::ir) fn adopt(&self, value: Value) -> Value {
        let Some(stamp) = value.stamp() else { return value };
        std::hint::cold_path();
        if self.stamp == Some(stamp) {
            value.unstamped()
        } else {
            Value::PENDING
        }
    }

    /// Adds a slot for `user` that holds `value`.
    #[inline(always)]
    pub(super) fn append_slot(&mut self, user: Inst, value: Value) {
        let slot = self.operands.end();
        let next = self
            .first_use_mut(value)
            .map_or(NO_USE, |first| std::mem::replace(first, slot));
        if let Some(link) = self.operands.links.get_mut(next as usize) {
            link.prev = slot;
        }
        self.operands.values.push(value);
        self.operands.links.push(Link {
            user,
            prev: NO_USE,
            next,
        });
    }

    /// Puts `value` in a slot that is in no list.
    #[inline(always)]
    fn fill_slot(&mut self, slot: u32, value: Value) {
        self.operands.values[slot as usize] = value;
        let Some(first) = self.first_use_mut(value) else { return };
        let next = std::mem::replace(first, slot);
        let link = &mut self.operands.links[slot as usize];
        (link.prev, link.next) = (NO_USE, next);
        if next != NO_USE {
            self.operands.links[next as usize].prev = slot;
        }
    }

    /// Takes a slot out of its list, and gives the value that it held.
    #[inline(always)]
    fn clear_slot(&mut self, slot: u32) -> Value {
        let value = std::mem::replace(&mut self.operands.values[slot as usize], Value::PENDING);
        if !value.is_constant() {
            let Link { prev, next, .. } = self.operands.links[slot as usize];
            if next != NO_USE {
                self.operands.links[next as usize].prev = prev;
            }
            if prev != NO_USE {
                self.operands.links[prev as usize].next = next;
            } else if let Some(first) = self.first_use_mut(value) {
                *first = next;
            }
        }
        value
    }

    /// Replaces one operand.
    #[inline]
    pub fn set_operand(&mut self, inst: Inst, index: usize, value: Value) {
        let value = self.adopt(value);
        if self.operand(inst, index) != value {
            let slot = self.insts[inst].start + index as u32;
            self.clear_slot(slot);
            self.fill_slot(slot, value);
            self.changed(inst);
        }
    }

    /// Replaces all operands. A phi or a switch must keep its number of them, which follows its edges.
    pub fn set_operands(&mut self, inst: Inst, values: &[Value]) {
        if self.operands(inst).len() != values.len() {
            let tied = matches!(self.op(inst), super::Op::Phi | super::Op::Switch);
            assert!(
                !tied,
                "a phi or a switch has one operand for each edge; change the edges instead"
            );
            self.clear_operands(inst);
            let start = self.operands.allocate(inst, values.len());
            let data = &mut self.insts[inst];
            (data.start, data.len, data.room) = (start, values.len() as u32, 0);
            self.changed(inst);
        }
        for (index, &value) in values.iter().enumerate() {
            self.set_operand(inst, index, value);
        }
    }

    #[inline]
    pub(super) fn clear_operands(&mut self, inst: Inst) {
        let start = self.insts[inst].start;
        for slot in start..start + std::mem::take(&mut self.insts[inst].len) {
            self.clear_slot(slot);
        }
    }

    pub(super) fn push_operand(&mut self, inst: Inst, value: Value) {
        let super::InstData { start, len, room, .. } = self.insts[inst];
        if room == 0 || len == 1 << room {
            let slots = (len + 1).next_power_of_two().max(2);
            let moved = self.operands.allocate(inst, slots as usize);
            for i in 0..len {
                let value = self.clear_slot(start + i);
                self.fill_slot(moved + i, value);
            }
            (self.insts[inst].start, self.insts[inst].room) = (moved, slots.ilog2() as u8);
        }
        self.insts[inst].len += 1;
        self.fill_slot(self.insts[inst].start + len, self.adopt(value));
    }

    pub(super) fn swap_remove_operand(&mut self, inst: Inst, index: usize) {
        let last = self.insts[inst].len - 1;
        let value = self.clear_slot(self.insts[inst].start + last);
        self.insts[inst].len = last;
        if index < last as usize {
            self.set_operand(inst, index, value);
        }
    }

    #[inline]
    fn use_slots(&self, value: Value) -> impl Iterator<Item = u32> + '_ {
        let mut next = self.first_use(value);
        std::iter::from_fn(move || {
            let slot = next;
            next = self.operands.links.get(slot as usize)?.next;
            Some(slot)
        })
    }

    /// The uses of an instruction or argument, the newest first. Constants and globals have no use lists.
    #[inline]
    pub fn uses(&self, value: impl Into<Value>) -> impl Iterator<Item = Use> + '_ {
        self.use_slots(value.into()).map(|slot| {
            let user = self.operands.links[slot as usize].user;
            Use {
                user,
                index: (slot - self.insts[user].start) as usize,
            }
        })
    }

    /// The instruction of each use.
    #[inline]
    pub fn users(&self, value: impl Into<Value>) -> impl Iterator<Item = Inst> + '_ {
        self.use_slots(value.into())
            .map(|slot| self.operands.links[slot as usize].user)
    }

    /// Whether an instruction or argument has any use.
    #[inline]
    pub fn is_used(&self, value: impl Into<Value>) -> bool {
        self.first_use(value.into()) != NO_USE
    }

    /// The use of an instruction or argument that has exactly one.
    #[inline]
    pub fn single_use(&self, value: impl Into<Value>) -> Option<Use> {
        let slot = self.first_use(value.into());
        let user = self
            .operands
            .links
            .get(slot as usize)
            .filter(|link| link.next == NO_USE)?
            .user;
        Some(Use {
            user,
            index: (slot - self.insts[user].start) as usize,
        })
    }

    /// Makes every use of the instruction or argument `old` a use of `new`. Debug records follow once `old` is erased.
    pub fn replace_uses(&mut self, old: impl Into<Value>, new: impl Into<Value>) {
        let (old, new) = (self.adopt(old.into()), self.adopt(new.into()));
        if old == new {
            return;
        }
        if let Some(debug) = &mut self.debug {
            debug.forward(old, new);
        }
        let Some(first) = self.first_use_mut(old) else { return };
        let mut slot = std::mem::replace(first, NO_USE);
        while let Some(&Link { user, next, .. }) = self.operands.links.get(slot as usize) {
            self.fill_slot(slot, new);
            self.changed(user);
            slot = next;
        }
    }

    /// Replaces every use of `inst` by `new`, and erases it.
    pub fn replace(&mut self, inst: Inst, new: impl Into<Value>) {
        self.replace_uses(inst, new);
        self.erase(inst);
    }
}
