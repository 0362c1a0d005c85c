//! The calls of one function: finding them, deciding on each, and following up those that inlining brings.

use cranelift_entity::EntityRef;

use super::Shared;
use super::attributes::{Demands, features};
use super::cost::{Candidate, Heat};
use super::expand::{Expander, Workspace};
use super::summary::{Summary, fixed_slot_size};
use crate::analysis::loops::LoopInfo;
use crate::analysis::{Analyses, Scratch};
use crate::ir::{
    Attr, Block, Bodies, Call, Context, DomTree, Function, Global, Inst, Op, Position, TailKind, Type, Value,
};
use crate::pass::PassContext;
use crate::transform::utils::dead::remove_unreachable_blocks;

/// A function may grow to this many times its size, plus [`FREE_GROWTH`] instructions.
const MAX_GROWTH_FACTOR: usize = 12;
const FREE_GROWTH: usize = 12_000;
/// How many times further `alwaysinline` may take it. Nested, such functions can grow exponentially.
const ALWAYS_GROWTH_FACTOR: usize = 16;
/// How deeply calls that inlining brought are inlined in turn.
const MAX_DEPTH: usize = 12;
/// An edge is cold if the others of its branch are together this many times as likely.
const COLD_ODDS: u64 = 50;
/// Inlining splits the block at the call, which takes time for the rest of it. So no block keeps more calls.
const MAX_CALLS_PER_BLOCK: usize = 32;
/// The instructions of a callee that is hardly larger than its call.
const TINY_INSTS: usize = 5;
/// Copies of a callee up to this size are not held against the caller when that is inlined in turn.
const SMALL_SIZE: usize = 80;
/// The most instructions of a callee on a cycle that is inlined before its own turn has come.
const MAX_UNFINISHED_INSTS: usize = 60;

#[derive(Clone, Copy)]
struct Site {
    call: Inst,
    heat: Heat,
    /// The inlining that brought it, in the history.
    origin: Option<usize>,
}

struct Inliner<'a> {
    cx: &'a PassContext<'a>,
    shared: &'a Shared<'a>,
    /// Each callee that was inlined, and the inlining that had brought that call.
    history: Vec<(Global, Option<usize>)>,
    demands: Demands,
    max_insts: usize,
}

/// Inlines the calls of `func` that are worth it, and adds to `copied` the work that this stands for.
pub(super) fn inline_calls(
    func: &mut Function,
    others: &Bodies,
    cx: &PassContext<'_>,
    shared: &Shared<'_>,
    copied: &mut usize,
) -> Demands {
    let (ctx, demands) = (cx.ctx, Demands::of(cx.ctx, func.global()));
    let is_candidate = |callee: Global| {
        let known = &shared.functions[callee];
        others.get(callee).is_some() && (known.summary.is_some() || !known.is_finished || cx.wants_remarks())
    };
    let attrs = func.attrs(ctx);
    if attrs.has(Attr::OptNone) || attrs.has(Attr::Naked) || !super::direct_callees(func).any(is_candidate) {
        return demands;
    }
    let mut sites = find_sites(func, cx, is_candidate);
    let max_insts = MAX_GROWTH_FACTOR * func.inst_count() + FREE_GROWTH;
    let mut inliner = Inliner {
        cx,
        shared,
        history: Vec::new(),
        demands,
        max_insts,
    };
    let mut workspace = Scratch::<Workspace>::take();
    while let Some(site) = sites.pop() {
        let block = func.block_of(site.call);
        let Some(global) = func.call(ctx, site.call).and_then(|call| call.direct_callee()) else {
            continue;
        };
        let Some(callee) = others
            .get(global)
            .filter(|_| block == func.entry() || !func.preds(block).is_empty())
        else {
            continue;
        };
        let (known, early) = (&shared.functions[global], &mut None);
        let summary = match &known.summary {
            Some(summary) => Ok(&**summary),
            None if !known.is_finished
                && callee.inst_count() > MAX_UNFINISHED_INSTS
                && !callee.attrs(ctx).has(Attr::AlwaysInline) =>
            {
                Err("it is part of a cycle of calls")
            }
            None if known.is_finished && !cx.wants_remarks() => continue,
            // The cache holds one function's analyses, and this is another.
            None => match Summary::new(callee, &Analyses::new(ctx, cx.target), 0) {
                Ok(_) if known.is_finished => continue,
                result => result.map(|summary| &*early.insert(summary)),
            },
        };
        match summary.and_then(|summary| {
            inliner
                .decide(func, site, callee, summary, &mut workspace)
                .map(|()| summary)
        }) {
            Err(reason) => cx.missed(func, site.call, || {
                format!("@{} is not inlined: {reason}", callee.name(ctx))
            }),
            Ok(summary) => {
                cx.applied(func, site.call, || format!("@{} is inlined", callee.name(ctx)));
                if summary.size > SMALL_SIZE {
                    *copied += callee.inst_count() + summary.copied;
                }
                Expander::expand(ctx, func, site.call, callee, summary, &mut workspace);
                let origin = Some(inliner.history.len());
                inliner.history.push((global, site.origin));
                // A finished callee has turned down the calls that it still makes, unless this caller can take more.
                let is_news = !known.is_finished || features(attrs) != features(callee.attrs(ctx));
                for new in workspace.calls.iter().rev() {
                    let Some(target) = func.operand(new.call, 0).as_global() else {
                        continue;
                    };
                    if (new.knows_more || is_news) && is_candidate(target) {
                        let heat = if new.is_cold {
                            site.heat.min(Heat::Cold)
                        } else {
                            site.heat
                        };
                        sites.push(Site {
                            call: new.call,
                            heat,
                            origin,
                        });
                    }
                }
            }
        }
    }
    if !inliner.history.is_empty() {
        remove_unreachable_blocks(func);
        cx.count("calls inlined", inliner.history.len());
    }
    inliner.demands
}

