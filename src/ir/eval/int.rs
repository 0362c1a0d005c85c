//! Integer arithmetic on one lane of any width. A broken promise is [`Fault::Poison`].

use super::{Bits, Fault};
use crate::ir::{BinaryOp, CastOp, Flags, IntPredicate, Intrinsic};

#[inline(always)]
fn promise(flags: Flags, flag: Flags, holds: impl FnOnce() -> bool) -> Result<(), Fault> {
    if flags.contains(flag) && !holds() {
        Err(Fault::Poison)
    } else {
        Ok(())
    }
}

#[inline(always)]
pub(crate) fn binary<T: Bits>(op: BinaryOp, flags: Flags, width: u32, a: &T, b: &T) -> Result<T, Fault> {
    let negative = |x: &T| x.is_negative(width);
    Ok(match op {
        BinaryOp::Add => {
            let sum = a.add(b, width);
            promise(flags, Flags::NUW, || sum >= *a)?;
            promise(flags, Flags::NSW, || {
                negative(a) != negative(b) || negative(&sum) == negative(a)
            })?;
            sum
        }
        BinaryOp::Sub => {
            let difference = a.sub(b, width);
            promise(flags, Flags::NUW, || a >= b)?;
            promise(flags, Flags::NSW, || {
                negative(a) == negative(b) || negative(&difference) == negative(a)
            })?;
            difference
        }
        BinaryOp::Mul => {
            let (product, wrapped) = a.mul(b, width);
            promise(flags, Flags::NUW, || !wrapped)?;
            promise(flags, Flags::NSW, || {
                let (size, wrapped) = a.magnitude(width).mul(&b.magnitude(width), width);
                !wrapped && (size < T::sign_bit(width) || size == T::sign_bit(width) && negative(a) != negative(b))
            })?;
            product
        }
        BinaryOp::UDiv | BinaryOp::SDiv | BinaryOp::URem | BinaryOp::SRem => divide(op, flags, width, a, b)?,
        BinaryOp::Shl | BinaryOp::LShr | BinaryOp::AShr => {
            if *b >= T::from(width.into()) {
                return Err(Fault::Poison);
            }
            let count = b.low_u128() as u32;
            if op == BinaryOp::Shl {
                let shifted = (a.clone() << count).low_bits(width);
                promise(flags, Flags::NUW, || shifted.clone() >> count == *a)?;
                promise(flags, Flags::NSW, || shift_in_sign(&shifted, count, width) == *a)?;
                return Ok(shifted);
            }
            promise(flags, Flags::EXACT, || (a.clone() >> count) << count == *a)?;
            if op == BinaryOp::LShr {
                a.clone() >> count
            } else {
                shift_in_sign(a, count, width)
            }
        }
        BinaryOp::And => a.clone() & b.clone(),
        BinaryOp::Or => {
            promise(flags, Flags::DISJOINT, || (a.clone() & b.clone()).is_zero())?;
            a.clone() | b.clone()
        }
        BinaryOp::Xor => a.clone() ^ b.clone(),
        _ => return Err(Fault::Unknown),
    })
}

#[inline]
fn shift_in_sign<T: Bits>(value: &T, count: u32, width: u32) -> T {
    (value.clone() >> count).sign_extend(width - count, width)
}

fn divide<T: Bits>(op: BinaryOp, flags: Flags, width: u32, a: &T, b: &T) -> Result<T, Fault> {
    let signed = matches!(op, BinaryOp::SDiv | BinaryOp::SRem);
    if b.is_zero() {
        return Err(Fault::DivisionByZero);
    }
    if signed && *a == T::sign_bit(width) && *b == T::ones(width) {
        return Err(Fault::DivisionOverflow);
    }
    let a_negative = signed && a.is_negative(width);
    let b_negative = signed && b.is_negative(width);
    let a = a.negate_if(a_negative, width);
    let b = b.negate_if(b_negative, width);
    if matches!(op, BinaryOp::URem | BinaryOp::SRem) {
        return Ok((a % b).negate_if(a_negative, width));
    }
    promise(flags, Flags::EXACT, || (a.clone() % b.clone()).is_zero())?;
    Ok((a / b).negate_if(a_negative != b_negative, width))
}

#[inline(always)]
pub(crate) fn compare<T: Bits>(predicate: IntPredicate, flags: Flags, width: u32, a: &T, b: &T) -> Result<bool, Fault> {
    use IntPredicate::*;
    let signs_differ = a.is_negative(width) != b.is_negative(width);
    promise(flags, Flags::SAMESIGN, || !signs_differ)?;
    Ok(match predicate {
        Eq => a == b,
        Ne => a != b,
        Ugt => a > b,
        Uge => a >= b,
        Ult => a < b,
        Ule => a <= b,
        Sgt => (a > b) != signs_differ,
        Sge => (a >= b) != signs_differ,
        Slt => (a < b) != signs_differ,
        Sle => (a <= b) != signs_differ,
    })
}

/// Any cast that only adds or drops high bits.
#[inline(always)]
pub(crate) fn resize<T: Bits>(op: CastOp, flags: Flags, from: u32, to: u32, a: &T) -> Result<T, Fault> {
    if op == CastOp::SExt {
        return Ok(a.sign_extend(from, to));
    }
    let resized = a.clone().low_bits(to);
    promise(flags, Flags::NNEG, || !a.is_negative(from))?;
    promise(flags, Flags::NUW, || resized == *a)?;
    promise(flags, Flags::NSW, || resized.sign_extend(to, from) == *a)?;
    Ok(resized)
}

