; pass: global-opt
; unchanged: @address_taken @public
declare void @use(i32)
@pointer = global ptr @address_taken

; CHECK: define internal fastcc void @trimmed(i32 %varies)
; CHECK-NEXT: add i32 4, %varies
define internal i32 @trimmed(i32 %same, i32 %unused, i32 %varies) {
  %sum = add i32 %same, %varies
  call void @use(i32 %sum)
  ret i32 8
}

define internal i32 @address_taken(i32 %unused) {
  ret i32 1
}

define i32 @public(i32 %unused) {
  ret i32 1
}

; CHECK-LABEL: @caller(
; CHECK-NEXT: call fastcc void @trimmed(i32 1)
; CHECK-NEXT: call fastcc void @trimmed(i32 2)
; CHECK: ret i32 8
define i32 @caller(i32 %x) {
  %a = call i32 @trimmed(i32 4, i32 %x, i32 1)
  %b = call i32 @trimmed(i32 4, i32 0, i32 2)
  call i32 @address_taken(i32 0)
  call i32 @public(i32 0)
  ret i32 %b
}
