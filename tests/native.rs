//! Machine code agrees with the interpreter, and what Cranelift cannot express is an error.
#![cfg(feature = "cranelift")]
#![allow(unsafe_code)]

use swpp_midend::interp::{Datum, Interpreter};
use swpp_midend::ir::{self, FloatPredicate, IntPredicate, Module};
use swpp_midend::native::{Jit, NativeError, NativeOptions, emit_object};

/// Reads a module in which `|` may stand for the end of a line.
fn module(text: &str) -> Module {
    let module = swpp_midend::text::parse(text.replace('|', "\n")).unwrap_or_else(|error| panic!("{error}\n{text}"));
    ir::verify(&module).unwrap_or_else(|errors| panic!("{errors}\n{text}"));
    module
}

fn options(optimize: bool, triple: Option<&str>) -> NativeOptions {
    let mut options = NativeOptions::default();
    (options.optimize, options.triple) = (optimize, triple.map(String::from));
    options
}

/// Runs each body, which leaves an `i128` in `%r`, on every pair of `numbers` that the interpreter gives it a value for.
fn assert_agreement(prelude: &str, bodies: &[String], numbers: &[u128]) {
    let define = |(index, body)| format!("define i128 @f{index}(i128 %x, i128 %y) {{ | {body} | ret i128 %r | }} |");
    let module = module(&(prelude.to_owned() + &bodies.iter().enumerate().map(define).collect::<String>()));
    for triple in ["aarch64-unknown-linux-gnu", "x86_64-unknown-linux-gnu"] {
        emit_object(&module, &options(true, Some(triple))).unwrap_or_else(|error| panic!("{error}"));
    }
    let jit = Jit::new(&module).unwrap_or_else(|error| panic!("{error}"));
    let mut interpreter = Interpreter::new(&module);
    for (index, body) in bodies.iter().enumerate() {
        let (name, mut compared) = (format!("f{index}"), 0);
        let native: extern "C" fn(u128, u128) -> u128 = unsafe { jit.function(&name) }.unwrap();
        for (x, y) in numbers.iter().flat_map(|&x| numbers.iter().map(move |&y| (x, y))) {
            if let Ok(Datum::Bits(expected)) = interpreter.call(&name, &[Datum::Bits(x), Datum::Bits(y)]) {
                assert_eq!(native(x, y), expected, "{body}\nfor {x:#x} and {y:#x}");
                compared += 1;
            }
        }
        assert_ne!(compared, 0, "{body}");
    }
}

fn cast(name: &str, from: u32, to: u32, value: &str) -> String {
    let op = ["trunc", "bitcast", "zext"][(to.cmp(&from) as i8 + 1) as usize];
    format!("%{name} = {op} i{from} {value} to i{to}")
}

