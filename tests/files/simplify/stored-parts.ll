; A load of what narrower stores have just written is put together from their values.
; pass: simplify
; unchanged: @hole @written_over @overlapping

; CHECK-LABEL: @three_parts(
; CHECK-NOT: load
; CHECK: ret i32
define i32 @three_parts(ptr noalias %p, i8 %a, i16 %b, ptr %other) {
  %second = getelementptr i8, ptr %p, i64 1
  %third = getelementptr i8, ptr %p, i64 2
  store i16 %b, ptr %third
  store i8 %a, ptr %p
  store i8 0, ptr %other
  store i8 1, ptr %second
  %whole = load i32, ptr %p
  ret i32 %whole
}

define i32 @hole(ptr %p, i8 %a, i16 %b) {
  %third = getelementptr i8, ptr %p, i64 2
  store i8 %a, ptr %p
  store i16 %b, ptr %third
  %whole = load i32, ptr %p
  ret i32 %whole
}

define i16 @written_over(ptr %p, i8 %a, i8 %b, ptr %other) {
  %second = getelementptr i8, ptr %p, i64 1
  store i8 %a, ptr %p
  store i8 0, ptr %other
  store i8 %b, ptr %second
  %whole = load i16, ptr %p
  ret i16 %whole
}

define i32 @overlapping(ptr %p, i16 %a, i16 %b) {
  %second = getelementptr i8, ptr %p, i64 1
  store i16 %a, ptr %p
  store i16 %b, ptr %second
  %whole = load i32, ptr %p
  ret i32 %whole
}
