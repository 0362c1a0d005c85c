//! Handles: instructions, blocks, globals and the values that instructions read.

use std::fmt;
use std::sync::atomic::{AtomicU32, Ordering};

use cranelift_entity::entity_impl;

use super::Type;

/// An instruction of one function. It has at most one result, so it is also that [`Value`].
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Inst(u32);
entity_impl!(Inst, "inst");

/// A basic block of one function.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Block(u32);
entity_impl!(Block, "block");

impl Block {
    /// The first that a function is given.
    pub(super) const FIRST: Self = Self(0);
}

/// A function, global variable or alias of the module; see [`Symbol`](super::Symbol).
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Global(u32);
entity_impl!(Global, "global");

/// Interned bytes, usually text; see [`Context::string`](super::Context::string).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Str(pub(super) u32);

impl Str {
    /// The empty string.
    pub const EMPTY: Self = Self(0);
}

/// An operand: an instruction's result, an argument, a constant or the address of a global.
///
/// Equal constants are equal values. Small integers live in the handle itself, so most need no lookup.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Value(u32);

/// What a [`Value`] stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ValueKind {
    /// The result of an instruction.
    Inst(Inst),
    /// The function's argument at this position.
    Arg(usize),
    /// A constant; see [`Context::constant`](super::Context::constant).
    Constant,
    /// The address of a global.
    Global(Global),
}

// The top three bits are the tag. With the highest set, the next three are a width and 28 bits hold a signed integer.
const INDEX: u32 = (1 << 29) - 1;
const ARG: u32 = 1 << 29;
const INTERNED: u32 = 2 << 29;
const GLOBAL: u32 = 3 << 29;
const SMALL: u32 = 4 << 29;
// An instruction or argument that a builder hands out has these two bits, then the builder's stamp, then a shorter index.
const STAMPED: u32 = 3 << 27;
const STAMPED_INDEX_BITS: u32 = 16;
const STAMPED_INDEX: u32 = (1 << STAMPED_INDEX_BITS) - 1;
const SMALL_BITS: u32 = 28;
const SMALL_WIDTHS: [u32; 8] = [1, 8, 16, 32, 64, 128, 0, 0];

/// Tells the values of one [builder](super::builder) from those of the 2,047 before and after it.
///
/// Only the values that a front end holds are stamped. A function takes the stamp off each operand that it is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Stamp(u16);

impl Stamp {
    const COUNT: u32 = (ARG - STAMPED) >> STAMPED_INDEX_BITS;

    pub fn fresh() -> Self {
        static NEXT: AtomicU32 = AtomicU32::new(0);
        Self((NEXT.fetch_add(1, Ordering::Relaxed) % Self::COUNT) as u16)
    }
}

impl Value {
    /// `i1 false`.
    pub const FALSE: Self = Self(SMALL);
    /// `i1 true`.
    pub const TRUE: Self = Self(SMALL | ((1 << SMALL_BITS) - 1));
    /// An operand that is yet to be filled in, such as a phi's for a new edge. The verifier rejects it.
    pub const PENDING: Self = Self(INTERNED | INDEX);

    /// A handle has room for fewer instructions than this.
    pub(crate) const MAX_INSTS: usize = STAMPED as usize - 1;

    /// The function's argument at `position`.
    #[inline]
    pub const fn arg(position: usize) -> Self {
        Self(ARG | position as u32)
    }

    /// What this value stands for.
    #[inline]
    pub fn kind(self) -> ValueKind {
        match self.0 & !INDEX {
            0 => ValueKind::Inst(Inst(self.local_index())),
            ARG => ValueKind::Arg(self.local_index() as usize),
            GLOBAL => ValueKind::Global(Global(self.0 & INDEX)),
            _ => ValueKind::Constant,
        }
    }

    /// The instruction whose result this is.
    #[inline]
    pub fn as_inst(self) -> Option<Inst> {
        if self.0 < STAMPED {
            Some(Inst(self.0))
        } else if self.0 < ARG {
            std::hint::cold_path();
            Some(Inst(self.0 & STAMPED_INDEX))
        } else {
            None
        }
    }

    /// The position of the argument that this is.
    #[inline]
    pub fn as_arg(self) -> Option<usize> {
        (self.0 & !INDEX == ARG).then(|| self.local_index() as usize)
    }

    /// The index of an instruction or argument.
    #[inline(always)]
    fn local_index(self) -> u32 {
        if self.0 & INDEX < STAMPED {
            return self.0 & INDEX;
        }
        std::hint::cold_path();
        self.0 & STAMPED_INDEX
    }

