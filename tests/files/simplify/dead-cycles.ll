; An instruction that gives up an operand can lose its own last use, by way of a loop's phi.
; pass: simplify

; CHECK-LABEL: @load_avoids_null(
; CHECK-NOT: load
; CHECK: ret
define void @load_avoids_null(i32 %start, ptr %p, i1 %again) {
entry:
  br label %loop
loop:
  %x = phi i32 [ %start, %entry ], [ %next, %loop ]
  %is_zero = icmp eq i32 %x, 0
  %at = select i1 %is_zero, ptr %p, ptr null
  %next = load i32, ptr %at
  br i1 %again, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @load_takes_a_known_side(
; CHECK-NOT: load
; CHECK: ret
define void @load_takes_a_known_side(ptr %start, ptr %p, i1 %again) {
entry:
  br label %loop
loop:
  %x = phi ptr [ %start, %entry ], [ %next, %latch ]
  %at = select i1 %again, ptr %p, ptr %x
  br i1 %again, label %latch, label %exit
latch:
  %next = load ptr, ptr %at
  br label %loop
exit:
  ret void
}
