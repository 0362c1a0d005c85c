//! Branch weights and loop hints.

use std::panic::Location;

use super::promises::self_named;
use super::{FunctionBuilder, Mistake};
use crate::ir::{Block, Context, DomTree, MdKind, MdNode, MdOperand, Op, Type, Value};

/// Something that a front end says of a loop; see [`FunctionBuilder::hint_loop`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum LoopHint {
    /// A promise: the loop ends, or does something that can be observed.
    MustProgress,
    /// Leave it rolled.
    NoUnroll,
    /// Unroll it completely.
    UnrollFully,
    /// Unroll it this many times.
    Unroll(u32),
    /// Whether to vectorise it. Asking for that allows a float sum to be reordered.
    Vectorize(bool),
    /// Vectorise it with this many lanes.
    VectorWidth(u32),
    /// Run this many vector iterations side by side.
    Interleave(u32),
}

impl LoopHint {
    fn node(self, ctx: &Context) -> MdOperand {
        let count = |count: u32| Some(ctx.int(Type::I32, count.into()));
        let (name, argument) = match self {
            Self::MustProgress => ("mustprogress", None),
            Self::NoUnroll => ("unroll.disable", None),
            Self::UnrollFully => ("unroll.full", None),
            Self::Unroll(times) => ("unroll.count", count(times)),
            Self::Vectorize(wanted) => ("vectorize.enable", Some(Value::from(wanted))),
            Self::VectorWidth(lanes) => ("vectorize.width", count(lanes)),
            Self::Interleave(times) => ("interleave.count", count(times)),
        };
        let name = MdOperand::String(ctx.string(format!("llvm.loop.{name}")));
        MdOperand::Node(ctx.add_md(MdNode::tuple([name].into_iter().chain(argument.map(MdOperand::Value)))))
    }
}

/// Hints that wait until the loop's back edges are known.
pub(super) struct HintedLoop {
    hints: Vec<LoopHint>,
    caller: &'static Location<'static>,
}

impl FunctionBuilder<'_> {
    /// Says how likely each way is of the branch or switch that was written last, by `branch`, `switch`, `begin_if` or
    /// `break_unless`. A branch has its true way first, and a switch its default.
    #[track_caller]
    pub fn set_branch_weights(&mut self, weights: &[u32]) {
        let Some(branch) = self.last_branch else {
            return self.report("there is no branch or switch yet to give weights");
        };
        let ways = self.func.succs(self.func.block_of(branch)).len();
        if weights.len() != ways {
            return self.report(format!(
                "the last branch has {ways} ways, so it cannot have {} weights",
                weights.len()
            ));
        }
        self.func.set_branch_weights(&self.module.ctx, branch, weights);
    }

    /// Adds hints to the loop that starts at `header`, before or after it is written.
    #[track_caller]
    pub fn hint_loop(&mut self, header: Block, hints: &[LoopHint]) {
        if self.check_blocks(&[header]) {
            let caller = Location::caller();
            let hinted = self.hinted_loops.entry(header).or_insert(HintedLoop {
                hints: Vec::new(),
                caller,
            });
            hinted.hints.extend(hints);
        }
    }

    /// Attaches each loop's hints to all its back edges.
    pub(super) fn attach_loop_hints(&mut self, dom: &DomTree) {
        let ctx = &self.module.ctx;
        for (&header, hinted) in &self.hinted_loops {
            let mut latches = self.func.preds(header).to_vec();
            // A loop whose body always leaves has no back edge, and needs no hints.
            latches.retain(|&pred| dom.is_reachable(pred) && dom.dominates(header, pred));
            latches.sort_unstable();
            latches.dedup();
            let node = self_named(ctx, hinted.hints.iter().map(|hint| hint.node(ctx)));
            for latch in latches {
                let end = self.func.terminator(latch);
                if self.func.op(end) != Op::Jump && self.func.attachment(ctx, end, MdKind::Loop).is_some() {
                    self.mistakes.push(Mistake {
                        caller: hinted.caller,
                        message: "one branch closes two loops that both have hints".to_owned(),
                    });
                }
                self.func.set_attachment(ctx, end, MdKind::Loop, Some(node));
            }
        }
    }
}
