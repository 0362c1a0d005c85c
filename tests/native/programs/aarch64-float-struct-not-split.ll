; An array of floats that does not fit the vector registers left goes whole to the stack.
; The callee is declared with the registers and stack words in which it must find its arguments.
; only: aarch64
; expect: 7
declare void @print(i64)
@callee = global ptr @show

define void @show(double %r0, double %r1, double %r2, double %r3, double %r4, double %r5, double %r6, double %r7, double %r8, double %r9, double %r10) {
  %whole = fptosi double %r8 to i64
  call void @print(i64 %whole)
  ret void
}

define i32 @main() {
  %show = load volatile ptr, ptr @callee
  call void %show([3 x double] zeroinitializer, [3 x double] zeroinitializer, [3 x double] [double 7.0, double 8.0, double 9.0])
  ret i32 0
}
