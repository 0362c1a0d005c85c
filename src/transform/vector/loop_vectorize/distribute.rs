//! Distribution: taking out of a loop the statements that must run one iteration after another.
//!
//! ```text
//! for (i = 0; i < n; i++) {                for (; i + 4 <= n; i += 4) {
//!   h = hashes[i] = hash(a[i]);      =>      h = hashes[i:4] = hash(a[i:4]);
//!   counts[h & 255]++;                       counts[h[0] & 255]++; .. counts[h[3] & 255]++;
//! }                                        }
//! ```
//!
//! The *scalar part* is each recurrence that is no reduction, each access that may meet another at no known distance,
//! and all that depends on those. It is one node of the graph, so the schedule orders it among the others. The two
//! parts take turns for each vector of iterations, and not as two whole loops. That needs no temporary array, reads
//! each input once, and lets the vector work fill the time in which the recurrence waits.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::accesses::SCATTERS;
use super::build::{Body, Builder, Built};
use super::carried::why_serial;
use super::graph::{Carried, Forward, Home, Kind, Role, ScalarPart};
use super::schedule::{MAY_OVERLAP, TOO_CLOSE};
use crate::analysis::alias::Query;
use crate::analysis::cost::CostModel;
use crate::analysis::loop_access::{Direction, LoopAccesses, Overlap};
use crate::analysis::loops::{Loop, LoopInfo};
use crate::analysis::scev::Scev;
use crate::ir::{Block, Function, Inst, Op, Type, Value};
use crate::transform::utils::calls::is_hint;

/// A load of what was stored at least so many iterations before can be a vector's.
const FAR_DISTANCE: u64 = 64;
/// The least time that the arithmetic on loaded values takes, if distribution is tried unasked.
const MIN_ARITHMETIC_TIME: u32 = 7;
/// The most instructions that the copies of a scalar part may have together.
pub(super) const MAX_COPIED_INSTS: usize = 96;
/// The most instructions of a scalar part.
const MAX_PART_INSTS: usize = MAX_COPIED_INSTS / 4;

const TOO_MUCH: &str = "too much of it must run in order";
pub(super) const PART_HAS_FORMULA: &str = "what must run in order may change a bound or a step";

/// Whether distribution can help a loop that has been passed over for this reason.
pub(super) fn may_mend(reason: &str) -> bool {
    [
        TOO_CLOSE,
        MAY_OVERLAP,
        SCATTERS,
        why_serial(Type::I32),
        why_serial(Type::F32),
    ]
    .contains(&reason)
}

/// Whether a loop has no branches but exits, and does enough arithmetic on what it loads for a part of that to be worth
/// vectors.
pub(super) fn looks_promising(func: &Function, costs: CostModel<'_>, loops: &LoopInfo, this: Loop) -> bool {
    let branches = |&block: &Block| {
        func.succs(block)
            .iter()
            .filter(|&&succ| loops.contains(this, succ))
            .count()
            > 1
    };
    if loops.blocks(this).iter().any(branches) {
        return false;
    }
    let mut data = SmallVec::<[Value; 32]>::new();
    let mut time = 0;
    for inst in loops.insts(func, this) {
        let takes_data = func.operands(inst).iter().any(|operand| data.contains(operand));
        match func.op(inst) {
            // What comes from a table is loaded lane by lane at best.
            Op::Load(_) if !takes_data => data.push(inst.into()),
            Op::Load(_) => {}
            op if takes_data => {
                data.push(inst.into());
                if matches!(op, Op::Binary(_) | Op::Call(..) | Op::Select) {
                    time += costs.time(func, inst);
                }
            }
            _ => {}
        }
    }
    time >= MIN_ARITHMETIC_TIME
}

