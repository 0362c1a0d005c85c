//! A type as the list of the scalars in it, which is how the interpreter and the back end hold every value.

use crate::ir::{Context, Type, TypeData};

/// The most members, at all levels, that a flattened type may have.
const MEMBER_BUDGET: u64 = 1 << 16;

pub(crate) struct Flattened {
    /// Each scalar, with its offset in memory.
    pub scalars: Vec<(Type, u64)>,
    /// Whether some vector's lanes share bytes, so that their offsets mean nothing.
    pub packed: bool,
}

/// None if the type's size is not fixed, or it is very large.
pub(crate) fn flatten(ctx: &Context, whole: Type) -> Option<Flattened> {
    let mut flat = Flattened {
        scalars: Vec::new(),
        packed: false,
    };
    let (mut pending, mut budget) = (
        smallvec::SmallVec::<[_; 4]>::from_slice(&[(whole, 0u64)]),
        MEMBER_BUDGET,
    );
    while let Some((ty, offset)) = pending.pop() {
        match ctx.type_data(ty) {
            TypeData::Void | TypeData::Token | TypeData::Metadata | TypeData::Label => {}
            _ if ty.is_scalar() => flat.scalars.push((ty, offset)),
            _ => {
                let count = ctx.member_count(ty)?;
                budget = budget.checked_sub(count)?;
                let lane_bits = ctx.bit_size(ctx.scalar_type(ty)).filter(|_| ty.is_vector());
                flat.packed |= lane_bits.is_some_and(|bits| bits % 8 != 0);
                for index in (0..count).rev() {
                    let at = lane_bits
                        .map(|bits| bits / 8 * index)
                        .or_else(|| ctx.member_offset(ty, index))?;
                    pending.push((ctx.member_type(ty, index)?, offset.checked_add(at)?));
                }
            }
        }
    }
    Some(flat)
}
