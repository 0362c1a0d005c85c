//! The floats that two correct runs need not agree on: computed NaNs, and denormals where they may be flushed.
//!
//! A computed NaN's sign and payload are unspecified, but it is a NaN in every run, and most operations cannot tell one
//! NaN from another. So only a look at its bits makes a run hang on a free choice.

use super::shape::Shape;
use super::word::{ARBITRARY, SOME_NAN, Word, join};
use crate::ir::eval::{LaneKind, LaneOp};
use crate::ir::{Attributes, BinaryOp, CastOp, Flags, FloatPredicate, Intrinsic, Type};

/// The test of `llvm.is.fpclass` for a denormal of either sign.
const DENORMAL_CLASSES: u128 = 0x90;

/// What a plain operation on two floats of type `ty` gives.
fn apply(kind: LaneKind, ty: Type, left: u128, right: u128) -> Option<u128> {
    let width = ty.float_kind()?.width();
    let op = LaneOp {
        kind,
        flags: Flags::empty(),
        from: ty,
        to: ty,
        from_width: width,
        to_width: width,
    };
    op.apply(&[left, right]).ok()
}

pub(super) fn is_nan(ty: Type, bits: u128) -> bool {
    apply(LaneKind::FCmp(FloatPredicate::Uno), ty, bits, bits) == Some(1)
}

/// The positive quiet NaN with no payload. Every quiet NaN has all of its bits.
fn preferred(ty: Type) -> Option<u128> {
    let sign = 1 << (ty.float_kind()?.width() - 1);
    apply(LaneKind::Binary(BinaryOp::FDiv), ty, 0, 0).map(|nan| nan & !sign)
}

fn bits_of(lane: &[Word]) -> u128 {
    join(&lane[..lane.len().min(2)], |word| word.bits)
}

/// Whether the result of `op` depends on which NaN its operand at `position` is.
pub(super) fn can_tell_apart(op: &LaneOp, args: &[&[Word]], position: usize) -> bool {
    // The bits may have been cut up, or be read as another type.
    if !is_nan(op.from, bits_of(args[position])) {
        return true;
    }
    match op.kind {
        LaneKind::Cast(CastOp::Bitcast) => true,
        LaneKind::Intrinsic(Intrinsic::CopySign) => position == 1,
        _ => false,
    }
}

/// Whether `result` is a computed NaN that has come through `op`, as it does through `fneg`.
pub(super) fn is_passed_on(op: &LaneOp, args: &[&[Word]], result: u128) -> bool {
    args[0].iter().any(|word| word.marks & SOME_NAN != 0) && is_nan(op.to, result)
}

/// The preferred NaN, if `op` has given some quiet NaN, and could have given any other but no number.
pub(super) fn computed(op: &LaneOp, args: &[&[Word]], result: u128) -> Option<u128> {
    if !is_nan(op.to, result)
        || op
            .flags
            .intersects(Flags::REASSOC | Flags::ARCP | Flags::CONTRACT | Flags::AFN)
    {
        return None;
    }
    let quiet = preferred(op.from).unwrap_or(0);
    // A signalling operand may come through as it is.
    let signals = |arg: &&[Word]| is_nan(op.from, bits_of(arg)) && bits_of(arg) & quiet != quiet;
    let is_fused_or_not = matches!(op.kind, LaneKind::Intrinsic(Intrinsic::FMulAdd));
    if is_fused_or_not || args.iter().any(signals) || !(is_passed_on(op, args, result) || op.result_may_vary(result)) {
        return None;
    }
    preferred(op.to)
}

/// What becomes of a denormal in a function that does not keep them as IEEE 754 does.
#[derive(Clone, Copy)]
pub(super) enum Denormal {
    /// It is read as zero. Only a comparison can rely on this: passes drop operations such as `x * 1.0` all the same.
    IsZero,
    MayBeFlushed,
}

impl Denormal {
    /// The handling of the operands and of the result of an operation on `ty`, in a function with `attrs`.
    pub fn in_function(attrs: &Attributes, kind: LaneKind, ty: Type) -> Option<Self> {
        let only_moves_bits = matches!(
            kind,
            LaneKind::FNeg
                | LaneKind::Identity
                | LaneKind::Cast(CastOp::Bitcast)
                | LaneKind::Intrinsic(Intrinsic::FAbs | Intrinsic::CopySign | Intrinsic::IsFpClass)
        );
        if !ty.is_float() || only_moves_bits {
            return None;
        }
        let for_single = attrs.pair("denormal-fp-math-f32").filter(|_| ty == Type::F32);
        let mode = for_single.or(attrs.pair("denormal-fp-math"))?;
        let (output, input) = mode.split_once(',').unwrap_or((mode, mode));
        match (kind, output, input) {
            (LaneKind::FCmp(_), _, "ieee") | (_, "ieee", "ieee") => None,
            (LaneKind::FCmp(_), _, "preserve-sign" | "positive-zero") => Some(Self::IsZero),
            _ => Some(Self::MayBeFlushed),
        }
    }

    pub fn apply(self, shape: &Shape, words: &mut [Word]) {
        for lane in &shape.lanes {
            let words = &mut words[lane.words()];
            if apply(
                LaneKind::Intrinsic(Intrinsic::IsFpClass),
                lane.ty,
                bits_of(words),
                DENORMAL_CLASSES,
            ) != Some(1)
            {
                continue;
            }
            for word in words {
                match self {
                    Self::IsZero => word.bits = 0,
                    Self::MayBeFlushed => word.marks |= ARBITRARY,
                }
            }
        }
    }
}
