//! How values lie in Cranelift's registers: each as a list of lanes.
//!
//! An integer lies zero-extended in the least register that holds it, and one of over 128 bits is a lane for each
//! 64. A float that Cranelift cannot compute with lies as its bits in an integer register.

use cranelift_codegen::ir::{self as clif, types};
use smallvec::{SmallVec, smallvec};

use super::error::{Supported, unsupported};
use crate::ir::{Context, FloatKind, Type, eval};

pub(super) const POINTER: clif::Type = types::I64;

/// The most lanes that a value may have.
const LANE_BUDGET: usize = 1 << 16;

/// One lane: the register that holds it, how many of its bits count, and where it lies in memory.
#[derive(Clone, Copy)]
pub(super) struct Scalar {
    pub register: clif::Type,
    pub width: u32,
    pub offset: u64,
    /// The format of a float that lies in an integer register.
    pub soft_float: Option<FloatKind>,
}

impl Scalar {
    /// The integer of a width up to 128.
    pub fn int(width: u32) -> Self {
        let register = clif::Type::int(width.next_power_of_two().max(8) as u16).unwrap_or(types::I128);
        Self {
            width,
            ..Self::filling(register)
        }
    }

    /// The lane in which every bit of the register counts.
    pub fn filling(register: clif::Type) -> Self {
        Self {
            register,
            width: register.bits(),
            offset: 0,
            soft_float: None,
        }
    }

    pub fn of(ctx: &Context, ty: Type) -> Supported<Self> {
        if let Some(width) = ty.int_width() {
            if width > 128 {
                return unsupported(format_args!("this operation on an integer of {width} bits"));
            }
            return Ok(Self::int(width));
        }
        match ty.float_kind() {
            Some(FloatKind::Single) => Ok(Self::filling(types::F32)),
            Some(FloatKind::Double) => Ok(Self::filling(types::F64)),
            Some(FloatKind::DoubleDouble) => unsupported("the type `ppc_fp128`"),
            Some(kind) => Ok(Self {
                soft_float: Some(kind),
                ..Self::int(kind.width())
            }),
            None if ty.is_ptr() && ctx.bit_size(ty) == Some(64) => Ok(Self::filling(POINTER)),
            None => unsupported(format_args!("the type `{}`", ctx.type_name(ty))),
        }
    }

    pub fn at(self, offset: u64) -> Self {
        Self { offset, ..self }
    }

    /// Whether every bit of the register counts.
    pub fn is_full(self) -> bool {
        self.width == self.register.bits()
    }

    pub fn is_float(self) -> bool {
        self.register.is_float() || self.soft_float.is_some()
    }
}

pub(super) type Scalars = SmallVec<[Scalar; 2]>;

pub(super) struct Layout {
    pub scalars: Scalars,
    /// Whether some lanes share bytes in memory, so that their offsets mean nothing.
    pub is_packed: bool,
}

pub(super) fn is_wide_int(ty: Type) -> bool {
    ty.int_width().is_some_and(|width| width > 128)
}

pub(super) fn layout(ctx: &Context, ty: Type) -> Supported<Layout> {
    if ty.is_scalar() && !is_wide_int(ty) {
        return Ok(Layout {
            scalars: smallvec![Scalar::of(ctx, ty)?],
            is_packed: false,
        });
    }
    let Some(flat) = eval::flatten(ctx, ty) else {
        return unsupported("a value that is very large, or whose size is not fixed");
    };
    let mut scalars = Scalars::new();
    for (member, offset) in flat.scalars {
        match member.int_width() {
            Some(width @ 129..) => {
                let limb = |start: u32| Scalar::int((width - start).min(64)).at(offset + u64::from(start / 8));
                scalars.extend((0..width).step_by(64).map(limb));
            }
            _ => scalars.push(Scalar::of(ctx, member)?.at(offset)),
        }
        if scalars.len() > LANE_BUDGET {
            return unsupported("a value that is very large");
        }
    }
    Ok(Layout {
        scalars,
        is_packed: flat.packed,
    })
}
