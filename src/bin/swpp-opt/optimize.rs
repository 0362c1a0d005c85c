//! Running the pipeline, and showing on standard error what was asked about it.

use std::collections::HashMap;
use std::io::{self, IsTerminal, Write};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use swpp_midend::ir::{Function, Module};
use swpp_midend::pass::{Driver, Pass, Pipeline, PipelineError, Report};
use swpp_midend::target::Target;
use swpp_midend::text;

use crate::args::{Args, RemarkFormat};
use crate::execute::StepCheck;
use crate::failure::Failure;

/// How long a run takes before it shows its progress.
const PATIENCE: Duration = Duration::from_millis(500);

pub fn run(args: &Args, target: &dyn Target, passes: Pipeline, module: &mut Module) -> Result<(), Failure> {
    let names = || passes.names().chain(["all"]);
    if let Some(missing) = args
        .print_after
        .iter()
        .find(|&wanted| names().all(|name| name != wanted))
    {
        return Err(PipelineError::unknown("pass in this pipeline", missing, names()).into());
    }
    if !args.function.is_empty() {
        args.chosen_functions(module)?;
    }
    let mut driver = Driver::new(target);
    driver.options.verify_each = args.verify_each || args.check;
    driver.options.time_passes = args.time_passes;
    driver.options.remarks = args.remarks.is_some();

    let report = if args.check || args.print_changed || !args.print_after.is_empty() {
        let mut watcher = Watcher::new(args, module);
        let mut check = args.check.then(|| StepCheck::new(args, target, module));
        let mut kinds = passes.passes.iter();
        let report = driver.run_observed(&passes, module, |pass, module| {
            watcher.after(pass, module);
            let is_function_pass = matches!(kinds.next(), Some(Pass::Function(_)));
            check
                .as_mut()
                .map_or(Ok(()), |check| check.after(is_function_pass, module))
        })?;
        check.inspect(StepCheck::summarise);
        report
    } else if io::stderr().is_terminal() {
        let style = ProgressStyle::with_template("{spinner} {elapsed} optimising {wide_msg}")?;
        let (bar, start) = (ProgressBar::new_spinner().with_style(style), Instant::now());
        let show = |function: &str| {
            if start.elapsed() > PATIENCE {
                bar.set_message(function.escape_debug().to_string());
                bar.inc(1);
            }
        };
        driver.progress = Some(&show);
        let report = driver.run(&passes, module);
        bar.finish_and_clear();
        report?
    } else {
        driver.run(&passes, module)?
    };
    show_report(args, &report, &mut io::BufWriter::new(io::stderr().lock()))
}

/// Looks at the module between passes.
struct Watcher<'a> {
    args: &'a Args,
    /// The name and text of each function that is shown, after the last pass.
    texts: Vec<(String, String)>,
}

impl<'a> Watcher<'a> {
    fn new(args: &'a Args, module: &Module) -> Self {
        Self {
            args,
            texts: if args.print_changed {
                function_texts(args, module)
            } else {
                Vec::new()
            },
        }
    }

    fn after(&mut self, pass: &str, module: &Module) {
        if self.args.print_after.iter().any(|name| name == pass || name == "all") {
            let chosen = || {
                function_texts(self.args, module)
                    .into_iter()
                    .map(|entry| entry.1)
                    .collect()
            };
            eprint!(
                "; after {pass}\n{}",
                if self.args.function.is_empty() {
                    text::print(module)
                } else {
                    chosen()
                }
            );
        }
        if self.args.print_changed {
            self.show_changes(pass, function_texts(self.args, module));
        }
    }

    fn show_changes(&mut self, pass: &str, texts: Vec<(String, String)>) {
        let show = |name: &str, old: &str, new: &str| {
            let diff = similar::TextDiff::configure().timeout(PATIENCE).diff_lines(old, new);
            let name = name.escape_debug();
            eprint!(
                "{}",
                diff.unified_diff()
                    .header(&format!("@{name} before {pass}"), &format!("@{name} after {pass}"))
            );
        };
        let mut old: HashMap<&str, &str> = self.texts.iter().map(|(name, text)| (&**name, &**text)).collect();
        for (name, new) in &texts {
            show(name, old.remove(&**name).unwrap_or_default(), new);
        }
        self.texts
            .iter()
            .filter(|entry| old.contains_key(&*entry.0))
            .for_each(|(name, removed)| show(name, removed, ""));
        self.texts = texts;
    }
}

fn function_texts(args: &Args, module: &Module) -> Vec<(String, String)> {
    let shown = module.bodies.iter().filter(|func| args.shows(func.name(&module.ctx)));
    let name = |func: &Function| match func.name(&module.ctx) {
        "" => func.global().to_string(),
        name => name.to_owned(),
    };
    shown
        .map(|func| (name(func), text::print_function(&module.ctx, func)))
        .collect()
}

fn show_report(args: &Args, report: &Report, out: &mut impl Write) -> Result<(), Failure> {
    for remark in report.remarks.iter().filter(|remark| args.shows(&remark.function)) {
        match args.remarks {
            Some(RemarkFormat::Json) => writeln!(out, "{}", serde_json::to_string(remark)?)?,
            _ => writeln!(out, "{remark}")?,
        }
    }
    for (pass, counts) in report.statistics.iter().filter(|_| args.stats) {
        counts
            .iter()
            .try_for_each(|(name, count)| writeln!(out, "{count:9}  {pass}: {name}"))?;
    }
    if args.time_passes {
        let total: Duration = report.times.values().sum();
        let mut times: Vec<_> = report.times.iter().map(|(pass, &time)| (time, &**pass)).collect();
        times.sort_by(|a, b| b.cmp(a));
        for (time, pass) in times.into_iter().chain([(total, "total")]) {
            let share = 100.0 * time.as_secs_f64() / total.as_secs_f64().max(f64::MIN_POSITIVE);
            writeln!(out, "{:9.2} ms {share:5.1}%  {pass}", 1e3 * time.as_secs_f64())?;
        }
    }
    Ok(out.flush()?)
}
