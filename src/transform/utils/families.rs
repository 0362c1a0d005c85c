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
    Select(Value, Family, Family, i64),
}

/// Each term, with a constant that is added to its variable before the extension.
type Terms = SmallVec<[(Term, u64); 2]>;

/// The families of one function that have been met so far.
#[derive(Debug, Default)]
pub struct Families(FxHashMap<(Base, Terms), Family>);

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
                let [a, b] = [if_true, if_false].map(|side| self.place_within(ctx, func, side, depth - 1));
                offset = offset.wrapping_add(a.1);
                Base::Select(condition, a.0, b.0, b.1.wrapping_sub(a.1))
            }
            _ => Base::Pointer(base),
        };
        let split = |term: Term| {
            let (value, high, low) = term.split_constant(ctx, func).unwrap_or((term.value, 0, 0));
            offset = offset.wrapping_add(term.scale.wrapping_mul(low as i64));
            (Term { value, ..term }, high)
        };
        let mut terms: Terms = terms.into_iter().map(split).collect();
        terms.sort_unstable_by_key(|(term, high)| (term.value.bits(), term.extension, *high, term.scale));
        let next = self.0.len() as Family;
        (*self.0.entry((base, terms)).or_insert(next), offset)
    }
}
