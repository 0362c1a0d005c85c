; only: x86_64
; expect: 1 0

declare void @print(i64)
declare i1 @llvm.is.constant.i32(i32)
declare void @llvm.x86.sse2.pause()

@unknown = global i32 4

define i32 @main() {
  call void @llvm.x86.sse2.pause()
  %of_number = call i1 @llvm.is.constant.i32(i32 4)
  %first = zext i1 %of_number to i64
  call void @print(i64 %first)
  %loaded = load volatile i32, ptr @unknown
  %of_load = call i1 @llvm.is.constant.i32(i32 %loaded)
  %second = zext i1 %of_load to i64
  call void @print(i64 %second)
  ret i32 0
}
