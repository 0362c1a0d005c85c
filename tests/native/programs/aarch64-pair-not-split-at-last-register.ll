; A pair that does not fit the one general register left goes whole to the stack, as does what follows it.
; The callee is declared with the registers and stack words in which it must find its arguments.
; only: aarch64
; expect: 10 20 30
declare void @print(i64)
@callee = global ptr @show

define void @show(i64 %r0, i64 %r1, i64 %r2, i64 %r3, i64 %r4, i64 %r5, i64 %r6, i64 %r7, i64 %r8, i64 %r9, i64 %r10) {
  call void @print(i64 %r8)
  call void @print(i64 %r9)
  call void @print(i64 %r10)
  ret void
}

define i32 @main() {
  %show = load volatile ptr, ptr @callee
  call void %show(i64 0, i64 1, i64 2, i64 3, i64 4, i64 5, i64 6, [2 x i64] [i64 10, i64 20], i64 30)
  ret i32 0
}
