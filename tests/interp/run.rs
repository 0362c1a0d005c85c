//! What the interpreter computes, what it calls undefined, and what it counts.

use swpp_midend::interp::{Datum, ExternalCall, FlatMemory, Interpreter, Limits, Platform, Price, RunError, Stop};
use swpp_midend::ir::{Context, Function, Inst};
use swpp_midend::target::Generic;

use crate::module;

const PRELUDE: &str = "
@g = global i32 5
@k = constant i32 7
@format = constant [3 x i8] c\"%d\\00\"
declare ptr @malloc(i64)
declare void @free(ptr)
declare void @exit(i32)
declare i32 @printf(ptr, ...)
declare void @__cxa_throw(ptr, ptr, ptr)
define void @set(ptr %p) { | store i32 1, ptr %p | ret void | }
define void @set_both(ptr noalias %p, ptr %q) { | store i32 1, ptr %p | store i32 2, ptr %q | ret void | }
define ptr @same(ptr %p) { | ret ptr %p | }
define void @throw() { | call void @__cxa_throw(ptr @g, ptr @k, ptr null) | unreachable | }
define void @quit() { | call void @exit(i32 0) | unreachable | }
";

/// Runs a body that leaves an `i32` in `%r`.
fn run(body: &str) -> Result<Datum, RunError> {
    let text = format!(
        "{PRELUDE} define i32 @f() personality ptr null {{ | {body} | ret i32 %r | }} | !0 = !{{i32 0, i32 5}} | !1 = !{{}}"
    );
    Interpreter::new(&module(&text)).call("f", &[])
}

#[test]
fn values() {
    let cases = [
        ("%r = add nsw i32 2147483647, 1", Datum::Poison),
        ("%r = shl i32 1, 32", Datum::Poison),
        ("%r = select i1 true, i32 1, i32 poison", Datum::Bits(1)),
        ("%r = freeze i32 poison", Datum::Bits(0)),
        ("%p = alloca i32 | %r = load i32, ptr %p", Datum::Undef),
        (
            "%p = alloca i32 | store i8 9, ptr %p | %w = load i32, ptr %p | %r = and i32 %w, 255",
            Datum::Bits(9),
        ),
        (
            "%low = and i32 undef, 255 | %c = icmp ult i32 %low, 256 | %r = zext i1 %c to i32",
            Datum::Bits(1),
        ),
        (
            "%p = alloca i32 | store i32 0, ptr %p | store i8 poison, ptr %p | %r = load i32, ptr %p",
            Datum::Poison,
        ),
        (
            "%p = alloca i32 | %r = load i32, ptr %p | call void @llvm.lifetime.start.p0(ptr %p)",
            Datum::Poison,
        ),
        ("%r = load i32, ptr @g, !range !0", Datum::Poison),
        (
            "%p = getelementptr inbounds i8, ptr @g, i64 5 | %r = ptrtoint ptr %p to i32",
            Datum::Poison,
        ),
        (
            "%a = ptrtoint ptr @g to i64 | %b = xor i64 %a, 0 | %p = inttoptr i64 %b to ptr | %r = load i32, ptr %p",
            Datum::Bits(5),
        ),
        (
            "%w = mul i256 18446744073709551616, 55340232221128654848 | %h = lshr i256 %w, 128 | %r = trunc i256 %h to i32",
            Datum::Bits(3),
        ),
        (
            "store <4 x i8> <i8 1, i8 2, i8 3, i8 4>, ptr @g | %r = load i32, ptr @g",
            Datum::Bits(0x0403_0201),
        ),
        (
            "%v = load <8 x i1>, ptr @g | %b = extractelement <8 x i1> %v, i32 2 | %r = zext i1 %b to i32",
            Datum::Bits(1),
        ),
        (
            "%r = call i32 @llvm.vector.reduce.mul.v3i32(<3 x i32> <i32 2, i32 3, i32 4>)",
            Datum::Bits(24),
        ),
        (
            "%x = cmpxchg ptr @g, i32 5, i32 6 seq_cst seq_cst | %r = atomicrmw add ptr @g, i32 1 monotonic",
            Datum::Bits(6),
        ),
        (
            "%p = alloca i32 | call void @set_both(ptr %p, ptr @g) | %r = load i32, ptr %p",
            Datum::Bits(1),
        ),
        (
            "call void @set(ptr byval(i32) @g) | %r = load i32, ptr @g",
            Datum::Bits(5),
        ),
        (
            "invoke void @throw() to label %no unwind label %pad | no: | ret i32 0 | pad: | %e = landingpad { ptr, i32 } catch ptr @k | %p = extractvalue { ptr, i32 } %e, 0 | %r = load i32, ptr %p",
            Datum::Bits(5),
        ),
        (
            "br label %l | l: | %r = phi i32 [1, %0], [%s, %l] | %s = phi i32 [2, %0], [%r, %l] | %c = icmp eq i32 %s, 1 | br i1 %c, label %out, label %l | out:",
            Datum::Bits(2),
        ),
    ];
    for (body, expected) in cases {
        assert_eq!(run(body), Ok(expected), "{body}");
    }
}

