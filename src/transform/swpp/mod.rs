//! The passes that are particular to the SWPP machine, and the pipelines that -O2, `--emit=swpp` and `--run` take from
//! them.

mod addresses;
mod arithmetic;
mod as_compiled;
mod back_end;
mod branches;
mod depth;
mod frames;
mod legalize;
mod machine;
mod oracle;
mod rehearsal;
mod rematerialize;
mod stack;
mod symbols;
mod unroll;
mod whole_program;

pub use addresses::Addresses;
pub use arithmetic::Arithmetic;
pub use as_compiled::AsCompiled;
pub use branches::Branches;
pub use depth::{Frame, StackDepth};
pub use frames::Frames;
pub use legalize::Legalize;
pub use oracle::Oracle;
pub use rehearsal::within_stack;
pub use rematerialize::Rematerialize;
pub use stack::Stack;
pub use unroll::Unroll;
pub use whole_program::WholeProgram;

use super::global_dce::GlobalDce;
use super::global_opt::GlobalOpt;
use super::gvn_hoist::GvnHoist;
use super::indvars::IndVars;
use super::licm::Licm;
use super::load2aload::{Load2Aload, Load2AloadOptions, WithUntakenAddresses};
use super::simplify::Simplify;
use super::simplify_cfg::SimplifyCfg;
use super::sroa::Sroa;
use super::tail_calls::TailCalls;
use crate::pass::{ExtensionPoint, PassEntry, Pipeline};
use crate::target::Extensions;

/// How these passes enter the standard pipelines.
fn extensions() -> Extensions {
    Extensions::default()
        .at(ExtensionPoint::Start, start())
        .at(ExtensionPoint::Late, finish())
        .at(ExtensionPoint::BeforeRunning, as_compiled())
        .around(within_stack)
        .naming(passes())
}

/// The entries of these passes for the table of names.
fn passes() -> Vec<PassEntry> {
    vec![
        PassEntry::new(
            WholeProgram,
            "Makes all but `main` internal, and defines the globals that are only declared",
        ),
        PassEntry::new(Frames, "Marks the calls whose inlining could make the stack deeper"),
        PassEntry::new(Oracle, "Moves the loops that gain most into the SWPP machine's oracle"),
        PassEntry::new(Rematerialize, "Computes cheap values again where registers run short"),
        PassEntry::new(Unroll, "Unrolls short loops, to fill the waits for their loads"),
        PassEntry::new(Addresses, "Computes addresses by counting and multiplying"),
        PassEntry::new(Arithmetic, "Uses the SWPP machine's cheap operations"),
        PassEntry::new(
            Stack::default(),
            "Moves globals and allocations to the part of the stack that no frame reaches",
        ),
        PassEntry::new(Branches, "Puts the likely way of each branch on its false edge"),
        PassEntry::new(
            Legalize,
            "Rewrites a module into what the SWPP back end compiles correctly",
        ),
        PassEntry::new(
            AsCompiled,
            "Writes out the copies and spills that the SWPP back end would add",
        ),
    ]
}

/// What runs before the shared passes of -O1 and -O2.
pub fn start() -> Pipeline {
    // A function whose recursion has become a loop can be inlined.
    Pipeline::new()
        .then(WholeProgram)
        .then(Sroa::default())
        .then(SimplifyCfg::default())
        .then(TailCalls::default())
        .then(Frames)
}

/// What runs after the shared passes of -O2.
pub fn finish() -> Pipeline {
    // The rehearsal judges the frames, once the passes after `load2aload` have relieved the registers.
    let options = Load2AloadOptions {
        slack: 12,
        spare_registers: 10,
        keep_frames: false,
        ..Load2AloadOptions::default()
    };
    let memory = Pipeline::new()
        .then(Simplify::default())
        .then(Licm::default())
        .then(IndVars::default())
        .then(GvnHoist::after_inlining())
        .then(Simplify::default())
        .then(SimplifyCfg::default());
    Pipeline::new()
        // After inlining, most globals are used by `main` alone, and can live in its registers.
        .then(GlobalOpt::default())
        .then(Sroa::default())
        .then(WithUntakenAddresses(memory))
        // The oracle's code is final, so its branches are turned first. Its loops need no asynchronous loads.
        .then(Branches)
        .then(Oracle)
        .then(Rematerialize)
        .then(Unroll)
        .then(Load2Aload::new(options))
        // From here on alias analysis knows little.
        .then(Addresses)
        .then(Rematerialize)
        .then(Arithmetic)
        .then(Stack::new(
            Pipeline::new()
                .then(Sroa::default())
                .then(SimplifyCfg::default())
                .then(Arithmetic)
                .then(Branches),
        ))
        .then(GlobalDce::default())
}

/// What `--emit=swpp` runs before printing.
pub fn legalize() -> Pipeline {
    Pipeline::new().then(Legalize)
}

/// What `--run` runs before interpreting, so that the cost is that of the official back end's code.
pub fn as_compiled() -> Pipeline {
    Pipeline::new().then(AsCompiled)
}
