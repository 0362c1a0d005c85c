//! What a loop's exit tests say of its trip count at a glance.
//!
//! Most loops of most programs are searches, or run up to a variable. A pass that has no use for those can tell from a
//! few instructions, where [scalar evolution](crate::analysis::scev) would take thousands. Nothing here is a proof: it
//! only says when asking is not worth the time.

use crate::analysis::address::{is_dereferenceable_at, underlying_object};
use crate::analysis::loops::{Loop, LoopInfo};
use crate::analysis::scev::MAX_COUNTED_BLOCKS;
use crate::analysis::value_facts::logical_operands;
use crate::ir::{Align, BinaryOp, Context, Function, Inst, Op, Position, Value};

/// How many operands deep a test is followed.
const MAX_DEPTH: u32 = 4;
/// A header with more edges than this is that of a state machine.
const MAX_EDGES: usize = 16;

/// The most that scalar evolution may find of a trip count.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum CountLooks {
    /// Nothing: every exit depends on data.
    Uncounted,
    /// A formula with a variable in it.
    Variable,
    /// Perhaps a constant.
    MaybeConstant,
}

/// How a loop's trip count looks, by its most promising exit.
pub fn count_looks(ctx: &Context, func: &Function, loops: &LoopInfo, this: Loop) -> CountLooks {
    if loops.blocks(this).len() > MAX_COUNTED_BLOCKS {
        return CountLooks::Uncounted;
    }
    let glance = Glance { ctx, func, loops, this };
    let mut best = CountLooks::Uncounted;
    for &block in loops.blocks(this) {
        let &[first, second] = func.succs(block) else { continue };
        if loops.contains(this, first) == loops.contains(this, second) {
            continue;
        }
        let end = func.terminator(block);
        best = best.max(match func.op(end) {
            Op::Branch => glance.condition(func.operand(end, 0), MAX_DEPTH),
            Op::Switch => CountLooks::MaybeConstant,
            _ => CountLooks::Uncounted,
        });
        if best == CountLooks::MaybeConstant {
            break;
        }
    }
    best
}

/// A load or call in a loop that `value` is plainly computed from, and that may give something new in each iteration.
pub fn data_behind(ctx: &Context, func: &Function, loops: &LoopInfo, this: Loop, value: Value) -> Option<Inst> {
    Glance { ctx, func, loops, this }.data_behind(value, MAX_DEPTH)
}

struct Glance<'a> {
    ctx: &'a Context,
    func: &'a Function,
    loops: &'a LoopInfo,
    this: Loop,
}

