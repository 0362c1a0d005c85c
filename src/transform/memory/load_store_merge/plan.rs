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
use crate::ir::{Align, Constant, Context, Function, Inst, Op, SlotKind, Type, TypeData, Value};
use crate::pass::PassContext;
use crate::transform::utils::families::{Families, Family};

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
    pub fn plan(&mut self, stores: bool, families: &mut Families, runs: &mut Vec<Run>) {
        if !self.gather(stores, families) {
            return;
        }
        for first in 0..self.space.candidates.len() {
            if !self.space.candidates[first].is_merged {
                runs.extend(self.run_from(first));
            }
        }
    }

    /// Lists the candidates. False if there are not two.
    fn gather(&mut self, stores: bool, families: &mut Families) -> bool {
        let (ctx, func) = (self.cx.ctx, self.func);
        let target = self.cx.target;
        let only_constants = self.options.is_cautious_on(self.cx.target);
        let accessed_type = |event: &Event| match (func.op(event.inst), func.operands(event.inst)) {
            _ if !event.is_certain => None,
            (Op::Load(access), _) if !stores && access.is_plain() && !only_constants => Some(func.ty(event.inst)),
            (Op::Store(access), &[value, _]) if stores && access.is_plain() => {
                (!only_constants || is_plain_data(ctx, value)).then(|| func.type_of(ctx, value))
            }
            _ => None,
        };
        if self.events.iter().filter_map(accessed_type).nth(1).is_none() {
            return false;
        }
        let Workspace { candidates, at_time } = &mut *self.space;
        candidates.clear();
        candidates.extend(self.events.iter().enumerate().filter_map(|(time, event)| {
            let (inst, (bytes, element_bytes)) = (event.inst, lane_sizes(ctx, accessed_type(event)?)?);
            let holds_pointers = ctx.scalar_type(accessed_type(event)?).is_ptr();
            if holds_pointers && !target.has_pointer_vectors(ctx) {
                return None;
            }
            let (family, offset) = families.place(ctx, func, func.accessed_address(inst)?);
            offset.checked_add_unsigned(bytes)?;
            let (reach, obstacle, is_merged) = (time, None, false);
            Some(Candidate {
                family,
                offset,
                time,
                inst,
                bytes,
                element_bytes,
                reach,
                obstacle,
                is_merged,
            })
        }));
        candidates.sort_unstable_by_key(|candidate| (candidate.family, candidate.offset, candidate.time));
        at_time.clear();
        at_time.resize(self.events.len(), None);
        for (index, candidate) in candidates.iter().enumerate() {
            at_time[candidate.time] = Some(index as u32);
        }
        true
    }

    /// Whether a candidate can move to just after the event at `time`. Each event is tried once for each candidate.
    fn can_reach(&mut self, index: usize, time: usize) -> Result<(), Obstacle> {
        let mut this = self.space.candidates[index];
        if this.reach <= time + 1 {
            return Ok(());
        } else if this.time - time > self.options.max_distance as usize {
            return Err(Obstacle::TooFar);
        }
        this.obstacle.map_or(Ok(()), Err)?;
        let mover = Mover::new(self.cx.ctx, self.func, this.inst)?;
        let is_store = mover.effects().memory.writes();
        while this.obstacle.is_none() && this.reach > time + 1 {
            let other = self.events[this.reach - 1].inst;
            let known = self.space.at_time[this.reach - 1].map(|other| &self.space.candidates[other as usize]);
            this.obstacle = match known.filter(|known| known.family == this.family) {
                Some(known) => (is_store && known.offset < this.end() && this.offset < known.end())
                    .then_some(Obstacle::Memory(other)),
                None if is_store => mover.may_sink_below(self.query, other).err(),
                None => mover.may_rise_above(self.query, other).err(),
            };
            this.reach -= usize::from(this.obstacle.is_none());
        }
        self.space.candidates[index] = this;
        this.obstacle.map_or(Ok(()), Err)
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
        let (cx, func, start) = (self.cx, self.func, self.space.candidates[first]);
        self.space
            .candidates
            .get(first + 1)
            .filter(|next| next.family == start.family)?;
        let address_space = func
            .type_of(cx.ctx, func.accessed_address(start.inst)?)
            .address_space()?;
        let room = cx.target.max_access_bytes(address_space);
        let mut chain: SmallVec<[usize; 16]> = smallvec::smallvec![first];
        let (mut anchor, mut bytes, mut obstacle) = (start.time, start.bytes, None);
        'chain: while bytes < room {
            for next in self.near(start.family, start.offset + bytes as i64, anchor) {
                let candidate = self.space.candidates[next];
                if candidate.is_merged || bytes + candidate.bytes > room {
                    continue;
                }
                let meeting = anchor.min(candidate.time);
                match [next]
                    .iter()
                    .chain(&chain)
                    .try_for_each(|&member| self.can_reach(member, meeting))
                {
                    Ok(()) => {
                        chain.push(next);
                        (anchor, bytes) = (meeting, bytes + candidate.bytes);
                        continue 'chain;
                    }
                    Err(found) => obstacle = Some(found),
                }
            }
            break;
        }
        let liked = (2..=chain.len())
            .rev()
            .find_map(|len| Some((len, self.shape(&chain[..len], address_space)?)));
        let Some((len, mut run)) = liked else {
            let what = func.op(start.inst).mnemonic();
            match obstacle {
                _ if chain.len() > 1 => cx.missed(func, start.inst, || {
                    format!("{what} not merged: the target has no access of that size and alignment")
                }),
                Some(obstacle) => cx.missed(func, start.inst, || format!("{what} not merged: {obstacle}")),
                None => {}
            }
            return None;
        };
        let anchor = chain[..len]
            .iter()
            .map(|&member| self.space.candidates[member].time)
            .min()?;
        let mut last = anchor;
        for &index in &chain[..len] {
            let member = self.space.candidates[index];
            last = last.max(self.take(index, start.offset, &mut run));
            for repeat in self
                .near(member.family, member.offset, member.time)
                .filter(|&repeat| repeat > index)
            {
                if self.is_repeat(repeat, index, anchor, &run) {
                    last = last.max(self.take(repeat, start.offset, &mut run));
                }
            }
        }
        run.is_speculative = self.events[anchor..last]
            .iter()
            .any(|event| !always_continues(cx.ctx, func, event.inst));
        Some(run)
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
                let slot = run.members.last().map(|last| last.offset);
                run.members
                    .iter()
                    .any(|it| it.inst == later && Some(it.offset) == slot && it.bytes >= this.bytes)
            }
            Err(_) => false,
        }
    }

    /// A run with the shape of these neighbours and no members yet, if the target likes it.
    fn shape(&self, chain: &[usize], address_space: u32) -> Option<Run> {
        let (ctx, func) = (self.cx.ctx, self.func);
        let members = || chain.iter().map(|&member| &self.space.candidates[member]);
        let (lowest, bytes) = (members().next()?, members().map(|member| member.bytes).sum::<u64>());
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
        let likes = |align| {
            self.cx
                .target
                .likes_access(lane_bytes, bytes / lane_bytes, align, address_space)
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
