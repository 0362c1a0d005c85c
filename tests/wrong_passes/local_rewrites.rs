//! Rewrites of one instruction that forget NaNs, the sign of zero, `byval` copies or address spaces.

use swpp_midend::analysis::address::base_and_offset;
use swpp_midend::ir::{BinaryOp, FloatPredicate, Function, Inst, Op, Value};
use swpp_midend::pass::PassContext;
use swpp_midend::testing::{Generator, Shape};
use swpp_midend::{interp::Checker, text};

use crate::{assert_caught, before, is_harmless, is_plain_load, is_plain_store};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Mistake {
    AFloatEqualsItself,
    AddingEitherZeroChangesNothing,
    SpacesNeverOverlap,
}
use Mistake::*;

fn run(func: &mut Function, cx: &PassContext<'_>, mistake: Option<Mistake>) {
    for inst in func.all_insts().collect::<Vec<_>>() {
        if let Some(value) = fold(func, cx, inst, mistake) {
            func.replace(inst, value);
        }
    }
}

fn fold(func: &Function, cx: &PassContext<'_>, inst: Inst, mistake: Option<Mistake>) -> Option<Value> {
    use FloatPredicate::*;
    let is_one_of = |value, number: f32| [cx.ctx.f32(number), cx.ctx.f64(number.into())].contains(&value);
    match (func.op(inst), func.operands(inst)) {
        (Op::FCmp(Ueq | Uge | Ule), [x, y]) if x == y => Some(Value::TRUE),
        (Op::FCmp(Oeq | Oge | Ole | Ord), [x, y]) if x == y && mistake == Some(AFloatEqualsItself) => Some(Value::TRUE),
        (Op::Binary(BinaryOp::FAdd), &[x, y]) if is_one_of(y, -0.0) => Some(x),
        (Op::Binary(BinaryOp::FAdd), &[x, y]) if mistake == Some(AddingEitherZeroChangesNothing) => {
            is_one_of(y, 0.0).then_some(x)
        }
        (Op::Load(_), &[address]) if is_plain_load(func, inst) => {
            let is_passed = |&other: &Inst| {
                let space = func
                    .accessed_address(other)
                    .map(|pointer| func.type_of(cx.ctx, pointer));
                let is_elsewhere = space.is_some_and(|space| space != func.type_of(cx.ctx, address));
                is_harmless(func, other) || is_elsewhere && mistake == Some(SpacesNeverOverlap)
            };
            let store = before(func, inst)
                .find(|other| !is_passed(other))
                .filter(|&it| is_plain_store(func, it))?;
            let &[value, place] = func.operands(store) else {
                return None;
            };
            let is_same = base_and_offset(cx.ctx, func, place) == base_and_offset(cx.ctx, func, address);
            (is_same && func.type_of(cx.ctx, value) == func.ty(inst)).then_some(value)
        }
        _ => None,
    }
}

#[test]
fn mistakes_are_caught() {
    assert_caught(
        run,
        &[Shape::Floats],
        &[AFloatEqualsItself, AddingEitherZeroChangesNothing],
    );
    assert_caught(run, &[Shape::AddressSpaces], &[SpacesNeverOverlap]);
}

/// Without the attribute, the callee works on the caller's own bytes.
#[test]
fn dropping_byval_is_caught() {
    let caught = (0..20).any(|seed| {
        let program = Generator::default().focused_on(&[Shape::ByValue]).seeded(seed);
        let shared = text::parse(program.text().replace("byval([16 x i8])", "")).unwrap();
        Checker::new(&program.module(), &shared)
            .check_module()
            .counterexample()
            .is_some()
    });
    assert!(caught);
}
