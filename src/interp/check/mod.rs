//! The refinement check: runs a function before and after a change, on the same inputs, and compares what can be seen.
//!
//! The second run must give the same result, output, calls to unknown functions, volatile accesses and memory as the
//! first, except that it may replace poison or `undef` by anything. It may not invent accesses. An input on which the
//! first run is undefined says nothing. Nor does a difference that a legitimate choice could explain: the first run
//! notes whenever its course depends on a `freeze`, an address, the bits of a computed NaN or a loosened rounding. Where
//! the second run freezes undefined bits, it must be right both with zeros for them and with ones.

mod compare;
mod footprint;
mod input;
mod library;
mod observer;
mod options;
mod report;
mod stand_in;
mod summary;

use std::rc::Rc;

pub use input::{Argument, Buffer, Input};
pub use options::{CheckOptions, CheckScope};
pub use report::{CheckReport, Counterexample, Verdict};

use self::compare::Twins;
use self::observer::{Mode, Observer, World};
use super::cost::Platform;
use super::error::{RunError, Stop};
use super::interpreter::Limits;
use super::machine::Machine;
use super::object::Origin;
use super::word::Word;
use crate::ir::{Attr, Function, Global, Module};

/// The second run may take so many times the instructions of the first, and so many more, before it counts as endless.
const SLOWDOWN_FACTOR: u64 = 32;
const SLOWDOWN_SLACK: u64 = 100_000;
/// A run may allocate so many bytes for each instruction of its fuel, and so many in any case.
const BYTES_PER_FUEL: u64 = 8;
const LEAST_MEMORY: u64 = 4 << 20;
/// A function is given up after this many inputs have run out of fuel.
const TIMEOUT_BUDGET: u32 = 3;
/// How many of the last inputs have large buffers, if none of the others could be run.
const ROOMY_INPUTS: u32 = 2;

/// Checks by execution that one module refines another. Both must have passed the verifier.
///
/// ```
/// use swpp_midend::interp::Checker;
/// use swpp_midend::text::parse;
///
/// let before = parse("define i8 @half(i8 %x) {\n %y = sdiv i8 %x, 2\n ret i8 %y\n}")?;
/// let after = parse("define i8 @half(i8 %x) {\n %y = ashr i8 %x, 1\n ret i8 %y\n}")?;
/// assert!(Checker::new(&before, &after).check_module().counterexample().is_some());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Checker<'a> {
    before: Machine<'a>,
    after: Machine<'a>,
    options: CheckOptions,
    world: Option<Result<Rc<World>, Stop>>,
}

/// One side's run on one input.
struct Trace {
    result: Result<Vec<Word>, RunError>,
    observer: Observer,
}

/// A verdict on one input, and what it says about trying others.
struct Trial {
    verdict: Verdict,
    timed_out: bool,
    used_surroundings: bool,
}

impl<'a> Checker<'a> {
    /// A checker with the default options.
    pub fn new(before: &'a Module, after: &'a Module) -> Self {
        let [mut before, mut after] = [before, after].map(|module| Machine::new(module, Limits::default().memory));
        before.program.watching = true;
        after.program.watching = true;
        before.quiet = true;
        Self {
            before,
            after,
            options: CheckOptions::default(),
            world: None,
        }
    }

    /// Sets the options. Do so before the first check.
    pub fn with_options(self, options: CheckOptions) -> Self {
        Self { options, ..self }
    }

    /// Sets which functions are checked. Do so before the first check.
    pub fn with_scope(mut self, scope: CheckScope) -> Self {
        self.options.scope = scope;
        self
    }

    /// Allows what passes may assume of a machine with [flat memory](super::FlatMemory): that its stack is accessible
    /// from address 0, that its variables lie side by side from the start of the heap, that `malloc` gives zeros, and
    /// that a module with a `main` exports nothing else.
    pub fn with_platform(mut self, platform: impl Platform) -> Self {
        if let Some(map) = platform.flat_memory() {
            for memory in [&mut self.before.state.memory, &mut self.after.state.memory] {
                memory.map_low_memory(map.stack_size);
                memory.next_variable_address = Some(map.heap_start);
            }
        }
        self
    }

