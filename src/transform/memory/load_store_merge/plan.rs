//! Deciding: which accesses of a trace become one.
//!
//! Loads and stores are planned by the same code. For stores the trace is read backwards, so that in both cases the
//! members of a run move towards time 0, and join at the one with the least time.

use smallvec::SmallVec;

use super::trace::Event;
use super::{LoadStoreMergeOptions, Member, Run};
use crate::analysis::address::{base_and_offset, known_alignment};
use crate::analysis::alias::Query;
use crate::analysis::motion::{Mover, Obstacle, always_continues};
use crate::ir::{Align, Constant, Context, Function, Inst, Op, Position, SlotKind, Type, TypeData, Value};
use crate::pass::PassContext;
use crate::transform::utils::families::{Families, Family};

/// Which accesses are being planned.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum AccessKind {
    Load,
    Store,
}

/// Neighbouring candidates, from the lowest address up, that can all meet at one place.
struct Chain {
    members: SmallVec<[usize; 16]>,
    /// What kept a further neighbour out.
    obstacle: Option<Obstacle>,
}

/// An access that could be part of a wider one.
#[derive(Clone, Copy)]
struct Candidate {
    family: Family,
    offset: i64,
    /// Its place among the events.
    time: usize,
    inst: Inst,
    bytes: u64,
    element_bytes: u64,
    /// The earliest time to which it is known that it can move.
    reach: usize,
    /// What keeps it from going further, once that is known.
    obstacle: Option<Obstacle>,
    is_merged: bool,
}

impl Candidate {
    fn end(&self) -> i64 {
        self.offset + self.bytes as i64
    }
}

/// Memory that plans reuse.
#[derive(Default)]
pub(super) struct Workspace {
    /// Sorted by family, offset and time.
    candidates: Vec<Candidate>,
    /// For each event, the candidate that it is.
    at_time: Vec<Option<u32>>,
}

/// Plans the loads or the stores of one trace.
pub(super) struct Planner<'a> {
    pub cx: &'a PassContext<'a>,
    pub options: LoadStoreMergeOptions,
    pub func: &'a Function,
    pub query: Query<'a>,
    pub events: &'a [Event],
    pub space: &'a mut Workspace,
}

/// The size of a type and of its elements, if it can be cut into lanes: it has no padding, and pointers are integers.
fn lane_sizes(ctx: &Context, ty: Type) -> Option<(u64, u64)> {
    let (element, lanes) = match ctx.type_data(ty) {
        TypeData::Vector {
            element,
            lanes,
            scalable: false,
        } => (element, lanes.into()),
        _ if ty.is_scalar() => (ty, 1),
        _ => return None,
    };
    let bytes = ctx.alloc_size(element)?;
    let is_integral = element
        .address_space()
        .is_none_or(|space| ctx.layout().is_integral(space));
    (bytes.is_power_of_two() && ctx.bit_size(element)? == 8 * bytes && is_integral).then_some((bytes * lanes, bytes))
}

fn is_plain_data(ctx: &Context, value: Value) -> bool {
    matches!(
        ctx.constant(value),
        Some(Constant::Int(_) | Constant::Float(..) | Constant::Zero(_))
    )
}