impl Inliner<'_> {
    /// Says why a call stays, or else takes on what its callee needs.
    fn decide(
        &mut self,
        func: &Function,
        site: Site,
        callee: &Function,
        summary: &Summary,
        workspace: &mut Workspace,
    ) -> Result<(), &'static str> {
        let (ctx, global) = (self.cx.ctx, callee.global());
        let call = func.call(ctx, site.call).ok_or("it is no call")?;
        if !is_ordinary_site(ctx, func, site.call, call) {
            return Err("the call is of a special kind");
        }
        if self.shared.functions[global].is_preemptible {
            return Err("the linker may choose another definition");
        }
        let ancestors = || std::iter::successors(site.origin, |&index| self.history[index].1);
        // A tiny leaf brings no more calls and takes less room than its call, so no budget stops it.
        let is_tiny = self.shared.functions[global].is_finished
            && callee.inst_count() <= TINY_INSTS
            && super::direct_callees(callee).next().is_none();
        if !is_tiny && (ancestors().count() >= MAX_DEPTH || ancestors().any(|index| self.history[index].0 == global)) {
            return Err("it is part of a cycle of calls");
        }
        let insists = call.has(Attr::AlwaysInline);
        if !is_tiny && func.inst_count() > self.max_insts * if insists { ALWAYS_GROWTH_FACTOR } else { 1 } {
            return Err("the caller has grown too much");
        }
        if !insists {
            let (known, options) = (&self.shared.functions[global], &self.shared.options);
            if summary.has_dynamic_slots {
                return Err("it has stack slots of varying size");
            }
            if summary.frame_bytes > options.recursive_frame && self.shared.graph.is_recursive(func.global()) {
                return Err("its stack slots would be in every frame of a recursion");
            }
            let is_only_call = known.is_finished && known.is_disposable && known.calls == 1 && site.origin.is_none();
            let is_last = is_only_call && ctx.symbol(global).linkage.is_local();
            let is_nested = self.shared.functions[func.global()].calls > 0;
            let (heat, calls) = (site.heat, known.calls);
            let candidate = Candidate {
                caller: func,
                call,
                callee,
                summary,
                heat,
                calls,
                is_last,
                is_nested,
            };
            if !candidate.is_worthwhile(self.cx, options, &mut workspace.walk) {
                return Err("it is too large");
            }
        }
        self.demands = self.demands.with(self.cx, func.global(), global, summary)?;
        Ok(())
    }
}

