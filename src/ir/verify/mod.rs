//! The verifier: types, dominance, phis, terminators, landing pads, calls, constants, symbols and debug information.
//!
//! It reports all that it finds, in time linear in the module. Passes may assume whatever it checks. It does not look
//! into opaque instructions, nor at intrinsics that passes do not know.

/// Ends a check with this message unless the condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)*) => {
        if !$condition {
            std::hint::cold_path();
            return Err(format!($($message)*));
        }
    };
}

mod body;
mod calls;
mod constants;
mod debug;
mod intrinsics;
mod operations;
mod places;
mod quick;
mod symbols;

use std::fmt;

use super::{Block, Context, Function, Global, Inst, Module, Type};
use crate::parallel;
pub(crate) use body::Verifier;
pub(crate) use calls::check_signature;
pub(crate) use intrinsics::check_intrinsic_type;
use places::symbol_place;

/// How many symbols one thread checks at a time. It is fixed, since a job reports a bad constant only once.
const SYMBOLS_PER_JOB: usize = 256;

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
    /// Whether only debug information is at fault. Passes and back ends can work on the module all the same.
    pub is_debug_info: bool,
}

impl Finding {
    fn at_symbol(global: Option<Global>, place: String, message: String) -> Self {
        Self {
            global,
            block: None,
            inst: None,
            place,
            message,
            is_debug_info: false,
        }
    }

    fn in_debug_info(self) -> Self {
        Self {
            is_debug_info: true,
            ..self
        }
    }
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
    /// Whether nothing is wrong but debug information.
    pub fn is_debug_info(&self) -> bool {
        self.findings.iter().all(|finding| finding.is_debug_info)
    }

    fn unless_empty(findings: Vec<Finding>) -> Result<(), Self> {
        if findings.is_empty() {
            Ok(())
        } else {
            Err(Self { findings })
        }
    }
}

/// Checks every symbol and every function body.
pub fn verify(module: &Module) -> Result<(), VerifyErrors> {
    verify_module(module, true)
}

/// As [`verify`], but passes over debug information, which often takes longer to check than the code.
pub fn verify_code(module: &Module) -> Result<(), VerifyErrors> {
    VerifyErrors::unless_empty(check_symbols(module, true, |ctx| {
        Verifier::new(ctx).without_debug_info()
    }))
}

/// Checks every symbol, and the bodies too unless a [`Verifier`] has passed them already.
pub(crate) fn verify_module(module: &Module, with_bodies: bool) -> Result<(), VerifyErrors> {
    // A node's fault often shows in a body too, where it is less clear, so these come first.
    let mut findings: Vec<Finding> = debug::check_module(module)
        .into_iter()
        .map(Finding::in_debug_info)
        .collect();
    findings.extend(check_symbols(module, with_bodies, Verifier::new));
    VerifyErrors::unless_empty(findings)
}

fn check_symbols<'a>(module: &'a Module, with_bodies: bool, verifier: fn(&'a Context) -> Verifier<'a>) -> Vec<Finding> {
    let ctx = &module.ctx;
    let globals = ctx.globals();
    let check = |globals: &[Global]| {
        let mut findings = Vec::new();
        let mut verifier = verifier(ctx);
        for &global in globals {
            if let Err(message) = symbols::check(module, global, &mut verifier.constants) {
                findings.push(Finding::at_symbol(Some(global), symbol_place(ctx, global), message));
            }
            if with_bodies && let Some(func) = module.bodies.get(global) {
                findings.extend(verifier.check(func));
            }
        }
        findings
    };
    let mut findings = parallel::map(globals.chunks(SYMBOLS_PER_JOB).collect(), check).concat();
    let names: Vec<_> = ctx.named_structs().into_iter().map(|(name, _)| name).collect();
    for twins in names.chunk_by(|a, b| a == b).filter(|same| same.len() > 1) {
        let message = "two different structures have this name".to_owned();
        findings.push(Finding::at_symbol(None, format!("%{}", ctx.text(twins[0])), message));
    }
    findings
}

/// Checks one function body.
pub fn verify_function(ctx: &Context, func: &Function) -> Result<(), VerifyErrors> {
    VerifyErrors::unless_empty(Verifier::new(ctx).check(func))
}

/// What one check says: nothing, or what is wrong.
type Check = Result<(), String>;

#[inline(always)]
fn expect_type(ctx: &Context, what: impl fmt::Display, found: Type, wanted: Type) -> Check {
    if found == wanted {
        Ok(())
    } else {
        Err(wrong_type(ctx, &what, found, wanted))
    }
}

#[cold]
fn wrong_type(ctx: &Context, what: &dyn fmt::Display, found: Type, wanted: Type) -> String {
    format!(
        "{what} has type {}, but must have type {}",
        ctx.type_name(found),
        ctx.type_name(wanted)
    )
}
