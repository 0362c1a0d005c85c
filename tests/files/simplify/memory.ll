; pass: simplify
; unchanged: @store_on_one_path @store_later_in_the_loop @volatile_stays @fill_too_short

; CHECK-LABEL: @across_a_join(
; CHECK-NOT: load
; CHECK: ret i32 %x
define i32 @across_a_join(ptr noalias %p, ptr %q, i32 %x, i1 %c) {
  store i32 %x, ptr %p
  br i1 %c, label %then, label %join
then:
  store i32 0, ptr %q
  br label %join
join:
  %v = load i32, ptr %p
  ret i32 %v
}

define i32 @store_on_one_path(ptr %p, ptr %q, i32 %x, i1 %c) {
  store i32 %x, ptr %p
  br i1 %c, label %then, label %join
then:
  store i8 0, ptr %q
  br label %join
join:
  %v = load i32, ptr %p
  ret i32 %v
}

; CHECK-LABEL: @into_a_loop(
; CHECK-NOT: load
; CHECK: ret
define void @into_a_loop(ptr %p, i32 %x) {
entry:
  store i32 %x, ptr %p
  %next = getelementptr i8, ptr %p, i64 4
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %j, %loop ]
  %v = load i32, ptr %p
  %w = xor i32 %v, %i
  store i32 %w, ptr %next
  %j = add i32 %i, 1
  %c = icmp ult i32 %j, 5
  br i1 %c, label %loop, label %out
out:
  ret void
}

define void @store_later_in_the_loop(ptr %p, ptr %q) {
entry:
  store i32 1, ptr %p
  br label %loop
loop:
  %v = load i32, ptr %p
  %w = shl i32 %v, 4
  %c = icmp eq i32 %v, 1
  store i32 %w, ptr %q
  store i32 0, ptr %p
  br i1 %c, label %loop, label %out
out:
  ret void
}

define i32 @volatile_stays(ptr %p) {
  store i32 1, ptr %p
  %v = load volatile i32, ptr %p
  ret i32 %v
}

; CHECK-LABEL: @part_of_a_store(
; CHECK: lshr i64 %x, 32
; CHECK-NOT: load
; CHECK: ret
define float @part_of_a_store(ptr %p, i64 %x) {
  store i64 %x, ptr %p
  %high = getelementptr i8, ptr %p, i64 4
  %v = load float, ptr %high
  ret float %v
}

; CHECK-LABEL: @from_a_fill(
; CHECK: ret i16 257
define i16 @from_a_fill(ptr %p) {
  call void @llvm.memset.p0.i64(ptr %p, i8 1, i64 12, i1 false)
  %at = getelementptr i8, ptr %p, i64 10
  %v = load i16, ptr %at
  ret i16 %v
}

define i16 @fill_too_short(ptr %p) {
  call void @llvm.memset.p0.i64(ptr %p, i8 1, i64 11, i1 false)
  %at = getelementptr i8, ptr %p, i64 10
  %v = load i16, ptr %at
  ret i16 %v
}

; CHECK-LABEL: @store_of_what_is_there(
; CHECK-NEXT: ret void
define void @store_of_what_is_there(ptr %p) {
  %v = load i32, ptr %p
  store i32 %v, ptr %p
  ret void
}

; CHECK-LABEL: @small_copy(
; CHECK-NEXT: load i32, ptr %q, align 1
; CHECK-NEXT: store i32 {{.*}}, ptr %p, align 4
define void @small_copy(ptr %p, ptr %q) {
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %p, ptr %q, i64 4, i1 false)
  ret void
}

@table = constant [3 x i16] [i16 5, i16 6, i16 7]

; CHECK-LABEL: @constant_global(
; CHECK-NEXT: ret i16 7
define i16 @constant_global() {
  %at = getelementptr [3 x i16], ptr @table, i64 0, i64 2
  %v = load i16, ptr %at
  ret i16 %v
}

declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
