//! How likely each way out of a block is, from the best evidence that its terminator has.

use cranelift_entity::EntityRef;

use crate::analysis::loops::LoopInfo;
use crate::ir::{
    Attr, Block, Constant, Context, DomTree, Edge, Function, Inst, IntPredicate, Intrinsic, Op, Type, Value,
};

/// How likely a value is to be what `llvm.expect` says.
const EXPECTED: f64 = 0.9995;
/// How often a loop with one exit is taken to repeat where nothing says more.
pub(super) const USUAL_TRIPS: f64 = 16.0;
/// The weight of a way that leaves its loop, where one that stays weighs 1.
const LOOP_EXIT: f64 = 1.0 / (USUAL_TRIPS - 1.0);
/// How likely a branch that guards a loop is to enter it.
const ENTERS_LOOP: f64 = 0.8;
/// How likely two values are to be equal, or a number to be negative or tiny.
const SPECIAL_CASE: f64 = 0.3;
/// How many blocks a look ahead for a loop passes.
const LOOK_AHEAD: usize = 3;

/// The best that can follow once a block is entered.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Outlook {
    /// Every path ends in `unreachable`.
    DeadEnd,
    /// Every path handles an exception or calls a cold function.
    Cold,
    Normal,
}

impl Outlook {
    /// How likely a way with this outlook is, beside an ordinary one.
    fn weight(self) -> f64 {
        match self {
            Self::DeadEnd => 1e-6,
            Self::Cold => 1e-3,
            Self::Normal => 1.0,
        }
    }
}

#[derive(Clone, Debug)]
struct Exits {
    /// Where the probabilities of the block's edges lie.
    edges: std::ops::Range<u32>,
    outlook: Outlook,
}

#[derive(Clone, Debug)]
pub(super) struct Probabilities {
    blocks: Vec<Exits>,
    edges: Vec<f64>,
}

impl Probabilities {
    pub fn new(ctx: &Context, func: &Function, dom: &DomTree, loops: &LoopInfo) -> Self {
        // A back edge leads to a block that is yet to be visited, so no block of a loop is a dead end.
        let unvisited = Exits {
            edges: 0..0,
            outlook: Outlook::Normal,
        };
        let mut this = Self {
            blocks: vec![unvisited; func.block_capacity()],
            edges: Vec::with_capacity(2 * func.block_count()),
        };
        let has_profile = super::entry_count(ctx, func).is_some();
        for &block in dom.reverse_postorder().iter().rev() {
            let start = this.edges.len();
            this.push_weights(ctx, func, loops, block);
            if !has_profile {
                this.discount_dead_ends(func, block, start);
            }
            let total: f64 = this.edges[start..].iter().sum();
            for weight in &mut this.edges[start..] {
                *weight /= total;
            }
            this.blocks[block.index()] = Exits {
                edges: start as u32..this.edges.len() as u32,
                outlook: this.find_outlook(ctx, func, block),
            };
        }
        this
    }

    pub fn of(&self, edge: Edge) -> f64 {
        let place = self
            .blocks
            .get(edge.from.index())
            .and_then(|exits| exits.edges.clone().nth(edge.index));
        place.map_or(0.0, |place| self.edges[place as usize])
    }

    pub fn outlook(&self, block: Block) -> Outlook {
        self.blocks
            .get(block.index())
            .map_or(Outlook::Normal, |exits| exits.outlook)
    }

    fn find_outlook(&self, ctx: &Context, func: &Function, block: Block) -> Outlook {
        let succs = func.succs(block);
        let ahead = match func.op(func.terminator(block)) {
            Op::Unreachable => Outlook::DeadEnd,
            Op::Resume => Outlook::Cold,
            Op::Invoke(_) => self.outlook(succs[0]),
            _ => succs
                .iter()
                .map(|&succ| self.outlook(succ))
                .max()
                .unwrap_or(Outlook::Normal),
        };
        let is_cold_call = |inst| func.call(ctx, inst).is_some_and(|call| call.has(Attr::Cold));
        if ahead == Outlook::Normal && (func.is_pad_block(block) || func.body(block).any(is_cold_call)) {
            return Outlook::Cold;
        }
        ahead
    }

    /// Adds a weight for each way out of `block`. Their sum is positive.
    fn push_weights(&mut self, ctx: &Context, func: &Function, loops: &LoopInfo, block: Block) {
        let terminator = func.terminator(block);
        let ways = func.succs(block).len();
        if ways < 2 {
            self.edges.extend(std::iter::repeat_n(1.0, ways));
        } else if let Some(weights) = func.branch_weights(ctx, terminator) {
            // A way that a profile never saw is still possible.
            self.edges.extend(
                weights
                    .iter()
                    .map(|&weight| f64::from(weight).max(Outlook::Cold.weight())),
            );
        } else if let Some(Expectation { way, probability }) = expectation(ctx, func, terminator) {
            let other = (1.0 - probability) / (ways - 1) as f64;
            self.edges
                .extend((0..ways).map(|index| if index == way { probability } else { other }));
        } else if matches!(func.op(terminator), Op::Invoke(_)) {
            self.edges.extend([1.0, Outlook::DeadEnd.weight()]);
        } else {
            self.push_guesses(ctx, func, loops, block);
        }
    }

