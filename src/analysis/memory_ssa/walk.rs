//! The one search back through versions of memory, which both forms of memory SSA use.

use smallvec::SmallVec;

use super::MemoryAccess;
use crate::analysis::address::base_and_offset;
use crate::analysis::alias::{AliasAnalysis, Location};
use crate::ir::{Block, Context, DomTree, Function, Inst, MdKind, Op, Value};

/// The writes and edges that one question may visit. Then the answer is "changed".
const MAX_STEPS: usize = 128;

/// What is left of the budget of one question.
pub(super) struct Budget(usize);

impl Budget {
    pub fn new() -> Self {
        Self(MAX_STEPS)
    }

    /// False once the budget is gone.
    pub fn spend(&mut self, steps: usize) -> bool {
        let is_enough = steps <= self.0;
        self.0 = self.0.saturating_sub(steps);
        is_enough
    }
}

/// The links from each version of memory to those that it follows.
pub(super) trait Versions {
    /// The version just before a write.
    fn before(&self, func: &Function, write: Inst) -> MemoryAccess;

    /// The version at the end of a block; none if the block never runs.
    fn after_block(&mut self, ctx: &Context, func: &Function, block: Block) -> Option<MemoryAccess>;
}

/// Two versions of memory, of which `earlier` dominates `later`.
#[derive(Clone, Copy)]
pub(super) struct Interval {
    pub earlier: MemoryAccess,
    pub later: MemoryAccess,
}

/// Whether no write `matters` on any path through the interval.
pub(super) fn is_clear(
    ctx: &Context,
    func: &Function,
    versions: &mut impl Versions,
    interval: Interval,
    budget: &mut Budget,
    matters: impl Fn(Inst) -> bool,
) -> bool {
    let mut seen = SmallVec::<[MemoryAccess; 32]>::new();
    let mut pending: SmallVec<[MemoryAccess; 16]> = smallvec::smallvec![interval.later];
    while let Some(version) = pending.pop() {
        if version == interval.earlier || seen.contains(&version) {
            continue;
        }
        seen.push(version);
        match version {
            MemoryAccess::LiveOnEntry => return false,
            MemoryAccess::Def(write) => {
                if !budget.spend(1) || func.contains(write) && matters(write) {
                    return false;
                }
                pending.push(versions.before(func, write));
            }
            MemoryAccess::Phi(block) => {
                let preds = func.preds(block);
                if preds.is_empty() || !budget.spend(preds.len()) {
                    return false;
                }
                pending.extend(preds.iter().filter_map(|&pred| versions.after_block(ctx, func, pred)));
            }
        }
    }
    true
}

/// The analyses that a question about two accesses needs.
#[derive(Clone, Copy)]
pub(super) struct Between<'a> {
    pub ctx: &'a Context,
    pub func: &'a Function,
    pub dom: &'a DomTree,
    pub alias: &'a AliasAnalysis,
    /// The access that dominates the other.
    pub earlier: Inst,
}

impl Between<'_> {
    /// Whether `location` holds at the end of the interval what it held at the start, just after the earlier access.
    pub fn is_unchanged(self, versions: &mut impl Versions, interval: Interval, location: Location) -> bool {
        if interval.earlier == interval.later {
            return true;
        }
        // A path may go round a loop, but never passes what dominates the earlier access.
        let varies = |inst| !self.dom.inst_dominates(self.func, inst, self.earlier);
        let query = self.alias.across_iterations(self.ctx, self.func, &varies);
        let matters = |write| query.mod_ref(write, location).writes() && !self.repeats_value(write, location);
        is_clear(self.ctx, self.func, versions, interval, &mut Budget::new(), matters)
    }

    /// Whether `write` stores the value of the earlier access, either to just the same bytes or to none of them.
    fn repeats_value(self, write: Inst, location: Location) -> bool {
        let Self { ctx, func, earlier, .. } = self;
        let (Op::Store(stored), Some(held)) = (func.op(write), func.op(earlier).access()) else {
            return false;
        };
        if !stored.is_plain() || func.operand(write, 0) != accessed_value(func, earlier) {
            return false;
        }
        let type_tag = |access| func.attachment(ctx, access, MdKind::Tbaa);
        let Some(own) = Location::of(ctx, func, earlier) else {
            return false;
        };
        own.extent == location.extent
            && own
                .extent
                .bytes()
                .is_some_and(|size| size <= stored.align.min(held.align).bytes())
            && type_tag(write) == type_tag(earlier)
            && base_and_offset(ctx, func, own.pointer) == base_and_offset(ctx, func, location.pointer)
    }
}

/// The value that a store writes, or that a load gives.
pub(super) fn accessed_value(func: &Function, access: Inst) -> Value {
    match func.op(access) {
        Op::Store(_) => func.operand(access, 0),
        _ => access.into(),
    }
}
