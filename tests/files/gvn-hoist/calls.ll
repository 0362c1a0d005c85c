; Calls rise according to their effects.
; pass: gvn-hoist
; unchanged: @reader_behind_store @writer_behind_load @convergent_call @call_not_to_merge @path_with_two_calls

declare void @see(i32)
declare i32 @pure(i32) nounwind willreturn memory(none)
declare i32 @reader(ptr) nounwind willreturn memory(argmem: read)
declare void @writer(ptr) nounwind willreturn memory(argmem: write)
declare i32 @ballot(i32) convergent nounwind willreturn memory(none)

; CHECK-LABEL: @pure_behind_store(
; CHECK: @pure(
; CHECK-NEXT: br i1
; CHECK-NOT: @pure(
define void @pure_behind_store(i1 %c, ptr %p, i32 %x) {
  br i1 %c, label %left, label %right
left:
  store i32 0, ptr %p
  %l = call i32 @pure(i32 %x)
  call void @see(i32 1)
  ret void
right:
  %r = call i32 @pure(i32 %x)
  call void @see(i32 2)
  ret void
}

; CHECK-LABEL: @reader_behind_other_store(
; CHECK: @reader(
; CHECK-NEXT: br i1
; CHECK-NOT: @reader(
define void @reader_behind_other_store(i1 %c, ptr noalias %p, ptr %q) {
  br i1 %c, label %left, label %right
left:
  store i32 0, ptr %q
  %l = call i32 @reader(ptr %p)
  call void @see(i32 1)
  ret void
right:
  %r = call i32 @reader(ptr %p)
  call void @see(i32 2)
  ret void
}

; CHECK-LABEL: @same_writer_twice(
; CHECK-COUNT-2: @writer(
; CHECK-NEXT: br i1
define void @same_writer_twice(i1 %c, ptr %p) {
  br i1 %c, label %left, label %right
left:
  call void @writer(ptr %p)
  call void @writer(ptr %p)
  call void @see(i32 1)
  ret void
right:
  call void @writer(ptr %p)
  call void @writer(ptr %p)
  call void @see(i32 2)
  ret void
}

define void @reader_behind_store(i1 %c, ptr %p, ptr %q) {
  br i1 %c, label %left, label %right
left:
  store i32 0, ptr %q
  %l = call i32 @reader(ptr %p)
  call void @see(i32 1)
  ret void
right:
  %r = call i32 @reader(ptr %p)
  call void @see(i32 2)
  ret void
}

define void @writer_behind_load(i1 %c, ptr %p, ptr %q) {
  br i1 %c, label %left, label %right
left:
  %old = load i32, ptr %q
  call void @writer(ptr %p)
  call void @see(i32 1)
  ret void
right:
  call void @writer(ptr %p)
  call void @see(i32 2)
  ret void
}

define void @convergent_call(i1 %c, i32 %x) {
  br i1 %c, label %left, label %right
left:
  %l = call i32 @ballot(i32 %x)
  call void @see(i32 1)
  ret void
right:
  %r = call i32 @ballot(i32 %x)
  call void @see(i32 2)
  ret void
}

define void @call_not_to_merge(i1 %c, ptr %p) {
  br i1 %c, label %left, label %right
left:
  call void @writer(ptr %p) nomerge
  call void @see(i32 1)
  ret void
right:
  call void @writer(ptr %p) nomerge
  call void @see(i32 2)
  ret void
}

define void @path_with_two_calls(i1 %c) {
  br i1 %c, label %once, label %again
once:
  call void @see(i32 0)
  br label %again
again:
  call void @see(i32 0)
  ret void
}
