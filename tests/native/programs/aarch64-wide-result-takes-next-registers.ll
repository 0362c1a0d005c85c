; An i128 within a result takes the next two registers, though as an argument it would start at an even one.
; only: aarch64
; expect: 7
declare void @print(i64)
@callee = global ptr @give

define { i64, i128 } @give() {
  ret { i64, i128 } { i64 1, i128 7 }
}

define i32 @main() {
  %give = load volatile ptr, ptr @callee
  %words = call [3 x i64] %give()
  %second = extractvalue [3 x i64] %words, 1
  call void @print(i64 %second)
  ret i32 0
}
