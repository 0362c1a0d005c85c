; A slot that only holds a copy of a constant gives way to the constant.
; pass: memcpy-forward
; unchanged: @copy_of_a_variable @written_afterwards @address_gets_out @more_aligned
@table = constant [4 x i32] [i32 2, i32 3, i32 5, i32 7], align 4
@variable = global [4 x i32] [i32 2, i32 3, i32 5, i32 7], align 4
declare void @keep(ptr readonly)

; CHECK-LABEL: @indexed(
; CHECK-NEXT: getelementptr {{.*}} @table
define i32 @indexed(i64 %i) {
  %copy = alloca [4 x i32], align 4
  call void @llvm.memcpy.p0.p0.i64(ptr %copy, ptr @table, i64 16, i1 false)
  %at = getelementptr inbounds i32, ptr %copy, i64 %i
  %entry = load i32, ptr %at
  ret i32 %entry
}

define i32 @copy_of_a_variable(i64 %i) {
  %copy = alloca [4 x i32], align 4
  call void @llvm.memcpy.p0.p0.i64(ptr %copy, ptr @variable, i64 16, i1 false)
  store i32 11, ptr @variable, align 4
  %at = getelementptr inbounds i32, ptr %copy, i64 %i
  %entry = load i32, ptr %at
  ret i32 %entry
}

define i32 @written_afterwards(i64 %i) {
  %copy = alloca [4 x i32], align 4
  call void @llvm.memcpy.p0.p0.i64(ptr %copy, ptr @table, i64 16, i1 false)
  store i32 1, ptr %copy
  %at = getelementptr inbounds i32, ptr %copy, i64 %i
  %entry = load i32, ptr %at
  ret i32 %entry
}

define i32 @address_gets_out(i64 %i) {
  %copy = alloca [4 x i32], align 4
  call void @llvm.memcpy.p0.p0.i64(ptr %copy, ptr @table, i64 16, i1 false)
  call void @keep(ptr %copy)
  %at = getelementptr inbounds i32, ptr %copy, i64 %i
  %entry = load i32, ptr %at
  ret i32 %entry
}

define i32 @more_aligned(i64 %i) {
  %copy = alloca [4 x i32], align 16
  call void @llvm.memcpy.p0.p0.i64(ptr %copy, ptr @table, i64 16, i1 false)
  call void @keep(ptr captures(none) %copy)
  %at = getelementptr inbounds i32, ptr %copy, i64 %i
  %entry = load i32, ptr %at
  ret i32 %entry
}
