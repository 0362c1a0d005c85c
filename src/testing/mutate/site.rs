//! The place of an edit, and the values that can be used there.

use crate::ir::{Block, Context, Cursor, DomTree, Function, Inst, IntPredicate, Op, Type, Value};
use crate::testing::choices::Choices;

pub(super) struct Site<'a, 'c> {
    pub ctx: &'a Context,
    pub func: &'a mut Function,
    pub choices: &'a mut Choices<'c>,
    /// A reachable instruction.
    pub inst: Inst,
    /// The tree from before the edit.
    pub dom: DomTree,
}

impl<'a, 'c> Site<'a, 'c> {
    pub fn choose(ctx: &'a Context, func: &'a mut Function, choices: &'a mut Choices<'c>) -> Option<Self> {
        let dom = DomTree::new(func);
        let reachable: Vec<Inst> = dom.preorder().iter().flat_map(|&block| func.insts(block)).collect();
        let inst = choices.any(&reachable)?;
        Some(Self {
            ctx,
            func,
            choices,
            inst,
            dom,
        })
    }

    pub fn op(&self) -> Op {
        self.func.op(self.inst)
    }

    pub fn block(&self) -> Block {
        self.func.block_of(self.inst)
    }

    pub fn type_of(&self, value: Value) -> Type {
        self.func.type_of(self.ctx, value)
    }

    pub fn before(&mut self, inst: Inst) -> Cursor<'_> {
        Cursor::before(self.func, self.ctx, inst)
    }

    /// Whether the instruction may stand anywhere in a block.
    pub fn is_movable(&self) -> bool {
        let op = self.op();
        op != Op::Phi && !op.is_terminator() && !op.is_pad()
    }

    /// Moves the site to one of the function's instructions whose operation `suits`.
    pub fn seek(&mut self, suits: impl Fn(Op) -> bool) -> Option<()> {
        let found = self.reachable(|site, inst| suits(site.func.op(inst)));
        self.inst = self.choices.any(&found)?;
        Some(())
    }

    pub fn reachable(&self, suits: impl Fn(&Self, Inst) -> bool) -> Vec<Inst> {
        let all = self.dom.preorder().iter().flat_map(|&block| self.func.insts(block));
        all.filter(|&inst| suits(self, inst)).collect()
    }

    /// The position of an operand that may be replaced, and the instruction before which its new value must exist.
    pub fn operand(&mut self) -> Option<(usize, Inst)> {
        let operands = self.func.operands(self.inst);
        let first = usize::from(self.op().signature().is_some());
        // A switch's case or a shuffle's mask may become another constant, and the verifier refuses all else.
        let takes_constants = matches!(self.op(), Op::Switch | Op::ShuffleVector);
        let may_change =
            |&position: &usize| takes_constants || self.func.operand_may_vary(self.ctx, self.inst, position);
        let positions: Vec<usize> = (first..operands.len()).filter(may_change).collect();
        let position = self.choices.any(&positions)?;
        if self.op() != Op::Phi {
            return Some((position, self.inst));
        }
        let pred = self.func.preds(self.block())[position];
        Some((position, self.func.terminator(pred)))
    }

    /// An argument, a variable or a result that exists before `at`, and whose type `suits`.
    pub fn available(&mut self, at: Inst, suits: impl Fn(Type) -> bool) -> Option<Value> {
        let is_variable = |&global: &_| {
            let symbol = self.ctx.symbol(global);
            symbol.as_variable().is_some() && !symbol.name().starts_with("llvm.")
        };
        let variables = self.ctx.globals().into_iter().filter(is_variable).map(Value::from);
        let arguments = (0..self.func.params().len()).map(Value::arg);
        let results = self.reachable(|site, inst| site.dom.is_available(site.func, inst.into(), at));
        let mut values: Vec<Value> = variables.chain(arguments).collect();
        values.extend(results.into_iter().map(Value::from));
        values.retain(|&value| suits(self.type_of(value)));
        self.choices.any(&values)
    }

    /// A value of this type that exists before `at`.
    pub fn value(&mut self, at: Inst, ty: Type) -> Value {
        match self.available(at, |other| other == ty) {
            Some(value) if !self.choices.one_in(4) => value,
            _ => self.constant(ty, 0),
        }
    }

    /// A constant to stand in place of `old`.
    pub fn constant_near(&mut self, old: Value) -> Value {
        let number = self.ctx.as_int(old).map_or(0, |old| old.signed());
        self.constant(self.type_of(old), number)
    }

    /// A constant that lies near `old`, or at an edge of its type.
    pub fn constant(&mut self, ty: Type, old: i128) -> Value {
        let scalar = self.ctx.scalar_type(ty);
        if scalar == Type::F32 || scalar == Type::F64 {
            let number = self
                .choices
                .pick(&[0.0, -0.0, 1.0, -1.0, 0.5, 2.0, 3.0, f64::INFINITY, f64::NAN]);
            let lane = match scalar {
                Type::F32 => self.ctx.f32(number as f32),
                _ => self.ctx.f64(number),
            };
            return if ty == scalar { lane } else { self.ctx.splat(ty, lane) };
        }
        let Some(width) = scalar.int_width().filter(|&width| width <= 128) else {
            return self.ctx.zero(ty);
        };
        let step = self.choices.pick(&[1, 1, 1, 2, 3, 4, 8]);
        let lowest = i128::MIN >> (128 - width);
        let number = match self.choices.below(12) {
            0..=2 => old.wrapping_add(step),
            3..=5 => old.wrapping_sub(step),
            6 => old.wrapping_neg(),
            7 => self.choices.pick(&[old.wrapping_mul(2), old / 2, !old]),
            8 => self.choices.pick(&[0, 1, -1]),
            9 => self.choices.pick(&[lowest, lowest + 1, !lowest, !lowest - 1]),
            10 => i128::from(width) - self.choices.between(0, 1),
            _ => (1i128 << self.choices.below(width as usize)).wrapping_sub(self.choices.between(0, 1)),
        };
        self.ctx.int(ty, number)
    }

    /// A truth that exists before `at`, where it is made if need be.
    pub fn condition(&mut self, at: Inst) -> Option<Value> {
        let left = self.available(at, |ty| ty.is_int() || ty.is_ptr())?;
        if self.type_of(left) == Type::I1 {
            return Some(left);
        }
        let right = self.value(at, self.type_of(left));
        let predicate = self.choices.pick(IntPredicate::ALL);
        Some(self.before(at).icmp(predicate, left, right))
    }
}
