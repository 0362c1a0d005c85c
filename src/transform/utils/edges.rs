//! Edits of the control-flow graph that take more than one of the IR's own steps.

use smallvec::SmallVec;

use super::profile::{copy_weights, value_profile};
use crate::analysis::value_facts::is_never_poison;
use crate::ir::{Block, Context, Cursor, Edge, Function, Inst, MdKind, Op, Position, TailKind, Value};

/// Leads `edges`, which all end at `block`, through one new block, with phis there where their values differ.
///
/// Of two edges between the same blocks, give both or neither. None, with nothing changed, if there are no edges or
/// one [cannot be split](Function::can_split_edge).
pub fn split_preds(func: &mut Function, block: Block, edges: &[Edge]) -> Option<Block> {
    if edges.is_empty() || !edges.iter().all(|&edge| func.can_split_edge(edge)) {
        return None;
    }
    let phis: SmallVec<[Inst; 8]> = func.phis(block).collect();
    let targets = edges.iter().map(|&edge| func.edge_target(edge));
    let slots: SmallVec<[usize; 8]> = targets.map(|(_, slot)| slot).collect();
    // Redirecting an edge drops its inputs, so they are saved first: a row for each phi.
    let values: Vec<Value> = phis
        .iter()
        .flat_map(|&phi| slots.iter().map(move |&slot| (phi, slot)))
        .map(|(phi, slot)| func.operand(phi, slot))
        .collect();
    let middle = func.add_block_after(func.prev_block(block).unwrap_or(block));
    for &edge in edges {
        func.redirect_edge(edge, middle);
    }
    let jump = func.set_jump(middle, block);
    func.set_location(jump, func.location(func.terminator(edges[0].from)));
    let (_, slot) = func.edge_target(Edge { from: middle, index: 0 });
    for (&phi, values) in phis.iter().zip(values.chunks(edges.len())) {
        let mut merged = values[0];
        if values.iter().any(|&value| value != merged) {
            let joined = func.add_phi(middle, func.ty(phi));
            func.set_operands(joined, values);
            merged = joined.into();
        }
        func.set_operand(phi, slot, merged);
    }
    Some(middle)
}

/// Replaces a block's branch or switch by a jump to one of its successors, keeping what it says of a loop.
pub fn fold_to_jump(ctx: &Context, func: &mut Function, block: Block, to: Block) {
    let properties = func.attachment(ctx, func.terminator(block), MdKind::Loop);
    let jump = func.set_jump(block, to);
    func.set_attachment(ctx, jump, MdKind::Loop, properties);
}

/// Exchanges the successors and weights of a conditional branch, whose condition the caller inverts.
pub fn swap_branch(ctx: &Context, func: &mut Function, branch: Inst) {
    func.swap_succs(func.block_of(branch));
    if let Some(weights) = func.branch_weights(ctx, branch) {
        func.set_branch_weights(ctx, branch, &[weights[1], weights[0]]);
    }
}

/// Turns a select on one condition into a branch with its weights, and a phi.
pub fn select_to_branch(ctx: &Context, func: &mut Function, select: Inst) {
    let mut condition = func.operand(select, 0);
    // A branch on poison is undefined, and a select on it is not.
    if !is_never_poison(ctx, func, condition) {
        condition = Cursor::before(func, ctx, select).freeze(condition);
    }
    let block = func.block_of(select);
    let join = func.split_block(select);
    let branch = func.set_branch(block, condition, join, join);
    func.set_location(branch, func.location(select));
    copy_weights(ctx, func, select, branch);
    let true_arm = func.split_edge(Edge { from: block, index: 0 });
    let chosen_from = |&pred: &Block| func.operand(select, if pred == true_arm { 1 } else { 2 });
    let inputs: Vec<Value> = func.preds(join).iter().map(chosen_from).collect();
    let phi = func.add_phi(join, func.ty(select));
    func.set_operands(phi, &inputs);
    func.replace(select, phi);
}

/// Turns an `invoke` that cannot unwind into a call and a jump, and gives the call.
pub fn invoke_to_call(ctx: &Context, func: &mut Function, invoke: Inst) -> Inst {
    let Op::Invoke(signature) = func.op(invoke) else {
        panic!("{invoke} is not an invoke")
    };
    let block = func.block_of(invoke);
    let operands = SmallVec::<[Value; 8]>::from(func.operands(invoke));
    let call = func.insert(
        Position::Before(invoke),
        Op::Call(signature, TailKind::None),
        func.ty(invoke),
        &operands,
    );
    func.copy_details(invoke, call);
    func.set_attachment(
        ctx,
        call,
        MdKind::Prof,
        value_profile(ctx, func.attachment(ctx, invoke, MdKind::Prof)),
    );
    func.set_attachment(ctx, call, MdKind::Loop, None);
    func.replace_uses(invoke, call);
    fold_to_jump(ctx, func, block, func.succs(block)[0]);
    call
}

/// Removes cases of a switch, keeping the weights of the rest. Give their places among the successors, the last first.
pub fn remove_cases(ctx: &Context, func: &mut Function, switch: Inst, places: impl IntoIterator<Item = usize>) {
    let block = func.block_of(switch);
    let mut weights = func.branch_weights(ctx, switch);
    let hints = ctx.md_set_with(func.metadata(switch), MdKind::Prof, None);
    for place in places {
        if let Some(weights) = &mut weights {
            let weight = weights.swap_remove(place);
            // A case that leads where the default does hands its weight over.
            if func.succs(block)[place] == func.succs(block)[0] {
                weights[0] = weights[0].saturating_add(weight);
            }
        }
        func.remove_case(switch, place);
    }
    func.set_metadata(switch, hints);
    if let Some(weights) = weights {
        func.set_branch_weights(ctx, switch, &weights);
    }
}

/// The place among the successors that a branch or switch takes if its selector is `value`, an integer constant.
#[inline]
pub fn way_taken(func: &Function, terminator: Inst, value: Value) -> usize {
    match func.op(terminator) {
        Op::Switch => func.operands(terminator)[1..]
            .iter()
            .position(|&case| case == value)
            .map_or(0, |case| case + 1),
        _ => usize::from(value != Value::TRUE),
    }
}

/// The `ret` instructions of a function.
pub fn returns(func: &Function) -> impl Iterator<Item = Inst> + '_ {
    func.blocks()
        .map(|block| func.terminator(block))
        .filter(|&inst| func.op(inst) == Op::Return)
}
