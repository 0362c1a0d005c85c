//! The System V convention for x86-64.
//!
//! Each 8 bytes of a small aggregate get a class from the fields in them, and the class names a kind of register. An
//! argument goes wholly in registers or wholly on the stack. For a structure the pieces have the types that clang
//! picks, so that a call matches a definition that clang compiled, and can be inlined once the two are linked.

use super::CType;
use super::passing::{Passing, Piece};
use crate::ir::{Align, Attr, Context, Type};

const WORD: u64 = 8;
const INTEGER_REGISTERS: usize = 6;
const VECTOR_REGISTERS: usize = 8;

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Padding,
    Integer,
    Sse,
    /// The upper half of the vector register before it.
    SseUp,
    X87,
    /// The upper half of a `long double`.
    X87Up,
    Memory,
}

type Classes = [Class; 2];

const IN_MEMORY: Classes = [Class::Memory; 2];

fn merge(first: Class, second: Class) -> Class {
    use Class::*;
    match (first, second) {
        _ if first == second => first,
        (Padding, other) | (other, Padding) => other,
        (Memory, _) | (_, Memory) => Memory,
        (Integer, _) | (_, Integer) => Integer,
        (X87 | X87Up, _) | (_, X87 | X87Up) => Memory,
        _ => Sse,
    }
}

/// The classes of the two words of an argument, for the part of it that is a `ty` at `offset`.
fn classes(ty: &CType, offset: u64) -> Classes {
    use Class::*;
    if offset + ty.size() > 2 * WORD {
        return IN_MEMORY;
    }
    if !ty.is_aggregate() {
        let in_own_word = |class| {
            if offset < WORD {
                [class, Padding]
            } else {
                [Padding, class]
            }
        };
        return match ty {
            _ if !offset.is_multiple_of(ty.align().bytes()) => IN_MEMORY,
            CType::I128 => [Integer, Integer],
            CType::LongDouble => [X87, X87Up],
            CType::Vector(_) => [Sse, SseUp],
            CType::Float | CType::Double => in_own_word(Sse),
            _ => in_own_word(Integer),
        };
    }
    let mut merged = [Padding; 2];
    for (at, part) in ty.parts() {
        let [low, high] = classes(part, offset + at);
        merged = [merge(merged[0], low), merge(merged[1], high)];
    }
    match merged {
        [Memory, _] | [_, Memory] => IN_MEMORY,
        [low, X87Up] if low != X87 => IN_MEMORY,
        [low, SseUp] if low != Sse => [low, Sse],
        _ => merged,
    }
}

/// How the result and each argument travel.
pub(super) fn classify(ctx: &Context, result: &CType, params: &[CType]) -> (Passing, Vec<Passing>) {
    let result = classify_result(ctx, result);
    let mut free = Registers {
        integer: INTEGER_REGISTERS - usize::from(result == Passing::Reference),
        vector: VECTOR_REGISTERS,
    };
    let params = params.iter().map(|param| classify_param(ctx, param, &mut free));
    (result, params.collect())
}

struct Registers {
    integer: usize,
    vector: usize,
}

impl Registers {
    /// Takes the registers for an argument, if there are enough for all of it.
    fn take(&mut self, classes: Classes) -> bool {
        let count = |wanted| classes.iter().filter(|&&class| class == wanted).count();
        let (integer, vector) = (count(Class::Integer), count(Class::Sse));
        if matches!(classes[0], Class::Memory | Class::X87) || integer > self.integer || vector > self.vector {
            return false;
        }
        self.integer -= integer;
        self.vector -= vector;
        true
    }
}

fn classify_result(ctx: &Context, ty: &CType) -> Passing {
    let x87 = |offset| Piece {
        offset,
        ty: CType::LongDouble.value_type(ctx),
    };
    match ty {
        _ if ty.size() == 0 => Passing::Nothing,
        _ if !ty.is_aggregate() => scalar(ctx, ty),
        CType::Complex(part) if **part == CType::LongDouble => Passing::pieces(vec![x87(0), x87(part.size())]),
        _ => match classes(ty, 0) {
            IN_MEMORY => Passing::Reference,
            [Class::X87, _] => Passing::pieces(vec![x87(0)]),
            classes => in_registers(ctx, ty, classes),
        },
    }
}

