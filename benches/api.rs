//! Times each thing that users call, per instruction, on one small function and on a large module.
//!
//! The large module is a thousand such functions, or is the `.ll` file that `SWPP_BENCH_MODULE` names.

use std::hint::black_box;
use std::time::Duration;

use criterion::{BatchSize, Bencher, Criterion, Throughput};
use swpp_midend::analysis::{Analyses, Analysis, Dependence};
use swpp_midend::analysis::{alias, call_graph, dominators, liveness, loop_access, loops};
use swpp_midend::analysis::{memory_insts, memory_ssa, motion, scev, value_facts};
use swpp_midend::ir::builder::FunctionBuilder;
use swpp_midend::ir::{self, BinaryOp, Flags, Function, Inst, IntPredicate, Module, Type};
use swpp_midend::pass::{Driver, Pipeline};
use swpp_midend::target::{Swpp, Target, X86_64};
use swpp_midend::{binary, native, pipeline, text};

/// A function of about 100 instructions, as a front end would make it: loops over an array, with branches.
fn add_function(module: &mut Module, seed: i128) {
    let function = module
        .declare_function(&format!("f{seed}"), Type::I32, &[Type::PTR, Type::I32])
        .unwrap();
    let mut b = FunctionBuilder::new(module, function).unwrap();
    let (array, len, one) = (b.param(0), b.param(1), b.int(Type::I32, 1));
    let total = b.slot(Type::I32);
    b.store(one, total);
    for round in 0..4 {
        let i = b.variable("i", one);
        let is_inside = |b: &mut FunctionBuilder<'_>| {
            let at = b.get(i);
            b.icmp(IntPredicate::Slt, at, len)
        };
        b.while_loop(is_inside, |b| {
            let (at, factor) = (b.get(i), b.int(Type::I32, 3 + seed + round));
            let before = b.binary_with(BinaryOp::Sub, Flags::NSW, at, one);
            let [here, there] = [at, before].map(|index| b.element_address(Type::I32, array, index));
            let [own, previous, sum] = [here, there, total].map(|address| b.load(Type::I32, address));
            let is_falling = b.icmp(IntPredicate::Slt, own, previous);
            b.if_then(is_falling, |b| {
                let scaled = b.mul(sum, factor);
                b.store(scaled, total);
            });
            let mixed = b.binary([BinaryOp::Add, BinaryOp::Xor][round as usize % 2], own, previous);
            b.store(mixed, here);
            let next = b.binary_with(BinaryOp::Add, Flags::NSW, at, one);
            b.set(i, next);
        });
    }
    let result = b.load(Type::I32, total);
    b.ret(result);
    b.finish().unwrap();
}

fn build(functions: i128) -> Module {
    let mut module = Module::new();
    (0..functions).for_each(|seed| add_function(&mut module, seed));
    module
}

fn optimised(module: &Module, target: &dyn Target, passes: &Pipeline) -> Module {
    let mut module = module.clone();
    Driver::new(target).run(passes, &mut module).unwrap();
    module
}

/// Asks alias analysis about each access and the one before it, as it computes nothing by itself.
struct AliasQueries;

impl Analysis for AliasQueries {
    const DEPENDS_ON: Dependence = Dependence::Memory;

    fn compute(func: &Function, analyses: &Analyses<'_>) -> Self {
        let (ctx, alias) = (analyses.ctx, analyses.get::<alias::AliasAnalysis>(func));
        let accesses = || func.all_insts().filter_map(|inst| alias::Location::of(ctx, func, inst));
        accesses()
            .zip(accesses().skip(1))
            .for_each(|(a, b)| _ = black_box(alias.alias(ctx, func, a, b)));
        Self
    }
}

type Analyse = fn(&Module);

/// Asks a question of each instruction, for the analyses that keep nothing.
fn ask<R>(module: &Module, question: impl Fn(&Function, Inst) -> R) {
    module
        .bodies
        .iter()
        .for_each(|func| func.all_insts().for_each(|inst| _ = black_box(question(func, inst))));
}

fn analyse<A: Analysis>(module: &Module) {
    let analyses = Analyses::new(&module.ctx, &X86_64);
    module
        .bodies
        .iter()
        .for_each(|func| _ = black_box(analyses.get::<A>(func)));
}

