//! Cuts a type into what registers hold, as LLVM does before it gives them out.

use std::ops::Range;

use cranelift_codegen::ir::{self as clif, types};
use smallvec::SmallVec;

use super::convention::Convention;
use crate::ir::{Attributes, Context, FloatKind, Type};
use crate::native::error::{Supported, unsupported};
use crate::native::machine::has_feature;
use crate::native::scalar::{Scalar, layout};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::native) enum Place {
    /// An index among the convention's general registers, followed by its vector registers.
    Register(u32),
    /// An offset among the stack arguments.
    Stack(u32),
    /// The x87 stack, on which the first result is at the top.
    X87,
    /// AArch64's `x8`.
    ResultRegister,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::native) enum Class {
    General,
    Vector,
    X87,
}

/// A scalar or a vector within a value. Its lanes are laid `stride` bits apart, and the bits cut into `parts`
/// registers.
#[derive(Clone)]
pub(in crate::native) struct Leaf {
    pub ty: Type,
    /// Which of the value's lanes it has.
    pub lanes: Range<usize>,
    pub stride: u32,
    pub class: Class,
    pub register: clif::Type,
    pub parts: u32,
    /// The bytes that a part takes where stack arguments are packed.
    pub packed_size: u32,
    /// Where each part is passed, once that is decided.
    pub places: SmallVec<[Place; 2]>,
    /// Whether each place holds the address of a copy of its part.
    pub is_indirect: bool,
}

pub(in crate::native) type Leaves = SmallVec<[Leaf; 1]>;

pub(super) struct Cutter<'a> {
    pub ctx: &'a Context,
    pub convention: Convention,
    /// The attributes of the function whose code is being made.
    pub compiled: &'a Attributes,
    /// Whether all callers are compiled with the callee, so that any way of passing will do.
    pub is_private: bool,
}

