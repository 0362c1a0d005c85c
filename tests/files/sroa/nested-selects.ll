; A load through selects of selects becomes selects of loads.
; pass: sroa
; unchanged: @arm_may_fault

; CHECK-LABEL: @one_of_three(
; CHECK-NOT: load
; CHECK: select i1 %p, i32 %a, i32 %b
; CHECK: select i1 %q, i32 %c,
define i32 @one_of_three(i1 %p, i1 %q, i32 %a, i32 %b, i32 %c) {
  %first = alloca [3 x i32]
  %second = getelementptr i8, ptr %first, i64 4
  %third = getelementptr i8, ptr %first, i64 8
  store i32 %a, ptr %first
  store i32 %b, ptr %second
  store i32 %c, ptr %third
  %inner = select i1 %p, ptr %first, ptr %second
  %outer = select i1 %q, ptr %third, ptr %inner
  %chosen = load i32, ptr %outer
  ret i32 %chosen
}

define i32 @arm_may_fault(i1 %p, i1 %q, i32 %a, ptr %unknown) {
  %first = alloca [2 x i32]
  %second = getelementptr i8, ptr %first, i64 4
  store i32 %a, ptr %first
  store i32 1, ptr %second
  %inner = select i1 %p, ptr %first, ptr %unknown
  %outer = select i1 %q, ptr %second, ptr %inner
  %chosen = load i32, ptr %outer
  ret i32 %chosen
}
