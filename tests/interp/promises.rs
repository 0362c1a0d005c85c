//! Type tags, alias scopes, `longjmp`, landing pads, freeing and masks: what each allows, and what it does not.

use swpp_midend::interp::{Datum, Interpreter, RunError, Stop};

use crate::module;

const PRELUDE: &str = "
@g = global i32 5, align 8
@base = constant { ptr, ptr } zeroinitializer
@derived = constant { ptr, ptr, ptr } { ptr null, ptr null, ptr @base }
@other = constant { ptr, ptr } zeroinitializer
@env = global [200 x i8] zeroinitializer
declare ptr @malloc(i64)
declare void @free(ptr)
declare i32 @_setjmp(ptr) returns_twice
declare void @longjmp(ptr, i32)
declare void @__cxa_throw(ptr, ptr, ptr)
declare <2 x i32> @llvm.masked.load.v2i32.p0(ptr, <2 x i1>, <2 x i32>)
declare void @llvm.masked.store.v2i32.p0(<2 x i32>, ptr, <2 x i1>)
declare <2 x i32> @llvm.masked.gather.v2i32.v2p0(<2 x ptr>, <2 x i1>, <2 x i32>)
declare void @llvm.masked.scatter.v2i32.v2p0(<2 x i32>, <2 x ptr>, <2 x i1>)
declare i32 @llvm.vector.reduce.add.v2i32(<2 x i32>)
define void @set(ptr %p) { | store i32 1, ptr %p | ret void | }
define void @set_in_scope(ptr %p) { | store i32 1, ptr %p, !alias.scope !12 | ret void | }
define void @release(ptr %p) { | call void @free(ptr %p) | ret void | }
define void @jump(i32 %value) { | call void @longjmp(ptr @env, i32 %value) | unreachable | }
define void @mark() { | call i32 @_setjmp(ptr @env) | ret void | }
define void @throw() { | call void @__cxa_throw(ptr @g, ptr @derived, ptr null) | unreachable | }
!0 = !{!\"root\"} | !1 = !{!\"char\", !0, i64 0} | !2 = !{!\"int\", !1, i64 0} | !3 = !{!\"float\", !1, i64 0}
!4 = !{!1, !1, i64 0} | !5 = !{!2, !2, i64 0} | !6 = !{!3, !3, i64 0}
!7 = !{!\"pair\", !2, i64 0, !2, i64 4} | !8 = !{!7, !2, i64 0} | !9 = !{!7, !2, i64 4}
!10 = distinct !{!10} | !11 = distinct !{!11, !10} | !12 = !{!11} | !13 = distinct !{!13, !10} | !14 = !{!11, !13}
!15 = !{!\"address\"}
";

/// Runs a body that leaves an `i32` in `%r`.
fn run(body: &str) -> Result<Datum, RunError> {
    let text = format!("{PRELUDE} define i32 @f() personality ptr null {{ | {body} | ret i32 %r | }}");
    Interpreter::new(&module(&text)).call("f", &[])
}

fn assert_gives(body: &str, expected: u128) {
    assert_eq!(run(body), Ok(Datum::Bits(expected)), "{body}");
}

fn assert_undefined(body: &str, reason: &str) {
    match run(body).map_err(|error| error.stop) {
        Err(Stop::Undefined(what)) if what.contains(reason) => {}
        other => panic!("{body}\ngave {other:?}"),
    }
}

#[test]
fn a_load_sees_only_stores_whose_type_may_alias_its_own() {
    let reload =
        |stored, loaded| format!("store i32 1, ptr @g, !tbaa !{stored} | %r = load i32, ptr @g, !tbaa !{loaded}");
    for (stored, loaded) in [(5, 5), (4, 5), (6, 4), (8, 5), (5, 9)] {
        assert_gives(&reload(stored, loaded), 1);
    }
    for (stored, loaded) in [(6, 5), (8, 9), (6, 8)] {
        assert_eq!(run(&reload(stored, loaded)), Ok(Datum::Poison), "{stored} and {loaded}");
    }
}

#[test]
fn a_store_gives_memory_a_new_type() {
    for tag in [", !tbaa !5", ""] {
        let body =
            format!("store float 1.0, ptr @g, !tbaa !6 | store i32 2, ptr @g{tag} | %r = load i32, ptr @g, !tbaa !5");
        assert_gives(&body, 2);
    }
    assert_gives("%r = load i32, ptr @g, !tbaa !5 | store float 1.0, ptr @g, !tbaa !6", 5);
}

#[test]
fn scopes_hold_for_one_call_and_until_they_are_declared_again() {
    let store = "store i32 1, ptr @g, !alias.scope !12";
    let load = "%r = load i32, ptr @g, !noalias !12";
    assert_undefined(&format!("{store} | {load}"), "alias scopes");
    assert_undefined(
        &format!("{load} | call void @set(ptr @g), !alias.scope !12"),
        "alias scopes",
    );
    let declare = "call void @llvm.experimental.noalias.scope.decl(metadata !12)";
    assert_gives(&format!("{store} | {declare} | {load}"), 1);
    assert_gives(&format!("call void @set_in_scope(ptr @g) | {load}"), 1);
    assert_gives(&format!("store i32 1, ptr @g, !alias.scope !14 | {load}"), 1);
    assert_gives(&format!("load i32, ptr @g, !alias.scope !12 | {load}"), 5);
}

#[test]
fn a_pointer_that_is_stored_as_a_mere_address_gives_no_access() {
    let body = "%s = alloca ptr | store ptr @g, ptr %s, !captures !15 | %p = load ptr, ptr %s | %r = load i32, ptr %p";
    assert_undefined(body, "!captures");
}

#[test]
fn call_sites_bind() {
    let freeing =
        |attrs| format!("%p = call ptr @malloc(i64 4) | call void @release(ptr %p) {attrs} | %r = add i32 0, 0");
    assert_gives(&freeing("memory(argmem: readwrite)"), 0);
    assert_undefined(&freeing("nofree"), "nofree");
    assert_undefined(&freeing("memory(argmem: read)"), "`memory`");
    assert_undefined("%r = call i32 @llvm.ctpop.i32(i32 noundef poison)", "noundef");
}

#[test]
fn setjmp_returns_again() {
    let jumping = |call| {
        format!(
            "%v = call i32 @_setjmp(ptr @env) | %first = icmp eq i32 %v, 0 | br i1 %first, label %go, label %back
             go: | store i32 40, ptr @g | {call} | unreachable
             back: | %w = load i32, ptr @g | %r = add i32 %v, %w"
        )
    };
    assert_gives(&jumping("call void @jump(i32 2)"), 42);
    assert_gives(&jumping("call void @jump(i32 0) nounwind"), 41);
    assert_undefined(&jumping("call void @jump(i32 2) willreturn"), "willreturn");
    assert_undefined(
        "call void @mark() | call void @jump(i32 1) | %r = add i32 0, 0",
        "has returned",
    );
}

#[test]
fn a_pad_takes_only_what_its_clauses_name() {
    let landing = |clauses| {
        run(&format!(
            "invoke void @throw() to label %never unwind label %pad | never: | unreachable
             pad: | %e = landingpad {{ ptr, i32 }} {clauses} | %s = extractvalue {{ ptr, i32 }} %e, 1
             %base = call i32 @llvm.eh.typeid.for.p0(ptr @base) | %is = icmp eq i32 %s, %base | %r = zext i1 %is to i32"
        ))
        .map_err(|error| error.stop)
    };
    assert_eq!(landing("catch ptr @other catch ptr @base"), Ok(Datum::Bits(1)));
    assert_eq!(landing("catch ptr @derived catch ptr @base"), Ok(Datum::Bits(0)));
    assert_eq!(landing("cleanup catch ptr @other"), Ok(Datum::Bits(0)));
    assert_eq!(landing("filter [1 x ptr] [ptr @other]"), Ok(Datum::Bits(0)));
    assert_eq!(landing("catch ptr @other"), Err(Stop::Unwind));
    assert_eq!(landing("filter [1 x ptr] [ptr @base]"), Err(Stop::Unwind));
}

#[test]
fn lanes_that_are_masked_off_are_not_accessed() {
    let sum = "%r = call i32 @llvm.vector.reduce.add.v2i32(<2 x i32> %v)";
    let load = |mask| {
        format!(
            "%v = call <2 x i32> @llvm.masked.load.v2i32.p0(ptr align 8 @g, <2 x i1> {mask}, <2 x i32> <i32 10, i32 20>) | {sum}"
        )
    };
    assert_gives(&load("<i1 true, i1 false>"), 25);
    assert_undefined(&load("<i1 true, i1 true>"), "offset 4");
    let store = "call void @llvm.masked.store.v2i32.p0(<2 x i32> <i32 8, i32 9>, ptr @g, <2 x i1> <i1 true, i1 false>)";
    assert_gives(&format!("{store} | %r = load i32, ptr @g"), 8);
    let gather = "%v = call <2 x i32> @llvm.masked.gather.v2i32.v2p0(<2 x ptr> <ptr null, ptr @g>, <2 x i1> <i1 false, i1 true>, <2 x i32> <i32 10, i32 20>)";
    assert_gives(&format!("{gather} | {sum}"), 15);
    let scatter = "call void @llvm.masked.scatter.v2i32.v2p0(<2 x i32> <i32 8, i32 9>, <2 x ptr> <ptr @g, ptr @g>, <2 x i1> <i1 true, i1 true>)";
    assert_gives(&format!("{scatter} | %r = load i32, ptr @g"), 9);
}

#[test]
fn a_coroutine_keeps_its_slots_and_may_not_write_them_once_it_has_suspended() {
    let run = |on_suspension: &str| {
        let text = format!(
            "declare ptr @malloc(i64)
             declare token @llvm.coro.id(i32, ptr, ptr, ptr) | declare i64 @llvm.coro.size.i64()
             declare ptr @llvm.coro.begin(token, ptr) | declare i8 @llvm.coro.suspend(token, i1)
             declare void @llvm.coro.end(ptr, i1, token) | declare void @llvm.coro.resume(ptr)
             declare ptr @llvm.coro.promise(ptr, i32, i1)
             define ptr @count() presplitcoroutine {{
             entry: | %promise = alloca i32 | %slot = alloca i32 | store i32 40, ptr %slot
               %id = call token @llvm.coro.id(i32 0, ptr %promise, ptr null, ptr null)
               %size = call i64 @llvm.coro.size.i64() | %block = call ptr @malloc(i64 %size)
               %handle = call ptr @llvm.coro.begin(token %id, ptr %block) | br label %loop
             loop: | %old = load i32, ptr %slot | %new = add i32 %old, 1
               store i32 %new, ptr %slot | store i32 %new, ptr %promise
               %how = call i8 @llvm.coro.suspend(token none, i1 false)
               switch i8 %how, label %out [ i8 0, label %loop ]
             out: | {on_suspension} | call void @llvm.coro.end(ptr %handle, i1 false, token none) | ret ptr %handle
             }}
             define i32 @f() {{
               %handle = call ptr @count() | call void @llvm.coro.resume(ptr %handle)
               %promise = call ptr @llvm.coro.promise(ptr %handle, i32 4, i1 false)
               %r = load i32, ptr %promise | ret i32 %r
             }}"
        );
        Interpreter::new(&module(&text))
            .call("f", &[])
            .map_err(|error| error.stop)
    };
    assert_eq!(run(""), Ok(Datum::Bits(42)));
    assert!(matches!(run("store i32 0, ptr %slot"), Err(Stop::Undefined(what)) if what.contains("suspended")));
}
