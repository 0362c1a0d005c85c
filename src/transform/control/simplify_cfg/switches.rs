//! Dropping the needless cases of a switch, and making a branch of one that has few ways to go.

use smallvec::SmallVec;

use super::Cleaner;
use crate::analysis::value_facts::{IntFacts, IntRange, int_facts};
use crate::ir::{BinaryOp, Block, Cursor, Edge, IntPredicate, Intrinsic, MdKind, Op, Position, Value};
use crate::transform::utils::dead::erase_if_dead;
use crate::transform::utils::edges::{remove_cases, way_taken};
use crate::transform::utils::profile::{grouped_weights, weights_of_condition};

/// How many values a selector may have for them to be gone through one by one.
const VALUE_BUDGET: u64 = 32;

/// One comparison that tells a set of a selector's values from the others.
enum Membership {
    Range(IntRange),
    /// `selector & mask == bits`.
    Bits {
        mask: u64,
        bits: u64,
    },
}

impl Membership {
    /// The test for `members`, which all differ, among the values that `facts` allow.
    fn of(facts: &IntFacts, members: &[u64]) -> Option<Self> {
        let width = facts.width();
        let all = u64::MAX >> (64 - width);
        let sign = 1 << (width - 1);
        // The members may be neighbours as unsigned numbers or as signed ones.
        for bias in [sign, 0] {
            let biased = || members.iter().map(|member| member ^ bias);
            let range = IntRange::new(width, biased().min()? ^ bias, biased().max()? ^ bias);
            if range.span() == members.len() as u64 - 1 && !range.is_full() {
                return Some(Self::Range(range));
            }
        }
        let varying = members
            .iter()
            .fold(0, |varying, member| varying | (member ^ members[0]));
        let (mask, bits) = (all & !varying, members[0] & !varying);
        let takes_only_members = members.len() as u128 == 1 << varying.count_ones()
            || facts.unsigned_max() - facts.unsigned_min() < VALUE_BUDGET
                && (facts.unsigned_min()..=facts.unsigned_max())
                    .all(|value| value & mask != bits || !facts.allows(value) || members.contains(&value));
        takes_only_members.then_some(Self::Bits { mask, bits })
    }

    fn write(self, cursor: &mut Cursor<'_>, selector: Value) -> Value {
        let ty = cursor.type_of(selector);
        let (predicate, tested, constant) = match self {
            Self::Range(range) if range.span() == 0 => (IntPredicate::Eq, selector, range.first()),
            Self::Range(range) => {
                let offset = cursor.binary_const(BinaryOp::Add, selector, -i128::from(range.first()));
                (IntPredicate::Ult, offset, range.span() + 1)
            }
            Self::Bits { mask, bits } => (
                IntPredicate::Eq,
                cursor.binary_const(BinaryOp::And, selector, mask.into()),
                bits,
            ),
        };
        cursor.icmp(predicate, tested, cursor.ctx.int(ty, constant.into()))
    }
}

