//! The intrinsics of SSE and AVX that take a few of Cranelift's instructions. Unlike a stub, these spill no register.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{F32X4, F64X2, I8X16, I16X8, I32X4, I64X2};
use cranelift_codegen::ir::{self as clif, InstBuilder};
use smallvec::smallvec;

use super::state::{Emitter, Held, Vector};
use crate::ir::{BinaryOp, FloatPredicate, Type, Value};
use crate::native::error::Supported;
use crate::native::scalar::Scalar;

/// What `cmpps` tests, by the low four bits of its immediate. The next bit says only which NaNs signal.
const PREDICATES: [FloatPredicate; 16] = {
    use FloatPredicate::*;
    [
        Oeq, Olt, Ole, Uno, Une, Uge, Ugt, Ord, Ueq, Ult, Ule, False, One, Oge, Ogt, True,
    ]
};

/// An operation on two chunks.
struct Binary {
    /// The lanes that it sees in its operands.
    register: clif::Type,
    emit: fn(&mut Emitter<'_>, clif::Value, clif::Value) -> clif::Value,
}

impl Binary {
    /// Cranelift has SSSE3's instructions only in a function that asks for them. Elsewhere they are left to stubs.
    fn named(operation: &str, has_ssse3: bool) -> Option<Self> {
        let on = |register, emit| Some(Self { register, emit });
        match operation {
            "packsswb" => on(I16X8, |this, a, b| this.out.ins().snarrow(a, b)),
            "packssdw" => on(I32X4, |this, a, b| this.out.ins().snarrow(a, b)),
            "packuswb" => on(I16X8, |this, a, b| this.out.ins().unarrow(a, b)),
            "packusdw" => on(I32X4, |this, a, b| this.out.ins().unarrow(a, b)),
            "pavg.b" => on(I8X16, |this, a, b| this.out.ins().avg_round(a, b)),
            "pavg.w" => on(I16X8, |this, a, b| this.out.ins().avg_round(a, b)),
            "pmadd.wd" => on(I16X8, |this, a, b| this.sums_of_products(a, b)),
            "pmulh.w" => on(I16X8, |this, a, b| this.high_halves_of_products(a, b, true)),
            "pmulhu.w" => on(I16X8, |this, a, b| this.high_halves_of_products(a, b, false)),
            "min.ps" => on(F32X4, |this, a, b| this.pick_if_less([a, b], a, b)),
            "min.pd" => on(F64X2, |this, a, b| this.pick_if_less([a, b], a, b)),
            "max.ps" => on(F32X4, |this, a, b| this.pick_if_less([b, a], a, b)),
            "max.pd" => on(F64X2, |this, a, b| this.pick_if_less([b, a], a, b)),
            "pshuf.b" if has_ssse3 => on(I8X16, |this, a, b| this.out.ins().x86_pshufb(a, b)),
            "pmul.hr.sw" if has_ssse3 => on(I16X8, |this, a, b| this.out.ins().x86_pmulhrsw(a, b)),
            // Cranelift has the signed operand first.
            "pmadd.ub.sw" if has_ssse3 => on(I8X16, |this, a, b| this.out.ins().x86_pmaddubsw(b, a)),
            _ => None,
        }
    }
}

/// The shift that an operation such as `psrli.d` is.
fn shift_named(operation: &str) -> Option<BinaryOp> {
    match operation.split_once('.')?.0 {
        "psll" | "pslli" => Some(BinaryOp::Shl),
        "psrl" | "psrli" => Some(BinaryOp::LShr),
        "psra" | "psrai" => Some(BinaryOp::AShr),
        _ => None,
    }
}

/// The comparison that an operation such as `ucomilt.sd` is. With a `u` or without, only the signals differ.
fn scalar_comparison_named(operation: &str) -> Option<FloatPredicate> {
    match operation.trim_start_matches('u').split_once('.')?.0 {
        "comieq" => Some(FloatPredicate::Oeq),
        "comineq" => Some(FloatPredicate::Une),
        "comilt" => Some(FloatPredicate::Olt),
        "comile" => Some(FloatPredicate::Ole),
        "comigt" => Some(FloatPredicate::Ogt),
        "comige" => Some(FloatPredicate::Oge),
        _ => None,
    }
}

impl Emitter<'_> {
    /// None for any other operation, and for types that it cannot have.
    pub fn sse_operation(&mut self, operation: &str, args: &[Value], ty: Type) -> Supported<Option<Held>> {
        if ty == Type::I32 {
            let number = self.sse_number(operation, args)?;
            return Ok(number.map(|number| Held::Lanes(smallvec![number])));
        }
        let Some(register) = self.full_register(ty) else {
            return Ok(None);
        };
        let result = match (operation, args) {
            (_, [_, _]) if let Some(binary) = Binary::named(operation, self.has_byte_shuffle) => {
                let operands = self.vectors_as(args, ty, binary.register)?;
                let emit = |this: &mut Self, chunks: &[clif::Value]| (binary.emit)(this, chunks[0], chunks[1]);
                operands.map(|operands| self.map_chunks(&operands, emit))
            }
            (_, &[value, count]) if let Some(op) = shift_named(operation) => {
                self.saturating_shift(op, value, count, ty, register.as_int())?
            }
            ("cmp.ps" | "cmp.pd" | "cmp.ss" | "cmp.sd", &[left, right, code]) => {
                self.compare_by_code(&[left, right], code, ty, register, operation.starts_with("cmp.s"))?
            }
            ("pblendvb" | "blendvps" | "blendvpd" | "blendv.ps" | "blendv.pd", [_, _, _]) => {
                let operands = self.vectors_as(args, ty, register.as_int())?;
                operands.map(|operands| self.map_chunks(&operands, Self::blend_by_signs))
            }
            ("ldu.dq", &[address]) if self.type_of(address) == Type::PTR => {
                let address = self.address_mode(address)?;
                Some(self.load_vector(ty, register, address))
            }
            _ => None,
        };
        Ok(result.map(|result| Held::Vector(self.reinterpret_chunks(result, register))))
    }

