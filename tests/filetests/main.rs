//! Runs each `.ll` file under `tests/files` as a test. Comment lines say what must hold:
//!
//! | Line | Meaning |
//! |---|---|
//! | `; pass: PIPELINE` | What to run: pass names, `-O1` or `-O2`. It may be empty |
//! | `; target: NAME` | The target, in place of the triple's |
//! | `; print: ANALYSIS` | Match that analysis of each function, in place of the module |
//! | `; CHECK: TEXT` | See [`check`] |
//! | `; unchanged: @f @g` | These functions come through as they were |
//! | `; expect: LINE` | What `main` prints, before and after |
//! | `; count: REGEX == N` | How many lines of `@kernel` match, once dead code is gone; also `<=` and `>=` |
//! | `; loop-loads: N` | Some innermost loop of `@kernel` has at most so many loads |
//!
//! Whatever a file says, the IR is verified after each pass, the result must print as a fixed point, and it must
//! refine the input. With the feature `testing`, the same must hold for a few mutants of the file.

mod check;

use std::path::{Path, PathBuf};

use libtest_mimic::{Arguments, Failed, Trial};
use regex::Regex;
use swpp_midend::analysis::loops::LoopInfo;
use swpp_midend::analysis::{Analyses, PRINTABLE};
use swpp_midend::interp::{CheckScope, Checker, Interpreter};
use swpp_midend::ir::{DomTree, Inst, Module, Op};
use swpp_midend::pass::{Driver, Pass};
use swpp_midend::target::{self, Target};
use swpp_midend::transform::utils::dead::erase_if_dead;
use swpp_midend::{pipeline, text};

fn main() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/files");
    let trial = |path: PathBuf| {
        let name = path.strip_prefix(&root).unwrap().display().to_string();
        Trial::test(name, move || run(&std::fs::read_to_string(path)?))
    };
    libtest_mimic::run(&Arguments::from_args(), files(&root).into_iter().map(trial).collect()).exit();
}

fn files(path: &Path) -> Vec<PathBuf> {
    if !path.is_dir() {
        return path
            .extension()
            .filter(|&extension| extension == "ll")
            .map(|_| path.to_owned())
            .into_iter()
            .collect();
    }
    let mut found: Vec<_> = path
        .read_dir()
        .unwrap()
        .flat_map(|entry| files(&entry.unwrap().path()))
        .collect();
    found.sort();
    found
}

/// The rest of each comment line that starts with `key` and a colon.
fn directives<'a>(source: &'a str, key: &str) -> Vec<&'a str> {
    let value = |line: &'a str| line.strip_prefix("; ")?.strip_prefix(key)?.strip_prefix(':');
    source.lines().filter_map(value).map(str::trim).collect()
}

fn require(holds: bool, message: impl FnOnce() -> String) -> Result<(), Failed> {
    if holds { Ok(()) } else { Err(message().into()) }
}

fn run(source: &str) -> Result<(), Failed> {
    let before = text::parse(source)?;
    let [passes] = directives(source, "pass")[..] else {
        return Err("the file needs one `; pass:` line".into());
    };
    let target: &dyn Target = match (directives(source, "target").first(), passes) {
        (Some(name), _) => target::by_name(name).ok_or("no such target")?,
        (None, "load2aload") => &target::Swpp,
        (None, "address-type-promotion") => &target::AArch64,
        (None, _) => target::for_triple(&before.ctx.triple),
    };
    let passes = match passes {
        "-O1" => pipeline::o1(target),
        "-O2" => pipeline::o2(target),
        names => pipeline::parse(names)?,
    };
    #[cfg(feature = "testing")]
    check_mutants(&before, &passes, target)?;
    let mut after = before.clone();
    Driver::new(target).verifying().run(&passes, &mut after)?;
    let printed = text::print(&after);
    let one_at_a_time = passes.passes.iter().all(|pass| matches!(pass, Pass::Function(_)));
    let scope = if one_at_a_time {
        CheckScope::EveryFunction
    } else {
        CheckScope::Exported
    };
    judge(source, target, scope, &before, after, &printed)
        .map_err(|failed| format!("{}\n\nThe result:\n{printed}", failed.message().unwrap_or_default()).into())
}

/// Tries the passes on near misses of the file. `SWPP_MUTANTS` gives another number of them.
#[cfg(feature = "testing")]
fn check_mutants(module: &Module, passes: &swpp_midend::pass::Pipeline, target: &dyn Target) -> Result<(), Failed> {
    // The SWPP machine's passes refuse much of what an edit brings in.
    if target.is_integer_only() {
        return Ok(());
    }
    let count = std::env::var("SWPP_MUTANTS").map_or(Ok(8), |count| count.parse())?;
    let mut test = swpp_midend::testing::PassTest::new(passes.clone()).on(target);
    // Many edits make a loop endless.
    test.options.fuel = 3000;
    test.run_mutants(module, 0..count)?;
    Ok(())
}

