//! Exceptions: each stops at the first landing pad that has a clause for it or is a `cleanup`, and passes the others.

use super::code::{Clause, Landing, Step};
use super::error::Stop;
use super::machine::Machine;
use super::program::CATCH_ALL;
use super::word::{UNMATCHED, Word};

/// The selector with which a pad takes an exception of these types; none if it lets it pass.
fn selector_for(landing: &Landing, thrown: &[u32]) -> Option<Word> {
    let matches = |selector: &u32| *selector == CATCH_ALL || thrown.contains(selector);
    for clause in &landing.clauses {
        match clause {
            Clause::Catch(selector) if matches(selector) => return Some(Word::new((*selector).into())),
            Clause::Filter(allowed) if !allowed.iter().any(matches) => return Some(Word::new(u32::MAX.into())),
            _ => {}
        }
    }
    landing.cleanup.then_some(Word {
        marks: UNMATCHED,
        ..Word::new(0)
    })
}

impl Machine<'_> {
    /// Leaves the innermost frame because of an exception.
    pub fn abandon(&mut self) -> Result<(), Stop> {
        if let Some(frame) = self.frames.last() {
            frame.activation.check_unwinding()?;
        }
        self.pop_frame();
        Ok(())
    }

    /// Goes on at the landing pad for the exception that has just left the innermost frame's call.
    pub fn unwind(&mut self) -> Result<(), Stop> {
        let exception = self.state.exceptions.in_flight;
        let thrown = self
            .state
            .exceptions
            .types
            .get(&exception.bits)
            .cloned()
            .unwrap_or_default();
        while let Some(frame) = self.frames.last_mut() {
            if let Step::Call(site) = &frame.code.lines[frame.pc].step
                && let Some(landing) = &site.landing
            {
                let Some(selector) = selector_for(landing, &thrown) else {
                    // Inlining can bring any exception to this pad, so its code must look at what has landed.
                    self.state.memory.depends_on_choice |= !landing.reads_selector;
                    self.abandon()?;
                    continue;
                };
                frame.pc = self
                    .state
                    .follow(&frame.code, landing.edge + 1, &mut frame.regs, &mut frame.ready)?;
                for (lane, to) in landing.pad.shape.lanes.iter().zip(&mut frame.regs[landing.pad.words()]) {
                    *to = if lane.ty.is_ptr() {
                        exception
                    } else {
                        selector.truncated(lane.width.min(64))
                    };
                }
                return Ok(());
            }
            self.abandon()?;
        }
        Err(Stop::Unwind)
    }
}
