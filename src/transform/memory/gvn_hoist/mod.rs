//! `gvn-hoist`: moves what every path from a branch computes to before the branch.
//!
//! ```text
//!   br %c, left, right                     %v = load %p
//! left:                                    %w = mul %v, 3
//!   %a = load %p    %x = mul %a, 3   =>    br %c, left, right
//! right:
//!   %b = load %p    %y = mul 3, %b
//! ```
//!
//! It hoists scalars, addresses, loads, stores and calls out of diamonds, triangles, nested branches and switches. An
//! instruction rises only if its operands exist at the branch, every path from there reaches a copy of it, and at least
//! two copies go. The [rules of motion](crate::analysis::motion) apply to each copy: what reads memory must have no
//! clobber below the branch, and a store or a call that can be observed runs first on each path just as it did. The
//! instruction that is left promises only what all copies did.
//!
//! The function is numbered once, and memory SSA is built at most once. Forks are taken in postorder, innermost first,
//! so what one gathers is there for the next. Whatever all paths need lies on any one of them, so each fork tries the
//! instructions of a single path, in order; that moves a chain of any length in one sweep. Paths are at most
//! [`GvnHoistOptions::max_path_length`] blocks long, and all searches share a budget that is linear in the function.

mod candidates;
mod paths;

use std::rc::Rc;

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use self::candidates::{Candidates, Classes};
use self::paths::{Group, Visit};
use crate::analysis::Scratch;
use crate::analysis::alias::AliasAnalysis;
use crate::analysis::dominators::DomTree;
use crate::analysis::memory_ssa::MemorySsa;
use crate::analysis::motion::{Mover, Obstacle};
use crate::analysis::value_numbering::are_equal;
use crate::ir::{Block, Function, Inst, Op, Position};
use crate::pass::{FunctionPass, PassContext, Summarize};
use crate::transform::infer_attrs;
use crate::transform::utils::dead::is_undefined_to_enter;

/// The edges and instructions that searches may visit, for each instruction of the function. Then hoisting stops.
const FUEL_PER_INST: usize = 256;

/// The options of [`GvnHoist`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct GvnHoistOptions {
    /// How many blocks below a branch a copy may lie. With 1, only the successors themselves are searched.
    pub max_path_length: u32,
    /// Whether stores, and calls that write or may not return, are hoisted too.
    pub side_effects: bool,
    /// Whether what callees do is first inferred from their bodies. Otherwise only their attributes say.
    pub infer_callees: bool,
}

impl Default for GvnHoistOptions {
    fn default() -> Self {
        Self {
            max_path_length: 12,
            side_effects: true,
            infer_callees: true,
        }
    }
}

/// Hoists equal computations out of sibling branches. See the [module](self).
#[derive(Clone, Debug, Default)]
pub struct GvnHoist {
    options: GvnHoistOptions,
}

impl GvnHoist {
    /// The pass with these options.
    pub fn new(options: GvnHoistOptions) -> Self {
        Self { options }
    }

    /// The pass for a pipeline in which the inliner has inferred the attributes of callees already. It looks less
    /// far, since nearly all that pays lies close to its branch.
    pub fn after_inlining() -> Self {
        Self::new(GvnHoistOptions {
            max_path_length: 3,
            infer_callees: false,
            ..GvnHoistOptions::default()
        })
    }
}

impl FunctionPass for GvnHoist {
    fn name(&self) -> &'static str {
        "gvn-hoist"
    }

    fn callee_summaries(&self) -> Option<Summarize> {
        self.options.infer_callees.then_some(infer_attrs::summarize)
    }

    fn run(&self, func: &mut Function, cx: &PassContext<'_>) {
        if !func.blocks().any(|block| is_fork(func, block)) {
            return;
        }
        let (dom, mut state) = (cx.get::<DomTree>(func), Scratch::<State>::take());
        let Some(candidates) = Candidates::new(func, &dom, cx.get(func)) else {
            return;
        };
        state.visits.clear();
        state.visits.resize(func.block_capacity(), Visit::default());
        state.group = Group::default();
        let (alias, fuel) = (cx.get(func), FUEL_PER_INST * func.inst_count());
        let mut hoister = Hoister {
            cx,
            options: self.options,
            dom,
            alias,
            ssa: None,
            candidates,
            state,
            fuel,
        };
        hoister.visit_forks(func);
        if let Some(ssa) = hoister.ssa {
            cx.put(func, ssa);
        }
    }
}

