//! Seeds: the rows of instructions from which trees may grow.

use smallvec::SmallVec;

use super::Lanes;
use crate::analysis::Analyses;
use crate::ir::{Block, Context, Function, Inst, Op, Type};
use crate::transform::utils::families::Families;
use crate::transform::utils::lanes::lane_bytes;
use crate::transform::utils::loops::loops_of;

/// The most phis of a loop that are examined.
const MAX_PHIS: usize = 64;

/// The runs of stores, and then the rows of phis: a tree from a store has the order of lanes that memory wants.
pub(super) fn find(func: &Function, analyses: &Analyses<'_>, families: &mut Families) -> Vec<Lanes<Inst>> {
    let (mut seeds, mut stores) = (Vec::new(), Vec::new());
    for block in func.blocks() {
        stores.clear();
        stores.extend(
            func.body(block)
                .filter_map(|inst| Some((inst, stored_type(func, inst)?))),
        );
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
    seeds
}

/// The type of a plain store of a number that an instruction gives.
#[inline]
fn stored_type(func: &Function, inst: Inst) -> Option<Type> {
    let Op::Store(access) = func.op(inst) else { return None };
    let ty = func.ty(func.operand(inst, 0).as_inst()?);
    (access.is_plain() && lane_bytes(ty).is_some()).then_some(ty)
}

fn add_runs(
    ctx: &Context,
    func: &Function,
    families: &mut Families,
    stores: &[(Inst, Type)],
    seeds: &mut Vec<Lanes<Inst>>,
) {
    let place = |&(store, ty): &(Inst, Type)| (families.place(ctx, func, func.operand(store, 1)), ty, store);
    let mut placed: SmallVec<[_; 16]> = stores.iter().map(place).collect();
    placed.sort_by_key(|entry| entry.0);
    // Where an address is stored to several times, the first stores of neighbours belong together, and so on.
    let with_turns = |same: &[((u32, i64), Type, Inst)]| {
        let turn = |(turn, &((family, offset), ty, store)): (usize, &_)| ((family, turn), offset, ty, store);
        same.iter().enumerate().map(turn).collect::<SmallVec<[_; 2]>>()
    };
    let mut turns: SmallVec<[_; 16]> = placed.chunk_by(|a, b| a.0 == b.0).flat_map(with_turns).collect();
    turns.sort_by_key(|entry| entry.0);
    let runs = turns.chunk_by(|&(group, low, ty, _), &(other, high, other_ty, _)| {
        (group, ty) == (other, other_ty) && high.checked_sub(low) == lane_bytes(ty).map(i64::from)
    });
    seeds.extend(
        runs.filter(|run| run.len() > 1)
            .map(|run| run.iter().map(|entry| entry.3).collect()),
    );
}

/// Groups a loop's phis of floats by the operation that gives their next values. Integers are as quick without lanes.
fn add_rows(func: &Function, header: Block, latch: Block, seeds: &mut Vec<Lanes<Inst>>) {
    let first = seeds.len();
    let kind = |phi| {
        (
            func.ty(phi),
            func.phi_value(phi, latch)
                .and_then(|next| Some(func.definition(next)?.0)),
        )
    };
    for phi in func
        .phis(header)
        .take(MAX_PHIS)
        .filter(|&phi| matches!(func.ty(phi), Type::F32 | Type::F64))
    {
        match seeds[first..].iter_mut().find(|row| kind(row[0]) == kind(phi)) {
            Some(row) => row.push(phi),
            None => seeds.push(Lanes::from_elem(phi, 1)),
        }
    }
}
