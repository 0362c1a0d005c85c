//! What each loop, with those inside it, does to memory.

use std::cell::Cell;

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use super::is_def;
use crate::analysis::alias::{Location, Query};
use crate::analysis::loops::{Loop, LoopInfo};
use crate::analysis::{Analyses, Analysis, Dependence};
use crate::ir::{Function, Inst, Op};

/// The most instructions that touch memory which are listed for one loop.
const MAX_ACCESSES: usize = 250;
/// The most writes that are listed for one loop.
const MAX_WRITES: usize = 100;

/// Instructions, or none once there are too many.
#[derive(Clone, Debug)]
struct List(Option<SmallVec<[Inst; 16]>>);

impl List {
    fn push(&mut self, inst: Inst, limit: usize) {
        match &mut self.0 {
            Some(insts) if insts.len() < limit => insts.push(inst),
            _ => self.0 = None,
        }
    }
}

#[derive(Clone, Debug)]
struct Summary {
    accesses: List,
    writes: List,
    /// The write that clobbered the last read. It usually clobbers the next too, so it is tried first.
    last_clobber: Cell<Option<Inst>>,
}

/// Why a read may give something new in each iteration.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LoopClobber {
    /// This write may change what it reads.
    Write(Inst),
    /// The loop has too many writes to tell.
    TooMany,
}

/// The accesses of each loop. It stays right while accesses are erased, or moved out of loops.
#[derive(Clone, Debug)]
pub struct LoopMemory {
    loops: Vec<Summary>,
}

impl Analysis for LoopMemory {
    const DEPENDS_ON: Dependence = Dependence::Memory;

    fn compute(func: &Function, analyses: &Analyses<'_>) -> Self {
        let (dom, loops) = (analyses.get::<crate::ir::DomTree>(func), analyses.get::<LoopInfo>(func));
        let empty = Summary {
            accesses: List(Some(SmallVec::new())),
            writes: List(Some(SmallVec::new())),
            last_clobber: Cell::new(None),
        };
        let mut summaries = vec![empty; loops.len()];
        for &block in dom.reverse_postorder() {
            let Some(innermost) = loops.loop_of(block) else {
                continue;
            };
            for inst in func.body(block).filter(|&inst| func.op(inst).may_touch_memory()) {
                let writes = is_def(analyses.ctx, func, inst);
                for this in std::iter::successors(Some(innermost), |&this| loops.parent(this)) {
                    let summary = &mut summaries[this.index()];
                    // A loop lists all that those inside it do, so the ones around a full list are full too.
                    if summary.accesses.0.is_none() && (!writes || summary.writes.0.is_none()) {
                        break;
                    }
                    summary.accesses.push(inst, MAX_ACCESSES);
                    if writes {
                        summary.writes.push(inst, MAX_WRITES);
                    }
                }
            }
        }
        Self { loops: summaries }
    }
}

impl LoopMemory {
    /// The instructions of a loop that can touch memory, each after those that dominate it; none if there are too many.
    /// Some may have been erased since.
    pub fn accesses(&self, this: Loop) -> Option<&[Inst]> {
        self.loops[this.index()].accesses.0.as_deref()
    }

    /// Those of them that may write.
    pub fn writes(&self, this: Loop) -> Option<&[Inst]> {
        self.loops[this.index()].writes.0.as_deref()
    }

    /// What in the loop may change the memory that `read` reads. `query` must hold
    /// [across its iterations](crate::analysis::alias::AliasAnalysis::across_iterations).
    pub fn clobber(&self, query: Query<'_>, this: Loop, read: Inst) -> Option<LoopClobber> {
        let (ctx, func) = (query.context(), query.function());
        let Some(writes) = self.writes(this) else {
            let is_constant = matches!(func.op(read), Op::Load(_))
                && Location::of(ctx, func, read).is_some_and(|location| query.is_constant_memory(location));
            return (!is_constant).then_some(LoopClobber::TooMany);
        };
        let last_clobber = &self.loops[this.index()].last_clobber;
        let mut candidates = last_clobber.get().into_iter().chain(writes.iter().copied());
        let clobber = candidates.find(|&write| func.contains(write) && query.must_precede(write, read))?;
        last_clobber.set(Some(clobber));
        Some(LoopClobber::Write(clobber))
    }
}
