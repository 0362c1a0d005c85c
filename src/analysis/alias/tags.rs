//! What attachments say about aliasing: type-based tags and scopes.
//!
//! A tag is `!{base type, access type, offset}`. A type is `!{name, member, offset, ..}`, where a scalar has its parent
//! as its one member. Two accesses may alias only if one could be to a part of what the other accesses.

use smallvec::SmallVec;

use crate::ir::{Context, Md, MdKind, MdOperand, MdSet};

/// The levels of a type hierarchy that are followed. Deeper types, and cyclic ones, may alias anything.
const MAX_TYPE_DEPTH: usize = 24;
/// The most tags of one module that are compared with each other.
const MAX_TAGS: usize = 64;
/// The longest list of scopes that is read.
const MAX_SCOPES: usize = 64;

#[derive(Clone, Copy)]
struct Tag {
    base: Md,
    access: Md,
    offset: u64,
}

fn number(ctx: &Context, operand: MdOperand) -> Option<u64> {
    ctx.as_u64(operand.as_value()?)
}

/// Whether two nodes are the same. Their contents count too, as the text may define one node under two numbers.
fn is_same(ctx: &Context, a: Md, b: Md) -> bool {
    a == b || !ctx.md(a).distinct && ctx.md(a) == ctx.md(b)
}

impl Tag {
    /// None for the scalar tags of old and for the sized format, neither of which is the default of any front end.
    fn read(ctx: &Context, tag: Md) -> Option<Self> {
        let node = ctx.md(tag);
        let (base, access) = (node.operand(0).as_node()?, node.operand(1).as_node()?);
        let offset = number(ctx, node.operand(2))?;
        matches!(ctx.md(access).operand(0), MdOperand::String(_)).then_some(Self { base, access, offset })
    }

    /// The access type and its ancestors, up to the root.
    fn ancestry(self, ctx: &Context) -> Option<SmallVec<[Md; 8]>> {
        let parents = std::iter::successors(Some(self.access), |&ty| ctx.md(ty).operand(1).as_node());
        let ancestors: SmallVec<_> = parents.take(MAX_TYPE_DEPTH).collect();
        (ancestors.len() < MAX_TYPE_DEPTH).then_some(ancestors)
    }

    /// If the path of this access leads through the base type of `inner`, whether the two may meet there.
    fn meets_within(self, ctx: &Context, inner: Self, common: Md) -> Option<bool> {
        if is_same(ctx, self.base, self.access) && is_same(ctx, self.access, common) {
            return Some(true);
        }
        let mut ty = self.base;
        let mut offset = self.offset;
        for _ in 0..MAX_TYPE_DEPTH {
            if is_same(ctx, ty, inner.base) {
                let is_whole = is_same(ctx, ty, self.access) || is_same(ctx, inner.base, inner.access);
                return Some(offset == inner.offset || is_whole);
            }
            let node = ctx.md(ty);
            let start = |member: usize| number(ctx, node.operand(2 * member + 2)).unwrap_or(0);
            let member = (0..node.fields.len() / 2)
                .take_while(|&member| start(member) <= offset)
                .last()?;
            ty = node.operand(2 * member + 1).as_node()?;
            offset -= start(member);
        }
        Some(true)
    }
}

/// Whether the types of two accesses keep them apart.
#[inline]
pub(super) fn types_are_apart(ctx: &Context, a: Md, b: Md) -> bool {
    ctx.tag_relations.get(a, b, || compare_types(ctx, a, b))
}

fn compare_types(ctx: &Context, a: Md, b: Md) -> bool {
    let (Some(a), Some(b)) = (Tag::read(ctx, a), Tag::read(ctx, b)) else {
        return false;
    };
    let Some(common) = common_access_type(ctx, a, b) else {
        return false;
    };
    let may_meet = a
        .meets_within(ctx, b, common)
        .or_else(|| b.meets_within(ctx, a, common));
    may_meet != Some(true)
}

/// Whether bytes that are read with the type tag `tag`, or with none, and then written back with it, are as they were
/// for every later load.
///
/// The write gives them a type even though their value stays. That shows if the module has two types that alias `tag`
/// but not each other: a store of the one before, and a load of the other afterwards, in any function.
pub fn write_back_keeps_type(ctx: &Context, tag: Option<Md>) -> bool {
    if ctx.type_tags().len() > MAX_TAGS {
        return false;
    }
    let aliases = |&other: &Md| tag.is_none_or(|tag| !types_are_apart(ctx, tag, other));
    let aliasing: SmallVec<[Md; 8]> = ctx.type_tags().filter(aliases).collect();
    aliasing
        .iter()
        .enumerate()
        .all(|(index, &a)| aliasing[..index].iter().all(|&b| !types_are_apart(ctx, a, b)))
}

/// The nearest common ancestor of two access types. None if their roots differ, or a hierarchy is too deep.
fn common_access_type(ctx: &Context, a: Tag, b: Tag) -> Option<Md> {
    let ancestors_a = a.ancestry(ctx)?;
    let ancestors_b = b.ancestry(ctx)?;
    let from_root = ancestors_a.iter().rev().zip(ancestors_b.iter().rev());
    let (&common, _) = from_root.take_while(|&(&x, &y)| is_same(ctx, x, y)).last()?;
    Some(common)
}

/// Whether an access promises that its memory does not change.
pub(super) fn is_invariant(ctx: &Context, tags: MdSet) -> bool {
    ctx.attachment(tags, MdKind::InvariantLoad).is_some()
}

/// Whether, in some domain, `excluding` is `!noalias` with every scope that `scoped` is in.
pub(super) fn scopes_exclude(ctx: &Context, excluding: MdSet, scoped: MdSet) -> bool {
    let list = |tags, kind| {
        ctx.attachment(tags, kind)
            .map(|list| ctx.md(list))
            .filter(|it| it.fields.len() <= MAX_SCOPES)
    };
    let Some(excluded) = list(excluding, MdKind::NoAlias) else {
        return false;
    };
    let Some(scopes) = list(scoped, MdKind::AliasScope) else {
        return false;
    };
    let domain = |scope: MdOperand| ctx.md(scope.as_node()?).operand(1).as_node();
    let is_excluded = |scope| excluded.operands().any(|other| other == scope);
    scopes.operands().any(|scope| {
        let shared = domain(scope);
        let is_covered = |other| domain(other) != shared || is_excluded(other);
        shared.is_some() && is_excluded(scope) && scopes.operands().all(is_covered)
    })
}
