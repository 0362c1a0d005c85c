//! Types. Scalars live in the handle, so asking about them needs no [`Context`]; the rest are interned.

use std::fmt;

use super::{Context, Shape, Str};

/// How deeply types, constants and metadata may nest in a text or a stored module that is read.
pub const MAX_NESTING: u32 = 256;

/// A type. Equal types have equal handles.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Type(u32);

keywords! {
    /// A floating-point format.
    #[non_exhaustive]
    pub enum FloatKind {
        Half = "half",
        BFloat = "bfloat",
        Single = "float",
        Double = "double",
        X87 = "x86_fp80",
        Quad = "fp128",
        DoubleDouble = "ppc_fp128",
    }
}

impl FloatKind {
    /// The size in bits.
    pub const fn width(self) -> u32 {
        match self {
            Self::Half | Self::BFloat => 16,
            Self::Single => 32,
            Self::Double => 64,
            Self::X87 => 80,
            Self::Quad | Self::DoubleDouble => 128,
        }
    }
}

/// What a [`Type`] is made of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum TypeData<'a> {
    /// No value.
    Void,
    /// A block's type.
    Label,
    /// A value whose origin must stay visible: no phi, select or memory holds it.
    Token,
    /// Metadata passed to an intrinsic.
    Metadata,
    /// An integer of this many bits.
    Int(u32),
    /// A floating-point number.
    Float(FloatKind),
    /// A pointer into this address space.
    Ptr(u32),
    /// A vector of scalars.
    Vector {
        /// The type of each lane.
        element: Type,
        /// How many lanes there are, or their least number where scalable.
        lanes: u32,
        /// Whether the number of lanes is multiplied by `vscale`.
        scalable: bool,
    },
    /// An array.
    Array {
        /// The type of each element.
        element: Type,
        /// How many elements there are.
        len: u64,
    },
    /// A structure.
    Struct {
        /// Its name without the `%`; none for a literal structure.
        name: Option<Str>,
        /// Its fields.
        fields: &'a [Type],
        /// Whether the fields follow each other without padding.
        packed: bool,
    },
    /// A named structure with no body.
    OpaqueStruct(Str),
    /// A function's type.
    Function {
        /// The result.
        ret: Type,
        /// The fixed parameters.
        params: &'a [Type],
        /// Whether further arguments may follow.
        variadic: bool,
    },
    /// A machine's own type, such as `x86_amx` or `target("spirv.Event")`, by its spelling. Its size is unknown.
    Target(Str),
}

const SHIFT: u32 = 28;
const PAYLOAD: u32 = (1 << SHIFT) - 1;
const PLAIN: u32 = 0;
const INT: u32 = 1;
const FLOAT: u32 = 2;
const PTR: u32 = 3;
const VECTOR: u32 = 4;
const ARRAY: u32 = 5;
const STRUCT: u32 = 6;
const FUNCTION: u32 = 7;
const OTHER: u32 = 8;

impl Type {
    /// The widest integer, as in LLVM.
    pub const MAX_INT_WIDTH: u32 = 1 << 23;
    /// The highest address space, as in LLVM.
    pub const MAX_ADDRESS_SPACE: u32 = (1 << 24) - 1;

    /// `void`.
    pub const VOID: Self = Self(0);
    /// `label`.
    pub const LABEL: Self = Self(1);
    /// `token`.
    pub const TOKEN: Self = Self(2);
    /// `metadata`.
    pub const METADATA: Self = Self(3);
    /// `i1`.
    pub const I1: Self = Self::int(1);
    /// `i8`.
    pub const I8: Self = Self::int(8);
    /// `i16`.
    pub const I16: Self = Self::int(16);
    /// `i32`.
    pub const I32: Self = Self::int(32);
    /// `i64`.
    pub const I64: Self = Self::int(64);
    /// `i128`.
    pub const I128: Self = Self::int(128);
    /// `float`.
    pub const F32: Self = Self::float(FloatKind::Single);
    /// `double`.
    pub const F64: Self = Self::float(FloatKind::Double);
    /// `ptr`, in address space 0.
    pub const PTR: Self = Self::ptr(0);

    /// The integer type of `width` bits. Panics unless that is from 1 to [`Self::MAX_INT_WIDTH`].
    #[inline]
    pub const fn int(width: u32) -> Self {
        assert!(
            width >= 1 && width <= Self::MAX_INT_WIDTH,
            "an integer type has from 1 to 2^23 bits"
        );
        Self(INT << SHIFT | width)
    }

    /// A floating-point type.
    #[inline]
    pub const fn float(kind: FloatKind) -> Self {
        Self(FLOAT << SHIFT | kind as u32)
    }

