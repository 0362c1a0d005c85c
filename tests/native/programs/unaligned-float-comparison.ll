; Without AVX, `cmpps` faults if its operand in memory is not aligned to 16 bytes.
; expect: 5

declare void @print(i64)

@numbers = global [5 x float] [float 9.0, float 1.0, float -3.0, float 2.0, float -4.0], align 16

define i4 @positive_lanes(ptr %at) noinline {
  %lanes = load <4 x float>, ptr %at, align 4
  %is_positive = fcmp ogt <4 x float> %lanes, zeroinitializer
  %bits = bitcast <4 x i1> %is_positive to i4
  ret i4 %bits
}

define i32 @main() {
  %bits = call i4 @positive_lanes(ptr getelementptr (float, ptr @numbers, i64 1))
  %wide = zext i4 %bits to i64
  call void @print(i64 %wide)
  ret i32 0
}
