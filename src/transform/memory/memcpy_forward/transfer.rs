//! A copy or a fill of a constant size, taken apart.

use crate::analysis::alias::Location;
use crate::ir::{Align, Context, Function, Inst, Intrinsic, MdKind, Op, TailKind, Value};
use crate::transform::utils::calls::promised_align;

/// One end of a transfer.
#[derive(Clone, Copy)]
pub(super) struct End {
    /// The address, or the byte that a fill writes.
    pub value: Value,
    pub align: Align,
}

/// A `memcpy`, `memmove` or `memset` that is not volatile and has a constant size.
#[derive(Clone, Copy)]
pub(super) struct Transfer {
    pub inst: Inst,
    pub kind: Intrinsic,
    pub to: End,
    pub from: End,
    pub size: u64,
}

impl Transfer {
    pub fn of(ctx: &Context, func: &Function, inst: Inst) -> Option<Self> {
        let kind = func.intrinsic(ctx, inst)?;
        if !matches!(kind, Intrinsic::MemCpy | Intrinsic::MemMove | Intrinsic::MemSet) {
            return None;
        }
        let call = func.call(ctx, inst).filter(|call| !call.is_volatile())?;
        let end = |position: usize| End {
            value: call.args[position],
            align: promised_align(ctx, func, inst, position),
        };
        Some(Self {
            inst,
            kind,
            to: end(0),
            from: end(1),
            size: ctx.as_u64(call.args[2])?,
        })
    }

    /// `inst` as a `memcpy` or a `memmove`.
    pub fn copy(ctx: &Context, func: &Function, inst: Inst) -> Option<Self> {
        Self::of(ctx, func, inst).filter(|transfer| transfer.is_copy())
    }

    pub fn is_copy(self) -> bool {
        self.kind != Intrinsic::MemSet
    }

    /// The bytes that it writes.
    pub fn destination(self) -> Location {
        Location::new(self.to.value, self.size)
    }

    /// The bytes that a copy reads.
    pub fn source(self) -> Location {
        Location::new(self.from.value, self.size)
    }
}

/// Drops what an instruction promises about the memory that it touches, as that is other memory now.
pub(super) fn drop_memory_promises(ctx: &Context, func: &mut Function, inst: Inst) {
    func.drop_scopes(ctx, inst);
    for kind in [MdKind::Tbaa, MdKind::TbaaStruct, MdKind::InvariantLoad] {
        func.set_attachment(ctx, inst, kind, None);
    }
    // `tail` promises that the callee touches no slot.
    if let Op::Call(signature, TailKind::Tail) = func.op(inst) {
        func.set_op(inst, Op::Call(signature, TailKind::None));
    }
}
