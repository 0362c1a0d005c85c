//! Rewrites arithmetic into what is cheap on this machine: multiplying and dividing cost 1, shifts and masks 4, and
//! adding 5.
//!
//! ```text
//! shl x, 3   =>  mul x, 8          add x, 2         =>  incr(incr(x))
//! and x, 15  =>  urem x, 16        a + b + c + d    =>  sum(a, b, c, d, 0, 0, 0, 0)
//! ```
//!
//! Each rule is an identity of wrapping arithmetic. The results hide their meaning from other passes, so this runs
//! after them. It is two walks over the function.

use smallvec::SmallVec;

use super::sweep;
use crate::ir::BinaryOp::{AShr, Add, And, LShr, Mul, Or, SDiv, Shl, Sub, UDiv, URem, Xor};
use crate::ir::{CastOp, Context, Cursor, DomTree, Flags, Function, Inst, IntPredicate, Op, Type, Value};
use crate::pass::{FunctionPass, PassContext};
use crate::target::swpp::{Builtin, COSTS};

/// The most increments or decrements that stand in for one addition.
pub(super) const MAX_STEPS: u64 = ((COSTS.add - 1) / COSTS.step) as u64;
/// How many operands `sum` takes.
const SUM_OPERANDS: usize = 8;

/// The pass `swpp-arithmetic`.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Arithmetic;

impl FunctionPass for Arithmetic {
    fn name(&self) -> &'static str {
        "swpp-arithmetic"
    }

    fn run(&self, func: &mut Function, cx: &PassContext<'_>) {
        cx.count("operations made cheaper", cheapen(cx.ctx, func));
    }
}

/// Applies the rules, and gives how many did.
pub(super) fn cheapen(ctx: &Context, func: &mut Function) -> usize {
    let dom = DomTree::new(func);
    let insts: Vec<Inst> = dom
        .reverse_postorder()
        .iter()
        .flat_map(|&block| func.insts(block))
        .collect();
    let mut changed = 0;
    let mut apply = |func: &mut Function, inst: Inst, rule: fn(&mut Cursor<'_>, Inst) -> Option<Value>| {
        let fits = func.contains(inst)
            && matches!(func.ty(inst).int_width(), Some(1 | 8 | 16 | 32 | 64))
            && func.is_used(inst);
        if let Some(value) = fits.then(|| rule(&mut Cursor::before(func, ctx, inst), inst)).flatten() {
            func.replace(inst, value);
            changed += 1;
        }
    };
    // A test of bits must see its mask, and a sum its whole tree, before those are rewritten.
    insts.iter().for_each(|&inst| apply(func, inst, bit_test));
    insts.iter().for_each(|&inst| apply(func, inst, cheaper));
    for inst in func.all_insts().collect::<Vec<_>>().into_iter().rev() {
        apply(func, inst, gathered);
    }
    sweep(ctx, func);
    changed
}

/// `value + amount`, by increments or decrements where few enough will do.
fn add_constant(c: &mut Cursor<'_>, value: Value, amount: i64) -> Value {
    if amount.unsigned_abs() > MAX_STEPS {
        return c.binary_const(Add, value, amount.into());
    }
    let step = (if amount > 0 {
        Builtin::Increment
    } else {
        Builtin::Decrement
    })(c.type_of(value));
    (0..amount.abs()).fold(value, |value, _| c.call(step.declare(c.ctx), &[value]).into())
}

fn is_small(ctx: &Context, value: Value) -> Option<i64> {
    ctx.as_i64(value).filter(|amount| amount.unsigned_abs() <= MAX_STEPS)
}

/// `(x & bit) != 0` is the sign of `x` once that bit is the highest.
fn bit_test(c: &mut Cursor<'_>, inst: Inst) -> Option<Value> {
    let (Op::ICmp(predicate), &[masked, zero]) = c.func.definition(inst.into())? else {
        return None;
    };
    let (Op::Binary(And), &[value, mask]) = c.func.definition(masked)? else {
        return None;
    };
    let (bit, width) = (
        c.ctx.as_u64(mask)?,
        c.type_of(value).int_width().filter(|&width| width <= 64)?,
    );
    if !predicate.is_equality() || !c.ctx.is_zero(zero) || !bit.is_power_of_two() || bit == 1 {
        return None;
    }
    let raised = c.binary_const(Mul, value, 1 << (width - 1 - bit.ilog2()));
    Some(c.icmp(
        if predicate == IntPredicate::Ne {
            IntPredicate::Slt
        } else {
            IntPredicate::Sge
        },
        raised,
        zero,
    ))
}

