//! Counting in lanes of 32 bits what the program counts in 64.
//!
//! ```text
//! for (i = 0; i < n; i++) count += a[i] < limit;
//! ```
//!
//! Such a count grows by one at most in each iteration, so it cannot wrap in a loop of fewer than 2^32 of them, which
//! the plan then requires. Twice as many lanes fill a register, and the mask of a comparison is widened less.

use super::graph::{Combiner, Graph, Home, Kind, NodeId, Role};
use crate::ir::{BinaryOp, CastOp, Context, Function, Op, Type, Value};

/// The type of a narrow count.
const NARROW: Type = Type::I32;

/// Narrows each reduction that only counts. Says whether there was one.
pub(super) fn narrow_counts(ctx: &Context, func: &Function, graph: &mut Graph) -> bool {
    let mut has_count = false;
    for position in 0..graph.carried.len() {
        let Some(condition) = counted_condition(ctx, func, graph, position) else {
            continue;
        };
        let (count, next) = (graph.carried[position].node, graph.carried[position].next);
        let extension = Kind::Synthetic(Op::Cast(CastOp::ZExt));
        let term = graph.add(extension, NARROW, &[condition], graph.nodes[next].inst);
        graph.nodes[count].ty = NARROW;
        let next = &mut graph.nodes[next];
        next.kind = Kind::Synthetic(Op::Binary(BinaryOp::Add));
        next.ty = NARROW;
        next.operands = [count, term][..].into();
        has_count = true;
    }
    has_count
}

/// The condition whose true lanes a carried value counts, if that is all that it does.
fn counted_condition(ctx: &Context, func: &Function, graph: &Graph, position: usize) -> Option<NodeId> {
    let carried = &graph.carried[position];
    let next = &graph.nodes[carried.next];
    let is_sum =
        matches!(carried.home, Home::Phi(_)) && carried.role == Role::Reduction(Combiner::Binary(BinaryOp::Add));
    if !is_sum || next.ty != Type::I64 || graph.op(func, carried.next) != Some(Op::Binary(BinaryOp::Add)) {
        return None;
    }
    let own = next.operands.iter().position(|&it| it == carried.node)?;
    let term = next.operands[1 - own];
    let is = |node: NodeId, number: Value| graph.nodes[node].kind == Kind::Invariant(number);
    match (graph.op(func, term)?, &graph.nodes[term].operands[..]) {
        (Op::Cast(CastOp::ZExt), &[condition]) if graph.nodes[condition].ty == Type::I1 => Some(condition),
        (Op::Select, &[condition, one, zero]) if is(one, ctx.int(Type::I64, 1)) && is(zero, ctx.zero(Type::I64)) => {
            Some(condition)
        }
        _ => None,
    }
}
