//! Turns a function's last call of itself into a jump to its start.
//!
//! ```text
//! f(n):  if n == 0: return 0              f(n):  sum = 0
//!        return g(n) + f(n - 1)      =>          while n != 0: sum += g(n); n -= 1
//! ```
//!
//! The result must be returned as it is, or after one addition, which is then gathered on the way: wrapping addition
//! is associative. A function with stack slots is left alone, since the callee could see them. Beyond the call itself,
//! this lets the function be inlined. It is one walk over the function.

use crate::ir::{Attr, BinaryOp, Block, Context, Cursor, Function, Inst, Op, Position, Type, TypeAttr, Value};
use crate::pass::{FunctionPass, PassContext};
use crate::transform::utils::dead::remove_unreachable_blocks;

/// How many blocks of nothing but phis may lie between the call and the `ret`.
const MAX_JUMPS: usize = 4;

/// The pass `swpp-tail-recursion`.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct TailRecursion;

impl FunctionPass for TailRecursion {
    fn name(&self) -> &'static str {
        "swpp-tail-recursion"
    }

    fn run(&self, func: &mut Function, cx: &PassContext<'_>) {
        let ctx = cx.ctx;
        let tails: Vec<_> = func.blocks().filter_map(|block| tail_call(ctx, func, block)).collect();
        if tails.is_empty() || !can_loop(ctx, func) {
            return;
        }
        let (header, entry) = (func.entry(), func.add_block());
        func.move_block(entry, None);
        func.set_jump(entry, header);
        let mut phis = Vec::new();
        for position in 0..func.params().len() {
            let phi = func.add_phi(header, func.params()[position]);
            func.replace_uses(Value::arg(position), phi);
            func.set_operand(phi, 0, Value::arg(position));
            phis.push(phi);
        }
        let sum = tails.iter().any(|tail| tail.1.is_some()).then(|| func.add_phi(header, func.return_type()));
        sum.inspect(|&sum| func.set_operand(sum, 0, ctx.zero(func.return_type())));
        for &(call, addition) in &tails {
            cx.applied(func, call, || "the call became a jump".to_owned());
            let mut values = func.operands(call)[1..].to_vec();
            let addend =
                addition.and_then(|add| func.operands(add).iter().copied().find(|&value| value != call.into()));
            let mut c = Cursor::before(func, ctx, call);
            values
                .extend(sum.map(|sum| addend.map_or(sum.into(), |addend| c.binary(BinaryOp::Add, sum.into(), addend))));
            func.set_jump(func.block_of(call), header);
            let slot = func.preds(header).len() - 1;
            phis.iter().chain(&sum).zip(values).for_each(|(&phi, value)| func.set_operand(phi, slot, value));
            for inst in addition.into_iter().chain([call]) {
                func.replace(inst, if func.is_used(inst) { ctx.poison(func.ty(inst)) } else { Value::FALSE });
            }
        }
        remove_unreachable_blocks(func);
        if let Some(sum) = sum {
            for ret in func.all_insts().filter(|&inst| func.op(inst) == Op::Return).collect::<Vec<_>>() {
                let value = func.operand(ret, 0);
                let total = Cursor::new(func, ctx, Position::Before(ret)).binary(BinaryOp::Add, sum.into(), value);
                func.set_operand(ret, 0, total);
            }
        }
        cx.count("calls made jumps", tails.len());
    }
}

fn can_loop(ctx: &Context, func: &Function) -> bool {
    // These attributes speak of one activation, which would now stand for several.
    let is_plain = |position| {
        let attrs = ctx.param_attrs(func.global(), position);
        attrs.typed(TypeAttr::ByVal).is_none() && !attrs.has(Attr::NoAlias) && !attrs.has(Attr::SwiftError)
    };
    let pins_frame = |inst| {
        matches!(func.op(inst), Op::Alloca { .. })
            || func.call(ctx, inst).is_some_and(|call| call.has(Attr::ReturnsTwice))
    };
    let variadic = ctx.signature_types(ctx.function_signature(func.global())).2;
    let replaceable = ctx.symbol(func.global()).linkage.is_interposable();
    !variadic && !replaceable && (0..func.params().len()).all(is_plain) && !func.all_insts().any(pins_frame)
}

/// The call of the function itself that ends `block`, and the addition that follows it, if one does.
fn tail_call(ctx: &Context, func: &Function, mut block: Block) -> Option<(Inst, Option<Inst>)> {
    let last = func.prev_inst(func.terminator(block))?;
    let addition = (func.op(last) == Op::Binary(BinaryOp::Add) && func.ty(last).is_int()).then_some(last);
    let call = if addition.is_some() { func.prev_inst(last)? } else { last };
    let site = func.call(ctx, call).filter(|site| site.direct_callee() == Some(func.global()))?;
    if !site.bundle_operands.is_empty()
        || addition.is_some_and(|add| func.single_use(call).is_none_or(|it| it.user != add))
    {
        return None;
    }
    let mut result = Value::from(last);
    for _ in 0..MAX_JUMPS {
        let terminator = func.terminator(block);
        match func.op(terminator) {
            Op::Return if func.return_type() == Type::VOID || func.operand(terminator, 0) == result => {
                return Some((call, addition));
            }
            Op::Jump => {
                let next = func.succs(block)[0];
                func.first_non_phi(next).filter(|&first| func.op(first).is_terminator())?;
                result =
                    func.phis(next).find(|&phi| func.phi_value(phi, block) == Some(result)).map_or(result, Value::from);
                block = next;
            }
            _ => return None,
        }
    }
    None
}
