//! `mark-cold`: finds the internal functions that run only once the program has failed, and asks that they stay small.
//!
//! ```text
//! define void @panic() cold noreturn {            define internal void @print_backtrace() cold minsize optsize
//!   call void @print_backtrace()           =>
//! ```
//!
//! A function is *fatal* if it is both `cold` and `noreturn`; `noreturn` alone may be a program's main loop. Failure
//! code is the body of a fatal function, what a block does between its last ordinary call and a call of such a function,
//! and whatever only a clean-up's landing pad leads to. A function is marked if every chain of calls and mentions from
//! the module's exports to it passes through failure code. Mentions count, so this sees through tables of methods.
//!
//! The attributes are hints, and change no behaviour. Less is then inlined and copied, which saves compile time too.
//! It looks once at each function that is not marked, and at none if the module has no fatal function.

use cranelift_entity::{EntityRef, SecondaryMap};

use crate::analysis::call_graph::Mentions;
use crate::analysis::frequency::entry_count;
use crate::ir::{Attr, Block, Context, Function, Global, Module, Op, Value};
use crate::pass::{ModuleContext, ModulePass, PassError};
use crate::transform::prefer_size::add_wishes;

/// The pass `mark-cold`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct MarkCold {}

impl ModulePass for MarkCold {
    fn name(&self) -> &'static str {
        "mark-cold"
    }

    fn run(&self, module: &mut Module, cx: &ModuleContext<'_>) -> Result<(), PassError> {
        let globals = module.ctx.globals();
        if !globals.iter().any(|&global| is_fatal(&module.ctx, global)) {
            return Ok(());
        }
        let is_needed = needed_without_failure(module, &globals);
        let Module { ctx, bodies, .. } = module;
        for func in bodies.iter().filter(|func| !is_needed[func.global()]) {
            if add_wishes(ctx, func, &[Attr::Cold, Attr::OptSize, Attr::MinSize]) {
                cx.count("functions marked", 1);
            }
        }
        Ok(())
    }
}

fn is_fatal(ctx: &Context, global: Global) -> bool {
    if ctx.symbol(global).as_function().is_none() {
        return false;
    }
    let attrs = ctx.function_attrs(global);
    attrs.has(Attr::Cold) && attrs.has(Attr::NoReturn)
}

/// Whether a symbol may be used often, whatever the module does with it.
fn is_root(module: &Module, global: Global) -> bool {
    let ctx = &module.ctx;
    let is_known_to_run =
        |func: &Function| func.attrs(ctx).has(Attr::Hot) || entry_count(ctx, func).is_some_and(|count| count > 0);
    !ctx.symbol(global).linkage.is_local() || module.bodies.get(global).is_some_and(is_known_to_run)
}

/// The symbols that a run can use without failing.
fn needed_without_failure(module: &Module, globals: &[Global]) -> SecondaryMap<Global, bool> {
    let ctx = &module.ctx;
    let mut pending: Vec<Global> = globals.iter().copied().filter(|&it| is_root(module, it)).collect();
    let mut is_needed = SecondaryMap::<Global, bool>::new();
    let mut mentions = Mentions::default();
    let mut walk = Walk::default();
    while let Some(global) = pending.pop() {
        if is_needed[global] {
            continue;
        }
        is_needed[global] = true;
        let mut need = |value| mentions.search(ctx, value, |used| pending.push(used));
        for operand in ctx.symbol(global).operands() {
            need(operand);
        }
        if let Some(func) = module.bodies.get(global)
            && !is_fatal(ctx, global)
        {
            walk.visit_operands(ctx, func, &mut need);
        }
    }
    is_needed
}

/// A search of the blocks that can run before anything has failed.
#[derive(Default)]
struct Walk {
    is_reached: Vec<bool>,
    pending: Vec<Block>,
}

impl Walk {
    /// Visits each operand of `func` that lies outside failure code.
    fn visit_operands(&mut self, ctx: &Context, func: &Function, visit: &mut impl FnMut(Value)) {
        self.is_reached.clear();
        self.is_reached.resize(func.block_capacity(), false);
        self.pending.push(func.entry());
        while let Some(block) = self.pending.pop() {
            if std::mem::replace(&mut self.is_reached[block.index()], true) || starts_clean_up(func, block) {
                continue;
            }
            self.pending.extend(func.succs(block));
            visit_block(ctx, func, block, visit);
        }
    }
}

/// Whether `block` is a landing pad that catches nothing. A handler may well be part of a program's usual work.
fn starts_clean_up(func: &Function, block: Block) -> bool {
    func.first_non_phi(block)
        .is_some_and(|pad| matches!(func.op(pad), Op::LandingPad { .. }) && func.operands(pad).is_empty())
}

fn visit_block(ctx: &Context, func: &Function, block: Block, visit: &mut impl FnMut(Value)) {
    let may_end_in_failure = matches!(func.op(func.terminator(block)), Op::Unreachable | Op::Invoke(_));
    let mut is_failing = false;
    for inst in func.insts_rev(block) {
        if may_end_in_failure
            && let Some(call) = func.call(ctx, inst)
            && call.intrinsic.is_none()
        {
            is_failing = call.direct_callee().is_some_and(|callee| is_fatal(ctx, callee));
        }
        if !is_failing {
            for &operand in func.operands(inst) {
                visit(operand);
            }
        }
    }
}
