; A table that is copied only to be indexed is read in place, unless the original changes first.
; pass: memcpy-forward
; unchanged: @original_changes
; CHECK-LABEL: define i8 @indexed
; CHECK-NOT: memcpy
; CHECK: getelementptr i8, ptr %table, i64 %k
; CHECK: ret
define i8 @indexed(ptr %table, i64 %any) {
  %copy = alloca [64 x i8]
  %k = and i64 %any, 63
  call void @llvm.memcpy.p0.p0.i64(ptr %copy, ptr %table, i64 64, i1 false)
  %at = getelementptr i8, ptr %copy, i64 %k
  %cell = load i8, ptr %at
  ret i8 %cell
}

define i8 @original_changes(ptr %table, i64 %any) {
  %copy = alloca [64 x i8]
  %k = and i64 %any, 63
  call void @llvm.memcpy.p0.p0.i64(ptr %copy, ptr %table, i64 64, i1 false)
  store i8 0, ptr %table
  %at = getelementptr i8, ptr %copy, i64 %k
  %cell = load i8, ptr %at
  ret i8 %cell
}

declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
