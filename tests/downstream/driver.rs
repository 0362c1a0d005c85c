//! The driver on a bad day, the targets of pipelines, and a target's own passes.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use swpp_midend::analysis::{Analyses, Analysis};
use swpp_midend::interp::{Checker, Interpreter};
use swpp_midend::ir::{BinaryOp, Cursor, Function, InstView, Module};
use swpp_midend::pass::{
    Driver, ExtensionPoint, FunctionPass, IntoPass, ModuleContext, ModulePass, PassContext, PassError, Pipeline, Verify,
};
use swpp_midend::reduce::reduce;
use swpp_midend::target::{AArch64, Extensions, Target, X86_64};
use swpp_midend::{pipeline, text};

const PROGRAM: &str = r#"
%unused = type { i8, %inner }
%inner = type { i8 }

@table = internal constant [4 x i32] [i32 5, i32 -7, i32 9, i32 -11]

define internal i32 @positive_half(i32 %x) noinline {
  %small = and i32 %x, 255
  %half = sdiv i32 %small, 2
  ret i32 %half
}

define internal i32 @sum_of_halves(ptr %p, i64 %n) noinline nounwind {
entry:
  %total = alloca i32
  store i32 0, ptr %total
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %address = getelementptr inbounds i32, ptr %p, i64 %i
  %x = load i32, ptr %address
  %half = sdiv i32 %x, 2
  %old = load i32, ptr %total
  %new = add nsw i32 %old, %half
  store i32 %new, ptr %total
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  %result = load i32, ptr %total
  ret i32 %result
}

define i32 @main() {
  %a = call i32 @positive_half(i32 101)
  %b = call i32 @sum_of_halves(ptr @table, i64 4)
  %c = add i32 %a, %b
  ret i32 %c
}
"#;

/// Halves by shifting, which rounds a negative odd number the wrong way.
struct HalveByShift;

impl FunctionPass for HalveByShift {
    fn name(&self) -> &'static str {
        "halve-by-shift"
    }

    fn run(&self, func: &mut Function, cx: &PassContext<'_>) {
        for inst in func.all_insts().collect::<Vec<_>>() {
            if let InstView::Binary(BinaryOp::SDiv, x, two) = func.view(inst)
                && cx.ctx.as_i64(two) == Some(2)
            {
                let shifted = Cursor::before(func, cx.ctx, inst).binary_const(BinaryOp::AShr, x, 1);
                func.replace(inst, shifted);
            }
        }
    }
}

fn faulty_pipeline() -> Pipeline {
    let start = pipeline::parse("sroa").unwrap();
    start.then(HalveByShift).then_all(pipeline::o1(&X86_64))
}

#[test]
fn bisection_finds_the_change_that_breaks_a_program() {
    let module = text::parse(PROGRAM).unwrap();
    let is_bad = |module: &Module| Interpreter::new(module).run_main().status.unwrap() != 48;
    let driver = Driver::new(&X86_64);
    let change = driver.bisect(&faulty_pipeline(), &module, is_bad).unwrap().unwrap();
    assert_eq!(change.to_string(), "change 3: `halve-by-shift` in @sum_of_halves");
    assert_eq!(driver.bisect(&pipeline::o1(&X86_64), &module, is_bad).unwrap(), None);
}

#[test]
fn a_limit_that_is_never_reached_changes_nothing() {
    let optimised = |driver: Driver<'_>| {
        let mut module = text::parse(PROGRAM).unwrap();
        driver.run(&pipeline::o2(&X86_64), &mut module).unwrap();
        text::print(&module)
    };
    let driver = Driver::new(&X86_64).verifying();
    assert_eq!(optimised(driver.stopping_after(u64::MAX)), optimised(driver));
    assert_eq!(
        optimised(driver.stopping_after(0)),
        text::print(&text::parse(PROGRAM).unwrap())
    );
}

