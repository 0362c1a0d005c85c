//! Where things lie in memory: the data layout string, and the sizes, alignments and offsets that follow from it.

use super::{Context, Type, TypeData};

/// An alignment in bytes: a power of two up to 2^32.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Align(u8);

impl Align {
    /// No alignment at all.
    pub const ONE: Self = Self(0);
    /// The greatest alignment.
    pub const MAX: Self = Self(32);

    /// The alignment of `bytes`, if that is one.
    pub fn new(bytes: u64) -> Option<Self> {
        (bytes.is_power_of_two() && bytes <= Self::MAX.bytes()).then(|| Self::of_offset(bytes))
    }

    /// The greatest alignment that divides `offset`.
    #[inline]
    pub fn of_offset(offset: u64) -> Self {
        Self(offset.trailing_zeros().min(32) as u8)
    }

    /// What is left of this alignment `offset` bytes further on.
    #[inline]
    pub fn at_offset(self, offset: u64) -> Self {
        self.min(Self::of_offset(offset))
    }

    /// The alignment in bytes.
    #[inline]
    pub const fn bytes(self) -> u64 {
        1 << self.0
    }

    /// The next multiple of this alignment, saturating.
    pub fn round_up(self, size: u64) -> u64 {
        size.checked_next_multiple_of(self.bytes()).unwrap_or(u64::MAX)
    }

    fn natural(bytes: u64) -> Self {
        Self::of_offset(bytes.checked_next_power_of_two().unwrap_or(0))
    }
}

/// A part of a data layout string that makes no sense.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{0}` is not a valid part of a data layout")]
pub struct LayoutError(pub String);

#[derive(Clone, Copy, Debug)]
struct PointerLayout {
    space: u32,
    width: u32,
    index_width: u32,
    align: Align,
}

/// A machine's byte order, pointer sizes and alignments, from LLVM's `target datalayout` string.
#[derive(Clone, Debug)]
pub struct DataLayout {
    text: String,
    big_endian: bool,
    // In each list a later entry overrides an earlier one.
    pointers: Vec<PointerLayout>,
    ints: Vec<(u32, Align)>,
    floats: Vec<(u32, Align)>,
    vectors: Vec<(u32, Align)>,
    aggregate: Align,
    native_widths: Vec<u32>,
    non_integral: Vec<u32>,
    stack_align: Option<Align>,
    alloca_space: u32,
    program_space: u32,
    global_space: u32,
}

impl Default for DataLayout {
    fn default() -> Self {
        let natural = |widths: &[u32]| {
            widths
                .iter()
                .map(|&w| (w, Align::natural((w / 8).into())))
                .collect::<Vec<_>>()
        };
        Self {
            text: String::new(),
            big_endian: false,
            pointers: vec![PointerLayout {
                space: 0,
                width: 64,
                index_width: 64,
                align: Align(3),
            }],
            ints: [natural(&[8, 16, 32]), vec![(64, Align(2))]].concat(),
            floats: Vec::new(),
            vectors: Vec::new(),
            aggregate: Align::ONE,
            native_widths: Vec::new(),
            non_integral: Vec::new(),
            stack_align: None,
            alloca_space: 0,
            program_space: 0,
            global_space: 0,
        }
    }
}

impl DataLayout {
    /// Reads a layout string such as `e-m:e-i64:64-n8:16:32:64-S128`.
    pub fn parse(text: &str) -> Result<Self, LayoutError> {
        let mut layout = Self {
            text: text.to_owned(),
            ..Self::default()
        };
        for part in text.split('-').filter(|_| !text.is_empty()) {
            layout.apply(part).ok_or_else(|| LayoutError(part.to_owned()))?;
        }
        Ok(layout)
    }

