; An integer of an odd width is extended to 32 bits on the stack too. The callee is declared with what it must find there.
; expect: -3
declare void @print(i64)
@callee = global ptr @show

define void @show(i64 %r0, i64 %r1, i64 %r2, i64 %r3, i64 %r4, i64 %r5, i64 %r6, i64 %r7, i32 %word) {
  %long = sext i32 %word to i64
  call void @print(i64 %long)
  ret void
}

define i32 @main() {
  %show = load volatile ptr, ptr @callee
  call void %show(i64 0, i64 1, i64 2, i64 3, i64 4, i64 5, i64 6, i64 7, i5 signext -3)
  ret i32 0
}
