//! `swpp-opt`: reads a module, runs a pipeline on it, and writes or runs the result.

mod args;
mod execute;
mod failure;
mod files;
mod inputs;
mod optimize;
mod reduce;

use std::io::Write;
use std::path::Path;
use std::process::ExitCode;

use swpp_midend::analysis::{self, Analyses};
use swpp_midend::ir::Module;
use swpp_midend::pass::{Driver, Pipeline};
use swpp_midend::target::{self, Target};
use swpp_midend::transform::simplify::RuleSet;
use swpp_midend::{binary, dot, pipeline, text};

use args::{Args, Emit, Level};
use failure::Failure;

/// More threads than this, or than there are cores, would only take time to start.
const MAX_THREADS: usize = 64;

fn main() -> ExitCode {
    run(&Args::from_command_line()).unwrap_or_else(Failure::report)
}

fn run(args: &Args) -> Result<ExitCode, Failure> {
    let rules = args.rules.as_deref().map(read_rules).transpose()?;
    if args.export_rules {
        let json = rules.as_ref().unwrap_or(RuleSet::built_in()).to_json_lines();
        files::write(&args.output, |out| Ok(out.write_all(json.as_bytes())?))?;
        return Ok(ExitCode::SUCCESS);
    }
    let Some((first, others)) = args.inputs.split_first() else {
        files::write(Path::new("-"), |out| Ok(list_passes(out)?))?;
        return Ok(ExitCode::SUCCESS);
    };
    rayon::ThreadPoolBuilder::new()
        .num_threads(thread_count(args.threads))
        .use_current_thread()
        .build_global()?;
    // A mistake on the command line is reported before a large input is read.
    let named = args.passes.as_deref().map_or(Ok(Pipeline::new()), pipeline::parse)?;
    if args.llvm_version.is_some() && args.emit != Emit::Llvm {
        return Err("--llvm-version is only for --emit=llvm".into());
    }
    let mut module = inputs::read(args, first, others)?;
    let mut target = args.target.unwrap_or_else(|| target::for_triple(&module.ctx.triple));
    if args.emit == Emit::Object {
        target = Box::leak(Box::new(target::ForCranelift(target)));
    }
    if let Some(command) = &args.reduce {
        module = reduce::run(command, &module)?;
    }
    let passes = args.level.map_or(named, |level| standard_pipeline(level, target));
    optimize::run(args, target, rules.as_ref(), &passes, &mut module)?;
    if args.emit == Emit::Swpp {
        // The output needs this, whatever --bisect leaves out.
        let legalize = swpp_midend::transform::swpp::legalize();
        Driver::new(target).verifying().run(&legalize, &mut module)?;
    }
    if args.run {
        return execute::run_main(args, target, module);
    }
    files::write(&args.output, |out| emit(args, target, &module, out))?;
    // Freeing it piece by piece would only delay the exit.
    std::mem::forget(module);
    Ok(ExitCode::SUCCESS)
}

/// Counting the cores reads several files, which shows in a short run, so it is done only where it matters.
fn thread_count(wanted: usize) -> usize {
    if wanted <= MAX_THREADS {
        return wanted;
    }
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    wanted.min(cores.max(MAX_THREADS))
}

fn read_rules(path: &Path) -> Result<RuleSet, Failure> {
    let name = path.display().to_string();
    let text = std::fs::read_to_string(path).map_err(|error| format!("cannot read {name}: {error}"))?;
    Ok(RuleSet::parse(&name, &text)?)
}

fn standard_pipeline(level: Level, target: &'static dyn Target) -> Pipeline {
    match level {
        Level::None => Pipeline::new(),
        Level::Cheap => pipeline::o1(target),
        Level::Full => pipeline::o2(target),
        Level::Small => pipeline::os(target),
        Level::Smallest => pipeline::oz(target),
    }
}

fn emit(args: &Args, target: &dyn Target, module: &Module, out: &mut dyn Write) -> Result<(), Failure> {
    if !args.print.is_empty() {
        return print_analyses(args, target, module, out);
    }
    match args.emit {
        Emit::Llvm => {
            let dialect = args.llvm_version.and_then(text::Dialect::llvm);
            text::write_as(module, dialect.unwrap_or_default(), out)?;
        }
        Emit::Dot | Emit::DotDominators => {
            let draw = if args.emit == Emit::Dot {
                dot::cfg
            } else {
                dot::dominator_tree
            };
            args.chosen_functions(module)?
                .iter()
                .try_for_each(|func| out.write_all(draw(&module.ctx, func).as_bytes()))?;
        }
        #[cfg(feature = "cranelift")]
        Emit::Object => out.write_all(&swpp_midend::native::emit_object(module, &Default::default())?)?,
        #[cfg(not(feature = "cranelift"))]
        Emit::Object => return Err("--emit=object needs a build with `--features cli,cranelift`".into()),
        Emit::Binary => out.write_all(&binary::save(module))?,
        Emit::Swpp => text::write_as(module, text::Dialect::Llvm15Typed, out)?,
    }
    Ok(())
}

fn print_analyses(args: &Args, target: &dyn Target, module: &Module, out: &mut dyn Write) -> Result<(), Failure> {
    let analyses = Analyses::new(&module.ctx, target);
    for func in args.chosen_functions(module)? {
        for printable in &args.print {
            writeln!(out, "{} of @{}:", printable.name, func.name(&module.ctx).escape_debug())?;
            for line in (printable.describe)(&analyses, func).lines() {
                writeln!(out, "  {line}")?;
            }
        }
    }
    Ok(())
}

fn list_passes(out: &mut dyn Write) -> std::io::Result<()> {
    writeln!(out, "Passes, for --passes:")?;
    for entry in pipeline::registry().entries {
        writeln!(out, "  {:24}{}", entry.name, entry.summary)?;
    }
    writeln!(out, "\nAnalyses, for --print:")?;
    analysis::PRINTABLE
        .iter()
        .try_for_each(|entry| writeln!(out, "  {:24}{}", entry.name, entry.summary))
}