    fn scope(&self) -> CheckScope {
        let is_whole_program =
            self.before.state.memory.has_low_memory() && self.before.program.function("main").is_ok();
        if is_whole_program && self.options.scope == CheckScope::Exported {
            CheckScope::Main
        } else {
            self.options.scope
        }
    }

    /// Checks every function in scope on made-up inputs.
    pub fn check_module(&mut self) -> CheckReport {
        self.check_where(|_| true)
    }

    /// Checks the functions in scope whose old bodies `wanted` accepts, such as those that a pass has changed.
    pub fn check_where(&mut self, mut wanted: impl FnMut(&Function) -> bool) -> CheckReport {
        let module = self.before.program.module;
        let after = self.after.program.module;
        let scope = self.scope();
        let mut report = CheckReport::default();
        for func in module.bodies.iter().filter(|func| wanted(func)) {
            let symbol = module.ctx.symbol(func.global());
            let is_in_scope = match scope {
                CheckScope::Exported => !symbol.linkage.is_local(),
                CheckScope::EveryFunction => true,
                CheckScope::Main => symbol.name() == "main",
            };
            let is_discarded =
                symbol.linkage.is_discardable() && !symbol.name().is_empty() && after.function(symbol.name()).is_none();
            if is_in_scope && !is_discarded {
                report
                    .verdicts
                    .push((symbol.name().to_owned(), self.check_function(symbol.name())));
            }
        }
        report
    }

    /// Checks one function on made-up inputs: small and boundary numbers, and pointers to buffers that may overlap.
    pub fn check_function(&mut self, name: &str) -> Verdict {
        let Some(func) = self.before.program.module.function(name) else {
            return Verdict::Unchecked(format!("the first module defines no function called @{name}"));
        };
        let CheckOptions { inputs, fuel, seed, .. } = self.options;
        let runs_once = func.params().is_empty() || name == "main";
        let fuel = if runs_once {
            fuel.saturating_mul(inputs.into())
        } else {
            fuel
        };
        let maker = match input::Maker::new(&mut self.before.program, func, seed) {
            Ok(maker) => maker,
            Err(stop) => return Verdict::Unchecked(stop.to_string()),
        };
        let mut passed = 0;
        let mut timeouts = 0;
        let mut reason = None;
        for round in 0..inputs {
            // Where small buffers have got nowhere, the function may want a large structure.
            let is_roomy = passed == 0 && inputs - round <= ROOMY_INPUTS && round >= ROOMY_INPUTS;
            let input = maker.make(round, is_roomy);
            let trial = self.trial(name, input.clone(), fuel, || Mode::Explore);
            match trial.verdict {
                Verdict::Refines { .. } => passed += 1,
                Verdict::Unchecked(why) => _ = reason.get_or_insert(why),
                differs => return differs,
            }
            // This shows a missing `freeze`. Most functions are undefined on it, which says nothing.
            if !trial.timed_out
                && let Some(input) = maker.with_poison(input, round)
                && let differs @ Verdict::Differs(_) = self.trial(name, input, fuel, || Mode::Explore).verdict
            {
                return differs;
            }
            timeouts += u32::from(trial.timed_out);
            if timeouts == TIMEOUT_BUDGET && passed == 0 || runs_once && (trial.timed_out || !trial.used_surroundings) {
                break;
            }
        }
        match passed {
            0 => Verdict::Unchecked(reason.unwrap_or_else(|| "no inputs were asked for".into())),
            inputs => Verdict::Refines { inputs },
        }
    }

    /// Checks one function on one input, with the fuel of all the made-up ones.
    pub fn check_input(&mut self, name: &str, input: &Input) -> Verdict {
        self.trial(
            name,
            input.clone(),
            self.options.fuel.saturating_mul(self.options.inputs.max(1).into()),
            || Mode::Record,
        )
        .verdict
    }

