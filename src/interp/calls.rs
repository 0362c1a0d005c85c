//! Calling, returning and unwinding, on a stack of frames that is not the host's.

use std::rc::Rc;

use super::Interpreter;
use super::code::{Code, Operand, Site, Step};
use super::error::{RunError, StackFrame, Stop, undefined, unsupported};
use super::execute::Pause;
use super::host::ExternalCall;
use super::loans::{Fence, Terms};
use super::memory::{Memory, Origin};
use super::program::{Callee, Implementation};
use super::word::{ARBITRARY, Byte, Word};
use crate::ir::eval::Bits;
use crate::ir::{Global, MemoryEffects, ModRef, Type, TypeData};
use crate::text::Names;

/// The most frames that an error shows.
const STACK_TRACE_BUDGET: usize = 32;
/// What a frame costs against the memory limit, in bytes: so much, and so much for each register.
const FRAME_COST: (u64, u64) = (64, 4);

/// A call that has begun, and what to undo when it ends.
pub(super) struct Activation {
    site: Rc<Site>,
    callee: Rc<Callee>,
    stack: u64,
    loans: usize,
    fences: usize,
    /// The argument that is promised to be the result.
    returned: Option<Word>,
}

pub(super) struct Frame {
    pub code: Rc<Code>,
    pub regs: Vec<Word>,
    /// When each register's value arrives; empty if there are no prices.
    pub ready: Vec<u64>,
    pub pc: usize,
    pub varargs: Word,
    activation: Activation,
}

fn frame_cost(code: &Code) -> u64 {
    FRAME_COST.0 + FRAME_COST.1 * code.template.len() as u64
}

