//! The options.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{CommandFactory, Parser, ValueEnum};
use swpp_midend::analysis::{PRINTABLE, Printable};
use swpp_midend::ir::{Function, Module};
use swpp_midend::pass::PipelineError;
use swpp_midend::target::{self, Target};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Level {
    /// No pass
    #[value(name = "0")]
    None,
    /// Promotion, inlining and scalar clean-up
    #[value(name = "1")]
    Cheap,
    /// Every pass; -O3 is the same
    #[value(name = "2", alias = "3")]
    Full,
    /// -O2, without speed that costs much code
    #[value(name = "s")]
    Small,
    /// -O2, without speed that costs any code
    #[value(name = "z")]
    Smallest,
}

impl Level {
    fn from_llvm_pipeline(pipeline: &str) -> Option<Self> {
        let name = pipeline.strip_prefix("default<O")?.strip_suffix('>')?;
        Self::from_str(name, false).ok()
    }
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Emit {
    /// LLVM text; see --llvm-version
    Llvm,
    /// The compact stored form, which this command also reads
    Binary,
    /// LLVM 15 text for the official back end of the SWPP machine
    Swpp,
    /// An object file for x86-64 or AArch64, by the module's triple; needs the feature `cranelift`
    Object,
    /// For Graphviz: each function's blocks, with its loops and memory SSA
    Dot,
    /// For Graphviz: each function's dominator tree
    DotDominators,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum RemarkFormat {
    /// One line each
    Text,
    /// One JSON object on each line
    Json,
}

/// Optimises LLVM IR. With no pipeline it reads, verifies and writes.
#[derive(Parser)]
#[command(name = "swpp-opt", version)]
pub struct Args {
    /// Modules as LLVM text or in the binary form, which are linked; `-` is standard input
    #[arg(value_name = "INPUT", required_unless_present_any = ["list_passes", "export_rules"])]
    pub inputs: Vec<PathBuf>,
    /// Take from this module only the definitions that the inputs need
    #[arg(long, value_name = "FILE", help_heading = "Linking")]
    pub runtime: Vec<PathBuf>,
    /// Make every definition internal but these, for whole-program optimisation
    #[arg(long, value_name = "NAMES", value_delimiter = ',', help_heading = "Linking")]
    pub internalize: Option<Vec<String>>,
    /// Where the result goes; `-` is standard output
    #[arg(short, long, default_value = "-")]
    pub output: PathBuf,
    /// A standard pipeline
    #[arg(short = 'O', conflicts_with = "passes")]
    pub level: Option<Level>,
    /// A pipeline by name, such as 'sroa,gvn-hoist,dce'; options follow a name as <key=value;key=value>
    #[arg(long, value_name = "PIPELINE")]
    pub passes: Option<String>,
    /// The machine that passes ask about: generic, x86-64, aarch64, gpu or swpp [default: by the module's triple]
    #[arg(long, value_name = "NAME", value_parser = |name: &str| find_named("target", name, target::ALL, Target::name))]
    pub target: Option<&'static dyn Target>,
    /// What to write
    #[arg(long, value_name = "KIND", default_value = "llvm")]
    pub emit: Emit,
    /// The version of LLVM that will read the text, from 15 to 22 [default: 22]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(15..=22))]
    pub llvm_version: Option<u32>,
    /// Write LLVM text, which is the default
    #[arg(short = 'S', conflicts_with = "emit")]
    _text: bool,
    /// How many threads to use; 0 is one for each core. The result is the same for any number
    #[arg(short = 'j', long, value_name = "N", default_value_t = 0)]
    pub threads: usize,
    /// List the passes and analyses
    #[arg(long, exclusive = true)]
    pub list_passes: bool,
    /// Peephole rules of your own, which `simplify` tries before the built-in ones
    #[arg(long, value_name = "FILE")]
    pub rules: Option<PathBuf>,
    /// Write the built-in peephole rules, or those of --rules, as tools/prove reads them
    #[arg(long, conflicts_with = "inputs")]
    pub export_rules: bool,

    /// Write these analyses of the result instead of the module
    #[arg(
        long,
        value_name = "ANALYSES",
        value_delimiter = ',',
        conflicts_with = "emit",
        help_heading = "Looking inside"
    )]
    #[arg(value_parser = |name: &str| find_named("analysis", name, PRINTABLE, |entry| entry.name))]
    pub print: Vec<Printable>,
    /// Show the IR after these passes, or after `all`
    #[arg(long, value_name = "PASSES", value_delimiter = ',', help_heading = "Looking inside")]
    pub print_after: Vec<String>,
    /// Show what each pass changed, as a diff
    #[arg(long, help_heading = "Looking inside")]
    pub print_changed: bool,
    /// Show, draw, check or remark on only these functions
    #[arg(long, value_name = "NAME", help_heading = "Looking inside")]
    pub function: Vec<String>,
    /// Say what passes did, and why they passed over candidates
    #[arg(long, value_name = "FORMAT", num_args = 0..=1, require_equals = true, default_missing_value = "text")]
    #[arg(help_heading = "Looking inside")]
    pub remarks: Option<RemarkFormat>,
    /// Show how often each pass did each thing
    #[arg(long, help_heading = "Looking inside")]
    pub stats: bool,
    /// Show the time in each pass
    #[arg(long, help_heading = "Looking inside")]
    pub time_passes: bool,

