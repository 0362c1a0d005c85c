//! A variadic function's own arguments: the area that its registers are saved in, and each system's `va_list`.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self as clif, InstBuilder, types};

use super::state::{Emitter, Lanes, PLAIN, Variadic};
use crate::ir::{Access, FloatKind, Type, Value};
use crate::native::abi::Convention;
use crate::native::error::{Supported, unsupported};
use crate::native::scalar::POINTER;

/// The offsets of the fields of System V's `va_list`.
mod system_v {
    pub const GENERAL_OFFSET: i32 = 0;
    pub const VECTOR_OFFSET: i32 = 4;
    pub const STACK: i32 = 8;
    pub const SAVE_AREA: i32 = 16;
    pub const SIZE: u64 = 24;
    /// Where the general registers end in the save area, and where the vector registers do.
    pub const GENERAL_END: u32 = 48;
    pub const VECTOR_END: u32 = 176;
}

/// Those of AAPCS64's, whose offsets are negative, from the ends of the two parts of the save area.
mod aapcs {
    pub const STACK: i32 = 0;
    pub const GENERAL_TOP: i32 = 8;
    pub const VECTOR_TOP: i32 = 16;
    pub const GENERAL_OFFSET: i32 = 24;
    pub const VECTOR_OFFSET: i32 = 28;
    pub const SIZE: u64 = 32;
    pub const GENERAL_END: u32 = 64;
    pub const VECTOR_END: u32 = 192;
}

/// Where a `va_list` may find an argument in the save area.
struct Saved {
    address: clif::Value,
    is_there: clif::Value,
}

