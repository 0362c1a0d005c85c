//! Turns address computations into integer arithmetic, counting from a neighbouring address where that is cheaper.
//!
//! Two addresses are neighbours if they differ by a constant. The earlier one is then the anchor of the later.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::access::access_alignment;
use crate::analysis::Analyses;
use crate::analysis::address::Address;
use crate::analysis::liveness::Liveness;
use crate::ir::BinaryOp::{Add, Mul, UDiv};
use crate::ir::{CastOp, Context, Cursor, DomTree, Flags, Function, Inst, Op, Type, Value};
use crate::target::RegisterClass;
use crate::target::swpp::COSTS;
use crate::transform::dce::delete_dead_code;
use crate::transform::swpp::frames::pressure_limit;

/// How many of its latest neighbours an address may be counted from.
const MAX_ANCHORS: usize = 8;
/// How many instructions back an anchor may lie in a block that is short of registers.
const MAX_CROWDED_DISTANCE: usize = 8;

/// An address that its later neighbours can be counted from.
#[derive(Clone, Copy)]
struct Anchor {
    pointer: Value,
    /// The constant part of the address.
    offset: i64,
    quotient: Option<Quotient>,
}

/// An address divided by `unit`.
#[derive(Clone, Copy)]
struct Quotient {
    value: Value,
    unit: i64,
}

/// A way to compute an address as `(anchor / unit + steps) * unit`.
struct Route {
    anchor: usize,
    /// The anchor's quotient, if it has been computed.
    quotient: Option<Value>,
    steps: i64,
    unit: i64,
}

/// Turns every address computation into integer arithmetic. Returns how many were counted from a neighbour.
pub fn lower(func: &mut Function, analyses: &Analyses<'_>) -> usize {
    let ctx = analyses.ctx;
    let dom = analyses.get::<DomTree>(func);
    let is_lowered = |&inst: &Inst| {
        matches!(func.op(inst), Op::PtrAdd { .. }) && func.ty(inst) == Type::PTR && ctx.layout().pointer_width(0) == 64
    };
    let in_order = dom.preorder().iter().flat_map(|&block| func.insts(block));
    let additions: Vec<Inst> = in_order.filter(is_lowered).collect();

    let liveness = analyses.get::<Liveness>(func);
    let counted = count_from_neighbours(ctx, func, &dom, &liveness, &additions);
    for &inst in &additions {
        add_as_integers(ctx, func, inst);
    }
    delete_dead_code(ctx, func);
    // An address may now come from a neighbour or a start value that overflows where the address itself does not.
    for inst in func.all_insts().collect::<Vec<_>>() {
        func.set_flags(inst, func.flags(inst) - (Flags::NUW | Flags::NSW | Flags::INBOUNDS));
    }
    counted
}

fn count_from_neighbours(
    ctx: &Context,
    func: &mut Function,
    dom: &DomTree,
    liveness: &Liveness,
    additions: &[Inst],
) -> usize {
    let limit = pressure_limit(ctx, func);
    let mut by_variable_part = FxHashMap::<_, Vec<Anchor>>::default();
    let mut counted = 0;
    for &inst in additions {
        let address = Address::of(ctx, func, inst.into());
        if address.terms.is_empty() && address.base.is_constant() {
            continue;
        }
        let terms = address.terms.iter();
        let terms: SmallVec<[_; 2]> = terms
            .map(|term| (term.value, term.extension as u8, term.scale))
            .collect();
        let anchors = by_variable_part.entry((address.base, terms)).or_default();
        if anchors.is_empty() && address.terms.is_empty() {
            anchors.push(Anchor {
                pointer: address.base,
                offset: 0,
                quotient: None,
            });
        }
        let is_crowded = liveness.pressure(func.block_of(inst), RegisterClass::General) >= limit;
        let mut quotient = None;
        if let Some(route) = cheapest_route(ctx, func, dom, inst, &address, anchors, is_crowded) {
            quotient = Some(take_route(ctx, func, inst, &mut anchors[route.anchor], &route));
            counted += 1;
        }
        anchors.push(Anchor {
            pointer: inst.into(),
            offset: address.offset,
            quotient,
        });
    }
    counted
}

