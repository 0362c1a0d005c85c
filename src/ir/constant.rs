//! Constants. Each has one canonical form, so that two are equal exactly when their [`Value`]s are.

use super::{Context, Flags, Global, MdOperand, Op, Str, Type, TypeData, Value};

/// An integer constant of at most 128 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct IntConstant {
    bits: u128,
    width: u32,
}

impl IntConstant {
    /// The low `width` bits of `bits`. Panics unless the width is from 1 to 128.
    #[inline]
    pub fn new(width: u32, bits: u128) -> Self {
        assert!(
            (1..=128).contains(&width),
            "integers above 128 bits are `Constant::WideInt`"
        );
        Self {
            bits: bits & (u128::MAX >> (128 - width)),
            width,
        }
    }

    /// The width in bits.
    #[inline]
    pub fn width(self) -> u32 {
        self.width
    }

    /// The value, read as unsigned.
    #[inline]
    pub fn unsigned(self) -> u128 {
        self.bits
    }

    /// The value, read as two's complement.
    #[inline]
    pub fn signed(self) -> i128 {
        (self.bits << (128 - self.width)) as i128 >> (128 - self.width)
    }
}

/// Inline assembly, which stands as the callee of a call.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct InlineAsm {
    /// The assembly text.
    pub template: Str,
    /// The constraints on its operands.
    pub constraints: Str,
    /// `sideeffect`.
    pub side_effects: bool,
    /// `alignstack`.
    pub align_stack: bool,
    /// `inteldialect`.
    pub intel: bool,
    /// `unwind`.
    pub unwinds: bool,
}

/// What a constant [`Value`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Constant<'a> {
    /// An integer of at most 128 bits.
    Int(IntConstant),
    /// A wider integer: its type, and its unsigned value in little-endian bytes with no zeros at the end.
    WideInt(Type, &'a [u8]),
    /// A float, by its bits.
    Float(Type, u128),
    /// `null`, `zeroinitializer` or `none`. A scalar number is never this.
    Zero(Type),
    /// Any value of the type, chosen anew at each use.
    Undef(Type),
    /// The result of an operation that broke its promise.
    Poison(Type),
    /// An array, structure or fixed vector whose members are not all zero, all `undef` or all poison.
    Aggregate(Type, &'a [Value]),
    /// An array of `i8`, not all zero.
    Bytes(Type, &'a [u8]),
    /// An operation on constants that only the linker can work out. An [`Op::Opaque`] keeps any other spelling.
    Expr {
        /// The operation.
        op: Op,
        /// Its flags.
        flags: Flags,
        /// The type of its result.
        ty: Type,
        /// Its operands, as an instruction would have them.
        operands: &'a [Value],
    },
    /// The address of the block of a function that has this [label](super::Function::address_label).
    BlockAddress(Global, Str),
    /// Inline assembly.
    InlineAsm(InlineAsm),
    /// Metadata as an argument of an intrinsic.
    Metadata(MdOperand),
}

impl<'a> Constant<'a> {
    /// The constants and globals that this one is made of.
    pub fn operands(self) -> &'a [Value] {
        match self {
            Self::Aggregate(_, operands) | Self::Expr { operands, .. } => operands,
            _ => &[],
        }
    }

    fn without_lists(self) -> Constant<'static> {
        match self {
            Self::Int(int) => Constant::Int(int),
            Self::WideInt(ty, _) => Constant::WideInt(ty, &[]),
            Self::Float(ty, bits) => Constant::Float(ty, bits),
            Self::Zero(ty) => Constant::Zero(ty),
            Self::Undef(ty) => Constant::Undef(ty),
            Self::Poison(ty) => Constant::Poison(ty),
            Self::Aggregate(ty, _) => Constant::Aggregate(ty, &[]),
            Self::Bytes(ty, _) => Constant::Bytes(ty, &[]),
            Self::Expr { op, flags, ty, .. } => Constant::Expr {
                op,
                flags,
                ty,
                operands: &[],
            },
            Self::BlockAddress(function, label) => Constant::BlockAddress(function, label),
            Self::InlineAsm(asm) => Constant::InlineAsm(asm),
            Self::Metadata(operand) => Constant::Metadata(operand),
        }
    }
}

