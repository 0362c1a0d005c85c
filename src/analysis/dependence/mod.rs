//! Dependences in loop nests: in which iterations two accesses touch the same bytes.
//!
//! ```text
//! for (i = 0; i < n; i++)                                 load a -> store a: outer 0, inner -1
//!   for (j = 1; j < m; j++)                               load b -> store a: none, by a check
//!     a[j * n + i] = a[(j - 1) * n + i] + b[j * n + i];
//! ```
//!
//! Addresses are flat, so their [subscripts](Scev::divide) are recovered from their strides, which may be known only at
//! run time. Whatever cannot be decided now becomes part of one [check](NestDependences::check), to be made before the
//! nest: that a subscript stays within its row, or that two arrays lie apart. The answers hold where it passes.
//!
//! Each question has a *window*: only iterations of the outermost loop that lie so near each other are compared. That is
//! all that tiling, unroll-and-jam and vectorisation need, and it spares them a bound on that loop's subscript.
//! Pairs are compared only on demand, and a nest with too many accesses is not analysed.

mod nest;
mod subscripts;

use std::fmt::{self, Write};

pub use nest::{Affine, Count, Interval, Nest};

use self::subscripts::Pair;
use super::alias::{AliasAnalysis, Query, describe_access};
use super::loop_access::OverlapCheck;
use super::scev::Scev;
use super::{Analyses, Analysis};
use crate::ir::{Context, Function, Inst, Op, Type, Value};
use crate::text::Names;

/// The most accesses of a nest that is analysed.
const MAX_ACCESSES: usize = 48;
/// The bytes of the widest access that is analysed.
const MAX_SIZE: u64 = 1 << 12;
/// Few loops are so short that they stay within this many bytes.
const NEAR_BYTES: u64 = 64;
/// The window of the dependences that are described.
const DESCRIBED_WINDOW: u16 = 15;

/// A plain load or store of a nest.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct NestAccess {
    /// The instruction.
    pub inst: Inst,
    /// Whether it is a store.
    pub writes: bool,
    /// The pointer that its address derives from.
    pub base: Value,
    /// Its address.
    pub address: Affine,
    /// How many bytes it touches.
    pub size: u64,
}

/// How many iterations of a loop lie from a first access to a second. It is negative if the second runs earlier.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Distance {
    /// Just so many.
    Exactly(i64),
    /// Several, or it cannot be told.
    Any,
}

/// When two accesses of a nest touch the same bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dependence {
    /// Never within the window.
    None,
    /// At most at these distances.
    At {
        /// In the outermost loop.
        outer: Distance,
        /// In the one inner loop that moves them both. Where there is no such loop, it is [`Distance::Any`].
        inner: Distance,
    },
}

impl Dependence {
    /// What is left to say where no test applies.
    pub const UNKNOWN: Self = Self::At {
        outer: Distance::Any,
        inner: Distance::Any,
    };
}

impl fmt::Display for Distance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exactly(distance) => write!(f, "{distance}"),
            Self::Any => f.write_str("any"),
        }
    }
}

/// The accesses of one nest, and the check that the answers about them so far rely on.
#[derive(Clone, Debug)]
pub struct NestDependences {
    nest: Nest,
    accesses: Vec<NestAccess>,
    check: OverlapCheck,
}

impl NestDependences {
    /// Reads `insts`, which are the nest's accesses. None unless each is a plain load or store with an affine address.
    pub fn new(
        ctx: &Context,
        func: &Function,
        scev: &mut Scev<'_>,
        nest: Nest,
        insts: impl IntoIterator<Item = Inst>,
    ) -> Option<Self> {
        let mut accesses = Vec::new();
        for inst in insts {
            let (Op::Load(access) | Op::Store(access)) = func.op(inst) else {
                return None;
            };
            let pointer = func.accessed_address(inst)?;
            let size = ctx.store_size(func.accessed_type(ctx, inst)?)?;
            let is_ordinary = func.type_of(ctx, pointer) == Type::PTR && scev.width_of(Type::PTR) == Some(64);
            if !access.is_plain() || !is_ordinary || !(1..=MAX_SIZE).contains(&size) || accesses.len() == MAX_ACCESSES {
                return None;
            }
            let address = nest.affine(func, scev, pointer, func.block_of(inst), false)?;
            let (base, _) = scev.split_pointer(func, address.start)?;
            accesses.push(NestAccess {
                inst,
                writes: matches!(func.op(inst), Op::Store(_)),
                base,
                address,
                size,
            });
        }
        Some(Self {
            nest,
            accesses,
            check: OverlapCheck::default(),
        })
    }

