; pass: load-store-merge
target datalayout = "E-i64:64"

; CHECK-LABEL: @constants_of_mixed_width(
; CHECK-NEXT: store i32 16909060, ptr %p, align 4
; CHECK-NEXT: ret
define void @constants_of_mixed_width(ptr %p) {
  %p2 = getelementptr i8, ptr %p, i64 2
  %p3 = getelementptr i8, ptr %p, i64 3
  store i16 258, ptr %p, align 4
  store i8 3, ptr %p2
  store i8 4, ptr %p3
  ret void
}

; CHECK-LABEL: @fields_of_mixed_width(
; CHECK: load <4 x i16>
; CHECK-NOT: load
; CHECK: store <4 x i16>
; CHECK-NEXT: ret
define void @fields_of_mixed_width(ptr %p, ptr %q) {
  %p4 = getelementptr i8, ptr %p, i64 4
  %p6 = getelementptr i8, ptr %p, i64 6
  %a = load i32, ptr %p, align 8
  %b = load i16, ptr %p4
  %c = load i16, ptr %p6
  %q2 = getelementptr i8, ptr %q, i64 2
  %q4 = getelementptr i8, ptr %q, i64 4
  store i16 %c, ptr %q, align 8
  store i16 %b, ptr %q2
  store i32 %a, ptr %q4
  ret void
}
