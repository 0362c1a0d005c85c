//! `mark-cold`: finds the internal functions that run only once the program has failed, and asks that they stay small.
//!
//! ```text
//! define void @panic() cold noreturn {            define internal void @print_backtrace() cold minsize optsize
//!   call void @print_backtrace()           =>
//! ```
//!
//! A function is *fatal* if it is both `cold` and `noreturn`; `noreturn` alone may be a program's main loop. Failure
//! code is the body of a fatal function, what a block does between its last ordinary call and a call of such a
//! function, and whatever only a clean-up's landing pad leads to. A function is marked if every chain of calls and
//! mentions from the module's exports to it passes through failure code. Mentions count, so this sees through tables of
//! methods.
//!
//! The attributes are hints, and change no behaviour. Less is then inlined and copied, which saves compile time too. It
//! looks once at the calls and mentions of each function that is not marked, and at none if the module has no fatal
//! function.

use cranelift_entity::SecondaryMap;

use crate::analysis::call_graph::Mentions;
use crate::analysis::frequency::entry_count;
use crate::ir::{Attr, Block, Context, Function, Global, Inst, Module, Op, References};
use crate::pass::{ModuleContext, ModulePass, PassError};
use crate::transform::prefer_size::add_wishes;

/// How many instructions before a fatal call count as failure code.
const MAX_PREPARATION: usize = 64;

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
    while let Some(global) = pending.pop() {
        if is_needed[global] {
            continue;
        }
        is_needed[global] = true;
        let mut need = |value| mentions.search(ctx, value, |used| pending.push(used));
        for operand in ctx.symbol(global).operands() {
            need(operand);
        }
        let (Some(func), Some(references)) = (module.bodies.get(global), module.bodies.references(ctx, global)) else {
            continue;
        };
        if is_fatal(ctx, global) {
            continue;
        }
        let usual_blocks = blocks_outside_clean_ups(func, references);
        let calls = references.calls.iter().map(|call| (call.inst, call.callee));
        let others = references
            .mentions
            .iter()
            .map(|mention| (mention.site().user, mention.value));
        for (user, value) in calls.chain(others) {
            if value.as_global().is_some_and(|used| is_needed[used]) {
                continue;
            }
            let is_usual = usual_blocks.as_ref().is_none_or(|blocks| blocks[func.block_of(user)]);
            if is_usual && !prepares_fatal_call(ctx, func, user) {
                need(value);
            }
        }
    }
    is_needed
}

/// The blocks that can run without an exception's clean-up before them. None if the function has no `invoke`.
fn blocks_outside_clean_ups(func: &Function, references: &References) -> Option<SecondaryMap<Block, bool>> {
    if !references.calls.iter().any(|call| matches!(call.op, Op::Invoke(_))) {
        return None;
    }
    let mut is_reached = SecondaryMap::<Block, bool>::new();
    is_reached.resize(func.block_capacity());
    let mut pending = vec![func.entry()];
    while let Some(block) = pending.pop() {
        if !is_reached[block] && !starts_clean_up(func, block) {
            is_reached[block] = true;
            pending.extend(func.succs(block));
        }
    }
    Some(is_reached)
}

/// Whether `block` is a landing pad that catches nothing. A handler may well be part of a program's usual work.
fn starts_clean_up(func: &Function, block: Block) -> bool {
    func.first_non_phi(block)
        .is_some_and(|pad| matches!(func.op(pad), Op::LandingPad { .. }) && func.operands(pad).is_empty())
}

/// Whether the first call from `inst` on, intrinsics aside, is of a fatal function.
fn prepares_fatal_call(ctx: &Context, func: &Function, inst: Inst) -> bool {
    let end = func.terminator(func.block_of(inst));
    if !matches!(func.op(end), Op::Unreachable | Op::Invoke(_)) {
        return false;
    }
    let onward = std::iter::successors(Some(inst), |&earlier| func.next_inst(earlier));
    let mut calls = onward.take(MAX_PREPARATION).filter_map(|later| func.call(ctx, later));
    let callee = calls
        .find(|call| call.intrinsic.is_none())
        .and_then(|call| call.direct_callee());
    callee.is_some_and(|callee| is_fatal(ctx, callee))
}
