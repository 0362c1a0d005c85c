; pass: memcpy-forward
; unchanged: @destination_is_read_meanwhile @filler_may_unwind @both_are_read_later
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
declare void @may_unwind()

define void @fill(ptr captures(none) %to, i64 %x) memory(argmem: write) nounwind willreturn {
  store i64 %x, ptr %to, align 1
  ret void
}

; CHECK-LABEL: @built_in_place
; CHECK-NEXT: call void @fill(ptr %out
; CHECK-NEXT: ret void
define void @built_in_place(ptr %out, i64 %x) {
  %t = alloca [8 x i8], align 1
  call void @fill(ptr %t, i64 %x)
  call void @llvm.memcpy.p0.p0.i64(ptr %out, ptr %t, i64 8, i1 false)
  ret void
}

define i8 @destination_is_read_meanwhile(ptr %out, i64 %x) {
  %t = alloca [8 x i8], align 1
  call void @fill(ptr %t, i64 %x)
  %old = load i8, ptr %out
  call void @llvm.memcpy.p0.p0.i64(ptr %out, ptr %t, i64 8, i1 false)
  ret i8 %old
}

define void @filler_may_unwind(ptr noalias %out, i64 %x) {
  %t = alloca [8 x i8], align 1
  call void @fill(ptr %t, i64 %x)
  call void @may_unwind()
  call void @llvm.memcpy.p0.p0.i64(ptr %out, ptr %t, i64 8, i1 false)
  ret void
}

; CHECK-LABEL: @moved_between_slots
; CHECK: alloca
; CHECK-NOT: {{alloca|memcpy}}
; CHECK: ret i64
define i64 @moved_between_slots(i64 %x, i1 %c) {
entry:
  %a = alloca i64
  %b = alloca i64
  call void @fill(ptr %a, i64 %x)
  br label %move
move:
  call void @llvm.memcpy.p0.p0.i64(ptr %b, ptr %a, i64 8, i1 false)
  store i8 1, ptr %b
  %v = load i64, ptr %b
  ret i64 %v
}

define i64 @both_are_read_later(i64 %x) {
entry:
  %a = alloca i64
  %b = alloca i64
  call void @fill(ptr %a, i64 %x)
  call void @llvm.memcpy.p0.p0.i64(ptr %b, ptr %a, i64 8, i1 false)
  store i8 1, ptr %b
  br label %later
later:
  %v = load i64, ptr %b
  %w = load i64, ptr %a
  %r = sub i64 %v, %w
  ret i64 %r
}
