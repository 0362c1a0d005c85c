; A loop that spends its time in calls is written out only if that takes little room, or may split a slot.
; pass: loop-unroll
; unchanged: @many_calls
declare void @use(i32)
declare void @fail() cold

define void @many_calls(ptr %a) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %at
  call void @use(i32 %x)
  br label %latch
latch:
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, 16
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @few_calls(
; CHECK-COUNT-3: call void @use
; CHECK-NOT: call void @use
; CHECK: ret void
define void @few_calls(ptr %a) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %at
  call void @use(i32 %x)
  br label %latch
latch:
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, 3
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @over_a_slot(
; CHECK-COUNT-16: call void @use
define void @over_a_slot(<16 x i32> %values) {
entry:
  %a = alloca [16 x i32], align 64
  store <16 x i32> %values, ptr %a
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %at
  call void @use(i32 %x)
  br label %latch
latch:
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, 16
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @rare_calls(
; CHECK-COUNT-12: call void @fail
define void @rare_calls(ptr %a) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %at
  %bad = icmp eq i32 %x, 7
  br i1 %bad, label %report, label %latch
report:
  call void @fail()
  br label %latch
latch:
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, 12
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
