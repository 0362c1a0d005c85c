//! Recognising the values that go from one iteration to the next.
//!
//! A *reduction* combines in an order that does not matter, so each lane can gather its own. A *selection* replaces
//! values under a condition. There each lane keeps its own candidate and the time that it took it, from which the very
//! candidate that the scalar loop would end with is found, even among equal floats. Any other short
//! recurrence is a *chain*, which is kept apart from the rest of the loop as distribution would keep it.

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use super::graph::{Carried, Chain, Combiner, Graph, Home, Key, Kind, NodeId, Role, Selection};
use crate::analysis::scev::{Recurrence, Scev};
use crate::ir::{BinaryOp, Context, Flags, FloatPredicate, Function, IntPredicate, Intrinsic, Op, Type, Value};

/// The most values that one loop carries.
const MAX_CARRIED: usize = 16;

/// The most operations of a chain.
const MAX_LINKS: usize = 6;

type Nodes = SmallVec<[NodeId; 8]>;

impl Combiner {
    /// The value that changes no result.
    pub fn identity(self, ctx: &Context, ty: Type) -> Value {
        let least_signed = || -1 << (ty.int_width().unwrap_or(1) - 1);
        let float = |number: f32| {
            if ty == Type::F32 {
                ctx.f32(number)
            } else {
                ctx.f64(number.into())
            }
        };
        match self {
            Self::Binary(BinaryOp::Mul) => ctx.int(ty, 1),
            Self::Binary(BinaryOp::FMul) => float(1.0),
            Self::Binary(BinaryOp::FAdd) => float(-0.0),
            Self::Binary(BinaryOp::And) | Self::MinMax(Intrinsic::UMin) => ctx.int(ty, -1),
            Self::MinMax(Intrinsic::SMax) => ctx.int(ty, least_signed()),
            Self::MinMax(Intrinsic::SMin) => ctx.int(ty, !least_signed()),
            Self::MinMax(Intrinsic::MinNum | Intrinsic::MaxNum) => float(f32::NAN),
            _ => ctx.zero(ty),
        }
    }
}

/// `next = if condition == truth { value } else { old }`.
#[derive(Clone, Copy)]
struct Replacement {
    condition: NodeId,
    truth: bool,
    value: NodeId,
}

struct Recognizer<'a> {
    ctx: &'a Context,
    func: &'a Function,
    graph: &'a mut Graph,
    is_live: Vec<bool>,
}

