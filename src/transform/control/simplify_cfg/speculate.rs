//! Running a little code needlessly to save a branch: selects, and short-circuit tests that become one.

use smallvec::SmallVec;

use super::Cleaner;
use crate::analysis::motion::is_safe_to_speculate_at;
use crate::ir::{BinaryOp, Block, Cursor, Edge, Flags, Function, Inst, MdKind, Op, Position, Type, Value};
use crate::transform::simplify::simplify_to_value;
use crate::transform::utils::edges::fold_to_jump;

/// How many instructions an arm may have, however cheap.
const ARM_BUDGET: usize = 8;
/// How many selects may replace a branch whose arms alone meet at the join.
const SELECT_BUDGET: usize = 3;
/// How many instructions before a branch are searched for a store that its arm repeats.
const STORE_BUDGET: usize = 12;
/// How many phis of a join are looked at.
const PHI_BUDGET: usize = 64;
/// A branch counts as predictable where one way is this many times as likely as the other.
const PREDICTABLE_ODDS: u64 = 100;

/// Whether a branch on `condition` is one that jump threading can remove, which is better.
fn is_threadable(func: &Function, condition: Value, block: Block) -> bool {
    let tested = match func.definition(condition) {
        Some((Op::ICmp(_), &[left, right])) if right.is_constant() => left,
        _ => condition,
    };
    let is_local_phi = |&phi: &Inst| func.op(phi) == Op::Phi && func.block_of(phi) == block;
    let all_constant =
        |phi| func.operands(phi).len() <= PHI_BUDGET && func.operands(phi).iter().all(|input| input.is_constant());
    tested.as_inst().filter(is_local_phi).is_some_and(all_constant)
}

