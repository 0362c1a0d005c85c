//! Addresses taken apart: a base, a constant offset and scaled variables; and what is known of the object behind one.
//!
//! Alias analysis, merging and every other client share this one decomposition. [`base_and_offset`] is its cheap form,
//! which stops at the first variable index; [`Address`] goes on through the arithmetic of the indices. All offsets are
//! in bytes and wrap in the pointer's index width.

mod linear;
mod object;
mod readable;

pub use linear::{Address, Extension, Term};
pub use object::{known_alignment, object_size};
pub use readable::{
    dereferenceable_bytes, dereferenceable_bytes_at, is_accessed_before, is_dereferenceable, is_dereferenceable_at,
};

use crate::ir::{CastOp, Constant, Context, Flags, Function, Op, Value};

/// The address computations followed from one pointer. Beyond them, the pointer reached counts as the base.
const MAX_STEPS: usize = 16;

/// The address `base + index * scale`.
#[derive(Clone, Copy)]
struct Step {
    base: Value,
    index: Value,
    scale: i64,
    flags: Flags,
}

/// The operation, flags and operands of an instruction or a constant expression.
#[inline(always)]
fn operation<'a>(ctx: &'a Context, func: &'a Function, value: Value) -> Option<(Op, Flags, &'a [Value])> {
    match value.as_inst() {
        Some(inst) => Some((func.op(inst), func.flags(inst), func.operands(inst))),
        None if value.is_constant() && value.as_global().is_none() => constant_operation(ctx, value),
        None => None,
    }
}

#[inline(never)]
fn constant_operation(ctx: &Context, value: Value) -> Option<(Op, Flags, &[Value])> {
    match ctx.constant(value)? {
        Constant::Expr {
            op, flags, operands, ..
        } => Some((op, flags, operands)),
        _ => None,
    }
}

/// Whether `pointer` is an instruction that derives from no other pointer, as is the case where most searches end.
#[inline(always)]
fn is_plain_root(func: &Function, pointer: Value) -> bool {
    let is_root = |inst| !matches!(func.op(inst), Op::PtrAdd { .. } | Op::Cast(_));
    pointer.as_inst().is_some_and(is_root)
}

/// How a scalar pointer is computed from another in the same address space.
#[inline(always)]
fn step(ctx: &Context, func: &Function, pointer: Value) -> Option<Step> {
    if is_plain_root(func, pointer) {
        return None;
    }
    match operation(ctx, func, pointer)? {
        (Op::PtrAdd { scale }, flags, &[base, index]) => Some(Step {
            base,
            index,
            scale: scale.into(),
            flags,
        }),
        (Op::Cast(CastOp::Bitcast), _, &[base]) if func.type_of(ctx, base).is_ptr() => Some(Step {
            base,
            index: Value::FALSE,
            scale: 0,
            flags: Flags::INBOUNDS,
        }),
        _ => None,
    }
}

/// The index width of a scalar pointer, if offsets into it fit an `i64`.
#[inline]
fn index_width(ctx: &Context, func: &Function, pointer: Value) -> Option<u32> {
    let width = ctx.layout().index_width(func.type_of(ctx, pointer).address_space()?);
    (1..=64).contains(&width).then_some(width)
}

/// The low `width` bits of `number`, read as signed.
#[inline]
pub(super) fn wrap(number: i64, width: u32) -> i64 {
    number << (64 - width) >> (64 - width)
}

/// `pointer` as another pointer plus a constant number of bytes.
#[inline]
pub fn base_and_offset(ctx: &Context, func: &Function, pointer: Value) -> (Value, i64) {
    let mut base = pointer;
    let mut offset = 0i64;
    for _ in 0..MAX_STEPS {
        let Some(step) = step(ctx, func, base) else { break };
        if !step.index.is_constant() {
            break;
        }
        let Some(index) = ctx.as_i64(step.index) else { break };
        base = step.base;
        offset = offset.wrapping_add(index.wrapping_mul(step.scale));
    }
    if base == pointer {
        return (pointer, 0);
    }
    index_width(ctx, func, pointer).map_or((pointer, 0), |width| (base, wrap(offset, width)))
}

/// The pointer from which `pointer` is derived by offsets and casts alone. It may be a phi or a select.
#[inline]
pub fn underlying_object(ctx: &Context, func: &Function, mut pointer: Value) -> Value {
    for _ in 0..MAX_STEPS {
        if is_plain_root(func, pointer) {
            break;
        }
        match operation(ctx, func, pointer) {
            Some((Op::PtrAdd { .. } | Op::Cast(CastOp::Bitcast | CastOp::AddrSpaceCast), _, &[base, ..])) => {
                pointer = base;
            }
            _ => break,
        }
    }
    pointer
}

/// `to - from` in bytes, where that is a constant.
pub fn distance(ctx: &Context, func: &Function, from: Value, to: Value) -> Option<i64> {
    // Most addresses are constant steps from one base.
    let (from_base, from_offset) = base_and_offset(ctx, func, from);
    let (to_base, to_offset) = base_and_offset(ctx, func, to);
    if from_base == to_base {
        return Some(wrap(to_offset.wrapping_sub(from_offset), index_width(ctx, func, from)?));
    }
    Address::of(ctx, func, from).distance_to(&Address::of(ctx, func, to))
}
