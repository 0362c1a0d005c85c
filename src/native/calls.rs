//! Arguments, calls and intrinsics.

use cranelift_codegen::ir::{self as clif, AbiParam, InstBuilder, MemFlagsData, types};
use cranelift_codegen::isa::CallConv;
use cranelift_module::{FuncId, FuncOrDataId};
use smallvec::smallvec;

use super::abi::{Abi, POINTER, Scalar, is_x86_64, parts, place_of_last, vector_register};
use super::function::{Lanes, Lowering, TRAP, lane_at};
use super::memory::pieces;
use super::symbols::Onward;
use super::{Lowered, unsupported};
use crate::ir::eval::{LaneKind, int};
use crate::ir::{Access, Call, CastOp, Flags, Intrinsic, Signature, Type, Value};

/// The most bytes that are copied or filled in line.
const INLINE_BUDGET: u64 = 64;
/// The `llvm.*` functions that become calls to the C library's functions of the same names.
const MATH: &[&str] = &[
    "sin", "cos", "tan", "asin", "acos", "atan", "atan2", "sinh", "cosh", "tanh", "exp", "exp2", "exp10", "log",
    "log2", "log10", "pow", "ldexp",
];

impl Lowering<'_, '_> {
    /// Adds the registers in which a value is passed.
    pub fn pass(&mut self, value: Value, registers: &mut Vec<clif::Value>) -> Lowered<()> {
        let lanes = self.lanes(value)?;
        let mut rest = &lanes[..];
        for part in parts(self.ctx, self.type_of(value)) {
            let lanes = rest.split_off(..self.scalars(part)?.len()).unwrap_or_default();
            let Some(register) = vector_register(self.ctx, part) else {
                registers.extend(lanes);
                continue;
            };
            let room = self.scratch(part)?;
            self.store(part, lanes, room, Access::default())?;
            registers.push(self.out.ins().load(register, MemFlagsData::trusted(), room, 0));
        }
        Ok(())
    }

    /// Takes a value off the front of the registers in which it was passed.
    fn receive(&mut self, ty: Type, registers: &mut impl Iterator<Item = clif::Value>) -> Lowered<Lanes> {
        let mut lanes = Lanes::new();
        for part in parts(self.ctx, ty) {
            if let Some(whole) = vector_register(self.ctx, part).and_then(|_| registers.next()) {
                let room = self.scratch(part)?;
                self.out.ins().store(MemFlagsData::trusted(), whole, room, 0);
                lanes.extend(self.load(part, room, Access::default())?);
            } else {
                let scalars = self.scalars(part)?.into_iter().zip(&mut *registers);
                lanes.extend(scalars.map(|(scalar, register)| self.clear_high_bits(register, scalar)));
            }
        }
        Ok(lanes)
    }

    pub fn receive_arguments(&mut self, entry: clif::Block) -> Lowered<()> {
        self.out.append_block_params_for_function_params(entry);
        let (func, mut registers) = (self.func, self.out.block_params(entry).to_vec().into_iter());
        self.args = func
            .params()
            .iter()
            .map(|&ty| self.receive(ty, &mut registers))
            .collect::<Lowered<_>>()?;
        let abi = Abi::new(
            self.ctx,
            self.symbols.output.isa(),
            self.ctx.function_signature(func.global()),
            func.params(),
        )?;
        for (position, size, align) in abi.copies {
            let copy = self.new_slot(size, align).map(|slot| self.slot_address(slot))?;
            let size = self.number(POINTER, size.into());
            self.call_routine("memcpy", &[copy, self.args[position][0], size], POINTER)?;
            self.args[position][0] = copy;
        }
        Ok(())
    }

    /// Calls directly where the callee was declared with this very signature, and through its address elsewhere.
    fn call_function(&mut self, id: FuncId, signature: clif::Signature, args: &[clif::Value]) -> clif::Inst {
        let function = self.function_ref(id);
        if self.symbols.output.declarations().get_function_decl(id).signature == signature {
            return self.out.ins().call(function, args);
        }
        let (address, signature) = (
            self.out.ins().func_addr(POINTER, function),
            self.out.import_signature(signature),
        );
        self.out.ins().call_indirect(signature, address, args)
    }

    pub fn call_routine(&mut self, name: &str, args: &[clif::Value], result: clif::Type) -> Lowered<clif::Value> {
        let mut signature = self.symbols.output.make_signature();
        signature
            .params
            .extend(args.iter().map(|&arg| AbiParam::new(self.register_of(arg))));
        signature.returns.push(AbiParam::new(result));
        let id = self.symbols.routine(name, &signature)?;
        let call = self.call_function(id, signature, args);
        Ok(self.out.inst_results(call)[0])
    }

