//! Running the pipeline, and showing on standard error what was asked about it.

use std::io::{self, IsTerminal, Write};
use std::time::{Duration, Instant};

use indexmap::IndexMap;
use indicatif::{ProgressBar, ProgressStyle};
use swpp_midend::ir::{self, Module};
use swpp_midend::pass::{Driver, Pass, Pipeline, PipelineError, Report};
use swpp_midend::target::Target;
use swpp_midend::transform::simplify::RuleSet;
use swpp_midend::{pipeline, text};

use crate::args::{Args, RemarkFormat};
use crate::execute::StepCheck;
use crate::failure::Failure;
use crate::files::Notes;

/// How long a run takes before it shows its progress.
const PATIENCE: Duration = Duration::from_millis(500);

pub fn run(
    args: &Args,
    target: &dyn Target,
    rules: Option<&RuleSet>,
    passes: &Pipeline,
    module: &mut Module,
) -> Result<(), Failure> {
    check_names(args, passes, module)?;
    let mut driver = Driver::new(target);
    driver.options.verify_each = args.verify_each || args.check;
    driver.options.time_passes = args.time_passes;
    driver.options.remarks = args.remarks.is_some();
    driver.options.change_limit = args.bisect;
    driver.skipped = &args.skip;

    if let Some(rules) = rules {
        driver = driver.with_pass_data(rules);
    }

    let report = if args.check || args.print_changed || !args.print_after.is_empty() {
        run_watched(args, driver, passes, module)?
    } else if io::stderr().is_terminal() {
        run_with_progress(driver, passes, module)?
    } else {
        driver.run(passes, module)?
    };
    show_report(args, &report, &mut io::BufWriter::new(Notes))?;
    if passes.passes.is_empty() || driver.options.verify_each {
        return Ok(());
    }
    ir::verify_code(module)
        .map_err(|errors| format!("a pass has left invalid IR, and --verify-each will name it:\n{errors}").into())
}

/// Checks that the passes and functions which options name are there.
fn check_names(args: &Args, passes: &Pipeline, module: &Module) -> Result<(), PipelineError> {
    let names = || passes.names().chain(["all"]);
    for wanted in &args.print_after {
        if names().all(|name| name != wanted) {
            return Err(PipelineError::unknown("pass in this pipeline", wanted, names()));
        }
    }
    if !args.skip.is_empty() {
        let registry = pipeline::registry();
        let names = || passes.names().chain(registry.entries.iter().map(|entry| entry.name));
        if let Some(unknown) = args.skip.iter().find(|&wanted| names().all(|name| name != wanted)) {
            return Err(PipelineError::unknown("pass", unknown, names()));
        }
    }
    if !args.function.is_empty() {
        args.chosen_functions(module)?;
    }
    Ok(())
}

fn run_watched(args: &Args, driver: Driver<'_>, passes: &Pipeline, module: &mut Module) -> Result<Report, Failure> {
    let mut watcher = Watcher::new(args, module);
    let mut check = args.check.then(|| StepCheck::new(args, driver.target, module));
    let mut remaining = passes.passes.iter();
    let report = driver.run_observed(passes, module, |pass, module| {
        let is_function_pass = matches!(remaining.next(), Some(Pass::Function(_)));
        watcher
            .after(pass, module)
            .map_err(|error| format!("cannot write to standard error: {error}"))?;
        match &mut check {
            Some(check) => check.after(is_function_pass, module),
            None => Ok(()),
        }
    })?;
    if let Some(check) = check {
        check.summarise()?;
    }
    Ok(report)
}

fn run_with_progress(driver: Driver<'_>, passes: &Pipeline, module: &mut Module) -> Result<Report, Failure> {
    let style = ProgressStyle::with_template("{spinner} {elapsed} optimising {wide_msg}")?;
    let bar = ProgressBar::new_spinner().with_style(style);
    let start = Instant::now();
    let show = |function: &str| {
        if start.elapsed() > PATIENCE {
            bar.set_message(function.escape_debug().to_string());
            bar.inc(1);
        }
    };
    let mut driver = driver;
    driver.progress = Some(&show);
    let report = driver.run(passes, module);
    bar.finish_and_clear();
    Ok(report?)
}

