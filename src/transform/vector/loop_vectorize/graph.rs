//! The body of a vector loop, as a graph of operations on all lanes. It has no branches, and no width yet.

use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};
use smallvec::SmallVec;

use crate::analysis::loop_access::Span;
use crate::analysis::scev::Recurrence;
use crate::ir::{BinaryOp, Function, Inst, Intrinsic, Op, Type, Value};

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct NodeId(u32);
entity_impl!(NodeId);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    /// A value from outside the loop, the same in every lane.
    Invariant(Value),
    /// An induction variable. It needs none of its instruction's operands.
    Induction(Recurrence),
    /// The operation of the node's instruction.
    Operation,
    /// An operation that stands for control flow, or a `select`.
    Synthetic(Op),
    /// The value that the iteration starts with, by its position in [`Graph::carried`].
    Carried(usize),
    /// `[inputs..]`: the results of a chain, by its position in [`Graph::chains`].
    Chain(usize),
    /// The loads of a group, by its position in [`Graph::groups`]: `[mask]` if they are masked.
    Load(usize),
    /// `[records]`: one field of the records that a group has loaded.
    Field(u32),
    /// `[index]`: a load from `base + index * scale + offset` for each lane.
    Gather { base: Value, scale: u32, offset: i64 },
    /// A load for each lane, from an address that moves by a variable.
    Walk(Recurrence),
    /// The stores of a group: `[fields..]` or `[records]`, and then the mask if they are masked.
    Store(usize),
    /// `[inputs..]`: all of [`Graph::scalar_part`].
    ScalarPart,
    /// `[mask]`: leaves these iterations to the scalar loop if any lane is set.
    ExitTest,
}

#[derive(Clone)]
pub(super) struct Node {
    pub kind: Kind,
    /// The type of a lane, or of what is stored.
    pub ty: Type,
    pub operands: SmallVec<[NodeId; 3]>,
    /// How many lanes it has for each iteration. With several, it does the same to each field of a record.
    pub fields: u32,
    /// The instruction that it does the work of.
    pub inst: Inst,
    /// Whether it may run only in iterations that the scalar loop would run.
    pub may_fault: bool,
    /// Whether its lanes hold partial results, which may wrap where the whole did not.
    pub is_partial: bool,
}

/// How the elements of successive iterations lie.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Layout {
    /// All are one.
    Uniform,
    /// Side by side.
    Contiguous,
    /// In records of this many fields, with nothing between them. Loads may have no use for some fields.
    Interleaved(u32),
    /// With gaps, so that each is moved by itself.
    Strided,
}

/// The loads, or the stores, whose lanes move to or from memory together.
pub(super) struct Group {
    /// The first field.
    pub span: Span,
    pub layout: Layout,
    pub members: SmallVec<[Inst; 4]>,
    /// How many fields at the end of a record are not wanted. Those of the last record may not be there.
    pub unused_tail: u32,
    pub is_masked: bool,
    /// Whether an element may be read that the scalar loop would not read, so that nothing is promised of it.
    pub is_speculative: bool,
}

/// How two partial results of a reduction become one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Combiner {
    Binary(BinaryOp),
    MinMax(Intrinsic),
}

/// Where the scalar loop keeps a value from one iteration to the next.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Home {
    Phi(Inst),
    /// In memory, from where this load reads it back.
    Memory(Inst, Span),
    /// Nowhere: only the vector loop needs it, and it starts from zero.
    Nowhere,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// Not recognised yet.
    Unknown,
    /// It does not depend on itself, so its lanes are those of its next value, moved up by one.
    Previous,
    /// Each lane gathers a partial result.
    Reduction(Combiner),
    /// It stays a scalar, which a [`Chain`] advances.
    Serial,
    /// It stays a scalar, which the [`ScalarPart`] advances. Its node stands for its next value too.
    Distributed,
    /// Each lane keeps its own candidate of a [`Selection`].
    Selected,
    /// It takes this induction variable or invariant in a [`Selection`], and so needs no vector.
    Derived(NodeId),
}

/// A value that goes from one iteration to the next, and is no induction variable.
pub(super) struct Carried {
    pub node: NodeId,
    pub next: NodeId,
    pub home: Home,
    pub role: Role,
}

/// The value of a [`Selection`] that is a minimum or maximum.
#[derive(Clone, Copy)]
pub(super) struct Key {
    /// Its position in [`Graph::carried`].
    pub carried: usize,
    /// The comparison of a new key with the old, by which the new one is taken.
    pub beats: Op,
}

/// The test of a carried value that says whether the first match has been found.
#[derive(Clone, Copy)]
pub(super) struct Gate {
    /// That value's position in [`Graph::carried`].
    pub carried: usize,
    pub test: NodeId,
    /// What the test gives from the first match on.
    pub closed: bool,
}

/// Which lane of a [`Selection`] has the values that the scalar loop would end with.
#[derive(Clone, Copy)]
pub(super) enum Winner {
    /// The one that was replaced last.
    Last,
    /// The one with the best key.
    Best(Key),
    /// The one whose gate closed first, or else the one that was replaced last.
    First(Gate),
    /// The one that was replaced first, unless the gate was closed from the start. No lane is replaced twice.
    Earliest(Gate),
}

