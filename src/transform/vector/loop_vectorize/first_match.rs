//! Recognising a search for the first match that goes on to the end of the loop.
//!
//! ```text
//! if (a[i] > x && found < 0) found = i;          if (!seen && a[i] > x) seen = true, value = b[i];
//! ```
//!
//! A *gate* is a test of one carried value, a flag or a sentinel. Once it has closed, neither that value nor any other
//! that depends on the gate changes again. Until then they are replaced by values that do not depend on them. So each
//! lane can search its own share, and the lane whose gate closed first has what the scalar loop would have.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::carried::{Nodes, Recognizer};
use super::graph::{Gate, Kind, NodeId, Role, Selection, Winner};
use crate::analysis::loops::Loop;
use crate::analysis::scev::Scev;
use crate::ir::{BinaryOp, CastOp, Flags, IntPredicate, Op, Type, Value};

/// A mask, and the value that it has in the lanes that are meant.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Condition {
    mask: NodeId,
    truth: bool,
}

/// What becomes of a carried value in an iteration that finds the gate open.
#[derive(Clone, Copy)]
struct Update {
    carried: usize,
    /// Where it is replaced. None stands for always.
    condition: Option<Condition>,
    value: NodeId,
}

/// The nodes that depend on a gate and on the values behind it, and what they come to for one state of the gate.
struct Case<'a> {
    dependents: &'a [NodeId],
    reduced: FxHashMap<NodeId, NodeId>,
}

/// Whether all members are replaced in the same iterations.
fn is_unanimous(updates: &[Update]) -> bool {
    updates.iter().all(|update| update.condition == updates[0].condition)
}

