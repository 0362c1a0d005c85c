//! The state of one walk over a callee in reverse postorder, which both pricing and copying make: what stands for
//! each value, and which edges can run given the arguments.

use cranelift_entity::EntityRef;

use super::summary::Summary;
use crate::ir::{Block, Context, Edge, Function, Inst, Op, Value};
use crate::transform::utils::edges::way_taken;

/// How control leaves a block of the callee.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Exit {
    /// The walk has not come to it yet.
    Unvisited,
    /// It never runs.
    Dead,
    /// Always by this successor.
    Only(usize),
    Any,
}

#[derive(Default)]
pub(super) struct Walk {
    pub args: Vec<Value>,
    /// [`Value::PENDING`] where nothing is known.
    values: Vec<Value>,
    exits: Vec<Exit>,
}

impl Walk {
    pub fn start(&mut self, callee: &Function, args: impl IntoIterator<Item = Value>) {
        self.args.clear();
        self.args.extend(args);
        self.values.clear();
        self.values.resize(callee.inst_capacity(), Value::PENDING);
        self.exits.clear();
        self.exits.resize(callee.block_capacity(), Exit::Unvisited);
    }

    #[inline]
    pub fn value(&self, value: Value) -> Value {
        if let Some(inst) = value.as_inst() {
            return self.values[inst.index()];
        }
        value.as_arg().map_or(value, |position| self.args[position])
    }

    #[inline]
    pub fn set_value(&mut self, inst: Inst, value: Value) {
        self.values[inst.index()] = value;
    }

    pub fn exit(&self, block: Block) -> Exit {
        self.exits[block.index()]
    }

    /// Whether the walk has found that `edge` can run.
    pub fn is_taken(&self, edge: Edge) -> bool {
        matches!(self.exit(edge.from), Exit::Any) || self.exit(edge.from) == Exit::Only(edge.index)
    }

    /// Whether `block`, which is next in the order, can run.
    pub fn enter(&mut self, callee: &Function, block: Block) -> bool {
        let mut edges = (0..callee.preds(block).len()).map(|index| callee.pred_edge(block, index));
        let is_live = block == callee.entry() || edges.any(|edge| self.is_taken(edge));
        if !is_live {
            self.exits[block.index()] = Exit::Dead;
        }
        is_live
    }

    /// What stands for a phi, if every edge that may run brings the same.
    pub fn only_incoming(&self, callee: &Function, phi: Inst) -> Option<Value> {
        let (block, mut only) = (callee.block_of(phi), None);
        for (index, &incoming) in callee.operands(phi).iter().enumerate() {
            let edge = callee.pred_edge(block, index);
            if self.exit(edge.from) == Exit::Unvisited {
                return None;
            }
            if self.is_taken(edge) && *only.get_or_insert(self.value(incoming)) != self.value(incoming) {
                return None;
            }
        }
        only
    }

    /// Decides how control leaves `block`.
    pub fn leave(&mut self, ctx: &Context, callee: &Function, summary: &Summary, block: Block) -> Exit {
        let terminator = callee.terminator(block);
        let known =
            |value| Some(self.value(value)).filter(|&value| !summary.is_irreducible && ctx.as_int(value).is_some());
        let index = match (callee.op(terminator), callee.operands(terminator)) {
            (Op::Jump, _) => Some(0),
            (Op::Branch | Op::Switch, &[selector, ..]) => {
                known(selector).map(|value| way_taken(callee, terminator, value))
            }
            _ => None,
        };
        self.exits[block.index()] = index.map_or(Exit::Any, Exit::Only);
        self.exit(block)
    }
}
