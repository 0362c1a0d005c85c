//! The program's contact with the outside: values as callers see them, and external functions.

use super::code::{Site, Watch};
use super::error::{Stop, undefined, unsupported};
use super::memory::Memory;
use super::object::Origin;
use super::program::Program;
use super::shape::{Lane, Shape};
use super::state::State;
use super::word::{Byte, Word, join, word_widths};
use crate::ir::eval::Bits;
use crate::ir::{Global, ModRef};

/// How many bytes a built-in function may touch for the fuel of one instruction.
const BYTES_PER_INSTRUCTION: u64 = 4;

/// An address with the object that it may access.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Pointer {
    pub(super) word: Word,
}

impl Pointer {
    /// The null pointer.
    pub const NULL: Self = Self { word: Word::new(0) };

    /// The address as a number.
    pub fn address(self) -> u64 {
        self.word.bits
    }

    /// The pointer that lies `bytes` further on.
    pub fn offset(self, bytes: i64) -> Self {
        Self {
            word: self.word.offset(bytes as u64),
        }
    }
}

/// An argument or a result.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Datum {
    /// No value.
    Void,
    /// An integer, or a float by its bits. Going in it is cut to the type; coming out it is zero-extended.
    Bits(u128),
    /// A pointer.
    Pointer(Pointer),
    /// A scalar of which some bits are `undef`.
    Undef,
    /// Poison.
    Poison,
    /// All the scalars of a vector or an aggregate, in order and with no nesting.
    Members(Vec<Datum>),
}

macro_rules! datum_from {
    ($($ty:ty: $x:ident => $bits:expr),*) => {$(
        impl From<$ty> for Datum {
            fn from($x: $ty) -> Self {
                Self::Bits($bits as u128)
            }
        }
    )*};
}
datum_from!(bool: x => x, i32: x => x, u32: x => x, i64: x => x, u64: x => x, f32: x => x.to_bits(), f64: x => x.to_bits());

impl From<Pointer> for Datum {
    fn from(pointer: Pointer) -> Self {
        Self::Pointer(pointer)
    }
}

impl Datum {
    /// The bits of a number.
    pub fn bits(&self) -> Option<u128> {
        if let Self::Bits(bits) = *self { Some(bits) } else { None }
    }

    /// The pointer that this is.
    pub fn pointer(&self) -> Option<Pointer> {
        if let Self::Pointer(pointer) = *self {
            Some(pointer)
        } else {
            None
        }
    }

    pub(super) fn from_words(shape: &Shape, words: &[Word]) -> Self {
        let scalar = |lane: &Lane| match &words[lane.words()] {
            words if words.iter().any(|word| word.is_poison()) => Self::Poison,
            words if words.iter().any(|word| word.undef != 0) => Self::Undef,
            &[word] if lane.ty.is_ptr() => Self::Pointer(Pointer { word }),
            words => Self::Bits(join(&words[..words.len().min(2)], |word| word.bits)),
        };
        match &shape.lanes[..] {
            [] => Self::Void,
            [lane] if shape.ty.is_scalar() => scalar(lane),
            lanes => Self::Members(lanes.iter().map(scalar).collect()),
        }
    }

    pub(super) fn to_words(&self, shape: &Shape) -> Result<Vec<Word>, Stop> {
        let mut words = Vec::new();
        for (index, lane) in shape.lanes.iter().enumerate() {
            let scalar = match self {
                Self::Members(members) if members.len() == shape.lanes.len() => &members[index],
                _ => self,
            };
            for (width, shift) in word_widths(lane.width).zip((0..).step_by(64)) {
                words.push(match *scalar {
                    Self::Bits(bits) => Word::new((bits.checked_shr(shift).unwrap_or(0) as u64).low_bits(width)),
                    Self::Pointer(pointer) if lane.ty.is_ptr() => pointer.word,
                    Self::Undef => Word::undef(width),
                    Self::Poison => Word::POISON,
                    _ => return unsupported("a call with a value that does not fit its type"),
                });
            }
        }
        Ok(words)
    }
}

/// Supplies the functions that a module only declares. A closure of the same type as [`Self::call`] is one.
///
/// ```
/// use swpp_midend::interp::{Datum, ExternalCall, Interpreter, Pointer};
///
/// let module = swpp_midend::text::parse(
///     r#"@name = constant [5 x i8] c"HOME\00"
///        declare ptr @getenv(ptr)
///        define ptr @look_up(ptr %name) {
///          %value = call ptr @getenv(ptr %name)
///          ret ptr %value
///        }"#,
/// )?;
/// let getenv = |call: &mut ExternalCall<'_>| {
///     let name = call.args().first()?.pointer().filter(|_| call.name() == "getenv")?;
///     Some(call.read_string(name).and_then(|name| call.print(&name)).map(|()| Pointer::NULL.into()))
/// };
/// let mut interpreter = Interpreter::new(&module).with_externals(getenv);
/// let name = interpreter.address_of("name").unwrap();
/// assert_eq!(interpreter.call("look_up", &[name.into()])?, Datum::Pointer(Pointer::NULL));
/// assert_eq!(interpreter.stdout(), b"HOME");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub trait Externals {
    /// Runs one call. None leaves it to the built-in functions.
    fn call(&mut self, call: &mut ExternalCall<'_>) -> Option<Result<Datum, Stop>>;
}

