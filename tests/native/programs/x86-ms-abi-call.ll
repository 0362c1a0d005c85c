; With win64cc the first arguments are in rcx, rdx, r8 and r9.
; The callee is declared with the registers and stack words in which it must find its arguments.
; only: x86_64
; expect: 0 1 2 3
declare void @print(i64)
@callee = global ptr @show

define win64cc void @show(i64 %r0, i64 %r1, i64 %r2, i64 %r3) {
  call void @print(i64 %r0)
  call void @print(i64 %r1)
  call void @print(i64 %r2)
  call void @print(i64 %r3)
  ret void
}

define i32 @main() {
  %show = load volatile ptr, ptr @callee
  call void %show(i64 9, i64 9, i64 1, i64 0, i64 2, i64 3, i64 9, i64 9, i64 9, i64 9)
  ret i32 0
}
