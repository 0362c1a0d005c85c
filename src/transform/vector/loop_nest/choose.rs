//! Choosing the form that pays for a nest, by how its loops walk through memory and what they wait for.

use smallvec::SmallVec;

use super::path::{InnerPhi, Segment};
use super::plan::{Form, Plan};
use crate::analysis::cost::{CostModel, VectorCosts};
use crate::analysis::dependence::NestAccess;
use crate::analysis::scev::{Expr, Scev};
use crate::ir::{Context, Flags, Function, Inst, Op, Value};
use crate::pass::PassContext;
use crate::transform::utils::lanes::{lane_bytes, lane_type, widest_lane};
use crate::transform::vector::skeleton::Width;

/// How many scalar iterations are jammed.
const JAM: Width = Width { lanes: 1, parts: 4 };
/// The same for a tile of a transposition, and the most instructions for which that is not too much code.
const TILE: Width = Width { lanes: 1, parts: 8 };
const MAX_TILED_INSTS: usize = 12;
/// The outer iterations of a strip. Longer runs along a row are no faster.
pub(super) const STRIP_ITERATIONS: u32 = 1024;
/// The fewest outer iterations for which strips are entered, and the most that are better run as lanes if that is known.
const SHORTEST_STRIP: Width = Width { lanes: 1, parts: 8 };
const MAX_TRIPS_IN_LANES: u64 = 64;
/// The time that a strip may spend on computing again what the outer loop had computed once.
const MAX_RECOMPUTED_TIME: u32 = 8;
/// A stride of so many bytes reaches a new line of the cache each time.
const CACHE_LINE: u64 = 64;
/// The most vectors for each scalar, and the most that may stay in registers throughout an inner loop.
const MAX_PARTS: u32 = 4;
const MAX_ACCUMULATORS: u32 = 8;
/// An inner loop that runs fewer times than this is not worth the guards.
const MIN_INNER_TRIPS: u64 = 8;

const NO_GAIN: &str = "its outer iterations would gain nothing from each other";

/// What decides the form of a nest. A *stream* is an access that an inner loop moves.
#[derive(Default)]
struct Traits {
    /// The most iterations of the outer loop.
    most_trips: u64,
    /// How many streams the outer loop moves to the next element, and how many it moves further.
    along_rows: usize,
    across_rows: usize,
    /// Whether an inner loop moves some stream by other than one element.
    has_strides: bool,
    /// Whether an inner loop goes down a column of which the outer loop wants the next, and whether it stores there.
    walks_column: bool,
    stores_column: bool,
    /// Whether all outer iterations store to the same stream.
    shares_stores: bool,
    has_ordered_phi: bool,
}

