; A chain of two phis is unrolled twice, unless a profile shows that the function never runs.
; pass: loop-load-elim<unroll_size=64>

; CHECK-LABEL: @hot(
; CHECK-COUNT-3: store
; CHECK-NOT: store
; CHECK: ret void
define void @hot(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %from = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %from, align 4
  %y = mul i32 %x, 3
  %to = getelementptr inbounds i32, ptr %from, i64 2
  store i32 %y, ptr %to, align 4
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; Three recurrences lie side by side, so the loop waits for none, and their round is written four times.
; CHECK-LABEL: @delay(
; CHECK-COUNT-13: store
; CHECK-NOT: store
; CHECK: ret void
define void @delay(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %from = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %from, align 4
  %y = mul i32 %x, 3
  %to = getelementptr inbounds i32, ptr %from, i64 3
  store i32 %y, ptr %to, align 4
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @never_run(
; CHECK: store
; CHECK-NOT: store
; CHECK: ret void
define void @never_run(ptr %a, i64 %n) !prof !0 {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %from = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %from, align 4
  %y = mul i32 %x, 3
  %to = getelementptr inbounds i32, ptr %from, i64 2
  store i32 %y, ptr %to, align 4
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

!0 = !{!"function_entry_count", i64 0}