    fn world(&mut self) -> Result<Rc<World>, Stop> {
        let scope = self.scope();
        let make = || {
            for side in [&mut self.before, &mut self.after] {
                side.load()?;
                side.state.memory.set_checkpoint();
            }
            let twins = Twins::new(&self.before.program, &self.after.program, scope);
            Ok(Rc::new(World {
                twins,
                summaries: summary::summarise(self.before.program.module),
                exception_types: summary::exception_types(&self.before.program),
            }))
        };
        self.world.get_or_insert_with(make).clone()
    }

    fn trial(&mut self, name: &str, input: Input, fuel: u64, mode: fn() -> Mode) -> Trial {
        let mut trial = Trial {
            verdict: Verdict::Refines { inputs: 1 },
            timed_out: false,
            used_surroundings: false,
        };
        let mut outcome = self.find_difference(name, input.clone(), fuel, mode(), &mut trial);
        // A frozen test that is always false would never lead to the code that it guards.
        if matches!(outcome, Ok(None)) && self.after.state.memory.has_frozen {
            self.after.state.memory.frozen_bits = u64::MAX;
            if let Ok(Some(found)) = self.find_difference(name, input, fuel, mode(), &mut trial) {
                outcome = Ok(Some(found));
            }
            self.after.state.memory.frozen_bits = 0;
        }
        match outcome {
            Ok(None) => {}
            Ok(Some(found)) => trial.verdict = Verdict::Differs(Box::new(found)),
            Err(reason) => trial.verdict = Verdict::Unchecked(reason),
        }
        trial
    }

    /// The error is the reason why this input shows nothing.
    fn find_difference(
        &mut self,
        name: &str,
        input: Input,
        fuel: u64,
        mode: Mode,
        trial: &mut Trial,
    ) -> Result<Option<Counterexample>, String> {
        let world = self.world().map_err(|stop| stop.to_string())?;
        let old = self.before.program.function(name).map_err(|stop| stop.to_string())?;
        let found = |input, difference| {
            Ok(Some(Counterexample {
                function: name.to_owned(),
                input,
                difference,
            }))
        };
        let Ok(new) = self.after.program.function(name) else {
            return found(input, "the function is gone".into());
        };

        let was_exploring = matches!(mode, Mode::Explore);
        let mut first = trace(&mut self.before, old, Observer::new(world.clone(), input, mode), fuel);
        trial.used_surroundings = first.observer.has_answered || self.before.state.streams.consumed != 0;
        if let Err(RunError {
            stop: stop @ (Stop::Undefined(_) | Stop::Unsupported(_) | Stop::OutOfFuel | Stop::OutOfMemory),
            ..
        }) = &first.result
        {
            trial.timed_out = *stop == Stop::OutOfFuel;
            return Err(format!("before the change: {stop}"));
        }
        let input = first.observer.input.clone();
        let state = &self.before.state;
        let spent = state.counts.instructions + (fuel - state.fuel);
        let mut replay = Observer::new(
            world.clone(),
            input.clone(),
            Mode::Replay(std::mem::take(&mut first.observer.events)),
        );
        replay.clobbered = std::mem::take(&mut first.observer.clobbered);
        // No type holds raw bytes, so a pass can only turn a copy into a load and a store.
        self.after.state.memory.confines_poison = state.memory.has_copied_poison;
        let second = trace(
            &mut self.after,
            new,
            replay,
            spent.saturating_mul(SLOWDOWN_FACTOR).saturating_add(SLOWDOWN_SLACK),
        );
        let difference = match &second.result {
            _ if let Some(difference) = &second.observer.difference => difference.clone(),
            Err(RunError {
                stop: stop @ (Stop::Unsupported(_) | Stop::OutOfMemory),
                ..
            }) => {
                return Err(format!("after the change: {stop}"));
            }
            Err(RunError {
                stop: Stop::OutOfFuel, ..
            }) => {
                format!("it finished after {spent} instructions, and now it does not")
            }
            Err(
                error @ RunError {
                    stop: Stop::Undefined(_),
                    ..
                },
            ) => format!("it now has {error}"),
            _ => match self.compare_ends(old, &first, &second) {
                Ok(()) => return Ok(None),
                Err(difference) => difference,
            },
        };
        // The first run met its input as that grew, so only a run on the whole of it can show a difference.
        if was_exploring {
            return self.find_difference(name, input, fuel, Mode::Record, trial);
        }
        if self.after.state.memory.has_imprecise_undef {
            return Err(format!(
                "`undef` bits that were followed only roughly may explain this: {difference}"
            ));
        }
        if self.before.state.memory.depends_on_choice {
            return Err(format!(
                "a free choice, or an input that breaks an assumption, may explain this: {difference}"
            ));
        }
        found(input, difference)
    }

