//! What must hold of every pass and pipeline on generated programs. A pass is covered as soon as it is registered.
//!
//! Each `PassTest` checks validity, refinement, the text's round trip and determinism. To try more seeds, use the
//! example `try_passes`.

#![cfg(feature = "testing")]

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use swpp_midend::analysis::{Analyses, PRINTABLE};
use swpp_midend::interp::Interpreter;
use swpp_midend::ir::{Context, Function, Inst, Module};
use swpp_midend::pass::{Driver, FunctionPass, PassContext, Pipeline};
use swpp_midend::target::{AArch64, Gpu, MaskedAccesses, Swpp, Target, VectorUnit, X86_64};
use swpp_midend::testing::{Generator, Layout, PassTest, Profile, Shape, check_round_trip, random_pipeline};
use swpp_midend::{pipeline, text};

/// The passes that change no program's text. Random pipelines hold them all the same.
const KEEP_THE_TEXT: [&str; 2] = ["verify", "compact"];

fn is_for_swpp(pass: &str) -> bool {
    pass == "load2aload" || pass.starts_with("swpp")
}

fn portable_passes() -> Vec<&'static str> {
    pipeline::registry()
        .entries
        .iter()
        .map(|entry| entry.name)
        .filter(|name| !is_for_swpp(name))
        .collect()
}

fn seeded(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    }
}

#[test]
fn each_pass_is_right_and_changes_a_fifth_of_its_programs() {
    let mut problems = Vec::new();
    for name in pipeline::registry()
        .entries
        .iter()
        .map(|entry| entry.name)
        .filter(|&name| !KEEP_THE_TEXT.contains(&name))
    {
        let target: &dyn Target = if is_for_swpp(name) { &Swpp } else { &X86_64 };
        match PassTest::new(pipeline::parse(name).unwrap()).on(target).run(0..200) {
            Ok(summary) if 5 * summary.changed >= summary.programs && 10 * summary.unchecked <= summary.changed => {
                println!("{name}: {summary}");
            }
            Ok(summary) => problems.push(format!("{name} is hardly tested: {summary}")),
            Err(failure) => problems.push(format!("{name}:\n{failure}")),
        }
    }
    assert!(problems.is_empty(), "{}", problems.join("\n"));
}

#[test]
fn the_standard_pipelines_are_right_on_each_target() {
    let targets: [&dyn Target; 4] = [&X86_64, &AArch64, &Gpu, &Swpp];
    for (target, first) in targets.into_iter().zip((1000..).step_by(1000)) {
        for (passes, count) in [(pipeline::o1(target), 50), (pipeline::o2(target), 200)] {
            let summary = PassTest::new(passes)
                .on(target)
                .focused_on(&[])
                .run(first..first + count)
                .unwrap();
            assert!(
                10 * summary.unchecked <= summary.changed && summary.changed > 0,
                "{}: {summary}",
                target.name()
            );
        }
    }
}

#[test]
fn o2_is_right_for_each_byte_order_and_size_of_pointers() {
    let others = Layout::ALL.iter().filter(|&&layout| layout != Layout::default());
    for (&layout, first) in others.zip((5000..).step_by(1000)) {
        let mut test = PassTest::new(pipeline::o2(&X86_64)).focused_on(&[]);
        test.generator.layout = layout;
        let summary = test.run(first..first + 100).unwrap();
        assert!(20 * summary.unchecked < summary.changed, "{layout:?}: {summary}");
    }
}

/// A machine on which the vectorisers do all that they may.
struct CheapVectors;

impl Target for CheapVectors {
    fn name(&self) -> &str {
        "cheap-vectors"
    }

    fn cost(&self, _: &Context, func: &Function, inst: Inst) -> u32 {
        if func.op(inst).access().is_some() { 2 } else { 100 }
    }

    fn vector_bytes(&self, _: &Context, _: &Function) -> Option<u32> {
        Some(16)
    }

