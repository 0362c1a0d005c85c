; pass:
; print: frequency
declare void @fail() noreturn
declare void @log() cold
declare void @work()
declare i32 @personality(...)
declare i64 @llvm.expect.i64(i64, i64)

; CHECK-LABEL: @nest
; CHECK-NEXT: %entry: 1.000
; CHECK-NEXT: %outer: 16.000
; CHECK-NEXT: %inner: 256.000
; CHECK-NEXT: %latch: 16.000
; CHECK-NEXT: %out: 1.000
define void @nest(i1 %c) {
entry:
  br label %outer
outer:
  br label %inner
inner:
  br i1 %c, label %inner, label %latch
latch:
  br i1 %c, label %outer, label %out
out:
  ret void
}

; The only exit of a long loop is unlikely on each trip, and still not cold.
; CHECK-LABEL: @profiled
; CHECK-NEXT: %entry: 1.000, count 5
; CHECK-NEXT: %loop: 10000.000, count 50000
; CHECK-NEXT: %out: 1.000, count 5
; CHECK-NOT: cold
define void @profiled(i1 %c) !prof !0 {
entry:
  br label %loop
loop:
  br i1 %c, label %loop, label %out, !prof !1
out:
  ret void
}

; CHECK-LABEL: @unlikely_ways
; CHECK: %failed: 0.000, cold
; CHECK: %logged: 0.001, cold
; CHECK: %unexpected: 0.00{{.}}, cold
; CHECK: %pad: 0.000, cold
; CHECK: %out: 1.000
; CHECK-NOT: cold
define void @unlikely_ways(i1 %a, i1 %b, i64 %x) personality ptr @personality {
entry:
  br i1 %a, label %failed, label %checked
failed:
  call void @fail()
  unreachable
checked:
  br i1 %b, label %logged, label %test
logged:
  call void @log()
  br label %test
test:
  %e = call i64 @llvm.expect.i64(i64 %x, i64 0)
  %c = icmp ne i64 %e, 0
  br i1 %c, label %unexpected, label %call
unexpected:
  br label %call
call:
  invoke void @work() to label %out unwind label %pad
pad:
  %thrown = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %thrown
out:
  ret void
}

; A function that always ends the program is not cold throughout.
; CHECK-LABEL: @always_exits
; CHECK-NOT: cold
define void @always_exits(i1 %c) {
entry:
  br i1 %c, label %left, label %end
left:
  call void @work()
  br label %end
end:
  call void @fail()
  unreachable
}

!0 = !{!"function_entry_count", i64 5}
!1 = !{!"branch_weights", i32 9999, i32 1}

; A hint that points into a failure does not make the rest of the function cold.
; CHECK-LABEL: @expected_to_fail
; CHECK-NEXT: %entry: 1.000
; CHECK-NEXT: %failed: 0.000, cold
; CHECK-NEXT: %rest: 1.000
define void @expected_to_fail(i1 %c) {
entry:
  br i1 %c, label %failed, label %rest, !prof !{!"branch_weights", i32 2000, i32 1}
failed:
  call void @fail()
  unreachable
rest:
  ret void
}
