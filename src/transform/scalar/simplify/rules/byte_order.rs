//! Byte swaps, which C spells with a tree of shifts, masks and `or`s of any shape.

use super::Site;
use crate::ir::BinaryOp::{And, LShr, Or, Shl};
use crate::ir::{CastOp, Flags, Intrinsic, Op, Type, Value};

/// How deep such a tree is followed.
const DEPTH_BUDGET: u32 = 12;
/// How many of its instructions are looked at.
const STEP_BUDGET: u32 = 40;

/// For each byte of a value, from the lowest, which byte of the source it is; none where it is zero.
type Bytes = [Option<u8>; 8];

/// `left | right` as one value, or as that value with its bytes in reverse.
pub fn simplify(site: &Site<'_>, left: Value, right: Value) -> Option<Value> {
    let is_binary = |value| matches!(site.func.definition(value), Some((Op::Binary(_), _)));
    if !matches!(site.ty, Type::I16 | Type::I32 | Type::I64) || !is_binary(left) && !is_binary(right) {
        return None;
    }
    let mut tracer = Tracer {
        site,
        source: None,
        steps_left: STEP_BUDGET,
    };
    let bytes = tracer.join(left, right, DEPTH_BUDGET)?;
    let source = tracer.source.filter(|&source| site.type_of(source) == site.ty)?;
    let count = site.ty.int_width()? as u8 / 8;
    if (0..count).all(|index| bytes[usize::from(index)] == Some(index)) {
        return Some(source);
    }
    if (0..count).all(|index| bytes[usize::from(index)] == Some(count - 1 - index)) {
        return site.call(Intrinsic::BSwap, Flags::empty(), site.ty, &[source]);
    }
    None
}

struct Tracer<'a> {
    site: &'a Site<'a>,
    /// The one value that all bytes come from.
    source: Option<Value>,
    steps_left: u32,
}

impl Tracer<'_> {
    fn join(&mut self, left: Value, right: Value, depth: u32) -> Option<Bytes> {
        let left = self.trace(left, depth)?;
        let right = self.trace(right, depth)?;
        if left.iter().zip(&right).any(|(a, b)| a.is_some() && b.is_some()) {
            return None;
        }
        Some(std::array::from_fn(|index| left[index].or(right[index])))
    }

    fn trace(&mut self, value: Value, depth: u32) -> Option<Bytes> {
        let site = self.site;
        let width = site.type_of(value).int_width()?;
        if depth == 0 || self.steps_left == 0 || !width.is_multiple_of(8) || width > 64 {
            return None;
        }
        self.steps_left -= 1;
        let depth = depth - 1;
        let mut bytes: Bytes = match site.func.definition(value) {
            Some((Op::Binary(Or), &[left, right])) => self.join(left, right, depth)?,
            Some((Op::Binary(op @ (Shl | LShr)), &[shifted, amount])) => {
                let bits = site.ctx.as_u64(amount).filter(|bits| bits % 8 == 0 && *bits < 64)?;
                let distance = bits as usize / 8;
                let inner = self.trace(shifted, depth)?;
                std::array::from_fn(|index| {
                    let from = if op == Shl {
                        index.checked_sub(distance)?
                    } else {
                        index + distance
                    };
                    *inner.get(from)?
                })
            }
            Some((Op::Binary(And), &[masked, mask])) => {
                let mask = site.ctx.as_u64(mask)?.to_le_bytes();
                if mask.iter().any(|&byte| byte != 0 && byte != 0xff) {
                    return None;
                }
                let inner = self.trace(masked, depth)?;
                std::array::from_fn(|index| inner[index].filter(|_| mask[index] != 0))
            }
            Some((Op::Cast(CastOp::ZExt | CastOp::Trunc), &[resized])) => self.trace(resized, depth)?,
            _ if self.source.is_some_and(|source| source != value) => return None,
            _ => {
                self.source = Some(value);
                std::array::from_fn(|index| Some(index as u8))
            }
        };
        bytes[width as usize / 8..].fill(None);
        Some(bytes)
    }
}
