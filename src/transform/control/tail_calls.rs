//! Marks calls that a back end may turn into jumps, and turns a function's tail calls of itself into a loop.
//!
//! ```text
//! define i32 @sum(i32 %n) {               top:
//!   ..                                      %n = phi i32 [ %first, %entry ], [ %m, %more ]
//!   %r = call i32 @sum(i32 %m)      =>      %total = phi i32 [ 0, %entry ], [ %s, %more ]
//!   %s = add i32 %r, %n                     ..
//!   ret i32 %s                              %s = add i32 %total, %n
//!                                           br label %top
//! ```
//!
//! A call is a tail call if the function returns straight after it, and no stack slot's address can have got out
//! before it. Where one associative and commutative operation stands between a recursive call and the return, the
//! loop accumulates its other operands instead. The time is linear.

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use crate::ir::{
    Attr, Attribute, BinaryOp, Block, Context, Cursor, Edge, Flags, Function, FunctionRules, Inst, Intrinsic, Op,
    Position, TailKind, TypeAttr, Value,
};
use crate::pass::{FunctionPass, PassContext};
use crate::transform::utils::dead::remove_unreachable_blocks;
use crate::transform::utils::edges::returns;

/// How many instructions may stand between a tail call and the end of its block.
const MAX_DISTANCE: usize = 16;
/// How many blocks that only pass a result on may stand between a tail call and the return.
const MAX_HOPS: usize = 3;

/// The pass `tail-calls`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct TailCalls {}

#[derive(Clone, Copy)]
struct TailCall {
    call: Inst,
    /// The operation on the call's result that gives the function's.
    combiner: Option<(BinaryOp, Inst)>,
}

impl FunctionPass for TailCalls {
    fn name(&self) -> &'static str {
        "tail-calls"
    }

    fn run(&self, func: &mut Function, cx: &PassContext<'_>) {
        let ctx = cx.ctx;
        let mut calls: Vec<TailCall> = func.blocks().filter_map(|block| tail_call(ctx, func, block)).collect();
        // A hook must run at each entry and exit, and a coroutine's frame is not on the stack yet.
        let keeps_frame = func
            .rules(ctx)
            .intersects(FunctionRules::HOOKED | FunctionRules::COROUTINE);
        if calls.is_empty() || keeps_frame || func.attrs(ctx).pair("disable-tail-calls") == Some("true") {
            return;
        }
        let Some(exposed) = blocks_after_escape(ctx, func) else {
            return;
        };
        calls.retain(|tail| !exposed[func.block_of(tail.call).index()]);
        let (mut own, mut operation) = (Vec::new(), None);
        for tail in calls {
            let Op::Call(signature, _) = func.op(tail.call) else {
                continue;
            };
            let combines_alike = |(op, _)| *operation.get_or_insert(op) == op;
            if is_plain_recursion(ctx, func, tail.call) && tail.combiner.is_none_or(combines_alike) {
                own.push(tail);
            } else if tail.combiner.is_none() {
                func.set_op(tail.call, Op::Call(signature, TailKind::Tail));
            }
        }
        if !own.is_empty() {
            cx.count("recursive calls removed", own.len());
            make_loop(ctx, func, &own, operation);
        }
    }
}

fn is_passable(ctx: &Context, func: &Function, inst: Inst) -> bool {
    match func.op(inst) {
        Op::Binary(op) => !op.is_division(),
        op => op.is_pure() || func.intrinsic(ctx, inst) == Some(Intrinsic::LifetimeEnd),
    }
}

/// What the function returns once control leaves `block`, if it does nothing else first.
fn returned_after(ctx: &Context, func: &Function, mut block: Block) -> Option<Option<Value>> {
    let mut path = SmallVec::<[Block; MAX_HOPS]>::new();
    while func.op(func.terminator(block)) != Op::Return {
        let next = *func
            .succs(block)
            .first()
            .filter(|_| func.op(func.terminator(block)) == Op::Jump)?;
        let is_idle = |inst| func.op(inst).is_terminator() || func.intrinsic(ctx, inst) == Some(Intrinsic::LifetimeEnd);
        if path.len() == MAX_HOPS
            || !func
                .body(next)
                .enumerate()
                .all(|(count, inst)| count < MAX_DISTANCE && is_idle(inst))
        {
            return None;
        }
        path.push(std::mem::replace(&mut block, next));
    }
    let mut result = func.operands(func.terminator(block)).first().copied();
    // Follow the result back through the phis on the way.
    for &pred in path.iter().rev() {
        if let Some(phi) = result
            .and_then(Value::as_inst)
            .filter(|&inst| func.block_of(inst) == block)
        {
            result = Some(func.phi_value(phi, pred)?);
        }
        block = pred;
    }
    Some(result)
}

fn tail_call(ctx: &Context, func: &Function, block: Block) -> Option<TailCall> {
    if !matches!(func.op(func.terminator(block)), Op::Return | Op::Jump) {
        return None;
    }
    let call = func
        .insts_rev(block)
        .skip(1)
        .take(MAX_DISTANCE)
        .find(|&inst| !is_passable(ctx, func, inst))?;
    let Op::Call(_, TailKind::None | TailKind::Tail) = func.op(call) else {
        return None;
    };
    let site = func.call(ctx, call)?;
    if site.intrinsic.is_some_and(|known| !known.is_memory_transfer_or_set()) || !site.site.bundles.is_empty() {
        return None;
    }
    let Some(result) = returned_after(ctx, func, block)?.filter(|&result| result != call.into()) else {
        return Some(TailCall { call, combiner: None });
    };
    let combiner = func
        .single_use(call)
        .map(|site| site.user)
        .filter(|&user| result == user.into())?;
    let Op::Binary(op) = func.op(combiner) else { return None };
    (op.is_commutative() && func.ty(call).is_int()).then_some(TailCall {
        call,
        combiner: Some((op, combiner)),
    })
}

