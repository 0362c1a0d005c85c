//! The peepholes, and the choice of which to try on an instruction.
//!
//! A rule is one entry: an example of what it matches, a condition, and the simpler form. It only reads the function;
//! what it builds goes into a [`Plan`]. The example is also the rule's name, and the tests make their programs from
//! it. In an example `x`, `y` and `z` are integers, `a` and `b` narrower ones and `u` and `v` wider ones; `p`, `q`
//! and `r` are conditions, `m` and `n` pointers, `f` and `g` floats, capitals are constants, `cmp` is any `icmp` and
//! `fcmp` any comparison of floats.

/// Defines functions that each try their rules in turn, and `EXAMPLES`, which lists the rules of the file.
macro_rules! peepholes {
    ($($(#[$doc:meta])* fn $group:ident($site:ident $(, $arg:ident: $ty:ty)*) {
        $($example:literal if [$($condition:tt)*] => $result:expr;)*
    })*) => {
        pub(super) const EXAMPLES: &[&str] = &[$($($example,)*)*];

        $($(#[$doc])*
        pub(super) fn $group($site: &Site<'_> $(, $arg: $ty)*) -> Option<Value> {
            $(if $($condition)* {
                return Some($site.fire($example, $result));
            })*
            None
        })*
    };
}

mod arithmetic;
mod bits;
mod casts;
mod compare;
mod floats;
mod idioms;
mod logic;
mod masks;
mod others;
mod select;
mod site;

pub(super) use site::{Plan, Site};

use crate::analysis::value_facts::{Constraint, logical_operands};
use crate::ir::{BinaryOp, CastOp, Context, Flags, Function, Inst, IntPredicate, Intrinsic, Op, Type, Value, eval};

/// An example of each peephole, such as `add(add(x, C), D)`. It is also the name of the rule's statistic.
pub fn peephole_examples() -> impl Iterator<Item = &'static str> {
    let integers = [
        arithmetic::EXAMPLES,
        bits::EXAMPLES,
        casts::EXAMPLES,
        compare::EXAMPLES,
        logic::EXAMPLES,
    ];
    integers
        .into_iter()
        .chain([select::EXAMPLES, floats::EXAMPLES, others::EXAMPLES])
        .flatten()
        .copied()
}

/// A constant or an existing value that can stand for the instruction `op` with these operands, were it made.
///
/// Nothing is added to `func`, which may still be under construction: phis are not looked through. For a call,
/// operand 0 is the callee. Loads from constant globals are folded too.
pub fn simplify_to_value(
    func: &Function,
    ctx: &Context,
    op: Op,
    flags: Flags,
    ty: Type,
    operands: &[Value],
) -> Option<Value> {
    let plan = Plan::default();
    apply(&Site::detached(func, ctx, &plan, flags, ty), op, operands).filter(|_| plan.is_empty())
}

/// Whether a `PtrAdd` of scale 1 is a constant step from a variable base that no rule changes, as most are.
#[inline]
pub(super) fn is_plain_offset(func: &Function, ctx: &Context, inst: Inst) -> bool {
    let &[base, index] = func.operands(inst) else {
        return false;
    };
    let continues = |base: Inst| matches!(func.op(base), Op::PtrAdd { .. }) && func.operand(base, 1).is_constant();
    !base.is_constant()
        && !base.as_inst().is_some_and(continues)
        && index.is_constant()
        && ctx.as_i64(index).is_some_and(|offset| offset != 0)
        && ctx.constant_type(index) == ctx.index_type(func.ty(inst))
}

/// The simpler form of an instruction: an existing value, or the last of the site's plan.
#[inline]
pub(super) fn apply(s: &Site<'_>, op: Op, operands: &[Value]) -> Option<Value> {
    if operands.iter().all(|operand| operand.is_constant()) {
        if let (Op::Load(access), &[address]) = (op, operands) {
            let (base, offset) = eval::split_address(s.ctx, address);
            let contents = s
                .ctx
                .symbol(base.as_global()?)
                .constant_initializer()
                .filter(|_| access.is_plain())?;
            return eval::load_constant(s.ctx, contents, offset.try_into().ok()?, s.ty);
        }
        if let Some(constant) = s.func.fold(s.ctx, op, s.flags, s.ty, operands) {
            return Some(constant);
        }
    }
    match (op, operands) {
        (Op::PtrAdd { scale }, &[base, index]) if s.ty.is_ptr() => others::address(s, base, index, scale),
        (Op::Binary(op), &[x, y]) if s.width != 0 => binary(s, op, x, y),
        (Op::Binary(op), &[x, y]) if s.ty.is_float() => floats::arithmetic(s, op, x, y),
        (Op::FCmp(predicate), &[x, y]) if s.ty == Type::I1 => floats::compare(s, predicate, x, y),
        (Op::ICmp(predicate), &[x, y]) if s.ty == Type::I1 => comparison(s, predicate, x, y),
        (Op::ICmp(_) | Op::Cast(CastOp::Trunc), _) if s.ty.is_vector() => masks::simplify(s, op, operands),
        (Op::Cast(cast), &[source]) => casts::cast(s, cast, source),
        (Op::Select, &[condition, x, y]) => choice(s, condition, x, y),
        (Op::Freeze | Op::FNeg, &[x]) => others::unary(s, op, x),
        (Op::ExtractValue | Op::ExtractElement, &[whole, index]) => others::extract(s, op, whole, index),
        (Op::InsertValue, &[whole, member, index]) => others::insert(s, whole, member, index),
        (Op::Call(signature, _), &[callee, x, ref rest @ ..]) if s.width != 0 || s.ty.is_float() => {
            let decl = s.ctx.symbol(callee.as_global()?).as_function()?;
            let (known, y) = (decl.intrinsic()?, rest.first().copied().unwrap_or(x));
            let site = s.ctx.signature(signature);
            if !site.bundles.is_empty() || site.ty != s.ctx.signature(decl.signature).ty {
                return None;
            }
            if s.ty.is_float() {
                return (known == Intrinsic::FAbs).then(|| floats::absolute(s, x))?;
            }
            let swapped = others::order_of_extreme(known).is_some() && x.is_constant() && !y.is_constant();
            others::intrinsic(s, known, x, y)
                .or_else(|| known.is_commutative().then(|| others::intrinsic(s, known, y, x))?)
                .or_else(|| swapped.then(|| s.fire("constant to the right", s.intrinsic(known, &[y, x]))))
        }
        _ => None,
    }
}

