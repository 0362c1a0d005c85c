; A summary, which `clang -flto -S -emit-llvm` always writes, is read and dropped.
; pass: -O2
; CHECK: @f(
; CHECK-NOT: ^0
define i32 @f(i32 %x) {
  ret i32 %x
}

^0 = module: (path: "[Regular LTO]", hash: (0, 0, 0, 0, 0))
^1 = gv: (name: "f")
^2 = blockcount: 0
