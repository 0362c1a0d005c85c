//! Rewrites arithmetic into what is cheap on this machine: multiplying and dividing cost 1, shifts and masks 4, and
//! adding 5.
//!
//! ```text
//! shl x, 3   =>  mul x, 8          add x, 2         =>  incr(incr(x))
//! and x, 15  =>  urem x, 16        a + b + c + d    =>  sum(a, b, c, d, 0, 0, 0, 0)
//! ```
//!
//! Each rule is an identity of wrapping arithmetic. The results hide their meaning from other passes, so this runs
//! after them. It is three walks over the function.

use smallvec::SmallVec;

use crate::ir::BinaryOp::{AShr, Add, And, LShr, Mul, Or, SDiv, Shl, Sub, UDiv, URem, Xor};
use crate::ir::{CastOp, Context, Cursor, DomTree, Flags, Function, Inst, IntPredicate, Op, Type, Value};
use crate::pass::{FunctionPass, PassContext};
use crate::target::swpp::{Builtin, COSTS};
use crate::transform::dce::delete_dead_code;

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
    // A test of bits must see its mask before that is rewritten.
    let mut changed = apply_rule(ctx, func, &insts, bit_test);
    changed += apply_rule(ctx, func, &insts, cheaper);
    // A sum is met at its root first.
    let mut backwards: Vec<Inst> = func.all_insts().collect();
    backwards.reverse();
    changed += apply_rule(ctx, func, &backwards, gathered);
    delete_dead_code(ctx, func);
    changed
}

/// Writes a cheaper form of an instruction before it, if there is one.
type Rule = fn(&mut Cursor<'_>, Inst) -> Option<Value>;

fn apply_rule(ctx: &Context, func: &mut Function, insts: &[Inst], rule: Rule) -> usize {
    let mut changed = 0;
    for &inst in insts {
        if func.contains(inst)
            && func.is_used(inst)
            && matches!(func.ty(inst).int_width(), Some(1 | 8 | 16 | 32 | 64))
            && let Some(value) = rule(&mut Cursor::before(func, ctx, inst), inst)
        {
            func.replace(inst, value);
            changed += 1;
        }
    }
    changed
}

/// `value + amount`, by increments or decrements where few enough will do.
fn add_constant(c: &mut Cursor<'_>, value: Value, amount: i64) -> Value {
    if amount.unsigned_abs() > MAX_STEPS {
        return c.binary_const(Add, value, amount.into());
    }
    let ty = c.type_of(value);
    let step = if amount > 0 {
        Builtin::Increment(ty)
    } else {
        Builtin::Decrement(ty)
    };
    (0..amount.abs()).fold(value, |value, _| c.call(step.declare(c.ctx), &[value]).into())
}

/// The constant that `value` is, if increments or decrements can add it.
fn as_small(ctx: &Context, value: Value) -> Option<i64> {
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
    let bit = c.ctx.as_u64(mask)?;
    let width = c.type_of(value).int_width().filter(|&width| width <= 64)?;
    if !predicate.is_equality() || !c.ctx.is_zero(zero) || !bit.is_power_of_two() || bit == 1 {
        return None;
    }
    let raised = c.binary_const(Mul, value, 1 << (width - 1 - bit.ilog2()));
    let sign_test = match predicate {
        IntPredicate::Ne => IntPredicate::Slt,
        _ => IntPredicate::Sge,
    };
    Some(c.icmp(sign_test, raised, zero))
}

/// One operation as multiplications, divisions, choices or increments.
fn cheaper(c: &mut Cursor<'_>, inst: Inst) -> Option<Value> {
    let (Op::Binary(op), &[a, b]) = c.func.definition(inst.into())? else {
        return None;
    };
    let ctx = c.ctx;
    let ty = c.func.ty(inst);
    let flags = c.func.flags(inst);
    let (a, b) = if op.is_commutative() && a.is_constant() {
        (b, a)
    } else {
        (a, b)
    };
    let width = u64::from(ty.int_width()?);
    let op = if op == Or && flags.contains(Flags::DISJOINT) && as_small(ctx, b).is_some() {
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
        (And, Some(mask @ 1..)) => bit_field(c, a, mask, width)?,
        (Xor, _) if ctx.as_i64(b) == Some(-1) => subtracted_from(c, -1, a),
        (Sub, None) if as_small(ctx, a).is_some_and(|amount| amount.unsigned_abs() < MAX_STEPS) => {
            subtracted_from(c, ctx.as_i64(a)?, b)
        }
        (Add | Sub, Some(_)) => add_constant(c, a, as_small(ctx, b)? * if op == Add { 1 } else { -1 }),
        (Add, None) => multiple(c, a, b, 1)
            .or_else(|| counted(c, a, b, 1))
            .or_else(|| counted(c, b, a, 1))?,
        (Sub, None) => multiple(c, a, b, -1).or_else(|| counted(c, a, b, -1))?,
        _ => return None,
    })
}

