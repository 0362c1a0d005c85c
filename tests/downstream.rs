//! A crate outside this one adds its own analysis, passes and target, through the public API alone.

use std::cell::Cell;

use swpp_midend::analysis::{Analyses, Analysis, Dependence};
use swpp_midend::ir::{BinaryOp, Context, Cursor, Function, Inst, InstView, Linkage, Module, Op, Type, Value};
use swpp_midend::pass::{
    Driver, FunctionPass, ModuleContext, ModulePass, PassContext, PassEntry, PassError, Pipeline, RemarkKind,
};
use swpp_midend::target::{self, AddressMode, Target};
use swpp_midend::{pipeline, text};

thread_local!(static COMPUTED: Cell<u32> = const { Cell::new(0) });

struct BlockCount(usize);

impl Analysis for BlockCount {
    const DEPENDS_ON: Dependence = Dependence::Cfg;

    fn compute(func: &Function, _: &Analyses<'_>) -> Self {
        COMPUTED.set(COMPUTED.get() + 1);
        Self(func.block_count())
    }
}

/// A machine on which multiplying is slow, and an address is a register plus a narrow index.
struct Abacus;

impl Target for Abacus {
    fn name(&self) -> &str {
        "abacus"
    }

    fn cost(&self, _: &Context, func: &Function, inst: Inst) -> u32 {
        if func.op(inst) == Op::Binary(BinaryOp::Mul) {
            50
        } else {
            1
        }
    }

    fn is_legal_address(&self, mode: AddressMode, _: u64) -> bool {
        mode.offset == 0
    }
}

/// Turns `x * 3` into `x + x + x` in straight-line functions, where the target makes that cheaper.
struct Triple;

impl FunctionPass for Triple {
    fn name(&self) -> &'static str {
        "triple"
    }

    fn run(&self, func: &mut Function, cx: &PassContext<'_>) {
        for inst in func.all_insts().collect::<Vec<_>>() {
            if let InstView::Binary(BinaryOp::Mul, x, three) = func.view(inst)
                && cx.ctx.as_i64(three) == Some(3)
                && cx.get::<BlockCount>(func).0 == 1
                && cx.target.cost(cx.ctx, func, inst) > 2
            {
                cx.applied(func, inst, || "added instead".to_owned());
                cx.count("tripled", 1);
                let mut cursor = Cursor::before(func, cx.ctx, inst);
                let twice = cursor.binary(BinaryOp::Add, x, x);
                let thrice = cursor.binary(BinaryOp::Add, twice, x);
                func.replace(inst, thrice);
            }
        }
    }
}

struct Internalise;

impl ModulePass for Internalise {
    fn name(&self) -> &'static str {
        "internalise"
    }

    fn run(&self, module: &mut Module, _: &ModuleContext<'_>) -> Result<(), PassError> {
        for func in module.bodies.iter() {
            module.ctx.symbol_mut(func.global()).linkage = Linkage::Internal;
        }
        Ok(())
    }
}

/// Leaves a use before its definition.
struct Careless;

impl FunctionPass for Careless {
    fn name(&self) -> &'static str {
        "careless"
    }

    fn run(&self, func: &mut Function, _: &PassContext<'_>) {
        let first = func.first_inst(func.entry()).unwrap();
        func.set_operand(first, 0, func.next_inst(first).map(Value::from).unwrap());
    }
}

const NINE: &str = "define i32 @nine(i32 noundef %x) {\n %a = mul i32 %x, 3\n %b = mul i32 %a, 3\n ret i32 %b\n}";

#[test]
fn a_pass_asks_its_own_target_and_analysis() {
    let mut registry = pipeline::registry();
    registry
        .entries
        .push(PassEntry::new(Triple, "Adds instead of multiplying by three"));
    let passes = registry.parse("dce, triple").unwrap();

    let mut module = text::parse(NINE).unwrap();
    assert_eq!(
        Driver::new(&target::Generic)
            .run(&passes, &mut module)
            .unwrap()
            .statistic("triple", "tripled"),
        0
    );
    COMPUTED.set(0);
    let report = Driver::new(&Abacus)
        .verifying()
        .with_remarks()
        .run(&passes, &mut module)
        .unwrap();
    assert_eq!(report.statistic("triple", "tripled"), 2);
    assert_eq!(
        (report.remarks[0].kind, &*report.remarks[0].function),
        (RemarkKind::Applied, "nine")
    );
    assert_eq!(
        report.remarks[0].to_string(),
        "triple applied in @nine: added instead (%a = mul)"
    );
    assert_eq!(text::print(&module).matches(" = add ").count(), 4);
    assert_eq!(
        COMPUTED.get(),
        1,
        "changing instructions leaves an analysis of the graph current"
    );
}

