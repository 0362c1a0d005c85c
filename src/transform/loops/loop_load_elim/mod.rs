//! `loop-load-elim`: keeps in phis what a later iteration would load again.
//!
//! ```text
//! for (i = 0; i < n; i++)                 x = a[0], y = a[1];
//!   a[i + 2] = a[i] + a[i + 1];    =>     for (i = 0; i < n; i++)
//!                                           t = x + y, a[i + 2] = t, x = y, y = t;
//! ```
//!
//! A load's *source* is the last access, store or load, that touched just the same bytes in an earlier iteration and
//! that runs in every iteration. Its value reaches the load through one phi for each iteration between them, and the
//! phis start from loads in the preheader. The stride may be any constant of either sign. This is right if:
//!
//! - no write of any width touches those bytes in between. Where only run time can tell, the loop is versioned behind
//!   [overlap checks](crate::analysis::loop_access::OverlapCheck), unless the function is optimised for size;
//! - every start value can be read even if the loop ends at once: it is dereferenceable, or it lies among the bytes of
//!   one object that the first iteration is sure to access.
//!
//! Only innermost loops with a bounded number of accesses are examined, and values are carried only while the target
//! has registers for them. All loops are planned on one set of analyses before any is changed.

mod plan;

use smallvec::SmallVec;

use self::plan::{Chain, Plan, Planner};
use crate::analysis::loops::{Loop, LoopInfo};
use crate::analysis::scev::Scev;
use crate::ir::{Block, CastOp, Context, Cursor, DomTree, Function, Inst, Op, Position, Value};
use crate::pass::{FunctionPass, PassContext, Summarize};
use crate::transform::infer_attrs;
use crate::transform::loop_unroll::{LoopUnroll, LoopUnrollOptions};
use crate::transform::utils::dead::erase_if_dead;
use crate::transform::utils::loops::{
    Expander, Form, canonicalize, close_loop, ensure_preheader, loops_of, version_loop,
};

/// The options of [`LoopLoadElim`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct LoopLoadElimOptions {
    /// The most iterations that a value is carried for.
    pub max_distance: u8,
    /// Whether an earlier load can be the source, as in a stencil, and not only a store.
    pub reuse_loads: bool,
    /// The most overlap checks for each load that they remove. With 0, no loop is versioned.
    pub checks_per_load: u32,
    /// The instructions of the largest loop that is versioned.
    pub max_versioned_size: u32,
    /// The instructions up to which a loop is then unrolled by its longest chain of phis, so that no value has to move
    /// from one register to the next. With 0, none is.
    pub unroll_size: u32,
    /// Whether what callees do is first inferred from their bodies. Otherwise only their attributes say.
    pub infer_callees: bool,
}

impl Default for LoopLoadElimOptions {
    fn default() -> Self {
        Self {
            max_distance: 8,
            reuse_loads: true,
            checks_per_load: 1,
            max_versioned_size: 250,
            unroll_size: 0,
            infer_callees: true,
        }
    }
}

/// The `loop-load-elim` pass.
#[derive(Clone, Debug, Default)]
pub struct LoopLoadElim {
    options: LoopLoadElimOptions,
}

impl LoopLoadElim {
    /// The pass with these options.
    pub fn new(options: LoopLoadElimOptions) -> Self {
        Self { options }
    }

    /// The pass as `-O2` runs it, which also unrolls small loops by their chains of phis.
    pub fn with_unrolling() -> Self {
        Self::new(LoopLoadElimOptions {
            unroll_size: 64,
            infer_callees: false,
            ..Default::default()
        })
    }
}

impl FunctionPass for LoopLoadElim {
    fn name(&self) -> &'static str {
        "loop-load-elim"
    }

    fn callee_summaries(&self) -> Option<Summarize> {
        self.options.infer_callees.then_some(infer_attrs::summarize)
    }

    fn run(&self, func: &mut Function, cx: &PassContext<'_>) {
        if loops_of(func, cx).is_none() {
            return;
        }
        // A recurrence needs one way in and one way round. The preheader can wait until there is a plan.
        let loops = canonicalize(func, cx, Form::PREHEADER | Form::SINGLE_LATCH, |func, loops, this| {
            func.preds(loops.header(this)).len() > 2 && may_reload(func, loops, this)
        });
        let mut scev = Scev::new(func, cx);
        let candidates = loops.inner_first().rev().filter(|&this| may_reload(func, &loops, this));
        let mut plans = Vec::new();
        for this in candidates {
            plans.extend(Planner::plan(cx, func, &mut scev, &self.options, this));
        }

        // One loop's start may be another's result, so all expressions become instructions before any value goes.
        let mut prepared = Vec::new();
        for plan in plans {
            prepared.extend(prepare(cx.ctx, func, &mut scev, plan));
        }
        let versioned = || prepared.iter().filter(|entry| entry.checks_pass.is_some());
        if versioned().next().is_some() {
            let (dom, current) = (cx.get::<DomTree>(func), cx.get::<LoopInfo>(func));
            for this in versioned().filter_map(|entry| current.loop_with_header(loops.header(entry.plan.this))) {
                close_loop(cx.ctx, func, &dom, &current, this);
            }
        }
        for entry in &prepared {
            if let Some(condition) = entry.checks_pass {
                let preheader = version_loop(cx.ctx, func, &loops, entry.plan.this, condition).preheader;
                for &start in &entry.starts {
                    func.move_to(start, Position::End(preheader));
                }
                cx.count("loops versioned", 1);
                cx.count("overlap checks", entry.plan.checks.len());
            }
            carry(cx, func, &loops, entry);
        }
        let has_several_phis = |entry: &Prepared| entry.starts.len() > 1;
        if self.options.unroll_size > 0 && prepared.iter().any(has_several_phis) {
            let options = LoopUnrollOptions {
                full_size: Some(0),
                rotation_size: self.options.unroll_size,
                ..Default::default()
            };
            LoopUnroll::new(options).run(func, cx);
        }
    }
}

