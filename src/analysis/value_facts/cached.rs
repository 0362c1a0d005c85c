//! The cached analysis, which works out what it is asked and keeps it.

use std::cell::{Cell, OnceCell, RefCell};
use std::fmt::Write;
use std::rc::Rc;

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::comparisons::{self, Knowledge};
use super::conditions::{Comparison, Constraint, for_each_comparison, for_each_consequence, for_each_edge_consequence};
use super::int::{IntFacts, tracked_width};
use super::transfer::{facts_from_operands, leaf_facts};
use crate::analysis::{Analyses, Analysis};
use crate::ir::{Block, Context, DomTree, Edge, Function, Inst, IntPredicate, Intrinsic, Op, Value};
use crate::text::Names;

/// How long a chain of operands one question may follow.
const DEPTH_BUDGET: u32 = 12;
/// How many dominators are searched for branches and assumptions.
const DOMINATOR_BUDGET: usize = 48;
/// How many are searched for a comparison as it is written. That search keeps nothing, so it is shorter.
const COMPARISON_BUDGET: usize = 12;
/// How many assumptions in one block count.
const ASSUMPTION_BUDGET: usize = 16;
/// How many predecessors a loop's header may have for the test on the way into the loop to count.
const HEADER_PRED_BUDGET: usize = 8;
/// How many steps of the solver may be wasted in any function.
const SPARE_STEPS: u32 = 400;
/// For how many instructions one more may be.
const INSTS_PER_SPARE_STEP: u32 = 8;
/// How many levels of operands a [`Fact`] is taken to bear on.
const RELEVANCE_DEPTH: u32 = 3;

/// A point in a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// The start of a block.
    Start(Block),
    /// Just before an instruction.
    Before(Inst),
    /// On an edge, once its branch has been taken.
    Edge(Edge),
}

impl Place {
    /// The block that it lies in, or leaves.
    fn block(self, func: &Function) -> Block {
        match self {
            Self::Start(block) => block,
            Self::Before(inst) => func.block_of(inst),
            Self::Edge(edge) => edge.from,
        }
    }

    /// Whether `inst`, which lies in [its block](Self::block), has run.
    fn follows(self, func: &Function, inst: Inst) -> bool {
        match self {
            Self::Start(_) => false,
            Self::Before(next) => func.comes_before(inst, next),
            Self::Edge(_) => true,
        }
    }
}

/// A set of values and loop headers that may err on the side of holding more.
#[derive(Clone, Copy, Default)]
pub(super) struct Mentions {
    bits: u64,
}

impl Mentions {
    pub fn of_value(value: Value) -> Self {
        // Arguments and instructions are both numbered from 0.
        let offset = if value.as_arg().is_some() { 56 } else { 0 };
        Self {
            bits: u64::from(!value.is_constant()).rotate_left(value.bits().wrapping_add(offset)),
        }
    }

    pub fn of_header(header: Block) -> Self {
        Self {
            bits: (1u64 << 63).rotate_right(header.as_u32()),
        }
    }

    pub fn is_empty(self) -> bool {
        self.bits == 0
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.bits & other.bits != 0
    }

    /// Adds `value`, and the arithmetic that it is made of.
    fn add(&mut self, func: &Function, value: Value, depth: u32) {
        self.bits |= Self::of_value(value).bits;
        let Some(inst) = value.as_inst() else { return };
        let op = func.op(inst);
        if op == Op::Phi {
            self.bits |= Self::of_header(func.block_of(inst)).bits;
        }
        let is_arithmetic = op.is_pure() || matches!(op, Op::Phi | Op::Call(..));
        if depth > 0 && is_arithmetic && func.operands(inst).len() <= 3 {
            for &operand in func.operands(inst) {
                self.add(func, operand, depth - 1);
            }
        }
    }
}

/// Something that a branch or an assumption has shown of a value, which is therefore not poison.
#[derive(Clone, Copy)]
pub(super) struct Fact {
    pub subject: Value,
    pub constraint: Constraint,
    /// The values of which it may say something.
    pub mentions: Mentions,
    /// The call to `llvm.assume` after which it holds, if it does not from the start of its block.
    assumed_by: Option<Inst>,
}

impl Fact {
    pub fn new(func: &Function, subject: Value, constraint: Constraint) -> Self {
        let mut mentions = Mentions::default();
        if !matches!(func.definition(subject), Some((Op::ICmp(_), _))) {
            mentions.add(func, subject, RELEVANCE_DEPTH);
        }
        if let Constraint::Relation(_, other) = constraint {
            mentions.add(func, other, RELEVANCE_DEPTH);
        }
        Self {
            subject,
            constraint,
            mentions,
            assumed_by: None,
        }
    }
}

/// What is known of each value at each place. See the [module](super).
///
/// It costs nothing until it is asked. Its answers stay right while instructions are added, but not once one has been
/// erased or has lost a flag, or the graph has changed.
pub struct ValueFacts {
    pub(super) dom: Rc<DomTree>,
    defined: RefCell<FxHashMap<Inst, IntFacts>>,
    /// For each block, the facts that first hold in it.
    established: OnceCell<Vec<OnceCell<Vec<Fact>>>>,
    /// Whether the module declares `llvm.assume`. Most do not, and no block of theirs need be searched for it.
    may_assume: OnceCell<bool>,
    /// How many more steps the solver may spend on questions that it fails to answer.
    pub(super) spare_steps: Cell<u32>,
}