#[test]
fn an_analysis_goes_stale_with_what_it_depends_on() {
    let Module { ctx, mut bodies, .. } = text::parse(NINE).unwrap();
    let (func, analyses) = (bodies.iter_mut().next().unwrap(), Analyses::new(&ctx, &Abacus));
    assert_eq!(analyses.get::<BlockCount>(func).0, 1);
    func.split_block(func.terminator(func.entry()));
    assert!(analyses.cached::<BlockCount>(func).is_none());
    assert_eq!(analyses.get::<BlockCount>(func).0, 2);
}

#[test]
fn a_module_pass_takes_its_place_in_o2() {
    let mut passes = pipeline::o2(&Abacus);
    passes.insert_after("global-opt", Internalise).unwrap();
    let mut module = text::parse(NINE).unwrap();
    Driver::new(&Abacus).run(&passes, &mut module).unwrap();
    assert!(module.function("nine").is_none());
    assert!(
        passes
            .insert_after("inlin", Internalise)
            .unwrap_err()
            .to_string()
            .contains("did you mean `inline`")
    );
}

#[test]
fn passes_are_placed_by_name() {
    let mut passes = pipeline::parse("dce,sroa,dce").unwrap();
    passes.insert_before("dce", Triple).unwrap();
    passes.insert_after("dce", Careless).unwrap();
    assert_eq!(
        passes.names().collect::<Vec<_>>(),
        ["triple", "dce", "sroa", "dce", "careless"]
    );
}

#[test]
fn a_wrong_name_gets_a_hint_only_where_one_fits() {
    let mut registry = pipeline::registry();
    registry
        .entries
        .push(PassEntry::new(Triple, "Adds instead of multiplying").replacing(&["thrice"]));
    let error = |name| format!("{:?}", registry.parse(name).unwrap_err());
    assert_eq!(
        error("thrice"),
        "there is no pass called `thrice`; its work is done by `triple`"
    );
    assert_eq!(error("O2"), "there is no pass called `O2`");
}

#[test]
fn optnone_is_honoured() {
    let mut module = text::parse(NINE.replace(") {", ") noinline optnone {")).unwrap();
    let before = text::print(&module);
    Driver::new(&Abacus)
        .run(&pipeline::o2(&Abacus).then(Triple), &mut module)
        .unwrap();
    assert_eq!(
        text::print(&module).matches(" = mul ").count(),
        before.matches(" = mul ").count()
    );
}

#[test]
fn verifying_names_the_pass_that_broke_the_function() {
    let mut module = text::parse(NINE).unwrap();
    let error = Driver::new(&Abacus)
        .verifying()
        .run(&Pipeline::new().then(Careless), &mut module)
        .unwrap_err()
        .to_string();
    assert!(error.contains("`careless`") && error.contains("nine"), "{error}");
}

#[test]
fn the_hooks_decide_what_is_promoted() {
    struct NeverWiden;
    impl Target for NeverWiden {
        fn name(&self) -> &str {
            "never-widen"
        }

        fn promoted_index_type(&self, _: &Context, _: Type) -> Option<Type> {
            None
        }
    }
    let source = "define i32 @f(ptr %p, i32 %i) {
        %j = add nsw i32 %i, 3
        %x = sext i32 %j to i64
        %a = getelementptr i32, ptr %p, i64 %x
        %v = load i32, ptr %a
        ret i32 %v
    }";
    let promoted = |target: &dyn Target| {
        let report = Driver::new(target).run(
            &pipeline::parse("address-type-promotion").unwrap(),
            &mut text::parse(source).unwrap(),
        );
        report.unwrap().statistic("address-type-promotion", "promoted")
    };
    assert_eq!(
        [&target::AArch64 as &dyn Target, &Abacus, &NeverWiden].map(promoted),
        [1, 0, 0]
    );
}

#[test]
fn modules_and_pipelines_cross_threads() {
    let (mut module, passes) = (text::parse(NINE).unwrap(), pipeline::o2(&Abacus));
    std::thread::scope(|scope| scope.spawn(|| passes.run(&mut module).unwrap()).join().unwrap());
    assert!(std::thread::scope(|scope| scope.spawn(|| text::print(&module)).join().unwrap()).contains("mul i32 %x, 9"));
}

#[path = "../examples/optimize_file.rs"]
#[allow(dead_code, reason = "its `main` is not called here")]
mod optimize_file;

#[test]
fn the_shortest_example_optimises_a_file() {
    let result = optimize_file::optimize(concat!(env!("CARGO_MANIFEST_DIR"), "/examples/sum.ll")).unwrap();
    assert!(result.contains("phi") && !result.contains("alloca"), "{result}");
}

#[path = "../examples/loop_pass.rs"]
mod loop_pass;

#[path = "downstream/driver.rs"]
mod driver;
