//! Puts small allocations whose addresses stay within their function on the stack, where `sroa` can split them.
//!
//! ```text
//! %p = call ptr @malloc(i64 8)              %p = alloca [8 x i8], align 16
//! store i64 %x, ptr %p                =>    store i64 %x, ptr %p
//! call void @show(ptr %p)                   call void @show(ptr %p)
//! call void @free(ptr %p)
//! ```
//!
//! The address may be offset, compared, accessed, freed, and lent to calls that neither keep nor free it. It may pass
//! through no phi, so one run of the allocation is out of reach by the next, and one slot serves them all. An
//! allocation that is gone succeeds. The uses that are followed for each allocation are bounded.

use smallvec::SmallVec;

use crate::analysis::library::{Allocation, HeapCall};
use crate::ir::{Attr, Context, Cursor, Function, FunctionRules, Inst, Intrinsic, Op, Position, TailKind, Type, Use};
use crate::pass::{FunctionPass, PassContext};
use crate::transform::utils::dead::remove_unreachable_blocks;
use crate::transform::utils::edges::invoke_to_call;

/// How many uses of one allocation are followed. Beyond that it stays on the heap.
const MAX_USES: usize = 200;
/// The bytes that the frame may gain, in a function that is known not to recurse and in any other.
const MAX_BYTES: u64 = 1024;
const MAX_RECURSIVE_BYTES: u64 = 128;

/// The pass `heap-to-stack`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct HeapToStack {}

/// The calls that must change with an allocation.
#[derive(Default)]
struct Partners {
    frees: SmallVec<[Inst; 4]>,
    borrowers: SmallVec<[Inst; 4]>,
}

impl FunctionPass for HeapToStack {
    fn name(&self) -> &'static str {
        "heap-to-stack"
    }

    fn run(&self, func: &mut Function, cx: &PassContext<'_>) {
        let ctx = cx.ctx;
        let allocations = find_allocations(cx, func);
        if allocations.is_empty() || !may_gain_slots(cx, func) {
            return;
        }
        let mut room = match func.attrs(ctx).has(Attr::NoRecurse) {
            true => MAX_BYTES,
            false => MAX_RECURSIVE_BYTES,
        };
        let shape = func.revision().cfg;
        for (call, allocation) in allocations {
            let Some(size) = allocation.size.filter(|size| (1..=room).contains(size)) else {
                continue;
            };
            let Some(partners) = find_partners(cx, func, call, &allocation) else {
                continue;
            };
            cx.applied(func, call, || format!("{size} bytes go on the stack"));
            cx.count("allocations moved", 1);
            room -= size;
            move_to_stack(ctx, func, call, &allocation, size, &partners);
        }
        if func.revision().cfg != shape {
            remove_unreachable_blocks(func);
        }
    }
}

/// The allocations of which a slot could take the place, if their uses allow.
fn find_allocations<'a>(cx: &PassContext<'a>, func: &Function) -> Vec<(Inst, Allocation<'a>)> {
    let slot_type = Type::ptr(cx.ctx.layout().alloca_space());
    let mut found = Vec::new();
    for inst in func.calls() {
        if func.ty(inst) == slot_type
            && matches!(
                func.op(inst),
                Op::Call(_, TailKind::None | TailKind::Tail) | Op::Invoke(_)
            )
            && let Some(HeapCall::Allocates(allocation)) = HeapCall::of(cx, func, inst)
            && allocation.size.is_some()
            && allocation
                .align
                .is_some_and(|align| align.bytes() <= MAX_RECURSIVE_BYTES)
            && (allocation.is_zeroed || allocation.is_uninitialized)
        {
            found.push((inst, allocation));
        }
    }
    found
}

