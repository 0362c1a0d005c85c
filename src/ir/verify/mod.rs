//! The verifier: types, dominance, phis, terminators, landing pads, calls, constants and symbols.
//!
//! It reports all that it finds, in time linear in the module. Passes may assume whatever it checks. It does not look
//! into debug information or opaque instructions, nor at intrinsics that passes do not know.

/// Ends a check with this message unless the condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)*) => {
        if !$condition {
            return Err(format!($($message)*));
        }
    };
}

mod body;
mod calls;
mod constants;
mod operations;
mod symbols;

use std::fmt;

use super::{Block, Context, Function, Global, Inst, Module, Type};
use crate::parallel;
use constants::ConstantChecker;

/// How many symbols one thread checks at a time.
const SYMBOLS_PER_JOB: usize = 64;

/// One rule that the IR breaks, and where.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finding {
    /// The function, variable or alias concerned; none for the module as a whole.
    pub global: Option<Global>,
    /// The block concerned, or that holds the instruction.
    pub block: Option<Block>,
    /// The instruction concerned.
    pub inst: Option<Inst>,
    /// The same place in words, which outlast the module: ``@f, block %loop, `%x = add` ``.
    pub place: String,
    /// What is wrong.
    pub message: String,
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.place, self.message)
    }
}

/// All that the verifier found. It displays as one line for each finding.
#[derive(Clone, PartialEq, Eq, thiserror::Error)]
#[error("{}", .findings.iter().map(Finding::to_string).collect::<Vec<_>>().join("\n"))]
#[non_exhaustive]
pub struct VerifyErrors {
    /// At least one finding, symbol by symbol.
    pub findings: Vec<Finding>,
}

crate::ir::debug_as_display!(VerifyErrors);

impl VerifyErrors {
    fn unless_empty(findings: Vec<Finding>) -> Result<(), Self> {
        if findings.is_empty() { Ok(()) } else { Err(Self { findings }) }
    }
}

/// Checks every symbol and every function body.
pub fn verify(module: &Module) -> Result<(), VerifyErrors> {
    let (ctx, globals) = (&module.ctx, module.ctx.globals());
    let check = |globals: &[Global]| {
        let (mut findings, mut constants) = (Vec::new(), ConstantChecker::new(ctx));
        for &global in globals {
            if let Err(message) = symbols::check(module, global, &mut constants) {
                let place = symbol_place(ctx, global);
                findings.push(Finding { global: Some(global), block: None, inst: None, place, message });
            }
            if let Some(func) = module.bodies.get(global) {
                body::check(ctx, func, &mut constants, &mut findings);
            }
        }
        findings
    };
    let mut findings = parallel::map(globals.chunks(SYMBOLS_PER_JOB).collect(), check).concat();
    for pair in ctx.named_structs().windows(2).filter(|pair| pair[0].0 == pair[1].0) {
        let (place, message) = (format!("%{}", ctx.text(pair[0].0)), "two different structures have this name".into());
        findings.push(Finding { global: None, block: None, inst: None, place, message });
    }
    VerifyErrors::unless_empty(findings)
}

/// Checks one function body.
pub fn verify_function(ctx: &Context, func: &Function) -> Result<(), VerifyErrors> {
    let mut findings = Vec::new();
    body::check(ctx, func, &mut ConstantChecker::new(ctx), &mut findings);
    VerifyErrors::unless_empty(findings)
}

/// What one check says: nothing, or what is wrong.
type Check = Result<(), String>;

fn symbol_place(ctx: &Context, global: Global) -> String {
    match ctx.symbol(global).name() {
        "" => "an unnamed global".to_owned(),
        name => format!("@{name}"),
    }
}

#[inline]
fn expect_type(ctx: &Context, what: impl fmt::Display, found: Type, wanted: Type) -> Check {
    require!(found == wanted, "{what} has type {}, but must have type {}", ctx.type_name(found), ctx.type_name(wanted));
    Ok(())
}
