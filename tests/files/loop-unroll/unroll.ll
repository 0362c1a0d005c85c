; Small constant counts are written out, and pragmas are obeyed.
; pass: loop-unroll
; unchanged: @too_many @unknown_count @optimised_for_size @forbidden
target datalayout = "e-i64:64-n8:16:32:64"
declare void @use(i64)
!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.unroll.disable"}
!2 = distinct !{!2, !3}
!3 = !{!"llvm.loop.unroll.count", i32 2}

; CHECK-LABEL: @three_times(
; CHECK-COUNT-3: call void @use
; CHECK-NOT: br i1
; CHECK: ret void
define void @three_times(ptr %a, ptr %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  call void @use(i64 %i)
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, 3
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @pragma_with_remainder(
; CHECK-COUNT-3: call void @use
; CHECK: ret void
define void @pragma_with_remainder(ptr %a, ptr %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  call void @use(i64 %i)
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %exit, !llvm.loop !2
exit:
  ret void
}

define void @too_many(ptr %a, ptr %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  call void @use(i64 %i)
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, 1000
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

define void @unknown_count(ptr %a, ptr %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  call void @use(i64 %i)
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

define void @optimised_for_size(ptr %a, ptr %b, i64 %n) optsize {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  call void @use(i64 %i)
  call void @use(i64 %i)
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, 8
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

define void @forbidden(ptr %a, ptr %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  call void @use(i64 %i)
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, 3
  br i1 %more, label %loop, label %exit, !llvm.loop !0
exit:
  ret void
}
