//! Moves the loops that gain most by it into the oracle, where memory costs a tenth.
//!
//! ```text
//! loop: a[i] = read()          call @oracle(0, a, n)
//!       ...               =>   define @oracle(%which, %a, %n) { switch %which ... the loop ... }
//! ```
//!
//! There is one oracle, it holds 50 instructions, and calling it costs 40. So each loop without calls is compiled on
//! trial to learn its size, its gain is estimated from how often its blocks run, and the best set that fits is chosen.
//! Equal loops share their code. Moving a loop to another function changes nothing that it does. A module that has an
//! `oracle` of its own is left alone. Only a fixed number of loops are tried.

mod region;

use indexmap::IndexMap;

use super::frequency::{block_frequencies, call_frequencies};
use super::{addresses, arithmetic, back_end, forget_memory_effects, fresh_name, legalize, stack};
use crate::analysis::Analyses;
use crate::analysis::loops::{Loop, LoopInfo};
use crate::ir::{Align, Attr, Attribute, Block, Context, DomTree, Function, Global, Linkage, Module, Op, Symbol, Type};
use crate::pass::{ModuleContext, ModulePass, PassError};
use crate::target::swpp::{Builtin, COSTS, MAX_ARGUMENTS, MAX_ORACLE_INSTS, ORACLE, Swpp, WORD_BYTES};
use region::{Interface, MAX_OUTPUTS, Region};

/// The most loops that are compiled on trial. Every subset of them is weighed.
const MAX_CANDIDATES: usize = 14;
/// What the oracle saves on a store.
const STORE_GAIN: f64 = (COSTS.stack_access - COSTS.stack_access / COSTS.oracle_discount) as f64;
/// What it saves on a load, whose wait could be partly hidden outside it.
const LOAD_GAIN: f64 = STORE_GAIN / 2.0;
/// What the dispatch and the arguments add to a call.
const DISPATCH_COST: u32 = 12;

/// The pass `swpp-oracle`.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Oracle;

struct Candidate {
    function: Global,
    header: Block,
    blocks: Vec<Block>,
    gain: f64,
    /// How often it is entered.
    entries: f64,
    /// Its instructions in the oracle, and their text, by which equal loops are found.
    size: usize,
    code: String,
}

impl ModulePass for Oracle {
    fn name(&self) -> &'static str {
        "swpp-oracle"
    }

    fn run(&self, module: &mut Module, cx: &ModuleContext<'_>) -> Result<(), PassError> {
        let mut candidates = find_candidates(module);
        if candidates.is_empty() || module.ctx.lookup(ORACLE).is_some() {
            return Ok(());
        }
        // Results beyond the first go through a global, which is affordable only on the stack.
        let has_room = stack::unreachable_bytes(module).is_some();
        let ctx = &mut module.ctx;
        let mut symbol = Symbol::function(ORACLE, ctx.plain_signature(Type::I64, &[]));
        symbol.linkage = Linkage::Internal;
        let oracle = ctx.add_symbol(symbol).expect("the name is free");
        let ty = ctx.array_type(Type::I64, MAX_OUTPUTS as u64);
        let mut symbol = Symbol::variable(&fresh_name(ctx, "oracle.results"), ty, Some(ctx.zero(ty)));
        (symbol.linkage, symbol.align) = (Linkage::Internal, Align::new(WORD_BYTES));
        let results = ctx.add_symbol(symbol).expect("the name is fresh");

        candidates.retain_mut(|candidate| {
            let Some(trial) = Trial::new(module, oracle, results, &[candidate]) else { return false };
            let spilled = trial.regions[0].1.stored_outputs();
            candidate.gain -= candidate.entries * f64::from(COSTS.stack_access) * spilled as f64;
            (candidate.size, candidate.code) = (trial.size, crate::text::print_function(&module.ctx, &trial.body));
            candidate.gain > 0.0 && (spilled == 0 || has_room)
        });
        let mut uses_results = false;
        for subset in best_subsets(&candidates) {
            let chosen: Vec<&Candidate> = members(&candidates, subset).collect();
            if let Some(trial) = Trial::new(module, oracle, results, &chosen) {
                cx.count("loops moved", chosen.len());
                uses_results = trial.regions.iter().any(|entry| entry.1.stored_outputs() > 0);
                trial.commit(module, results);
                break;
            }
        }
        if uses_results {
            forget_memory_effects(module);
        } else {
            module.remove(results);
        }
        if module.bodies.get(oracle).is_none() {
            module.remove(oracle);
        }
        Ok(())
    }
}

