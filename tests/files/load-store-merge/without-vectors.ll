; pass: load-store-merge<conservative>
; target: swpp
; unchanged: @misaligned

; CHECK-LABEL: @aligned(
; CHECK-NEXT: store i64 8589934593
; CHECK-NEXT: ret
define void @aligned(ptr %p) {
  %second = getelementptr i8, ptr %p, i64 4
  store i32 1, ptr %p, align 8
  store i32 2, ptr %second, align 4
  ret void
}

define void @misaligned(ptr %p) {
  %second = getelementptr i8, ptr %p, i64 4
  store i32 1, ptr %p, align 4
  store i32 2, ptr %second, align 4
  ret void
}
