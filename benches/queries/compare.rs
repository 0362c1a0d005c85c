//! Times both sides, and checks their answers.

use std::error::Error;
use std::time::{Duration, Instant};

use swpp_midend::link::Runtime;
use swpp_midend::native::{Jit, NativeOptions};
use swpp_midend::pass::Pipeline;
use swpp_midend::target::{self, ForCranelift};
use swpp_midend::{ir, pipeline, text};

use crate::llvm::Llvm;
use crate::query::{self, Query, Table};

type Outcome<T> = Result<T, Box<dyn Error>>;

/// How many queries one side compiles before the other has its turn, so that both meet the same load on the machine.
const TURN: u64 = 50;

/// The time in each step, over all queries.
#[derive(Default)]
struct Times {
    build: Duration,
    optimize: Duration,
    load: Duration,
    free: Duration,
    /// Running each query for the second time, which is no part of compiling it.
    run: Duration,
}

impl Times {
    fn compiling(&self) -> Duration {
        self.build + self.optimize + self.load + self.free
    }

    fn print(&self, side: &str, count: u64) {
        print!("{side:14}");
        for time in [
            self.build,
            self.optimize,
            self.load,
            self.free,
            self.compiling(),
            self.run,
        ] {
            print!("{:12.1}", time.as_secs_f64() * 1e6 / count as f64);
        }
        println!();
    }
}

fn timed<T>(total: &mut Duration, work: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let result = work();
    *total += start.elapsed();
    result
}

struct Workload {
    runtime: Runtime,
    passes: Pipeline,
    jit: Jit,
    table: Table,
}

impl Workload {
    fn new() -> Outcome<Self> {
        let host = ir::Module::for_host();
        let target = Box::leak(Box::new(ForCranelift(target::for_triple(&host.ctx.triple))));
        let passes = pipeline::o2(target);
        // An empty module prints as its triple and its data layout.
        let mut runtime = text::parse(format!("{host}{}", include_str!("runtime.ll")))?;
        passes.run(&mut runtime)?;
        Ok(Self {
            runtime: Runtime::new(runtime),
            passes,
            jit: Jit::empty(&NativeOptions::default()),
            table: Table::new(),
        })
    }

    fn answer(&self, seed: u64, times: &mut Times) -> Outcome<Vec<i64>> {
        let mut module = timed(&mut times.build, || query::build(&self.runtime, seed))?;
        timed(&mut times.optimize, || self.passes.run(&mut module))?;
        let id = timed(&mut times.load, || self.jit.add(&module))?;
        // SAFETY: the module has no constructors, and the query is not called once it is removed.
        let query: extern "C" fn(*const u8, *mut i64) -> i64 =
            timed(&mut times.load, || unsafe { self.jit.function("query") })?;
        // SAFETY: the query is loaded.
        let answer = unsafe { self.run_twice(query, times) };
        timed(&mut times.free, || drop(module));
        timed(&mut times.free, || self.jit.remove(id))?;
        Ok(answer)
    }

    /// # Safety
    ///
    /// As for [`Table::answer`].
    unsafe fn run_twice(&self, query: Query, times: &mut Times) -> Vec<i64> {
        // SAFETY: the caller has promised so.
        let run = || unsafe { self.table.answer(query) };
        run();
        timed(&mut times.run, run)
    }

    fn answer_by_llvm(&self, llvm: &Llvm, seed: u64, times: &mut Times) -> Outcome<Vec<i64>> {
        let mut module = llvm.parse(&query::build(&self.runtime, seed)?.to_string())?;
        timed(&mut times.optimize, || llvm.optimize(&mut module))?;
        let loaded = timed(&mut times.load, || llvm.load(module))?;
        // SAFETY: the query is loaded.
        let answer = unsafe { self.run_twice(loaded.query, times) };
        timed(&mut times.free, || llvm.remove(loaded))?;
        Ok(answer)
    }
}

fn resident_kilobytes() -> Outcome<u64> {
    let status = std::fs::read_to_string("/proc/self/status")?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:"));
    Ok(line.ok_or("no VmRSS")?.trim_end_matches("kB").trim().parse()?)
}

pub fn run() -> Outcome<()> {
    let count: u64 = std::env::var("SWPP_QUERIES").map_or(Ok(1000), |count| count.parse())?;
    let workload = Workload::new()?;

    // Memory is watched before LLVM is in the process.
    let mut ours = Times::default();
    for seed in 0..count {
        workload.answer(seed, &mut ours)?;
        if [count / 10, count / 2, count].contains(&(seed + 1)) {
            println!("{} KB resident after {} queries", resident_kilobytes()?, seed + 1);
        }
    }
    let headings = ["build, link", "-O2", "JIT", "free", "in all", "run"];
    println!(
        "us per query  {}",
        headings.map(|heading| format!("{heading:>12}")).concat()
    );
    let library = std::env::var("SWPP_LLVM").unwrap_or("libLLVM-22.so".to_owned());
    let llvm = match Llvm::open(&library) {
        Ok(llvm) => llvm,
        Err(why) => {
            ours.print("swpp-midend", count);
            println!("no comparison with LLVM: {why}");
            return Ok(());
        }
    };

    let (mut ours, mut theirs) = (Times::default(), Times::default());
    for first in (0..count).step_by(TURN as usize) {
        let seeds = first..count.min(first + TURN);
        let answers = seeds.clone().map(|seed| workload.answer(seed, &mut ours));
        let answers = answers.collect::<Outcome<Vec<_>>>()?;
        for (seed, answer) in seeds.zip(answers) {
            if workload.answer_by_llvm(&llvm, seed, &mut theirs)? != answer {
                return Err(format!("the answers to query {seed} differ").into());
            }
        }
    }
    ours.print("swpp-midend", count);
    theirs.print("LLVM", count);
    let speedup = theirs.compiling().as_secs_f64() / ours.compiling().as_secs_f64();
    println!("{count} queries agree, and are compiled {speedup:.1}x as fast as by LLVM");
    Ok(())
}
