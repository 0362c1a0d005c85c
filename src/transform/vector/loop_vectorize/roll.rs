//! Rolling up a body that does the same to each field of a record, as a loop does that was unrolled by hand.
//!
//! ```text
//! a[2 * i] = b[2 * i] * k;
//! a[2 * i + 1] = b[2 * i + 1] * k;      =>      a[2 * i : 8] = b[2 * i : 8] * k;
//! ```
//!
//! The records then need not be taken apart and put together again.

use smallvec::SmallVec;

use super::graph::{Graph, Kind, Layout, Node, NodeId};
use crate::ir::{Context, Function};
use crate::transform::utils::lanes::lane_operands;

/// The most nodes that are made for one store.
const MAX_NODES: u32 = 32;

/// Gives each store of records whose fields are all computed alike a node for the whole records.
pub(super) fn roll_stores(ctx: &Context, func: &Function, graph: &mut Graph) {
    for store in graph.nodes.keys() {
        let Kind::Store(group) = graph.nodes[store].kind else {
            continue;
        };
        if !matches!(graph.groups[group].layout, Layout::Interleaved(_)) {
            continue;
        }
        let fields = graph.nodes[store].operands.clone();
        let mut roller = Roller {
            ctx,
            func,
            descends: graph.groups[group].span.stride < 0,
            graph,
            fuel: MAX_NODES,
        };
        if let Some(records) = roller.roll(&fields) {
            graph.nodes[store].operands = SmallVec::from_elem(records, 1);
            graph.nodes[store].fields = fields.len() as u32;
        }
    }
}

struct Roller<'a> {
    ctx: &'a Context,
    func: &'a Function,
    graph: &'a mut Graph,
    /// Whether the records of later iterations lie lower.
    descends: bool,
    fuel: u32,
}

impl Roller<'_> {
    /// A node whose lanes are those of `fields` in turn, in the order of memory.
    fn roll(&mut self, fields: &[NodeId]) -> Option<NodeId> {
        self.fuel = self.fuel.checked_sub(1)?;
        let first = self.graph.nodes[fields[0]].clone();
        if let Kind::Field(_) = first.kind {
            return Some(first.operands[0]).filter(|&records| self.are_fields_of(fields, records));
        }
        if !fields
            .iter()
            .all(|&field| self.are_alike(&first, &self.graph.nodes[field]))
        {
            return None;
        }
        let mut operands = SmallVec::new();
        for position in 0..first.operands.len() {
            let column: SmallVec<[NodeId; 4]> = fields
                .iter()
                .map(|&it| self.graph.nodes[it].operands[position])
                .collect();
            operands.push(self.roll(&column)?);
        }
        let may_fault = fields.iter().any(|&field| self.graph.nodes[field].may_fault);
        Some(self.graph.nodes.push(Node {
            operands,
            may_fault,
            fields: fields.len() as u32,
            ..first
        }))
    }

    fn are_fields_of(&self, fields: &[NodeId], records: NodeId) -> bool {
        let Kind::Load(group) = self.graph.nodes[records].kind else {
            return false;
        };
        let group = &self.graph.groups[group];
        let is_in_place = |(position, &field): (u32, &NodeId)| {
            let field = &self.graph.nodes[field];
            field.kind == Kind::Field(position) && field.operands[0] == records
        };
        group.layout == Layout::Interleaved(fields.len() as u32)
            && (group.span.stride < 0) == self.descends
            && (0..).zip(fields).all(is_in_place)
    }

    fn are_alike(&self, first: &Node, other: &Node) -> bool {
        let (ctx, func) = (self.ctx, self.func);
        let types = |node: &Node| {
            node.operands
                .iter()
                .map(|&it| self.graph.nodes[it].ty)
                .collect::<SmallVec<[_; 3]>>()
        };
        if first.kind != other.kind || first.ty != other.ty || other.is_partial || types(first) != types(other) {
            return false;
        }
        match first.kind {
            Kind::Invariant(_) | Kind::Synthetic(_) => true,
            Kind::Operation => {
                let is_call = func.intrinsic(ctx, first.inst).is_some();
                let lanes_end = usize::from(is_call) + lane_operands(ctx, func, first.inst).len();
                func.op(first.inst) == func.op(other.inst)
                    && func.flags(first.inst) == func.flags(other.inst)
                    && func.intrinsic(ctx, first.inst) == func.intrinsic(ctx, other.inst)
                    && func.operands(first.inst)[lanes_end..] == func.operands(other.inst)[lanes_end..]
            }
            _ => false,
        }
    }
}
