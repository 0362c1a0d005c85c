; Each block comes before its successors, back edges aside, and keeps its name and the inputs of its phis.
; pass: order-blocks
; unchanged: @in_order

; CHECK-LABEL: @backwards(
; CHECK: entry:
; CHECK: loop:
; CHECK: phi i32 [ 0, %entry ], [ %next, %latch ]
; CHECK: latch:
; CHECK: done:
define i32 @backwards(i8 %n) {
entry:
  %limit = zext i8 %n to i32
  br label %loop
done:
  ret i32 %i
latch:
  %next = add i32 %i, 1
  br label %loop
loop:
  %i = phi i32 [ %next, %latch ], [ 0, %entry ]
  %more = icmp ult i32 %i, %limit
  br i1 %more, label %latch, label %done
}

define i32 @in_order(i1 %c) {
entry:
  br i1 %c, label %yes, label %no
yes:
  ret i32 1
no:
  ret i32 2
}
