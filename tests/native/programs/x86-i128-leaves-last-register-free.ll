; An i128 that does not fit the one register left goes to the stack, and that register takes the next integer.
; The callee is declared with the registers and stack words in which it must find its arguments.
; only: x86_64
; expect: 42 7 0
declare void @print(i64)
@callee = global ptr @show

define void @show(i64 %r0, i64 %r1, i64 %r2, i64 %r3, i64 %r4, i64 %r5, i64 %r6, i64 %r7) {
  call void @print(i64 %r5)
  call void @print(i64 %r6)
  call void @print(i64 %r7)
  ret void
}

define i32 @main() {
  %show = load volatile ptr, ptr @callee
  call void %show(i64 0, i64 1, i64 2, i64 3, i64 4, i128 7, i64 42)
  ret i32 0
}
