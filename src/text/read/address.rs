//! `getelementptr`, lowered to a chain of [`Op::PtrAdd`].
//!
//! `getelementptr inbounds %s, ptr %p, i64 %i, i32 1, i64 2` becomes one step for `%i` and one for the two constants.
//! Steps keep their order, since the flags speak of each partial sum; so every step may keep all the flags.

use smallvec::SmallVec;

use super::error::Result;
use super::parser::Parser;
use crate::ir::{Constant, Flags, Op, Opaque, OpaqueRole, Type, TypeData, Value};

/// One addition to an address.
pub(super) struct Step {
    pub op: Op,
    pub ty: Type,
    pub index: Value,
}

/// An address whose indices are being read.
pub(super) struct AddressChain {
    flags: Flags,
    /// What the last index selected, or at first the source element type.
    selected: Type,
    has_index: bool,
    /// The type of the address after `steps`.
    ty: Type,
    /// The type of the result: a vector as soon as any index is one.
    result: Type,
    /// Constant indices that are in no step yet.
    offset: i128,
    steps: SmallVec<[Step; 3]>,
}

impl AddressChain {
    pub fn new(parser: &Parser<'_, '_>, start: usize, flags: Flags, source: Type, base: Type) -> Result<Self> {
        if !parser.ctx.scalar_type(base).is_ptr() {
            return Err(parser
                .text
                .error_since(start, "the base of a `getelementptr` is a pointer or a vector of them"));
        }
        Ok(Self {
            flags,
            selected: source,
            has_index: false,
            ty: base,
            result: base,
            offset: 0,
            steps: SmallVec::new(),
        })
    }

    /// Adds the index that was read since `start`.
    pub fn index(&mut self, parser: &Parser<'_, '_>, start: usize, ty: Type, index: Value) -> Result<()> {
        let ctx = parser.ctx;
        let fault = |message| parser.text.error_since(start, message);
        if !ctx.scalar_type(ty).is_int() {
            return Err(fault("an index is an integer or a vector of them"));
        }
        if ty.is_vector() {
            let widened = ctx.with_scalar_type(ty, ctx.scalar_type(self.result));
            if self.result.is_vector() && self.result != widened {
                return Err(fault("this index has another number of lanes than the address"));
            }
            self.result = widened;
        }
        let is_first = !std::mem::replace(&mut self.has_index, true);
        if !is_first {
            self.selected = match ctx.type_data(self.selected) {
                TypeData::Array { element, .. } | TypeData::Vector { element, .. } => element,
                TypeData::Struct { fields, .. } => {
                    let lanes = ctx.constant(index).map_or(&[][..], Constant::operands);
                    let is_uniform = lanes.windows(2).all(|pair| pair[0] == pair[1]);
                    let lane = if ty.is_vector() && is_uniform {
                        ctx.constant_member(index, 0)
                    } else {
                        Some(index)
                    };
                    let field = lane
                        .and_then(|lane| ctx.as_u64(lane))
                        .filter(|&field| field < fields.len() as u64);
                    let field =
                        field.ok_or_else(|| fault("this is not the number of a field of the structure"))? as usize;
                    self.offset = self.offset.wrapping_add(ctx.field_offsets(self.selected)[field].into());
                    self.selected = fields[field];
                    return Ok(());
                }
                _ => return Err(fault("this index steps into a type that has no members")),
            };
        }
        let size = ctx.alloc_size(self.selected);
        // An index into bytes is how a step is printed, so it is read back as it stands.
        let is_step = is_first && self.selects_bytes(parser) && !{ parser.text }.eat_operand_comma();
        let op = match (size, ctx.as_int(index)) {
            (Some(size), Some(constant)) if !is_step => {
                self.offset = self.offset.wrapping_add(constant.signed().wrapping_mul(size.into()));
                return Ok(());
            }
            (Some(0), _) if !is_step => return Ok(()),
            (Some(size), _) => match u32::try_from(size) {
                Ok(scale) => Op::PtrAdd { scale },
                Err(_) => self.opaque_step(parser, format_args!("[{size} x i8]")),
            },
            (None, _) => {
                let size = scalable_size(parser, self.selected)
                    .ok_or_else(|| fault("this index steps over a type that has no size"))?;
                // A vector of any other length would be padded.
                if size.is_power_of_two() {
                    self.opaque_step(parser, format_args!("<vscale x {size} x i8>"))
                } else {
                    self.opaque_step(parser, format_args!("[{size} x <vscale x 1 x i8>]"))
                }
            }
        };
        if self.offset != 0 || (self.ty != self.result && !ty.is_vector()) {
            self.flush(parser, start)?;
        }
        self.ty = self.result;
        self.steps.push(Step { op, ty: self.ty, index });
        Ok(())
    }

    fn selects_bytes(&self, parser: &Parser<'_, '_>) -> bool {
        matches!(
            parser.ctx.type_data(self.selected),
            TypeData::Int(8) | TypeData::Array { element: Type::I8, .. }
        )
    }

    /// A step whose size is no constant of 32 bits.
    fn opaque_step(&self, parser: &Parser<'_, '_>, element: std::fmt::Arguments<'_>) -> Op {
        let spelt = |flag, word| if self.flags.contains(flag) { word } else { "" };
        let signed = if self.flags.contains(Flags::INBOUNDS) {
            "inbounds "
        } else {
            spelt(Flags::NUSW, "nusw ")
        };
        let template = format!("getelementptr {signed}{}{element}, $0, $1", spelt(Flags::NUW, "nuw "));
        Op::Opaque(Opaque {
            template: parser.ctx.string(template),
            role: OpaqueRole::Plain,
        })
    }

    fn flush(&mut self, parser: &Parser<'_, '_>, start: usize) -> Result<()> {
        let mut index_type = parser.ctx.index_type(self.ty);
        let offset = std::mem::take(&mut self.offset);
        if index_type.int_width() > Some(128) {
            index_type = Type::I128;
        }
        let mut index = parser.ctx.int(index_type, offset);
        if self.ty != self.result {
            index = parser.splat(start, parser.ctx.with_scalar_type(self.result, index_type), index)?;
        }
        self.ty = self.result;
        self.steps.push(Step {
            op: Op::PtrAdd { scale: 1 },
            ty: self.ty,
            index,
        });
        Ok(())
    }

    /// The steps, of which there is at least one, so that the instruction's name and location have a place.
    pub fn finish(&mut self, parser: &Parser<'_, '_>, start: usize) -> Result<&[Step]> {
        if self.offset != 0 || self.ty != self.result || self.steps.is_empty() {
            self.flush(parser, start)?;
        }
        Ok(&self.steps)
    }
}

/// The size in bytes of a scalable type where `vscale` is 1.
fn scalable_size(parser: &Parser<'_, '_>, ty: Type) -> Option<u32> {
    let size = match parser.ctx.type_data(ty) {
        TypeData::Vector { element, lanes, .. } => parser.ctx.alloc_size(parser.ctx.vector_type(element, lanes))?,
        TypeData::Array { element, len } => len.checked_mul(scalable_size(parser, element)?.into())?,
        _ => return None,
    };
    u32::try_from(size).ok().filter(|&size| size > 0)
}
