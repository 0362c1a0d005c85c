//! Issuing loads early.

use swpp_midend::ir::{DomTree, Function, Op, Position, Value};
use swpp_midend::pass::PassContext;
use swpp_midend::testing::Shape;

use crate::{assert_caught, before, is_harmless, is_plain_load, is_plain_store};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mistake {
    PassesStores,
    PassesCalls,
    RisesAboveItsGuard,
}
use Mistake::*;

pub fn run(func: &mut Function, cx: &PassContext<'_>, mistake: Option<Mistake>) {
    let dom = cx.get::<DomTree>(func);
    for load in func
        .all_insts()
        .filter(|&inst| is_plain_load(func, inst))
        .collect::<Vec<_>>()
    {
        let (address, block) = (func.operand(load, 0), func.block_of(load));
        let stops = |&inst: &_| match mistake {
            _ if address == Value::from(inst) => true,
            Some(PassesStores) if is_plain_store(func, inst) => false,
            Some(PassesCalls) if matches!(func.op(inst), Op::Call(..)) => false,
            _ => !is_harmless(func, inst),
        };
        let guard = func.single_pred(block).filter(|&pred| {
            let end = func.terminator(pred);
            mistake == Some(RisesAboveItsGuard) && func.op(end) == Op::Branch && dom.is_available(func, address, end)
        });
        let stop = before(func, load).find(stops);
        func.move_to(
            load,
            stop.map(Position::After)
                .or(guard.map(Position::End))
                .unwrap_or(Position::Start(block)),
        );
    }
}

#[test]
fn mistakes_are_caught() {
    assert_caught(
        run,
        &[Shape::Redundant, Shape::Guarded],
        &[PassesStores, PassesCalls, RisesAboveItsGuard],
    );
}
