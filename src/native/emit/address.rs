//! Addresses, and the steps of loops: sums with a constant, which are not worked out where they are defined.
//!
//! An access takes the constant as its displacement, and any other use adds it anew, so that one register serves all
//! the fields of an object. A sum that a phi takes is added just once, at the first use that needs it. Its base has then
//! mostly had its last use, and the two can share a register.

use cranelift_codegen::ir::{self as clif, InstBuilder, MemFlagsData};
use smallvec::smallvec;

use super::state::{Base, Emitter, Held, Placed, Sum};
use crate::ir::{BinaryOp, Inst, Op, Type, Use, Value};
use crate::native::error::Supported;
use crate::native::scalar::POINTER;

/// The greatest constant that a sum keeps apart. With any slot's own offset, it still fits a displacement.
const OFFSET_BUDGET: u64 = 1 << 24;

/// The operands of a load or a store.
#[derive(Clone, Copy)]
pub(super) struct Address {
    pub base: clif::Value,
    pub offset: i32,
}

/// `offset + steps * scale`, if that is within the budget.
fn displaced(offset: i32, steps: i64, scale: u32) -> Option<i32> {
    let total = steps.checked_mul(scale.into())?.checked_add(offset.into())?;
    (total.unsigned_abs() <= OFFSET_BUDGET).then_some(total as i32)
}

