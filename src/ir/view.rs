//! An instruction with its operands named, to match on.

use super::{Access, BinaryOp, Block, CastOp, Context, FloatPredicate, Function, Inst, IntPredicate, Op, Type, Value};

/// The common instructions, with their operands named. The rest are [`Self::Other`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum InstView<'a> {
    /// An operation, and its left and right operands.
    Binary(BinaryOp, Value, Value),
    /// A conversion, and its operand.
    Cast(CastOp, Value),
    /// A comparison, and its left and right operands.
    ICmp(IntPredicate, Value, Value),
    /// A comparison of floats, and its left and right operands.
    FCmp(FloatPredicate, Value, Value),
    /// A choice between two values.
    Select {
        /// What decides.
        condition: Value,
        /// The result where it is true.
        if_true: Value,
        /// The result where it is false.
        if_false: Value,
    },
    /// The address `base + index * scale`.
    PtrAdd {
        /// The pointer.
        base: Value,
        /// The number of steps.
        index: Value,
        /// The size of a step in bytes.
        scale: u32,
    },
    /// A load.
    Load {
        /// Where it reads.
        address: Value,
        /// How it reads.
        access: Access,
    },
    /// A store.
    Store {
        /// What it writes.
        value: Value,
        /// Where it writes.
        address: Value,
        /// How it writes.
        access: Access,
    },
    /// A phi.
    Phi {
        /// Its value on each edge.
        values: &'a [Value],
        /// Where each edge comes from.
        preds: &'a [Block],
    },
    /// A return, with the result if there is one.
    Return(Option<Value>),
    /// A jump.
    Jump(Block),
    /// A conditional branch.
    Branch {
        /// What decides.
        condition: Value,
        /// Where it goes if that is true.
        if_true: Block,
        /// Where it goes if that is false.
        if_false: Block,
    },
    /// A switch.
    Switch {
        /// What decides.
        value: Value,
        /// Where it goes if no case fits.
        default: Block,
        /// The constant of each case.
        cases: &'a [Value],
        /// Where each case goes.
        targets: &'a [Block],
    },
    /// Any other operation with its operands. For calls, see [`Function::call`].
    Other(Op, &'a [Value]),
}

impl Function {
    /// An instruction with its operands named.
    #[inline]
    pub fn view(&self, inst: Inst) -> InstView<'_> {
        let succs = || self.succs(self.block_of(inst));
        match (self.op(inst), self.operands(inst)) {
            (Op::Binary(op), &[left, right]) => InstView::Binary(op, left, right),
            (Op::Cast(op), &[value]) => InstView::Cast(op, value),
            (Op::ICmp(predicate), &[left, right]) => InstView::ICmp(predicate, left, right),
            (Op::FCmp(predicate), &[left, right]) => InstView::FCmp(predicate, left, right),
            (Op::Select, &[condition, if_true, if_false]) => InstView::Select {
                condition,
                if_true,
                if_false,
            },
            (Op::PtrAdd { scale }, &[base, index]) => InstView::PtrAdd { base, index, scale },
            (Op::Load(access), &[address]) => InstView::Load { address, access },
            (Op::Store(access), &[value, address]) => InstView::Store { value, address, access },
            (Op::Phi, values) => InstView::Phi {
                values,
                preds: self.preds(self.block_of(inst)),
            },
            (Op::Return, values) => InstView::Return(values.first().copied()),
            (Op::Jump, _) => InstView::Jump(succs()[0]),
            (Op::Branch, &[condition]) => InstView::Branch {
                condition,
                if_true: succs()[0],
                if_false: succs()[1],
            },
            (Op::Switch, &[value, ref cases @ ..]) => InstView::Switch {
                value,
                default: succs()[0],
                cases,
                targets: &succs()[1..],
            },
            (op, operands) => InstView::Other(op, operands),
        }
    }

    /// The address that a load, store, `atomicrmw` or `cmpxchg` accesses.
    #[inline]
    pub fn accessed_address(&self, inst: Inst) -> Option<Value> {
        self.op(inst)
            .access()
            .map(|_| self.operand(inst, usize::from(matches!(self.op(inst), Op::Store(_)))))
    }

    /// The type of what a load, store, `atomicrmw` or `cmpxchg` accesses.
    #[inline]
    pub fn accessed_type(&self, ctx: &Context, inst: Inst) -> Option<Type> {
        match self.op(inst) {
            Op::Load(_) => Some(self.ty(inst)),
            Op::Store(_) => Some(self.type_of(ctx, self.operand(inst, 0))),
            Op::AtomicRmw(..) | Op::CmpXchg { .. } => Some(self.type_of(ctx, self.operand(inst, 1))),
            _ => None,
        }
    }
}