fn can_move(ctx: &Context, func: &Function, loops: &LoopInfo, this: Loop) -> bool {
    let mut insts = loops.blocks(this).iter().flat_map(|&block| func.insts(block)).enumerate();
    insts.all(|(count, inst)| {
        count < 2 * MAX_ORACLE_INSTS
            && match func.op(inst) {
                Op::Alloca { .. } => false,
                Op::Call(..) => match Builtin::called_by(ctx, func, inst) {
                    Some(builtin) => !matches!(builtin, Builtin::AsyncLoad(_) | Builtin::Malloc | Builtin::Free),
                    None => func.intrinsic(ctx, inst).is_some_and(|intrinsic| !intrinsic.is_marker()),
                },
                _ => true,
            }
    })
}

/// The loops that promise most, before their sizes are known.
fn find_candidates(module: &Module) -> Vec<Candidate> {
    let (ctx, calls) = (&module.ctx, call_frequencies(module));
    let mut candidates = Vec::new();
    for func in
        module.bodies.iter().filter(|func| !func.attrs(ctx).has(Attr::OptNone) && legalize::check(ctx, func).is_ok())
    {
        let dom = DomTree::new(func);
        let loops = LoopInfo::new(func, &dom);
        let frequencies = block_frequencies(ctx, func, &dom, &loops);
        for this in loops.inner_first().filter(|&this| can_move(ctx, func, &loops, this)) {
            let (header, blocks) = (loops.header(this), loops.blocks(this).to_vec());
            let saving = |inst| match func.op(inst) {
                Op::Load(_) => LOAD_GAIN,
                Op::Store(_) => STORE_GAIN,
                _ => 0.0,
            };
            let saved: f64 =
                blocks.iter().map(|&block| frequencies[block] * func.body(block).map(saving).sum::<f64>()).sum();
            let entries = calls[func.global()] * frequencies[header] / super::frequency::TRIPS;
            let gain = calls[func.global()] * saved - entries * f64::from(COSTS.oracle_call + DISPATCH_COST);
            let candidate =
                Candidate { function: func.global(), header, blocks, gain, entries, size: 0, code: String::new() };
            candidates.extend((gain > 0.0).then_some(candidate));
        }
    }
    candidates.sort_by(|a, b| b.gain.total_cmp(&a.gain));
    candidates.truncate(MAX_CANDIDATES);
    candidates
}

fn members(candidates: &[Candidate], subset: u32) -> impl Iterator<Item = &Candidate> + Clone {
    candidates.iter().enumerate().filter(move |entry| subset >> entry.0 & 1 == 1).map(|entry| entry.1)
}

/// The few best sets of loops that seem to fit together, best first, as bit masks.
fn best_subsets(candidates: &[Candidate]) -> Vec<u32> {
    let mask = |related: &dyn Fn(&Candidate, &Candidate) -> bool| -> Vec<u32> {
        let earlier = |place: usize| (0..place).filter(move |&other| related(&candidates[place], &candidates[other]));
        (0..candidates.len()).map(|place| earlier(place).fold(0, |mask, other| mask | 1 << other)).collect()
    };
    let nested =
        mask(&|a, b| a.function == b.function && (a.blocks.contains(&b.header) || b.blocks.contains(&a.header)));
    let equal = mask(&|a, b| a.code == b.code);
    let fits = |&subset: &u32| {
        let places = (0..candidates.len()).filter(|place| subset >> place & 1 == 1);
        let distinct = places.clone().filter(|&place| equal[place] & subset == 0);
        let size =
            distinct.clone().map(|place| candidates[place].size).sum::<usize>() + usize::from(distinct.count() > 1);
        size <= MAX_ORACLE_INSTS && places.into_iter().all(|place| nested[place] & subset == 0)
    };
    let gain = |subset| members(candidates, subset).map(|candidate| candidate.gain).sum::<f64>();
    let mut subsets: Vec<(f64, u32)> =
        (1..1 << candidates.len()).filter(fits).map(|subset| (gain(subset), subset)).collect();
    subsets.sort_by(|a, b| b.0.total_cmp(&a.0));
    subsets.into_iter().take(MAX_CANDIDATES).map(|entry| entry.1).collect()
}

