//! The generator of programs: each is valid, ends, and has no undefined behaviour on any input to `@run`.
//!
//! Every decision reads a byte, and zero or no byte is the simplest choice, so fewer and smaller bytes give a smaller
//! program. Safety comes from bookkeeping, not from trying: each integer carries the range that it is known to lie in,
//! and each pointer the room behind it. A flag is written only where those prove it, and an index or a divisor that
//! they do not prove safe is masked. Under a branch the ranges are narrower, so the code there is often safe only
//! where it stands, which is what tests a pass that moves it.

/// Appends an instruction that has no result.
macro_rules! emit {
    ($writer:expr, $($text:tt)*) => {{
        let text = format!($($text)*);
        $writer.frame.push(text)
    }};
}

/// Appends an instruction, and gives the name of its result.
macro_rules! define {
    ($writer:expr, $($text:tt)*) => {{
        let text = format!($($text)*);
        $writer.frame.define(text)
    }};
}

mod arithmetic;
mod bounded;
mod calls;
mod checks;
mod control;
mod cycles;
mod debug_info;
mod dispatch;
mod exits;
mod floats;
mod frame;
mod inductions;
mod lanes;
mod loops;
mod markers;
mod memory;
mod nests;
mod phases;
mod pointers;
mod program;
mod promises;
mod ranges;
mod recurrences;
mod results;
mod shape;
mod small_loops;
mod streams;
mod strings;
mod subroutines;
mod twins;
mod walks;

use std::fmt;

use arbitrary::{Arbitrary, Unstructured};
use indexmap::IndexSet;
use proptest::strategy::Strategy;

use super::choices::{self, Choices};
pub use shape::Shape;

use crate::ir::Module;
use crate::target::Target;
use frame::Frame;

/// The most bytes that one program is made from.
const MAX_BYTES: usize = 2048;

/// What a generated program may contain.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub enum Profile {
    /// What the SWPP machine runs: integers of 8 to 64 bits, aligned accesses, direct calls and `write`.
    Swpp,
    /// What the JIT runs: also `i128`, floats, vectors, volatile accesses, address spaces, indirect calls, `byval`,
    /// `printf` and `exit`.
    Native,
    /// Also odd widths, atomics, exceptions, `longjmp`, coroutines and unreachable blocks.
    #[default]
    Full,
}

impl Profile {
    /// The widest profile whose programs `target` can run.
    pub(super) fn widest_for(target: &dyn Target) -> Self {
        if target.is_integer_only() {
            Self::Swpp
        } else {
            Self::Full
        }
    }
}

/// The data layout of generated programs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub enum Layout {
    /// Little-endian with pointers of 64 bits, as x86-64 and AArch64 are.
    #[default]
    Little64,
    /// Big-endian with pointers of 64 bits.
    Big64,
    /// Little-endian with pointers of 32 bits.
    Little32,
    /// Big-endian with pointers of 32 bits.
    Big32,
}

impl Layout {
    /// Every layout.
    pub const ALL: &[Self] = &[Self::Little64, Self::Big64, Self::Little32, Self::Big32];

    /// A pointer always takes eight bytes with its padding, so that records have the same offsets in every layout.
    fn text(self) -> &'static str {
        match self {
            Self::Little64 => "e-m:e-i64:64-i128:128-n8:16:32:64-S128",
            Self::Big64 => "E-m:e-i64:64-i128:128-n32:64-S128",
            Self::Little32 => "e-m:e-p:32:64-i64:64-i128:128-n8:16:32-S128",
            Self::Big32 => "E-m:e-p:32:64-i64:64-i128:128-n32-S128",
        }
    }
}

/// Makes programs from bytes.
///
/// Each has `i64 @run(i64, i32, i32)`, which is defined on every input, and a `main` that calls it a few times and
/// prints the results and a digest of memory. Addresses never reach the output, so every right way to run a program
/// prints the same. Which program given bytes make may change between versions of this crate.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Generator {
    /// What programs may contain.
    pub profile: Profile,
    /// The shapes that about half of all statements have; with none, all are as likely.
    pub focus: Vec<Shape>,
    /// About the most statements in the main kernel. A statement is about ten instructions.
    pub size: u8,
    /// Whether instructions have locations, and values debug records. The code is the same either way.
    pub debug_info: bool,
    /// The order of bytes, and the size of pointers.
    pub layout: Layout,
}

