//! `--run` and `--check`: the options that execute the program.

use std::collections::BTreeMap;
use std::io::{self, IsTerminal, Read, Write};
use std::process::ExitCode;

use swpp_midend::interp::{CheckOptions, CheckScope, Checker, Interpreter, Limits, Verdict};
use swpp_midend::ir::{Function, Module};
use swpp_midend::pass::Driver;
use swpp_midend::target::Target;
use swpp_midend::{pipeline, text};

use crate::args::Args;
use crate::failure::Failure;
use crate::files::{self, Notes};

/// How many unchecked functions the summary names.
const NAMED_UNCHECKED: usize = 20;

pub fn run_main(args: &Args, target: &dyn Target, mut module: Module) -> Result<ExitCode, Failure> {
    Driver::new(target).run(&pipeline::before_running(target), &mut module)?;
    let mut stdin = Vec::new();
    if !io::stdin().is_terminal() {
        io::stdin().read_to_end(&mut stdin)?;
    }
    let fuel = args.fuel.unwrap_or(Limits::default().fuel);
    let run = Interpreter::new(&module)
        .with_platform(target)
        .with_fuel(fuel)
        .with_stdin(stdin)
        .run_main();
    files::write(&args.output, |out| Ok(out.write_all(&run.stdout)?))?;
    Notes.write_all(&run.stderr)?;
    let status = run.status?;
    if args.stats || target.is_whole_program() {
        let counts = run.counts;
        writeln!(Notes, "Instructions: {}", counts.instructions)?;
        writeln!(Notes, "Execution cost: {}", counts.cost)?;
        writeln!(Notes, "Total cost: {}", counts.total_cost)?;
    }
    Ok(ExitCode::from(status as u8))
}

/// Checks each pass against the module that it was given.
pub struct StepCheck<'a> {
    args: &'a Args,
    target: &'a dyn Target,
    before: Module,
    passed: usize,
    /// The first reason for each function that could not be run after some pass.
    unchecked: BTreeMap<String, String>,
}

impl<'a> StepCheck<'a> {
    pub fn new(args: &'a Args, target: &'a dyn Target, module: &Module) -> Self {
        Self {
            args,
            target,
            before: module.clone(),
            passed: 0,
            unchecked: BTreeMap::new(),
        }
    }

    pub fn after(&mut self, is_function_pass: bool, after: &Module) -> Result<(), String> {
        let before = std::mem::replace(&mut self.before, after.clone());
        let mut options = CheckOptions::default();
        options.fuel = self.args.fuel.unwrap_or(options.fuel);
        // A module pass may change what an internal function means, and a caller that it leaves alone shows that.
        options.scope = if is_function_pass {
            CheckScope::EveryFunction
        } else {
            CheckScope::Exported
        };
        let is_changed = |old: &Function| {
            let new = after.bodies.get(old.global());
            new.is_none_or(|new| text::print_function(&before.ctx, old) != text::print_function(&after.ctx, new))
        };
        let wanted = |old: &Function| self.args.shows(old.name(&before.ctx)) && (!is_function_pass || is_changed(old));
        let report = Checker::new(&before, after)
            .with_options(options)
            .with_platform(self.target)
            .check_where(wanted);
        for (name, verdict) in report.verdicts {
            match verdict {
                Verdict::Refines { .. } => self.passed += 1,
                Verdict::Unchecked(reason) => _ = self.unchecked.entry(name).or_insert(reason),
                Verdict::Differs(found) => return Err(format!("this pass broke {found}")),
            }
        }
        Ok(())
    }

    pub fn summarise(&self) -> io::Result<()> {
        for (name, reason) in self.unchecked.iter().take(NAMED_UNCHECKED) {
            let first_line = reason.lines().next().unwrap_or_default();
            writeln!(Notes, "unchecked: @{}: {first_line}", name.escape_debug())?;
        }
        writeln!(
            Notes,
            "{} checks of a function passed; {} functions went unchecked after some pass",
            self.passed,
            self.unchecked.len()
        )
    }
}
