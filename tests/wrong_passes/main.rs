//! The checks can fail: small passes, each with one classic mistake, must be caught as miscompiles.
//!
//! Each file holds a simple, sound version of one pass, with switches that each drop one condition. The sound
//! version must pass and change programs, so what catches the others is the mistake and nothing else.

#![cfg(feature = "testing")]

mod address_type_promotion;
mod gvn_hoist;
mod load2aload;
mod load_store_merge;
mod local_rewrites;
mod loop_load_elim;

use std::fmt::Debug;

use swpp_midend::ir::{Context, Function, Inst, InstView, Value};
use swpp_midend::pass::{FunctionPass, PassContext, Pipeline};
use swpp_midend::testing::{Fault, PassTest, Shape};

/// The most programs that a mistake may survive.
const SEED_BUDGET: u64 = 2000;
const SOUND_SEEDS: u64 = 60;

type Rewrite<Mistake> = fn(&mut Function, &PassContext<'_>, Option<Mistake>);

struct Sample<Mistake>(Rewrite<Mistake>, Option<Mistake>);

impl<Mistake: Copy + Send + Sync> FunctionPass for Sample<Mistake> {
    fn name(&self) -> &'static str {
        "sample"
    }

    fn run(&self, func: &mut Function, cx: &PassContext<'_>) {
        self.0(func, cx, self.1);
    }
}

fn test_of<M: Copy + Send + Sync + 'static>(
    rewrite: Rewrite<M>,
    mistake: Option<M>,
    shapes: &[Shape],
) -> PassTest<'static> {
    PassTest::new(Pipeline::new().then(Sample(rewrite, mistake))).focused_on(shapes)
}

fn assert_caught<M: Copy + Debug + Send + Sync + 'static>(rewrite: Rewrite<M>, shapes: &[Shape], mistakes: &[M]) {
    let sound = test_of(rewrite, None, shapes).run(0..SOUND_SEEDS).unwrap();
    assert!(sound.changed > 0, "the sound version changes nothing");
    for &mistake in mistakes {
        let mut test = test_of(rewrite, Some(mistake), shapes);
        test.shrinks = false;
        let Err(failure) = test.run(0..SEED_BUDGET) else {
            panic!("{mistake:?} was not caught")
        };
        assert_eq!(failure.fault, Fault::Miscompile, "{mistake:?}: {failure}");
        println!("{mistake:?} is caught on seed {}", failure.seed.unwrap());
    }
}

/// The instructions before `inst` in its block, the nearest first.
fn before(func: &Function, inst: Inst) -> impl Iterator<Item = Inst> {
    std::iter::successors(func.prev_inst(inst), |&at| func.prev_inst(at))
}

fn is_plain_load(func: &Function, inst: Inst) -> bool {
    matches!(func.view(inst), InstView::Load { access, .. } if access.is_plain()) && func.ty(inst).is_int()
}

fn is_plain_store(func: &Function, inst: Inst) -> bool {
    matches!(func.view(inst), InstView::Store { access, .. } if access.is_plain())
}

/// Whether a load may move up past `inst`, whatever its address.
fn is_harmless(func: &Function, inst: Inst) -> bool {
    !func.op(inst).may_touch_memory() || is_plain_load(func, inst)
}

/// The address of an access, as a base and a constant offset.
fn base_and_offset(ctx: &Context, func: &Function, access: Inst) -> (Value, i64) {
    let (mut address, mut offset) = (func.accessed_address(access).unwrap(), 0i64);
    while let Some(InstView::PtrAdd { base, index, scale: 1 }) = address.as_inst().map(|inst| func.view(inst))
        && let Some(bytes) = ctx.as_i64(index)
    {
        (address, offset) = (base, offset.wrapping_add(bytes));
    }
    (address, offset)
}

#[test]
fn a_failure_shrinks_to_a_few_instructions() {
    let mistake = Some(load2aload::Mistake::PassesStores);
    let failure = test_of(load2aload::run, mistake, &[Shape::Redundant])
        .run(0..SEED_BUDGET)
        .unwrap_err();
    let module = swpp_midend::text::parse(failure.to_string()).unwrap();
    assert!(
        module.bodies.iter().map(Function::inst_count).sum::<usize>() <= 10,
        "{failure}"
    );
    assert!(failure.message.starts_with("sample: @"), "{failure}");
    assert!(test_of(load2aload::run, mistake, &[]).check(&module).is_err());
}