/// The operation inside `llvm.*.with.overflow`, and the flag whose promise an overflow would break.
pub(crate) fn checked_operation(intrinsic: Intrinsic) -> Option<(BinaryOp, Flags)> {
    Some(match intrinsic {
        Intrinsic::SAddWithOverflow => (BinaryOp::Add, Flags::NSW),
        Intrinsic::UAddWithOverflow => (BinaryOp::Add, Flags::NUW),
        Intrinsic::SSubWithOverflow => (BinaryOp::Sub, Flags::NSW),
        Intrinsic::USubWithOverflow => (BinaryOp::Sub, Flags::NUW),
        Intrinsic::SMulWithOverflow => (BinaryOp::Mul, Flags::NSW),
        Intrinsic::UMulWithOverflow => (BinaryOp::Mul, Flags::NUW),
        _ => return None,
    })
}

pub(super) fn intrinsic<T: Bits>(intrinsic: Intrinsic, width: u32, to: u32, args: &[T]) -> Result<T, Fault> {
    use IntPredicate::{Slt, Ult};
    use Intrinsic::*;
    let less = |predicate, a: &T, b: &T| compare(predicate, Flags::empty(), width, a, b) == Ok(true);
    let count = |bits: u32| T::from(bits.into());
    let reversed = |a: &T, unit: u32| {
        let parts = (0..width / unit).map(|i| (a.clone() >> (i * unit)).low_bits(unit) << (width - (i + 1) * unit));
        parts.fold(T::zero(), |whole, part| whole | part)
    };
    let signed_limit = |a: &T| T::sign_bit(width).sub(&count((!a.is_negative(width)).into()), width);
    Ok(match (intrinsic, args) {
        (Abs, [a, poisons]) if !poisons.is_zero() && *a == T::sign_bit(width) => return Err(Fault::Poison),
        (Ctlz | Cttz, [a, poisons]) if !poisons.is_zero() && a.is_zero() => return Err(Fault::Poison),
        (Abs, [a, _]) => a.magnitude(width),
        (Ctlz, [a, _]) => count(width - a.length()),
        (Cttz, [a, _]) => count((a.sub(&count(1), width) & (a.clone() ^ T::ones(width))).population()),
        (CtPop, [a]) => count(a.population()),
        (BSwap, [a]) => reversed(a, 8),
        (BitReverse, [a]) => reversed(a, 1),
        (SMax, [a, b]) => if less(Slt, a, b) { b } else { a }.clone(),
        (SMin, [a, b]) => if less(Slt, a, b) { a } else { b }.clone(),
        (UMax, [a, b]) => a.max(b).clone(),
        (UMin, [a, b]) => a.min(b).clone(),
        (SCmp | UCmp, [a, b]) if less(if intrinsic == SCmp { Slt } else { Ult }, a, b) => T::ones(to),
        (SCmp | UCmp, [a, b]) => count((a != b).into()),
        (FShl | FShr, [high, low, amount]) => match (amount.clone() % count(width)).low_u128() as u32 {
            0 => if intrinsic == FShl { high } else { low }.clone(),
            amount => {
                let left = if intrinsic == FShl { amount } else { width - amount };
                (high.clone() << left).low_bits(width) | low.clone() >> (width - left)
            }
        },
        (UAddSat, [a, b]) => binary(BinaryOp::Add, Flags::NUW, width, a, b).unwrap_or_else(|_| T::ones(width)),
        (USubSat, [a, b]) => binary(BinaryOp::Sub, Flags::NUW, width, a, b).unwrap_or_else(|_| T::zero()),
        (SAddSat, [a, b]) => binary(BinaryOp::Add, Flags::NSW, width, a, b).unwrap_or_else(|_| signed_limit(a)),
        (SSubSat, [a, b]) => binary(BinaryOp::Sub, Flags::NSW, width, a, b).unwrap_or_else(|_| signed_limit(a)),
        _ => return Err(Fault::Unknown),
    })
}

/// `base + index * scale` in the index width, which is at most 64. Whether it stays in its object is not judged here.
#[inline(always)]
pub(crate) fn offset_address(
    flags: Flags,
    width: u32,
    base: u64,
    index: u64,
    index_width: u32,
    scale: u64,
) -> Result<u64, Fault> {
    let mut wrap = flags & Flags::NUW;
    wrap.set(Flags::NSW, flags.contains(Flags::NUSW));
    let index = match index_width > width {
        true => resize(CastOp::Trunc, wrap, index_width, width, &index)?,
        false => index.sign_extend(index_width, width),
    };
    let offset = if scale == 1 {
        index
    } else {
        binary(BinaryOp::Mul, wrap, width, &index, &scale.low_bits(width))?
    };
    let low = base.low_bits(width);
    let address = binary(BinaryOp::Add, wrap & Flags::NUW, width, &low, &offset)?;
    promise(flags, Flags::NUSW, || (address < low) == offset.is_negative(width))?;
    Ok(base ^ low | address)
}
