//! Stand-ins for the functions that a module only declares. Each does, repeatably, what its attributes allow.
//!
//! A stand-in follows from its name and the first module alone, so it is the same on both sides. It keeps the promises
//! of every call site at once. One that may write is an event; one that may not is a function of what it can read, so
//! its calls may be merged, moved or dropped.

use rustc_hash::FxHashMap;

use super::compare::spread_poison;
use super::input::Dice;
use super::observer::{Mode, Observer, Shown};
use crate::interp::code::Site;
use crate::interp::error::{Stop, unsupported};
use crate::interp::memory::{Memory, Origin};
use crate::interp::word::{Byte, Word};
use crate::interp::{Datum, ExternalCall, Pointer};
use crate::ir::{Attr, Context, MemoryEffects, MemoryKind, ModRef, Module, SignatureData};

/// The most globals, and the most kept pointers, that one call writes through.
const CLOBBER_BUDGET: usize = 16;
/// How many bytes are read or written at a pointer.
const REACH: u64 = 4;
const FOREIGN_SIZE: u64 = 256;

#[derive(Clone)]
pub(super) struct Summary {
    effects: MemoryEffects,
    may_unwind: bool,
    may_exit: bool,
    may_return: bool,
    /// Whether it is an allocator, whose calls passes may drop.
    allocates: bool,
    /// What it may do through each argument, and whether it may keep it.
    params: Vec<(ModRef, bool)>,
    returned: Option<usize>,
    least_result: Option<u128>,
}

impl Summary {
    const ANY: Self = Self {
        effects: MemoryEffects::ANY,
        may_unwind: true,
        may_exit: true,
        may_return: true,
        allocates: false,
        params: Vec::new(),
        returned: None,
        least_result: None,
    };

    fn narrow(&mut self, ctx: &Context, signature: &SignatureData) {
        let attrs = ctx.attrs(signature.attrs);
        self.effects = self.effects & attrs.memory();
        self.may_unwind &= !attrs.has(Attr::NoUnwind);
        self.may_exit &= !attrs.has(Attr::WillReturn) && !attrs.has(Attr::Speculatable);
        self.may_return &= !attrs.has(Attr::NoReturn);
        self.allocates |= attrs.other("allockind").is_some();
        let range = ctx.attrs(signature.ret_attrs).range();
        self.least_result = self
            .least_result
            .or(range.and_then(|range| ctx.as_int(range.0)).map(|low| low.unsigned()));
        self.params.resize(
            self.params.len().max(signature.param_attrs.len()),
            (ModRef::all(), true),
        );
        for (position, (&set, (access, may_keep))) in signature.param_attrs.iter().zip(&mut self.params).enumerate() {
            let attrs = ctx.attrs(set);
            if attrs.has(Attr::ReadOnly) || attrs.has(Attr::ReadNone) {
                access.remove(ModRef::WRITE);
            }
            if attrs.has(Attr::WriteOnly) || attrs.has(Attr::ReadNone) || attrs.other("initializes").is_some() {
                access.remove(ModRef::READ);
            }
            *may_keep &= !attrs.no_capture() && attrs.other("captures").is_none();
            self.returned = self.returned.or(attrs.has(Attr::Returned).then_some(position));
        }
    }

    fn param(&self, position: usize) -> (ModRef, bool) {
        let (access, may_keep) = self.params.get(position).copied().unwrap_or((ModRef::all(), true));
        (access & self.effects.get(MemoryKind::Argument), may_keep)
    }
}

/// The summary of each declaration by its name. The empty name stands for all calls through made-up pointers.
pub(super) fn summarise(module: &Module) -> FxHashMap<String, Summary> {
    let ctx = &module.ctx;
    let (mut summaries, mut indirect) = (vec![None; ctx.global_capacity()], Summary::ANY);
    for global in ctx
        .globals()
        .into_iter()
        .filter(|&global| !ctx.symbol(global).is_definition())
    {
        if let Some(decl) = ctx.symbol(global).as_function() {
            summaries[global.as_u32() as usize]
                .insert(Summary::ANY)
                .narrow(ctx, ctx.signature(decl.signature));
        }
    }
    let must_progress = module.bodies.iter().any(|func| func.attrs(ctx).has(Attr::MustProgress));
    for call in module
        .bodies
        .iter()
        .flat_map(|func| func.insts_unordered().filter_map(|inst| func.call(ctx, inst)))
    {
        let summary = match call.callee.as_global() {
            Some(callee) => summaries[callee.as_u32() as usize].as_mut(),
            None => (!call.callee.is_constant()).then_some(&mut indirect),
        };
        if let Some(summary) = summary {
            summary.narrow(ctx, call.site);
            summary.may_exit &= !must_progress || summary.effects.overall().writes();
        }
    }
    let named = |global: crate::ir::Global| {
        Some((
            ctx.symbol(global).name().to_owned(),
            summaries[global.as_u32() as usize].take()?,
        ))
    };
    ctx.globals()
        .into_iter()
        .filter_map(named)
        .chain([(String::new(), indirect)])
        .collect()
}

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

impl Observer {
    pub(in crate::interp) fn call(&mut self, call: &mut ExternalCall<'_>) -> Result<Vec<Word>, Stop> {
        let (world, name, site) = (self.world.clone(), call.name(), call.site);
        let Some(summary) = world.summaries.get(name).filter(|summary| !summary.allocates) else {
            return unsupported(format_args!("a call to @{name}, which has no body"));
        };
        self.has_answered = true;
        let (printed, memory) = (call.state.streams.stdout.len(), &mut call.state.memory);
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
                    call.state.streams.exception = self.foreign_block(memory, dice.next())?;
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
        if let Some(&block) = self.foreign.get(&key) {
            return Ok(block);
        }
        let block = memory.allocate(Origin::Foreign(key), FOREIGN_SIZE, 16, Byte::ZERO)?;
        self.foreign.insert(key, block);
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
