; A method in a small constant table is finished before the function that names the table.
; pass: -O1

@methods = private constant { i64, ptr } { i64 8, ptr @method }

; CHECK-LABEL: define i32 @caller(
; CHECK-NEXT: ret i32 7
define i32 @caller() {
  %at = getelementptr i8, ptr @methods, i64 8
  %callee = load ptr, ptr %at
  %v = call i32 %callee()
  ret i32 %v
}

define internal i32 @method() {
  ret i32 7
}
