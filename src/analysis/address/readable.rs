//! Where memory can be read without a fault, although the program does not read it there.
//!
//! A slot or a global can be read wherever its address exists. What `dereferenceable` and `!dereferenceable` promise
//! holds at one place, on entry or where their instruction runs, and from there until something may free the memory.

use smallvec::SmallVec;

use super::object::attached_number;
use super::{MAX_STEPS, known_alignment, step};
use crate::ir::{
    Align, Attr, Attributes, Block, Context, Function, Inst, Linkage, MdKind, Op, Position, TypeAttr, Value, ValueKind,
};

/// The instructions that are passed on the way back to a promise. With more, it is not relied on.
const MAX_INSTS: usize = 400;
/// The blocks that are entered on the way.
const MAX_BLOCKS: usize = 48;

/// The instructions that are passed on the way back to an earlier access.
const MAX_SINCE_ACCESS: usize = 16;

/// What the origin of a pointer promises.
#[derive(Clone, Copy, Default)]
struct Promise {
    bytes: u64,
    /// Whether nothing can free the bytes while the function runs.
    lasts: bool,
}

/// How many bytes from `pointer` on can be read wherever the pointer exists.
pub fn dereferenceable_bytes(ctx: &Context, func: &Function, pointer: Value) -> u64 {
    let (_, promise) = promise_for(ctx, func, pointer);
    if promise.lasts { promise.bytes } else { 0 }
}

/// How many bytes from `pointer` on can be read at `at`. The offsets that lead to the pointer may be added later.
pub fn dereferenceable_bytes_at(ctx: &Context, func: &Function, pointer: Value, at: Position) -> u64 {
    let (base, promise) = promise_for(ctx, func, pointer);
    let holds = promise.bytes > 0 && (promise.lasts || is_unfreed(ctx, func, base, at));
    if holds { promise.bytes } else { 0 }
}

/// Whether a load of `size` bytes with this alignment is defined wherever `pointer` exists.
pub fn is_dereferenceable(ctx: &Context, func: &Function, pointer: Value, size: u64, align: Align) -> bool {
    dereferenceable_bytes(ctx, func, pointer) >= size.max(1) && known_alignment(ctx, func, pointer) >= align
}

/// Whether a load of `size` bytes with this alignment is defined at `at`.
pub fn is_dereferenceable_at(
    ctx: &Context,
    func: &Function,
    pointer: Value,
    size: u64,
    align: Align,
    at: Position,
) -> bool {
    let (base, promise) = promise_for(ctx, func, pointer);
    promise.bytes >= size.max(1)
        && known_alignment(ctx, func, pointer) >= align
        && (promise.lasts || is_unfreed(ctx, func, base, at))
}

/// Whether the block of `at` has just accessed as many bytes at `pointer`, with this alignment and with nothing since
/// that may free them. A load of them is then defined before `at`.
pub fn is_accessed_before(ctx: &Context, func: &Function, pointer: Value, size: u64, align: Align, at: Inst) -> bool {
    let covers = |inst: Inst| {
        let accessed_size = func.accessed_type(ctx, inst).and_then(|ty| ctx.store_size(ty));
        func.accessed_address(inst) == Some(pointer)
            && func
                .op(inst)
                .access()
                .is_some_and(|access| access.is_plain() && access.align >= align)
            && accessed_size >= Some(size)
    };
    let earlier = std::iter::successors(func.prev_inst(at), |&inst| func.prev_inst(inst));
    let mut unfreed = earlier
        .take(MAX_SINCE_ACCESS)
        .take_while(|&inst| !func.may_free(ctx, inst));
    func.rules(ctx).allow_extra_loads() && unfreed.any(covers)
}