fn binary(s: &Site<'_>, op: BinaryOp, x: Value, y: Value) -> Option<Value> {
    use BinaryOp::*;
    let swapped = op.is_commutative() && x.is_constant() && !y.is_constant();
    let (x, y) = if swapped { (y, x) } else { (x, y) };
    let ordered = |x, y| match op {
        Add => arithmetic::add(s, x, y),
        Sub => arithmetic::sub(s, x, y),
        Mul => arithmetic::mul(s, x, y),
        UDiv | SDiv | URem | SRem => arithmetic::divide(s, op, x, y),
        Shl | LShr | AShr => bits::shift(s, op, x, y),
        _ => bits::bitwise(s, op, x, y),
    };
    let with_constant = |c| match op {
        Add | Sub | Mul => arithmetic::with_constant(s, op, x, y, c),
        UDiv | SDiv | URem | SRem => arithmetic::divide_by_constant(s, op, x, y, c),
        Shl | LShr | AShr => bits::shift_by_constant(s, op, x, y, c),
        _ => bits::with_mask(s, op, x, y, c),
    };
    let result = match s.int(y) {
        Some(c) => with_constant(c),
        None => arithmetic::undefined(s, op, x, y)
            .or_else(|| ordered(x, y))
            .or_else(|| op.is_commutative().then(|| ordered(y, x))?)
            .or_else(|| (s.width == 1 && matches!(op, And | Or)).then(|| logic::combine(s, op == And, x, y, false))?),
    };
    result.or_else(|| swapped.then(|| s.fire("constant to the right", s.binary_with(op, s.flags, x, y))))
}

fn comparison(s: &Site<'_>, predicate: IntPredicate, x: Value, y: Value) -> Option<Value> {
    let swapped = x.is_constant() && !y.is_constant();
    let (predicate, x, y) = if swapped {
        (predicate.swapped(), y, x)
    } else {
        (predicate, x, y)
    };
    let result = compare::settled(s, predicate, x, y).or_else(|| {
        let rules = if s.type_of(x).is_ptr() {
            compare::pointers
        } else {
            compare::integers
        };
        match Constraint::of_comparison(s.ctx, predicate, y) {
            Constraint::Within(range) => compare::with_constant(s, predicate, x, y, s.int(y)?, range),
            _ => rules(s, predicate, x, y).or_else(|| rules(s, predicate.swapped(), y, x)),
        }
    });
    result.or_else(|| swapped.then(|| s.fire("constant to the right", s.compare(predicate, x, y))))
}

fn choice(s: &Site<'_>, condition: Value, x: Value, y: Value) -> Option<Value> {
    if s.type_of(condition) != Type::I1 {
        return (x == y).then_some(x);
    }
    select::any(s, condition, x, y).or_else(|| match s.width {
        0 => None,
        1 => select::boolean(s, condition, x, y).or_else(|| match (x, y) {
            (_, Value::FALSE) => logic::combine(s, true, condition, x, true),
            (Value::TRUE, _) => logic::combine(s, false, condition, y, true),
            _ => None,
        }),
        _ => select::integers(s, condition, x, y).or_else(|| {
            let (predicate, left, right) = s.as_compare(condition)?;
            select::by_comparison(s, predicate, left, right, x, y)
                .or_else(|| select::by_comparison(s, predicate.inverse(), left, right, y, x))
        }),
    })
}

/// Whether `value` is a conjunction or disjunction of conditions, which is best left in that form.
fn is_logical(func: &Function, value: Value) -> bool {
    [true, false]
        .into_iter()
        .any(|both| logical_operands(func, value, both).is_some())
}
