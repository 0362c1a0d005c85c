; pass: memcpy-forward
; unchanged: @returns_without_it @seen_after_unwinding @result_is_read @written_after_the_copy @result_escapes

declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
declare void @work()
declare void @see(i64)
declare void @keep(ptr)

; The tag lies beside the bytes that are copied.
; CHECK-LABEL: @variants(
; CHECK-NOT: alloca
; CHECK-NOT: memcpy
; CHECK: ret void
define void @variants(ptr dead_on_unwind noalias writable sret([24 x i8]) align 8 %out, i1 %c, i64 %x) {
  %slot = alloca [16 x i8], align 8
  br i1 %c, label %left, label %right
left:
  store i64 %x, ptr %slot
  call void @work()
  br label %join
right:
  store i8 1, ptr %slot
  br label %join
join:
  store i64 0, ptr %out
  %payload = getelementptr inbounds i8, ptr %out, i64 8
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %payload, ptr align 8 %slot, i64 16, i1 false)
  ret void
}

define void @returns_without_it(ptr dead_on_unwind noalias writable sret([16 x i8]) align 8 %out, i1 %c, i64 %x) {
  %slot = alloca [16 x i8], align 8
  store i64 %x, ptr %slot
  br i1 %c, label %copy, label %done
copy:
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %out, ptr align 8 %slot, i64 16, i1 false)
  br label %done
done:
  ret void
}

define void @seen_after_unwinding(ptr noalias writable sret([16 x i8]) align 8 %out, i64 %x) {
  %slot = alloca [16 x i8], align 8
  store i64 %x, ptr %slot
  call void @work()
  br label %copy
copy:
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %out, ptr align 8 %slot, i64 16, i1 false)
  ret void
}

define void @result_is_read(ptr dead_on_unwind noalias writable sret([16 x i8]) align 8 %out, i64 %x) {
  %slot = alloca [16 x i8], align 8
  store i64 %x, ptr %slot
  br label %copy
copy:
  %old = load i64, ptr %out
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %out, ptr align 8 %slot, i64 16, i1 false)
  call void @see(i64 %old)
  ret void
}

define void @written_after_the_copy(ptr dead_on_unwind noalias writable sret([16 x i8]) align 8 %out, i64 %x) {
  %slot = alloca [16 x i8], align 8
  store i64 %x, ptr %slot
  br label %copy
copy:
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %out, ptr align 8 %slot, i64 16, i1 false)
  br label %later
later:
  store i64 0, ptr %slot
  ret void
}

define void @result_escapes(ptr dead_on_unwind noalias writable sret([16 x i8]) align 8 %out, i64 %x) {
  %slot = alloca [16 x i8], align 8
  call void @keep(ptr %out)
  br label %build
build:
  store i64 %x, ptr %slot
  call void @work()
  br label %copy
copy:
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %out, ptr align 8 %slot, i64 16, i1 false)
  ret void
}
