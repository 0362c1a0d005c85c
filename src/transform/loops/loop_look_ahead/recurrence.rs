//! The float recurrences that can be guessed, and the formula of the guess.

use smallvec::SmallVec;

use crate::analysis::loops::{Loop, LoopInfo};
use crate::ir::{BinaryOp, Constant, Context, Cursor, FloatPredicate, Function, Inst, Intrinsic, Op, Type, Value};

/// The most operations on the way from a phi to its next value.
const MAX_STEPS: usize = 3;
/// The largest factor, and the reciprocal of the smallest. Products of a dozen are far from overflow.
const MAX_FACTOR: f64 = 64.0;

#[derive(Clone, Copy, PartialEq)]
enum Bound {
    Minimum,
    Maximum,
}

#[derive(Clone, Copy)]
enum Operation {
    /// An addition of the other operand, or its subtraction.
    Shift(BinaryOp),
    /// A multiplication by this power of two.
    Scale(f64),
    /// A minimum or a maximum with the other operand.
    Limit(Bound),
}

/// An operation of the recurrence, with the positions of its operands. Each copy of the loop has them in these places.
#[derive(Clone, Copy)]
struct Step {
    operation: Operation,
    carried: usize,
    other: usize,
}

/// A float phi of a loop of one block, and the steps that lead from it to its next value.
pub(super) struct Recurrence {
    pub phi: Inst,
    /// The last comes first.
    steps: SmallVec<[Step; MAX_STEPS]>,
}

/// A guess at the result of several iterations.
pub(super) struct Guess {
    pub value: Value,
    /// The phi that the first of them starts from.
    pub phi: Inst,
}

impl Recurrence {
    /// The loop's one float recurrence, if a guess shortens it. The loop would still wait for a second one.
    pub fn of(ctx: &Context, func: &Function, loops: &LoopInfo, this: Loop) -> Option<Self> {
        let &[body] = loops.blocks(this) else { return None };
        let may_depend = |value: Value, phi: Inst| loops.depends_on(func, this, value, phi) != Some(false);
        let may_recur = |&phi: &Inst| func.phi_value(phi, body).is_some_and(|next| may_depend(next, phi));
        let mut phis = func.phis(body).filter(|&phi| func.ty(phi).is_float()).filter(may_recur);
        let phi = phis.next()?;
        if phis.next().is_some() || !matches!(func.ty(phi), Type::F32 | Type::F64) {
            return None;
        }
        let mut steps = SmallVec::new();
        let mut value = func.phi_value(phi, body)?;
        while value != phi.into() {
            if steps.len() == MAX_STEPS {
                return None;
            }
            let inst = value.as_inst()?;
            let step = Step::of(ctx, func, inst, |operand| may_depend(operand, phi))?;
            value = func.operand(inst, step.carried);
            steps.push(step);
        }
        Some(Self { phi, steps }).filter(Self::is_shortened)
    }

    /// Whether the additions have something between them, all of which can leave.
    fn is_shortened(&self) -> bool {
        let operations = || self.steps.iter().map(|step| step.operation);
        let has = |bound| operations().any(|it| matches!(it, Operation::Limit(own) if own == bound));
        let shifts = operations().filter(|it| matches!(it, Operation::Shift(_))).count();
        (1..self.steps.len()).contains(&shifts) && !(has(Bound::Minimum) && has(Bound::Maximum))
    }

    /// Writes the guess at `result`, which is what so many copies of the steps give.
    pub fn guess(&self, ctx: &Context, cursor: &mut Cursor<'_>, result: Value, copies: usize) -> Guess {
        let mut applied = Vec::new();
        let mut start = result;
        for step in self.steps.iter().cycle().take(copies * self.steps.len()) {
            let inst = start.as_inst().expect("each copy has every step");
            applied.push((step.operation, cursor.func.operand(inst, step.other)));
            start = cursor.func.operand(inst, step.carried);
        }
        let mut formula = Formula {
            sum: start,
            factor: 1.0,
            limit: None,
        };
        for &(operation, other) in applied.iter().rev() {
            formula.apply(ctx, cursor, operation, other);
        }
        let mut value = scaled(ctx, cursor, formula.sum, formula.factor);
        if let Some((bound, limit)) = formula.limit {
            value = limited(cursor, bound, value, limit);
        }
        Guess {
            value,
            phi: start.as_inst().expect("the first copy starts from a phi"),
        }
    }
}

