//! The passes that move accesses must refine every random program, and must find something to do in many.

use std::cell::Cell;

use proptest::test_runner::{Config, TestCaseError, TestRunner};
use swpp_midend::analysis::motion::may_move;
use swpp_midend::interp::{Checker, Verdict};
use swpp_midend::ir::{Function, Position};
use swpp_midend::pass::{Driver, FunctionPass, PassContext, Pipeline};
use swpp_midend::target::{Gpu, Target, X86_64};
use swpp_midend::text;
use swpp_midend::transform::gvn_hoist::GvnHoist;
use swpp_midend::transform::load_store_merge::{LoadStoreMerge, LoadStoreMergeOptions};

use crate::programs::{Program, programs};

fn refines(pipeline: Pipeline, target: &dyn Target) {
    let changed = Cell::new(0);
    let check = |program: Program| {
        let source = program.text();
        let before = text::parse(&source).unwrap();
        let mut after = before.clone();
        Driver::new(target).verifying().run(&pipeline, &mut after).unwrap();
        let result = text::print(&after);
        if result == text::print(&before) {
            return Ok(());
        }
        changed.set(changed.get() + 1);
        match Checker::new(&before, &after).check_function("f") {
            Verdict::Refines { .. } => Ok(()),
            verdict => Err(TestCaseError::fail(format!("{verdict:?}\n{source}\n{result}"))),
        }
    };
    let config = Config {
        cases: Config::default().cases / 3,
        failure_persistence: None,
        ..Config::default()
    };
    TestRunner::new(config)
        .run(&programs(), check)
        .unwrap_or_else(|error| panic!("{error}"));
    assert!(changed.get() >= 3, "only {} programs changed", changed.get());
}

#[test]
fn hoisting_refines() {
    refines(Pipeline::new().then(GvnHoist::default()), &X86_64);
}

#[test]
fn merging_refines() {
    refines(Pipeline::new().then(LoadStoreMerge::default()), &X86_64);
    refines(Pipeline::new().then(LoadStoreMerge::default()), &Gpu);
    refines(
        Pipeline::new().then(LoadStoreMerge::new(LoadStoreMergeOptions::conservative())),
        &X86_64,
    );
}

/// Makes moves all over `@f`, in both directions, wherever `may_move` allows them.
struct Shuffle;

impl FunctionPass for Shuffle {
    fn name(&self) -> &'static str {
        "shuffle"
    }

    fn run(&self, func: &mut Function, cx: &PassContext<'_>) {
        let (dom, alias, insts) = (cx.get(func), cx.get(func), func.all_insts().collect::<Vec<_>>());
        for (index, &inst) in insts.iter().enumerate() {
            for stride in [7, 13, 29] {
                let to = Position::Before(insts[(index * stride + 5) % insts.len()]);
                if to != Position::Before(inst) && may_move(cx.ctx, func, &dom, &alias, inst, to).is_ok() {
                    func.move_to(inst, to);
                }
            }
        }
    }
}

#[test]
fn every_allowed_move_refines() {
    refines(Pipeline::new().then(Shuffle), &X86_64);
}
