; Rules on 128-bit integers and on floats, where flags and the function's environment decide.
; pass: simplify
; unchanged: @overlapping_halves @exact_division @flushing @strict

; CHECK-LABEL: @high_half(
; CHECK-NEXT: ret i64 %high
define i64 @high_half(i64 %high, i64 %low) {
  %h = zext i64 %high to i128
  %l = zext i64 %low to i128
  %up = shl i128 %h, 64
  %both = or i128 %up, %l
  %down = lshr i128 %both, 64
  %r = trunc i128 %down to i64
  ret i64 %r
}

define i64 @overlapping_halves(i128 %h, i65 %low) {
  %l = zext i65 %low to i128
  %both = or i128 %h, %l
  %down = lshr i128 %both, 64
  %r = trunc i128 %down to i64
  ret i64 %r
}

; CHECK-LABEL: @reciprocal(
; CHECK-NEXT: fmul arcp double %x
define double @reciprocal(double %x) {
  %r = fdiv arcp double %x, 3.0
  ret double %r
}

define double @exact_division(double %x) {
  %r = fdiv nnan ninf nsz double %x, 3.0
  ret double %r
}

; CHECK-LABEL: @reassociated(
; CHECK-NEXT: fmul reassoc nsz float %x, 1.500000e+01
define float @reassociated(float %x) {
  %a = fmul fast float %x, 3.0
  %r = fmul reassoc nsz float %a, 5.0
  ret float %r
}

define float @flushing(float %x) "denormal-fp-math"="preserve-sign,preserve-sign" {
  %r = fmul float %x, 1.0
  ret float %r
}

define float @strict(float %x) strictfp {
  %r = fmul float %x, 1.0
  ret float %r
}