impl Glance<'_> {
    fn is_invariant(&self, value: Value) -> bool {
        self.loops.is_invariant(self.func, self.this, value)
    }

    fn data_behind(&self, value: Value, depth: u32) -> Option<Inst> {
        let inst = value.as_inst().filter(|_| depth > 0 && !self.is_invariant(value))?;
        let operands = self.func.operands(inst);
        match self.func.op(inst) {
            Op::Load(_) if self.is_invariant(operands[0]) => None,
            Op::Load(_) | Op::Invoke(_) => Some(inst),
            Op::Call(..) if self.func.intrinsic(self.ctx, inst).is_none() => Some(inst),
            Op::Binary(_) | Op::Cast(_) | Op::ICmp(_) | Op::FCmp(_) | Op::PtrAdd { .. } | Op::ExtractValue => {
                operands.iter().find_map(|&it| self.data_behind(it, depth - 1))
            }
            _ => None,
        }
    }

    fn condition(&self, condition: Value, depth: u32) -> CountLooks {
        if let Some((Op::ICmp(_), &[left, right])) = self.func.definition(condition) {
            return self.comparison(left, right);
        }
        let parts = logical_operands(self.func, condition, true).or(logical_operands(self.func, condition, false));
        match parts {
            Some((left, right)) if depth > 0 => self.condition(left, depth - 1).max(self.condition(right, depth - 1)),
            None if !self.is_header_phi(self.root(condition)) => CountLooks::Uncounted,
            _ => CountLooks::MaybeConstant,
        }
    }

    fn comparison(&self, left: Value, right: Value) -> CountLooks {
        if self.data_behind(left, MAX_DEPTH).is_some() || self.data_behind(right, MAX_DEPTH).is_some() {
            return CountLooks::Uncounted;
        }
        let (left, right) = (self.root(left), self.root(right));
        let (moving, end) = if self.is_header_phi(left) {
            (left, right)
        } else {
            (right, left)
        };
        let Some(phi) = moving.as_inst().filter(|_| self.is_header_phi(moving)) else {
            return self.formula(left).max(self.formula(right));
        };
        let Some((start, steps_by_constant)) = self.course(phi) else {
            return CountLooks::Uncounted;
        };
        // Two that move towards each other are as far apart as their starts.
        let other = end
            .as_inst()
            .filter(|_| self.is_header_phi(end))
            .and_then(|other| self.course(other));
        let end = other.map_or(end, |(other_start, _)| other_start);
        let may_be_constant = if steps_by_constant {
            !self.differ_by_variable(start, end)
        } else {
            start.is_constant() && end.is_constant()
        };
        if may_be_constant {
            CountLooks::MaybeConstant
        } else {
            CountLooks::Variable
        }
    }

    /// The root of a header phi's start, and whether constants alone advance it. None if data do.
    fn course(&self, phi: Inst) -> Option<(Value, bool)> {
        if self.func.operands(phi).len() > MAX_EDGES {
            return None;
        }
        let (mut start, mut steps_by_constant) = (phi.into(), true);
        for (&pred, &input) in self
            .func
            .preds(self.loops.header(self.this))
            .iter()
            .zip(self.func.operands(phi))
        {
            if !self.loops.contains(self.this, pred) {
                start = self.root(input);
            } else if self.data_behind(input, MAX_DEPTH).is_some() {
                return None;
            } else {
                steps_by_constant &= self.root(input) == phi.into();
            }
        }
        Some((start, steps_by_constant))
    }

    /// What may come of a test of a root that is no header phi. Only a sum or a product can still be affine.
    fn formula(&self, root: Value) -> CountLooks {
        use BinaryOp::{Add, Mul, Or, Sub};
        match self.func.definition(root) {
            _ if self.is_invariant(root) => CountLooks::Uncounted,
            Some((Op::Binary(Add | Sub | Mul | Or) | Op::PtrAdd { .. }, _)) => CountLooks::MaybeConstant,
            Some((Op::Phi, _)) => CountLooks::Variable,
            _ => CountLooks::Uncounted,
        }
    }

    fn is_header_phi(&self, value: Value) -> bool {
        let header = self.loops.header(self.this);
        value
            .as_inst()
            .is_some_and(|inst| self.func.op(inst) == Op::Phi && self.func.block_of(inst) == header)
    }

    /// What is left of a value without its casts and its arithmetic with constants.
    fn root(&self, mut value: Value) -> Value {
        for _ in 0..MAX_DEPTH {
            value = match self.func.definition(value) {
                Some((Op::Cast(_), &[from])) => from,
                Some((Op::Binary(_) | Op::PtrAdd { .. }, &[from, amount])) if amount.is_constant() => from,
                _ => break,
            };
        }
        value
    }

    /// Whether a value is a variable that scalar evolution does not look into.
    fn is_opaque(&self, value: Value) -> bool {
        let Some(inst) = value.as_inst() else {
            return !value.is_constant();
        };
        match self.func.op(inst) {
            Op::Load(_) | Op::Invoke(_) | Op::ExtractValue => true,
            Op::Phi | Op::Select => self.is_invariant(value),
            Op::Call(..) => self.func.intrinsic(self.ctx, inst).is_none(),
            _ => false,
        }
    }

    /// Whether the distance between two roots is plainly no constant.
    fn differ_by_variable(&self, start: Value, end: Value) -> bool {
        // Only a formula can cancel another, so against a constant any variable is enough.
        if start.is_constant() != end.is_constant() && self.func.type_of(self.ctx, start).is_int() {
            return true;
        }
        if let Some((Op::Binary(BinaryOp::Add) | Op::PtrAdd { .. }, &[from, length])) = self.func.definition(end) {
            let length = self.root(length);
            return (self.root(from) == start || self.is_opaque(start)) && length != start;
        }
        start != end && self.is_opaque(start) && self.is_opaque(end)
    }
}

/// Whether at least the first byte of the array that a load walks is known to be there before the loop.
pub fn has_known_array(ctx: &Context, func: &Function, loops: &LoopInfo, this: Loop, load: Inst) -> bool {
    let header = loops.header(this);
    let is_known = |pointer| {
        let object = underlying_object(ctx, func, pointer);
        is_dereferenceable_at(ctx, func, object, 1, Align::ONE, Position::Start(header))
    };
    let object = underlying_object(ctx, func, func.operand(load, 0));
    match func.definition(object) {
        Some((Op::Phi, inputs)) => inputs.iter().copied().any(is_known),
        _ => is_known(object),
    }
}
