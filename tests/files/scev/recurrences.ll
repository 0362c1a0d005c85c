; Trip counts, and extensions that do and do not move inside a recurrence.
; pass:
; print: scev
target datalayout = "e-i64:64-n8:16:32:64"

; CHECK: loop %loop: exactly smax(sext.i32(%n), 1) - 1 back edges, at most 2147483646
; CHECK: %at = {%a,+,4}<%loop>
define void @signed(ptr %a, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %wide = sext i32 %i to i64
  %at = getelementptr i32, ptr %a, i64 %wide
  %next = add nsw i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK: exactly 65 back edges
; CHECK-NOT: %wide
; CHECK: %next =
define void @wraps(ptr %a, ptr %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 200, %entry ], [ %next, %loop ]
  %wide = zext i8 %i to i64
  %next = add i8 %i, 1
  %more = icmp ne i8 %next, 10
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK: unknown trip count
define void @may_step_over_its_end(ptr %a, ptr %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %next = add i64 %i, 2
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
