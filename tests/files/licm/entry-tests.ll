; A test that only the first iteration can fail is made before the loop.
; pass: licm
; unchanged: @may_step_past

; CHECK-LABEL: @inclusive(
; CHECK: icmp ugt i8 %first, %last
; CHECK: br i1 %is_beyond, label %done
; CHECK: loop:
; CHECK-NOT: %is_beyond
; CHECK: [ 3, %entry ]
; CHECK: ret
define i8 @inclusive(i8 %first, i8 %last) {
entry:
  br label %loop
loop:
  %i = phi i8 [ %first, %entry ], [ %next, %latch ]
  %sum = phi i8 [ 3, %entry ], [ %total, %latch ]
  %is_beyond = icmp ugt i8 %i, %last
  br i1 %is_beyond, label %done, label %latch
latch:
  %total = add i8 %sum, %i
  %next = add nuw i8 %i, 1
  %is_at_end = icmp uge i8 %i, %last
  br i1 %is_at_end, label %done, label %loop
done:
  %result = phi i8 [ %sum, %loop ], [ %total, %latch ]
  ret i8 %result
}

define i8 @may_step_past(i8 %first, i8 %last) {
entry:
  br label %loop
loop:
  %i = phi i8 [ %first, %entry ], [ %next, %latch ]
  %sum = phi i8 [ 3, %entry ], [ %total, %latch ]
  %is_beyond = icmp ugt i8 %i, %last
  br i1 %is_beyond, label %done, label %latch
latch:
  %total = add i8 %sum, %i
  %next = add nuw i8 %i, 2
  %is_at_end = icmp uge i8 %i, %last
  br i1 %is_at_end, label %done, label %loop
done:
  %result = phi i8 [ %sum, %loop ], [ %total, %latch ]
  ret i8 %result
}