    /// Verify the IR after each pass
    #[arg(long, help_heading = "Checking")]
    pub verify_each: bool,
    /// Run each function that a pass changed, before and after, and stop at the first that differs
    #[arg(long, help_heading = "Checking")]
    pub check: bool,
    /// Run `main` in the interpreter instead of writing the module; its exit status is the command's
    #[arg(long, conflicts_with_all = ["emit", "print"], help_heading = "Checking")]
    pub run: bool,
    /// The most instructions that --run executes, or --check for one input
    #[arg(long, value_name = "N", help_heading = "Checking")]
    pub fuel: Option<u64>,
    /// Make only the first N changes, and say which was the last
    #[arg(long, value_name = "N", help_heading = "Checking")]
    pub bisect: Option<u64>,
    /// Leave these passes out, wherever in the pipeline they stand
    #[arg(long, value_name = "PASS", value_delimiter = ',', help_heading = "Checking")]
    pub skip: Vec<String>,

    /// Shrink the module for as long as this shell command, given its path as the last argument, exits with 0
    #[arg(long, value_name = "COMMAND", conflicts_with_all = ["level", "passes"], help_heading = "Checking")]
    pub reduce: Option<String>,
}

impl Args {
    /// The arguments of this process. As in LLVM's `opt`, a long option may have one dash, and `--passes` may name a
    /// standard pipeline as `default<O2>`.
    pub fn from_command_line() -> Self {
        let command = Self::command();
        let is_long_option = |name: &str| command.get_arguments().any(|option| option.get_long() == Some(name));
        let mut words: Vec<OsString> = std::env::args_os().collect();
        for word in words.iter_mut().skip(1).take_while(|word| *word != "--") {
            if let Some(option) = word.to_str().and_then(|word| word.strip_prefix('-'))
                && is_long_option(option.split('=').next().unwrap_or(option))
            {
                *word = format!("--{option}").into();
            }
        }
        let mut args = Self::parse_from(words);
        if let Some(level) = args.passes.as_deref().and_then(Level::from_llvm_pipeline) {
            args.level = Some(level);
            args.passes = None;
        }
        args
    }

    /// Whether `--function` lets this function be shown.
    pub fn shows(&self, name: &str) -> bool {
        self.function.is_empty()
            || self
                .function
                .iter()
                .any(|wanted| wanted.trim_start_matches('@') == name)
    }

    /// The bodies that `--function` names; all where it is not given.
    pub fn chosen_functions<'m>(&self, module: &'m Module) -> Result<Vec<&'m Function>, PipelineError> {
        let names = || module.bodies.iter().map(|func| func.name(&module.ctx));
        let mut wanted = self.function.iter().map(|name| name.trim_start_matches('@'));
        match wanted.find(|name| module.function(name).is_none()) {
            Some(missing) => Err(PipelineError::unknown("function with a body", missing, names())),
            None => Ok(module
                .bodies
                .iter()
                .filter(|func| self.shows(func.name(&module.ctx)))
                .collect()),
        }
    }
}

/// The item called `name`, or an error that suggests the nearest.
fn find_named<T: Copy>(
    what: &'static str,
    name: &str,
    items: &[T],
    name_of: impl Fn(T) -> &'static str,
) -> Result<T, PipelineError> {
    let found = items.iter().copied().find(|&item| name_of(item) == name);
    found.ok_or_else(|| PipelineError::unknown(what, name, items.iter().map(|&item| name_of(item))))
}
