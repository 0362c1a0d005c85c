//! Stand-ins for the functions that a module only declares. Each does, repeatably, what its attributes allow.
//!
//! A stand-in follows from its name and the first module alone, so it is the same on both sides. It keeps the promises
//! of every call site at once. One that may write is an event; one that may not is a function of what it can read, so
//! its calls may be merged, moved or dropped.

use super::input::Dice;
use super::observer::{Mode, Observer, Shown};
use super::summary::Summary;
use crate::interp::code::{Site, Watch};
use crate::interp::error::{Stop, unsupported};
use crate::interp::host::{Datum, ExternalCall, Pointer, Witness};
use crate::interp::memory::Memory;
use crate::interp::object::Origin;
use crate::interp::word::{Byte, Word};
use crate::ir::MemoryKind;

/// The most globals, and the most kept pointers, that one call writes through.
const CLOBBER_BUDGET: usize = 16;
/// How many bytes are read or written at a pointer.
const REACH: u64 = 4;
/// A call takes the fuel of work on so many bytes, as it is far slower than an instruction.
const CALL_COST: u64 = 128;
const FOREIGN_SIZE: u64 = 256;

/// How many bytes a stand-in changes at `pointer`: none if they are not there, may not change, or hold an address.
fn clobbered_size(memory: &Memory, pointer: Word) -> usize {
    let object = &memory.objects[pointer.object()];
    let start = pointer.bits.wrapping_sub(object.base) as usize;
    let rest = object.bytes.get(start..).unwrap_or_default();
    let bytes = &rest[..rest.len().min(REACH as usize)];
    let holds_address = bytes.iter().any(|byte| byte.word().object() != 0);
    if object.constant || object.dormant || !pointer.is_defined() || holds_address {
        0
    } else {
        bytes.len()
    }
}

impl Witness for Observer {
    fn watch(&mut self, memory: &mut Memory, watch: Watch, address: Word) -> Result<(), Stop> {
        self.see_access(memory, watch, address)
    }

    fn stand_in(&mut self, call: &mut ExternalCall<'_>) -> Option<Result<Vec<Word>, Stop>> {
        Some(self.call(call))
    }
}

/// How the stand-ins behave on one input. Each does such things on few inputs, so that most runs go far.
struct Habits {
    clobbers: bool,
    /// Whether it may throw or exit.
    leaves: bool,
    frees: bool,
}

impl Habits {
    fn new(seed: u64) -> Self {
        let mut dice = Dice::new(seed);
        let is_tame = seed == 0;
        Self {
            clobbers: !is_tame && dice.below(3) != 0,
            leaves: !is_tame && dice.below(4) == 0,
            frees: !is_tame && dice.below(8) == 0,
        }
    }
}

impl Observer {
    fn call(&mut self, call: &mut ExternalCall<'_>) -> Result<Vec<Word>, Stop> {
        let world = self.world.clone();
        let name = call.name();
        let Some(summary) = world.summaries.get(name).filter(|summary| !summary.allocates) else {
            return unsupported(format_args!("a call to @{name}, which has no body"));
        };
        self.has_answered = true;
        call.spend(CALL_COST)?;
        // Passes may know what a library function does, and that a call with alias scopes does not see some memory.
        call.state.memory.depends_on_choice |= summary.is_library || call.state.memory.scopes.is_within_call();

        if summary.effects.get(MemoryKind::Inaccessible).writes() && !summary.is_library {
            call.state.memory.check_hidden_write(call.site.contract.effects)?;
        }

        let args = shown_arguments(call, summary);
        let habits = Habits::new(self.input.seed);
        let mut dice = Dice::new(self.input.seed);
        for byte in name.bytes() {
            dice.absorb(byte.into());
        }
        let writes = summary.effects.overall().writes();
        if writes {
            self.epoch += 1;
            dice.absorb(self.epoch);
            self.announce(call, summary, &args)?;
            let targets = self.writable_pointers(call.site, summary, &args);
            if habits.clobbers {
                let bits = dice.below(16);
                for pointer in targets {
                    self.clobber(&mut call.state.memory, pointer, bits)?;
                }
            }
            if habits.frees {
                free_an_argument(call, summary, &args)?;
            }
        } else {
            let reads_hidden = summary.effects.get(MemoryKind::Inaccessible).reads();
            dice.absorb(if reads_hidden { self.hidden_epoch } else { 0 });
            for arg in &args {
                absorb(&mut call.state.memory, &mut dice, arg);
            }
        }

        if !summary.may_return || habits.leaves && dice.below(3) == 0 {
            if dice.below(2) == 0 && summary.may_unwind && writes {
                return self.throw(call, &mut dice);
            }
            if summary.may_exit || !summary.may_return {
                return Err(Stop::Exit(0));
            }
        }
        self.result(call, summary, &args, &mut dice)
    }

    /// The second run may have an address where the first had poison, so it repeats the first one's decisions.
    fn clobber(&mut self, memory: &mut Memory, pointer: Word, bits: u64) -> Result<(), Stop> {
        let size = match self.mode {
            Mode::Replay(_) => self.clobbered.pop_front().unwrap_or(0),
            Mode::Record | Mode::Explore => *self.clobbered.push_back_mut(clobbered_size(memory, pointer)),
        };
        let object = &memory.objects[pointer.object()];
        let is_writable = !object.dormant && !object.constant;
        if size != 0 && is_writable && memory.bounds(pointer, size as u64).is_ok() {
            memory.store(pointer, 8 * size as u32, Word::new(bits))?;
        }
        Ok(())
    }

