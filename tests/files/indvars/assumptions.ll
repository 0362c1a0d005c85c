; An assumption does not keep a loop alive.
; pass: indvars
; unchanged: @calls
declare void @use(i1)

; CHECK-LABEL: @only_assumes(
; CHECK-NOT: br i1
; CHECK: ret i64
define i64 @only_assumes(i64 %n, i64 %limit) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %fits = icmp ult i64 %i, %limit
  call void @llvm.assume(i1 %fits)
  %next = add i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i64 %next
}

define i64 @calls(i64 %n, i64 %limit) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %fits = icmp ult i64 %i, %limit
  call void @use(i1 %fits)
  %next = add i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i64 %next
}
