; A store in a triangle becomes a select only where it repeats the write just before it.
; pass: simplify-cfg
; unchanged: @only_loaded_before @another_write_between @a_fence_between @another_width @volatile_store

; CHECK-LABEL: @stored_again(
; CHECK: [[CHOSEN:%.*]] = select i1 %c, i32 %y, i32 %x
; CHECK-NEXT: store i32 [[CHOSEN]], ptr %p
define void @stored_again(ptr %p, ptr %q, i1 %c, i32 %x, i32 %y) {
entry:
  store i32 %x, ptr %p
  br i1 %c, label %then, label %join
then:
  store i32 %y, ptr %p
  br label %join
join:
  ret void
}

; CHECK-LABEL: @stored_again_otherwise(
; CHECK: select i1 %c, i32 %x, i32 %y
define void @stored_again_otherwise(ptr %p, ptr %q, i1 %c, i32 %x, i32 %y) {
entry:
  store i32 %x, ptr %p
  br i1 %c, label %join, label %then
then:
  store i32 %y, ptr %p
  br label %join
join:
  ret void
}

define void @only_loaded_before(ptr %p, ptr %q, i1 %c, i32 %x, i32 %y) {
entry:
  %old = load i32, ptr %p
  br i1 %c, label %then, label %join
then:
  store i32 %y, ptr %p
  br label %join
join:
  ret void
}

define void @another_write_between(ptr %p, ptr %q, i1 %c, i32 %x, i32 %y) {
entry:
  store i32 %x, ptr %p
  store i32 0, ptr %q
  br i1 %c, label %then, label %join
then:
  store i32 %y, ptr %p
  br label %join
join:
  ret void
}

define void @a_fence_between(ptr %p, ptr %q, i1 %c, i32 %x, i32 %y) {
entry:
  store i32 %x, ptr %p
  fence release
  br i1 %c, label %then, label %join
then:
  store i32 %y, ptr %p
  br label %join
join:
  ret void
}

define void @another_width(ptr %p, ptr %q, i1 %c, i32 %x, i32 %y) {
entry:
  store i32 %x, ptr %p
  br i1 %c, label %then, label %join
then:
  store i8 1, ptr %p
  br label %join
join:
  ret void
}

define void @volatile_store(ptr %p, ptr %q, i1 %c, i32 %x, i32 %y) {
entry:
  store i32 %x, ptr %p
  br i1 %c, label %then, label %join
then:
  store volatile i32 %y, ptr %p
  br label %join
join:
  ret void
}