impl Cleaner<'_> {
    /// What running the body of `arm` costs, if it may run at the end of its one predecessor. The caller answers for
    /// the instruction `vouched`.
    fn speculation_cost(&self, arm: Block, vouched: Option<Inst>) -> Option<u32> {
        let func = &*self.func;
        if func.preds(arm).len() != 1 || func.address_label(arm).is_some() || func.insts(arm).nth(ARM_BUDGET).is_some()
        {
            return None;
        }
        let destination = Position::End(func.preds(arm)[0]);
        let cost = |inst| {
            let is_safe = func.op(inst) != Op::Phi && is_safe_to_speculate_at(self.ctx, func, inst, destination);
            is_safe.then(|| self.target.cost(self.ctx, func, inst))
        };
        func.insts_rev(arm)
            .skip(1)
            .filter(|&inst| Some(inst) != vouched)
            .map(cost)
            .sum()
    }

    /// The store that ends `arm`, and the last write of `block` before it, if that is a like store to the same place.
    fn repeated_store(&self, block: Block, arm: Block) -> Option<[Inst; 2]> {
        let (func, ctx) = (&*self.func, self.ctx);
        let shape = |store| match (func.op(store), func.operands(store)) {
            (op @ Op::Store(access), &[value, address]) if access.is_plain() => {
                let ty = Some(func.type_of(ctx, value)).filter(|ty| ty.is_scalar())?;
                Some((op, ty, address, func.attachment(ctx, store, MdKind::Tbaa)))
            }
            _ => None,
        };
        let later = func.insts_rev(arm).nth(1)?;
        let wanted = shape(later)?;
        let is_plain_load = |inst| matches!(func.op(inst), Op::Load(access) if access.is_plain());
        let mut before = func.insts_rev(block).take(STORE_BUDGET);
        let earlier = before.find(|&inst| func.op(inst).may_touch_memory() && !is_plain_load(inst))?;
        (shape(earlier) == Some(wanted)).then_some([earlier, later])
    }

    /// Moves the body of `arm` to the end of `block`.
    fn speculate(&mut self, arm: Block, block: Block) {
        while let Some(inst) = self
            .func
            .first_inst(arm)
            .filter(|&first| !self.func.op(first).is_terminator())
        {
            self.func.move_to(inst, Position::End(block));
            self.func.drop_guarded_promises(self.ctx, inst);
            self.func.set_location(
                inst,
                self.func.location(inst).map(|location| self.ctx.without_line(location)),
            );
        }
    }

    /// The weights of a branch; none at all if they say that it is predictable.
    fn unpredictable_weights(&self, branch: Inst) -> Option<Option<[u64; 2]>> {
        let weights = self
            .func
            .branch_weights(self.ctx, branch)
            .map(|weights| [weights[0], weights[1]].map(u64::from));
        let is_predictable = weights.is_some_and(|[a, b]| a.max(b) > PREDICTABLE_ODDS * a.min(b));
        (!is_predictable).then_some(weights)
    }

    /// Turns a diamond or a triangle that starts at `block` into selects.
    pub(super) fn select_instead(&mut self, block: Block) -> bool {
        let (func, ctx, branch) = (&*self.func, self.ctx, self.func.terminator(block));
        let &[first, second] = func.succs(block) else {
            return false;
        };
        let after = |arm: Block| match *func.succs(arm) {
            [next] if func.preds(arm).len() == 1 && matches!(func.op(func.terminator(arm)), Op::Jump) => Some(next),
            _ => None,
        };
        let leaving = |from| Edge { from, index: 0 };
        let edges = match (after(first), after(second)) {
            (Some(a), Some(b)) if a == b => [leaving(first), leaving(second)],
            (Some(join), _) if join == second => [leaving(first), Edge { from: block, index: 1 }],
            (_, Some(join)) if join == first => [leaving(block), leaving(second)],
            _ => return false,
        };
        let arms = edges.map(|edge| Some(edge.from).filter(|&from| from != block));
        let stores = arms[0].xor(arms[1]).and_then(|arm| self.repeated_store(block, arm));
        let costs = arms
            .iter()
            .flatten()
            .map(|&arm| self.speculation_cost(arm, stores.map(|pair| pair[1])));
        let Some(cost) = costs.chain([Some(stores.is_some().into())]).sum::<Option<u32>>() else {
            return false;
        };
        let (join, slots) = (func.edge_target(edges[0]).0, edges.map(|edge| func.edge_target(edge).1));
        let inputs = |phi| slots.map(|slot| func.operand(phi, slot));
        let choices: SmallVec<[(Inst, [Value; 2]); 4]> = func
            .phis(join)
            .take(PHI_BUDGET)
            .map(|phi| (phi, inputs(phi)))
            .filter(|(_, [a, b])| a != b)
            .collect();
        // Where other paths join too, the branch that is saved is worth less: the block after it stays apart.
        let is_shared = func.preds(join).len() > 2;
        let budget = self.target.tuning().speculation_cost / if is_shared { 2 } else { 1 };
        let condition = func.operand(branch, 0);
        let is_plain = |ty: Type| ty.is_scalar() || ty.is_vector();
        if cost > budget
            || choices.len() > SELECT_BUDGET - usize::from(is_shared)
            || budget == 0 && !choices.is_empty()
            || func.phis(join).nth(PHI_BUDGET).is_some()
            || !choices.iter().all(|choice| is_plain(func.ty(choice.0)))
            || cost > 0 && self.unpredictable_weights(branch).is_none()
            || is_threadable(func, condition, block)
        {
            return false;
        }
        let ends = edges.map(|edge| func.terminator(edge.from));
        let properties = ends.into_iter().find_map(|end| self.loop_properties(end));
        let hints = ctx.md_set_with(func.metadata(branch), MdKind::Loop, None);
        let values: SmallVec<[(Inst, [Value; 2]); 8]> = func.phis(join).map(|phi| (phi, inputs(phi))).collect();
        arms.iter().flatten().for_each(|&arm| self.speculate(arm, block));
        if let Some([earlier, later]) = stores {
            let [old, new] = [earlier, later].map(|store| self.func.operand(store, 0));
            let [if_true, if_false] = if arms[0].is_some() { [new, old] } else { [old, new] };
            let chosen = Cursor::before(self.func, ctx, later).select(condition, if_true, if_false);
            self.func.set_operand(later, 0, chosen);
            self.func.set_metadata(
                later,
                ctx.merge_md_sets(self.func.metadata(earlier), self.func.metadata(later)),
            );
        }
        let jump = self.func.set_jump(block, join);
        self.func.set_attachment(ctx, jump, MdKind::Loop, properties);
        let slot = self.func.edge_target(Edge { from: block, index: 0 }).1;
        for (phi, [if_true, if_false]) in values {
            let mut value = if_true;
            if if_true != if_false {
                let ty = self.func.ty(phi);
                let select = Cursor::before(self.func, ctx, jump).insert(
                    Op::Select,
                    Flags::empty(),
                    ty,
                    &[condition, if_true, if_false],
                );
                self.func.set_metadata(select, hints);
                value = select.into();
            }
            self.func.set_operand(phi, slot, value);
        }
        arms.iter().flatten().for_each(|&arm| self.func.remove_blocks(&[arm]));
        crate::transform::utils::dead::erase_if_dead(ctx, self.func, condition);
        self.revisit(join);
        true
    }

    /// Where a successor of `block` only makes a second test and shares its other successor, makes both tests one.
    pub(super) fn join_conditions(&mut self, block: Block) -> bool {
        (0..2).any(|index| self.join_condition(Edge { from: block, index }))
    }

    fn join_condition(&mut self, onward: Edge) -> bool {
        let (func, ctx, block) = (&*self.func, self.ctx, onward.from);
        let (second, shared) = (func.succs(block)[onward.index], func.succs(block)[1 - onward.index]);
        let way = match *func.succs(second) {
            [first, other] if first == shared || other == shared => usize::from(first != shared),
            _ => return false,
        };
        let ends = [block, second].map(|block| func.terminator(block));
        if second == block || func.op(ends[1]) != Op::Branch || func.preds(second).len() != 1 {
            return false;
        }
        let slot = func
            .edge_target(Edge {
                from: block,
                index: 1 - onward.index,
            })
            .1;
        let rest = Edge {
            from: second,
            index: 1 - way,
        };
        let other_slot = func
            .edge_target(Edge {
                from: second,
                index: way,
            })
            .1;
        let conditions = ends.map(|end| func.operand(end, 0));
        let properties = ends.map(|end| self.loop_properties(end));
        // Two ways out of a loop are easier to count than one that has two reasons.
        let tests_in_header = self.tables.order.is_header(block) && func.first_phi(block).is_some();
        if func.edge_target(rest).0 == shared
            || self
                .speculation_cost(second, None)
                .is_none_or(|cost| cost > self.target.tuning().speculation_cost / 2)
            || !func
                .phis(shared)
                .all(|phi| func.operand(phi, slot) == func.operand(phi, other_slot))
            || properties[0].is_some() && properties[1].is_none()
            || tests_in_header && !is_range_test(func, conditions)
            || is_threadable(func, conditions[0], block)
        {
            return false;
        }
        let Some(first_weights) = self.unpredictable_weights(ends[0]) else {
            return false;
        };
        let weights = func
            .branch_weights(ctx, ends[1])
            .map(|weights| [weights[0], weights[1]].map(u64::from));
        self.speculate(second, block);
        // The second branch stays, and takes the shared way if either test says so.
        let mut cursor = Cursor::before(self.func, ctx, ends[0]);
        let mut first = conditions[0];
        if onward.index == way {
            first = cursor.binary(BinaryOp::Xor, first, Value::TRUE);
        }
        let operands = match way {
            0 => [first, Value::TRUE, conditions[1]],
            _ => [first, conditions[1], Value::FALSE],
        };
        let joined = cursor.select(operands[0], operands[1], operands[2]);
        // Tests that cover every case decide the branch now, as no run of `simplify` may follow.
        let decided = simplify_to_value(self.func, ctx, Op::Select, Flags::empty(), Type::I1, &operands);
        self.func.set_operand(ends[1], 0, decided.unwrap_or(joined));
        crate::transform::utils::dead::erase_if_dead(ctx, self.func, joined);
        if first_weights.or(weights).is_some() {
            let ([first, then], total) = (
                [first_weights, weights].map(|known| known.unwrap_or([1, 1])),
                |w: [u64; 2]| w[0] + w[1],
            );
            let passing = u128::from(first[onward.index]) * u128::from(then[1 - way]);
            let all = (u128::from(total(first)) * u128::from(total(then))).max(1);
            let mut joined = [((passing << 20) / all) as u32 + 1; 2];
            joined[way] = (1 << 20) + 2 - joined[way];
            self.func.set_branch_weights(ctx, ends[1], &joined);
        }
        fold_to_jump(ctx, self.func, block, second);
        crate::transform::utils::dead::erase_if_dead(ctx, self.func, conditions[0]);
        self.revisit(shared);
        true
    }
}

/// Whether two conditions compare the same value.
fn is_range_test(func: &Function, conditions: [Value; 2]) -> bool {
    let definitions = conditions.map(|condition| func.definition(condition));
    matches!(definitions, [Some((Op::ICmp(_), [a, _])), Some((Op::ICmp(_), [b, _]))] if a == b)
}