impl Step {
    /// `inst` as a step, if it is one and just one of its two operands `is_carried`.
    fn of(ctx: &Context, func: &Function, inst: Inst, is_carried: impl Fn(Value) -> bool) -> Option<Self> {
        let operands = func.operands(inst);
        let first = operands.len().checked_sub(2)?;
        let (carried, other) = match (is_carried(operands[first]), is_carried(operands[first + 1])) {
            (true, false) => (first, first + 1),
            (false, true) => (first + 1, first),
            _ => return None,
        };
        let operation = match (func.op(inst), func.intrinsic(ctx, inst)) {
            (Op::Binary(BinaryOp::FAdd), _) => Operation::Shift(BinaryOp::FAdd),
            (Op::Binary(BinaryOp::FSub), _) if carried == first => Operation::Shift(BinaryOp::FSub),
            (Op::Binary(BinaryOp::FMul), _) => Operation::Scale(power_of_two(ctx, operands[other])?),
            (Op::Select, _) => Operation::Limit(selected_bound(func, inst)?),
            (_, Some(Intrinsic::MinNum | Intrinsic::Minimum)) => Operation::Limit(Bound::Minimum),
            (_, Some(Intrinsic::MaxNum | Intrinsic::Maximum)) => Operation::Limit(Bound::Maximum),
            _ => return None,
        };
        Some(Self {
            operation,
            carried,
            other,
        })
    }
}

fn power_of_two(ctx: &Context, value: Value) -> Option<f64> {
    let number = match ctx.constant(value)? {
        Constant::Float(Type::F32, bits) => f32::from_bits(bits as u32).into(),
        Constant::Float(Type::F64, bits) => f64::from_bits(bits as u64),
        _ => return None,
    };
    let has_no_fraction = number.to_bits().trailing_zeros() >= f64::MANTISSA_DIGITS - 1;
    (has_no_fraction && (MAX_FACTOR.recip()..=MAX_FACTOR).contains(&number)).then_some(number)
}

/// Which of two numbers a select takes, if it compares just these.
fn selected_bound(func: &Function, select: Inst) -> Option<Bound> {
    use FloatPredicate::*;
    let &[condition, if_true, if_false] = func.operands(select) else {
        return None;
    };
    let predicate = match func.definition(condition)? {
        (Op::FCmp(predicate), compared) if compared == [if_true, if_false] => predicate,
        (Op::FCmp(predicate), compared) if compared == [if_false, if_true] => predicate.swapped(),
        _ => return None,
    };
    match predicate {
        Olt | Ole | Ult | Ule => Some(Bound::Minimum),
        Ogt | Oge | Ugt | Uge => Some(Bound::Maximum),
        _ => None,
    }
}

/// `sum * factor`, within `limit`. Only `sum` depends on the value that the iterations start from.
struct Formula {
    sum: Value,
    factor: f64,
    limit: Option<(Bound, Value)>,
}

impl Formula {
    fn apply(&mut self, ctx: &Context, cursor: &mut Cursor<'_>, operation: Operation, other: Value) {
        match operation {
            Operation::Shift(op) => {
                let term = scaled(ctx, cursor, other, self.factor.recip());
                self.sum = cursor.binary(op, self.sum, term);
                if let Some((_, limit)) = &mut self.limit {
                    *limit = cursor.binary(op, *limit, other);
                }
            }
            Operation::Scale(factor) => {
                self.factor *= factor;
                if let Some((_, limit)) = &mut self.limit {
                    *limit = scaled(ctx, cursor, *limit, factor);
                }
            }
            Operation::Limit(bound) => {
                let limit = match self.limit {
                    Some((_, earlier)) => limited(cursor, bound, earlier, other),
                    None => other,
                };
                self.limit = Some((bound, limit));
            }
        }
    }
}

fn scaled(ctx: &Context, cursor: &mut Cursor<'_>, value: Value, factor: f64) -> Value {
    if factor == 1.0 {
        return value;
    }
    let factor = match cursor.type_of(value) {
        Type::F32 => ctx.f32(factor as f32),
        _ => ctx.f64(factor),
    };
    cursor.binary(BinaryOp::FMul, value, factor)
}

/// The cheapest minimum or maximum. What it makes of a NaN does not matter to a guess.
fn limited(cursor: &mut Cursor<'_>, bound: Bound, value: Value, limit: Value) -> Value {
    let predicate = match bound {
        Bound::Minimum => FloatPredicate::Olt,
        Bound::Maximum => FloatPredicate::Ogt,
    };
    let is_within = cursor.fcmp(predicate, value, limit);
    cursor.select(is_within, value, limit)
}