#[test]
fn undefined_behaviour() {
    let cases = [
        ("%x = udiv i32 1, 0", "division by zero"),
        ("%x = srem i8 -128, -1", "least integer"),
        ("br i1 poison, label %a, label %a | a:", "branch is poison"),
        ("switch i8 undef, label %a [] | a:", "switch is undef"),
        ("unreachable | a:", "unreachable"),
        ("call void @llvm.assume(i1 false)", "assumption is false"),
        ("%x = load i8, ptr null", "null pointer"),
        (
            "%x = load i64, ptr @g, align 4",
            "8 bytes at offset 0 of an object of 4",
        ),
        ("%x = load i32, ptr @g, align 8", "multiple of 8"),
        ("store i32 1, ptr @k", "write to a constant"),
        (
            "%a = ptrtoint ptr @g to i64 | %b = ptrtoint ptr @k to i64 | %d = sub i64 %b, %a | %p = getelementptr i8, ptr @g, i64 %d | %x = load i8, ptr %p",
            "of an object of 4",
        ),
        (
            "%p = call ptr @malloc(i64 4) | call void @free(ptr %p) | %q = call ptr @malloc(i64 4) | store i8 0, ptr %p",
            "freed",
        ),
        (
            "%p = call ptr @malloc(i64 4) | call void @free(ptr %p) | call void @free(ptr %p)",
            "live heap block",
        ),
        (
            "%p = alloca i8 | call void @llvm.lifetime.end.p0(ptr %p) | store i8 0, ptr %p",
            "outside its lifetime",
        ),
        (
            "%p = getelementptr i8, ptr @g, i64 1 | call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr @g, i64 2, i1 false)",
            "overlap",
        ),
        (
            "%p = alloca i32 | %x = load i32, ptr %p, !noundef !1",
            "`noundef` is undef",
        ),
        ("%p = call ptr @same(ptr noundef nonnull null)", "`noundef` is poison"),
        ("%p = call ptr @same(ptr dereferenceable(5) @g)", "dereferenceable(5)"),
        ("call void @set_both(ptr @g, ptr @g)", "noalias"),
        ("call void @set(ptr readonly @g)", "rule that out"),
        ("%p = alloca i32 | tail call void @set(ptr %p)", "`tail`"),
        ("call void @set(ptr @g) memory(read)", "`memory` attribute"),
        (
            "%p = call ptr @same(ptr captures(none) @g) | store i8 0, ptr %p",
            "captures(none)",
        ),
        ("call void @set(ptr @g) noreturn", "noreturn"),
        ("call void @throw() nounwind", "nounwind"),
        ("call void @quit() willreturn", "willreturn"),
        ("call void @g()", "not to a function"),
        ("%x = call i32 @set(i32 1)", "wrong type"),
        ("%x = call i32 (ptr, ...) @printf(ptr @format, i32 undef)", "is undef"),
    ];
    for (body, expected) in cases {
        match run(&format!("{body} | %r = add i32 0, 0")) {
            Err(RunError {
                stop: Stop::Undefined(what),
                ..
            }) if what.contains(expected) => {}
            other => panic!("{body}\ngave {other:?}, and not \"{expected}\""),
        }
    }
}

#[test]
fn an_error_has_its_instruction_and_call_stack() {
    assert_eq!(
        run("call void @set(ptr @k) | %r = add i32 0, 0")
            .unwrap_err()
            .to_string(),
        "undefined behaviour: a write to a constant\n  in @set: store i32 1, ptr %p, align 4\n  in @f: call void @set(ptr @k)"
    );
}

#[test]
fn limits_stop_a_run() {
    let module = module(
        "define void @spin() { | br label %l | l: | br label %l | }
         define void @dive() { | call void @dive() | ret void | }
         define void @grab() { | %p = alloca i8, i64 -1 | ret void | }",
    );
    let mut limits = Limits::default();
    (limits.fuel, limits.memory) = (1_000_000, 8 << 20);
    let mut interpreter = Interpreter::new(&module).with_limits(limits);
    let stops = ["spin", "dive", "grab"].map(|name| interpreter.call(name, &[]).unwrap_err().stop);
    assert_eq!(stops, [Stop::OutOfFuel, Stop::OutOfMemory, Stop::OutOfMemory]);
}

#[test]
fn a_program_reads_prints_and_exits() {
    let format = "%5d;%-4s;%#x;%hhu;%+.3d;%c;%08.3f;%g;%g;%.1e;%%";
    let module = module(&format!(
        "@format = constant [{} x i8] c\"{format}\\00\" | @word = constant [3 x i8] c\"ab\\00\"
         declare i32 @printf(ptr, ...) | declare i32 @getchar() | declare void @exit(i32)
         define i32 @main() {{
           %c = call i32 @getchar()
           call i32 (ptr, ...) @printf(ptr @format, i32 -42, ptr @word, i32 255, i32 257, i32 7, i32 %c, double -1.5, double 100000.0, double 0.00001, double 1234.0)
           call void @exit(i32 3)
           unreachable
         }}",
        format.len() + 1
    ));
    let run = Interpreter::new(&module).with_stdin("z").run_main();
    assert_eq!(
        String::from_utf8_lossy(&run.stdout),
        "  -42;ab  ;0xff;1;+007;z;-001.500;100000;1e-05;1.2e+03;%"
    );
    assert_eq!((run.status, run.counts.instructions, run.counts.calls), (Ok(3), 3, 3));
}

