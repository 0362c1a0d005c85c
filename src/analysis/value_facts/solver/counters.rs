//! Recognising the phis of a loop's header, and those that move by a constant step.

use super::system::{Query, Sign};
use crate::analysis::value_facts::transfer::CheckedOp;
use crate::ir::{BinaryOp, Block, Flags, Inst, Op, Value};

/// How many inputs the phi of a header may have.
pub(super) const INPUT_BUDGET: usize = 6;

/// A phi that is `start` on entry to its loop, and `next` on every back edge.
#[derive(Clone, Copy)]
pub(super) struct Recurrence {
    pub header: Block,
    pub start: Value,
    /// None where back edges bring different values.
    pub next: Option<Value>,
}

/// A value that is another plus a constant.
#[derive(Clone, Copy)]
pub(super) struct Offset {
    pub base: Value,
    pub amount: i128,
    /// Which of `nuw` and `nsw` say that adding the amount does not wrap.
    pub no_wrap: Flags,
}

/// A phi that is `start + step * iterations`, modulo its width: an induction variable.
#[derive(Clone, Copy)]
pub(super) struct Counter {
    pub header: Block,
    pub start: Value,
    pub step: i128,
    no_wrap: Flags,
}

impl Counter {
    pub fn is_exact(&self, sign: Sign) -> bool {
        self.no_wrap.contains(sign.no_wrap())
    }
}

impl Query<'_> {
    pub fn as_recurrence(&self, value: Value) -> Option<Recurrence> {
        let func = self.func;
        let (Op::Phi, inputs) = func.definition(value)? else {
            return None;
        };
        let header = func.block_of(value.as_inst()?);
        if inputs.len() > INPUT_BUDGET {
            return None;
        }
        let on_edges = |is_back: bool| {
            let edges = inputs.iter().zip(func.preds(header));
            edges
                .filter(move |&(_, &pred)| self.is_back_edge(pred, header) == is_back)
                .map(|(&input, _)| input)
        };
        let start = on_edges(false).next()?;
        let next = on_edges(true).next()?;
        if on_edges(false).any(|other| other != start) {
            return None;
        }
        let next = on_edges(true).all(|other| other == next).then_some(next);
        Some(Recurrence { header, start, next })
    }

    pub fn as_counter(&self, value: Value) -> Option<Counter> {
        let Recurrence { header, start, next } = self.as_recurrence(value)?;
        let offset = self.as_offset(next?.as_inst()?)?;
        (offset.base == value).then_some(Counter {
            header,
            start,
            step: offset.amount,
            no_wrap: offset.no_wrap,
        })
    }

    pub fn as_offset(&self, inst: Inst) -> Option<Offset> {
        let (ctx, func) = (self.ctx, self.func);
        let mut no_wrap = func.flags(inst);
        let (op, base, constant) = match (func.op(inst), func.operands(inst)) {
            (Op::Binary(op), &[base, constant]) => (op, base, constant),
            (Op::PtrAdd { scale }, &[base, index]) if self.width_of(index)? <= self.width_of(base)? => {
                let amount = i128::from(ctx.as_i64(index)?) * i128::from(scale);
                let is_exact = no_wrap.contains(Flags::NUSW) || no_wrap.contains(Flags::NUW) && amount >= 0;
                return Some(Offset {
                    base,
                    amount,
                    no_wrap: if is_exact { Flags::NUW } else { Flags::empty() },
                });
            }
            _ => {
                let checked = CheckedOp::with_result(ctx, func, inst.into())?;
                (checked.op, checked.left, checked.right)
            }
        };
        let constant = i128::from(ctx.as_i64(constant)?);
        // For `nuw` a negative constant is a huge one.
        if constant < 0 {
            no_wrap -= Flags::NUW;
        }
        match op {
            BinaryOp::Add => Some(Offset {
                base,
                amount: constant,
                no_wrap,
            }),
            BinaryOp::Sub => Some(Offset {
                base,
                amount: -constant,
                no_wrap,
            }),
            _ => None,
        }
    }

    /// `value` as a counter plus a constant.
    pub fn as_moving(&self, value: Value) -> Option<(Counter, i128)> {
        if let Some(counter) = self.as_counter(value) {
            return Some((counter, 0));
        }
        let offset = self.as_offset(value.as_inst()?)?;
        Some((self.as_counter(offset.base)?, offset.amount))
    }
}
