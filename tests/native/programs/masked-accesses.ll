; A lane that is off is not touched, even where its address is null.
; expect: 10 -1 30 -1 20 30
declare void @print(i64)
@numbers = global [4 x i64] [i64 10, i64 20, i64 30, i64 40]
@mask = global i4 5

define void @show(<4 x i64> %v, i32 %lane) {
  %n = extractelement <4 x i64> %v, i32 %lane
  call void @print(i64 %n)
  ret void
}

define i32 @main() {
  %bits = load volatile i4, ptr @mask
  %mask = bitcast i4 %bits to <4 x i1>
  %v = call <4 x i64> @llvm.masked.load.v4i64.p0(ptr @numbers, <4 x i1> %mask, <4 x i64> splat (i64 -1))
  call void @show(<4 x i64> %v, i32 0)
  call void @show(<4 x i64> %v, i32 1)
  call void @show(<4 x i64> %v, i32 2)
  %g = call <4 x i64> @llvm.masked.gather.v4i64.v4p0(<4 x ptr> <ptr @numbers, ptr null, ptr getelementptr (i64, ptr @numbers, i64 1), ptr null>, <4 x i1> %mask, <4 x i64> %v)
  call void @show(<4 x i64> %g, i32 3)
  call void @show(<4 x i64> %g, i32 2)
  call void @llvm.masked.compressstore.v4i64(<4 x i64> %v, ptr @numbers, <4 x i1> %mask)
  %after = load <4 x i64>, ptr @numbers, align 8
  call void @show(<4 x i64> %after, i32 1)
  ret i32 0
}