fn judge(
    source: &str,
    target: &dyn Target,
    scope: CheckScope,
    before: &Module,
    after: Module,
    printed: &str,
) -> Result<(), Failed> {
    if let Some(found) = Checker::new(before, &after)
        .with_scope(scope)
        .with_platform(target)
        .check_module()
        .counterexample()
    {
        return Err(format!("miscompiled: {found}").into());
    }
    let expected = directives(source, "expect");
    for module in [before, &after].into_iter().filter(|_| !expected.is_empty()) {
        // A program that maps pages needs a host's memory, whatever machine it was optimised for.
        let run = match module.ctx.lookup("mmap") {
            Some(_) => Interpreter::new(module).run_main(),
            None => Interpreter::new(module).with_platform(target).run_main(),
        };
        let stdout = String::from_utf8_lossy(&run.stdout);
        run.status?;
        require(stdout.lines().eq(expected.iter().copied()), || {
            format!("main printed:\n{stdout}")
        })?;
    }
    require(text::print(&text::parse(printed)?) == printed, || {
        "printing is not a fixed point".to_owned()
    })?;

    let unchanged = directives(source, "unchanged");
    for name in unchanged.iter().flat_map(|line| line.split_whitespace()) {
        let body = |module: &Module| {
            Some(text::print_function(
                &module.ctx,
                module.function(name.strip_prefix('@')?)?,
            ))
        };
        require(body(before).is_some() && body(before) == body(&after), || {
            format!("{name} has changed, or is missing")
        })?;
    }
    let checks = match directives(source, "print").first() {
        Some(name) => {
            let describe = PRINTABLE
                .iter()
                .find(|entry| entry.name == *name)
                .ok_or("no such analysis")?
                .describe;
            let analyses = Analyses::new(&after.ctx, target);
            let lines: String = after
                .bodies
                .iter()
                .map(|f| format!("@{}\n{}", f.name(&after.ctx), describe(&analyses, f)))
                .collect();
            check::run(source, &lines).map_err(|why| format!("{why}\n{lines}"))?
        }
        None => check::run(source, printed)?,
    };
    let asserted = checks + unchanged.len() + expected.len() + check_kernel(source, after)?;
    require(asserted > 0, || "the file asserts nothing".to_owned())
}

/// Checks the `count` and `loop-loads` lines, and gives their number.
fn check_kernel(source: &str, mut module: Module) -> Result<usize, Failed> {
    let (counts, loop_loads) = (directives(source, "count"), directives(source, "loop-loads"));
    if counts.is_empty() && loop_loads.is_empty() {
        return Ok(0);
    }
    let kernel = module
        .ctx
        .lookup("kernel")
        .and_then(|kernel| module.bodies.get_mut(kernel))
        .ok_or("@kernel is gone")?;
    for inst in kernel.all_insts().collect::<Vec<Inst>>() {
        erase_if_dead(&module.ctx, kernel, inst);
    }
    let body = text::print_function(&module.ctx, kernel);
    for line in &counts {
        let [wanted, relation, pattern] = line.rsplitn(3, ' ').collect::<Vec<_>>()[..] else {
            return Err("a bad `count` line".into());
        };
        let (pattern, wanted) = (Regex::new(pattern)?, wanted.parse::<usize>()?);
        let found = body
            .lines()
            .filter(|line| line.starts_with(' ') && pattern.is_match(line))
            .count();
        let holds = found == wanted || relation == "<=" && found < wanted || relation == ">=" && found > wanted;
        require(holds, || format!("{found} lines match `{line}`"))?;
    }
    for most in &loop_loads {
        let loops = LoopInfo::new(kernel, &DomTree::new(kernel));
        let loads = |this| {
            let insts = loops.blocks(this).iter().flat_map(|&block| kernel.insts(block));
            insts.filter(|&inst| matches!(kernel.op(inst), Op::Load(_))).count()
        };
        let fewest = loops
            .inner_first()
            .filter(|&this| loops.is_innermost(this))
            .map(loads)
            .min()
            .ok_or("@kernel has no loop")?;
        require(fewest <= most.parse()?, || {
            format!("the loop has {fewest} loads, not {most}")
        })?;
    }
    Ok(counts.len() + loop_loads.len())
}
