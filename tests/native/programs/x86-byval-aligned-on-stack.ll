; A copy on the stack starts at a multiple of its own alignment.
; The callee is declared with the registers and stack words in which it must find its arguments.
; only: x86_64
; expect: 6 10 20
declare void @print(i64)
@callee = global ptr @show

define void @show(i64 %r0, i64 %r1, i64 %r2, i64 %r3, i64 %r4, i64 %r5, i64 %r6, i64 %r7, i64 %r8, i64 %r9) {
  call void @print(i64 %r6)
  call void @print(i64 %r8)
  call void @print(i64 %r9)
  ret void
}

define i32 @main() {
  %show = load volatile ptr, ptr @callee
  %copy = alloca [2 x i64], align 16
  store [2 x i64] [i64 10, i64 20], ptr %copy
  call void %show(i64 0, i64 1, i64 2, i64 3, i64 4, i64 5, i64 6, ptr byval([2 x i64]) align 16 %copy)
  ret i32 0
}
