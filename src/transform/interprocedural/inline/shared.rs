//! What the functions of a wave know of the others. It changes only between waves, so that threads cannot race.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::InlineOptions;
use super::summary::Summary;
use crate::analysis::call_graph::CallGraph;
use crate::ir::{Global, Module, Signature};

/// The module may grow to this many times its size, plus [`FREE_MODULE_GROWTH`] instructions. From the next wave on,
/// only what adds no code is inlined.
const MAX_MODULE_GROWTH_FACTOR: usize = 4;
const FREE_MODULE_GROWTH: usize = 50_000;

/// What is known of a function as a callee. It changes only between waves.
#[derive(Clone, Default)]
pub(super) struct Callee {
    pub calls: usize,
    /// Whether it can go once no call is left.
    pub is_disposable: bool,
    pub is_finished: bool,
    /// What it calls, once that differs from the call graph.
    callees: Option<Vec<Global>>,
    pub summary: Option<Box<Summary>>,
    /// Its part of [`Shared::inst_count`].
    inst_count: usize,
    /// The share of its profiled runs that inlined copies now stand for.
    pub inlined_share: f64,
}

/// What the functions of a wave read.
pub(super) struct Shared<'a> {
    pub options: InlineOptions,
    pub graph: &'a CallGraph,
    pub functions: SecondaryMap<Global, Callee>,
    /// The instructions of the whole module, and the most that it should have.
    inst_count: usize,
    max_inst_count: usize,
    /// Whether this is the last wave, which inlines only the only calls of functions.
    pub is_last_wave: bool,
}

/// What others may know of a function once its wave has ended.
pub(super) struct Finished {
    pub function: Global,
    pub signature: Signature,
    /// The disposable functions that it calls, once for each call.
    pub callees: Vec<Global>,
    pub summary: Option<Box<Summary>>,
    pub inst_count: usize,
    pub shares: Vec<(Global, f64)>,
}

impl<'a> Shared<'a> {
    pub fn new(options: InlineOptions, graph: &'a CallGraph, module: &Module) -> Self {
        let ctx = &module.ctx;
        let mut comdat_sizes = FxHashMap::<_, usize>::default();
        for comdat in ctx.globals().into_iter().filter_map(|global| ctx.symbol(global).comdat) {
            *comdat_sizes.entry(comdat).or_default() += 1;
        }
        let mut functions = SecondaryMap::<Global, Callee>::new();
        let mut inst_count = 0;
        for func in module.bodies.iter() {
            let function = func.global();
            let symbol = ctx.symbol(function);
            let is_alone = symbol.comdat.is_none_or(|comdat| comdat_sizes[&comdat] == 1);
            functions[function] = Callee {
                calls: graph.call_count(function),
                is_disposable: symbol.linkage.is_discardable() && is_alone && !graph.is_address_taken(function),
                inst_count: func.inst_count(),
                ..Callee::default()
            };
            inst_count += func.inst_count();
        }
        Self {
            options,
            graph,
            functions,
            inst_count,
            max_inst_count: MAX_MODULE_GROWTH_FACTOR * inst_count + FREE_MODULE_GROWTH,
            is_last_wave: false,
        }
    }

    pub fn is_overgrown(&self) -> bool {
        self.inst_count > self.max_inst_count
    }

    /// Whether `function` could be inlined at its one call, and would then go.
    pub fn has_one_call(&self, function: Global) -> bool {
        let known = &self.functions[function];
        let is_in_reach = |summary: &Summary| summary.size <= self.options.last_call_size as usize;
        known.is_disposable && known.calls == 1 && known.summary.as_deref().is_some_and(is_in_reach)
    }

    /// The functions that make the only call of another, and that are not such a function themselves.
    pub fn last_wave(&self) -> Vec<Global> {
        let is_root = |&function: &Global| {
            let mut callees = self.functions[function].callees.iter().flatten();
            !self.has_one_call(function) && callees.any(|&callee| self.has_one_call(callee))
        };
        self.graph.postorder().iter().copied().filter(is_root).collect()
    }

    /// Publishes a finished function, and lists those that may have lost their last call.
    pub fn finish(&mut self, finished: Finished, released: &mut Vec<Global>) {
        let known = &mut self.functions[finished.function];
        self.inst_count = self.inst_count - known.inst_count + finished.inst_count;
        known.inst_count = finished.inst_count;
        known.summary = finished.summary;
        known.is_finished = true;
        for (callee, share) in finished.shares {
            self.functions[callee].inlined_share += share;
        }
        self.replace_callees(finished.function, finished.callees, released);
    }

    /// Records what a function now calls, and lists those that have lost their last call.
    fn replace_callees(&mut self, function: Global, callees: Vec<Global>, released: &mut Vec<Global>) {
        for &callee in &callees {
            self.functions[callee].calls += 1;
        }
        let old = self.functions[function].callees.replace(callees);
        for &callee in old.as_deref().unwrap_or(self.graph.callees(function)) {
            if self.functions[callee].is_disposable {
                self.functions[callee].calls -= 1;
                released.push(callee);
            }
        }
    }

    /// Frees those of `candidates` that nothing calls, and then whatever only they called. Gives how many went.
    pub fn free_unused(&mut self, module: &mut Module, mut candidates: Vec<Global>) -> usize {
        let mut freed = 0;
        while let Some(function) = candidates.pop() {
            let callee = &mut self.functions[function];
            if callee.is_disposable && callee.calls == 0 && module.bodies.get(function).is_some() {
                callee.summary = None;
                self.inst_count -= callee.inst_count;
                self.replace_callees(function, Vec::new(), &mut candidates);
                module.remove(function);
                freed += 1;
            }
        }
        freed
    }
}
