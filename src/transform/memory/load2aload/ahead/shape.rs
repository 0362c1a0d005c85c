//! The loops that qualify, and the exit tests that guard their loads.

use smallvec::SmallVec;

use crate::analysis::loops::{Loop, LoopInfo};
use crate::analysis::motion::always_continues;
use crate::ir::{Block, Context, DomTree, Function, Inst, Op, Value};

/// The most instructions in a loop that is considered. A longer one has work enough to hide its loads.
const MAX_LOOP_INSTS: usize = 200;
/// The most exits, each of which adds a guard.
const MAX_EXITS: usize = 3;

/// A branch that can leave the loop.
#[derive(Clone, Copy)]
pub(super) struct ExitTest {
    pub block: Block,
    pub condition: Value,
    /// The index of the successor that stays in the loop.
    pub stays: usize,
}

/// Exit tests in the order in which an iteration meets them.
pub(super) type ExitTests = SmallVec<[ExitTest; MAX_EXITS]>;

/// A short loop with one latch, which control leaves only by tests that every iteration makes.
pub(super) struct SimpleLoop<'a> {
    pub dom: &'a DomTree,
    loops: &'a LoopInfo,
    this: Loop,
    pub header: Block,
    pub latch: Block,
    pub tests: ExitTests,
    /// Its instructions but for phis, in order.
    pub body: Vec<Inst>,
}

impl<'a> SimpleLoop<'a> {
    pub fn new(ctx: &Context, func: &Function, dom: &'a DomTree, loops: &'a LoopInfo, this: Loop) -> Option<Self> {
        let latch = loops.latch(func, this)?;
        if !matches!(func.op(func.terminator(latch)), Op::Jump | Op::Branch) {
            return None;
        }
        let blocks = loops.blocks(this);
        for (count, inst) in blocks.iter().flat_map(|&block| func.insts(block)).enumerate() {
            if count == MAX_LOOP_INSTS || !always_continues(ctx, func, inst) {
                return None;
            }
        }
        let mut tests = ExitTests::new();
        for edge in loops.exit_edges(func, this) {
            let branch = func.terminator(edge.from);
            if func.op(branch) != Op::Branch || !dom.dominates(edge.from, latch) || tests.len() == MAX_EXITS {
                return None;
            }
            tests.push(ExitTest {
                block: edge.from,
                condition: func.operand(branch, 0),
                stays: 1 - edge.index,
            });
        }
        tests.sort_by_key(|test| dom.depth(test.block));
        let body = blocks.iter().flat_map(|&block| func.body(block)).collect();
        Some(Self {
            dom,
            loops,
            this,
            header: loops.header(this),
            latch,
            tests,
            body,
        })
    }

    pub fn contains_block(&self, block: Block) -> bool {
        self.loops.contains(self.this, block)
    }

    pub fn contains(&self, func: &Function, inst: Inst) -> bool {
        self.contains_block(func.block_of(inst))
    }

    pub fn is_header_phi(&self, func: &Function, inst: Inst) -> bool {
        func.op(inst) == Op::Phi && func.block_of(inst) == self.header
    }

    pub fn runs_every_iteration(&self, block: Block) -> bool {
        self.dom.dominates(block, self.latch)
    }
}
