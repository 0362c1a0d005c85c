; A loop around another is written out if it runs only a few times.
; pass: loop-unroll
; unchanged: @five_times
declare void @use(i64, i64)

; CHECK-LABEL: @twice(
; CHECK-COUNT-2: call void @use
; CHECK-NOT: call void @use
; CHECK: ret i64
define i64 @twice(i64 %n) {
entry:
  br label %outer
outer:
  %i = phi i64 [ 0, %entry ], [ %i.next, %latch ]
  br label %inner
inner:
  %j = phi i64 [ %i, %outer ], [ %j.next, %inner ]
  call void @use(i64 %i, i64 %j)
  %j.next = add nsw i64 %j, 1
  %again = icmp slt i64 %j.next, %n
  br i1 %again, label %inner, label %latch
latch:
  %i.next = add nsw i64 %i, 1
  %more = icmp slt i64 %i.next, 2
  br i1 %more, label %outer, label %exit
exit:
  ret i64 %j
}

define i64 @five_times(i64 %n) {
entry:
  br label %outer
outer:
  %i = phi i64 [ 0, %entry ], [ %i.next, %latch ]
  br label %inner
inner:
  %j = phi i64 [ %i, %outer ], [ %j.next, %inner ]
  call void @use(i64 %i, i64 %j)
  %j.next = add nsw i64 %j, 1
  %again = icmp slt i64 %j.next, %n
  br i1 %again, label %inner, label %latch
latch:
  %i.next = add nsw i64 %i, 1
  %more = icmp slt i64 %i.next, 5
  br i1 %more, label %outer, label %exit
exit:
  ret i64 %j
}
