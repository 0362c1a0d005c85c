//! Phis: those that merge one value alone or that nothing needs, and operations that are better done on their inputs.

use smallvec::SmallVec;

use super::rules::simplify_to_value;
use super::walk::Walk;
use crate::analysis::value_facts::{Constraint, for_each_edge_consequence, implied_condition, is_never_poison};
use crate::analysis::value_numbering::are_congruent_phis;
use crate::ir::{
    BinaryOp, Block, CastOp, Cursor, Edge, Flags, Inst, IntPredicate, Intrinsic, Op, Position, Type, Value,
};

/// How many phis that feed each other are followed.
const WEB_BUDGET: usize = 12;
/// How many inputs a phi may have for an operation to be tried on each.
const INPUT_BUDGET: usize = 32;
/// How many instructions a cycle may have to be found dead.
const CYCLE_BUDGET: usize = 4;

type Inputs = SmallVec<[Value; 8]>;

impl Walk<'_> {
    pub(super) fn visit_phi(&mut self, phi: Inst) {
        if let Some(value) = self.sole_input(phi) {
            return self.replace(phi, value);
        }
        let block = self.func.block_of(phi);
        let is_header = self
            .func
            .preds(block)
            .iter()
            .any(|&pred| self.dom.rank(pred) >= self.dom.rank(block));
        if is_header && self.is_dead_cycle(phi) {
            return self.replace(phi, self.ctx.poison(self.func.ty(phi)));
        }
        if self.func.ty(phi) == Type::I1 {
            self.settle_tested_inputs(phi);
        }
        if self.pull_out_extension(phi) || is_header && self.narrow_carry(phi) || self.learn(phi) {
            return;
        }
        let mut twin = self
            .tables
            .expressions
            .find_or_record(self.ctx, self.func, phi, |_| true);
        if twin.is_none() && is_header {
            twin = self.congruent_header_phi(phi);
        }
        if let Some(twin) = twin {
            self.merge(phi, twin);
        }
    }

    /// Whether `value` exists on entry to `block`, by the tree that the walk began with.
    fn is_available(&self, value: Value, block: Block) -> bool {
        value.as_inst().is_none_or(|inst| {
            let first = self
                .func
                .first_inst(block)
                .filter(|_| self.func.block_of(inst) != block);
            first.is_some_and(|first| self.dom.is_available(self.func, value, first))
        })
    }

    /// The one value that `phi` can stand for.
    fn sole_input(&self, phi: Inst) -> Option<Value> {
        let (func, ctx) = (&*self.func, self.ctx);
        let block = func.block_of(phi);
        let inputs = || func.operands(phi).iter().copied().filter(|&input| input != phi.into());
        let variable = inputs().find(|input| !input.is_constant());
        let Some(common) = variable.or_else(|| inputs().find(|&input| !ctx.is_undef_or_poison(input))) else {
            // `undef` refines poison, but not the other way round.
            let undef = inputs().find(|&input| !ctx.is_poison(input));
            return Some(undef.unwrap_or_else(|| ctx.poison(func.ty(phi))));
        };
        let mut unanimous = true;
        let mut has_undef = false;
        for (index, &input) in func.operands(phi).iter().enumerate() {
            if input == common || input == phi.into() {
                continue;
            }
            if !input.is_constant() {
                return self.sole_input_of_web(phi);
            }
            unanimous = false;
            if ctx.is_undef_or_poison(input) {
                has_undef |= !ctx.is_poison(input);
            } else if common.is_constant() || !self.equals_on_edge(common, input, func.pred_edge(block, index)) {
                return None;
            }
        }
        // An input from a block that is still ahead can only be the sole one in a cycle that has been cut off.
        let is_behind = |inst| self.is_revisiting() || self.dom.interval(func.block_of(inst)).start < self.place;
        let exists = if unanimous {
            common.as_inst().is_none_or(is_behind)
        } else {
            self.is_available(common, block)
        };
        (exists && (!has_undef || is_never_poison(ctx, func, common))).then_some(common)
    }

    /// Whether taking `edge`, or the only edge into its source, shows `value` to be `constant`.
    fn equals_on_edge(&self, value: Value, constant: Value, edge: Edge) -> bool {
        let (func, ctx) = (&*self.func, self.ctx);
        let question = Constraint::of_comparison(ctx, IntPredicate::Eq, constant);
        let before = func.single_pred(edge.from).map(|_| func.pred_edge(edge.from, 0));
        let mut holds = false;
        for edge in [edge].into_iter().chain(before) {
            for_each_edge_consequence(ctx, func, edge, &mut |subject, constraint| {
                holds |= subject == value && constraint.decides(question) == Some(true);
            });
        }
        holds && (ctx.as_int(constant).is_some() || ctx.is_zero(constant))
    }

    /// The one value that enters a group of phis that feed each other.
    fn sole_input_of_web(&self, phi: Inst) -> Option<Value> {
        let func = &*self.func;
        let mut web = SmallVec::<[Inst; WEB_BUDGET]>::from_elem(phi, 1);
        let mut done = 0;
        let mut sole = None;
        while let Some(&member) = web.get(done) {
            done += 1;
            if func.operands(member).len() > INPUT_BUDGET {
                return None;
            }
            for &input in func.operands(member) {
                match input.as_inst().filter(|&inst| matches!(func.op(inst), Op::Phi)) {
                    Some(inner) if web.contains(&inner) => {}
                    Some(inner) if !self.is_available(input, func.block_of(phi)) && web.len() < WEB_BUDGET => {
                        web.push(inner)
                    }
                    _ if sole.is_none_or(|sole| sole == input) => sole = Some(input),
                    _ => return None,
                }
            }
        }
        sole.filter(|&value| self.is_available(value, func.block_of(phi)))
    }

    /// Whether all that comes of `phi` is its own next input.
    fn is_dead_cycle(&self, phi: Inst) -> bool {
        let passes_on = |&inst: &Inst| matches!(self.func.op(inst), Op::Phi) || self.func.op(inst).is_pure();
        let next = |inst: Inst| self.func.single_use(inst).map(|site| site.user).filter(passes_on);
        std::iter::successors(next(phi), |&inst| next(inst))
            .take(CYCLE_BUDGET)
            .any(|inst| inst == phi)
    }

    /// A condition is a constant on each edge of the branch that tests it.
    fn settle_tested_inputs(&mut self, phi: Inst) {
        let block = self.func.block_of(phi);
        for index in 0..self.func.operands(phi).len() {
            let edge = self.func.pred_edge(block, index);
            let tested = self.func.definition(self.func.terminator(edge.from).into());
            let input = self.func.operand(phi, index);
            if tested == Some((Op::Branch, &[input])) && self.func.succs(edge.from)[1 - edge.index] != block {
                self.func.set_operand(phi, index, (edge.index == 0).into());
            }
        }
    }

    /// Where a phi's input from `from` is a select whose condition is known on that edge, takes the side instead.
    #[inline]
    pub(super) fn choose_phi_inputs(&mut self, from: Block) {
        for index in 0..self.func.succs(from).len() {
            let (target, slot) = self.func.edge_target(Edge { from, index });
            let mut next = self.func.first_phi(target);
            while let Some(phi) = next {
                next = self.func.next_phi(phi);
                let func = &*self.func;
                let input = func.operand(phi, slot);
                let Some((Op::Select, &[condition, if_true, if_false])) = func.definition(input) else {
                    continue;
                };
                let on_edge = || match func.definition(func.terminator(from).into())? {
                    (Op::Branch, &[tested]) if func.succs(from)[1 - index] != target => {
                        implied_condition(self.ctx, func, tested, index == 0, condition)
                    }
                    _ => None,
                };
                let side = self
                    .substitute(input)
                    .filter(|&side| side == if_true || side == if_false);
                if let Some(side) = side.or_else(|| on_edge().map(|truth| if truth { if_true } else { if_false })) {
                    self.tables.known.forget(self.func, phi);
                    self.func.set_operand(phi, slot, side);
                    self.enqueue(phi);
                    if let Some(select) = input.as_inst() {
                        self.enqueue(select);
                    }
                }
            }
        }
    }

    /// An earlier phi of a loop's header that starts equal to `phi` and is changed in the same way on every path.
    fn congruent_header_phi(&self, phi: Inst) -> Option<Inst> {
        let func = &*self.func;
        // Equal starts have been made the same already, so most phis fail at a glance.
        let starts_alike = |&other: &Inst| {
            func.operands(phi)
                .iter()
                .zip(func.operands(other))
                .take(INPUT_BUDGET)
                .any(|(a, b)| a == b)
        };
        std::iter::successors(func.prev_inst(phi), |&later| func.prev_inst(later))
            .take(WEB_BUDGET)
            .filter(starts_alike)
            .find(|&other| are_congruent_phis(func, phi, other))
    }

    fn add_phi(&mut self, model: Inst, ty: Type, inputs: &[Value]) -> Inst {
        let phi = self.func.add_phi(self.func.block_of(model), ty);
        self.func.set_operands(phi, inputs);
        self.func.set_location(phi, self.func.location(model));
        self.make_room();
        self.visit_later(phi);
        phi
    }

    /// Turns a phi of two words into the extension of one, if each input is a small constant or a high word. That is
    /// the carry of arithmetic on long numbers, and a back end would keep its zero in a register and add that too.
    fn narrow_carry(&mut self, phi: Inst) -> bool {
        let (func, ctx) = (&*self.func, self.ctx);
        let block = func.block_of(phi);
        if func.ty(phi) != Type::I128 || func.is_pad_block(block) {
            return false;
        }
        let fits = |&input: &Value| match func.definition(input) {
            Some((Op::Binary(BinaryOp::LShr), &[_, amount])) => ctx.as_u64(amount).is_some_and(|amount| amount >= 64),
            Some((Op::Cast(CastOp::ZExt), &[source])) => func.type_of(ctx, source).int_width() <= Some(64),
            _ => ctx.as_u64(input).is_some(),
        };
        if func.operands(phi).len() > INPUT_BUDGET || !func.operands(phi).iter().all(fits) || !self.spend() {
            return false;
        }
        let mut inputs = Inputs::from_slice(self.func.operands(phi));
        for input in &mut inputs {
            let Some(wide) = input.as_inst() else {
                *input = ctx.int(Type::I64, ctx.as_u64(*input).unwrap_or_default().into());
                continue;
            };
            let after = self.func.next_inst(wide).expect("it is no terminator");
            *input = Cursor::before(self.func, ctx, after).cast(CastOp::Trunc, *input, Type::I64);
        }
        let words = self.add_phi(phi, Type::I64, &inputs);
        self.replace_by_extension(phi, words);
        true
    }

    fn replace_by_extension(&mut self, phi: Inst, narrow: Inst) {
        let (block, ty) = (self.func.block_of(phi), self.func.ty(phi));
        let mut cursor = Cursor::new(self.func, self.ctx, Position::Start(block));
        let extended = cursor.insert(Op::Cast(CastOp::ZExt), Flags::empty(), ty, &[narrow.into()]);
        self.make_room();
        self.visit_later(extended);
        self.replace(phi, extended.into());
    }

    /// Turns a phi of extended conditions, and of 0 and 1, into the extension of a phi of conditions.
    fn pull_out_extension(&mut self, phi: Inst) -> bool {
        let (func, ctx) = (&*self.func, self.ctx);
        let block = func.block_of(phi);
        let narrow = |&input: &Value| match func.definition(input) {
            Some((Op::Cast(CastOp::ZExt), &[source])) if func.type_of(ctx, source) == Type::I1 => {
                func.single_use(input).map(|_| source)
            }
            _ => ctx
                .as_u64(input)
                .filter(|&number| number <= 1)
                .map(|number| (number == 1).into()),
        };
        if !func.ty(phi).is_int() || func.operands(phi).iter().any(|input| narrow(input).is_none()) {
            return false;
        }
        let inputs: Inputs = func.operands(phi).iter().filter_map(narrow).collect();
        if inputs.iter().all(|input| input.is_constant()) || func.is_pad_block(block) || !self.spend() {
            return false;
        }
        let conditions = self.add_phi(phi, Type::I1, &inputs);
        self.replace_by_extension(phi, conditions);
        true
    }

    /// Whether `value` is an `scmp` or `ucmp` that has one use. An `invoke` of one has no room after it.
    fn is_lone_three_way_comparison(&self, value: Value) -> bool {
        let Some(call) = value
            .as_inst()
            .filter(|&inst| matches!(self.func.op(inst), Op::Call(..)))
        else {
            return false;
        };
        matches!(
            self.func.intrinsic(self.ctx, call),
            Some(Intrinsic::SCmp | Intrinsic::UCmp)
        ) && self.func.single_use(call).is_some()
    }

    /// Does an operation on each input of a phi instead, where that leaves at most one of them to be done.
    #[inline]
    pub(super) fn push_into_phi(&mut self, inst: Inst) -> bool {
        let (func, ctx) = (&*self.func, self.ctx);
        let op = func.op(inst);
        let [first, ref rest @ ..] = *func.operands(inst) else {
            return false;
        };
        let Some(phi) = first.as_inst().filter(|&phi| matches!(func.op(phi), Op::Phi)) else {
            return false;
        };
        let block = func.block_of(phi);
        let ty = func.ty(inst);
        let is_extraction = op == Op::ExtractValue;
        let fits = matches!(op, Op::Cast(_) | Op::ICmp(_)) || matches!(op, Op::Binary(op) if !op.is_division());
        if !(is_extraction || fits && func.single_use(phi).is_some() && func.block_of(inst) == block)
            || !rest.iter().all(|operand| operand.is_constant())
            || func.operands(phi).len() > INPUT_BUDGET
            || !func
                .preds(block)
                .iter()
                .all(|&pred| self.dom.rank(pred) < self.dom.rank(block))
        {
            return false;
        }
        let mut operands = Inputs::from(func.operands(inst));
        let mut inputs = Inputs::new();
        // The edges on which the operation does not simplify, and so must be copied.
        let mut unfolded = SmallVec::<[usize; 2]>::new();
        // The edges whose input is a three-way comparison, which a copy will turn into a plain one.
        let mut three_way = SmallVec::<[usize; 2]>::new();
        for (index, (&input, &pred)) in func.operands(phi).iter().zip(func.preds(block)).enumerate() {
            operands[0] = input;
            let simpler = simplify_to_value(func, ctx, op, func.flags(inst), ty, &operands);
            if simpler.is_none() && matches!(op, Op::ICmp(_)) && self.is_lone_three_way_comparison(input) {
                three_way.push(index);
            } else if simpler.is_none() {
                // A copy must not run on other paths, nor before the terminator that gives its operand.
                let has_room = func.op(func.terminator(pred)) == Op::Jump;
                if !has_room || !is_extraction && !unfolded.is_empty() {
                    return false;
                }
                unfolded.push(index);
            }
            inputs.push(simpler.unwrap_or(input));
        }
        // `pull_out_extension` would turn this back, for ever.
        let undoes_pulling = func.ty(phi) == Type::I1 && matches!(op, Op::Cast(_)) && !unfolded.is_empty();
        if unfolded.len() == inputs.len() || undoes_pulling || !self.spend() {
            return false;
        }
        for index in unfolded.into_iter().chain(three_way.iter().copied()) {
            operands[0] = inputs[index];
            let flags = self.func.flags(inst);
            let place = match inputs[index].as_inst().filter(|_| three_way.contains(&index)) {
                Some(comparison) => Position::After(comparison),
                None => Position::End(self.func.preds(block)[index]),
            };
            let copy = Cursor::new(self.func, ctx, place).insert(op, flags, ty, &operands);
            inputs[index] = copy.into();
            self.make_room();
            self.visit_later(copy);
        }
        let merged = self.add_phi(phi, ty, &inputs);
        self.replace(inst, merged.into());
        true
    }
}
