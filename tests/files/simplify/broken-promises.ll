; Arithmetic that is sure to break its promise gives what the machine would, though poison would allow anything.
; pass: simplify
; unchanged: @sure_to_overflow

; CHECK-LABEL: @constants(
; CHECK-NEXT: ret i32 -2147483648
define i32 @constants() {
  %sum = add nsw i32 2147483647, 1
  ret i32 %sum
}

; Two steps of a random number generator in `int`. The range of %next must not shrink to its nearest bound.
define i32 @sure_to_overflow(i32 %x) {
  %small = and i32 %x, 255
  %seed = add nuw nsw i32 %small, 1013904223
  %next = mul nuw nsw i32 %seed, 1664525
  ret i32 %next
}

; CHECK-LABEL: @may_overflow(
; CHECK-NEXT: ret i1 false
define i1 @may_overflow(i32 %x) {
  %half = lshr i32 %x, 1
  %product = mul nsw i32 %half, 1664525
  %negative = icmp slt i32 %product, 0
  ret i1 %negative
}
