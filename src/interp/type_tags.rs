//! Type tags (`!tbaa`), as C has them: a tagged store gives its bytes a type, and any other write takes it away.
//!
//! A tagged load of bytes whose type cannot alias its own gives poison. So a load cannot see an earlier store of
//! another type, but memory may be reused: a store never clashes with what came before it.
//!
//! The rule is written from LangRef, apart from the alias analysis, so that each checks the other.

use std::num::NonZeroU32;

use rustc_hash::FxHashMap;

use crate::ir::{Context, Md, MdNode, MdOperand};

/// The levels of a type hierarchy that are followed. A deeper or cyclic tag is ignored.
const DEPTH_BUDGET: usize = 64;

/// A tag that has been read into [`TypeTags`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct TypeTag(NonZeroU32);

/// An offset within a type.
#[derive(Clone, Copy, PartialEq)]
struct Place {
    ty: Md,
    offset: u64,
}

struct AccessPath {
    access_type: Md,
    /// From the base type through the members that hold the access, then through the parents, to the root.
    places: Vec<Place>,
}

impl AccessPath {
    /// Whether this access may be to what `other` accesses, or to a part or the whole of it.
    fn reaches(&self, other: &Self) -> bool {
        let start = other.places[0];
        let is_whole = start.ty == other.access_type || start.ty == self.access_type;
        self.places
            .iter()
            .any(|place| place.ty == start.ty && (is_whole || place.offset == start.offset))
    }

    fn root(&self) -> Option<Md> {
        self.places.last().map(|place| place.ty)
    }
}

#[derive(Default)]
pub(super) struct TypeTags {
    by_node: FxHashMap<Md, Option<TypeTag>>,
    types: FxHashMap<MdNode, Md>,
    paths: Vec<AccessPath>,
}

impl TypeTags {
    /// The tag that `node` spells; none if it is not in the struct-path format.
    pub fn intern(&mut self, ctx: &Context, node: Md) -> Option<TypeTag> {
        if let Some(&tag) = self.by_node.get(&node) {
            return tag;
        }
        let mut tag = None;
        if let Some(path) = self.read_path(ctx, node) {
            self.paths.push(path);
            tag = NonZeroU32::new(self.paths.len() as u32).map(TypeTag);
        }
        self.by_node.insert(node, tag);
        tag
    }

    pub fn may_alias(&self, first: TypeTag, second: TypeTag) -> bool {
        if first == second {
            return true;
        }
        let [first, second] = [first, second].map(|TypeTag(number)| &self.paths[number.get() as usize - 1]);
        first.root() != second.root() || first.reaches(second) || second.reaches(first)
    }

    /// One handle for all the times that a text spells the same type.
    fn canonical(&mut self, ctx: &Context, operand: MdOperand) -> Option<Md> {
        let ty = operand.as_node()?;
        let node = ctx.md(ty);
        Some(if node.distinct {
            ty
        } else {
            *self.types.entry(node.clone()).or_insert(ty)
        })
    }

    fn read_path(&mut self, ctx: &Context, tag: Md) -> Option<AccessPath> {
        let tag = ctx.md(tag);
        let access_type = self.canonical(ctx, tag.operand(1))?;
        if !matches!(ctx.md(access_type).operand(0), MdOperand::String(_)) {
            return None;
        }
        let start = Place {
            ty: self.canonical(ctx, tag.operand(0))?,
            offset: number(ctx, tag.operand(2))?,
        };
        let places: Vec<Place> = std::iter::successors(Some(start), |&place| self.parent(ctx, place))
            .take(DEPTH_BUDGET)
            .collect();
        (places.len() < DEPTH_BUDGET).then_some(AccessPath { access_type, places })
    }

    /// The member that holds `place`. A type is `!{name, member, offset, ..}`, and a scalar's one member is its parent.
    fn parent(&mut self, ctx: &Context, place: Place) -> Option<Place> {
        let node = ctx.md(place.ty);
        let mut found = None;
        for position in (1..node.fields.len()).step_by(2) {
            let start = number(ctx, node.operand(position + 1)).unwrap_or(0);
            if start <= place.offset {
                found = Some(Place {
                    ty: self.canonical(ctx, node.operand(position))?,
                    offset: place.offset - start,
                });
            }
        }
        found
    }
}

fn number(ctx: &Context, operand: MdOperand) -> Option<u64> {
    ctx.as_u64(operand.as_value()?)
}
