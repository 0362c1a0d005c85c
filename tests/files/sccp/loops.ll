; pass: sccp
; unchanged: @flag_can_be_set

; CHECK-LABEL: @flag_is_never_set(
; CHECK-NOT: set:
; CHECK: ret i1 false
define i1 @flag_is_never_set() {
entry:
  br label %loop
loop:
  %on = phi i1 [ false, %entry ], [ %next, %latch ]
  %i = phi i8 [ 0, %entry ], [ %j, %latch ]
  br i1 %on, label %set, label %latch
set:
  br label %latch
latch:
  %next = phi i1 [ true, %set ], [ %on, %loop ]
  %j = add i8 %i, 1
  %c = icmp ult i8 %j, 3
  br i1 %c, label %loop, label %out
out:
  ret i1 %next
}

define i1 @flag_can_be_set() {
entry:
  br label %loop
loop:
  %on = phi i1 [ false, %entry ], [ %next, %latch ]
  %i = phi i1 [ false, %entry ], [ true, %latch ]
  br i1 %i, label %set, label %latch
set:
  br label %latch
latch:
  %next = phi i1 [ true, %set ], [ %on, %loop ]
  br i1 %next, label %out, label %loop
out:
  ret i1 %next
}
