; The test before the two loops has the weights that it had inside.
; pass: loop-unswitch
; print: frequency
; CHECK: %store: 300.000
; CHECK-NOT: %store
target triple = "x86_64-unknown-linux-gnu"

define void @f(ptr noalias %a, i64 %n, i1 %on) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %at = getelementptr inbounds i32, ptr %a, i64 %i
  br i1 %on, label %store, label %latch, !prof !1
store:
  store i32 1, ptr %at
  br label %latch
latch:
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit, !prof !0
exit:
  ret void
}

!0 = !{!"branch_weights", i32 399, i32 1}
!1 = !{!"branch_weights", i32 3, i32 1}
