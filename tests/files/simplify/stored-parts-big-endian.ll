; The part at the lowest address is the high one.
; pass: simplify
target datalayout = "E"

; CHECK: ret i16 258
define i16 @two_bytes(ptr %p) {
  %second = getelementptr i8, ptr %p, i64 1
  store i8 1, ptr %p
  store i8 2, ptr %second
  %whole = load i16, ptr %p
  ret i16 %whole
}
