; pass: gvn-hoist
; unchanged: @past_a_writer @past_a_replaceable_callee @past_an_endless_loop @past_a_loop_that_prints

declare void @print() willreturn nounwind nosync memory(inaccessiblemem: readwrite)

; What was inferred is taken back.
; CHECK: define void @idle() {
define void @idle() {
  ret void
}

define weak void @replaceable() {
  ret void
}

define void @write(ptr %p) {
  store i32 0, ptr %p
  ret void
}

define void @count(i32 %n) {
entry:
  %slot = alloca i32
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  store i32 %i, ptr %slot
  %next = add i32 %i, 2
  %more = icmp ne i32 %next, %n
  br i1 %more, label %loop, label %done, !llvm.loop !0
done:
  ret void
}

define void @count_freely(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 2
  %more = icmp ne i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

define void @count_aloud(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  call void @print()
  %next = add i32 %i, 2
  %more = icmp ne i32 %next, %n
  br i1 %more, label %loop, label %done, !llvm.loop !2
done:
  ret void
}

; CHECK-LABEL: @past_harmless_callees(
; CHECK-NEXT: load
; CHECK-NEXT: br i1
define i32 @past_harmless_callees(i1 %c, ptr %p) {
  br i1 %c, label %left, label %right
left:
  call void @idle()
  call void @count(i32 4)
  %l = load i32, ptr %p
  ret i32 %l
right:
  %r = load i32, ptr %p
  ret i32 %r
}

define i32 @past_a_writer(i1 %c, ptr %p, ptr %q) {
  br i1 %c, label %left, label %right
left:
  call void @write(ptr %q)
  %l = load i32, ptr %p
  ret i32 %l
right:
  %r = load i32, ptr %p
  ret i32 %r
}

define i32 @past_a_replaceable_callee(i1 %c, ptr %p) {
  br i1 %c, label %left, label %right
left:
  call void @replaceable()
  %l = load i32, ptr %p
  ret i32 %l
right:
  %r = load i32, ptr %p
  ret i32 %r
}

define i32 @past_an_endless_loop(i1 %c, ptr %p) {
  br i1 %c, label %left, label %right
left:
  call void @count_freely(i32 4)
  %l = load i32, ptr %p
  ret i32 %l
right:
  %r = load i32, ptr %p
  ret i32 %r
}

define i32 @past_a_loop_that_prints(i1 %c, ptr %p) {
  br i1 %c, label %left, label %right
left:
  call void @count_aloud(i32 4)
  %l = load i32, ptr %p
  ret i32 %l
right:
  %r = load i32, ptr %p
  ret i32 %r
}

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.mustprogress"}
!2 = distinct !{!2, !1}
