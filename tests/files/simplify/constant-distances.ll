; The distance between two constant addresses in one global is a number.
; pass: simplify
; unchanged: @two_globals @wider_than_an_address

@text = constant [9 x i8] zeroinitializer
@other = constant [9 x i8] zeroinitializer

; CHECK-LABEL: @in_a_constant(
; CHECK: store i64 5, ptr %length
define void @in_a_constant(ptr %length) {
  store i64 sub nuw (i64 ptrtoint (ptr getelementptr (i8, ptr @text, i64 5) to i64), i64 ptrtoint (ptr @text to i64)), ptr %length
  ret void
}

; CHECK-LABEL: @in_instructions(
; CHECK: ret i32 -3
define i32 @in_instructions() {
  %end = ptrtoint ptr getelementptr (i8, ptr @text, i64 5) to i32
  %start = ptrtoint ptr getelementptr (i32, ptr @text, i64 2) to i32
  %length = sub i32 %end, %start
  ret i32 %length
}

define i64 @two_globals() {
  ret i64 sub (i64 ptrtoint (ptr @other to i64), i64 ptrtoint (ptr @text to i64))
}

define i128 @wider_than_an_address() {
  ret i128 sub (i128 ptrtoint (ptr getelementptr (i8, ptr @text, i64 -99) to i128), i128 ptrtoint (ptr @text to i128))
}
