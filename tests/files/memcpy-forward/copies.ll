; pass: memcpy-forward
; unchanged: @original_changes @copies_more_than_was_set @callee_writes_original
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
declare void @reads(ptr noalias readonly captures(none)) memory(argmem: read, inaccessiblemem: readwrite)
declare void @reads_and_writes_all(ptr noalias readonly captures(none))

; CHECK-LABEL: @copy_of_copy
; CHECK: @llvm.memmove.p0.p0.i64(ptr align 1 %c, ptr align 1 %a, i64 16
define void @copy_of_copy(ptr %a, ptr noalias %b, ptr %c) {
  call void @llvm.memcpy.p0.p0.i64(ptr %b, ptr %a, i64 16, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %c, ptr %b, i64 16, i1 false)
  ret void
}

define void @original_changes(ptr %a, ptr noalias %b, ptr %c) {
  call void @llvm.memcpy.p0.p0.i64(ptr %b, ptr %a, i64 16, i1 false)
  store i8 1, ptr %a
  call void @llvm.memcpy.p0.p0.i64(ptr %c, ptr %b, i64 16, i1 false)
  ret void
}

; CHECK-LABEL: @copy_of_memset
; CHECK: @llvm.memset.p0.i64(ptr align 1 %c, i8 7, i64 8
define void @copy_of_memset(ptr noalias %b, ptr %c) {
  call void @llvm.memset.p0.i64(ptr %b, i8 7, i64 16, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %c, ptr %b, i64 8, i1 false)
  ret void
}

define void @copies_more_than_was_set(ptr noalias %b, ptr %c) {
  call void @llvm.memset.p0.i64(ptr %b, i8 7, i64 8, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %c, ptr %b, i64 16, i1 false)
  ret void
}

; CHECK-LABEL: @argument_is_only_read
; CHECK: call void @reads(ptr %a)
define void @argument_is_only_read(ptr %a) {
  %t = alloca [16 x i8], align 1
  call void @llvm.memcpy.p0.p0.i64(ptr %t, ptr %a, i64 16, i1 false)
  call void @reads(ptr %t)
  ret void
}

define void @callee_writes_original(ptr %a) {
  %t = alloca [16 x i8], align 1
  call void @llvm.memcpy.p0.p0.i64(ptr %t, ptr %a, i64 16, i1 false)
  call void @reads_and_writes_all(ptr %t)
  ret void
}
