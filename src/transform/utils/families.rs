//! Families: sets of addresses that lie at constant distances from each other.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::analysis::address::{Address, Term};
use crate::ir::{Context, Function, Op, Value};

/// How deep selects between addresses are followed.
const MAX_SELECT_DEPTH: u32 = 3;

/// A family. They are numbered as they are met.
pub type Family = u32;

#[derive(Debug, PartialEq, Eq, Hash)]
enum Base {
    Pointer(Value),
    /// A choice between two families, with the distance of the offsets in them. Two selects that agree on all this
    /// are equally far apart whichever way they go.
    Select {
        condition: Value,
        if_true: Family,
        if_false: Family,
        distance: i64,
    },
}

/// Each term, with a constant that is added to its variable before the extension.
type Terms = SmallVec<[(Term, u64); 2]>;

/// The families of one function that have been met so far.
#[derive(Debug, Default)]
pub struct Families {
    known: FxHashMap<(Base, Terms), Family>,
}

impl Families {
    /// The family of `pointer`, and its offset there in bytes.
    pub fn place(&mut self, ctx: &Context, func: &Function, pointer: Value) -> (Family, i64) {
        self.place_within(ctx, func, pointer, MAX_SELECT_DEPTH)
    }

    fn place_within(&mut self, ctx: &Context, func: &Function, pointer: Value, depth: u32) -> (Family, i64) {
        let Address {
            base,
            mut offset,
            terms,
            ..
        } = Address::of(ctx, func, pointer);
        let base = match func.definition(base) {
            Some((Op::Select, &[condition, if_true, if_false])) if depth > 0 => {
                let (if_true, true_offset) = self.place_within(ctx, func, if_true, depth - 1);
                let (if_false, false_offset) = self.place_within(ctx, func, if_false, depth - 1);
                offset = offset.wrapping_add(true_offset);
                Base::Select {
                    condition,
                    if_true,
                    if_false,
                    distance: false_offset.wrapping_sub(true_offset),
                }
            }
            _ => Base::Pointer(base),
        };
        let mut variable_terms = Terms::new();
        for term in terms {
            let (value, high, low) = term.split_constant(ctx, func).unwrap_or((term.value, 0, 0));
            offset = offset.wrapping_add(term.scale.wrapping_mul(low as i64));
            variable_terms.push((Term { value, ..term }, high));
        }
        variable_terms.sort_unstable_by_key(|(term, high)| (term.value.bits(), term.extension, *high, term.scale));
        let next = self.known.len() as Family;
        let family = *self.known.entry((base, variable_terms)).or_insert(next);
        (family, offset)
    }
}
