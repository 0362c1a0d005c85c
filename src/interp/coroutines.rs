//! Coroutines that have not been split, with the switched-resume intrinsics that C++ uses.
//!
//! A suspension keeps a copy of the frame, and the frame itself goes on to `llvm.coro.end`. On the way it may not write
//! its slots, which may be in use elsewhere by then. A resumption makes a new frame from the copy, as if in another
//! thread. The promise lies within the coroutine's own block of memory, and the other slots lie apart from it.

use std::rc::Rc;

use super::code::{Callee, CoroutineOp, Site};
use super::error::{Stop, undefined, unsupported};
use super::frame::{Activation, Coroutine};
use super::machine::Machine;
use super::object::Origin;
use super::state::Suspended;
use super::word::Word;

/// A coroutine's block starts with two pointers, and its promise follows them.
const PROMISE_OFFSET: u64 = 16;

/// What `llvm.coro.suspend` gives.
const RESUMED: u64 = 0;
const DESTROYED: u64 = 1;
const SUSPENDED: u64 = u64::MAX;

impl Machine<'_> {
    pub fn coroutine_op(&mut self, op: CoroutineOp, site: Rc<Site>, callee: Rc<Callee>) -> Result<(), Stop> {
        let result = match op {
            CoroutineOp::Resume => return self.resume(site, callee, RESUMED),
            CoroutineOp::Destroy => return self.resume(site, callee, DESTROYED),
            CoroutineOp::End => return self.end_coroutine(&site),
            CoroutineOp::Id => {
                let promise = self.argument(&site, 1)?;
                if promise.object() != 0 && self.state.memory.objects[promise.object()].origin != Origin::Stack {
                    return undefined("a coroutine's promise is not a stack slot");
                }
                if let Some(frame) = self.frames.last_mut() {
                    frame.coroutine = Some(Box::new(Coroutine {
                        promise,
                        ..Coroutine::default()
                    }));
                }
                Word::default()
            }
            CoroutineOp::Size => {
                let promise = self.coroutine()?.promise;
                Word::new(PROMISE_OFFSET + self.state.memory.objects[promise.object()].size())
            }
            CoroutineOp::Begin => self.begin_coroutine(self.argument(&site, 1)?)?,
            CoroutineOp::Suspend => self.suspend(&site)?,
            CoroutineOp::Alloc => Word::new(1),
            CoroutineOp::Save => Word::default(),
            CoroutineOp::Handle => self.coroutine()?.handle,
            CoroutineOp::IsInRamp => Word::new((!self.coroutine()?.is_resumed).into()),
            CoroutineOp::Done => {
                let suspended = self.state.suspended.get(&self.argument(&site, 0)?.bits);
                Word::new(suspended.is_some_and(|suspended| suspended.is_final).into())
            }
            CoroutineOp::Promise => {
                if self.argument(&site, 1)?.bits > PROMISE_OFFSET {
                    return unsupported("a coroutine whose promise is aligned to more than 16 bytes");
                }
                let is_from_promise = self.argument(&site, 2)?.bits != 0;
                let distance = if is_from_promise {
                    PROMISE_OFFSET.wrapping_neg()
                } else {
                    PROMISE_OFFSET
                };
                self.argument(&site, 0)?.offset(distance)
            }
        };
        self.deliver_word(&site, result)
    }

    fn coroutine(&mut self) -> Result<&mut Coroutine, Stop> {
        match self.frames.last_mut().and_then(|frame| frame.coroutine.as_deref_mut()) {
            Some(coroutine) => Ok(coroutine),
            None => unsupported("a coroutine's intrinsic before its `llvm.coro.id`"),
        }
    }

    /// Moves the promise into the block at `handle`.
    fn begin_coroutine(&mut self, handle: Word) -> Result<Word, Stop> {
        let coroutine = self.coroutine()?;
        coroutine.handle = handle;
        let promise = coroutine.promise;
        if promise.object() == 0 {
            return Ok(handle);
        }
        let memory = &mut self.state.memory;
        let old = &memory.objects[promise.object()];
        let moved = handle.offset(PROMISE_OFFSET);
        if !old.dormant {
            memory.copy(moved, promise, old.size())?;
        }
        let regs = self.frames.last_mut().into_iter().flat_map(|frame| &mut frame.regs);
        for word in regs.filter(|word| word.object() == promise.object()) {
            *word = moved.offset(word.bits.wrapping_sub(promise.bits));
        }
        Ok(handle)
    }

    fn suspend(&mut self, site: &Rc<Site>) -> Result<Word, Stop> {
        let is_final = self.argument(site, 1)?.bits != 0;
        self.coroutine()?.has_suspended = true;
        if let Some(frame) = self.frames.last_mut()
            && let Some(coroutine) = &mut frame.coroutine
        {
            let memory = &mut self.state.memory;
            coroutine.slots.extend(memory.detach_slots(frame.activation.stack));
            memory.set_suspended(&coroutine.slots, true);
            let suspended = Suspended {
                code: frame.code.clone(),
                regs: frame.regs.clone(),
                pc: frame.pc,
                site: site.clone(),
                slots: coroutine.slots.clone(),
                is_final,
            };
            self.state.suspended.insert(coroutine.handle.bits, suspended);
        }
        Ok(Word::new(SUSPENDED))
    }

    /// In the first call this is only a marker. After a resumption it returns, unless an exception is on its way.
    fn end_coroutine(&mut self, site: &Site) -> Result<(), Stop> {
        let is_unwinding = self.argument(site, 1)?.bits != 0;
        let coroutine = self.coroutine()?;
        let slots = std::mem::take(&mut coroutine.slots);
        let Coroutine {
            is_resumed,
            has_suspended,
            ..
        } = *coroutine;
        self.state.memory.set_suspended(&slots, false);
        if is_resumed && is_unwinding {
            return unsupported("an exception that leaves a coroutine through `llvm.coro.end`");
        }
        if !is_resumed {
            return self.deliver_word(site, Word::default());
        }
        if !has_suspended {
            self.state.memory.free_detached_slots(&slots);
        }
        self.words.clear();
        self.leave()
    }

    fn resume(&mut self, site: Rc<Site>, callee: Rc<Callee>, how: u64) -> Result<(), Stop> {
        let handle = self.argument(&site, 0)?;
        let Some(suspended) = self.state.suspended.remove(&handle.bits) else {
            return unsupported("the resumption of a coroutine that has not suspended in this run");
        };
        if suspended.is_final && how == RESUMED {
            return undefined("a coroutine is resumed at its final suspension");
        }
        self.state.memory.set_suspended(&suspended.slots, false);
        self.state.memory.charge(suspended.code.frame_cost())?;
        let activation = Activation::new(&self.state, site, callee);
        self.state.thread += 1;
        let frame = self.push_frame(activation, suspended.code, suspended.regs);
        frame.pc = suspended.pc;
        frame.coroutine = Some(Box::new(Coroutine {
            handle,
            slots: suspended.slots,
            is_resumed: true,
            ..Coroutine::default()
        }));
        self.deliver_word(&suspended.site, Word::new(how))
    }
}
