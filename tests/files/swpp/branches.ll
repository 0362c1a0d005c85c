; A loop repeats on the false edge.
; pass: swpp-branches
; target: swpp
; unchanged: @right_already

target datalayout = "e-i64:64"

; CHECK-LABEL: @turned
; CHECK: icmp uge
; CHECK-NEXT: label %done, label %loop
define void @turned(i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %next = add i64 %i, 1
  %c = icmp ult i64 %next, %n
  br i1 %c, label %loop, label %done
done:
  ret void
}

define void @right_already(i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %next = add i64 %i, 1
  %c = icmp uge i64 %next, %n
  br i1 %c, label %done, label %loop
done:
  ret void
}