/// The cheapest way from one of `anchors` to the `address` that `inst` computes, if any beats adding its parts.
fn cheapest_route(
    ctx: &Context,
    func: &Function,
    dom: &DomTree,
    inst: Inst,
    address: &Address,
    anchors: &[Anchor],
    is_crowded: bool,
) -> Option<Route> {
    // Every use must be an access, since only that aligns the address. None is the least.
    let unit = func.uses(inst).map(|site| access_alignment(ctx, func, site)).min()??;
    let mut cost_to_beat = u64::from(COSTS.add) + address.terms.len() as u64;
    let mut best = None;
    for (index, anchor) in anchors.iter().enumerate().rev().take(MAX_ANCHORS) {
        let Some(distance) = address.offset.checked_sub(anchor.offset) else {
            continue;
        };
        if distance % unit != 0 || !dom.is_available(func, anchor.pointer, inst) {
            continue;
        }
        // Counting from an anchor keeps that in a register, which a crowded block can spare only for a moment.
        if is_crowded && !is_just_before(func, anchor.pointer, inst) {
            continue;
        }
        let quotient = anchor
            .quotient
            .filter(|it| it.unit == unit && dom.is_available(func, it.value, inst));
        let steps = distance / unit;
        // The increments, the multiplication, and perhaps the division.
        let cost = steps.unsigned_abs() + 1 + u64::from(quotient.is_none());
        if cost < cost_to_beat {
            cost_to_beat = cost;
            best = Some(Route {
                anchor: index,
                quotient: quotient.map(|it| it.value),
                steps,
                unit,
            });
        }
    }
    best
}

fn is_just_before(func: &Function, value: Value, inst: Inst) -> bool {
    let backwards = std::iter::successors(Some(inst), |&later| func.prev_inst(later));
    backwards
        .take(MAX_CROWDED_DISTANCE)
        .any(|earlier| value == earlier.into())
}

/// Rewrites `inst` to follow `route` from `anchor`, and gives its own quotient.
fn take_route(ctx: &Context, func: &mut Function, inst: Inst, anchor: &mut Anchor, route: &Route) -> Quotient {
    let unit = route.unit;
    let mut c = Cursor::before(func, ctx, inst);
    let start = route.quotient.unwrap_or_else(|| {
        let number = as_number(&mut c, anchor.pointer);
        c.binary_const(UDiv, number, unit.into())
    });
    // The division stands here and not at the anchor, since it is this access that aligns the anchor.
    anchor.quotient = Some(Quotient { value: start, unit });
    let value = c.binary_const(Add, start, route.steps.into());
    let number = c.binary_const(Mul, value, unit.into());
    func.rewrite(inst, Op::Cast(CastOp::IntToPtr), Flags::empty(), &[number]);
    Quotient { value, unit }
}

/// Makes `inst` compute `base + index * scale` in integers, if it is still an address computation.
fn add_as_integers(ctx: &Context, func: &mut Function, inst: Inst) {
    let (Op::PtrAdd { scale }, &[base, index]) = (func.op(inst), func.operands(inst)) else {
        return;
    };
    if base.is_constant() && index.is_constant() {
        return;
    }
    let mut c = Cursor::before(func, ctx, inst);
    let base = as_number(&mut c, base);
    let mut offset = c.resize(index, Type::I64, true);
    if scale != 1 {
        offset = c.binary_const(Mul, offset, scale.into());
    }
    let number = c.binary(Add, base, offset);
    func.rewrite(inst, Op::Cast(CastOp::IntToPtr), Flags::empty(), &[number]);
}

fn as_number(c: &mut Cursor<'_>, pointer: Value) -> Value {
    match c.func.definition(pointer) {
        Some((Op::Cast(CastOp::IntToPtr), &[number])) if c.type_of(number) == Type::I64 => number,
        _ => c.cast(CastOp::PtrToInt, pointer, Type::I64),
    }
}