impl Cutter<'_> {
    pub fn leaves(&self, whole: Type) -> Supported<Leaves> {
        let mut leaves = Leaves::new();
        if whole.is_aggregate() {
            // This refuses what is too large to walk.
            layout(self.ctx, whole)?;
        }
        let mut pending = SmallVec::<[Type; 4]>::from_slice(&[whole]);
        while let Some(ty) = pending.pop() {
            let first_lane = leaves.last().map_or(0, |leaf| leaf.lanes.end);
            if ty.is_aggregate() {
                let indices = 0..self.ctx.member_count(ty).unwrap_or(0);
                pending.extend(indices.rev().filter_map(|index| self.ctx.member_type(ty, index)));
            } else if ty.is_vector() {
                self.cut_vector(ty, first_lane, &mut leaves)?;
            } else if ty != Type::VOID {
                leaves.push(self.scalar_leaf(ty, first_lane)?);
            }
        }
        Ok(leaves)
    }

    fn scalar_leaf(&self, ty: Type, first_lane: usize) -> Supported<Leaf> {
        let scalars = layout(self.ctx, ty)?.scalars;
        let Some(&first) = scalars.first() else {
            return unsupported(format_args!("an argument of type `{}`", self.ctx.type_name(ty)));
        };
        let width: u32 = scalars.iter().map(|scalar| scalar.width).sum();
        let (class, register, parts) = match ty.float_kind() {
            Some(FloatKind::Single | FloatKind::Double) => (Class::Vector, first.register, 1),
            Some(FloatKind::Half | FloatKind::BFloat) => (Class::Vector, types::F32, 1),
            Some(FloatKind::Quad) if self.convention != Convention::Win64 => (Class::Vector, types::I64X2, 1),
            Some(FloatKind::X87) if self.convention == Convention::SystemV => (Class::X87, types::I64, 2),
            Some(_) if self.is_private || self.convention == Convention::Tail => (Class::General, types::I64, 2),
            Some(kind) => return unsupported(format_args!("a `{kind}` passed by this convention")),
            None if width > 64 => (Class::General, types::I64, width.div_ceil(64)),
            None => (Class::General, first.register, 1),
        };
        Ok(Leaf {
            ty,
            lanes: first_lane..first_lane + scalars.len(),
            stride: 64,
            class,
            register,
            parts,
            packed_size: match width {
                1 | 8 | 16 => width.div_ceil(8),
                // LLVM widens any other small integer, and a callee may read its extension.
                _ => register.bytes().max(4),
            },
            places: SmallVec::new(),
            is_indirect: false,
        })
    }

    fn cut_vector(&self, ty: Type, first_lane: usize, leaves: &mut Leaves) -> Supported<()> {
        let element = self.ctx.scalar_type(ty);
        let lane = Scalar::of(self.ctx, element)?;
        let count = layout(self.ctx, ty)?.scalars.len();
        let (stride, bits) = match self.vector_shape(lane, count as u32) {
            VectorShape::Registers { stride, bits } => (stride, bits),
            VectorShape::Unknown if !self.is_private && self.convention != Convention::Tail => {
                return unsupported(format_args!(
                    "a `{}` as an argument or a result",
                    self.ctx.type_name(ty)
                ));
            }
            VectorShape::Scalars | VectorShape::Unknown => {
                for index in 0..count {
                    leaves.push(self.scalar_leaf(element, first_lane + index)?);
                }
                return Ok(());
            }
        };
        let register = if bits == 64 { types::F64 } else { types::I64X2 };
        leaves.push(Leaf {
            ty,
            lanes: first_lane..first_lane + count,
            stride,
            class: Class::Vector,
            register,
            parts: bits / register.bits(),
            packed_size: register.bytes(),
            places: SmallVec::new(),
            is_indirect: false,
        });
        Ok(())
    }

    fn vector_shape(&self, lane: Scalar, count: u32) -> VectorShape {
        let is_plain = lane.is_full() && lane.width <= 64;
        if !is_plain {
            return VectorShape::Unknown;
        }
        let bits = lane.width * count.next_power_of_two();
        let registers = |bits| VectorShape::Registers {
            stride: lane.width,
            bits,
        };
        if self.convention.is_aarch64() {
            return match bits {
                129.. if !count.is_power_of_two() => VectorShape::Unknown,
                64.. => registers(bits),
                _ if count == 1 && lane.soft_float.is_some() => VectorShape::Scalars,
                _ if count == 1 || lane.is_float() => registers(64),
                // Short vectors of integers get wider lanes, not more.
                _ if count.is_power_of_two() => VectorShape::Registers {
                    stride: 64 / count,
                    bits: 64,
                },
                _ => VectorShape::Unknown,
            };
        }
        match bits {
            _ if count == 1 => VectorShape::Scalars,
            // LLVM would pass it in AVX's registers, which Cranelift does not have.
            129.. if has_avx(self.compiled) => VectorShape::Unknown,
            128 => registers(128),
            _ if count.is_power_of_two() => registers(bits.max(128)),
            _ if lane.soft_float.is_some() => VectorShape::Unknown,
            _ => VectorShape::Scalars,
        }
    }
}

enum VectorShape {
    /// So many bits of vector registers, with the lanes `stride` bits apart.
    Registers { stride: u32, bits: u32 },
    /// Each lane is passed as if it stood alone.
    Scalars,
    /// LLVM's way is not one that we can follow.
    Unknown,
}

/// Whether a function may have AVX. Where only a processor is named, any but the oldest is taken to.
fn has_avx(attrs: &Attributes) -> bool {
    let features = attrs.pair("target-features").unwrap_or("");
    let processor = attrs.pair("target-cpu").unwrap_or("");
    let is_named = features.split(',').any(|feature| feature.starts_with("+avx"));
    let is_old = matches!(processor, "" | "x86-64" | "x86-64-v2" | "generic");
    is_named || has_feature(features, "+fma") || features.is_empty() && !is_old
}
