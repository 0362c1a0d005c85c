//! The bytes that an instruction accesses.

use crate::ir::{Call, Context, Function, Inst, MdKind, MdSet, Op, Value};

/// How far a location reaches from its pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Extent {
    /// Exactly this many bytes.
    Bytes(u64),
    /// Any number of bytes from the pointer on.
    After,
    /// Any bytes of the pointer's object, before it or after.
    Anywhere,
}

impl Extent {
    /// The exact size.
    pub fn bytes(self) -> Option<u64> {
        if let Self::Bytes(bytes) = self {
            Some(bytes)
        } else {
            None
        }
    }
}

/// A range of bytes, with what the access to it promises.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Location {
    /// Where it starts.
    pub pointer: Value,
    /// How far it reaches.
    pub extent: Extent,
    /// The attachments of the access, of which `!tbaa`, `!alias.scope`, `!noalias` and `!invariant.load` count.
    pub tags: MdSet,
}

impl Location {
    /// `bytes` bytes at `pointer`.
    pub fn new(pointer: Value, bytes: u64) -> Self {
        Self {
            pointer,
            extent: Extent::Bytes(bytes),
            tags: MdSet::EMPTY,
        }
    }

    /// All of the object that `pointer` points into.
    pub fn anywhere(pointer: Value) -> Self {
        Self {
            pointer,
            extent: Extent::Anywhere,
            tags: MdSet::EMPTY,
        }
    }

    /// The same bytes, with nothing promised of their type.
    #[must_use]
    pub fn untyped(self, ctx: &Context) -> Self {
        Self {
            tags: ctx.md_set_with(self.tags, MdKind::Tbaa, None),
            ..self
        }
    }

    /// What a load, store, `atomicrmw` or `cmpxchg` accesses.
    #[inline]
    pub fn of(ctx: &Context, func: &Function, inst: Inst) -> Option<Self> {
        let (pointer, ty) = match (func.op(inst), func.operands(inst)) {
            (Op::Load(_), &[pointer]) => (pointer, func.ty(inst)),
            (Op::Store(_), &[value, pointer]) | (Op::AtomicRmw(..) | Op::CmpXchg { .. }, &[pointer, value, ..]) => {
                (pointer, func.type_of(ctx, value))
            }
            _ => return None,
        };
        Some(Self {
            pointer,
            extent: ctx.store_size(ty).map_or(Extent::After, Extent::Bytes),
            tags: func.metadata(inst),
        })
    }

    /// What a store, `memset`, `memcpy` or `memmove` writes.
    pub fn written_by(ctx: &Context, func: &Function, inst: Inst) -> Option<Self> {
        if let Op::Store(_) = func.op(inst) {
            return Self::of(ctx, func, inst);
        }
        func.intrinsic(ctx, inst)
            .filter(|intrinsic| intrinsic.is_memory_transfer_or_set())?;
        Self::of_argument(ctx, func, inst, 0)
    }

    /// What a call can access through one pointer argument: exactly known for the memory intrinsics and for `byval`.
    pub fn of_argument(ctx: &Context, func: &Function, inst: Inst, position: usize) -> Option<Self> {
        let call = func.call(ctx, inst)?;
        let pointer = *call
            .args
            .get(position)
            .filter(|&&arg| func.type_of(ctx, arg).is_ptr())?;
        Some(Self {
            pointer,
            extent: argument_extent(ctx, &call, position),
            tags: func.metadata(inst),
        })
    }
}

pub(super) fn argument_extent(ctx: &Context, call: &Call<'_>, position: usize) -> Extent {
    let bytes = match call.intrinsic {
        Some(intrinsic) if intrinsic.is_memory_transfer_or_set() => call.args.get(2).and_then(|&size| ctx.as_u64(size)),
        _ => match call.by_value(position) {
            Some(ty) => ctx.alloc_size(ty),
            None => return Extent::Anywhere,
        },
    };
    bytes.map_or(Extent::After, Extent::Bytes)
}
