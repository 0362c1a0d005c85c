; The guard and the latch both have the header's weights, so the body runs as often as before.
; pass: loop-rotate
; print: frequency
; CHECK-NOT: %header
; CHECK: %body: 9.000
declare void @work(i32)

define void @f(i32 %n) {
entry:
  br label %header
header:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  %done = icmp sge i32 %i, %n
  br i1 %done, label %exit, label %body, !prof !0
body:
  call void @work(i32 %i)
  %next = add nsw i32 %i, 1
  br label %header
exit:
  ret void
}

!0 = !{!"branch_weights", i32 1, i32 9}
