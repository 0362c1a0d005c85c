//! The SWPP machine: programs keep their output and cost less, and legalizing keeps what they mean.

mod stack;

use swpp_midend::interp::{Counts, Interpreter};
use swpp_midend::ir::Module;
use swpp_midend::pass::{Driver, Pipeline};
use swpp_midend::target::Swpp;
use swpp_midend::transform::swpp;
use swpp_midend::{pipeline, text};

const WINDOWS: &str = include_str!("../data/swpp/windows.ll");
const HISTOGRAM: &str = include_str!("../data/swpp/histogram.ll");
const TREE: &str = include_str!("../data/swpp/tree.ll");

fn passes(names: &str) -> Pipeline {
    match names {
        "-O1" => pipeline::o1(&Swpp),
        "-O2" => pipeline::o2(&Swpp),
        _ => pipeline::parse(names).unwrap(),
    }
}

fn compile(source: &str, names: &str) -> Module {
    let mut module = text::parse(source).unwrap();
    Driver::new(&Swpp)
        .verifying()
        .run(&passes(names).then_all(swpp::as_compiled()), &mut module)
        .unwrap();
    module
}

/// What a program prints on the machine after some passes, and what that costs.
fn run(source: &str, names: &str, input: &str) -> (String, Counts) {
    let run = Interpreter::new(&compile(source, names))
        .with_platform(Swpp)
        .with_stdin(input)
        .run_main();
    run.status.unwrap_or_else(|error| panic!("after `{names}`: {error}"));
    (String::from_utf8(run.stdout).unwrap(), run.counts)
}

/// The counts before and after some passes, which must not change the output.
fn compare(source: &str, names: &str, input: &str) -> (Counts, Counts) {
    let (before, after) = (run(source, "", input), run(source, names, input));
    assert_eq!(before.0, after.0, "after `{names}`");
    (before.1, after.1)
}

/// `count`, then `rest`, then `count` numbers.
fn numbers(count: u64, rest: &str) -> String {
    format!(
        "{count} {rest} {}",
        (0..count).map(|i| format!("{} ", i * i % 101)).collect::<String>()
    )
}

fn main_of(declarations: &str, body: &str) -> String {
    format!(
        "target datalayout = \"e-i64:64\"\ndeclare i64 @read()\ndeclare void @write(i64)\n{declarations}\n\
         define i32 @main() {{\n{body}\nret i32 0\n}}"
    )
}

#[test]
fn an_asynchronous_load_costs_the_wait_that_is_left() {
    let cost = |between: &str| {
        let body =
            format!("%x = call i64 @read()\n%v = call i64 @aload_i64(ptr null)\n{between}\ncall void @write(i64 %v)");
        run(&main_of("declare i64 @aload_i64(ptr)", &body), "", "1").1
    };
    // The read, the issue, the wait, the write and the return.
    assert_eq!(cost("").cost, 2 + 1 + 24 + 3 + 1);
    let filled = cost("%y = add i64 %x, %x\ncall void @write(i64 %y)");
    assert_eq!((filled.cost, filled.waits), (2 + 1 + 24 + 3 + 1, 24 - 5 - 3));
}

#[test]
fn load2aload_lowers_costs() {
    for (source, input, ratio) in [
        (WINDOWS, numbers(40, "9"), 0.5),
        (HISTOGRAM, numbers(40, ""), 0.9),
        (TREE, "5".into(), 0.95),
    ] {
        let (before, after) = compare(source, "load2aload", &input);
        assert!(
            (after.cost as f64) < ratio * before.cost as f64,
            "{} became {}",
            before.cost,
            after.cost
        );
    }
}

#[test]
fn each_option_of_load2aload_limits_it() {
    let cost = |options: &str| {
        compare(WINDOWS, &format!("load2aload<{options}>"), &numbers(40, "9"))
            .1
            .cost
    };
    let best = cost("");
    for options in [
        "across_blocks=false",
        "across_iterations=false",
        "max_distance=0",
        "spare_registers=32",
    ] {
        assert!(cost(options) > best, "{options}");
    }
}

#[test]
fn o2_lowers_costs_and_empties_the_heap() {
    for (source, input, ratio) in [
        (WINDOWS, numbers(40, "9"), 0.2),
        (HISTOGRAM, numbers(40, ""), 0.3),
        (TREE, "5".into(), 0.75),
    ] {
        let (before, after) = compare(source, "-O2", &input);
        assert!(
            (after.cost as f64) < ratio * before.cost as f64,
            "{} became {}",
            before.cost,
            after.cost
        );
        assert_eq!(after.peak_heap_bytes, 0);
    }
}

#[test]
fn loops_of_no_and_few_iterations_read_nothing_beyond_their_arrays() {
    for (count, names) in (0..6).flat_map(|count| ["load2aload", "swpp-unroll,load2aload", "-O2"].map(|it| (count, it)))
    {
        compare(WINDOWS, names, &numbers(count, &count.to_string()));
        compare(HISTOGRAM, names, &numbers(count, ""));
    }
}

