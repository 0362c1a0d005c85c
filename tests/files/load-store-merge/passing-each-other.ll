; %y may rise to %x, and the first store sink to the second, but not both: %y may read what that store writes.
; pass: load-store-merge
target triple = "x86_64-unknown-linux-gnu"

; CHECK-LABEL: @f(
; CHECK: store i32 1
; CHECK: load <2 x i32>
; CHECK: store i32 2
define void @f(ptr %p, ptr %out) {
  %p4 = getelementptr i8, ptr %p, i64 4
  %p8 = getelementptr i8, ptr %p, i64 8
  store i32 1, ptr %p4
  %x = load i32, ptr %p
  store i32 2, ptr %p8
  %y = load i32, ptr %p4
  %sum = add i32 %x, %y
  store i32 %sum, ptr %out
  ret void
}
