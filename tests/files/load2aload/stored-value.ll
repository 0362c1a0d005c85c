; pass: load2aload
; target: swpp

; CHECK-LABEL: @just_stored(
; CHECK-NOT: load
; CHECK: ret i64 %x
define i64 @just_stored(ptr %p, i64 %x) {
  store i64 %x, ptr %p
  %v = load i64, ptr %p
  ret i64 %v
}

; CHECK-LABEL: @perhaps_overwritten(
; CHECK: load
; CHECK: ret i64 %v
define i64 @perhaps_overwritten(ptr %p, ptr %q, i64 %x) {
  store i64 %x, ptr %p
  store i64 0, ptr %q
  %v = load i64, ptr %p
  ret i64 %v
}