impl Plan {
    pub fn choose_form(
        &mut self,
        cx: &PassContext<'_>,
        func: &Function,
        scev: &mut Scev<'_>,
        costs: &VectorCosts<'_>,
    ) -> Result<(), &'static str> {
        let inner_loops: SmallVec<[_; 4]> = self.path.segments.iter().filter_map(|it| it.inner).collect();
        let mut is_long = |inner| {
            scev.trip_count(func, inner)
                .greatest
                .is_none_or(|most| most >= MIN_INNER_TRIPS)
        };
        if self.streams().next().is_none() || !inner_loops.iter().any(|&(inner, _)| is_long(inner)) {
            return Err("its inner loops do too little");
        }
        let traits = self.traits(func, scev);
        if self.dependences.nest().triangle().is_some() {
            if inner_loops.len() > 1 {
                return Err("it is a triangle with several inner loops");
            }
            self.try_jamming(cx, func, scev, &traits, JAM)?;
            // Each row ends in a different place, so they share nothing that later passes would not find.
            self.varying = self.all_insts().map(Value::from).collect();
            self.form = Form::Triangle;
            return Ok(());
        }
        let untested = self.dependences.clone();
        if self.try_strips(cx, func, scev, &traits) {
            return Ok(());
        }
        self.dependences.clone_from(&untested);
        if self.try_lanes(cx, func, scev, costs, &traits) {
            return Ok(());
        }
        self.dependences = untested;
        let is_tile = traits.walks_column
            && self.needed.len() <= MAX_TILED_INSTS
            && traits.most_trips >= TILE.iterations().into();
        self.try_jamming(cx, func, scev, &traits, if is_tile { TILE } else { JAM })
    }

    /// The needed accesses that an inner loop moves, each with its stride there.
    fn streams(&self) -> impl Iterator<Item = (&NestAccess, Expr)> {
        let needed = self
            .accesses()
            .iter()
            .filter(|it| self.needed.contains(&it.inst.into()));
        needed.filter_map(|access| {
            let &(_, stride) = access.address.strides.iter().find(|&&(this, _)| this != self.root)?;
            Some((access, stride))
        })
    }

    fn traits(&self, func: &Function, scev: &mut Scev<'_>) -> Traits {
        let most_back_edges = scev.trip_count(func, self.root).greatest;
        let mut traits = Traits {
            most_trips: most_back_edges.map_or(u64::MAX, |most| most.saturating_add(1)),
            has_ordered_phi: self
                .path
                .phis()
                .any(|inner| self.is_ordered_float(func, inner.phi, inner.next)),
            ..Traits::default()
        };
        for (access, stride) in self.streams() {
            let stride = scev.as_constant(stride).map(i64::unsigned_abs);
            traits.has_strides |= stride != Some(access.size);
            if self.is_contiguous(scev, access) {
                let is_column = stride.is_none_or(|stride| stride >= CACHE_LINE);
                traits.along_rows += 1;
                traits.walks_column |= is_column;
                traits.stores_column |= is_column && access.writes;
            } else if access.address.stride(self.root).is_some() {
                traits.across_rows += 1;
            } else {
                traits.shares_stores |= access.writes;
            }
        }
        traits
    }

    /// Interchanges a nest that writes down columns, if no inner loop carries a value for each of them.
    fn try_strips(&mut self, cx: &PassContext<'_>, func: &Function, scev: &mut Scev<'_>, traits: &Traits) -> bool {
        if !traits.stores_column || traits.across_rows > 0 || traits.most_trips <= MAX_TRIPS_IN_LANES {
            return false;
        }
        let legality = self.test_dependences(cx, func, scev, STRIP_ITERATIONS);
        let is_needed = |value: Value| self.needed.contains(&value);
        let mut phis = self.path.phis().filter(|inner| is_needed(inner.phi.into()));
        let carries =
            phis.any(|inner| self.varying.contains(&inner.phi.into()) || is_needed(self.path.resolve(inner.start)));
        if carries || !legality.may_jam || !legality.may_vectorize {
            return false;
        }
        let bodies = self
            .path
            .segments
            .iter()
            .map(|segment| self.strip_body(cx, func, segment));
        let Some(bodies) = bodies.collect() else { return false };
        self.form = Form::Strips(bodies);
        self.stages.push(SHORTEST_STRIP);
        true
    }

    /// What the stores of a segment need, in order. None unless what comes from other segments is cheap to redo.
    fn strip_body(&self, cx: &PassContext<'_>, func: &Function, segment: &Segment) -> Option<Vec<Inst>> {
        let is_own = |inst: Inst| segment.insts.contains(&inst) || segment.phis.iter().any(|inner| inner.phi == inst);
        let stores = segment
            .insts
            .iter()
            .filter(|&&inst| matches!(func.op(inst), Op::Store(_)));
        let mut wanted: Vec<Inst> = stores.copied().collect();
        let mut recomputed_time = 0;
        let mut next = 0;
        while let Some(&inst) = wanted.get(next) {
            next += 1;
            let is_induction = self.inductions.iter().any(|&(phi, _)| phi == inst);
            if !is_own(inst) && !is_induction {
                let is_straight = |other: &Segment| other.inner.is_none() && other.insts.contains(&inst);
                let access = self.accesses().iter().position(|access| access.inst == inst);
                if !self.path.segments.iter().any(is_straight) || access.is_some_and(|it| !self.is_never_written(it)) {
                    return None;
                }
                recomputed_time += CostModel::new(cx).time(func, inst);
            }
            for input in self.inputs(func, inst).into_iter().filter_map(Value::as_inst) {
                if self.needed.contains(&input.into()) && !wanted.contains(&input) {
                    wanted.push(input);
                }
            }
        }
        let is_idle = |inner: &InnerPhi| self.needed.contains(&inner.phi.into()) && !wanted.contains(&inner.phi);
        if recomputed_time > MAX_RECOMPUTED_TIME || segment.phis.iter().any(is_idle) {
            return None;
        }
        Some(self.path.insts().filter(|inst| wanted.contains(inst)).collect())
    }

    /// Makes lanes of outer iterations that mostly walk along rows, unless the inner loops have good vectors themselves.
    fn try_lanes(
        &mut self,
        cx: &PassContext<'_>,
        func: &Function,
        scev: &mut Scev<'_>,
        costs: &VectorCosts<'_>,
        traits: &Traits,
    ) -> bool {
        let width = self.vector_width(cx.ctx, func, costs, traits.most_trips);
        let Some(width) = width.filter(|_| traits.along_rows > traits.across_rows) else {
            return false;
        };
        let legality = self.test_dependences(cx, func, scev, width.iterations());
        let is_inner_enough = !traits.has_strides && !traits.has_ordered_phi && !legality.has_memory_recurrence;
        if !legality.may_vectorize || is_inner_enough || !self.has_vector_forms(cx.ctx, func, costs, width.lanes) {
            return false;
        }
        self.stages.push(width);
        let left = scev
            .as_constant(self.limit)
            .map(|trips| trips as u32 % width.iterations());
        if width.parts > 1 && left.is_none_or(|left| left >= width.lanes) {
            self.stages.push(Width { parts: 1, ..width });
        }
        true
    }

    /// Jams outer iterations that would overlap their waiting, share their stores, or share lines of the cache.
    fn try_jamming(
        &mut self,
        cx: &PassContext<'_>,
        func: &Function,
        scev: &mut Scev<'_>,
        traits: &Traits,
        width: Width,
    ) -> Result<(), &'static str> {
        let is_sure_gain = traits.has_ordered_phi || traits.shares_stores || traits.walks_column;
        let is_float_store = |access: &NestAccess| access.writes && lane_type(cx.ctx, func, access.inst).is_float();
        if traits.most_trips < width.iterations().into() || !is_sure_gain && !self.accesses().iter().any(is_float_store)
        {
            return Err(NO_GAIN);
        }
        let legality = self.test_dependences(cx, func, scev, width.iterations());
        if !legality.may_jam {
            return Err("an outer iteration depends on one shortly before it");
        }
        if !is_sure_gain && !legality.has_memory_recurrence {
            return Err(NO_GAIN);
        }
        self.stages.push(width);
        Ok(())
    }

    /// Whether a phi carries a float whose operations must keep their order, so that each waits for the last.
    fn is_ordered_float(&self, func: &Function, phi: Inst, next: Value) -> bool {
        let is_ordered = |next: Inst| func.op(next).access().is_none() && !func.flags(next).contains(Flags::REASSOC);
        func.ty(phi).is_float() && self.needed.contains(&phi.into()) && next.as_inst().is_some_and(is_ordered)
    }

    /// Registers are filled by the widest type in memory, and interleaved as far as the accumulators fit.
    fn vector_width(&self, ctx: &Context, func: &Function, costs: &VectorCosts<'_>, most_trips: u64) -> Option<Width> {
        let mut widest = 1;
        for access in self.accesses() {
            widest = widest.max(lane_bytes(lane_type(ctx, func, access.inst))?);
        }
        let lanes = (costs.register_bytes() / widest).min(32);
        let phis = self.path.phis().filter(|it| func.ty(it.phi).is_float()).count();
        let stores = self
            .accesses()
            .iter()
            .filter(|it| it.writes && self.segment_of(it.inst).1.is_some());
        let accumulators = (phis + stores.count()).max(1) as u32;
        let mut parts = MAX_PARTS;
        while parts > 1 && (parts * accumulators > MAX_ACCUMULATORS || u64::from(parts * lanes) > most_trips) {
            parts /= 2;
        }
        (lanes >= 2 && lanes.is_power_of_two() && u64::from(lanes) <= most_trips).then_some(Width { lanes, parts })
    }

    fn has_vector_forms(&self, ctx: &Context, func: &Function, costs: &VectorCosts<'_>, lanes: u32) -> bool {
        let is_widened = |&inst: &Inst| self.needed.contains(&inst.into()) && self.varying.contains(&inst.into());
        self.all_insts().filter(is_widened).all(|inst| match func.op(inst) {
            Op::Load(_) | Op::Store(_) | Op::Phi => lane_bytes(lane_type(ctx, func, inst)).is_some(),
            _ => widest_lane(ctx, func, inst).is_some() && costs.operation(func, inst, lanes).is_some(),
        })
    }
}
