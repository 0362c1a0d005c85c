//! The instructions on both sides of a call. An aggregate is cut into pieces, and joined again, through a stack slot,
//! which the optimiser removes.

use super::passing::{Passed, Passing, Piece};
use super::{CFunction, CType};
use crate::ir::builder::{CallSite, FunctionBuilder};
use crate::ir::{Align, Block, CastOp, Intrinsic, Type, Value};

impl CFunction {
    /// Calls a function that has this signature: a [`Global`](crate::ir::Global), or a pointer. An aggregate argument is
    /// its address, or a value that is laid out as it is. For an aggregate result, this gives the address of a new slot.
    #[track_caller]
    pub fn call(&self, b: &mut FunctionBuilder<'_>, callee: impl Into<Value>, args: &[Value]) -> Value {
        self.invoke(b, callee, args, None)
    }

    /// As [`Self::call`], with the block that an exception goes to.
    #[track_caller]
    pub fn invoke(
        &self,
        b: &mut FunctionBuilder<'_>,
        callee: impl Into<Value>,
        args: &[Value],
        unwind: impl Into<Option<Block>>,
    ) -> Value {
        let callee = callee.into();
        let site = match self.call_site(b, callee, args) {
            Ok(site) => site,
            Err(message) => {
                b.report(message);
                return b.ctx().poison(self.result.ty.value_type(b.ctx()));
            }
        };
        let mut lowered = Vec::new();
        if self.result.passing == Passing::Reference {
            lowered.push(self.result.ty.slot(b));
        }
        for (param, &arg) in self.params.iter().zip(args) {
            lowered.extend(send(b, param, arg));
        }
        let returned = b.call_with(site.unwind_to(unwind), &lowered);
        match &self.result.passing {
            Passing::Reference => lowered[0],
            Passing::Pieces { pieces, .. } if pieces.len() > 1 => {
                let mut values = Vec::new();
                for index in 0..pieces.len() {
                    values.push(b.extract(returned, index as u32));
                }
                receive(b, &self.result, &values)
            }
            _ if self.result.ty == CType::Void => returned,
            _ => receive(b, &self.result, &[returned]),
        }
    }

    #[track_caller]
    fn call_site(&self, b: &mut FunctionBuilder<'_>, callee: Value, args: &[Value]) -> Result<CallSite, String> {
        if args.len() != self.params.len() {
            return Err(format!(
                "the C function takes {} arguments, not {}",
                self.params.len(),
                args.len()
            ));
        }
        if b.check_operands(&[callee]) && b.check_operands(args) {
            for (position, (param, &arg)) in self.params.iter().zip(args).enumerate() {
                check_value(b, &param.ty, arg).map_err(|why| format!("argument {} {why}", position + 1))?;
            }
        }
        let ctx = b.ctx();
        let signature = self.prototype(ctx).signature(ctx).map_err(|error| error.to_string())?;
        let mut site = CallSite::indirect(signature, callee);
        if self.fixed.is_some() {
            // The prototype says nothing of the further arguments.
            for (position, param) in self.ir_params(ctx, &self.params).into_iter().enumerate() {
                for attribute in param.attributes {
                    site = site.param_attr(position, attribute);
                }
            }
        }
        Ok(site)
    }

    /// The arguments of the function that is being written, which was [declared](Self::declare) with this signature.
    /// Call this once, at its start. An aggregate is the address of the function's own copy.
    #[track_caller]
    pub fn params(&self, b: &mut FunctionBuilder<'_>) -> Vec<Value> {
        let fixed = &self.params[..self.fixed.unwrap_or(self.params.len())];
        if !self.check_function(b) {
            return fixed
                .iter()
                .map(|param| b.ctx().poison(param.ty.value_type(b.ctx())))
                .collect();
        }
        let mut next = usize::from(self.result.passing == Passing::Reference);
        let mut params = Vec::new();
        for param in fixed {
            let count = match &param.passing {
                Passing::Nothing => 0,
                Passing::Pieces { pieces, .. } => pieces.len(),
                _ => 1,
            };
            let values: Vec<Value> = (next..next + count).map(|position| b.param(position)).collect();
            params.push(receive(b, param, &values));
            next += count;
        }
        params
    }

    /// Ends the block by returning from the function that is being written. For `void`, use `ret_void`.
    #[track_caller]
    pub fn ret(&self, b: &mut FunctionBuilder<'_>, value: Value) {
        if !self.check_function(b) || !b.check_operands(&[value]) {
            return b.unreachable();
        }
        if let Err(why) = check_value(b, &self.result.ty, value) {
            b.report(format!("the result {why}"));
            return b.unreachable();
        }
        if self.result.passing == Passing::Reference {
            let (to, from) = (b.param(0), in_memory(b, value));
            copy_bytes(b, to, from, self.result.ty.size());
            return b.ret_void();
        }
        match send(b, &self.result, value)[..] {
            [] => b.ret_void(),
            [only] => b.ret(only),
            ref pieces => {
                let mut whole = b.ctx().poison(self.result.passing.result_type(b.ctx()));
                for (index, &piece) in (0..).zip(pieces) {
                    whole = b.insert(whole, piece, index);
                }
                b.ret(whole);
            }
        }
    }

