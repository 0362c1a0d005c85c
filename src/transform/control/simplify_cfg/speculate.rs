//! Running a little code needlessly to save a branch: selects, and short-circuit tests that become one.

use smallvec::SmallVec;

use super::Cleaner;
use super::twin_loads::TwinLoads;
use crate::analysis::motion::is_safe_to_speculate_at;
use crate::ir::{BinaryOp, Block, Cursor, Edge, Flags, Function, Inst, MdKind, Op, Position, Type, Value};
use crate::transform::simplify::simplify_to_value;
use crate::transform::utils::dead::erase_if_dead;
use crate::transform::utils::edges::fold_to_jump;

/// How many instructions an arm may have, however cheap.
const ARM_BUDGET: usize = 8;
/// How many selects may replace a branch whose arms alone meet at the join.
const SELECT_BUDGET: usize = 3;
/// How many instructions before a branch are searched for a store that its arm repeats.
const STORE_BUDGET: usize = 12;
/// How many phis of a join are looked at.
const PHI_BUDGET: usize = 64;
/// How many blocks in a row count as one.
const CHAIN_BUDGET: usize = 4;
/// A branch counts as predictable where one way is this many times as likely as the other.
const PREDICTABLE_ODDS: u64 = 100;

/// Whether a branch on `condition` is one that jump threading can remove, which is better.
fn is_threadable(func: &Function, condition: Value, block: Block) -> bool {
    let tested = match func.definition(condition) {
        Some((Op::ICmp(_), &[left, right])) if right.is_constant() => left,
        Some((Op::Cast(_), &[flag])) => flag,
        _ => condition,
    };
    // Blocks are visited successors first, so this one may have yet to be joined to those before it.
    let before = |&block: &Block| func.single_pred(block).filter(|&pred| func.succs(pred).len() == 1);
    let is_local = |home| {
        std::iter::successors(Some(block), before)
            .take(CHAIN_BUDGET)
            .any(|block| block == home)
    };
    let is_local_phi = |&phi: &Inst| func.op(phi) == Op::Phi && is_local(func.block_of(phi));
    let all_constant =
        |phi| func.operands(phi).len() <= PHI_BUDGET && func.operands(phi).iter().all(|input| input.is_constant());
    tested.as_inst().filter(is_local_phi).is_some_and(all_constant)
}

/// A store in an arm that overwrites one before the branch. It can run on both paths, storing a select of the values.
#[derive(Clone, Copy)]
struct RepeatedStore {
    earlier: Inst,
    later: Inst,
}

/// A phi at the join of a diamond or triangle, and its inputs from the two sides.
struct Choice {
    phi: Inst,
    if_true: Value,
    if_false: Value,
}

/// The edges by which the true and the false side of the branch in `block` meet, if it starts a diamond or a triangle.
fn edges_to_join(func: &Function, block: Block) -> Option<[Edge; 2]> {
    let &[first, second] = func.succs(block) else {
        return None;
    };
    let after = |arm: Block| match *func.succs(arm) {
        [next] if func.preds(arm).len() == 1 && matches!(func.op(func.terminator(arm)), Op::Jump) => Some(next),
        _ => None,
    };
    let leaving = |from| Edge { from, index: 0 };
    match (after(first), after(second)) {
        (Some(a), Some(b)) if a == b => Some([leaving(first), leaving(second)]),
        (Some(join), _) if join == second => Some([leaving(first), Edge { from: block, index: 1 }]),
        (_, Some(join)) if join == first => Some([leaving(block), leaving(second)]),
        _ => None,
    }
}

/// The phis of the block at which two edges meet, with their inputs on those edges.
fn choices_at(func: &Function, [true_edge, false_edge]: [Edge; 2]) -> impl Iterator<Item = Choice> + '_ {
    let (join, true_slot) = func.edge_target(true_edge);
    let (_, false_slot) = func.edge_target(false_edge);
    func.phis(join).map(move |phi| Choice {
        phi,
        if_true: func.operand(phi, true_slot),
        if_false: func.operand(phi, false_slot),
    })
}

