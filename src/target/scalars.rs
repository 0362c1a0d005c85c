//! What scalar instructions cost on an ordinary processor, in time and in size.

use crate::ir::{BinaryOp, CastOp, Context, Function, Inst, Intrinsic, Op};

/// The [size](super::Target::size) of a call beyond its arguments, for the registers that it clobbers.
pub const CALL_SIZE: u32 = 6;
/// The most that the tests of a switch measure, since a large one becomes a table.
const MAX_SWITCH_SIZE: u32 = 16;

/// What an instruction costs on an ordinary processor: the default for [`Target::cost`](super::Target::cost).
pub fn typical_cost(ctx: &Context, func: &Function, inst: Inst) -> u32 {
    match func.op(inst) {
        Op::Phi | Op::Freeze | Op::Alloca { .. } | Op::ExtractValue | Op::InsertValue | Op::Unreachable => 0,
        Op::Cast(CastOp::Trunc | CastOp::Bitcast | CastOp::PtrToInt | CastOp::PtrToAddr | CastOp::IntToPtr) => 0,
        Op::PtrAdd { .. } => u32::from(!func.operand(inst, 1).is_constant()),
        Op::Binary(BinaryOp::FDiv | BinaryOp::FRem) => 12,
        Op::Binary(op) if op.is_division() && func.operand(inst, 1).is_constant() => 5,
        Op::Binary(op) if op.is_division() => 20,
        Op::Binary(op) if op.is_float() || op == BinaryOp::Mul => 2,
        Op::Load(_) | Op::Store(_) | Op::Switch => 2,
        Op::AtomicRmw(..) | Op::CmpXchg { .. } | Op::Fence(..) => 20,
        Op::Call(..) | Op::Invoke(_) | Op::CallBr(_) => match func.intrinsic(ctx, inst) {
            Some(intrinsic) if intrinsic.is_marker() => 0,
            Some(Intrinsic::Sqrt) => 12,
            Some(intrinsic) if !intrinsic.is_memory_transfer_or_set() => 2,
            None if !func.calls_function(ctx, inst) => 2,
            _ => 4 + func.operands(inst).len() as u32,
        },
        _ => 1,
    }
}

/// Roughly how many machine instructions `inst` becomes: the default for [`Target::size`](super::Target::size).
pub fn typical_size(ctx: &Context, func: &Function, inst: Inst) -> u32 {
    use CastOp::*;
    let operands = func.operands(inst);
    let count = operands.len() as u32;
    match func.op(inst) {
        Op::ICmp(_) if is_only_assumed(ctx, func, inst) => 0,
        Op::Phi | Op::Freeze | Op::Alloca { .. } | Op::ExtractValue | Op::InsertValue => 0,
        Op::Jump | Op::Return | Op::Unreachable | Op::Cast(Trunc | Bitcast | PtrToInt | IntToPtr) => 0,
        Op::PtrAdd { .. } => u32::from(!operands[1].is_constant()),
        Op::Cast(ZExt | SExt) => u32::from(!matches!(func.definition(operands[0]), Some((Op::Load(_), _)))),
        Op::Switch => (3 * count / 2).min(MAX_SWITCH_SIZE) + count / 8,
        Op::Call(..) | Op::Invoke(_) => match func.intrinsic(ctx, inst) {
            Some(intrinsic) if intrinsic.is_marker() || intrinsic == Intrinsic::Expect => 0,
            Some(copy) if copy.is_memory_transfer_or_set() && operands[3].is_constant() => 2,
            Some(intrinsic) if !intrinsic.is_memory_transfer_or_set() => 1,
            None if !func.calls_function(ctx, inst) => 1,
            _ => CALL_SIZE + count - 1,
        },
        _ => 1,
    }
}

fn is_only_assumed(ctx: &Context, func: &Function, inst: Inst) -> bool {
    func.single_use(inst)
        .is_some_and(|site| func.intrinsic(ctx, site.user) == Some(Intrinsic::Assume))
}