impl Recognizer<'_> {
    /// Makes a selection of a carried value and all that depend on it, if a test of it is a gate.
    pub fn try_first_match(&mut self, scev: &mut Scev<'_>, this: Loop, position: usize) {
        let Some(test) = self.test_of(position) else { return };
        let Some(members) = self.members_behind(position) else {
            return;
        };
        let olds: Nodes = members.iter().map(|&member| self.graph.carried[member].node).collect();
        let dependents = self.dependents(&olds);
        let only_computes = |node: &NodeId| olds.contains(node) || self.op(*node).is_some();
        if !dependents.iter().all(only_computes) || !self.is_private(&dependents, &members) {
            return;
        }
        for closed in [true, false] {
            let gate = Gate {
                carried: position,
                test,
                closed,
            };
            if self.keeps_all(gate, &members, &dependents)
                && let Some(updates) = self.updates(gate, &members, &dependents)
                && self.go_together(scev, this, gate, &updates)
            {
                self.graph.nodes[test].is_partial = true;
                match updates[0].condition {
                    Some(condition) if is_unanimous(&updates) && self.closes(scev, this, gate, updates[0].value) => {
                        self.add_earliest_match(scev, gate, condition, &updates);
                    }
                    _ => self.add_first_match(scev, gate, &updates),
                }
                break;
            }
        }
        self.is_live = self.graph.live_nodes();
    }

    /// The first node that tests a carried value against invariants alone. A boolean is its own test.
    fn test_of(&self, position: usize) -> Option<NodeId> {
        let old = self.graph.carried[position].node;
        if self.graph.nodes[old].ty == Type::I1 {
            return Some(old);
        }
        self.dependents(&[old]).into_iter().find(|&id| {
            let node = &self.graph.nodes[id];
            let is_plain = |&operand: &NodeId| operand == old || self.invariant(operand).is_some();
            node.kind == Kind::Operation && node.ty == Type::I1 && node.operands.iter().all(is_plain)
        })
    }

    /// The carried values that depend on one, itself first. None if they depend on any other that has no role yet.
    fn members_behind(&self, position: usize) -> Option<SmallVec<[usize; 4]>> {
        let carried = &self.graph.carried;
        let dependents = self.dependents(&[carried[position].node]);
        let mut members = SmallVec::<[usize; 4]>::from_elem(position, 1);
        let mut others = Nodes::new();
        for (other, it) in carried.iter().enumerate() {
            if other == position || it.role != Role::Unknown {
                continue;
            }
            if dependents.contains(&it.next) {
                members.push(other);
            } else {
                others.push(it.node);
            }
        }
        let foreign = self.dependents(&others);
        if members.iter().any(|&member| foreign.contains(&carried[member].next)) {
            return None;
        }
        Some(members)
    }

    /// Whether no member changes while the gate is closed.
    fn keeps_all(&mut self, gate: Gate, members: &[usize], dependents: &[NodeId]) -> bool {
        let mut case = self.case(gate.test, gate.closed, dependents);
        for &member in members {
            let carried = &self.graph.carried[member];
            let (old, next) = (carried.node, carried.next);
            match (self.reduce(&mut case, old), self.reduce(&mut case, next)) {
                (Some(old), Some(next)) if self.is_same(old, next) => {}
                _ => return false,
            }
        }
        true
    }

    /// How each member changes while the gate is open. None if that depends on a member.
    fn updates(&mut self, gate: Gate, members: &[usize], dependents: &[NodeId]) -> Option<SmallVec<[Update; 4]>> {
        let mut case = self.case(gate.test, !gate.closed, dependents);
        let mut updates = SmallVec::new();
        for &member in members {
            let next = self.reduce(&mut case, self.graph.carried[member].next)?;
            let update = self.as_update(gate, member, next);
            let mut inputs = update.condition.map(|it| it.mask).into_iter().chain([update.value]);
            if inputs.any(|input| self.depends_on(input, dependents)) {
                return None;
            }
            updates.push(update);
        }
        Some(updates)
    }

    /// Whether a node is one of `dependents`, or has been made from one by [`Self::reduce`].
    fn depends_on(&self, node: NodeId, dependents: &[NodeId]) -> bool {
        let mut reached = Nodes::from(dependents);
        for (id, other) in self.graph.nodes.iter().skip(self.is_live.len()) {
            if other.operands.iter().any(|operand| reached.contains(operand)) {
                reached.push(id);
            }
        }
        reached.contains(&node)
    }

    fn as_update(&mut self, gate: Gate, carried: usize, next: NodeId) -> Update {
        let old = self.graph.carried[carried].node;
        let ty = self.graph.nodes[old].ty;
        let open_value = self.open_value(gate).filter(|_| carried == gate.carried);
        let is_old = |node| node == old || open_value.is_some() && self.invariant(node) == open_value;
        let update = |mask, truth, value| Update {
            carried,
            condition: Some(Condition { mask, truth }),
            value,
        };
        match (self.op(next), &self.graph.nodes[next].operands[..]) {
            _ if gate.test == old => update(next, gate.closed, self.constant(gate.closed.into(), next)),
            (Some(Op::Select), &[mask, value, kept]) if is_old(kept) => update(mask, true, value),
            (Some(Op::Select), &[mask, kept, value]) if is_old(kept) => update(mask, false, value),
            (Some(Op::Cast(CastOp::ZExt)), &[mask])
                if self.graph.nodes[mask].ty == Type::I1 && open_value == Some(self.ctx.zero(ty)) =>
            {
                update(mask, true, self.constant(self.ctx.int(ty, 1), next))
            }
            _ => Update {
                carried,
                condition: None,
                value: next,
            },
        }
    }

    /// The one value for which a gate is open, if there is only one.
    fn open_value(&self, gate: Gate) -> Option<Value> {
        let operands = &self.graph.nodes[gate.test].operands;
        let ty = self.graph.nodes[self.graph.carried[gate.carried].node].ty;
        match (self.op(gate.test)?, gate.closed) {
            // Equal pointers may still differ in what they may access.
            _ if ty.is_ptr() => None,
            (Op::ICmp(IntPredicate::Ne), true) | (Op::ICmp(IntPredicate::Eq), false) => self.invariant(operands[1]),
            (Op::Cast(CastOp::Trunc), true) if self.flags(gate.test).contains(Flags::NUW) => Some(self.ctx.zero(ty)),
            _ => None,
        }
    }

    /// Whether one lane is sure to have the right values of all members. So it is if they are replaced under one
    /// condition. Others may be replaced always, if that condition closes the gate.
    fn go_together(&self, scev: &mut Scev<'_>, this: Loop, gate: Gate, updates: &[Update]) -> bool {
        let own = updates[0];
        let fits = |it: &Update| it.condition.is_none() || it.condition == own.condition;
        is_unanimous(updates) || updates.iter().all(fits) && self.closes(scev, this, gate, own.value)
    }

    /// Whether a gate is sure to be closed once its carried value has been replaced by `value`.
    fn closes(&self, scev: &mut Scev<'_>, this: Loop, gate: Gate, value: NodeId) -> bool {
        let old = self.graph.carried[gate.carried].node;
        if gate.test == old {
            return true;
        }
        let test = &self.graph.nodes[gate.test];
        let fixed: SmallVec<[Value; 1]> = test.operands.iter().filter_map(|&it| self.invariant(it)).collect();
        let op = self.func.op(test.inst);
        let new = &self.graph.nodes[value];
        match (new.kind, op, &fixed[..]) {
            _ if test.operands[0] != old => false,
            (Kind::Invariant(new), Op::ICmp(_) | Op::Cast(_), _) => {
                let operands: SmallVec<[Value; 2]> = [new].into_iter().chain(fixed).collect();
                operands.iter().all(|operand| operand.is_constant())
                    && self.func.fold(self.ctx, op, Flags::empty(), Type::I1, &operands) == Some(gate.closed.into())
            }
            (Kind::Induction(_), Op::ICmp(predicate), &[bound]) => {
                scev.decide(self.func, this, predicate, new.inst.into(), bound) == Some(gate.closed)
            }
            _ => false,
        }
    }

    /// Where each match closes the gate, a lane's time says whether it is closed, and the test need not run in the
    /// loop.
    fn add_earliest_match(&mut self, scev: &mut Scev<'_>, gate: Gate, condition: Condition, updates: &[Update]) {
        let holds = self.frozen_mask(condition);
        let matches = self.synthesize(Op::Binary(BinaryOp::And), &[holds, holds]);
        let time = self.add_time(scev, matches, true, condition.mask, false);
        let before = self.graph.carried[time].node;
        let never = self.constant(self.ctx.zero(self.graph.nodes[before].ty), before);
        let is_open = self.synthesize(Op::ICmp(IntPredicate::Eq), &[before, never]);
        self.graph.nodes[is_open].ty = Type::I1;
        self.graph.nodes[matches].operands[1] = is_open;
        for update in updates {
            self.replace_where(matches, update.carried, update.value, true);
        }
        self.add_selection(updates, time, Winner::Earliest(gate));
    }

    /// Later lanes look at what the scalar loop ignores once its gate has closed. That may be poison, so all that
    /// decides between lanes is frozen.
    fn add_first_match(&mut self, scev: &mut Scev<'_>, gate: Gate, updates: &[Update]) {
        let is_open = self.frozen_mask(Condition {
            mask: gate.test,
            truth: !gate.closed,
        });
        let matches = match updates[0].condition {
            Some(condition) => {
                let holds = self.frozen_mask(condition);
                self.synthesize(Op::Binary(BinaryOp::And), &[is_open, holds])
            }
            None => is_open,
        };
        let mask_of = |update: &Update| if update.condition.is_some() { matches } else { is_open };
        let has_unconditional = updates.iter().any(|update| update.condition.is_none());
        let timed = if has_unconditional { is_open } else { matches };
        for update in updates {
            let is_gate = update.carried == gate.carried;
            let value = if is_gate {
                self.synthesize(Op::Freeze, &[update.value])
            } else {
                update.value
            };
            self.replace_where(mask_of(update), update.carried, value, mask_of(update) == timed);
        }
        let compared = updates[0].condition.map_or(gate.test, |it| it.mask);
        let time = self.add_time(scev, timed, true, compared, false);
        self.add_selection(updates, time, Winner::First(gate));
    }

    /// Makes a member take `value` under `mask`. If the time is taken under that too, a formula needs no lanes.
    fn replace_where(&mut self, mask: NodeId, member: usize, value: NodeId, is_timed: bool) {
        let is_derived = is_timed && self.graph.has_formula(value);
        let carried = &mut self.graph.carried[member];
        carried.role = if is_derived {
            Role::Derived(value)
        } else {
            Role::Selected
        };
        let next = &mut self.graph.nodes[carried.next];
        next.kind = Kind::Synthetic(Op::Select);
        next.operands = [mask, value, carried.node].into();
    }

    fn add_selection(&mut self, updates: &[Update], time: usize, winner: Winner) {
        let members = updates.iter().map(|update| update.carried).chain([time]).collect();
        self.graph.selections.push(Selection { members, time, winner });
    }

    fn frozen_mask(&mut self, Condition { mask, truth }: Condition) -> NodeId {
        let frozen = self.synthesize(Op::Freeze, &[mask]);
        if truth {
            return frozen;
        }
        let always = self.constant(Value::TRUE, mask);
        self.synthesize(Op::Binary(BinaryOp::Xor), &[frozen, always])
    }

    fn case<'a>(&mut self, test: NodeId, truth: bool, dependents: &'a [NodeId]) -> Case<'a> {
        let known = self.constant(truth.into(), test);
        Case {
            dependents,
            reduced: FxHashMap::from_iter([(test, known)]),
        }
    }

    /// What a node comes to in one case. None if it does more with the members than choose between them.
    fn reduce(&mut self, case: &mut Case<'_>, node: NodeId) -> Option<NodeId> {
        if let Some(&known) = case.reduced.get(&node) {
            return Some(known);
        }
        if !case.dependents.contains(&node) || matches!(self.graph.nodes[node].kind, Kind::Carried(_)) {
            return Some(node);
        }
        let op = self.op(node)?;
        let mut operands = self.graph.nodes[node].operands.clone();
        for operand in &mut operands {
            *operand = self.reduce(case, *operand)?;
        }
        let is_mask = self.graph.nodes[node].ty == Type::I1;
        let reduced = match (op, &operands[..]) {
            (Op::Select, &[condition, if_true, if_false]) => self.reduce_select(condition, if_true, if_false),
            (Op::Binary(op @ (BinaryOp::And | BinaryOp::Or | BinaryOp::Xor)), &[left, right]) if is_mask => {
                self.reduce_logic(op, left, right)
            }
            _ => return None,
        };
        case.reduced.insert(node, reduced);
        Some(reduced)
    }

    fn reduce_select(&mut self, condition: NodeId, if_true: NodeId, if_false: NodeId) -> NodeId {
        match [condition, if_true, if_false].map(|node| self.invariant(node)) {
            [Some(Value::TRUE), ..] => if_true,
            [Some(Value::FALSE), ..] => if_false,
            [_, Some(Value::TRUE), Some(Value::FALSE)] => condition,
            _ if self.is_same(if_true, if_false) => if_true,
            _ => self.synthesize(Op::Select, &[condition, if_true, if_false]),
        }
    }

    fn reduce_logic(&mut self, op: BinaryOp, left: NodeId, right: NodeId) -> NodeId {
        for (known, other) in [(left, right), (right, left)] {
            match (op, self.invariant(known), self.invariant(other)) {
                (BinaryOp::And, Some(Value::FALSE), _) | (BinaryOp::Or, Some(Value::TRUE), _) => return known,
                (BinaryOp::And, Some(Value::TRUE), _) | (_, Some(Value::FALSE), _) => return other,
                (BinaryOp::Xor, Some(Value::TRUE), Some(Value::TRUE)) => return self.constant(Value::FALSE, known),
                _ => {}
            }
        }
        self.synthesize(Op::Binary(op), &[left, right])
    }

    fn invariant(&self, node: NodeId) -> Option<Value> {
        match self.graph.nodes[node].kind {
            Kind::Invariant(value) => Some(value),
            _ => None,
        }
    }

    fn is_same(&self, left: NodeId, right: NodeId) -> bool {
        left == right || self.invariant(left).is_some() && self.invariant(left) == self.invariant(right)
    }

    /// A constant, at the place in the source of the node `near`.
    fn constant(&mut self, value: Value, near: NodeId) -> NodeId {
        let ty = self.func.type_of(self.ctx, value);
        self.graph
            .add(Kind::Invariant(value), ty, &[], self.graph.nodes[near].inst)
    }

    /// A new operation, which has the type of its last operand.
    fn synthesize(&mut self, op: Op, operands: &[NodeId]) -> NodeId {
        let last = &self.graph.nodes[operands[operands.len() - 1]];
        self.graph.add(Kind::Synthetic(op), last.ty, operands, last.inst)
    }
}