#[test]
fn integers_of_every_size() {
    for width in [1, 5, 8, 16, 24, 32, 48, 64, 80, 128] {
        let (t, sign) = (format!("i{width}"), 1u128 << (width - 1));
        let call = |name: &str, args: &str| format!("%v = call {t} @llvm.{name}.{t}({t} %a{args})");
        let mut values: Vec<(String, u32)> = Vec::new();
        let mut add = |text, width| values.push((text, width));
        ir::BinaryOp::ALL
            .iter()
            .filter(|op| !op.is_float())
            .for_each(|op| add(format!("%v = {op} {t} %a, %b"), width));
        IntPredicate::ALL
            .iter()
            .for_each(|predicate| add(format!("%v = icmp {predicate} {t} %a, %b"), 1));
        for name in [
            "smax", "smin", "umax", "umin", "sadd.sat", "uadd.sat", "ssub.sat", "usub.sat",
        ] {
            add(call(name, &format!(", {t} %b")), width);
        }
        for name in ["sadd", "uadd", "ssub", "usub", "smul", "umul"] {
            add(
                format!(
                    "%o = call {{ {t}, i1 }} @llvm.{name}.with.overflow.{t}({t} %a, {t} %b) | %v = extractvalue {{ {t}, i1 }} %o, 1"
                ),
                1,
            );
        }
        ["abs", "ctlz", "cttz"]
            .iter()
            .for_each(|name| add(call(name, ", i1 false"), width));
        ["ctpop", "bitreverse", "bswap"]
            .iter()
            .take(if width % 16 == 0 { 3 } else { 2 })
            .for_each(|name| add(call(name, ""), width));
        add(call("fshl", &format!(", {t} %b, {t} %b")), width);
        add(call("fshr", &format!(", {t} %a, {t} %b")), width);
        add(format!("%v = call i8 @llvm.scmp.i8.{t}({t} %a, {t} %b)"), 8);
        add(
            format!("%p = alloca i128 | store i128 %y, ptr %p | store {t} %a, ptr %p | %v = load {t}, ptr %p"),
            width,
        );
        add(
            format!(
                "switch {t} %a, label %d [ {t} -1, label %j ] | d: | br label %j | j: | %v = phi {t} [%b, %d], [%a, %0]"
            ),
            width,
        );
        for (to, from) in [("sitofp", "fptosi"), ("uitofp", "fptoui")] {
            add(format!("%f = {to} {t} %a to float | %v = bitcast float %f to i32"), 32);
            add(
                format!("%f = {to} {t} %a to double | %v = {from} double %f to {t}"),
                width,
            );
            add(
                format!("%f = sitofp i128 %x to float | %v = call {t} @llvm.{from}.sat.{t}.f32(float %f)"),
                width,
            );
        }
        if width < 128 {
            add(format!("%v = sext {t} %a to i128"), 128);
        }
        let operands = format!("{} | {}", cast("a", 128, width, "%x"), cast("b", 128, width, "%y"));
        let bodies: Vec<_> = values
            .iter()
            .map(|(text, width)| format!("{operands} | {text} | {}", cast("r", *width, 128, "%v")))
            .collect();
        let half = 1 << (width / 2);
        assert_agreement(
            "",
            &bodies,
            &[0, 1, 2, 3, half, sign - 1, sign, sign + 1, !0, !1, u128::MAX / 7 * 5],
        );
    }
}

#[test]
fn floats() {
    let numbers = [
        0.0,
        -0.0,
        1.0,
        -2.5,
        0.1,
        3.5,
        1e-40,
        1e-310,
        1e19,
        f64::INFINITY,
        f64::NAN,
    ]
    .map(|x: f64| x.to_bits().into());
    for (t, suffix, narrow) in [("double", "f64", "bitcast"), ("float", "f32", "fptrunc")] {
        let mut values: Vec<String> = ["fadd", "fsub", "fmul", "fdiv", "frem"]
            .map(|op| format!("{op} {t} %a, %b"))
            .into();
        values.extend(
            ["fabs", "sqrt", "floor", "ceil", "trunc", "rint", "round"]
                .map(|name| format!("call {t} @llvm.{name}.{suffix}({t} %a)")),
        );
        values.extend(
            ["minnum", "maxnum", "minimum", "maximum", "copysign"]
                .map(|name| format!("call {t} @llvm.{name}.{suffix}({t} %a, {t} %b)")),
        );
        values.extend([
            format!("fneg {t} %a"),
            format!("call {t} @llvm.fma.{suffix}({t} %a, {t} %b, {t} %a)"),
        ]);
        let bits = if t == "double" { 64 } else { 32 };
        // A NaN's payload is not fixed, so every NaN is compared as one value.
        let number = |value| {
            format!(
                "%v = {value} | %n = fcmp uno {t} %v, %v | %w = bitcast {t} %v to i{bits} | %z = zext i{bits} %w to i128 | %r = select i1 %n, i128 -1, i128 %z"
            )
        };
        let comparisons = FloatPredicate::ALL
            .iter()
            .map(|predicate| format!("fcmp {predicate} {t} %a, %b"));
        let classes = (1..10).map(|class| format!("call i1 @llvm.is.fpclass.{suffix}({t} %a, i32 {})", 1 << class));
        let truths = comparisons
            .chain(classes)
            .map(|value| format!("%v = {value} | %r = zext i1 %v to i128"));
        let operand = |name, from| {
            format!(
                "%{name}0 = trunc i128 {from} to i64 | %{name}1 = bitcast i64 %{name}0 to double | %{name} = {narrow} double %{name}1 to {t}"
            )
        };
        let bodies = values
            .iter()
            .map(number)
            .chain(truths)
            .map(|body| format!("{} | {} | {body}", operand("a", "%x"), operand("b", "%y")));
        assert_agreement("", &bodies.collect::<Vec<_>>(), &numbers);
    }
}

