; Where the input mode of "denormal-fp-math" is preserve-sign, an operation must read a denormal as zero,
; and so must constant folding. The program sets that mode in the x86 MXCSR register.
; pass: -O2
; CHECK: fcmp oeq double
; CHECK: fmul double
target triple = "x86_64-unknown-linux-gnu"

@format = private constant [7 x i8] c"%d %g\0A\00"

declare i32 @printf(ptr, ...)
declare void @llvm.x86.sse.ldmxcsr(ptr)

define i32 @tiny_is_zero() #0 {
  %equal = fcmp oeq double 0x0008000000000000, 0.0
  %flag = zext i1 %equal to i32
  ret i32 %flag
}

define double @tiny_scaled_up() #0 {
  %product = fmul double 0x0008000000000000, 0x7FE0000000000000
  ret double %product
}

define i32 @main() #0 {
  %mode = alloca i32
  store i32 40896, ptr %mode
  call void @llvm.x86.sse.ldmxcsr(ptr %mode)
  %flag = call i32 @tiny_is_zero()
  %product = call double @tiny_scaled_up()
  call i32 (ptr, ...) @printf(ptr @format, i32 %flag, double %product)
  ret i32 0
}

attributes #0 = { noinline "denormal-fp-math"="preserve-sign,preserve-sign" }
