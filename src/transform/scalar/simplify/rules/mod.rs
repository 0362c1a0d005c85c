//! The peepholes: rules that replace a few instructions by something simpler.
//!
//! The rules are data, in the files of `builtin/`. [`language`] compiles them to tables, which `tools/prove` proves
//! and the rest of this folder runs: [`lookup`] finds the candidates for an instruction, [`matcher`] tries one,
//! [`numbers`] and [`facts`] evaluate its condition, and [`results`] plans what it builds.
//!
//! Two kinds of rewrite have no fixed pattern and are written in Rust: following a member through a chain of
//! insertions ([`members`]), and following bytes through a tree of shifts ([`byte_order`]).

mod byte_order;
mod export;
mod facts;
mod language;
mod lookup;
mod matcher;
mod members;
mod numbers;
mod opcodes;
mod resizing;
mod results;
mod set;
mod site;

pub use language::RuleError;
pub use set::RuleSet;
pub(super) use site::{Plan, Site};

use crate::ir::{BinaryOp, CastOp, Constant, Context, Flags, Function, Inst, Op, Type, Value, eval};
use language::tables::Opcode;
use language::vocabulary::predicate;
use opcodes::Operation;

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
    apply(&Site::detached(func, ctx, &plan, flags, ty), op, operands)
}

/// Whether a `PtrAdd` of scale 1 is a constant step from a variable base that no built-in rule changes, as most are.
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
pub(super) fn apply(site: &Site<'_>, op: Op, operands: &[Value]) -> Option<Value> {
    if operands.iter().all(|operand| operand.is_constant())
        && let Some(constant) = fold(site, op, operands)
    {
        return Some(constant);
    }
    if let Some(operation) = Operation::of(site.ctx, op, operands)
        && let Some(result) = apply_in_order(site, operation, site.flags)
    {
        return Some(result);
    }
    match (op, operands) {
        (Op::PtrAdd { .. }, &[base, index]) => with_canonical_index(site, op, base, index),
        (Op::Binary(BinaryOp::Sub), &[end, start]) => constant_distance(site, end, start),
        (Op::Binary(BinaryOp::Or), &[left, right]) => byte_order::simplify(site, left, right),
        (Op::Cast(CastOp::Bitcast) | Op::ExtractValue | Op::InsertValue, _) => members::simplify(site, op, operands),
        (Op::ExtractElement | Op::InsertElement | Op::ShuffleVector, _) => members::simplify(site, op, operands),
        _ => None,
    }
}

fn fold(site: &Site<'_>, op: Op, operands: &[Value]) -> Option<Value> {
    let (Op::Load(access), &[address]) = (op, operands) else {
        return site.func.fold(site.ctx, op, site.flags, site.ty, operands);
    };
    if !access.is_plain() {
        return None;
    }
    let (base, offset) = eval::split_address(site.ctx, address);
    let contents = site.ctx.symbol(base.as_global()?).constant_initializer()?;
    eval::load_constant(site.ctx, contents, offset.try_into().ok()?, site.ty)
}

/// `end - start`, where both are constant addresses in one global as integers. Rules do not look inside constants.
fn constant_distance(site: &Site<'_>, end: Value, start: Value) -> Option<Value> {
    let ctx = site.ctx;
    let address_of = |integer: Value| {
        let (op, operands) = match ctx.constant(integer) {
            Some(Constant::Expr { op, operands, .. }) => (op, operands),
            _ => site.func.definition(integer)?,
        };
        match (op, operands) {
            (Op::Cast(CastOp::PtrToInt), &[pointer]) if pointer.is_constant() => {
                Some(eval::split_address(ctx, pointer))
            }
            _ => None,
        }
    };
    let (base, end_offset) = address_of(end)?;
    let (start_base, start_offset) = address_of(start)?;
    if base != start_base || base.as_global().is_none() {
        return None;
    }
    // Bits beyond those of an index would show whether the address has wrapped.
    let index_width = ctx.index_type(ctx.constant_type(base)).int_width()?;
    if site.ty.int_width()? > index_width.min(i64::BITS) {
        return None;
    }
    Some(ctx.int(site.ty, end_offset.wrapping_sub(start_offset).into()))
}

/// Tries the rules with the constant of a commutative operation on the right, and moves it there if none applies.
#[inline]
fn apply_in_order(site: &Site<'_>, operation: Operation<'_>, flags: Flags) -> Option<Value> {
    let swapped = match *operation.operands {
        [left, right] if left.is_constant() && !right.is_constant() && operation.opcode.is_commutative() => {
            [right, left]
        }
        _ => return lookup::first_match(site, operation),
    };
    let ordered = Operation {
        opcode: operation.opcode,
        immediate: predicate::swapped(operation.immediate as u8).into(),
        operands: &swapped,
    };
    if let Some(result) = lookup::first_match(site, ordered) {
        return Some(result);
    }
    if ordered.opcode.gives_pair() {
        return None;
    }
    site.build(ordered, flags, site.ty)
}

/// An address whose index is first extended or cut as the instruction would do it. Rules match only such indices.
fn with_canonical_index(site: &Site<'_>, op: Op, base: Value, index: Value) -> Option<Value> {
    if !site.ty.is_ptr() {
        return None;
    }
    let wanted = site.ctx.index_type(site.ty);
    let given = site.type_of(index);
    if given == wanted {
        return None;
    }
    let is_wider = given.int_width() > wanted.int_width();
    let resized = Operation {
        opcode: if is_wider { Opcode::Trunc } else { Opcode::SExt },
        immediate: 0,
        operands: &[index],
    };
    let index = site.build(resized, Flags::empty(), wanted)?;
    site.plan(op, site.flags, site.ty, &[base, index])
}
