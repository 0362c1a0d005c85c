//! One operation on one lane. The folder and the interpreter each bring their own operands to it.

use smallvec::SmallVec;

use super::{Bits, float, int};
use crate::ir::{BinaryOp, CastOp, Context, Flags, FloatKind, FloatPredicate, IntPredicate, Intrinsic, Op, Type};

/// Why an operation gave no bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fault {
    Poison,
    DivisionByZero,
    DivisionOverflow,
    /// The operation is not one that can be computed here.
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum LaneKind {
    Binary(BinaryOp),
    /// Whether the operation would break the promise of the flags.
    Overflows(BinaryOp),
    FNeg,
    Cast(CastOp),
    ICmp(IntPredicate),
    FCmp(FloatPredicate),
    Intrinsic(Intrinsic),
    /// The operand itself, subject to `nnan` and `ninf`.
    Identity,
}

impl LaneKind {
    pub fn of(op: Op) -> Option<Self> {
        Some(match op {
            Op::Binary(op) => Self::Binary(op),
            Op::FNeg => Self::FNeg,
            Op::Cast(op) => Self::Cast(op),
            Op::ICmp(predicate) => Self::ICmp(predicate),
            Op::FCmp(predicate) => Self::FCmp(predicate),
            _ => return None,
        })
    }

    /// What the function `llvm.vector.reduce.*` with this name combines its lanes with.
    pub fn of_reduction(name: &str) -> Option<Self> {
        let word = match name.strip_prefix("llvm.vector.reduce.")?.split('.').next()? {
            "fmax" => "maxnum",
            "fmin" => "minnum",
            "fmaximum" => "maximum",
            "fminimum" => "minimum",
            word => word,
        };
        BinaryOp::from_keyword(word)
            .map(Self::Binary)
            .or(Intrinsic::from_keyword(word).map(Self::Intrinsic))
    }
}

/// An operation with the scalar types of its first operand and of its result.
#[derive(Clone, Copy, Debug)]
pub(crate) struct LaneOp {
    pub kind: LaneKind,
    pub flags: Flags,
    pub from: Type,
    pub to: Type,
    pub from_width: u32,
    pub to_width: u32,
}

impl LaneOp {
    /// The types may be vectors. None unless their lanes are numbers or pointers.
    #[inline]
    pub fn new(ctx: &Context, kind: LaneKind, flags: Flags, from: Type, to: Type) -> Option<Self> {
        let from = ctx.scalar_type(from);
        let to = ctx.scalar_type(to);
        let width = |ty: Type| {
            ty.int_width()
                .or_else(|| Some(ctx.bit_size(ty).filter(|_| ty.is_scalar())? as u32))
        };
        Some(Self {
            kind,
            flags,
            from,
            to,
            from_width: width(from)?,
            to_width: width(to)?,
        })
    }

    /// How many bits the type given to [`Self::apply`] must hold.
    pub fn widest(&self) -> u32 {
        self.from_width.max(self.to_width)
    }

    pub fn apply<T: Bits>(&self, args: &[T]) -> Result<T, Fault> {
        let Self {
            flags,
            from_width: width,
            to_width,
            ..
        } = *self;
        let truth = |holds: bool| T::from(holds.into());
        if let Some(format) = self.from.float_kind() {
            return self.apply_to_floats(format, args).map(T::from_u128);
        }
        match (self.kind, args) {
            (LaneKind::Binary(op), [a, b]) => int::binary(op, flags, width, a, b),
            (LaneKind::Overflows(op), [a, b]) => Ok(truth(int::binary(op, flags, width, a, b).is_err())),
            (LaneKind::ICmp(predicate), [a, b]) => int::compare(predicate, flags, width, a, b).map(truth),
            (LaneKind::Cast(op @ (CastOp::SiToFp | CastOp::UiToFp)), [a]) => {
                if flags.contains(Flags::NNEG) && a.is_negative(width) {
                    return Err(Fault::Poison);
                }
                let negative = op == CastOp::SiToFp && a.is_negative(width);
                let size = a.negate_if(negative, width);
                let format = self
                    .to
                    .float_kind()
                    .filter(|_| size.length() <= 128)
                    .ok_or(Fault::Unknown)?;
                float::from_int(format, negative, size.low_u128()).map(T::from_u128)
            }
            (LaneKind::Cast(op), [a]) => int::resize(op, flags, width, to_width, a),
            (LaneKind::Intrinsic(intrinsic), _) => int::intrinsic(intrinsic, width, to_width, args),
            (LaneKind::Identity, [a]) => Ok(a.clone()),
            _ => Err(Fault::Unknown),
        }
    }

    fn apply_to_floats<T: Bits>(&self, format: FloatKind, args: &[T]) -> Result<u128, Fault> {
        let args = args
            .iter()
            .map(|arg| float::checked(format, self.flags, arg.low_u128()));
        let args = args.collect::<Result<SmallVec<[u128; 3]>, Fault>>()?;
        let to_int = |a, signed, saturate| float::to_int(format, a, self.to_width, signed, saturate);
        let result = match (self.kind, &args[..]) {
            (LaneKind::Binary(op), &[a, b]) => float::binary(op, format, a, b),
            (LaneKind::FNeg, &[a]) => float::negate(format, a),
            (LaneKind::FCmp(predicate), &[a, b]) => float::compare(predicate, format, a, b).map(u128::from),
            (LaneKind::Cast(CastOp::Bitcast) | LaneKind::Identity, &[a]) => Ok(a),
            (LaneKind::Cast(op @ (CastOp::FpToSi | CastOp::FpToUi)), &[a]) => to_int(a, op == CastOp::FpToSi, false),
            (LaneKind::Cast(_), &[a]) => float::convert(format, self.to.float_kind().ok_or(Fault::Unknown)?, a),
            (LaneKind::Intrinsic(Intrinsic::FpToSiSat), &[a]) => to_int(a, true, true),
            (LaneKind::Intrinsic(Intrinsic::FpToUiSat), &[a]) => to_int(a, false, true),
            (LaneKind::Intrinsic(Intrinsic::IsFpClass), &[a, classes]) => {
                Ok((u128::from(float::class(format, a)?) & classes != 0).into())
            }
            (LaneKind::Intrinsic(intrinsic), args) => float::intrinsic(intrinsic, format, args),
            _ => Err(Fault::Unknown),
        }?;
        self.to
            .float_kind()
            .map_or(Ok(result), |format| float::checked(format, self.flags, result))
    }

    /// Whether `result` is only one of several that the operation may give: a NaN's payload, or a loosened rounding.
    pub fn result_may_vary(&self, result: u128) -> bool {
        use Intrinsic::{CopySign, FAbs, FMulAdd, MaxNum, MinNum};
        let Some(format) = self.to.float_kind() else {
            return false;
        };
        let is_nan = || float::class(format, result).is_ok_and(|class| class & float::NAN_CLASSES != 0);
        let is_zero = result.low_bits(format.width() - 1) == 0;
        match self.kind {
            _ if self
                .flags
                .intersects(Flags::REASSOC | Flags::ARCP | Flags::CONTRACT | Flags::AFN) =>
            {
                true
            }
            _ if self.flags.contains(Flags::NSZ) && is_zero => true,
            LaneKind::Intrinsic(FMulAdd) => true,
            LaneKind::Intrinsic(MinNum | MaxNum) if is_zero => true,
            LaneKind::FNeg | LaneKind::Identity | LaneKind::Cast(CastOp::Bitcast) => false,
            LaneKind::Intrinsic(FAbs | CopySign) => false,
            _ => is_nan(),
        }
    }
}