    pub fn call(&mut self, call: Call<'_>, site: Signature, ty: Type) -> Lowered<Lanes> {
        let ctx = self.ctx;
        let name = call.direct_callee().map_or("", |callee| ctx.symbol(callee).name());
        if let Some(intrinsic) = call.intrinsic {
            return self.intrinsic(intrinsic, call, ty);
        } else if name.starts_with("llvm.") {
            return self.other_intrinsic(name, call.args, ty);
        }
        let (_, fixed, is_variadic) = ctx.signature_types(site);
        // The callee's own attributes say how it takes its arguments, whether or not the site repeats them.
        let signature = call
            .direct_callee()
            .filter(|_| !is_variadic)
            .map_or(site, |callee| ctx.function_signature(callee));
        let (isa, types) = (
            self.symbols.output.isa(),
            call.args.iter().map(|&arg| self.type_of(arg)).collect::<Vec<_>>(),
        );
        let mut signature = Abi::new(ctx, isa, signature, &types)?.signature;
        if types.len() > fixed.len() && signature.call_conv != CallConv::SystemV {
            return unsupported("variadic arguments on this platform");
        }
        let counts_floats =
            is_variadic && is_x86_64(isa) && signature.params.iter().any(|param| !param.value_type.is_int());
        let mut args = Vec::new();
        call.args.iter().try_for_each(|&arg| self.pass(arg, &mut args))?;
        let direct = self.symbols.address(call.callee).filter(|address| address.1 == 0);
        let inst = match direct.map(|(global, _)| self.symbols.declare(global)).transpose()? {
            Some(FuncOrDataId::Func(id)) => {
                let id = if counts_floats {
                    self.symbols.variadic_trampoline(Onward::Function(id))?
                } else {
                    id
                };
                self.call_function(id, signature, &args)
            }
            _ if counts_floats => {
                // The callee ignores one more argument, which tells the trampoline where to go.
                signature.params.push(AbiParam::new(POINTER));
                args.push(self.scalar(call.callee)?);
                let Some(onward) = place_of_last(&signature.params) else {
                    return unsupported("an indirect variadic call with both floats and arguments of over 64 bits");
                };
                let trampoline = self.symbols.variadic_trampoline(onward)?;
                self.call_function(trampoline, signature, &args)
            }
            _ => {
                let (address, signature) = (self.scalar(call.callee)?, self.out.import_signature(signature));
                self.out.ins().call_indirect(signature, address, &args)
            }
        };
        self.receive(ty, &mut self.out.inst_results(inst).to_vec().into_iter())
    }

    fn intrinsic(&mut self, intrinsic: Intrinsic, call: Call<'_>, ty: Type) -> Lowered<Lanes> {
        use Intrinsic::*;
        match (intrinsic, call.args) {
            (_, &[a, b]) if let Some((op, promise)) = int::checked_operation(intrinsic) => {
                let (lane, a, b) = (self.lane_type(self.type_of(a))?, self.lanes(a)?, self.lanes(b)?);
                let pairs = a
                    .iter()
                    .zip(b)
                    .map(|(&a, b)| self.checked(op, promise == Flags::NSW, lane, a, b));
                let pairs = pairs.collect::<Lowered<Vec<_>>>()?;
                return Ok([0, 1]
                    .into_iter()
                    .flat_map(|half| pairs.iter().map(move |pair| pair[half]))
                    .collect());
            }
            _ if intrinsic <= PtrMask => return self.lane_wise(LaneKind::Intrinsic(intrinsic), ty, call.args),
            (Expect | ExpectWithProbability | ThreadLocalAddress, &[value, ..]) => return self.lanes(value),
            (ObjectSize, &[_, Value::FALSE, ..]) if ty.is_int() => return self.lanes(self.ctx.int(ty, -1)),
            (_, &[to, from, size, _]) if intrinsic.is_memory_transfer_or_set() => {
                self.transfer(intrinsic, to, from, size, call.is_volatile())?;
            }
            (Trap | UbsanTrap, _) => {
                self.out.ins().trap(TRAP);
                let beyond = self.out.create_block();
                self.out.switch_to_block(beyond);
            }
            (DebugTrap, _) => _ = self.out.ins().debugtrap(),
            // No slot is made at run time, so there is no stack to save or restore.
            (IsConstant | ObjectSize | Prefetch | StackSave | StackRestore, _) => {}
            _ if intrinsic.is_marker() => {}
            (VaStart | VaEnd | VaCopy, _) => return unsupported("a function that reads variadic arguments"),
            _ => return unsupported(format_args!("`llvm.{intrinsic}`")),
        }
        Ok(self
            .scalars(ty)?
            .iter()
            .map(|scalar| self.number(scalar.register, 0))
            .collect())
    }

