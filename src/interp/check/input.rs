//! The inputs of a check, and how they are made up.

use std::fmt;

use crate::interp::error::Stop;
use crate::interp::program::Program;
use crate::ir::eval::{self, Bits};
use crate::ir::{Attr, CastOp, Context, Flags, Function, Op, Type, TypeAttr};

/// A made-up buffer has this many bytes before the pointer into it, and at least this many after.
pub(super) const LEAD: u64 = 128;
const ROOM: u64 = 1152;
const BUFFER_BUDGET: u64 = 5 << 16;
/// How many of a function's own constants are tried as arguments.
const CONSTANT_BUDGET: usize = 64;

/// One scalar of an input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Argument {
    /// An integer, a float by its bits, or with zero a null pointer. It is cut to the type.
    Bits(u128),
    /// A pointer into one of [`Input::buffers`].
    Pointer {
        /// The position of the buffer.
        buffer: usize,
        /// The distance from its start.
        offset: u64,
    },
    /// Poison.
    Poison,
}

/// Memory that the function is given.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Buffer {
    /// What it holds.
    pub bytes: Vec<u8>,
    /// The pointers that it holds in place of those bytes, each with its offset.
    pub pointers: Vec<(u64, Argument)>,
}

/// All that a function is given. Globals start with their initialisers.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Input {
    /// The arguments; a vector or an aggregate takes one for each of its scalars.
    pub args: Vec<Argument>,
    /// The memory that they point into.
    pub buffers: Vec<Buffer>,
    /// Standard input.
    pub stdin: Vec<u8>,
    /// What decides how unknown functions behave. With 0 they always return, and write nothing.
    pub seed: u64,
}

impl Input {
    /// An input with these arguments and buffers.
    pub fn new(args: impl IntoIterator<Item = Argument>, buffers: impl IntoIterator<Item = Buffer>) -> Self {
        Self {
            args: args.into_iter().collect(),
            buffers: buffers.into_iter().collect(),
            ..Self::default()
        }
    }
}

impl fmt::Display for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let args = self.args.iter().map(|arg| match *arg {
            Argument::Bits(bits @ ..1000) => bits.to_string(),
            Argument::Bits(bits) => format!("{bits:#x}"),
            Argument::Pointer { buffer, offset } => format!("buffer{buffer}+{offset}"),
            Argument::Poison => "poison".into(),
        });
        write!(f, "({})", args.collect::<Vec<_>>().join(", "))
    }
}

/// SplitMix64: a stream of numbers that also serves as a hash.
#[derive(Clone, Copy)]
pub(super) struct Dice {
    state: u64,
}

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self { state: seed }
    }

    pub fn next(&mut self) -> u64 {
        self.state = self.state.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.state ^ self.state >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    pub fn absorb(&mut self, number: u64) {
        self.state = self.next() ^ number;
    }

    pub fn below(&mut self, limit: u64) -> u64 {
        self.next() % limit
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len() as u64) as usize]
    }

    /// The bits of an ordinary float of this type, or now and then, if `is_wild`, of a special one.
    pub fn float(&mut self, ctx: &Context, ty: Type, is_wild: bool) -> u128 {
        let number = if is_wild && self.below(2) == 0 {
            self.pick(&[-0.0, 0.0, f64::INFINITY, f64::NEG_INFINITY, f64::NAN, 1e30, 1e-40, 0.1])
        } else {
            (self.below(33) as f64 - 8.0) / 4.0
        };
        let converted = eval::fold(ctx, Op::Cast(CastOp::FpExt), Flags::empty(), ty, &[ctx.f64(number)]);
        converted
            .and_then(|value| eval::to_bits(ctx, value))
            .map_or(0, |bits| bits.low_u128())
    }
}

/// What a made-up buffer holds.
#[derive(Clone, Copy)]
enum Filling {
    Noise,
    SmallNumbers { stride: u64 },
    Zeros,
}

