//! Choosing the small loops that a pass will copy.

use std::rc::Rc;

use super::copy::duplicable_size;
use super::counting::{CountLooks, count_looks};
use super::form::{Form, canonicalize, close_loop, has_call, loops_of};
use crate::analysis::Analyses;
use crate::analysis::cost::prefers_size;
use crate::analysis::frequency::BlockFrequency;
use crate::analysis::loops::{Loop, LoopInfo};
use crate::analysis::scev::Scev;
use crate::ir::{Block, DomTree, Function};

/// A loop that is counted, has one latch, calls nothing, and may be copied.
#[derive(Debug)]
#[non_exhaustive]
pub struct Leaf<T> {
    /// The loop.
    pub this: Loop,
    /// Its preheader.
    pub preheader: Block,
    /// What the pass found in it.
    pub finding: T,
}

/// The loops of one function that are worth copying, with the analyses that they were examined by.
#[non_exhaustive]
pub struct Leaves<'a, T> {
    /// The function's loops.
    pub loops: Rc<LoopInfo>,
    /// What the expressions of the findings belong to.
    pub scev: Scev<'a>,
    /// The loops that were chosen. There is at least one.
    pub chosen: Vec<Leaf<T>>,
}

impl<'a, T> Leaves<'a, T> {
    /// Chooses the leaves of up to `max_size` in which `examine` finds something, and gives them preheaders. Cold loops
    /// and functions that prefer size are left alone, and where nothing is chosen nothing changes.
    ///
    /// `looks_promising` is asked first, of every loop, and should need no analysis. No chosen loop lies inside another.
    pub fn choose(
        analyses: &Analyses<'a>,
        func: &mut Function,
        max_size: u32,
        looks_promising: impl Fn(&Function, &LoopInfo, Loop) -> bool,
        examine: impl Fn(&Function, &mut Scev<'a>, Loop) -> Option<T>,
    ) -> Option<Self> {
        let loops = loops_of(func, analyses)?;
        let mut lazy_scev = None;
        let mut headers = Vec::new();
        for this in loops.inner_first() {
            if !looks_promising(func, &loops, this) || !is_small_leaf(analyses, func, &loops, this, max_size) {
                continue;
            }
            if !loops.is_innermost(this) && headers.iter().any(|&inner| loops.contains(this, inner)) {
                continue;
            }
            if prefers_size(analyses.ctx, func) {
                return None;
            }
            let scev = lazy_scev.get_or_insert_with(|| Scev::new(func, analyses));
            let header = loops.header(this);
            if examine(func, scev, this).is_some()
                && scev.trip_count(func, this).bound.is_some()
                && !analyses.get::<BlockFrequency>(func).is_cold(header)
            {
                headers.push(header);
            }
        }
        if headers.is_empty() {
            return None;
        }
        headers.sort_unstable();
        let is_wanted = |loops: &LoopInfo, this| headers.binary_search(&loops.header(this)).is_ok();
        let loops = canonicalize(func, analyses, Form::PREHEADER, |_, loops, this| is_wanted(loops, this));

        // New blocks renumber the loops, so the findings are made again.
        let mut scev = Scev::new(func, analyses);
        let mut chosen = Vec::new();
        for this in loops.inner_first().filter(|&this| is_wanted(&loops, this)) {
            if let Some(preheader) = loops.preheader(func, this)
                && let Some(finding) = examine(func, &mut scev, this)
            {
                chosen.push(Leaf {
                    this,
                    preheader,
                    finding,
                });
            }
        }
        if chosen.is_empty() {
            return None;
        }
        Some(Self { loops, scev, chosen })
    }

    /// [Closes](close_loop) the chosen loops. Expand expressions first, as one loop's may name another's results.
    pub fn close(&self, analyses: &Analyses<'_>, func: &mut Function) {
        let dom = analyses.get::<DomTree>(func);
        for leaf in &self.chosen {
            close_loop(analyses.ctx, func, &dom, &self.loops, leaf.this);
        }
    }
}

fn is_small_leaf(analyses: &Analyses<'_>, func: &Function, loops: &LoopInfo, this: Loop, max_size: u32) -> bool {
    loops.latch(func, this).is_some()
        && count_looks(analyses.ctx, func, loops, this) != CountLooks::Uncounted
        && duplicable_size(analyses, func, loops, this, max_size).is_some()
        && !has_call(analyses.ctx, func, loops, this)
}
