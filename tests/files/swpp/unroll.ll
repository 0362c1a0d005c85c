; A short counted loop that loads is unrolled.
; pass: swpp-unroll
; target: swpp
; unchanged: @searches

target datalayout = "e-i64:64"

; CHECK-LABEL: @counted
; CHECK-COUNT-5: = load
define i64 @counted(ptr %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %s = phi i64 [ 0, %entry ], [ %t, %loop ]
  %at = getelementptr i64, ptr %p, i64 %i
  %v = load i64, ptr %at
  %t = add i64 %s, %v
  %next = add i64 %i, 1
  %c = icmp eq i64 %next, %n
  br i1 %c, label %done, label %loop
done:
  ret i64 %t
}

define i64 @searches(ptr %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %s = phi i64 [ 0, %entry ], [ %t, %loop ]
  %at = getelementptr i64, ptr %p, i64 %i
  %v = load i64, ptr %at
  %t = add i64 %s, %v
  %next = add i64 %i, 1
  %c = icmp eq i64 %v, %n
  br i1 %c, label %done, label %loop
done:
  ret i64 %t
}