    /// The nest.
    pub fn nest(&self) -> &Nest {
        &self.nest
    }

    /// The accesses, in the order in which they were given.
    pub fn accesses(&self) -> &[NestAccess] {
        &self.accesses
    }

    /// What must pass before the nest for the answers so far to hold.
    pub fn check(&self) -> &OverlapCheck {
        &self.check
    }

    /// When two accesses, by their positions, meet within `window` iterations of the outermost loop. This may add to the
    /// [check](Self::check). `query` must hold [across iterations](AliasAnalysis::across_iterations).
    pub fn between(
        &mut self,
        scev: &mut Scev<'_>,
        query: Query<'_>,
        first: usize,
        second: usize,
        window: u16,
    ) -> Dependence {
        let func = query.function();
        let most = scev.as_constant(self.nest.back_edges(self.nest.root()));
        let window = most
            .and_then(|most| u16::try_from(most).ok())
            .map_or(window, |most| most.min(window));
        let pair = Pair {
            func,
            nest: &self.nest,
            first: &self.accesses[first],
            second: &self.accesses[second],
            window: window.into(),
        };
        let (first_inst, second_inst) = (pair.first.inst, pair.second.inst);
        let shares_base = pair.first.base == pair.second.base;
        let may_write = pair.first.writes || pair.second.writes;
        if !shares_base && may_write && !query.conflicts(first_inst, second_inst) {
            return Dependence::None;
        }
        let by_subscripts = if shares_base { pair.test(scev) } else { None };
        let finding = match by_subscripts {
            Some((Dependence::UNKNOWN, _)) | None => self.test_extents(func, scev, first, second),
            // Arrays in one object may pass for rows of each other, and are better known as apart.
            Some(finding) => self
                .test_extents(func, scev, first, second)
                .filter(|(_, check)| check.at_least.is_empty())
                .or(Some(finding)),
        };
        let Some((dependence, check)) = finding else {
            return Dependence::UNKNOWN;
        };
        self.check.include(&check);
        dependence
    }

    /// Adds to the [check](Self::check) that two accesses touch no byte in common in the whole nest, however far apart
    /// their iterations are. False if that could never pass.
    pub fn keep_apart(&mut self, func: &Function, scev: &mut Scev<'_>, first: usize, second: usize) -> bool {
        let Some((_, check)) = self.test_extents(func, scev, first, second) else {
            return false;
        };
        self.check.include(&check);
        true
    }

    /// Whether the access `fixed` lies beyond all that `walker` has touched by the end of the same outer iteration, as
    /// `x[i]` does where the rows of a growing triangle read `x[0..i]`. This may add to the [check](Self::check).
    pub fn lies_beyond_row(&mut self, func: &Function, scev: &mut Scev<'_>, fixed: usize, walker: usize) -> bool {
        let (fixed, walker) = (&self.accesses[fixed], &self.accesses[walker]);
        let (&[(outer, advance)], &[(inner, stride)]) = (&fixed.address.strides[..], &walker.address.strides[..])
        else {
            return false;
        };
        let Some(step) = scev.as_constant(stride) else {
            return false;
        };
        let count = self.nest.count(inner);
        if outer != self.nest.root() || count.growth != 1 || advance != stride {
            return false;
        }
        let row_end = scev.add_scaled(walker.address.start, count.first, step);
        let Some(gap) = scev.distance(fixed.address.start, row_end) else {
            return false;
        };
        let size = fixed.size.max(walker.size) as i64;
        let mut check = OverlapCheck::default();
        let is_beyond = (size..nest::MAX_FACTOR).contains(&gap.wrapping_mul(step.signum()))
            && self.nest.interval(func, scev, &walker.address, &mut check).is_some();
        if is_beyond {
            self.check.include(&check);
        }
        is_beyond
    }

