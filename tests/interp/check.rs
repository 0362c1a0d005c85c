//! The refinement check finds each wrong change, and raises no alarm at a right one.

use swpp_midend::interp::{Argument, CheckScope, Checker, Input, Verdict};

use crate::module;

const PRELUDE: &str = "
@g = global i32 5
declare void @unknown(ptr)
declare void @log(i32) memory(inaccessiblemem: readwrite) nounwind willreturn
declare i32 @pure(i32) memory(none) nounwind willreturn
declare i32 @peek(ptr) memory(argmem: read) nounwind willreturn
declare void @may_stop(i32) memory(none) nounwind
declare ptr @malloc(i64)
declare void @free(ptr)
declare i32 @putchar(i32)
declare i32 @feof(ptr)
!0 = !{!\"root\"} | !1 = !{!\"int\", !0, i64 0} | !2 = !{!\"float\", !0, i64 0} | !3 = !{!1, !1, i64 0} | !4 = !{!2, !2, i64 0}
";

/// The verdict on two bodies that each leave an `i32` in `%r`.
fn verdict(before: &str, after: &str) -> Verdict {
    let [before, after] = [before, after].map(|body| {
        module(&format!(
            "{PRELUDE} define i32 @f(i32 %x, i32 %y, ptr %p, ptr %q, ptr noalias %u) {{ | {body} | ret i32 %r | }}"
        ))
    });
    let mut checker = Checker::new(&before, &after);
    let verdict = checker.check_function("f");
    if let Verdict::Differs(found) = &verdict {
        assert_eq!(
            checker.check_input("f", &found.input),
            verdict,
            "a counterexample can be run again"
        );
    }
    verdict
}

#[test]
fn wrong_changes_are_found() {
    let cases = [
        ("%r = add i32 %x, 1", "%r = add nsw i32 %x, 1", "is now poison"),
        ("%r = sdiv i32 %x, 2", "%r = ashr i32 %x, 1", "the result"),
        ("%r = freeze i32 poison", "%r = add i32 poison, 0", "is now poison"),
        ("%r = add i32 0, 0", "%r = freeze i32 poison", "the result"),
        ("%r = freeze i32 %x", "%r = add i32 %x, 0", "is now poison"),
        (
            "%c = icmp eq i32 %x, 90210 | %r = zext i1 %c to i32",
            "%r = add i32 0, 0",
            "the result",
        ),
        (
            "%r = add i32 %x, 0",
            "%d = udiv i32 1, %y | %r = add i32 %x, 0",
            "division by zero",
        ),
        (
            "store i32 %x, ptr %p | %r = load i32, ptr %q",
            "%r = load i32, ptr %q | store i32 %x, ptr %p",
            "the result",
        ),
        (
            "store i8 1, ptr %p | %r = add i32 0, 0",
            "store i16 1, ptr %p | %r = add i32 0, 0",
            "of buffer0",
        ),
        ("%r = add i32 0, 0", "store i32 %x, ptr @g | %r = add i32 0, 0", "of @g"),
        (
            "store ptr %q, ptr %p | %r = add i32 0, 0",
            "store ptr %u, ptr %p | %r = add i32 0, 0",
            "pointed",
        ),
        (
            "%n = load ptr, ptr %p | %r = load i32, ptr %n",
            "%n = load ptr, ptr %p | %r = load i32, ptr %n | store i32 9, ptr %n",
            "of buffer3",
        ),
        (
            "call void @unknown(ptr null) | %r = load i32, ptr @g",
            "%r = load i32, ptr @g | call void @unknown(ptr null)",
            "the result",
        ),
        (
            "store i32 1, ptr @g | call void @unknown(ptr null) | store i32 2, ptr @g | %r = add i32 0, 0",
            "call void @unknown(ptr null) | store i32 2, ptr @g | %r = add i32 0, 0",
            "at a call to @unknown",
        ),
        (
            "%s = alloca i32 | store i32 %x, ptr %s | call void @unknown(ptr %s) | %r = add i32 0, 0",
            "%s = alloca i32 | call void @unknown(ptr %s) | %r = add i32 0, 0",
            "stack slot",
        ),
        (
            "call void @log(i32 1) | call void @log(i32 1) | %r = add i32 0, 0",
            "call void @log(i32 1) | %r = add i32 0, 0",
            "no longer makes",
        ),
        (
            "store i32 %x, ptr %p | %r = call i32 @peek(ptr %p)",
            "%r = call i32 @peek(ptr %p) | store i32 %x, ptr %p",
            "the result",
        ),
        (
            "%a = load volatile i32, ptr @g | %r = load volatile i32, ptr @g",
            "%r = load volatile i32, ptr @g",
            "volatile load",
        ),
        (
            "%r = call i32 %p(i32 1)",
            "%r = call i32 %q(i32 1)",
            "at an indirect call",
        ),
        (
            "store float 1.0, ptr %p, !tbaa !4 | store i32 2, ptr %q, !tbaa !3 | %r = add i32 0, 0",
            "store i32 2, ptr %q, !tbaa !3 | store float 1.0, ptr %p, !tbaa !4 | %r = add i32 0, 0",
            "of buffer0",
        ),
        (
            "%n = fdiv float 0.0, 0.0 | %m = fneg float %n | %c = fcmp oeq float %m, %m | br i1 %c, label %t, label %e | t: | ret i32 1 | e: | %r = add i32 0, 0",
            "%r = add i32 1, 0",
            "the result",
        ),
        (
            "%n = fdiv float 0.0, 0.0 | store float %n, ptr %p | %r = add i32 0, 0",
            "store float 0.0, ptr %p | %r = add i32 0, 0",
            "of buffer0",
        ),
        (
            "%early = load i32, ptr %u | call void @unknown(ptr %u) | %r = add i32 0, 0",
            "call void @unknown(ptr %u) | %late = load i32, ptr %u | %r = add i32 0, 0",
            "has been freed",
        ),
        (
            "%r = add i32 0, 0",
            "%v = load i32, ptr %u | %r = add i32 0, 0",
            "which need not exist",
        ),
        (
            "%r = load i32, ptr %u",
            "%w = load i64, ptr %u | %r = trunc i64 %w to i32",
            "byte 132 of buffer",
        ),
        (
            "%r = load i32, ptr %u",
            "%r = load i32, ptr %u | store i32 %r, ptr %u",
            "which it left alone",
        ),
        ("%r = call i32 @putchar(i32 65)", "%r = add i32 65, 0", "printed \"A\""),
        (
            "%r = add i32 0, 0",
            "br label %l | l: | br label %l | never: | %r = add i32 0, 0",
            "now it does not",
        ),
    ];
    let misses = cases
        .into_iter()
        .filter_map(|(before, after, expected)| match verdict(before, after) {
            Verdict::Differs(found) if found.difference.contains(expected) => None,
            Verdict::Differs(found) => Some(format!("{after}: {found}")),
            other => Some(format!("{after}: {other:?}")),
        });
    assert_eq!(misses.collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn right_changes_raise_no_alarm() {
    let cases = [
        ("%r = add nsw i32 %x, 1", "%r = add i32 %x, 1"),
        ("%r = or i32 undef, 1", "%r = add i32 7, 0"),
        (
            "call void @unknown(ptr %p) | %at = getelementptr i8, ptr %p, i64 8 | %n = load ptr, ptr %at | %r = load i32, ptr %n",
            "call void @unknown(ptr %p) | %at = getelementptr i8, ptr %p, i64 8 | %n = load ptr, ptr %at | %r = load i32, ptr %n",
        ),
        ("%r = freeze i32 undef", "%r = add i32 7, 0"),
        (
            "%a = load i8, ptr %u | %at = getelementptr i8, ptr %u, i64 3 | %b = load i8, ptr %at | %r = add i32 0, 0",
            "%w = load i32, ptr %u | %r = add i32 0, 0",
        ),
        (
            "%r = call i32 @peek(ptr writable dereferenceable(4) %u)",
            "%v = load i32, ptr %u | store i32 %v, ptr %u | %r = call i32 @peek(ptr %u)",
        ),
        ("%r = call i32 @feof(ptr %p)", "%r = call i32 @feof(ptr %p) nounwind"),
        (
            "%v = load i7, ptr %p | store i7 %v, ptr %p | %r = add i32 0, 0",
            "%r = add i32 0, 0",
        ),
        (
            "%n = fdiv float 0.0, 0.0 | store float %n, ptr %p | %r = add i32 0, 0",
            "store i32 -1, ptr %p | %r = add i32 0, 0",
        ),
        (
            "%a = add nsw i32 %x, 1 | %f = freeze i32 %a | %c = icmp slt i32 %f, 0 | br i1 %c, label %t, label %e | t: | ret i32 1 | e: | %r = add i32 0, 0",
            "%f = add i32 %x, 1 | %r = lshr i32 %f, 31",
        ),
        (
            "%n = fdiv float 0.0, 0.0 | %r = bitcast float %n to i32",
            "%r = add i32 -4194304, 0",
        ),
        (
            "%s = alloca i32 | %r = ptrtoint ptr %s to i32",
            "%t = alloca i64 | %s = alloca i32 | %r = ptrtoint ptr %s to i32",
        ),
        (
            "%m = call ptr @malloc(i64 4) | store i32 %x, ptr %m | %r = load i32, ptr %m | call void @free(ptr %m)",
            "%r = add i32 %x, 0",
        ),
        (
            "%a = call i32 @pure(i32 %x) | call void @log(i32 %a) | %r = call i32 @pure(i32 %x)",
            "%r = call i32 @pure(i32 %x) | call void @log(i32 %r)",
        ),
        (
            "call void @may_stop(i32 %x) | call void @may_stop(i32 %x) | %r = add i32 0, 0",
            "call void @may_stop(i32 %x) | %r = add i32 0, 0",
        ),
        (
            "store i32 %x, ptr %u | call void @unknown(ptr %p) | %r = load i32, ptr %u",
            "store i32 %x, ptr %u | call void @unknown(ptr %p) | %r = add i32 %x, 0",
        ),
        (
            "store i32 %x, ptr @g | call void @log(i32 0) | %r = add i32 0, 0",
            "call void @log(i32 0) | store i32 %x, ptr @g | %r = add i32 0, 0",
        ),
        (
            "store float 1.0, ptr %p, !tbaa !4 | %r = load i32, ptr %q, !tbaa !3",
            "%r = load i32, ptr %q | store float 1.0, ptr %p",
        ),
        (
            "%s = alloca i32 | %t = alloca i32 | store i32 1, ptr %t | call void @unknown(ptr %t) | %r = load i32, ptr %t",
            "%t = alloca i32 | store i32 1, ptr %t | call void @unknown(ptr %t) | %r = load i32, ptr %t",
        ),
    ];
    for (before, after) in cases {
        let verdict = verdict(before, after);
        assert!(
            matches!(verdict, Verdict::Refines { .. }),
            "{before}\nto {after}\ngave {verdict:?}"
        );
    }
}

#[test]
fn undef_that_is_followed_roughly_raises_no_alarm() {
    let after = "%w = and i32 undef, 256 | %big = or i32 %w, 16 | %r = call i32 @llvm.umin.i32(i32 %big, i32 8)";
    assert!(matches!(verdict("%r = add i32 8, 0", after), Verdict::Unchecked(_)));
}

#[test]
fn what_a_free_choice_explains_raises_no_alarm() {
    let poisoned = "%s = alloca i32 | store i32 poison, ptr %p";
    let copied =
        format!("{poisoned} | call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %s, i64 4, i1 false) | %r = add i32 0, 0");
    let frozen_divisor = "%f = freeze i32 poison | %d = add i32 %f, 1 | %r = udiv i32 poison, %d";
    let some_undef = "%low = and i32 undef, 1 | %a = add i32 %low, 1";
    let cases: [(&str, &str); 5] = [
        ("%r = shl i32 undef, 32", "%r = add i32 poison, 0"),
        (
            "%m = mul i32 undef, 4 | %r = and i32 %m, 3",
            "%m = mul i32 4, undef | %r = and i32 %m, 3",
        ),
        (
            "%low = and i32 undef, 1 | %r = add i32 %low, 2",
            &format!("{some_undef} | %r = add i32 %a, 1"),
        ),
        (&copied, &format!("{poisoned} | %r = add i32 0, 0")),
        (frozen_divisor, frozen_divisor),
    ];
    for (before, after) in cases {
        let verdict = verdict(before, after);
        assert!(
            !matches!(verdict, Verdict::Differs(_)),
            "{before}\nto {after}\ngave {verdict:?}"
        );
    }
}

#[test]
fn a_call_of_an_unknown_function_is_held_to_the_promises_around_it() {
    let difference = |callee: &str, promise: &str| {
        let [before, after] = ["", promise].map(|promise| {
            module(&format!(
                "declare void @g() {callee} | define void @f() {promise} {{ | call void @g() | ret void | }}"
            ))
        });
        let report = Checker::new(&before, &after).check_module();
        report.counterexample().map(|found| found.difference.clone())
    };
    assert!(
        difference("", "memory(read)")
            .unwrap()
            .contains("a `memory` attribute rules out")
    );
    assert_eq!(difference("memory(read)", "memory(read)"), None);
    assert_eq!(difference("noreturn nounwind willreturn", "willreturn"), None);
}

#[test]
fn what_cannot_run_is_unchecked() {
    for body in [
        "%r = call i32 asm \"\", \"=r\"()",
        "%r = load i32, ptr null",
        "br label %l | l: | br label %l | never: | %r = add i32 0, 0",
    ] {
        assert!(matches!(verdict(body, body), Verdict::Unchecked(_)), "{body}");
    }
}

#[test]
fn internal_functions_and_variables_may_change_unless_they_are_in_scope() {
    let caller = "define i32 @f() { | %r = call i32 @inner(i32 2) | ret i32 %r | }";
    let before = module(&format!(
        "@n = internal global i32 0 | define internal i32 @inner(i32 %x) {{ | store i32 %x, ptr @n | ret i32 %x | }} | {caller}"
    ));
    let after = module(&format!(
        "define internal i32 @inner(i32 %x) {{ | ret i32 2 | }} | {caller}"
    ));
    assert_eq!(
        Checker::new(&before, &after).check_module().verdicts,
        [("f".to_owned(), Verdict::Refines { inputs: 1 })]
    );
    let mut checker = Checker::new(&before, &after).with_scope(CheckScope::EveryFunction);
    assert_eq!(
        checker.check_module().counterexample().map(|found| &*found.function),
        Some("inner")
    );
    assert_eq!(
        checker.check_input("inner", &Input::new([Argument::Bits(2)], [])),
        Verdict::Refines { inputs: 1 }
    );
}
