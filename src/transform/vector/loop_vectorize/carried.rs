//! Recognising the values that go from one iteration to the next.
//!
//! [*Reductions*](super::reductions) combine in an order that does not matter. A *selection* replaces
//! values under a condition. There each lane keeps its own candidate and the time that it took it, from which the very
//! candidate that the scalar loop would end with is found, even among equal floats. Any other short
//! recurrence is a *chain*, which is kept apart from the rest of the loop as distribution would keep it.

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use super::graph::{Carried, Chain, Graph, Home, Key, Kind, NodeId, Role, Selection, Winner};
use crate::analysis::loops::Loop;
use crate::analysis::scev::{Recurrence, Scev};
use crate::ir::{Context, Flags, FloatPredicate, Function, IntPredicate, Intrinsic, Op, Type};

/// The most values that one loop carries.
const MAX_CARRIED: usize = 16;

/// The most operations of a chain.
const MAX_LINKS: usize = 6;

pub(super) type Nodes = SmallVec<[NodeId; 8]>;

/// `next = if condition == truth { value } else { old }`.
#[derive(Clone, Copy)]
struct Replacement {
    condition: NodeId,
    truth: bool,
    value: NodeId,
}

pub(super) struct Recognizer<'a> {
    pub ctx: &'a Context,
    pub func: &'a Function,
    pub graph: &'a mut Graph,
    pub is_live: Vec<bool>,
    /// The steps of reductions, which are rearranged once nothing relies on the order of the nodes any more.
    pub to_mask: Nodes,
}

/// Gives each carried value its role.
pub(super) fn recognize(
    ctx: &Context,
    func: &Function,
    scev: &mut Scev<'_>,
    this: Loop,
    graph: &mut Graph,
) -> Result<(), &'static str> {
    let count = graph.carried.len();
    if count > MAX_CARRIED {
        return Err("it carries too many values");
    }
    let is_live = graph.live_nodes();
    let mut recognizer = Recognizer {
        ctx,
        func,
        graph,
        is_live,
        to_mask: Nodes::new(),
    };
    for position in 0..count {
        let Carried { node, next, role, .. } = recognizer.graph.carried[position];
        if role != Role::Unknown {
            continue;
        }
        if !recognizer.dependents(&[node]).contains(&next) {
            recognizer.graph.carried[position].role = Role::Previous;
        } else {
            recognizer.try_reduction(position);
        }
    }
    for position in 0..count {
        if recognizer.graph.carried[position].role == Role::Unknown {
            recognizer.try_first_match(scev, this, position);
        }
    }
    for position in 0..count {
        if recognizer.graph.carried[position].role == Role::Unknown {
            recognizer.try_selection(scev, position);
        }
    }
    for position in 0..count {
        if recognizer.graph.carried[position].role == Role::Unknown {
            recognizer.try_chain(position);
        }
    }
    for step in std::mem::take(&mut recognizer.to_mask) {
        recognizer.mask_term(step);
    }
    for carried in &graph.carried {
        match carried.role {
            Role::Unknown => return Err(why_serial(graph.nodes[carried.node].ty)),
            Role::Previous => graph.nodes[carried.node].operands.push(carried.next),
            _ => {}
        }
    }
    Ok(())
}

/// Why a recurrence of this type stops a loop.
pub(super) fn why_serial(ty: Type) -> &'static str {
    if ty.is_float() {
        "a float depends on its value in the iteration before, and may not be reordered"
    } else {
        "a value depends on itself in the iteration before, and is no reduction"
    }
}

