//! The `llvm.*` functions.

use cranelift_codegen::ir::{self as clif, InstBuilder, types};
use smallvec::smallvec;

use super::state::{Emitter, Lanes, PLAIN, TRAP};
use crate::ir::eval::{LaneKind, int};
use crate::ir::{BinaryOp, Call, Constant, Flags, Intrinsic, Type, Value};
use crate::native::error::{Supported, unsupported};
use crate::native::machine::Format;
use crate::native::scalar::POINTER;

/// The most frames that `llvm.frameaddress` and `llvm.returnaddress` go up.
const FRAME_DEPTH_BUDGET: u64 = 256;

/// The name of an intrinsic between `llvm.` and the suffixes for its types.
fn stem(name: &str) -> &str {
    let is_type = |part: &str| {
        let digits = part.trim_start_matches(|c: char| c.is_ascii_alphabetic());
        digits.starts_with(|c: char| c.is_ascii_digit())
    };
    let name = name.strip_prefix("llvm.").unwrap_or(name);
    let suffix = name.match_indices('.').find(|&(at, _)| is_type(&name[at + 1..]));
    &name[..suffix.map_or(name.len(), |(at, _)| at)]
}

fn is_lane_wise(intrinsic: Intrinsic) -> bool {
    use Intrinsic::*;
    matches!(
        intrinsic,
        Abs | SMax | SMin | UMax | UMin | SCmp | UCmp | BSwap | BitReverse | CtPop | Ctlz | Cttz | FShl | FShr
    ) || matches!(
        intrinsic,
        SAddSat | UAddSat | SSubSat | USubSat | PtrMask | FpToSiSat | FpToUiSat
    ) || matches!(
        intrinsic,
        FAbs | CopySign | Sqrt | Fma | FMulAdd | MinNum | MaxNum | Minimum | Maximum
    ) || matches!(intrinsic, Floor | Ceil | Trunc | Rint | NearbyInt | Round | RoundEven)
}