impl Emitter<'_> {
    /// How to hold an address computation, its index, or a loop's step. None for any other instruction.
    pub fn sum_instruction(&mut self, inst: Inst) -> Supported<Option<Held>> {
        let func = self.func;
        // A collector must see each pointer where the function has it.
        if self.has_collector {
            return Ok(None);
        }
        let sum = match (func.op(inst), func.ty(inst), func.operands(inst)) {
            (Op::PtrAdd { scale }, Type::PTR, &[base, index]) => self.pointer_sum(inst, base, index, scale)?,
            (Op::Binary(BinaryOp::Add), Type::I32 | Type::I64, &[base, step])
                if let Some(offset) = self.ctx.as_i64(step).and_then(|step| displaced(0, step, 1))
                    && (self.is_step(inst, base) || self.is_only_an_index(inst)) =>
            {
                Sum::of(self.scalar(base)?, offset)
            }
            _ => return Ok(None),
        };
        if matches!(sum.base, Base::Value(_)) && sum.offset != 0 {
            if self.is_wanted_whole_in_inner_loop(inst) {
                let value = self.add_up(sum);
                return Ok(Some(Held::Lanes(smallvec![self.conceal(value)])));
            }
            if self.feeds_phi(inst) {
                self.steps.insert(inst);
            }
        }
        Ok(Some(Held::Sum(sum)))
    }

    fn pointer_sum(&mut self, inst: Inst, base: Value, index: Value, scale: u32) -> Supported<Sum> {
        let start = self.as_sum(base)?;
        if let Some(steps) = self.ctx.as_i64(index)
            && let Some(offset) = displaced(start.offset, steps, scale)
        {
            return Ok(Sum { offset, ..start });
        }
        let index_type = self.lane_type(self.type_of(index))?;
        let (steps, offset) = match self.unplaced_sum(index) {
            Some(Sum {
                base: Base::Value(steps),
                offset,
            }) if index_type.width == 64
                && let Some(offset) = displaced(start.offset, offset.into(), scale) =>
            {
                (steps, offset)
            }
            _ => (self.scalar(index)?, start.offset),
        };
        let steps = self.extend(steps, index_type, POINTER, true);
        let bytes = self.multiply_by(steps, scale.into());
        let base = self.base_value(start.base);
        let mut address = self.out.ins().iadd(base, bytes);
        // Cranelift would add again at each access, and so keep both operands in registers until the last.
        if self
            .func
            .users(inst)
            .any(|user| self.func.block_of(user) != self.current)
        {
            address = self.conceal(address);
        }
        Ok(Sum::of(address, offset))
    }

    /// An address for an access.
    pub fn address_mode(&mut self, pointer: Value) -> Supported<Address> {
        let sum = self.as_sum(pointer)?;
        Ok(Address {
            base: self.base_value(sum.base),
            offset: sum.offset,
        })
    }

    /// The same as one value, which Cranelift takes apart again in each access.
    pub fn access_address(&mut self, pointer: Value) -> Supported<clif::Value> {
        let sum = self.as_sum(pointer)?;
        Ok(self.add_up(sum))
    }

    fn as_sum(&mut self, value: Value) -> Supported<Sum> {
        match self.unplaced_sum(value) {
            Some(sum) => Ok(sum),
            None => Ok(Sum::of(self.scalar(value)?, 0)),
        }
    }

    /// The parts of a sum that has not been added up on the way here.
    fn unplaced_sum(&self, value: Value) -> Option<Sum> {
        let inst = value.as_inst()?;
        match self.results[inst] {
            Held::Sum(sum) if self.placed_sum(inst).is_none() => Some(sum),
            _ => None,
        }
    }

    /// Whether it would take an addition to have `value` in a register here.
    pub fn is_unplaced(&self, value: Value) -> bool {
        let needs_addition = |sum: Sum| sum.offset != 0 || matches!(sum.base, Base::Slot(_));
        self.unplaced_sum(value).is_some_and(needs_addition)
    }

    fn placed_sum(&self, inst: Inst) -> Option<clif::Value> {
        let Placed { block, value } = self.placed[inst]?;
        self.dominators.dominates(block, self.current).then_some(value)
    }

    /// The value of `inst`, which is held as `sum`.
    pub fn sum_value(&mut self, inst: Inst, sum: Sum) -> clif::Value {
        if let Some(value) = self.placed_sum(inst) {
            return value;
        }
        let value = self.add_up(sum);
        if !self.steps.contains(inst) {
            return value;
        }
        let value = self.conceal(value);
        // The blocks that are made for a terminator's edges dominate nothing.
        if self.out.current_block() == self.main_line {
            let block = self.current;
            self.placed[inst] = Some(Placed { block, value });
        }
        value
    }

    pub fn add_up(&mut self, sum: Sum) -> clif::Value {
        match sum.base {
            Base::Slot(slot) => self.address_in_slot(slot, sum.offset),
            Base::Value(base) => self.displace(base, sum.offset.into()),
        }
    }

    fn base_value(&mut self, base: Base) -> clif::Value {
        self.add_up(Sum { base, offset: 0 })
    }

    /// The same value in the same register, but Cranelift does not look behind it for operands to use in its place.
    fn conceal(&mut self, value: clif::Value) -> clif::Value {
        let register = self.register_of(value);
        self.out.ins().bitcast(register, MemFlagsData::new(), value)
    }

    fn is_step(&self, sum: Inst, base: Value) -> bool {
        base.as_inst().is_some_and(|base| self.func.op(base) == Op::Phi) && self.feeds_phi(sum)
    }

    /// Whether each use can take the constant into its displacement.
    fn is_only_an_index(&self, sum: Inst) -> bool {
        let func = self.func;
        let is_near_index =
            |user: Inst| matches!(func.op(user), Op::PtrAdd { .. }) && func.block_of(user) == self.current;
        func.ty(sum) == Type::I64 && func.users(sum).all(is_near_index)
    }

    fn feeds_phi(&self, inst: Inst) -> bool {
        self.func.users(inst).any(|user| self.func.op(user) == Op::Phi)
    }

    /// Whether adding at each use would undo the hoisting of `inst` out of a loop.
    fn is_wanted_whole_in_inner_loop(&self, inst: Inst) -> bool {
        let (func, loops) = (self.func, self.loops);
        let is_in_inner_loop = |site: Use| {
            let block = match (func.op(site.user), site.index) {
                (Op::Load(_) | Op::PtrAdd { .. }, 0) | (Op::Store(_), 1) => return false,
                // An argument takes an instruction to reach its register anyway.
                (Op::Call(..) | Op::Invoke(_), _) => return false,
                (Op::Phi, _) => return false,
                _ => func.block_of(site.user),
            };
            let user_loop = loops.loop_of(block);
            user_loop.is_some_and(|this| !loops.contains(this, self.current))
        };
        !loops.is_empty() && func.uses(inst).any(is_in_inner_loop)
    }
}
