//! What operations cost on the vector units that every x86-64 and AArch64 processor has.

use crate::ir::{BinaryOp, CastOp, Context, Function, Inst, Intrinsic, Op, Type, Value};

/// Whether a function is compiled with a feature, such as `+avx2`, or without one, such as `-sse2`.
pub(super) fn has_feature(ctx: &Context, func: &Function, feature: &str) -> bool {
    func.attrs(ctx)
        .pair("target-features")
        .is_some_and(|all| all.split(',').any(|one| one == feature))
}

/// The default for [`Target::vector_cost`](super::Target::vector_cost). The figures are SSE2's, which has the least.
pub(super) fn typical_cost(ctx: &Context, func: &Function, inst: Inst) -> Option<u32> {
    use BinaryOp::*;
    let bits_of = |value: Value| ctx.bit_size(func.type_of(ctx, value)).unwrap_or(0);
    let (bits, operands) = (bits_of(inst.into()), func.operands(inst));
    // What another block defines is taken to be the same in all lanes.
    let is_uniform = |value: Value| {
        value
            .as_inst()
            .is_none_or(|source| func.block_of(source) != func.block_of(inst))
    };
    Some(match func.op(inst) {
        Op::Binary(Add | Sub | And | Or | Xor | FAdd | FSub | FMul) | Op::FNeg | Op::FCmp(_) => 1,
        Op::Binary(Mul) if bits == 16 => 2,
        Op::Binary(Mul) => 7,
        Op::Binary(op @ (Shl | LShr | AShr)) if is_uniform(operands[1]) => match (op, bits) {
            (AShr, 8 | 64) => 4,
            (_, 8) => 3,
            _ => 1,
        },
        Op::Binary(op) if op.is_division() && operands[1].is_constant() && bits <= 32 => 14,
        Op::Binary(FDiv) => 12,
        Op::Cast(cast) => {
            let (narrow, wide) = (bits.min(bits_of(operands[0])), bits.max(bits_of(operands[0])));
            let halvings = (wide / narrow.max(8)).max(1).ilog2();
            match cast {
                CastOp::Bitcast => 0,
                CastOp::ZExt | CastOp::SExt | CastOp::Trunc if narrow == 1 => 1,
                CastOp::ZExt | CastOp::FpExt | CastOp::FpTrunc => halvings,
                CastOp::SExt | CastOp::Trunc => halvings + 1,
                CastOp::SiToFp if bits_of(operands[0]) <= 32 => halvings + 1,
                CastOp::UiToFp if bits_of(operands[0]) <= 16 => halvings + 1,
                CastOp::FpToSi if bits <= 32 => halvings + 1,
                _ => return None,
            }
        }
        Op::ICmp(_) if bits_of(operands[0]) == 64 => 7,
        Op::ICmp(predicate) if predicate.is_equality() || predicate.is_signed() => 1,
        Op::ICmp(_) | Op::Select => 3,
        Op::Freeze => 0,
        Op::Call(..) => match func.intrinsic(ctx, inst)? {
            Intrinsic::FAbs => 1,
            Intrinsic::FMulAdd => 2,
            Intrinsic::CopySign => 3,
            Intrinsic::Sqrt => 4,
            Intrinsic::SMin | Intrinsic::SMax | Intrinsic::UMin | Intrinsic::UMax | Intrinsic::Abs => lane_choice(bits),
            Intrinsic::SAddSat | Intrinsic::UAddSat | Intrinsic::SSubSat | Intrinsic::USubSat => lane_choice(bits),
            Intrinsic::FShl | Intrinsic::FShr if operands[3].is_constant() => 3,
            Intrinsic::BSwap => 6,
            _ => return None,
        },
        _ => return None,
    })
}

/// The default for [`Target::shuffle_cost`](super::Target::shuffle_cost). SSE2 moves narrow lanes in several steps.
pub(super) fn typical_shuffle_cost(element: Type) -> u32 {
    match element.int_width() {
        Some(..=8) => 6,
        Some(16) => 3,
        _ => 1,
    }
}

/// A minimum, maximum or saturating sum. Only narrow lanes have instructions for them.
fn lane_choice(bits: u64) -> u32 {
    match bits {
        ..=16 => 2,
        32 => 5,
        _ => 11,
    }
}
