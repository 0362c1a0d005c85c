//! Stores that fill or copy an array, as one `memset` or `memcpy` before the loop.
//!
//! The store must run in each of a known number of iterations and leave no gaps, and nothing else in the loop may
//! touch the array. The loop stays, and goes later if that was all that it did.

use smallvec::SmallVec;

use crate::analysis::alias::{AliasAnalysis, Extent, Location};
use crate::analysis::loop_access::{LoopAccess, LoopAccesses, Span};
use crate::analysis::loops::Loop;
use crate::analysis::scev::{Expr, Scev};
use crate::ir::{
    Align, Attr, Constant, Context, Cursor, DomTree, Function, Inst, Intrinsic, Op, Position, Type, Value,
};
use crate::pass::PassContext;
use crate::transform::utils::loops::Expander;

/// A loop that runs at most so often is better unrolled, or left, than turned into a call.
const MIN_TRIPS: u64 = 8;

#[derive(Clone, Copy)]
enum Source {
    Byte(Value),
    Array(Span, Align),
}

/// Each store, with what it covers and where that comes from.
type Stores = SmallVec<[(Inst, Span, Source); 2]>;

pub(super) fn replace_all(func: &mut Function, cx: &PassContext<'_>, scev: &mut Scev<'_>) -> usize {
    let (ctx, attrs) = (cx.ctx, func.attrs(cx.ctx));
    let is_barred = || {
        ["no-builtins", "no-builtin-memset", "no-builtin-memcpy"]
            .iter()
            .any(|key| attrs.pair(key).is_some())
            || attrs.has(Attr::NoBuiltin)
            || matches!(func.name(ctx), "memset" | "memcpy" | "memmove" | "bzero")
    };
    if !cx.target.has_c_library() || is_barred() {
        return 0;
    }
    let (loops, mut replaced) = (scev.loops().clone(), 0);
    for this in loops.inner_first().filter(|&this| loops.is_innermost(this)) {
        let Some((preheader, (count, found))) = loops.preheader(func, this).zip(find(func, cx, scev, this)) else {
            continue;
        };
        for (store, span, source) in found {
            let align = func.op(store).access().map_or(Align::ONE, |access| access.align);
            let location = func.location(store);
            let mut expander = Expander::new(Cursor {
                location,
                ..Cursor::new(func, ctx, Position::End(preheader))
            });
            let count = scev.truncate(count, scev.width(span.start));
            let mut lowest = |span: Span, align: Align| {
                let address = scev.add_scaled(span.start, count, span.stride.min(0));
                (
                    expander.pointer(scev, address),
                    align.at_offset(span.stride.min(0).unsigned_abs()),
                )
            };
            let to = lowest(span, align);
            let (intrinsic, from) = match source {
                Source::Byte(byte) => (Intrinsic::MemSet, (byte, Align::ONE)),
                Source::Array(span, align) => (Intrinsic::MemCpy, lowest(span, align)),
            };
            let trips = scev.offset(count, 1);
            let bytes = scev.scale(trips, span.size as i64);
            let bytes = expander.integer(scev, bytes);
            expander.cursor.memory_intrinsic(intrinsic, to, from, bytes);
            func.erase(store);
            replaced += 1;
        }
    }
    replaced
}

/// A loop's back edges, and the stores that can be replaced.
fn find(func: &Function, cx: &PassContext<'_>, scev: &mut Scev<'_>, this: Loop) -> Option<(Expr, Stores)> {
    let (ctx, loops) = (cx.ctx, scev.loops().clone());
    let insts = || loops.insts(func, this);
    let is_promising =
        |value| loops.is_invariant(func, this, value) || matches!(func.definition(value), Some((Op::Load(_), _)));
    insts().find(|&inst| matches!(func.op(inst), Op::Store(_)) && is_promising(func.operand(inst, 0)))?;
    let (trips, latch) = (scev.trip_count(func, this), loops.latch(func, this)?);
    let count = trips
        .exact
        .filter(|_| trips.exit == Some(latch) && trips.greatest >= Some(MIN_TRIPS))?;
    insts()
        .all(|inst| func.effects(ctx, inst).always_continues())
        .then_some(())?;
    let (dom, aliases) = (cx.get::<DomTree>(func), cx.get::<AliasAnalysis>(func));
    let all = LoopAccesses::new(ctx, func, &dom, scev, this)?;
    let varies = |inst| loops.contains(this, func.block_of(inst));
    let query = aliases.across_iterations(ctx, func, &varies);
    // What the others do to the whole array of an access.
    let effects_on = |inst| {
        // The stores are to rise above all else, which their types do not allow.
        let is_store = matches!(func.op(inst), Op::Store(_));
        let query = if is_store { query.without_types() } else { query };
        let array = Location::of(ctx, func, inst).map(|mut location| {
            location.extent = Extent::Anywhere;
            location
        });
        all.accesses()
            .iter()
            .filter(move |other| other.inst != inst)
            .map(move |other| Some(query.mod_ref(other.inst, array?)))
    };
    let is_dense = |access: &LoopAccess| {
        let is_ordinary = func
            .accessed_address(access.inst)
            .is_some_and(|at| func.type_of(ctx, at) == Type::PTR);
        access.span.filter(|span| {
            is_ordinary && span.stride.unsigned_abs() == span.size && dom.dominates(func.block_of(access.inst), latch)
        })
    };
    let examine = |store: &LoopAccess| {
        let (span, value) = (is_dense(store)?, func.operand(store.inst, 0));
        let ty = func.type_of(ctx, value);
        (ctx.bit_size(ty) == Some(8 * span.size) && !ty.is_aggregate()).then_some(())?;
        let source = if loops.is_invariant(func, this, value) {
            Source::Byte(repeated_byte(ctx, value, ty, span.size)?)
        } else {
            let load = all.accesses().iter().find(|load| value == load.inst.into())?;
            effects_on(load.inst)
                .all(|effect| effect.is_some_and(|effect| !effect.writes()))
                .then_some(())?;
            Source::Array(
                is_dense(load).filter(|from| from.stride == span.stride)?,
                func.op(load.inst).access()?.align,
            )
        };
        effects_on(store.inst)
            .all(|effect| effect.is_some_and(|effect| effect.is_empty()))
            .then_some((store.inst, span, source))
    };
    Some((
        count,
        all.accesses()
            .iter()
            .filter(|access| access.writes)
            .filter_map(examine)
            .collect(),
    ))
}

/// The byte that a value consists of.
fn repeated_byte(ctx: &Context, value: Value, ty: Type, size: u64) -> Option<Value> {
    let bits = match ctx.constant(value) {
        _ if ty == Type::I8 => return Some(value),
        Some(Constant::Zero(_)) if ty.address_space().is_none_or(|space| space == 0) => {
            return Some(ctx.int(Type::I8, 0));
        }
        Some(Constant::Float(_, bits)) => bits,
        _ => ctx.as_int(value).filter(|_| ty.is_int())?.unsigned(),
    };
    let bytes = bits.to_le_bytes();
    bytes
        .get(..size as usize)?
        .iter()
        .all(|&byte| byte == bytes[0])
        .then(|| ctx.int(Type::I8, bytes[0].into()))
}
