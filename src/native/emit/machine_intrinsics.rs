//! A machine's own intrinsics. The commonest of x86's are Cranelift's instructions (`sse.rs`), and the others call stubs.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self as clif, InstBuilder, types};
use smallvec::smallvec;

use super::state::{Emitter, Held, Lanes, Vector};
use crate::ir::{BinaryOp, Type, Value};
use crate::native::error::{Supported, unsupported};
use crate::native::machine::Architecture;
use crate::native::scalar::{POINTER, Scalar};
use crate::native::stubs::Stub;
use crate::native::x86_routines::{self, Routine};

/// The extensions in which an operation of one name does the same to each 128 bits. Those of AVX-512 have more operands.
const X86_EXTENSIONS: [&str; 9] = ["sse", "sse2", "sse3", "ssse3", "sse41", "avx", "avx2", "aesni", "fma"];

/// An x86 intrinsic's name without its extension and its width: `pshuf.b` for `ssse3.pshuf.b.128`.
fn x86_operation(name: &str) -> &str {
    let name = match name.split_once('.') {
        Some((extension, rest)) if X86_EXTENSIONS.contains(&extension) => rest,
        _ => name,
    };
    match name.rsplit_once('.') {
        Some((operation, "128" | "256" | "512")) => operation,
        _ => name,
    }
}

