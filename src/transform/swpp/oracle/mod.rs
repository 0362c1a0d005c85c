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

mod candidates;
mod region;
mod trial;

use self::candidates::{Candidate, best_subsets, find_candidates};
use self::region::{MAX_OUTPUTS, Symbols};
use self::trial::{Trial, measure};
use super::symbols::{forget_memory_effects, fresh_name};
use crate::ir::{Align, Context, Linkage, Module, Symbol, Type};
use crate::pass::{ModuleContext, ModulePass, PassError};
use crate::target::swpp::{ORACLE, WORD_BYTES};

/// The pass `swpp-oracle`.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Oracle;

impl ModulePass for Oracle {
    fn name(&self) -> &'static str {
        "swpp-oracle"
    }

    fn run(&self, module: &mut Module, cx: &ModuleContext<'_>) -> Result<(), PassError> {
        if module.ctx.lookup(ORACLE).is_some() {
            return Ok(());
        }
        let candidates = find_candidates(module);
        if candidates.is_empty() {
            return Ok(());
        }
        let symbols = declare(&mut module.ctx);
        let candidates = measure(module, symbols, candidates);
        let mut uses_results = false;
        for subset in best_subsets(&candidates) {
            let chosen: Vec<&Candidate> = subset.members().map(|index| &candidates[index].candidate).collect();
            if let Some(trial) = Trial::new(module, symbols, &chosen) {
                cx.count("loops moved", chosen.len());
                uses_results = trial.uses_results();
                trial.commit(module, symbols);
                break;
            }
        }
        if uses_results {
            forget_memory_effects(module);
        } else {
            module.remove(symbols.results);
        }
        if module.bodies.get(symbols.oracle).is_none() {
            module.remove(symbols.oracle);
        }
        Ok(())
    }
}

fn declare(ctx: &mut Context) -> Symbols {
    let mut oracle = Symbol::function(ORACLE, ctx.plain_signature(Type::I64, &[]));
    oracle.linkage = Linkage::Internal;
    let ty = ctx.array_type(Type::I64, MAX_OUTPUTS as u64);
    let mut results = Symbol::variable(&fresh_name(ctx, "oracle.results"), ty, Some(ctx.zero(ty)));
    results.linkage = Linkage::Internal;
    results.align = Align::new(WORD_BYTES);
    Symbols {
        oracle: ctx.add_symbol(oracle).expect("the name is free"),
        results: ctx.add_symbol(results).expect("the name is fresh"),
    }
}