/// The text of each function that is shown, by name.
type Texts = IndexMap<String, String>;

/// Looks at the module between passes.
struct Watcher<'a> {
    args: &'a Args,
    /// For `--print-changed`, the functions after the last pass.
    texts: Texts,
}

impl<'a> Watcher<'a> {
    fn new(args: &'a Args, module: &Module) -> Self {
        let texts = if args.print_changed {
            function_texts(args, module)
        } else {
            Texts::new()
        };
        Self { args, texts }
    }

    fn after(&mut self, pass: &str, module: &Module) -> io::Result<()> {
        if self.args.print_after.iter().any(|name| name == pass || name == "all") {
            let text = if self.args.function.is_empty() {
                text::print(module)
            } else {
                function_texts(self.args, module).into_values().collect()
            };
            write!(Notes, "; after {pass}\n{text}")?;
        }
        if self.args.print_changed {
            let before = std::mem::replace(&mut self.texts, function_texts(self.args, module));
            for (name, new) in &self.texts {
                show_change(pass, name, before.get(name).map_or("", String::as_str), new)?;
            }
            for (name, removed) in before.iter().filter(|(name, _)| !self.texts.contains_key(*name)) {
                show_change(pass, name, removed, "")?;
            }
        }
        Ok(())
    }
}

fn show_change(pass: &str, function: &str, old: &str, new: &str) -> io::Result<()> {
    let diff = similar::TextDiff::configure().timeout(PATIENCE).diff_lines(old, new);
    let name = function.escape_debug();
    let text = diff
        .unified_diff()
        .header(&format!("@{name} before {pass}"), &format!("@{name} after {pass}"))
        .to_string();
    Notes.write_all(text.as_bytes())
}

fn function_texts(args: &Args, module: &Module) -> Texts {
    let mut texts = Texts::new();
    for func in module.bodies.iter().filter(|func| args.shows(func.name(&module.ctx))) {
        let name = match func.name(&module.ctx) {
            "" => func.global().to_string(),
            name => name.to_owned(),
        };
        texts.insert(name, text::print_function(&module.ctx, func));
    }
    texts
}

fn show_report(args: &Args, report: &Report, out: &mut impl Write) -> Result<(), Failure> {
    for remark in report.remarks.iter().filter(|remark| args.shows(&remark.function)) {
        match args.remarks {
            Some(RemarkFormat::Json) => writeln!(out, "{}", serde_json::to_string(remark)?)?,
            _ => writeln!(out, "{remark}")?,
        }
    }
    if args.stats {
        for (pass, counts) in &report.statistics {
            for (name, count) in counts {
                writeln!(out, "{count:9}  {pass}: {name}")?;
            }
        }
    }
    if args.time_passes {
        show_times(report, out)?;
    }
    match (args.bisect, &report.last_change) {
        (None, _) => {}
        (Some(_), None) => writeln!(out, "made no change")?,
        (Some(limit), Some(last)) if last.number < limit => writeln!(out, "the pipeline ended with {last}")?,
        (Some(_), Some(last)) => writeln!(out, "stopped after {last}")?,
    }
    Ok(out.flush()?)
}

fn show_times(report: &Report, out: &mut impl Write) -> io::Result<()> {
    let total: Duration = report.times.values().sum();
    let mut times: Vec<_> = report.times.iter().map(|(pass, &time)| (time, &**pass)).collect();
    times.sort_by(|a, b| b.cmp(a));
    for (time, pass) in times.into_iter().chain([(total, "total")]) {
        let share = 100.0 * time.as_secs_f64() / total.as_secs_f64().max(f64::MIN_POSITIVE);
        writeln!(out, "{:9.2} ms {share:5.1}%  {pass}", 1e3 * time.as_secs_f64())?;
    }
    Ok(())
}
