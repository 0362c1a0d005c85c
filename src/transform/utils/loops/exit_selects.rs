//! Choices that an exit test has already made.
//!
//! ```text
//! more = i < n;  item = more ? &a[i] : null;  i += more;       more = i < n;
//! if (item == null) break;                               =>    if (!more || &a[i] == null) break;
//! use(item);                                                   use(&a[i]);  i += 1;
//! ```
//!
//! An iterator whose `next` has been inlined looks like this. Where the loop goes on, the condition is known, and only
//! with that are its induction variables affine.

use smallvec::SmallVec;

use crate::analysis::loops::{Loop, LoopInfo};
use crate::analysis::value_facts::logical_operands;
use crate::ir::{BinaryOp, CastOp, Context, Cursor, DomTree, Edge, Flags, Function, Inst, Op, Position, Use, Value};
use crate::transform::utils::dead::erase_if_dead;

/// The users of one condition that are examined.
const MAX_USERS: usize = 16;

/// Resolves the choices on each exit condition of a loop, wherever the loop has gone on. The graph stays as it is.
pub fn resolve_exit_selects(ctx: &Context, func: &mut Function, dom: &DomTree, loops: &LoopInfo, this: Loop) {
    for &block in loops.blocks(this) {
        let branch = func.terminator(block);
        let stays = |index: usize| loops.contains(this, func.succs(block)[index]);
        if func.op(branch) != Op::Branch || loops.loop_of(block) != Some(this) || stays(0) == stays(1) {
            continue;
        }
        let stay = Edge {
            from: block,
            index: usize::from(stays(1)),
        };
        let (condition, truth) =
            expose_condition(ctx, func, branch, stay.index == 0).unwrap_or((func.operand(branch, 0), stay.index == 0));
        // Where `a && b` holds, so does each of them.
        let parts = logical_operands(func, condition, truth)
            .into_iter()
            .flat_map(<[Value; 2]>::from);
        let before = func.revision();
        for known in parts.chain([condition]).filter(|known| !known.is_constant()) {
            resolve_beyond(ctx, func, dom, stay, known, truth);
        }
        if func.revision() != before {
            sink_beyond(func, dom, stay);
        }
    }
}

/// Moves past `edge` what was computed before it only to be chosen. Rotation would carry that round the loop in phis.
fn sink_beyond(func: &mut Function, dom: &DomTree, edge: Edge) {
    let (target, _) = func.edge_target(edge);
    if func.single_pred(target).is_none() {
        return;
    }
    let mut next = func.prev_inst(func.terminator(edge.from));
    while let Some(inst) = next {
        next = func.prev_inst(inst);
        let is_beyond = |(count, site)| count < MAX_USERS && dom.dominates(target, func.block_of_use(site));
        if func.op(inst).is_pure() && func.uses(inst).enumerate().all(is_beyond) {
            func.move_to(inst, Position::Start(target));
        }
    }
}

/// Where a branch tests a `select` of which one arm is sure to leave, makes it test the choice first. Gives the
/// condition of that choice, and what it is where the branch has the value `stays_if`.
fn expose_condition(ctx: &Context, func: &mut Function, branch: Inst, stays_if: bool) -> Option<(Value, bool)> {
    let test = func.operand(branch, 0).as_inst()?;
    let op = func.op(test);
    if !matches!(op, Op::ICmp(_) | Op::Cast(CastOp::Trunc))
        || !func.operands(test)[1..].iter().all(|it| it.is_constant())
    {
        return None;
    }
    let (Op::Select, &[condition, if_true, if_false]) = func.definition(func.operand(test, 0))? else {
        return None;
    };
    let ty = func.ty(test);
    let with_arm = |arm: Value| -> SmallVec<[Value; 2]> {
        [arm]
            .into_iter()
            .chain(func.operands(test)[1..].iter().copied())
            .collect()
    };
    let leaves = |arm: Value| {
        arm.is_constant() && func.fold(ctx, op, Flags::empty(), ty, &with_arm(arm)) == Some((!stays_if).into())
    };
    let (truth, operands) = match (leaves(if_true), leaves(if_false)) {
        (false, true) => (true, with_arm(if_true)),
        (true, false) => (false, with_arm(if_false)),
        _ => return None,
    };
    let mut cursor = Cursor::before(func, ctx, branch);
    let rest = cursor.insert(op, Flags::empty(), ty, &operands).into();
    let leaving = Value::from(!stays_if);
    let exposed = if truth {
        cursor.select(condition, rest, leaving)
    } else {
        cursor.select(condition, leaving, rest)
    };
    func.set_operand(branch, 0, exposed);
    erase_if_dead(ctx, func, test);
    Some((condition, truth))
}

/// Replaces the choices on `condition`, and its extensions, in the uses that lie beyond `edge`.
fn resolve_beyond(ctx: &Context, func: &mut Function, dom: &DomTree, edge: Edge, condition: Value, truth: bool) {
    if condition.as_inst().is_some_and(|inst| !func.contains(inst)) {
        return;
    }
    let is_choice = |site: &Use| site.index == 0 && matches!(func.op(site.user), Op::Select | Op::Cast(CastOp::ZExt));
    let choices: SmallVec<[Use; 4]> = func.uses(condition).take(MAX_USERS).filter(is_choice).collect();
    let (target, slot) = func.edge_target(edge);
    for Use { user: choice, .. } in choices {
        if !func.contains(choice) {
            continue;
        }
        let known = match func.op(choice) {
            Op::Select => func.operand(choice, if truth { 1 } else { 2 }),
            _ => ctx.int(func.ty(choice), truth.into()),
        };
        let is_beyond = |&site: &Use| {
            let is_on_edge = func.op(site.user) == Op::Phi && func.block_of(site.user) == target && site.index == slot;
            is_on_edge || dom.edge_dominates(func, edge, func.block_of_use(site))
        };
        // An increment may be computed before the test, although only the next iteration needs it.
        let feeds_beyond = |site: &Use| {
            func.op(site.user) == Op::Binary(BinaryOp::Add)
                && func.single_use(site.user).is_some_and(|only| is_beyond(&only))
        };
        let uses: SmallVec<[Use; 4]> = func
            .uses(choice)
            .filter(|site| is_beyond(site) || feeds_beyond(site))
            .collect();
        for site in uses {
            func.set_operand(site.user, site.index, known);
        }
        erase_if_dead(ctx, func, choice);
    }
}
