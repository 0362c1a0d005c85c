//! Follows the members of aggregates and the lanes of vectors to where they were put in. Nothing here computes.

use super::Site;
use crate::ir::{CastOp, Flags, Op, Value};

/// How many insertions are looked through for a member.
const INSERTION_BUDGET: usize = 16;

/// The simpler form of an instruction that only moves members about.
pub fn simplify(site: &Site<'_>, op: Op, operands: &[Value]) -> Option<Value> {
    match (op, operands) {
        (Op::ExtractValue | Op::ExtractElement, &[whole, index]) => extracted(site, whole, site.ctx.as_u64(index)?),
        (Op::InsertValue, &[whole, member, index]) => reassembled(site, whole, member, index),
        (Op::Cast(CastOp::Bitcast), &[source]) => recast(site, source),
        _ => None,
    }
}

fn extracted(site: &Site<'_>, whole: Value, index: u64) -> Option<Value> {
    if let Some((Op::Select, &[condition, if_true, if_false])) = site.func.definition(whole)
        && !site.type_of(whole).is_vector()
    {
        let if_true = inserted(site, if_true, index)?;
        let if_false = inserted(site, if_false, index)?;
        return site.plan(Op::Select, Flags::empty(), site.ty, &[condition, if_true, if_false]);
    }
    inserted(site, whole, index)
}

/// The member at `index` of an aggregate or vector that was put together from its members.
fn inserted(site: &Site<'_>, mut whole: Value, index: u64) -> Option<Value> {
    for _ in 0..INSERTION_BUDGET {
        let Some((Op::InsertValue | Op::InsertElement, &[rest, member, at, ref deeper @ ..])) =
            site.func.definition(whole)
        else {
            break;
        };
        if site.ctx.as_u64(at)? == index {
            return deeper.is_empty().then_some(member);
        }
        whole = rest;
    }
    site.ctx.constant_member(whole, index)
}

/// The pair whose two members are being put together again, the last of them `member`.
fn reassembled(site: &Site<'_>, whole: Value, member: Value, index: Value) -> Option<Value> {
    let source = |member, index| match site.func.definition(member)? {
        (Op::ExtractValue, &[original, at]) if at == index => Some(original),
        _ => None,
    };
    let original = source(member, index).filter(|&original| site.type_of(original) == site.ty)?;
    match site.func.definition(whole) {
        _ if whole == original => Some(original),
        Some((Op::InsertValue, &[_, other, at])) if at != index && site.ctx.member_count(site.ty) == Some(2) => {
            source(other, at).filter(|&same| same == original)
        }
        _ => None,
    }
}

/// A bitcast that ends at the type where it or the one before it began, whatever the lanes between.
fn recast(site: &Site<'_>, source: Value) -> Option<Value> {
    let original = match site.func.definition(source) {
        Some((Op::Cast(CastOp::Bitcast), &[original])) if site.type_of(source) != site.ty => original,
        _ => source,
    };
    (site.type_of(original) == site.ty).then_some(original)
}