    fn apply(&mut self, part: &str) -> Option<()> {
        if part.starts_with("m:") || part.starts_with('F') {
            return Some(());
        }
        let (key, rest) = part.split_at(part.find(|c: char| !c.is_ascii_alphabetic()).unwrap_or(part.len()));
        let number = |text: &str| {
            if text.is_empty() {
                Some(0)
            } else {
                text.parse().ok().filter(|&n| n < 1 << 24)
            }
        };
        let numbers: Vec<u32> = rest.split(':').map(number).collect::<Option<_>>()?;
        let align = |at: usize| numbers.get(at).and_then(|&bits| Align::new((bits / 8).max(1).into()));
        match key {
            "e" | "E" => self.big_endian = key == "E",
            "i" => self.ints.push((numbers[0], align(1)?)),
            "f" => self.floats.push((numbers[0], align(1)?)),
            "v" => self.vectors.push((numbers[0], align(1)?)),
            "a" => self.aggregate = align(1)?,
            "n" => self.native_widths = numbers,
            "ni" => self.non_integral.extend(&numbers[1..]),
            "S" => self.stack_align = align(0).filter(|_| numbers[0] != 0),
            "A" => self.alloca_space = numbers[0],
            "P" => self.program_space = numbers[0],
            "G" => self.global_space = numbers[0],
            "s" => {}
            _ if key.starts_with('p') => {
                let width = *numbers
                    .get(1)
                    .filter(|width| (1..=Type::MAX_INT_WIDTH).contains(width))?;
                let index_width = *numbers
                    .get(4)
                    .or(Some(&width))
                    .filter(|index| (1..=width).contains(index))?;
                self.pointers.push(PointerLayout {
                    space: numbers[0],
                    width,
                    index_width,
                    align: align(2)?,
                });
                if key != "p" {
                    self.non_integral.push(numbers[0]);
                }
            }
            _ => return None,
        }
        Some(())
    }

    /// The string that this layout was read from; empty for the default.
    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// Whether the most significant byte of a number has the lowest address.
    pub fn is_big_endian(&self) -> bool {
        self.big_endian
    }

    #[inline]
    fn pointer(&self, space: u32) -> &PointerLayout {
        let find = |space| self.pointers.iter().rfind(|pointer| pointer.space == space);
        find(space).or_else(|| find(0)).unwrap_or(&self.pointers[0])
    }

    /// The size of a pointer, in bits.
    #[inline]
    pub fn pointer_width(&self, address_space: u32) -> u32 {
        self.pointer(address_space).width
    }

    /// The width in which offsets from a pointer wrap.
    #[inline]
    pub fn index_width(&self, address_space: u32) -> u32 {
        self.pointer(address_space).index_width
    }

    /// Whether pointers of this address space have a stable value as integers.
    pub fn is_integral(&self, address_space: u32) -> bool {
        !self.non_integral.contains(&address_space)
    }

    /// The integer widths that the machine's registers have.
    pub fn native_widths(&self) -> &[u32] {
        &self.native_widths
    }

    /// The alignment that the stack has without realigning it.
    pub fn stack_align(&self) -> Option<Align> {
        self.stack_align
    }

    /// The address space of stack slots.
    pub fn alloca_space(&self) -> u32 {
        self.alloca_space
    }

    /// The address space of functions.
    pub fn program_space(&self) -> u32 {
        self.program_space
    }

    /// The address space of the globals that passes make.
    pub fn global_space(&self) -> u32 {
        self.global_space
    }

    /// An integer is aligned as the narrowest listed width that holds it, or else as the widest.
    fn int_align(&self, width: u32) -> Align {
        let holding = self
            .ints
            .iter()
            .rev()
            .filter(|&&(listed, _)| listed >= width)
            .min_by_key(|(listed, _)| listed);
        holding
            .or_else(|| self.ints.iter().max_by_key(|(listed, _)| listed))
            .map_or(Align::ONE, |&(_, align)| align)
    }
}

fn listed_or_natural(list: &[(u32, Align)], bits: u64) -> Align {
    let listed = list.iter().rfind(|&&(width, _)| u64::from(width) == bits);
    listed.map_or_else(|| Align::natural(bits.div_ceil(8)), |&(_, align)| align)
}

/// The layout of an interned type, worked out once.
#[derive(Clone, Default)]
pub(super) struct Shape {
    bits: Option<u64>,
    align: Align,
    offsets: Box<[u64]>,
}