/// `value & mask` by division, where the mask is one run of ones.
fn bit_field(c: &mut Cursor<'_>, value: Value, mask: u64, width: u64) -> Option<Value> {
    let low = mask.trailing_zeros();
    let high = u64::BITS - mask.leading_zeros();
    if mask.count_ones() != high - low {
        return None;
    }
    let mut field = value;
    if u64::from(high) < width {
        field = c.binary_const(URem, field, 1 << high);
    }
    if low > 0 {
        field = c.binary_const(UDiv, field, 1 << low);
        field = c.binary_const(Mul, field, 1 << low);
    }
    Some(field)
}

/// `amount - value`, for a small amount.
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

/// A leaf of a tree of additions and subtractions.
#[derive(Clone, Copy)]
struct Term {
    value: Value,
    is_negated: bool,
}

/// One `sum` for a tree of additions and subtractions in one block, where that is cheaper.
fn gathered(c: &mut Cursor<'_>, root: Inst) -> Option<Value> {
    let ty = c.func.ty(root);
    let (terms, additions) = sum_tree(c.func, root);
    let negations = terms.iter().filter(|term| term.is_negated).count() as u32;
    // A narrow sum may need its high bits cleared.
    let multiplications = negations + u32::from(ty != Type::I64);
    if COSTS.sum + multiplications * COSTS.multiply >= COSTS.add * additions.len() as u32 {
        return None;
    }
    let mut operands = [c.ctx.zero(ty); SUM_OPERANDS];
    for (operand, Term { value, is_negated }) in operands.iter_mut().zip(terms) {
        *operand = if is_negated {
            c.binary_const(Mul, value, -1)
        } else {
            value
        };
    }
    // The inner additions go now, so that none is taken for the root of a tree of its own.
    c.func.set_operands(root, &[c.ctx.zero(ty); 2]);
    for &inner in &additions[1..] {
        c.func.erase(inner);
    }
    Some(c.call(Builtin::Sum(ty).declare(c.ctx), &operands).into())
}

/// As many leaves as one `sum` takes, and the additions that join them, the root first.
fn sum_tree(func: &Function, root: Inst) -> (SmallVec<[Term; SUM_OPERANDS]>, SmallVec<[Inst; SUM_OPERANDS]>) {
    let is_inner = |inst: Inst| {
        matches!(func.op(inst), Op::Binary(Add | Sub))
            && func.block_of(inst) == func.block_of(root)
            && (inst == root || func.single_use(inst).is_some())
    };
    let mut terms = SmallVec::<[Term; SUM_OPERANDS]>::new();
    terms.push(Term {
        value: root.into(),
        is_negated: false,
    });
    let mut additions = SmallVec::new();
    let mut next = 0;
    while next < terms.len() && terms.len() < SUM_OPERANDS {
        let Term { value, is_negated } = terms[next];
        let Some(addition) = value.as_inst().filter(|&inst| is_inner(inst)) else {
            next += 1;
            continue;
        };
        let subtracts = func.op(addition) == Op::Binary(Sub);
        terms[next].value = func.operand(addition, 0);
        terms.push(Term {
            value: func.operand(addition, 1),
            is_negated: is_negated != subtracts,
        });
        additions.push(addition);
    }
    (terms, additions)
}
