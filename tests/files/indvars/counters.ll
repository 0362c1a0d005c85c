; Counters are widened where they cannot wrap, merged, and used to decide comparisons.
; pass: indvars
; unchanged: @may_wrap @out_of_bounds_at_last
target datalayout = "e-i64:64-n8:16:32:64"
declare void @use(i64)
declare void @check(i1)

; CHECK-LABEL: @signed(
; CHECK: loop:
; CHECK-NEXT: phi i64
; CHECK-NOT: sext
; CHECK: icmp slt i64
define void @signed(ptr %a, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %back = add nsw i32 %i, -2
  %wide = sext i32 %back to i64
  call void @use(i64 %wide)
  %next = add nsw i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @test_keeps_it_from_wrapping(
; CHECK: loop:
; CHECK-NEXT: phi i64
; CHECK-NOT: zext
; CHECK: exit:
define void @test_keeps_it_from_wrapping(ptr %a, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %wide = zext i32 %i to i64
  call void @use(i64 %wide)
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

define void @may_wrap(ptr %a, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %wide = sext i32 %i to i64
  call void @use(i64 %wide)
  %next = add i32 %i, 2
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @twins(
; CHECK-NOT: %j = phi
; CHECK: @use(i64 %i)
define void @twins(ptr %a, ptr %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %j = phi i64 [ 0, %entry ], [ %j.next, %loop ]
  %j.next = add i64 %j, 1
  call void @use(i64 %j)
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @in_bounds(
; CHECK: @check(i1 true)
define void @in_bounds(ptr %a, ptr %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %ok = icmp ult i64 %i, 100
  call void @check(i1 %ok)
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, 100
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

define void @out_of_bounds_at_last(ptr %a, ptr %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %ok = icmp ult i64 %i, 99
  call void @check(i1 %ok)
  %next = add nuw nsw i64 %i, 1
  %more = icmp slt i64 %next, 100
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
