//! Decodes calls. An intrinsic that is plain arithmetic becomes steps, and not a call.

use std::rc::Rc;

use super::code::{Clause, Landing, Operand, OtherStep, Site, Step};
use super::decoder::{Decoder, lane_of};
use super::error::{Stop, unsupported};
use super::promise::Promise;
use super::word::ARBITRARY;
use crate::ir::eval::{LaneKind, LaneOp, int};
use crate::ir::{
    Align, BinaryOp, Call, Constant, Flags, IntPredicate, Intrinsic, IntrinsicClass, MdKind, MdOperand, ModRef, Op,
    TailKind, Type, Value,
};

/// The most types of a `filter` that are read.
const FILTER_BUDGET: u64 = 256;

impl Decoder<'_, '_> {
    pub fn call(&mut self, call: Call<'_>, result: Operand) -> Result<(), Stop> {
        let ctx = self.ctx;
        let op = self.func.op(self.inst);
        let mut callee = self.reg(call.callee)?;
        let mut args = call
            .args
            .iter()
            .map(|&arg| self.operand(arg))
            .collect::<Result<Vec<_>, _>>()?;
        let mut direct = call
            .callee
            .as_global()
            .filter(|&global| ctx.symbol(global).as_function().is_some());
        let declared = call
            .direct_callee()
            .map(|global| ctx.symbol(global))
            .filter(|symbol| !symbol.is_definition());
        let is_inline = match declared {
            Some(symbol) => self.inline_call(symbol.name(), call, &args, &result)?,
            None => false,
        };
        if declared.is_some_and(|symbol| symbol.name() == "llvm.coro.await.suspend.void") && args.len() == 3 {
            // It calls its last argument with the first two.
            callee = args.pop().map_or(callee, |wrapper| wrapper.reg);
            direct = None;
        }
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
            // An `invoke` leaves no place at which to hold its result to an attachment.
            let has_late_promise =
                op.is_terminator() && Promise::of_metadata(ctx, self.func.metadata(self.inst)).is_some();
            if has_late_promise || self.attachment(MdKind::Tbaa).is_some() {
                self.other(OtherStep::Unmodelled);
            }
            let contract = self.program.contract(signature);
            let starts = Site::starts(&args);
            let is_tail = self.program.strict && matches!(op, Op::Call(_, TailKind::Tail | TailKind::MustTail));
            let site = Site {
                callee,
                direct,
                is_tail,
                has_flags: !self.flags().is_empty(),
                ty: call.site.ty,
                args,
                starts,
                result: result.clone(),
                contract,
                scopes: self.scope_claim(),
                landing,
            };
            self.emit(Step::Call(Rc::new(site)));
        }
        if !op.is_terminator() {
            self.enforce_metadata(&result);
        }
        Ok(())
    }

    /// Writes the steps for a declaration that needs no call, if this is one.
    fn inline_call(&mut self, name: &str, call: Call<'_>, args: &[Operand], result: &Operand) -> Result<bool, Stop> {
        if self.masked(name, call, args, result)? || self.matrix(name, call, args, result)? {
            return Ok(true);
        }
        let first = self.lines.len();
        let args = self.promised_arguments(call, args)?;
        if let Some(intrinsic) = call.intrinsic
            && self.intrinsic(intrinsic, call.args, &args, result)?
        {
            return Ok(true);
        }
        let is_inline = self.named_operation(name, &args, result)?;
        if !is_inline {
            self.lines.truncate(first);
        }
        Ok(is_inline)
    }

    /// The arguments as the callee gets them, under the attributes of the call site.
    fn promised_arguments(&mut self, call: Call<'_>, args: &[Operand]) -> Result<Vec<Operand>, Stop> {
        let mut passed = args.to_vec();
        for (arg, &attrs) in passed.iter_mut().zip(&call.site.param_attrs) {
            if let Some(promise) = Promise::of_attributes(self.ctx, attrs)
                && self.program.strict
            {
                let copy = self.temporary(arg.shape.ty)?;
                self.copy(copy.reg, arg.reg, arg.shape.words);
                self.other(OtherStep::Enforce(copy.clone(), promise));
                *arg = copy;
            }
        }
        Ok(passed)
    }

    fn clause(&self, clause: Value) -> Clause {
        let selector = |descriptor: Value| self.program.selector(descriptor.as_global());
        if self.ctx.constant_type(clause).is_ptr() {
            return Clause::Catch(selector(clause));
        }
        let members = (0..FILTER_BUDGET).map_while(|index| self.ctx.constant_member(clause, index));
        Clause::Filter(members.map(selector).collect())
    }

    fn landing(&mut self) -> Result<Landing, Stop> {
        let func = self.func;
        let pad = func
            .first_non_phi(func.succs(func.block_of(self.inst))[1])
            .map(|pad| (pad, func.op(pad)));
        let Some((pad, Op::LandingPad { cleanup })) = pad else {
            return unsupported("an `invoke` with no `landingpad`");
        };
        let clauses = func.operands(pad).iter().map(|&clause| self.clause(clause)).collect();
        let is_exception = |user| func.op(user) == Op::ExtractValue && self.ctx.is_zero(func.operand(user, 1));
        let reads_selector = func
            .users(pad)
            .any(|user| !is_exception(user) && !func.is_dead(self.ctx, user));
        Ok(Landing {
            edge: self.edges()?,
            pad: self.operand(pad)?,
            cleanup,
            reads_selector,
            clauses,
        })
    }

    /// Sets `result` to a number that another correct run may not agree with.
    fn arbitrary(&mut self, result: &Operand, number: i128) -> Result<(), Stop> {
        let constant = self.operand(self.ctx.int(result.shape.ty, number))?;
        let marked = self.temporary(result.shape.ty)?;
        self.template.copy_within(constant.words(), marked.reg as usize);
        self.template[marked.words()]
            .iter_mut()
            .for_each(|word| word.marks |= ARBITRARY);
        self.copy(result.reg, marked.reg, result.shape.words);
        Ok(())
    }

    fn intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        values: &[Value],
        args: &[Operand],
        result: &Operand,
    ) -> Result<bool, Stop> {
        use Intrinsic::*;
        let to = result.reg;
        let words = result.shape.words;
        match (intrinsic, args) {
            _ if let Some((op, promise)) = int::checked_operation(intrinsic) => {
                let [wrapped, overflows] = self.halves(result)?;
                self.lane_wise(LaneKind::Binary(op), Flags::empty(), &wrapped, args)?;
                self.lane_wise(LaneKind::Overflows(op), promise, &overflows, args)?;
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
            (NoAliasScopeDecl, [_]) => {
                if let Some(Constant::Metadata(MdOperand::Node(list))) = self.ctx.constant(values[0])
                    && let Some(scope) = self.ctx.md(list).operand(0).as_node()
                {
                    self.other(OtherStep::DeclareScope(scope));
                }
            }
            (VaStart, [list]) => self.other(OtherStep::StartArguments { list: list.reg }),
            (Prefetch | VaEnd, _) => {}
            (PtrMask | ThreadLocalAddress | ObjectSize, _) => return Ok(false),
            _ if intrinsic.class() == IntrinsicClass::Arithmetic => {
                self.lane_wise(LaneKind::Intrinsic(intrinsic), self.flags(), result, args)?
            }
            _ => return Ok(intrinsic.is_marker()),
        }
        Ok(true)
    }

    /// The reductions of vectors, and the SWPP machine's instructions, which are known by their names.
    fn named_operation(&mut self, name: &str, args: &[Operand], result: &Operand) -> Result<bool, Stop> {
        let ty = result.shape.ty;
        let none = Flags::empty();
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
        let ty = result.shape.ty;
        let total = lane_of(result, 0);
        let mut lanes = args
            .iter()
            .flat_map(|arg| (0..arg.shape.lanes.len()).map(move |lane| lane_of(arg, lane)));
        let is_uniform = args.iter().all(|arg| self.ctx.scalar_type(arg.shape.ty) == ty);
        if !is_uniform {
            return Ok(false);
        }
        let Some(op) = LaneOp::new(self.ctx, kind, self.flags(), ty, ty) else {
            return Ok(false);
        };
        let Some(first) = lanes.next() else { return Ok(false) };
        self.copy(total.reg, first.reg, total.words);
        for lane in lanes {
            self.scalar(op, total.reg, [total, lane].into_iter().collect());
        }
        Ok(true)
    }
}