    /// The pointer type of an address space. Panics above [`Self::MAX_ADDRESS_SPACE`].
    #[inline]
    pub const fn ptr(address_space: u32) -> Self {
        assert!(
            address_space <= Self::MAX_ADDRESS_SPACE,
            "an address space is below 2^24"
        );
        Self(PTR << SHIFT | address_space)
    }

    /// The handle as a number, which varies between runs.
    #[inline]
    pub(crate) fn bits(self) -> u32 {
        self.0
    }

    #[inline]
    fn payload(self, tag: u32) -> Option<u32> {
        (self.0 >> SHIFT == tag).then_some(self.0 & PAYLOAD)
    }

    /// The width of a scalar integer.
    #[inline]
    pub fn int_width(self) -> Option<u32> {
        self.payload(INT)
    }

    /// The format of a scalar float.
    #[inline]
    pub fn float_kind(self) -> Option<FloatKind> {
        self.payload(FLOAT).map(|kind| FloatKind::ALL[kind as usize])
    }

    /// The address space of a scalar pointer.
    #[inline]
    pub fn address_space(self) -> Option<u32> {
        self.payload(PTR)
    }

    /// Whether this is a scalar integer.
    #[inline]
    pub fn is_int(self) -> bool {
        self.0 >> SHIFT == INT
    }

    /// Whether this is a scalar float.
    #[inline]
    pub fn is_float(self) -> bool {
        self.0 >> SHIFT == FLOAT
    }

    /// Whether this is a scalar pointer.
    #[inline]
    pub fn is_ptr(self) -> bool {
        self.0 >> SHIFT == PTR
    }

    /// Whether this is one integer, float or pointer.
    #[inline]
    pub fn is_scalar(self) -> bool {
        matches!(self.0 >> SHIFT, INT | FLOAT | PTR)
    }

    /// Whether this is a vector, scalable or not.
    #[inline]
    pub fn is_vector(self) -> bool {
        self.0 >> SHIFT == VECTOR
    }

    /// Whether this is an array or a structure with a body.
    #[inline]
    pub fn is_aggregate(self) -> bool {
        matches!(self.0 >> SHIFT, ARRAY | STRUCT)
    }

    /// Whether this is a function's type.
    #[inline]
    pub fn is_function(self) -> bool {
        self.0 >> SHIFT == FUNCTION
    }

    #[inline]
    pub(super) fn interned_index(self) -> Option<u32> {
        (self.0 >> SHIFT >= VECTOR).then_some(self.0 & PAYLOAD)
    }

    #[inline]
    fn inline_data(self) -> TypeData<'static> {
        let payload = self.0 & PAYLOAD;
        match self.0 >> SHIFT {
            INT => TypeData::Int(payload),
            PTR => TypeData::Ptr(payload),
            PLAIN => [TypeData::Void, TypeData::Label, TypeData::Token, TypeData::Metadata][payload as usize],
            _ => TypeData::Float(FloatKind::ALL[payload as usize]),
        }
    }
}

impl fmt::Debug for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.interned_index() {
            Some(index) => write!(f, "type{index}"),
            None => self.inline_data().fmt(f),
        }
    }
}

/// An interned type: its description with the list of members cut out, and its layout.
#[derive(Clone)]
pub(super) struct TypeEntry {
    head: TypeData<'static>,
    members: Box<[Type]>,
    depth: u32,
    pub shape: Shape,
}

impl TypeEntry {
    #[inline]
    pub fn data(&self) -> TypeData<'_> {
        let mut data = self.head;
        if let TypeData::Struct { fields: members, .. } | TypeData::Function { params: members, .. } = &mut data {
            *members = &self.members;
        }
        data
    }
}

impl TypeData<'_> {
    fn without_members(self) -> TypeData<'static> {
        match self {
            Self::Void => TypeData::Void,
            Self::Label => TypeData::Label,
            Self::Token => TypeData::Token,
            Self::Metadata => TypeData::Metadata,
            Self::Int(width) => TypeData::Int(width),
            Self::Float(kind) => TypeData::Float(kind),
            Self::Ptr(space) => TypeData::Ptr(space),
            Self::Vector {
                element,
                lanes,
                scalable,
            } => TypeData::Vector {
                element,
                lanes,
                scalable,
            },
            Self::Array { element, len } => TypeData::Array { element, len },
            Self::Struct { name, packed, .. } => TypeData::Struct {
                name,
                fields: &[],
                packed,
            },
            Self::OpaqueStruct(name) => TypeData::OpaqueStruct(name),
            Self::Function { ret, variadic, .. } => TypeData::Function {
                ret,
                params: &[],
                variadic,
            },
            Self::Target(text) => TypeData::Target(text),
        }
    }
}