impl<F: FnMut(&mut ExternalCall<'_>) -> Option<Result<Datum, Stop>>> Externals for F {
    fn call(&mut self, call: &mut ExternalCall<'_>) -> Option<Result<Datum, Stop>> {
        self(call)
    }
}

/// A function that the interpreter supplies. It gives the result, which is cut to the type of the call.
pub(super) type Builtin = fn(&mut ExternalCall<'_>) -> Result<Word, Stop>;

/// What follows a run from outside, as the refinement check does.
pub(super) trait Witness {
    /// Sees an access before it happens.
    fn watch(&mut self, _memory: &mut Memory, _watch: Watch, _address: Word) -> Result<(), Stop> {
        Ok(())
    }

    /// Stands in for a function that nothing else supplies.
    fn stand_in(&mut self, _call: &mut ExternalCall<'_>) -> Option<Result<Vec<Word>, Stop>> {
        None
    }
}

pub(super) struct NoWitness;

impl Witness for NoWitness {}

/// A call to a function that has no body, and the means to carry it out. Every access is checked.
pub struct ExternalCall<'a> {
    pub(super) program: &'a Program<'a>,
    pub(super) global: Option<Global>,
    /// The address that was called.
    pub(super) pointer: Word,
    pub(super) site: &'a Site,
    pub(super) words: &'a [Word],
    pub(super) state: &'a mut State,
}

impl<'a> ExternalCall<'a> {
    /// The name of the function.
    pub fn name(&self) -> &'a str {
        self.global.map_or("", |global| self.program.ctx.symbol(global).name())
    }

    /// The arguments.
    pub fn args(&self) -> Vec<Datum> {
        let args = self.site.args.iter().zip(&self.site.starts);
        args.map(|(arg, &start)| Datum::from_words(&arg.shape, &self.words[start..]))
            .collect()
    }

    /// Reads bytes, which must all be defined.
    pub fn read(&mut self, from: Pointer, size: u64) -> Result<Vec<u8>, Stop> {
        self.spend(size)?;
        (0..size).map(|offset| self.byte(from.word, offset)).collect()
    }

    /// Reads a C string, without its final zero.
    pub fn read_string(&mut self, from: Pointer) -> Result<Vec<u8>, Stop> {
        self.string(from.word, u64::MAX)
    }

    /// Writes bytes.
    pub fn write(&mut self, to: Pointer, bytes: &[u8]) -> Result<(), Stop> {
        self.spend(bytes.len() as u64)?;
        let target = self.state.memory.access(to.word, bytes.len() as u64, ModRef::WRITE)?;
        Byte::copy_plain(target, bytes);
        Ok(())
    }

    /// A new block of the heap, as from `malloc`.
    pub fn allocate(&mut self, size: u64) -> Result<Pointer, Stop> {
        self.state
            .memory
            .allocate(Origin::Heap, size, 16, Byte::UNDEF)
            .map(|word| Pointer { word })
    }

    /// Adds to the program's standard output.
    pub fn print(&mut self, bytes: &[u8]) -> Result<(), Stop> {
        self.state.memory.charge(bytes.len() as u64 / 8)?;
        self.state.streams.stdout.extend_from_slice(bytes);
        Ok(())
    }

    /// Takes fuel for work on `bytes` bytes.
    pub(super) fn spend(&mut self, bytes: u64) -> Result<(), Stop> {
        let state = &mut *self.state;
        state.fuel = state
            .fuel
            .saturating_sub(bytes.min(state.memory.limit) / BYTES_PER_INSTRUCTION);
        if state.counts.instructions > state.fuel {
            Err(Stop::OutOfFuel)
        } else {
            Ok(())
        }
    }

    /// The first word of an argument.
    pub(super) fn word(&self, position: usize) -> Result<Word, Stop> {
        match self.site.args.get(position).filter(|arg| arg.shape.words != 0) {
            Some(_) => Ok(self.words[self.site.starts[position]]),
            None => undefined(format_args!("@{} is given too few arguments", self.name())),
        }
    }

    /// An argument that must be defined, zero-extended.
    pub(super) fn number(&mut self, position: usize) -> Result<u64, Stop> {
        let word = self.word(position)?;
        self.state
            .memory
            .decide_number(word, "an argument of a library function")
    }

    pub(super) fn byte(&mut self, from: Word, offset: u64) -> Result<u8, Stop> {
        let memory = &mut self.state.memory;
        let word = memory.load(from.offset(offset), 8)?;
        Ok(memory.decide_number(word, "a byte that a library function reads")? as u8)
    }

    /// A C string, or its first `limit` bytes.
    pub(super) fn string(&mut self, from: Word, limit: u64) -> Result<Vec<u8>, Stop> {
        let bytes = (0..limit)
            .map(|offset| self.byte(from, offset))
            .take_while(|byte| *byte != Ok(0));
        let bytes = bytes.collect::<Result<Vec<u8>, Stop>>()?;
        self.spend(bytes.len() as u64).map(|()| bytes)
    }

    /// An integer argument, sign-extended.
    pub(super) fn signed(&mut self, position: usize) -> Result<i64, Stop> {
        let bits = self.number(position)?;
        let unused = 64u32.saturating_sub(self.site.args[position].shape.lanes[0].width);
        Ok((bits << unused) as i64 >> unused)
    }
}
