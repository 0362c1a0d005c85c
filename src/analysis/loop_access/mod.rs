//! The loads and stores of an innermost loop: their strides, and the iterations in which they meet.
//!
//! ```text
//! for (i = 0; i < n; i++)         store a[i + 2] -> load a[i]: backward, distance 2
//!   a[i + 2] = a[i] + b[i];       store a[i + 2] -> load b[i]: unknown, settled by a check
//! ```
//!
//! Two accesses with one stride and a constant gap meet at distances that division gives exactly, whatever their
//! sizes. Other pairs are independent if alias analysis says so, and else unknown: an [`OverlapCheck`] may settle
//! those at run time. Pairs are compared only on demand, and a loop with too many accesses is not analysed.

mod checks;
mod entry;

use std::fmt::Write;
use std::ops::RangeInclusive;

use smallvec::SmallVec;

pub use checks::{OverlapCheck, Span};
pub use entry::{SureToRun, may_load_before};

use super::alias::{AliasAnalysis, Query, describe_access};
use super::loops::Loop;
use super::scev::{Recurrence, Scev};
use super::{Analyses, Analysis};
use crate::ir::{Context, DomTree, Function, Inst, Op, Type};
use crate::text::Names;

/// The instructions that touch memory in a loop that is still analysed.
const MAX_ACCESSES: usize = 256;
/// Strides and sizes stay below this, so that sums of a few cannot overflow.
const MAX_BYTES: u64 = 1 << 24;

/// The comparisons that may be spent on showing that subscripts do not wrap.
const MAX_WRAP_TESTS: usize = 12;

/// An instruction of a loop that touches memory.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct LoopAccess {
    /// The instruction.
    pub inst: Inst,
    /// Whether it may write.
    pub writes: bool,
    /// The bytes that it touches, for a plain load or store whose address moves by a constant.
    pub span: Option<Span>,
}

/// When two accesses touch the same bytes.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Overlap {
    /// Never, short of a loop that wraps round the whole address space.
    Never,
    /// Where the second runs so many iterations after the first; before it, if negative.
    At(RangeInclusive<i64>),
    /// In all iterations, as neither address moves.
    Always,
    /// It cannot be told.
    Unknown,
}

/// How a dependence runs through the loop's text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// Its source comes before its sink in the body.
    Forward,
    /// Its source comes later in the body, in an earlier iteration.
    Backward,
}

/// Two accesses, at least one a write, whose order matters or may matter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LoopDependence {
    /// The one that runs first, as a position in [`LoopAccesses::accesses`].
    pub source: usize,
    /// The one that runs later.
    pub sink: usize,
    /// The fewest iterations between them. Where that is not known, either may be the one that runs first.
    pub distance: Option<u64>,
}

impl LoopDependence {
    /// How it runs through the loop's text, where its distance is known.
    pub fn direction(&self) -> Option<Direction> {
        self.distance.map(|_| {
            if self.source < self.sink {
                Direction::Forward
            } else {
                Direction::Backward
            }
        })
    }
}

/// The accesses of one innermost loop.
#[derive(Clone, Debug)]
pub struct LoopAccesses {
    accesses: Vec<LoopAccess>,
}

impl LoopAccesses {
    /// Lists a loop's accesses. None if it holds another cycle, or too many of them.
    pub fn new(ctx: &Context, func: &Function, dom: &DomTree, scev: &mut Scev<'_>, this: Loop) -> Option<Self> {
        let loops = scev.loops().clone();
        let header = loops.header(this);
        let mut accesses = Vec::new();
        for &block in loops.blocks(this) {
            let closes_inner_cycle =
                |&succ| succ != header && loops.contains(this, succ) && dom.rank(succ) <= dom.rank(block);
            if func.succs(block).iter().any(closes_inner_cycle) {
                return None;
            }
            for inst in func.body(block).filter(|&inst| func.op(inst).may_touch_memory()) {
                let effect = func.effects(ctx, inst).memory;
                if accesses.len() == MAX_ACCESSES {
                    return None;
                }
                if !effect.is_empty() {
                    accesses.push(LoopAccess {
                        inst,
                        writes: effect.writes(),
                        span: span_of(ctx, func, scev, this, inst),
                    });
                }
            }
        }
        Some(Self { accesses })
    }

    /// Gives spans to the accesses that lack one only because a narrow subscript might wrap. They then hold where
    /// the check that is returned passes.
    pub fn assume_no_wrap(
        &mut self,
        ctx: &Context,
        func: &Function,
        scev: &mut Scev<'_>,
        this: Loop,
    ) -> Option<OverlapCheck> {
        let mut at_least = SmallVec::new();
        for access in self.accesses.iter_mut().filter(|access| access.span.is_none()) {
            let address = func
                .accessed_address(access.inst)
                .and_then(|address| scev.of(func, address));
            let Some((unwrapped, tests)) = address.and_then(|it| scev.unless_wrapping(func, it, this)) else {
                continue;
            };
            let new_tests: SmallVec<[_; 3]> = tests.into_iter().filter(|test| !at_least.contains(test)).collect();
            if at_least.len() + new_tests.len() > MAX_WRAP_TESTS {
                continue;
            }
            let Some(recurrence) = scev.recurrence(unwrapped, this) else {
                continue;
            };
            access.span = span_from(ctx, func, scev, recurrence, access.inst);
            if access.span.is_some() {
                at_least.extend(new_tests);
            }
        }
        (!at_least.is_empty()).then_some(OverlapCheck { at_least })
    }

    /// The accesses, each after all that can run before it in one iteration.
    pub fn accesses(&self) -> &[LoopAccess] {
        &self.accesses
    }

