//! Deciding whether the iterations of an outer loop may run side by side, whether that pays, and in which form.

use rustc_hash::FxHashSet;
use smallvec::{SmallVec, smallvec};

use super::path::Path;
use crate::analysis::alias::AliasAnalysis;
use crate::analysis::cost::VectorCosts;
use crate::analysis::dependence::{Dependence, Distance, Nest, NestAccess, NestDependences};
use crate::analysis::loops::Loop;
use crate::analysis::scev::{Expr, Recurrence, Scev};
use crate::ir::{Context, DomTree, Flags, Function, Inst, Op, Value};
use crate::pass::PassContext;
use crate::transform::utils::lanes::{lane_bytes, lane_type, widest_lane};
use crate::transform::vector::guards::{Guards, is_live_out};
use crate::transform::vector::skeleton::{LoopEnds, Width};

/// How many scalar iterations are jammed.
const JAM: Width = Width { lanes: 1, parts: 4 };
/// The most vectors for each scalar, and the most that may stay in registers throughout an inner loop.
const MAX_PARTS: u32 = 4;
const MAX_ACCUMULATORS: u32 = 8;
/// An inner loop that runs fewer times than this is not worth the guards.
const MIN_INNER_TRIPS: u64 = 8;
/// The most comparisons before a nest.
const MAX_GUARDS: usize = 64;

pub(super) struct Plan {
    pub root: Loop,
    pub ends: LoopEnds,
    pub path: Path,
    pub guards: Guards,
    pub dependences: NestDependences,
    /// The phis of the outer loop.
    pub inductions: Vec<(Inst, Recurrence)>,
    /// Whether the original must run the last iteration, for the sake of what it leaves behind.
    pub has_results: bool,
    /// The instructions that the stores need, and those among them that differ between outer iterations.
    pub needed: FxHashSet<Value>,
    pub varying: FxHashSet<Value>,
    /// For each access, a bit for each other that never meets it while they run side by side.
    pub independent: Vec<u64>,
    /// The widths of the new nests, the widest first.
    pub stages: SmallVec<[Width; 2]>,
}

/// Which forms keep every dependence, and what the dependences say of the inner loops.
struct Legality {
    may_vectorize: bool,
    may_jam: bool,
    /// Whether an inner loop reads a float that it stored in an earlier iteration.
    has_memory_recurrence: bool,
}

