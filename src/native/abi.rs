//! How values lie in Cranelift's registers, and how they are passed.
//!
//! Every function has the platform's C convention. As in LLVM, an aggregate is passed as its scalars, and a vector of
//! 8 or 16 bytes in one vector register; it is for the front end to put a C structure into that form.

use cranelift_codegen::ir::{self as clif, AbiParam, ArgumentPurpose, types};
use cranelift_codegen::isa::TargetIsa;

use super::symbols::Onward;
use super::{Lowered, unsupported};
use crate::ir::{Attr, AttrSet, Context, Signature, Type, TypeAttr, eval};

pub(super) const POINTER: clif::Type = types::I64;

/// One lane: the register that holds it, how many of its bits count, and where it lies in memory.
#[derive(Clone, Copy)]
pub(super) struct Scalar {
    pub register: clif::Type,
    pub width: u32,
    pub offset: u64,
}

impl Scalar {
    /// The integer of a width up to 128.
    pub fn int(width: u32) -> Self {
        let register = clif::Type::int(width.next_power_of_two().max(8) as u16).unwrap_or(types::I128);
        Self {
            register,
            width,
            offset: 0,
        }
    }

    pub fn float(ty: Type) -> Option<Self> {
        let register = match ty {
            Type::F32 => types::F32,
            Type::F64 => types::F64,
            _ => return None,
        };
        Some(Self {
            register,
            width: register.bits(),
            offset: 0,
        })
    }

    pub fn of(ctx: &Context, ty: Type) -> Lowered<Self> {
        match (ty, ctx.bit_size(ty).unwrap_or(0) as u32) {
            _ if let Some(float) = Self::float(ty) => Ok(float),
            _ if let Some(kind) = ty.float_kind() => unsupported(format_args!("the type `{kind}`")),
            (_, width @ 1..=128) if ty.is_int() || ty.is_ptr() && width == 64 => Ok(Self::int(width)),
            (_, width) => unsupported(format_args!(
                "{} of {width} bits",
                if ty.is_ptr() { "a pointer" } else { "an integer" }
            )),
        }
    }

    /// Whether every bit of the register counts.
    pub fn is_full(self) -> bool {
        self.width == self.register.bits()
    }
}

pub(super) type Scalars = smallvec::SmallVec<[Scalar; 2]>;

/// The lanes of a type, and whether some of them share bytes in memory.
pub(super) fn layout(ctx: &Context, ty: Type) -> Lowered<(Scalars, bool)> {
    if ty.is_scalar() {
        return Ok((smallvec::smallvec![Scalar::of(ctx, ty)?], false));
    }
    let Some(flat) = eval::flatten(ctx, ty) else {
        return unsupported("a value that is very large, or whose size is not fixed");
    };
    let scalars = flat.scalars.into_iter().map(|(ty, offset)| {
        Ok(Scalar {
            offset,
            ..Scalar::of(ctx, ty)?
        })
    });
    Ok((scalars.collect::<Lowered<_>>()?, flat.packed))
}

/// The one register in which a vector is passed, if there is one.
pub(super) fn vector_register(ctx: &Context, ty: Type) -> Option<clif::Type> {
    let has_whole_bytes = ty.is_vector() && ctx.bit_size(ctx.scalar_type(ty))? % 8 == 0;
    match ctx.bit_size(ty).filter(|_| has_whole_bytes)? {
        64 => Some(types::F64),
        128 => Some(types::I64X2),
        _ => None,
    }
}

/// The types that a value is passed as: itself, or the members of a small structure that holds vectors.
pub(super) fn parts(ctx: &Context, ty: Type) -> smallvec::SmallVec<[Type; 2]> {
    let members = || (0..ctx.member_count(ty).unwrap_or(0).min(5)).filter_map(|index| ctx.member_type(ty, index));
    if ty.is_aggregate() && members().count() < 5 && members().any(Type::is_vector) {
        members().collect()
    } else {
        smallvec::smallvec![ty]
    }
}

