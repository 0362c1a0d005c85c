//! Making a switch of a chain of comparisons with constants.

use smallvec::SmallVec;

use super::Cleaner;
use crate::analysis::value_facts::logical_operands;
use crate::ir::{BinaryOp, Block, Context, Edge, Function, Inst, IntPredicate, MdKind, Op, Type, Value};
use crate::transform::utils::dead::erase_if_dead;

/// How many comparisons make a switch.
const LEAST_CASES: usize = 3;
/// How many comparisons one condition may be made of.
const CONDITION_BUDGET: usize = 32;
/// How many cases a switch may have for another to be added.
const CASE_BUDGET: usize = 512;

/// A block whose branch takes one way if a value is among some constants.
struct Test {
    block: Block,
    subject: Value,
    cases: SmallVec<[Value; 4]>,
    /// Which successor it takes then.
    way: usize,
    /// How many instructions the condition is made of that nothing else uses.
    size: usize,
}

impl Test {
    fn of(ctx: &Context, func: &Function, block: Block) -> Option<Self> {
        let branch = func.terminator(block);
        if func.op(branch) != Op::Branch {
            return None;
        }
        let condition = func.operand(branch, 0);
        // Either `x == a || x == b`, or `x != a && x != b`.
        let (way, predicate) = match func.definition(condition)? {
            (Op::ICmp(IntPredicate::Eq) | Op::Binary(BinaryOp::Or), _) | (Op::Select, [_, Value::TRUE, _]) => {
                (0, IntPredicate::Eq)
            }
            (Op::ICmp(IntPredicate::Ne) | Op::Binary(BinaryOp::And), _) | (Op::Select, [_, _, Value::FALSE]) => {
                (1, IntPredicate::Ne)
            }
            _ => return None,
        };
        // Most branches make one comparison of a value that nothing else looks at.
        if let Some((Op::ICmp(_), &[value, case])) = func.definition(condition)
            && (!case.is_constant() || func.single_use(value).is_some())
        {
            return None;
        }
        let mut subject = None;
        let mut cases = SmallVec::new();
        let mut size = 0;
        let mut parts = SmallVec::<[Value; 4]>::from_elem(condition, 1);
        while let Some(part) = parts.pop() {
            let has_one_use = func.single_use(part).is_some();
            size += usize::from(has_one_use);
            if let (Op::ICmp(found), &[value, case]) = func.definition(part)? {
                let is_tested_again = func.single_use(value).is_none();
                let is_case = found == predicate && is_tested_again && ctx.as_int(case).is_some();
                if !is_case || *subject.get_or_insert(value) != value {
                    return None;
                }
                cases.push(case);
            } else if has_one_use && cases.len() + parts.len() < CONDITION_BUDGET && size <= 2 * CONDITION_BUDGET {
                let (left, right) = logical_operands(func, part, predicate == IntPredicate::Ne)?;
                parts.extend([left, right]);
            } else {
                return None;
            }
        }
        if func.attachment(ctx, branch, MdKind::Prof).is_some() {
            return None;
        }
        Some(Self {
            block,
            subject: subject?,
            cases,
            way,
            size,
        })
    }

    /// The edge that is taken for any other value.
    fn miss(&self) -> Edge {
        Edge {
            from: self.block,
            index: 1 - self.way,
        }
    }
}

impl Cleaner<'_> {
    /// Makes the tests that begin at `block` one switch, if there are enough of them or they end in one.
    pub(super) fn form_switch(&mut self, block: Block) -> bool {
        let Some(first) = Test::of(self.ctx, self.func, block) else {
            return false;
        };
        let subject = first.subject;
        let mut case_count = first.cases.len();
        let mut miss = first.miss();
        let mut chain = SmallVec::<[Test; LEAST_CASES]>::from_iter([first]);
        let switch = loop {
            let (next, _) = self.func.edge_target(miss);
            if chain.iter().any(|test| test.block == next) {
                return false;
            }
            if self.only_switches_on(next, subject) {
                break self.func.terminator(next);
            }
            if case_count >= LEAST_CASES {
                let last = self.func.split_edge(miss);
                self.revisit(last);
                break self
                    .func
                    .set_terminator(last, Op::Switch, Type::VOID, &[subject], &[next]);
            }
            match Test::of(self.ctx, self.func, next) {
                Some(test) if test.subject == subject && self.only_tests(next, test.size) => {
                    case_count += test.cases.len();
                    miss = test.miss();
                    chain.push(test);
                }
                _ => return false,
            }
        };
        // An earlier test of the same constant wins, so it is added later.
        for test in chain.iter().rev() {
            self.add_cases(switch, test);
        }
        true
    }

    /// Whether `block` is nothing but a switch on `subject` that can take more cases.
    fn only_switches_on(&self, block: Block, subject: Value) -> bool {
        let (func, end) = (&*self.func, self.func.terminator(block));
        func.op(end) == Op::Switch
            && func.operand(end, 0) == subject
            && func.operands(end).len() <= CASE_BUDGET
            && func.attachment(self.ctx, end, MdKind::Prof).is_none()
            && self.only_tests(block, 0)
    }

    /// Whether `block` has one predecessor, and nothing but a terminator and the `size` instructions of its condition.
    fn only_tests(&self, block: Block, size: usize) -> bool {
        let func = &*self.func;
        let is_part_of_condition = |inst: Inst| {
            let is_logic = matches!(
                func.op(inst),
                Op::ICmp(_) | Op::Select | Op::Binary(BinaryOp::And | BinaryOp::Or)
            );
            let is_here = |user| func.block_of(user) == block && func.op(user) != Op::Phi;
            is_logic && func.single_use(inst).is_some_and(|site| is_here(site.user))
        };
        func.preds(block).len() == 1
            && func.address_label(block).is_none()
            && func.insts(block).nth(size + 1).is_none()
            && func.insts_rev(block).skip(1).all(is_part_of_condition)
    }

    /// Moves a test into the switch that it otherwise goes on to.
    fn add_cases(&mut self, switch: Inst, test: &Test) {
        // The new edges get a block of their own, as the target's phis may differ on those that the switch has.
        let landing = self.func.split_edge(Edge {
            from: test.block,
            index: test.way,
        });
        for &case in &test.cases {
            if let Some(position) = self.func.operands(switch)[1..].iter().position(|&known| known == case) {
                self.cut_edge_to(self.func.succs(self.func.block_of(switch))[position + 1]);
                self.func.remove_case(switch, position + 1);
            }
            self.func.add_case(switch, case, landing);
        }
        let condition = self.func.operand(self.func.terminator(test.block), 0);
        let (next, _) = self.func.edge_target(test.miss());
        self.func.set_jump(test.block, next);
        erase_if_dead(self.ctx, self.func, condition);
        self.revisit(landing);
        self.revisit(test.block);
    }
}
