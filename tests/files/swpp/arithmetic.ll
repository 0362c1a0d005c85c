; Shifts, masks and small additions become cheap operations.
; pass: swpp-arithmetic
; target: swpp
; unchanged: @rounds_down @mask_with_a_hole @short_sum

target datalayout = "e-i64:64"

; CHECK-LABEL: @shifts
; CHECK: mul i32 %x, 8
; CHECK: udiv
; CHECK: urem i32 {{.*}}, 16
define i32 @shifts(i32 %x) {
  %a = shl i32 %x, 3
  %b = lshr i32 %a, 1
  %c = and i32 %b, 15
  ret i32 %c
}

; CHECK-LABEL: @steps
; CHECK-COUNT-2: @decr_i64
define i64 @steps(i64 %x) {
  %a = sub i64 %x, 2
  ret i64 %a
}

; CHECK-LABEL: @sum
; CHECK: @int_sum_i64
; CHECK-NEXT: ret
define i64 @sum(i64 %a, i64 %b, i64 %c, i64 %d) {
  %s = add i64 %a, %b
  %t = add i64 %s, %c
  %u = sub i64 %t, %d
  ret i64 %u
}

; CHECK-LABEL: @bit
; CHECK: mul i8 %x, 32
; CHECK: icmp slt
define i1 @bit(i8 %x) {
  %m = and i8 %x, 4
  %r = icmp ne i8 %m, 0
  ret i1 %r
}

define i32 @rounds_down(i32 %x) {
  %a = ashr i32 %x, 2
  ret i32 %a
}

define i32 @mask_with_a_hole(i32 %x) {
  %a = and i32 %x, 5
  ret i32 %a
}

define i64 @short_sum(i64 %a, i64 %b) {
  %s = add i64 %a, %b
  %t = add i64 %s, 9
  ret i64 %t
}
