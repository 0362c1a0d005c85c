; A sum keeps its operands where it is compared with one of them, since the addition's flags then give the outcome.
; pass: reassociate
; unchanged: @carries_out

define i1 @carries_out(i64 %a, i64 %b, i64 %c, ptr %out) {
  %slow = mul i64 %a, %a
  %part = add i64 %slow, %b
  %sum = add i64 %part, %c
  store i64 %sum, ptr %out
  %carry = icmp ult i64 %sum, %c
  ret i1 %carry
}

; CHECK-LABEL: @other_test(
; CHECK: %sum = add i64 %1, %slow
define i1 @other_test(i64 %a, i64 %b, i64 %c, ptr %out) {
  %slow = mul i64 %a, %a
  %part = add i64 %slow, %b
  %sum = add i64 %part, %c
  store i64 %sum, ptr %out
  %is_less = icmp ult i64 %sum, %a
  ret i1 %is_less
}