fn classify_param(ctx: &Context, ty: &CType, free: &mut Registers) -> Passing {
    if ty.size() == 0 {
        return Passing::Nothing;
    }
    let classes = classes(ty, 0);
    let has_registers = free.take(classes);
    if !ty.is_aggregate() {
        // The back end puts a scalar on the stack by itself.
        return scalar(ctx, ty);
    }
    if has_registers {
        return in_registers(ctx, ty, classes);
    }
    if free.integer == 0 && ty.size() <= WORD {
        return Passing::whole(Type::int(8 * ty.size() as u32));
    }
    Passing::Stack(ty.align().max(Align::of_offset(WORD)))
}

fn scalar(ctx: &Context, ty: &CType) -> Passing {
    let extension = ty
        .narrow_sign()
        .map(|signed| if signed { Attr::SignExt } else { Attr::ZeroExt });
    Passing::Scalar {
        ty: ty.value_type(ctx),
        extension,
    }
}

fn in_registers(ctx: &Context, ty: &CType, classes: Classes) -> Passing {
    let leaves = leaves(ty);
    if classes == [Class::Sse, Class::SseUp] {
        let only_vector = leaves
            .iter()
            .map(|leaf| leaf.ty)
            .find(|ty| matches!(ty, CType::Vector(_)));
        return Passing::whole(only_vector.map_or(ctx.vector_type(Type::F64, 2), |vector| vector.value_type(ctx)));
    }
    if let [Leaf { ty: CType::I128, .. }] = leaves[..] {
        return Passing::whole(Type::I128);
    }
    let mut pieces = Vec::new();
    for (offset, class) in [0, WORD].into_iter().zip(classes) {
        let overlaps = |leaf: &&Leaf<'_>| leaf.offset < offset + WORD && leaf.offset + leaf.ty.size() > offset;
        let inside: Vec<Leaf<'_>> = leaves.iter().filter(overlaps).copied().collect();
        let ty = match class {
            Class::Integer => integer_piece(ctx, &inside, offset, ty.size()),
            Class::Sse => float_piece(ctx, &inside, offset),
            _ => continue,
        };
        pieces.push(Piece { offset, ty });
    }
    // A pair of results is also a structure, whose second field must lie at the second word.
    if let [low, high] = &mut pieces[..]
        && ctx.member_offset(ctx.struct_type(&[low.ty, high.ty]), 1) != Some(WORD)
    {
        low.ty = if low.ty.is_int() { Type::I64 } else { Type::F64 };
    }
    Passing::pieces(pieces)
}

/// A scalar within an aggregate.
#[derive(Clone, Copy)]
struct Leaf<'a> {
    offset: u64,
    ty: &'a CType,
}

fn leaves(ty: &CType) -> Vec<Leaf<'_>> {
    if !ty.is_aggregate() {
        return vec![Leaf { offset: 0, ty }];
    }
    let mut all = Vec::new();
    for (at, part) in ty.parts() {
        all.extend(leaves(part).into_iter().map(|leaf| Leaf {
            offset: at + leaf.offset,
            ..leaf
        }));
    }
    all
}

fn integer_piece(ctx: &Context, inside: &[Leaf<'_>], offset: u64, size: u64) -> Type {
    match inside {
        [only] if only.offset == offset && *only.ty == CType::Bool => Type::I8,
        [only] if only.offset == offset && only.ty.size() <= WORD => only.ty.value_type(ctx),
        _ => Type::int(8 * (size - offset).min(WORD) as u32),
    }
}

fn float_piece(ctx: &Context, inside: &[Leaf<'_>], offset: u64) -> Type {
    if inside.iter().any(|leaf| *leaf.ty != CType::Float) {
        Type::F64
    } else if inside.iter().all(|leaf| leaf.offset == offset) {
        Type::F32
    } else {
        ctx.vector_type(Type::F32, 2)
    }
}