#[test]
fn whole_vectors() {
    let mut bodies = Vec::new();
    for (lanes, lane) in [
        (16, "i8"),
        (8, "i16"),
        (4, "i32"),
        (2, "i64"),
        (4, "float"),
        (2, "double"),
    ] {
        let (t, is_int) = (format!("<{lanes} x {lane}>"), lane.starts_with('i'));
        let suffix = format!("v{lanes}{}{}", if is_int { 'i' } else { 'f' }, 128 / lanes);
        let call = |name: &str, rest: &str| format!("%v = call {t} @llvm.{name}.{suffix}({t} %a{rest})");
        let pick = |test: String| format!("%c = {test} {t} %a, %b | %v = select <{lanes} x i1> %c, {t} %a, {t} %b");
        let mut values = vec![
            format!(
                "%p = alloca [17 x i8] | %q = getelementptr i8, ptr %p, i64 1 | store {t} %a, ptr %q, align 1 | %l = load {t}, ptr %q, align 1 | %v = freeze {t} %l"
            ),
            format!(
                "%c = icmp ult i128 %x, %y | br i1 %c, label %d, label %j | d: | %s = shufflevector {t} %a, {t} poison, <{lanes} x i32> zeroinitializer | br label %j | j: | %v = phi {t} [%s, %d], [zeroinitializer, %0]"
            ),
        ];
        let operands = if is_int {
            values.extend(["add", "sub", "mul", "and", "or", "xor"].map(|op| format!("%v = {op} {t} %a, %b")));
            values.extend(["shl", "lshr", "ashr", "sdiv"].map(|op| format!("%v = {op} {t} %a, splat ({lane} 3)")));
            let names = [
                "smax", "smin", "umax", "umin", "sadd.sat", "uadd.sat", "ssub.sat", "usub.sat",
            ];
            values.extend(names.map(|name| call(name, &format!(", {t} %b"))));
            values.extend([call("abs", ", i1 false"), call("ctpop", "")]);
            values.extend(
                IntPredicate::ALL
                    .iter()
                    .map(|predicate| pick(format!("icmp {predicate}"))),
            );
            format!("%a = bitcast i128 %x to {t} | %b = bitcast i128 %y to {t}")
        } else {
            values.extend(["fadd", "fsub", "fmul"].map(|op| format!("%v = {op} {t} %a, %b")));
            values.extend([
                format!("%v = fneg {t} %a"),
                format!("%v = fdiv {t} %a, splat ({lane} 3.0)"),
            ]);
            values.extend([
                call("fabs", ""),
                format!("%m = fmul {t} %a, %a | {}", call("sqrt", "").replace("%a", "%m")),
            ]);
            values.extend(
                FloatPredicate::ALL
                    .iter()
                    .map(|predicate| pick(format!("fcmp {predicate}"))),
            );
            let ints = format!("<{lanes} x i{}>", 128 / lanes);
            format!(
                "%i = bitcast i128 %x to {ints} | %k = bitcast i128 %y to {ints} | %a = sitofp {ints} %i to {t} | %b = sitofp {ints} %k to {t}"
            )
        };
        let finish = format!("%w = bitcast {t} %v to <8 x i16> | %r = bitcast <8 x i16> %w to i128");
        bodies.extend(values.iter().map(|value| format!("{operands} | {value} | {finish}")));
    }
    assert_agreement(
        "",
        &bodies,
        &[0, 1, !0, u128::MAX / 7 * 5, u128::MAX / 11, u128::MAX / 0xff * 0x80],
    );
}

