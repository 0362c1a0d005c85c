; The steps of a sum of running sums are added up apart from where they start.
; pass: reassociate

; CHECK-LABEL: @checksum(
; CHECK: mul i32 %a0, 5
; CHECK: add i32 %{{[0-9]+}}, %b0
; CHECK: add i32 %{{[0-9]+}}, %a0
define i32 @checksum(i32 %text, ptr %out) {
entry:
  br label %loop
loop:
  %rest = phi i32 [ %text, %entry ], [ %x5, %loop ]
  %a0 = phi i32 [ 1, %entry ], [ %a5, %loop ]
  %b0 = phi i32 [ 0, %entry ], [ %b5, %loop ]
  %x1 = lshr i32 %rest, 1
  %a1 = add i32 %a0, %x1
  %b1 = add i32 %b0, %a1
  %x2 = lshr i32 %rest, 2
  %a2 = add i32 %a1, %x2
  %b2 = add i32 %b1, %a2
  %x3 = lshr i32 %rest, 3
  %a3 = add i32 %a2, %x3
  %b3 = add i32 %b2, %a3
  %x4 = lshr i32 %rest, 4
  %a4 = add i32 %a3, %x4
  %b4 = add i32 %b3, %a4
  %x5 = lshr i32 %rest, 5
  %a5 = add i32 %a4, %x5
  %b5 = add i32 %b4, %a5
  %more = icmp ne i32 %x5, 0
  br i1 %more, label %loop, label %exit
exit:
  %both = xor i32 %a5, %b5
  ret i32 %both
}

; CHECK-LABEL: @seen_half_way(
; CHECK-NOT: mul
define i32 @seen_half_way(i32 %text, ptr %out) {
entry:
  br label %loop
loop:
  %rest = phi i32 [ %text, %entry ], [ %x5, %loop ]
  %a0 = phi i32 [ 1, %entry ], [ %a5, %loop ]
  %b0 = phi i32 [ 0, %entry ], [ %b5, %loop ]
  %x1 = lshr i32 %rest, 1
  %a1 = add i32 %a0, %x1
  %b1 = add i32 %b0, %a1
  %x2 = lshr i32 %rest, 2
  %a2 = add i32 %a1, %x2
  %b2 = add i32 %b1, %a2
  %x3 = lshr i32 %rest, 3
  %a3 = add i32 %a2, %x3
  %b3 = add i32 %b2, %a3
  %x4 = lshr i32 %rest, 4
  %a4 = add i32 %a3, %x4
  %b4 = add i32 %b3, %a4
  %x5 = lshr i32 %rest, 5
  %a5 = add i32 %a4, %x5
  %b5 = add i32 %b4, %a5
  store i32 %a2, ptr %out
  %more = icmp ne i32 %x5, 0
  br i1 %more, label %loop, label %exit
exit:
  %both = xor i32 %a5, %b5
  ret i32 %both
}

define i32 @few_steps(i32 %text, ptr %out) {
entry:
  br label %loop
loop:
  %rest = phi i32 [ %text, %entry ], [ %x3, %loop ]
  %a0 = phi i32 [ 1, %entry ], [ %a3, %loop ]
  %b0 = phi i32 [ 0, %entry ], [ %b3, %loop ]
  %x1 = lshr i32 %rest, 1
  %a1 = add i32 %a0, %x1
  %b1 = add i32 %b0, %a1
  %x2 = lshr i32 %rest, 2
  %a2 = add i32 %a1, %x2
  %b2 = add i32 %b1, %a2
  %x3 = lshr i32 %rest, 3
  %a3 = add i32 %a2, %x3
  %b3 = add i32 %b2, %a3
  %more = icmp ne i32 %x3, 0
  br i1 %more, label %loop, label %exit
exit:
  %both = xor i32 %a3, %b3
  ret i32 %both
}
