; A vector of three floats is passed in one register, as one of four is.
; The callee is declared with the registers and stack words in which it must find its arguments.
; only: x86_64
; expect: 3
declare void @print(i64)
@callee = global ptr @show

define void @show(<4 x float> %v) {
  %third = extractelement <4 x float> %v, i32 2
  %whole = fptosi float %third to i64
  call void @print(i64 %whole)
  ret void
}

define i32 @main() {
  %show = load volatile ptr, ptr @callee
  call void %show(<3 x float> <float 1.0, float 2.0, float 3.0>)
  ret i32 0
}