    /// The operations that give an `i32`.
    fn sse_number(&mut self, operation: &str, args: &[Value]) -> Supported<Option<clif::Value>> {
        let ty = args.first().map_or(Type::VOID, |&first| self.type_of(first));
        let Some(register) = self.full_register(ty) else {
            return Ok(None);
        };
        let Some(operands) = self.vectors_as(args, ty, register)? else {
            return Ok(None);
        };
        let truth = match (operation, &operands[..]) {
            ("pmovmskb" | "movmsk.ps" | "movmsk.pd", [vector]) => return Ok(Some(self.sign_bits(vector))),
            (_, [left, right])
                if let Some(predicate) = scalar_comparison_named(operation)
                    && register.lane_type().is_float() =>
            {
                let left = self.extract_lane(left, ty, 0);
                let right = self.extract_lane(right, ty, 0);
                self.compare_floats(predicate, left, right)
            }
            (_, [_, _]) if let Some(truth) = self.test_vectors(operation, &operands) => truth,
            _ => return Ok(None),
        };
        Ok(Some(self.resize(truth, Scalar::int(1), Scalar::int(32), false)))
    }

    /// The products of the low four lanes, and of the high four.
    fn wide_products(&mut self, left: clif::Value, right: clif::Value, signed: bool) -> [clif::Value; 2] {
        let [left, right] = [left, right].map(|chunk| {
            let vector = Vector {
                register: I16X8,
                chunks: smallvec![chunk],
            };
            self.widen_lanes(vector, 8, I32X4, signed).chunks
        });
        [0, 1].map(|half| self.out.ins().imul(left[half], right[half]))
    }

    fn sums_of_products(&mut self, left: clif::Value, right: clif::Value) -> clif::Value {
        let [low, high] = self.wide_products(left, right, true);
        self.out.ins().iadd_pairwise(low, high)
    }

    /// The shift is arithmetic for unsigned products too, so that the narrowing never saturates.
    fn high_halves_of_products(&mut self, left: clif::Value, right: clif::Value, signed: bool) -> clif::Value {
        let products = self.wide_products(left, right, signed);
        let [low, high] = products.map(|product| self.shift_right(product, 16, true));
        self.out.ins().snarrow(low, high)
    }

    /// `left < right ? first : second`, which is the one spelling that Cranelift knows for `minps` and `maxps`.
    fn pick_if_less(
        &mut self,
        [left, right]: [clif::Value; 2],
        first: clif::Value,
        second: clif::Value,
    ) -> clif::Value {
        let holds = self.compare_floats(FloatPredicate::Olt, left, right);
        let holds = self.reinterpret(holds, self.register_of(first));
        self.out.ins().bitselect(holds, first, second)
    }

