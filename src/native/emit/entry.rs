//! The function's own side of its calling convention: taking its arguments, and returning.

use cranelift_codegen::ir::{self as clif, AbiParam, ArgumentPurpose, InstBuilder, types};
use smallvec::smallvec;

use super::passing::{REGISTER_COUNT, listed_registers, register_types, result_registers};
use super::state::{Emitter, Held, Lanes, PLAIN};
use crate::ir::{Access, Value};
use crate::native::abi::{ByValue, Convention, Leaf, Passed, Place};
use crate::native::error::Supported;
use crate::native::scalar::{POINTER, Scalar};

/// What the function is entered with.
#[derive(Default)]
struct Incoming {
    registers: [Option<clif::Value>; REGISTER_COUNT],
    result_register: Option<clif::Value>,
    /// The stack arguments of a function that pops them. Any other reads them where they are.
    stack_words: Vec<clif::Value>,
}

impl Emitter<'_> {
    pub fn enter(&mut self) -> Supported<()> {
        let abi = self.abi;
        let incoming = self.declare_parameters();
        self.plan_frame()?;
        self.open_frame();
        for arg in &abi.args {
            let held = match arg.by_value {
                Some(
                    copy @ ByValue {
                        offset: Some(offset), ..
                    },
                ) => Held::Lanes(smallvec![self.copy_address(&incoming, copy, offset)?]),
                _ => self.take_argument(&incoming, arg)?,
            };
            self.declare_references(arg.ty, &held)?;
            self.args.push(held);
        }
        let result_address = match (abi.result_address, abi.returned_argument) {
            (Some(Place::Register(index)), _) => incoming.registers[index as usize],
            (Some(_), _) => incoming.result_register,
            (None, Some(position)) => Some(self.scalar(Value::arg(position))?),
            (None, None) => None,
        };
        // In a slot, it outlasts a `setjmp`.
        if let Some(address) = result_address {
            let slot = self.new_slot(8, 8)?;
            let home = self.slot_address(slot);
            self.out.ins().store(PLAIN, address, home, 0);
            self.result_address = Some(slot);
        }
        if abi.is_variadic {
            self.save_variadic_registers(&incoming.registers)?;
        }
        Ok(())
    }

    /// Whether the address of a result in memory is returned, as x86-64 wants.
    fn returns_address(&self) -> bool {
        let abi = self.abi;
        let has_address = abi.result_address.is_some() || abi.returned_argument.is_some();
        has_address && matches!(abi.convention, Convention::SystemV | Convention::Win64)
    }

    fn declare_parameters(&mut self) -> Incoming {
        let abi = self.abi;
        let convention = abi.convention;
        let mut types = register_types(&abi.args);
        if let Some(Place::Register(index)) = abi.result_address {
            types[index as usize] = Some(POINTER);
        }
        if abi.is_variadic {
            let general = convention.general_registers();
            for index in 0..general + convention.vector_registers() {
                types[index as usize].get_or_insert(if index < general { types::I64 } else { types::I64X2 });
            }
        }
        let stack_words = match convention {
            Convention::Tail => abi.taken.stack_bytes.div_ceil(8),
            _ => 0,
        };
        let places = abi
            .args
            .iter()
            .flat_map(|arg| &arg.leaves)
            .flat_map(|leaf| &leaf.places);
        let has_result_register = places
            .chain(&abi.result_address)
            .any(|&place| place == Place::ResultRegister);

        let entry = self.block(self.func.entry());
        let mut signature = clif::Signature::new(convention.call_conv());
        let mut add = |ty, purpose| {
            signature.params.push(AbiParam::special(ty, purpose));
            self.out.append_block_param(entry, ty)
        };
        let mut incoming = Incoming::default();
        if has_result_register {
            incoming.result_register = Some(add(POINTER, ArgumentPurpose::StructReturn));
        }
        for index in listed_registers(convention, stack_words > 0, |index| types[index].is_some()) {
            incoming.registers[index] = Some(add(types[index].unwrap_or(types::I64), ArgumentPurpose::Normal));
        }
        incoming.stack_words = (0..stack_words)
            .map(|_| add(types::I64, ArgumentPurpose::Normal))
            .collect();

        signature.returns = result_registers(abi).iter().map(|&(_, ty)| AbiParam::new(ty)).collect();
        if self.returns_address() {
            signature.returns.push(AbiParam::new(POINTER));
        }
        self.out.func.signature = signature;
        incoming
    }

    pub fn stack_argument_address(&mut self, offset: u32) -> clif::Value {
        let frame_pointer = self.out.ins().get_frame_pointer(POINTER);
        self.displace(
            frame_pointer,
            self.abi.convention.stack_arguments_offset() + i64::from(offset),
        )
    }

    fn take_argument(&mut self, incoming: &Incoming, arg: &Passed) -> Supported<Held> {
        let mut contents = Lanes::new();
        for leaf in &arg.leaves {
            for &place in &leaf.places {
                let content = match place {
                    Place::Register(index) => incoming.registers[index as usize],
                    Place::Stack(offset) => Some(self.stack_argument(incoming, leaf, offset)),
                    Place::ResultRegister | Place::X87 => incoming.result_register,
                };
                contents.push(content.expect("each register that is used has been declared"));
            }
        }
        self.receive(arg, &contents)
    }

    fn stack_argument(&mut self, incoming: &Incoming, leaf: &Leaf, offset: u32) -> clif::Value {
        if self.abi.convention == Convention::Tail {
            let words = &incoming.stack_words[offset as usize / 8..];
            if leaf.register != types::I64X2 {
                return words[0];
            }
            let vector = self.out.ins().scalar_to_vector(types::I64X2, words[0]);
            return self.out.ins().insertlane(vector, words[1], 1);
        }
        let register = match leaf.register {
            _ if leaf.is_indirect => POINTER,
            register if register.bytes() > leaf.packed_size => Scalar::int(8 * leaf.packed_size).register,
            register => register,
        };
        let address = self.stack_argument_address(offset);
        self.out.ins().load(register, PLAIN, address, 0)
    }

    /// The address of a `byval` argument that the caller has copied to the stack.
    fn copy_address(&mut self, incoming: &Incoming, copy: ByValue, offset: u32) -> Supported<clif::Value> {
        if self.abi.convention != Convention::Tail {
            return Ok(self.stack_argument_address(offset));
        }
        let words = &incoming.stack_words[offset as usize / 8..][..copy.size.div_ceil(8) as usize];
        let address = self.temporary(8 * words.len() as u64, copy.align)?;
        for (&word, index) in words.iter().zip(0..) {
            self.out.ins().store(PLAIN, word, address, 8 * index);
        }
        Ok(address)
    }

    /// Where the function is to write its result, if that is returned in memory.
    pub fn own_result_address(&mut self) -> Option<clif::Value> {
        let home = self.slot_address(self.result_address?);
        Some(self.out.ins().load(POINTER, PLAIN, home, 0))
    }

    pub fn leave(&mut self, result: Option<Value>) -> Supported<()> {
        let abi = self.abi;
        let address = self.own_result_address();
        let mut registers = [None; REGISTER_COUNT];
        match (result, address) {
            (Some(result), Some(address)) => {
                let lanes = self.lanes(result)?;
                self.store(abi.result.ty, &lanes, address, Access::default())?;
            }
            (Some(result), None) => {
                let held = self.in_best_form(result)?;
                for part in self.send(&abi.result, held)?.into_iter().rev() {
                    match part.place {
                        Place::Register(index) => registers[index as usize] = Some(part.value),
                        _ => self.push_x87(part.value)?,
                    }
                }
            }
            (None, _) => {}
        }
        let mut values = Lanes::new();
        for (index, register) in result_registers(abi) {
            let value = registers[index].unwrap_or_else(|| self.number(types::I64, 0));
            values.push(self.extend_if_narrower(value, register));
        }
        values.extend(address.filter(|_| self.returns_address()));
        self.close_frame();
        self.out.ins().return_(&values);
        Ok(())
    }

    fn extend_if_narrower(&mut self, value: clif::Value, register: clif::Type) -> clif::Value {
        if self.register_of(value) == register {
            return value;
        }
        self.out.ins().uextend(register, value)
    }
}
