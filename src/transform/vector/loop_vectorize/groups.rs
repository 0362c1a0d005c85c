//! Groups: the loads, or the stores, whose lanes move to or from memory together.
//!
//! No byte is written that the scalar loop would not write, and none is read that could fault. So neighbours form a
//! group only if they leave no gap, and a store in a branch only joins others that cover the remaining paths.

use smallvec::SmallVec;

use crate::analysis::address::is_dereferenceable;
use crate::analysis::loop_access::Span;
use crate::analysis::loops::{Loop, LoopInfo};

use crate::analysis::scev::Scev;
use crate::ir::{Align, Block, Context, Function, Inst, Op};
use crate::transform::utils::lanes::lane_type;

/// The most fields of the records that are taken apart and put together by shuffles.
const MAX_FIELDS: u64 = 4;

/// How the elements of successive iterations lie.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Layout {
    /// All are one.
    Uniform,
    /// In records of this many fields, with nothing between them. A plain array has one.
    Packed(u32),
    /// With gaps, so that each is moved by itself.
    Scattered,
}

pub(super) struct Group {
    /// The first field.
    pub span: Span,
    pub layout: Layout,
    /// Each access with its field, in the order of the body. Loads happen at the first, and stores at the last.
    pub members: SmallVec<[(Inst, u32); 4]>,
    /// Whether an element may be read that the scalar loop would not read, so that nothing is promised of it.
    pub is_speculative: bool,
}

impl Group {
    pub fn field_of(&self, inst: Inst) -> Option<u32> {
        self.members
            .iter()
            .find(|member| member.0 == inst)
            .map(|member| member.1)
    }

    pub fn first(&self) -> Inst {
        self.members[0].0
    }

    pub fn last(&self) -> Inst {
        self.members[self.members.len() - 1].0
    }
}

/// Sorts the accesses that the vector loop needs, which come in the order of the body, into groups. Only
/// some iterations run the blocks `branches`.
pub(super) fn form(
    ctx: &Context,
    func: &Function,
    branches: &[Block],
    scev: &mut Scev<'_>,
    this: Loop,
    accesses: &[(Inst, Span)],
) -> Result<Vec<Group>, &'static str> {
    let loops = scev.loops().clone();
    let is_certain = |inst| !branches.contains(&func.block_of(inst));
    let is_store = |inst| matches!(func.op(inst), Op::Store(_));
    let are_alike = |a, b| is_store(a) == is_store(b) && lane_type(ctx, func, a) == lane_type(ctx, func, b);
    let mut groups: Vec<Group> = Vec::new();
    for &(inst, span) in accesses {
        if groups.iter().any(|group| group.field_of(inst).is_some()) {
            continue;
        }
        let layout = match span.stride.unsigned_abs() {
            0 if !is_store(inst) => Layout::Uniform,
            stride if stride == span.size => Layout::Packed(1),
            stride if stride > span.size => Layout::Scattered,
            _ => return Err("its iterations access the same bytes"),
        };
        let mut group = Group {
            span,
            layout,
            members: SmallVec::from_elem((inst, 0), 1),
            is_speculative: false,
        };
        let same_place = || {
            accesses
                .iter()
                .filter(move |other| other.1 == span)
                .map(|other| other.0)
        };
        if is_store(inst) && same_place().any(|other| is_store(other) && !is_certain(other)) {
            group.members = same_place()
                .filter(|&other| is_store(other))
                .map(|store| (store, 0))
                .collect();
            let stores = group.members.iter().map(|member| member.0);
            if !stores.clone().all(|store| are_alike(inst, store)) || !cover_all_paths(func, &loops, this, stores) {
                return Err("it stores only on some paths");
            }
        } else if !is_certain(inst) {
            let is_safe =
                cover_all_paths(func, &loops, this, same_place()) || stays_in_bounds(ctx, func, scev, this, span);
            if !is_safe || !func.rules(ctx).allow_extra_loads() {
                return Err("a load in a branch may fault on the other paths");
            }
            group.is_speculative = true;
        } else if layout == Layout::Scattered {
            let is_free = |&&(other, place): &&(Inst, Span)| {
                let is_alone = || accesses.iter().all(|third| third.1 != place || is_certain(third.0));
                let is_near = span
                    .gap_to(scev, place)
                    .is_some_and(|gap| gap.unsigned_abs() < span.stride.unsigned_abs());
                is_near
                    && are_alike(inst, other)
                    && groups.iter().all(|group| group.field_of(other).is_none())
                    && is_alone()
            };
            let free: SmallVec<[(Inst, Span); 8]> = accesses.iter().filter(is_free).copied().collect();
            group = whole_records(scev, inst, span, &free).unwrap_or(group);
        }
        groups.push(group);
    }
    Ok(groups)
}

/// The group of `inst` and those of `free` that access the other fields of its record, if that has all of them.
fn whole_records(scev: &Scev<'_>, inst: Inst, span: Span, free: &[(Inst, Span)]) -> Option<Group> {
    let stride = u64::try_from(span.stride)
        .ok()
        .filter(|stride| stride.is_multiple_of(span.size))?;
    let (fields, size) = (
        Some(stride / span.size).filter(|&fields| fields <= MAX_FIELDS)? as i64,
        span.size as i64,
    );
    let at = |field: i64| match field {
        0 => Some((inst, span)),
        _ => free
            .iter()
            .copied()
            .find(|other| span.gap_to(scev, other.1) == Some(field * size)),
    };
    let record: SmallVec<[(Inst, Span); 4]> = (1 - fields..=0)
        .rev()
        .find_map(|lowest| (lowest..lowest + fields).map(at).collect())?;
    let member = |&(access, _): &(Inst, Span)| Some((access, record.iter().position(|it| it.0 == access)? as u32));
    let members: SmallVec<_> = free.iter().filter_map(member).collect();
    let is_whole = members.len() == record.len();
    is_whole.then_some(Group {
        span: record[0].1,
        layout: Layout::Packed(fields as u32),
        members,
        is_speculative: false,
    })
}

/// Whether each iteration runs at least one of `insts`.
fn cover_all_paths(func: &Function, loops: &LoopInfo, this: Loop, insts: impl Iterator<Item = Inst>) -> bool {
    let mut covered: SmallVec<[_; 16]> = insts.map(|inst| func.block_of(inst)).collect();
    for &block in loops.blocks(this).iter().rev().skip(1) {
        if func.succs(block).iter().all(|succ| covered.contains(succ)) {
            covered.push(block);
        }
    }
    covered.contains(&loops.header(this))
}

/// Whether a span can be read in every iteration that the loop may have.
fn stays_in_bounds(ctx: &Context, func: &Function, scev: &mut Scev<'_>, this: Loop, span: Span) -> bool {
    let (Some((base, offset)), Some(most)) = (
        scev.split_pointer(func, span.start),
        scev.trip_count(func, this).greatest,
    ) else {
        return false;
    };
    // A variable offset might be poison where the load does not run.
    let Some(first) = scev.as_constant(offset).map(i128::from) else {
        return false;
    };
    let last = first + i128::from(span.stride) * i128::from(most);
    let end = u64::try_from(first.max(last) + i128::from(span.size));
    first.min(last) >= 0 && end.is_ok_and(|end| is_dereferenceable(ctx, func, base, end, Align::ONE))
}
