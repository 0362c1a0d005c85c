//! Each operation gives what the interpreter gives.

use swpp_midend::interp::{Datum, Interpreter};
use swpp_midend::ir::{self, FloatPredicate, IntPredicate};
use swpp_midend::native::Jit;

use crate::linked::{self, Call, Machine};
use crate::module;

/// Runs each body, which leaves an `i128` in `%r`, on every pair of `numbers` that the interpreter gives it a value
/// for.
fn assert_agreement(prelude: &str, bodies: &[String], numbers: &[u128]) {
    let define = |(index, body)| format!("define i128 @f{index}(i128 %x, i128 %y) {{ | {body} | ret i128 %r | }} |");
    let module = module(&(prelude.to_owned() + &bodies.iter().enumerate().map(define).collect::<String>()));
    let is_suited = |machine: &&Machine| **machine == Machine::X86_64 || !bodies[0].contains("x86_fp80");
    for machine in Machine::ALL.iter().filter(is_suited) {
        machine.object(&module);
    }
    let jit = Jit::new(&module).unwrap_or_else(|error| panic!("{error}"));
    let mut interpreter = Interpreter::new(&module);
    let mut cases = Vec::new();
    for (function, body) in bodies.iter().enumerate() {
        let name = format!("f{function}");
        let native: extern "C" fn(u128, u128) -> u128 = unsafe { jit.function(&name) }.unwrap();
        let earlier_cases = cases.len();
        for (x, y) in numbers.iter().flat_map(|&x| numbers.iter().map(move |&y| (x, y))) {
            if let Ok(Datum::Bits(expected)) = interpreter.call(&name, &[Datum::Bits(x), Datum::Bits(y)]) {
                assert_eq!(native(x, y), expected, "{body}\nfor {x:#x} and {y:#x}");
                cases.push((Call { function, x, y }, expected));
            }
        }
        assert_ne!(cases.len(), earlier_cases, "{body}");
    }
    for &machine in Machine::wanted().iter().filter(is_suited) {
        let results = linked::results(machine, &module, bodies.len(), cases.iter().map(|(call, _)| call));
        assert_eq!(results.len(), cases.len());
        for ((Call { function, x, y }, expected), result) in cases.iter().zip(results) {
            assert_eq!(
                result, *expected,
                "on {machine:?}, {}\nfor {x:#x} and {y:#x}",
                bodies[*function]
            );
        }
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

/// The `i128` in `%r`, mixed from all the bits of `%v`, which has this many.
fn digest(ty: &str, bits: u32) -> String {
    let parts = bits.div_ceil(128);
    let mut text = format!(
        "%bits = bitcast {ty} %v to i{bits} | {}",
        cast("all", bits, 128 * parts, "%bits")
    );
    text += &format!(
        " | %parts = bitcast i{} %all to <{parts} x i128> | %sum0 = add i128 0, 0",
        128 * parts
    );
    for part in 0..parts {
        text += &format!(" | %part{part} = extractelement <{parts} x i128> %parts, i32 {part}");
        text += &format!(
            " | %old{part} = mul i128 %sum{part}, 31 | %sum{} = add i128 %old{part}, %part{part}",
            part + 1
        );
    }
    text + &format!(" | %r = add i128 %sum{parts}, 0")
}

/// Loads `%a` and `%b` from odd addresses, in memory that is filled from `%x` and `%y`.
fn loaded(ty: &str) -> String {
    let mut text =
        "%slot = alloca [9 x i128] | %p = getelementptr i8, ptr %slot, i64 1 | %xy = mul i128 %x, %y".to_owned();
    for (index, value) in ["%x", "%xy", "%y", "%x", "%y", "%x", "%y", "%xy"].iter().enumerate() {
        text += &format!(
            " | %p{index} = getelementptr i128, ptr %p, i64 {index} | store i128 {value}, ptr %p{index}, align 1"
        );
    }
    text + &format!(" | %a = load {ty}, ptr %p0, align 1 | %b = load {ty}, ptr %p4, align 1")
}

const PATTERNS: [u128; 5] = [0, 3, !0, u128::MAX / 7 * 5, u128::MAX / 11];

#[test]
fn integers_of_over_128_bits() {
    for width in [200, 256] {
        let t = format!("i{width}");
        let mut values: Vec<String> = ["add", "sub", "mul", "and", "udiv", "sdiv", "urem", "srem"]
            .map(|op| format!("%v = {op} {t} %a, %b"))
            .into();
        values.extend(["shl", "lshr", "ashr"].map(|op| format!("%n = and {t} %b, 199 | %v = {op} {t} %a, %n")));
        values.extend(
            ["eq", "ule", "slt", "sge"].map(|order| format!("%c = icmp {order} {t} %a, %b | %v = sext i1 %c to {t}")),
        );
        values.extend(
            ["smin", "sadd.sat", "usub.sat"].map(|name| format!("%v = call {t} @llvm.{name}.{t}({t} %a, {t} %b)")),
        );
        values.extend(["ctlz", "cttz", "abs"].map(|name| format!("%v = call {t} @llvm.{name}.{t}({t} %a, i1 false)")));
        values.extend(["ctpop", "bitreverse"].map(|name| format!("%v = call {t} @llvm.{name}.{t}({t} %a)")));
        values.extend([
            format!("%o = call {{ {t}, i1 }} @llvm.smul.with.overflow.{t}({t} %a, {t} %b) | %c = extractvalue {{ {t}, i1 }} %o, 1 | %v = zext i1 %c to {t}"),
            format!("switch {t} %a, label %d [ {t} 0, label %j ] | d: | br label %j | j: | %v = phi {t} [%b, %d], [-7, %0]"),
        ]);
        let operands = format!(
            "%xs = sext i128 %x to {t} | %ys = sext i128 %y to {t} | %high = shl {t} %xs, 100 | %a = xor {t} %high, %ys | %b = mul {t} %ys, 12345"
        );
        for value in values {
            assert_folds_alike(&format!("{operands} | {value} | {}", digest(&t, width)));
        }
    }
}

/// As [`assert_agreement`], for what only the constant folder can work out.
fn assert_folds_alike(body: &str) {
    let define = |body: &str| {
        module(&format!(
            "define i128 @f(i128 %first, i128 %second) {{ | {body} | ret i128 %r | }}"
        ))
    };
    let with = |x: &str, y: &str| define(&format!("%x = add i128 {x}, 0 | %y = add i128 {y}, 0 | {body}"));
    let jit = Jit::new(&with("%first", "%second")).unwrap();
    let native: extern "C" fn(u128, u128) -> u128 = unsafe { jit.function("f") }.unwrap();
    let mut compared = 0;
    for (x, y) in PATTERNS.iter().flat_map(|&x| PATTERNS.map(|y| (x, y))) {
        let mut folded = with(&(x as i128).to_string(), &(y as i128).to_string());
        swpp_midend::pipeline::parse("sccp,simplify")
            .unwrap()
            .run(&mut folded)
            .unwrap();
        if let Ok(Datum::Bits(expected)) = Interpreter::new(&folded).call("f", &[Datum::Bits(0), Datum::Bits(0)]) {
            assert_eq!(native(x, y), expected, "{body}\nfor {x:#x} and {y:#x}");
            compared += 1;
        }
    }
    assert_ne!(compared, 0, "{body}");
}

#[test]
fn short_and_long_vectors() {
    let mut bodies = Vec::new();
    for (lanes, width, other) in [
        (2, 8, 64),
        (4, 8, 32),
        (8, 16, 8),
        (16, 16, 8),
        (8, 32, 8),
        (4, 64, 16),
        (2, 64, 32),
        (2, 32, 16),
        (16, 8, 32),
    ] {
        let (t, u, m) = (
            format!("<{lanes} x i{width}>"),
            format!("<{lanes} x i{other}>"),
            format!("<{lanes} x i1>"),
        );
        let mut add =
            |value: String, ty: &str, bits| bodies.push(format!("{} | {value} | {}", loaded(&t), digest(ty, bits)));
        add(
            format!("%s = sub {t} %a, %b | store {t} %s, ptr %p1, align 1 | %v = load i256, ptr %p1, align 1"),
            "i256",
            256,
        );
        let casts: &[&str] = if width < other { &["zext", "sext"] } else { &["trunc"] };
        for cast in casts {
            add(format!("%v = {cast} {t} %a to {u}"), &u, lanes * other);
        }
        let mask = format!("%c = icmp slt {t} %a, %b | %e = icmp ugt {t} %a, %b | %m = xor {m} %c, %e");
        add(format!("{mask} | %v = zext {m} %m to {u}"), &u, lanes * other);
        add(
            format!("{mask} | %k = load {u}, ptr %p2, align 1 | %v = select {m} %m, {u} %k, {u} splat (i{other} 9)"),
            &u,
            lanes * other,
        );
        add(format!("{mask} | %v = xor {m} %m, splat (i1 true)"), &m, lanes);
        add(format!("%v = trunc {t} %a to {m}"), &m, lanes);
        add(
            format!("%m = trunc {t} %a to {m} | %v = sext {m} %m to {u}"),
            &u,
            lanes * other,
        );
        let narrowed = format!("%k = load {u}, ptr %p2, align 1 | %n = icmp sgt {u} %k, zeroinitializer");
        for choice in ["%c, {m} %n", "%e, {m} zeroinitializer"] {
            let choice = choice.replace("{m}", &m);
            add(
                format!("{mask} | {narrowed} | %f = freeze {m} %m | %v = select {m} %f, {m} {choice}"),
                &m,
                lanes,
            );
        }
        for (op, reduced) in [("or", "%c"), ("and", "%c"), ("and", "%e"), ("xor", "%m")] {
            let call = format!("call i1 @llvm.vector.reduce.{op}.v{lanes}i1({m} {reduced})");
            add(format!("{mask} | %w = {call} | %v = zext i1 %w to i8"), "i8", 8);
        }
        let patterns: [fn(u32, u32) -> u32; 4] = [
            |i, n| n - 1 - i,
            |i, _| 2 * i,
            |i, n| i / 2 + i % 2 * n,
            |i, n| (5 * i + 1) % (2 * n),
        ];
        for pattern in patterns {
            let indices: Vec<_> = (0..lanes).map(|lane| format!("i32 {}", pattern(lane, lanes))).collect();
            add(
                format!(
                    "%v = shufflevector {t} %a, {t} %b, <{lanes} x i32> <{}>",
                    indices.join(", ")
                ),
                &t,
                lanes * width,
            );
        }
    }
    assert_agreement("", &bodies, &PATTERNS);
}

/// A load with one use may become that instruction's operand, and most of SSE's fault at an odd address.
#[test]
fn comparisons_of_loaded_floats() {
    let mut bodies = Vec::new();
    for (lanes, lane) in [(2, "float"), (4, "float"), (32, "float"), (2, "double"), (4, "double")] {
        let (t, m) = (format!("<{lanes} x {lane}>"), format!("<{lanes} x i1>"));
        let first = format!("{} | %first = load {t}, ptr %p0, align 1", loaded("i8"));
        for predicate in FloatPredicate::ALL {
            for operands in ["%first, zeroinitializer", "zeroinitializer, %first"] {
                bodies.push(format!(
                    "{first} | %v = fcmp {predicate} {t} {operands} | {}",
                    digest(&m, lanes)
                ));
            }
        }
    }
    assert_agreement("", &bodies, &PATTERNS);
}

#[test]
#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn floats_that_cranelift_lacks() {
    let numbers = [
        0.0,
        -0.0,
        1.0,
        -2.5,
        0.1,
        2049.0,
        65519.0,
        65520.0,
        3e-8,
        6.1e-5,
        1e300,
        f64::NAN,
    ];
    let numbers = numbers.map(|x: f64| x.to_bits().into());
    for (t, bits) in [("half", 16), ("fp128", 128), ("x86_fp80", 80)] {
        if t == "x86_fp80" && !cfg!(target_arch = "x86_64") {
            continue;
        }
        let (there, back) = if bits < 64 {
            ("fptrunc", "fpext")
        } else {
            ("fpext", "fptrunc")
        };
        let operand = |name, from| {
            format!(
                "%{name}0 = trunc i128 {from} to i64 | %{name}1 = bitcast i64 %{name}0 to double | %{name} = {there} double %{name}1 to {t}"
            )
        };
        let number = |value: String| {
            let widened = cast("z", bits, 128, "%w");
            format!(
                "{value} | %n = fcmp uno {t} %v, %v | %w = bitcast {t} %v to i{bits} | {widened} | %r = select i1 %n, i128 -1, i128 %z"
            )
        };
        let mut values: Vec<String> = ["fadd", "fsub", "fmul", "fdiv"]
            .map(|op| number(format!("%v = {op} {t} %a, %b")))
            .into();
        values.extend([
            number(format!("%v = fneg {t} %a")),
            number(format!(
                "%q = fdiv {t} %a, %b | %d = {back} {t} %q to double | %v = {there} double %d to {t}"
            )),
            number(format!("%i = fptosi {t} %a to i32 | %v = sitofp i32 %i to {t}")),
        ]);
        let comparison = |predicate| format!("%c = fcmp {predicate} {t} %a, %b | %r = zext i1 %c to i128");
        values.extend(FloatPredicate::ALL.iter().map(comparison));
        let bodies = values
            .iter()
            .map(|body| format!("{} | {} | {body}", operand("a", "%x"), operand("b", "%y")));
        assert_agreement("", &bodies.collect::<Vec<_>>(), &numbers);
    }
}

#[test]
fn atomics_of_every_size() {
    let mut bodies = Vec::new();
    for width in [8, 16, 32, 64, 128] {
        let t = format!("i{width}");
        let start = format!("{} | {}", cast("a", 128, width, "%x"), cast("b", 128, width, "%y"));
        let start = format!(
            "{start} | %p = alloca i128, align 16 | store i128 %y, ptr %p | store atomic {t} %a, ptr %p release, align 16"
        );
        let end = format!(
            "{} | %new = load atomic i128, ptr %p acquire, align 16 | %r = add i128 %new, %o",
            cast("o", width, 128, "%old")
        );
        for update in ["xchg", "add", "nand", "max", "min", "umax", "umin"] {
            bodies.push(format!(
                "{start} | %old = atomicrmw {update} ptr %p, {t} %b seq_cst, align 16 | {end}"
            ));
        }
        bodies.push(format!("{start} | %c = cmpxchg ptr %p, {t} %b, {t} 5 seq_cst seq_cst, align 16 | %old = extractvalue {{ {t}, i1 }} %c, 0 | {end}"));
    }
    assert_agreement(
        "",
        &bodies,
        &[0, 1, !0, 0x100, 1 << 32, 0x1_0000_ff01, u128::MAX / 7 * 5],
    );
}

#[test]
fn switches_dense_and_sparse() {
    let lists: [&[i128]; 4] = [
        &[-2, -1, 0, 1, 3],
        &[9, 10, 12, 15, 100, 101, 102, 103, -128],
        &[127, 126, 125, 124],
        &[3, 100],
    ];
    let mut bodies = Vec::new();
    for (width, list) in [8, 32, 64, 128]
        .into_iter()
        .flat_map(|width| lists.map(|list| (width, list)))
    {
        let cases: String = list
            .iter()
            .zip(0..)
            .map(|(number, index)| format!(" i{width} {number}, label %c{}", index % 3))
            .collect();
        bodies.push(format!(
            "{} | switch i{width} %a, label %j [{cases} ] | c0: | br label %j | c1: | br label %j | c2: | br label %j | j: | %r = phi i128 [7, %0], [0, %c0], [1, %c1], [%y, %c2]",
            cast("a", 128, width, "%x")
        ));
    }
    assert_agreement(
        "",
        &bodies,
        &[
            0,
            2,
            3,
            11,
            12,
            100,
            102,
            124,
            128,
            !0,
            !1,
            !2,
            (1 << 32) + 3,
            (1 << 64) + 100,
        ],
    );
}

#[test]
fn switches_with_ranges_and_sets_of_bits() {
    // Each case is a number and the index of its target; 3 is the default's.
    let lists: [&[(i128, usize)]; 7] = [
        &[(5, 0), (6, 0), (7, 0), (8, 1), (9, 3), (10, 1)],
        &[(-2, 0), (-1, 0), (0, 0), (1, 0), (127, 1), (-128, 1)],
        &[(0, 0), (9, 0), (10, 0), (32, 0), (63, 0)],
        &[(1, 0), (9, 0), (32, 0), (64, 0)],
        &[(0, 0), (9, 0), (32, 0), (64, 0)],
        &[(-9, 0), (-2, 1), (0, 0), (5, 1), (7, 2), (10, 0), (32, 2), (100, 1)],
        &[(126, 0), (127, 1), (-128, 2), (-127, 0), (-126, 0)],
    ];
    let mut bodies = Vec::new();
    for width in [8, 13, 32, 64, 128] {
        for list in lists {
            let case = |(number, target): &(i128, usize)| format!(" i{width} {number}, label %c{target}");
            let cases: String = list.iter().map(case).collect();
            let start = format!(
                "{} | switch i{width} %a, label %c3 [{cases} ]",
                cast("a", 128, width, "%x")
            );
            let arms = "c0: | br label %j | c1: | br label %j | c2: | br label %j";
            let phi = "j: | %r = phi i128 [0, %c0], [1, %c1], [2, %c2]";
            bodies.push(format!("{start} | {arms} | c3: | br label %j | {phi}, [3, %c3]"));
            bodies.push(format!("{start} | {arms} | c3: | unreachable | {phi}"));
        }
    }
    let edges = [
        -129,
        -128,
        -127,
        -126,
        -125,
        -10,
        -9,
        -3,
        -2,
        31,
        32,
        63,
        64,
        65,
        100,
        126,
        127,
        128,
        1 << 32,
        1 << 64,
    ];
    let numbers: Vec<u128> = (-1..=11).chain(edges).map(|number: i128| number as u128).collect();
    assert_agreement("", &bodies, &numbers);
}

#[test]
fn extensions_of_loads_and_of_masked_values() {
    let mut bodies = Vec::new();
    for width in [8, 16, 32] {
        let narrow = format!("%p = alloca i128 | store i128 %x, ptr %p | %n = load i{width}, ptr %p");
        let masked = format!(
            "%w = trunc i128 %x to i64 | %m = and i64 %w, {} | %n = trunc i64 %m to i{width}",
            0xffff
        );
        for source in [narrow, masked] {
            for (first, second) in [("zext", "zext"), ("zext", "sext"), ("sext", "zext"), ("sext", "sext")] {
                let first = format!("{source} | %a = {first} i{width} %n to i64");
                let rest = "%c = zext i64 %a to i128 | %d = shl i128 %c, 64 | %r = xor i128 %b, %d";
                bodies.push(format!("{first} | %b = {second} i{width} %n to i128 | {rest}"));
                for part in [8, 16, 32] {
                    bodies.push(format!(
                        "{first} | %t = trunc i64 %a to i{part} | %b = {second} i{part} %t to i128 | {rest}"
                    ));
                }
            }
        }
    }
    assert_agreement("", &bodies, &[1, 0x80, 0x8000, 0x8000_0000, 0x7f7f_7f7f, !0]);
}

#[test]
fn products_of_extensions_and_of_negations() {
    let mut bodies = Vec::new();
    for extension in ["zext", "sext"] {
        for factor in [3, -3, i128::from(i64::MIN), 1 << 63, u64::MAX.into(), 1 << 64] {
            bodies.push(format!(
                "%a = trunc i128 %x to i64 | %w = {extension} i64 %a to i128 | %r = mul i128 %w, {factor}"
            ));
        }
    }
    for [first, last] in [["%a", "%b"], ["%na", "%b"], ["%a", "%nb"], ["%na", "%nb"]] {
        bodies.push(format!(
            "%a = sitofp i128 %x to double | %b = sitofp i128 %y to double | %na = fneg double %a | %nb = fneg double %b \
             | %f = call double @llvm.fmuladd.f64(double {first}, double 2.0, double {last}) \
             | %v = bitcast double %f to i64 | %r = zext i64 %v to i128"
        ));
    }
    assert_agreement("", &bodies, &[0, 1, 2, !0, !1, 1 << 63, (1 << 63) - 1]);
}

#[test]
fn constant_operands() {
    for width in [5, 8, 32, 48, 64, 128] {
        let (t, sign) = (format!("i{width}"), 1u128 << (width - 1));
        let mut values = Vec::new();
        for divisor in [2, 3, 7, 8, -7, -4, (sign - 1) as i128, (sign as i128).wrapping_neg()] {
            values.extend(["udiv", "sdiv", "urem", "srem"].map(|op| format!("{op} {t} %a, {divisor}")));
        }
        for divisor in [10, 100, 255, 86_400, -5, (sign / 2 + 1) as i128]
            .into_iter()
            .filter(|_| width == 64)
        {
            values.extend(["udiv", "sdiv", "urem", "srem"].map(|op| format!("{op} {t} %a, {divisor}")));
        }
        for factor in [0, 1, 3, 10, 11, -1, (sign as i128).wrapping_neg()] {
            values.push(format!("mul {t} %a, {factor}"));
        }
        for bits in [8, 16, 32].into_iter().filter(|&bits| bits < width) {
            values.push(format!("and {t} %a, {}", (1u64 << bits) - 1));
        }
        for count in [0, 1, width / 2, width - 1] {
            values.extend(["shl", "lshr", "ashr"].map(|op| format!("{op} {t} %a, {count}")));
            values
                .extend(["fshl", "fshr"].map(|name| format!("call {t} @llvm.{name}.{t}({t} %a, {t} -6, {t} {count})")));
        }
        let body = |value| {
            format!(
                "{} | %v = {value} | {}",
                cast("a", 128, width, "%x"),
                cast("r", width, 128, "%v")
            )
        };
        let bodies: Vec<_> = values.iter().map(body).collect();
        assert_agreement(
            "",
            &bodies,
            &[0, 6, 7, sign - 2, sign - 1, sign, sign + 1, !0, !6, u128::MAX / 7 * 5],
        );
    }
}

#[test]
fn wide_integers_and_floats_convert() {
    let jit = Jit::new(&module(
        "define double @up(i128 %x) { | %w = sext i128 %x to i200 | %a = shl i200 %w, 60 | %f = sitofp i200 %a to double | ret double %f | }
         define float @small(i128 %x) { | %a = zext i128 %x to i256 | %f = uitofp i256 %a to float | ret float %f | }
         define i128 @down(double %f) { | %w = fptosi double %f to i200 | %a = ashr i200 %w, 60 | %x = trunc i200 %a to i128 | ret i128 %x | }",
    ))
    .unwrap();
    let up: extern "C" fn(i128) -> f64 = unsafe { jit.function("up") }.unwrap();
    let small: extern "C" fn(i128) -> f32 = unsafe { jit.function("small") }.unwrap();
    let down: extern "C" fn(f64) -> i128 = unsafe { jit.function("down") }.unwrap();
    // The last two lie at a tie, and just beyond it.
    for x in [
        0,
        1,
        -1,
        i128::MAX / 7,
        i128::MIN / 11,
        (1 << 120) + (1 << 67),
        (1 << 120) + (1 << 67) + 1,
    ] {
        assert_eq!(up(x), x as f64 * 2f64.powi(60));
        assert_eq!(small(x), x as u128 as f32);
        assert_eq!(down(up(x)), x as f64 as i128);
    }
    assert_eq!(down(0.75), 0);
}
