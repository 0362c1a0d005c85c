; pass: dse
; unchanged: @read_between @one_arm_only @narrower @call_may_unwind @volatile @endless_loop_between
declare void @may_unwind() memory(none)

; CHECK-LABEL: @past_other_store
; CHECK-NOT: store i32 0
; CHECK: store i32 %x, ptr %q
define void @past_other_store(ptr %p, ptr %q, i32 %x) {
  store i32 0, ptr %p
  store i32 %x, ptr %q
  store i32 1, ptr %p
  ret void
}

define i32 @read_between(ptr %p, ptr %q) {
  store i32 0, ptr %p
  %v = load i32, ptr %q
  store i32 1, ptr %p
  ret i32 %v
}

; CHECK-LABEL: @both_arms
; CHECK-NOT: store i32 0
; CHECK: ret void
define void @both_arms(ptr %p, i1 %c) {
entry:
  store i32 0, ptr %p
  br i1 %c, label %a, label %b
a:
  store i32 1, ptr %p
  ret void
b:
  store i32 2, ptr %p
  ret void
}

define void @one_arm_only(ptr %p, i1 %c) {
entry:
  store i32 0, ptr %p
  br i1 %c, label %a, label %b
a:
  store i32 1, ptr %p
  br label %b
b:
  ret void
}

; CHECK-LABEL: @piece_by_piece
; CHECK-NOT: memset
; CHECK: ret void
define void @piece_by_piece(ptr %p) {
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 12, i1 false)
  %high = getelementptr i8, ptr %p, i64 8
  store i32 1, ptr %high
  store i64 2, ptr %p
  ret void
}

define void @narrower(ptr %p) {
  store i32 -1, ptr %p
  store i16 1, ptr %p
  ret void
}

define void @call_may_unwind(ptr %p) {
  store i32 0, ptr %p
  call void @may_unwind()
  store i32 1, ptr %p
  ret void
}

define void @volatile(ptr %p) {
  store volatile i32 0, ptr %p
  store i32 1, ptr %p
  ret void
}

define void @endless_loop_between(ptr %p, i1 %c) {
entry:
  store i32 0, ptr %p
  br label %spin
spin:
  br i1 %c, label %spin, label %out
out:
  store i32 1, ptr %p
  ret void
}
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