impl Recognizer<'_> {
    /// `roots`, and the live nodes that depend on them within an iteration.
    pub fn dependents(&self, roots: &[NodeId]) -> Nodes {
        let mut found = Nodes::from(roots);
        for (id, node) in &self.graph.nodes {
            if self.is_live.get(id.index()) == Some(&true) && node.operands.iter().any(|it| found.contains(it)) {
                found.push(id);
            }
        }
        found
    }

    /// Whether nothing sees `nodes` but the carried values `owners`, and after the loop only as their next values.
    pub fn is_private(&self, nodes: &[NodeId], owners: &[usize]) -> bool {
        let is_final = |node| owners.iter().any(|&owner| self.graph.carried[owner].next == node);
        let mut carried = self.graph.carried.iter().enumerate();
        carried.all(|(position, it)| owners.contains(&position) || !nodes.contains(&it.next))
            && self
                .graph
                .outputs()
                .all(|output| !nodes.contains(&output) || is_final(output))
    }

    pub fn op(&self, node: NodeId) -> Option<Op> {
        self.graph.op(self.func, node)
    }

    pub fn flags(&self, node: NodeId) -> Flags {
        match self.graph.nodes[node].kind {
            Kind::Operation => self.func.flags(self.graph.nodes[node].inst),
            _ => Flags::empty(),
        }
    }

    pub fn intrinsic(&self, node: NodeId) -> Option<Intrinsic> {
        let node = &self.graph.nodes[node];
        self.func
            .intrinsic(self.ctx, node.inst)
            .filter(|_| node.kind == Kind::Operation)
    }

    /// Makes a chain of the operations from a carried value to its next one, if nothing else sees any but the last.
    fn try_chain(&mut self, position: usize) {
        let Carried { node, next, .. } = self.graph.carried[position];
        let mut members = Nodes::from_elem(node, 1);
        for (id, other) in &self.graph.nodes {
            let is_live = self.is_live.get(id.index()) != Some(&false);
            if is_live && other.operands.iter().any(|it| *it != next && members.contains(it)) {
                members.push(id);
            }
        }
        let is_scalar = |&link: &NodeId| self.op(link).is_some() && !self.graph.nodes[link].may_fault;
        let is_seen = |member: &NodeId| {
            self.graph.outputs().any(|output| output == *member)
                || self.graph.carried.iter().any(|it| it.next == *member)
        };
        let [inner @ .., last] = &members[..] else { return };
        let has_exit_test = self.graph.nodes.values().any(|it| it.kind == Kind::ExitTest);
        if *last != next || inner.is_empty() || inner.len() > MAX_LINKS || has_exit_test {
            return;
        }
        if !members[1..].iter().all(is_scalar) || inner.iter().any(is_seen) {
            return;
        }
        let mut inputs = SmallVec::new();
        for &link in &members[1..] {
            inputs.extend(
                self.graph.nodes[link]
                    .operands
                    .iter()
                    .copied()
                    .filter(|it| !members.contains(it)),
            );
        }
        // The last link moves to a new node, and the old one, which others use, gets the chain's results.
        let last_link = self.graph.nodes.push(self.graph.nodes[next].clone());
        self.graph.nodes[next].kind = Kind::Chain(self.graph.chains.len());
        self.graph.nodes[next].operands = inputs;
        let links = inner[1..].iter().copied().chain([last_link]).collect();
        self.graph.chains.push(Chain {
            carried: position,
            links,
        });
        self.graph.carried[position].role = Role::Serial;
        self.is_live = self.graph.live_nodes();
    }

    fn replacement(&self, position: usize) -> Option<Replacement> {
        let Carried { node, next, role, .. } = self.graph.carried[position];
        if role != Role::Unknown || self.op(next) != Some(Op::Select) {
            return None;
        }
        let (condition, truth, value) = match self.graph.nodes[next].operands[..] {
            [condition, value, old] if old == node => (condition, true, value),
            [condition, old, value] if old == node => (condition, false, value),
            _ => return None,
        };
        Some(Replacement {
            condition,
            truth,
            value,
        })
    }

    /// The minimum or maximum that a condition compares with, if it takes the other operand where the condition is
    /// `truth`.
    fn key_of(&self, condition: NodeId, truth: bool) -> Option<Key> {
        let &[left, right] = &self.graph.nodes[condition].operands[..] else {
            return None;
        };
        let unknown = |node: NodeId| match self.graph.nodes[node].kind {
            Kind::Carried(position) if self.graph.carried[position].role == Role::Unknown => Some(position),
            _ => None,
        };
        let is_swapped = unknown(right).is_none();
        let (new, old) = if is_swapped { (right, left) } else { (left, right) };
        let carried = unknown(old)?;
        let (beats, min_max) = match self.op(condition)? {
            Op::ICmp(predicate) => {
                let predicate = if truth { predicate } else { predicate.inverse() };
                let predicate = if is_swapped { predicate.swapped() } else { predicate };
                (Op::ICmp(predicate), Some(min_max_by(predicate)?))
            }
            Op::FCmp(predicate) => {
                let predicate = if truth { predicate } else { predicate.inverse() };
                let predicate = if is_swapped { predicate.swapped() } else { predicate };
                let predicate = float_order(predicate, self.flags(condition))?;
                (Op::FCmp(predicate), None)
            }
            _ => return None,
        };
        let next = self.graph.carried[carried].next;
        let operands = &self.graph.nodes[next].operands[..];
        let takes_new = match self.replacement(carried) {
            Some(it) => (it.condition, it.truth, it.value) == (condition, truth, new),
            None => {
                min_max.is_some()
                    && self.intrinsic(next) == min_max
                    && (operands == [new, old] || operands == [old, new])
            }
        };
        takes_new.then_some(Key { carried, beats })
    }

    /// Makes a selection of a carried value and all that are replaced with it, if nothing else in the loop sees them.
    fn try_selection(&mut self, scev: &mut Scev<'_>, position: usize) {
        let Some(Replacement { condition, truth, .. }) = self.replacement(position) else {
            return;
        };
        let key = self.key_of(condition, truth);
        let mut members = SmallVec::<[usize; 4]>::from_iter(key.map(|key| key.carried));
        let mut values = Nodes::new();
        let mut followers = SmallVec::<[(usize, NodeId); 4]>::new();
        for other in (0..self.graph.carried.len()).filter(|&other| key.is_none_or(|key| key.carried != other)) {
            if let Some(it) = self
                .replacement(other)
                .filter(|it| (it.condition, it.truth) == (condition, truth))
            {
                members.push(other);
                values.push(it.value);
                followers.push((other, it.value));
            }
        }
        let olds: Nodes = members.iter().map(|&member| self.graph.carried[member].node).collect();
        let nexts: Nodes = members.iter().map(|&member| self.graph.carried[member].next).collect();
        let dependents = self.dependents(&olds);
        let is_own = |node: &NodeId| olds.contains(node) || nexts.contains(node) || key.is_some() && *node == condition;
        let compared = self.graph.nodes[condition]
            .operands
            .iter()
            .filter(|it| dependents.contains(it))
            .count();
        let is_closed = dependents.iter().all(is_own)
            && !values.iter().any(|value| dependents.contains(value))
            && compared == usize::from(key.is_some())
            && dependents.contains(&condition) == key.is_some();
        if !is_closed || !self.is_private(&dependents, &members) {
            return;
        }

        // A condition that is poison spoils a scalar only until the next replacement, which may be in another lane.
        let inst = self.graph.nodes[condition].inst;
        let mask = match key {
            Some(_) => condition,
            None => self
                .graph
                .add(Kind::Synthetic(Op::Freeze), Type::I1, &[condition], inst),
        };
        for (member, value) in followers {
            let carried = &self.graph.carried[member];
            self.graph.nodes[carried.next].operands[0] = mask;
            let role = if self.graph.has_formula(value) {
                Role::Derived(value)
            } else {
                Role::Selected
            };
            self.graph.carried[member].role = role;
        }
        if let Some(key) = key {
            self.graph.carried[key.carried].role = Role::Selected;
        }
        // Where nothing but invariants is ever taken, it matters only whether a lane has been replaced, and not when.
        let is_timeless = key.is_none()
            && values
                .iter()
                .all(|&it| matches!(self.graph.nodes[it].kind, Kind::Invariant(_)));
        let time = self.add_time(scev, mask, truth, condition, is_timeless);
        members.push(time);
        let winner = key.map_or(Winner::Last, Winner::Best);
        self.graph.selections.push(Selection { members, time, winner });
    }

    /// Adds the carried value that says when each lane of a selection was last replaced.
    pub fn add_time(
        &mut self,
        scev: &mut Scev<'_>,
        mask: NodeId,
        truth: bool,
        condition: NodeId,
        is_timeless: bool,
    ) -> usize {
        let graph = &mut *self.graph;
        let inst = graph.nodes[condition].inst;
        let is_wide = |&operand: &NodeId| matches!(graph.nodes[operand].ty, Type::I64 | Type::F64 | Type::PTR);
        let width = if graph.nodes[condition].operands.iter().any(is_wide) {
            64
        } else {
            32
        };
        let ty = Type::int(width);
        let one = scev.constant(width, 1);
        let now = if is_timeless {
            Kind::Invariant(self.ctx.int(ty, -1))
        } else {
            Kind::Induction(Recurrence { start: one, step: one })
        };
        let now = graph.add(now, ty, &[], inst);
        let position = graph.carried.len();
        let node = graph.add(Kind::Carried(position), ty, &[], inst);
        let operands = if truth { [mask, now, node] } else { [mask, node, now] };
        let next = graph.add(Kind::Synthetic(Op::Select), ty, &operands, inst);
        graph.carried.push(Carried {
            node,
            next,
            home: Home::Nowhere,
            role: Role::Selected,
        });
        position
    }
}

/// What taking a new value gives, where it is taken if it compares so with the old.
fn min_max_by(predicate: IntPredicate) -> Option<Intrinsic> {
    use IntPredicate::*;
    match predicate {
        Sgt | Sge => Some(Intrinsic::SMax),
        Slt | Sle => Some(Intrinsic::SMin),
        Ugt | Uge => Some(Intrinsic::UMax),
        Ult | Ule => Some(Intrinsic::UMin),
        Eq | Ne => None,
    }
}

/// The predicate as an order by which no NaN is ever taken. One that takes NaNs depends on the order of all values.
fn float_order(predicate: FloatPredicate, flags: Flags) -> Option<FloatPredicate> {
    use FloatPredicate::*;
    match predicate {
        Ogt | Oge | Olt | Ole => Some(predicate),
        _ if !flags.contains(Flags::NNAN) => None,
        Ugt => Some(Ogt),
        Uge => Some(Oge),
        Ult => Some(Olt),
        Ule => Some(Ole),
        _ => None,
    }
}
