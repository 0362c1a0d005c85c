//! Takes constant expressions and aliases, which the back end cannot read, out of a function.

use crate::ir::{Constant, Context, Cursor, Function, Inst, Op, Position, SymbolKind, Value};
use crate::transform::swpp::back_end;

/// Turns constant expressions into instructions, and aliases into what they stand for.
pub fn expand_constants(ctx: &Context, func: &mut Function) {
    let mut work: Vec<Inst> = func.all_insts().collect();
    while let Some(inst) = work.pop() {
        for index in 0..func.operands(inst).len() {
            let written = func.operand(inst, index);
            let value = resolve_alias(ctx, written);
            if value != written {
                func.set_operand(inst, index, value);
            }
            let Some(Constant::Expr {
                op,
                flags,
                ty,
                operands,
            }) = ctx.constant(value)
            else {
                continue;
            };
            let pred = (func.op(inst) == Op::Phi).then(|| func.preds(func.block_of(inst))[index]);
            let position = pred.map_or(Position::Before(inst), Position::End);
            let made = Cursor::new(func, ctx, position).insert(op, flags, ty, operands);
            work.push(made);
            func.set_operand(inst, index, made.into());
            if let Some(pred) = pred {
                back_end::set_incoming(func, inst, pred, made.into());
            }
        }
    }
}

/// What `value` stands for, through any chain of aliases.
pub(super) fn resolve_alias(ctx: &Context, value: Value) -> Value {
    let step = |value: &Value| match ctx.symbol(value.as_global()?).kind {
        SymbolKind::Alias(_, target) => Some(target),
        _ => None,
    };
    std::iter::successors(Some(value), step)
        .take(ctx.global_capacity() + 1)
        .last()
        .unwrap_or(value)
}