/// Whether an innermost loop has a load from a moving address, and another such access.
fn may_reload(func: &Function, loops: &LoopInfo, this: Loop) -> bool {
    if !loops.is_innermost(this) {
        return false;
    }
    let mut accesses = 0;
    let mut has_load = false;
    for inst in loops.insts(func, this) {
        if func
            .accessed_address(inst)
            .is_none_or(|address| loops.is_invariant(func, this, address))
        {
            continue;
        }
        accesses += 1;
        has_load |= matches!(func.op(inst), Op::Load(_));
        if has_load && accesses > 1 {
            return true;
        }
    }
    false
}

/// A plan whose work before the loop has been written.
struct Prepared {
    plan: Plan,
    /// The start value of each phi, chain after chain.
    starts: SmallVec<[Inst; 8]>,
    /// Whether all checks pass, if there are any.
    checks_pass: Option<Value>,
}

/// Writes a plan's overlap checks and the loads of its start values in the preheader.
fn prepare(ctx: &Context, func: &mut Function, scev: &mut Scev<'_>, plan: Plan) -> Option<Prepared> {
    let preheader = ensure_preheader(func, scev.loops(), plan.this)?;
    let mut expander = Expander::new(Cursor::new(func, ctx, Position::End(preheader)));
    let checks_pass = expander.checks(scev, &plan.checks);
    let mut starts = SmallVec::new();
    for chain in &plan.chains {
        for &(address, align) in &chain.starts {
            let address = expander.pointer(scev, address);
            starts.push(expander.cursor.load(chain.ty, address, align));
        }
    }
    Some(Prepared {
        plan,
        starts,
        checks_pass,
    })
}

/// Builds the chains of phis, and replaces the loads by them.
fn carry(cx: &PassContext<'_>, func: &mut Function, loops: &LoopInfo, Prepared { plan, starts, .. }: &Prepared) {
    let ctx = cx.ctx;
    let header = loops.header(plan.this);
    let back_edge_is_first = loops.contains(plan.this, func.preds(header)[0]);
    let mut starts = &starts[..];
    let mut replacements = SmallVec::<[(Inst, Value); 8]>::new();
    for chain in &plan.chains {
        let is_store = matches!(func.op(chain.source), Op::Store(_));
        let (own_starts, rest) = starts.split_at(chain.starts.len());
        starts = rest;
        let carried = add_phis(func, header, back_edge_is_first, chain, own_starts);
        func.share_loaded_value(ctx, chain.source);
        for &(load, distance) in &chain.loads {
            cx.applied(func, load, || {
                let how = if is_store { "stored" } else { "loaded" };
                let checks = if plan.checks.is_empty() {
                    ""
                } else {
                    ", in a loop versioned behind overlap checks"
                };
                format!("load replaced by the value {how} {distance} iteration(s) earlier{checks}")
            });
            replacements.push((load, carried[usize::from(distance)]));
        }
        cx.count(
            if is_store {
                "loads forwarded from stores"
            } else {
                "loads reused from loads"
            },
            chain.loads.len(),
        );
    }
    // A source may be among the loads, so none goes until every phi has its operands.
    let addresses: SmallVec<[Value; 8]> = replacements.iter().map(|&(load, _)| func.operand(load, 0)).collect();
    for (load, value) in replacements {
        let ty = func.ty(load);
        let value = Cursor::before(func, ctx, load).cast(CastOp::Bitcast, value, ty);
        func.replace(load, value);
    }
    for address in addresses {
        erase_if_dead(ctx, func, address);
    }
}

/// Adds the phis of a chain to `header`. Entry `n` of the result is the source's value of `n` iterations ago.
fn add_phis(
    func: &mut Function,
    header: Block,
    back_edge_is_first: bool,
    chain: &Chain,
    starts: &[Inst],
) -> SmallVec<[Value; 8]> {
    let mut newer = match func.op(chain.source) {
        Op::Store(_) => func.operand(chain.source, 0),
        _ => chain.source.into(),
    };
    let mut carried = SmallVec::from_elem(newer, 1);
    for &start in starts {
        let phi = func.add_phi(header, chain.ty);
        let incoming = if back_edge_is_first {
            [newer, start.into()]
        } else {
            [start.into(), newer]
        };
        func.set_operands(phi, &incoming);
        func.set_value_name(phi.into(), "carried");
        func.set_value_name(start.into(), "start");
        newer = phi.into();
        carried.push(newer);
    }
    carried
}