/// Whether a branch's weights say that it nearly always goes one way.
fn is_predictable(weights: Option<[u64; 2]>) -> bool {
    weights.is_some_and(|[a, b]| a.max(b) > PREDICTABLE_ODDS * a.min(b))
}

/// The weights of a branch that does the work of two. It avoids the shared successor only where the first would have
/// taken its successor `onward`, and the second would not have taken its successor `shared`.
fn joined_weights(first: [u64; 2], onward: usize, second: [u64; 2], shared: usize) -> [u32; 2] {
    const SCALE_BITS: u32 = 20;
    let sum = |[a, b]: [u64; 2]| u128::from(a + b);
    let passing = u128::from(first[onward]) * u128::from(second[1 - shared]);
    let all = (sum(first) * sum(second)).max(1);
    let share = ((passing << SCALE_BITS) / all) as u32;
    // Neither weight may be zero.
    let mut weights = [share + 1; 2];
    weights[shared] = (1 << SCALE_BITS) - share + 1;
    weights
}

impl Cleaner<'_> {
    /// What running the body of `arm` costs, if it may run at the end of its one predecessor. The instruction
    /// `exempt` is left out: the caller has shown it to be safe, and counts its cost.
    fn speculation_cost(&self, arm: Block, exempt: Option<Inst>) -> Option<u32> {
        let func = &*self.func;
        if func.preds(arm).len() != 1 || func.address_label(arm).is_some() || func.insts(arm).nth(ARM_BUDGET).is_some()
        {
            return None;
        }
        let destination = Position::End(func.preds(arm)[0]);
        let mut cost = 0;
        for inst in func.insts_rev(arm).skip(1) {
            if Some(inst) == exempt {
                continue;
            }
            if func.op(inst) == Op::Phi || !is_safe_to_speculate_at(self.ctx, func, inst, destination) {
                return None;
            }
            cost += self.costs.time(func, inst);
        }
        Some(cost)
    }

    /// The store that ends `arm`, and the last write of `block` before it, if that is a like store to the same place.
    fn repeated_store(&self, block: Block, arm: Block) -> Option<RepeatedStore> {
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
        (shape(earlier) == Some(wanted)).then_some(RepeatedStore { earlier, later })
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

    /// The weights of a conditional branch, if it has any.
    fn weights_of(&self, branch: Inst) -> Option<[u64; 2]> {
        let weights = self.func.branch_weights(self.ctx, branch)?;
        Some([weights[0], weights[1]].map(u64::from))
    }

    /// Turns a diamond or a triangle that starts at `block` into selects.
    pub(super) fn select_instead(&mut self, block: Block) -> bool {
        let Some(edges) = edges_to_join(self.func, block) else {
            return false;
        };
        // A triangle has an arm on one side only.
        let arms = edges.map(|edge| Some(edge.from).filter(|&from| from != block));
        let store = arms[0].xor(arms[1]).and_then(|arm| self.repeated_store(block, arm));
        let twins = match arms {
            [Some(if_true), Some(if_false)] => TwinLoads::find(self.ctx, self.func, [if_true, if_false]),
            _ => None,
        };
        let exempt = twins.map_or([store.map(|store| store.later); 2], |twins| twins.loads.map(Some));
        let mut cost = u32::from(store.is_some() || twins.is_some());
        for (arm, exempt) in arms.into_iter().zip(exempt) {
            let Some(arm_cost) = arm.map_or(Some(0), |arm| self.speculation_cost(arm, exempt)) else {
                return false;
            };
            cost += arm_cost;
        }
        if !self.selects_pay(block, edges, cost) {
            return false;
        }
        if let Some(twins) = twins {
            twins.merge(self.ctx, self.func, block);
        }
        self.flatten(block, edges, arms, store);
        true
    }

    /// Whether to give up the branch of `block` for selects, and for speculated code of this `cost`.
    fn selects_pay(&self, block: Block, edges: [Edge; 2], cost: u32) -> bool {
        let func = &*self.func;
        let branch = func.terminator(block);
        let (join, _) = func.edge_target(edges[0]);
        // Where other paths join too, the branch that is saved is worth less: the block after it stays apart.
        let is_shared = func.preds(join).len() > 2;
        let budget = self.target.tuning().speculation_cost / if is_shared { 2 } else { 1 };
        let max_selects = if budget == 0 {
            0
        } else {
            SELECT_BUDGET - usize::from(is_shared)
        };
        if cost > budget || func.phis(join).nth(PHI_BUDGET).is_some() {
            return false;
        }
        let mut selects = 0;
        for choice in choices_at(func, edges).filter(|choice| choice.if_true != choice.if_false) {
            selects += 1;
            let ty = func.ty(choice.phi);
            if selects > max_selects || !(ty.is_scalar() || ty.is_vector()) {
                return false;
            }
        }
        // A select of floats takes several instructions, and waits for both of them.
        let selects_floats =
            || choices_at(func, edges).any(|it| it.if_true != it.if_false && func.ty(it.phi).is_float());
        if is_predictable(self.weights_of(branch)) && (cost > 0 || selects_floats()) {
            return false;
        }
        !is_threadable(func, func.operand(branch, 0), block)
    }

    /// Moves the arms into `block`, which then jumps to the join and gives its phis selects.
    fn flatten(&mut self, block: Block, edges: [Edge; 2], arms: [Option<Block>; 2], store: Option<RepeatedStore>) {
        let (func, ctx) = (&*self.func, self.ctx);
        let branch = func.terminator(block);
        let condition = func.operand(branch, 0);
        let (join, _) = func.edge_target(edges[0]);
        let ends = edges.map(|edge| func.terminator(edge.from));
        let properties = ends.into_iter().find_map(|end| self.loop_properties(end));
        let hints = ctx.md_set_with(func.metadata(branch), MdKind::Loop, None);
        let choices: SmallVec<[Choice; 8]> = choices_at(func, edges).collect();
        for &arm in arms.iter().flatten() {
            self.speculate(arm, block);
        }
        if let Some(RepeatedStore { earlier, later }) = store {
            let [old, new] = [earlier, later].map(|store| self.func.operand(store, 0));
            let [if_true, if_false] = if arms[0].is_some() { [new, old] } else { [old, new] };
            let chosen = Cursor::before(self.func, ctx, later).select(condition, if_true, if_false);
            self.func.set_operand(later, 0, chosen);
            let metadata = ctx.merge_md_sets(self.func.metadata(earlier), self.func.metadata(later));
            self.func.set_metadata(later, metadata);
        }
        let jump = self.func.set_jump(block, join);
        self.func.set_attachment(ctx, jump, MdKind::Loop, properties);
        let (_, slot) = self.func.edge_target(Edge { from: block, index: 0 });
        for Choice { phi, if_true, if_false } in choices {
            let mut value = if_true;
            if if_true != if_false {
                let ty = self.func.ty(phi);
                let operands = [condition, if_true, if_false];
                let select = Cursor::before(self.func, ctx, jump).insert(Op::Select, Flags::empty(), ty, &operands);
                self.func.set_metadata(select, hints);
                value = select.into();
            }
            self.func.set_operand(phi, slot, value);
        }
        for &arm in arms.iter().flatten() {
            self.func.remove_blocks(&[arm]);
        }
        erase_if_dead(ctx, self.func, condition);
        self.revisit(join);
    }

    /// Where a successor of `block` only makes a second test and shares its other successor, makes both tests one.
    pub(super) fn join_conditions(&mut self, block: Block) -> bool {
        for index in 0..2 {
            let onward = Edge { from: block, index };
            if let Some(to_shared) = self.joinable_test(onward) {
                self.join_tests(onward, to_shared);
                return true;
            }
        }
        false
    }

    /// If `onward` leads from a first test to a second that can join it, the second's edge to their shared successor.
    fn joinable_test(&self, onward: Edge) -> Option<Edge> {
        let func = &*self.func;
        let block = onward.from;
        let second = func.succs(block)[onward.index];
        let shared = func.succs(block)[1 - onward.index];
        let index = match *func.succs(second) {
            [if_true, if_false] if if_true == shared && if_false != shared => 0,
            [if_true, if_false] if if_true != shared && if_false == shared => 1,
            _ => return None,
        };
        let ends = [block, second].map(|block| func.terminator(block));
        if second == block || func.op(ends[1]) != Op::Branch || func.preds(second).len() != 1 {
            return None;
        }
        if self.speculation_cost(second, None)? > self.target.tuning().speculation_cost / 2 {
            return None;
        }
        let to_shared = Edge { from: second, index };
        let (_, first_slot) = func.edge_target(Edge {
            from: block,
            index: 1 - onward.index,
        });
        let (_, second_slot) = func.edge_target(to_shared);
        if func
            .phis(shared)
            .any(|phi| func.operand(phi, first_slot) != func.operand(phi, second_slot))
        {
            return None;
        }
        // The first branch goes, and its loop's properties would go with it.
        if self.loop_properties(ends[0]).is_some() && self.loop_properties(ends[1]).is_none() {
            return None;
        }
        // Two ways out of a loop are easier to count than one that has two reasons.
        let conditions = ends.map(|end| func.operand(end, 0));
        let tests_in_header = self.tables.order.is_header(block) && func.first_phi(block).is_some();
        if tests_in_header && !is_range_test(func, conditions) {
            return None;
        }
        if is_threadable(func, conditions[0], block) || is_predictable(self.weights_of(ends[0])) {
            return None;
        }
        Some(to_shared)
    }

    /// Makes the first branch a jump. The second stays, and takes the edge `to_shared` if either test says so.
    fn join_tests(&mut self, onward: Edge, to_shared: Edge) {
        let ctx = self.ctx;
        let (block, second) = (onward.from, to_shared.from);
        let shared = self.func.succs(second)[to_shared.index];
        let ends = [block, second].map(|block| self.func.terminator(block));
        let conditions = ends.map(|end| self.func.operand(end, 0));
        let weights = ends.map(|end| self.weights_of(end));
        self.speculate(second, block);
        let mut cursor = Cursor::before(self.func, ctx, ends[0]);
        let mut first = conditions[0];
        if onward.index == to_shared.index {
            first = cursor.binary(BinaryOp::Xor, first, Value::TRUE);
        }
        // Unlike `or` and `and`, a select ignores poison in a second condition that was not tested before.
        let operands = match to_shared.index {
            0 => [first, Value::TRUE, conditions[1]],
            _ => [first, conditions[1], Value::FALSE],
        };
        let joined = cursor.select(operands[0], operands[1], operands[2]);
        // Tests that cover every case decide the branch now, as no run of `simplify` may follow.
        let decided = simplify_to_value(self.func, ctx, Op::Select, Flags::empty(), Type::I1, &operands);
        self.func.set_operand(ends[1], 0, decided.unwrap_or(joined));
        erase_if_dead(ctx, self.func, joined);
        if weights.iter().any(Option::is_some) {
            let [first, second] = weights.map(|known| known.unwrap_or([1, 1]));
            let weights = joined_weights(first, onward.index, second, to_shared.index);
            self.func.set_branch_weights(ctx, ends[1], &weights);
        }
        fold_to_jump(ctx, self.func, block, second);
        erase_if_dead(ctx, self.func, conditions[0]);
        self.revisit(shared);
    }
}

/// Whether two conditions compare the same value.
fn is_range_test(func: &Function, conditions: [Value; 2]) -> bool {
    let definitions = conditions.map(|condition| func.definition(condition));
    matches!(definitions, [Some((Op::ICmp(_), [a, _])), Some((Op::ICmp(_), [b, _]))] if a == b)
}