#[test]
fn allocations_that_do_not_fit_go_to_the_heap() {
    // The second tree is the one that runs out of room, part of the way through.
    let (before, after) = compare(TREE, "-O2", "12");
    assert!(0 < after.peak_heap_bytes && after.peak_heap_bytes < before.peak_heap_bytes);
}

#[test]
fn many_live_values_are_computed_again_rather_than_spilled() {
    let each = |line: &dyn Fn(usize) -> String| (2..42).map(line).collect::<String>();
    let body = format!(
        "entry:\n%x = call i64 @read()\n{}br label %loop\nloop:\n{}%more = call i64 @read()\n\
         %stop = icmp eq i64 %more, 0\nbr i1 %stop, label %done, label %loop\ndone:",
        each(&|n| format!("%v{n} = mul i64 %x, {n}\n")),
        each(&|n| format!("call void @write(i64 %v{n})\n")),
    );
    let (before, after) = compare(&main_of("", &body), "swpp-rematerialize", "3 1 1 0");
    assert!(before.loads > 0 && after.loads == 0 && after.cost < before.cost);
}

/// What a program prints on the machine is what it prints by the IR's own rules.
fn assert_legalized_alike(source: &str, names: &str, input: &str) {
    let strict = Interpreter::new(&text::parse(source).unwrap())
        .with_stdin(input)
        .run_main();
    strict.status.unwrap();
    assert_eq!(
        String::from_utf8(strict.stdout).unwrap(),
        run(source, names, input).0,
        "after `{names}`:\n{source}"
    );
}

#[test]
fn operations_of_any_width_keep_their_values() {
    let input = [
        0,
        1,
        2,
        5,
        127,
        128,
        1 << 23,
        (1 << 32) + 3,
        1 << 63,
        u64::MAX - 6,
        u64::MAX,
    ];
    let pairs: String = input
        .iter()
        .flat_map(|a| input.map(|b| format!("1 {a} {b} ")))
        .chain(["0".into()])
        .collect();
    for width in [1, 5, 8, 24, 33, 64] {
        let mut results: Vec<String> = ["add", "sub", "mul", "and", "xor"]
            .map(|op| format!("{op} T %a, %b"))
            .into();
        results.extend(["shl", "lshr", "ashr"].map(|op| format!("{op} T %a, %shift")));
        results.extend(
            ["udiv", "sdiv", "urem", "srem"]
                .map(|op| format!("{op} T %a, 3"))
                .into_iter()
                .filter(|_| width > 2),
        );
        let binary = [
            "smax", "smin", "umax", "umin", "sadd.sat", "uadd.sat", "ssub.sat", "usub.sat",
        ];
        results.extend(binary.map(|name| format!("call T @llvm.{name}.T(T %a, T %b)")));
        results.extend(["abs", "ctlz", "cttz"].map(|name| format!("call T @llvm.{name}.T(T %a, i1 false)")));
        results.extend(["ctpop", "bitreverse"].map(|name| format!("call T @llvm.{name}.T(T %a)")));
        results.extend(["fshl", "fshr"].map(|name| format!("call T @llvm.{name}.T(T %a, T %b, T %b)")));
        results.extend((width == 64).then(|| "call T @llvm.bswap.T(T %a)".to_owned()));
        results.extend(["call T @same(T %a)", "load T, ptr %odd, align 1", "freeze T %b"].map(str::to_owned));
        let mut body = String::from(
            "entry:\n%slot = alloca [16 x i8]\n%odd = getelementptr i8, ptr %slot, i64 3\nbr label %loop\nloop:\n\
             %more = call i64 @read()\n%stop = icmp eq i64 %more, 0\nbr i1 %stop, label %done, label %body\nbody:\n\
             %x = call i64 @read()\n%y = call i64 @read()\n%a = NARROW i64 %x to T\n%b = NARROW i64 %y to T\n\
             %amount = urem i64 %y, WIDTH\n%shift = NARROW i64 %amount to T\nstore T %a, ptr %odd, align 1\n",
        );
        for (n, name) in ["sadd", "uadd", "ssub", "usub", "smul", "umul"].into_iter().enumerate() {
            body += &format!("%pair{n} = call {{T, i1}} @llvm.{name}.with.overflow.T(T %a, T %b)\n");
            body += &format!("%over{n} = extractvalue {{T, i1}} %pair{n}, 1\n");
            results.extend([
                format!("extractvalue {{T, i1}} %pair{n}, 0"),
                format!("select i1 %over{n}, T 1, T 0"),
            ]);
        }
        for (n, result) in results.iter().enumerate() {
            body += &format!("%r{n} = {result}\n%w{n} = WIDEN T %r{n} to i64\ncall void @write(i64 %w{n})\n");
        }
        let source = main_of("define T @same(T %v) { ret T %v }", &(body + "br label %loop\ndone:"));
        let (narrow, widen) = if width == 64 {
            ("bitcast", "bitcast")
        } else {
            ("trunc", "sext")
        };
        let source = source
            .replace("NARROW", narrow)
            .replace("WIDEN", widen)
            .replace("WIDTH", &width.to_string());
        for names in ["", "swpp-arithmetic"] {
            assert_legalized_alike(&source.replace('T', &format!("i{width}")), names, &pairs);
        }
    }
}