    /// The second operand's lane where the third's is negative, and else the first's.
    fn blend_by_signs(&mut self, chunks: &[clif::Value]) -> clif::Value {
        let zero = self.zero_chunk(self.register_of(chunks[2]));
        let is_negative = self.out.ins().icmp(IntCC::SignedLessThan, chunks[2], zero);
        self.out.ins().bitselect(is_negative, chunks[1], chunks[0])
    }

    /// A count beyond the lanes' width shifts every bit out. It is an `i32`, or the low 64 bits of a vector.
    fn saturating_shift(
        &mut self,
        op: BinaryOp,
        value: Value,
        count: Value,
        ty: Type,
        register: clif::Type,
    ) -> Supported<Option<Vector>> {
        let Some(operands) = self.vectors_as(&[value], ty, register)? else {
            return Ok(None);
        };
        let width = u64::from(register.lane_bits());
        let count_type = self.type_of(count);
        let is_in_range = self.ctx.as_u64(count).is_some_and(|count| count < width);
        let count = if count_type == Type::I32 {
            self.scalar(count)?
        } else if let Some(counts) = self.vectors_as(&[count], count_type, I64X2)? {
            self.out.ins().extractlane(counts[0].chunks[0], 0)
        } else {
            return Ok(None);
        };
        if is_in_range {
            return Ok(Some(self.shift_chunks(op, &operands[0], count)));
        }
        let greatest = self.number(self.register_of(count), (width - 1).into());
        if op == BinaryOp::AShr {
            let count = self.out.ins().umin(count, greatest);
            return Ok(Some(self.shift_chunks(op, &operands[0], count)));
        }
        let shifted = self.shift_chunks(op, &operands[0], count);
        let is_beyond = self.out.ins().icmp(IntCC::UnsignedGreaterThan, count, greatest);
        let zero = self.zero_chunk(register);
        Ok(Some(self.map_chunks(&[shifted], |this, chunks| {
            this.select(is_beyond, zero, chunks[0])
        })))
    }

    /// With `is_scalar` only the first lanes are compared, and the others are those of the first operand.
    fn compare_by_code(
        &mut self,
        args: &[Value],
        code: Value,
        ty: Type,
        register: clif::Type,
        is_scalar: bool,
    ) -> Supported<Option<Vector>> {
        let Some(code) = self.ctx.as_u64(code).filter(|_| register.lane_type().is_float()) else {
            return Ok(None);
        };
        let Some(operands) = self.vectors_as(args, ty, register)? else {
            return Ok(None);
        };
        let predicate = PREDICATES[code as usize % PREDICATES.len()];
        Ok(Some(self.map_chunks(&operands, |this, chunks| {
            let mask = this.compare_floats(predicate, chunks[0], chunks[1]);
            if !is_scalar {
                return mask;
            }
            let mask = this.reinterpret(mask, register);
            let first = this.out.ins().extractlane(mask, 0);
            this.out.ins().insertlane(chunks[0], first, 0)
        })))
    }

    /// `ptestz` asks whether no bit is in both operands, `ptestc` whether none is only in the second, and `ptestnzc`
    /// whether neither is so. The `vtest` forms look only at the signs.
    fn test_vectors(&mut self, operation: &str, operands: &[Vector]) -> Option<clif::Value> {
        let (question, only_signs) = match operation.split('.').next()?.split_once("test")? {
            ("p", question) => (question, false),
            ("v", question) => (question, true),
            _ => return None,
        };
        let any_bit = |this: &mut Self, inverts_first: bool| {
            let bits = this.map_chunks(operands, |this, chunks| match inverts_first {
                true => this.out.ins().band_not(chunks[1], chunks[0]),
                false => this.out.ins().band(chunks[1], chunks[0]),
            });
            if only_signs {
                let signs = this.sign_bits(&bits);
                return this.compare_with(IntCC::NotEqual, signs, 0);
            }
            let bits = this.reinterpret_chunks(bits, I64X2);
            let joined = this.join_chunks(BinaryOp::Or, &bits);
            this.out.ins().vany_true(joined)
        };
        let any = match question {
            "z" => any_bit(self, false),
            "c" => any_bit(self, true),
            "nzc" => {
                let (in_both, only_in_second) = (any_bit(self, false), any_bit(self, true));
                return Some(self.out.ins().band(in_both, only_in_second));
            }
            _ => return None,
        };
        Some(self.out.ins().bxor_imm_u(any, 1))
    }
}
