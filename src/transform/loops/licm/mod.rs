//! `licm`: hoists invariant code out of loops, and keeps memory in registers across them.
//!
//! ```text
//! do { *sum += a[i] * (x + y); } while (...);   =>   t = x + y, s = *sum;
//!                                                    do { s += a[i] * t; } while (...);
//!                                                    *sum = s;
//! ```
//!
//! An instruction moves to the preheader if its operands are defined outside the loop, no write in the loop can change
//! what it reads, and it either cannot fault or is sure to run in the first iteration. Loops are visited from the
//! inside out, each over its own blocks alone, so an instruction rises one level at a time. A loop with more writes
//! than [`LoopMemory`] lists gives up only the loads from memory that can change.
//!
//! An exit on an invariant condition at the top of a loop moves in front of it too, as does one that only the first
//! iteration can take.

mod entry_tests;
mod promote;
mod unswitch;

use std::cell::OnceCell;
use std::rc::Rc;

use cranelift_entity::EntityRef;

use crate::analysis::alias::AliasAnalysis;
use crate::analysis::loop_access::SureToRun;
use crate::analysis::loops::{Loop, LoopInfo};
use crate::analysis::memory_ssa::{LoopClobber, LoopMemory};
use crate::analysis::motion::{is_pinned, is_safe_to_speculate, is_safe_to_speculate_at};
use crate::ir::{Context, DomTree, Function, Inst, Position};
use crate::pass::{FunctionPass, PassContext};
use crate::transform::utils::loops::{Form, canonicalize, loops_of, own_blocks};

/// The most levels of loops that an instruction rises through.
const MAX_LEVELS: u32 = 16;
/// How often hoisting and unswitching take turns.
const MAX_ROUNDS: usize = 3;

/// The `licm` pass.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Licm {}

impl FunctionPass for Licm {
    fn name(&self) -> &'static str {
        "licm"
    }

    fn run(&self, func: &mut Function, cx: &PassContext<'_>) {
        if loops_of(func, cx).is_none() {
            return;
        }
        let aliases = cx.get::<AliasAnalysis>(func);
        // With an exit gone, what came after it is sure to run, and may rise too.
        for _ in 0..MAX_ROUNDS {
            let loops = canonicalize(func, cx, Form::PREHEADER, |_, _, _| true);
            cx.count("tests made invariant", entry_tests::test_starts(cx, func, &loops));
            let dom = cx.get::<DomTree>(func);
            let mut hoister = Hoister {
                cx,
                ctx: cx.ctx,
                dom: &dom,
                loops: &loops,
                aliases: &aliases,
                memory: OnceCell::new(),
                hoisted: 0,
            };
            hoister.hoist_all(func);
            cx.count("instructions hoisted", hoister.hoisted);
            let exits = loops
                .inner_first()
                .rev()
                .map(|this| unswitch::unswitch(cx.ctx, func, &dom, &loops, this))
                .sum();
            if exits == 0 {
                break;
            }
            cx.count("exits unswitched", exits);
        }
        promote::promote_all(cx, func, &aliases);
    }
}

struct Hoister<'a> {
    cx: &'a PassContext<'a>,
    ctx: &'a Context,
    dom: &'a DomTree,
    loops: &'a LoopInfo,
    aliases: &'a AliasAnalysis,
    /// Fetched for the first invariant read. Hoisting moves no write, so it stays right.
    memory: OnceCell<Rc<LoopMemory>>,
    hoisted: usize,
}

impl Hoister<'_> {
    fn hoist_all(&mut self, func: &mut Function) {
        let loops = self.loops;
        // How many levels of loops lie inside each.
        let mut heights = vec![0; loops.len()];
        for this in loops.inner_first() {
            let height = heights[this.index()];
            if height < MAX_LEVELS {
                self.hoist(func, this);
            }
            if let Some(parent) = loops.parent(this) {
                heights[parent.index()] = heights[parent.index()].max(height + 1);
            }
        }
    }

    fn hoist(&mut self, func: &mut Function, this: Loop) {
        let Self { ctx, dom, loops, .. } = *self;
        let Some(preheader) = loops.preheader(func, this) else {
            return;
        };
        let mut sure = None;
        for block in own_blocks(loops, this) {
            let mut next = func.first_non_phi(block);
            while let Some(inst) = next {
                next = func.next_inst(inst);
                let is_invariant = func
                    .operands(inst)
                    .iter()
                    .all(|&operand| loops.is_invariant(func, this, operand));
                if !is_invariant || is_pinned(ctx, func, inst) || !self.gives_one_result(func, this, inst) {
                    continue;
                }
                // Only what can fault, or has promises to lose, needs to know.
                let is_harmless = func.op(inst).is_pure() && is_safe_to_speculate(ctx, func, inst);
                if !is_harmless
                    && !sure
                        .get_or_insert_with(|| SureToRun::new(ctx, func, dom, loops, this))
                        .contains(func, dom, inst)
                {
                    if !is_safe_to_speculate_at(ctx, func, inst, Position::End(preheader)) {
                        self.pass_over(func, inst, "it may fault, and is not sure to run");
                        continue;
                    }
                    func.drop_guarded_promises(ctx, inst);
                }
                let varies = |inst| loops.contains(this, func.block_of(inst));
                if !is_harmless && !self.aliases.across_iterations(ctx, func, &varies).trusts_scopes() {
                    func.drop_scopes(ctx, inst);
                }
                func.move_to(inst, Position::End(preheader));
                func.set_location(inst, func.location(inst).map(|location| ctx.without_line(location)));
                self.hoisted += 1;
            }
        }
    }

    /// Whether an instruction with invariant operands does nothing but give the same result in every iteration.
    fn gives_one_result(&self, func: &Function, this: Loop, inst: Inst) -> bool {
        let effects = func.effects(self.ctx, inst);
        if effects.is_observable() || effects.memory.is_empty() {
            return !effects.is_observable();
        }
        let varies = |inst| self.loops.contains(this, func.block_of(inst));
        let query = self.aliases.across_iterations(self.ctx, func, &varies);
        let memory = self.memory.get_or_init(|| self.cx.get(func));
        let reason = match memory.clobber(query, this, inst) {
            None => return true,
            Some(LoopClobber::Write(write)) if func.op(write).access().is_some() => "a store may change it",
            Some(LoopClobber::Write(_)) => "a call may change it",
            Some(LoopClobber::TooMany) => "the loop has too many writes",
        };
        self.pass_over(func, inst, reason);
        false
    }

    fn pass_over(&self, func: &Function, inst: Inst, reason: &str) {
        self.cx.missed(func, inst, || {
            format!("invariant {} stays in its loop: {reason}", func.op(inst).mnemonic())
        });
    }
}
