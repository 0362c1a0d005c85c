//! The standard pipelines, and the table of pass names.
//!
//! A pipeline keeps its target, which is therefore `'static`: a constant, or a leaked box. A target adds passes of its
//! own through [`Target::extensions`].

use crate::pass::{ExtensionPoint, FollowedUp, IntoPass, PassEntry, Pipeline, PipelineError, Registry, Verify};
use crate::target::{self, Extensions, MemoryPasses, Target};
use crate::transform::address_type_promotion::AddressTypePromotion;
use crate::transform::compact::Compact;
use crate::transform::dce::Dce;
use crate::transform::dispatch_branches::DispatchBranches;
use crate::transform::dse::Dse;
use crate::transform::global_dce::GlobalDce;
use crate::transform::global_opt::GlobalOpt;
use crate::transform::gvn_hoist::GvnHoist;
use crate::transform::heap_to_stack::HeapToStack;
use crate::transform::hoist_checks::HoistChecks;
use crate::transform::hoist_loads::HoistLoads;
use crate::transform::indvars::IndVars;
use crate::transform::infer_attrs::InferAttrs;
use crate::transform::inline::{Inline, InlineOptions};
use crate::transform::jump_threading::JumpThreading;
use crate::transform::library_calls::LibraryCalls;
use crate::transform::licm::Licm;
use crate::transform::load_pre::LoadPre;
use crate::transform::load_store_merge::{LoadStoreMerge, LoadStoreMergeOptions};
use crate::transform::load2aload::Load2Aload;
use crate::transform::loop_load_elim::LoopLoadElim;
use crate::transform::loop_look_ahead::LoopLookAhead;
use crate::transform::loop_nest::LoopNest;
use crate::transform::loop_peel::LoopPeel;
use crate::transform::loop_rotate::LoopRotate;
use crate::transform::loop_split::LoopSplit;
use crate::transform::loop_unroll::LoopUnroll;
use crate::transform::loop_unswitch::LoopUnswitch;
use crate::transform::loop_vectorize::LoopVectorize;
use crate::transform::lower::Lower;
use crate::transform::mark_cold::MarkCold;
use crate::transform::memcpy_forward::MemcpyForward;
use crate::transform::merge_functions::MergeFunctions;
use crate::transform::order_blocks::OrderBlocks;
use crate::transform::prefer_size::{PreferSize, PreferSizeOptions};
use crate::transform::reassociate::Reassociate;
use crate::transform::remove_checks::RemoveChecks;
use crate::transform::sccp::Sccp;
use crate::transform::short_copies::ShortCopies;
use crate::transform::simplify::Simplify;
use crate::transform::simplify_cfg::SimplifyCfg;
use crate::transform::sink::Sink;
use crate::transform::slp_vectorize::SlpVectorize;
use crate::transform::split_copies::SplitCopies;
use crate::transform::sroa::Sroa;
use crate::transform::strength_reduce::StrengthReduce;
use crate::transform::switch_tables::SwitchTables;
use crate::transform::tail_calls::TailCalls;
use crate::transform::trim_promises::TrimPromises;

/// The cheap subset of [`o2`]: promotion, inlining and scalar clean-up, with no loop or memory passes.
pub fn o1(target: &'static dyn Target) -> Pipeline {
    let extensions = target.extensions();
    let cleanup = Pipeline::new()
        .then(Sroa::default())
        .then(Simplify::default())
        .then(SimplifyCfg::default());
    let passes = bottom_up(target, &extensions, cleanup)
        .then(GlobalDce::default()) // No time is spent on what has been inlined everywhere.
        .then_if(target.is_whole_program(), GlobalOpt::default()) // More globals are now `main`'s alone.
        .then_if(target.is_whole_program(), Sroa::default())
        .then(Simplify::after_inlining())
        .then(SimplifyCfg::default());
    complete(target, &extensions, passes)
}