/// An oracle for some loops, built from copies of their functions so that nothing has changed if it does not fit.
struct Trial {
    copies: IndexMap<Global, Function>,
    /// Each loop with its function, and the number that selects its code.
    regions: Vec<(Global, Region, usize)>,
    interface: Interface,
    body: Function,
    size: usize,
}

impl Trial {
    fn new(module: &mut Module, oracle: Global, results: Global, chosen: &[&Candidate]) -> Option<Self> {
        let mut copies = IndexMap::<Global, Function>::new();
        let analyses = Analyses::new(&module.ctx, &Swpp);
        for candidate in chosen {
            let original = module.bodies.get(candidate.function)?;
            let func = copies.entry(candidate.function).or_insert_with(|| original.clone());
            addresses::add_counters(func, &analyses, Some(candidate.header));
        }
        let (mut codes, mut regions) = (IndexMap::new(), Vec::new());
        for (place, candidate) in chosen.iter().enumerate() {
            let region = Region::new(&mut copies[&candidate.function], &analyses, candidate.header)?;
            let entry = codes.entry(&candidate.code);
            regions.push((candidate.function, region, entry.index()));
            entry.or_insert(place);
        }
        drop(analyses);
        let distinct: Vec<(&Function, &Region)> =
            codes.values().map(|&place| (&copies[&regions[place].0], &regions[place].1)).collect();
        let interface = Interface::new(&module.ctx, &distinct);
        // Loops that were equal alone could differ now that their neighbours have counters.
        let agrees = |(function, region, code): &(Global, Region, usize)| {
            region.matches(&module.ctx, &copies[function], distinct[*code])
        };
        (interface.params.len() <= MAX_ARGUMENTS && regions.iter().all(agrees)).then_some(())?;

        let ctx = &mut module.ctx;
        let signature = ctx.edit_signature(ctx.plain_signature(Type::I64, &interface.params), |data| {
            // No later pass may add to it.
            data.attrs = ctx.attr_set(
                [Attr::NoInline, Attr::OptNone, Attr::NoUnwind, Attr::NoFree, Attr::NoRecurse].map(Attribute::from),
            );
        });
        ctx.symbol_mut(oracle).as_function_mut()?.signature = signature;
        let mut body = interface.build(ctx, oracle, results, &distinct);
        addresses::lower(&mut body, &Analyses::new(ctx, &Swpp));
        arithmetic::cheapen(ctx, &mut body);
        legalize::legalize_function(ctx, &mut body).ok()?;
        // Legalizing is not quite idempotent, and `--emit=swpp` does it once more.
        let mut emitted = body.clone();
        legalize::legalize_function(ctx, &mut emitted).ok()?;
        let size = back_end::oracle_size(ctx, &emitted).max(back_end::oracle_size(ctx, &body));
        (size <= MAX_ORACLE_INSTS).then_some(Self { copies, regions, interface, body, size })
    }

    fn commit(mut self, module: &mut Module, results: Global) {
        let oracle = self.body.global();
        // Every call exists before any loop goes, as one loop's result may be another's argument.
        let mut calls = Vec::new();
        for (function, region, code) in &self.regions {
            calls.push(self.interface.call(&module.ctx, &mut self.copies[function], oracle, region, *code));
        }
        for ((function, region, _), call) in self.regions.iter().zip(calls) {
            region.replace_by(&module.ctx, &mut self.copies[function], call, results);
        }
        self.copies.into_values().chain([self.body]).for_each(|func| module.set_body(func));
    }
}
