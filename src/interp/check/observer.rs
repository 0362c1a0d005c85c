//! What watches one run of a check. On the first side it records each event that the outside can see, with the memory
//! that can be seen then. On the second side it compares each event with that record as it happens.

use std::collections::VecDeque;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::compare::{Comparison, Given, Twins};
use super::input::{Argument, Buffer, Dice, Input, LEAD};
use super::summary::Summary;
use crate::interp::code::Watch;
use crate::interp::error::{Stop, unsupported};
use crate::interp::host::{Datum, Pointer};
use crate::interp::memory::Memory;
use crate::interp::object::{Object, Origin, Touch};
use crate::interp::program::Program;
use crate::interp::word::{Byte, Word};
use crate::ir::Global;

/// The most buffers that an input grows to.
const BUFFER_BUDGET: usize = 24;
/// The most bytes of memory that are kept for one event, and for one run.
const EVENT_BUDGET: u64 = 1 << 14;
const RUN_BUDGET: u64 = 1 << 20;

/// What is the same for every run of one checker.
pub(super) struct World {
    pub twins: Twins,
    pub summaries: FxHashMap<String, Summary>,
    /// The selectors of the types that the landing pads of the first module name.
    pub exception_types: Vec<u32>,
}

pub(super) enum Mode {
    Record,
    /// Records, and puts a pointer wherever one is first loaded from a buffer, so that linked structures can be given.
    Explore,
    Replay(VecDeque<Event>),
}

/// A value that the outside is given.
#[derive(Clone)]
pub(super) struct Shown {
    pub words: Vec<Word>,
    /// Whether the outside may read what it points to.
    pub is_read: bool,
}

impl Shown {
    pub fn word(word: Word, is_read: bool) -> Self {
        Self {
            words: vec![word],
            is_read,
        }
    }
}

/// An object that an event leads to.
struct Reached {
    number: usize,
    /// Whether the outside may read it.
    is_read: bool,
}

pub(super) struct Event {
    what: String,
    values: Vec<Shown>,
    /// How many bytes had been printed by then.
    printed: usize,
    globals: Vec<usize>,
    objects: FxHashMap<usize, Object>,
}

pub(super) struct Observer {
    pub world: Rc<World>,
    pub input: Input,
    pub mode: Mode,
    pub given: Given,
    /// The pointers that unknown functions may have kept.
    pub escaped: Vec<Word>,
    pub events: VecDeque<Event>,
    /// How many bytes each write of a stand-in changed in the first run.
    pub clobbered: VecDeque<usize>,
    /// How many calls have been made to unknown functions that may write, and to those that may write their own state.
    pub epoch: u64,
    pub hidden_epoch: u64,
    pub has_answered: bool,
    pub difference: Option<String>,
    kept_bytes: u64,
}

impl Observer {
    pub fn new(world: Rc<World>, input: Input, mode: Mode) -> Self {
        Self {
            world,
            input,
            mode,
            given: Given::default(),
            escaped: Vec::new(),
            events: VecDeque::new(),
            clobbered: VecDeque::new(),
            epoch: 0,
            hidden_epoch: 0,
            has_answered: false,
            difference: None,
            kept_bytes: 0,
        }
    }

