; pass:
; print: value-facts

declare void @llvm.assume(i1)

; CHECK-LABEL: @at_a_place
; CHECK-NOT: %early:
; CHECK: %half: unsigned 0..=4,
; CHECK-NOT: %before:
; CHECK: %after: false
define i1 @at_a_place(i8 %x, i8 %y) {
entry:
  %early = icmp ult i8 %x, 20
  %small = icmp ult i8 %x, 10
  br i1 %small, label %then, label %else
then:
  %half = lshr i8 %x, 1
  %before = icmp ule i8 %y, %half
  %ordered = icmp ult i8 %x, %y
  call void @llvm.assume(i1 %ordered)
  %after = icmp ule i8 %y, %half
  ret i1 %after
else:
  ret i1 %early
}