impl Cleaner<'_> {
    pub(super) fn simplify_switch(&mut self, block: Block) -> bool {
        self.fold_switch(block)
            || self.branch_on_select(block)
            || self.branch_on_order(block)
            || self.drop_needless_cases(block)
            || self.drop_needless_default(block)
            || self.branch_on_cases(block)
    }

    fn selector(&self, block: Block) -> Value {
        self.func.operand(self.func.terminator(block), 0)
    }

    /// Where the switch of `block` goes if its selector is `value`, if that is a constant.
    fn destination(&self, block: Block, value: Value) -> Option<Block> {
        self.ctx.as_int(value)?;
        Some(self.func.succs(block)[way_taken(self.func, self.func.terminator(block), value)])
    }

    fn fold_switch(&mut self, block: Block) -> bool {
        let (selector, succs) = (self.selector(block), self.func.succs(block));
        let kept = match self.destination(block, selector) {
            Some(destination) => destination,
            None if succs.len() == 1 || self.ctx.is_undef_or_poison(selector) => succs[0],
            None => return false,
        };
        self.keep_only(block, kept);
        true
    }

    /// Replaces a switch on a choice between two constants by a branch on what chooses.
    fn branch_on_select(&mut self, block: Block) -> bool {
        let Some((Op::Select, &[condition, a, b])) = self.func.definition(self.selector(block)) else {
            return false;
        };
        let (Some(if_true), Some(if_false)) = (self.destination(block, a), self.destination(block, b)) else {
            return false;
        };
        let weights = self
            .weights_towards(block, if_true)
            .or_else(|| weights_of_condition(self.ctx, self.func, self.selector(block), condition));
        self.cut_all_edges(block);
        self.replace_switch(block, condition, [if_true, if_false], weights);
        true
    }

    /// Replaces a switch on the order of two values by a test for less, and then one for equal.
    fn branch_on_order(&mut self, block: Block) -> bool {
        let (ctx, selector) = (self.ctx, self.selector(block));
        let less_than = match selector.as_inst().and_then(|inst| self.func.intrinsic(ctx, inst)) {
            Some(Intrinsic::SCmp) => IntPredicate::Slt,
            Some(Intrinsic::UCmp) => IntPredicate::Ult,
            _ => return false,
        };
        let ty = self.func.type_of(ctx, selector);
        let destinations = [-1, 0, 1].map(|order| self.destination(block, ctx.int(ty, order)));
        let ([Some(less), Some(equal), Some(greater)], Some((_, &[_, x, y]))) =
            (destinations, self.func.definition(selector))
        else {
            return false;
        };
        if self.func.single_use(selector).is_none() {
            return false;
        }
        self.cut_all_edges(block);
        let switch = self.func.terminator(block);
        let second = self.func.add_block_after(block);
        let mut cursor = Cursor::before(self.func, ctx, switch);
        let is_less = cursor.icmp(less_than, x, y);
        cursor.position = Position::End(second);
        let is_equal = cursor.icmp(IntPredicate::Eq, x, y);
        let branch = self.func.set_branch(second, is_equal, equal, greater);
        self.func.set_location(branch, self.func.location(switch));
        let ways = [-1, 0, 1].map(|order| way_taken(self.func, switch, ctx.int(ty, order)));
        if let Some(weights) = self.func.branch_weights(ctx, switch) {
            self.func
                .set_branch_weights(ctx, branch, &[weights[ways[1]], weights[ways[2]]]);
        }
        let weights = grouped_weights(ctx, self.func, switch, |index| index == ways[0]);
        for (index, to) in [equal, greater].into_iter().enumerate() {
            let old = self.func.edge_between(block, to).expect("the switch leads there");
            let (_, old_index) = self.func.edge_target(old);
            let (_, new_index) = self.func.edge_target(Edge { from: second, index });
            self.func.copy_phi_values(to, old_index, new_index);
        }
        self.replace_switch(block, is_less, [less, second], weights);
        self.revisit(second);
        true
    }

    /// Drops the cases that go where the default does, or that are undefined.
    fn drop_needless_cases(&mut self, block: Block) -> bool {
        let succs = self.func.succs(block);
        let is_needless = |&index: &usize| succs[index] == succs[0] || self.is_dead_end(succs[index]);
        let needless: SmallVec<[usize; 8]> = (1..succs.len()).rev().filter(is_needless).collect();
        if needless.is_empty() {
            return false;
        }
        for &index in &needless {
            self.cut_edge_to(self.func.succs(block)[index]);
        }
        remove_cases(self.ctx, self.func, self.func.terminator(block), needless);
        true
    }

    /// Says that the default is never taken, where the cases cover every value that the selector can have.
    fn drop_needless_default(&mut self, block: Block) -> bool {
        let cases = &self.func.operands(self.func.terminator(block))[1..];
        if cases.len() < 2 || self.is_dead_end(self.func.succs(block)[0]) {
            return false;
        }
        let Some(facts) = int_facts(self.ctx, self.func, self.selector(block)) else {
            return false;
        };
        let count_by_bits = 1u128 << (facts.possible_ones() & !facts.ones()).count_ones();
        let span = u64::min(
            facts.unsigned_max() - facts.unsigned_min(),
            facts.signed_max().abs_diff(facts.signed_min()),
        );
        let is_possible = |&&case: &&Value| self.ctx.as_u64(case).is_some_and(|case| facts.allows(case));
        if (cases.iter().filter(is_possible).count() as u128) < count_by_bits.min(u128::from(span) + 1) {
            return false;
        }
        self.lead_nowhere(Edge { from: block, index: 0 });
        true
    }

    /// Replaces a switch that has at most two ways to go.
    fn branch_on_cases(&mut self, block: Block) -> bool {
        let (default, targets) = (self.func.succs(block)[0], &self.func.succs(block)[1..]);
        let has_default = !self.is_dead_end(default);
        let first = targets[0];
        let other = if has_default {
            Some(default)
        } else {
            targets.iter().copied().find(|&target| target != first)
        };
        let Some(other) = other else {
            self.keep_only(block, first);
            return true;
        };
        if targets.iter().any(|&target| target != first && target != other) {
            return false;
        }
        self.branch_on_membership(block, first, other) || !has_default && self.branch_on_membership(block, other, first)
    }

    /// Replaces a switch by a branch, if one comparison tells the cases that lead to `inside`.
    fn branch_on_membership(&mut self, block: Block, inside: Block, outside: Block) -> bool {
        let (func, ctx) = (&*self.func, self.ctx);
        let switch = func.terminator(block);
        let (selector, succs) = (self.selector(block), func.succs(block));
        let indices = (1..succs.len()).filter(|&index| succs[index] == inside);
        let cases: SmallVec<[Value; 4]> = indices.map(|index| func.operand(switch, index)).collect();
        let weights = self.weights_towards(block, inside);
        let default = succs[0];
        let condition = if let [only] = cases[..] {
            Cursor::before(self.func, ctx, switch).icmp(IntPredicate::Eq, selector, only)
        } else {
            let members: SmallVec<[u64; 4]> = cases.iter().filter_map(|&case| ctx.as_u64(case)).collect();
            let Some(test) = int_facts(ctx, func, selector).and_then(|facts| Membership::of(&facts, &members)) else {
                return false;
            };
            test.write(&mut Cursor::before(self.func, ctx, switch), selector)
        };
        if default != outside {
            self.cut_edge_to(default);
        }
        self.replace_switch(block, condition, [inside, outside], weights);
        true
    }

    /// The weights of a branch that is true where the switch of `block` goes to `succ`.
    fn weights_towards(&self, block: Block, succ: Block) -> Option<[u32; 2]> {
        let succs = self.func.succs(block);
        grouped_weights(self.ctx, self.func, self.func.terminator(block), |index| {
            succs[index] == succ
        })
    }

    fn cut_all_edges(&mut self, block: Block) {
        for index in 0..self.func.succs(block).len() {
            self.cut_edge_to(self.func.succs(block)[index]);
        }
    }

    fn replace_switch(
        &mut self,
        block: Block,
        condition: Value,
        [if_true, if_false]: [Block; 2],
        weights: Option<[u32; 2]>,
    ) {
        let selector = self.selector(block);
        let properties = self
            .func
            .attachment(self.ctx, self.func.terminator(block), MdKind::Loop);
        let branch = self.func.set_branch(block, condition, if_true, if_false);
        self.func.set_attachment(self.ctx, branch, MdKind::Loop, properties);
        if let Some(weights) = weights {
            self.func.set_branch_weights(self.ctx, branch, &weights);
        }
        erase_if_dead(self.ctx, self.func, selector);
    }
}
