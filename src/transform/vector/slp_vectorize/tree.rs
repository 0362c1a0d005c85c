//! A tree: what vector stands for each bundle of scalars.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Lanes;
use crate::ir::{Context, Function, Inst, Op, TypeData, Value};

/// An index into [`Tree::nodes`].
pub(super) type NodeId = usize;

/// How a vector comes about.
pub(super) enum Source {
    /// One instruction does the work of these, which lie in one block. Accesses are in the order of their addresses.
    Members {
        insts: Lanes<Inst>,
        /// The member in whose place it goes: the first load, or else the last to run.
        anchor: Inst,
        /// One for each lane operand or each edge, or the value that is stored.
        operands: SmallVec<[NodeId; 3]>,
    },
    /// These lanes of another node. Where it names none, the scalar is inserted.
    Permutation(NodeId, Lanes<Option<u32>>),
    /// Put together from its scalars, where its one user needs it.
    Gather,
}

pub(super) struct Node {
    /// What each lane holds.
    pub scalars: Lanes<Value>,
    pub source: Source,
}

impl Node {
    /// The scalars that are inserted into its vector, each with its lane.
    pub fn inserted(&self) -> impl Iterator<Item = (u32, Value)> + '_ {
        let is_inserted = |&(lane, _): &(u32, Value)| match &self.source {
            Source::Members { .. } => false,
            Source::Permutation(_, lanes) => lanes[lane as usize].is_none(),
            Source::Gather => true,
        };
        (0..).zip(self.scalars.iter().copied()).filter(is_inserted)
    }
}

/// A view of a node that has [members](Source::Members).
#[derive(Clone, Copy)]
pub(super) struct Bundle<'a> {
    pub id: NodeId,
    pub members: &'a [Inst],
    pub anchor: Inst,
    pub operands: &'a [NodeId],
}

/// Where a member lies in its tree.
#[derive(Clone, Copy)]
pub(super) struct Home {
    pub node: NodeId,
    pub lane: u32,
}

/// A seed and all that it needs. Nodes may be shared, and phis close cycles. The first node is the seed.
#[derive(Default)]
pub(super) struct Tree {
    pub nodes: Vec<Node>,
    /// The node and the lane of each member.
    pub homes: FxHashMap<Inst, Home>,
}

impl Tree {
    /// The users of a member that are no members themselves.
    pub fn outside_users<'a>(&'a self, func: &'a Function, member: Inst) -> impl Iterator<Item = Inst> + 'a {
        func.users(member).filter(|user| !self.homes.contains_key(user))
    }

    /// The nodes that have members.
    pub fn bundles(&self) -> impl Iterator<Item = Bundle<'_>> {
        self.nodes
            .iter()
            .enumerate()
            .filter_map(|(id, node)| match &node.source {
                Source::Members {
                    insts,
                    anchor,
                    operands,
                } => Some(Bundle {
                    id,
                    members: insts,
                    anchor: *anchor,
                    operands,
                }),
                _ => None,
            })
    }
}

/// The vector from which all of `scalars` are taken, and the lane of each.
pub(super) fn common_vector(ctx: &Context, func: &Function, scalars: &[Value]) -> Option<(Value, Lanes<u32>)> {
    let (Op::ExtractElement, &[vector, _]) = func.definition(scalars[0])? else {
        return None;
    };
    let is_fixed = matches!(
        ctx.type_data(func.type_of(ctx, vector)),
        TypeData::Vector { scalable: false, .. }
    );
    let count = ctx.member_count(func.type_of(ctx, vector)).filter(|_| is_fixed)?;
    let lane = |&scalar: &Value| match func.definition(scalar)? {
        (Op::ExtractElement, &[own, lane]) if own == vector => ctx.as_u64(lane).filter(|&lane| lane < count),
        _ => None,
    };
    let lanes = scalars
        .iter()
        .map(|scalar| Some(lane(scalar)? as u32))
        .collect::<Option<_>>()?;
    Some((vector, lanes))
}
