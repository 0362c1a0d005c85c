//! The standard convention for AArch64.
//!
//! The back end counts the registers. It gives an array consecutive ones or none, which is what an aggregate needs.

use super::CType;
use super::passing::{Passing, Piece};
use crate::ir::{Context, Type};

/// The most bytes that travel in integer registers.
const MAX_IN_REGISTERS: u64 = 16;
/// The most members of an aggregate that travels in vector registers.
const MAX_MEMBERS: u64 = 4;

/// How the result and each argument travel.
pub(super) fn classify(ctx: &Context, result: &CType, params: &[CType]) -> (Passing, Vec<Passing>) {
    let params = params.iter().map(|param| classify_one(ctx, param, false));
    (classify_one(ctx, result, true), params.collect())
}

fn classify_one(ctx: &Context, ty: &CType, is_result: bool) -> Passing {
    let size = ty.size();
    if size == 0 {
        return Passing::Nothing;
    }
    if !ty.is_aggregate() {
        return Passing::Scalar {
            ty: ty.value_type(ctx),
            extension: None,
        };
    }
    // For an argument, an alignment that was asked for on the whole aggregate does not count.
    let align = match ty {
        CType::Record(record) if !is_result => record.natural_align(),
        _ => ty.align(),
    };
    let is_wide = align.bytes() >= 16;
    if let Some(member) = homogeneous_member(ty) {
        let count = size / member.size();
        let piece = |index| Piece {
            offset: index * member.size(),
            ty: member.value_type(ctx),
        };
        if is_result {
            return Passing::pieces((0..count).map(piece).collect());
        }
        return Passing::Pieces {
            pieces: vec![Piece {
                offset: 0,
                ty: ctx.array_type(member.value_type(ctx), count),
            }],
            stack_align: Some(if is_wide { 16 } else { 8 }),
        };
    }
    if size > MAX_IN_REGISTERS {
        return Passing::Reference;
    }
    let word = if !is_result && is_all_pointers(ty) {
        Type::PTR
    } else {
        Type::I64
    };
    Passing::whole(match size {
        ..=8 if is_result => Type::int(8 * size as u32),
        _ if is_wide => Type::I128,
        ..=8 => word,
        _ => ctx.array_type(word, 2),
    })
}

/// The one float or vector type that an aggregate holds up to four of, with no padding.
fn homogeneous_member(ty: &CType) -> Option<&CType> {
    if ty.size() > MAX_MEMBERS * 16 {
        return None;
    }
    uniform_member(ty).filter(|member| ty.size() / member.size() <= MAX_MEMBERS)
}

fn uniform_member(ty: &CType) -> Option<&CType> {
    if !ty.is_aggregate() {
        return (ty.is_float() || matches!(ty, CType::Vector(_))).then_some(ty);
    }
    let parts = ty.parts();
    let members: Vec<&CType> = parts
        .iter()
        .map(|(_, part)| uniform_member(part))
        .collect::<Option<_>>()?;
    let first = *members.first()?;
    // Vectors of one size are alike, whatever their lanes.
    let is_alike = |other: &&CType| *other == first || matches!((first, other), (CType::Vector(_), CType::Vector(_)));
    let sizes = parts.iter().map(|(_, part)| part.size());
    let filled = match ty {
        CType::Record(record) if record.is_union => sizes.max().unwrap_or(0),
        _ => sizes.sum(),
    };
    (members.iter().all(is_alike) && filled == ty.size()).then_some(first)
}

/// Whether it is made of pointers alone. Passing those as pointers keeps what is known of them.
fn is_all_pointers(ty: &CType) -> bool {
    *ty == CType::Pointer || ty.is_aggregate() && ty.parts().iter().all(|(_, part)| is_all_pointers(part))
}
