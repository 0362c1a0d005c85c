//! Inlining, from the leaves of the call graph up.
//!
//! ```text
//! define internal i32 @pick(i1 %c, i32 %x) {
//!   br i1 %c, label %small, label %large             define i32 @f(i32 %x) {
//!   ..                                         =>      ; the block %small alone
//! define i32 @f(i32 %x) {
//!   %v = call i32 @pick(i1 true, i32 %x)
//! ```
//!
//! Each function in turn has calls replaced by copies of their callees, is cleaned up by a pipeline of function
//! passes, and has its attributes inferred, so that its callers see it at its simplest. The functions of one
//! [wave](CallGraph::waves) are handled in parallel, and read nothing that the wave changes. An internal function is
//! freed as soon as its last call is gone.
//!
//! A callee is inlined if what is left of it, given the constants and slots among the arguments, is below a limit
//! that depends on the call's [frequency](crate::analysis::frequency). Arms that the constants rule out are never
//! copied. The only call of an internal function gets a higher limit, as long as its instructions have not been copied
//! too often already. A callee that makes calls itself, and is called from many places, gets a lower limit outside
//! loops. So each call adds a bounded amount of code. The growth of each function, of each member of a cycle of calls
//! and of the module is bounded too.
//!
//! Some functions are down to one call only once their caller has had its turn. A last wave inlines those from the top
//! down, so that each is copied once.
//!
//! `alwaysinline` is an order: it overrides the limits, the two functions' options, and even an `optnone` caller.

mod attributes;
mod caller;
mod cost;
mod expand;
mod locations;
mod refusal;
mod scopes;
mod shared;
mod sites;
mod summary;
mod walk;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use self::attributes::Demands;
pub(crate) use self::locations::describe_copy;
use self::shared::{Finished, Shared};
use self::summary::{Summary, symbol_objection};
use crate::analysis::call_graph::{CallGraph, direct_callees};
use crate::ir::{Attr, Bodies, Function, Global, Linkage, MdSet, Module, Visibility};
use crate::pass::{ModuleContext, ModulePass, PassContext, PassError, Pipeline, Step};
use crate::transform::infer_attrs::{describe_library, inferred_signature, set_signature};
use crate::transform::utils::profile;

/// How often a function may be inlined into and cleaned up, while that turns indirect calls into direct ones.
const MAX_ROUNDS: usize = 4;

/// The limits of [`Inline`]. Sizes are in instructions that cost something.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct InlineOptions {
    /// The size up to which an ordinary callee is inlined; the target's if none is given.
    pub size: Option<u32>,
    /// The size up to which an internal function is inlined at its only call.
    pub last_call_size: u32,
    /// The bytes of stack slots that a callee may bring into a recursive function.
    pub recursive_frame: u64,
}

impl Default for InlineOptions {
    fn default() -> Self {
        Self {
            size: None,
            last_call_size: 3000,
            recursive_frame: 1024,
        }
    }
}

/// The pass `inline`.
#[derive(Clone, Debug, Default)]
pub struct Inline {
    options: InlineOptions,
    cleanup: Pipeline,
}

impl Inline {
    /// An inliner that runs the function passes `cleanup` on each function before its callers see it.
    pub fn new(options: InlineOptions, cleanup: Pipeline) -> Self {
        Self { options, cleanup }
    }
}

/// How far the work on one function has come.
#[derive(Clone, Default)]
struct Progress {
    rounds: usize,
    /// How many instructions have been copied to make it, by way of its callees too.
    copied: usize,
    /// Whether the inlining of this round is done, and only its clean-up is left.
    is_inlined_into: bool,
    /// Each callee with a profile that has been inlined, and the share of its runs that the call stood for.
    shares: Vec<(Global, f64)>,
}

#[derive(Default)]
enum State {
    #[default]
    Waiting,
    /// It has been inlined into, and had this many indirect calls then.
    CleaningUp {
        progress: Progress,
        indirect_calls: usize,
    },
    /// Its symbol must change before it can be cleaned up, which cannot happen while other functions run.
    Interrupted(Demands, Progress),
    Finished(Finished),
}

