//! What must hold of any pipeline on any program.

use std::fmt;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};

use super::choices::Choices;
use super::generate::{Generator, Profile, Shape};
use super::mutate::mutant;
use crate::interp::{CheckOptions, Checker, Verdict};
use crate::ir::{Module, verify};
use crate::pass::{Driver, PassError, Pipeline, Report, Verify};
use crate::reduce::reduce;
use crate::target::{Target, X86_64};
use crate::text;

/// The property that was broken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Fault {
    /// A pass panicked.
    Panic,
    /// A pass returned an error.
    Error,
    /// A pass left invalid IR.
    Invalid,
    /// The result does something that the program did not.
    Miscompile,
    /// The result changes when it is printed and read.
    RoundTrip,
    /// A second run gave other text.
    Nondeterminism,
}

/// A program on which a pipeline breaks a property. It displays as a `.ll` file, with the reason in comments.
#[derive(Clone)]
#[non_exhaustive]
pub struct Failure {
    /// The property.
    pub fault: Fault,
    /// What went wrong; for a miscompile, the pass, the input and the difference.
    pub message: String,
    /// The seed of the program, if it had one.
    pub seed: Option<u64>,
    /// The program as LLVM text.
    pub program: String,
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "; {:?}", self.fault)?;
        if let Some(seed) = self.seed {
            write!(f, " on seed {seed}")?;
        }
        for line in self.message.lines() {
            write!(f, "\n; {line}")?;
        }
        write!(f, "\n{}", self.program)
    }
}

/// As [`Display`](fmt::Display), since that is what `unwrap` should show, but from the start of a line.
impl fmt::Debug for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\n{self}")
    }
}

impl std::error::Error for Failure {}

/// A broken property, before it is known whose fault it is.
struct Violation {
    fault: Fault,
    message: String,
}

impl Fault {
    fn because(self, reason: impl fmt::Display) -> Violation {
        Violation {
            fault: self,
            message: reason.to_string(),
        }
    }
}

/// What a pipeline did to a program on which it broke no property.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Outcome {
    /// Nothing.
    Unchanged,
    /// It changed it, and the result refines it on the inputs tried.
    Refined,
    /// It changed it, and no function could be run both ways.
    Unchecked,
}

/// How much a test has shown.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub struct Summary {
    /// How many programs were tried.
    pub programs: usize,
    /// How many the pipeline changed. Assert a share of these: a pass that does nothing is always right.
    pub changed: usize,
    /// How many of those could not be run both ways.
    pub unchecked: usize,
    /// The statistics of all runs. They show whether one pass acted where others in the pipeline change programs too.
    pub report: Report,
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} programs, {} changed, {} of those unchecked",
            self.programs, self.changed, self.unchecked
        )
    }
}

/// Checks a pipeline on programs; see the [module](super).
#[derive(Clone)]
#[non_exhaustive]
pub struct PassTest<'a> {
    /// What is tested.
    pub pipeline: Pipeline,
    /// The machine that its passes ask about.
    pub target: &'a dyn Target,
    /// What makes the programs.
    pub generator: Generator,
    /// How hard the refinement check tries on each.
    pub options: CheckOptions,
    /// Whether a run shrinks a failing program.
    pub shrinks: bool,
}

impl<'a> PassTest<'a> {
    /// A test for the pipeline's target, or else x86-64, with programs that are aimed at the built-in passes in the pipeline.
    pub fn new(pipeline: Pipeline) -> Self {
        let focus: Vec<Shape> = pipeline.names().flat_map(Shape::for_pass).copied().collect();
        let options = CheckOptions {
            inputs: 12,
            ..CheckOptions::default()
        };
        let target = pipeline.target().unwrap_or(&X86_64);
        Self {
            target,
            pipeline,
            generator: Generator::default().focused_on(&focus),
            options,
            shrinks: true,
        }
        .on(target)
    }

    /// This test for another machine. Programs keep to [what it can run](Target::is_integer_only).
    #[must_use]
    pub fn on(mut self, target: &'a dyn Target) -> Self {
        self.generator.profile = self.generator.profile.min(Profile::widest_for(target));
        Self { target, ..self }
    }

    /// This test with programs that are rich in these shapes.
    #[must_use]
    pub fn focused_on(self, shapes: &[Shape]) -> Self {
        Self {
            generator: self.generator.focused_on(shapes),
            ..self
        }
    }

    /// Checks the program of each seed, and stops at the first failure.
    pub fn run(&self, seeds: Range<u64>) -> Result<Summary, Failure> {
        self.run_on(seeds, |seed| Some(self.generator.seeded(seed).module()))
    }

    /// Checks the [`mutant`] of a valid module for each seed, and stops at the first failure.
    pub fn run_mutants(&self, module: &Module, seeds: Range<u64>) -> Result<Summary, Failure> {
        self.run_on(seeds, |seed| mutant(module, seed))
    }

