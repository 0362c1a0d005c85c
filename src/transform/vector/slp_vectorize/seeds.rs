//! Seeds: the rows of instructions from which trees may grow.

use smallvec::SmallVec;

use super::Lanes;
use super::sums::ends_long_sum;
use crate::analysis::Analyses;
use crate::ir::{Block, Context, Function, Inst, Op, Type};
use crate::transform::utils::families::{Families, Family};
use crate::transform::utils::lanes::lane_bytes;
use crate::transform::utils::loops::loops_of;

/// The most phis of a loop that are examined.
const MAX_PHIS: usize = 64;
/// The fewest integer phis that make a seed.
const MIN_INTEGER_PHIS: usize = 4;

pub(super) struct Seeds {
    /// The runs of stores, and then the rows of phis: a tree from a store has the order of lanes that memory wants.
    pub rows: Vec<Lanes<Inst>>,
    /// The last addition of each long sum.
    pub sums: Vec<Inst>,
}

pub(super) fn find(func: &Function, analyses: &Analyses<'_>, families: &mut Families) -> Seeds {
    let mut seeds = Vec::new();
    let mut sums = Vec::new();
    let mut stores = Vec::new();
    for block in func.blocks() {
        stores.clear();
        for inst in func.body(block) {
            if let Some(ty) = stored_type(func, inst) {
                stores.push((inst, ty));
            } else if ends_long_sum(func, inst) {
                sums.push(inst);
            }
        }
        if stores.len() > 1 {
            add_runs(analyses.ctx, func, families, &stores, &mut seeds);
        }
    }
    if let Some(loops) = loops_of(func, analyses) {
        for this in loops.inner_first() {
            if let Some(latch) = loops.latch(func, this) {
                add_rows(func, loops.header(this), latch, &mut seeds);
            }
        }
    }
    Seeds { rows: seeds, sums }
}

/// The type of a plain store of a number that an instruction gives.
#[inline]
fn stored_type(func: &Function, inst: Inst) -> Option<Type> {
    let Op::Store(access) = func.op(inst) else { return None };
    let ty = func.ty(func.operand(inst, 0).as_inst()?);
    (access.is_plain() && lane_bytes(ty).is_some()).then_some(ty)
}

/// A store, and its address as an offset within a family.
struct PlacedStore {
    store: Inst,
    ty: Type,
    family: Family,
    offset: i64,
    /// How many earlier stores of the block go to the same address.
    occurrence: usize,
}

/// Adds each run of stores of one type to adjacent addresses. `stores` are those of one block, in order.
fn add_runs(
    ctx: &Context,
    func: &Function,
    families: &mut Families,
    stores: &[(Inst, Type)],
    seeds: &mut Vec<Lanes<Inst>>,
) {
    let mut placed = SmallVec::<[PlacedStore; 16]>::with_capacity(stores.len());
    for &(store, ty) in stores {
        let (family, offset) = families.place(ctx, func, func.operand(store, 1));
        placed.push(PlacedStore {
            store,
            ty,
            family,
            offset,
            occurrence: 0,
        });
    }
    placed.sort_by_key(|it| (it.family, it.offset));
    // Where an address is stored to several times, the first stores of neighbours belong together, and so on.
    for same_address in placed.chunk_by_mut(|a, b| a.family == b.family && a.offset == b.offset) {
        for (occurrence, store) in same_address.iter_mut().enumerate() {
            store.occurrence = occurrence;
        }
    }
    // The sort is stable, so offsets still rise within each group.
    placed.sort_by_key(|it| (it.family, it.occurrence));
    let are_adjacent = |low: &PlacedStore, high: &PlacedStore| {
        low.family == high.family
            && low.occurrence == high.occurrence
            && low.ty == high.ty
            && high.offset.checked_sub(low.offset) == lane_bytes(low.ty).map(i64::from)
    };
    for run in placed.chunk_by(are_adjacent) {
        if run.len() > 1 {
            seeds.push(run.iter().map(|it| it.store).collect());
        }
    }
}

/// Groups a loop's phis by the operation that gives their next values. A few integers are as quick without lanes.
fn add_rows(func: &Function, header: Block, latch: Block, seeds: &mut Vec<Lanes<Inst>>) {
    let kind = |phi| {
        let next = func.phi_value(phi, latch).and_then(|next| func.definition(next));
        (func.ty(phi), next.map(|(op, _)| op))
    };
    let is_sum = |phi| {
        let next = func.phi_value(phi, latch).and_then(|next| func.definition(next));
        matches!(next, Some((Op::Binary(_), &[_, term])) if !term.is_constant())
    };
    let mut rows = SmallVec::<[Lanes<Inst>; 2]>::new();
    for phi in func.phis(header).take(MAX_PHIS) {
        let is_wanted = match func.ty(phi) {
            Type::F32 | Type::F64 => true,
            Type::I16 | Type::I32 => header == latch && is_sum(phi),
            _ => false,
        };
        if !is_wanted {
            continue;
        }
        match rows.iter_mut().find(|row| kind(row[0]) == kind(phi)) {
            Some(row) => row.push(phi),
            None => rows.push(Lanes::from_elem(phi, 1)),
        }
    }
    let is_long = |row: &Lanes<Inst>| {
        row.len()
            >= if func.ty(row[0]).is_float() {
                2
            } else {
                MIN_INTEGER_PHIS
            }
    };
    seeds.extend(rows.into_iter().filter(is_long));
}