    /// Makes an event of a call that may write.
    fn announce(&mut self, call: &ExternalCall<'_>, summary: &Summary, args: &[Shown]) -> Result<(), Stop> {
        let mut values = args.to_vec();
        let what = match call.global {
            Some(_) => format!("a call to @{}", call.name()),
            None => {
                values.push(Shown::word(call.pointer, false));
                "an indirect call".into()
            }
        };
        let sees_all = summary.effects.get(MemoryKind::Other).reads();
        if sees_all {
            values.extend(self.escaped.iter().map(|&pointer| Shown::word(pointer, true)));
        }
        self.event(
            &call.state.memory,
            what,
            values,
            call.state.streams.stdout.len(),
            sees_all,
        )
    }

    /// What a call may write through. The arguments that it may keep count for later calls too.
    fn writable_pointers(&mut self, site: &Site, summary: &Summary, args: &[Shown]) -> Vec<Word> {
        self.hidden_epoch += u64::from(summary.effects.get(MemoryKind::Inaccessible).writes());
        let mut targets = Vec::new();
        let writes_anywhere = summary.effects.get(MemoryKind::Other).writes();
        if writes_anywhere {
            let side = usize::from(matches!(self.mode, Mode::Replay(_)));
            let variables = self.world.twins.exported().filter(|twin| twin.is_variable);
            targets.extend(variables.map(|twin| twin.addresses[side]).take(CLOBBER_BUDGET));
            targets.extend(&self.escaped);
        }
        for (position, arg) in args.iter().enumerate() {
            if !site.args[position].shape.ty.is_ptr() {
                continue;
            }
            let param = summary.param(position);
            if param.access.writes() {
                targets.push(arg.words[0]);
            }
            if param.may_keep && writes_anywhere && self.escaped.len() < CLOBBER_BUDGET {
                self.escaped.push(arg.words[0]);
            }
        }
        targets
    }

    /// Throws an exception of a type that some handler names, or of one that none does.
    fn throw(&mut self, call: &mut ExternalCall<'_>, dice: &mut Dice) -> Result<Vec<Word>, Stop> {
        let exception = self.foreign_block(&mut call.state.memory, dice.next())?;
        let types = &self.world.exception_types;
        let ty = types.get(dice.below(types.len() as u64 + 1) as usize);
        let exceptions = &mut call.state.exceptions;
        exceptions
            .types
            .insert(exception.bits, ty.into_iter().copied().collect());
        exceptions.in_flight = exception;
        Err(Stop::Unwind)
    }

    fn result(
        &mut self,
        call: &mut ExternalCall<'_>,
        summary: &Summary,
        args: &[Shown],
        dice: &mut Dice,
    ) -> Result<Vec<Word>, Stop> {
        let shape = &call.site.result.shape;
        if let Some(arg) = summary.returned.and_then(|position| args.get(position))
            && arg.words.len() == shape.words as usize
        {
            return Ok(arg.words.clone());
        }
        let mut scalars = Vec::new();
        for lane in &shape.lanes {
            scalars.push(if lane.ty.is_ptr() && summary.returns_fresh {
                Datum::Pointer(Pointer {
                    word: call.state.memory.allocate(Origin::Heap, FOREIGN_SIZE, 16, Byte::ZERO)?,
                })
            } else if lane.ty.is_ptr() {
                let word = self.foreign_block(&mut call.state.memory, dice.next())?;
                Datum::Pointer(Pointer { word })
            } else if lane.ty.is_float() {
                Datum::Bits(dice.float(call.program.ctx, lane.ty, false))
            } else {
                Datum::Bits(
                    summary
                        .least_result
                        .unwrap_or_else(|| dice.pick(&[0, 0, 1, 1, 2, 3, 7, u128::MAX])),
                )
            });
        }
        Datum::Members(scalars).to_words(shape)
    }

    fn foreign_block(&mut self, memory: &mut Memory, key: u64) -> Result<Word, Stop> {
        if let Some(&block) = self.given.foreign.get(&key) {
            return Ok(block);
        }
        let block = memory.allocate(Origin::Foreign(key), FOREIGN_SIZE, 16, Byte::ZERO)?;
        self.given.foreign.insert(key, block);
        Ok(block)
    }
}

fn shown_arguments(call: &ExternalCall<'_>, summary: &Summary) -> Vec<Shown> {
    let site = call.site;
    let shown = |position: usize| Shown {
        words: site.args[position]
            .shape
            .spread_poison(&call.words[site.starts[position]..]),
        is_read: summary.param(position).access.reads(),
    };
    (0..site.args.len()).map(shown).collect()
}

/// Frees the first of the input's buffers that the call is given and may free.
fn free_an_argument(call: &mut ExternalCall<'_>, summary: &Summary, args: &[Shown]) -> Result<(), Stop> {
    let memory = &mut call.state.memory;
    for (position, arg) in args.iter().enumerate() {
        if call.site.args[position].shape.ty.is_ptr() && summary.param(position).may_free {
            let pointer = arg.words[0];
            let object = &memory.objects[pointer.object()];
            if matches!(object.origin, Origin::Input(_)) && object.spans(pointer.bits) {
                return memory.free(pointer);
            }
        }
    }
    Ok(())
}

/// Mixes an argument into `dice`, with the first bytes that it points to if they may be read. Addresses stay out.
fn absorb(memory: &mut Memory, dice: &mut Dice, Shown { words, is_read }: &Shown) {
    for &word in words {
        let object = &memory.objects[word.object()];
        let pointee = object
            .bytes
            .get(word.bits.wrapping_sub(object.base) as usize..)
            .filter(|_| *is_read)
            .unwrap_or_default();
        for word in pointee
            .iter()
            .take(REACH as usize)
            .map(|byte| byte.word())
            .chain([word])
        {
            memory.depends_on_choice |= !word.is_certain();
            dice.absorb(if word.object() == 0 { word.bits } else { u64::MAX });
        }
    }
}