impl Emitter<'_> {
    pub fn save_variadic_registers(&mut self, registers: &[Option<clif::Value>]) -> Supported<()> {
        let convention = self.abi.convention;
        let save_area = self.new_slot(aapcs::VECTOR_END.into(), 16)?;
        // On Windows the caller has left room just below the stack arguments.
        let mut address = match convention {
            Convention::Win64 => self.win64_argument_address(0),
            _ => self.slot_address(save_area),
        };
        for (&value, index) in registers.iter().flatten().zip(0..) {
            self.out.ins().store(PLAIN, value, address, 0);
            address = self.displace(address, if index < convention.general_registers() { 8 } else { 16 });
        }
        let registers = registers.to_vec();
        self.variadic = Some(Variadic { save_area, registers });
        Ok(())
    }

    fn win64_argument_address(&mut self, position: u32) -> clif::Value {
        let fifth = self.stack_argument_address(0);
        self.displace(fifth, 8 * (i64::from(position) - 4))
    }

    /// The convention whose `va_list` this function reads.
    fn list_convention(&self) -> Convention {
        match self.abi.convention {
            Convention::Tail => Convention::of_c(self.machine),
            convention => convention,
        }
    }

    pub fn start_variadic_list(&mut self, list: clif::Value) -> Supported<()> {
        let Some(save_area) = self.variadic.as_ref().map(|variadic| variadic.save_area) else {
            return unsupported("`va_start` in a function that is not variadic");
        };
        let taken = self.abi.taken;
        let save_area = self.slot_address(save_area);
        let stack = self.stack_argument_address(taken.stack_bytes.next_multiple_of(8));
        let convention = self.abi.convention;
        let mut offset = |bytes: u32| self.number(types::I32, bytes.into());
        let fields = match convention {
            Convention::SystemV => vec![
                (system_v::GENERAL_OFFSET, offset(8 * taken.general)),
                (
                    system_v::VECTOR_OFFSET,
                    offset(system_v::GENERAL_END + 16 * taken.vector),
                ),
                (system_v::STACK, stack),
                (system_v::SAVE_AREA, save_area),
            ],
            Convention::Aapcs => vec![
                (aapcs::GENERAL_OFFSET, offset((8 * (8 - taken.general)).wrapping_neg())),
                (aapcs::VECTOR_OFFSET, offset((16 * (8 - taken.vector)).wrapping_neg())),
                (aapcs::STACK, stack),
                (aapcs::GENERAL_TOP, self.displace(save_area, aapcs::GENERAL_END.into())),
                (aapcs::VECTOR_TOP, self.displace(save_area, aapcs::VECTOR_END.into())),
            ],
            Convention::Win64 => vec![(0, self.win64_argument_address(taken.general + taken.stack_bytes / 8))],
            Convention::Apple | Convention::Tail => vec![(0, stack)],
        };
        for (field, value) in fields {
            self.out.ins().store(PLAIN, value, list, field);
        }
        Ok(())
    }

    pub fn copy_variadic_list(&mut self, to: clif::Value, from: clif::Value) -> Supported<()> {
        let size = match self.list_convention() {
            Convention::SystemV => system_v::SIZE,
            Convention::Aapcs => aapcs::SIZE,
            _ => 8,
        };
        self.copy_bytes(to, from, size)
    }

    /// The instruction `va_arg`, for a type that takes one register.
    pub fn next_variadic_argument(&mut self, list: Value, ty: Type) -> Supported<Lanes> {
        let convention = self.list_convention();
        let size = self.ctx.alloc_size(ty).unwrap_or(0);
        let is_general = ty.is_int() || ty.is_ptr();
        let takes_one_register = match size {
            _ if ty.is_aggregate() || ty.float_kind() == Some(FloatKind::X87) => false,
            16 => !is_general && convention != Convention::Win64,
            8 => !ty.is_vector() || convention != Convention::Win64,
            _ => size < 8 && !ty.is_vector(),
        };
        if !takes_one_register {
            return unsupported(format_args!("`va_arg` of the type `{}`", self.ctx.type_name(ty)));
        }
        let list = self.scalar(list)?;
        let (saved, stack_field) = match convention {
            Convention::SystemV => (Some(self.next_saved_system_v(list, is_general)), system_v::STACK),
            Convention::Aapcs => (Some(self.next_saved_aapcs(list, is_general)), aapcs::STACK),
            _ => (None, 0),
        };
        let room = size.max(8);
        let stack = self.out.ins().load(POINTER, PLAIN, list, stack_field);
        let beyond = self.displace(stack, room as i64 - 1);
        let mut address = self.align_down(beyond, room);
        let mut next_stack = self.displace(address, room as i64);
        if let Some(saved) = saved {
            address = self.select(saved.is_there, saved.address, address);
            next_stack = self.select(saved.is_there, stack, next_stack);
        }
        self.out.ins().store(PLAIN, next_stack, list, stack_field);
        self.load(ty, address, Access::default())
    }

    fn next_saved_system_v(&mut self, list: clif::Value, is_general: bool) -> Saved {
        let (field, end) = match is_general {
            true => (system_v::GENERAL_OFFSET, system_v::GENERAL_END),
            false => (system_v::VECTOR_OFFSET, system_v::VECTOR_END),
        };
        self.next_saved(list, system_v::SAVE_AREA, field, end, is_general)
    }

    fn next_saved_aapcs(&mut self, list: clif::Value, is_general: bool) -> Saved {
        let (base, field) = match is_general {
            true => (aapcs::GENERAL_TOP, aapcs::GENERAL_OFFSET),
            false => (aapcs::VECTOR_TOP, aapcs::VECTOR_OFFSET),
        };
        self.next_saved(list, base, field, 0, is_general)
    }

    /// The argument is at the offset in `field` from the pointer in `base`, while that is below `end`.
    fn next_saved(&mut self, list: clif::Value, base: i32, field: i32, end: u32, is_general: bool) -> Saved {
        let offset = self.out.ins().load(types::I32, PLAIN, list, field);
        let is_there = self.compare_with(IntCC::SignedLessThan, offset, end.into());
        let advanced = self.displace(offset, if is_general { 8 } else { 16 });
        let next = self.select(is_there, advanced, offset);
        self.out.ins().store(PLAIN, next, list, field);
        let base = self.out.ins().load(POINTER, PLAIN, list, base);
        let offset = self.out.ins().sextend(POINTER, offset);
        let address = self.out.ins().iadd(base, offset);
        Saved { address, is_there }
    }
}
