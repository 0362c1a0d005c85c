; pass: sroa
; unchanged: @unknown_length @only_copied @pointer_without_bits
target datalayout = "e-ni:1"
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)

; CHECK-LABEL: @pointer_through_two_copies(
; CHECK-NOT: {{alloca|inttoptr}}
; CHECK: load ptr, ptr %{{.*}}, align 8
; CHECK-NEXT: ret ptr
define ptr @pointer_through_two_copies(ptr %p) {
  %first = alloca [16 x i8], align 8
  %second = alloca [16 x i8], align 8
  call void @llvm.memcpy.p0.p0.i64(ptr %first, ptr align 16 %p, i64 16, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %second, ptr %first, i64 16, i1 false)
  %field = getelementptr i8, ptr %second, i64 8
  %v = load ptr, ptr %field
  ret ptr %v
}

; CHECK-LABEL: @rest_stays(
; CHECK: alloca [28 x i8], align 4
; CHECK: store i32 7, ptr %q
define void @rest_stays(ptr %p, ptr %q) {
  %s = alloca [32 x i8], align 16
  call void @llvm.memcpy.p0.p0.i64(ptr %s, ptr %p, i64 32, i1 false)
  store i32 7, ptr %s
  call void @llvm.memcpy.p0.p0.i64(ptr %q, ptr %s, i64 32, i1 false)
  ret void
}

define i8 @unknown_length(ptr %p, i1 %c) {
  %s = alloca i8
  store i8 0, ptr %s
  %n = zext i1 %c to i64
  call void @llvm.memcpy.p0.p0.i64(ptr %s, ptr %p, i64 %n, i1 false)
  %v = load i8, ptr %s
  ret i8 %v
}

define void @only_copied(ptr %p, ptr %q) {
  %s = alloca [32 x i8]
  call void @llvm.memcpy.p0.p0.i64(ptr %s, ptr %p, i64 32, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %q, ptr %s, i64 32, i1 false)
  ret void
}

define i64 @pointer_without_bits(ptr addrspace(1) %p) {
  %s = alloca i64
  store ptr addrspace(1) %p, ptr %s
  %v = load i64, ptr %s
  ret i64 %v
}