/// Values that are replaced together: the first or the last match, or a minimum and where it is.
pub(super) struct Selection {
    /// Positions in [`Graph::carried`].
    pub members: SmallVec<[usize; 4]>,
    /// The member that says how many iterations had run when its lane was last replaced, or else 0.
    pub time: usize,
    pub winner: Winner,
}

/// A recurrence that must keep its order. It runs on scalars, one lane after another, and all around it on vectors.
pub(super) struct Chain {
    /// A position in [`Graph::carried`].
    pub carried: usize,
    /// The operations from that value to its next. They are not live, as they have no vectors.
    pub links: SmallVec<[NodeId; 4]>,
}

/// The instructions that stay scalar in a [distributed](super::distribute) loop.
#[derive(Default)]
pub(super) struct ScalarPart {
    pub phis: Vec<Inst>,
    /// In the order in which they run.
    pub insts: Vec<Inst>,
    /// The time of those that may have to wait for the iteration before.
    pub waiting_time: u32,
    pub forwards: Vec<Forward>,
    /// What they take from the rest of the loop.
    pub inputs: Vec<(Value, NodeId)>,
}

/// A load of a [`ScalarPart`] that reads just what a store of it wrote so many iterations before.
#[derive(Clone, Copy)]
pub(super) struct Forward {
    pub load: Inst,
    pub store: Inst,
    pub distance: u32,
}

impl ScalarPart {
    pub fn contains(&self, inst: Inst) -> bool {
        self.insts.contains(&inst) || self.phis.contains(&inst)
    }

    pub fn is_empty(&self) -> bool {
        self.insts.is_empty()
    }
}

/// A store to one place in each iteration, which is made once after the vector loop.
#[derive(Clone, Copy)]
pub(super) struct SunkStore {
    pub inst: Inst,
    pub span: Span,
    pub value: NodeId,
}

/// A node comes after its operands, unless it is carried.
#[derive(Default)]
pub(super) struct Graph {
    pub nodes: PrimaryMap<NodeId, Node>,
    pub groups: Vec<Group>,
    pub carried: Vec<Carried>,
    pub selections: Vec<Selection>,
    pub chains: Vec<Chain>,
    /// Empty unless the loop is distributed.
    pub scalar_part: ScalarPart,
    pub sunk_stores: Vec<SunkStore>,
    /// The values that are used after the loop.
    pub results: Vec<(Inst, NodeId)>,
    /// The node that makes each load and store.
    pub accesses: Vec<(Inst, NodeId)>,
    /// The loads that take from the stores before them in their iteration whatever those write to the same element.
    pub blended_loads: Vec<Inst>,
    /// The instructions whose work is done by synthetic nodes.
    pub spelt_out: Vec<Inst>,
}

impl Graph {
    /// What a node does to the lanes of its operands, if it is such an operation.
    pub fn op(&self, func: &Function, node: NodeId) -> Option<Op> {
        match self.nodes[node].kind {
            Kind::Operation => Some(func.op(self.nodes[node].inst)),
            Kind::Synthetic(op) => Some(op),
            _ => None,
        }
    }

    pub fn add(&mut self, kind: Kind, ty: Type, operands: &[NodeId], inst: Inst) -> NodeId {
        self.nodes.push(Node {
            kind,
            ty,
            operands: operands.into(),
            fields: 1,
            inst,
            may_fault: false,
            is_partial: false,
        })
    }

    /// The group that a [field](Kind::Field) is taken from, and how many fields its records have.
    pub fn records_of(&self, field: &Node) -> Option<(&Group, u32)> {
        let Kind::Load(group) = self.nodes[field.operands[0]].kind else {
            return None;
        };
        match self.groups[group].layout {
            Layout::Interleaved(fields) => Some((&self.groups[group], fields)),
            _ => None,
        }
    }

    /// The nodes whose values in the last iteration are wanted after the loop.
    pub fn outputs(&self) -> impl Iterator<Item = NodeId> + '_ {
        let results = self.results.iter().map(|&(_, node)| node);
        results.chain(self.sunk_stores.iter().map(|store| store.value))
    }

    /// Whether a node's value in any iteration follows from a formula.
    pub fn has_formula(&self, node: NodeId) -> bool {
        matches!(self.nodes[node].kind, Kind::Induction(_) | Kind::Invariant(_))
    }

    /// For each node, whether the vector loop needs it.
    pub fn live_nodes(&self) -> Vec<bool> {
        let is_derived = |it: &&Carried| matches!(it.role, Role::Derived(_));
        let needs_lanes = |&node: &NodeId| {
            !self.has_formula(node) && !self.carried.iter().filter(is_derived).any(|it| it.next == node)
        };
        let acts = |&node: &NodeId| {
            matches!(
                self.nodes[node].kind,
                Kind::Store(_) | Kind::ScalarPart | Kind::ExitTest
            )
        };
        let mut pending: Vec<NodeId> = self.nodes.keys().filter(acts).collect();
        pending.extend(self.outputs().filter(needs_lanes));
        pending.extend(
            self.carried
                .iter()
                .filter(|it| !is_derived(it))
                .flat_map(|it| [it.node, it.next]),
        );
        let mut is_live = vec![false; self.nodes.len()];
        while let Some(node) = pending.pop() {
            if !std::mem::replace(&mut is_live[node.index()], true) {
                pending.extend_from_slice(&self.nodes[node].operands);
            }
        }
        is_live
    }
}
