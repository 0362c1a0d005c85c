//! Forwarding a store to the next trip's load, in a loop of one block.

use swpp_midend::ir::{BinaryOp, Block, CastOp, Context, Cursor, Flags, Function, Inst, InstView, Op, Position, Value};
use swpp_midend::pass::PassContext;
use swpp_midend::testing::Shape;

use crate::{assert_caught, base_and_offset, is_harmless, is_plain_load, is_plain_store};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Mistake {
    ComparesTheAbsoluteDistance,
    LoadsTheStartValueThoughThereMayBeNoTrip,
    IgnoresNarrowerStores,
}
use Mistake::*;

/// How much a value grows on each trip. Under a `sext`, only arithmetic that cannot wrap counts.
fn stride(ctx: &Context, func: &Function, body: Block, value: Value, extended: bool) -> Option<i64> {
    let Some(inst) = value.as_inst().filter(|&inst| func.block_of(inst) == body) else {
        return Some(0);
    };
    let inner = |value, extended| stride(ctx, func, body, value, extended);
    let is_exact = |inst| !extended || func.flags(inst).contains(Flags::NSW);
    match func.view(inst) {
        InstView::PtrAdd { base, index, scale } => {
            let is_narrow = func.type_of(ctx, index).int_width() < Some(64);
            inner(index, is_narrow)?
                .checked_mul(scale.into())?
                .checked_add(inner(base, false)?)
        }
        InstView::Cast(CastOp::SExt, narrow) => inner(narrow, true),
        InstView::Binary(BinaryOp::Mul, left, factor) if is_exact(inst) => {
            inner(left, extended)?.checked_mul(ctx.as_i64(factor)?)
        }
        InstView::Phi { .. } => {
            let next = func.phi_value(inst, body)?.as_inst().filter(|&next| is_exact(next))?;
            let InstView::Binary(BinaryOp::Add, left, step) = func.view(next) else {
                return None;
            };
            ctx.as_i64(step).filter(|_| left == value)
        }
        _ => None,
    }
}

/// Computes what a value that has a stride is on the first trip, which comes along edge `entry`.
fn on_first_trip(cursor: &mut Cursor<'_>, body: Block, entry: usize, value: Value) -> Value {
    let Some(inst) = value.as_inst().filter(|&inst| cursor.func.block_of(inst) == body) else {
        return value;
    };
    let (op, ty, mut operands) = (
        cursor.func.op(inst),
        cursor.func.ty(inst),
        cursor.func.operands(inst).to_vec(),
    );
    if op == Op::Phi {
        return operands[entry];
    }
    operands
        .iter_mut()
        .for_each(|operand| *operand = on_first_trip(cursor, body, entry, *operand));
    cursor.insert(op, Flags::empty(), ty, &operands).into()
}

fn forward(ctx: &Context, func: &mut Function, body: Block, mistake: Option<Mistake>) -> Option<()> {
    let entry = [[false, true], [true, false]]
        .iter()
        .position(|own| func.preds(body).iter().map(|&pred| pred == body).eq(*own))?;
    let load = func.insts(body).find(|&inst| is_plain_load(func, inst))?;
    let (ty, address) = (func.ty(load), func.operand(load, 0));
    let stored_size = |store: Inst| ctx.store_size(func.type_of(ctx, func.operand(store, 0)));
    let is_ignored = |inst| {
        mistake == Some(IgnoresNarrowerStores) && is_plain_store(func, inst) && stored_size(inst) < ctx.store_size(ty)
    };
    let writes: Vec<Inst> = func
        .insts(body)
        .filter(|&inst| !is_harmless(func, inst) && !is_ignored(inst))
        .collect();
    let [store] = writes[..] else { return None };
    if !is_plain_store(func, store) || func.type_of(ctx, func.operand(store, 0)) != ty || func.comes_before(store, load)
    {
        return None;
    }
    let ((read_base, read), (written_base, written)) =
        (base_and_offset(ctx, func, load), base_and_offset(ctx, func, store));
    let (stride, distance) = (stride(ctx, func, body, address, false)?, written - read);
    let meets = distance == stride || mistake == Some(ComparesTheAbsoluteDistance) && distance == -stride;
    if read_base != written_base || !meets {
        return None;
    }

    let (edge, align) = (func.pred_edge(body, entry), func.op(load).access()?.align);
    let preheader = if mistake == Some(LoadsTheStartValueThoughThereMayBeNoTrip) {
        edge.from
    } else {
        func.split_edge(edge)
    };
    let mut cursor = Cursor::new(func, ctx, Position::End(preheader));
    let first_address = on_first_trip(&mut cursor, body, entry, address);
    let first = cursor.load(ty, first_address, align);
    let phi = func.add_phi(body, ty);
    func.set_operand(phi, entry, first.into());
    func.set_operand(phi, 1 - entry, func.operand(store, 0));
    func.replace(load, phi);
    Some(())
}

fn run(func: &mut Function, cx: &PassContext<'_>, mistake: Option<Mistake>) {
    for block in func.blocks().collect::<Vec<_>>() {
        forward(cx.ctx, func, block, mistake);
    }
}

#[test]
fn mistakes_are_caught() {
    let mistakes = [
        ComparesTheAbsoluteDistance,
        LoadsTheStartValueThoughThereMayBeNoTrip,
        IgnoresNarrowerStores,
    ];
    assert_caught(run, &[Shape::Carried], &mistakes);
}
