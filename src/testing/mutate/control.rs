//! Edits to where and whether an instruction runs.

use super::site::Site;
use crate::ir::{Block, Edge, Function, Inst, Op, Position, Type, Value};

/// A place at which the site's operands exist; most often one in its own block.
fn other_place(site: &mut Site<'_, '_>) -> Option<Inst> {
    let stays_near = site.choices.one_in(2);
    let places = site.reachable(|site, at| {
        let mut operands = site.func.operands(site.inst).iter();
        let has_operands = operands.all(|&operand| site.dom.is_available(site.func, operand, at));
        has_operands && at != site.inst && (!stays_near || site.func.block_of(at) == site.block())
    });
    site.choices.any(&places).filter(|_| site.is_movable())
}

pub(super) fn move_instruction(site: &mut Site<'_, '_>) -> Option<()> {
    if site.choices.one_in(2) {
        site.seek(Op::may_touch_memory)?;
    }
    let at = other_place(site)?;
    site.func.move_to(site.inst, Position::Before(at));
    Some(())
}

/// Makes a copy elsewhere, which takes over the uses that it dominates.
pub(super) fn repeat_instruction(site: &mut Site<'_, '_>) -> Option<()> {
    let at = other_place(site)?;
    let (func, inst) = (&mut *site.func, site.inst);
    let operands = func.operands(inst).to_vec();
    let copy = func.insert(Position::Before(at), func.op(inst), func.ty(inst), &operands);
    func.set_flags(copy, func.flags(inst));
    func.set_metadata(copy, func.metadata(inst));
    func.set_location(copy, func.location(inst));
    let uses: Vec<_> = func.uses(inst).collect();
    for site_of_use in uses {
        if site.dom.dominates_use(func, copy.into(), site_of_use) {
            func.set_operand(site_of_use.user, site_of_use.index, copy.into());
        }
    }
    if func.ty(copy) != Type::VOID && !func.is_used(copy) {
        site.inst = copy;
        return super::values::observe_result(site);
    }
    Some(())
}

pub(super) fn erase_instruction(site: &mut Site<'_, '_>) -> Option<()> {
    if !site.is_movable() {
        return None;
    }
    if site.func.is_used(site.inst) {
        let stand_in = site.value(site.inst, site.func.ty(site.inst));
        site.func.replace_uses(site.inst, stand_in);
    }
    site.func.erase(site.inst);
    Some(())
}

/// Puts a branch around the instruction.
pub(super) fn make_conditional(site: &mut Site<'_, '_>) -> Option<()> {
    let (inst, head) = (site.inst, site.block());
    let ty = site.func.ty(inst);
    if !site.is_movable() || ty == Type::TOKEN {
        return None;
    }
    let otherwise = (ty != Type::VOID).then(|| site.value(inst, ty));
    let condition = site.condition(inst)?;
    let func = &mut *site.func;
    let arm = func.split_block(inst);
    let join = func.split_block(func.next_inst(inst)?);
    func.set_branch(head, condition, arm, join);
    if let Some(otherwise) = otherwise {
        let phi = func.add_phi(join, ty);
        func.replace_uses(inst, phi);
        let from = |&pred: &Block| if pred == arm { inst.into() } else { otherwise };
        let values: Vec<_> = func.preds(join).iter().map(from).collect();
        func.set_operands(phi, &values);
    }
    Some(())
}

pub(super) fn swap_successors(site: &mut Site<'_, '_>) -> Option<()> {
    site.seek(|op| op == Op::Branch)?;
    site.func.swap_succs(site.block());
    Some(())
}

/// Where a new edge leads.
struct Destination {
    block: Block,
    /// What the edge brings to each of its phis.
    values: Vec<Value>,
}

impl Destination {
    fn fill_phis(self, func: &mut Function, edge: Edge) {
        let (_, position) = func.edge_target(edge);
        let phis: Vec<Inst> = func.phis(self.block).collect();
        for (phi, value) in phis.into_iter().zip(self.values) {
            func.set_operand(phi, position, value);
        }
    }
}

/// A block other than the entry, for an edge that starts at the site.
fn other_block(site: &mut Site<'_, '_>) -> Option<Destination> {
    let at = site.inst;
    let block = site.choices.any(&site.dom.preorder()[1..])?;
    let phis: Vec<Inst> = site.func.phis(block).collect();
    let mut values = Vec::new();
    for phi in phis {
        let mut usable = site.func.operands(phi).to_vec();
        usable.retain(|&value| site.dom.is_available(site.func, value, at));
        values.push(match site.choices.any(&usable) {
            Some(value) if !site.choices.one_in(3) => value,
            _ => site.value(at, site.func.ty(phi)),
        });
    }
    Some(Destination { block, values })
}

/// A new block that returns, for an edge that starts at the site.
fn new_exit(site: &mut Site<'_, '_>) -> Destination {
    let ty = site.func.return_type();
    let result = (ty != Type::VOID).then(|| site.value(site.inst, ty));
    let block = site.func.add_block();
    site.func
        .set_terminator(block, Op::Return, Type::VOID, result.as_slice(), &[]);
    Destination {
        block,
        values: Vec::new(),
    }
}

pub(super) fn redirect_edge(site: &mut Site<'_, '_>) -> Option<()> {
    site.seek(|op| matches!(op, Op::Jump | Op::Branch | Op::Switch))?;
    let from = site.block();
    let index = site.choices.index(site.func.succs(from).len())?;
    let to = other_block(site)?;
    site.func.redirect_edge(Edge { from, index }, to.block);
    to.fill_phis(site.func, Edge { from, index });
    Some(())
}

/// Adds a way out of the middle of a block: to another block, or out of the function.
pub(super) fn add_edge(site: &mut Site<'_, '_>) -> Option<()> {
    let (inst, from) = (site.inst, site.block());
    if site.op() == Op::Phi || site.op().is_pad() {
        return None;
    }
    let condition = site.condition(inst)?;
    let to = match other_block(site) {
        Some(found) if !site.choices.one_in(3) => found,
        _ => new_exit(site),
    };
    let rest = site.func.split_block(inst);
    site.func.set_branch(from, condition, to.block, rest);
    to.fill_phis(site.func, Edge { from, index: 0 });
    Some(())
}
