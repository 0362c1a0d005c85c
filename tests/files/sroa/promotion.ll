; pass: sroa
; unchanged: @escapes @volatile @variable_index
declare void @use(ptr)
declare void @llvm.lifetime.start.p0(ptr)

; CHECK-LABEL: @loop(
; CHECK-NOT: alloca
; CHECK: phi i32
; CHECK-NOT: phi
; CHECK: ret i32
define i32 @loop(i8 %n) {
entry:
  %i = alloca i32
  %dead_at_join = alloca i32
  store i32 0, ptr %i
  br label %body
body:
  %old = load i32, ptr %i
  store i32 %old, ptr %dead_at_join
  %again = load i32, ptr %dead_at_join
  %new = add i32 %again, 3
  store i32 %new, ptr %i
  %limit = zext i8 %n to i32
  %more = icmp ult i32 %new, %limit
  br i1 %more, label %body, label %exit
exit:
  %result = load i32, ptr %i
  ret i32 %result
}

; CHECK-LABEL: @load_before_the_only_store(
; CHECK: phi i32 [ undef, %entry ], [ %x, %body ]
define i32 @load_before_the_only_store(i32 %x) {
entry:
  %s = alloca i32
  br label %body
body:
  %first = phi i1 [ true, %entry ], [ false, %body ]
  %v = load i32, ptr %s
  store i32 %x, ptr %s
  br i1 %first, label %body, label %exit
exit:
  ret i32 %v
}

; CHECK-LABEL: @address_in_a_slot(
; CHECK-NEXT: ret i32 %x
define i32 @address_in_a_slot(i32 %x) {
  %s = alloca i32
  %p = alloca ptr
  store ptr %s, ptr %p
  %q = load ptr, ptr %p
  store i32 %x, ptr %q
  %v = load i32, ptr %s
  ret i32 %v
}

; CHECK-LABEL: @through_select(
; CHECK-NEXT: select i1 %c, i32 %x, i32 %y
define i32 @through_select(i1 %c, i32 %x, i32 %y) {
  %a = alloca i32
  %b = alloca i32
  store i32 %x, ptr %a
  store i32 %y, ptr %b
  %p = select i1 %c, ptr %a, ptr %b
  %v = load i32, ptr %p
  ret i32 %v
}

; CHECK-LABEL: @other_arm_may_be_null(
; CHECK: alloca
define i32 @other_arm_may_be_null(i1 %c, ptr %q) {
  %a = alloca i32
  store i32 1, ptr %a
  %p = select i1 %c, ptr %a, ptr %q
  %v = load i32, ptr %p
  ret i32 %v
}

; CHECK-LABEL: @through_phi(
; CHECK-NOT: alloca
; CHECK: phi i32 [ 1, %entry ]
define i32 @through_phi(i1 %c, ptr %q) {
entry:
  %a = alloca i32
  store i32 1, ptr %a
  br i1 %c, label %other, label %join
other:
  br label %join
join:
  %p = phi ptr [ %a, %entry ], [ %q, %other ]
  %v = load i32, ptr %p
  ret i32 %v
}

; CHECK-LABEL: @store_between_phi_and_load(
; CHECK: phi ptr
define i32 @store_between_phi_and_load(i1 %c, ptr %q) {
entry:
  %a = alloca i32
  br i1 %c, label %other, label %join
other:
  br label %join
join:
  %p = phi ptr [ %a, %entry ], [ %q, %other ]
  store i32 2, ptr %a
  %v = load i32, ptr %p
  ret i32 %v
}

; CHECK-LABEL: @promise_kept(
; CHECK: call void @llvm.assume
define ptr @promise_kept(ptr %p) {
  %s = alloca ptr
  store ptr %p, ptr %s
  %v = load ptr, ptr %s, !nonnull !0, !noundef !0
  ret ptr %v
}

; CHECK-LABEL: @broken_promise_is_only_poison(
; CHECK-NEXT: ret ptr %p
define ptr @broken_promise_is_only_poison(ptr %p) {
  %s = alloca ptr
  store ptr %p, ptr %s
  %v = load ptr, ptr %s, !nonnull !0
  ret ptr %v
}

define i32 @escapes() {
  %s = alloca i32
  store i32 1, ptr %s
  call void @use(ptr %s)
  %v = load i32, ptr %s
  ret i32 %v
}

define i32 @volatile() {
  %s = alloca i32
  store volatile i32 1, ptr %s
  %v = load i32, ptr %s
  ret i32 %v
}

define i8 @variable_index(i1 %c) {
  %s = alloca i16
  store i16 258, ptr %s
  %i = zext i1 %c to i64
  %p = getelementptr i8, ptr %s, i64 %i
  %v = load i8, ptr %p
  ret i8 %v
}

!0 = !{}
