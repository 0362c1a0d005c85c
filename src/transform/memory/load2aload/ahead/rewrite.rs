//! Replaces each planned load by a phi of two: one in the preheader, and one in the iteration before.

use super::plan::{IssuePoint, Plan};
use super::shape::{ExitTest, SimpleLoop};
use crate::ir::{BinaryOp, Block, CastOp, Context, Cursor, Flags, Function, Inst, Op, Position, Value};
use crate::transform::memory::load2aload::model::{Model, Role, guard, is_arithmetic};
use crate::transform::utils::clone::{CloneMap, clone_inst};
use crate::transform::utils::dead::erase_if_dead;
use crate::transform::utils::edges::split_preds;

/// The loop's preheader, which is made if need be.
pub(super) fn preheader(func: &mut Function, shape: &SimpleLoop<'_>) -> Option<Block> {
    let edges = (0..func.preds(shape.header).len()).map(|index| func.pred_edge(shape.header, index));
    let entries: Vec<_> = edges.filter(|edge| edge.from != shape.latch).collect();
    match entries[..] {
        [edge] if func.op(func.terminator(edge.from)) == Op::Jump => Some(edge.from),
        _ => split_preds(func, shape.header, &entries),
    }
}

pub(super) fn apply(
    func: &mut Function,
    model: &mut Model<'_>,
    shape: &SimpleLoop<'_>,
    preheader: Block,
    plans: &[Plan],
) {
    let cx = model.cx;
    let mut first_iteration = phi_values_from(func, shape.header, preheader);
    let mut next_iteration = phi_values_from(func, shape.header, shape.latch);
    // Those in place come first and in order, so each copy of a computation precedes all who share it.
    let mut in_order: Vec<&Plan> = plans.iter().collect();
    in_order.sort_by_key(|plan| plan.point == IssuePoint::Latch);
    let mut old_addresses = Vec::new();
    for plan in in_order {
        let site = IssueSite::new(func, model, shape, plan, plans.len() == 1);
        let phi = func.add_phi(shape.header, plan.price.ty);
        let value = read_phi(cx.ctx, func, phi, plan.load, site.phi_outlives_issue);
        lift_inputs(func, model, shape, plan, site.before);

        let entry = func.terminator(preheader);
        let first = issue(cx.ctx, func, plan, entry, &mut first_iteration, &[]);
        let next = issue(
            cx.ctx,
            func,
            plan,
            site.before,
            &mut next_iteration,
            &plan.remaining_tests,
        );
        let load_from = |&pred: &Block| Value::from(if pred == preheader { first } else { next });
        let incoming: Vec<Value> = func.preds(shape.header).iter().map(load_from).collect();
        func.set_operands(phi, &incoming);
        model.roles[first] = Role::Ahead(phi);
        model.roles[next] = Role::Ahead(phi);

        cx.applied(func, plan.load, || "is issued an iteration ahead".to_owned());
        old_addresses.push(func.operand(plan.load, 0));
        func.replace(plan.load, value);
    }
    for address in old_addresses {
        erase_if_dead(cx.ctx, func, address);
    }
}

/// Maps each phi of `header` to its value on the edge from `pred`.
fn phi_values_from(func: &Function, header: Block, pred: Block) -> CloneMap {
    let mut map = CloneMap::default();
    for phi in func.phis(header) {
        if let Some(value) = func.phi_value(phi, pred) {
            map.values.insert(phi.into(), value);
        }
    }
    map
}

/// The exact place of the next iteration's load.
struct IssueSite {
    before: Inst,
    /// Whether this iteration's value is still needed after that.
    phi_outlives_issue: bool,
}

