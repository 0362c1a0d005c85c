//! Rotation: a loop's first test is copied in front of it, and the header becomes the latch.
//!
//! A value of the old header then has two definitions. They meet at the start of the body and at the exit, and one of
//! those two blocks dominates nearly every use, so that mending a use seldom needs a search. Rotation keeps every
//! path, and so one dominator tree serves the whole batch.

use std::rc::Rc;

use smallvec::SmallVec;

use super::form::{ensure_preheader, move_properties};
use crate::analysis::Analyses;
use crate::analysis::loops::{Loop, LoopInfo};
use crate::ir::{Block, Context, DomTree, Edge, Function, Inst, MdKind, Op, Position, Use, Value};
use crate::transform::utils::clone::{CloneMap, clone_inst, clone_terminator};
use crate::transform::utils::dead::erase_if_dead;
use crate::transform::utils::edges::fold_to_jump;
use crate::transform::utils::ssa::{Regions, SsaRepair};

/// How many loops a function may have for SSA form to be repaired by plain searches.
const FEW_LOOPS: usize = 8;

/// The blocks around a header. Only the header leads to `body` and to `exit`.
#[derive(Clone, Copy)]
struct Rotation {
    this: Loop,
    preheader: Block,
    header: Block,
    body: Block,
    exit: Block,
}

/// The indices of a rotation's body and exit, in arrays that have an entry for each.
const BODY: usize = 0;
const EXIT: usize = 1;

/// A value of the old header, and the phis that merge it with its copy in the body and in the exit, where needed.
struct Merged {
    value: Value,
    phis: [Option<Value>; 2],
}

/// Rotates each `wanted` loop whose header ends in a test that leaves it, and can be copied. Gives how many.
pub fn rotate_loops(
    func: &mut Function,
    analyses: &Analyses<'_>,
    mut wanted: impl FnMut(&Function, &LoopInfo, Loop) -> bool,
) -> usize {
    let ctx = analyses.ctx;
    let loops = analyses.get::<LoopInfo>(func);
    let mut chosen = Vec::new();
    for this in loops.inner_first().rev() {
        if let Some(stay) = staying_side(ctx, func, &loops, this)
            && wanted(func, &loops, this)
        {
            chosen.push((this, stay));
        }
    }
    let rotations = prepare(func, &loops, chosen);
    if rotations.is_empty() {
        return 0;
    }
    let dom = analyses.get::<DomTree>(func);
    let mut map = CloneMap::default();
    // Finding the regions takes longer than one loop's searches can.
    let regions = (rotations.len() > FEW_LOOPS).then(|| Regions::new(dom.clone()));
    for &rotation in &rotations {
        rotate(ctx, func, &dom, regions.as_ref(), &loops, rotation, &mut map);
    }
    for &Rotation { header, .. } in &rotations {
        if func
            .single_pred(header)
            .is_some_and(|latch| func.op(func.terminator(latch)) == Op::Jump)
        {
            func.merge_into_pred(header);
        }
    }
    rotations.len()
}

/// Makes the blocks that a [`Rotation`] needs, for each chosen loop and its [staying side](staying_side).
fn prepare(func: &mut Function, loops: &LoopInfo, chosen: Vec<(Loop, usize)>) -> Vec<Rotation> {
    // `loops` would take a block on a split edge for a way in, so all preheaders come first.
    let mut entered = Vec::new();
    for (this, stay) in chosen {
        if let Some(preheader) = ensure_preheader(func, loops, this) {
            entered.push((this, stay, preheader));
        }
    }
    let mut rotations = Vec::with_capacity(entered.len());
    for (this, stay, preheader) in entered {
        let header = loops.header(this);
        let body = dedicated_successor(func, header, stay);
        let exit = dedicated_successor(func, header, 1 - stay);
        rotations.push(Rotation {
            this,
            preheader,
            header,
            body,
            exit,
        });
    }
    rotations
}

/// A successor of `from` that has no other predecessor. The edge is split if need be.
fn dedicated_successor(func: &mut Function, from: Block, index: usize) -> Block {
    let succ = func.succs(from)[index];
    if func.single_pred(succ).is_some() {
        succ
    } else {
        func.split_edge(Edge { from, index })
    }
}

/// Which successor of the header stays in a loop that can be rotated.
fn staying_side(ctx: &Context, func: &Function, loops: &LoopInfo, this: Loop) -> Option<usize> {
    let header = loops.header(this);
    let &[first, second] = func.succs(header) else {
        return None;
    };
    let stay = usize::from(loops.contains(this, second));
    let can_copy = |inst| func.is_duplicable(ctx, inst) && !matches!(func.op(inst), Op::Alloca { .. });
    let can_rotate = func.op(func.terminator(header)) == Op::Branch
        && loops.contains(this, first) != loops.contains(this, second)
        && ![first, second].contains(&header)
        && func.address_label(header).is_none()
        && func.body(header).all(can_copy);
    can_rotate.then_some(stay)
}