    /// Compares all the bytes that each access touches in the whole nest.
    fn test_extents(
        &self,
        func: &Function,
        scev: &mut Scev<'_>,
        first: usize,
        second: usize,
    ) -> Option<(Dependence, OverlapCheck)> {
        let mut check = OverlapCheck::default();
        let is_one_array = self.accesses[first].base == self.accesses[second].base;
        let mut extent = |index: usize| match is_one_array {
            true => self.extent(func, scev, &self.accesses[index], &mut check),
            false => self.joint_extent(func, scev, &self.accesses[index], &mut check),
        };
        let (first, second) = (extent(first)?, extent(second)?);
        let upwards = scev.sub(second.low, first.low);
        let downwards = scev.sub(first.low, second.low);
        // Where both start together and go on for a variable length, a check would only ever fail.
        let is_near = scev
            .as_constant(upwards)
            .is_some_and(|gap| gap.unsigned_abs() <= NEAR_BYTES);
        if is_near && scev.as_constant(first.span).or(scev.as_constant(second.span)).is_none() {
            return None;
        }
        let may_pass =
            check.require(func, scev, upwards, first.span) && check.require(func, scev, downwards, second.span);
        may_pass.then_some((Dependence::None, check))
    }

    /// The first byte of an access in the whole nest, and how many bytes there are from it to the last.
    fn extent(
        &self,
        func: &Function,
        scev: &mut Scev<'_>,
        access: &NestAccess,
        check: &mut OverlapCheck,
    ) -> Option<Interval> {
        let Interval { low, span } = self.nest.interval(func, scev, &access.address, check)?;
        let span = scev.offset(span, access.size as i64);
        Some(Interval { low, span })
    }

    /// The extent of an access and of its neighbours in the same array, so that they all share one comparison.
    fn joint_extent(
        &self,
        func: &Function,
        scev: &mut Scev<'_>,
        access: &NestAccess,
        check: &mut OverlapCheck,
    ) -> Option<Interval> {
        let own = self.extent(func, scev, access, check)?;
        let (mut below, mut above) = (0, 0);
        for other in self.accesses.iter().filter(|other| other.base == access.base) {
            let Some(other) = self.extent(func, scev, other, &mut OverlapCheck::default()) else {
                continue;
            };
            let is_near = |gap: &i64| gap.unsigned_abs() < nest::MAX_FACTOR.unsigned_abs();
            let gap = scev.distance(other.low, own.low).filter(is_near);
            let longer = scev.distance(other.span, own.span).filter(is_near);
            let (Some(gap), Some(longer)) = (gap, longer) else {
                continue;
            };
            // Where there is room between them, it may hold the very array that they are compared with.
            let length = scev.as_constant(own.span).unwrap_or(MAX_SIZE as i64);
            if gap.abs() <= length {
                below = below.max(-gap);
                above = above.max(gap + longer);
            }
        }
        Some(Interval {
            low: scev.offset(own.low, -below),
            span: scev.offset(own.span, below + above),
        })
    }
}

/// The dependences of all nests, to [describe](Analysis::describe). Passes use [`NestDependences`].
#[derive(Clone, Debug)]
pub struct DependenceReport(String);

impl Analysis for DependenceReport {
    fn compute(func: &Function, analyses: &Analyses<'_>) -> Self {
        let ctx = analyses.ctx;
        let aliases = analyses.get::<AliasAnalysis>(func);
        let names = Names::new(ctx, func);
        let mut scev = Scev::new(func, analyses);
        let loops = scev.loops().clone();
        let mut text = String::new();
        for root in loops.inner_first().rev().filter(|&this| !loops.is_innermost(this)) {
            let insts = loops.insts(func, root).filter(|&inst| func.op(inst).may_touch_memory());
            let nest = Nest::new(func, &mut scev, root);
            let Some(all) = nest.and_then(|nest| NestDependences::new(ctx, func, &mut scev, nest, insts)) else {
                continue;
            };
            let _ = writeln!(text, "nest {}:", names.block(loops.header(root)));
            let varies = |inst| loops.contains(root, func.block_of(inst));
            let query = aliases.across_iterations(ctx, func, &varies);
            for (second, later) in all.accesses.iter().enumerate() {
                for (first, earlier) in all.accesses[..=second].iter().enumerate() {
                    if !earlier.writes && !later.writes {
                        continue;
                    }
                    let mut alone = all.clone();
                    let answer = match alone.between(&mut scev, query, first, second, DESCRIBED_WINDOW) {
                        Dependence::None => "none".to_owned(),
                        Dependence::At { outer, inner } => format!("outer {outer}, inner {inner}"),
                    };
                    let how = if alone.check.at_least.is_empty() {
                        ""
                    } else {
                        ", by a check"
                    };
                    let [from, to] = [earlier, later].map(|it| describe_access(ctx, func, &names, it.inst));
                    let _ = writeln!(text, "  {from} -> {to}: {answer}{how}");
                }
            }
        }
        Self(text)
    }

    fn describe(&self, _: &Function, _: &Analyses<'_>) -> String {
        self.0.clone()
    }
}
