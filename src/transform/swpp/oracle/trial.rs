//! Compiling loops for the oracle. It works on copies of their functions, so nothing has changed if they do not fit.

use std::cell::OnceCell;

use indexmap::IndexMap;

use super::candidates::{Candidate, Measured};
use super::region::{Interface, Region, Symbols};
use crate::analysis::Analyses;
use crate::ir::{Attr, Attribute, Block, Context, Function, Global, Module, Type};
use crate::target::swpp::{COSTS, MAX_ARGUMENTS, MAX_ORACLE_INSTS, Swpp};
use crate::transform::swpp::addresses::{self, Scope};
use crate::transform::swpp::stack::unreachable_bytes;
use crate::transform::swpp::symbols::set_signature;
use crate::transform::swpp::{arithmetic, back_end, legalize};

/// A copy of each function that has candidates, in which they have their counters.
fn copies_with_counters(module: &Module, candidates: &[&Candidate]) -> IndexMap<Global, Function> {
    let mut headers = IndexMap::<Global, Vec<Block>>::new();
    for candidate in candidates {
        headers.entry(candidate.function).or_default().push(candidate.header);
    }
    let mut copies = IndexMap::new();
    for (function, headers) in headers {
        let mut func = module.bodies.get(function).expect("a candidate is in a body").clone();
        addresses::add_counters(&mut func, &Analyses::new(&module.ctx, &Swpp), Scope::Oracle(&headers));
        copies.insert(function, func);
    }
    copies
}

/// The candidates that fit alone and still gain, with their sizes. Equal loops are compiled once.
pub(super) fn measure(module: &mut Module, symbols: Symbols, candidates: Vec<Candidate>) -> Vec<Measured> {
    let mut copies = copies_with_counters(module, &Vec::from_iter(&candidates));
    let stack_has_room = OnceCell::new();
    let mut sizes = IndexMap::new();
    let mut measured = Vec::new();
    for mut candidate in candidates {
        let func = &mut copies[&candidate.function];
        let Some(region) = Region::new(func, &Analyses::new(&module.ctx, &Swpp), candidate.header) else {
            continue;
        };
        // Results beyond the first go through a global, which is affordable only on the stack.
        let stored = region.stored_outputs();
        candidate.gain -= candidate.entries * f64::from(COSTS.stack_access) * stored as f64;
        if candidate.gain <= 0.0 {
            continue;
        }
        if stored > 0 && !stack_has_room.get_or_init(|| unreachable_bytes(module).is_some()) {
            continue;
        }
        let entry = sizes.entry(region.outline(&module.ctx, func));
        let code = entry.index();
        let size = *entry.or_insert_with(|| {
            let (_, body) = compile(&mut module.ctx, symbols, &[(func, &region)])?;
            Some(back_end::oracle_size(&module.ctx, body))
        });
        if let Some(size @ ..=MAX_ORACLE_INSTS) = size {
            measured.push(Measured { candidate, size, code });
        }
    }
    measured
}

/// The oracle that holds these loops, in legal form. Its symbol gets their signature.
fn compile(ctx: &mut Context, symbols: Symbols, regions: &[(&Function, &Region)]) -> Option<(Interface, Function)> {
    let interface = Interface::new(ctx, regions);
    if interface.params.len() > MAX_ARGUMENTS {
        return None;
    }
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
    set_signature(ctx, symbols.oracle, signature);
    let mut body = interface.build(ctx, symbols, regions);
    addresses::lower(&mut body, &Analyses::new(ctx, &Swpp));
    arithmetic::cheapen(ctx, &mut body);
    legalize::legalize_function(ctx, &mut body);
    Some((interface, body))
}

/// A loop that a trial moves.
struct Moved {
    function: Global,
    region: Region,
    /// The number that selects its code.
    code: usize,
}

/// An oracle for some loops, which fits.
pub(super) struct Trial {
    copies: IndexMap<Global, Function>,
    loops: Vec<Moved>,
    interface: Interface,
    body: Function,
}

impl Trial {
    pub fn new(module: &mut Module, symbols: Symbols, chosen: &[&Candidate]) -> Option<Self> {
        let mut copies = copies_with_counters(module, chosen);
        let ctx = &mut module.ctx;
        let mut loops = Vec::new();
        // Which loops are equal depends a little on which of their neighbours have counters, so it is asked again.
        let mut first_with_outline = IndexMap::new();
        for candidate in chosen {
            let func = &mut copies[&candidate.function];
            let region = Region::new(func, &Analyses::new(ctx, &Swpp), candidate.header)?;
            let entry = first_with_outline.entry(region.outline(ctx, func));
            let code = entry.index();
            entry.or_insert(loops.len());
            loops.push(Moved {
                function: candidate.function,
                region,
                code,
            });
        }
        let distinct = first_with_outline.values().map(|&index| &loops[index]);
        let regions: Vec<_> = distinct
            .map(|moved| (&copies[&moved.function], &moved.region))
            .collect();
        let (interface, body) = compile(ctx, symbols, &regions)?;
        // Legalizing is not quite idempotent, and `--emit=swpp` does it once more.
        let mut emitted = body.clone();
        legalize::legalize_function(ctx, &mut emitted);
        let size = back_end::oracle_size(ctx, emitted).max(back_end::oracle_size(ctx, body.clone()));
        (size <= MAX_ORACLE_INSTS).then_some(Self {
            copies,
            loops,
            interface,
            body,
        })
    }

    /// Whether any result goes through memory.
    pub fn uses_results(&self) -> bool {
        self.loops.iter().any(|moved| moved.region.stored_outputs() > 0)
    }

    pub fn commit(mut self, module: &mut Module, symbols: Symbols) {
        let ctx = &module.ctx;
        // Every call exists before any loop goes, as one loop's result may be another's argument.
        let mut calls = Vec::new();
        for moved in &self.loops {
            let func = &mut self.copies[&moved.function];
            calls.push(
                self.interface
                    .call(ctx, func, symbols.oracle, &moved.region, moved.code),
            );
        }
        for (moved, call) in self.loops.iter().zip(calls) {
            let func = &mut self.copies[&moved.function];
            moved.region.replace_by(ctx, func, call, symbols.results);
        }
        for func in self.copies.into_values() {
            module.set_body(func);
        }
        module.set_body(self.body);
    }
}