/// Copies the header into the preheader as a guard, and restores SSA form.
fn rotate(
    ctx: &Context,
    func: &mut Function,
    dom: &DomTree,
    regions: Option<&Rc<Regions>>,
    loops: &LoopInfo,
    rotation: Rotation,
    map: &mut CloneMap,
) {
    let Rotation {
        this,
        preheader,
        header,
        body,
        exit,
    } = rotation;
    let (_, entry) = func.edge_target(Edge {
        from: preheader,
        index: 0,
    });
    let insts: SmallVec<[Inst; 16]> = func
        .insts(header)
        .filter(|&inst| !func.op(inst).is_terminator())
        .collect();
    map.clear();
    for &inst in &insts {
        let first = match func.op(inst) {
            Op::Phi => func.operand(inst, entry),
            _ => {
                let copy = clone_inst(ctx, func, inst, Position::End(preheader), map);
                fold_constant(ctx, func, copy)
            }
        };
        map.values.insert(inst.into(), first);
    }
    let guard = clone_terminator(ctx, func, header, preheader, map);
    func.set_attachment(ctx, guard, MdKind::Loop, None);
    if let Some(regions) = regions {
        regions.note_bypassed(header);
    }
    let latches: SmallVec<[Block; 4]> = func.preds(header).into();
    move_properties(ctx, func, latches.into_iter(), header);

    let mut merged = SmallVec::<[Merged; 16]>::new();
    for &inst in &insts {
        merged.push(merge_with_copy(ctx, func, dom, regions, rotation, map, inst));
    }
    if func.has_debug_records() {
        let inside = loops.blocks(this)[1..].iter().map(|&block| (block, BODY));
        for (block, side) in inside.chain([(exit, EXIT)]) {
            rename_in_records(ctx, func, block, |func, value| {
                let phis = merged.iter().find(|it| it.value == value)?.phis;
                Some(phis[side].unwrap_or_else(|| ctx.poison(func.type_of(ctx, value))))
            });
        }
    }
    if func.operand(guard, 0) == Value::from(func.succs(preheader)[0] == body) {
        fold_to_jump(ctx, func, preheader, body);
    }
}

/// Makes the uses of `inst` outside the header see either it or its copy in the guard, whichever ran last.
fn merge_with_copy(
    ctx: &Context,
    func: &mut Function,
    dom: &DomTree,
    regions: Option<&Rc<Regions>>,
    rotation: Rotation,
    map: &CloneMap,
    inst: Inst,
) -> Merged {
    let Rotation { header, body, exit, .. } = rotation;
    let uses: SmallVec<[Use; 8]> = func
        .uses(inst)
        .filter(|&site| func.block_of_use(site) != header)
        .collect();
    let mut phis = [None; 2];
    let mut phi_at = |func: &mut Function, side: usize| {
        *phis[side].get_or_insert_with(|| {
            let block = [body, exit][side];
            let phi = func.add_phi(block, func.ty(inst));
            let incoming = |index: usize| {
                if func.preds(block)[index] == header {
                    inst.into()
                } else {
                    map.value(inst)
                }
            };
            func.set_operands(phi, &[incoming(0), incoming(1)]);
            func.set_value_name(phi.into(), &String::from(func.value_name(inst.into())));
            Value::from(phi)
        })
    };
    let mut repair = None;
    for site in uses {
        let block = func.block_of_use(site);
        if let Some(side) = [body, exit].iter().position(|&side| dom.dominates(side, block)) {
            let phi = phi_at(func, side);
            func.set_operand(site.user, site.index, phi);
            continue;
        }
        let repair = repair.get_or_insert_with(|| {
            let mut repair = SsaRepair::new(func.ty(inst));
            if let Some(regions) = regions {
                repair.skip_regions(regions.clone(), header);
            }
            repair.define(body, phi_at(func, BODY));
            repair.define(exit, phi_at(func, EXIT));
            repair
        });
        repair.rewrite_use(ctx, func, site);
    }
    Merged {
        value: inst.into(),
        phis,
    }
}

/// The constant that an instruction gives, in which case it is erased, or else the instruction.
fn fold_constant(ctx: &Context, func: &mut Function, inst: Inst) -> Value {
    let operands = func.operands(inst);
    let is_foldable = func.op(inst).is_pure() && operands.iter().all(|operand| operand.is_constant());
    if is_foldable && let Some(constant) = func.fold(ctx, func.op(inst), func.flags(inst), func.ty(inst), operands) {
        erase_if_dead(ctx, func, inst);
        return constant;
    }
    inst.into()
}

/// Replaces each value in the debug records of `block` for which `rename` gives another.
fn rename_in_records(
    ctx: &Context,
    func: &mut Function,
    block: Block,
    rename: impl Fn(&Function, Value) -> Option<Value>,
) {
    let records: Vec<_> = func
        .body(block)
        .flat_map(|inst| func.debug_records(inst))
        .map(|(id, record)| (id, record.clone()))
        .collect();
    for (id, mut record) in records {
        record.map_values(|value| rename(func, func.debug_value(ctx, value)).unwrap_or(value));
        if let Some(slot) = func.debug_record_mut(id) {
            *slot = record;
        }
    }
}
