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

use super::stack::unreachable_bytes;
use super::{addresses, arithmetic, back_end, forget_memory_effects, fresh_name, legalize};
use crate::analysis::Analyses;
use crate::analysis::frequency::{BlockFrequency, call_frequencies};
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
    /// Its instructions in the oracle, and a number that it shares with equal loops.
    size: usize,
    code: usize,
}

impl ModulePass for Oracle {
    fn name(&self) -> &'static str {
        "swpp-oracle"
    }

    fn run(&self, module: &mut Module, cx: &ModuleContext<'_>) -> Result<(), PassError> {
        let candidates = if module.ctx.lookup(ORACLE).is_some() {
            Vec::new()
        } else {
            find_candidates(module)
        };
        if candidates.is_empty() {
            return Ok(());
        }
        let ctx = &mut module.ctx;
        let mut symbol = Symbol::function(ORACLE, ctx.plain_signature(Type::I64, &[]));
        symbol.linkage = Linkage::Internal;
        let oracle = ctx.add_symbol(symbol).expect("the name is free");
        let ty = ctx.array_type(Type::I64, MAX_OUTPUTS as u64);
        let mut symbol = Symbol::variable(&fresh_name(ctx, "oracle.results"), ty, Some(ctx.zero(ty)));
        (symbol.linkage, symbol.align) = (Linkage::Internal, Align::new(WORD_BYTES));
        let results = ctx.add_symbol(symbol).expect("the name is fresh");

        let candidates = measure(module, oracle, results, candidates);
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
    let mut insts = loops
        .blocks(this)
        .iter()
        .flat_map(|&block| func.insts(block))
        .enumerate();
    insts.all(|(count, inst)| {
        count < 2 * MAX_ORACLE_INSTS
            && match func.op(inst) {
                Op::Alloca { .. } => false,
                Op::Call(..) => match Builtin::called_by(ctx, func, inst) {
                    Some(builtin) => !matches!(builtin, Builtin::AsyncLoad(_) | Builtin::Malloc | Builtin::Free),
                    None => func
                        .intrinsic(ctx, inst)
                        .is_some_and(|intrinsic| !intrinsic.is_marker()),
                },
                _ => true,
            }
    })
}

/// The loops that promise most, before their sizes are known.
fn find_candidates(module: &Module) -> Vec<Candidate> {
    let (ctx, calls) = (&module.ctx, call_frequencies(module));
    let mut candidates = Vec::new();
    for func in module.bodies.iter().filter(|func| !func.attrs(ctx).has(Attr::OptNone)) {
        let dom = DomTree::new(func);
        let loops = LoopInfo::new(func, &dom);
        if loops.is_empty() || legalize::check(ctx, func).is_err() {
            continue;
        }
        let frequency = BlockFrequency::new(ctx, func, &dom, &loops);
        for this in loops.inner_first().filter(|&this| can_move(ctx, func, &loops, this)) {
            let (header, blocks) = (loops.header(this), loops.blocks(this).to_vec());
            let saving = |inst| match func.op(inst) {
                Op::Load(_) => LOAD_GAIN,
                Op::Store(_) => STORE_GAIN,
                _ => 0.0,
            };
            let saved: f64 = blocks
                .iter()
                .map(|&block| frequency.of(block) * func.body(block).map(saving).sum::<f64>())
                .sum();
            let entries = calls[func.global()] * frequency.of(header) / frequency.trips(&loops, this);
            let gain = calls[func.global()] * saved - entries * f64::from(COSTS.oracle_call + DISPATCH_COST);
            let candidate = Candidate {
                function: func.global(),
                header,
                blocks,
                gain,
                entries,
                size: 0,
                code: 0,
            };
            candidates.extend((gain > 0.0).then_some(candidate));
        }
    }
    candidates.sort_by(|a, b| b.gain.total_cmp(&a.gain));
    candidates.truncate(MAX_CANDIDATES);
    candidates
}

/// A copy of each function that has candidates, in which they have their counters.
fn copies_with_counters(module: &Module, candidates: &[&Candidate]) -> IndexMap<Global, Function> {
    let mut headers = IndexMap::<Global, Vec<Block>>::new();
    candidates
        .iter()
        .for_each(|candidate| headers.entry(candidate.function).or_default().push(candidate.header));
    let copy = |(function, headers): (Global, Vec<Block>)| {
        let mut func = module.bodies.get(function)?.clone();
        addresses::add_counters(&mut func, &Analyses::new(&module.ctx, &Swpp), Some(&headers));
        Some((function, func))
    };
    headers.into_iter().filter_map(copy).collect()
}