impl Plan {
    pub fn new(
        func: &Function,
        cx: &PassContext<'_>,
        scev: &mut Scev<'_>,
        root: Loop,
        costs: &VectorCosts<'_>,
    ) -> Result<Self, &'static str> {
        let ctx = cx.ctx;
        let loops = scev.loops().clone();
        let (Some(preheader), Some(latch)) = (loops.preheader(func, root), loops.latch(func, root)) else {
            return Err("it has several entries or back edges");
        };
        let header = loops.header(root);
        let ends = LoopEnds {
            preheader,
            header,
            latch,
        };
        let mut inductions = Vec::new();
        for phi in func.phis(header) {
            let recurrence = scev.recurrence_of(func, phi.into(), root);
            inductions.push((
                phi,
                recurrence.ok_or("a value is carried from one outer iteration to the next")?,
            ));
        }
        scev.latch_count(func, root)
            .ok_or("its trip count is not known on entry")?;
        let nest = Nest::new(func, scev, root).ok_or("an inner trip count is not known before the nest")?;
        let mut guards = Guards::default();
        let path = Path::find(ctx, func, &cx.get::<DomTree>(func), scev, &nest, ends, &mut guards)?;
        let accesses = path.insts().filter(|&inst| func.op(inst).access().is_some());
        let dependences = NestDependences::new(ctx, func, scev, nest, accesses).ok_or("an address is not affine")?;
        let mut all_insts = loops.blocks(root).iter().flat_map(|&block| func.insts(block));
        let mut plan = Self {
            root,
            ends,
            has_results: all_insts.any(|inst| is_live_out(func, &loops, root, latch, inst)),
            independent: vec![0; dependences.accesses().len()],
            path,
            guards,
            dependences,
            inductions,
            needed: FxHashSet::default(),
            varying: FxHashSet::default(),
            stages: SmallVec::new(),
        };
        plan.find_needed(func);
        plan.choose_stages(func, cx, scev, costs)?;
        plan.guards.check.include(plan.dependences.check());
        if plan.guards.count() > MAX_GUARDS {
            return Err("it needs too many checks");
        }
        Ok(plan)
    }

    pub fn accesses(&self) -> &[NestAccess] {
        self.dependences.accesses()
    }

    /// The values that an instruction of the copy is made from. An address is made from its formula.
    fn inputs(&self, func: &Function, inst: Inst) -> SmallVec<[Value; 3]> {
        let inputs: SmallVec<[Value; 3]> = match func.op(inst) {
            Op::Load(_) => SmallVec::new(),
            Op::Store(_) => smallvec![func.operand(inst, 0)],
            Op::Phi => {
                let inner = self.path.phis().filter(|inner| inner.phi == inst);
                inner.flat_map(|inner| [inner.start, inner.next]).collect()
            }
            _ => func.operands(inst).into(),
        };
        inputs.into_iter().map(|input| self.path.resolve(input)).collect()
    }

    fn all_insts(&self) -> impl Iterator<Item = Inst> + '_ {
        let outer_phis = self.inductions.iter().map(|&(phi, _)| phi);
        outer_phis
            .chain(self.path.phis().map(|inner| inner.phi))
            .chain(self.path.insts())
    }

    fn find_needed(&mut self, func: &Function) {
        let inside: FxHashSet<Inst> = self.all_insts().collect();
        let mut pending: Vec<Inst> = self
            .accesses()
            .iter()
            .filter(|it| it.writes)
            .map(|it| it.inst)
            .collect();
        while let Some(inst) = pending.pop() {
            if inside.contains(&inst) && self.needed.insert(inst.into()) {
                pending.extend(self.inputs(func, inst).into_iter().filter_map(Value::as_inst));
            }
        }
    }

    /// A load is the same for all iterations if it stays in its place, and no store meets it.
    fn find_varying(&mut self, func: &Function) {
        let stores = (0..self.accesses().len()).filter(|&index| self.accesses()[index].writes);
        let stores = stores.fold(0, |bits, index| bits | 1 << index);
        let mut varying: FxHashSet<Value> = self.inductions.iter().map(|&(phi, _)| phi.into()).collect();
        for (access, independent) in self.accesses().iter().zip(&self.independent) {
            if access.writes || access.address.stride(self.root).is_some() || stores & !independent != 0 {
                varying.insert(access.inst.into());
            }
        }
        let mut known = 0;
        while known < varying.len() {
            known = varying.len();
            for inst in self.all_insts() {
                if self.inputs(func, inst).iter().any(|input| varying.contains(input)) {
                    varying.insert(inst.into());
                }
            }
        }
        self.varying = varying;
    }

    /// The position of the segment that holds an instruction, and the inner loop that this is.
    fn segment_of(&self, inst: Inst) -> (usize, Option<Loop>) {
        let position = self
            .path
            .segments
            .iter()
            .position(|segment| segment.insts.contains(&inst));
        let position = position.expect("each access is on the path");
        (position, self.path.segments[position].inner.map(|(inner, _)| inner))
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

    /// Whether the outer loop moves an access to the next element.
    pub fn is_contiguous(&self, scev: &Scev<'_>, access: &NestAccess) -> bool {
        let stride = access.address.stride(self.root);
        stride.and_then(|stride| scev.as_constant(stride)) == Some(access.size as i64)
    }

    fn choose_stages(
        &mut self,
        func: &Function,
        cx: &PassContext<'_>,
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
        let most_trips = scev
            .trip_count(func, self.root)
            .greatest
            .map_or(u64::MAX, |most| most.saturating_add(1));
        let across = self
            .streams()
            .filter(|(access, _)| access.address.stride(self.root).is_some());
        let (along_rows, others): (Vec<_>, Vec<_>) = across.partition(|(access, _)| self.is_contiguous(scev, access));
        let is_unit = |(access, stride): (&NestAccess, Expr)| {
            scev.as_constant(stride).map(i64::unsigned_abs) == Some(access.size)
        };
        let has_unit_strides = self.streams().all(is_unit);
        let has_ordered_phi = self
            .path
            .phis()
            .any(|inner| self.is_ordered_float(func, inner.phi, inner.next));
        let shares_stores = self
            .streams()
            .any(|(access, _)| access.writes && access.address.stride(self.root).is_none());

        let width = self.vector_width(cx.ctx, func, costs, most_trips);
        if let Some(width) = width.filter(|_| along_rows.len() > others.len()) {
            let untested = self.dependences.clone();
            let legality = self.test_dependences(func, cx, scev, width);
            let is_inner_enough = has_unit_strides && !has_ordered_phi && !legality.has_memory_recurrence;
            if legality.may_vectorize && !is_inner_enough && self.has_vector_forms(cx.ctx, func, costs, width.lanes) {
                let back_edges = scev.as_constant(self.dependences.nest().back_edges(self.root));
                let left = back_edges
                    .map(|count| (count as u32).wrapping_add(u32::from(!self.has_results)) % width.iterations());
                self.stages.push(width);
                if width.parts > 1 && left.is_none_or(|left| left >= width.lanes) {
                    self.stages.push(Width { parts: 1, ..width });
                }
                return Ok(());
            }
            self.dependences = untested;
        }
        let stores_floats = self
            .accesses()
            .iter()
            .any(|it| it.writes && lane_type(cx.ctx, func, it.inst).is_float());
        if most_trips < JAM.iterations().into() || !(has_ordered_phi || shares_stores || stores_floats) {
            return Err("its outer iterations would gain nothing from each other");
        }
        let legality = self.test_dependences(func, cx, scev, JAM);
        if !legality.may_jam {
            return Err("an outer iteration depends on one shortly before it");
        }
        if !(has_ordered_phi || shares_stores || legality.has_memory_recurrence) {
            return Err("its outer iterations would gain nothing from each other");
        }
        self.stages.push(JAM);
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

    /// Compares each pair of accesses over the iterations that `width` would run side by side.
    ///
    /// The copy runs each segment for all those iterations before the next segment, and an inner loop an iteration at a
    /// time. Within a segment, scalars keep their order, and vectors run each instruction for all lanes at once.
    fn test_dependences(
        &mut self,
        func: &Function,
        cx: &PassContext<'_>,
        scev: &mut Scev<'_>,
        width: Width,
    ) -> Legality {
        use Distance::{Any, Exactly};
        let loops = scev.loops().clone();
        let root = self.root;
        let aliases = cx.get::<AliasAnalysis>(func);
        let varies = |inst| loops.contains(root, func.block_of(inst));
        let query = aliases.across_iterations(cx.ctx, func, &varies);
        let window = (width.iterations() - 1) as u8;
        let mut legality = Legality {
            may_vectorize: true,
            may_jam: true,
            has_memory_recurrence: false,
        };
        self.independent.fill(0);
        for second in 0..self.accesses().len() {
            for first in 0..=second {
                let (earlier, later) = (&self.accesses()[first], &self.accesses()[second]);
                if !earlier.writes && !later.writes {
                    continue;
                }
                let is_flow = earlier.writes != later.writes && lane_type(cx.ctx, func, later.inst).is_float();
                let (segment, inner_loop) = self.segment_of(earlier.inst);
                let shares_segment = self.segment_of(later.inst) == (segment, inner_loop);
                let Dependence::At { outer, inner } = self.dependences.between(scev, query, first, second, window)
                else {
                    self.independent[first] |= 1 << second;
                    self.independent[second] |= 1 << first;
                    continue;
                };
                let shares_loop = shares_segment && inner_loop.is_some();
                let is_forward = first != second && matches!(outer, Exactly(1..));
                let (keeps_scalars, keeps_lanes) = match (outer, inner) {
                    (Exactly(0), _) => (true, true),
                    _ if !shares_segment => (is_forward, is_forward),
                    _ if !shares_loop => (true, is_forward),
                    (_, Exactly(0)) => (true, is_forward),
                    (Exactly(outer), Exactly(inner)) => ((outer > 0) == (inner > 0), (outer > 0) == (inner > 0)),
                    (Any, _) | (_, Any) => (false, false),
                };
                legality.may_jam &= keeps_scalars;
                legality.may_vectorize &= keeps_lanes;
                let is_carried = outer == Exactly(0) && self.reads_earlier_store(second, inner);
                legality.has_memory_recurrence |= shares_loop && is_flow && is_carried;
            }
        }
        self.find_varying(func);
        legality
    }

    /// Whether, of a load and a store at this distance, the store is the one that runs in the earlier inner iteration.
    fn reads_earlier_store(&self, second: usize, inner: Distance) -> bool {
        match inner {
            Distance::Any => true,
            Distance::Exactly(distance) if self.accesses()[second].writes => distance < 0,
            Distance::Exactly(distance) => distance > 0,
        }
    }
}