impl Interpreter<'_> {
    /// Calls a function with the words of all its arguments, and gives the words of its result.
    pub(super) fn call_words(&mut self, function: Global, words: &[Word]) -> Result<Vec<Word>, RunError> {
        let result = self.outermost_site(function).and_then(|site| {
            self.words.clear();
            self.words.extend_from_slice(words);
            self.run(site)
        });
        let result = result.map_err(|stop| self.explain(stop));
        while let Some(activation) = self.pop_frame() {
            self.end(&activation);
        }
        result
    }

    fn outermost_site(&mut self, function: Global) -> Result<Rc<Site>, Stop> {
        let ctx = self.program.ctx;
        let signature = ctx.function_signature(function);
        let (ret, params, _) = ctx.signature_types(signature);
        let mut operand = |ty: Type| {
            Ok(Operand {
                reg: 0,
                shape: self.program.shape(ty)?,
            })
        };
        let (result, args) = (
            operand(ret)?,
            params.iter().map(|&ty| operand(ty)).collect::<Result<Vec<_>, Stop>>()?,
        );
        let (contract, starts) = (
            self.program.contract(ctx.plain_signature(ret, params)),
            Site::starts(&args),
        );
        let ty = ctx.signature(signature).ty;
        Ok(Rc::new(Site {
            callee: 0,
            direct: Some(function),
            is_tail: false,
            ty,
            args,
            starts,
            result,
            contract,
            landing: None,
        }))
    }

    fn explain(&self, mut stop: Stop) -> RunError {
        let must_return =
            |frame: &Frame| frame.activation.site.contract.will_return || frame.activation.callee.contract.will_return;
        if matches!(stop, Stop::Exit(_) | Stop::Abort) && self.frames.iter().any(must_return) {
            stop = Stop::Undefined("the program ends within a `willreturn` call".into());
        }
        let ctx = self.program.ctx;
        let stack = self.frames.iter().rev().take(STACK_TRACE_BUDGET).filter_map(|frame| {
            let (func, inst) = (
                self.program.module.bodies.get(frame.code.function)?,
                frame.code.lines[frame.pc].inst,
            );
            let location = func.location(inst).and_then(|location| ctx.source_location(location));
            Some(StackFrame {
                function: func.name(ctx).to_owned(),
                instruction: Names::new(ctx, func).inst(inst),
                location,
            })
        });
        RunError {
            stack: if self.quiet { Vec::new() } else { stack.collect() },
            stop,
        }
    }

    fn run(&mut self, outermost: Rc<Site>) -> Result<Vec<Word>, Stop> {
        let ctx = self.program.ctx;
        let mut outcome = self.begin(outermost, Word::default());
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
                    site.args
                        .iter()
                        .for_each(|arg| self.words.extend_from_slice(&frame.regs[arg.words()]));
                    let callee = frame.regs[site.callee as usize];
                    self.state.counts.calls += 1;
                    self.begin(site, callee)
                }
                Pause::Return(from, words) => {
                    self.words
                        .extend_from_slice(&frame.regs[from as usize..][..words as usize]);
                    self.leave()
                }
                Pause::Resume(exception) => {
                    self.state.streams.exception = exception;
                    self.abandon().and(Err(Stop::Unwind))
                }
            };
        }
    }

    fn resolve(&mut self, site: &Site, pointer: Word) -> Result<Rc<Callee>, Stop> {
        let (ctx, memory) = (self.program.ctx, &mut self.state.memory);
        let global = match site.direct {
            Some(global) => global,
            None => match memory.object_of(pointer).map(|number| &memory.objects[number])? {
                object
                    if let Origin::Global(global) = object.origin
                        && object.base == pointer.bits
                        && ctx.symbol(global).as_function().is_some() =>
                {
                    global
                }
                object if matches!(object.origin, Origin::Input(_) | Origin::Foreign(_)) => {
                    let contract = self.program.contract(ctx.plain_signature(Type::VOID, &[]));
                    return Ok(Rc::new(Callee {
                        global: None,
                        ty: site.ty,
                        implementation: Implementation::Declared(None),
                        contract,
                    }));
                }
                _ => return undefined("a call through a pointer that is not to a function"),
            },
        };
        let callee = self.program.callee(memory, global)?;
        // C's calls without a prototype differ from their callee in harmless ways.
        if callee.ty != site.ty
            && let TypeData::Function { ret, params, .. } = ctx.type_data(callee.ty)
        {
            let takes_them =
                params.len() <= site.args.len() && params.iter().zip(&site.args).all(|(&ty, arg)| ty == arg.shape.ty);
            if !takes_them || ![ret, Type::VOID].contains(&site.result.shape.ty) {
                return undefined(format_args!(
                    "a call to @{} with the wrong type",
                    ctx.symbol(global).name()
                ));
            }
        }
        Ok(callee)
    }

    /// Starts a call whose arguments are in `self.words`. One to a declaration also ends here.
    fn begin(&mut self, site: Rc<Site>, pointer: Word) -> Result<(), Stop> {
        if self.state.counts.instructions > self.state.fuel {
            return Err(Stop::OutOfFuel);
        }
        let callee = self.resolve(&site, pointer)?;
        let memory = &self.state.memory;
        let (stack, loans, fences) = (memory.stack_mark(), memory.loans.len(), memory.fences.len());
        let mut activation = Activation {
            site,
            callee,
            stack,
            loans,
            fences,
            returned: None,
        };
        let started = self
            .pass_arguments(&mut activation)
            .and_then(|()| match &activation.callee.implementation {
                Implementation::Body(code) => self
                    .prepare_frame(&activation, code)
                    .map(|varargs| Some((code.clone(), varargs))),
                Implementation::Declared(_) => self.call_external(&activation, pointer).map(|()| None),
            });
        if let Ok(Some((code, varargs))) = started {
            let mut regs = code
                .spare_frames
                .borrow_mut()
                .pop()
                .unwrap_or_else(|| code.template.clone());
            regs[1..=code.param_words].copy_from_slice(&self.words[..code.param_words]);
            let ready = if self.program.platform.is_some() {
                vec![0; regs.len()]
            } else {
                Vec::new()
            };
            code.active_calls.set(code.active_calls.get() + 1);
            self.state.counts.cost += code.entry_cost;
            self.frames.push(Frame {
                code,
                regs,
                ready,
                pc: 0,
                varargs,
                activation,
            });
            return Ok(());
        }
        let finished = started.and_then(|_| Self::check_result(&mut self.state.memory, &activation, &mut self.words));
        self.end(&activation);
        match finished {
            Ok(()) => self.deliver(&activation.site),
            Err(Stop::Unwind) => Self::check_unwinding(&activation).and(Err(Stop::Unwind)),
            Err(stop) => Err(stop),
        }
    }

    fn pass_arguments(&mut self, activation: &mut Activation) -> Result<(), Stop> {
        let (memory, site) = (&mut self.state.memory, &*activation.site);
        let (contracts, first_local) = ([&site.contract, &activation.callee.contract], memory.next_address);
        let has_body = matches!(activation.callee.implementation, Implementation::Body(_));
        let mut is_copied = smallvec::SmallVec::<[usize; 4]>::new();
        for promise in contracts.iter().flat_map(|contract| &contract.arguments) {
            let Some(arg) = site.args.get(promise.position) else {
                continue;
            };
            let words = &mut self.words[site.starts[promise.position]..][..arg.shape.words as usize];
            let is_pointer = arg.shape.ty.is_ptr();
            if let Some((size, align)) = promise
                .copy
                .filter(|_| is_pointer && !is_copied.contains(&promise.position))
            {
                let copy = memory.allocate(Origin::Stack, size, align, Byte::UNDEF)?;
                memory.copy(copy, words[0], size)?;
                words[0] = copy;
                is_copied.push(promise.position);
            }
            if let Some(value) = &promise.value {
                value.enforce(memory, &arg.shape, words)?;
            }
            if is_pointer && promise.terms != Terms::NONE && has_body {
                words[0] = memory.lend(words[0], promise.terms);
            }
        }
        if site.is_tail
            && let Some(&lowest) = self
                .frames
                .last()
                .and_then(|caller| memory.stack.get(caller.activation.stack as usize))
        {
            let slots = memory.objects[lowest].base..first_local;
            for word in &mut self.words {
                let object = &memory.objects[word.object()];
                if object.origin == Origin::Stack && slots.contains(&object.base) {
                    *word = memory.lend(
                        *word,
                        Terms {
                            allowed: ModRef::empty(),
                            ..Terms::NONE
                        },
                    );
                }
            }
        }
        let returned = contracts[0]
            .returned
            .or(contracts[1].returned)
            .filter(|&at| site.args.get(at).is_some_and(|arg| arg.shape.words == 1));
        activation.returned = returned.map(|position| self.words[site.starts[position]]);
        let effects = contracts[0].effects & contracts[1].effects;
        if effects != MemoryEffects::ANY && has_body {
            let pointers = site
                .args
                .iter()
                .zip(&site.starts)
                .filter(|(arg, _)| arg.shape.ty.is_ptr());
            let arguments = pointers.map(|(_, &start)| memory.find(self.words[start])).collect();
            memory.fences.push(Fence {
                first_local,
                effects,
                arguments,
            });
        }
        Ok(())
    }

    /// Makes the last checks before a body is entered, and gives the block of its variadic arguments.
    fn prepare_frame(&mut self, activation: &Activation, code: &Code) -> Result<Word, Stop> {
        let (ctx, state) = (self.program.ctx, &mut self.state);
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
        state.memory.charge(frame_cost(code))?;
        Ok(varargs)
    }

    /// Leaves the result in `self.words`.
    fn call_external(&mut self, activation: &Activation, pointer: Word) -> Result<(), Stop> {
        let (program, site, global) = (&self.program, &*activation.site, activation.callee.global);
        let builtin = if let Implementation::Declared(builtin) = activation.callee.implementation {
            builtin
        } else {
            None
        };
        let mut call = ExternalCall {
            program,
            global,
            pointer,
            site,
            words: &self.words,
            state: &mut self.state,
        };
        let is_intrinsic = call.name().starts_with("llvm.");
        let supplied = self
            .externals
            .as_mut()
            .filter(|_| !is_intrinsic)
            .and_then(|externals| externals.call(&mut call));
        let result = match (supplied, builtin) {
            (Some(datum), _) => datum?.to_words(&site.result.shape)?,
            (_, Some(builtin)) => {
                let (word, widths) = (builtin(&mut call)?, site.result.shape.word_widths());
                self.words.clear();
                self.words.extend(widths.map(|width| Word {
                    bits: word.bits.truncate(width),
                    ..word
                }));
                return Ok(());
            }
            _ if !is_intrinsic && let Some(mut observer) = call.state.observer.take() => {
                let result = observer.call(&mut call);
                self.state.observer = Some(observer);
                result?
            }
            _ => return unsupported(format_args!("a call to @{}, which has no body", call.name())),
        };
        self.words = result;
        Ok(())
    }

    fn check_result(memory: &mut Memory, activation: &Activation, words: &mut [Word]) -> Result<(), Stop> {
        let shape = &activation.site.result.shape;
        for contract in [&activation.callee.contract, &activation.site.contract] {
            if contract.no_return {
                return undefined("a `noreturn` call returns");
            }
            if let Some(promise) = contract.result.as_ref().filter(|_| shape.words != 0) {
                promise.enforce(memory, shape, words)?;
            }
        }
        match (activation.returned, &*words) {
            (Some(argument), [result])
                if argument.is_certain() && result.is_certain() && argument.bits != result.bits =>
            {
                undefined("a call does not return its `returned` argument")
            }
            _ => Ok(()),
        }
    }

    fn check_unwinding(activation: &Activation) -> Result<(), Stop> {
        match activation.site.contract.no_unwind || activation.callee.contract.no_unwind {
            true => undefined("an exception leaves a `nounwind` call"),
            false => Ok(()),
        }
    }

    fn pop_frame(&mut self) -> Option<Activation> {
        let Frame {
            code, regs, activation, ..
        } = self.frames.pop()?;
        self.state.memory.used -= frame_cost(&code);
        code.active_calls.set(code.active_calls.get() - 1);
        code.spare_frames.borrow_mut().push(regs);
        Some(activation)
    }

    fn end(&mut self, activation: &Activation) {
        let memory = &mut self.state.memory;
        memory.end_loans(activation.loans);
        memory.fences.truncate(activation.fences);
        memory.pop_stack(activation.stack);
    }

    /// Returns from the innermost frame with the result in `self.words`.
    fn leave(&mut self) -> Result<(), Stop> {
        if let Some(frame) = self.frames.last() {
            Self::check_result(&mut self.state.memory, &frame.activation, &mut self.words)?;
        }
        let Some(activation) = self.pop_frame() else {
            return Ok(());
        };
        self.end(&activation);
        self.deliver(&activation.site)
    }

    fn deliver(&mut self, site: &Site) -> Result<(), Stop> {
        let Some(frame) = self.frames.last_mut() else {
            return Ok(());
        };
        frame.regs[site.result.words()].copy_from_slice(&self.words[..site.result.shape.words as usize]);
        frame.pc = match &site.landing {
            Some(landing) => self
                .state
                .follow(&frame.code, landing.edge, &mut frame.regs, &mut frame.ready)?,
            None => frame.pc + 1,
        };
        Ok(())
    }

    /// Leaves the innermost frame because of an exception.
    fn abandon(&mut self) -> Result<(), Stop> {
        self.frames
            .last()
            .map_or(Ok(()), |frame| Self::check_unwinding(&frame.activation))?;
        if let Some(activation) = self.pop_frame() {
            self.end(&activation);
        }
        Ok(())
    }

    /// Finds the landing pad for the exception that has just left the innermost frame's call.
    fn unwind(&mut self) -> Result<(), Stop> {
        let exception = self.state.streams.exception;
        let (thrown, any) = (
            self.state.streams.thrown.get(&exception.bits).copied(),
            self.program.selector(None),
        );
        while let Some(frame) = self.frames.last_mut() {
            if let Step::Call(site) = &frame.code.lines[frame.pc].step
                && let Some(landing) = &site.landing
            {
                let caught = landing
                    .clauses
                    .iter()
                    .find(|&&clause| clause.is_none() || clause == thrown || clause == Some(any));
                if caught.is_some() || landing.cleanup {
                    // Inlining adds the caller's clauses to a pad, so a selector that matched nothing may change.
                    let unmatched = Word {
                        bits: 0,
                        undef: 0,
                        marks: ARBITRARY,
                    };
                    let selector = caught.map_or(unmatched, |clause| Word::new(clause.unwrap_or(u32::MAX).into()));
                    frame.pc = self
                        .state
                        .follow(&frame.code, landing.edge + 1, &mut frame.regs, &mut frame.ready)?;
                    let pad = &landing.pad;
                    for (lane, to) in pad.shape.lanes.iter().zip(&mut frame.regs[pad.words()]) {
                        let bits = selector.bits.truncate(lane.width.min(64));
                        *to = if lane.ty.is_ptr() {
                            exception
                        } else {
                            Word { bits, ..selector }
                        };
                    }
                    return Ok(());
                }
            }
            self.abandon()?;
        }
        Err(Stop::Unwind)
    }
}
