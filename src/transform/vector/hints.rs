//! What can be told of a loop without any analysis: what its properties ask for, and which instructions are plain.

use crate::analysis::loops::{Loop, LoopInfo};
use crate::ir::{Context, Function, Inst, IntrinsicClass, Op};
use crate::transform::utils::calls::is_hint;
use crate::transform::utils::loops::{VECTORIZED, properties};

/// The most lanes, and the most interleaving, that a property is granted.
const MAX_ASKED_LANES: u64 = 32;
const MAX_ASKED_PARTS: u64 = 4;

/// What a loop's `!llvm.loop` properties say of vectors.
#[derive(Clone, Copy)]
pub(super) struct Hints {
    pub forbid_vectors: bool,
    /// Whether it is to be vectorised whatever that seems to cost.
    pub force_vectors: bool,
    /// Whether it is to be distributed, if they say.
    pub distribute: Option<bool>,
    pub lanes: Option<u32>,
    pub parts: Option<u32>,
}

impl Hints {
    pub fn of(ctx: &Context, func: &Function, loops: &LoopInfo, this: Loop) -> Self {
        let (mut enable, mut width, mut interleave) = (None, None, None);
        let mut distribute = None;
        let (mut is_done, mut needs_force) = (false, false);
        for (name, node) in loops
            .latch(func, this)
            .into_iter()
            .flat_map(|latch| properties(ctx, func, latch))
        {
            let setting = || ctx.as_u64(node.operand(1).as_value()?);
            match name {
                b"llvm.loop.vectorize.enable" => enable = setting(),
                b"llvm.loop.vectorize.width" => width = setting(),
                b"llvm.loop.interleave.count" => interleave = setting(),
                b"llvm.loop.distribute.enable" => distribute = setting().map(|setting| setting != 0),
                b"llvm.loop.disable_nonforced" => needs_force = true,
                _ => is_done |= name == VECTORIZED.as_bytes(),
            }
        }
        let granted =
            |asked: Option<u64>, most: u64| asked.filter(|it| it.is_power_of_two()).map(|it| it.min(most) as u32);
        let lanes = granted(width, MAX_ASKED_LANES);
        let force_vectors = enable == Some(1) || lanes > Some(1);
        Self {
            forbid_vectors: is_done || enable == Some(0) || lanes == Some(1) || !force_vectors && needs_force,
            force_vectors,
            distribute,
            lanes,
            parts: granted(interleave, MAX_ASKED_PARTS),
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
