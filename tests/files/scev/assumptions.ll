; An assumption orders a loop's ends as a guard does, but only if it comes first.
; pass:
; print: scev
declare void @llvm.assume(i1)

; CHECK-LABEL: @before
; CHECK: exactly sext.i32(%n) - 1 back edges
define void @before(i32 %n) {
entry:
  %positive = icmp sgt i32 %n, 0
  call void @llvm.assume(i1 %positive)
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add nsw i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @after
; CHECK: exactly smax(sext.i32(%n), 1) - 1 back edges
define void @after(i32 %n) {
entry:
  %positive = icmp sgt i32 %n, 0
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add nsw i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  call void @llvm.assume(i1 %positive)
  ret void
}