    fn vector_unit(&self, _: &Context, _: &Function) -> VectorUnit {
        let mut unit = VectorUnit::BASELINE;
        unit.masked = Some(MaskedAccesses {
            min_lane_bytes: 2,
            load: 2,
            store: 2,
        });
        unit
    }
}

#[test]
fn the_vectorisers_are_right_where_vectors_always_pay() {
    for passes in [
        "loop-vectorize",
        "slp-vectorize",
        "simplify,slp-vectorize,simplify,slp-vectorize",
    ] {
        let summary = PassTest::new(pipeline::parse(passes).unwrap())
            .on(&CheapVectors)
            .run(200..500)
            .unwrap();
        assert!(2 * summary.changed >= summary.programs, "{passes}: {summary}");
    }
}

#[test]
fn recurrences_are_right_where_vectors_always_pay() {
    for passes in ["loop-vectorize", "simplify,indvars,simplify,loop-vectorize"] {
        let summary = PassTest::new(pipeline::parse(passes).unwrap())
            .on(&CheapVectors)
            .focused_on(&[Shape::Recurrences])
            .run(0..120)
            .unwrap();
        assert!(3 * summary.changed >= summary.programs, "{passes}: {summary}");
    }
}

#[test]
fn generated_programs_run_without_undefined_behaviour() {
    for (shape, first) in Shape::ALL.iter().zip((0..).step_by(12)) {
        for seed in first..first + 12 {
            let (profile, target): (_, &dyn Target) = match seed % 4 {
                0 => (Profile::Swpp, &Swpp),
                1 => (Profile::Native, &X86_64),
                _ => (Profile::Full, &X86_64),
            };
            let program = Generator::new(profile).focused_on(&[*shape]).seeded(seed);
            let status = Interpreter::new(&program.module())
                .with_platform(target)
                .run_main()
                .status;
            assert!(matches!(status, Ok(0 | 3 | 4)), "{status:?} on seed {seed}:\n{program}");
        }
    }
}

#[test]
fn programs_print_the_same_as_the_swpp_back_end_would_compile_them() {
    for seed in 0..100 {
        let mut module = Generator::new(Profile::Swpp).seeded(seed).module();
        let expected = Interpreter::new(&module).with_platform(Swpp).run_main().stdout;
        let start = if seed % 2 == 0 {
            pipeline::o2(&Swpp)
        } else {
            Pipeline::new()
        };
        Driver::new(&Swpp)
            .verifying()
            .run(&start.then_all(pipeline::before_running(&Swpp)), &mut module)
            .unwrap();
        let run = Interpreter::new(&module).with_platform(Swpp).run_main();
        assert!(
            matches!(run.status, Ok(0)) && run.stdout == expected,
            "seed {seed}: {:?}",
            run.status
        );
    }
}

/// Runs `passes` on programs that are rich in `shape`, and shows each function that is left, before and after.
fn for_each_function(passes: &str, shape: Shape, check: impl Fn(&str, &str)) {
    let passes = pipeline::parse(passes).unwrap();
    for seed in 0..150 {
        let before = Generator::default().focused_on(&[shape]).seeded(seed).module();
        let mut after = before.clone();
        Driver::new(&X86_64).run(&passes, &mut after).unwrap();
        for new in after.bodies.iter() {
            if let Some(old) = before.function(new.name(&after.ctx)) {
                let describe = |module: &Module, func: &Function| {
                    format!(
                        "{:?}\n{}",
                        func.attrs(&module.ctx).list(),
                        text::print_function(&module.ctx, func)
                    )
                };
                check(&describe(&before, old), &describe(&after, new));
            }
        }
    }
}

/// What a function's attributes and its coroutine's lowering demand, though no run can show it.
#[test]
fn passes_obey_the_rules_of_each_function() {
    for_each_function("inline", Shape::Call, |old, new| {
        assert_eq!(
            old.contains("sspstrong"),
            new.contains("sspstrong"),
            "{old}\nbecame\n{new}"
        );
    });
    for_each_function("switch-tables", Shape::Lookup, |old, new| {
        let loads = |text: &str| text.matches(" = load ").count();
        assert!(
            !old.contains("no-jump-tables") || loads(old) == loads(new),
            "{old}\nbecame\n{new}"
        );
    });
    for_each_function(
        "simplify-cfg,jump-threading,loop-rotate,loop-unroll,inline",
        Shape::Coroutine,
        |_, new| {
            for marker in ["@llvm.coro.begin(", "@llvm.coro.end("] {
                assert!(new.matches(marker).count() <= 1, "{new}");
            }
        },
    );
}