impl Emitter<'_> {
    /// None if the callee is no known intrinsic of this machine, or if its types do not fit the registers.
    ///
    /// A stub's operands are passed as they were declared; their number is not checked.
    pub fn machine_intrinsic(&mut self, callee: &str, args: &[Value], ty: Type) -> Supported<Option<Held>> {
        match self.machine.architecture {
            Architecture::X86_64 if let Some(name) = callee.strip_prefix("llvm.x86.") => {
                self.x86_intrinsic(name, args, ty)
            }
            Architecture::AArch64 if let Some(name) = callee.strip_prefix("llvm.aarch64.") => {
                Ok(self.aarch64_barrier(name, args, ty))
            }
            _ => Ok(None),
        }
    }

    fn x86_intrinsic(&mut self, name: &str, args: &[Value], ty: Type) -> Supported<Option<Held>> {
        let operation = x86_operation(name);
        if let Some(result) = self.sse_operation(operation, args, ty)? {
            return Ok(Some(result));
        }
        match operation {
            // No code of ours leaves anything in the upper halves.
            "vzeroupper" | "vzeroall" if ty == Type::VOID => Ok(Some(Held::default())),
            "addcarry.32" | "addcarry.64" => self.with_carry(BinaryOp::Add, args, ty),
            "subborrow.32" | "subborrow.64" => self.with_carry(BinaryOp::Sub, args, ty),
            _ if let Some(routine) = x86_routines::for_whole(name) => self.call_on_whole(routine, args, ty),
            _ if let Some(routine) = x86_routines::for_each_chunk(operation) => self.call_on_chunks(routine, args, ty),
            _ => Ok(None),
        }
    }

    /// Rust's locks wait with `isb`. The hints beyond those for waiting would act on the stub's own return address.
    fn aarch64_barrier(&mut self, name: &str, args: &[Value], ty: Type) -> Option<Held> {
        let (&[option], Type::VOID) = (args, ty) else {
            return None;
        };
        let instruction = match (name, u32::try_from(self.ctx.as_u64(option)?).ok()?) {
            ("dsb", option @ ..16) => 0xd503309f | option << 8,
            ("dmb", option @ ..16) => 0xd50330bf | option << 8,
            ("isb", option @ ..16) => 0xd50330df | option << 8,
            ("hint", option @ ..6) => 0xd503201f | option << 5,
            _ => return None,
        };
        Some(Held::Lanes(self.call_stub(Stub::AArch64 { instruction }, &[], &[])))
    }

    /// The carry out, and then the sum or the difference.
    fn with_carry(&mut self, op: BinaryOp, args: &[Value], ty: Type) -> Supported<Option<Held>> {
        let &[carry, left, right] = args else {
            return Ok(None);
        };
        let word = self.type_of(left);
        let has_operands = self.type_of(carry) == Type::I8 && word.is_int() && self.type_of(right) == word;
        if !has_operands || ty != self.ctx.struct_type(&[Type::I8, word]) {
            return Ok(None);
        }
        let lane = self.lane_type(word)?;
        let carry = self.scalar(carry)?;
        let carry = self.compare_with(IntCC::NotEqual, carry, 0);
        let carry = self.resize(carry, Scalar::int(1), lane, false);
        let (left, right) = (self.scalar(left)?, self.scalar(right)?);
        let [partial, first_carry] = self.checked(op, false, lane, left, right)?;
        let [result, second_carry] = self.checked(op, false, lane, partial, carry)?;
        let carry = self.out.ins().bor(first_carry, second_carry);
        Ok(Some(Held::Lanes(smallvec![carry, result])))
    }

    /// The register of a vector that fills its chunks, as all of SSE's and AVX's do and none of MMX's.
    pub fn full_register(&self, ty: Type) -> Option<clif::Type> {
        self.vector_register(ty).filter(|_| self.ctx.bit_size(ty) >= Some(128))
    }

    /// Vectors that each have the size of `ty`, with their bits seen as lanes of `register`.
    pub fn vectors_as(&mut self, values: &[Value], ty: Type, register: clif::Type) -> Supported<Option<Vec<Vector>>> {
        let mut vectors = Vec::new();
        for &value in values {
            let own_type = self.type_of(value);
            let has_size = self.ctx.bit_size(own_type) == self.ctx.bit_size(ty);
            let Some(own_register) = self.full_register(own_type).filter(|_| has_size) else {
                return Ok(None);
            };
            let vector = self.vector(value, own_register)?;
            vectors.push(self.reinterpret_chunks(vector, register));
        }
        Ok(Some(vectors))
    }

    /// The stub for a call of `routine`, and the arguments that are still to be passed.
    fn stub_for<'v>(&self, routine: Routine, args: &'v [Value]) -> Supported<(Stub, &'v [Value])> {
        let (immediate, args) = match args {
            _ if !routine.takes_immediate => (None, args),
            [args @ .., last] if let Some(number) = self.ctx.as_u64(*last) => (Some(number as u8), args),
            _ => return unsupported("this intrinsic without a constant for its last argument"),
        };
        Ok((Stub::X86 { routine, immediate }, args))
    }

    fn call_on_chunks(&mut self, routine: Routine, args: &[Value], ty: Type) -> Supported<Option<Held>> {
        let (stub, args) = self.stub_for(routine, args)?;
        let Some(register) = self.full_register(ty).filter(|_| !args.is_empty()) else {
            return Ok(None);
        };
        let Some(operands) = self.vectors_as(args, ty, register)? else {
            return Ok(None);
        };
        let result = self.map_chunks(&operands, |this, chunks| this.call_stub(stub, chunks, &[register])[0]);
        Ok(Some(Held::Vector(result)))
    }

    fn call_on_whole(&mut self, routine: Routine, args: &[Value], ty: Type) -> Supported<Option<Held>> {
        let (stub, args) = self.stub_for(routine, args)?;
        let mut passed = Lanes::new();
        for &arg in args {
            match self.type_of(arg) {
                Type::I8 | Type::I16 | Type::I32 | Type::I64 | Type::PTR => {
                    let lane = self.lane_type(self.type_of(arg))?;
                    let value = self.scalar(arg)?;
                    passed.push(self.extend(value, lane, POINTER, false));
                }
                vector if let Some(register) = self.full_register(vector) => {
                    passed.extend(self.vector(arg, register)?.chunks);
                }
                _ => return Ok(None),
            }
        }
        Ok(Some(match ty {
            Type::VOID => Held::Lanes(self.call_stub(stub, &passed, &[])),
            Type::I32 => Held::Lanes(self.call_stub(stub, &passed, &[types::I32])),
            Type::I64 => Held::Lanes(self.call_stub(stub, &passed, &[types::I64])),
            _ if let Some(register) = self.full_register(ty)
                && let Some(results) = [register; 2].get(..self.chunk_count(ty, register)) =>
            {
                let chunks = self.call_stub(stub, &passed, results);
                Held::Vector(Vector { register, chunks })
            }
            _ => return Ok(None),
        }))
    }
}