#[test]
fn reduction_leaves_just_the_fault() {
    let is_miscompiled = |before: &Module| {
        let mut after = before.clone();
        Pipeline::new().then(HalveByShift).run(&mut after).unwrap();
        Checker::new(before, &after).check_module().counterexample().is_some()
    };
    let small = reduce(&text::parse(PROGRAM).unwrap(), is_miscompiled);
    assert!(is_miscompiled(&small));
    let sizes: Vec<usize> = small.bodies.iter().map(Function::inst_count).collect();
    assert!(matches!(sizes[..], [..=3]), "{small}");
    assert!(text::print(&small).contains("sdiv") && !text::print(&small).contains("type"));
}

struct Panicky;

impl FunctionPass for Panicky {
    fn name(&self) -> &'static str {
        "panicky"
    }

    fn run(&self, func: &mut Function, _: &PassContext<'_>) {
        assert!(func.block_count() == 1, "{} blocks", func.block_count());
    }
}

struct Hopeless;

impl ModulePass for Hopeless {
    fn name(&self) -> &'static str {
        "hopeless"
    }

    fn run(&self, _: &mut Module, _: &ModuleContext<'_>) -> Result<(), PassError> {
        panic!("no way")
    }
}

#[test]
fn a_panic_names_its_pass_and_function_and_loses_no_body() {
    use swpp_midend::transform::inline::{Inline, InlineOptions};

    let error_of = |passes: Pipeline| {
        let mut module = text::parse(PROGRAM).unwrap();
        let error = passes.run(&mut module).unwrap_err();
        assert_eq!(module.bodies.iter().count(), 3);
        error.to_string()
    };
    let alone = Pipeline::new().then(Panicky);
    let nested = Pipeline::new().then(Inline::new(InlineOptions::default(), alone.clone()));
    assert_eq!(error_of(alone), "`panicky` panicked in @sum_of_halves: 3 blocks");
    assert_eq!(error_of(nested), "`panicky` panicked in @sum_of_halves: 3 blocks");
    assert_eq!(
        error_of(Pipeline::new().then(Hopeless)),
        "`hopeless` panicked on the module: no way"
    );
}

/// Notes its name, and that of the target that it runs for, and changes nothing.
struct Witness(&'static str, Arc<Mutex<Vec<String>>>);

impl FunctionPass for Witness {
    fn name(&self) -> &'static str {
        self.0
    }

    fn run(&self, _: &mut Function, cx: &PassContext<'_>) {
        self.1
            .lock()
            .unwrap()
            .push(format!("{} for {}", self.0, cx.target.name()));
    }
}

#[derive(Default)]
struct Extended {
    log: Arc<Mutex<Vec<String>>>,
}

impl Target for Extended {
    fn name(&self) -> &str {
        "extended"
    }

    fn extensions(&self) -> Extensions {
        let witness = |name| Pipeline::new().then(Witness(name, self.log.clone()));
        let outermost = witness("around");
        Extensions::default()
            .at(ExtensionPoint::End, witness("end"))
            .at(ExtensionPoint::Late, witness("late"))
            .at(ExtensionPoint::AfterLoops, witness("after-loops"))
            .at(ExtensionPoint::Cleanup, witness("cleanup"))
            .at(ExtensionPoint::Start, witness("start"))
            .around(move |passes| outermost.clone().then_all(passes))
    }
}

const EMPTY_FUNCTION: &str = "define void @f() {\n ret void\n}";

#[test]
fn a_pipeline_runs_for_its_target_with_that_targets_passes() {
    let target: &Extended = Box::leak(Box::default());
    let ran = |passes: Pipeline| {
        passes.run(&mut text::parse(EMPTY_FUNCTION).unwrap()).unwrap();
        std::mem::take(&mut *target.log.lock().unwrap())
    };
    let expected = |names: &[&str]| {
        names
            .iter()
            .map(|name| format!("{name} for extended"))
            .collect::<Vec<_>>()
    };
    assert_eq!(
        ran(pipeline::o1(target)),
        expected(&["around", "start", "cleanup", "end"])
    );
    assert_eq!(
        ran(pipeline::o2(target)),
        expected(&["around", "start", "cleanup", "after-loops", "late", "end"])
    );

    let mismatch = Driver::new(&AArch64).run(&pipeline::o2(target), &mut Module::new());
    assert!(matches!(mismatch, Err(PassError::WrongTarget { .. })));
}