/// An interned constant: its description with the lists cut out.
#[derive(Clone)]
pub(super) struct ConstantEntry {
    head: Constant<'static>,
    ty: Type,
    values: Box<[Value]>,
    bytes: Box<[u8]>,
}

impl ConstantEntry {
    #[inline]
    fn data(&self) -> Constant<'_> {
        let mut data = self.head;
        match &mut data {
            Constant::Aggregate(_, values) | Constant::Expr { operands: values, .. } => *values = &self.values,
            Constant::WideInt(_, bytes) | Constant::Bytes(_, bytes) => *bytes = &self.bytes,
            _ => {}
        }
        data
    }
}

impl Context {
    /// What a constant is. None for instructions, arguments and globals.
    #[inline]
    pub fn constant(&self, value: Value) -> Option<Constant<'_>> {
        match value.as_small() {
            Some((width, signed)) => Some(Constant::Int(IntConstant::new(width, signed as u128))),
            None => Some(self.constants.get(value.as_interned()?).data()),
        }
    }

    /// An interned constant without its lists, which is enough to tell its kind.
    #[inline]
    fn head(&self, value: Value) -> Option<&Constant<'static>> {
        Some(&self.constants.get(value.as_interned()?).head)
    }

    /// The operation of a constant expression. None for any other value.
    #[inline]
    pub fn constant_op(&self, value: Value) -> Option<Op> {
        match *self.head(value)? {
            Constant::Expr { op, .. } => Some(op),
            _ => None,
        }
    }

    /// The value of this constant, in its canonical form.
    pub fn intern_constant(&self, constant: Constant<'_>) -> Value {
        match constant {
            Constant::Int(int) => {
                Value::small(Type::int(int.width), int.signed()).unwrap_or_else(|| self.store_constant(constant))
            }
            Constant::WideInt(ty, bytes) => self.int_from_bytes(ty, bytes),
            Constant::Zero(ty) => self.zero(ty),
            Constant::Aggregate(ty, members) => self.aggregate(ty, members),
            Constant::Bytes(ty, bytes) if bytes.iter().all(|&byte| byte == 0) => self.zero(ty),
            _ => self.store_constant(constant),
        }
    }

    fn store_constant(&self, constant: Constant<'_>) -> Value {
        let make = || {
            let (ty, bytes): (_, &[u8]) = match constant {
                Constant::Int(int) => (Type::int(int.width), &[]),
                Constant::WideInt(ty, bytes) | Constant::Bytes(ty, bytes) => (ty, bytes),
                Constant::Float(ty, _) | Constant::Aggregate(ty, _) | Constant::Expr { ty, .. } => (ty, &[]),
                Constant::Zero(ty) | Constant::Undef(ty) | Constant::Poison(ty) => (ty, &[]),
                Constant::BlockAddress(..) => (Type::ptr(self.layout().program_space()), &[]),
                Constant::InlineAsm(_) => (Type::PTR, &[]),
                Constant::Metadata(_) => (Type::METADATA, &[]),
            };
            let head = constant.without_lists();
            ConstantEntry {
                head,
                ty,
                values: constant.operands().into(),
                bytes: bytes.into(),
            }
        };
        Value::interned(match constant {
            // Tables hold integers by the thousand, and they hash as one number.
            Constant::Int(int) => {
                let matches = |entry: &ConstantEntry| matches!(entry.head, Constant::Int(other) if other == int);
                self.constants
                    .intern(int.bits ^ u128::from(int.width) << 96, matches, make)
            }
            _ => self.constants.intern(constant, |entry| entry.data() == constant, make),
        })
    }

    /// The type of a constant or of a global's address; `void` for any other value.
    #[inline]
    pub fn constant_type(&self, value: Value) -> Type {
        if value.as_small().is_some() {
            value.small_type()
        } else if let Some(global) = value.as_global() {
            Type::ptr(self.symbol(global).address_space)
        } else {
            value
                .as_interned()
                .map_or(Type::VOID, |index| self.constants.get(index).ty)
        }
    }

    /// The integer `signed`, cut or sign-extended to `ty`; in every lane if `ty` is a vector.
    #[inline]
    pub fn int(&self, ty: Type, signed: i128) -> Value {
        match ty.int_width() {
            Some(width @ ..=128) => {
                let int = IntConstant::new(width, signed as u128);
                Value::small(ty, int.signed()).unwrap_or_else(|| self.store_constant(Constant::Int(int)))
            }
            _ => self.wide_or_vector_int(ty, signed),
        }
    }

    fn wide_or_vector_int(&self, ty: Type, signed: i128) -> Value {
        if ty.is_vector() {
            return self.splat(ty, self.int(self.scalar_type(ty), signed));
        }
        let width = ty.int_width().expect("an integer constant needs an integer type");
        let mut bytes = signed.to_le_bytes().to_vec();
        if signed < 0 {
            bytes.resize(width.div_ceil(8) as usize, 0xff);
        }
        self.int_from_bytes(ty, &bytes)
    }

    /// The integer of any width with these little-endian bytes, cut or zero-extended to `ty`.
    pub fn int_from_bytes(&self, ty: Type, bytes: &[u8]) -> Value {
        let width = ty.int_width().expect("an integer constant needs an integer type");
        if width <= 128 {
            return self.int(
                ty,
                bytes
                    .iter()
                    .take(16)
                    .rfold(0, |bits, &byte| bits << 8 | i128::from(byte)),
            );
        }
        let mut bytes = bytes[..bytes.len().min(width.div_ceil(8) as usize)].to_vec();
        if let Some(partial) = bytes.get_mut(width as usize / 8) {
            *partial &= (1 << (width % 8)) - 1;
        }
        let significant = bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
        self.store_constant(Constant::WideInt(ty, &bytes[..significant]))
    }

    /// A `float`.
    pub fn f32(&self, number: f32) -> Value {
        self.store_constant(Constant::Float(Type::F32, number.to_bits().into()))
    }

    /// A `double`.
    pub fn f64(&self, number: f64) -> Value {
        self.store_constant(Constant::Float(Type::F64, number.to_bits().into()))
    }

    /// The value of `ty` whose bits are all zero.
    pub fn zero(&self, ty: Type) -> Value {
        match self.type_data(ty) {
            TypeData::Int(_) => self.int(ty, 0),
            TypeData::Float(_) => self.store_constant(Constant::Float(ty, 0)),
            _ => self.store_constant(Constant::Zero(ty)),
        }
    }

    /// `undef`.
    pub fn undef(&self, ty: Type) -> Value {
        self.store_constant(Constant::Undef(ty))
    }

    /// `poison`.
    pub fn poison(&self, ty: Type) -> Value {
        self.store_constant(Constant::Poison(ty))
    }

    /// An array of `i8`. No terminating zero is added.
    pub fn byte_array(&self, bytes: &[u8]) -> Value {
        self.intern_constant(Constant::Bytes(self.array_type(Type::I8, bytes.len() as u64), bytes))
    }

    /// The vector of type `ty` with `lane` in every lane.
    pub fn splat(&self, ty: Type, lane: Value) -> Value {
        match self.member_count(ty) {
            Some(lanes) => self.aggregate(ty, &vec![lane; lanes as usize]),
            None if self.is_zero(lane) => self.zero(ty),
            None => {
                let op = Op::Opaque(super::Opaque {
                    template: self.string("splat ($0)"),
                    role: Default::default(),
                });
                self.store_constant(Constant::Expr {
                    op,
                    flags: Flags::empty(),
                    ty,
                    operands: &[lane],
                })
            }
        }
    }

    /// The array, structure or fixed vector of type `ty` with these members.
    pub fn aggregate(&self, ty: Type, members: &[Value]) -> Value {
        if members.iter().all(|&member| self.is_zero(member)) {
            return self.zero(ty);
        }
        if members.iter().all(|&member| self.is_poison(member)) {
            return self.poison(ty);
        }
        if members
            .iter()
            .all(|&member| matches!(self.constant(member), Some(Constant::Undef(_))))
        {
            return self.undef(ty);
        }
        let byte = |member: &Value| {
            member
                .as_small()
                .filter(|small| small.0 == 8)
                .map(|small| small.1 as u8)
        };
        if matches!(self.type_data(ty), TypeData::Array { element: Type::I8, .. })
            && let Some(bytes) = members.iter().map(byte).collect::<Option<Vec<u8>>>()
        {
            return self.store_constant(Constant::Bytes(ty, &bytes));
        }
        self.store_constant(Constant::Aggregate(ty, members))
    }

    /// The first of these constants that has not the type of its place in `ty`, by index, and that type.
    pub(crate) fn mistyped_member(&self, ty: Type, members: &[Value]) -> Option<(usize, Type)> {
        let (element, fields) = match self.type_data(ty) {
            TypeData::Array { element, .. } | TypeData::Vector { element, .. } => (element, &[][..]),
            TypeData::Struct { fields, .. } => (Type::VOID, fields),
            _ => (Type::VOID, &[][..]),
        };
        let mut places = (0..members.len()).map(|index| (index, fields.get(index).copied().unwrap_or(element)));
        places.find(|&(index, wanted)| self.constant_type(members[index]) != wanted)
    }

    /// The element, field or lane of a constant at `index`.
    pub fn constant_member(&self, value: Value, index: u64) -> Option<Value> {
        let ty = self.member_type(self.constant_type(value), index)?;
        match self.constant(value)? {
            Constant::Aggregate(_, members) => members.get(index as usize).copied(),
            Constant::Bytes(_, bytes) => Some(self.int(ty, (*bytes.get(index as usize)?).into())),
            Constant::Zero(_) => Some(self.zero(ty)),
            Constant::Undef(_) => Some(self.undef(ty)),
            Constant::Poison(_) => Some(self.poison(ty)),
            _ => None,
        }
    }

    /// The scalar integer of at most 128 bits that `value` is.
    #[inline]
    pub fn as_int(&self, value: Value) -> Option<IntConstant> {
        match value.as_small() {
            Some((width, signed)) => Some(IntConstant::new(width, signed as u128)),
            None if let Constant::Int(int) = *self.head(value)? => Some(int),
            None => None,
        }
    }

    /// The scalar integer that `value` is, read as signed, if it fits.
    #[inline]
    pub fn as_i64(&self, value: Value) -> Option<i64> {
        match value.as_small() {
            Some((_, signed)) => Some(signed.into()),
            None => self.as_int(value)?.signed().try_into().ok(),
        }
    }

    /// The scalar integer that `value` is, read as unsigned, if it fits.
    #[inline]
    pub fn as_u64(&self, value: Value) -> Option<u64> {
        self.as_int(value)?.unsigned().try_into().ok()
    }

    /// Whether `value` is a constant whose bits are all zero.
    #[inline]
    pub fn is_zero(&self, value: Value) -> bool {
        match (value.as_small(), self.head(value)) {
            (Some((_, signed)), _) => signed == 0,
            (_, Some(Constant::Int(int))) => int.bits == 0,
            (_, Some(Constant::WideInt(..))) => matches!(self.constant(value), Some(Constant::WideInt(_, []))),
            (_, head) => matches!(head, Some(Constant::Zero(_) | Constant::Float(_, 0))),
        }
    }

    /// Whether `value` is the constant `poison`.
    #[inline]
    pub fn is_poison(&self, value: Value) -> bool {
        matches!(self.head(value), Some(Constant::Poison(_)))
    }

    /// Whether `value` is the constant `undef` or `poison`.
    #[inline]
    pub fn is_undef_or_poison(&self, value: Value) -> bool {
        matches!(self.head(value), Some(Constant::Undef(_) | Constant::Poison(_)))
    }
}