/// The pointer that `pointer` lies a constant distance above, and what is left of its promise from there on.
fn promise_for(ctx: &Context, func: &Function, pointer: Value) -> (Value, Promise) {
    let nothing = (pointer, Promise::default());
    let mut base = pointer;
    let mut offset = 0i64;
    for _ in 0..MAX_STEPS {
        let Some(step) = step(ctx, func, base) else { break };
        let Some(index) = ctx.as_int(step.index) else { break };
        let bytes = i64::try_from(index.signed())
            .ok()
            .and_then(|index| index.checked_mul(step.scale));
        // A step down may start from an address beyond the object, which its flags would make poison.
        let bytes = bytes.filter(|&bytes| bytes >= 0 || step.flags.is_empty());
        let Some(sum) = bytes.and_then(|bytes| offset.checked_add(bytes)) else {
            return nothing;
        };
        base = step.base;
        offset = sum;
    }
    let promise = promise_of(ctx, func, base);
    match u64::try_from(offset) {
        Ok(offset) if promise.bytes > offset && func.rules(ctx).allow_extra_loads() => {
            let bytes = promise.bytes - offset;
            (base, Promise { bytes, ..promise })
        }
        _ => nothing,
    }
}

fn promise_of(ctx: &Context, func: &Function, base: Value) -> Promise {
    let (bytes, lasts) = match base.kind() {
        ValueKind::Inst(inst) => match func.op(inst) {
            Op::Alloca { .. } => (func.slot_size(ctx, inst), func.block_of(inst) == func.entry()),
            Op::Load(_) => (attached_number(ctx, func, base, MdKind::Dereferenceable), false),
            _ => {
                let attrs = func.call(ctx, inst).into_iter().flat_map(|call| call.ret_attrs());
                (attrs.map(|attrs| attributed_bytes(ctx, attrs)).max(), false)
            }
        },
        ValueKind::Arg(position) => {
            let attrs = ctx.param_attrs(func.global(), position);
            let lasts = pointee_bytes(ctx, attrs).is_some() || frees_nothing(func.attrs(ctx));
            (Some(attributed_bytes(ctx, attrs)), lasts)
        }
        ValueKind::Global(global) => {
            let symbol = ctx.symbol(global);
            let variable = symbol.as_variable().filter(|_| symbol.linkage != Linkage::ExternWeak);
            (variable.and_then(|variable| ctx.store_size(variable.ty)), true)
        }
        ValueKind::Constant => (None, false),
    };
    Promise {
        bytes: bytes.unwrap_or(0),
        lasts,
    }
}

fn frees_nothing(function: &Attributes) -> bool {
    function.has(Attr::NoFree) && function.has(Attr::NoSync) || !function.memory().overall().writes()
}

/// The size of an argument that the caller keeps in memory for the whole call.
fn pointee_bytes(ctx: &Context, attrs: &Attributes) -> Option<u64> {
    let kinds = [TypeAttr::ByVal, TypeAttr::StructRet, TypeAttr::ByRef];
    ctx.store_size(kinds.into_iter().find_map(|kind| attrs.typed(kind))?)
}

fn attributed_bytes(ctx: &Context, attrs: &Attributes) -> u64 {
    let is_non_null = attrs.has(Attr::NonNull) && attrs.has(Attr::NoUndef);
    let unless_null = if is_non_null {
        attrs.dereferenceable_or_null()
    } else {
        0
    };
    attrs
        .dereferenceable()
        .max(unless_null)
        .max(pointee_bytes(ctx, attrs).unwrap_or(0))
}

/// Whether every path to `at` passes the place where `base` gets its promise, and nothing that may free after that.
fn is_unfreed(ctx: &Context, func: &Function, base: Value, at: Position) -> bool {
    let Some(next) = func.inst_at(at) else {
        return false;
    };
    let origin = base.as_inst();
    let mut entered = SmallVec::<[Block; 16]>::new();
    let mut pending: SmallVec<[(Block, Option<Inst>); 8]> =
        smallvec::smallvec![(func.block_of(next), func.prev_inst(next))];
    let mut passed = 0;
    'paths: while let Some((block, last)) = pending.pop() {
        for inst in std::iter::successors(last, |&inst| func.prev_inst(inst)) {
            if Some(inst) == origin {
                continue 'paths;
            }
            passed += 1;
            if passed > MAX_INSTS || func.may_free(ctx, inst) {
                return false;
            }
        }
        let preds = func.preds(block);
        if preds.is_empty() && origin.is_some() || entered.len() + preds.len() > MAX_BLOCKS {
            return false;
        }
        for &pred in preds {
            if !entered.contains(&pred) {
                entered.push(pred);
                pending.push((pred, func.insts_rev(pred).next()));
            }
        }
    }
    true
}
