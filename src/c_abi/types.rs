//! C's types, and where their parts lie. Both machines lay them out alike.

use super::passing::Machine;
use crate::ir::builder::FunctionBuilder;
use crate::ir::{Align, Context, FloatKind, MAX_NESTING, Type, Value};

/// The greatest size of a type, which keeps sums of sizes from overflowing.
const MAX_SIZE: u64 = 1 << 32;

/// A type of C. An enumeration is its integer, and a run of bit-fields is the integers that hold it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum CType {
    /// `void`, only as a result.
    Void,
    /// `bool`.
    Bool,
    /// `int8_t`. Plain `char` is this on x86-64, and [`Self::U8`] on AArch64.
    I8,
    /// `uint8_t`.
    U8,
    /// `short`.
    I16,
    /// `unsigned short`.
    U16,
    /// `int`.
    I32,
    /// `unsigned`.
    U32,
    /// `long`.
    I64,
    /// `unsigned long`, and `size_t`.
    U64,
    /// `__int128`, signed or not.
    I128,
    /// `float`.
    Float,
    /// `double`.
    Double,
    /// `long double`: `x86_fp80` on x86-64, and `fp128` on AArch64.
    LongDouble,
    /// Any pointer.
    Pointer,
    /// `_Complex` of a float type.
    Complex(Box<CType>),
    /// A vector of 16 bytes, such as `__m128` or `float32x4_t`, by the type of its lanes.
    Vector(Box<CType>),
    /// An array of this many elements, only as a field.
    Array(Box<CType>, u64),
    /// A structure or a union.
    Record(Record),
}

/// The fields of a structure or a union.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Record {
    /// The fields, in order.
    pub fields: Vec<CType>,
    /// Whether they all start at offset 0.
    pub is_union: bool,
    /// `__attribute__((packed))`.
    pub is_packed: bool,
    /// `__attribute__((aligned(N)))` on the whole, which can only raise its alignment.
    pub align: Align,
}

impl Record {
    fn new(fields: impl IntoIterator<Item = CType>, is_union: bool) -> Self {
        Self {
            fields: fields.into_iter().collect(),
            is_union,
            is_packed: false,
            align: Align::ONE,
        }
    }

    /// The alignment that its fields give it.
    pub(super) fn natural_align(&self) -> Align {
        self.fields
            .iter()
            .map(|field| self.field_align(field))
            .max()
            .unwrap_or(Align::ONE)
    }

    fn field_align(&self, field: &CType) -> Align {
        if self.is_packed { Align::ONE } else { field.align() }
    }

    /// The offset of each field, and the end of the one that ends last.
    fn lay_out(&self) -> (Vec<u64>, u64) {
        let mut offsets = Vec::new();
        let mut end = 0;
        for field in &self.fields {
            let offset = if self.is_union {
                0
            } else {
                self.field_align(field).round_up(end)
            };
            offsets.push(offset);
            end = end.max(offset + field.size()).min(MAX_SIZE);
        }
        (offsets, end)
    }
}

impl CType {
    /// A structure.
    pub fn structure(fields: impl IntoIterator<Item = CType>) -> Self {
        Self::Record(Record::new(fields, false))
    }

    /// A union.
    pub fn union(fields: impl IntoIterator<Item = CType>) -> Self {
        Self::Record(Record::new(fields, true))
    }

    /// An array.
    pub fn array(element: CType, len: u64) -> Self {
        Self::Array(Box::new(element), len)
    }

    /// This structure or union with no padding. Any other type is unchanged.
    pub fn packed(mut self) -> Self {
        if let Self::Record(record) = &mut self {
            record.is_packed = true;
        }
        self
    }

    /// This structure or union with at least this alignment. Any other type is unchanged.
    pub fn aligned(mut self, align: Align) -> Self {
        if let Self::Record(record) = &mut self {
            record.align = align;
        }
        self
    }

    /// `sizeof`.
    pub fn size(&self) -> u64 {
        match self {
            Self::Void => 0,
            Self::Bool | Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::I32 | Self::U32 | Self::Float => 4,
            Self::I64 | Self::U64 | Self::Double | Self::Pointer => 8,
            Self::I128 | Self::LongDouble | Self::Vector(_) => 16,
            Self::Complex(part) => 2 * part.size(),
            Self::Array(element, len) => element.size().saturating_mul(*len).min(MAX_SIZE),
            Self::Record(record) => {
                let (_, end) = record.lay_out();
                self.align().round_up(end)
            }
        }
    }

    /// `alignof`.
    pub fn align(&self) -> Align {
        match self {
            Self::Complex(part) | Self::Array(part, _) => part.align(),
            Self::Record(record) => record.natural_align().max(record.align),
            scalar => Align::new(scalar.size()).unwrap_or(Align::ONE),
        }
    }

