//! Follows the members of aggregates and the lanes of vectors to where they were put in. Nothing here computes.

use super::Site;
use crate::ir::{CastOp, Flags, Op, Type, Value};

/// How many insertions are looked through for a member.
const INSERTION_BUDGET: usize = 16;
/// How many lanes a shuffle may have for each to be followed.
const LANE_BUDGET: u64 = 64;

/// The simpler form of an instruction that only moves members about.
pub fn simplify(site: &Site<'_>, op: Op, operands: &[Value]) -> Option<Value> {
    match (op, operands) {
        (Op::ExtractValue | Op::ExtractElement, &[whole, index]) => extracted(site, whole, site.ctx.as_u64(index)?),
        (Op::InsertValue, &[whole, member, index]) => reassembled(site, whole, member, index),
        (Op::InsertElement, &[vector, lane, index]) => with_lane(site, vector, lane, index),
        (Op::ShuffleVector, &[first, second, mask]) => unshuffled(site, Shuffle { first, second, mask }),
        (Op::Cast(CastOp::Bitcast), &[source]) => recast(site, source),
        _ => None,
    }
}

#[derive(Clone, Copy)]
struct Shuffle {
    first: Value,
    second: Value,
    mask: Value,
}

#[derive(Clone, Copy)]
struct Lane {
    vector: Value,
    index: u64,
}

impl Shuffle {
    fn of(site: &Site<'_>, value: Value) -> Option<Self> {
        match site.func.definition(value)? {
            (Op::ShuffleVector, &[first, second, mask]) => Some(Self { first, second, mask }),
            _ => None,
        }
    }

    /// Where a lane of the result comes from; none if it is poison, or the vectors are scalable.
    fn source(self, site: &Site<'_>, index: u64) -> Option<Lane> {
        let count = site.ctx.member_count(site.type_of(self.first))?;
        let picked = site.ctx.as_u64(site.ctx.constant_member(self.mask, index)?)?;
        Some(Lane {
            vector: if picked < count { self.first } else { self.second },
            index: picked % count,
        })
    }
}

/// The vector whose lanes a shuffle, or two in a row, leave where they were.
fn unshuffled(site: &Site<'_>, shuffle: Shuffle) -> Option<Value> {
    let count = site.ctx.member_count(site.ty).filter(|&count| count <= LANE_BUDGET)?;
    let direct = |index| shuffle.source(site, index);
    let indirect = |index| {
        let middle = shuffle.source(site, index)?;
        Shuffle::of(site, middle.vector)?.source(site, middle.index)
    };
    for source in [&direct as &dyn Fn(u64) -> Option<Lane>, &indirect] {
        let Some(Lane { vector, .. }) = source(0) else { continue };
        let stays = |index| source(index).is_some_and(|lane| lane.vector == vector && lane.index == index);
        if site.type_of(vector) == site.ty && (0..count).all(stays) {
            return Some(vector);
        }
    }
    None
}

/// An insertion of the lane that is there already, or over one that was just inserted.
fn with_lane(site: &Site<'_>, vector: Value, lane: Value, index: Value) -> Option<Value> {
    let place = site.ctx.as_u64(index)?;
    if let Some((Op::ExtractElement, &[source, at])) = site.func.definition(lane)
        && source == vector
        && site.ctx.as_u64(at) == Some(place)
    {
        return Some(vector);
    }
    match site.func.definition(vector)? {
        (Op::InsertElement, &[rest, _, at]) if site.ctx.as_u64(at) == Some(place) => {
            site.plan(Op::InsertElement, Flags::empty(), site.ty, &[rest, lane, index])
        }
        _ => None,
    }
}

fn extracted(site: &Site<'_>, whole: Value, index: u64) -> Option<Value> {
    if let Some(shuffle) = Shuffle::of(site, whole) {
        let lane = shuffle.source(site, index)?;
        if let Some(member) = inserted(site, lane.vector, lane.index) {
            return Some(member);
        }
        // The source may be wider than the machine's vectors, so this pays only if the shuffle goes.
        if !site.has_one_use(whole) {
            return None;
        }
        let operands = [lane.vector, site.ctx.int(Type::I64, lane.index.into())];
        return site.plan(Op::ExtractElement, Flags::empty(), site.ty, &operands);
    }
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

/// One bitcast for two in a row, and none for one that changes nothing.
fn recast(site: &Site<'_>, source: Value) -> Option<Value> {
    if site.type_of(source) == site.ty {
        return Some(source);
    }
    let (Op::Cast(CastOp::Bitcast), &[original]) = site.func.definition(source)? else {
        return None;
    };
    if site.type_of(original) == site.ty {
        return Some(original);
    }
    // A target's own types, such as `x86_amx`, convert only to certain others.
    let is_plain = |ty: Type| ty.is_scalar() || ty.is_vector();
    if !is_plain(site.ty) || !is_plain(site.type_of(original)) {
        return None;
    }
    site.plan(Op::Cast(CastOp::Bitcast), Flags::empty(), site.ty, &[original])
}