/// The candidates that fit alone and still gain, with their sizes. Equal loops are compiled once.
fn measure(module: &mut Module, oracle: Global, results: Global, mut candidates: Vec<Candidate>) -> Vec<Candidate> {
    let mut copies = copies_with_counters(module, &Vec::from_iter(&candidates));
    let (mut sizes, mut has_room) = (IndexMap::new(), None);
    candidates.retain_mut(|candidate| {
        let func = &mut copies[&candidate.function];
        let Some(region) = Region::new(func, &Analyses::new(&module.ctx, &Swpp), candidate.header) else {
            return false;
        };
        // Results beyond the first go through a global, which is affordable only on the stack.
        let stored = region.stored_outputs();
        candidate.gain -= candidate.entries * f64::from(COSTS.stack_access) * stored as f64;
        if candidate.gain <= 0.0 || stored > 0 && !*has_room.get_or_insert_with(|| unreachable_bytes(module).is_some())
        {
            return false;
        }
        let entry = sizes.entry(region.outline(&module.ctx, func));
        candidate.code = entry.index();
        let size = *entry.or_insert_with(|| {
            let (_, body) = compile(&mut module.ctx, oracle, results, &[(func, &region)])?;
            Some(back_end::oracle_size(&module.ctx, body)).filter(|&size| size <= MAX_ORACLE_INSTS)
        });
        size.inspect(|&size| candidate.size = size).is_some()
    });
    candidates
}

/// The oracle that holds these loops, in legal form. Its symbol gets their signature.
fn compile(
    ctx: &mut Context,
    oracle: Global,
    results: Global,
    regions: &[(&Function, &Region)],
) -> Option<(Interface, Function)> {
    let interface = Some(Interface::new(ctx, regions)).filter(|it| it.params.len() <= MAX_ARGUMENTS)?;
    let signature = ctx.edit_signature(ctx.plain_signature(Type::I64, &interface.params), |data| {
        // No later pass may add to it.
        let promises = [
            Attr::NoInline,
            Attr::OptNone,
            Attr::NoUnwind,
            Attr::NoFree,
            Attr::NoRecurse,
        ];
        data.attrs = ctx.attr_set(promises.map(Attribute::from));
    });
    ctx.symbol_mut(oracle).as_function_mut()?.signature = signature;
    let mut body = interface.build(ctx, oracle, results, regions);
    addresses::lower(&mut body, &Analyses::new(ctx, &Swpp));
    arithmetic::cheapen(ctx, &mut body);
    legalize::legalize_function(ctx, &mut body);
    Some((interface, body))
}

fn members(candidates: &[Candidate], subset: u32) -> impl Iterator<Item = &Candidate> + Clone {
    candidates
        .iter()
        .enumerate()
        .filter(move |entry| subset >> entry.0 & 1 == 1)
        .map(|entry| entry.1)
}

/// The few best sets of loops that seem to fit together, best first, as bit masks.
fn best_subsets(candidates: &[Candidate]) -> Vec<u32> {
    let mask = |related: &dyn Fn(&Candidate, &Candidate) -> bool| -> Vec<u32> {
        let earlier = |place: usize| (0..place).filter(move |&other| related(&candidates[place], &candidates[other]));
        (0..candidates.len())
            .map(|place| earlier(place).fold(0, |mask, other| mask | 1 << other))
            .collect()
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
    let mut subsets: Vec<(f64, u32)> = (1..1 << candidates.len())
        .filter(fits)
        .map(|subset| (gain(subset), subset))
        .collect();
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
}

impl Trial {
    fn new(module: &mut Module, oracle: Global, results: Global, chosen: &[&Candidate]) -> Option<Self> {
        let mut copies = copies_with_counters(module, chosen);
        let (mut firsts, mut regions) = (IndexMap::new(), Vec::new());
        for (place, candidate) in chosen.iter().enumerate() {
            let func = &mut copies[&candidate.function];
            let region = Region::new(func, &Analyses::new(&module.ctx, &Swpp), candidate.header)?;
            // Which loops are equal depends a little on which of their neighbours have counters.
            let entry = firsts.entry(region.outline(&module.ctx, func));
            regions.push((candidate.function, region, entry.index()));
            entry.or_insert(place);
        }
        let distinct: Vec<_> = firsts
            .values()
            .map(|&place| (&copies[&regions[place].0], &regions[place].1))
            .collect();
        let ctx = &mut module.ctx;
        let (interface, body) = compile(ctx, oracle, results, &distinct)?;
        // Legalizing is not quite idempotent, and `--emit=swpp` does it once more.
        let mut emitted = body.clone();
        legalize::legalize_function(ctx, &mut emitted);
        let fits = [emitted, body.clone()]
            .into_iter()
            .all(|form| back_end::oracle_size(ctx, form) <= MAX_ORACLE_INSTS);
        fits.then_some(Self {
            copies,
            regions,
            interface,
            body,
        })
    }

    fn commit(mut self, module: &mut Module, results: Global) {
        let oracle = self.body.global();
        // Every call exists before any loop goes, as one loop's result may be another's argument.
        let mut calls = Vec::new();
        for (function, region, code) in &self.regions {
            calls.push(
                self.interface
                    .call(&module.ctx, &mut self.copies[function], oracle, region, *code),
            );
        }
        for ((function, region, _), call) in self.regions.iter().zip(calls) {
            region.replace_by(&module.ctx, &mut self.copies[function], call, results);
        }
        self.copies
            .into_values()
            .chain([self.body])
            .for_each(|func| module.set_body(func));
    }
}
