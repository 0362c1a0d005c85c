//! Regroups bits: the one mechanism behind bit casts, casts of wide integers, and the packing of arguments.

use cranelift_codegen::ir::{self as clif, InstBuilder, MemFlagsData};
use smallvec::SmallVec;

use super::state::{Emitter, Lanes};
use crate::ir::Type;
use crate::native::error::Supported;
use crate::native::scalar::Scalar;

/// A lane as a part of a string of bits.
#[derive(Clone, Copy)]
pub(super) struct Field {
    pub value: clif::Value,
    pub scalar: Scalar,
    pub start: u32,
}

impl Field {
    fn end(&self) -> u32 {
        self.start + self.scalar.width
    }
}

pub(super) type Fields = SmallVec<[Field; 2]>;

impl Emitter<'_> {
    /// The same bits in a register of the same size.
    pub fn reinterpret(&mut self, value: clif::Value, register: clif::Type) -> clif::Value {
        if self.register_of(value) == register {
            return value;
        }
        let flags = MemFlagsData::new().with_endianness(clif::Endianness::Little);
        self.out.ins().bitcast(register, flags, value)
    }

    /// The lane of `fields`, which are in order, that begins at the bit `start`. Bits that no field has are zero.
    pub fn slice_bits(&mut self, fields: &[Field], start: u32, to: Scalar) -> clif::Value {
        let end = start + to.width;
        let first = fields.partition_point(|field| field.end() <= start);
        let overlapping = &fields[first..fields.partition_point(|field| field.start < end)];
        if let [only] = overlapping
            && only.start == start
            && only.scalar.width == to.width
        {
            return self.reinterpret(only.value, to.register);
        }
        let register = to.register.as_int();
        let mut joined = None;
        for field in overlapping {
            let from = Scalar::int(field.scalar.width);
            let bits = self.reinterpret(field.value, from.register);
            let bits = self.shift_right(bits, start.saturating_sub(field.start), false);
            let bits = self.extend(bits, from, register, false);
            let bits = self.shift_left(bits, field.start.saturating_sub(start));
            joined = Some(joined.map_or(bits, |joined| self.out.ins().bor(joined, bits)));
        }
        let mut joined = joined.unwrap_or_else(|| self.number(register, 0));
        if overlapping.last().is_some_and(|last| last.end() > end) {
            joined = self.clear_high_bits(joined, Scalar::int(to.width));
        }
        self.reinterpret(joined, to.register)
    }

    /// The bits of a value as a value of another type, cut off or extended with zeros.
    pub fn regroup(&mut self, from: Type, lanes: &[clif::Value], to: Type) -> Supported<Lanes> {
        let mut fields = Fields::new();
        for (scalar, &value) in self.scalars(from)?.into_iter().zip(lanes) {
            let start = fields.last().map_or(0, Field::end);
            fields.push(Field { value, scalar, start });
        }
        let mut start = 0;
        let mut regrouped = Lanes::new();
        for scalar in self.scalars(to)? {
            regrouped.push(self.slice_bits(&fields, start, scalar));
            start += scalar.width;
        }
        Ok(regrouped)
    }
}
