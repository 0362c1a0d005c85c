; `signext` extends from the width of the type itself.
; The callee is declared with the registers and stack words in which it must find its arguments.
; only: x86_64
; expect: -3
declare void @print(i64)
@callee = global ptr @show

define void @show(i32 %word) {
  %long = sext i32 %word to i64
  call void @print(i64 %long)
  ret void
}

define i32 @main() {
  %show = load volatile ptr, ptr @callee
  call void %show(i5 signext -3)
  ret i32 0
}