impl ScalarPart {
    /// The part of a loop that has the phis `recurrences`, and what `accesses` make serial.
    pub fn find(
        body: &Body<'_>,
        scev: &mut Scev<'_>,
        query: Query<'_>,
        costs: CostModel<'_>,
        accesses: &LoopAccesses,
        recurrences: &[Inst],
    ) -> Built<Self> {
        let Body { func, loops, this, .. } = *body;
        let mut members = serial_insts(body, scev, query, accesses, recurrences);
        if members.len() > MAX_PART_INSTS {
            return Err(TOO_MUCH);
        }
        let all: Vec<Inst> = loops.blocks(this).iter().flat_map(|&block| func.insts(block)).collect();
        let computes = |&&inst: &&Inst| members.contains(&inst) && func.accessed_address(inst).is_none();
        let waiting_time = all.iter().filter(computes).map(|&inst| costs.time(func, inst)).sum();

        // What only the part needs, and costs no more than taking a lane out of a vector, joins it.
        for &inst in all.iter().rev() {
            if matches!(func.op(inst), Op::Load(_) | Op::PtrAdd { .. } | Op::Cast(_))
                && !body.is_conditional(func.block_of(inst))
                && func.users(inst).all(|user| members.contains(&user))
                && scev.recurrence_of(func, inst.into(), this).is_none()
            {
                members.insert(inst);
            }
        }
        let mut part = Self {
            waiting_time,
            ..Self::default()
        };
        for &inst in all.iter().filter(|inst| members.contains(inst)) {
            let block = func.block_of(inst);
            match func.op(inst) {
                _ if is_hint(query.context(), func, inst) => {}
                Op::Phi if block == body.ends.header => part.phis.push(inst),
                op if op == Op::Phi || op.is_terminator() || body.is_conditional(block) => {
                    return Err("what must run in order has a branch");
                }
                _ => part.insts.push(inst),
            }
        }
        if part.insts.is_empty() || part.insts.len() > MAX_PART_INSTS {
            return Err(TOO_MUCH);
        }
        let made: Vec<usize> = (0..accesses.accesses().len())
            .filter(|&at| part.contains(accesses.accesses()[at].inst))
            .collect();
        part.forwards.extend(
            made.iter()
                .filter_map(|&load| find_forward(scev, query, accesses, &made, load)),
        );
        Ok(part)
    }
}

/// The one store among `made` that meets a load, if it writes the load's element in an earlier iteration. All are
/// positions in `accesses`.
fn find_forward(
    scev: &Scev<'_>,
    query: Query<'_>,
    accesses: &LoopAccesses,
    made: &[usize],
    load: usize,
) -> Option<Forward> {
    let all = accesses.accesses();
    let meets = |&&store: &&usize| all[store].writes && accesses.overlap(scev, query, store, load) != Overlap::Never;
    let stores: Vec<&usize> = made.iter().filter(meets).collect();
    let (&[&store], false) = (&stores[..], all[load].writes) else {
        return None;
    };
    let (load, store) = (all[load], all[store]);
    let (read, written) = (load.span?, store.span?);
    let gap = read.gap_to(scev, written)?;
    let func = query.function();
    let is_same_type = func.type_of(query.context(), func.operand(store.inst, 0)) == func.ty(load.inst);
    if !is_same_type || read.stride.unsigned_abs() < read.size || gap % read.stride != 0 {
        return None;
    }
    Some(Forward {
        load: load.inst,
        store: store.inst,
        distance: u32::try_from(gap / read.stride).ok().filter(|&distance| distance > 0)?,
    })
}

