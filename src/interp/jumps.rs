//! `setjmp` and `longjmp`.
//!
//! When `setjmp` returns again, its frame's registers are as they were. As in C, a byte of that frame's slots which has
//! changed since is indeterminate unless the slot is volatile, for a pass may have kept it in a register.

use std::rc::Rc;

use super::code::Site;
use super::error::{Stop, undefined};
use super::frame::JumpTarget;
use super::machine::Machine;
use super::word::{ARBITRARY, Word};

/// The bits of a `jmp_buf` that are used.
const TOKEN_WIDTH: u32 = 32;

impl Machine<'_> {
    pub fn set_jump(&mut self, site: &Rc<Site>) -> Result<(), Stop> {
        let buffer = self.argument(site, 0)?;
        self.state.last_jump_token += 1;
        let token = self.state.last_jump_token;
        let memory = &mut self.state.memory;
        memory.store(buffer, TOKEN_WIDTH, Word::arbitrary(token))?;
        if let Some(frame) = self.frames.last_mut() {
            let slots = memory.stack.get(frame.activation.stack as usize..).unwrap_or_default();
            frame
                .jump_targets
                .retain(|old| old.buffer != buffer.bits || old.pc != frame.pc);
            frame.jump_targets.push(JumpTarget {
                token,
                buffer: buffer.bits,
                site: site.clone(),
                pc: frame.pc,
                regs: frame.regs.clone(),
                slots: slots.iter().map(|&slot| memory.objects[slot].bytes.clone()).collect(),
                stack: memory.stack_mark(),
            });
        }
        self.deliver_word(site, Word::new(0))
    }

    pub fn long_jump(&mut self, site: &Site) -> Result<(), Stop> {
        let buffer = self.argument(site, 0)?;
        let value = self.argument(site, 1)?;
        let value = self.state.memory.decide(value, "the value of a `longjmp`")?;
        let token = self.state.memory.load(buffer, TOKEN_WIDTH)?;
        let found = self.frames.iter().rev().find_map(|frame| {
            let position = frame
                .jump_targets
                .iter()
                .position(|target| target.token == token.bits)?;
            Some((frame.depth, position))
        });
        // Bytes that `setjmp` did not write may happen to equal a token, but lack its mark.
        let Some((depth, position)) = found.filter(|_| token.is_defined() && token.is_arbitrary()) else {
            return undefined("`longjmp` to a `setjmp` that has not run, or whose function has returned");
        };
        if self.frames[depth..].iter().any(|frame| frame.activation.will_return()) {
            return undefined("`longjmp` leaves a `willreturn` call");
        }
        while self.frames.len() > depth {
            self.pop_frame();
        }

        let frame = &mut self.frames[depth - 1];
        let target = &frame.jump_targets[position];
        let memory = &mut self.state.memory;
        memory.pop_stack(target.stack);
        let slots = memory.stack.get(frame.activation.stack as usize..).unwrap_or_default();
        for (&slot, old_bytes) in slots.iter().zip(&target.slots) {
            let object = &mut memory.objects[slot];
            for (byte, old) in object.bytes.iter_mut().zip(old_bytes) {
                if byte != old && !object.is_volatile {
                    *byte = byte.with_marks(ARBITRARY);
                }
            }
        }
        frame.regs.clone_from(&target.regs);
        frame.pc = target.pc;
        let site = target.site.clone();
        self.deliver_word(&site, Word::new(value.max(1)))
    }
}
