; The peeled iteration has the loop's weights, which leaves the loop one trip fewer.
; pass: loop-peel
; print: frequency
; CHECK: %loop.1: 399.000
target triple = "x86_64-unknown-linux-gnu"

define void @f(ptr noalias %a, i64 %n, i1 %on) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %first = phi i1 [ true, %entry ], [ false, %latch ]
  br i1 %first, label %store, label %latch
store:
  %at = getelementptr inbounds i32, ptr %a, i64 %i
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