    #[track_caller]
    fn check_function(&self, b: &mut FunctionBuilder<'_>) -> bool {
        let ctx = b.ctx();
        let own = ctx.signature(ctx.function_signature(b.function())).ty;
        let agrees = self
            .prototype(ctx)
            .signature(ctx)
            .is_ok_and(|wanted| ctx.signature(wanted).ty == own);
        if !agrees {
            b.report("this function was not declared with this C signature");
        }
        agrees
    }
}

/// Checks that a front end's value can stand for a C type.
fn check_value(b: &FunctionBuilder<'_>, ty: &CType, value: Value) -> Result<(), String> {
    let ctx = b.ctx();
    let (found, wanted) = (b.type_of(value), ty.value_type(ctx));
    let is_laid_out_alike = ty.is_aggregate() && found.is_aggregate() && ctx.alloc_size(found) == Some(ty.size());
    if found == wanted || is_laid_out_alike {
        return Ok(());
    }
    let wanted = match ty.is_aggregate() {
        true => format!("be an address, or an aggregate of {} bytes", ty.size()),
        false => format!("have type {}", ctx.type_name(wanted)),
    };
    Err(format!("has type {}, but must {wanted}", ctx.type_name(found)))
}

/// The values of the IR that carry a front end's value.
#[track_caller]
fn send(b: &mut FunctionBuilder<'_>, passed: &Passed, value: Value) -> Vec<Value> {
    let ty = &passed.ty;
    let slot = match &passed.passing {
        Passing::Nothing => return Vec::new(),
        // The types differ where an argument for `...` is promoted.
        &Passing::Scalar { ty: carrier, .. } => {
            return vec![match ty.narrow_sign() {
                Some(signed) => b.resize(value, carrier, signed),
                None => b.cast(CastOp::FpExt, value, carrier),
            }];
        }
        Passing::Pieces { pieces, .. } => slot_for_pieces(b, ty, pieces),
        Passing::Stack(align) => b.aligned_slot(b.ctx().array_type(Type::I8, ty.size()), *align),
        Passing::Reference => ty.slot(b),
    };
    let address = in_memory(b, value);
    copy_bytes(b, slot, address, ty.size());
    let Passing::Pieces { pieces, .. } = &passed.passing else {
        return vec![slot];
    };
    let mut values = Vec::new();
    for piece in pieces {
        let address = b.offset_address(slot, piece.offset);
        values.push(b.load(piece.ty, address));
    }
    values
}

/// The front end's value that these values of the IR carry.
#[track_caller]
fn receive(b: &mut FunctionBuilder<'_>, passed: &Passed, values: &[Value]) -> Value {
    match &passed.passing {
        Passing::Nothing => passed.ty.slot(b),
        Passing::Scalar { .. } | Passing::Stack(_) | Passing::Reference => values[0],
        Passing::Pieces { pieces, .. } => {
            let slot = slot_for_pieces(b, &passed.ty, pieces);
            for (piece, &value) in pieces.iter().zip(values) {
                let address = b.offset_address(slot, piece.offset);
                b.store(value, address);
            }
            slot
        }
    }
}

/// A slot that is large and aligned enough both for an aggregate and for its pieces.
#[track_caller]
fn slot_for_pieces(b: &mut FunctionBuilder<'_>, ty: &CType, pieces: &[Piece]) -> Value {
    let ctx = b.ctx();
    let ends = pieces
        .iter()
        .map(|piece| piece.offset + ctx.alloc_size(piece.ty).unwrap_or(0));
    let size = ends.fold(ty.size(), u64::max);
    let align = pieces
        .iter()
        .map(|piece| ctx.align_of(piece.ty))
        .fold(ty.align(), Align::max);
    b.aligned_slot(ctx.array_type(Type::I8, size), align)
}

/// The address of an aggregate, which is stored first if it is held as a value.
#[track_caller]
fn in_memory(b: &mut FunctionBuilder<'_>, aggregate: Value) -> Value {
    let ty = b.type_of(aggregate);
    if !ty.is_aggregate() {
        return aggregate;
    }
    let slot = b.slot(ty);
    b.store(aggregate, slot);
    slot
}

/// Promises no alignment, since an aggregate may lie within a packed one.
#[track_caller]
fn copy_bytes(b: &mut FunctionBuilder<'_>, to: Value, from: Value, size: u64) {
    let size = b.int(Type::I64, size.into());
    b.intrinsic(Intrinsic::MemCpy, Type::VOID, &[to, from, size, Value::FALSE]);
}
