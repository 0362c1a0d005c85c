//! Calls: finding the callee, passing the arguments under their promises, and running frames until none is left.

use std::rc::Rc;

use smallvec::SmallVec;

use super::code::{Callee, Code, Implementation, Operand, Site};
use super::decode::decode;
use super::error::{RunError, Stop, undefined, unsupported};
use super::execute::Pause;
use super::frame::Activation;
use super::host::{ExternalCall, Witness};
use super::libc;
use super::loans::{Fence, Terms};
use super::machine::Machine;
use super::object::Origin;
use super::word::{Byte, Word};
use crate::ir::{Global, MemoryEffects, ModRef, Type, TypeData};

impl Machine<'_> {
    /// Calls a function with the words of all its arguments, and gives the words of its result.
    pub fn call(&mut self, function: Global, words: &[Word], witness: &mut dyn Witness) -> Result<Vec<Word>, RunError> {
        self.words.clear();
        self.words.extend_from_slice(words);
        let result = self.outermost_site(function).and_then(|site| self.run(site, witness));
        let result = result.map_err(|stop| self.explain(stop));
        while self.pop_frame().is_some() {}
        result
    }

    fn outermost_site(&mut self, function: Global) -> Result<Rc<Site>, Stop> {
        let ctx = self.program.ctx;
        let signature = ctx.function_signature(function);
        let (ret, params, _) = ctx.signature_types(signature);
        let mut operand = |ty: Type| self.program.shape(ty).map(|shape| Operand { reg: 0, shape });
        let result = operand(ret)?;
        let args = params.iter().map(|&ty| operand(ty)).collect::<Result<Vec<_>, _>>()?;
        Ok(Rc::new(Site {
            callee: 0,
            direct: Some(function),
            is_tail: false,
            has_flags: false,
            ty: ctx.signature(signature).ty,
            starts: Site::starts(&args),
            args,
            result,
            contract: self.program.contract(ctx.plain_signature(ret, params)),
            scopes: None,
            landing: None,
        }))
    }

    fn run(&mut self, outermost: Rc<Site>, witness: &mut dyn Witness) -> Result<Vec<Word>, Stop> {
        let ctx = self.program.ctx;
        let mut outcome = self.begin(outermost, Word::default(), witness);
        loop {
            match outcome {
                Err(Stop::Unwind) => self.unwind()?,
                other => other?,
            }
            let Some(frame) = self.frames.last_mut() else {
                return Ok(self.words.clone());
            };
            let pause = match self.program.platform {
                Some(_) => self.state.run_frame::<true>(ctx, frame)?,
                None => self.state.run_frame::<false>(ctx, frame)?,
            };
            self.words.clear();
            outcome = match pause {
                Pause::Call(site) => {
                    for arg in &site.args {
                        self.words.extend_from_slice(&frame.regs[arg.words()]);
                    }
                    let callee = frame.regs[site.callee as usize];
                    self.state.counts.calls += 1;
                    self.begin(site, callee, witness)
                }
                Pause::Return { from, words } => {
                    self.words
                        .extend_from_slice(&frame.regs[from as usize..][..words as usize]);
                    self.leave()
                }
                Pause::Resume(exception) => {
                    self.state.exceptions.in_flight = exception;
                    self.abandon().and(Err(Stop::Unwind))
                }
                Pause::Watch(watch) => {
                    witness.watch(&mut self.state.memory, watch, frame.regs[watch.address as usize])?;
                    frame.pc += 1;
                    Ok(())
                }
            };
        }
    }

    /// What a call to a function leads to. Its body is decoded the first time.
    #[inline]
    fn callee(&mut self, global: Global) -> Result<Rc<Callee>, Stop> {
        let index = global.as_u32() as usize;
        if let Some(callee) = &self.callees[index] {
            return Ok(callee.clone());
        }
        let ctx = self.program.ctx;
        let implementation = match self.program.module.bodies.get(global) {
            Some(body) => Implementation::Body(Rc::new(decode(&mut self.program, &mut self.state.memory, body)?)),
            None => {
                self.builtins[index] = libc::lookup(ctx, global);
                libc::implementation(ctx, global)
            }
        };
        let signature = ctx.function_signature(global);
        let callee = Rc::new(Callee {
            global: Some(global),
            ty: ctx.signature(signature).ty,
            implementation,
            contract: self.program.contract(signature),
        });
        self.callees[index] = Some(callee.clone());
        Ok(callee)
    }

    /// The function that `pointer` leads to; none for a pointer that a refinement check has made up.
    fn function_at(&mut self, pointer: Word) -> Result<Option<Global>, Stop> {
        let number = self.state.memory.object_of(pointer)?;
        let object = &self.state.memory.objects[number];
        let is_function = |global| self.program.ctx.symbol(global).as_function().is_some();
        match object.origin {
            Origin::Global(global) if object.base == pointer.bits && is_function(global) => Ok(Some(global)),
            Origin::Input(_) | Origin::Foreign(_) => Ok(None),
            _ => undefined("a call through a pointer that is not to a function"),
        }
    }

    fn resolve(&mut self, site: &Site, pointer: Word) -> Result<Rc<Callee>, Stop> {
        let ctx = self.program.ctx;
        let function = match site.direct {
            Some(global) => Some(global),
            None => self.function_at(pointer)?,
        };
        let Some(global) = function else {
            return Ok(Rc::new(Callee {
                global: None,
                ty: site.ty,
                implementation: Implementation::Declared,
                contract: self.program.contract(ctx.plain_signature(Type::VOID, &[])),
            }));
        };
        let callee = self.callee(global)?;
        // C's calls without a prototype differ from their callee in harmless ways.
        if callee.ty != site.ty
            && let TypeData::Function { ret, params, .. } = ctx.type_data(callee.ty)
        {
            let takes_them =
                params.len() <= site.args.len() && params.iter().zip(&site.args).all(|(&ty, arg)| ty == arg.shape.ty);
            if !takes_them || ![ret, Type::VOID].contains(&site.result.shape.ty) {
                let name = ctx.symbol(global).name();
                return undefined(format_args!("a call to @{name} with the wrong type"));
            }
        }
        Ok(callee)
    }

    /// Starts a call whose arguments are in `self.words`. One to a declaration also ends here.
    fn begin(&mut self, site: Rc<Site>, pointer: Word, witness: &mut dyn Witness) -> Result<(), Stop> {
        if self.state.counts.instructions > self.state.fuel {
            return Err(Stop::OutOfFuel);
        }
        let callee = self.resolve(&site, pointer)?;
        let code = match &callee.implementation {
            Implementation::Body(code) => Some(code.clone()),
            Implementation::Declared => None,
            Implementation::SetJump => return self.set_jump(&site),
            Implementation::LongJump => return self.long_jump(&site),
            &Implementation::Coroutine(op) => return self.coroutine_op(op, site, callee),
        };
        if let Some(claim) = &site.scopes {
            self.state.memory.scopes.begin_call(self.frames.len(), claim.clone());
        }
        let mut activation = Activation::new(&self.state, site, callee);
        let passed = self.pass_arguments(&mut activation, code.is_some());
        let outcome = match code {
            Some(code) => match passed.and_then(|()| self.prepare_frame(&activation, &code)) {
                Ok(varargs) => {
                    self.enter(activation, code, varargs);
                    return Ok(());
                }
                Err(stop) => Err(stop),
            },
            None => passed.and_then(|()| self.call_external(&activation, pointer, witness)),
        };
        self.end_call(&activation);
        match outcome {
            Ok(()) => self.deliver(&activation.site),
            Err(Stop::Unwind) => activation.check_unwinding().and(Err(Stop::Unwind)),
            Err(stop) if activation.will_return() => Err(stop.within_call_that_returns()),
            Err(stop) => Err(stop),
        }
    }

    fn pass_arguments(&mut self, activation: &mut Activation, has_body: bool) -> Result<(), Stop> {
        let first_local = self.state.memory.next_address;
        self.enforce_argument_promises(activation, has_body)?;
        if activation.site.is_tail {
            self.hide_callers_slots(first_local);
        }
        let site = &*activation.site;
        let [at_site, declared] = activation.contracts();
        let effects = at_site.effects & declared.effects;
        let may_free = !at_site.no_free && !declared.no_free;
        if has_body && (effects != MemoryEffects::ANY || !may_free) {
            let memory = &mut self.state.memory;
            let pointers = site
                .args
                .iter()
                .zip(&site.starts)
                .filter(|(arg, _)| arg.shape.ty.is_ptr());
            let arguments = pointers.map(|(_, &start)| memory.find(self.words[start])).collect();
            memory.fences.push(Fence {
                first_local,
                effects,
                may_free,
                arguments,
            });
        }
        if let Some(position) = at_site.returned.or(declared.returned)
            && site.args.get(position).is_some_and(|arg| arg.shape.words == 1)
        {
            activation.returned = Some(self.words[site.starts[position]]);
        }
        Ok(())
    }

    /// Copies `byval` arguments, checks the values, and lends the pointers.
    fn enforce_argument_promises(&mut self, activation: &Activation, has_body: bool) -> Result<(), Stop> {
        let memory = &mut self.state.memory;
        let site = &*activation.site;
        let mut copied = SmallVec::<[usize; 4]>::new();
        for promise in activation.contracts().iter().flat_map(|contract| &contract.arguments) {
            let Some(arg) = site.args.get(promise.position) else {
                continue;
            };
            let words = &mut self.words[site.starts[promise.position]..][..arg.shape.words as usize];
            let is_pointer = arg.shape.ty.is_ptr();
            if let Some(by_value) = promise.by_value
                && is_pointer
                && !copied.contains(&promise.position)
            {
                let copy = memory.allocate(Origin::Stack, by_value.size, by_value.align, Byte::UNDEF)?;
                memory.copy(copy, words[0], by_value.size)?;
                words[0] = copy;
                copied.push(promise.position);
            }
            if let Some(value) = &promise.value {
                value.enforce(memory, &arg.shape, words)?;
            }
            if is_pointer && promise.terms != Terms::NONE && has_body {
                words[0] = memory.loans.lend(&mut memory.objects, words[0], promise.terms);
            }
        }
        Ok(())
    }

    /// A `tail` call may be given pointers to its caller's slots, which lie below `first_local`, but not use them.
    fn hide_callers_slots(&mut self, first_local: u64) {
        let memory = &mut self.state.memory;
        let caller = self.frames.last();
        let Some(&lowest) = caller.and_then(|caller| memory.stack.get(caller.activation.stack as usize)) else {
            return;
        };
        let slots = memory.objects[lowest].base..first_local;
        let terms = Terms {
            allowed: ModRef::empty(),
            ..Terms::NONE
        };
        for word in &mut self.words {
            let object = &memory.objects[word.object()];
            if object.origin == Origin::Stack && slots.contains(&object.base) {
                *word = memory.loans.lend(&mut memory.objects, *word, terms);
            }
        }
    }

    /// Makes the last checks before a body is entered, and gives the block of its variadic arguments.
    fn prepare_frame(&mut self, activation: &Activation, code: &Code) -> Result<Word, Stop> {
        let ctx = self.program.ctx;
        let state = &mut self.state;
        if activation.callee.contract.no_recurse && code.active_calls.get() != 0 {
            return undefined("a `norecurse` function is entered twice");
        }
        let varargs = match ctx.type_data(activation.callee.ty) {
            TypeData::Function {
                params, variadic: true, ..
            } => state
                .list_layout
                .pack(ctx, &mut state.memory, &activation.site, &mut self.words, params.len())?,
            _ => Word::default(),
        };
        state.memory.charge(code.frame_cost())?;
        Ok(varargs)
    }

    fn enter(&mut self, activation: Activation, code: Rc<Code>, varargs: Word) {
        let spare = code.spare_frames.borrow_mut().pop();
        let mut regs = spare.unwrap_or_else(|| code.template.clone());
        regs[1..=code.param_words].copy_from_slice(&self.words[..code.param_words]);
        self.push_frame(activation, code, regs).varargs = varargs;
    }

    /// Asks the user's externals, then the built-in functions, then the witness. Leaves the result in `self.words`.
    fn call_external(&mut self, activation: &Activation, pointer: Word, witness: &mut dyn Witness) -> Result<(), Stop> {
        let site = &*activation.site;
        let global = activation.callee.global;
        let builtin = global.and_then(|global| self.builtins[global.as_u32() as usize]);
        let mut call = ExternalCall {
            program: &self.program,
            global,
            pointer,
            site,
            words: &self.words,
            state: &mut self.state,
        };
        let is_intrinsic = call.name().starts_with("llvm.");
        if !is_intrinsic && let Some(datum) = self.externals.as_mut().and_then(|externals| externals.call(&mut call)) {
            self.words = datum?.to_words(&site.result.shape)?;
        } else if let Some(builtin) = builtin {
            let word = builtin(&mut call)?;
            self.words.clear();
            self.words.extend(site.result.shape.filled_with(word));
        } else if !is_intrinsic && let Some(words) = witness.stand_in(&mut call) {
            self.words = words?;
        } else {
            return unsupported(format_args!("a call to @{}, which has no body", call.name()));
        }
        activation.check_result(&mut self.state.memory, &mut self.words)
    }
}