impl Default for Generator {
    fn default() -> Self {
        Self {
            profile: Profile::default(),
            focus: Vec::new(),
            size: 12,
            debug_info: false,
            layout: Layout::default(),
        }
    }
}

impl Generator {
    /// A generator of all shapes that `profile` allows.
    pub fn new(profile: Profile) -> Self {
        Self {
            profile,
            ..Self::default()
        }
    }

    /// This generator with a [focus](Self::focus).
    #[must_use]
    pub fn focused_on(self, shapes: &[Shape]) -> Self {
        Self {
            focus: shapes.to_vec(),
            ..self
        }
    }

    /// The program that these bytes stand for. Any bytes will do.
    pub fn generate(&self, bytes: &[u8]) -> Program {
        let mut writer = Writer {
            options: self,
            choices: Choices::new(bytes),
            frame: Frame::default(),
            items: IndexSet::new(),
            helpers: Vec::new(),
            subroutines: 0,
            aliasing: program::Aliasing::Unknown,
        };
        let text = writer.program();
        Program {
            text: if self.debug_info {
                debug_info::annotate(&text)
            } else {
                text
            },
        }
    }

    /// The program for a seed.
    pub fn seeded(&self, seed: u64) -> Program {
        self.generate(&choices::random_bytes(seed, MAX_BYTES))
    }

    /// Programs for proptest, which shrinks the bytes behind them.
    pub fn strategy(self) -> impl Strategy<Value = Program> {
        proptest::collection::vec(proptest::num::u8::ANY, 0..MAX_BYTES).prop_map(move |bytes| self.generate(&bytes))
    }
}

/// A generated program. It displays, and shows in proptest's and the fuzzer's reports, as LLVM text.
#[derive(Clone, PartialEq, Eq)]
pub struct Program {
    text: String,
}

impl Program {
    /// Its LLVM text.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The program as a module.
    pub fn module(&self) -> Module {
        crate::text::parse(&self.text).unwrap_or_else(|error| panic!("the generator wrote invalid IR: {error}\n{self}"))
    }
}

impl fmt::Display for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl fmt::Debug for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\n{self}")
    }
}

/// A program of the default generator. It takes all the bytes that are left, so let it come last in a fuzzer's input.
impl<'a> Arbitrary<'a> for Program {
    fn arbitrary(input: &mut Unstructured<'a>) -> arbitrary::Result<Self> {
        Ok(Generator::default().generate(input.bytes(input.len().min(MAX_BYTES))?))
    }
}

/// Writes one program. The other files of this folder each add the methods for some shapes.
struct Writer<'a> {
    options: &'a Generator,
    choices: Choices<'a>,
    /// The function that is being written.
    frame: Frame,
    /// All that stands at the top level, each item once.
    items: IndexSet<String>,
    /// The helpers that have been written so far.
    helpers: Vec<calls::Helper>,
    /// How many functions statements have written for themselves.
    subroutines: usize,
    aliasing: program::Aliasing,
}

/// How deeply statements nest.
const MAX_DEPTH: u32 = 3;