impl Buffer {
    /// A buffer that holds these bytes, and no pointers.
    pub fn new(bytes: impl Into<Vec<u8>>) -> Self {
        Self {
            bytes: bytes.into(),
            pointers: Vec::new(),
        }
    }

    /// A buffer with `room` bytes after the pointer into it. All buffers of an input have the same kind of contents.
    pub(super) fn made_up(seed: u64, position: usize, room: u64) -> Self {
        use Filling::*;
        let [bytes, ints, longs] = [1, 4, 8].map(|stride| SmallNumbers { stride });
        let filling = Dice::new(seed).pick(&[Noise, Noise, Noise, bytes, ints, ints, longs, Zeros]);
        let mut dice = Dice::new(seed ^ (position as u64) << 32);
        let byte = |at: u64| match filling {
            Noise => dice.next() as u8,
            SmallNumbers { stride } if at.is_multiple_of(stride) => dice.below(8) as u8,
            SmallNumbers { .. } | Zeros => 0,
        };
        Self {
            bytes: (0..LEAD + room.clamp(ROOM, BUFFER_BUDGET)).map(byte).collect(),
            pointers: Vec::new(),
        }
    }
}

/// One scalar of a parameter, with what its attributes demand of a pointer.
struct Parameter {
    ty: Type,
    width: u32,
    is_exclusive: bool,
    may_be_null: bool,
    may_be_poison: bool,
    room: u64,
    align: u64,
}

/// Makes up the inputs for one function.
pub(super) struct Maker<'a> {
    ctx: &'a Context,
    scalars: Vec<Parameter>,
    constants: Vec<i128>,
    seed: u64,
    is_main: bool,
}

impl<'a> Maker<'a> {
    pub fn new(program: &mut Program<'a>, func: &Function, seed: u64) -> Result<Self, Stop> {
        let ctx = program.ctx;
        let mut scalars = Vec::new();
        for (position, &ty) in func.params().iter().enumerate() {
            let attrs = ctx.param_attrs(func.global(), position);
            let pointee = TypeAttr::ALL
                .iter()
                .find_map(|&kind| ctx.alloc_size(attrs.typed(kind)?));
            let room = attrs.dereferenceable().max(pointee.unwrap_or(0));
            let is_exclusive = attrs.has(Attr::NoAlias);
            let may_be_null = !attrs.has(Attr::NonNull) && room == 0;
            let may_be_poison = !attrs.has(Attr::NoUndef) && room == 0;
            let align = attrs.align().map_or(1, |align| align.bytes());
            let shape = program.shape(ty)?;
            scalars.extend(shape.lanes.iter().map(|lane| Parameter {
                ty: lane.ty,
                width: lane.width,
                is_exclusive,
                may_be_null,
                may_be_poison,
                room,
                align,
            }));
        }
        let decides = |&inst: &_| matches!(func.op(inst), Op::ICmp(_) | Op::Switch);
        let constants = func
            .all_insts()
            .filter(decides)
            .flat_map(|inst| func.operands(inst))
            .filter_map(|&value| ctx.as_int(value));
        Ok(Self {
            ctx,
            scalars,
            constants: constants.map(|int| int.signed()).take(CONSTANT_BUDGET).collect(),
            seed,
            is_main: func.name(ctx) == "main",
        })
    }