/// For each block, whether a callee might be able to reach a slot by its end. None if no call is a tail call.
fn blocks_after_escape(ctx: &Context, func: &Function) -> Option<Vec<bool>> {
    let is_copy = |&position: &usize| {
        let attrs = ctx.param_attrs(func.global(), position);
        [TypeAttr::ByVal, TypeAttr::InAlloca, TypeAttr::Preallocated]
            .into_iter()
            .any(|kind| attrs.typed(kind).is_some())
    };
    let mut addresses: Vec<Value> = (0..func.params().len()).filter(is_copy).map(Value::arg).collect();
    let mut pending = Vec::new();
    for inst in func.insts_unordered() {
        match func.op(inst) {
            Op::Alloca { .. } if func.block_of(inst) == func.entry() && func.operand(inst, 0).is_constant() => {
                addresses.push(inst.into())
            }
            Op::Alloca { .. } | Op::Opaque(_) => return None,
            Op::Call(_, TailKind::MustTail) => return None,
            _ => match func.call(ctx, inst) {
                Some(call) if call.has(Attr::ReturnsTwice) => return None,
                // The list points into the frame, wherever it is kept.
                Some(call) if call.intrinsic == Some(Intrinsic::VaStart) => pending.push(func.block_of(inst)),
                _ => {}
            },
        }
    }
    while let Some(address) = addresses.pop() {
        for site in func.uses(address) {
            match func.op(site.user) {
                Op::Load(_) => {}
                Op::Store(_) if site.index == 1 => {}
                Op::PtrAdd { .. } => addresses.push(site.user.into()),
                _ if func
                    .intrinsic(ctx, site.user)
                    .is_some_and(Intrinsic::is_lifetime_marker) => {}
                _ => pending.push(func.block_of(site.user)),
            }
        }
    }
    let mut exposed = vec![false; func.block_capacity()];
    while let Some(block) = pending.pop() {
        if !std::mem::replace(&mut exposed[block.index()], true) {
            pending.extend(func.succs(block));
        }
    }
    Some(exposed)
}

fn is_plain_recursion(ctx: &Context, func: &Function, inst: Inst) -> bool {
    let is_special = |position| {
        ctx.param_attrs(func.global(), position).list().iter().any(|attribute| {
            matches!(attribute, Attribute::Typed(kind, _) if *kind != TypeAttr::StructRet)
                || *attribute == Attr::SwiftError.into()
        })
    };
    let (_, _, is_variadic) = ctx.signature_types(ctx.function_signature(func.global()));
    func.call(ctx, inst)
        .is_some_and(|call| call.direct_callee() == Some(func.global()) && !call.has(Attr::Convergent))
        && !ctx.symbol(func.global()).is_interposable()
        && !is_variadic
        && !(0..func.params().len()).any(is_special)
}

fn make_loop(ctx: &Context, func: &mut Function, calls: &[TailCall], operation: Option<BinaryOp>) {
    let (top, entry) = (func.entry(), func.add_block());
    func.move_block(entry, None);
    func.set_jump(entry, top);
    for slot in func
        .insts(top)
        .filter(|&inst| matches!(func.op(inst), Op::Alloca { .. }))
        .collect::<Vec<_>>()
    {
        func.move_to(slot, Position::End(entry));
    }
    let mut params = Vec::new();
    for position in 0..func.params().len() {
        let (arg, phi) = (Value::arg(position), func.add_phi(top, func.params()[position]));
        func.replace_uses(arg, phi);
        func.set_operand(phi, 0, arg);
        params.push(phi);
    }
    follow_params(func, &params);
    let total = operation.map(|op| {
        let phi = func.add_phi(top, func.return_type());
        let neutral = match op {
            BinaryOp::Mul => 1,
            BinaryOp::And => -1,
            _ => 0,
        };
        func.set_operand(phi, 0, ctx.int(func.return_type(), neutral));
        (op, phi)
    });
    for &TailCall { call, combiner } in calls {
        let from = func.block_of(call);
        func.set_jump(from, top);
        let (_, edge) = func.edge_target(Edge { from, index: 0 });
        for (position, &phi) in params.iter().enumerate() {
            func.set_operand(phi, edge, func.operand(call, position + 1));
        }
        match (total, combiner) {
            (Some((_, phi)), Some((_, combiner))) => {
                func.set_flags(combiner, Flags::empty());
                func.set_operand(phi, edge, combiner.into());
                func.replace_uses(call, phi);
            }
            (Some((_, phi)), None) => func.set_operand(phi, edge, phi.into()),
            _ => {}
        }
        if func.is_used(call) {
            func.replace_uses(call, ctx.poison(func.ty(call)));
        }
        func.erase(call);
    }
    remove_unreachable_blocks(func);
    if let Some((op, phi)) = total {
        for exit in returns(func).collect::<Vec<_>>() {
            let result = func.operand(exit, 0);
            let combined = Cursor::before(func, ctx, exit).binary(op, phi.into(), result);
            func.set_operand(exit, 0, combined);
        }
    }
}

/// Makes the debug records that speak of a parameter speak of its value in this iteration.
fn follow_params(func: &mut Function, params: &[Inst]) {
    if !func.has_debug_records() {
        return;
    }
    let records = func.all_insts().flat_map(|inst| func.debug_records(inst));
    for id in records.map(|(id, _)| id).collect::<Vec<_>>() {
        if let Some(record) = func.debug_record_mut(id) {
            record.map_values(|value| value.as_arg().map_or(value, |position| params[position].into()));
        }
    }
}
