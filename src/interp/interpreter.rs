//! The interpreter as its users see it.

use std::rc::Rc;

use super::cost::{Counts, Platform};
use super::error::{RunError, Stop, undefined, unsupported};
use super::host::{Datum, Externals, NoWitness, Pointer};
use super::machine::Machine;
use super::object::Origin;
use super::word::Byte;
use crate::ir::{Context, Global, ModRef, Module};

/// How far a run may go.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub struct Limits {
    /// The most instructions for each call from outside. Built-in functions take fuel by the bytes that they touch.
    pub fuel: u64,
    /// The most bytes of globals, heap and stack. The host needs about eight times as many.
    pub memory: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            fuel: 10_000_000_000,
            memory: 256 << 20,
        }
    }
}

/// What a whole program did.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Run {
    /// The exit status, from `main` or from `exit`; or why there is none.
    pub status: Result<i32, RunError>,
    /// What it wrote to standard output.
    pub stdout: Vec<u8>,
    /// What it wrote to standard error.
    pub stderr: Vec<u8>,
    /// What it executed, and what that cost.
    pub counts: Counts,
}

/// Runs the functions of a module that has passed the verifier. Memory lasts from one call to the next.
pub struct Interpreter<'a> {
    machine: Machine<'a>,
    fuel: u64,
}

impl<'a> Interpreter<'a> {
    /// An interpreter with the default limits, no input and no prices.
    pub fn new(module: &'a Module) -> Self {
        let limits = Limits::default();
        Self {
            machine: Machine::new(module, limits.memory),
            fuel: limits.fuel,
        }
    }

    /// Sets the limits.
    pub fn with_limits(mut self, limits: Limits) -> Self {
        self.fuel = limits.fuel;
        self.machine.state.memory.limit = limits.memory;
        self
    }

    /// Sets the most instructions for each call from outside.
    pub fn with_fuel(mut self, fuel: u64) -> Self {
        self.fuel = fuel;
        self
    }

    /// Sets standard input.
    pub fn with_stdin(mut self, stdin: impl Into<Vec<u8>>) -> Self {
        self.machine.state.streams.stdin = stdin.into();
        self.machine.state.streams.consumed = 0;
        self
    }

    /// Supplies external functions. They come before the built-in ones.
    pub fn with_externals(mut self, externals: impl Externals + 'a) -> Self {
        self.machine.externals = Some(Box::new(externals));
        self
    }

    /// Runs as on a machine, at its prices. A reference to a [`Target`](crate::target::Target) is a platform.
    ///
    /// Panics if anything has run already.
    pub fn with_platform(mut self, platform: impl Platform + 'a) -> Self {
        assert!(
            !self.machine.has_started(),
            "choose the platform before running anything"
        );
        if let Some(map) = platform.flat_memory() {
            self.machine.state.memory.make_flat(map);
            self.machine.program.strict = false;
        }
        self.machine.state.counts.cost = platform.start_cost(self.machine.program.module);
        self.machine.program.platform = Some(Rc::new(platform));
        self
    }

    /// Calls the function with this name.
    pub fn call(&mut self, name: &str, args: &[Datum]) -> Result<Datum, RunError> {
        self.call_global(self.machine.program.function(name)?, args)
    }

    fn call_global(&mut self, function: Global, args: &[Datum]) -> Result<Datum, RunError> {
        self.machine.load()?;
        let ctx = self.machine.program.ctx;
        let (ret, params, _) = ctx.signature_types(ctx.function_signature(function));
        if params.len() != args.len() {
            let name = ctx.symbol(function).name();
            unsupported(format_args!(
                "@{name} with {} arguments: it takes {}",
                args.len(),
                params.len()
            ))?;
        }
        let words = params
            .iter()
            .zip(args)
            .map(|(&ty, arg)| arg.to_words(&*self.machine.program.shape(ty)?));
        let words = words.collect::<Result<Vec<_>, _>>()?.concat();
        self.machine.state.fuel = self.machine.state.counts.instructions.saturating_add(self.fuel);
        let result = self.machine.call(function, &words, &mut NoWitness)?;
        Ok(Datum::from_words(&*self.machine.program.shape(ret)?, &result))
    }

