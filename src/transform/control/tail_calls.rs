//! `tail-calls`: marks calls that a back end may turn into jumps, and turns a function's tail calls of itself into
//! a loop.
//!
//! ```text
//! define i32 @sum(i32 %n) {               top:
//!   ..                                      %n = phi i32 [ %first, %entry ], [ %m, %more ]
//!   %r = call i32 @sum(i32 %m)      =>      %acc = phi i32 [ 0, %entry ], [ %s, %more ]
//!   %s = add i32 %r, %n                     ..
//!   ret i32 %s                              %s = add i32 %acc, %n
//!                                           br label %top
//! ```
//!
//! A call is a tail call if the function returns straight after it, and no stack slot's address can have got out
//! before it. Where one associative and commutative operation stands between a recursive call and the return, the
//! loop accumulates its other operands instead. The time is linear.

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use crate::analysis::alias::visit_exposures;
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
    combiner: Option<Combiner>,
}

/// An associative and commutative operation between a call and the return.
#[derive(Clone, Copy)]
struct Combiner {
    op: BinaryOp,
    inst: Inst,
}

/// The phi in which the loop gathers the other operands of the combiners.
#[derive(Clone, Copy)]
struct Accumulator {
    op: BinaryOp,
    phi: Inst,
}

/// What a function returns.
enum Returned {
    Void,
    Value(Value),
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
        let Some(escapes) = escapes_of_frame(ctx, func) else {
            return;
        };
        // A tail call promises that its callee leaves the caller's frame alone.
        let exposed = reachable_from(func, escapes);
        calls.retain(|tail| !exposed[func.block_of(tail.call).index()]);
        let mut recursive = Vec::new();
        // There is one accumulator, so the first recursive call with a combiner chooses the operation for all.
        let mut operation = None;
        for tail in calls {
            let Op::Call(signature, _) = func.op(tail.call) else {
                continue;
            };
            let fits_accumulator = match (tail.combiner, operation) {
                (Some(combiner), Some(op)) => combiner.op == op,
                _ => true,
            };
            if fits_accumulator && is_plain_recursion(ctx, func, tail.call) {
                if let Some(combiner) = tail.combiner {
                    operation = Some(combiner.op);
                }
                recursive.push(tail);
            } else if tail.combiner.is_none() {
                func.set_op(tail.call, Op::Call(signature, TailKind::Tail));
            }
        }
        if !recursive.is_empty() {
            cx.count("recursive calls removed", recursive.len());
            make_loop(ctx, func, &recursive, operation);
        }
    }
}

/// Whether `inst` may stand between a tail call and the end of its block.
fn may_follow_tail_call(ctx: &Context, func: &Function, inst: Inst) -> bool {
    match func.op(inst) {
        Op::Binary(op) => !op.is_division(),
        op => op.is_pure() || func.intrinsic(ctx, inst) == Some(Intrinsic::LifetimeEnd),
    }
}

/// What the function returns once control leaves `block`, if it does nothing else first.
fn returned_after(ctx: &Context, func: &Function, mut block: Block) -> Option<Returned> {
    let mut path = SmallVec::<[Block; MAX_HOPS]>::new();
    while func.op(func.terminator(block)) != Op::Return {
        if func.op(func.terminator(block)) != Op::Jump || path.len() == MAX_HOPS {
            return None;
        }
        let next = *func.succs(block).first()?;
        if !does_nothing(ctx, func, next) {
            return None;
        }
        path.push(block);
        block = next;
    }
    let Some(mut result) = func.operands(func.terminator(block)).first().copied() else {
        return Some(Returned::Void);
    };
    // Follow the result back through the phis on the way.
    for &pred in path.iter().rev() {
        if let Some(phi) = result.as_inst()
            && func.block_of(phi) == block
        {
            result = func.phi_value(phi, pred)?;
        }
        block = pred;
    }
    Some(Returned::Value(result))
}

/// Whether a block is short, and holds only phis, ends of lifetimes and its terminator.
fn does_nothing(ctx: &Context, func: &Function, block: Block) -> bool {
    let is_idle = |inst| func.op(inst).is_terminator() || func.intrinsic(ctx, inst) == Some(Intrinsic::LifetimeEnd);
    func.body(block)
        .enumerate()
        .all(|(count, inst)| count < MAX_DISTANCE && is_idle(inst))
}

/// The call that ends `block`, if the function returns nothing, its result, or one operation on its result.
fn tail_call(ctx: &Context, func: &Function, block: Block) -> Option<TailCall> {
    if !matches!(func.op(func.terminator(block)), Op::Return | Op::Jump) {
        return None;
    }
    let call = func
        .insts_rev(block)
        .skip(1)
        .take(MAX_DISTANCE)
        .find(|&inst| !may_follow_tail_call(ctx, func, inst))?;
    let Op::Call(_, TailKind::None | TailKind::Tail) = func.op(call) else {
        return None;
    };
    let site = func.call(ctx, call)?;
    if site.intrinsic.is_some_and(|known| !known.is_memory_transfer_or_set()) || !site.site.bundles.is_empty() {
        return None;
    }
    let result = match returned_after(ctx, func, block)? {
        Returned::Value(result) if result != call.into() => result,
        Returned::Value(_) | Returned::Void => return Some(TailCall { call, combiner: None }),
    };
    let user = func.single_use(call)?.user;
    let Op::Binary(op) = func.op(user) else { return None };
    if result != user.into() || !op.is_commutative() || !func.ty(call).is_int() {
        return None;
    }
    let combiner = Some(Combiner { op, inst: user });
    Some(TailCall { call, combiner })
}

