; pass: prefer-size<smallest>
; unchanged: @as_written
; CHECK: define void @plain() #0
; CHECK: attributes #0 = { minsize optsize }
define void @plain() {
  ret void
}

define void @as_written() noinline optnone {
  ret void
}