/// Gives each carried value its role.
pub(super) fn recognize(
    ctx: &Context,
    func: &Function,
    scev: &mut Scev<'_>,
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
    };
    for position in 0..count {
        let Carried { node, next, .. } = recognizer.graph.carried[position];
        if !recognizer.dependents(&[node]).contains(&next) {
            recognizer.graph.carried[position].role = Role::Previous;
        } else {
            recognizer.try_reduction(position);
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
    fn dependents(&self, roots: &[NodeId]) -> Nodes {
        let mut found = Nodes::from(roots);
        for (id, node) in &self.graph.nodes {
            if self.is_live.get(id.index()) == Some(&true) && node.operands.iter().any(|it| found.contains(it)) {
                found.push(id);
            }
        }
        found
    }

    /// Whether nothing sees `nodes` but the carried values `owners`, and after the loop only as their next values.
    fn is_private(&self, nodes: &[NodeId], owners: &[usize]) -> bool {
        let is_final = |node| owners.iter().any(|&owner| self.graph.carried[owner].next == node);
        let mut carried = self.graph.carried.iter().enumerate();
        carried.all(|(position, it)| owners.contains(&position) || !nodes.contains(&it.next))
            && self
                .graph
                .outputs()
                .all(|output| !nodes.contains(&output) || is_final(output))
    }

    fn op(&self, node: NodeId) -> Option<Op> {
        match self.graph.nodes[node].kind {
            Kind::Operation => Some(self.func.op(self.graph.nodes[node].inst)),
            Kind::Synthetic(op) => Some(op),
            _ => None,
        }
    }

    fn flags(&self, node: NodeId) -> Flags {
        match self.graph.nodes[node].kind {
            Kind::Operation => self.func.flags(self.graph.nodes[node].inst),
            _ => Flags::empty(),
        }
    }

    fn intrinsic(&self, node: NodeId) -> Option<Intrinsic> {
        let node = &self.graph.nodes[node];
        self.func
            .intrinsic(self.ctx, node.inst)
            .filter(|_| node.kind == Kind::Operation)
    }

    /// How a node takes something into the partial result that is its operand `index`.
    fn combiner(&self, node: NodeId, index: usize) -> Option<Combiner> {
        use BinaryOp::*;
        use Intrinsic::*;
        let may_reorder = self.flags(node).contains(Flags::REASSOC);
        match (self.op(node)?, self.intrinsic(node)) {
            (Op::Binary(op @ (Add | Mul | And | Or | Xor)), _) => Some(Combiner::Binary(op)),
            (Op::Binary(Sub), _) if index == 0 => Some(Combiner::Binary(Add)),
            (Op::Binary(op @ (FAdd | FMul)), _) if may_reorder => Some(Combiner::Binary(op)),
            (Op::Binary(FSub), _) if may_reorder && index == 0 => Some(Combiner::Binary(FAdd)),
            (_, Some(FMulAdd)) if may_reorder && index == 2 => Some(Combiner::Binary(FAdd)),
            (_, Some(known @ (SMin | SMax | UMin | UMax | MinNum | MaxNum))) => Some(Combiner::MinMax(known)),
            (Op::Select, _) => self
                .logical_operation(node)
                .filter(|&(_, at)| index == 0 || index == at)
                .map(|(op, _)| Combiner::Binary(op)),
            _ => None,
        }
    }

    /// The `and` or `or` that a `select` of booleans is, and which of its arms is the second operand.
    fn logical_operation(&self, select: NodeId) -> Option<(BinaryOp, usize)> {
        let is =
            |arm: usize, truth| self.graph.nodes[self.graph.nodes[select].operands[arm]].kind == Kind::Invariant(truth);
        if is(1, Value::TRUE) {
            return Some((BinaryOp::Or, 2));
        }
        is(2, Value::FALSE).then_some((BinaryOp::And, 1))
    }

    /// Makes a carried value a reduction if each of its dependents takes something into one other, or chooses between two.
    fn try_reduction(&mut self, position: usize) {
        let members = self.dependents(&[self.graph.carried[position].node]);
        let mut combiner = None;
        let mut logical = Nodes::new();
        for &member in &members[1..] {
            let operands = &self.graph.nodes[member].operands;
            let partial: SmallVec<[usize; 3]> = (0..operands.len())
                .filter(|&it| members.contains(&operands[it]))
                .collect();
            let is_select = self.op(member) == Some(Op::Select);
            let own = match partial[..] {
                [1, 2] if is_select => continue,
                [index] => self.combiner(member, index),
                _ => None,
            };
            if own.is_none() || combiner.is_some_and(|combiner| Some(combiner) != own) {
                return;
            }
            combiner = own;
            logical.extend(is_select.then_some(member));
        }
        let Some(combiner) = combiner.filter(|_| self.is_private(&members, &[position])) else {
            return;
        };
        self.graph.carried[position].role = Role::Reduction(combiner);
        for member in members {
            self.graph.nodes[member].is_partial = true;
        }
        // A `select` hides the poison in one operand once the other has decided, but another lane has not seen that.
        for select in logical {
            let (op, second) = self.logical_operation(select).expect("its combiner said so");
            let node = &self.graph.nodes[select];
            let (inst, operands) = (node.inst, [node.operands[0], node.operands[second]]);
            let frozen = operands.map(|it| match self.graph.nodes[it].is_partial {
                true => it,
                false => self.graph.add(Kind::Synthetic(Op::Freeze), Type::I1, &[it], inst),
            });
            self.graph.nodes[select].kind = Kind::Synthetic(Op::Binary(op));
            self.graph.nodes[select].operands = frozen[..].into();
        }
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

    /// The minimum or maximum that a condition compares with, if it takes the other operand where the condition is `truth`.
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
        self.graph.selections.push(Selection { members, time, key });
    }

    /// Adds the carried value that says when each lane of a selection was last replaced.
    fn add_time(
        &mut self,
        scev: &mut Scev<'_>,
        mask: NodeId,
        truth: bool,
        condition: NodeId,
        is_timeless: bool,
    ) -> usize {
        let graph = &mut *self.graph;
        let inst = graph.nodes[condition].inst;
        let is_wide = |&operand: &NodeId| matches!(graph.nodes[operand].ty, Type::I64 | Type::F64);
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