#[test]
fn vectors_aggregates_memory_and_calls() {
    let prelude = "
        @table = internal constant { i8, ptr, ptr } { i8 3, ptr @swap, ptr getelementptr (i8, ptr @table, i64 8) }
        @cell = global i64 0, align 8
        define internal { i24, <4 x i32>, double } @swap(<4 x i32> %v, i24 %n) {
          %s = shufflevector <4 x i32> %v, <4 x i32> splat (i32 7), <4 x i32> <i32 3, i32 4, i32 1, i32 0>
          %a = insertvalue { i24, <4 x i32>, double } zeroinitializer, <4 x i32> %s, 1
          %b = insertvalue { i24, <4 x i32>, double } %a, i24 %n, 0
          ret { i24, <4 x i32>, double } %b
        }
        define void @bump(ptr sret(i128) %out, ptr byval([3 x i64]) %copy) {
          %v = load i128, ptr %copy | store i128 0, ptr %copy | store i128 %v, ptr %out | ret void
        } |";
    let vectors = "%a = bitcast i128 %x to <4 x i32> | %b = bitcast i128 %y to <4 x i32>";
    let slot = "%p = alloca [200 x i8], align 64 | call void @llvm.memset.p0.i64(ptr %p, i8 9, i64 200, i1 false) | store i128 %x, ptr %p";
    let bodies = [
        format!("{vectors} | %c = icmp slt <4 x i32> %a, %b | %m = mul <4 x i32> %a, %b | %v = select <4 x i1> %c, <4 x i32> %m, <4 x i32> %b | %r = bitcast <4 x i32> %v to i128"),
        format!("{vectors} | %c = icmp eq <4 x i32> %a, %b | %p = alloca i8 | store <4 x i1> %c, ptr %p | %v = load i4, ptr %p | %r = zext i4 %v to i128"),
        format!("{vectors} | %e = extractelement <4 x i32> %a, i128 %y | %v = insertelement <4 x i32> %b, i32 %e, i128 %y | %r = bitcast <4 x i32> %v to i128"),
        format!("{vectors} | %v = call i32 @llvm.vector.reduce.add.v4i32(<4 x i32> %a) | %r = zext i32 %v to i128"),
        format!("{vectors} | %at = getelementptr i8, ptr @table, i64 16 | %q = load ptr, ptr %at | %f = load ptr, ptr %q | %s = call {{ i24, <4 x i32>, double }} %f(<4 x i32> %a, i24 1) | %v = extractvalue {{ i24, <4 x i32>, double }} %s, 1 | %r = bitcast <4 x i32> %v to i128"),
        format!("{slot} | %q = getelementptr i8, ptr %p, i64 3 | call void @llvm.memmove.p0.p0.i64(ptr %q, ptr %p, i64 11, i1 false) | %r = load i128, ptr %p"),
        format!("{slot} | call void @llvm.memset.p0.i32(ptr %p, i8 -2, i32 7, i1 false) | %r = load volatile i128, ptr %p"),
        format!("{slot} | %n = ptrtoint ptr %p to i6 | %r = zext i6 %n to i128"),
        format!("{slot} | %o = alloca i128 | call void @bump(ptr sret(i128) %o, ptr byval([3 x i64]) %p) | %u = load i128, ptr %o | %v = load i128, ptr %p | %r = add i128 %u, %v"),
        "%a = trunc i128 %x to i64 | %b = trunc i128 %y to i64 | store volatile i64 %a, ptr @cell, align 8 | %c = cmpxchg ptr @cell, i64 1, i64 5 seq_cst seq_cst | %o = atomicrmw min ptr @cell, i64 %b seq_cst | %v = load atomic i64, ptr @cell acquire, align 8 | %r = zext i64 %v to i128".into(),
    ];
    assert_agreement(prelude, &bodies, &[0, 1, 3, !0, u128::MAX / 7 * 5, u128::MAX / 11]);
}

#[test]
#[cfg(target_os = "linux")]
fn the_jit_calls_its_host_and_the_c_library() {
    extern "C" fn triple(x: f64) -> f64 {
        3.0 * x
    }
    let module = module(
        "@format = private constant [8 x i8] c\"%d %.2f\\00\" | declare double @triple(double) | declare i32 @sprintf(ptr, ptr, ...)
         define i32 @f(ptr %to) { | %x = call double @triple(double 0.5) | %n = call i32 (ptr, ptr, ...) @sprintf(ptr %to, ptr @format, i32 7, double %x) | ret i32 %n | }",
    );
    assert_eq!(Jit::new(&module).err(), Some(NativeError::Unresolved("triple".into())));
    let jit = Jit::with_symbols(&module, &options(false, None), &[("triple", triple as *const u8)]).unwrap();
    let f: extern "C" fn(*mut u8) -> i32 = unsafe { jit.function("f") }.unwrap();
    let mut text = [0; 32];
    let length = f(text.as_mut_ptr());
    assert_eq!(&text[..length as usize], b"7 1.50");
}

