//! The calls of one function: deciding on each, and following up those that inlining brings.

use smallvec::SmallVec;

use super::Progress;
use super::attributes::{Demands, Processor};
use super::cost::{Candidate, Heat, call_size};
use super::expand::{Expander, Workspace, check_site};
use super::refusal::Refusal;
use super::shared::Shared;
use super::sites::{self, Site, Sites};
use super::summary::{Summary, symbol_objection};
use crate::analysis::{Analyses, Scratch};
use crate::ir::{Attr, Bodies, Call, Function, FunctionRules, Global, Inst};
use crate::pass::PassContext;
use crate::transform::utils::dead::remove_unreachable_blocks;
use crate::transform::utils::profile;

/// A function may grow to this many times its size, plus [`FREE_GROWTH`] instructions.
const MAX_GROWTH_FACTOR: usize = 12;
const FREE_GROWTH: usize = 12_000;
/// How many times further `alwaysinline` may take it. Nested, such functions can grow exponentially.
const ALWAYS_GROWTH_FACTOR: usize = 16;
/// What a function may gain from the others on its cycle of calls: this many times its size, and so much more.
/// There is no bottom to start from there, so each could otherwise take in all of the others.
const CYCLE_GROWTH_FACTOR: usize = 2;
const FREE_CYCLE_GROWTH: usize = 24;
/// How deeply calls that inlining brought are inlined in turn.
const MAX_DEPTH: usize = 12;
/// The instructions of a callee that is hardly larger than its call.
const TINY_INSTS: usize = 5;
/// Copies of a callee up to this size are not held against the caller when that is inlined in turn.
const SMALL_SIZE: usize = 80;
/// The most instructions of a callee on a cycle that is inlined before its own turn has come.
const MAX_UNFINISHED_INSTS: usize = 60;

/// One call that has been inlined.
struct Inlining {
    callee: Global,
    /// The inlining that had brought the call.
    origin: Option<usize>,
}

struct Inliner<'a> {
    cx: &'a PassContext<'a>,
    shared: &'a Shared<'a>,
    others: &'a Bodies,
    progress: &'a mut Progress,
    /// Whether the caller is not to be optimised, so that only calls that insist are inlined.
    only_if_insisted: bool,
    pending: Sites,
    history: SmallVec<[Inlining; 4]>,
    demands: Demands,
    max_insts: usize,
    /// The size that functions of the same cycle may still add.
    cycle_room: usize,
    workspace: Scratch<Workspace>,
}

/// Inlines the calls of `func` that are worth it, and gives what its symbol must then say.
pub(super) fn inline_calls(
    cx: &PassContext<'_>,
    func: &mut Function,
    others: &Bodies,
    shared: &Shared<'_>,
    progress: &mut Progress,
) -> Demands {
    let mut inliner = Inliner {
        cx,
        shared,
        others,
        progress,
        only_if_insisted: func.rules(cx.ctx).contains(FunctionRules::UNOPTIMIZED),
        pending: Sites::new(),
        history: SmallVec::new(),
        demands: Demands::of(cx.ctx, func.global()),
        max_insts: MAX_GROWTH_FACTOR * func.inst_count() + FREE_GROWTH,
        cycle_room: CYCLE_GROWTH_FACTOR * func.inst_count() + FREE_CYCLE_GROWTH,
        workspace: Scratch::take(),
    };
    inliner.workspace.has_brought_scopes = false;
    inliner.pending = sites::find(
        cx,
        func,
        |func, inst| inliner.is_candidate(func, inst),
        |func, inst| inliner.is_trivial(func, inst),
    );
    while let Some(site) = inliner.pending.pop() {
        inliner.visit(func, site);
    }
    if !inliner.history.is_empty() {
        remove_unreachable_blocks(func);
        cx.count("calls inlined", inliner.history.len());
    }
    inliner.demands
}