/// Times the making of a module, and not the freeing of it.
fn without_freeing(bencher: &mut Bencher<'_>, make: impl Fn() -> Module) {
    bencher.iter_batched(|| (), |()| make(), BatchSize::PerIteration);
}

fn measure(criterion: &mut Criterion, size: &str, functions: i128, module: &Module) {
    let mut group = criterion.benchmark_group(size);
    let count = |module: &Module| Throughput::Elements(module.bodies.iter().map(|func| func.inst_count() as u64).sum());
    group
        .throughput(count(&build(functions)))
        .bench_function("build", |b| without_freeing(b, || build(functions)));

    let (source, stored) = (text::print(module), binary::save(module));
    group.throughput(count(module));
    group.bench_function("parse", |b| without_freeing(b, || text::parse(&source).unwrap()));
    group.bench_function("verify", |b| b.iter(|| ir::verify(module).unwrap()));
    group.bench_function("print", |b| b.iter(|| text::print(module)));
    group.bench_function("save", |b| b.iter(|| binary::save(module)));
    group.bench_function("load", |b| without_freeing(b, || binary::load(&stored).unwrap()));

    let prepared = optimised(module, &X86_64, &pipeline::parse("sroa,simplify,simplify-cfg").unwrap());
    let analyses: [(&str, Analyse); _] = [
        ("dominators", analyse::<dominators::DomTree>),
        ("post-dominators", analyse::<dominators::PostDomTree>),
        ("loops", analyse::<loops::LoopInfo>),
        ("alias", analyse::<AliasQueries>),
        ("value-facts", |module| {
            ask(module, |func, inst| {
                value_facts::int_facts(&module.ctx, func, inst.into())
            })
        }),
        ("motion", |module| {
            ask(module, |func, inst| {
                motion::is_safe_to_speculate(&module.ctx, func, inst)
            })
        }),
        ("memory-insts", analyse::<memory_insts::MemoryInsts>),
        ("memory-ssa", analyse::<memory_ssa::MemorySsa>),
        ("scev", analyse::<scev::Evolutions>),
        ("loop-access", analyse::<loop_access::AccessReport>),
        ("liveness", analyse::<liveness::Liveness>),
        ("call-graph", |module| _ = black_box(call_graph::CallGraph::new(module))),
    ];
    for (name, analyse) in analyses {
        group.bench_function(format!("analysis {name}"), |b| b.iter(|| analyse(&prepared)));
    }

    let mut run = |name: &str, input: &Module, target: &dyn Target, passes: Pipeline| {
        let optimise = |module: &mut Module| Driver::new(target).run(&passes, module).unwrap();
        group.bench_function(name, |b| {
            b.iter_batched_ref(|| input.clone(), optimise, BatchSize::LargeInput)
        });
    };
    run("O1", module, &X86_64, pipeline::o1(&X86_64));
    run("O2", module, &X86_64, pipeline::o2(&X86_64));
    for name in pipeline::registry().entries.iter().map(|entry| entry.name) {
        let target: &dyn Target = if name == "load2aload" || name.starts_with("swpp") {
            &Swpp
        } else {
            &X86_64
        };
        let (input, passes) = (
            if name == "sroa" { module } else { &prepared },
            pipeline::parse(name).unwrap(),
        );
        // The SWPP machine cannot express every module.
        if Driver::new(target).run(&passes, &mut input.clone()).is_ok() {
            run(&format!("pass {name}"), input, target, passes);
        }
    }
    if native::Jit::new(&prepared).is_ok() {
        group.bench_function("jit", |b| b.iter(|| native::Jit::new(&prepared).unwrap()));
    }
}

fn main() {
    const LARGE: i128 = 1000;
    #[cfg(feature = "parallel")]
    rayon::ThreadPoolBuilder::new()
        .num_threads(1)
        .use_current_thread()
        .build_global()
        .unwrap();
    let quick = Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(100))
        .measurement_time(Duration::from_millis(400));
    let mut criterion = quick.nresamples(2000).configure_from_args();
    let named = std::env::var_os("SWPP_BENCH_MODULE").map(|path| text::parse(std::fs::read(path).unwrap()).unwrap());
    measure(&mut criterion, "small", 1, &build(1));
    measure(&mut criterion, "large", LARGE, &named.unwrap_or_else(|| build(LARGE)));
}