#[test]
#[cfg(target_os = "linux")]
fn variadic_calls_through_pointers() {
    // The pointer to the callee lands in each argument register in turn, and then on the stack.
    for (ints, floats) in [(0, 1), (1, 1), (2, 2), (3, 1), (4, 1), (6, 10)] {
        let format = "%d".repeat(ints) + &"%g".repeat(floats);
        let args = ", i32 7".repeat(ints) + &", double 0.5".repeat(floats);
        let module = module(&format!(
            "@format = private constant [{} x i8] c\"{format}\\00\" | @callee = global ptr @sprintf | declare i32 @sprintf(ptr, ptr, ...)
             define i32 @f(ptr %to) {{ | %f = load ptr, ptr @callee | %n = call i32 (ptr, ptr, ...) %f(ptr %to, ptr @format{args}) | ret i32 %n | }}",
            format.len() + 1
        ));
        let jit = Jit::new(&module).unwrap();
        let f: extern "C" fn(*mut u8) -> i32 = unsafe { jit.function("f") }.unwrap();
        let mut text = [0; 64];
        let length = f(text.as_mut_ptr());
        assert_eq!(
            &text[..length as usize],
            ("7".repeat(ints) + &"0.5".repeat(floats)).as_bytes()
        );
    }
}

#[test]
fn mathematical_intrinsics() {
    let cases = [
        ("%r = call double @llvm.exp2.f64(double %x)", 2f64.powf(2.5)),
        ("%r = call double @llvm.powi.f64.i32(double %x, i32 -2)", 0.16),
        ("%r = call double @llvm.ldexp.f64.i32(double %x, i32 2)", 10.0),
        (
            "%n = call i64 @llvm.lround.i64.f64(double %x) | %r = sitofp i64 %n to double",
            3.0,
        ),
        (
            "%n = call i32 @llvm.lrint.i32.f64(double %x) | %r = sitofp i32 %n to double",
            2.0,
        ),
        (
            "%v = insertelement <2 x double> zeroinitializer, double %x, i32 1 | %w = call <2 x double> @llvm.pow.v2f64(<2 x double> %v, <2 x double> splat (double 2.0)) | %r = call double @llvm.vector.reduce.fadd.v2f64(double 1.0, <2 x double> %w)",
            7.25,
        ),
        (
            "%v = call <2 x float> @llvm.powi.v2f32.i32(<2 x float> <float 2.0, float -1.0>, i32 16777217) | %e = extractelement <2 x float> %v, i32 1 | %r = fpext float %e to double",
            -1.0,
        ),
    ];
    for (body, expected) in cases {
        let jit = Jit::new(&module(&format!(
            "define double @f(double %x) {{ | {body} | ret double %r | }}"
        )))
        .unwrap();
        let f: extern "C" fn(f64) -> f64 = unsafe { jit.function("f") }.unwrap();
        assert!((f(2.5) - expected).abs() < 1e-12, "{body}: {}", f(2.5));
    }
}

#[test]
fn the_jit_checks_names_and_types() {
    let jit = Jit::new(&module(
        "@v = global i8 0 | define i1 @f(i64 %x, ptr %p) { | ret i1 true | }",
    ))
    .unwrap();
    unsafe {
        assert!(jit.function::<extern "C" fn(u64, *const u8) -> bool>("f").unwrap()(
            0,
            std::ptr::null()
        ));
        let message = jit
            .function::<extern "C" fn(f64, usize) -> bool>("f")
            .unwrap_err()
            .to_string();
        assert!(
            message.starts_with("@f has the type `i1 (i64, ptr)`, so it cannot be called as `extern"),
            "{message}"
        );
        assert!(jit.function::<extern "C" fn(u64) -> bool>("f").is_err());
        assert!(jit.function::<extern "C" fn(u64, usize)>("f").is_err());
        assert!(jit.function::<extern "C" fn(u32, usize) -> bool>("f").is_err());
        for name in ["v", "g"] {
            assert_eq!(
                jit.function::<extern "C" fn()>(name).err(),
                Some(NativeError::NoFunction(name.into()))
            );
        }
    }
}

#[test]
fn threads_share_a_jit() {
    let jit = Jit::new(&module("define i32 @same(i32 %x) { | ret i32 %x | }")).unwrap();
    let call = || unsafe { jit.function::<extern "C" fn(i32) -> i32>("same") }.unwrap()(5);
    assert_eq!(std::thread::scope(|scope| scope.spawn(call).join().unwrap()), 5);
    std::thread::spawn(move || drop(jit)).join().unwrap();
}

