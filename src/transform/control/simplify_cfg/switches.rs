//! Making switches of chains of comparisons, and comparisons of switches that have few ways to go.

use smallvec::SmallVec;

use super::Cleaner;
use crate::analysis::value_facts::{IntRange, int_facts, logical_operands, tracked_width};
use crate::ir::{
    BinaryOp, Block, Context, Cursor, Edge, Function, Inst, IntPredicate, Intrinsic, MdKind, Op, Position, Type, Value,
};
use crate::transform::utils::dead::erase_if_dead;
use crate::transform::utils::edges::{remove_cases, way_taken};

/// How many comparisons make a switch.
const LEAST_CASES: usize = 3;
/// How many comparisons one condition may be made of.
const CONDITION_BUDGET: usize = 32;
/// How many cases a switch may have for another to be added.
const CASE_BUDGET: usize = 512;

type Cases = SmallVec<[Value; 4]>;

/// A branch that takes one way if a value is among some constants.
struct Test {
    subject: Value,
    cases: Cases,
    /// Which successor it takes then.
    way: usize,
    /// How many instructions the condition is made of that nothing else uses.
    size: usize,
}

impl Test {
    fn of(ctx: &Context, func: &Function, block: Block) -> Option<Self> {
        let branch = Some(func.terminator(block)).filter(|&end| func.op(end) == Op::Branch)?;
        let condition = func.operand(branch, 0);
        let way = match func.definition(condition)? {
            (Op::ICmp(IntPredicate::Eq), _) | (Op::Binary(BinaryOp::Or), _) | (Op::Select, [_, Value::TRUE, _]) => 0,
            (Op::ICmp(IntPredicate::Ne), _) | (Op::Binary(BinaryOp::And), _) | (Op::Select, [_, _, Value::FALSE]) => 1,
            _ => return None,
        };
        let test = Self::leading(ctx, func, condition, way)?;
        func.attachment(ctx, branch, MdKind::Prof).is_none().then_some(test)
    }

    fn leading(ctx: &Context, func: &Function, condition: Value, way: usize) -> Option<Self> {
        let (mut subject, mut cases, mut size) = (None, Cases::new(), 0);
        let mut pending = Cases::from_elem(condition, 1);
        while let Some(part) = pending.pop() {
            size += usize::from(func.single_use(part).is_some());
            match func.definition(part)? {
                (Op::ICmp(predicate), &[value, case]) if predicate == [IntPredicate::Eq, IntPredicate::Ne][way] => {
                    let is_tested_again = func.single_use(value).is_none();
                    (is_tested_again && ctx.as_int(case).is_some() && *subject.get_or_insert(value) == value)
                        .then(|| cases.push(case))?;
                }
                _ if cases.len() + pending.len() >= CONDITION_BUDGET || size > 2 * CONDITION_BUDGET => return None,
                _ => pending.extend(<[Value; 2]>::from(
                    logical_operands(func, part, way == 1).filter(|_| func.single_use(part).is_some())?,
                )),
            }
        }
        Some(Self {
            subject: subject?,
            cases,
            way,
            size,
        })
    }
}

