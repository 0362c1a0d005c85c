; The carry of long arithmetic takes one word, and is added last.
; pass: simplify,reassociate

; CHECK-LABEL: @multiply_add(
; CHECK-NOT: phi i128
; CHECK: add i128 %old, %product
; CHECK: ret
define i64 @multiply_add(ptr %sums, ptr %digits, i64 %factor) {
entry:
  %by = zext i64 %factor to i128
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %carry = phi i128 [ 0, %entry ], [ %high, %loop ]
  %from = getelementptr i64, ptr %digits, i64 %i
  %to = getelementptr i64, ptr %sums, i64 %i
  %a = load i64, ptr %from
  %b = load i64, ptr %to
  %digit = zext i64 %a to i128
  %old = zext i64 %b to i128
  %product = mul i128 %digit, %by
  %part = add i128 %carry, %old
  %sum = add i128 %part, %product
  %low = trunc i128 %sum to i64
  store i64 %low, ptr %to
  %high = lshr i128 %sum, 64
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, 4
  br i1 %more, label %loop, label %exit
exit:
  %last = trunc i128 %high to i64
  ret i64 %last
}

; CHECK-LABEL: @keeps_more_than_a_word(
; CHECK: phi i128
define i128 @keeps_more_than_a_word(i128 %x) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %carry = phi i128 [ 0, %entry ], [ %high, %loop ]
  %sum = add i128 %carry, %x
  %high = lshr i128 %sum, 63
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, 4
  br i1 %more, label %loop, label %exit
exit:
  ret i128 %sum
}
