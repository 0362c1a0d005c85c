; pass: strength-reduce
; target: x86-64
; unchanged: @order_may_wrap @old_value_is_wanted_after

; The last step may overflow, so it loses its flag.
; CHECK-LABEL: @equality(
; CHECK: add i8 %last, 1
; CHECK: %next = add i8 %i, 1
; CHECK: icmp ne i8 %next,
define void @equality(ptr %p, i8 %first, i8 %last) {
entry:
  br label %loop
loop:
  %i = phi i8 [ %first, %entry ], [ %next, %loop ]
  %more = icmp ne i8 %i, %last
  store volatile i8 %i, ptr %p
  %next = add nsw i8 %i, 1
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @order(
; CHECK: icmp sgt i32 %next, -1
define void @order(ptr %p) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 9, %entry ], [ %next, %loop ]
  store volatile i32 %i, ptr %p
  %next = add nsw i32 %i, -1
  %more = icmp sgt i32 %i, 0
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

define void @order_may_wrap(ptr %p, i8 %first) {
entry:
  br label %loop
loop:
  %i = phi i8 [ %first, %entry ], [ %next, %loop ]
  store volatile i8 %i, ptr %p
  %next = add nsw i8 %i, -1
  %more = icmp sgt i8 %i, 0
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

define i8 @old_value_is_wanted_after(ptr %p, i8 %last) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  store volatile i8 %i, ptr %p
  %next = add i8 %i, 1
  %more = icmp ne i8 %i, %last
  br i1 %more, label %loop, label %exit
exit:
  ret i8 %i
}