    fn compare_ends(&mut self, function: Global, first: &Trace, second: &Trace) -> Result<(), String> {
        let ending = |trace: &Trace| trace.result.as_ref().err().map(|error| error.stop.clone());
        let describe = |trace| ending(trace).map_or("it returned".into(), |stop| stop.to_string());
        second.observer.check_nothing_is_missing()?;
        let old = &self.before.state.streams;
        let new = &self.after.state.streams;
        compare::output(&old.stdout, &new.stdout)?;
        compare::output(&old.stderr, &new.stderr)?;
        if ending(first) != ending(second) {
            return Err(format!("before, {}; after, {}", describe(first), describe(second)));
        }
        if old.consumed != new.consumed {
            return Err(format!(
                "it read {} bytes of input, and now reads {}",
                old.consumed, new.consumed
            ));
        }
        let ctx = self.before.program.ctx;
        let (ret, params, _) = ctx.signature_types(ctx.function_signature(function));
        let shape = self.before.program.shape(ret).map_err(|stop| stop.to_string())?;
        let old = &self.before.state.memory;
        let new = &self.after.state.memory;
        let objects = |number| old.objects.get(number);
        let mut comparison = second.observer.comparison(&objects, new);
        if let (Ok(was), Ok(is)) = (&first.result, &second.result) {
            comparison
                .value(&shape.spread_poison(was), is, true)
                .map_err(|why| format!("the result {why}"))?;
        }
        let has_unwound = ending(first) == Some(Stop::Unwind);
        if (first.result.is_ok() || has_unwound) && self.scope() != CheckScope::Main {
            let dead = if has_unwound {
                Attr::DeadOnUnwind
            } else {
                Attr::DeadOnReturn
            };
            let inputs_matter = !(0..params.len()).any(|position| ctx.param_attrs(function, position).has(dead));
            let twins = &second.observer.world.twins;
            let written_after = new.written_globals().filter_map(|number| twins.original(number));
            let is_from_outside = |&number: &usize| match old.objects[number].origin {
                Origin::Foreign(_) => true,
                Origin::Input(_) => inputs_matter,
                _ => false,
            };
            let from_outside = (twins.len()..old.objects.len()).filter(is_from_outside);
            for number in old.written_globals().chain(written_after).chain(from_outside) {
                comparison.named_object(number);
            }
        }
        comparison.finish()?;
        // On a machine with flat memory there is one thread, and a pass may know what lies around an object.
        if old.has_low_memory() {
            return Ok(());
        }
        let mut buffers = first.observer.given.buffers.iter().zip(&second.observer.given.buffers);
        buffers.try_for_each(|(was, is)| footprint::compare(&old.objects[was.object()], &new.objects[is.object()]))
    }
}

/// Runs a function from the checkpoint.
fn trace(machine: &mut Machine<'_>, function: Global, mut observer: Observer, fuel: u64) -> Trace {
    let state = &mut machine.state;
    state.restore();
    state.fuel = fuel;
    state.memory.allow(
        fuel.saturating_mul(BYTES_PER_FUEL)
            .clamp(LEAST_MEMORY, Limits::default().memory),
    );
    state.streams.stdin.clone_from(&observer.input.stdin);
    let result = match observer.place_input(&mut machine.program, &mut state.memory, function) {
        Ok(words) => machine.call(function, &words, &mut observer),
        Err(stop) => Err(stop.into()),
    };
    Trace { result, observer }
}