impl Context {
    pub(super) fn compute_shape(&self, data: TypeData<'_>) -> Shape {
        let plain = |bits, align| Shape {
            bits,
            align,
            offsets: Box::default(),
        };
        match data {
            TypeData::Vector {
                element,
                lanes,
                scalable,
            } => {
                let bits = self.bit_size(element).and_then(|bits| bits.checked_mul(lanes.into()));
                plain(
                    bits.filter(|_| !scalable),
                    listed_or_natural(&self.layout().vectors, bits.unwrap_or(8)),
                )
            }
            TypeData::Array { element, len } => {
                let bits = self
                    .alloc_size(element)
                    .and_then(|size| size.checked_mul(len)?.checked_mul(8));
                plain(bits, self.align_of(element))
            }
            TypeData::Struct { fields, packed, .. } => self.struct_shape(fields, packed),
            _ => Shape::default(),
        }
    }

    fn struct_shape(&self, fields: &[Type], packed: bool) -> Shape {
        let mut offsets = Vec::with_capacity(fields.len());
        let mut end = 0u64;
        let mut align = Align::ONE;
        let mut is_sized = true;
        for &field in fields {
            let own = if packed { Align::ONE } else { self.align_of(field) };
            let offset = own.round_up(end);
            let size = self.alloc_size(field);
            offsets.push(offset);
            end = offset.saturating_add(size.unwrap_or(0));
            align = align.max(own);
            is_sized &= size.is_some();
        }
        let bits = align.round_up(end).checked_mul(8).filter(|_| is_sized);
        if !packed {
            align = align.max(self.layout().aggregate);
        }
        Shape {
            bits,
            align,
            offsets: offsets.into(),
        }
    }

    /// The size of a value in bits. None for types of no fixed size: `void`, scalable vectors, opaque structures.
    #[inline]
    pub fn bit_size(&self, ty: Type) -> Option<u64> {
        if let Some(width) = ty.int_width() {
            Some(width.into())
        } else if let Some(space) = ty.address_space() {
            Some(self.layout().pointer_width(space).into())
        } else if let Some(kind) = ty.float_kind() {
            Some(kind.width().into())
        } else {
            self.types.get(ty.interned_index()?).shape.bits
        }
    }

    /// How many bytes a load or store of this type touches.
    #[inline]
    pub fn store_size(&self, ty: Type) -> Option<u64> {
        self.bit_size(ty).map(|bits| bits.div_ceil(8))
    }

    /// The distance in bytes between neighbours in an array of this type.
    pub fn alloc_size(&self, ty: Type) -> Option<u64> {
        self.store_size(ty).map(|size| self.align_of(ty).round_up(size))
    }

    /// The alignment that the ABI gives this type.
    pub fn align_of(&self, ty: Type) -> Align {
        if let Some(index) = ty.interned_index() {
            return self.types.get(index).shape.align;
        }
        match self.type_data(ty) {
            TypeData::Int(width) => self.layout().int_align(width),
            TypeData::Ptr(space) => self.layout().pointer(space).align,
            TypeData::Float(kind) => listed_or_natural(&self.layout().floats, kind.width().into()),
            _ => Align::ONE,
        }
    }

    /// The offset in bytes of each field of a structure; empty for any other type.
    pub fn field_offsets(&self, ty: Type) -> &[u64] {
        ty.interned_index()
            .map_or(&[], |index| &self.types.get(index).shape.offsets)
    }

    /// The offset in bytes of an array's element or a structure's field.
    pub fn member_offset(&self, ty: Type, index: u64) -> Option<u64> {
        match self.type_data(ty) {
            TypeData::Array { element, .. } => self.alloc_size(element)?.checked_mul(index),
            _ => self.field_offsets(ty).get(usize::try_from(index).ok()?).copied(),
        }
    }

    /// The integer type of offsets from a pointer, or from each pointer of a vector.
    #[inline]
    pub fn index_type(&self, pointer: Type) -> Type {
        Type::int(
            self.layout()
                .index_width(self.scalar_type(pointer).address_space().unwrap_or(0)),
        )
    }
}
