//! Calls of every kind, and exceptions.

use super::FunctionBuilder;
use super::prototype::AttributeLists;
use crate::ir::{
    Attribute, Block, Flags, Global, Intrinsic, Op, Signature, SignatureData, TailKind, Type, Value, verify,
};

#[derive(Clone, Copy, Debug)]
enum Callee {
    Direct(Global),
    Indirect(Signature, Value),
}

/// Whom a call calls, and all that is said at the call itself; see [`FunctionBuilder::call_with`].
#[derive(Clone, Debug)]
#[must_use]
pub struct CallSite {
    callee: Callee,
    attributes: AttributeLists,
    tail: TailKind,
    unwind: Option<Block>,
    bundles: Vec<(String, Vec<Value>)>,
}

impl From<Global> for CallSite {
    fn from(function: Global) -> Self {
        Self::direct(function)
    }
}

impl CallSite {
    fn new(callee: Callee) -> Self {
        Self {
            callee,
            attributes: AttributeLists::default(),
            tail: TailKind::None,
            unwind: None,
            bundles: Vec::new(),
        }
    }

    /// A call of a function. It has that function's convention, and the attributes that say how arguments are passed.
    pub fn direct(function: Global) -> Self {
        Self::new(Callee::Direct(function))
    }

    /// A call through a pointer, or of inline assembly. [`Prototype::signature`](super::Prototype::signature) makes the
    /// signature.
    pub fn indirect(signature: Signature, callee: Value) -> Self {
        Self::new(Callee::Indirect(signature, callee))
    }

    /// Adds an attribute of the call.
    pub fn attr(mut self, attribute: impl Into<Attribute>) -> Self {
        self.attributes.whole.push(attribute.into());
        self
    }

    /// Adds an attribute of the result.
    pub fn result_attr(mut self, attribute: impl Into<Attribute>) -> Self {
        self.attributes.result.push(attribute.into());
        self
    }

    /// Adds an attribute of the argument at `position`, from 0.
    pub fn param_attr(mut self, position: usize, attribute: impl Into<Attribute>) -> Self {
        self.attributes.params.push((position, attribute.into()));
        self
    }

    /// Marks the call `tail`, `musttail` or `notail`. [`FunctionBuilder::tail_call`] is the usual way.
    pub fn tail(self, tail: TailKind) -> Self {
        Self { tail, ..self }
    }

    /// Makes the call an `invoke`: an exception goes to this block, which starts with a
    /// [landing pad](FunctionBuilder::landing_pad). `None` leaves it a call.
    pub fn unwind_to(self, block: impl Into<Option<Block>>) -> Self {
        Self {
            unwind: block.into(),
            ..self
        }
    }

    /// Adds an operand bundle, such as `"deopt"`.
    pub fn bundle(mut self, tag: &str, operands: &[Value]) -> Self {
        self.bundles.push((tag.to_owned(), operands.to_vec()));
        self
    }
}