impl IssueSite {
    fn new(func: &Function, model: &Model<'_>, shape: &SimpleLoop<'_>, plan: &Plan, is_only_plan: bool) -> Self {
        let home = func.block_of(plan.load);
        let readers = model.readers(func, plan.load);
        let is_ordinary = |inst| func.op(inst) != Op::Phi && !func.op(inst).is_terminator();
        if plan.point == IssuePoint::Latch {
            let ends_in_body = readers
                .iter()
                .all(|site| shape.contains(func, site.user) && is_ordinary(site.user));
            return Self {
                before: func.terminator(shape.latch),
                phi_outlives_issue: !ends_in_body,
            };
        }
        if let [reader] = readers[..]
            && is_only_plan
            && func.block_of(reader.user) == home
            && is_ordinary(reader.user)
        {
            // The issue may need the arithmetic that follows the reader, so it comes after that too.
            let mut later = std::iter::successors(func.next_inst(reader.user), |&inst| func.next_inst(inst));
            let before = later.find(|&inst| !is_arithmetic(model.cx.ctx, func, inst));
            return Self {
                before: before.unwrap_or(func.terminator(home)),
                phi_outlives_issue: false,
            };
        }
        Self {
            before: plan.load,
            phi_outlives_issue: true,
        }
    }
}

/// What stands for `load`: the phi, or a copy of it that leaves the phi's register free for the next load.
fn read_phi(ctx: &Context, func: &mut Function, phi: Inst, load: Inst, needs_copy: bool) -> Value {
    let ty = func.ty(load);
    let mut c = Cursor::before(func, ctx, load);
    let mut value = phi.into();
    if needs_copy {
        value = c.binary_const(BinaryOp::UDiv, value, 1);
    }
    c.cast(CastOp::IntToPtr, value, ty)
}

/// Moves the arithmetic that the issue needs up to just before `anchor`.
fn lift_inputs(func: &mut Function, model: &Model<'_>, shape: &SimpleLoop<'_>, plan: &Plan, anchor: Inst) {
    let is_there = |inst: Inst| !shape.contains(func, inst) || shape.dom.inst_dominates(func, inst, anchor);
    let missing = model.slice(func, &plan.inputs, is_there);
    for inst in missing.expect("the plan found these inputs to be arithmetic") {
        func.move_to(inst, Position::Before(anchor));
        func.drop_guarded_promises(model.cx.ctx, inst);
    }
}

/// Puts before `anchor` the load of the iteration whose phis `map` gives, guarded by the tests on the way there.
fn issue(
    ctx: &Context,
    func: &mut Function,
    plan: &Plan,
    anchor: Inst,
    map: &mut CloneMap,
    remaining_tests: &[ExitTest],
) -> Inst {
    for &inst in &plan.slice {
        if map.values.contains_key(&inst.into()) {
            continue;
        }
        let copy = clone_inst(ctx, func, inst, Position::Before(anchor), map);
        func.drop_guarded_promises(ctx, copy);
        if let Some(simpler) = folded(ctx, func, copy) {
            map.values.insert(inst.into(), simpler);
            func.replace(copy, simpler);
        }
    }
    let translated = |test: &ExitTest| ExitTest {
        condition: map.value(test.condition),
        ..*test
    };
    let tests = remaining_tests
        .iter()
        .copied()
        .chain(plan.next_tests.iter().map(translated));

    let op = func.op(plan.load);
    let mut address = map.value(func.operand(plan.load, 0));
    let mut c = Cursor::before(func, ctx, plan.load);
    c.position = Position::Before(anchor);
    // The first test is outermost, since the later ones may be poison where it fails.
    for test in tests.rev() {
        let always_stays = test.condition == Value::from(test.stays == 0);
        if !always_stays {
            address = guard(&mut c, test.condition, test.stays, address);
        }
    }
    c.insert(op, Flags::empty(), plan.price.ty, &[address])
}

/// What a copy comes to now that some of its operands are constants, as a counter's first value often is.
fn folded(ctx: &Context, func: &Function, inst: Inst) -> Option<Value> {
    match (func.op(inst), func.operands(inst)) {
        (Op::PtrAdd { .. } | Op::Binary(BinaryOp::Add), &[other, zero])
        | (Op::Binary(BinaryOp::Add), &[zero, other])
            if ctx.is_zero(zero) =>
        {
            Some(other)
        }
        (op, operands) => func.fold(ctx, op, func.flags(inst), func.ty(inst), operands),
    }
}
