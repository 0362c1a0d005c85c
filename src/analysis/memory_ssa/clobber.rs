//! The nearest write that may have changed what an instruction reads.
//!
//! The search goes up the dominator tree. It passes a phi where no write on any path from the phi's dominator matters,
//! and answers "here" once its budget is spent.

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

use super::walk::{Between, Budget, Interval, Versions, is_clear};
use super::{MemoryAccess, MemorySsa, is_def};
use crate::analysis::alias::{AliasAnalysis, Location, Query};
use crate::ir::{Block, Context, Function, Inst};

/// The answers so far. They rest on addresses and escapes, which change while the versions of memory stay the same.
#[derive(Debug, Default)]
pub(super) struct Clobbers {
    /// The count of changes to the function's instructions for which they hold.
    revision: u64,
    known: FxHashMap<Inst, MemoryAccess>,
}

impl Versions for &MemorySsa {
    fn before(&self, func: &Function, write: Inst) -> MemoryAccess {
        self.defining_access(func, write)
    }

    fn after_block(&mut self, _: &Context, _: &Function, block: Block) -> Option<MemoryAccess> {
        self.dom.is_reachable(block).then(|| self.at_end(block))
    }
}

impl MemorySsa {
    /// The nearest version above `inst` that may have changed memory which it accesses. The version dominates `inst`,
    /// and no write after it on any path to `inst` matters. The answer is cached until the function changes.
    pub fn clobber(&self, ctx: &Context, func: &Function, alias: &AliasAnalysis, inst: Inst) -> MemoryAccess {
        let mut clobbers = self.clobbers.borrow_mut();
        let revision = func.revision().insts;
        if clobbers.revision != revision {
            *clobbers = Clobbers {
                revision,
                ..Clobbers::default()
            };
        }
        let search = || {
            let matters = |query: Query<'_>, def| query.must_precede(def, inst);
            self.search(alias.query(ctx, func), inst, None, matters)
                .unwrap_or(MemoryAccess::LiveOnEntry)
        };
        *clobbers.known.entry(inst).or_insert_with(search)
    }

    /// The nearest version above `at` that may have changed `location`, whose pointer must exist at `at`.
    pub fn clobber_of(
        &self,
        ctx: &Context,
        func: &Function,
        alias: &AliasAnalysis,
        location: Location,
        at: Inst,
    ) -> MemoryAccess {
        let matters = |query: Query<'_>, def| query.mod_ref(def, location).writes();
        self.search(alias.query(ctx, func), at, None, matters)
            .unwrap_or(MemoryAccess::LiveOnEntry)
    }

    /// As [`Self::clobber`], but looking no further than the end of `top`, which dominates `inst`.
    pub fn clobber_below(
        &self,
        ctx: &Context,
        func: &Function,
        alias: &AliasAnalysis,
        inst: Inst,
        top: Block,
    ) -> Option<MemoryAccess> {
        let matters = |query: Query<'_>, def| query.must_precede(def, inst);
        self.search(alias.query(ctx, func), inst, Some(top), matters)
    }

    /// Whether `location` holds just before `later` what it held just after `earlier`, which dominates that.
    pub fn is_unchanged(
        &self,
        ctx: &Context,
        func: &Function,
        alias: &AliasAnalysis,
        location: Location,
        earlier: Inst,
        later: Inst,
    ) -> bool {
        let interval = Interval {
            earlier: if is_def(ctx, func, earlier) {
                MemoryAccess::Def(earlier)
            } else {
                self.defining_access(func, earlier)
            },
            later: self.defining_access(func, later),
        };
        let between = Between {
            ctx,
            func,
            dom: &self.dom,
            alias,
            earlier,
        };
        between.is_unchanged(&mut &*self, interval, location)
    }

    /// The nearest version above `from` that `matters`; none if the search reaches the end of `top`, or the entry.
    fn search(
        &self,
        query: Query<'_>,
        from: Inst,
        top: Option<Block>,
        matters: impl Fn(Query<'_>, Inst) -> bool,
    ) -> Option<MemoryAccess> {
        let (ctx, func) = (query.context(), query.function());
        let mut budget = Budget::new();
        let mut block = func.block_of(from);
        let mut defs = self.defs_before(func, from);
        while !top.is_some_and(|top| self.dom.dominates(block, top)) {
            for &def in defs.iter().rev() {
                if !budget.spend(1) || matters(query, def) {
                    return Some(MemoryAccess::Def(def));
                }
            }
            block = match self.dom.idom(block).filter(|_| self.has_phi(block)) {
                Some(idom) => {
                    // A value that both sides share and that is made below `idom` can only have come round a cycle.
                    let varies = |inst| !self.dom.dominates(func.block_of(inst), idom);
                    let around = query.across_iterations(&varies);
                    let interval = Interval {
                        earlier: self.at_end(idom),
                        later: MemoryAccess::Phi(block),
                    };
                    if !is_clear(ctx, func, &mut &*self, interval, &mut budget, |def| {
                        matters(around, def)
                    }) {
                        return Some(MemoryAccess::Phi(block));
                    }
                    idom
                }
                None => self.blocks[block.index()].above?,
            };
            defs = self.defs(block);
        }
        None
    }
}