    /// Runs the module's constructors and then `main`, which gets its own name as its only argument.
    pub fn run_main(mut self) -> Run {
        let status = match self.start() {
            Err(RunError {
                stop: Stop::Exit(status),
                ..
            }) => Ok(status),
            other => other,
        };
        Run {
            status,
            counts: self.counts(),
            stdout: self.machine.state.streams.stdout,
            stderr: self.machine.state.streams.stderr,
        }
    }

    fn start(&mut self) -> Result<i32, RunError> {
        let ctx = self.machine.program.ctx;
        let main = self.machine.program.function("main")?;
        for constructor in constructors(ctx) {
            self.call_global(constructor, &[])?;
        }
        let (_, params, _) = ctx.signature_types(ctx.function_signature(main));
        let count = params.len();
        let mut args = vec![Datum::from(1)];
        if count > 1 {
            let width = ctx.layout().pointer_width(0).clamp(8, 64);
            let name = self.allocate(b"main\0\0\0\0")?;
            let list = self.allocate(&[0; 16])?;
            self.machine.state.memory.store(list.word, width, name.word)?;
            args.extend([list, list.offset((width / 8).into())].map(Datum::from));
        }
        args.truncate(count);
        match self.call_global(main, &args)? {
            Datum::Bits(status) => Ok(status as i32),
            Datum::Undef | Datum::Poison => Ok(undefined("the exit status is poison or undef")?),
            _ => Ok(0),
        }
    }

    /// A new block of the heap that holds these bytes.
    pub fn allocate(&mut self, bytes: &[u8]) -> Result<Pointer, Stop> {
        self.machine.load()?;
        let memory = &mut self.machine.state.memory;
        let block = memory.allocate(Origin::Heap, bytes.len() as u64, 16, Byte::UNDEF)?;
        Byte::copy_plain(memory.contents(block), bytes);
        Ok(Pointer { word: block })
    }

    /// The address of the global with this name.
    pub fn address_of(&mut self, name: &str) -> Option<Pointer> {
        self.machine.load().ok()?;
        let words = self
            .machine
            .program
            .constant(
                &mut self.machine.state.memory,
                self.machine.program.ctx.lookup(name)?.into(),
            )
            .ok()?;
        words.first().copied().map(|word| Pointer { word })
    }

    /// Reads bytes of the program's memory. Each is none if it is `undef` or poison.
    pub fn read(&mut self, from: Pointer, size: u64) -> Result<Vec<Option<u8>>, Stop> {
        let bytes = self
            .machine
            .state
            .memory
            .access(from.word, size, ModRef::READ)?
            .iter()
            .map(|byte| byte.word());
        Ok(bytes.map(|word| word.is_defined().then_some(word.bits as u8)).collect())
    }

    /// What has been written to standard output so far.
    pub fn stdout(&self) -> &[u8] {
        &self.machine.state.streams.stdout
    }

    /// What has been executed so far.
    pub fn counts(&self) -> Counts {
        let counts = self.machine.state.counts;
        let peak_heap_bytes = self.machine.state.memory.peak_heap_bytes;
        let heap_cost = self
            .machine
            .program
            .platform
            .as_ref()
            .map_or(0, |platform| platform.heap_byte_cost().saturating_mul(peak_heap_bytes));
        Counts {
            peak_heap_bytes,
            total_cost: counts.cost.saturating_add(heap_cost),
            ..counts
        }
    }
}

/// The functions of `llvm.global_ctors`, in the order of their priorities.
fn constructors(ctx: &Context) -> Vec<Global> {
    let list = ctx
        .lookup("llvm.global_ctors")
        .and_then(|list| ctx.constant(ctx.symbol(list).as_variable()?.init?));
    let entry = |&entry| {
        Some((
            ctx.as_u64(ctx.constant_member(entry, 0)?)?,
            ctx.constant_member(entry, 1)?.as_global()?,
        ))
    };
    let mut entries: Vec<(u64, Global)> = list.iter().flat_map(|list| list.operands()).filter_map(entry).collect();
    entries.sort_by_key(|&(priority, _)| priority);
    let functions = entries.into_iter().map(|(_, function)| function);
    functions
        .filter(|&global| ctx.symbol(global).as_function().is_some())
        .collect()
}