/// The blocks in which an address in the frame is stored or passed on. Even a call that does not capture it counts, as
/// that call may be the tail call. None if the frame must outlive every call, as with `setjmp` or a dynamic slot.
fn escapes_of_frame(ctx: &Context, func: &Function) -> Option<Vec<Block>> {
    let lies_in_frame = |&position: &usize| {
        let attrs = ctx.param_attrs(func.global(), position);
        [TypeAttr::ByVal, TypeAttr::InAlloca, TypeAttr::Preallocated]
            .into_iter()
            .any(|kind| attrs.typed(kind).is_some())
    };
    let mut addresses: Vec<Value> = (0..func.params().len()).filter(lies_in_frame).map(Value::arg).collect();
    let mut escapes = Vec::new();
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
                Some(call) if call.intrinsic == Some(Intrinsic::VaStart) => escapes.push(func.block_of(inst)),
                _ => {}
            },
        }
    }
    let mut note = |inst: Inst, _| {
        if !func.intrinsic(ctx, inst).is_some_and(Intrinsic::is_lifetime_marker) {
            escapes.push(func.block_of(inst));
        }
        true
    };
    for address in addresses {
        if !visit_exposures(ctx, func, address, &mut note) {
            return None;
        }
    }
    Some(escapes)
}

/// For each block, whether it is one of `pending` or may run after one.
fn reachable_from(func: &Function, mut pending: Vec<Block>) -> Vec<bool> {
    let mut reached = vec![false; func.block_capacity()];
    while let Some(block) = pending.pop() {
        if !reached[block.index()] {
            reached[block.index()] = true;
            pending.extend(func.succs(block));
        }
    }
    reached
}

/// Whether `inst` calls the function itself, in such a way that a jump to its start can replace the call.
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

/// Replaces recursive calls by jumps to the old entry block. `operation` is that of their combiners, if any has one.
fn make_loop(ctx: &Context, func: &mut Function, calls: &[TailCall], operation: Option<BinaryOp>) {
    let header = func.entry();
    add_preheader(func, header);
    let params = add_param_phis(func, header);
    update_debug_records(func, &params);
    let accumulator = operation.map(|op| add_accumulator(ctx, func, header, op));
    for &TailCall { call, combiner } in calls {
        let from = func.block_of(call);
        func.set_jump(from, header);
        let (_, edge) = func.edge_target(Edge { from, index: 0 });
        for (position, &phi) in params.iter().enumerate() {
            func.set_operand(phi, edge, func.operand(call, position + 1));
        }
        if let Some(Accumulator { phi, .. }) = accumulator {
            // The combiner stays, and takes the accumulator in place of the call's result.
            if let Some(combiner) = combiner {
                // The operands are now combined in another order, in which the flags may not hold.
                func.set_flags(combiner.inst, Flags::empty());
                func.set_operand(phi, edge, combiner.inst.into());
                func.replace_uses(call, phi);
            } else {
                func.set_operand(phi, edge, phi.into());
            }
        }
        if func.is_used(call) {
            func.replace_uses(call, ctx.poison(func.ty(call)));
        }
        func.erase(call);
    }
    remove_unreachable_blocks(func);
    if let Some(Accumulator { op, phi }) = accumulator {
        for exit in returns(func).collect::<Vec<_>>() {
            let result = func.operand(exit, 0);
            let combined = Cursor::before(func, ctx, exit).binary(op, phi.into(), result);
            func.set_operand(exit, 0, combined);
        }
    }
}

/// Puts a new entry block before `header`, and moves the stack slots there so that they are allocated once.
fn add_preheader(func: &mut Function, header: Block) {
    let entry = func.add_block();
    func.move_block(entry, None);
    func.set_jump(entry, header);
    let is_slot = |&inst: &Inst| matches!(func.op(inst), Op::Alloca { .. });
    let slots: Vec<Inst> = func.insts(header).filter(is_slot).collect();
    for slot in slots {
        func.move_to(slot, Position::End(entry));
    }
}

/// Replaces each parameter by a phi that starts as it, and gives those phis.
fn add_param_phis(func: &mut Function, header: Block) -> Vec<Inst> {
    let mut phis = Vec::new();
    for position in 0..func.params().len() {
        let arg = Value::arg(position);
        let phi = func.add_phi(header, func.params()[position]);
        func.replace_uses(arg, phi);
        func.set_operand(phi, 0, arg);
        phis.push(phi);
    }
    phis
}

/// Adds a phi that starts as the identity of `op`.
fn add_accumulator(ctx: &Context, func: &mut Function, header: Block, op: BinaryOp) -> Accumulator {
    let phi = func.add_phi(header, func.return_type());
    let identity = match op {
        BinaryOp::Mul => 1,
        BinaryOp::And => -1,
        _ => 0,
    };
    func.set_operand(phi, 0, ctx.int(func.return_type(), identity));
    Accumulator { op, phi }
}

/// Makes the debug records that speak of a parameter speak of its value in this iteration.
fn update_debug_records(func: &mut Function, params: &[Inst]) {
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
