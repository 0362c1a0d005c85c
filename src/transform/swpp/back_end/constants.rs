//! The back end's folding of constants, which moves them out through sums and products.
//!
//! ```text
//! (x + 3) * 8 + y      =>      (x * 8 + y) + 24
//! ```

use crate::ir::BinaryOp::{Add, Mul, Sub};
use crate::ir::{CastOp, Context, Cursor, DomTree, Function, Inst, Op, Type, Value};
use crate::transform::dce::delete_dead_code;

/// `constant + term`, or `constant - term`.
#[derive(Clone, Copy)]
struct Offset {
    term: Option<Value>,
    negated: bool,
    constant: i64,
}

impl Offset {
    fn of(ctx: &Context, func: &Function, value: Value) -> Self {
        let with = |term, negated, constant| Self {
            term: Some(term),
            negated,
            constant,
        };
        match (ctx.as_i64(value), func.definition(value)) {
            (Some(constant), _) => Self {
                term: None,
                negated: false,
                constant,
            },
            (_, Some((Op::Binary(op @ (Add | Sub)), &[a, b]))) => match (ctx.as_i64(a), ctx.as_i64(b)) {
                (None, Some(constant)) => with(a, false, if op == Add { constant } else { constant.wrapping_neg() }),
                (Some(constant), None) => with(b, op == Sub, constant),
                _ => with(value, false, 0),
            },
            _ => with(value, false, 0),
        }
    }

    fn emit(self, c: &mut Cursor<'_>, ty: Type) -> Value {
        let constant = c.ctx.int(ty, self.constant.into());
        match (self.term, self.negated, c.ctx.is_zero(constant)) {
            (None, ..) => constant,
            (Some(term), false, true) => term,
            (Some(term), true, true) => scaled(c, term, -1),
            (Some(term), false, false) => c.binary(Add, term, constant),
            (Some(term), true, false) => c.binary(Sub, constant, term),
        }
    }
}

fn as_product(c: &Cursor<'_>, value: Value) -> Option<(Value, i64)> {
    let (Op::Binary(Mul), &[term, factor]) = c.func.definition(value)? else {
        return None;
    };
    Some((term, c.ctx.as_i64(factor)?))
}

fn scaled(c: &mut Cursor<'_>, value: Value, factor: i64) -> Value {
    let (term, inner) = as_product(c, value).unwrap_or((value, 1));
    let factor = c.ctx.int(c.type_of(value), factor.wrapping_mul(inner).into());
    match c.ctx.as_u64(factor) {
        Some(0) => factor,
        Some(1) => term,
        _ => c.binary(Mul, term, factor),
    }
}

fn combined(c: &mut Cursor<'_>, subtracts: bool, a: Value, b: Value) -> Value {
    let (b, subtracts) = match as_product(c, b) {
        Some((term, -1)) => (term, !subtracts),
        _ => (b, subtracts),
    };
    c.binary(if subtracts { Sub } else { Add }, a, b)
}

/// Rewrites sums and products into the form that the back end would, so that it finds nothing left to change, and
/// removes choices that choose nothing.
pub fn fold_constants(ctx: &Context, func: &mut Function) {
    let dom = DomTree::new(func);
    for inst in dom
        .reverse_postorder()
        .iter()
        .flat_map(|&block| func.insts(block))
        .collect::<Vec<_>>()
    {
        if let Some(value) = folded(&mut Cursor::before(func, ctx, inst), inst) {
            func.replace(inst, value);
        }
    }
    delete_dead_code(ctx, func);
}

fn folded(c: &mut Cursor<'_>, inst: Inst) -> Option<Value> {
    let ctx = c.ctx;
    let ty = c.func.ty(inst);
    match (c.func.op(inst), c.func.operands(inst)) {
        (Op::Select, &[condition, a, b]) if a == b || condition.is_constant() => {
            Some(if condition == Value::TRUE { a } else { b })
        }
        (Op::Cast(CastOp::PtrToInt), &[pointer]) => match c.func.definition(pointer)? {
            (Op::Cast(CastOp::IntToPtr), &[number]) => Some(number),
            _ => None,
        },
        (Op::Cast(cast), &[value]) if ty.is_int() && ctx.as_int(value).is_some() => {
            Some(c.resize(value, ty, cast == CastOp::SExt))
        }
        (Op::Binary(Mul), &[a, b]) => match (ctx.as_i64(a), ctx.as_i64(b)) {
            (_, Some(factor)) => Some(product(c, a, factor).emit(c, ty)),
            (Some(factor), None) => Some(product(c, b, factor).emit(c, ty)),
            (None, None) => None,
        },
        (Op::Binary(op @ (Add | Sub)), &[a, b]) => Some(sum(c, op == Sub, a, b).emit(c, ty)),
        _ => None,
    }
}

/// `value * factor`, with the constant part outside.
fn product(c: &mut Cursor<'_>, value: Value, factor: i64) -> Offset {
    let offset = Offset::of(c.ctx, c.func, value);
    let signed = if offset.negated { factor.wrapping_neg() } else { factor };
    let term = offset.term.map(|term| scaled(c, term, signed));
    Offset {
        term: term.filter(|&term| !c.ctx.is_zero(term)),
        negated: false,
        constant: offset.constant.wrapping_mul(factor),
    }
}

/// `a + b` or `a - b`, with the constant part outside.
fn sum(c: &mut Cursor<'_>, subtracts: bool, a: Value, b: Value) -> Offset {
    let left = Offset::of(c.ctx, c.func, a);
    let mut right = Offset::of(c.ctx, c.func, b);
    if subtracts {
        right.negated = !right.negated;
        right.constant = right.constant.wrapping_neg();
    }
    let (term, negated) = match (left.term, right.term) {
        (Some(a), Some(b)) if left.negated && !right.negated => (Some(combined(c, true, b, a)), false),
        (Some(a), Some(b)) => (Some(combined(c, left.negated != right.negated, a, b)), left.negated),
        (Some(a), None) => (Some(a), left.negated),
        (None, b) => (b, right.negated),
    };
    Offset {
        term,
        negated,
        constant: left.constant.wrapping_add(right.constant),
    }
}
