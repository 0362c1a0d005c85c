//! The copies that let each phi share one register with its operands.
//!
//! The back end puts each at the end of the predecessor, after those that are there. Their order decides which lives
//! overlap, and so which values are copied again, so the model keeps it.

use indexmap::IndexSet;
use rustc_hash::FxHashSet;

use super::storage::{is_move, register_holding};
use crate::analysis::Analyses;
use crate::analysis::liveness::Liveness;
use crate::ir::{BinaryOp, Block, CastOp, Context, Cursor, Edge, Function, Inst, Op, Position, Type, Value};

/// How often overlapping operands are looked for. A copy can overlap in its turn, but seldom twice.
const MAX_ROUNDS: usize = 4;

/// Makes `phi` read a copy, made at the end of `pred`, of its value from there.
pub fn copy_for_edge(ctx: &Context, func: &mut Function, phi: Inst, pred: Block) {
    let Some(value) = func.phi_value(phi, pred) else { return };
    let ty = func.ty(phi);
    let mut c = Cursor::new(func, ctx, Position::End(pred));
    let number = if ty.is_ptr() {
        c.cast(CastOp::PtrToInt, value, Type::I64)
    } else {
        value
    };
    let copy = c.binary_const(BinaryOp::UDiv, number, 1);
    let copy = c.cast(CastOp::IntToPtr, copy, ty);
    set_incoming(func, phi, pred, copy);
}

/// Sets what `phi` gets from `pred`, on each of the edges from there, since they must agree.
pub fn set_incoming(func: &mut Function, phi: Inst, pred: Block, value: Value) {
    for index in 0..func.succs(pred).len() {
        let (succ, slot) = func.edge_target(Edge { from: pred, index });
        if succ == func.block_of(phi) {
            func.set_operand(phi, slot, value);
        }
    }
}

/// Leaves each phi with operands of its own, whose lives overlap neither its own nor each other.
pub(super) fn copy_into_phis(func: &mut Function, analyses: &Analyses<'_>) {
    let phis: Vec<Inst> = func.blocks().flat_map(|block| func.phis(block)).collect();
    let edges = unshareable(func, &analyses.get::<Liveness>(func), &phis);
    copy_for_edges(analyses.ctx, func, edges);
    for _ in 0..MAX_ROUNDS {
        let edges = overlapping(func, &analyses.get::<Liveness>(func), &phis);
        if edges.is_empty() {
            return;
        }
        copy_for_edges(analyses.ctx, func, edges);
    }
}

/// Makes one copy for each phi and predecessor, however many edges join them.
fn copy_for_edges(ctx: &Context, func: &mut Function, edges: Vec<(Inst, Block)>) {
    for (phi, pred) in edges.into_iter().collect::<IndexSet<_>>() {
        copy_for_edge(ctx, func, phi, pred);
    }
}

/// The operands that have no register, then those that an earlier phi has taken, then those that are phis.
fn unshareable(func: &Function, liveness: &Liveness, phis: &[Inst]) -> Vec<(Inst, Block)> {
    let mut taken = FxHashSet::default();
    let mut without_register = Vec::new();
    let mut already_taken = Vec::new();
    let mut other_phis = Vec::new();
    for &phi in phis {
        for (&value, &pred) in func.operands(phi).iter().zip(func.preds(func.block_of(phi))) {
            let Some(def) = register_holding(func, liveness, value) else {
                without_register.push((phi, pred));
                continue;
            };
            if !taken.insert(def) {
                already_taken.push((phi, pred));
            } else if func.op(def) == Op::Phi {
                other_phis.push((phi, pred));
            }
        }
    }
    [without_register, already_taken, other_phis].concat()
}

/// The operands that are live together with their phi or another of its operands, unless they are already last.
fn overlapping(func: &Function, liveness: &Liveness, phis: &[Inst]) -> Vec<(Inst, Block)> {
    let mut edges = Vec::new();
    for &phi in phis {
        let block = func.block_of(phi);
        let sources = || {
            func.operands(phi)
                .iter()
                .map(|&value| register_holding(func, liveness, value))
        };
        for (def, &pred) in sources()
            .zip(func.preds(block))
            .filter_map(|(def, pred)| Some((def?, pred)))
        {
            let is_last = || func.insts_rev(pred).skip(1).find(|&inst| !is_move(func.op(inst))) == Some(def);
            // What only the phi reads, from the block that makes it, is dead before any other operand is made.
            let is_local = func.block_of(def) == pred && func.single_use(def).is_some_and(|site| site.user == phi);
            let outlives = |other: Inst| other != def && is_live_after(func, liveness, def.into(), other);
            let overlaps = liveness.is_live_in(block, def.into())
                || is_live_after(func, liveness, phi.into(), def)
                || !is_local && sources().flatten().any(outlives);
            if overlaps && !is_last() {
                edges.push((phi, pred));
            }
        }
    }
    edges
}

/// Whether `value` is still needed once `inst` has run.
fn is_live_after(func: &Function, liveness: &Liveness, value: Value, inst: Inst) -> bool {
    let block = func.block_of(inst);
    let defined_later = value
        .as_inst()
        .is_some_and(|def| func.block_of(def) == block && func.comes_before(inst, def));
    !defined_later && (liveness.is_live_out(block, value) || is_read_after(func, value, inst))
}

/// Whether the rest of the block of `inst` reads `value`, directly or through free casts.
fn is_read_after(func: &Function, value: Value, inst: Inst) -> bool {
    let mut users: Vec<Inst> = func.users(value).collect();
    while let Some(user) = users.pop() {
        if is_move(func.op(user)) {
            users.extend(func.users(user));
        } else if func.block_of(user) == func.block_of(inst)
            && func.op(user) != Op::Phi
            && func.comes_before(inst, user)
        {
            return true;
        }
    }
    false
}