fn cheaper(c: &mut Cursor<'_>, inst: Inst) -> Option<Value> {
    let (Op::Binary(op), &[a, b]) = c.func.definition(inst.into())? else {
        return None;
    };
    let (ctx, ty, flags) = (c.ctx, c.func.ty(inst), c.func.flags(inst));
    let (a, b) = if op.is_commutative() && a.is_constant() {
        (b, a)
    } else {
        (a, b)
    };
    let width = u64::from(ty.int_width()?);
    let op = if op == Or && flags.contains(Flags::DISJOINT) && is_small(ctx, b).is_some() {
        Add
    } else {
        op
    };
    Some(match (op, ctx.as_u64(b)) {
        (And, _) if ty == Type::I1 => c.binary(Mul, a, b),
        (Or, _) if ty == Type::I1 => c.select(a, Value::TRUE, b),
        (Xor | Add | Sub, _) if ty == Type::I1 => c.icmp(IntPredicate::Ne, a, b),
        (Shl, Some(shift)) if shift < width => c.binary_const(Mul, a, 1 << shift),
        (LShr, Some(shift)) if shift < width => c.binary_const(UDiv, a, 1 << shift),
        (AShr, Some(shift)) if shift == width - 1 => {
            let negative = c.icmp(IntPredicate::Slt, a, ctx.zero(ty));
            c.select(negative, ctx.int(ty, -1), ctx.zero(ty))
        }
        (AShr, Some(shift)) if shift < width && flags.contains(Flags::EXACT) => c.binary_const(SDiv, a, 1 << shift),
        (And, Some(mask @ 1..)) => {
            let (low, high) = (mask.trailing_zeros(), u64::BITS - mask.leading_zeros());
            (mask.count_ones() == high - low).then_some(())?;
            let kept = if u64::from(high) < width {
                c.binary_const(URem, a, 1 << high)
            } else {
                a
            };
            if low == 0 {
                return Some(kept);
            }
            let lowered = c.binary_const(UDiv, kept, 1 << low);
            c.binary_const(Mul, lowered, 1 << low)
        }
        (Xor, _) if ctx.as_i64(b) == Some(-1) => subtracted_from(c, -1, a),
        (Sub, None) if is_small(ctx, a).is_some_and(|amount| amount.unsigned_abs() < MAX_STEPS) => {
            subtracted_from(c, ctx.as_i64(a)?, b)
        }
        (Add | Sub, Some(_)) => add_constant(c, a, is_small(ctx, b)? * if op == Add { 1 } else { -1 }),
        (Add, None) => multiple(c, a, b, 1)
            .or_else(|| counted(c, a, b, 1))
            .or_else(|| counted(c, b, a, 1))?,
        (Sub, None) => multiple(c, a, b, -1).or_else(|| counted(c, a, b, -1))?,
        _ => return None,
    })
}

fn subtracted_from(c: &mut Cursor<'_>, amount: i64, value: Value) -> Value {
    let negated = c.binary_const(Mul, value, -1);
    add_constant(c, negated, amount)
}

/// `a + sign * b` where both are multiples of one value.
fn multiple(c: &mut Cursor<'_>, a: Value, b: Value, sign: i64) -> Option<Value> {
    let [(x, m), (y, n)] = [a, b].map(|value| match c.func.definition(value) {
        Some((Op::Binary(Mul), &[term, factor])) => c.ctx.as_i64(factor).map_or((value, 1), |factor| (term, factor)),
        _ => (value, 1),
    });
    (x == y).then(|| c.binary_const(Mul, x, m.wrapping_add(n.wrapping_mul(sign)).into()))
}

/// `total + sign * item` where the item is 0 or one step.
fn counted(c: &mut Cursor<'_>, total: Value, item: Value, sign: i64) -> Option<Value> {
    let (condition, step) = match c.func.definition(item)? {
        (Op::Cast(CastOp::ZExt), &[bit]) if c.type_of(bit) == Type::I1 => (bit, sign),
        (Op::Cast(CastOp::SExt), &[bit]) if c.type_of(bit) == Type::I1 => (bit, -sign),
        (Op::Binary(URem), &[_, divisor]) if c.ctx.as_u64(divisor) == Some(2) => {
            (c.icmp(IntPredicate::Ne, item, c.ctx.zero(c.type_of(item))), sign)
        }
        _ => return None,
    };
    let stepped = add_constant(c, total, step);
    Some(c.select(condition, stepped, total))
}

/// One `sum` for a tree of additions and subtractions in one block, where that is cheaper.
fn gathered(c: &mut Cursor<'_>, root: Inst) -> Option<Value> {
    let (ty, block) = (c.func.ty(root), c.func.block_of(root));
    let is_sum = |inst: Inst| matches!(c.func.op(inst), Op::Binary(Add | Sub)) && c.func.block_of(inst) == block;
    let mut terms = SmallVec::<[(Value, bool); SUM_OPERANDS]>::from_slice(&[(root.into(), false)]);
    let mut inner = SmallVec::<[Inst; SUM_OPERANDS]>::new();
    let opens = |term: &(Value, bool)| {
        term.0
            .as_inst()
            .is_some_and(|it| is_sum(it) && (it == root || c.func.single_use(it).is_some()))
    };
    while let Some(at) = terms.iter().position(opens).filter(|_| terms.len() < SUM_OPERANDS) {
        let (inst, negated) = (terms[at].0.as_inst()?, terms[at].1);
        terms[at].0 = c.func.operand(inst, 0);
        terms.push((c.func.operand(inst, 1), negated != (c.func.op(inst) == Op::Binary(Sub))));
        inner.push(inst);
    }
    // A narrow sum may need its high bits cleared.
    let extras = terms.iter().filter(|term| term.1).count() as u32 + u32::from(ty != Type::I64);
    if COSTS.sum + extras * COSTS.multiply >= COSTS.add * inner.len() as u32 {
        return None;
    }
    let mut operands = [c.ctx.zero(ty); SUM_OPERANDS];
    for (operand, (term, negated)) in operands.iter_mut().zip(terms) {
        *operand = if negated { c.binary_const(Mul, term, -1) } else { term };
    }
    // The inner additions go now, so that none is taken for the root of a tree of its own.
    c.func.set_operands(root, &[c.ctx.zero(ty); 2]);
    inner[1..].iter().for_each(|&inst| c.func.erase(inst));
    Some(c.call(Builtin::Sum(ty).declare(c.ctx), &operands).into())
}
