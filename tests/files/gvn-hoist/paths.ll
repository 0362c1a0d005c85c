; Every path must need the value, and be sure to get as far as what can trap.
; pass: gvn-hoist
; unchanged: @division_behind_loop @path_that_never_ends @load_behind_exit @load_behind_invoke @load_behind_barrier @volatile_load

declare void @see(i32)
declare void @leave() memory(none)
declare void @barrier() convergent nounwind willreturn memory(none)
declare i32 @personality(...)

; CHECK-LABEL: @product_behind_loop(
; CHECK: mul
; CHECK-NEXT: br i1 %c
; CHECK-NOT: mul
define void @product_behind_loop(i1 %c, i1 %d, i32 %x) {
  br i1 %c, label %left, label %right
left:
  br i1 %d, label %left, label %after
after:
  %l = mul i32 %x, %x
  call void @see(i32 1)
  ret void
right:
  %r = mul i32 %x, %x
  call void @see(i32 2)
  ret void
}

; CHECK-LABEL: @readable_load_behind_exit(
; CHECK: load
; CHECK-NOT: noundef
; CHECK: br i1
; CHECK-NOT: load i32
define void @readable_load_behind_exit(i1 %c, ptr align 4 dereferenceable(4) %p) {
  br i1 %c, label %left, label %right
left:
  call void @leave()
  %l = load i32, ptr %p, !noundef !{}
  call void @see(i32 1)
  ret void
right:
  %r = load i32, ptr %p, !noundef !{}
  call void @see(i32 2)
  ret void
}

; CHECK-LABEL: @arm_that_cannot_run(
; CHECK: load
; CHECK-NEXT: add
; CHECK-NEXT: br i1 %c
; CHECK-NOT: load
define void @arm_that_cannot_run(i1 %c, i1 %d, ptr %p) {
  br i1 %c, label %left, label %right
left:
  br i1 %d, label %never, label %after
never:
  unreachable
after:
  %l = load i32, ptr %p
  %ul = add i32 %l, 1
  call void @see(i32 1)
  ret void
right:
  %r = load i32, ptr %p
  %ur = add i32 %r, 1
  call void @see(i32 2)
  ret void
}

; CHECK-LABEL: @mirrored_comparison(
; CHECK: icmp
; CHECK-NEXT: br i1
; CHECK-NOT: icmp
define void @mirrored_comparison(i1 %c, i32 %x, i32 %y) {
  br i1 %c, label %left, label %right
left:
  %l = icmp slt i32 %x, %y
  ret void
right:
  %r = icmp sgt i32 %y, %x
  ret void
}

; CHECK-LABEL: @user_of_a_repeat(
; CHECK-NEXT: mul
; CHECK-NEXT: xor
; CHECK-NEXT: br i1
; CHECK-NOT: xor
define void @user_of_a_repeat(i1 %c, i32 %x) {
  br i1 %c, label %left, label %right
left:
  %l = mul i32 %x, 3
  %again = mul i32 %x, 3
  %ul = xor i32 %again, 1
  ret void
right:
  %r = mul i32 %x, 3
  %ur = xor i32 %r, 1
  ret void
}

; CHECK-LABEL: @triangle(
; CHECK-NEXT: store
; CHECK-NEXT: br i1
; CHECK-NOT: store
define void @triangle(i1 %c, ptr %p) {
  br i1 %c, label %side, label %join
side:
  store i32 1, ptr %p
  br label %join
join:
  store i32 1, ptr %p
  ret void
}

; CHECK-LABEL: @division_behind_loop(
define void @division_behind_loop(i1 %c, i1 %d, i32 %x) {
  br i1 %c, label %left, label %right
left:
  br i1 %d, label %left, label %after
after:
  %l = udiv i32 7, %x
  call void @see(i32 1)
  ret void
right:
  %r = udiv i32 7, %x
  call void @see(i32 2)
  ret void
}

define void @path_that_never_ends(i1 %c, i1 %d, i32 %x) {
  br i1 %c, label %left, label %right
left:
  br i1 %d, label %spin, label %after
spin:
  br label %spin
after:
  %l = mul i32 %x, %x
  call void @see(i32 1)
  ret void
right:
  %r = mul i32 %x, %x
  call void @see(i32 2)
  ret void
}

define void @load_behind_exit(i1 %c, ptr %p) {
  br i1 %c, label %left, label %right
left:
  call void @leave()
  %l = load i32, ptr %p
  %ul = add i32 %l, 1
  call void @see(i32 1)
  ret void
right:
  %r = load i32, ptr %p
  %ur = add i32 %r, 1
  call void @see(i32 2)
  ret void
}

define void @load_behind_invoke(i1 %c, ptr %p) personality ptr @personality {
  br i1 %c, label %left, label %right
left:
  invoke void @leave() willreturn to label %after unwind label %pad
pad:
  %caught = landingpad { ptr, i32 } cleanup
  br label %after
after:
  %l = load i32, ptr %p
  %ul = add i32 %l, 1
  call void @see(i32 1)
  ret void
right:
  %r = load i32, ptr %p
  %ur = add i32 %r, 1
  call void @see(i32 2)
  ret void
}

define void @load_behind_barrier(i1 %c, ptr %p) {
  br i1 %c, label %left, label %right
left:
  call void @barrier()
  %l = load i32, ptr %p
  %ul = add i32 %l, 1
  call void @see(i32 1)
  ret void
right:
  %r = load i32, ptr %p
  %ur = add i32 %r, 1
  call void @see(i32 2)
  ret void
}

define void @volatile_load(i1 %c, ptr %p) {
  br i1 %c, label %left, label %right
left:
  %l = load volatile i32, ptr %p
  call void @see(i32 1)
  ret void
right:
  %r = load volatile i32, ptr %p
  call void @see(i32 2)
  ret void
}