impl Writer<'_> {
    fn allows(&self, profile: Profile) -> bool {
        self.options.profile >= profile
    }

    /// Makes sure that the module has a declaration or definition.
    fn need(&mut self, item: impl Into<String>) {
        self.items.insert(item.into());
    }

    /// Up to `most` statements, as far as the function's budget goes.
    fn statements(&mut self, most: usize) {
        for _ in 0..self.choices.below(most + 1) {
            if self.frame.budget > 0 {
                self.statement();
            }
        }
    }

    fn statement(&mut self) {
        use Shape::*;
        let focused = !self.options.focus.is_empty() && self.choices.one_in(2 + self.frame.depth as usize);
        let shape = self
            .choices
            .pick(if focused { &self.options.focus } else { Shape::ALL });
        let nests = matches!(
            shape,
            Branch | Siblings | Correlated | Switch | Loop | Carried | Pointers | Poison | Irreducible | Fill
        );
        let computes = matches!(
            shape,
            Arithmetic | Branch | Correlated | Switch | Lookup | Loop | Irreducible
        );
        self.frame.budget = self.frame.budget.saturating_sub(1);
        self.frame.depth += 1;
        match shape {
            _ if self.frame.pure && !computes || self.frame.depth > MAX_DEPTH + 1 => self.arithmetic(),
            _ if nests && self.frame.depth > MAX_DEPTH => self.simple_statement(),
            Arithmetic => self.arithmetic(),
            Branch => self.branch(),
            Siblings => self.siblings(),
            Correlated => self.correlated(),
            Switch => self.switch(),
            Lookup => self.lookup(),
            Guarded => self.guarded(),
            Access => self.access(),
            Redundant => self.redundant(),
            Run => self.run(),
            Index => self.indexed(),
            Slot => self.slot(),
            Copy => self.copy(),
            Loop => self.counted_loop(Self::loop_body),
            Carried => self.carried(),
            Pointers => self.pointers(),
            Poison => self.poison(),
            Pressure if self.frame.depth == 1 => self.pressure(),
            Pressure => self.simple_statement(),
            Irreducible if self.choices.one_in(4) => self.bypassed_division(),
            Irreducible => self.irreducible(),
            Call => self.call(),
            Global => self.global(),
            Fill => self.fill(),
            Stream if self.frame.depth <= 2 => self.stream(),
            Records if self.frame.depth <= 2 => self.records(),
            Recurrences if self.frame.depth <= 2 => self.recurrences(),
            Stream | Records | Recurrences => self.simple_statement(),
            Sum => self.sum(),
            Twins => self.twins(),
            Lanes => self.side_by_side(),
            // These run long, so they stay out of inner loops and of helpers, which loops may call.
            Reuse | Restrict | GuardedPromise | Checks | Heap | Jumps | Handlers | Coroutine
                if self.frame.depth > 2 =>
            {
                self.simple_statement()
            }
            Nest | Search | Phases if self.frame.depth > 1 => self.simple_statement(),
            Exotic | Floats | ByValue | AddressSpaces if !self.allows(Profile::Native) => self.access(),
            Reuse | Restrict | GuardedPromise | Heap if !self.allows(Profile::Native) => self.access(),
            Jumps | Handlers | Coroutine if !self.allows(Profile::Full) => self.call(),
            Reuse => self.reuse(),
            Restrict => self.restrict(),
            GuardedPromise => self.guarded_promise(),
            Arguments => self.arguments(),
            Clones => self.clones(),
            Jumps => self.jumps(),
            Handlers => self.handlers(),
            Coroutine => self.coroutine(),
            Checks => self.checks(),
            Bounded => self.bounded_loop(),
            Bits => self.bit_loop(),
            Strings if self.allows(Profile::Native) => self.strings(),
            Strings => self.simple_statement(),
            Tree => self.tree_walk(),
            Chosen => self.chosen_load(),
            Signs => self.signed_generator(),
            Carries if self.allows(Profile::Native) => self.carries(),
            Carries => self.sum(),
            TestedTwice => self.tested_twice(),
            Dispatch => self.dispatch(),
            Arms => self.stepped_on_both_arms(),
            Products => self.total_of_products(),
            Skip => self.used_up_count(),
            Translate if self.allows(Profile::Native) => self.checked_look_up(),
            Translate => self.simple_statement(),
            Cycles | Markers | FloatCycle if !self.allows(Profile::Native) => self.simple_statement(),
            Cycles => match self.choices.below(4) {
                0 => self.automaton(),
                1 => self.recursive_filter(),
                2 => self.checksum(),
                _ => self.stepped_minimum(),
            },
            Markers if self.choices.one_in(2) => self.niche_test(),
            Markers => self.constant_distance(),
            Text => self.short_copy(),
            FloatCycle => self.float_cycle(),
            Rows => self.rows(),
            Heap => self.heap(),
            Nest => self.nest(),
            Search => self.search(),
            Phases => self.phases(),
            Exotic => self.exotic(),
            Floats => self.floats(),
            ByValue if self.choices.one_in(3) => self.returned_in_memory(),
            ByValue => self.by_value(),
            AddressSpaces => self.address_spaces(),
        }
        self.frame.depth -= 1;
    }

    /// A statement without branches.
    fn simple_statement(&mut self) {
        if self.frame.pure || self.choices.one_in(3) {
            self.arithmetic()
        } else {
            self.access()
        }
    }

    /// Now and then, something between two related operations that may or may not stand in their way.
    fn obstacle(&mut self) {
        match self.choices.below(10) {
            0..=4 => {}
            5 | 6 => self.access(),
            7 => self.call(),
            8 => self.exotic(),
            _ => self.arithmetic(),
        }
    }
}