/// Whether the call or its callee is `alwaysinline`. The call's own `noinline` has the last word.
fn insists(call: Call<'_>) -> bool {
    let [site, _] = call.attrs();
    call.has(Attr::AlwaysInline) && !site.has(Attr::NoInline)
}

impl<'a> Inliner<'a> {
    /// A quick test, which spares most calls that stay any further work.
    fn is_candidate(&self, func: &Function, inst: Inst) -> bool {
        let Some(callee) = func
            .operand(inst, 0)
            .as_global()
            .filter(|&it| self.others.get(it).is_some())
        else {
            return false;
        };
        if self.shared.is_last_wave {
            return !self.only_if_insisted && self.shared.has_one_call(callee);
        }
        let known = &self.shared.functions[callee];
        let may_suit = known.summary.is_some() || !known.is_finished || self.cx.wants_remarks();
        may_suit && !self.only_if_insisted || func.call(self.cx.ctx, inst).is_some_and(insists)
    }

    /// Whether a candidate's callee calls nothing, and is no larger than the call.
    fn is_trivial(&self, func: &Function, inst: Inst) -> bool {
        let callee = func.operand(inst, 0).as_global();
        let summary = callee.and_then(|callee| self.shared.functions[callee].summary.as_deref());
        let arg_count = func.operands(inst).len() - 1;
        summary.is_some_and(|summary| summary.is_leaf && summary.size <= call_size(arg_count))
    }

    fn visit(&mut self, func: &mut Function, site: Site) {
        let cx = self.cx;
        let block = func.block_of(site.call);
        if block != func.entry() && func.preds(block).is_empty() {
            return;
        }
        let Some(call) = func.call(cx.ctx, site.call) else {
            return;
        };
        let Some(callee) = call.direct_callee().and_then(|global| self.others.get(global)) else {
            return;
        };
        let mut fresh = None;
        let summary = match &self.shared.functions[callee.global()].summary {
            Some(summary) => Ok(&**summary),
            None => self
                .summarize(callee, insists(call))
                .map(|summary| &*fresh.insert(summary)),
        };
        let refusal = match summary {
            Ok(summary) => match self.decide(func, site, call, callee, summary) {
                Ok(()) => return self.inline(func, site, callee, summary),
                Err(refusal) => refusal,
            },
            Err(refusal) => refusal,
        };
        cx.missed(func, site.call, || {
            format!("@{} is not inlined: {refusal}", callee.name(cx.ctx))
        });
    }

