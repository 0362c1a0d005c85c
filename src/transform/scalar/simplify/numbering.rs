//! The table of expressions that have been computed.
//!
//! It has no scopes. The walk goes through the dominator tree in preorder, so an entry that does not dominate the
//! current instruction dominates no later one, and is overwritten. Entries are checked against the function when
//! they are found, so erasing or rewriting an instruction needs no update here.

use std::hash::{Hash, Hasher};

use cranelift_entity::packed_option::PackedOption;
use rustc_hash::FxHasher;

use crate::ir::{Function, Inst, Op, Value};

#[derive(Default)]
pub struct Expressions {
    /// Open addressing; the length is a power of two.
    entries: Vec<(u32, PackedOption<Inst>)>,
    used: usize,
}

/// The operation and the operands of an instruction with two, in an order that does not depend on how it is written.
#[inline]
fn normal_form(op: Op, x: Value, y: Value) -> (Op, Value, Value) {
    match op {
        _ if x.bits() <= y.bits() => (op, x, y),
        Op::Binary(binary) if binary.is_commutative() => (op, y, x),
        Op::ICmp(predicate) => (Op::ICmp(predicate.swapped()), y, x),
        Op::FCmp(predicate) => (Op::FCmp(predicate.swapped()), y, x),
        _ => (op, x, y),
    }
}

/// Few instructions have the same operands, so the operation is left out.
#[inline]
fn hash(func: &Function, inst: Inst) -> u32 {
    let mut hasher = FxHasher::default();
    match (func.op(inst), func.operands(inst)) {
        (Op::Phi, inputs) => (func.block_of(inst), inputs).hash(&mut hasher),
        (_, &[x, y]) => hasher.write_u64(u64::from(x.bits().min(y.bits())) << 32 | u64::from(x.bits().max(y.bits()))),
        (_, operands) => operands.iter().for_each(|operand| operand.hash(&mut hasher)),
    }
    hasher.finish() as u32
}

#[inline]
fn is_same(func: &Function, a: Inst, b: Inst) -> bool {
    func.ty(a) == func.ty(b)
        && match (func.op(a), func.operands(a), func.op(b), func.operands(b)) {
            (Op::Phi, first, Op::Phi, second) => func.block_of(a) == func.block_of(b) && first == second,
            (Op::Call(..), first, Op::Call(..), second) => first == second,
            (first, &[x, y], second, &[z, w]) => normal_form(first, x, y) == normal_form(second, z, w),
            (first, x, second, y) => first == second && x == y,
        }
}

impl Expressions {
    pub fn reset(&mut self, func: &Function) {
        self.entries.clear();
        self.entries.resize(
            (func.inst_count() * 3 / 2).next_power_of_two().max(16),
            (0, None.into()),
        );
        self.used = 0;
    }

    /// An instruction that computes the same as `inst` and is `usable`. Where there is none, `inst` is recorded.
    #[inline]
    pub fn find_or_record(&mut self, func: &Function, inst: Inst, usable: impl Fn(Inst) -> bool) -> Option<Inst> {
        let (hash, mask) = (hash(func, inst), self.entries.len() - 1);
        let (mut at, mut vacant) = (hash as usize & mask, None);
        while let Some(other) = self.entries[at].1.expand() {
            if self.entries[at].0 == hash && func.contains(other) && is_same(func, inst, other) {
                if other != inst && usable(other) {
                    return Some(other);
                }
                self.entries[at].1 = inst.into();
                return None;
            }
            if self.entries[at].0 == hash && !func.contains(other) {
                vacant = Some(at);
            }
            at = (at + 1) & mask;
        }
        self.entries[vacant.unwrap_or(at)] = (hash, inst.into());
        self.used += usize::from(vacant.is_none());
        if self.used * 4 > mask * 3 {
            self.double();
        }
        None
    }

    #[cold]
    fn double(&mut self) {
        let size = self.entries.len() * 2;
        for entry in std::mem::replace(&mut self.entries, vec![(0, None.into()); size]) {
            if entry.1.is_some() {
                let mut at = entry.0 as usize & (size - 1);
                while self.entries[at].1.is_some() {
                    at = (at + 1) & (size - 1);
                }
                self.entries[at] = entry;
            }
        }
    }
}