#[test]
fn variadic_arguments_on_each_convention() {
    for triple in [
        "x86_64-unknown-linux-gnu",
        "aarch64-unknown-linux-gnu",
        "arm64-apple-macosx",
    ] {
        let module = module(&format!(
            "target triple = \"{triple}\"
             define i64 @second(i32 %n, ...) {{
               %list = alloca [32 x i8] | call void @llvm.va_start.p0(ptr %list)
               %a = va_arg ptr %list, i32 | %b = va_arg ptr %list, i64 | ret i64 %b
             }}
             define i64 @f() {{ | %r = call i64 (i32, ...) @second(i32 2, i32 8, i64 9) | ret i64 %r | }}"
        ));
        assert_eq!(Interpreter::new(&module).call("f", &[]), Ok(Datum::Bits(9)), "{triple}");
    }
}

#[test]
fn callers_supply_external_functions() {
    let module =
        module("declare i32 @fill(ptr) | define i32 @f(ptr %p) { | %r = call i32 @fill(ptr %p) | ret i32 %r | }");
    let fill = |call: &mut ExternalCall<'_>| {
        let to = call.args()[0].pointer().filter(|_| call.name() == "fill")?;
        Some(call.write(to, b"hi").map(|()| 2.into()))
    };
    let mut interpreter = Interpreter::new(&module).with_externals(fill);
    let buffer = interpreter.allocate(b"...").unwrap();
    assert_eq!(interpreter.call("f", &[buffer.into()]), Ok(Datum::Bits(2)));
    assert_eq!(interpreter.read(buffer, 3).unwrap(), b"hi.".map(Some));
    assert!(matches!(
        interpreter.call("f", &[buffer.offset(2).into()]).unwrap_err().stop,
        Stop::Undefined(_)
    ));
    assert!(matches!(
        Interpreter::new(&module).call("f", &[0.into()]).unwrap_err().stop,
        Stop::Unsupported(_)
    ));
}

#[test]
fn a_target_prices_the_run() {
    let module =
        module("define i32 @main() { | %p = alloca i32 | store i32 6, ptr %p | %x = load i32, ptr %p | ret i32 %x | }");
    let run = Interpreter::new(&module).with_platform(&Generic).run_main();
    assert_eq!(
        (run.status, run.counts.loads, run.counts.stores, run.counts.cost),
        (Ok(6), 1, 1, 5)
    );
}

/// Everything costs 1, and an asynchronous load takes 10 from the stack and 20 from the heap.
struct Slow;

impl Platform for Slow {
    fn price(&self, ctx: &Context, func: &Function, inst: Inst) -> Price {
        let callee = func.call(ctx, inst).and_then(|call| call.direct_callee());
        let mut price = Price::from(1);
        price.latency = callee
            .filter(|&callee| ctx.symbol(callee).name() == "aload_i32")
            .map(|_| (10, 20));
        price
    }

    fn heap_byte_cost(&self) -> u64 {
        100
    }

    fn flat_memory(&self) -> Option<FlatMemory> {
        Some(FlatMemory::new(1024, 2048, 8))
    }
}

#[test]
fn flat_memory_and_waits() {
    let run = |body: &str| {
        let declarations = "declare i32 @aload_i32(ptr) | declare ptr @malloc(i64) | declare void @free(ptr)";
        Interpreter::new(&module(&format!(
            "{declarations} | define i32 @main() {{ | {body} | }}"
        )))
        .with_platform(Slow)
        .run_main()
    };
    let hidden = run("%x = call i32 @aload_i32(ptr null) | %y = add i32 1, 2 | %z = add i32 %x, %y | ret i32 %z");
    assert_eq!((hidden.status, hidden.counts.waits, hidden.counts.cost), (Ok(3), 8, 12));
    let reused = run(
        "%a = call ptr @malloc(i64 16) | %b = call ptr @malloc(i64 8) | call void @free(ptr %a) | %c = call ptr @malloc(i64 8)
         %x = call i32 @aload_i32(ptr %c) | %at = ptrtoint ptr %c to i32 | %r = add i32 %x, %at | ret i32 %r",
    );
    assert_eq!(
        (reused.status, reused.counts.waits, reused.counts.total_cost),
        (Ok(2048), 18, 26 + 2400)
    );
    assert!(
        run("%x = load i32, ptr inttoptr (i64 1024 to ptr) | ret i32 %x")
            .status
            .is_err()
    );
}
