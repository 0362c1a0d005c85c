//! Which way a block's branch goes, given the edge that it is entered by.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::analysis::value_facts::{
    Constraint, IntRange, for_each_edge_consequence, int_facts, is_non_null, logical_operands,
};
use crate::ir::{Block, Context, Edge, Function, Inst, IntPredicate, Op, Type, Value};
use crate::transform::simplify::simplify_to_value;
use crate::transform::utils::edges::way_taken;

/// How many instructions of any kind a block may have to be copied, phis included.
pub const COPY_LENGTH: usize = 48;
/// How deep a condition is followed within its block.
const DEPTH_BUDGET: u32 = 4;
/// How many edges in a row, back from the block, are asked what they have tested.
const PATH_BUDGET: usize = 4;
/// How many inputs of a predecessor's phi are tried, and how many cases are searched without a table.
const INPUT_BUDGET: usize = 16;

/// A value that is being tried in place of an input of a phi.
#[derive(Clone, Copy)]
struct Trial {
    input: Value,
    stand_in: Value,
}

/// Evaluates the condition of one block's branch for each edge into the block.
pub struct Outcomes<'a> {
    func: &'a Function,
    ctx: &'a Context,
    block: Block,
    selector: Value,
    /// The successor of each case of a large switch.
    table: FxHashMap<Value, Block>,
    /// The edge that is being asked about.
    edge: Edge,
    /// Its place among the block's predecessors.
    pred_index: usize,
    trial: Option<Trial>,
    /// The inputs that the last question has used.
    inputs: SmallVec<[Value; 4]>,
}

impl<'a> Outcomes<'a> {
    /// None where it is plain that no edge decides anything.
    pub fn of(ctx: &'a Context, func: &'a Function, block: Block) -> Option<Self> {
        let selector = func.operand(func.terminator(block), 0);
        let outcomes = Self {
            func,
            ctx,
            block,
            selector,
            table: FxHashMap::default(),
            edge: func.pred_edge(block, 0),
            pred_index: 0,
            trial: None,
            inputs: SmallVec::new(),
        };
        outcomes.comes_from_outside(selector, DEPTH_BUDGET).then_some(outcomes)
    }

    /// The instruction of this block whose result `value` is.
    fn local(&self, value: Value) -> Option<Inst> {
        value.as_inst().filter(|&inst| self.func.block_of(inst) == self.block)
    }

    /// Whether `value` depends on a phi, or on something that an earlier branch may have tested.
    fn comes_from_outside(&self, value: Value, depth: u32) -> bool {
        let Some(inst) = self.local(value) else {
            return !value.is_constant() && self.func.single_use(value).is_none();
        };
        let from_outside = |&operand: &Value| self.comes_from_outside(operand, depth - 1);
        match self.func.op(inst) {
            Op::Phi => true,
            Op::ICmp(_) => {
                let settled = |&side: &Value| self.local(side).is_none() || from_outside(&side);
                depth > 0
                    && self.func.operands(inst).iter().all(settled)
                    && self.func.operands(inst).iter().any(from_outside)
            }
            op => depth > 0 && op.is_pure() && self.func.operands(inst).iter().any(from_outside),
        }
    }

    /// The successor that is taken after `edge`, if that is known.
    pub fn after(&mut self, edge: Edge) -> Option<Block> {
        let (func, succs) = (self.func, self.func.succs(self.block));
        self.edge = edge;
        (_, self.pred_index) = func.edge_target(edge);
        self.inputs.clear();
        // An input that the block itself gives is from an earlier visit, and a copy would confuse the two.
        if func
            .phis(self.block)
            .take(COPY_LENGTH)
            .any(|phi| self.local(func.operand(phi, self.pred_index)).is_some())
        {
            return None;
        }
        let value = self.evaluate(self.selector, DEPTH_BUDGET)?;
        if self.ctx.is_undef_or_poison(value) {
            return succs.first().copied();
        }
        let value = self
            .ctx
            .as_int(value)
            .map(|_| value)
            .or_else(|| self.tested_constant(value))?;
        let end = func.terminator(self.block);
        if succs.len() <= INPUT_BUDGET {
            return Some(succs[way_taken(func, end, value)]);
        }
        if self.table.is_empty() {
            self.table
                .extend(func.operands(end).iter().copied().zip(succs.iter().copied()).skip(1));
        }
        Some(self.table.get(&value).copied().unwrap_or(succs[0]))
    }

    /// After [`Self::after`] has failed for `edge`: a phi or select at its source, one of whose inputs would decide.
    pub fn deciding_choice(&mut self, edge: Edge) -> Option<Inst> {
        if self.func.op(self.func.terminator(edge.from)) != Op::Jump {
            return None;
        }
        for input in std::mem::take(&mut self.inputs) {
            let Some(choice) = input.as_inst().filter(|&inst| self.func.block_of(inst) == edge.from) else {
                continue;
            };
            for &stand_in in self
                .options_of(choice)
                .iter()
                .take(INPUT_BUDGET)
                .filter(|option| option.is_constant())
            {
                self.trial = Some(Trial { input, stand_in });
                let decides = self.after(edge).is_some();
                self.trial = None;
                if decides {
                    return Some(choice);
                }
            }
        }
        None
    }

