//! The scalars that a vector loop leaves: where the scalar loop goes on from, and what is used after it.

use super::emit::{Parts, StageWriter};
use super::graph::{Combiner, Gate, Graph, Home, Kind, NodeId, Role, Selection, Winner};
use crate::ir::{BinaryOp, Block, Cursor, Flags, IntPredicate, Type, Value};
use crate::transform::utils::fold::{emit, shuffle, splat};
use crate::transform::utils::lanes::lane_wise;
use crate::transform::vector::memory::AccessWriter;
use crate::transform::vector::skeleton::State;

impl StageWriter<'_, '_> {
    /// Makes the stores that were put off, and gives the state after the last vector iteration.
    pub fn finish(&mut self, block: Block) -> Vec<Value> {
        let graph = &self.plan.graph;
        let vectors: Vec<Parts> = graph.carried.iter().map(|it| self.vectors[it.next].clone()).collect();
        let carried = self.carried_scalars(block, &vectors);
        for store in &graph.sunk_stores {
            let value = self.last_value(block, store.value, &carried);
            let (align, metadata) = self.promises(&[store.inst]);
            let cursor = &mut self.skeleton.at_end(block);
            let address = self.prepared.address(cursor, store.span, self.stage.end);
            AccessWriter {
                cursor,
                align,
                metadata,
            }
            .store(value, address);
        }
        let mut values = self.state_of(&carried);
        for (&(_, node), slot) in graph.results.iter().zip(&mut values[carried.len()..]) {
            if !graph.has_formula(node) {
                *slot = self.last_value(block, node, &carried);
            }
        }
        values
    }

    /// Hands the scalar loop the state from before this vector iteration, which has done nothing yet.
    pub fn leave_early(&mut self, block: Block) {
        let carried = self.carried_scalars(block, &self.phis.clone());
        let state = State {
            index: self.stage.index.into(),
            values: self.state_of(&carried),
        };
        self.skeleton.leave_early(block, state);
    }

    /// The state on entry, with these scalars for the phis.
    fn state_of(&self, scalars: &[Value]) -> Vec<Value> {
        let mut values = self.stage.entry.values.clone();
        for (position, carried) in self.plan.graph.carried.iter().enumerate() {
            if let Home::Phi(_) = carried.home {
                values[position] = scalars[position];
            }
        }
        values
    }

    /// What a node was in the last iteration. `carried` has the scalars of the carried values.
    fn last_value(&mut self, block: Block, node: NodeId, carried: &[Value]) -> Value {
        if let Some(position) = self.plan.graph.carried.iter().position(|it| it.next == node) {
            return carried[position];
        }
        if self.plan.graph.has_formula(node) {
            let mut cursor = self.skeleton.at_end(block);
            let last = cursor.binary_const(BinaryOp::Add, self.stage.end, -1);
            return self
                .prepared
                .formula(&mut cursor, self.plan, node, last)
                .expect("it has a formula");
        }
        self.last_lane(block, &self.vectors[node].clone())
    }

    fn last_lane(&mut self, block: Block, parts: &[Value]) -> Value {
        let lane = if self.plan.is_reversed {
            0
        } else {
            self.stage.width.lanes - 1
        };
        self.skeleton
            .at_end(block)
            .extract_element(parts[parts.len() - 1], lane)
    }

    /// The scalar that each carried value's `vectors` stand for.
    fn carried_scalars(&mut self, block: Block, vectors: &[Parts]) -> Vec<Value> {
        let graph = &self.plan.graph;
        let mut scalars = self.starts.clone();
        for (position, carried) in graph.carried.iter().enumerate() {
            match carried.role {
                Role::Previous | Role::Serial => scalars[position] = self.last_lane(block, &vectors[position]),
                Role::Distributed => scalars[position] = self.last_scalars[&carried.node],
                Role::Reduction(combiner) => {
                    let cursor = &mut self.skeleton.at_end(block);
                    let rows = vectors[position].iter().map(|&part| vec![part]).collect();
                    let merge =
                        |cursor: &mut Cursor<'_>, a: &[Value], b: &[Value]| vec![combine(cursor, combiner, a[0], b[0])];
                    let whole = fold_lanes(cursor, rows, self.stage.width.lanes, merge)[0];
                    // A count may have been narrowed.
                    let whole = cursor.resize(whole, cursor.type_of(scalars[position]), false);
                    scalars[position] = combine(cursor, combiner, scalars[position], whole);
                }
                Role::Selected | Role::Derived(_) | Role::Unknown => {}
            }
        }
        for selection in &graph.selections {
            self.select_lane(block, selection, vectors, &mut scalars);
        }
        scalars
    }

