; A block that every whole iteration runs can still be gone round, by a way that leaves the loop.
; pass: licm
; expect: 7

; The inner loop's other arm leaves both loops, and comes later than the store in reverse postorder.
; CHECK-LABEL: @exit_from_an_inner_loop(
; CHECK-NOT: load
; CHECK: stores:
; CHECK-NEXT: store
; CHECK-NOT: store
; CHECK: ret
define void @exit_from_an_inner_loop(ptr %p, i1 %skips, i1 %again, i1 %leaves) mustprogress {
entry:
  br label %outer
outer:
  br label %inner
inner:
  br i1 %skips, label %skipped, label %stores
stores:
  store i32 1, ptr %p
  br i1 %again, label %skipped, label %latch
skipped:
  br i1 %leaves, label %exit, label %inner
latch:
  br label %outer
exit:
  ret void
}

; CHECK-LABEL: @exit_from_a_cycle_with_two_entries(
; CHECK: divides:
; CHECK-NEXT: udiv
define i32 @exit_from_a_cycle_with_two_entries(i32 %x, i32 %y, i1 %skips, i1 %again, i1 %leaves) {
entry:
  br label %loop
loop:
  br i1 %skips, label %skipped, label %divides
skipped:
  %result = phi i32 [ 7, %loop ], [ %quotient, %divides ]
  br i1 %leaves, label %exit, label %divides
divides:
  %quotient = udiv i32 %x, %y
  br i1 %again, label %skipped, label %latch
latch:
  br label %loop
exit:
  ret i32 %result
}

; CHECK-LABEL: @main(
define i32 @main() {
  call void @exit_from_an_inner_loop(ptr null, i1 true, i1 false, i1 true)
  %result = call i32 @exit_from_a_cycle_with_two_entries(i32 1, i32 0, i1 true, i1 false, i1 true)
  call i32 (ptr, ...) @printf(ptr @format, i32 %result)
  ret i32 0
}

@format = constant [4 x i8] c"%d\0A\00"
declare i32 @printf(ptr, ...)
