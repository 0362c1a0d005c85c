//! Reading a loop under assumptions, which a pass that versions the loop will test before it.
//!
//! Answers are kept, so state every assumption before the first question.

use super::Scev;
use super::values::Reading;
use crate::ir::{Block, Function, Inst, Value};

impl Scev<'_> {
    /// Takes an integer that is defined outside all the loops in question to be 1, as a stride often is.
    pub fn assume_one(&mut self, func: &Function, value: Value) {
        let Some(width) = self.width_of(func.type_of(self.ctx, value)) else {
            return;
        };
        let one = self.constant(width, 1);
        self.values.insert((value, Reading::Plain), one);
        let wide = self.constant(64, 1);
        for signed in [false, true] {
            self.values.insert((value, Reading::Extended { signed }), wide);
        }
    }

    /// Takes a load to give in every iteration what it would give in `preheader`. Expressions go on naming the load, so
    /// whoever expands them must put a copy of it there, to stand in its place.
    pub fn assume_hoisted(&mut self, load: Inst, preheader: Block) {
        self.hoisted.push((load, preheader));
    }

    /// The block that counts as defining a value.
    pub(super) fn home_of(&self, func: &Function, value: Value) -> Option<Block> {
        let inst = value.as_inst()?;
        let assumed = self.hoisted.iter().find(|&&(load, _)| load == inst);
        Some(assumed.map_or(func.block_of(inst), |&(_, preheader)| preheader))
    }
}
