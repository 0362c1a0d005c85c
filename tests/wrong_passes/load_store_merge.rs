//! Joining two loads of neighbouring integers.

use swpp_midend::ir::{CastOp, Cursor, Flags, Function, Inst, Type};
use swpp_midend::pass::PassContext;
use swpp_midend::testing::Shape;

use crate::{assert_caught, base_and_offset, before, is_harmless, is_plain_load, is_plain_store};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Mistake {
    LoadPassesAStore,
    AlignmentOfTheFirstInProgramOrder,
    FirstIsTakenForTheLowest,
    TouchesExtraBytes,
    /// Poison in either half then spoils the other.
    LoadsOneWideInteger,
}
use Mistake::*;

fn run(func: &mut Function, cx: &PassContext<'_>, mistake: Option<Mistake>) {
    let ctx = cx.ctx;
    for second in func
        .all_insts()
        .filter(|&inst| is_plain_load(func, inst))
        .collect::<Vec<_>>()
    {
        let (ty, (base, offset)) = (func.ty(second), base_and_offset(ctx, func, second));
        let bits = ty.int_width().unwrap();
        let size = i64::from(bits / 8);
        let can_pass =
            |&inst: &Inst| is_harmless(func, inst) || mistake == Some(LoadPassesAStore) && is_plain_store(func, inst);
        let is_neighbour = |&inst: &Inst| {
            let at = |offset| base_and_offset(ctx, func, inst) == (base, offset);
            is_plain_load(func, inst) && func.ty(inst) == ty && (at(offset - size) || at(offset + size))
        };
        let Some(first) = before(func, second)
            .take_while(can_pass)
            .find(is_neighbour)
            .filter(|_| bits <= 32)
        else {
            continue;
        };

        let is_rising = base_and_offset(ctx, func, first).1 < offset;
        let (low, high) = if is_rising { (first, second) } else { (second, first) };
        let aligned = if mistake == Some(AlignmentOfTheFirstInProgramOrder) {
            first
        } else {
            low
        };
        let (align, start) = (
            func.op(aligned).access().unwrap().align,
            base_and_offset(ctx, func, low).1,
        );
        let wide = ctx.vector_type(ty, if mistake == Some(TouchesExtraBytes) { 4 } else { 2 });
        let mut cursor = Cursor::before(func, ctx, first);
        let address = cursor.ptr_offset(base, start, Flags::empty());
        let both = if mistake == Some(LoadsOneWideInteger) {
            let integer = cursor.load(Type::int(2 * bits), address, align);
            cursor.cast(CastOp::Bitcast, integer.into(), wide)
        } else {
            cursor.load(wide, address, align).into()
        };
        let halves = [0, 1].map(|lane| cursor.extract_element(both, lane));
        let members = if mistake == Some(FirstIsTakenForTheLowest) {
            [first, second]
        } else {
            [low, high]
        };
        members
            .into_iter()
            .zip(halves)
            .for_each(|(member, half)| func.replace(member, half));
    }
}

#[test]
fn mistakes_are_caught() {
    let mistakes = [
        LoadPassesAStore,
        AlignmentOfTheFirstInProgramOrder,
        FirstIsTakenForTheLowest,
        TouchesExtraBytes,
        LoadsOneWideInteger,
    ];
    assert_caught(run, &[Shape::Run], &mistakes);
}