impl Analysis for ValueFacts {
    fn compute(func: &Function, analyses: &Analyses<'_>) -> Self {
        Self::new(func, analyses.get(func))
    }

    fn describe(&self, func: &Function, analyses: &Analyses<'_>) -> String {
        let ctx = analyses.ctx;
        let names = Names::new(ctx, func);
        self.renew_budget(func);
        let mut text = String::new();
        for inst in func.all_insts() {
            let place = Place::Before(inst);
            let known = match (func.op(inst), func.operands(inst)) {
                (Op::ICmp(predicate), &[x, y]) => {
                    if self.prove(ctx, func, place, predicate, x, y) {
                        "true".to_owned()
                    } else if self.prove(ctx, func, place, predicate.inverse(), x, y) {
                        "false".to_owned()
                    } else {
                        continue;
                    }
                }
                _ => match self.int_at(ctx, func, place, inst.into()) {
                    Some(facts) if !facts.is_unknown() => facts.to_string(),
                    _ => continue,
                },
            };
            let _ = writeln!(text, "{}: {known}", names.value(inst));
        }
        text
    }
}

fn spare_steps(func: &Function) -> u32 {
    SPARE_STEPS + func.inst_count() as u32 / INSTS_PER_SPARE_STEP
}

impl ValueFacts {
    /// The analysis of `func`, which has worked out nothing yet.
    pub fn new(func: &Function, dom: Rc<DomTree>) -> Self {
        Self {
            dom,
            defined: RefCell::default(),
            established: OnceCell::new(),
            may_assume: OnceCell::new(),
            spare_steps: Cell::new(spare_steps(func)),
        }
    }

    /// Gives the solver back its budget for failed proofs. A pass that will ask for many calls this first, so that what
    /// it learns does not depend on who has asked before.
    pub fn renew_budget(&self, func: &Function) {
        self.spare_steps.set(spare_steps(func));
    }

    /// What is known of `value` everywhere. None unless it is an integer of at most 64 bits.
    pub fn int(&self, ctx: &Context, func: &Function, value: Value) -> Option<IntFacts> {
        tracked_width(func.type_of(ctx, value))?;
        Some(self.defined_facts(ctx, func, value, DEPTH_BUDGET))
    }

    /// As [`Self::int`], with what the branches and assumptions on the way to `place` have shown.
    pub fn int_at(&self, ctx: &Context, func: &Function, place: Place, value: Value) -> Option<IntFacts> {
        tracked_width(func.type_of(ctx, value))?;
        Some(comparisons::refined_facts(ctx, func, &self.at(ctx, func, place), value))
    }

    /// Whether `x predicate y` holds at `place`, if ranges, bits or a short chain of comparisons settle it.
    pub fn decide(
        &self,
        ctx: &Context,
        func: &Function,
        place: Place,
        predicate: IntPredicate,
        x: Value,
        y: Value,
    ) -> Option<bool> {
        let known = self.at(ctx, func, place);
        match x.is_constant() {
            true => comparisons::decide(ctx, func, &known, predicate.swapped(), y, x),
            false => comparisons::decide(ctx, func, &known, predicate, x, y),
        }
    }

    /// Whether a branch or an assumption on the way to `place` makes a comparison that is `wanted`. The nearest come
    /// first, and each is offered both ways round.
    ///
    /// It is for a client that reads the two sides in a way of its own, as scalar evolution does. It looks at the
    /// conditions as they are now, so instructions may be erased between questions.
    pub fn any_comparison(
        &self,
        ctx: &Context,
        func: &Function,
        place: Place,
        mut wanted: impl FnMut(Comparison) -> bool,
    ) -> bool {
        let mut shows = |condition: Value, truth: bool| {
            let mut found = false;
            for_each_comparison(func, condition, truth, |comparison| {
                found = found || wanted(comparison) || wanted(comparison.swapped());
            });
            found
        };
        let condition_of = |edge: Edge| match func.definition(func.terminator(edge.from).into()) {
            Some((Op::Branch, &[condition])) => Some(condition),
            _ => None,
        };
        if let Place::Edge(edge) = place
            && condition_of(edge).is_some_and(|condition| shows(condition, edge.index == 0))
        {
            return true;
        }
        let own_block = place.block(func);
        for block in self.dominators(own_block).take(COMPARISON_BUDGET) {
            if let Some(edge) = self.only_way_in(func, block)
                && condition_of(edge).is_some_and(|condition| shows(condition, edge.index == 0))
            {
                return true;
            }
            for call in self.assumptions(ctx, func, block) {
                let has_run = block != own_block || place.follows(func, call);
                if has_run && shows(func.operand(call, 1), true) {
                    return true;
                }
            }
        }
        false
    }