impl ModulePass for Inline {
    fn name(&self) -> &'static str {
        "inline"
    }

    /// Each function is cleaned up once the attributes of its callees are known.
    fn unsettles_functions(&self) -> bool {
        false
    }

    fn run(&self, module: &mut Module, cx: &ModuleContext<'_>) -> Result<(), PassError> {
        describe_library(module, cx.target);
        let graph = CallGraph::new(module);
        let mut shared = Shared::new(self.options, &graph, module);
        let mut freed = shared.free_unused(module, graph.postorder().to_vec());
        for wave in graph.waves() {
            freed += self.run_wave(cx, module, &mut shared, wave)?;
        }
        shared.is_last_wave = true;
        let wave = shared.last_wave();
        freed += self.run_wave(cx, module, &mut shared, wave)?;
        cx.count("functions freed", freed);
        for &function in graph.postorder() {
            if shared.functions[function].inlined_share > 0.0 {
                profile::take_share(module, function, shared.functions[function].inlined_share);
            }
        }
        settle_borrowed_bodies(module, &graph);
        Ok(())
    }
}

impl Inline {
    /// Gives how many functions the wave has made unused.
    fn run_wave(
        &self,
        cx: &ModuleContext<'_>,
        module: &mut Module,
        shared: &mut Shared<'_>,
        wave: Vec<Global>,
    ) -> Result<usize, PassError> {
        let mut released = Vec::new();
        for finished in self.finish_all(cx, module, shared, wave)? {
            set_signature(&mut module.ctx, finished.function, finished.signature);
            shared.finish(finished, &mut released);
        }
        Ok(shared.free_unused(module, released))
    }

    fn finish_all(
        &self,
        cx: &ModuleContext<'_>,
        module: &mut Module,
        shared: &Shared<'_>,
        mut pending: Vec<Global>,
    ) -> Result<Vec<Finished>, PassError> {
        let mut resumed = FxHashMap::<Global, Progress>::default();
        let mut all_finished = Vec::new();
        pending.retain(|&function| module.bodies.get(function).is_some());
        while !pending.is_empty() {
            // The passes that follow the inliner do what is left to do after the last wave.
            let cleanup = if shared.is_last_wave {
                &[]
            } else {
                &self.cleanup.passes[..]
            };
            let states = cx.for_each_function_in_steps(module, &pending, cleanup.len() + 2, |step| {
                let Step {
                    index,
                    func,
                    state,
                    others,
                    cx,
                    ..
                } = step;
                match state {
                    State::Waiting => {
                        let progress = resumed.get(&func.global()).cloned().unwrap_or_default();
                        *state = start_round(cx, func, others, shared, progress);
                    }
                    State::CleaningUp { .. } => match cleanup.get(index - 1) {
                        Some(pass) => cx.run_pass(pass, func)?,
                        None => *state = self.end_rounds(cx, func, others, shared, std::mem::take(state))?,
                    },
                    State::Interrupted(..) | State::Finished(_) => {}
                }
                Ok(())
            })?;
            for (function, state) in std::mem::take(&mut pending).into_iter().zip(states) {
                match state {
                    State::Interrupted(demands, progress) => {
                        demands.apply(&mut module.ctx, function);
                        resumed.insert(function, progress);
                        pending.push(function);
                    }
                    State::Finished(finished) => all_finished.push(finished),
                    State::Waiting | State::CleaningUp { .. } => unreachable!("the last step ends the rounds"),
                }
            }
        }
        Ok(all_finished)
    }