    /// Makes the ways into dead ends unlikely, whatever a hint says. It may have been given for a helper, one of whose
    /// callers fails on that way. The block's weights begin at `start`.
    fn discount_dead_ends(&mut self, func: &Function, block: Block, start: usize) {
        let succs = func.succs(block);
        let mut heaviest_other: f64 = 0.0;
        for (index, &succ) in succs.iter().enumerate() {
            if self.outlook(succ) != Outlook::DeadEnd && !func.is_pad_block(succ) {
                heaviest_other = heaviest_other.max(self.edges[start + index]);
            }
        }
        if heaviest_other == 0.0 {
            return;
        }
        for (index, &succ) in succs.iter().enumerate() {
            if self.outlook(succ) == Outlook::DeadEnd && self.edges[start + index] > heaviest_other {
                self.edges[start + index] = heaviest_other * Outlook::DeadEnd.weight();
            }
        }
    }

    fn push_guesses(&mut self, ctx: &Context, func: &Function, loops: &LoopInfo, block: Block) {
        let own_loop = loops.loop_of(block);
        for &succ in func.succs(block) {
            let leaves_loop = own_loop.is_some_and(|this| !loops.contains(this, succ));
            let weight = self.outlook(succ).weight() * if leaves_loop { LOOP_EXIT } else { 1.0 };
            self.edges.push(weight);
        }
        if func.op(func.terminator(block)) == Op::Branch
            && let [.., if_true, if_false] = &mut self.edges[..]
            && if_true == if_false
        {
            *if_true = guess_branch(ctx, func, loops, block);
            *if_false = 1.0 - *if_true;
        }
    }
}

/// The way that a constant or `llvm.expect` points out.
struct Expectation {
    way: usize,
    probability: f64,
}

fn expectation(ctx: &Context, func: &Function, terminator: Inst) -> Option<Expectation> {
    let op = func.op(terminator);
    if !matches!(op, Op::Branch | Op::Switch) {
        return None;
    }
    let selector = func.operand(terminator, 0);
    let (value, probability) = match func.definition(selector) {
        None if ctx.as_int(selector).is_some() => (selector, 1.0),
        Some((Op::ICmp(predicate), &[tested, other])) if predicate.is_equality() && ctx.as_int(other).is_some() => {
            let (expected, probability) = expected_value(ctx, func, tested)?;
            let holds = (expected == other) == (predicate == IntPredicate::Eq);
            (Value::from(holds), probability)
        }
        _ => expected_value(ctx, func, selector)?,
    };
    let way = match op {
        Op::Branch => usize::from(value != Value::TRUE),
        _ => {
            let cases = &func.operands(terminator)[1..];
            cases.iter().position(|&case| case == value).map_or(0, |case| case + 1)
        }
    };
    Some(Expectation { way, probability })
}

/// If `value` comes from `llvm.expect`, the constant that it should be, and how likely that is.
fn expected_value(ctx: &Context, func: &Function, value: Value) -> Option<(Value, f64)> {
    let call = value.as_inst()?;
    let probability = match func.intrinsic(ctx, call)? {
        Intrinsic::Expect => EXPECTED,
        Intrinsic::ExpectWithProbability => match ctx.constant(func.operand(call, 3))? {
            Constant::Float(Type::F64, bits) => f64::from_bits(bits as u64),
            _ => return None,
        },
        _ => return None,
    };
    let expected = func.operand(call, 2);
    let is_usable = ctx.as_int(expected).is_some() && (0.0..=1.0).contains(&probability);
    is_usable.then_some((expected, probability))
}

/// How likely the branch that ends `block` is to find its condition true, by the form of the code alone.
fn guess_branch(ctx: &Context, func: &Function, loops: &LoopInfo, block: Block) -> f64 {
    use IntPredicate::*;
    match [0, 1].map(|way| enters_loop(func, loops, block, func.succs(block)[way])) {
        [true, false] => return ENTERS_LOOP,
        [false, true] => return 1.0 - ENTERS_LOOP,
        _ => {}
    }
    let condition = func.operand(func.terminator(block), 0);
    let Some((Op::ICmp(predicate), &[_, limit])) = func.definition(condition) else {
        return 0.5;
    };
    let is_near_zero = matches!(ctx.as_i64(limit), Some(-1..=2));
    match predicate {
        Eq => SPECIAL_CASE,
        Ne => 1.0 - SPECIAL_CASE,
        _ if !is_near_zero => 0.5,
        Slt | Sle | Ult | Ule => SPECIAL_CASE,
        Sgt | Sge | Ugt | Uge => 1.0 - SPECIAL_CASE,
    }
}

/// Whether the way from `from` to `succ` leads straight into another loop.
fn enters_loop(func: &Function, loops: &LoopInfo, from: Block, succ: Block) -> bool {
    let mut block = succ;
    for _ in 0..LOOK_AHEAD {
        if let Some(this) = loops.loop_with_header(block) {
            return !loops.contains(this, from);
        }
        let &[next] = func.succs(block) else {
            return false;
        };
        block = next;
    }
    false
}