#[test]
fn objects_are_for_the_machine_that_is_asked_for() {
    let module = module(
        "target triple = \"x86_64-unknown-linux-gnu\" | @n = thread_local global i32 1 | define i32 @get() { | %x = load i32, ptr @n | ret i32 %x | }",
    );
    for (triple, machine) in [(None, 62), (Some("aarch64-unknown-linux-gnu"), 183)] {
        let object = emit_object(&module, &options(true, triple)).unwrap();
        assert_eq!((&object[..4], object[18]), (&b"\x7fELF"[..], machine));
    }
    assert!(matches!(
        emit_object(&module, &options(true, Some("nvptx64"))),
        Err(NativeError::Module(_))
    ));
}

#[test]
fn errors_name_the_instruction() {
    let cases = [
        (
            "%r = fpext float 1.0 to fp128",
            "`%r = fpext` (instruction 1 of %entry): native code cannot have the type `fp128`",
        ),
        ("%r = zext i32 %n to i256", "an integer of 256 bits"),
        ("musttail call void @f(i32 %n)", "a call that must reuse the frame"),
        (
            "%r = call i32 @llvm.x86.sse42.crc32.32.32(i32 %n, i32 %n)",
            "a call to @llvm.x86.sse42.crc32.32.32",
        ),
        ("%r = alloca i8, i32 %n", "whose size is not a constant"),
        (
            "call void asm \"nop\", \"\"()",
            "`call` (instruction 1 of %entry): native code cannot have inline assembly",
        ),
    ];
    for (inst, expected) in cases {
        let module = module(&format!("define void @f(i32 %n) {{ | entry: | {inst} | ret void | }}"));
        let message = emit_object(&module, &NativeOptions::default()).unwrap_err().to_string();
        assert!(
            message.starts_with("in @f, at ") && message.ends_with(expected),
            "{message}"
        );
    }
}

/// Generated programs print only `%lld`, and on Linux a variadic integer is passed as any other is.
#[test]
#[cfg(all(feature = "testing", target_os = "linux"))]
fn generated_programs_agree() {
    use swpp_midend::testing::{Generator, Profile, Shape};
    use swpp_midend::{pass::Driver, pipeline, target::X86_64};

    static PRINTED: std::sync::Mutex<String> = std::sync::Mutex::new(String::new());
    extern "C" fn printf(_format: *const u8, number: i64) -> i32 {
        let line = format!("{number}\n");
        *PRINTED.lock().unwrap() += &line;
        line.len() as i32
    }

    let (seeds, mut compared) = (
        std::env::var("NATIVE_SEEDS").map_or(40, |count| count.parse().unwrap()),
        0,
    );
    for seed in 0..seeds {
        let program = Generator::new(Profile::Native)
            .focused_on(if seed % 3 == 0 { &[Shape::Stream] } else { &[] })
            .seeded(seed);
        let mut module = program.module();
        let mut interpreter = Interpreter::new(&module);
        let status = match interpreter.call("main", &[]) {
            // It would end this process.
            Err(error) if matches!(error.stop, swpp_midend::interp::Stop::Exit(_)) => continue,
            other => other.unwrap_or_else(|error| panic!("seed {seed}: {error}")),
        };
        let expected = (status, String::from_utf8_lossy(interpreter.stdout()).into_owned());
        drop(interpreter);
        for is_optimised in [false, true] {
            if is_optimised {
                Driver::new(&X86_64).run(&pipeline::o2(&X86_64), &mut module).unwrap();
            }
            let jit = Jit::with_symbols(
                &module,
                &options(is_optimised, None),
                &[("printf", printf as *const u8)],
            );
            let jit = jit.unwrap_or_else(|error| panic!("seed {seed}: {error}"));
            let main: extern "C" fn() -> u32 = unsafe { jit.function("main") }.unwrap();
            let actual = (main().into(), std::mem::take(&mut *PRINTED.lock().unwrap()));
            assert_eq!(
                actual,
                expected,
                "seed {seed}, optimised: {is_optimised}\n{}",
                program.text()
            );
        }
        compared += 1;
    }
    assert!(compared > seeds / 2);
}