impl Context {
    /// What a type is made of.
    #[inline]
    pub fn type_data(&self, ty: Type) -> TypeData<'_> {
        match ty.interned_index() {
            Some(index) => self.types.get(index).data(),
            None => ty.inline_data(),
        }
    }

    /// The type with this description.
    pub fn intern_type(&self, data: TypeData<'_>) -> Type {
        let (tag, inner, members): (_, _, &[Type]) = match data {
            TypeData::Void => return Type::VOID,
            TypeData::Label => return Type::LABEL,
            TypeData::Token => return Type::TOKEN,
            TypeData::Metadata => return Type::METADATA,
            TypeData::Int(width) => return Type::int(width),
            TypeData::Float(kind) => return Type::float(kind),
            TypeData::Ptr(space) => return Type::ptr(space),
            TypeData::Vector { element, .. } => (VECTOR, element, &[]),
            TypeData::Array { element, .. } => (ARRAY, element, &[]),
            TypeData::Struct { fields, .. } => (STRUCT, Type::VOID, fields),
            TypeData::Function { ret, params, .. } => (FUNCTION, ret, params),
            TypeData::OpaqueStruct(_) | TypeData::Target(_) => (OTHER, Type::VOID, &[]),
        };
        let make = || TypeEntry {
            head: data.without_members(),
            members: members.into(),
            depth: 1 + members
                .iter()
                .fold(self.type_depth(inner), |depth, &ty| depth.max(self.type_depth(ty))),
            shape: self.compute_shape(data),
        };
        Type(tag << SHIFT | self.types.intern(data, |entry| entry.data() == data, make))
    }

    /// How deeply types nest within this one: 0 for a scalar.
    pub fn type_depth(&self, ty: Type) -> u32 {
        ty.interned_index().map_or(0, |index| self.types.get(index).depth)
    }

    /// `<lanes x element>`.
    pub fn vector_type(&self, element: Type, lanes: u32) -> Type {
        self.intern_type(TypeData::Vector {
            element,
            lanes,
            scalable: false,
        })
    }

    /// `[len x element]`.
    pub fn array_type(&self, element: Type, len: u64) -> Type {
        self.intern_type(TypeData::Array { element, len })
    }

    /// The literal, unpacked structure of these fields.
    pub fn struct_type(&self, fields: &[Type]) -> Type {
        self.intern_type(TypeData::Struct {
            name: None,
            fields,
            packed: false,
        })
    }

    /// The type of a function with fixed parameters.
    pub fn function_type(&self, ret: Type, params: &[Type]) -> Type {
        self.intern_type(TypeData::Function {
            ret,
            params,
            variadic: false,
        })
    }

    /// A vector's element, or any other type itself.
    #[inline]
    pub fn scalar_type(&self, ty: Type) -> Type {
        match ty.is_vector().then(|| self.types.get(ty.0 & PAYLOAD).head) {
            Some(TypeData::Vector { element, .. }) => element,
            _ => ty,
        }
    }

    /// `scalar` in the shape of `ty`: a vector of as many lanes if `ty` is one.
    #[inline]
    pub fn with_scalar_type(&self, ty: Type, scalar: Type) -> Type {
        match ty.is_vector().then(|| self.type_data(ty)) {
            Some(TypeData::Vector { lanes, scalable, .. }) => self.intern_type(TypeData::Vector {
                element: scalar,
                lanes,
                scalable,
            }),
            _ => scalar,
        }
    }

    /// How many elements, fields or lanes an array, structure or fixed vector has.
    pub fn member_count(&self, ty: Type) -> Option<u64> {
        match self.type_data(ty) {
            TypeData::Vector {
                lanes, scalable: false, ..
            } => Some(lanes.into()),
            TypeData::Array { len, .. } => Some(len),
            TypeData::Struct { fields, .. } => Some(fields.len() as u64),
            _ => None,
        }
    }

    /// The type of an element, field or lane, if there is one at `index`.
    #[inline]
    pub fn member_type(&self, ty: Type, index: u64) -> Option<Type> {
        match self.type_data(ty) {
            TypeData::Vector { element, lanes, .. } => (index < lanes.into()).then_some(element),
            TypeData::Array { element, len } => (index < len).then_some(element),
            TypeData::Struct { fields, .. } => fields.get(usize::try_from(index).ok()?).copied(),
            _ => None,
        }
    }
}
