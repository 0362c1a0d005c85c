; The "i" operand of this `asm goto` is a constant only in the callers, so the function cannot be compiled alone.
; pass: -O2
; CHECK-NOT: @has_bit
; CHECK: callbr void asm {{.*}}(i32 %word, i32 2)
; CHECK: callbr void asm {{.*}}(i32 %word, i32 3)
target triple = "x86_64-unknown-linux-gnu"

define internal i32 @has_bit(i32 %word, i32 %bit) alwaysinline {
  callbr void asm sideeffect "btl $1, $0; jc ${2:l}", "r,i,!i,~{cc}"(i32 %word, i32 %bit) to label %clear [label %set]
clear:
  ret i32 0
set:
  ret i32 1
}

define i32 @both(i32 %word) {
  %a = call i32 @has_bit(i32 %word, i32 2)
  %b = call i32 @has_bit(i32 %word, i32 3)
  %sum = add i32 %a, %b
  ret i32 %sum
}
