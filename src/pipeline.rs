//! The standard pipelines, and the table of pass names.

use crate::pass::{IntoPass, PassEntry, Pipeline, PipelineError, Registry, Verify};
use crate::target::Target;
use crate::transform::address_type_promotion::AddressTypePromotion;
use crate::transform::dce::Dce;
use crate::transform::dse::Dse;
use crate::transform::global_dce::GlobalDce;
use crate::transform::global_opt::GlobalOpt;
use crate::transform::gvn_hoist::GvnHoist;
use crate::transform::indvars::IndVars;
use crate::transform::infer_attrs::InferAttrs;
use crate::transform::inline::{Inline, InlineOptions};
use crate::transform::jump_threading::JumpThreading;
use crate::transform::licm::Licm;
use crate::transform::load_pre::LoadPre;
use crate::transform::load_store_merge::LoadStoreMerge;
use crate::transform::load2aload::Load2Aload;
use crate::transform::loop_load_elim::LoopLoadElim;
use crate::transform::loop_rotate::LoopRotate;
use crate::transform::loop_unroll::LoopUnroll;
use crate::transform::memcpy_forward::MemcpyForward;
use crate::transform::sccp::Sccp;
use crate::transform::simplify::Simplify;
use crate::transform::simplify_cfg::SimplifyCfg;
use crate::transform::sroa::Sroa;
use crate::transform::switch_tables::SwitchTables;
use crate::transform::swpp;
use crate::transform::tail_calls::TailCalls;

/// The cheap subset of [`o2`]: scalar clean-up and inlining, with no loop passes.
pub fn o1(target: &dyn Target) -> Pipeline {
    let cleanup = Pipeline::new().then(Sroa::default()).then(Simplify::default()).then(SimplifyCfg::default());
    let start = if target.name() == "swpp" { swpp::start() } else { Pipeline::new() };
    start
        .then(Sroa::default())
        .then(GlobalOpt::default())
        .then(Inline::new(InlineOptions::default(), cleanup))
        .then(GlobalDce::default())
}

/// The full pipeline.
pub fn o2(target: &dyn Target) -> Pipeline {
    let (sroa, simplify, cfg) =
        (Sroa::default().into_pass(), Simplify::default().into_pass(), SimplifyCfg::default().into_pass());
    let cleanup = Pipeline::new()
        .then(sroa.clone())
        .then(simplify.clone())
        .then(cfg.clone())
        .then(MemcpyForward::default())
        .then(JumpThreading::default());
    let is_swpp = target.name() == "swpp";
    (if is_swpp { swpp::start() } else { Pipeline::new() })
        .then(sroa.clone())
        .then(GlobalOpt::default())
        .then(Inline::new(InlineOptions::default(), cleanup))
        .then(GlobalDce::default())
        .then(Sccp::default())
        .then(Simplify::after_inlining())
        .then(cfg.clone())
        .then(LoopRotate::default())
        .then(Licm::default())
        .then(IndVars::default())
        .then(LoopUnroll::default())
        .then(sroa)
        .then(simplify.clone())
        .then(LoadPre::default())
        .then(JumpThreading::default())
        .then(Dse::default())
        .then(LoopLoadElim::default())
        .then(simplify)
        .then(Dce::default())
        .then(cfg)
        .then(SwitchTables::default())
        .then(GlobalDce::default())
        .then_all(if is_swpp { swpp::finish() } else { Pipeline::new() })
}

/// The built-in passes by name. Push to its entries to add your own.
pub fn registry() -> Registry {
    let mut entries = vec![
        PassEntry::new(Verify, "Verifies the module, and changes nothing"),
        PassEntry::new(Sroa::default(), "Splits stack slots and promotes them to SSA values"),
        PassEntry::with_options(Simplify::new, "Folds, applies peepholes, numbers values and forwards loads in one walk"),
        PassEntry::new(SimplifyCfg::default(), "Merges and removes blocks, and turns small branches into selects"),
        PassEntry::new(Sccp::default(), "Propagates constants along the edges that can run"),
        PassEntry::new(JumpThreading::default(), "Leads an edge past a branch whose outcome it decides"),
        PassEntry::new(SwitchTables::default(), "Turns a switch that picks constants into a table"),
        PassEntry::new(Dce::default(), "Deletes instructions that nothing observable depends on"),
        PassEntry::new(Dse::default(), "Deletes stores that nothing reads"),
        PassEntry::new(MemcpyForward::default(), "Removes copies through temporaries"),
        PassEntry::new(LoadPre::default(), "Replaces a load by a phi where its value is known on the way in"),
        PassEntry::new(LoopRotate::default(), "Moves a loop's test to its end"),
        PassEntry::new(
            Licm::default(),
            "Hoists invariant code out of loops, and keeps memory in registers across them",
        ),
        PassEntry::new(IndVars::default(), "Widens and simplifies induction variables"),
        PassEntry::with_options(LoopUnroll::new, "Unrolls small loops in full"),
        PassEntry::with_options(GvnHoist::new, "Hoists equal computations out of sibling branches"),
        PassEntry::with_options(LoopLoadElim::new, "Keeps in a phi what a later iteration would load again"),
        PassEntry::with_options(LoadStoreMerge::new, "Joins accesses to neighbouring addresses into one"),
        PassEntry::with_options(
            AddressTypePromotion::new,
            "Moves extensions up through the arithmetic that feeds addresses",
        ),
        PassEntry::new(Load2Aload::default(), "Issues loads early, as asynchronous loads"),
        PassEntry::new(Inline::default(), "Inlines calls, bottom-up"),
        PassEntry::new(TailCalls::default(), "Marks tail calls, and turns tail recursion into loops"),
        PassEntry::new(InferAttrs::default(), "Infers what functions do to memory and control"),
        PassEntry::new(GlobalOpt::default(), "Simplifies internal globals and functions from all their uses"),
        PassEntry::new(GlobalDce::default(), "Deletes unused functions and globals"),
    ];
    entries.extend(swpp::passes());
    Registry { entries }
}

/// The pipeline for a string of built-in passes, such as `sroa,gvn-hoist`.
pub fn parse(text: &str) -> Result<Pipeline, PipelineError> {
    registry().parse(text)
}

/// What makes a module cost in the interpreter what it would on `target`: the work that its back end adds.
pub fn before_running(target: &dyn Target) -> Pipeline {
    if target.name() == "swpp" { swpp::as_compiled() } else { Pipeline::new() }
}
