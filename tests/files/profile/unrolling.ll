; A loop of 400 trips makes about 100 once it is unrolled by four.
; pass: loop-unroll
; print: frequency
target triple = "x86_64-unknown-linux-gnu"

; CHECK-LABEL: @exact
; CHECK: %loop: 100.000
define void @exact(ptr noalias %a, i64 %n, i1 %on) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr inbounds i32, ptr %a, i64 %i
  store i32 1, ptr %at
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, 400
  br i1 %more, label %loop, label %exit, !prof !0, !llvm.loop !1
exit:
  ret void
}

; CHECK-LABEL: @with_remainder
; CHECK: %loop: 98.599
; CHECK: %loop.4: 2.500
define void @with_remainder(ptr noalias %a, i64 %n, i1 %on) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr inbounds i32, ptr %a, i64 %i
  store i32 1, ptr %at
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit, !prof !0, !llvm.loop !2
exit:
  ret void
}

!0 = !{!"branch_weights", i32 399, i32 1}
!1 = distinct !{!1, !3}
!2 = distinct !{!2, !3}
!3 = !{!"llvm.loop.unroll.count", i32 4}