    fn run_on(&self, seeds: Range<u64>, program: impl Fn(u64) -> Option<Module>) -> Result<Summary, Failure> {
        let mut summary = Summary::default();
        for seed in seeds {
            let Some(module) = program(seed) else { continue };
            let (outcome, report) = self.check_with_report(&module).map_err(|failure| {
                let failure = if self.shrinks {
                    self.shrunk(&module, failure)
                } else {
                    failure
                };
                Failure {
                    seed: Some(seed),
                    ..failure
                }
            })?;
            summary.report.absorb(report);
            summary.programs += 1;
            summary.changed += usize::from(outcome != Outcome::Unchanged);
            summary.unchecked += usize::from(outcome == Outcome::Unchecked);
        }
        Ok(summary)
    }

    /// Checks one valid module, which need not be a generated one.
    pub fn check(&self, module: &Module) -> Result<Outcome, Failure> {
        Ok(self.check_with_report(module)?.0)
    }

    fn check_with_report(&self, module: &Module) -> Result<(Outcome, Report), Failure> {
        self.find_fault(module).map_err(|Violation { fault, message }| {
            let blame = if fault == Fault::Miscompile {
                self.blame(module)
            } else {
                None
            };
            Failure {
                fault,
                message: blame.unwrap_or(message),
                seed: None,
                program: text::print(module),
            }
        })
    }

    /// The same fault as `failure`, which [`Self::check`] gave for `module`, in as small a program as can be found.
    pub fn shrunk(&self, module: &Module, failure: Failure) -> Failure {
        let fails = |module: &Module| self.find_fault(module).is_err_and(|found| found.fault == failure.fault);
        self.check(&reduce(module, fails)).err().unwrap_or(failure)
    }

    fn find_fault(&self, module: &Module) -> Result<(Outcome, Report), Violation> {
        let (after, report) = self.optimised(module, true)?;
        let printed = text::print(&after);
        // The driver itself gives the target's functions their attributes, which is no change by a pass.
        let mut untouched = module.clone();
        let baseline = Driver::new(self.target).run(&Pipeline::new().then(Verify), &mut untouched);
        if baseline.is_ok() && printed == text::print(&untouched) {
            return Ok((Outcome::Unchanged, report));
        }
        let outcome = self
            .compare(module, &after)
            .map_err(|difference| Fault::Miscompile.because(difference))?;
        round_trip(&printed).map_err(|message| Fault::RoundTrip.because(message))?;
        let (again, _) = self.optimised(module, false)?;
        same_text(&printed, &text::print(&again)).map_err(|message| Fault::Nondeterminism.because(message))?;
        Ok((outcome, report))
    }

    fn optimised(&self, module: &Module, verify_each: bool) -> Result<(Module, Report), Violation> {
        let mut module = module.clone();
        let mut driver = Driver::new(self.target);
        driver.options.verify_each = verify_each;
        match driver.run(&self.pipeline, &mut module) {
            Ok(report) => verify(&module)
                .map(|()| (module, report))
                .map_err(|errors| Fault::Invalid.because(errors)),
            Err(error @ PassError::Invalid { .. }) => Err(Fault::Invalid.because(error)),
            Err(error @ PassError::Panicked { .. }) => Err(Fault::Panic.because(error)),
            Err(error) => Err(Fault::Error.because(error)),
        }
    }

    fn compare(&self, before: &Module, after: &Module) -> Result<Outcome, String> {
        let report = Checker::new(before, after)
            .with_options(self.options)
            .with_platform(self.target)
            .check_module();
        if let Some(found) = report.counterexample() {
            return Err(found.to_string());
        }
        let any_refines = report
            .verdicts
            .iter()
            .any(|(_, verdict)| matches!(verdict, Verdict::Refines { .. }));
        Ok(if any_refines {
            Outcome::Refined
        } else {
            Outcome::Unchecked
        })
    }

    /// The first pass after which the module no longer refines what it was, with the difference.
    fn blame(&self, module: &Module) -> Option<String> {
        let observe = |_, after: &Module| self.compare(module, after).map(|_| ());
        let run = || Driver::new(self.target).run_observed(&self.pipeline, &mut module.clone(), observe);
        Some(catch_unwind(AssertUnwindSafe(run)).ok()?.err()?.to_string())
    }
}

/// Checks that a module's text can be read, and then prints the same. The error shows the first line that differs.
pub fn check_round_trip(module: &Module) -> Result<(), String> {
    round_trip(&text::print(module))
}

fn round_trip(printed: &str) -> Result<(), String> {
    same_text(
        printed,
        &text::print(&text::parse(printed).map_err(|error| error.to_string())?),
    )
}

fn same_text(first: &str, second: &str) -> Result<(), String> {
    match first.lines().zip(second.lines()).find(|(a, b)| a != b) {
        Some((a, b)) => Err(format!("`{a}` became `{b}`")),
        None if first == second => Ok(()),
        None => Err("one text is longer than the other".to_owned()),
    }
}

/// From one to eight of the passes in `names`, as a pipeline string. It is decided by the first nine of `bytes`.
pub fn random_pipeline(names: &[&str], bytes: &[u8]) -> String {
    let mut choices = Choices::new(bytes);
    let count = if names.is_empty() { 0 } else { 1 + choices.below(8) };
    (0..count).map(|_| choices.pick(names)).collect::<Vec<_>>().join(",")
}
