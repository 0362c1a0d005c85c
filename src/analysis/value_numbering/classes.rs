//! The classes of equal values of a whole function.

use std::fmt::Write;
use std::hash::{BuildHasher, Hash};

use cranelift_entity::EntityRef;
use rustc_hash::FxBuildHasher;

use super::available::AvailableExpressions;
use super::equality::{are_equal_given, hash, is_numbered};
use crate::analysis::{Analyses, Analysis, Scratch};
use crate::ir::{Context, DomTree, Function, Inst, Value};
use crate::text::Names;

/// Divides the instructions of a function into classes: those with equal operations on operands of the same classes.
///
/// The cached numbering is optimistic about memory. It puts two loads of one address in one class whatever lies
/// between them, and so their users too. It therefore never needs redoing, and serves as an index of what may come to
/// be [equal](super::are_equal). For classes that are equal as they stand, use [`Self::refined_by`].
pub struct ValueNumbers {
    /// For each instruction, the first of its class in the dominator tree's preorder.
    leaders: Vec<Inst>,
}

impl Analysis for ValueNumbers {
    fn compute(func: &Function, analyses: &Analyses<'_>) -> Self {
        Self::refined_by(analyses.ctx, func, &analyses.get(func), |_| Some(()))
    }

    fn describe(&self, func: &Function, analyses: &Analyses<'_>) -> String {
        let names = Names::new(analyses.ctx, func);
        let mut text = String::new();
        for inst in func.all_insts() {
            let leader = self.leader_of(inst);
            if leader != inst && func.is_used(inst) {
                let _ = writeln!(text, "{} = {}", names.value(inst), names.value(leader));
            }
        }
        text
    }
}

impl ValueNumbers {
    /// The classes in which instructions also have the same `key`, such as the write that clobbers a load. One that has
    /// no key is equal to no other.
    pub fn refined_by<Key: Copy + Eq + Hash>(
        ctx: &Context,
        func: &Function,
        dom: &DomTree,
        key_of: impl Fn(Inst) -> Option<Key>,
    ) -> Self {
        let mut numbers = Self {
            leaders: (0..func.inst_capacity()).map(Inst::new).collect(),
        };
        let mut table = Scratch::<AvailableExpressions>::take();
        table.reset(func);
        for inst in dom.preorder().iter().flat_map(|&block| func.body(block)) {
            let key = key_of(inst);
            if key.is_none() || !is_numbered(func.op(inst)) {
                continue;
            }
            let leader = |value| numbers.leader(value);
            let is_equal = |other| are_equal_given(ctx, func, inst, other, leader) && key_of(other) == key;
            let hash = hash(func, inst, leader) ^ FxBuildHasher.hash_one(key);
            if let Some(first) = table.search(func, inst, hash, is_equal, |_| true) {
                numbers.leaders[inst.index()] = first;
            }
        }
        numbers
    }

    /// The first instruction of the class of `inst`. It names the class, and need not dominate the other members.
    #[inline]
    pub fn leader_of(&self, inst: Inst) -> Inst {
        self.leaders.get(inst.index()).copied().unwrap_or(inst)
    }

    /// As [`Self::leader_of`], for any value. A constant or an argument is alone in its class.
    #[inline]
    pub fn leader(&self, value: Value) -> Value {
        value.as_inst().map_or(value, |inst| self.leader_of(inst).into())
    }
}
