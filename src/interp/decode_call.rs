//! Decodes calls and atomic updates. An intrinsic that is plain arithmetic becomes steps, and not a call.

use std::rc::Rc;

use super::code::{Landing, Operand, OtherStep, Reg, Site, Step};
use super::decode::{Decoder, lane_of};
use super::error::{Stop, unsupported};
use super::promise::Promise;
use super::word::ARBITRARY;
use crate::ir::eval::{LaneKind, LaneOp, int};
use crate::ir::{
    Access, Align, BinaryOp, Call, Flags, IntPredicate, Intrinsic, ModRef, Op, RmwOp, TailKind, Type, Value,
};

impl Site {
    pub fn starts(args: &[Operand]) -> Vec<usize> {
        args.iter()
            .scan(0, |next, arg| {
                Some(std::mem::replace(next, *next + arg.shape.words as usize))
            })
            .collect()
    }
}

impl Decoder<'_, '_> {
    pub fn call(&mut self, call: Call<'_>, result: Operand) -> Result<(), Stop> {
        let (ctx, op) = (self.ctx, self.func.op(self.inst));
        let callee = self.reg(call.callee)?;
        let args = call
            .args
            .iter()
            .map(|&arg| self.operand(arg))
            .collect::<Result<Vec<_>, _>>()?;
        let direct = call
            .callee
            .as_global()
            .filter(|&global| ctx.symbol(global).as_function().is_some());
        let declared = call
            .direct_callee()
            .map(|global| ctx.symbol(global))
            .filter(|symbol| !symbol.is_definition());
        let is_inline = match (call.intrinsic, declared) {
            (Some(intrinsic), _) => self.intrinsic(intrinsic, call.args, &args, &result)?,
            (_, Some(symbol)) => self.named_operation(symbol.name(), &args, &result)?,
            _ => false,
        };
        let signature = op.signature().filter(|_| !matches!(op, Op::CallBr(_)));
        let Some(signature) = signature else {
            return unsupported("`callbr`");
        };
        let landing = if op.is_terminator() {
            Some(self.landing()?)
        } else {
            None
        };
        if is_inline {
            if let Some(promise) = Promise::of_attributes(ctx, call.site.ret_attrs).filter(|_| self.program.strict) {
                self.other(OtherStep::Enforce(result.clone(), promise));
            }
            if let Some(Landing { edge, .. }) = landing {
                self.emit(Step::Jump { edge });
            }
        } else {
            self.watch(0, Type::VOID, true, false);
            let (contract, starts) = (self.program.contract(signature), Site::starts(&args));
            let is_tail = self.program.strict && matches!(op, Op::Call(_, TailKind::Tail | TailKind::MustTail));
            let site = Site {
                callee,
                direct,
                is_tail,
                ty: call.site.ty,
                args,
                starts,
                result: result.clone(),
                contract,
                landing,
            };
            self.emit(Step::Call(Rc::new(site)));
        }
        if !op.is_terminator() {
            self.enforce_metadata(&result);
        }
        Ok(())
    }

    fn landing(&mut self) -> Result<Landing, Stop> {
        let func = self.func;
        let pad = func
            .first_non_phi(func.succs(func.block_of(self.inst))[1])
            .map(|pad| (pad, func.op(pad)));
        let Some((pad, Op::LandingPad { cleanup })) = pad else {
            return unsupported("an `invoke` with no `landingpad`");
        };
        let clause = |&clause: &Value| {
            self.ctx
                .constant_type(clause)
                .is_ptr()
                .then(|| self.program.selector(clause.as_global()))
        };
        let clauses = func.operands(pad).iter().map(clause).collect();
        Ok(Landing {
            edge: self.edges()?,
            pad: self.operand(pad)?,
            cleanup,
            clauses,
        })
    }

    /// Sets `result` to a number that another correct run may not agree with.
    fn arbitrary(&mut self, result: &Operand, number: i128) -> Result<(), Stop> {
        let (constant, marked) = (
            self.operand(self.ctx.int(result.shape.ty, number))?,
            self.temporary(result.shape.ty)?,
        );
        self.template.copy_within(constant.words(), marked.reg as usize);
        self.template[marked.words()]
            .iter_mut()
            .for_each(|word| word.marks |= ARBITRARY);
        self.copy(result.reg, marked.reg, result.shape.words);
        Ok(())
    }