pub(super) fn is_x86_64(isa: &dyn TargetIsa) -> bool {
    isa.name() == "x64"
}

/// Where a callee on x86-64 finds the last of these arguments, which is a pointer. None if an argument takes more than
/// one place.
pub(super) fn place_of_last(params: &[AbiParam]) -> Option<Onward> {
    const GENERAL: [u8; 6] = [7, 6, 2, 1, 8, 9];
    const VECTOR_COUNT: usize = 8;
    if params
        .iter()
        .any(|param| param.value_type.bits() > 64 || param.purpose != ArgumentPurpose::Normal)
    {
        return None;
    }
    let ints = params.iter().filter(|param| param.value_type.is_int()).count();
    let spilled = ints.saturating_sub(GENERAL.len()) + (params.len() - ints).saturating_sub(VECTOR_COUNT);
    Some(
        GENERAL
            .get(ints - 1)
            .map_or(Onward::Stack(8 * spilled as u32), |&number| Onward::Register(number)),
    )
}

pub(super) struct Abi {
    pub signature: clif::Signature,
    /// The position, size and alignment of each `byval` argument that the callee must copy for itself.
    pub copies: Vec<(usize, u64, u64)>,
}

impl Abi {
    /// `args` are the types of all the arguments, the variadic ones included.
    pub fn new(ctx: &Context, isa: &dyn TargetIsa, signature: Signature, args: &[Type]) -> Lowered<Self> {
        let (data, ret) = (ctx.signature(signature), ctx.signature_types(signature).0);
        let mut abi = Self {
            signature: clif::Signature::new(isa.default_call_conv()),
            copies: Vec::new(),
        };
        abi.signature.returns = registers(ctx, ret, data.ret_attrs)?;
        for (position, &ty) in args.iter().enumerate() {
            let attrs = ctx.attrs(data.param(position));
            let mut params = registers(ctx, ty, data.param(position))?;
            if let (Some(copied), [param]) = (attrs.typed(TypeAttr::ByVal), &mut params[..]) {
                let (size, align) = (
                    ctx.alloc_size(copied).unwrap_or(0),
                    attrs.align().unwrap_or(ctx.align_of(copied)).bytes(),
                );
                let Ok(rounded @ ..0x1000_0000) = u32::try_from(size.next_multiple_of(8)) else {
                    return unsupported("a `byval` argument this large");
                };
                let is_on_stack =
                    isa.default_call_conv() == cranelift_codegen::isa::CallConv::SystemV && is_x86_64(isa);
                if is_on_stack {
                    param.purpose = ArgumentPurpose::StructArgument(rounded);
                }
                if !is_on_stack || align > 8 {
                    abi.copies.push((position, size, align));
                }
            } else if let (Some(_), [param], Type::VOID, 0) =
                (attrs.typed(TypeAttr::StructRet), &mut params[..], ret, position)
            {
                param.purpose = ArgumentPurpose::StructReturn;
            }
            abi.signature.params.extend(params);
        }
        Ok(abi)
    }
}

fn registers(ctx: &Context, ty: Type, attrs: AttrSet) -> Lowered<Vec<AbiParam>> {
    let mut params = Vec::new();
    for part in parts(ctx, ty) {
        match vector_register(ctx, part) {
            Some(register) => params.push(AbiParam::new(register)),
            None => params.extend(
                layout(ctx, part)?
                    .0
                    .iter()
                    .map(|scalar| match AbiParam::new(scalar.register) {
                        param if !ty.is_int() || scalar.register.bits() >= 64 => param,
                        param if ctx.attrs(attrs).has(Attr::SignExt) => param.sext(),
                        param if ctx.attrs(attrs).has(Attr::ZeroExt) => param.uext(),
                        param => param,
                    }),
            ),
        }
    }
    Ok(params)
}
