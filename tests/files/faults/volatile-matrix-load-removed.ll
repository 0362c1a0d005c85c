; A matrix load whose isVolatile argument is true is a volatile access, and must stay though it is unused.
; pass: -O2
; CHECK: call <4 x i32> @llvm.matrix.column.major.load
target triple = "x86_64-unknown-linux-gnu"

define void @touch(ptr %device) {
  %cells = call <4 x i32> @llvm.matrix.column.major.load.v4i32.i64(ptr %device, i64 2, i1 true, i32 2, i32 2)
  ret void
}

declare <4 x i32> @llvm.matrix.column.major.load.v4i32.i64(ptr captures(none), i64, i1 immarg, i32 immarg, i32 immarg) #0

attributes #0 = { nocallback nofree nosync nounwind willreturn memory(argmem: read) }
