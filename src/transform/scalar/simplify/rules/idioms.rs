//! Rotations and byte swaps, which C spells with several shifts and masks.

use super::Site;
use crate::ir::BinaryOp::*;
use crate::ir::{CastOp, Intrinsic, Op, Value};

/// How deep a tree of shifts, masks and `or`s is followed.
const BYTE_DEPTH: u32 = 12;
/// How many instructions of such a tree are looked at.
const BYTE_BUDGET: u32 = 40;

/// The rotation that joining a left shift `x` and a right shift `y` makes.
pub(super) fn funnel_shift(s: &Site<'_>, x: Value, y: Value) -> Option<Value> {
    let ((high, left), (low, right)) = (s.as_binary(Shl, x)?, s.as_binary(LShr, y)?);
    let width = i128::from(s.width);
    if high != low || !s.once(x) || !s.once(y) || !s.is_legal(s.ty) {
        return None;
    }
    // With an amount of 0 the other shift is by the whole width, and gives poison.
    let completes = |amount: Value, rest: Value| match (s.int(amount), s.int(rest)) {
        (Some(amount), Some(rest)) => (1..width).contains(&amount) && rest == width - amount,
        _ => s
            .as_binary(Sub, rest)
            .is_some_and(|(whole, part)| part == amount && s.int(whole) == Some(width)),
    };
    let narrow = |amount| s.as_cast(CastOp::ZExt, amount).unwrap_or(amount);
    if completes(narrow(left), narrow(right)) {
        Some(s.intrinsic(Intrinsic::FShl, &[high, low, left]))
    } else {
        completes(narrow(right), narrow(left)).then(|| s.intrinsic(Intrinsic::FShr, &[high, low, right]))
    }
}

/// For each byte of a value, from the lowest, which byte of the source it is; none where it is zero.
type Bytes = [Option<u8>; 8];

/// `x | y` as one value, or as that value with its bytes in reverse.
pub(super) fn byte_order(s: &Site<'_>, x: Value, y: Value) -> Option<Value> {
    if !matches!(s.width, 16 | 32 | 64) || s.as_any_binary(x).or(s.as_any_binary(y)).is_none() {
        return None;
    }
    let mut tracer = Tracer {
        site: s,
        source: None,
        budget: BYTE_BUDGET,
    };
    let bytes = tracer.join(x, y, BYTE_DEPTH)?;
    let (source, count) = (
        tracer.source.filter(|&source| s.type_of(source) == s.ty)?,
        s.width as u8 / 8,
    );
    if (0..count).all(|i| bytes[usize::from(i)] == Some(i)) {
        return Some(source);
    }
    let reversed = (0..count).all(|i| bytes[usize::from(i)] == Some(count - 1 - i));
    reversed.then(|| s.intrinsic(Intrinsic::BSwap, &[source]))
}

struct Tracer<'a> {
    site: &'a Site<'a>,
    source: Option<Value>,
    budget: u32,
}

impl Tracer<'_> {
    fn join(&mut self, x: Value, y: Value, depth: u32) -> Option<Bytes> {
        let (first, second) = (self.trace(x, depth)?, self.trace(y, depth)?);
        let apart = first.iter().zip(&second).all(|(a, b)| a.is_none() || b.is_none());
        apart.then(|| std::array::from_fn(|i| first[i].or(second[i])))
    }

    fn trace(&mut self, value: Value, depth: u32) -> Option<Bytes> {
        let (s, depth) = (self.site, depth.checked_sub(1)?);
        self.budget = self.budget.checked_sub(1)?;
        let count = Some(s.width_of(value)).filter(|width| width.is_multiple_of(8) && *width <= 64)? as usize / 8;
        let whole_bytes = |amount| {
            s.int(amount)
                .filter(|bits| bits % 8 == 0 && (0..64).contains(bits))
                .map(|bits| bits as usize / 8)
        };
        let mut bytes: Bytes = match s.func.definition(value) {
            Some((Op::Binary(Or), &[x, y])) => self.join(x, y, depth)?,
            Some((Op::Binary(op @ (Shl | LShr)), &[x, amount])) => {
                let (by, inner) = (whole_bytes(amount)?, self.trace(x, depth)?);
                std::array::from_fn(|i| *inner.get(if op == Shl { i.checked_sub(by)? } else { i + by })?)
            }
            Some((Op::Binary(And), &[x, mask])) => {
                let mask = s.ctx.as_u64(mask)?.to_le_bytes();
                let inner = mask
                    .iter()
                    .all(|&byte| byte == 0 || byte == 0xff)
                    .then(|| self.trace(x, depth))??;
                std::array::from_fn(|i| inner[i].filter(|_| mask[i] != 0))
            }
            Some((Op::Cast(CastOp::ZExt | CastOp::Trunc), &[x])) => self.trace(x, depth)?,
            _ if *self.source.get_or_insert(value) == value => std::array::from_fn(|i| Some(i as u8)),
            _ => return None,
        };
        bytes[count..].fill(None);
        Some(bytes)
    }
}
