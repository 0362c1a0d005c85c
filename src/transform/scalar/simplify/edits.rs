//! The edits that a walk makes, each of which keeps its tables true and has what it affects visited again.

use cranelift_entity::EntityRef;

use super::walk::{Tables, Visit, Walk};
use crate::ir::{Block, Edge, Inst, Op, Value};

impl Walk<'_> {
    /// Has `insts` visited next. They are new or rewritten, and lie in a row just before the next instruction.
    pub(super) fn visit_next(&mut self, insts: &[Inst]) {
        self.make_room();
        if self.is_revisiting() {
            insts.iter().for_each(|&inst| self.visit_later(inst));
        } else {
            self.next = insts.first().copied().or(self.next);
        }
    }

    /// Has an instruction visited after the walk, which will not come by it.
    pub(super) fn visit_later(&mut self, inst: Inst) {
        self.tables.visits[inst.index()] = Visit::Done;
        self.enqueue(inst);
    }

    /// Grows the tables to hold new instructions.
    pub(super) fn make_room(&mut self) {
        self.tables.visits.resize(self.func.inst_capacity(), Visit::Ahead);
        self.tables.known.grow(self.func);
        self.tables.memory.grow(self.func);
    }

    #[inline]
    pub(super) fn enqueue(&mut self, inst: Inst) {
        Self::enqueue_in(self.tables, inst);
    }

    #[inline]
    fn enqueue_in(tables: &mut Tables, inst: Inst) {
        if tables.visits[inst.index()] == Visit::Done {
            tables.visits[inst.index()] = Visit::Queued;
            tables.queue.push(inst);
        }
    }

    /// Has the users of `inst` that have been visited looked at again, and drops what was known through it.
    #[inline]
    pub(super) fn note_new_value(&mut self, inst: Inst) {
        let mut any_visited = false;
        for user in self.func.users(inst) {
            any_visited |= self.tables.visits[user.index()] != Visit::Ahead;
            Self::enqueue_in(self.tables, user);
            self.tables.note_work(self.dom, self.func.block_of(user));
        }
        self.tables.known.forget_own(inst);
        if any_visited {
            self.tables.known.forget(self.func, inst);
        }
    }

    /// Has the phis of a block that is losing an edge looked at again, and their inputs checked for being dead.
    pub(super) fn lose_edge(&mut self, edge: Edge) {
        let (target, slot) = self.func.edge_target(edge);
        self.tables.note_work(self.dom, target);
        for phi in self.func.phis(target) {
            Self::enqueue_in(self.tables, phi);
            if let Some(input) = self.func.operand(phi, slot).as_inst() {
                Self::enqueue_in(self.tables, input);
            }
        }
    }

    pub(super) fn remove_subtree(&mut self, root: Block) {
        let blocks = self.dom.subtree(root);
        for &from in blocks {
            for operand in self.func.body(from).flat_map(|inst| self.func.operands(inst)) {
                if let Some(source) = operand.as_inst() {
                    Self::enqueue_in(self.tables, source);
                }
            }
            for index in 0..self.func.succs(from).len() {
                self.lose_edge(Edge { from, index });
            }
        }
        self.func.remove_blocks(blocks);
    }

    /// Replaces `inst` by an earlier instruction that gives the same, which then promises only what both did.
    pub(super) fn merge(&mut self, inst: Inst, kept: Inst) {
        let before = self.func.revision();
        let promises = |inst| {
            (
                self.func.flags(inst),
                self.func.metadata(inst),
                self.func.op(inst).signature(),
            )
        };
        if promises(kept) != promises(inst) {
            self.func.merge_promises(self.ctx, kept, inst);
        }
        if self.func.revision() != before {
            self.tables.known.forget(self.func, kept);
        }
        self.replace(inst, kept.into());
    }

    pub(super) fn replace(&mut self, inst: Inst, value: Value) {
        self.note_new_value(inst);
        self.func.replace_uses(inst, value);
        self.erase(inst);
    }

    pub(super) fn set_operand(&mut self, inst: Inst, index: usize, value: Value) {
        let old = self.func.operand(inst, index);
        self.func.set_operand(inst, index, value);
        self.release(old);
    }

    /// Notes that `value` has lost a use.
    pub(super) fn release(&mut self, value: Value) {
        self.tables.orphans.extend(value.as_inst());
        self.sweep();
    }

    /// Erases an instruction that is not used, and whatever that leaves dead.
    pub(super) fn erase(&mut self, inst: Inst) {
        self.unlink(inst);
        self.sweep();
    }

    fn unlink(&mut self, inst: Inst) {
        if self.next == Some(inst) {
            self.next = self.func.next_inst(inst);
        }
        self.tables
            .orphans
            .extend(self.func.operands(inst).iter().filter_map(|operand| operand.as_inst()));
        self.func.erase(inst);
    }

    fn sweep(&mut self) {
        while let Some(inst) = self.tables.orphans.pop() {
            if !self.func.contains(inst) {
                continue;
            }
            if self.current == Some(inst) {
                // Around a loop, an instruction can lose its last use by giving up an operand. Its visit must go on.
                self.enqueue(inst);
            } else if self.func.is_dead(self.ctx, inst) {
                self.unlink(inst);
            } else if matches!(
                self.func.op(inst),
                Op::Binary(_) | Op::ICmp(_) | Op::Select | Op::Phi | Op::Call(..)
            ) && let Some(last) = self.func.single_use(inst)
            {
                // Many rules wait for an operand to have no other use.
                self.enqueue(last.user);
            }
        }
    }
}
