; Conditions that are widened to whole lanes and tested again are themselves.
; pass: simplify
; unchanged: @widened_with_zeros

; CHECK-LABEL: @signs(
; CHECK-NEXT: icmp eq
; CHECK-NEXT: bitcast
define i4 @signs(<4 x i8> %a, <4 x i8> %b) {
  %same = icmp eq <4 x i8> %a, %b
  %lanes = sext <4 x i1> %same to <4 x i8>
  %negative = icmp slt <4 x i8> %lanes, zeroinitializer
  %again = sext <4 x i1> %negative to <4 x i8>
  %tops = lshr <4 x i8> %again, splat (i8 7)
  %bits = trunc <4 x i8> %tops to <4 x i1>
  %mask = bitcast <4 x i1> %bits to i4
  ret i4 %mask
}

define <4 x i1> @widened_with_zeros(<4 x i1> %conditions, <4 x i8> %bounds) {
  %lanes = zext <4 x i1> %conditions to <4 x i8>
  %negative = icmp slt <4 x i8> %lanes, %bounds
  ret <4 x i1> %negative
}
