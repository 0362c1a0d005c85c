//! The weights of a branch that some of its visitors now pass by.
//!
//! The threaded edges were all bound for one successor, so what stays behind goes there less often. That takes the
//! frequency of each block, which is followed through the edits. Without a measured profile it would be a guess.

use cranelift_entity::SecondaryMap;

use crate::analysis::frequency::{BlockFrequency, entry_count};
use crate::ir::{Block, Context, Edge, Function};
use crate::pass::PassContext;
use crate::transform::utils::profile::set_frequencies;

/// How often each block of a profiled function runs.
pub(super) struct Flow {
    runs: SecondaryMap<Block, f64>,
}

impl Flow {
    /// None if the function has no entry count.
    pub fn of(cx: &PassContext<'_>, func: &Function) -> Option<Self> {
        entry_count(cx.ctx, func)?;
        let frequency = cx.get::<BlockFrequency>(func);
        let mut runs = SecondaryMap::new();
        for block in func.blocks() {
            runs[block] = frequency.of(block);
        }
        Some(Self { runs })
    }

    /// How often each edge out of `block` is taken. Without weights they are all alike.
    fn leaving(&self, ctx: &Context, func: &Function, block: Block) -> Vec<f64> {
        let weights: Vec<f64> = match func.branch_weights(ctx, func.terminator(block)) {
            Some(weights) => weights.into_iter().map(f64::from).collect(),
            None => vec![1.0; func.succs(block).len()],
        };
        let total = weights.iter().sum::<f64>().max(1.0);
        weights.iter().map(|weight| self.runs[block] * weight / total).collect()
    }

    /// Notes a new block from the edges into it. Gives the work done, in edges.
    pub fn add_block(&mut self, ctx: &Context, func: &Function, block: Block) -> usize {
        let mut work = 0;
        for index in 0..func.preds(block).len() {
            let Edge { from, index } = func.pred_edge(block, index);
            let leaving = self.leaving(ctx, func, from);
            self.runs[block] += leaving[index];
            work += leaving.len();
        }
        work
    }

    /// Notes that `pred` no longer leads to `block`, but to a copy of it. The copy goes on `to` one successor, if given.
    pub fn divert(&mut self, ctx: &Context, func: &mut Function, block: Block, pred: Block, to: Option<Block>) {
        let branch = func.terminator(block);
        if to.is_some() && func.branch_weights(ctx, branch).is_some() {
            let mut leaving = self.leaving(ctx, func, block);
            let mut diverted = self.runs[pred];
            for (frequency, &succ) in leaving.iter_mut().zip(func.succs(block)) {
                if Some(succ) == to {
                    let taken = diverted.min(*frequency);
                    *frequency -= taken;
                    diverted -= taken;
                }
            }
            set_frequencies(ctx, func, branch, &leaving);
        }
        self.runs[block] = (self.runs[block] - self.runs[pred]).max(0.0);
    }
}
