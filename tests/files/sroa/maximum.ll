; A slot that is chosen beside memory which has just been read, as `std::max` does with a temporary.
; pass: sroa
; unchanged: @may_be_freed
; expect: 7
; expect: 9
target datalayout = "e-i64:64-n8:16:32:64"

@seven = global i32 7
@format = constant [4 x i8] c"%d\0A\00"

; CHECK-LABEL: @both_are_loaded(
; CHECK-NOT: alloca
; CHECK: select i1 %less, i32 %x
define i32 @both_are_loaded(ptr %p, i32 %x) {
  %slot = alloca i32
  store i32 %x, ptr %slot
  %old = load i32, ptr %p
  %less = icmp slt i32 %old, %x
  %greater = select i1 %less, ptr %slot, ptr %p
  %max = load i32, ptr %greater
  ret i32 %max
}

define i32 @may_be_freed(ptr %p, i32 %x) {
  %slot = alloca i32
  store i32 %x, ptr %slot
  %old = load i32, ptr %p
  %less = icmp slt i32 %old, %x
  %greater = select i1 %less, ptr %slot, ptr %p
  call void @release(ptr %p, i1 %less)
  %max = load i32, ptr %greater
  ret i32 %max
}

define void @release(ptr %p, i1 %is_done) {
  br i1 %is_done, label %yes, label %no
yes:
  call void @free(ptr %p)
  ret void
no:
  ret void
}

define i32 @main() {
  %kept = call i32 @both_are_loaded(ptr @seven, i32 3)
  call i32 (ptr, ...) @printf(ptr @format, i32 %kept)
  %taken = call i32 @both_are_loaded(ptr @seven, i32 9)
  call i32 (ptr, ...) @printf(ptr @format, i32 %taken)
  ret i32 0
}

declare i32 @printf(ptr, ...)
declare void @free(ptr)