    /// The first and second members of a pair of these types.
    fn halves(&mut self, pair: &Operand) -> Result<[Operand; 2], Stop> {
        let [first, second] = [0, 1].map(|index| {
            self.program
                .shape(self.ctx.member_type(pair.shape.ty, index).unwrap_or(Type::VOID))
        });
        let (first, second) = (first?, second?);
        Ok([
            Operand {
                reg: pair.reg,
                shape: first.clone(),
            },
            Operand {
                reg: pair.reg + first.words,
                shape: second,
            },
        ])
    }

    fn intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        values: &[Value],
        args: &[Operand],
        result: &Operand,
    ) -> Result<bool, Stop> {
        use Intrinsic::*;
        let (to, words) = (result.reg, result.shape.words);
        match (intrinsic, args) {
            _ if let Some((op, promise)) = int::checked_operation(intrinsic) => {
                let [wrapped, overflows] = self.halves(result)?;
                self.lane_wise(LaneKind::Binary(op), Flags::empty(), &wrapped, args)?;
                self.lane_wise(LaneKind::Overflows(op), promise, &overflows, args)?;
            }
            _ if intrinsic <= IsFpClass => {
                self.lane_wise(LaneKind::Intrinsic(intrinsic), self.flags(), result, args)?
            }
            (Expect | ExpectWithProbability | ThreadLocalAddress, [value, ..]) if value.shape.words == words => {
                self.copy(to, value.reg, words);
            }
            (PtrMask, [pointer, mask]) if words == 1 => self.other(OtherStep::MaskPointer {
                to,
                pointer: pointer.reg,
                mask: mask.reg,
            }),
            (IsConstant, _) if result.shape.ty.is_int() => self.arbitrary(result, 0)?,
            (ObjectSize, [_, _, ..]) if result.shape.ty.is_int() => {
                self.arbitrary(result, -i128::from(values[1] == Value::FALSE))?
            }
            (EhTypeIdFor, [_]) if result.shape.ty.is_int() => {
                let selector = self.reg(
                    self.ctx
                        .int(result.shape.ty, self.program.selector(values[0].as_global()).into()),
                )?;
                self.copy(to, selector, words);
            }
            (LifetimeStart | LifetimeEnd, [.., slot]) => self.emit(Step::Lifetime {
                slot: slot.reg,
                ends: intrinsic == LifetimeEnd,
            }),
            (Assume, [condition]) if self.program.strict => {
                self.other(OtherStep::Require(condition.reg, "an assumption"))
            }
            (VaStart, [list]) => self.other(OtherStep::StartArguments { list: list.reg }),
            (Prefetch | VaEnd, _) => {}
            _ => return Ok(intrinsic.is_marker()),
        }
        Ok(true)
    }

    /// The reductions of vectors, and the SWPP machine's instructions, which are known by their names.
    fn named_operation(&mut self, name: &str, args: &[Operand], result: &Operand) -> Result<bool, Stop> {
        let (ty, none) = (result.shape.ty, Flags::empty());
        if let Some(kind) = LaneKind::of_reduction(name) {
            return self.reduce(kind, args, result);
        }
        let Some((stem, width)) = name.rsplit_once("_i") else {
            return Ok(false);
        };
        let is_named = |ty: Type| ty.int_width().is_some() && ty.int_width() == width.parse().ok();
        let is_uniform = args.iter().all(|arg| is_named(arg.shape.ty));
        match (stem, args) {
            ("aload", [address]) if is_named(ty) && address.shape.ty.is_ptr() => {
                self.transfer(result, address.reg, Align::ONE, ModRef::READ)?;
            }
            ("incr" | "decr", [value]) if is_named(ty) && is_uniform => {
                let step = self.operand(self.ctx.int(ty, if stem == "incr" { 1 } else { -1 }))?;
                self.lane_wise(LaneKind::Binary(BinaryOp::Add), none, result, &[value.clone(), step])?;
            }
            ("int_sum", _) if is_named(ty) && is_uniform => {
                return self.reduce(LaneKind::Binary(BinaryOp::Add), args, result);
            }
            ("assert_eq", [_, _]) if is_uniform => {
                let equal = self.temporary(Type::I1)?;
                self.lane_wise(LaneKind::ICmp(IntPredicate::Eq), none, &equal, args)?;
                self.other(OtherStep::Require(equal.reg, "an assertion"));
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// Combines every lane of every argument, from the first to the last.
    fn reduce(&mut self, kind: LaneKind, args: &[Operand], result: &Operand) -> Result<bool, Stop> {
        let (ty, total) = (result.shape.ty, lane_of(result, 0));
        let mut lanes = args
            .iter()
            .flat_map(|arg| (0..arg.shape.lanes.len()).map(move |lane| lane_of(arg, lane)));
        let is_uniform = args.iter().all(|arg| self.ctx.scalar_type(arg.shape.ty) == ty);
        let (Some(op), Some(first), true) = (
            LaneOp::new(self.ctx, kind, self.flags(), ty, ty),
            lanes.next(),
            is_uniform,
        ) else {
            return Ok(false);
        };
        self.copy(total.0, first.0, total.1);
        lanes.for_each(|lane| self.scalar(op, total.0, [total, lane].into_iter().collect()));
        Ok(true)
    }

    /// There is one thread, so an atomic update is a load and a store.
    pub fn atomic(
        &mut self,
        op: Op,
        access: Access,
        address: Reg,
        operands: &[Operand],
        result: &Operand,
    ) -> Result<(), Stop> {
        let (value, none) = (&operands[0], Flags::empty());
        let (old, new) = (
            Operand {
                reg: result.reg,
                shape: value.shape.clone(),
            },
            self.temporary(value.shape.ty)?,
        );
        let pair = [old.clone(), value.clone()];
        self.watch(address, value.shape.ty, true, access.volatile);
        self.transfer(&old, address, access.align, ModRef::READ)?;
        match (op, operands) {
            (Op::AtomicRmw(RmwOp::Xchg, _), _) => self.copy(new.reg, value.reg, value.shape.words),
            (Op::AtomicRmw(RmwOp::Nand, _), _) => {
                let ones = self.operand(self.ctx.int(value.shape.ty, -1))?;
                self.lane_wise(LaneKind::Binary(BinaryOp::And), none, &new, &pair)?;
                self.lane_wise(LaneKind::Binary(BinaryOp::Xor), none, &new, &[new.clone(), ones])?;
            }
            (Op::AtomicRmw(update, _), _) => {
                let kind = LaneKind::Intrinsic;
                let kind = match update {
                    _ if let Some(op) = BinaryOp::from_keyword(update.keyword()) => LaneKind::Binary(op),
                    RmwOp::Max => kind(Intrinsic::SMax),
                    RmwOp::Min => kind(Intrinsic::SMin),
                    RmwOp::UMax => kind(Intrinsic::UMax),
                    RmwOp::UMin => kind(Intrinsic::UMin),
                    RmwOp::FMax => kind(Intrinsic::MaxNum),
                    RmwOp::FMin => kind(Intrinsic::MinNum),
                    RmwOp::FMaximum => kind(Intrinsic::Maximum),
                    RmwOp::FMinimum => kind(Intrinsic::Minimum),
                    RmwOp::USubSat => kind(Intrinsic::USubSat),
                    _ => return unsupported(format_args!("`atomicrmw {update}`")),
                };
                self.lane_wise(kind, none, &new, &pair)?;
            }
            (_, [_, replacement]) => {
                let [_, success] = self.halves(result)?;
                self.lane_wise(LaneKind::ICmp(IntPredicate::Eq), none, &success, &pair)?;
                self.select(&new, &success, replacement.reg, old.reg);
            }
            _ => return unsupported("this instruction"),
        }
        self.transfer(&new, address, access.align, ModRef::WRITE)
    }
}
