//! The registers that lengthened lives take, on top of those that liveness found.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use crate::analysis::liveness::Liveness;
use crate::analysis::motion::blocks_between;
use crate::ir::{Block, DomTree, Function, Inst};
use crate::target::RegisterClass;

pub(super) struct Registers<'a> {
    dom: &'a DomTree,
    liveness: &'a Liveness,
    limit: u32,
    /// Each value with each block in which it has been made live.
    lengthened: FxHashSet<(Inst, Block)>,
    /// How many of those each block has.
    added: SecondaryMap<Block, u32>,
}

impl<'a> Registers<'a> {
    pub fn new(dom: &'a DomTree, liveness: &'a Liveness, limit: u32) -> Self {
        Self {
            dom,
            liveness,
            limit,
            lengthened: FxHashSet::default(),
            added: SecondaryMap::new(),
        }
    }

    /// Claims a register for `value` from `top` down to `bottom`, if every block on the way has one.
    pub fn claim(&mut self, func: &Function, value: Inst, top: Block, bottom: Block) -> bool {
        let between = if top == bottom {
            Ok(SmallVec::new())
        } else {
            blocks_between(func, self.dom, top, bottom)
        };
        let Ok(mut blocks) = between else { return false };
        blocks.extend([top, bottom]);
        blocks.retain(|&mut block| !self.holds(block, value));
        if !self.liveness.is_complete() || blocks.iter().any(|&block| self.is_full(block)) {
            return false;
        }
        for block in blocks {
            if self.lengthened.insert((value, block)) {
                self.added[block] += 1;
            }
        }
        true
    }

    fn holds(&self, block: Block, value: Inst) -> bool {
        self.lengthened.contains(&(value, block)) || self.liveness.is_live_out(block, value.into())
    }

    fn is_full(&self, block: Block) -> bool {
        let before = self.liveness.pressure(block, RegisterClass::General);
        before.saturating_add(self.added[block]) >= self.limit
    }
}