/// After a `longjmp` the heap keeps its contents and a slot may not, and a sanitiser must see the heap as written.
fn may_gain_slots(cx: &PassContext<'_>, func: &Function) -> bool {
    let forbidden = FunctionRules::COROUTINE | FunctionRules::SANITIZED;
    !cx.target.has_small_stack() && !func.rules(cx.ctx).intersects(forbidden) && !func.calls_returns_twice(cx.ctx)
}

/// None if the address may outlive the function, or be freed by a call that cannot be removed.
fn find_partners(cx: &PassContext<'_>, func: &Function, object: Inst, allocation: &Allocation<'_>) -> Option<Partners> {
    let mut partners = Partners::default();
    let mut addresses = SmallVec::<[Inst; 8]>::from_elem(object, 1);
    let mut budget = MAX_USES;
    while let Some(address) = addresses.pop() {
        for site in func.uses(address) {
            budget = budget.checked_sub(1)?;
            match func.op(site.user) {
                Op::PtrAdd { .. } if func.ty(site.user).is_ptr() => addresses.push(site.user),
                Op::Load(access) if !access.volatile => {}
                Op::Store(access) if !access.volatile && site.index == 1 => {}
                Op::ICmp(_) => {}
                Op::Call(_, TailKind::MustTail) => return None,
                _ if address == object && frees(cx, func, site, allocation) => partners.frees.push(site.user),
                _ if only_borrows(cx.ctx, func, site) => partners.borrowers.push(site.user),
                _ => return None,
            }
        }
    }
    Some(partners)
}

fn frees(cx: &PassContext<'_>, func: &Function, site: Use, allocation: &Allocation<'_>) -> bool {
    let Some(HeapCall::Frees { family, position }) = HeapCall::of(cx, func, site.user) else {
        return false;
    };
    family == allocation.family && site.index == position + 1 && !func.is_used(site.user)
}

fn only_borrows(ctx: &Context, func: &Function, site: Use) -> bool {
    let Some(call) = func.call(ctx, site.user) else {
        return false;
    };
    let Some(position) = site.index.checked_sub(1).filter(|&position| position < call.args.len()) else {
        return false;
    };
    let is_understood = call.intrinsic.is_some_and(Intrinsic::is_memory_transfer_or_set)
        || call.intrinsic.is_none() && call.has(Attr::NoFree);
    is_understood && call.no_capture(position) && !call.is_volatile()
}

fn move_to_stack(
    ctx: &Context,
    func: &mut Function,
    call: Inst,
    allocation: &Allocation<'_>,
    size: u64,
    partners: &Partners,
) {
    let align = allocation.align.unwrap_or_default();
    let mut frame = Cursor::new(func, ctx, Position::Start(func.entry()));
    frame.location = None;
    let slot = frame.alloca(ctx.array_type(Type::I8, size), align);

    let call = as_plain_call(ctx, func, call);
    let mut cursor = Cursor::before(func, ctx, call);
    cursor.intrinsic(Intrinsic::LifetimeStart, Type::VOID, &[slot]);
    if allocation.is_zeroed {
        let size = ctx.int(ctx.index_type(cursor.type_of(slot)), size.into());
        cursor.memory_intrinsic(Intrinsic::MemSet, (slot, align), (ctx.int(Type::I8, 0), align), size);
    }
    func.replace(call, slot);

    for &free in &partners.frees {
        let free = as_plain_call(ctx, func, free);
        Cursor::before(func, ctx, free).intrinsic(Intrinsic::LifetimeEnd, Type::VOID, &[slot]);
        func.erase(free);
    }
    // `tail` promises that the callee touches none of the caller's slots.
    for &borrower in &partners.borrowers {
        if let Op::Call(signature, TailKind::Tail) = func.op(borrower) {
            func.set_op(borrower, Op::Call(signature, TailKind::None));
        }
    }
}

fn as_plain_call(ctx: &Context, func: &mut Function, inst: Inst) -> Inst {
    match func.op(inst) {
        Op::Invoke(_) => invoke_to_call(ctx, func, inst),
        _ => inst,
    }
}