    /// Finds the lane of a selection that the scalar loop would have ended with, and takes its values.
    fn select_lane(&mut self, block: Block, selection: &Selection, vectors: &[Parts], scalars: &mut [Value]) {
        let graph = &self.plan.graph;
        let in_lanes = selection
            .members
            .iter()
            .copied()
            .filter(|&member| graph.carried[member].role == Role::Selected);
        let members: Vec<usize> = in_lanes.collect();
        let column_of = |member| members.iter().position(|&it| it == member).expect("it has vectors");
        let time = column_of(selection.time);
        let time_type = graph.nodes[graph.carried[selection.time].node].ty;
        let merge = |cursor: &mut Cursor<'_>, old: &[Value], new: &[Value]| {
            let is_later = cursor.icmp(IntPredicate::Ugt, new[time], old[time]);
            let mask = cursor.type_of(is_later);
            let not =
                |cursor: &mut Cursor<'_>, it| cursor.binary(BinaryOp::Xor, it, cursor.ctx.splat(mask, Value::TRUE));
            // Had the scalar loop met the two in their order, the later would have had to beat the earlier.
            let (beats, is_beaten) = match selection.winner {
                Winner::Last => return choose(cursor, is_later, new, old),
                Winner::Earliest(_) => {
                    // A time of 0 stands for never, and wraps round to be the latest.
                    let ones = cursor
                        .ctx
                        .splat(cursor.type_of(old[time]), cursor.ctx.int(time_type, -1));
                    let [new_time, old_time] = [new, old].map(|row| cursor.binary(BinaryOp::Add, row[time], ones));
                    let is_earlier = cursor.icmp(IntPredicate::Ult, new_time, old_time);
                    return choose(cursor, is_earlier, new, old);
                }
                Winner::Best(key) => {
                    let (new_key, old_key) = (new[column_of(key.carried)], old[column_of(key.carried)]);
                    let beats = emit(cursor, key.beats, mask, &[new_key, old_key]);
                    (beats, emit(cursor, key.beats, mask, &[old_key, new_key]))
                }
                Winner::First(gate) => {
                    let mut is_open = |row: &[Value]| {
                        let test = write_test(cursor, graph, gate, row[column_of(gate.carried)]);
                        if gate.closed { not(cursor, test) } else { test }
                    };
                    (is_open(old), is_open(new))
                }
            };
            let holds = not(cursor, is_beaten);
            let wins = cursor.select(is_later, beats, holds);
            choose(cursor, wins, new, old)
        };
        let parts = 0..self.stage.width.parts as usize;
        let rows = parts
            .map(|part| members.iter().map(|&member| vectors[member][part]).collect())
            .collect();
        let cursor = &mut self.skeleton.at_end(block);
        let winner = fold_lanes(cursor, rows, self.stage.width.lanes, merge);
        for (&member, &value) in members.iter().zip(&winner) {
            scalars[member] = value;
        }
        for &member in &selection.members {
            if let Role::Derived(source) = graph.carried[member].role {
                let count = cursor.resize(winner[time], Type::I64, false);
                let is_replaced = cursor.icmp(IntPredicate::Ne, count, cursor.ctx.zero(Type::I64));
                let iteration = cursor.binary_const(BinaryOp::Add, count, -1);
                let value = self
                    .prepared
                    .formula(cursor, self.plan, source, iteration)
                    .expect("it has a formula");
                scalars[member] = cursor.select(is_replaced, value, scalars[member]);
            }
        }
        if let Winner::Earliest(gate) = selection.winner {
            let test = write_test(cursor, graph, gate, self.starts[gate.carried]);
            let was_closed = cursor.icmp(IntPredicate::Eq, test, gate.closed.into());
            for &member in &selection.members {
                scalars[member] = cursor.select(was_closed, self.starts[member], scalars[member]);
            }
        }
    }
}

fn choose(cursor: &mut Cursor<'_>, mask: Value, if_true: &[Value], if_false: &[Value]) -> Vec<Value> {
    let pairs = if_true.iter().zip(if_false);
    pairs
        .map(|(&taken, &other)| cursor.select(mask, taken, other))
        .collect()
}

/// Applies the test of a gate to `tested`, in place of the carried value. It may be a scalar or a vector.
fn write_test(cursor: &mut Cursor<'_>, graph: &Graph, gate: Gate, tested: Value) -> Value {
    let old = graph.carried[gate.carried].node;
    if gate.test == old {
        return cursor.freeze(tested);
    }
    let test = &graph.nodes[gate.test];
    let lanes = cursor.ctx.member_count(cursor.type_of(tested));
    let mut operands = Parts::new();
    for &operand in &test.operands {
        operands.push(match (graph.nodes[operand].kind, lanes) {
            (Kind::Invariant(value), Some(lanes)) => splat(cursor, value, lanes as u32),
            (Kind::Invariant(value), None) => value,
            _ => tested,
        });
    }
    let result = lane_wise(cursor, test.inst, Flags::empty(), &operands);
    cursor.freeze(result)
}

fn combine(cursor: &mut Cursor<'_>, combiner: Combiner, left: Value, right: Value) -> Value {
    match combiner {
        Combiner::Binary(op) => cursor.binary(op, left, right),
        Combiner::MinMax(known) => cursor.intrinsic(known, cursor.type_of(left), &[left, right]).into(),
    }
}

/// Merges rows of vectors into one row, and then its lanes by halves. Gives the row of scalars that is left.
fn fold_lanes(
    cursor: &mut Cursor<'_>,
    rows: Vec<Vec<Value>>,
    lanes: u32,
    merge: impl Fn(&mut Cursor<'_>, &[Value], &[Value]) -> Vec<Value>,
) -> Vec<Value> {
    let mut row = rows
        .into_iter()
        .reduce(|all, next| merge(cursor, &all, &next))
        .unwrap_or_default();
    for half in (0..lanes.ilog2()).rev().map(|log| 1 << log) {
        let swap = |&vector: &Value| shuffle(cursor, vector, None, (0..lanes).map(|lane| Some(lane ^ half)));
        let others: Vec<Value> = row.iter().map(swap).collect();
        row = merge(cursor, &row, &others);
    }
    row.into_iter()
        .map(|vector| cursor.extract_element(vector, 0))
        .collect()
}
