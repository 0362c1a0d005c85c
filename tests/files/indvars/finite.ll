; A counter cannot wrap if its loop, which must make progress, would then never end.
; pass: indvars

; CHECK-LABEL: @inclusive(
; CHECK: add nuw
define void @inclusive(ptr %a, i8 %last) mustprogress {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  store i8 %i, ptr %a
  %next = add i8 %i, 1
  %more = icmp ule i8 %next, %last
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @may_run_for_ever(
; CHECK: %next = add i8 %i, 1
define void @may_run_for_ever(ptr %a, i8 %last) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  store i8 %i, ptr %a
  %next = add i8 %i, 1
  %more = icmp ule i8 %next, %last
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @may_start_at_the_end(
; CHECK: %next = add i8 %i, 1
define void @may_start_at_the_end(ptr %a, i8 %first, i8 %last) mustprogress {
entry:
  br label %loop
loop:
  %i = phi i8 [ %first, %entry ], [ %next, %loop ]
  store i8 %i, ptr %a
  %next = add i8 %i, 1
  %more = icmp ule i8 %next, %last
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @start_has_passed_the_test(
; CHECK: add nuw
define void @start_has_passed_the_test(ptr %a, i8 %first, i8 %last) mustprogress {
entry:
  %enters = icmp ule i8 %first, %last
  br i1 %enters, label %loop, label %exit
loop:
  %i = phi i8 [ %first, %entry ], [ %next, %loop ]
  store i8 %i, ptr %a
  %next = add i8 %i, 1
  %more = icmp ule i8 %next, %last
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
