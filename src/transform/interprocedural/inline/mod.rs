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
//! that depends on how often the call seems to run. Arms that the constants rule out are never copied. The only call
//! of an internal function gets a higher limit, as long as its instructions have not been copied too often already.
//! A callee that makes calls itself, and is called from many places, gets a lower limit outside loops.
//! So each call adds a bounded amount of code, and the growth of each function is bounded too.

mod attributes;
mod caller;
mod cost;
mod expand;
mod locations;
mod scopes;
mod summary;
mod walk;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use self::attributes::Demands;
use self::summary::Summary;
use crate::analysis::call_graph::{CallGraph, direct_callees};
use crate::ir::{Bodies, Function, Global, Linkage, MdSet, Module, Signature};
use crate::pass::{ModuleContext, ModulePass, PassContext, PassError, Pipeline};
use crate::transform::infer_attrs::{describe_library, inferred_signature, preemptible, set_signature};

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

/// What is known of a function as a callee. It changes only between waves.
#[derive(Clone, Default)]
struct Callee {
    calls: usize,
    /// Whether it can go once no call is left.
    is_disposable: bool,
    /// Whether another definition may run in its place, so that its body tells callers nothing.
    is_preemptible: bool,
    is_finished: bool,
    /// What it calls, once that differs from the call graph.
    callees: Option<Vec<Global>>,
    summary: Option<Box<Summary>>,
}

/// What the functions of a wave read.
struct Shared<'a> {
    options: InlineOptions,
    graph: &'a CallGraph,
    functions: SecondaryMap<Global, Callee>,
}

/// How far the work on one function has come.
#[derive(Clone, Copy, Default)]
struct Progress {
    rounds: usize,
    /// How many instructions have been copied to make it, by way of its callees too.
    copied: usize,
    is_inlined_into: bool,
}

enum Outcome {
    /// Its symbol must change before it can be cleaned up, which cannot happen within a wave.
    Interrupted(Demands, Progress),
    Finished {
        signature: Signature,
        callees: Vec<Global>,
        summary: Option<Box<Summary>>,
    },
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
            let mut pending = wave;
            let (mut resumed, mut finished) = (FxHashMap::default(), Vec::new());
            pending.retain(|&function| module.bodies.get(function).is_some());
            while !pending.is_empty() {
                let outcomes = cx.for_each_function(module, &pending, |func, others, cx| {
                    self.advance(
                        func,
                        others,
                        cx,
                        &shared,
                        resumed.get(&func.global()).copied().unwrap_or_default(),
                    )
                })?;
                for (function, outcome) in std::mem::take(&mut pending).into_iter().zip(outcomes) {
                    match outcome {
                        Outcome::Interrupted(demands, progress) => {
                            demands.apply(&mut module.ctx, function);
                            resumed.insert(function, progress);
                            pending.push(function);
                        }
                        Outcome::Finished {
                            signature,
                            callees,
                            summary,
                        } => {
                            finished.push((function, signature, callees, summary));
                        }
                    }
                }
            }
            let mut released = Vec::new();
            for (function, signature, callees, summary) in finished {
                if !shared.functions[function].is_preemptible {
                    set_signature(&mut module.ctx, function, signature);
                }
                (
                    shared.functions[function].summary,
                    shared.functions[function].is_finished,
                ) = (summary, true);
                shared.replace_callees(function, callees, &mut released);
            }
            freed += shared.free_unused(module, released);
        }
        cx.count("functions freed", freed);
        drop_borrowed_bodies(module, graph.postorder());
        Ok(())
    }
}