fn is_ordinary_site(ctx: &Context, func: &Function, inst: Inst, call: Call<'_>) -> bool {
    let is_plain_edge = match func.op(inst) {
        Op::Call(_, tail) => tail != TailKind::MustTail,
        Op::Invoke(_) => {
            let pad = func.first_non_phi(func.succs(func.block_of(inst))[1]);
            pad.is_some_and(|pad| matches!(func.op(pad), Op::LandingPad { .. }))
        }
        _ => false,
    };
    let slot = Type::ptr(ctx.layout().alloca_space());
    let can_copy = |(position, &arg): (usize, &Value)| {
        let ty = func.type_of(ctx, arg);
        ty == slot || !ty.is_ptr() || call.by_value(position).is_none()
    };
    is_plain_edge
        && call.site.bundles.is_empty()
        && !call.has(Attr::NoInline)
        && call
            .declared
            .is_some_and(|declared| declared.convention == call.site.convention)
        && call.args.iter().enumerate().all(can_copy)
}

/// The calls that may be inlined, the first to run last.
fn find_sites(func: &mut Function, cx: &PassContext<'_>, is_candidate: impl Fn(Global) -> bool) -> Vec<Site> {
    let (mut sites, mut splits) = (Vec::new(), Vec::new());
    let mut add_block = |block, heat| {
        let calls = func.body(block).filter(|&inst| func.op(inst).signature().is_some());
        let calls = calls.filter(|&call| func.operand(call, 0).as_global().is_some_and(&is_candidate));
        for (index, call) in calls.enumerate() {
            sites.push(Site {
                call,
                heat,
                origin: None,
            });
            splits.extend(((index + 1) % MAX_CALLS_PER_BLOCK == 0).then_some(call));
        }
    };
    if func.block_count() == 1 {
        add_block(func.entry(), Heat::Normal);
    } else {
        let (dom, loops) = (cx.get::<DomTree>(func), cx.get::<LoopInfo>(func));
        // For each block, the greatest heat of the edges that lead to it so far.
        let mut heats = vec![None; func.block_capacity()];
        heats[func.entry().index()] = Some(Heat::Normal);
        for &block in dom.reverse_postorder() {
            let Some(heat) = heats[block.index()] else { continue };
            for_each_edge_heat(cx.ctx, func, block, |succ, edge| {
                heats[succ.index()] = heats[succ.index()].max(Some(heat.min(edge)))
            });
            match func.op(func.terminator(block)) {
                Op::Unreachable if block != func.entry() => add_block(block, Heat::Dying),
                _ if heat == Heat::Normal && loops.loop_of(block).is_some() => add_block(block, Heat::InLoop),
                _ => add_block(block, heat),
            }
        }
    }
    if !sites.is_empty() {
        gather_fixed_slots(cx.ctx, func);
    }
    for &call in splits.iter().rev() {
        func.split_block(call);
    }
    sites.reverse();
    sites
}

/// Reports each successor that `block` can go to, and whether that is cold.
fn for_each_edge_heat(ctx: &Context, func: &Function, block: Block, mut found: impl FnMut(Block, Heat)) {
    let terminator = func.terminator(block);
    let weights = func.branch_weights(ctx, terminator).unwrap_or_default();
    let total: u64 = weights.iter().map(|&weight| u64::from(weight)).sum();
    for (index, &succ) in func.succs(block).iter().enumerate() {
        let is_unlikely = weights
            .get(index)
            .is_some_and(|&weight| u64::from(weight) * COLD_ODDS < total);
        if func.op(terminator) != Op::Branch || func.operand(terminator, 0) != Value::from(index == 1) {
            found(
                succ,
                if is_unlikely || func.is_pad_block(succ) {
                    Heat::Cold
                } else {
                    Heat::Normal
                },
            );
        }
    }
}

/// Moves the slots of the fixed frame ahead of all calls, so that they stay in the entry block when that is split.
fn gather_fixed_slots(ctx: &Context, func: &mut Function) {
    let is_slot =
        |&inst: &Inst| matches!(func.op(inst), Op::Alloca { .. }) && fixed_slot_size(ctx, func, inst).is_some();
    let mut rest = func.insts(func.entry()).skip_while(is_slot);
    let Some(first) = rest.next() else { return };
    for slot in rest.filter(is_slot).collect::<Vec<_>>() {
        func.move_to(slot, Position::Before(first));
    }
}