impl Cleaner<'_> {
    /// Whether `block` has one predecessor, and nothing but a terminator and the `size` instructions of its condition.
    fn only_tests(&self, block: Block, size: usize) -> bool {
        let func = &*self.func;
        let feeds_on = |inst: Inst| {
            matches!(
                func.op(inst),
                Op::ICmp(_) | Op::Select | Op::Binary(BinaryOp::And | BinaryOp::Or)
            ) && func
                .single_use(inst)
                .is_some_and(|site| func.block_of(site.user) == block && func.op(site.user) != Op::Phi)
        };
        func.preds(block).len() == 1
            && func.address_label(block).is_none()
            && func.insts(block).nth(size + 1).is_none()
            && func.insts_rev(block).skip(1).all(feeds_on)
    }

    /// Makes the tests that begin at `block` one switch, if there are enough of them or they end in one.
    pub(super) fn form_switch(&mut self, block: Block) -> bool {
        let Some(first) = Test::of(self.ctx, self.func, block) else {
            return false;
        };
        let (mut count, subject) = (first.cases.len(), first.subject);
        let mut chain = SmallVec::<[(Block, Test); LEAST_CASES]>::from_iter([(block, first)]);
        while let Some((from, test)) = chain.last() {
            let next = self.func.succs(*from)[1 - test.way];
            let end = self.func.terminator(next);
            if chain.iter().any(|link| link.0 == next) {
                return false;
            }
            if let Some((Op::Switch, operands)) = self.func.definition(end.into())
                && operands[0] == subject
                && operands.len() <= CASE_BUDGET
                && self.func.attachment(self.ctx, end, MdKind::Prof).is_none()
                && self.only_tests(next, 0)
            {
                chain
                    .iter()
                    .rev()
                    .for_each(|(from, test)| self.add_cases(end, *from, test));
                return true;
            }
            if count >= LEAST_CASES {
                let last = self.func.split_edge(Edge {
                    from: *from,
                    index: 1 - test.way,
                });
                self.func
                    .set_terminator(last, Op::Switch, Type::VOID, &[subject], &[next]);
                self.revisit(last);
                return self.form_switch(block);
            }
            let same_subject = |test: &Test| test.subject == subject && self.only_tests(next, test.size);
            let Some(test) = Test::of(self.ctx, self.func, next).filter(same_subject) else {
                return false;
            };
            count += test.cases.len();
            chain.push((next, test));
        }
        false
    }

    /// Moves the test that ends `from` into the switch that it otherwise goes on to.
    fn add_cases(&mut self, switch: Inst, from: Block, test: &Test) {
        // The new edges get a block of their own, as the target's phis may differ on those that the switch has.
        let landing = self.func.split_edge(Edge { from, index: test.way });
        for &case in &test.cases {
            if let Some(place) = self.func.operands(switch)[1..].iter().position(|&known| known == case) {
                self.cut_edge_to(self.func.succs(self.func.block_of(switch))[place + 1]);
                self.func.remove_case(switch, place + 1);
            }
            self.func.add_case(switch, case, landing);
        }
        let condition = self.func.operand(self.func.terminator(from), 0);
        self.func.set_jump(from, self.func.succs(from)[1 - test.way]);
        erase_if_dead(self.ctx, self.func, condition);
        self.revisit(landing);
        self.revisit(from);
    }

    pub(super) fn simplify_switch(&mut self, block: Block) -> bool {
        let (func, ctx, switch) = (&*self.func, self.ctx, self.func.terminator(block));
        let (operands, succs) = (func.operands(switch), func.succs(block));
        let (selector, default) = (operands[0], succs[0]);
        let way_of = |value: Value| ctx.as_int(value).map(|_| succs[way_taken(func, switch, value)]);
        if let Some(kept) =
            way_of(selector).or((succs.len() == 1 || ctx.is_undef_or_poison(selector)).then_some(default))
        {
            self.keep_only(block, kept);
            return true;
        }
        if let Some((Op::Select, &[condition, a, b])) = func.definition(selector)
            && let (Some(if_true), Some(if_false)) = (way_of(a), way_of(b))
        {
            (0..succs.len()).for_each(|index| self.cut_edge_to(self.func.succs(block)[index]));
            self.replace_switch(block, condition, [if_true, if_false]);
            return true;
        }
        if let Some(known @ (Intrinsic::SCmp | Intrinsic::UCmp)) =
            selector.as_inst().and_then(|inst| func.intrinsic(ctx, inst))
            && let [Some(less), Some(equal), Some(greater)] =
                [-1, 0, 1].map(|order| way_of(ctx.int(func.type_of(ctx, selector), order)))
            && func.single_use(selector).is_some()
        {
            self.compare_twice(block, known == Intrinsic::SCmp, [less, equal, greater]);
            return true;
        }
        let needless = |&place: &usize| succs[place] == default || self.is_dead_end(succs[place]);
        let needless: SmallVec<[usize; 8]> = (1..succs.len()).rev().filter(needless).collect();
        if !needless.is_empty() {
            needless
                .iter()
                .for_each(|&place| self.cut_edge_to(self.func.succs(block)[place]));
            remove_cases(ctx, self.func, switch, needless);
            return true;
        }
        let has_no_default = self.is_dead_end(default);
        if !has_no_default && self.covers_all_values(switch) {
            self.lead_nowhere(Edge { from: block, index: 0 });
            return true;
        }
        // With no default, the last case's way can serve as one.
        let first = succs[1];
        let other = if has_no_default {
            succs[1..].iter().copied().find(|&succ| succ != first)
        } else {
            Some(default)
        };
        match other {
            None => self.keep_only(block, first),
            Some(other) if succs[1..].iter().any(|&succ| succ != first && succ != other) => return false,
            Some(other) => {
                return self.compare_instead(block, first, other)
                    || has_no_default && self.compare_instead(block, other, first);
            }
        }
        true
    }

    /// Replaces a switch on the order of two values by a test for less, and then one for equal.
    fn compare_twice(&mut self, block: Block, signed: bool, [less, equal, greater]: [Block; 3]) {
        let switch = self.func.terminator(block);
        let Some((_, &[_, x, y])) = self.func.definition(self.func.operand(switch, 0)) else {
            return;
        };
        (0..self.func.succs(block).len()).for_each(|index| self.cut_edge_to(self.func.succs(block)[index]));
        let second = self.func.add_block_after(block);
        let mut cursor = Cursor::before(self.func, self.ctx, switch);
        let is_less = cursor.icmp(if signed { IntPredicate::Slt } else { IntPredicate::Ult }, x, y);
        cursor.position = Position::End(second);
        let is_equal = cursor.icmp(IntPredicate::Eq, x, y);
        let branch = self.func.set_branch(second, is_equal, equal, greater);
        self.func.set_location(branch, self.func.location(switch));
        for (index, to) in [equal, greater].into_iter().enumerate() {
            let slots = self
                .func
                .edge_between(block, to)
                .map(|old| [old, Edge { from: second, index }].map(|edge| self.func.edge_target(edge).1));
            slots.inspect(|&[old, new]| self.func.copy_phi_values(to, old, new));
        }
        self.replace_switch(block, is_less, [less, second]);
        self.revisit(second);
    }

    fn covers_all_values(&self, switch: Inst) -> bool {
        let Some((&selector, cases)) = self
            .func
            .operands(switch)
            .split_first()
            .filter(|split| split.1.len() > 1)
        else {
            return false;
        };
        int_facts(self.ctx, self.func, selector).is_some_and(|facts| {
            let by_bits = 1u128 << (facts.possible_ones() & !facts.ones()).count_ones();
            let by_range =
                (facts.unsigned_max() - facts.unsigned_min()).min(facts.signed_max().abs_diff(facts.signed_min()));
            let possible = |&&case: &&Value| self.ctx.as_u64(case).is_some_and(|case| facts.allows(case));
            cases.iter().filter(possible).count() as u128 >= by_bits.min(u128::from(by_range) + 1)
        })
    }

    /// Replaces a switch that has two ways to go by a branch, if the cases that lead to `inside` form a range.
    fn compare_instead(&mut self, block: Block, inside: Block, outside: Block) -> bool {
        let (func, ctx, switch) = (&*self.func, self.ctx, self.func.terminator(block));
        let (selector, succs) = (func.operand(switch, 0), func.succs(block));
        let cases: Cases = (1..succs.len())
            .filter(|&place| succs[place] == inside)
            .map(|place| func.operand(switch, place))
            .collect();
        let numbers = || cases.iter().filter_map(|&case| ctx.as_i64(case));
        let range = tracked_width(func.type_of(ctx, selector))
            .zip(numbers().min().zip(numbers().max()))
            .map(|(width, (least, greatest))| IntRange::new(width, least as u64, greatest as u64))
            .filter(|range| range.span() + 1 == cases.len() as u64 && !range.is_full());
        if cases.len() > 1 && range.is_none() {
            return false;
        }
        let weights = func.branch_weights(ctx, switch).map(|weights| {
            let of_way = |way| {
                weights
                    .iter()
                    .zip(succs)
                    .filter(move |pair| *pair.1 == way)
                    .map(|pair| *pair.0)
            };
            [inside, outside].map(|way| of_way(way).fold(0, u32::saturating_add))
        });
        if succs[0] != outside {
            self.cut_edge_to(succs[0]);
        }
        let mut cursor = Cursor::before(self.func, ctx, switch);
        let condition = match range.filter(|_| cases.len() > 1) {
            None => cursor.icmp(IntPredicate::Eq, selector, cases[0]),
            Some(range) => {
                let offset = cursor.binary_const(BinaryOp::Add, selector, -i128::from(range.first()));
                cursor.icmp(
                    IntPredicate::Ult,
                    offset,
                    ctx.int(cursor.type_of(selector), cases.len() as i128),
                )
            }
        };
        let branch = self.replace_switch(block, condition, [inside, outside]);
        weights.inspect(|weights| self.func.set_branch_weights(ctx, branch, weights));
        true
    }

    fn replace_switch(&mut self, block: Block, condition: Value, [if_true, if_false]: [Block; 2]) -> Inst {
        let switch = self.func.terminator(block);
        let (selector, properties) = (
            self.func.operand(switch, 0),
            self.func.attachment(self.ctx, switch, MdKind::Loop),
        );
        let branch = self.func.set_branch(block, condition, if_true, if_false);
        self.func.set_attachment(self.ctx, branch, MdKind::Loop, properties);
        erase_if_dead(self.ctx, self.func, selector);
        branch
    }
}