/// The full pipeline.
pub fn o2(target: &'static dyn Target) -> Pipeline {
    let extensions = target.extensions();
    // A shared pass is skipped where nothing has changed since its last run.
    let sroa = Sroa::default().into_pass();
    let simplify = Simplify::of_changes().into_pass();
    let cfg = SimplifyCfg::default().into_pass();
    let pays = |pass| target.memory_passes().contains(pass);
    let round_size = target.tuning().round_size;
    let merging = LoadStoreMergeOptions {
        infer_callees: false,
        ..LoadStoreMergeOptions::conservative()
    };

    let copies_and_jumps = Pipeline::new()
        .then(MemcpyForward::default())
        .then(JumpThreading::default());
    // What makes a callee smaller, or shows its callers more, runs before they see it.
    let cleanup = Pipeline::new()
        .then(sroa.clone())
        .then(Simplify::default())
        .then(cfg.clone())
        .then_all(copies_and_jumps.unless_cold());
    let after_checks = Pipeline::new().then(cfg.clone());
    // What followed a check is now sure to run, so more can leave its loop.
    let after_hoisting_checks = Pipeline::new()
        .then(simplify.clone())
        .then(cfg.clone())
        .then(LoopRotate::default())
        .then(Licm::default())
        .then(simplify.clone());
    let hoist_checks = FollowedUp(HoistChecks::default(), after_hoisting_checks).into_pass();
    // A loop whose iterations have become alike loses branches, so that more can leave it.
    let after_reshaping = Pipeline::new()
        .then(simplify.clone())
        .then(cfg.clone())
        .then(Licm::default())
        .then(simplify.clone());
    let with_fewer_checks = after_reshaping.clone().then(hoist_checks.clone());
    let with_closed_forms = after_reshaping.clone().then(IndVars::default());
    // Unrolling makes indices constant, so that arrays can be split, and makes the loop around innermost.
    let after_unrolling = Pipeline::new()
        .then(simplify.clone())
        .then(sroa.clone())
        .then(cfg.clone())
        .then(Licm::default())
        .then(simplify.clone())
        .then(IndVars::default())
        .then(FollowedUp(
            LoopUnroll::default(),
            Pipeline::new().then(simplify.clone()).then(sroa.clone()),
        ));
    // The iterations that now run side by side share loads and stores, and keep their sums in registers.
    let after_jamming = Pipeline::new()
        .then(simplify.clone())
        .then(cfg.clone())
        .then(Licm::default())
        .then(simplify.clone())
        .then(Dse::default());
    // A constant trip count leaves the vector loop and the scalar one few rounds each.
    let after_vectorizing = Pipeline::new()
        .then(simplify.clone())
        .then(cfg.clone())
        .then(LoopUnroll::default());
    // Once an object is split, those that only it pointed to no longer escape.
    let after_moving = Pipeline::new()
        .then(sroa.clone())
        .then(simplify.clone())
        .then(cfg.clone());
    let heap_to_stack = FollowedUp(
        HeapToStack::default(),
        after_moving
            .clone()
            .then(FollowedUp(HeapToStack::default(), after_moving)),
    );
    let loop_forms = Pipeline::new()
        .then(TailCalls::default()) // Recursion becomes a loop in time for the loop passes.
        .then(FollowedUp(RemoveChecks::default(), after_checks)) // A test at the top of a loop still dominates its body.
        .then(LoopRotate::default()) // A rotated loop's body is sure to run, so more can leave it.
        .then(Licm::default());
    let loops = Pipeline::new()
        .then(FollowedUp(LoopPeel::default(), after_reshaping.clone()))
        .then(FollowedUp(LoopNest::with_checks(), after_jamming.clone())) // While each inner loop is still one.
        .then(hoist_checks)
        .then(FollowedUp(LoopUnswitch::default(), with_fewer_checks.clone())) // Each copy has its own checks.
        .then(FollowedUp(IndVars::default(), with_closed_forms.clone()))
        .then(FollowedUp(LoopUnroll::default(), after_unrolling))
        .then(FollowedUp(LoopNest::default(), after_jamming))
        .then(FollowedUp(LoopSplit::default(), with_closed_forms))
        .then(FollowedUp(LoopVectorize::default(), after_vectorizing)) // Loads that are carried in phis would stop it.
        .then(FollowedUp(HoistLoads::default(), with_fewer_checks))
        // It wants loops as yet without carried loads.
        .then_if(pays(MemoryPasses::LOOP_LOAD_ELIM), LoopLoadElim::with_unrolling());
    let redundancies = Pipeline::new()
        .then_if(pays(MemoryPasses::GVN_HOIST), GvnHoist::after_inlining())
        .then_if(!target.tuning().prefers_reloading, LoadPre::default())
        .then(JumpThreading::default()) // Loads have become phis of constants.
        .then(LibraryCalls::default())
        .then(Dse::default()) // The loads that kept stores alive are gone.
        .then(SlpVectorize::default()) // Each store that is left is needed.
        .then_if(round_size > 0, LoopLookAhead::default()) // Recurrences through memory are now in phis.
        .then_if(round_size > 0, LoopUnroll::in_part(round_size)); // By now a loop is as small as it will get.
    // These make forms that suit the machine, and that the passes above would not see through.
    let machine_forms = Pipeline::new()
        .then_if(pays(MemoryPasses::LOAD_STORE_MERGE), LoadStoreMerge::new(merging))
        .then_if(target.tuning().splits_copies, SplitCopies::default())
        .then_if(target.tuning().overlaps_instructions, DispatchBranches::default())
        .then_if(
            pays(MemoryPasses::ADDRESS_TYPE_PROMOTION),
            AddressTypePromotion::default(),
        )
        .then_if(target.tuning().overlaps_instructions, Reassociate::default()) // It drops what promotion relies on.
        .then_if(target.tuning().reduces_strength, StrengthReduce::default())
        .then_if(target.tuning().inlines_short_copies, ShortCopies::default());
    let passes = bottom_up(target, &extensions, cleanup)
        .then(MergeFunctions::default()) // Before any range makes equal functions differ.
        .then(GlobalDce::default()) // No time is spent on what has been inlined everywhere, or merged.
        .then(GlobalOpt::after_inlining())
        .then_if(target.is_whole_program(), Sroa::default()) // More globals are now `main`'s alone.
        .then_all(Pipeline::new().then(heap_to_stack).unless_cold())
        .then(sroa)
        .then(cfg.clone())
        .then_all(loop_forms.unless_cold())
        .then(Simplify::after_inlining()) // Bounds that have left their loops meet their values, and give trip counts.
        .then_all(loops.unless_cold())
        .then_all(extensions.passes_at(ExtensionPoint::AfterLoops))
        .then_all(redundancies.unless_cold())
        .then(simplify)
        .then(Dce::default())
        .then(cfg)
        .then_all(Pipeline::new().then(Sink::default()).unless_cold()) // No branch will become a select any more.
        .then(SwitchTables::default())
        .then_all(machine_forms.unless_cold())
        .then_if(target.has_tail_calls(), TailCalls::default())
        .then(GlobalDce::default())
        .then_all(extensions.passes_at(ExtensionPoint::Late));
    complete(target, &extensions, passes)
}

