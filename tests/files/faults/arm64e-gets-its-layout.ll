; A text with an AArch64 triple and no layout gets LLVM's layout, in which an i64 is aligned to 8. `arm64e` is such a triple.
; pass: -O2
; CHECK: m:o
; CHECK: i8, ptr %p, i64 8
target triple = "arm64e-apple-ios"
define ptr @second(ptr %p) {
  %field = getelementptr inbounds { i32, i64 }, ptr %p, i64 0, i32 1
  ret ptr %field
}
