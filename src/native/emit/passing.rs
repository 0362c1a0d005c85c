//! Turns values into the registers and stack words that [`Abi`] has chosen for them, and back.

use std::collections::BTreeMap;

use cranelift_codegen::ir::{self as clif, AbiParam, ArgumentPurpose, InstBuilder, types};
use smallvec::{SmallVec, smallvec};

use super::bits::{Field, Fields};
use super::state::{Emitter, Held, Lanes, PLAIN, Vector};
use crate::ir::Type;
use crate::native::abi::{Abi, Convention, Extension, Leaf, Passed, Place};
use crate::native::error::Supported;
use crate::native::scalar::{POINTER, Scalar};

/// No convention has more registers for arguments.
pub(super) const REGISTER_COUNT: usize = 16;

/// The contents of one place.
#[derive(Clone, Copy)]
pub(super) struct Part {
    pub place: Place,
    pub value: clif::Value,
    /// How many of its bytes count on the stack.
    pub size: u32,
}

pub(super) type Parts = SmallVec<[Part; 2]>;

#[derive(Clone, Copy)]
pub(super) enum StackItem {
    Word(clif::Value),
    /// Words that Cranelift copies from an address.
    Block {
        address: clif::Value,
        words: u32,
    },
}

/// The arguments of a call, as they are gathered.
#[derive(Default)]
pub(super) struct Outgoing {
    pub registers: [Option<clif::Value>; REGISTER_COUNT],
    pub result_register: Option<clif::Value>,
    /// By the index of the word that each starts at.
    pub stack: BTreeMap<u32, StackItem>,
    pub stack_words: u32,
}

impl Outgoing {
    /// Adds a word that the callee does not know of, after all that it does.
    pub fn push_word(&mut self, word: clif::Value) {
        self.stack.insert(self.stack_words, StackItem::Word(word));
        self.stack_words += 1;
    }
}

/// The index of each register that Cranelift's signature must list for it to choose the `used` ones: it gives out
/// general registers in order, and the stack only when they are all taken.
pub(super) fn listed_registers(
    convention: Convention,
    uses_stack: bool,
    used: impl Fn(usize) -> bool,
) -> SmallVec<[usize; 8]> {
    let general = convention.general_registers() as usize;
    let last_general = (0..general).rfind(|&index| uses_stack || used(index));
    let listed = |&index: &usize| {
        if index < general {
            Some(index) <= last_general
        } else {
            used(index)
        }
    };
    (0..REGISTER_COUNT).filter(listed).collect()
}

/// The type of each register that these values use, by its index.
pub(super) fn register_types<'p>(values: impl IntoIterator<Item = &'p Passed>) -> [Option<clif::Type>; REGISTER_COUNT] {
    let mut types = [None; REGISTER_COUNT];
    for passed in values {
        for leaf in &passed.leaves {
            let register = match leaf.register {
                _ if leaf.is_indirect => POINTER,
                types::I32 if passed.extension == Extension::Unspecified => types::I32,
                register if register.is_int() => types::I64,
                register => register,
            };
            for place in &leaf.places {
                if let Place::Register(index) = *place {
                    types[index as usize] = Some(register);
                }
            }
        }
    }
    types
}

/// The index and the type of each register that Cranelift's signature lists for the result.
pub(super) fn result_registers(abi: &Abi) -> SmallVec<[(usize, clif::Type); 2]> {
    if abi.result.leaves.is_empty() {
        return SmallVec::new();
    }
    let types = register_types([&abi.result]);
    let listed = listed_registers(abi.convention, false, |index| types[index].is_some());
    listed
        .into_iter()
        .map(|index| (index, types[index].unwrap_or(types::I64)))
        .collect()
}