/// [`o2`] with every function marked `optsize`, so that passes give up speed that would cost much code.
pub fn os(target: &'static dyn Target) -> Pipeline {
    Pipeline::new().then(PreferSize::default()).then_all(o2(target))
}

/// As [`os`], and with every function marked `minsize`.
pub fn oz(target: &'static dyn Target) -> Pipeline {
    let smallest = PreferSize::new(PreferSizeOptions { smallest: true });
    Pipeline::new().then(smallest).then_all(o2(target))
}

/// `passes`, with what the target puts after and around every standard pipeline.
fn complete(target: &'static dyn Target, extensions: &Extensions, passes: Pipeline) -> Pipeline {
    let passes = passes
        .then(TrimPromises::default()) // The module may go on to LLVM.
        .then_all(extensions.passes_at(ExtensionPoint::End));
    extensions.wrap(passes).for_target(target)
}

/// The start of both pipelines, up to inlining with `cleanup`.
fn bottom_up(target: &dyn Target, extensions: &Extensions, cleanup: Pipeline) -> Pipeline {
    let mut inlining = InlineOptions::default();
    if target.has_small_stack() {
        inlining.recursive_frame = 0; // A program that fitted must still fit.
    }
    let cleanup = cleanup
        .then_all(extensions.passes_at(ExtensionPoint::Cleanup))
        .then(Compact::default()); // From now on it is read at each of its calls.
    extensions
        .passes_at(ExtensionPoint::Start)
        .then(Sroa::default()) // Until its slots are gone, every argument and global seems to escape.
        .then(OrderBlocks::where_scattered())
        .then(Compact::default()) // The rest of the work fits in the memory that the loads and stores took.
        .then(GlobalDce::default()) // No more time is spent on what was never needed.
        .then(MarkCold::default()) // Little is spent on what runs only after a failure.
        .then(GlobalOpt::default())
        .then(Inline::new(inlining, cleanup))
}

