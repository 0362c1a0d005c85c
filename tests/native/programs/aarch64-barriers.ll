; only: aarch64
; expect: 7

declare void @print(i64)

@kept = global i64 7

define i32 @main() {
  %kept = load volatile i64, ptr @kept
  call void @llvm.aarch64.isb(i32 15)
  call void @llvm.aarch64.dmb(i32 11)
  call void @llvm.aarch64.dsb(i32 15)
  call void @llvm.aarch64.hint(i32 1)
  call void @print(i64 %kept)
  ret i32 0
}