impl FunctionBuilder<'_> {
    /// Calls a function. If that returns `void`, the result must not be used.
    #[track_caller]
    pub fn call(&mut self, callee: Global, args: &[Value]) -> Value {
        self.call_with(CallSite::direct(callee), args)
    }

    /// Calls through a pointer to a function that has this [signature](crate::ir::Context::plain_signature).
    #[track_caller]
    pub fn call_indirect(&mut self, signature: Signature, callee: Value, args: &[Value]) -> Value {
        self.call_with(CallSite::indirect(signature, callee), args)
    }

    /// Calls a function, and goes on in a new block. An exception goes to `unwind`, which starts with a
    /// [landing pad](Self::landing_pad).
    #[track_caller]
    pub fn invoke(&mut self, callee: Global, args: &[Value], unwind: Block) -> Value {
        self.call_with(CallSite::direct(callee).unwind_to(unwind), args)
    }

    /// Ends the block by returning what a call returns, in a way that is sure not to grow the stack.
    ///
    /// The callee must not touch this function's slots. Both must have one convention, and unless that is
    /// [`Tail`](super::Convention::Tail), one type.
    #[track_caller]
    pub fn tail_call(&mut self, site: impl Into<CallSite>, args: &[Value]) {
        let result = self.call_with(site.into().tail(TailKind::MustTail), args);
        if self.func.return_type() == Type::VOID {
            self.ret_void();
        } else {
            self.ret(result);
        }
    }

    /// Makes any call or `invoke`.
    #[track_caller]
    pub fn call_with(&mut self, site: CallSite, args: &[Value]) -> Value {
        let (callee, signature) = match self.site_signature(&site, args.len()) {
            Ok(resolved) => resolved,
            Err(message) => return self.mistake(message, Type::I64),
        };
        let mut operands = [&[callee], args].concat();
        operands.extend(site.bundles.iter().flat_map(|(_, operands)| operands));
        let ret = self.ctx().signature_types(signature).0;
        let Some(unwind) = site.unwind else {
            let op = Op::Call(signature, site.tail);
            return self.emit(&operands, |cursor| cursor.insert(op, Flags::empty(), ret, &operands));
        };
        if site.tail != TailKind::None {
            return self.mistake("a call that unwinds to a block cannot be a tail call", ret);
        }
        let next = self.block("returned");
        let invoke = self.terminate_with(Op::Invoke(signature), ret, &operands, &[next, unwind]);
        self.resume_at(next);
        invoke.map_or_else(|| self.ctx().poison(ret), |invoke| self.hand_out(invoke))
    }

    /// The callee of a call with `count` arguments, and the call's signature.
    fn site_signature(&self, site: &CallSite, count: usize) -> Result<(Value, Signature), String> {
        let ctx = self.ctx();
        let (callee, signature) = match site.callee {
            Callee::Indirect(signature, pointer) => (pointer, signature),
            Callee::Direct(function) if self.module.owns(function) && ctx.symbol(function).as_function().is_some() => {
                (function.into(), ctx.call_signature(ctx.function_signature(function)))
            }
            Callee::Direct(_) => {
                return Err("the callee is not a function of this module; for a pointer, use `call_indirect`".into());
            }
        };
        if site.attributes.is_empty() && site.bundles.is_empty() {
            return Ok((callee, signature));
        }
        let mut data: SignatureData = ctx.signature(signature).clone();
        site.attributes.add_to(ctx, &mut data, count)?;
        data.bundles.extend(
            site.bundles
                .iter()
                .map(|(tag, operands)| (ctx.string(tag), operands.len() as u32)),
        );
        Ok((callee, ctx.intern_signature(data)))
    }

    /// Calls an intrinsic whose result has type `ret`.
    #[track_caller]
    pub fn intrinsic(&mut self, intrinsic: Intrinsic, ret: Type, args: &[Value]) -> Value {
        if !self.check_operands(args) {
            return self.ctx().poison(ret);
        }
        // A declaration of the wrong type would stay in the module, and spoil the calls that are right.
        let params: Vec<Type> = args.iter().map(|&arg| self.type_of(arg)).collect();
        let ty = self.ctx().function_type(ret, &params);
        if let Err(message) = verify::check_intrinsic_type(self.ctx(), intrinsic, ty) {
            return self.mistake(message, ret);
        }
        self.emit(args, |cursor| cursor.intrinsic(intrinsic, ret, args))
    }

    /// The next of a variadic function's further arguments, from a list that `Intrinsic::VaStart` has started.
    #[track_caller]
    pub fn va_arg(&mut self, ty: Type, list: Value) -> Value {
        self.emit(&[list], |cursor| cursor.insert(Op::VaArg, Flags::empty(), ty, &[list]))
    }

    /// Names the routine that the unwinder asks about this function, such as `__gxx_personality_v0`. A function with
    /// landing pads needs one.
    #[track_caller]
    pub fn set_personality(&mut self, personality: Global) {
        if self.check_operands(&[personality.into()])
            && let Some(decl) = self.module.ctx.symbol_mut(self.func.global()).as_function_mut()
        {
            decl.personality = Some(personality.into());
            self.has_set_personality = true;
        }
    }

    /// Starts a block that exceptions are unwound to, and gives `{ ptr exception, i32 selector }`.
    ///
    /// Each clause is the address of a type to catch, null for all types, or a constant array for a filter. With
    /// `cleanup`, every other exception lands here too, and must be [resumed](Self::resume).
    #[track_caller]
    pub fn landing_pad(&mut self, clauses: &[Value], cleanup: bool) -> Value {
        let ty = self.ctx().struct_type(&[Type::PTR, Type::I32]);
        self.emit(clauses, |cursor| {
            cursor.insert(Op::LandingPad { cleanup }, Flags::empty(), ty, clauses)
        })
    }

    /// Whether what a landing pad gave is an exception that its clause `ty` caught.
    #[track_caller]
    pub fn is_caught_by(&mut self, landed: Value, ty: Value) -> Value {
        let selector = self.extract(landed, 1);
        let wanted = self.intrinsic(Intrinsic::EhTypeIdFor, Type::I32, &[ty]);
        self.icmp(crate::ir::IntPredicate::Eq, selector, wanted)
    }

    /// Ends the block by unwinding further, with what a landing pad gave.
    #[track_caller]
    pub fn resume(&mut self, landed: Value) {
        self.terminate(Op::Resume, &[landed], &[]);
    }
}