/// The built-in passes by name. Push to its entries to add your own.
pub fn registry() -> Registry {
    let mut entries = vec![
        PassEntry::new(Verify, "Verifies the module, and changes nothing"),
        PassEntry::new(Sroa::default(), "Splits stack slots and promotes them to SSA values").replacing(&["mem2reg"]),
        PassEntry::with_options(
            Simplify::new,
            "Folds, applies peepholes, numbers values and forwards loads in one walk",
        )
        .replacing(&[
            "instcombine",
            "instsimplify",
            "early-cse",
            "gvn",
            "newgvn",
            "correlated-propagation",
        ]),
        PassEntry::new(
            SimplifyCfg::default(),
            "Merges and removes blocks, and turns small branches into selects",
        ),
        PassEntry::with_options(OrderBlocks::new, "Puts the blocks in reverse postorder"),
        PassEntry::new(Compact::default(), "Frees the memory of erased instructions"),
        PassEntry::new(
            RemoveChecks::default(),
            "Removes bounds and overflow checks that cannot fail",
        )
        .replacing(&["constraint-elimination"]),
        PassEntry::new(
            HoistChecks::default(),
            "Makes the checks of a small loop once, before it",
        )
        .replacing(&["irce"]),
        PassEntry::new(Sccp::default(), "Propagates constants along the edges that can run"),
        PassEntry::new(
            JumpThreading::default(),
            "Leads an edge past a branch whose outcome it decides",
        ),
        PassEntry::new(
            DispatchBranches::default(),
            "Turns the selects that pick an interpreter's next instruction into branches",
        ),
        PassEntry::new(
            SwitchTables::default(),
            "Turns a switch that picks constants into a table",
        ),
        PassEntry::new(
            Dce::default(),
            "Deletes instructions that nothing observable depends on",
        )
        .replacing(&["adce"]),
        PassEntry::new(
            LibraryCalls::default(),
            "Trades calls of the C library on constant strings for cheaper ones",
        ),
        PassEntry::new(Dse::default(), "Deletes stores that nothing reads"),
        PassEntry::new(MemcpyForward::default(), "Removes copies through temporaries").replacing(&["memcpyopt"]),
        PassEntry::new(SplitCopies::default(), "Copies a small record word by word"),
        PassEntry::new(
            ShortCopies::default(),
            "Copies a short string in line, with few branches on its length",
        ),
        PassEntry::new(
            LoadPre::default(),
            "Replaces a load by a phi where its value is known on the way in",
        ),
        PassEntry::new(
            Sink::default(),
            "Moves a load or a computation into the one branch that uses it",
        ),
        PassEntry::new(
            Reassociate::default(),
            "Reorders a sum so that the term that is ready last comes last",
        ),
        PassEntry::new(LoopRotate::default(), "Moves a loop's test to its end"),
        PassEntry::new(
            Licm::default(),
            "Hoists invariant code out of loops, and keeps memory in registers across them",
        )
        .replacing(&["simple-loop-unswitch"]),
        PassEntry::new(IndVars::default(), "Widens and simplifies induction variables")
            .replacing(&["loop-idiom", "loop-deletion"]),
        PassEntry::new(
            LoopUnswitch::default(),
            "Makes an invariant test once, before two copies of its loop",
        ),
        PassEntry::new(
            LoopSplit::default(),
            "Cuts a loop's range where a test turns, or where it overwrites what it reads",
        )
        .replacing(&["loop-bound-split"]),
        PassEntry::new(
            LoopLookAhead::default(),
            "Starts the next iterations of a float recurrence from a checked guess",
        ),
        PassEntry::new(
            HoistLoads::default(),
            "Loads the starts and lengths of arrays once, before a small loop",
        )
        .replacing(&["loop-versioning-licm"]),
        PassEntry::new(LoopPeel::default(), "Writes out a first iteration that is special"),
        PassEntry::new(
            LoopNest::default(),
            "Runs iterations of an outer loop side by side, in vectors, jammed or interchanged",
        )
        .replacing(&["loop-unroll-and-jam", "loop-interchange"]),
        PassEntry::with_options(LoopUnroll::new, "Unrolls small loops, in full or in part"),
        PassEntry::new(
            LoopVectorize::default(),
            "Runs several iterations of a simple loop at once, in vectors",
        ),
        PassEntry::new(
            SlpVectorize::default(),
            "Does like computations side by side, in the lanes of a vector",
        )
        .replacing(&["slp-vectorizer"]),
        PassEntry::with_options(GvnHoist::new, "Hoists equal computations out of sibling branches"),
        PassEntry::with_options(
            LoopLoadElim::new,
            "Keeps in a phi what a later iteration would load again",
        ),
        PassEntry::with_options(LoadStoreMerge::new, "Joins accesses to neighbouring addresses into one")
            .replacing(&["load-store-vectorizer"]),
        PassEntry::with_options(
            AddressTypePromotion::new,
            "Moves extensions up through the arithmetic that feeds addresses",
        ),
        PassEntry::with_options(Load2Aload::new, "Issues loads early, as asynchronous loads"),
        PassEntry::with_options(
            |options| Inline::new(options, Pipeline::new()),
            "Inlines calls, bottom-up",
        ),
        PassEntry::new(
            TailCalls::default(),
            "Marks tail calls, and turns tail recursion into loops",
        )
        .replacing(&["tailcallelim"]),
        PassEntry::new(InferAttrs::default(), "Infers what functions do to memory and control")
            .replacing(&["function-attrs", "inferattrs"]),
        PassEntry::with_options(
            GlobalOpt::new,
            "Simplifies internal globals and functions from all their uses",
        ),
        PassEntry::new(
            MarkCold::default(),
            "Marks the functions that run only after a failure as ones that should stay small",
        ),
        PassEntry::with_options(PreferSize::new, "Marks every function as one that should stay small"),
        PassEntry::new(
            HeapToStack::default(),
            "Puts small allocations that do not escape on the stack",
        ),
        PassEntry::new(MergeFunctions::default(), "Keeps one of each set of equal functions").replacing(&["mergefunc"]),
        PassEntry::new(
            TrimPromises::default(),
            "Drops the promises that LLVM would trust for too long",
        ),
        PassEntry::new(
            StrengthReduce::default(),
            "Steps a pointer through a loop, in place of working out an address",
        )
        .replacing(&["loop-reduce"]),
        PassEntry::new(Lower::default(), "Rewrites what Cranelift lacks into what it has"),
        PassEntry::new(GlobalDce::default(), "Deletes unused functions and globals"),
    ];
    for target in target::ALL {
        entries.extend(target.extensions().into_entries());
    }
    Registry { entries }
}

/// The pipeline for a string of built-in passes, such as `sroa,gvn-hoist`.
pub fn parse(text: &str) -> Result<Pipeline, PipelineError> {
    registry().parse(text)
}

/// What makes a module cost in the interpreter what it would on `target`: the work that its back end adds.
pub fn before_running(target: &dyn Target) -> Pipeline {
    target.extensions().passes_at(ExtensionPoint::BeforeRunning)
}
