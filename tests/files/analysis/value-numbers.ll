; pass:
; print: value-numbers

; CHECK: %sum2 = %sum
; CHECK-NEXT: %greater = %less
; CHECK-NOT: =
define i1 @mirrored(i8 %x, i8 %y) {
  %sum = add i8 %x, %y
  %sum2 = add nsw i8 %y, %x
  %less = icmp slt i8 %sum, %x
  %greater = icmp sgt i8 %x, %sum2
  %difference = sub i8 %x, %y
  %opposite = sub i8 %y, %x
  %same = icmp eq i8 %difference, %opposite
  %both = and i1 %less, %greater
  %all = and i1 %both, %same
  ret i1 %all
}