impl Planner<'_> {
    /// Adds the runs of loads, or of stores, to `runs`.
    pub fn plan(&mut self, kind: AccessKind, families: &mut Families, runs: &mut Vec<Run>) {
        if !self.gather(kind, families) {
            return;
        }
        for first in 0..self.space.candidates.len() {
            if !self.space.candidates[first].is_merged {
                runs.extend(self.run_from(first));
            }
        }
        for first in 0..self.space.candidates.len() {
            if self.is_repeated(first) {
                runs.extend(self.lone_run(first));
            }
        }
    }

    /// Whether a candidate is in no run, and the next one has its address.
    fn is_repeated(&self, index: usize) -> bool {
        let [this, next, ..] = &self.space.candidates[index..] else {
            return false;
        };
        !this.is_merged && (this.family, this.offset) == (next.family, next.offset)
    }

    /// An access that has no neighbour, with those of its type and address that it makes needless.
    fn lone_run(&mut self, first: usize) -> Option<Run> {
        let start = self.space.candidates[first];
        let mut run = Run {
            members: SmallVec::new(),
            bytes: start.bytes,
            lane_bytes: start.element_bytes,
            align: Align::ONE,
            realigned_slot: None,
            is_speculative: false,
        };
        self.take(first, start.offset, &mut run);
        let (ctx, func) = (self.cx.ctx, self.func);
        for repeat in first + 1..self.near(start.family, start.offset, start.time).end {
            let has_same_type =
                func.accessed_type(ctx, self.space.candidates[repeat].inst) == func.accessed_type(ctx, start.inst);
            if has_same_type && self.is_repeat(repeat, first, start.time, &run) {
                self.take(repeat, start.offset, &mut run);
            }
        }
        (run.members.len() > 1).then_some(run)
    }

    /// Lists the candidates. False if there are not two.
    fn gather(&mut self, kind: AccessKind, families: &mut Families) -> bool {
        if self
            .events
            .iter()
            .filter_map(|event| self.accessed_type(kind, event))
            .nth(1)
            .is_none()
        {
            return false;
        }
        self.space.candidates.clear();
        for time in 0..self.events.len() {
            if let Some(candidate) = self.candidate(kind, time, families) {
                self.space.candidates.push(candidate);
            }
        }
        let Workspace { candidates, at_time } = &mut *self.space;
        candidates.sort_unstable_by_key(|candidate| (candidate.family, candidate.offset, candidate.time));
        at_time.clear();
        at_time.resize(self.events.len(), None);
        for (index, candidate) in candidates.iter().enumerate() {
            at_time[candidate.time] = Some(index as u32);
        }
        true
    }

    /// The type that an event moves, if it is an access of the kind that may be merged.
    fn accessed_type(&self, kind: AccessKind, event: &Event) -> Option<Type> {
        let (ctx, func) = (self.cx.ctx, self.func);
        if !event.is_certain {
            return None;
        }
        let only_constants = self.options.is_cautious_on(self.cx.target);
        match (kind, func.op(event.inst), func.operands(event.inst)) {
            (AccessKind::Load, Op::Load(access), _) if access.is_plain() && !only_constants => {
                Some(func.ty(event.inst))
            }
            (AccessKind::Store, Op::Store(access), &[value, _]) if access.is_plain() => {
                (!only_constants || is_plain_data(ctx, value)).then(|| func.type_of(ctx, value))
            }
            _ => None,
        }
    }

    fn candidate(&self, kind: AccessKind, time: usize, families: &mut Families) -> Option<Candidate> {
        let (ctx, func) = (self.cx.ctx, self.func);
        let event = &self.events[time];
        let ty = self.accessed_type(kind, event)?;
        if ctx.scalar_type(ty).is_ptr() && !self.cx.target.has_pointer_vectors(ctx) {
            return None;
        }
        let (bytes, element_bytes) = lane_sizes(ctx, ty)?;
        let (family, offset) = families.place(ctx, func, func.accessed_address(event.inst)?);
        let candidate = Candidate {
            family,
            offset,
            time,
            inst: event.inst,
            bytes,
            element_bytes,
            reach: time,
            obstacle: None,
            is_merged: false,
        };
        offset.checked_add_unsigned(bytes).is_some().then_some(candidate)
    }

    /// Whether a candidate can move to just after the event at `time`. Each event is tried once for each candidate.
    fn can_reach(&mut self, index: usize, time: usize) -> Result<(), Obstacle> {
        let candidate = self.space.candidates[index];
        if candidate.reach <= time + 1 {
            return Ok(());
        }
        if candidate.time - time > self.options.max_distance as usize {
            return Err(Obstacle::TooFar);
        }
        if let Some(obstacle) = candidate.obstacle {
            return Err(obstacle);
        }
        let mover = Mover::rising_to(
            self.cx.ctx,
            self.func,
            candidate.inst,
            Position::Before(self.events[time].inst),
        )?;
        for passed in (time + 1..candidate.reach).rev() {
            if let Err(obstacle) = self.may_pass(&candidate, mover, passed) {
                self.space.candidates[index].obstacle = Some(obstacle);
                return Err(obstacle);
            }
            self.space.candidates[index].reach = passed;
        }
        Ok(())
    }

    /// Whether a candidate may pass the event at `time`. Within its own family, offsets answer that.
    fn may_pass(&self, candidate: &Candidate, mover: Mover, time: usize) -> Result<(), Obstacle> {
        let other = self.events[time].inst;
        let is_store = mover.effects().memory.writes();
        let relative = self.space.at_time[time].map(|index| &self.space.candidates[index as usize]);
        match relative.filter(|relative| relative.family == candidate.family) {
            Some(relative) if is_store && relative.offset < candidate.end() && candidate.offset < relative.end() => {
                Err(Obstacle::Memory(other))
            }
            Some(_) => Ok(()),
            None if is_store => mover.may_sink_below(self.query, other),
            None => mover.may_rise_above(self.query, other),
        }
    }

    /// The candidates that start at `offset` in a family, and are within the greatest distance of `time`.
    fn near(&self, family: Family, offset: i64, time: usize) -> std::ops::Range<usize> {
        let distance = self.options.max_distance as usize;
        let position = |time| {
            self.space
                .candidates
                .partition_point(|it| (it.family, it.offset, it.time) < (family, offset, time))
        };
        position(time.saturating_sub(distance))..position(time.saturating_add(distance).saturating_add(1))
    }

    /// The longest run that starts at the address of `first` and that the target likes.
    fn run_from(&mut self, first: usize) -> Option<Run> {
        let (cx, func) = (self.cx, self.func);
        let start = self.space.candidates[first];
        if self
            .space
            .candidates
            .get(first + 1)
            .is_none_or(|next| next.family != start.family)
        {
            return None;
        }
        let address_space = func
            .type_of(cx.ctx, func.accessed_address(start.inst)?)
            .address_space()?;
        let chain = self.longest_chain(first, cx.target.max_access_bytes(address_space));
        for len in (2..=chain.members.len()).rev() {
            let members = &chain.members[..len];
            if let Some(mut run) = self.shape(members, address_space) {
                self.fill(&mut run, members);
                return Some(run);
            }
        }
        let what = func.op(start.inst).mnemonic();
        if chain.members.len() > 1 {
            cx.missed(func, start.inst, || {
                format!("{what} not merged: the target has no access of that size and alignment")
            });
        } else if let Some(obstacle) = chain.obstacle {
            cx.missed(func, start.inst, || format!("{what} not merged: {obstacle}"));
        }
        None
    }

    /// The neighbours above `first` that can meet it, up to `max_bytes` in all.
    fn longest_chain(&mut self, first: usize, max_bytes: u64) -> Chain {
        let start = self.space.candidates[first];
        let mut chain = Chain {
            members: smallvec::smallvec![first],
            obstacle: None,
        };
        let mut anchor = start.time;
        let mut bytes = start.bytes;
        'grow: while bytes < max_bytes {
            for next in self.near(start.family, start.offset + bytes as i64, anchor) {
                let candidate = self.space.candidates[next];
                if candidate.is_merged || bytes + candidate.bytes > max_bytes {
                    continue;
                }
                let meeting = anchor.min(candidate.time);
                let mut movers = std::iter::once(next).chain(chain.members.iter().copied());
                if let Err(obstacle) = movers.try_for_each(|member| self.can_reach(member, meeting)) {
                    chain.obstacle = Some(obstacle);
                    continue;
                }
                chain.members.push(next);
                anchor = meeting;
                bytes += candidate.bytes;
                continue 'grow;
            }
            break;
        }
        chain
    }

    /// Gives `run` these members, and the other accesses to their bytes that it makes needless.
    fn fill(&mut self, run: &mut Run, members: &[usize]) {
        let start = self.space.candidates[members[0]];
        let times = members.iter().map(|&member| self.space.candidates[member].time);
        let anchor = times.fold(start.time, usize::min);
        let mut last = anchor;
        for &index in members {
            let member = self.space.candidates[index];
            last = last.max(self.take(index, start.offset, run));
            for repeat in self.near(member.family, member.offset, member.time) {
                if repeat > index && self.is_repeat(repeat, index, anchor, run) {
                    last = last.max(self.take(repeat, start.offset, run));
                }
            }
        }
        let mut passed = self.events[anchor..last].iter();
        run.is_speculative = passed.any(|event| !always_continues(self.cx.ctx, self.func, event.inst));
    }

    /// Adds a candidate to a run that starts at `offset`, and gives its time.
    fn take(&mut self, index: usize, offset: i64, run: &mut Run) -> usize {
        let candidate = &mut self.space.candidates[index];
        candidate.is_merged = true;
        let offset = candidate.offset.abs_diff(offset);
        let is_repeat = run.members.last().is_some_and(|last| last.offset == offset);
        let Candidate { inst, bytes, time, .. } = *candidate;
        run.members.push(Member {
            inst,
            offset,
            bytes,
            time,
            is_repeat,
        });
        time
    }

    /// Whether the run makes another access to the bytes of a member needless: a later load, or an earlier store.
    fn is_repeat(&mut self, repeat: usize, member: usize, anchor: usize, run: &Run) -> bool {
        let (this, member) = (self.space.candidates[repeat], self.space.candidates[member]);
        if this.is_merged || this.bytes > member.bytes || this.element_bytes < run.lane_bytes {
            return false;
        }
        match self.can_reach(repeat, anchor) {
            Ok(()) => true,
            // Nothing sees this store before another of the run overwrites it.
            Err(Obstacle::Memory(later)) => {
                let offset = run.members.last().map(|last| last.offset);
                run.members
                    .iter()
                    .any(|it| it.inst == later && Some(it.offset) == offset && it.bytes >= this.bytes)
            }
            Err(_) => false,
        }
    }

    /// A run with the shape of these neighbours and no members yet, if the target likes it.
    fn shape(&self, chain: &[usize], address_space: u32) -> Option<Run> {
        let (ctx, func) = (self.cx.ctx, self.func);
        let members = || chain.iter().map(|&member| &self.space.candidates[member]);
        let lowest = members().next()?;
        let bytes: u64 = members().map(|member| member.bytes).sum();
        if self.options.is_cautious_on(self.cx.target) && !bytes.is_power_of_two() {
            return None;
        }
        let lane_bytes = members().map(|member| member.element_bytes).min()?;
        // Each member's alignment says something about the lowest address.
        let implied = |it: &Candidate| {
            Some(
                func.op(it.inst)
                    .access()?
                    .align
                    .at_offset(it.offset.abs_diff(lowest.offset)),
            )
        };
        let pointer = func.accessed_address(lowest.inst)?;
        let align = members()
            .filter_map(implied)
            .fold(known_alignment(ctx, func, pointer), Align::max);
        // Constants need no vector register, since they join into one integer.
        let target = self.cx.target;
        let is_integer = |it: &Candidate| ctx.as_int(func.operand(it.inst, 0)).is_some();
        let makes_integer =
            self.options.is_cautious_on(target) && members().all(is_integer) && target.is_legal_int(8 * bytes as u32);
        let likes = |align| {
            target.likes_access(lane_bytes, bytes / lane_bytes, align, address_space)
                || makes_integer && target.likes_access(bytes, 1, align, address_space)
        };
        let run = |align, realigned_slot| Run {
            members: SmallVec::new(),
            bytes,
            lane_bytes,
            align,
            realigned_slot,
            is_speculative: false,
        };
        if likes(align) {
            return Some(run(align, None));
        }
        let (base, offset) = base_and_offset(ctx, func, pointer);
        let slot = base.as_inst().filter(|&slot| {
            matches!(
                func.op(slot),
                Op::Alloca {
                    kind: SlotKind::Plain,
                    ..
                }
            )
        })?;
        let limit = ctx.layout().stack_align().map_or(bytes, Align::bytes).min(bytes);
        let mut raised = (0..=limit.ilog2()).filter_map(|log| Align::new(1 << log));
        raised
            .find(|&align| align.at_offset(offset as u64) == align && likes(align))
            .map(|align| run(align, Some(slot)))
    }
}