impl Emitter<'_> {
    pub fn intrinsic(&mut self, name: &str, call: &Call<'_>, ty: Type) -> Supported<Lanes> {
        use Intrinsic::*;
        let Some(intrinsic) = call.intrinsic else {
            return self.intrinsic_by_name(name, call.args, ty);
        };
        match (intrinsic, call.args) {
            (_, &[left, right]) if let Some((op, promise)) = int::checked_operation(intrinsic) => {
                return self.with_overflow(op, promise == Flags::NSW, left, right);
            }
            _ if is_lane_wise(intrinsic) => return self.lane_wise(LaneKind::Intrinsic(intrinsic), ty, call.args),
            _ if intrinsic.is_memory_transfer_or_set() => self.transfer(intrinsic, call)?,
            (IsFpClass, &[value, classes]) => {
                let lane = self.lane_type(self.type_of(value))?;
                let classes = self.ctx.as_u64(classes).unwrap_or(0);
                let lanes = self.lanes(value)?.into_iter();
                return Ok(lanes.map(|value| self.is_in_class(lane, value, classes)).collect());
            }
            (Expect | ExpectWithProbability | ThreadLocalAddress, &[value, ..]) => return self.lanes(value),
            (ObjectSize, &[_, Value::FALSE, ..]) if ty.is_int() => return self.lanes(self.ctx.int(ty, -1)),
            (Trap | UbsanTrap, _) => {
                self.out.ins().trap(TRAP);
                self.continue_unreachably();
            }
            (DebugTrap, _) => {
                self.out.ins().debugtrap();
            }
            (StackSave, _) => return Ok(smallvec![self.save_stack()]),
            (StackRestore, &[saved]) => {
                let saved = self.scalar(saved)?;
                self.restore_stack(saved);
            }
            (VaStart, &[list]) => {
                let list = self.scalar(list)?;
                self.start_variadic_list(list)?;
            }
            (VaCopy, &[to, from]) => {
                let (to, from) = (self.scalar(to)?, self.scalar(from)?);
                self.copy_variadic_list(to, from)?;
            }
            (EhTypeIdFor, &[exception_type]) => {
                let number = self.exception_type_number(exception_type);
                return Ok(smallvec![self.number(types::I32, number.into())]);
            }
            (IsConstant, &[value])
                if matches!(self.ctx.constant(value), Some(Constant::Int(_) | Constant::Float(..))) =>
            {
                return self.lanes(Value::TRUE);
            }
            (IsConstant | ObjectSize | Prefetch | VaEnd, _) => {}
            _ if intrinsic.is_marker() => {}
            _ => return self.intrinsic_by_name(name, call.args, ty),
        }
        self.zeros(ty)
    }

    fn intrinsic_by_name(&mut self, name: &str, args: &[Value], ty: Type) -> Supported<Lanes> {
        match (stem(name), args) {
            ("ssa.copy" | "arithmetic.fence" | "annotation" | "ptr.annotation", &[value, ..]) => self.lanes(value),
            ("launder.invariant.group" | "strip.invariant.group", &[value]) => self.lanes(value),
            ("var.annotation" | "codeview.annotation" | "fake.use" | "pseudoprobe", _) => Ok(Lanes::new()),
            ("allow.runtime.check" | "allow.ubsan.check" | "experimental.widenable.condition", _) => {
                self.lanes(Value::TRUE)
            }
            ("frameaddress", &[depth]) => Ok(smallvec![self.frame_address(depth)?]),
            ("returnaddress", &[depth]) => {
                let frame = self.frame_address(depth)?;
                Ok(smallvec![self.out.ins().load(POINTER, PLAIN, frame, 8)])
            }
            ("addressofreturnaddress", _) => {
                let frame = self.out.ins().get_frame_pointer(POINTER);
                Ok(smallvec![self.displace(frame, 8)])
            }
            ("get.rounding", _) if self.machine.format == Format::Elf => Ok(smallvec![self.rounding_mode()?]),
            ("set.rounding", &[mode]) if self.machine.format == Format::Elf && self.type_of(mode) == Type::I32 => {
                let mode = self.scalar(mode)?;
                self.set_rounding_mode(mode)?;
                self.zeros(ty)
            }
            ("load.relative", &[table, offset]) => self.load_relative(table, offset),
            ("clear_cache", _) if self.machine.is_x86() => Ok(Lanes::new()),
            ("clear_cache", &[start, end]) => {
                let args = [(Type::PTR, self.scalar(start)?), (Type::PTR, self.scalar(end)?)];
                self.call_typed("__clear_cache", &args, Type::VOID)
            }
            ("vector.reverse", &[vector]) if self.lane_type(ty).is_ok() => {
                Ok(self.lanes(vector)?.into_iter().rev().collect())
            }
            ("experimental.cttz.elts", &[mask, _]) if self.ctx.scalar_type(self.type_of(mask)) == Type::I1 => {
                Ok(smallvec![self.first_true_lane(mask, ty)?])
            }
            ("stepvector", _) => {
                let scalars = self.scalars(ty)?.into_iter().zip(0..);
                let register = self.lane_type(ty)?.register;
                Ok(scalars.map(|(_, index)| self.number(register, index)).collect())
            }
            _ if let Some(kind) = LaneKind::of_reduction(name) => self.reduce(kind, args, ty),
            (stem, _) => match self.math_intrinsic(stem, args, ty)? {
                Some(lanes) => Ok(lanes),
                None => unsupported(format_args!("a call to @{name}")),
            },
        }
    }

    /// All the results, and then whether each wrapped.
    fn with_overflow(&mut self, op: BinaryOp, signed: bool, left: Value, right: Value) -> Supported<Lanes> {
        let lane = self.lane_type(self.type_of(left))?;
        let mut results = Lanes::new();
        let mut overflows = Lanes::new();
        for (left, right) in self.lanes(left)?.into_iter().zip(self.lanes(right)?) {
            let [result, overflow] = self.checked(op, signed, lane, left, right)?;
            results.push(result);
            overflows.push(overflow);
        }
        results.extend(overflows);
        Ok(results)
    }

    /// Combines a start value, if there is one, and the lanes in order.
    fn reduce(&mut self, kind: LaneKind, args: &[Value], ty: Type) -> Supported<Lanes> {
        if let (LaneKind::Binary(op), &[mask], Type::I1) = (kind, args, ty)
            && let Some(truth) = self.reduce_mask(op, mask)
        {
            return Ok(smallvec![truth]);
        }
        let lane = self.lane_type(ty)?;
        let mut lanes = Lanes::new();
        for &arg in args {
            if self.ctx.scalar_type(self.type_of(arg)) != ty {
                return unsupported("a reduction whose result has another type than its lanes");
            }
            lanes.extend(self.lanes(arg)?);
        }
        let Some((&first, rest)) = lanes.split_first() else {
            return unsupported("a reduction of nothing");
        };
        let mut total = first;
        for &next in rest {
            total = self.compute(kind, lane, lane, &[total, next])?;
        }
        Ok(smallvec![total])
    }

    /// The index of the first lane of `mask` that is true, or else the number of its lanes.
    fn first_true_lane(&mut self, mask: Value, ty: Type) -> Supported<clif::Value> {
        let register = self.lane_type(ty)?.register;
        let lanes = self.lanes(mask)?;
        let mut first = self.number(register, lanes.len() as u128);
        for (index, &lane) in lanes.iter().enumerate().rev() {
            let index = self.number(register, index as u128);
            first = self.select(lane, index, first);
        }
        Ok(first)
    }

    fn frame_address(&mut self, depth: Value) -> Supported<clif::Value> {
        let Some(depth) = self.ctx.as_u64(depth).filter(|&depth| depth <= FRAME_DEPTH_BUDGET) else {
            return unsupported("the address of a frame this far up");
        };
        let mut frame = self.out.ins().get_frame_pointer(POINTER);
        for _ in 0..depth {
            frame = self.out.ins().load(POINTER, PLAIN, frame, 0);
        }
        Ok(frame)
    }

    fn load_relative(&mut self, table: Value, offset: Value) -> Supported<Lanes> {
        let offset_type = self.lane_type(self.type_of(offset))?;
        let (table, offset) = (self.scalar(table)?, self.scalar(offset)?);
        let offset = self.extend(offset, offset_type, POINTER, true);
        let entry = self.out.ins().iadd(table, offset);
        let distance = self.out.ins().sload32(PLAIN, entry, 0);
        Ok(smallvec![self.out.ins().iadd(table, distance)])
    }
}
