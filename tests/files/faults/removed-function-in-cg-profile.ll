; An entry of the "CG Profile" module flag names two functions, or null for one that is gone.
; LLVM rejects the module if a removed function is written there as poison.
; expect: 8
; pass: -O2
; CHECK: !{ptr @main, null, i64 100}
target triple = "x86_64-unknown-linux-gnu"

@format = private constant [4 x i8] c"%d\0A\00"

declare i32 @printf(ptr, ...)

define internal i32 @twice(i32 %x) {
  %y = shl i32 %x, 1
  ret i32 %y
}

define i32 @main() {
  %y = call i32 @twice(i32 4)
  call i32 (ptr, ...) @printf(ptr @format, i32 %y)
  ret i32 0
}

!llvm.module.flags = !{!0}
!0 = !{i32 5, !"CG Profile", !1}
!1 = !{!2}
!2 = !{ptr @main, ptr @twice, i64 100}
