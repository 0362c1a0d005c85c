; pass: heap-to-stack
; unchanged: @returned @stored @lent_to_any @too_large @carried @other_family @plain_new
target triple = "x86_64-unknown-linux-gnu"

declare ptr @malloc(i64)
declare ptr @calloc(i64, i64)
declare void @free(ptr)
declare ptr @_Znwm(i64) nobuiltin
declare void @_ZdlPv(ptr) nobuiltin
declare noalias ptr @get(i64, i64 allocalign) allockind("alloc,uninitialized,aligned") allocsize(0) "alloc-family"="pool"
declare void @put(i64, ptr allocptr) allockind("free") "alloc-family"="pool"
declare void @may_free(ptr captures(none))

define void @bump(ptr captures(none) %p) nofree {
  %old = load i64, ptr %p
  %new = add i64 %old, 1
  store i64 %new, ptr %p
  ret void
}

; CHECK-LABEL: @lent(
; CHECK-NEXT: alloca [8 x i8], align 16
; CHECK-NOT: {{@calloc|@free|tail}}
; CHECK: ret
define i64 @lent() {
  %p = call ptr @calloc(i64 2, i64 4)
  tail call void @bump(ptr %p)
  %v = load i64, ptr %p
  call void @free(ptr %p)
  ret i64 %v
}

; CHECK-LABEL: @in_loop(
; CHECK-NEXT: entry:
; CHECK-NEXT: alloca [8 x i8]
; CHECK-NOT: {{@malloc|@free}}
; CHECK: ret
define i64 @in_loop(i64 %x) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %p = call ptr @malloc(i64 8)
  store i64 %i, ptr %p
  call void @bump(ptr %p)
  %next = load i64, ptr %p
  call void @free(ptr %p)
  %more = icmp ult i64 %next, 3
  br i1 %more, label %loop, label %done
done:
  ret i64 %next
}

; CHECK-LABEL: @by_attributes(
; CHECK-NEXT: alloca [8 x i8], align 32
; CHECK-NOT: {{@get|@put}}
; CHECK: ret
define i64 @by_attributes(i64 %x) {
  %p = call ptr @get(i64 8, i64 32)
  store i64 %x, ptr %p
  %v = load i64, ptr %p
  call void @put(i64 8, ptr %p)
  ret i64 %v
}

define ptr @returned() {
  %p = call ptr @malloc(i64 8)
  ret ptr %p
}

define void @stored(ptr %out) {
  %p = call ptr @malloc(i64 8)
  store ptr %p, ptr %out
  ret void
}

define void @lent_to_any() {
  %p = call ptr @malloc(i64 8)
  call void @may_free(ptr %p)
  ret void
}

define void @too_large() {
  %p = call ptr @calloc(i64 4096, i64 1)
  call void @bump(ptr %p)
  call void @free(ptr %p)
  ret void
}

define i64 @carried(ptr %first) {
entry:
  br label %loop
loop:
  %old = phi ptr [ %first, %entry ], [ %p, %loop ]
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %p = call ptr @malloc(i64 8)
  store i64 %i, ptr %p
  %v = load i64, ptr %old
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, 3
  br i1 %more, label %loop, label %done
done:
  ret i64 %v
}

define void @other_family() {
  %p = call ptr @malloc(i64 8)
  call void @put(i64 8, ptr %p)
  ret void
}

; A direct call of `operator new` is no `new` expression, and must be made.
define void @plain_new() {
  %p = call ptr @_Znwm(i64 8)
  call void @_ZdlPv(ptr %p)
  ret void
}