    /// Rounds take turns: numbers are tame in two of four, and pointers overlap in one of three.
    pub fn make(&self, round: u32, is_roomy: bool) -> Input {
        let mut dice = Dice::new(self.seed);
        dice.absorb(round.into());
        let mut input = Input {
            seed: if round == 0 { 0 } else { dice.next() },
            ..Input::default()
        };
        let is_wild = round % 4 >= 2;
        let overlaps = round % 3 == 1;
        // Overlapping pointers go into the first buffer that is not `noalias`, a few steps from its own pointer.
        let mut shared = None;
        let step = dice.pick(&[1, 2, 4, 4, 4, 8, 8, 16]);
        for scalar in &self.scalars {
            let arg = if scalar.ty.is_float() {
                Argument::Bits(dice.float(self.ctx, scalar.ty, is_wild))
            } else if !scalar.ty.is_ptr() {
                Argument::Bits(self.integer(&mut dice, scalar.width.min(128), round, &input.args))
            } else if is_wild && scalar.may_be_null && dice.below(6) == 0 {
                Argument::Bits(0)
            } else if let Some(buffer) = shared.filter(|_| overlaps && !scalar.is_exclusive) {
                let steps = dice.pick(&[0, 0, 1, 1, -1, 2, -2]);
                let offset = LEAD.wrapping_add_signed(steps * step).next_multiple_of(scalar.align);
                Argument::Pointer { buffer, offset }
            } else {
                let buffer = input.buffers.len();
                input.buffers.push(Buffer::made_up(
                    input.seed,
                    buffer,
                    if is_roomy { BUFFER_BUDGET } else { scalar.room },
                ));
                if shared.is_none() && !scalar.is_exclusive {
                    shared = Some(buffer);
                }
                Argument::Pointer { buffer, offset: LEAD }
            };
            input.args.push(arg);
        }
        if self.is_main
            && let Some(count) = input.args.first_mut()
        {
            *count = Argument::Bits(1);
        }
        input.stdin = (0..256).flat_map(|_| [b'0' + dice.below(10) as u8, b'\n']).collect();
        input
    }

    /// The input of a round with one scalar made poison, unless none may be.
    pub fn with_poison(&self, mut input: Input, round: u32) -> Option<Input> {
        let positions: Vec<usize> = (0..self.scalars.len())
            .filter(|&position| self.scalars[position].may_be_poison)
            .collect();
        if positions.is_empty() || self.is_main {
            return None;
        }
        let mut dice = Dice::new(self.seed ^ input.seed);
        dice.absorb(round.into());
        input.args[dice.pick(&positions)] = Argument::Poison;
        Some(input)
    }

    /// An integer argument. In rounds 0 and 1 of four it is small or near a constant that the function tests. Round 2
    /// begins with those constants and round 3 with the boundaries of the type; later, both are random.
    fn integer(&self, dice: &mut Dice, width: u32, round: u32, earlier: &[Argument]) -> u128 {
        let sign = u128::sign_bit(width);
        let nudge = dice.pick(&[0, 0, 1, u128::MAX]);
        let turn = round as usize / 4 + earlier.len();
        let boundaries = [
            sign - 1,
            sign,
            u128::MAX,
            0,
            1,
            sign + 1,
            u128::MAX - 1,
            sign.wrapping_sub(2),
        ];
        let bits = match (round % 4, dice.below(8)) {
            // Each parameter meets each boundary in turn, and after that at random.
            (3, _) if round < 4 * boundaries.len() as u32 => boundaries[turn % boundaries.len()],
            (2, _) if let Some(&constant) = self.constants.get(round as usize / 4).filter(|_| round < 16) => {
                constant as u128
            }
            (1.., 0 | 1) if !self.constants.is_empty() => (dice.pick(&self.constants) as u128).wrapping_add(nudge),
            (0 | 1, 2 | 3) => dice.below(3).into(),
            // Enough trips to reach the body of a vector loop, and few enough for the buffers.
            (0 | 1, 7) if round >= 4 => (18 + dice.below(30)).into(),
            (0 | 1, _) | (_, 0 | 1) => dice.below(18).into(),
            (_, 2)
                if !earlier.is_empty()
                    && let Argument::Bits(bits) = dice.pick(earlier) =>
            {
                bits
            }
            (_, 2..=4) => dice.pick(&boundaries),
            (_, 5) => (1u128 << dice.pick(&[7, 8, 15, 16, 31, 32, 63, 64])).wrapping_add(nudge),
            _ => u128::from(dice.next()) << 64 | u128::from(dice.next()),
        };
        bits.low_bits(width)
    }
}