impl Inline {
    fn advance(
        &self,
        func: &mut Function,
        others: &Bodies,
        cx: &PassContext<'_>,
        shared: &Shared<'_>,
        mut progress: Progress,
    ) -> Result<Outcome, PassError> {
        loop {
            if !std::mem::take(&mut progress.is_inlined_into) {
                let demands = cx.as_one_change(func, |func| {
                    caller::inline_calls(func, others, cx, shared, &mut progress.copied)
                });
                if let Some(demands) = demands
                    && !demands.are_met(cx.ctx, func.global())
                {
                    return Ok(Outcome::Interrupted(
                        demands,
                        Progress {
                            is_inlined_into: true,
                            ..progress
                        },
                    ));
                }
            }
            let indirect_calls = count_indirect_calls(func);
            cx.run(&self.cleanup, func)?;
            progress.rounds += 1;
            if progress.rounds == MAX_ROUNDS || indirect_calls == 0 || count_indirect_calls(func) >= indirect_calls {
                break;
            }
        }
        let is_called = shared.functions[func.global()].calls > 0 || shared.graph.is_address_taken(func.global());
        Ok(Outcome::Finished {
            signature: inferred_signature(cx.ctx, func),
            callees: direct_callees(func).collect(),
            summary: is_called
                .then(|| Summary::new(func, cx, progress.copied).ok().map(Box::new))
                .flatten(),
        })
    }
}

fn count_indirect_calls(func: &Function) -> usize {
    func.insts_unordered()
        .filter(|&inst| func.op(inst).signature().is_some() && !func.operand(inst, 0).is_constant())
        .count()
}

impl<'a> Shared<'a> {
    fn new(options: InlineOptions, graph: &'a CallGraph, module: &Module) -> Self {
        let ctx = &module.ctx;
        let mut comdat_sizes = FxHashMap::<_, usize>::default();
        for comdat in ctx.globals().into_iter().filter_map(|global| ctx.symbol(global).comdat) {
            *comdat_sizes.entry(comdat).or_default() += 1;
        }
        let (mut functions, is_preemptible) = (SecondaryMap::<Global, Callee>::new(), preemptible(module));
        for &function in graph.postorder() {
            let symbol = ctx.symbol(function);
            let is_alone = symbol.comdat.is_none_or(|comdat| comdat_sizes[&comdat] == 1);
            functions[function].is_preemptible = is_preemptible(symbol);
            functions[function].calls = graph.call_count(function);
            functions[function].is_disposable =
                symbol.linkage.is_discardable() && is_alone && !graph.is_address_taken(function);
        }
        Self {
            options,
            graph,
            functions,
        }
    }

    /// Records what a function now calls, and lists those that have lost their last call.
    fn replace_callees(&mut self, function: Global, mut callees: Vec<Global>, released: &mut Vec<Global>) {
        callees.retain(|&callee| self.functions[callee].is_disposable);
        callees.iter().for_each(|&callee| self.functions[callee].calls += 1);
        let old = self.functions[function].callees.replace(callees);
        for &callee in old.as_deref().unwrap_or(self.graph.callees(function)) {
            if self.functions[callee].is_disposable {
                self.functions[callee].calls -= 1;
                released.push(callee);
            }
        }
    }

    /// Frees those of `candidates` that nothing calls, and then whatever only they called. Gives how many went.
    fn free_unused(&mut self, module: &mut Module, mut candidates: Vec<Global>) -> usize {
        let mut freed = 0;
        while let Some(function) = candidates.pop() {
            let callee = &mut self.functions[function];
            if callee.is_disposable && callee.calls == 0 && module.bodies.get(function).is_some() {
                callee.summary = None;
                self.replace_callees(function, Vec::new(), &mut candidates);
                module.remove(function);
                freed += 1;
            }
        }
        freed
    }
}

/// An `available_externally` body is only there to be inlined, so later passes need not spend time on it.
fn drop_borrowed_bodies(module: &mut Module, functions: &[Global]) {
    for &function in functions {
        let is_plain = module
            .bodies
            .get(function)
            .is_some_and(|func| func.labelled_blocks().next().is_none());
        let symbol = module.ctx.symbol_mut(function);
        if symbol.linkage == Linkage::AvailableExternally && is_plain && symbol.comdat.is_none() {
            (symbol.linkage, symbol.metadata) = (Linkage::External, MdSet::EMPTY);
            if let Some(decl) = symbol.as_function_mut() {
                (decl.personality, decl.prefix, decl.prologue) = (None, None, None);
            }
            module.remove_body(function);
        }
    }
}
