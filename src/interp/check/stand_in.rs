//! Stand-ins for the functions that a module only declares. Each does, repeatably, what its attributes allow.
//!
//! A stand-in follows from its name and the first module alone, so it is the same on both sides. It keeps the promises
//! of every call site at once. One that may write is an event; one that may not is a function of what it can read, so
//! its calls may be merged, moved or dropped.

use super::compare::spread_poison;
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
const FOREIGN_SIZE: u64 = 256;

/// Changes the bytes at `pointer`, unless they are not there, may not change, or hold an address.
fn clobber(memory: &mut Memory, pointer: Word, bits: u64) -> Result<(), Stop> {
    let object = &memory.objects[pointer.object()];
    let start = pointer.bits.wrapping_sub(object.base) as usize;
    let bytes = object
        .bytes
        .get(start..)
        .map_or(&[][..], |rest| &rest[..rest.len().min(REACH as usize)]);
    if bytes.is_empty()
        || object.constant
        || object.dormant
        || !pointer.is_defined()
        || bytes.iter().any(|byte| byte.word().object() != 0)
    {
        return Ok(());
    }
    memory.store(pointer, 8 * bytes.len() as u32, Word::new(bits))
}

impl Witness for Observer {
    fn watch(&mut self, memory: &mut Memory, watch: Watch, address: Word) -> Result<(), Stop> {
        self.see_access(memory, watch, address)
    }

    fn stand_in(&mut self, call: &mut ExternalCall<'_>) -> Option<Result<Vec<Word>, Stop>> {
        Some(self.call(call))
    }
}

impl Observer {
    fn call(&mut self, call: &mut ExternalCall<'_>) -> Result<Vec<Word>, Stop> {
        let (world, name, site) = (self.world.clone(), call.name(), call.site);
        let Some(summary) = world.summaries.get(name).filter(|summary| !summary.allocates) else {
            return unsupported(format_args!("a call to @{name}, which has no body"));
        };
        self.has_answered = true;
        let (printed, memory) = (call.state.streams.stdout.len(), &mut call.state.memory);
        // What a stand-in reads is not checked against alias scopes, so it may see what passes assume that it cannot.
        memory.chose |= memory.scopes.is_within_call();
        let args = site.args.iter().zip(&site.starts).enumerate();
        let args = args.map(|(position, (arg, &start))| {
            (
                spread_poison(&arg.shape, &call.words[start..]),
                summary.param(position).0.reads(),
            )
        });
        let args: Vec<Shown> = args.collect();
        let mut dice = Dice(self.input.seed);
        name.bytes().for_each(|byte| dice.absorb(byte.into()));
        let (writes, mut habits) = (summary.effects.overall().writes(), Dice(self.input.seed));
        let (is_tame, clobbers, escapes) = (self.input.seed == 0, habits.below(3) != 0, habits.below(4) == 0);
        if writes {
            self.epoch += 1;
            dice.absorb(self.epoch);
            let sees_all = summary.effects.get(MemoryKind::Other).reads();
            let kept = self
                .escaped
                .iter()
                .filter(|_| sees_all)
                .map(|&pointer| (vec![pointer], true));
            let what = if call.global.is_some() {
                format!("a call to @{name}")
            } else {
                "an indirect call".into()
            };
            let callee = call.global.is_none().then(|| (vec![call.pointer], false));
            self.event(
                memory,
                what,
                args.iter().cloned().chain(callee).chain(kept).collect(),
                printed,
                sees_all,
            )?;
            self.write(
                memory,
                summary,
                site,
                &args,
                (clobbers && !is_tame).then(|| dice.below(16)),
            )?;
        } else {
            dice.absorb(if summary.effects.get(MemoryKind::Inaccessible).reads() {
                self.hidden_epoch
            } else {
                0
            });
            args.iter().for_each(|arg| absorb(memory, &mut dice, arg));
        }
        if !summary.may_return || escapes && !is_tame && dice.below(3) == 0 {
            match dice.below(2) {
                0 if summary.may_unwind && writes => {
                    let exception = self.foreign_block(memory, dice.next())?;
                    let choice = dice.below(world.exception_types.len() as u64 + 1);
                    let ty = world.exception_types.get(choice as usize).copied();
                    call.state
                        .exceptions
                        .types
                        .insert(exception.bits, ty.into_iter().collect());
                    call.state.exceptions.in_flight = exception;
                    return Err(Stop::Unwind);
                }
                _ if summary.may_exit || !summary.may_return => return Err(Stop::Exit(0)),
                _ => {}
            }
        }
        if let Some((words, _)) = summary
            .returned
            .and_then(|position| args.get(position))
            .filter(|arg| arg.0.len() == site.result.shape.words as usize)
        {
            return Ok(words.clone());
        }
        let scalars = site.result.shape.lanes.iter().map(|lane| match lane.ty {
            ty if ty.is_ptr() => self
                .foreign_block(memory, dice.next())
                .map(|block| Datum::Pointer(Pointer(block))),
            ty if ty.is_float() => Ok(Datum::Bits(dice.float(call.program.ctx, ty, false))),
            _ => Ok(Datum::Bits(summary.least_result.unwrap_or_else(|| {
                [0, 0, 1, 1, 2, 3, 7, u128::MAX][dice.below(8) as usize]
            }))),
        });
        Datum::Members(scalars.collect::<Result<_, _>>()?).to_words(&site.result.shape)
    }

    fn write(
        &mut self,
        memory: &mut Memory,
        summary: &Summary,
        site: &Site,
        args: &[Shown],
        bits: Option<u64>,
    ) -> Result<(), Stop> {
        self.hidden_epoch += u64::from(summary.effects.get(MemoryKind::Inaccessible).writes());
        let mut targets = Vec::new();
        if summary.effects.get(MemoryKind::Other).writes() {
            let side = usize::from(matches!(self.mode, Mode::Replay(_)));
            let variables = self.world.twins.exported().filter(|twin| twin.is_variable);
            targets.extend(
                variables
                    .map(|twin| twin.addresses[side])
                    .take(CLOBBER_BUDGET)
                    .chain(self.escaped.iter().copied()),
            );
        }
        for (position, (words, _)) in args.iter().enumerate() {
            let ((access, may_keep), &[pointer]) = (summary.param(position), &words[..]) else {
                continue;
            };
            if !site.args[position].shape.ty.is_ptr() {
                continue;
            }
            targets.extend(access.writes().then_some(pointer));
            let can_store = summary.effects.get(MemoryKind::Other).writes();
            if may_keep && can_store && self.escaped.len() < CLOBBER_BUDGET {
                self.escaped.push(pointer);
            }
        }
        bits.map_or(Ok(()), |bits| {
            targets
                .into_iter()
                .try_for_each(|pointer| clobber(memory, pointer, bits))
        })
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

/// Mixes an argument into `dice`, with the first bytes that it points to if they may be read. Addresses stay out.
fn absorb(memory: &mut Memory, dice: &mut Dice, (words, is_read): &Shown) {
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
            memory.chose |= !word.is_certain();
            dice.absorb(if word.object() == 0 { word.bits } else { u64::MAX });
        }
    }
}