    /// Finishes a function that has been cleaned up, after further rounds while each makes indirect calls direct.
    fn end_rounds(
        &self,
        cx: &PassContext<'_>,
        func: &mut Function,
        others: &Bodies,
        shared: &Shared<'_>,
        mut state: State,
    ) -> Result<State, PassError> {
        while let State::CleaningUp {
            mut progress,
            indirect_calls,
        } = state
        {
            progress.rounds += 1;
            let has_new_direct_calls = indirect_calls > 0 && count_indirect_calls(func) < indirect_calls;
            if !has_new_direct_calls || progress.rounds == MAX_ROUNDS {
                return Ok(State::Finished(finish(cx, func, shared, progress)));
            }
            state = start_round(cx, func, others, shared, progress);
            if let State::CleaningUp { .. } = state {
                cx.run(&self.cleanup, func)?;
            }
        }
        Ok(state)
    }
}

/// Inlines into `func`, unless `progress` says that this round was interrupted just after that.
fn start_round(
    cx: &PassContext<'_>,
    func: &mut Function,
    others: &Bodies,
    shared: &Shared<'_>,
    mut progress: Progress,
) -> State {
    if !std::mem::take(&mut progress.is_inlined_into) {
        let demands = cx.as_one_change(func, |func| {
            caller::inline_calls(cx, func, others, shared, &mut progress)
        });
        if let Some(demands) = demands.filter(|&demands| demands != Demands::of(cx.ctx, func.global())) {
            progress.is_inlined_into = true;
            return State::Interrupted(demands, progress);
        }
    }
    State::CleaningUp {
        progress,
        indirect_calls: count_indirect_calls(func),
    }
}

/// Works out what the callers of `func` may know of it.
fn finish(cx: &PassContext<'_>, func: &Function, shared: &Shared<'_>, progress: Progress) -> Finished {
    let ctx = cx.ctx;
    let function = func.global();
    let is_called = shared.functions[function].calls > 0 || shared.graph.is_address_taken(function);
    let is_inlinable = func.attrs(ctx).has(Attr::AlwaysInline) || symbol_objection(ctx, func).is_none();
    let summary = match is_called && is_inlinable && !shared.is_last_wave {
        true => Summary::new(cx, func, progress.copied).ok().map(Box::new),
        false => None,
    };
    Finished {
        function,
        signature: inferred_signature(ctx, func),
        callees: direct_callees(func)
            .filter(|&callee| shared.functions[callee].is_disposable)
            .collect(),
        summary,
        inst_count: func.inst_count(),
        shares: progress.shares,
    }
}

fn count_indirect_calls(func: &Function) -> usize {
    func.calls()
        .filter(|&inst| !func.operand(inst, 0).is_constant())
        .count()
}

/// An `available_externally` body is only there to be inlined, so later passes need not spend time on it.
///
/// One that is `alwaysinline` may have no other definition. If a call of it is left, it becomes the module's own.
fn settle_borrowed_bodies(module: &mut Module, graph: &CallGraph) {
    for &function in graph.postorder() {
        let Some(func) = module.bodies.get(function) else {
            continue;
        };
        let symbol = module.ctx.symbol(function);
        if symbol.linkage != Linkage::AvailableExternally
            || symbol.comdat.is_some()
            || func.labelled_blocks().next().is_some()
        {
            continue;
        }
        // Those that nothing calls any more have been freed.
        if func.attrs(&module.ctx).has(Attr::AlwaysInline) && !graph.is_address_taken(function) {
            let symbol = module.ctx.symbol_mut(function);
            symbol.linkage = Linkage::Internal;
            symbol.visibility = Visibility::Default;
            symbol.dll_storage = None;
            continue;
        }
        // Nothing was inferred from such a body, so the definition elsewhere keeps every promise of the signature.
        let signature = module.ctx.function_signature(function);
        module.remove_body(function);
        let symbol = module.ctx.symbol_mut(function);
        symbol.linkage = Linkage::External;
        symbol.metadata = MdSet::EMPTY;
        if let Some(decl) = symbol.as_function_mut() {
            decl.signature = signature;
            decl.personality = None;
            decl.prefix = None;
            decl.prologue = None;
        }
    }
}
