; pass: simplify-cfg
; unchanged: @call_may_exit_first @preheader_stays @edges_would_disagree @cleanup_does_work

; CHECK-LABEL: @constant_branch(
; CHECK-NEXT: entry:
; CHECK-NEXT: ret i32 1
define i32 @constant_branch() {
entry:
  br i1 true, label %out, label %loop
loop:
  br i1 undef, label %out, label %loop
out:
  %r = phi i32 [ 1, %entry ], [ 2, %loop ]
  ret i32 %r
}

; CHECK-LABEL: @after_noreturn(
; CHECK: call void @exit
; CHECK-NEXT: unreachable
define i32 @after_noreturn(ptr %p) {
  call void @exit(i32 0)
  %v = load i32, ptr %p
  ret i32 %v
}

; CHECK-LABEL: @way_to_unreachable(
; CHECK-NEXT: ret void
define void @way_to_unreachable(i1 %c, ptr %p) {
  br i1 %c, label %never, label %out
never:
  store i32 0, ptr %p
  unreachable
out:
  ret void
}

; CHECK-LABEL: @empty_latch(
; CHECK: br i1 %c, label %loop, label %out, !llvm.loop
define void @empty_latch(ptr %p) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %j, %latch ]
  store i32 %i, ptr %p
  %j = add i32 %i, 1
  %c = icmp ult i32 %j, 3
  br i1 %c, label %latch, label %out
latch:
  br label %loop, !llvm.loop !0
out:
  ret void
}

define void @preheader_stays(i1 %c, ptr %p) {
  br i1 %c, label %preheader, label %out
preheader:
  br label %loop
loop:
  %i = phi i32 [ 0, %preheader ], [ %j, %loop ]
  store i32 %i, ptr %p
  %j = add i32 %i, 1
  %d = icmp ult i32 %j, 3
  br i1 %d, label %loop, label %out
out:
  ret void
}

define i32 @edges_would_disagree(i32 %x, ptr %p) {
entry:
  switch i32 %x, label %join [ i32 1, label %empty  i32 5, label %other ]
empty:
  br label %join
other:
  store i32 0, ptr %p
  br label %join
join:
  %r = phi i32 [ 1, %entry ], [ 2, %empty ], [ 3, %other ]
  ret i32 %r
}

; CHECK-LABEL: @needless_invokes(
; CHECK-NEXT: call void @quiet()
; CHECK-NEXT: call void @loud()
; CHECK-NEXT: ret void
define void @needless_invokes() personality ptr @personality {
  invoke void @quiet() to label %next unwind label %catch
next:
  invoke void @loud() to label %out unwind label %cleanup
catch:
  %caught = landingpad { ptr, i32 } catch ptr null
  br label %out
cleanup:
  %e = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %e
out:
  ret void
}

define void @cleanup_does_work() personality ptr @personality {
  invoke void @loud() to label %out unwind label %cleanup
cleanup:
  %e = landingpad { ptr, i32 } cleanup
  call void @quiet()
  resume { ptr, i32 } %e
out:
  ret void
}

declare void @exit(i32) noreturn
declare void @quiet() nounwind
declare void @loud()
declare i32 @personality(...)

!0 = distinct !{!0}

; CHECK-LABEL: @null_edge(
; CHECK-NOT: phi
; CHECK: load i8, ptr %p
define i8 @null_edge(i1 %c, ptr %p) {
entry:
  br i1 %c, label %some, label %join
some:
  call void @quiet()
  br label %join
join:
  %q = phi ptr [ null, %entry ], [ %p, %some ]
  %v = load i8, ptr %q
  ret i8 %v
}

define i8 @call_may_exit_first(i1 %c, ptr %p) {
entry:
  br i1 %c, label %some, label %join
some:
  call void @quiet()
  br label %join
join:
  %q = phi ptr [ null, %entry ], [ %p, %some ]
  call void @loud()
  %v = load i8, ptr %q
  ret i8 %v
}