    /// A comparison of this run's memory with the `old` objects of the first run.
    pub fn comparison<'c>(
        &'c self,
        old: &'c dyn Fn(usize) -> Option<&'c Object>,
        memory: &'c Memory,
    ) -> Comparison<'c> {
        Comparison::new(old, memory, &self.world.twins, &self.given)
    }

    fn place_buffer(&mut self, memory: &mut Memory) -> Result<(), Stop> {
        let position = self.given.buffers.len();
        let bytes = &self.input.buffers[position].bytes;
        let start = memory.allocate(Origin::Input(position), bytes.len() as u64, LEAD, Byte::UNDEF)?;
        Byte::copy_plain(memory.contents(start), bytes);
        self.given.buffers.push(start);
        Ok(())
    }

    fn datum(&self, argument: Argument) -> Result<Datum, Stop> {
        match argument {
            Argument::Bits(bits) => Ok(Datum::Bits(bits)),
            Argument::Poison => Ok(Datum::Poison),
            Argument::Pointer { buffer, offset } => match self.given.buffers.get(buffer) {
                Some(start) => Ok(Datum::Pointer(Pointer {
                    word: start.offset(offset),
                })),
                None => unsupported("an input that points into a buffer that it lacks"),
            },
        }
    }

    fn place_pointer(&self, memory: &mut Memory, buffer: usize, offset: u64, pointer: Argument) -> Result<(), Stop> {
        let word = match self.datum(pointer)? {
            Datum::Pointer(pointer) => pointer.word,
            other => other.bits().map_or(Word::POISON, |bits| Word::new(bits as u64)),
        };
        let big_endian = memory.big_endian;
        let size = self.world.twins.pointer_width as usize / 8;
        match memory
            .contents(self.given.buffers[buffer])
            .get_mut(offset as usize..)
            .and_then(|rest| rest.get_mut(..size))
        {
            Some(bytes) => word.write(bytes, big_endian),
            None => return unsupported("an input with a pointer beyond the end of its buffer"),
        }
        Ok(())
    }

    /// Puts the input's buffers into memory, and gives the words of the arguments.
    pub fn place_input(
        &mut self,
        program: &mut Program<'_>,
        memory: &mut Memory,
        function: Global,
    ) -> Result<Vec<Word>, Stop> {
        while self.given.buffers.len() < self.input.buffers.len() {
            self.place_buffer(memory)?;
        }
        for (position, buffer) in self.input.buffers.iter().enumerate() {
            for &(offset, pointer) in &buffer.pointers {
                self.place_pointer(memory, position, offset, pointer)?;
            }
        }
        let (_, params, _) = program.ctx.signature_types(program.ctx.function_signature(function));
        let mut rest = &self.input.args[..];
        let mut words = Vec::new();
        for &ty in params {
            let shape = program.shape(ty)?;
            let Some(scalars) = rest.split_off(..shape.lanes.len()) else {
                return unsupported("an input with too few arguments");
            };
            let members = scalars
                .iter()
                .map(|&scalar| self.datum(scalar))
                .collect::<Result<_, _>>()?;
            words.extend(Datum::Members(members).to_words(&shape)?);
        }
        if rest.is_empty() {
            Ok(words)
        } else {
            unsupported("an input with too many arguments")
        }
    }

    pub fn see_access(&mut self, memory: &mut Memory, watch: Watch, address: Word) -> Result<(), Stop> {
        let number = memory.find(address);
        let object = &memory.objects[number];
        // Whether anything writes what an `!invariant.load` reads is not followed.
        memory.depends_on_choice |= watch.is_invariant && !object.constant;
        if let (Mode::Explore, Origin::Input(buffer)) = (&self.mode, object.origin)
            && watch.loads_pointer
            && watch.size * 8 == u64::from(self.world.twins.pointer_width)
        {
            let offset = address.bits.wrapping_sub(object.base);
            let touched = object
                .touched
                .get(offset as usize..)
                .and_then(|rest| rest.get(..watch.size as usize));
            if touched.is_some_and(|touched| !touched.iter().any(|byte| byte.contains(Touch::ACCESSED))) {
                self.grow_input(memory, buffer, offset)?;
            }
        }
        if watch.volatile && matches!(memory.objects[number].origin, Origin::Global(_) | Origin::Input(_)) {
            let what = format!(
                "a volatile {} of {} bytes",
                if watch.writes { "store" } else { "load" },
                watch.size
            );
            self.event(memory, what, vec![Shown::word(address, false)], 0, false)?;
        }
        Ok(())
    }

    /// Puts a pointer at `offset` in an input buffer: mostly to a new buffer, and otherwise null.
    fn grow_input(&mut self, memory: &mut Memory, buffer: usize, offset: u64) -> Result<(), Stop> {
        let position = self.given.buffers.len();
        let mut pointer = Argument::Bits(0);
        if position < BUFFER_BUDGET && Dice::new(self.input.seed ^ offset ^ (position as u64) << 32).below(8) != 0 {
            self.input.buffers.push(Buffer::made_up(self.input.seed, position, 0));
            self.place_buffer(memory)?;
            pointer = Argument::Pointer {
                buffer: position,
                offset: LEAD,
            };
        }
        self.input.buffers[buffer].pointers.push((offset, pointer));
        self.place_pointer(memory, buffer, offset, pointer)
    }

    /// Records or compares one event. If `sees_all`, the outside may also read exported globals and follow pointers.
    pub fn event(
        &mut self,
        memory: &Memory,
        what: String,
        values: Vec<Shown>,
        printed: usize,
        sees_all: bool,
    ) -> Result<(), Stop> {
        let expected = match &mut self.mode {
            Mode::Replay(events) => events.pop_front(),
            Mode::Record | Mode::Explore => {
                let is_visible = |&number: &usize| {
                    sees_all
                        && memory.objects[number].loans == 0
                        && self.world.twins.get(number).is_some_and(|twin| twin.is_exported)
                };
                let globals: Vec<usize> = memory.written_globals().filter(is_visible).collect();
                let objects = self.snapshot(memory, &values, &globals, sees_all);
                self.events.push_back(Event {
                    what,
                    values,
                    printed,
                    globals,
                    objects,
                });
                return Ok(());
            }
        };
        self.difference = match expected {
            None => Some(format!("it now makes {what}")),
            Some(old) if old.what != what || old.values.len() != values.len() => {
                Some(format!("it made {}, and now makes {what}", old.what))
            }
            Some(old) if old.printed != printed => Some(format!("what it prints before {what} has changed")),
            Some(old) => self
                .compare(&old, memory, &values)
                .err()
                .map(|why| format!("at {what}, {why}")),
        };
        if self.difference.is_some() {
            Err(Stop::Abort)
        } else {
            Ok(())
        }
    }

    /// The objects that an event shows. Those that may not be read, or are over budget, are kept as dormant.
    fn snapshot(
        &mut self,
        memory: &Memory,
        values: &[Shown],
        globals: &[usize],
        follows: bool,
    ) -> FxHashMap<usize, Object> {
        let mut pending = VecDeque::new();
        for &Shown { ref words, is_read } in values {
            pending.extend(words.iter().map(|word| Reached {
                number: word.object(),
                is_read,
            }));
        }
        pending.extend(globals.iter().map(|&number| Reached { number, is_read: true }));
        let mut objects = FxHashMap::<usize, Object>::default();
        let mut room = EVENT_BUDGET.min(RUN_BUDGET - self.kept_bytes);
        while let Some(Reached { number, is_read }) = pending.pop_front() {
            let object = &memory.objects[number];
            if number == 0 || objects.get(&number).is_some_and(|kept| !kept.dormant) {
                continue;
            }
            let Object {
                origin,
                base,
                stale_below,
                written,
                ..
            } = *object;
            let mut kept = Object {
                origin,
                base,
                stale_below,
                written,
                dormant: true,
                ..Object::default()
            };
            if is_read && !object.dormant && object.size() <= room {
                room -= object.size();
                self.kept_bytes += object.size();
                kept.bytes = object.bytes.clone();
                kept.dormant = false;
                // A stored pointer has at least four bytes, and each of them names its object.
                let pointees = object.bytes.iter().step_by(4).map(|byte| byte.word().object());
                for number in pointees.filter(|&number| number != 0) {
                    pending.push_back(Reached {
                        number,
                        is_read: follows,
                    });
                }
            }
            objects.insert(number, kept);
        }
        objects
    }

    fn compare(&self, old: &Event, memory: &Memory, values: &[Shown]) -> Result<(), String> {
        let objects = |number| old.objects.get(&number);
        let mut comparison = self.comparison(&objects, memory);
        for (position, (was, is)) in old.values.iter().zip(values).enumerate() {
            comparison
                .value(&was.words, &is.words, was.is_read)
                .map_err(|why| format!("operand {position} {why}"))?;
        }
        for &number in &old.globals {
            comparison.named_object(number);
        }
        comparison.finish()
    }

    pub fn check_nothing_is_missing(&self) -> Result<(), String> {
        match &self.mode {
            Mode::Replay(events) if let Some(event) = events.front() => {
                Err(format!("it no longer makes {}", event.what))
            }
            _ => Ok(()),
        }
    }
}
