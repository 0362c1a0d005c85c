//! What the vectorisers share: which scalars fit in lanes, and the vector form of a scalar operation.

use smallvec::SmallVec;

use crate::ir::{Context, Cursor, Flags, Function, Inst, Intrinsic, MdKind, MdSet, Op, Type, Value};

/// The type of what an instruction gives, or stores.
pub fn lane_type(ctx: &Context, func: &Function, inst: Inst) -> Type {
    func.accessed_type(ctx, inst).unwrap_or(func.ty(inst))
}

/// The bytes of a lane of this type, if vectors of it lie in memory as arrays do.
pub fn lane_bytes(ty: Type) -> Option<u32> {
    match ty {
        Type::I8 => Some(1),
        Type::I16 => Some(2),
        Type::I32 | Type::F32 => Some(4),
        Type::I64 | Type::F64 => Some(8),
        _ => None,
    }
}

/// The bytes of the widest lanes that the vector form of an operation reads or gives. None if a type has no vectors.
pub fn widest_lane(ctx: &Context, func: &Function, inst: Inst) -> Option<u32> {
    let types = lane_operands(ctx, func, inst)
        .iter()
        .map(|&operand| func.type_of(ctx, operand));
    let bytes = |ty| if ty == Type::I1 { Some(1) } else { lane_bytes(ty) };
    types
        .chain([func.ty(inst)])
        .try_fold(1, |widest, ty| Some(bytes(ty)?.max(widest)))
}

/// The operands of an operation that become vectors: not a callee, nor an argument that must be constant.
pub fn lane_operands<'f>(ctx: &Context, func: &'f Function, inst: Inst) -> &'f [Value] {
    let operands = func.operands(inst);
    let end = |known: Intrinsic| known.immediate_args().first().map_or(operands.len(), |first| first + 1);
    func.intrinsic(ctx, inst)
        .map_or(operands, |known| &operands[1..end(known)])
}

/// The attachments for one access that stands for `accesses`: the type's tag, if they are stores that all have the
/// same. A load gets none, since one lane of another type would make all its lanes poison.
pub fn common_tag(ctx: &Context, func: &Function, accesses: impl Iterator<Item = Inst>) -> MdSet {
    let is_store = |access| matches!(func.op(access), Op::Store(_));
    let tags = accesses.map(|access| func.attachment(ctx, access, MdKind::Tbaa).filter(|_| is_store(access)));
    ctx.md_set_with(
        MdSet::EMPTY,
        MdKind::Tbaa,
        tags.reduce(|a, b| a.filter(|_| a == b)).flatten(),
    )
}

/// Inserts the operation of `scalar` with `vectors` in place of its [lane operands](lane_operands).
pub fn lane_wise(cursor: &mut Cursor<'_>, scalar: Inst, flags: Flags, vectors: &[Value]) -> Value {
    let (ctx, func) = (cursor.ctx, &*cursor.func);
    let ty = ctx.with_scalar_type(cursor.type_of(vectors[0]), func.ty(scalar));
    let Some(known) = func.intrinsic(ctx, scalar) else {
        return cursor.insert(func.op(scalar), flags, ty, vectors).into();
    };
    let fixed = &func.operands(scalar)[1 + vectors.len()..];
    let args: SmallVec<[Value; 3]> = vectors.iter().chain(fixed).copied().collect();
    let call = cursor.intrinsic(known, ty, &args);
    cursor.func.set_flags(call, flags);
    call.into()
}