    /// This value with a stamp, if it is an instruction or argument whose index leaves room for one.
    pub(super) fn stamped(self, stamp: Stamp) -> Self {
        if self.is_constant() || self.0 & INDEX > STAMPED_INDEX {
            return self;
        }
        Self(self.0 | STAMPED | u32::from(stamp.0) << STAMPED_INDEX_BITS)
    }

    #[inline(always)]
    pub(super) fn stamp(self) -> Option<Stamp> {
        let is_stamped = (STAMPED..ARG).contains(&(self.0 & !ARG));
        is_stamped.then_some(Stamp(((self.0 >> STAMPED_INDEX_BITS) % Stamp::COUNT) as u16))
    }

    #[inline]
    pub(super) fn unstamped(self) -> Self {
        match self.stamp() {
            Some(_) => Self(self.0 & (ARG | STAMPED_INDEX)),
            None => self,
        }
    }

    /// The global whose address this is.
    #[inline]
    pub fn as_global(self) -> Option<Global> {
        (self.0 & !INDEX == GLOBAL).then_some(Global(self.0 & INDEX))
    }

    /// Whether this means the same in every function: a constant or a global's address.
    #[inline]
    pub fn is_constant(self) -> bool {
        self.0 >= INTERNED
    }

    /// The handle as a number, for hashing and for ordering commutative operands within a key.
    ///
    /// Instructions come first by index, then arguments. Among constants and globals the order varies between runs.
    #[inline]
    pub fn bits(self) -> u32 {
        self.0
    }

    pub(super) fn from_bits(bits: u32) -> Self {
        Self(bits)
    }

    /// The type of an integer that lives in the handle; `void` for any other value.
    #[inline]
    pub(super) fn small_type(self) -> Type {
        const BY_TOP_BITS: [Type; 16] = {
            let (mut types, mut code) = ([Type::VOID; 16], 0);
            while SMALL_WIDTHS[code] != 0 {
                types[(SMALL >> SMALL_BITS) as usize + code] = Type::int(SMALL_WIDTHS[code]);
                code += 1;
            }
            types
        };
        BY_TOP_BITS[(self.0 >> SMALL_BITS) as usize]
    }

    #[inline]
    pub(super) fn small(ty: Type, signed: i128) -> Option<Self> {
        let code = match ty.int_width()? {
            1 => 0,
            width @ (8 | 16 | 32 | 64 | 128) => width.ilog2() - 2,
            _ => return None,
        };
        let limit = 1 << (SMALL_BITS - 1);
        let payload = signed as u32 & ((1 << SMALL_BITS) - 1);
        (-limit..limit)
            .contains(&signed)
            .then_some(Self(SMALL | code << SMALL_BITS | payload))
    }

    /// The width and signed value of an integer that lives in the handle.
    #[inline]
    pub(super) fn as_small(self) -> Option<(u32, i32)> {
        let signed = (self.0 << (32 - SMALL_BITS)) as i32 >> (32 - SMALL_BITS);
        (self.0 >= SMALL).then_some((SMALL_WIDTHS[(self.0 >> SMALL_BITS & 7) as usize], signed))
    }

    pub(super) fn interned(index: u32) -> Self {
        Self(INTERNED | index)
    }

    #[inline]
    pub(super) fn as_interned(self) -> Option<u32> {
        (self.0 & !INDEX == INTERNED && self != Self::PENDING).then_some(self.0 & INDEX)
    }
}

impl From<Inst> for Value {
    #[inline]
    fn from(inst: Inst) -> Self {
        Self(inst.0)
    }
}

impl From<Global> for Value {
    #[inline]
    fn from(global: Global) -> Self {
        Self(GLOBAL | global.0)
    }
}

impl From<bool> for Value {
    #[inline]
    fn from(truth: bool) -> Self {
        if truth { Self::TRUE } else { Self::FALSE }
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.kind(), self.as_small()) {
            (ValueKind::Inst(inst), _) => write!(f, "{inst}"),
            (ValueKind::Arg(position), _) => write!(f, "arg{position}"),
            (ValueKind::Global(global), _) => write!(f, "{global}"),
            (_, Some((width, signed))) => write!(f, "i{width} {signed}"),
            _ if *self == Self::PENDING => f.write_str("pending"),
            _ => write!(f, "constant{}", self.0 & INDEX),
        }
    }
}
