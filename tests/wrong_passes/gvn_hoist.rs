//! Hoisting what both arms of a branch do.

use swpp_midend::ir::{DomTree, Function, Inst, Op, Position};
use swpp_midend::pass::PassContext;
use swpp_midend::testing::Shape;

use crate::{assert_caught, before, is_harmless, is_plain_load, is_plain_store};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Mistake {
    KeepsTheFlagsOfOneArm,
    DivisionPassesACallThatMayNotReturn,
    StorePassesALoad,
    StoresAreKeyedByAddressAlone,
}
use Mistake::*;

fn run(func: &mut Function, cx: &PassContext<'_>, mistake: Option<Mistake>) {
    let dom = cx.get::<DomTree>(func);
    let can_rise = |func: &Function, inst: Inst| {
        let mut passed = before(func, inst);
        match func.op(inst) {
            Op::Binary(op) if op.is_division() && mistake != Some(DivisionPassesACallThatMayNotReturn) => {
                passed.all(|other| func.op(other).signature().is_none())
            }
            _ if is_plain_load(func, inst) => passed.all(|other| is_harmless(func, other)),
            _ if is_plain_store(func, inst) && mistake == Some(StorePassesALoad) => {
                passed.all(|other| is_harmless(func, other))
            }
            _ if is_plain_store(func, inst) => passed.all(|other| !func.op(other).may_touch_memory()),
            op => op.is_pure(),
        }
    };
    let are_equal = |func: &Function, a: Inst, b: Inst| {
        let ignored = usize::from(is_plain_store(func, a) && mistake == Some(StoresAreKeyedByAddressAlone));
        (func.op(a), func.ty(a)) == (func.op(b), func.ty(b))
            && func.operands(a)[ignored..] == func.operands(b)[ignored..]
    };
    for &block in dom.reverse_postorder() {
        let (branch, &[left, right]) = (func.terminator(block), func.succs(block)) else {
            continue;
        };
        if func.op(branch) != Op::Branch || func.single_pred(left).and(func.single_pred(right)).is_none() {
            continue;
        }
        for inst in func.body(left).collect::<Vec<_>>() {
            let is_ready = func
                .operands(inst)
                .iter()
                .all(|&operand| dom.is_available(func, operand, branch));
            let twin = func
                .body(right)
                .find(|&other| are_equal(func, inst, other) && can_rise(func, other));
            if let Some(twin) = twin.filter(|_| is_ready && can_rise(func, inst)) {
                let flags = func.flags(inst);
                func.merge_promises(cx.ctx, inst, twin);
                if mistake == Some(KeepsTheFlagsOfOneArm) {
                    func.set_flags(inst, flags);
                }
                func.move_to(inst, Position::End(block));
                func.replace(twin, inst);
            }
        }
    }
}

#[test]
fn mistakes_are_caught() {
    let mistakes = [
        KeepsTheFlagsOfOneArm,
        DivisionPassesACallThatMayNotReturn,
        StorePassesALoad,
        StoresAreKeyedByAddressAlone,
    ];
    assert_caught(run, &[Shape::Siblings], &mistakes);
}