/// The lines of a module's functions, without debug records and attachments.
fn code_of(module: &Module) -> Vec<String> {
    let text: String = module
        .bodies
        .iter()
        .map(|func| text::print_function(&module.ctx, func))
        .collect();
    let lines = text.lines().filter(|line| !line.contains("#dbg_"));
    lines
        .map(|line| {
            line.split('!')
                .next()
                .unwrap()
                .trim_end_matches([',', ' ', '{'])
                .to_owned()
        })
        .collect()
}

#[test]
fn debug_information_never_changes_the_code() {
    for (seed, target) in (0..200).zip([&X86_64 as &dyn Target, &AArch64].into_iter().cycle()) {
        let [plain, annotated] = [false, true].map(|debug_info| {
            let mut generator = Generator::default();
            generator.debug_info = debug_info;
            let mut module = generator.seeded(seed).module();
            Driver::new(target).run(&pipeline::o2(target), &mut module).unwrap();
            check_round_trip(&module).unwrap_or_else(|why| panic!("seed {seed}: {why}"));
            code_of(&module)
        });
        assert_eq!(plain.iter().zip(&annotated).find(|(a, b)| a != b), None, "seed {seed}");
        assert_eq!(plain.len(), annotated.len(), "seed {seed}");
    }
}

/// Compares each analysis that the driver's cache gives with one that is computed anew.
struct CompareAnalyses;

impl FunctionPass for CompareAnalyses {
    fn name(&self) -> &'static str {
        "compare-analyses"
    }

    fn run(&self, func: &mut Function, cx: &PassContext<'_>) {
        // A search with a budget gets further from what earlier ones have kept, so both sides are asked the same.
        let anew = Analyses::new(cx.ctx, cx.target);
        for analysis in PRINTABLE {
            let fresh = (analysis.describe)(&anew, func);
            assert_eq!(
                (analysis.describe)(cx, func),
                fresh,
                "the cached `{}` is stale",
                analysis.name
            );
        }
    }
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn random_pipelines_are_right(choices: [u8; 9], program in Generator::default().strategy()) {
        let names = random_pipeline(&portable_passes(), &choices);
        let (test, module) = (PassTest::new(pipeline::parse(&names).unwrap()), program.module());
        if let Err(failure) = test.check(&module) {
            return Err(TestCaseError::fail(format!("{names}: {}", failure.message)));
        }
    }

    #[test]
    fn text_round_trips(program in Generator::default().strategy()) {
        prop_assert_eq!(check_round_trip(&program.module()), Ok(()));
    }
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn cached_analyses_equal_fresh_ones(choices: [u8; 9], program in Generator::default().strategy()) {
        let passes = pipeline::parse(&random_pipeline(&portable_passes(), &choices)).unwrap().passes;
        let compared = passes.into_iter().fold(Pipeline::new().then(CompareAnalyses), |all, pass| all.then(pass).then(CompareAnalyses));
        Driver::new(&X86_64).run(&compared, &mut program.module()).unwrap();
    }
}

#[cfg(feature = "parallel")]
#[test]
fn the_output_is_the_same_on_any_number_of_threads() {
    let pools = [1, 4].map(|threads| rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap());
    for seed in 0..30 {
        let program = Generator::default()
            .focused_on(&[Shape::Call, Shape::Lookup])
            .seeded(seed);
        let optimise = || {
            let mut module = program.module();
            Driver::new(&X86_64).run(&pipeline::o2(&X86_64), &mut module).unwrap();
            text::print(&module)
        };
        assert_eq!(pools[0].install(optimise), pools[1].install(optimise), "seed {seed}");
    }
}