    /// `offsetof` each field of a structure or a union; nothing for any other type.
    pub fn field_offsets(&self) -> Vec<u64> {
        let Self::Record(record) = self else { return Vec::new() };
        let (offsets, _) = record.lay_out();
        offsets
    }

    /// Whether a front end holds it by its address: a structure, a union, an array or a complex number.
    pub fn is_aggregate(&self) -> bool {
        matches!(self, Self::Complex(_) | Self::Array(..) | Self::Record(_))
    }

    /// The address of a new stack slot with this type's size and alignment.
    #[track_caller]
    pub fn slot(&self, b: &mut FunctionBuilder<'_>) -> Value {
        b.aligned_slot(b.ctx().array_type(Type::I8, self.size()), self.align())
    }

    /// The type of a value of this type, on the module's machine; `ptr` for an aggregate.
    pub fn value_type(&self, ctx: &Context) -> Type {
        match self {
            Self::Void => Type::VOID,
            Self::Bool => Type::I1,
            Self::Float => Type::F32,
            Self::Double => Type::F64,
            Self::LongDouble if Machine::of(&ctx.triple) == Some(Machine::X86_64) => Type::float(FloatKind::X87),
            Self::LongDouble => Type::float(FloatKind::Quad),
            Self::Vector(lane) => ctx.vector_type(lane.value_type(ctx), (16 / lane.size().max(1)) as u32),
            Self::Pointer | Self::Complex(_) | Self::Array(..) | Self::Record(_) => Type::PTR,
            integer => Type::int(8 * integer.size() as u32),
        }
    }

    pub(super) fn is_float(&self) -> bool {
        matches!(self, Self::Float | Self::Double | Self::LongDouble)
    }

    /// For an integer narrower than `int`, whether it is signed.
    pub(super) fn narrow_sign(&self) -> Option<bool> {
        match self {
            Self::I8 | Self::I16 => Some(true),
            Self::Bool | Self::U8 | Self::U16 => Some(false),
            _ => None,
        }
    }

    /// What it becomes as an argument for `...`.
    pub(super) fn promoted(&self) -> Self {
        match self {
            Self::Float => Self::Double,
            narrow if narrow.narrow_sign().is_some() => Self::I32,
            other => other.clone(),
        }
    }

    /// The parts of an aggregate that have a size, each after its offset. Ask only of small types.
    pub(super) fn parts(&self) -> Vec<(u64, &CType)> {
        let mut parts: Vec<_> = match self {
            Self::Complex(part) => vec![(0, &**part), (part.size(), &**part)],
            Self::Array(element, len) if element.size() > 0 => {
                (0..*len).map(|index| (index * element.size(), &**element)).collect()
            }
            Self::Record(record) => self.field_offsets().into_iter().zip(&record.fields).collect(),
            _ => Vec::new(),
        };
        parts.retain(|(_, part)| part.size() > 0);
        parts
    }
}

/// Checks that C has a function of these types.
pub(super) fn check_signature(result: &CType, params: &[CType]) -> Result<(), String> {
    let result = Some(result).filter(|&result| *result != CType::Void);
    for ty in params.iter().chain(result) {
        if matches!(ty, CType::Array(..)) {
            return Err("C passes no array by value: pass a pointer, or a structure that holds it".to_owned());
        }
        check_parts(ty)?;
        if ty.size() >= MAX_SIZE {
            return Err("a type of 4 GiB or more cannot be passed".to_owned());
        }
    }
    Ok(())
}

/// Checks a type's parts, and that it is shallow enough for all else to recurse on it.
fn check_parts(root: &CType) -> Result<(), String> {
    let mut pending = vec![(root, 0)];
    while let Some((ty, depth)) = pending.pop() {
        let fault = match ty {
            _ if depth > MAX_NESTING => "this type is nested too deeply",
            CType::Void => "only a result can be `void`",
            CType::Complex(part) if !part.is_float() => "a complex number is made of floats",
            CType::Vector(lane)
                if lane.is_aggregate()
                    || !(1..=8).contains(&lane.size())
                    || matches!(**lane, CType::Bool | CType::Pointer) =>
            {
                "a vector is made of integers or floats of at most 8 bytes"
            }
            CType::Array(_, 0) => "compilers disagree on how an array of no elements is passed; leave the field out",
            CType::Array(element, _) => {
                pending.push((element, depth + 1));
                continue;
            }
            CType::Record(record) => {
                pending.extend(record.fields.iter().map(|field| (field, depth + 1)));
                continue;
            }
            _ => continue,
        };
        return Err(fault.to_owned());
    }
    Ok(())
}
