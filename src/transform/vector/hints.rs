//! What can be told of a loop without any analysis: what its properties ask for, and which instructions are plain.

use crate::analysis::loops::{Loop, LoopInfo};
use crate::ir::{Context, Function, Inst, IntrinsicClass, Op};
use crate::transform::utils::calls::is_hint;
use crate::transform::utils::loops::VECTORIZED;

/// The most lanes, and the most interleaving, that a property is granted.
const MAX_ASKED_LANES: u64 = 32;
const MAX_ASKED_PARTS: u64 = 4;

/// What a loop's `!llvm.loop` properties say of vectors.
#[derive(Clone, Copy)]
pub(super) struct Hints {
    pub forbid_vectors: bool,
    /// Whether it is to be vectorised whatever that seems to cost.
    pub force_vectors: bool,
    pub lanes: Option<u32>,
    pub parts: Option<u32>,
}

impl Hints {
    pub fn of(ctx: &Context, func: &Function, loops: &LoopInfo, this: Loop) -> Self {
        let has = |name| loops.property(ctx, func, this, name).is_some();
        let setting = |name| ctx.as_u64(loops.property(ctx, func, this, name)?.operand(1).as_value()?);
        let granted =
            |asked: Option<u64>, most: u64| asked.filter(|it| it.is_power_of_two()).map(|it| it.min(most) as u32);
        let enable = setting("llvm.loop.vectorize.enable");
        let lanes = granted(setting("llvm.loop.vectorize.width"), MAX_ASKED_LANES);
        let force_vectors = enable == Some(1) || lanes > Some(1);
        Self {
            forbid_vectors: has(VECTORIZED)
                || enable == Some(0)
                || lanes == Some(1)
                || !force_vectors && has("llvm.loop.disable_nonforced"),
            force_vectors,
            lanes,
            parts: granted(setting("llvm.loop.interleave.count"), MAX_ASKED_PARTS),
        }
    }
}

/// Whether an instruction only computes, branches, hints, or accesses memory in the plain way.
pub(super) fn is_plain(ctx: &Context, func: &Function, inst: Inst) -> bool {
    match func.op(inst) {
        Op::Load(access) | Op::Store(access) => access.is_plain(),
        Op::Call(..) => {
            let class = func.intrinsic(ctx, inst).map(|known| known.class());
            is_hint(ctx, func, inst) || class == Some(IntrinsicClass::Arithmetic) && func.is_removable(ctx, inst)
        }
        Op::Jump | Op::Branch | Op::Switch | Op::Phi => true,
        op => op.is_pure(),
    }
}
