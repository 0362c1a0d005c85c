; Options allow more checks, and can keep loads from being sources.
; pass: loop-load-elim<checks_per_load=2;reuse_loads=false>
; unchanged: @stencil
target datalayout = "e-i64:64-n8:16:32:64"

; CHECK-LABEL: @two_checks_for_one_load(
; CHECK-COUNT-2: icmp uge
; CHECK: %carried = phi
define void @two_checks_for_one_load(ptr %a, ptr %b, ptr %c, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x.at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %x.at, align 4
  %y = mul i32 %x, 3
  %to.i = add nsw i64 %i, 1
  %to = getelementptr inbounds i32, ptr %a, i64 %to.i
  store i32 %y, ptr %to, align 4
  %other = getelementptr inbounds i32, ptr %b, i64 %i
  store i32 %x, ptr %other, align 4
  %third = getelementptr inbounds i32, ptr %c, i64 %i
  store i32 0, ptr %third, align 4
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

define i32 @stencil(ptr %a, ptr %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x.at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %x.at, align 4
  %y.at.i = add nsw i64 %i, 1
  %y.at = getelementptr inbounds i32, ptr %a, i64 %y.at.i
  %y = load i32, ptr %y.at, align 4
  %z = add i32 %x, %y
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %z
}
