; The vector loop takes nearly all of 400 trips, four at a time, and leaves the scalar loop a few.
; pass: loop-vectorize
; CHECK: store <4 x i32>
; CHECK: br i1 {{.*}}, !prof [[VECTOR:![0-9]+]]
; CHECK: br i1 %more, {{.*}}, !prof [[SCALAR:![0-9]+]]
; CHECK: [[VECTOR]] = !{!"branch_weights", i32 16, i32 1574}
; CHECK: [[SCALAR]] = !{!"branch_weights", i32 24, i32 16}
target triple = "x86_64-unknown-linux-gnu"

define void @f(ptr noalias %a, i64 %n, i1 %on) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr inbounds i32, ptr %a, i64 %i
  %old = load i32, ptr %at
  %new = add i32 %old, 1
  store i32 %new, ptr %at
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit, !prof !0, !llvm.loop !1
exit:
  ret void
}

!0 = !{!"branch_weights", i32 399, i32 1}
!1 = distinct !{!1, !2, !3}
!2 = !{!"llvm.loop.vectorize.width", i32 4}
!3 = !{!"llvm.loop.interleave.count", i32 1}