    /// An intrinsic that no pass knows by name.
    fn other_intrinsic(&mut self, name: &str, args: &[Value], ty: Type) -> Lowered<Lanes> {
        let refused = || unsupported(format_args!("a call to @{name}"));
        let Some(&first) = args.first().filter(|_| ty.is_scalar() || ty.is_vector()) else {
            return refused();
        };
        let (Ok(from), Ok(to)) = (self.lane_type(self.type_of(first)), self.lane_type(ty)) else {
            return refused();
        };
        let operands = args.iter().map(|&arg| self.lanes(arg)).collect::<Lowered<Vec<_>>>()?;
        if let Some(kind) = LaneKind::of_reduction(name)
            && args.iter().all(|&arg| self.ctx.scalar_type(self.type_of(arg)) == ty)
            && let [start, rest @ ..] = &operands.iter().flatten().copied().collect::<Lanes>()[..]
        {
            let total = rest
                .iter()
                .try_fold(*start, |total, &next| self.compute(kind, to, to, &[total, next]))?;
            return Ok(smallvec![total]);
        }
        let (stem, count) = (name.split('.').nth(1).unwrap_or(""), self.scalars(ty)?.len());
        if !from.register.is_float() || operands.iter().any(|lanes| lanes.is_empty()) {
            return refused();
        }
        let lane = |index| {
            let args: Lanes = operands.iter().map(|lanes| lane_at(lanes, index)).collect();
            self.math(stem, from, to, &args)?
                .map_or_else(|| unsupported(format_args!("a call to @{name}")), Ok)
        };
        (0..count).map(lane).collect()
    }

    /// One lane of the mathematical function `llvm.{stem}` of a float, if it is one that is known.
    fn math(&mut self, stem: &str, from: Scalar, to: Scalar, args: &[clif::Value]) -> Lowered<Option<clif::Value>> {
        let keeps_type = from.register == to.register;
        Ok(Some(match (stem, args) {
            _ if keeps_type && MATH.contains(&stem) => self.call_math(stem, args, to.register)?,
            ("powi", &[base, exponent]) if keeps_type && self.register_of(exponent) == types::I32 => {
                // A `float` cannot hold every exponent, and the last bit decides the sign.
                let base = if from.width == 32 {
                    self.out.ins().fpromote(types::F64, base)
                } else {
                    base
                };
                let exponent = self.out.ins().fcvt_from_sint(types::F64, exponent);
                let power = self.call_math("pow", &[base, exponent], types::F64)?;
                if from.width == 32 {
                    self.out.ins().fdemote(types::F32, power)
                } else {
                    power
                }
            }
            ("lround" | "llround" | "lrint" | "llrint", &[_]) if to.register.is_int() => {
                let rounding = if stem.ends_with("round") {
                    Intrinsic::Round
                } else {
                    Intrinsic::Rint
                };
                let whole = self.compute(LaneKind::Intrinsic(rounding), from, from, args)?;
                self.compute(LaneKind::Cast(CastOp::FpToSi), from, to, &[whole])?
            }
            _ => return Ok(None),
        }))
    }

    /// `memcpy`, `memmove` or `memset`.
    fn transfer(
        &mut self,
        intrinsic: Intrinsic,
        to: Value,
        from: Value,
        size: Value,
        is_volatile: bool,
    ) -> Lowered<()> {
        let (to, from, fills) = (self.scalar(to)?, self.scalar(from)?, intrinsic >= Intrinsic::MemSet);
        if let Some(size) = self
            .ctx
            .as_u64(size)
            .filter(|&size| size <= INLINE_BUDGET && !is_volatile)
        {
            let lanes = pieces(size as u32, 8).map(|(offset, size)| Scalar {
                offset: offset.into(),
                ..Scalar::int(8 * size)
            });
            // All loads come before all stores, since the ranges may overlap.
            let piece = |lane: Scalar| match fills {
                true => {
                    let byte = self.extend(from, Scalar::int(8), lane.register, false);
                    let ones = self.number(lane.register, u128::MAX / 0xff);
                    (lane, self.out.ins().imul(byte, ones))
                }
                false => (lane, self.load_lane(lane, from)),
            };
            lanes
                .map(piece)
                .collect::<Vec<_>>()
                .into_iter()
                .for_each(|(lane, value)| self.store_lane(lane, value, to));
            return Ok(());
        }
        let (narrow, size) = (self.lane_type(self.type_of(size))?, self.scalar(size)?);
        let size = self.extend(size, narrow, POINTER, false);
        let (name, source) = match intrinsic {
            _ if fills => ("memset", self.out.ins().uextend(types::I32, from)),
            Intrinsic::MemMove => ("memmove", from),
            _ => ("memcpy", from),
        };
        self.call_routine(name, &[to, source, size], POINTER).map(drop)
    }
}