#[test]
fn a_settled_pass_runs_again_only_after_what_can_give_it_work() {
    let runs_around = |between: &str| {
        let log = Arc::default();
        let witness = Witness("witness", Arc::clone(&log)).into_pass();
        let passes = Pipeline::new()
            .then(witness.clone())
            .then_all(pipeline::parse(between).unwrap())
            .then(witness);
        passes.run(&mut text::parse(EMPTY_FUNCTION).unwrap()).unwrap();
        log.lock().unwrap().len()
    };
    assert_eq!(["dce", "global-dce", "infer-attrs"].map(runs_around), [1, 1, 2]);
}

#[test]
fn an_analysis_that_asks_to_be_kept_outlasts_a_module_pass() {
    static COMPUTED: AtomicUsize = AtomicUsize::new(0);

    struct Size;

    impl Analysis for Size {
        fn compute(_: &Function, _: &Analyses<'_>) -> Self {
            COMPUTED.fetch_add(1, Ordering::Relaxed);
            Self
        }

        fn keep(self) -> Option<Box<dyn std::any::Any + Send>> {
            Some(Box::new(self))
        }
    }

    struct Asks;

    impl FunctionPass for Asks {
        fn name(&self) -> &'static str {
            "asks"
        }

        fn run(&self, func: &mut Function, cx: &PassContext<'_>) {
            cx.get::<Size>(func);
        }
    }

    let passes = Pipeline::new()
        .then(Asks)
        .then(Verify)
        .then(Asks)
        .then(HalveByShift)
        .then(Verify)
        .then(Asks);
    passes.run(&mut text::parse(PROGRAM).unwrap()).unwrap();
    assert_eq!(
        COMPUTED.load(Ordering::Relaxed),
        3 + 2,
        "once each, and again for the two that changed"
    );
}

#[test]
fn a_triple_gets_its_own_layout_or_an_error() {
    let layout = |triple| Module::for_triple(triple).ctx.layout().as_str().to_owned();
    assert!(layout("arm64e-apple-ios").starts_with("e-m:o-p270"));
    assert!(layout("arm64_32-apple-watchos").starts_with("e-m:o-p:32:32"));
    assert!(layout("arm64ec-pc-windows-msvc").starts_with("e-m:w"));
    assert!(layout("aarch64-apple-none-elf").starts_with("e-m:e"));
    assert!(layout("aarch64_be-linux-gnu").starts_with("E-m:e"));
    assert!(layout("i686-pc-windows-msvc").starts_with("e-m:x-p:32:32"));

    assert!(Module::try_for_triple("x86-64-linux-gnu").is_err());
    let error = text::parse("target triple = \"z80-none\"").unwrap_err();
    assert!(error.message.contains("target datalayout"), "{error}");
    assert!(text::parse("target triple = \"z80-none\"\ntarget datalayout = \"e-p:16:8\"").is_ok());
}

#[test]
fn metadata_outlives_the_global_that_it_names() {
    let source = "@gone = global i32 1\n@kept = global i32 2, !associated !0\n!pairs = !{!1}
        !0 = !{ptr @gone}\n!1 = !{ptr @kept, ptr @gone}";
    let mut module = text::parse(source).unwrap();
    module.remove(module.ctx.lookup("gone").unwrap());
    let stored = swpp_midend::binary::load(&swpp_midend::binary::save(&module)).unwrap();
    for text in [text::print(&module), text::print(&stored)] {
        assert!(
            text.contains("!{ptr null}") && text.contains("!{ptr @kept, null}"),
            "{text}"
        );
    }
}
