//! Turns loads into asynchronous loads, and issues them early enough that other work hides the wait.
//!
//! ```text
//! %w = <a long computation>              %p = getelementptr i32, ptr %a, i64 %i
//! %p = getelementptr i32, ptr %a, %i     %v = call i32 @aload_i32(ptr %p)
//! %v = load i32, ptr %p             =>   %w = <a long computation>
//! %r = add i32 %v, %w                    %r = add i32 %v, %w
//! ```
//!
//! An asynchronous load reads memory when it is issued, so it may stand wherever the load could. The loads move as
//! plain loads, in three steps, and become calls last:
//!
//! 1. They rise with their addresses to a dominator, where they are sure to run, sure to be safe, or guarded by
//!    `select c, p, null`. One that meets an equal load on the way takes its value.
//! 2. A load in a loop is issued an iteration ahead, and reaches its users through a phi.
//! 3. Each block is scheduled so that users come late, and its cost is simulated to decide which loads to convert.
//!
//! The target gives every cost and latency, and nothing happens on one with no asynchronous load. No step raises the
//! register pressure above the limit. Each looks a bounded way from each load, so the time is linear.

mod ahead;
mod frames;
mod globals;
mod graph;
mod model;
mod rise;
mod run;
mod schedule;

pub use globals::WithUntakenAddresses;

use crate::ir::{Attr, CastOp, Cursor, Function, Global, Inst, Module, Op, Type};
use crate::pass::{ModuleContext, ModulePass, PassContext, PassError, Summarize};
use crate::transform::infer_attrs;
use crate::transform::utils::dead::remove_unreachable_blocks;
use model::Model;

/// How far [`Load2Aload`] goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Load2AloadOptions {
    /// The most work, in the target's costs, that a load is lifted over to hide its wait.
    pub max_distance: u32,
    /// How much earlier than its wait needs a load is issued, for when later passes will make the work cheaper.
    pub slack: u32,
    /// How many of the target's registers are left free, as a back end's allocation is not perfect.
    pub spare_registers: u32,
    /// Whether loads may leave their blocks.
    pub across_blocks: bool,
    /// Whether a loop issues the next iteration's loads.
    pub across_iterations: bool,
    /// Whether a load, or a part of its address, gives way to an equal one that has already run.
    pub share: bool,
    /// Whether, where the stack is small, a function stays as it was if a spill in it could make the stack overflow.
    pub keep_frames: bool,
    /// Whether what callees do is first inferred from their bodies. Otherwise only their attributes say.
    pub infer_callees: bool,
}

impl Default for Load2AloadOptions {
    fn default() -> Self {
        Self {
            max_distance: 160,
            slack: 0,
            spare_registers: 4,
            across_blocks: true,
            across_iterations: true,
            share: true,
            keep_frames: true,
            infer_callees: true,
        }
    }
}

/// The pass `load2aload`.
#[derive(Clone, Debug, Default)]
pub struct Load2Aload {
    options: Load2AloadOptions,
}

impl Load2Aload {
    /// The pass with these options.
    pub fn new(options: Load2AloadOptions) -> Self {
        Self { options }
    }

    fn run_on(&self, cx: &PassContext<'_>, func: &mut Function) {
        let mut model = Model::new(cx, func, self.options);
        let applies = cx.target.allows_async_loads(cx.ctx, func) && !func.attrs(cx.ctx).has(Attr::OptNone);
        if !applies || !func.insts_unordered().any(|inst| model.price(func, inst).is_some()) {
            return;
        }
        remove_unreachable_blocks(func);
        if self.options.across_blocks {
            join_straight_lines(func);
            rise::run(func, &mut model);
        }
        if self.options.across_iterations {
            ahead::run(func, &mut model);
        }
        let chosen = schedule::run(func, &model);
        cx.count("loads converted", chosen.len());
        for load in chosen {
            convert(func, &model, load);
        }
    }
}

impl ModulePass for Load2Aload {
    fn name(&self) -> &'static str {
        "load2aload"
    }

    fn run(&self, module: &mut Module, cx: &ModuleContext<'_>) -> Result<(), PassError> {
        let functions: Vec<Global> = module.bodies.iter().map(Function::global).collect();
        let job = |func: &mut Function, _: &_, cx: &PassContext<'_>| {
            self.run_on(cx, func);
            Ok(())
        };
        let keeps_frames = self.options.keep_frames && cx.target.has_small_stack();
        let originals = keeps_frames.then(|| module.bodies.clone());
        let summarize = self
            .options
            .infer_callees
            .then_some(infer_attrs::summarize as Summarize);
        cx.with_summaries(module, summarize, |module| {
            globals::while_marked(module, cx, |module| cx.for_each_function(module, &functions, job))
        })?;
        if let Some(originals) = originals {
            cx.count("functions put back", frames::undo_growth(cx.target, module, originals));
        }
        Ok(())
    }
}

/// Joins blocks that always run together, which gives the scheduler more to fill a wait with.
fn join_straight_lines(func: &mut Function) {
    for block in func.blocks().collect::<Vec<_>>() {
        while func.contains_block(block)
            && let (Op::Jump, &[next]) = (func.op(func.terminator(block)), func.succs(block))
            && next != block
            && func.single_pred(next).is_some()
            && func.address_label(next).is_none()
        {
            func.merge_into_pred(next);
        }
    }
}

fn convert(func: &mut Function, model: &Model<'_>, load: Inst) {
    let Some(price) = model.price(func, load) else { return };
    let cx = model.cx;
    let ctx = cx.ctx;
    cx.applied(func, load, || format!("became a call of @{}", price.function));
    let plain = ctx.plain_signature(price.ty, &[Type::PTR]);
    let signature = cx.target.builtin_signature(ctx, price.function, plain).unwrap_or(plain);
    let ty = func.ty(load);
    let address = func.operand(load, 0);
    let name = func.value_name(load.into()).to_owned();
    let mut cursor = Cursor::before(func, ctx, load);
    let call = cursor.call(ctx.declare_function(price.function, signature), &[address]);
    let value = cursor.cast(CastOp::IntToPtr, call.into(), ty);
    func.set_value_name(value, &name);
    func.replace(load, value);
}