#[test]
fn initial_values_and_copies_of_memory_survive() {
    let declarations = "@text = constant [24 x i8] c\"abcdefghijklmnopqrstuvwx\", align 8\n\
        @record = global { i8, i32, ptr } { i8 1, i32 -2, ptr getelementptr (i8, ptr @text, i64 8) }\n\
        define void @spoil(ptr byval([24 x i8]) align 8 %copy) {\nstore i64 0, ptr %copy\nret void\n}";
    let body = "%n = call i64 @read()\n%slot = alloca [24 x i8], align 8\n%next = getelementptr i8, ptr %slot, i64 1\n\
        call void @llvm.memcpy.p0.p0.i64(ptr align 8 %slot, ptr align 8 @text, i64 24, i1 false)\n\
        call void @llvm.memmove.p0.p0.i64(ptr %next, ptr %slot, i64 %n, i1 false)\n\
        call void @llvm.memmove.p0.p0.i64(ptr %slot, ptr %next, i64 2, i1 false)\n\
        call void @spoil(ptr byval([24 x i8]) align 8 %slot)\n%a = load i64, ptr %slot\ncall void @write(i64 %a)\n\
        call void @llvm.memset.p0.i64(ptr %next, i8 9, i64 %n, i1 false)\n%b = load i64, ptr %slot\ncall void @write(i64 %b)\n\
        %p = load ptr, ptr getelementptr (i8, ptr @record, i64 8)\n%c = load i64, ptr %p\ncall void @write(i64 %c)\n\
        %d = load i32, ptr getelementptr (i8, ptr @record, i64 4)\n%e = sext i32 %d to i64\ncall void @write(i64 %e)";
    for (names, input) in [("", "0"), ("", "5"), ("-O2", "5"), ("-O2", "20")] {
        assert_legalized_alike(&main_of(declarations, body), names, input);
    }
}

#[test]
fn the_text_for_the_back_end_always_shows_that_its_pointers_are_typed() {
    let (mut module, mut written) = (text::parse(main_of("", "")).unwrap(), Vec::new());
    Driver::new(&Swpp).run(&swpp::legalize(), &mut module).unwrap();
    text::write_as(&module, text::Dialect::Llvm15Typed, &mut written).unwrap();
    assert!(written.contains(&b'*'));
}

#[test]
fn what_the_machine_cannot_do_is_an_error_that_names_its_place() {
    let cases = [
        ("%r = fadd float 1.0, 2.0", "floats"),
        ("%r = call i64 %p()", "indirect calls"),
        ("%r = call i32 @puts(ptr %p)", "@puts"),
        ("%r = zext i64 %n to i128", "more than 64 bits"),
        ("%r = alloca i8, i64 %n", "varying size"),
        ("%r = load <2 x i32>, ptr %p", "vectors"),
        ("%r = ptrtoint ptr @f to i64", "function pointers"),
    ];
    for (inst, what) in cases {
        let mut module = text::parse(format!(
            "declare i32 @puts(ptr)\ndefine void @f(ptr %p, i64 %n) {{\n{inst}\nret void\n}}"
        ))
        .unwrap();
        let message = Driver::new(&Swpp)
            .run(&swpp::legalize(), &mut module)
            .unwrap_err()
            .to_string();
        assert!(message.contains("in @f, `%r = ") && message.contains(what), "{message}");
    }
}

#[cfg(feature = "testing")]
mod generated {
    use swpp_midend::testing::{Generator, PassTest, Profile};

    use super::{Swpp, assert_legalized_alike, passes};

    #[test]
    fn load2aload_refines_programs() {
        let summary = PassTest::new(passes("sroa,load2aload")).on(&Swpp).run(0..40).unwrap();
        assert!(summary.changed > 30, "{summary:?}");
    }

    #[test]
    fn programs_print_the_same_on_the_machine() {
        for seed in 0..20 {
            let program = Generator::new(Profile::Swpp).seeded(seed).to_string();
            let late = "sroa,loop-rotate,swpp-oracle,swpp-unroll,load2aload,swpp-addresses,swpp-stack,swpp-arithmetic";
            for names in ["", "load2aload", late, "-O2"] {
                assert_legalized_alike(&program, names, "");
            }
        }
    }
}