    /// What a phi, or a select that could become a branch, chooses between.
    fn options_of(&self, choice: Inst) -> &'a [Value] {
        let func = self.func;
        let could_branch =
            |condition| func.single_use(choice).is_some() && func.type_of(self.ctx, condition) == Type::I1;
        match (func.op(choice), func.operands(choice)) {
            (Op::Phi, inputs) if inputs.len() > 1 => inputs,
            (Op::Select, [condition, sides @ ..]) if could_branch(*condition) => sides,
            _ => &[],
        }
    }

    /// A constant, or a value from outside the block, that `value` is after the edge.
    fn evaluate(&mut self, value: Value, depth: u32) -> Option<Value> {
        let (func, ctx) = (self.func, self.ctx);
        let Some(inst) = self.local(value) else {
            return Some(value);
        };
        let op = func.op(inst);
        if op == Op::Phi {
            let input = func.operand(inst, self.pred_index);
            self.inputs.push(input);
            return Some(match self.trial {
                Some(trial) if trial.input == input => trial.stand_in,
                _ => input,
            });
        }
        if depth == 0 || !op.is_pure() || op == Op::Freeze {
            return None;
        }
        for is_and in [true, false] {
            if let Some((left, right)) = logical_operands(func, value, is_and) {
                return self.evaluate_logic(is_and, [left, right], depth - 1);
            }
        }
        let operands = func
            .operands(inst)
            .iter()
            .map(|&operand| self.evaluate(operand, depth - 1));
        let operands = operands.collect::<Option<SmallVec<[Value; 3]>>>()?;
        let tested = match (op, &operands[..]) {
            (Op::ICmp(predicate), &[x, y]) if !x.is_constant() => self.decide(predicate, x, y),
            (Op::ICmp(predicate), &[x, y]) if !y.is_constant() => self.decide(predicate.swapped(), y, x),
            _ => None,
        };
        tested
            .map(Value::from)
            .or_else(|| simplify_to_value(func, ctx, op, func.flags(inst), func.ty(inst), &operands))
    }

    /// As [`Self::evaluate`], for the conjunction or disjunction of two conditions.
    fn evaluate_logic(&mut self, is_and: bool, sides: [Value; 2], depth: u32) -> Option<Value> {
        let [left, right] = sides.map(|side| {
            let value = self.evaluate(side, depth)?;
            Some(self.tested_constant(value).unwrap_or(value))
        });
        let absorbing = Some(Value::from(!is_and));
        let neutral = Some(Value::from(is_and));
        if left == absorbing || right == absorbing {
            absorbing
        } else if left == neutral {
            right
        } else if right == neutral {
            left
        } else {
            None
        }
    }

    /// The first answer that `ask` gives to something that the path to the edge has shown of `value`.
    fn search<T>(&self, value: Value, ask: impl Fn(Constraint) -> Option<T>) -> Option<T> {
        let func = self.func;
        if value.is_constant() || func.single_use(value).is_some() {
            return None;
        }
        let earlier = |edge: &Edge| {
            func.single_pred(edge.from)
                .filter(|_| edge.from != self.block)
                .map(|_| func.pred_edge(edge.from, 0))
        };
        std::iter::successors(Some(self.edge), earlier)
            .take(PATH_BUDGET)
            .find_map(|edge| {
                let mut answer = None;
                // Two edges between the same blocks are led on together, so neither may be judged alone.
                let (target, _) = func.edge_target(edge);
                let is_alone = || {
                    edge != self.edge
                        || func.succs(edge.from).len() <= INPUT_BUDGET
                            && func.succs(edge.from).iter().filter(|&&succ| succ == target).count() == 1
                };
                for_each_edge_consequence(self.ctx, func, edge, &mut |subject, constraint| {
                    if subject == value && answer.is_none() && is_alone() {
                        answer = ask(constraint);
                    }
                });
                answer
            })
    }

    /// The constant that the path to the edge has shown `value` to be.
    fn tested_constant(&self, value: Value) -> Option<Value> {
        let ty = self.func.type_of(self.ctx, value);
        let single = |range: IntRange| (range.span() == 0).then(|| self.ctx.int(ty, range.first().into()));
        let tested = self.search(value, |known| {
            if let Constraint::Within(range) = known {
                single(range)
            } else {
                None
            }
        });
        tested.or_else(|| match self.func.definition(value)? {
            (Op::ICmp(predicate), &[x, y]) if ty == Type::I1 && self.local(x).or(self.local(y)).is_none() => {
                self.decide(predicate, x, y).map(Value::from)
            }
            _ => None,
        })
    }

    fn decide(&self, predicate: IntPredicate, x: Value, y: Value) -> Option<bool> {
        let (func, ctx) = (self.func, self.ctx);
        let question = Constraint::of_comparison(ctx, predicate, y);
        self.search(x, |known| known.decides(question))
            .or_else(|| match question {
                _ if !self.inputs.contains(&x) => None,
                Constraint::Within(range) => int_facts(ctx, func, x)?.lies_in(range),
                _ => (predicate.is_equality() && ctx.is_zero(y) && is_non_null(ctx, func, x))
                    .then_some(predicate == IntPredicate::Ne),
            })
    }
}
