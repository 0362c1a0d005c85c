//! Whether it pays to move a cast through a whole expression. The rules of `casts.rules` then move it, a step at a time.

use super::{Site, numbers};
use crate::ir::BinaryOp::*;
use crate::ir::{CastOp, Flags, Op, Value};

/// How deep an expression is followed.
const DEPTH_BUDGET: u32 = 4;

/// Whether the low bits of `value` can be computed in the site's type with no more instructions than now.
pub fn narrows(site: &Site<'_>, value: Value) -> bool {
    can_narrow(site, value, DEPTH_BUDGET)
}

fn can_narrow(site: &Site<'_>, value: Value, depth: u32) -> bool {
    let Some((op, operands)) = site.func.definition(value) else {
        return numbers::bits_of(site.ctx, value).is_some();
    };
    let is_extension = matches!(op, Op::Cast(CastOp::ZExt | CastOp::SExt));
    if is_extension && site.type_of(operands[0]) == site.ty {
        return true;
    }
    if depth == 0 || !site.has_one_use(value) {
        return false;
    }
    let width = site.ctx.scalar_type(site.ty).int_width().unwrap_or(0);
    let inner = |operand| can_narrow(site, operand, depth - 1);
    let is_short = |amount| numbers::bits_of(site.ctx, amount).is_some_and(|amount| amount < width.into());
    let fits = |operand, flag| site.truncation_flags(operand, width).contains(flag);
    match (op, operands) {
        (Op::Binary(Add | Sub | Mul | And | Or | Xor), &[x, y]) | (Op::Select, &[_, x, y]) => inner(x) && inner(y),
        (Op::Binary(Shl), &[x, amount]) => is_short(amount) && inner(x),
        (Op::Binary(LShr), &[x, amount]) => is_short(amount) && fits(x, Flags::NUW) && inner(x),
        (Op::Binary(AShr), &[x, amount]) => is_short(amount) && fits(x, Flags::NSW) && inner(x),
        _ => is_extension,
    }
}

/// Whether `value` only steps by constants, without wrapping, from a lossless cut of the site's type.
pub fn widens(site: &Site<'_>, mut value: Value, is_signed: bool) -> bool {
    let no_wrap = if is_signed { Flags::NSW } else { Flags::NUW };
    for _ in 0..=DEPTH_BUDGET {
        let Some(inst) = value.as_inst() else { return false };
        let is_exact = site.func.flags(inst).contains(no_wrap);
        let operands = site.func.operands(inst);
        let commutes = match site.func.op(inst) {
            Op::Cast(CastOp::Trunc) => return is_exact && site.type_of(operands[0]) == site.ty,
            Op::Binary(Add | Mul | Shl) => is_exact,
            Op::Binary(LShr | UDiv | URem) => !is_signed,
            Op::Binary(AShr) => is_signed,
            op => matches!(op, Op::Binary(And | Or | Xor)),
        };
        if !commutes || !site.has_one_use(value) || numbers::bits_of(site.ctx, operands[1]).is_none() {
            return false;
        }
        value = operands[0];
    }
    false
}