impl Emitter<'_> {
    /// The vector register of a value that is a vector, and is passed in the very chunks that it is held in.
    fn register_passed_whole(&self, passed: &Passed) -> Option<clif::Type> {
        match &passed.leaves[..] {
            [leaf] if leaf.register == types::I64X2 && !leaf.is_indirect => self.vector_register(passed.ty),
            _ => None,
        }
    }

    /// Cuts a value into the contents of its places.
    pub fn send(&mut self, passed: &Passed, held: Held) -> Supported<Parts> {
        let mut parts = Parts::new();
        if let (Held::Vector(vector), Some(_)) = (&held, self.register_passed_whole(passed)) {
            for (&place, &chunk) in passed.leaves[0].places.iter().zip(&vector.chunks) {
                let value = self.reinterpret(chunk, types::I64X2);
                parts.push(Part { place, value, size: 16 });
            }
            return Ok(parts);
        }
        let scalars = self.scalars(passed.ty)?;
        let lanes = self.lanes_of(held, passed.ty);
        for leaf in &passed.leaves {
            let field = |(index, position): (usize, u32)| Field {
                value: lanes[index],
                scalar: scalars[index],
                start: position * leaf.stride,
            };
            let fields: Fields = leaf.lanes.clone().zip(0..).map(field).collect();
            for (&place, index) in leaf.places.iter().zip(0..) {
                let mut value = match place {
                    Place::X87 => fields[0].value,
                    _ => self.part_of(leaf, &fields, index, passed.extension),
                };
                let mut size = leaf.packed_size;
                if leaf.is_indirect {
                    let copy = self.temporary(16, 16)?;
                    self.out.ins().store(PLAIN, value, copy, 0);
                    (value, size) = (copy, 8);
                }
                parts.push(Part { place, value, size });
            }
        }
        Ok(parts)
    }

    fn part_of(&mut self, leaf: &Leaf, fields: &[Field], index: u32, extension: Extension) -> clif::Value {
        let start = index * leaf.register.bits();
        if leaf.register == types::I64X2 {
            let [low, high] = [start, start + 64].map(|start| self.slice_bits(fields, start, Scalar::int(64)));
            let vector = self.out.ins().scalar_to_vector(types::I64X2, low);
            return self.out.ins().insertlane(vector, high, 1);
        }
        if extension == Extension::Unspecified {
            return self.slice_bits(fields, start, Scalar::filling(leaf.register));
        }
        // The extension is from the type's own width, which may be less than its register's.
        let scalar = Scalar::int((leaf.ty.int_width().unwrap_or(64) - start).min(64));
        let value = self.slice_bits(fields, start, scalar);
        self.extend(value, scalar, types::I64, extension == Extension::Sign)
    }

    /// Puts a value together from the contents of its places, in their order.
    pub fn receive(&mut self, passed: &Passed, contents: &[clif::Value]) -> Supported<Held> {
        if let Some(register) = self.register_passed_whole(passed) {
            let chunks = contents
                .iter()
                .map(|&chunk| self.reinterpret(chunk, register))
                .collect();
            return Ok(Held::Vector(Vector { register, chunks }));
        }
        let scalars = self.scalars(passed.ty)?;
        let mut contents = contents.iter().copied();
        let mut lanes = Lanes::new();
        for leaf in &passed.leaves {
            let mut fields = Fields::new();
            for (mut value, index) in contents.by_ref().take(leaf.places.len()).zip(0..) {
                if leaf.is_indirect {
                    value = self.out.ins().load(leaf.register, PLAIN, value, 0);
                }
                fields.extend(self.fields_of(value, index * leaf.register.bits()));
            }
            for (lane, position) in leaf.lanes.clone().zip(0..) {
                lanes.push(self.slice_bits(&fields, position * leaf.stride, scalars[lane]));
            }
        }
        Ok(Held::Lanes(lanes))
    }

    fn fields_of(&mut self, value: clif::Value, start: u32) -> Fields {
        let register = self.register_of(value);
        if register != types::I64X2 {
            let scalar = Scalar::filling(register);
            return smallvec![Field { value, scalar, start }];
        }
        let half = |half: u8| Field {
            value: self.out.ins().extractlane(value, half),
            scalar: Scalar::int(64),
            start: start + 64 * u32::from(half),
        };
        (0..2).map(half).collect()
    }

    pub fn place(&mut self, outgoing: &mut Outgoing, part: Part) {
        match part.place {
            Place::Register(index) => outgoing.registers[index as usize] = Some(part.value),
            Place::ResultRegister => outgoing.result_register = Some(part.value),
            Place::X87 => unreachable!("no argument is passed on the x87 stack"),
            Place::Stack(offset) => {
                for field in self.fields_of(part.value, 0) {
                    self.place_in_word(outgoing, field, offset + field.start / 8, part.size);
                }
            }
        }
    }

    /// Several small arguments may share a word.
    fn place_in_word(&mut self, outgoing: &mut Outgoing, field: Field, offset: u32, size: u32) {
        let mut word = self.slice_bits(&[field], field.start, Scalar::int(64));
        if self.machine.packs_stack_arguments() && size < 8 {
            word = self.out.ins().band_imm_u(word, (1i64 << (8 * size)) - 1);
        }
        word = self.shift_left(word, 8 * (offset % 8));
        if let Some(&StackItem::Word(earlier)) = outgoing.stack.get(&(offset / 8)) {
            word = self.out.ins().bor(earlier, word);
        }
        outgoing.stack.insert(offset / 8, StackItem::Word(word));
    }

    /// The parameters and the arguments with which Cranelift puts everything in its place.
    pub fn flatten_arguments(
        &mut self,
        convention: Convention,
        outgoing: &Outgoing,
    ) -> (Vec<AbiParam>, Vec<clif::Value>) {
        let mut params = Vec::with_capacity(REGISTER_COUNT);
        let mut values = Vec::with_capacity(REGISTER_COUNT);
        if let Some(address) = outgoing.result_register {
            params.push(AbiParam::special(POINTER, ArgumentPurpose::StructReturn));
            values.push(address);
        }
        let is_used = |index: usize| outgoing.registers[index].is_some();
        for index in listed_registers(convention, outgoing.stack_words > 0, is_used) {
            let value = outgoing.registers[index].unwrap_or_else(|| self.number(types::I64, 0));
            params.push(AbiParam::new(self.register_of(value)));
            values.push(value);
        }
        let mut word = 0;
        while word < outgoing.stack_words {
            let (value, purpose, words) = match outgoing.stack.get(&word) {
                Some(&StackItem::Word(value)) => (value, ArgumentPurpose::Normal, 1),
                Some(&StackItem::Block { address, words }) => {
                    (address, ArgumentPurpose::StructArgument(8 * words), words)
                }
                None => (self.number(types::I64, 0), ArgumentPurpose::Normal, 1),
            };
            params.push(AbiParam::special(types::I64, purpose));
            values.push(value);
            word += words;
        }
        (params, values)
    }

    /// The type in the IR that is passed as a lane is.
    pub fn type_of_lane(scalar: Scalar) -> Type {
        match (scalar.soft_float, scalar.register) {
            (Some(kind), _) => Type::float(kind),
            (None, types::F32) => Type::F32,
            (None, types::F64) => Type::F64,
            (None, _) => Type::int(scalar.width),
        }
    }
}