/// Whether `block` chooses between two or more others, and does nothing else on the way.
fn is_fork(func: &Function, block: Block) -> bool {
    let succs = func.succs(block);
    succs.iter().any(|&succ| succ != succs[0])
        && matches!(
            func.op(func.terminator(block)),
            Op::Branch | Op::Switch | Op::IndirectBr
        )
}

#[derive(Default)]
struct State {
    visits: Vec<Visit>,
    group: Group,
}

struct Hoister<'a> {
    cx: &'a PassContext<'a>,
    options: GvnHoistOptions,
    dom: Rc<DomTree>,
    alias: Rc<AliasAnalysis>,
    /// Taken from the cache when the first read is about to rise.
    ssa: Option<MemorySsa>,
    candidates: Candidates,
    state: Scratch<State>,
    fuel: usize,
}

impl Hoister<'_> {
    /// Visits the blocks in postorder, and so learns which classes every path from each may have. At most forks there
    /// is none, and nothing is searched.
    fn visit_forks(&mut self, func: &mut Function) {
        let dom = self.dom.clone();
        // A block that is yet to be visited lies past a back edge, where no copy counts.
        let mut anticipated: Vec<Classes> = vec![0; func.block_capacity()];
        for &block in dom.reverse_postorder().iter().rev() {
            let on_each_way = func.succs(block).iter().map(|succ| anticipated[succ.index()]);
            let ahead = on_each_way.reduce(|all, one| all & one).unwrap_or(0);
            if ahead != 0 && is_fork(func, block) {
                self.hoist_to(func, block, ahead);
            }
            // A search from above a loop does follow its back edges.
            let is_header = func
                .preds(block)
                .iter()
                .any(|&pred| dom.is_reachable(pred) && dom.rank(pred) >= dom.rank(block));
            anticipated[block.index()] = if is_header || is_undefined_to_enter(func, block) {
                Classes::MAX
            } else {
                ahead | self.candidates.classes_in(block)
            };
        }
    }

    /// Tries the instructions of the `wanted` classes along one path from `fork`.
    fn hoist_to(&mut self, func: &mut Function, fork: Block, wanted: Classes) {
        let mut block = fork;
        for _ in 0..self.options.max_path_length {
            let dom = &self.dom;
            let leads_on = |&succ: &Block| dom.rank(succ) > dom.rank(block) && dom.dominates(fork, succ);
            let is_live = |&succ: &Block| !is_undefined_to_enter(func, succ);
            let onward = func.succs(block).iter().copied().filter(leads_on).filter(is_live);
            let Some(succ) = onward.min_by_key(|&succ| dom.rank(succ)) else {
                return;
            };
            block = succ;
            if self.candidates.classes_in(block) & wanted != 0 {
                self.hoist_from(func, fork, block, wanted);
            }
            // Where a diamond or a triangle closes, what all paths share further down has risen to here already.
            let meets = |&succ: &Block| succ == block || func.succs(succ) == [block];
            if func.succs(fork).len() == 2 && func.succs(fork).iter().all(meets) {
                return;
            }
        }
    }

    fn hoist_from(&mut self, func: &mut Function, fork: Block, block: Block, wanted: Classes) {
        // Hoisting may erase any later instruction, but none that has been passed over.
        let mut passed_over = None;
        while let Some(inst) = passed_over.map_or_else(|| func.first_non_phi(block), |last| func.next_inst(last)) {
            if !self.candidates.is_among(inst, wanted) || !self.try_hoist(func, fork, inst) {
                passed_over = Some(inst);
            }
        }
    }

    fn try_hoist(&mut self, func: &mut Function, fork: Block, inst: Inst) -> bool {
        let (ctx, end) = (self.cx.ctx, func.terminator(fork));
        if !func
            .operands(inst)
            .iter()
            .all(|&operand| self.dom.is_available(func, operand, end))
        {
            return false;
        }
        let search = self.find_copies(func, fork, inst);
        // What some path does not compute is no candidate, and gets no remark.
        if search == Err(Obstacle::ControlFlow) {
            return false;
        }
        let copies = &self.state.group.copies;
        let removable = copies
            .iter()
            .filter(|&&copy| self.dom.dominates(fork, func.block_of(copy)));
        if removable.count() < 2 || !copies.contains(&inst) {
            return false;
        }
        let mover = Mover::rising_to(ctx, func, inst, Position::End(fork))
            .ok()
            .filter(|_| func.is_mergeable(ctx, inst));
        if !self.options.side_effects && mover.is_some_and(|mover| mover.effects().is_observable()) {
            return false;
        }
        match search.and_then(|()| self.check_copies(func, fork, mover.ok_or(Obstacle::Pinned)?)) {
            Ok(is_speculative) => {
                self.hoist(func, fork, inst, is_speculative);
                true
            }
            Err(obstacle) => {
                self.cx.missed(func, inst, || {
                    format!("{} not hoisted: {obstacle}", func.op(inst).mnemonic())
                });
                false
            }
        }
    }

    /// Moves `kept` to the end of `fork`, in place of the copies that were found.
    fn hoist(&mut self, func: &mut Function, fork: Block, kept: Inst, is_speculative: bool) {
        let (cx, ctx) = (self.cx, self.cx.ctx);
        let effects = func.effects(ctx, kept);
        if !effects.is_observable() {
            self.add_repeats(func, fork, kept, effects.memory.reads());
        }
        let (state, dom) = (&mut *self.state, &self.dom);
        let goes = |func: &Function, copy: Inst| dom.dominates(fork, func.block_of(copy));
        let replaced = state.group.copies.iter().filter(|&&copy| goes(func, copy)).count();
        cx.applied(func, kept, || {
            format!("hoisted {} out of {replaced} places", func.op(kept).mnemonic())
        });
        cx.count("instructions removed", replaced - 1);
        let statistic = match func.op(kept) {
            Op::Load(_) => "loads hoisted",
            Op::Store(_) => "stores hoisted",
            Op::Call(..) => "calls hoisted",
            _ => "scalars hoisted",
        };
        cx.count(statistic, 1);

        for &copy in &state.group.copies {
            // Even a copy that stays says what may be promised on the paths that lead to it.
            func.merge_promises(ctx, kept, copy);
            if !goes(func, copy) {
                continue;
            }
            if effects.is_observable() {
                state.visits[func.block_of(copy).index()]
                    .barriers
                    .take_if(|known| known.iter().any(|barrier| barrier == copy));
                if let Some(ssa) = &mut self.ssa {
                    ssa.removing(func, copy);
                }
            }
            if copy != kept {
                func.set_location(kept, ctx.merge_locations(func.location(kept), func.location(copy)));
                func.replace(copy, kept);
            }
        }
        if is_speculative {
            func.drop_guarded_promises(ctx, kept);
        }
        func.move_to(kept, Position::End(fork));
        self.candidates.append(fork, kept);
        if !func.effects(ctx, kept).always_continues() {
            state.visits[fork.index()].barriers = None;
        }
        if let Some(ssa) = &mut self.ssa {
            ssa.moved(ctx, func, kept);
        }
    }

    /// Adds the later copies in the blocks of the first ones, so that their users can be hoisted too.
    fn add_repeats(&mut self, func: &Function, fork: Block, kept: Inst, reads_memory: bool) {
        let ctx = self.cx.ctx;
        for index in 0..self.state.group.copies.len() {
            let first = self.state.group.copies[index];
            let is_repeat = |&other: &Inst| other != first && are_equal(ctx, func, kept, other);
            let repeats: SmallVec<[Inst; 8]> = self
                .candidates
                .alike(func, func.block_of(first), kept)
                .filter(is_repeat)
                .collect();
            for repeat in repeats {
                if !reads_memory || self.check_memory(func, fork, repeat).is_ok() {
                    self.state.group.copies.push(repeat);
                }
            }
        }
    }
}
