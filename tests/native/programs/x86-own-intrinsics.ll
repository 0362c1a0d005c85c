; One intrinsic for each way in which they are compiled. `x86-intrinsics.c` has them all.
; only: x86_64
; expect: 2147450880 0 5 9 2 -3 1 1

declare void @print(i64)

@ints = global <4 x i32> <i32 -70000, i32 70000, i32 -5, i32 5>
@floats = global <4 x float> <float 2.5, float 1.0, float 1.0, float 1.0>
@double = global <2 x double> <double -3.75, double 0.0>
@count = global i32 32

define i32 @main() {
  %ints = load volatile <4 x i32>, ptr @ints
  %packed = call <8 x i16> @llvm.x86.sse2.packssdw.128(<4 x i32> %ints, <4 x i32> zeroinitializer)
  %pairs = bitcast <8 x i16> %packed to <4 x i32>
  call void @print_first(<4 x i32> %pairs)

  %count = load volatile i32, ptr @count
  %shifted = call <4 x i32> @llvm.x86.sse2.psrli.d(<4 x i32> %ints, i32 %count)
  call void @print_first(<4 x i32> %shifted)

  %as_floats = bitcast <4 x i32> %ints to <4 x float>
  %signs = call i32 @llvm.x86.sse.movmsk.ps(<4 x float> %as_floats)
  call void @print_i32(i32 %signs)

  %distance = call <2 x i64> @llvm.x86.sse2.psad.bw(<16 x i8> splat (i8 1), <16 x i8> <i8 3, i8 0, i8 0, i8 0, i8 0, i8 0, i8 0, i8 0, i8 0, i8 0, i8 0, i8 0, i8 0, i8 0, i8 0, i8 0>)
  %halves = bitcast <2 x i64> %distance to <4 x i32>
  call void @print_first(<4 x i32> %halves)

  %floats = load volatile <4 x float>, ptr @floats
  %rounded = call <4 x i32> @llvm.x86.sse2.cvtps2dq(<4 x float> %floats)
  call void @print_first(<4 x i32> %rounded)

  %double = load volatile <2 x double>, ptr @double
  %cut = call i32 @llvm.x86.sse2.cvttsd2si(<2 x double> %double)
  call void @print_i32(i32 %cut)

  ; Any carry but zero counts as one.
  %both = call { i8, i64 } @llvm.x86.addcarry.64(i8 2, i64 -1, i64 1)
  %carry = extractvalue { i8, i64 } %both, 0
  %wide_carry = zext i8 %carry to i64
  call void @print(i64 %wide_carry)
  %sum = extractvalue { i8, i64 } %both, 1
  call void @print(i64 %sum)
  ret i32 0
}

define void @print_first(<4 x i32> %vector) {
  %first = extractelement <4 x i32> %vector, i32 0
  call void @print_i32(i32 %first)
  ret void
}

define void @print_i32(i32 %number) {
  %wide = sext i32 %number to i64
  call void @print(i64 %wide)
  ret void
}
