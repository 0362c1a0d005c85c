; Values are carried only while registers last.
; pass: loop-load-elim
target datalayout = "e-i64:64-n8:16:32:64"

; CHECK-LABEL: @second_chain_does_not_fit(
; CHECK: loop:
; CHECK-NOT: %x = load
; CHECK: %z = load
define void @second_chain_does_not_fit(ptr noalias %a, ptr %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x.at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %x.at, align 4
  %y = mul i32 %x, 3
  %to.i = add nsw i64 %i, 7
  %to = getelementptr inbounds i32, ptr %a, i64 %to.i
  store i32 %y, ptr %to, align 4
  %z.at = getelementptr inbounds i32, ptr %b, i64 %i
  %z = load i32, ptr %z.at, align 4
  %other.i = add nsw i64 %i, 8
  %other = getelementptr inbounds i32, ptr %b, i64 %other.i
  store i32 %z, ptr %other, align 4
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
