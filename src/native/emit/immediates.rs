//! Constants that become part of the instruction that uses them.
//!
//! Cranelift spends as long on a constant's definition as on many a real instruction, even if no code comes of it. So
//! those that need no register are defined once, in the entry block, and shared. If Cranelift does put one in a
//! register after all, the code is slower but still right.

use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::{self as clif, InstBuilder, Opcode, types};

use super::state::Emitter;
use crate::ir::eval::Bits;
use crate::ir::{Type, Value};
use crate::native::error::Supported;

/// AArch64 adds and compares with numbers below this.
const AARCH64_IMMEDIATE_LIMIT: u64 = 1 << 12;

impl Emitter<'_> {
    /// A constant that needs no register: a shift's count, or one that the machine's instruction has room for.
    pub fn immediate(&mut self, register: clif::Type, bits: u64) -> clif::Value {
        // A `longjmp` would not bring back a constant that has been spilled.
        if self.calls_setjmp {
            return self.number(register, bits.into());
        }
        let bits = u128::from(bits).low_bits(register.bits()) as i64;
        let entry = self.block(self.func.entry());
        *self.immediates.entry((register, bits)).or_insert_with(|| {
            if self.out.current_block() == Some(entry) {
                return self.out.ins().iconst(register, bits);
            }
            let mut cursor = FuncCursor::new(self.out.func).at_last_inst(entry);
            cursor.ins().iconst(register, bits)
        })
    }

    /// A constant to add to `first`, or to compare it with.
    pub fn constant_beside(&mut self, first: clif::Value, number: i64) -> clif::Value {
        let register = self.register_of(first);
        let fits = if self.machine.is_x86() {
            // Cranelift would rather make a load the operand, and the constant the result's register.
            i32::try_from(number).is_ok() && !self.is_result_of(first, Opcode::Load)
        } else {
            (number as u64) < AARCH64_IMMEDIATE_LIMIT
        };
        if fits && register != types::I128 {
            return self.immediate(register, number as u64);
        }
        self.number(register, number as u128)
    }

    /// The second operand of a comparison, a shift or simple arithmetic, whose first is `first`.
    pub fn second_operand(&mut self, first: clif::Value, second: Value, is_compared: bool) -> Supported<clif::Value> {
        let Some(number) = self
            .small_integer(second)
            .filter(|_| is_compared || self.machine.is_x86())
        else {
            return self.scalar(second);
        };
        // No comparison reads its first operand from memory.
        if is_compared && self.machine.is_x86() {
            return Ok(self.immediate(self.register_of(first), number as u64));
        }
        Ok(self.constant_beside(first, number))
    }

    /// A value that is to be stored whole, from a register of this type or as part of the instruction.
    pub fn stored_operand(&mut self, value: Value, register: clif::Type) -> Supported<clif::Value> {
        match self.small_integer(value) {
            Some(number) if self.machine.is_x86() => Ok(self.immediate(register, number as u64)),
            _ => self.scalar(value),
        }
    }

    /// The value of a constant of at most 32 signed bits, whose type fills a general register.
    fn small_integer(&self, value: Value) -> Option<i64> {
        if !value.is_constant() {
            return None;
        }
        let number = match self.type_of(value) {
            Type::I8 | Type::I16 | Type::I32 | Type::I64 => self.ctx.as_i64(value)?,
            Type::PTR if self.ctx.is_zero(value) => 0,
            _ => return None,
        };
        i32::try_from(number).ok().map(i64::from)
    }
}