    /// The calls to `llvm.assume` in a block that count.
    fn assumptions<'a>(&self, ctx: &'a Context, func: &'a Function, block: Block) -> impl Iterator<Item = Inst> + 'a {
        let may_assume = *self.may_assume.get_or_init(|| ctx.lookup("llvm.assume").is_some());
        let is_assumption = move |&inst: &Inst| func.intrinsic(ctx, inst) == Some(Intrinsic::Assume);
        let budget = if may_assume { ASSUMPTION_BUDGET } else { 0 };
        func.body(block).filter(is_assumption).take(budget)
    }

    /// `block` and the blocks that dominate it, the nearest first.
    fn dominators(&self, block: Block) -> impl Iterator<Item = Block> {
        std::iter::successors(Some(block), |&block| self.dom.idom(block))
    }

    fn defined_facts(&self, ctx: &Context, func: &Function, value: Value, depth: u32) -> IntFacts {
        let Some(inst) = value.as_inst() else {
            return leaf_facts(ctx, func, value);
        };
        if let Some(&facts) = self.defined.borrow().get(&inst) {
            return facts;
        }
        let unknown = leaf_facts(ctx, func, value);
        if depth == 0 {
            return unknown;
        }
        if func.op(inst) == Op::Phi {
            // A cycle ends where it comes back to its phi.
            self.defined.borrow_mut().insert(inst, unknown);
        }
        let facts = facts_from_operands(ctx, func, inst, |operand| {
            self.defined_facts(ctx, func, operand, depth - 1)
        });
        self.defined.borrow_mut().insert(inst, facts);
        facts
    }

    fn at(&self, ctx: &Context, func: &Function, place: Place) -> FactsAt<'_> {
        let mut facts = SmallVec::new();
        self.for_each_fact(ctx, func, place, None, |fact| facts.push(*fact));
        FactsAt { analysis: self, facts }
    }

    /// Reports what holds at `place`, the nearest first, but for what holds at the end of the dominator `stop`.
    pub(super) fn for_each_fact(
        &self,
        ctx: &Context,
        func: &Function,
        place: Place,
        stop: Option<Block>,
        mut report: impl FnMut(&Fact),
    ) {
        if let Place::Edge(edge) = place {
            for_each_edge_consequence(ctx, func, edge, &mut |subject, constraint| {
                report(&Fact::new(func, subject, constraint));
            });
        }
        let own_block = place.block(func);
        let has_run = |assumption: Inst| place.follows(func, assumption);
        for block in self
            .dominators(own_block)
            .take(DOMINATOR_BUDGET)
            .take_while(|&block| Some(block) != stop)
        {
            for fact in self.established_in(ctx, func, block) {
                if block != own_block || fact.assumed_by.is_none_or(has_run) {
                    report(fact);
                }
            }
        }
    }

    fn established_in(&self, ctx: &Context, func: &Function, block: Block) -> &[Fact] {
        let table = self
            .established
            .get_or_init(|| vec![OnceCell::new(); func.block_capacity()]);
        match table.get(block.index()) {
            Some(facts) => facts.get_or_init(|| self.gather_facts(ctx, func, block)),
            None => &[],
        }
    }

    fn gather_facts(&self, ctx: &Context, func: &Function, block: Block) -> Vec<Fact> {
        let mut facts = Vec::new();
        if let Some(edge) = self.only_way_in(func, block) {
            for_each_edge_consequence(ctx, func, edge, &mut |subject, constraint| {
                facts.push(Fact::new(func, subject, constraint));
            });
        }
        for call in self.assumptions(ctx, func, block) {
            for_each_consequence(ctx, func, func.operand(call, 1), true, &mut |subject, constraint| {
                facts.push(Fact {
                    assumed_by: Some(call),
                    ..Fact::new(func, subject, constraint)
                });
            });
        }
        facts
    }

    /// The one edge into `block` that is no back edge.
    fn only_way_in(&self, func: &Function, block: Block) -> Option<Edge> {
        let preds = func.preds(block);
        if preds.len() > HEADER_PRED_BUDGET {
            return None;
        }
        let mut forward = (0..preds.len()).filter(|&index| !self.dom.dominates(block, preds[index]));
        match (forward.next(), forward.next()) {
            (Some(index), None) => Some(func.pred_edge(block, index)),
            _ => None,
        }
    }
}

/// The facts that hold at one place.
struct FactsAt<'a> {
    analysis: &'a ValueFacts,
    facts: SmallVec<[Fact; 16]>,
}

impl Knowledge for FactsAt<'_> {
    fn int(&self, ctx: &Context, func: &Function, value: Value) -> IntFacts {
        let defined = |value| self.analysis.defined_facts(ctx, func, value, DEPTH_BUDGET);
        let farthest_first = self.facts.iter().rev().filter(|fact| fact.subject == value);
        farthest_first.fold(defined(value), |facts, fact| fact.constraint.apply(&facts, defined))
    }

    fn constraints(&self, value: Value) -> impl Iterator<Item = Constraint> {
        self.facts
            .iter()
            .filter(move |fact| fact.subject == value)
            .map(|fact| fact.constraint)
    }
}