/// The instructions that start a recurrence or may, and all of the loop that depends on them.
fn serial_insts(
    body: &Body<'_>,
    scev: &Scev<'_>,
    query: Query<'_>,
    accesses: &LoopAccesses,
    recurrences: &[Inst],
) -> FxHashSet<Inst> {
    let Body { func, loops, this, .. } = *body;
    let all = accesses.accesses();
    let mut pending = recurrences.to_vec();
    pending.extend(all.iter().filter(|it| it.writes && it.span.is_none()).map(|it| it.inst));
    // Each store with a load that soon reads what it wrote.
    let mut flows = Vec::new();
    for dependence in accesses.dependences(scev, query) {
        let (source, sink) = (&all[dependence.source], &all[dependence.sink]);
        if source.span.is_none() || sink.span.is_none() {
            pending.extend([source.inst, sink.inst]);
        } else if !sink.writes && dependence.distance.is_some_and(|distance| distance < FAR_DISTANCE) {
            flows.push((source.inst, sink.inst));
            if dependence.direction() == Some(Direction::Backward) {
                pending.push(sink.inst);
            }
        }
    }
    let mut members = FxHashSet::default();
    while let Some(inst) = pending.pop() {
        if loops.contains(this, func.block_of(inst)) && members.insert(inst) {
            pending.extend(func.users(inst));
            pending.extend(flows.iter().filter(|&&(store, _)| store == inst).map(|&(_, load)| load));
        }
    }
    members
}

/// Whether a store of the loop depends on a phi, which then cannot have partial results in its lanes.
pub(super) fn reaches_store(body: &Body<'_>, phi: Inst) -> bool {
    let Body { func, loops, this, .. } = *body;
    let mut reached = FxHashSet::default();
    let mut pending = vec![phi];
    while let Some(inst) = pending.pop() {
        if loops.contains(this, func.block_of(inst)) && reached.insert(inst) {
            if matches!(func.op(inst), Op::Store(_)) {
                return true;
            }
            pending.extend(func.users(inst));
        }
    }
    false
}

impl Builder<'_, '_> {
    /// Adds the node of the scalar part, and its phis. Its accesses then need no nodes of their own.
    pub fn add_scalar_part(&mut self, part: ScalarPart) -> Built<()> {
        let func = self.func;
        let Body { loops, this, ends, .. } = *self.body;
        let insts = part.insts.clone();
        let phis = part.phis.clone();
        self.graph.scalar_part = part;
        let mut used: Vec<Value> = insts.iter().flat_map(|&inst| func.operands(inst)).copied().collect();
        for phi in phis {
            let next = func.phi_value(phi, ends.latch).ok_or("it has several back edges")?;
            used.push(next);
            let position = self.graph.carried.len();
            let carried = self.graph.add(Kind::Carried(position), func.ty(phi), &[], phi);
            self.graph.carried.push(Carried {
                node: carried,
                next: carried,
                home: Home::Phi(phi),
                role: Role::Distributed,
            });
        }
        let mut operands = Vec::new();
        for value in used {
            let part = &self.graph.scalar_part;
            let is_own = value.as_inst().is_some_and(|inst| part.contains(inst));
            if is_own || loops.is_invariant(func, this, value) || part.inputs.iter().any(|&(it, _)| it == value) {
                continue;
            }
            let input = self.node_of(value)?;
            self.graph.scalar_part.inputs.push((value, input));
            if !self.graph.has_formula(input) {
                operands.push(input);
            }
        }
        let node = self.graph.add(Kind::ScalarPart, Type::I1, &operands, insts[0]);
        let accesses = insts.into_iter().filter(|&inst| func.accessed_address(inst).is_some());
        self.graph.accesses.extend(accesses.map(|inst| (inst, node)));
        Ok(())
    }

    /// The node for what `inst` leaves after the loop.
    pub fn result_of(&mut self, inst: Inst) -> Built {
        if !self.graph.scalar_part.contains(inst) {
            return self.node_of(inst.into());
        }
        let takes_it = |carried: &&Carried| match carried.home {
            Home::Phi(phi) => self.func.phi_value(phi, self.body.ends.latch) == Some(inst.into()),
            _ => false,
        };
        let carried = self.graph.carried.iter().find(takes_it);
        carried
            .map(|carried| carried.next)
            .ok_or("a step of a recurrence is used after it")
    }
}
