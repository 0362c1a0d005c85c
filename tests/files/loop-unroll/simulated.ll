; A count that no formula gives is found by running the test.
; pass: loop-unroll
; unchanged: @unknown_start @never_ends
declare void @use(i32)

; CHECK-LABEL: @each_bit(
; CHECK-COUNT-4: call void @use
; CHECK-NOT: br i1
; CHECK: ret void
define void @each_bit(i32 %n) {
entry:
  br label %loop
loop:
  %mask = phi i32 [ 8, %entry ], [ %next, %loop ]
  call void @use(i32 %mask)
  %next = lshr i32 %mask, 1
  %more = icmp ne i32 %next, 0
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

define void @unknown_start(i32 %n) {
entry:
  br label %loop
loop:
  %mask = phi i32 [ %n, %entry ], [ %next, %loop ]
  call void @use(i32 %mask)
  %next = lshr i32 %mask, 1
  %more = icmp ne i32 %next, 0
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

define void @never_ends(i32 %n) {
entry:
  br label %loop
loop:
  %mask = phi i32 [ -8, %entry ], [ %next, %loop ]
  call void @use(i32 %mask)
  %next = ashr i32 %mask, 1
  %more = icmp ne i32 %next, 0
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