    /// When two of the accesses overlap. `query` must hold [across iterations](AliasAnalysis::across_iterations).
    /// Two reads count as overlapping only where their distance is known.
    pub fn overlap(&self, scev: &Scev<'_>, query: Query<'_>, first: usize, second: usize) -> Overlap {
        // Clients keep the order within an iteration, and may run a later iteration's access before an earlier one's. So
        // type tags count only where what would rise is a load.
        let upper = self.accesses[first.min(second)].inst;
        let lower = self.accesses[first.max(second)].inst;
        let (first, second) = (&self.accesses[first], &self.accesses[second]);
        match first.span.zip(second.span).and_then(|(a, b)| a.overlap(scev, b)) {
            Some(known) => known,
            None if query.must_precede(lower, upper) => Overlap::Unknown,
            None => Overlap::Never,
        }
    }

    /// Every dependence, an access's on itself included. This takes time for each pair of accesses.
    pub fn dependences(&self, scev: &Scev<'_>, query: Query<'_>) -> Vec<LoopDependence> {
        let mut found = Vec::new();
        for late in 0..self.accesses.len() {
            for early in (0..=late).filter(|&early| self.accesses[early].writes || self.accesses[late].writes) {
                let distances = match self.overlap(scev, query, early, late) {
                    Overlap::Never => continue,
                    Overlap::At(distances) => distances,
                    Overlap::Always => -1..=0,
                    Overlap::Unknown => {
                        found.push(LoopDependence {
                            source: early,
                            sink: late,
                            distance: None,
                        });
                        continue;
                    }
                };
                let (low, high) = distances.into_inner();
                if high >= 0 && early != late {
                    found.push(LoopDependence {
                        source: early,
                        sink: late,
                        distance: Some(low.max(0).unsigned_abs()),
                    });
                }
                if low < 0 {
                    found.push(LoopDependence {
                        source: late,
                        sink: early,
                        distance: Some(high.min(-1).unsigned_abs()),
                    });
                }
            }
        }
        found
    }
}

/// The type that a load or store moves, for callers that know `inst` to be one; `void` for any other.
pub fn accessed_type(ctx: &Context, func: &Function, inst: Inst) -> Type {
    func.accessed_type(ctx, inst).unwrap_or(Type::VOID)
}

fn span_of(ctx: &Context, func: &Function, scev: &mut Scev<'_>, this: Loop, inst: Inst) -> Option<Span> {
    let recurrence = scev.recurrence_of(func, func.accessed_address(inst)?, this)?;
    span_from(ctx, func, scev, recurrence, inst)
}

/// The span of a plain load or store whose address follows `recurrence`.
fn span_from(ctx: &Context, func: &Function, scev: &Scev<'_>, recurrence: Recurrence, inst: Inst) -> Option<Span> {
    let (Op::Load(access) | Op::Store(access)) = func.op(inst) else {
        return None;
    };
    let size = ctx
        .store_size(accessed_type(ctx, func, inst))
        .filter(|size| access.is_plain() && (1..MAX_BYTES).contains(size))?;
    let stride = scev
        .as_constant(recurrence.step)
        .filter(|stride| stride.unsigned_abs() < MAX_BYTES)?;
    Some(Span {
        start: recurrence.start,
        stride,
        size,
    })
}

/// The accesses and dependences of all innermost loops, to [describe](Analysis::describe). Passes use
/// [`LoopAccesses`].
#[derive(Clone, Debug)]
pub struct AccessReport {
    text: String,
}

impl Analysis for AccessReport {
    fn compute(func: &Function, analyses: &Analyses<'_>) -> Self {
        let ctx = analyses.ctx;
        let dom = analyses.get::<DomTree>(func);
        let aliases = analyses.get::<AliasAnalysis>(func);
        let mut scev = Scev::new(func, analyses);
        let loops = scev.loops().clone();
        let names = Names::new(ctx, func);
        let mut text = String::new();
        for this in loops.inner_first().rev().filter(|&this| loops.is_innermost(this)) {
            let Some(all) = LoopAccesses::new(ctx, func, &dom, &mut scev, this) else {
                continue;
            };
            let _ = writeln!(text, "loop {}:", names.block(loops.header(this)));
            for (index, &LoopAccess { inst, span, .. }) in all.accesses.iter().enumerate() {
                let stride = span.map_or("no constant stride".to_owned(), |span| {
                    format!("stride {}", span.stride)
                });
                let _ = writeln!(
                    text,
                    "  #{index} {}: {stride}",
                    describe_access(ctx, func, &names, inst)
                );
            }
            let varies = |inst| loops.contains(this, func.block_of(inst));
            for dependence in all.dependences(&scev, aliases.across_iterations(ctx, func, &varies)) {
                let LoopDependence { source, sink, distance } = dependence;
                let spans = all.accesses[source].span.zip(all.accesses[sink].span);
                let relation = match (dependence.direction(), distance) {
                    (Some(Direction::Forward), Some(distance)) => format!("forward, distance {distance}"),
                    (_, Some(distance)) => format!("backward, distance {distance}"),
                    _ => match spans.and_then(|(a, b)| OverlapCheck::whole_loop(ctx, func, &mut scev, this, a, b)) {
                        Some(_) => "unknown, settled by a check".to_owned(),
                        None => "unknown".to_owned(),
                    },
                };
                let _ = writeln!(text, "  #{source} -> #{sink}: {relation}");
            }
        }
        Self { text }
    }

    fn describe(&self, _: &Function, _: &Analyses<'_>) -> String {
        self.text.clone()
    }
}