    /// Describes a callee that has no summary, because its turn has not come or because few calls could use one.
    fn summarize(&self, callee: &Function, insists: bool) -> Result<Summary, Refusal<'static>> {
        if !insists {
            if let Some(objection) = symbol_objection(self.cx.ctx, callee) {
                return Err(objection.into());
            }
            if !self.shared.functions[callee.global()].is_finished && callee.inst_count() > MAX_UNFINISHED_INSTS {
                return Err("it is part of a cycle of calls".into());
            }
        }
        // The cache holds one function's analyses, and this is another.
        Summary::new(&Analyses::new(self.cx.ctx, self.cx.target), callee, 0)
    }

    /// Says why a call stays, or else takes on what its callee needs.
    fn decide(
        &mut self,
        func: &Function,
        site: Site,
        call: Call<'_>,
        callee: &Function,
        summary: &Summary,
    ) -> Result<(), Refusal<'a>> {
        let insists = insists(call);
        check_site(self.cx.ctx, func, site.call, call, summary, insists)?;
        // A tiny leaf brings no more calls and takes less room than its call, so no budget stops it.
        let is_tiny = summary.is_leaf && callee.inst_count() <= TINY_INSTS;
        if !is_tiny {
            self.check_growth(func, site, callee.global(), insists)?;
        }
        let cycle_growth = match insists {
            true => 0,
            false => self.check_worth(func, site, call, callee, summary)?,
        };
        self.demands = self.demands.with(self.cx, func.global(), callee, summary, insists)?;
        self.cycle_room -= cycle_growth;
        Ok(())
    }

    fn check_growth(&self, func: &Function, site: Site, callee: Global, insists: bool) -> Result<(), &'static str> {
        let ancestors = std::iter::successors(site.origin, |&index| self.history[index].origin);
        for (depth, ancestor) in ancestors.enumerate() {
            if depth + 1 >= MAX_DEPTH || self.history[ancestor].callee == callee {
                return Err("it is part of a cycle of calls");
            }
        }
        let factor = if insists { ALWAYS_GROWTH_FACTOR } else { 1 };
        if func.inst_count() > self.max_insts * factor {
            return Err("the caller has grown too much");
        }
        Ok(())
    }

    /// Refuses a call that does not pay. Gives what it takes of the room for the caller's cycle.
    fn check_worth(
        &mut self,
        func: &Function,
        site: Site,
        call: Call<'_>,
        callee: &Function,
        summary: &Summary,
    ) -> Result<usize, &'static str> {
        let shared = self.shared;
        let known = &shared.functions[callee.global()];
        if let Some(objection) = summary.objection {
            return Err(objection);
        }
        let is_recursive = shared.graph.is_recursive(func.global());
        if is_recursive && summary.frame_bytes > shared.options.recursive_frame {
            return Err("its stack slots would be in every frame of a recursion");
        }
        let is_only_call = known.is_disposable && known.calls == 1 && (site.origin.is_none() || shared.is_last_wave);
        let candidate = Candidate {
            caller: func,
            call,
            callee,
            summary,
            heat: site.heat,
            calls: known.calls,
            is_last: is_only_call && known.is_finished,
            is_final: shared.is_last_wave,
            is_nested: shared.functions[func.global()].calls > 0,
        };
        let growth = if is_only_call { 0 } else { candidate.growth() };
        if shared.is_overgrown() && growth > 0 {
            return Err("the module has grown too much");
        }
        let is_on_cycle = is_recursive && shared.graph.in_same_component(func.global(), callee.global());
        if is_on_cycle && growth > self.cycle_room {
            return Err("it is part of a cycle of calls");
        }
        if !candidate.is_worthwhile(self.cx, &shared.options, &mut self.workspace.walk) {
            return Err("it is too large");
        }
        Ok(if is_on_cycle { growth } else { 0 })
    }

    fn inline(&mut self, func: &mut Function, site: Site, callee: &Function, summary: &Summary) {
        let ctx = self.cx.ctx;
        self.cx
            .applied(func, site.call, || format!("@{} is inlined", callee.name(ctx)));
        if summary.size > SMALL_SIZE {
            self.progress.copied += callee.inst_count() + summary.copied;
        }
        Expander::expand(ctx, func, site.call, callee, summary, &mut self.workspace);
        if let Some(share) = site.count.and_then(|count| profile::share(ctx, callee, count)) {
            for new in &self.workspace.calls {
                profile::scale_call(ctx, func, new.call, share);
            }
            self.progress.shares.push((callee.global(), share));
        }
        self.history.push(Inlining {
            callee: callee.global(),
            origin: site.origin,
        });
        self.follow_up(func, site, callee);
    }

    /// Queues those calls of the latest copy that may fare better here than they did in the callee.
    fn follow_up(&mut self, func: &Function, site: Site, callee: &Function) {
        let ctx = self.cx.ctx;
        for new in self.workspace.calls.iter().rev() {
            if !self.is_candidate(func, new.call) {
                continue;
            }
            let is_untried = new.knows_more
                || self.shared.is_last_wave
                || !self.shared.functions[callee.global()].is_finished
                || Processor::of(func.attrs(ctx)) != Processor::of(callee.attrs(ctx));
            if is_untried {
                self.pending.push(Site {
                    call: new.call,
                    heat: if new.is_cold {
                        site.heat.min(Heat::Cold)
                    } else {
                        site.heat
                    },
                    count: None,
                    origin: Some(self.history.len() - 1),
                });
            }
        }
    }
}
