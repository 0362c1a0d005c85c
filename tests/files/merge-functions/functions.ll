; pass: merge-functions,global-dce
; unchanged: @with_flag @replaceable
; CHECK-NOT: define {{.*}}.twin(

define internal i32 @leaf(i32 %x) {
  %y = mul i32 %x, 3
  ret i32 %y
}

define internal i32 @leaf.twin(i32 %other) {
  %z = mul i32 %other, 3
  ret i32 %z
}

define internal i32 @with_flag(i32 %x) {
  %y = mul nsw i32 %x, 3
  ret i32 %y
}

define weak i32 @replaceable(i32 %x) {
  %y = mul i32 %x, 3
  ret i32 %y
}

define internal i32 @pick(i1 %c, i32 %x) {
entry:
  br i1 %c, label %then, label %join
then:
  %y = call i32 @leaf(i32 %x)
  br label %join
join:
  %r = phi i32 [ 0, %entry ], [ %y, %then ]
  ret i32 %r
}

define internal i32 @pick.twin(i1 %c, i32 %x) {
entry:
  br i1 %c, label %then, label %join
then:
  %y = call i32 @leaf.twin(i32 %x)
  br label %join
join:
  %r = phi i32 [ %y, %then ], [ 0, %entry ]
  ret i32 %r
}

define internal i32 @pick.reversed(i1 %c, i32 %x) {
entry:
  br i1 %c, label %join, label %then
then:
  %y = call i32 @leaf(i32 %x)
  br label %join
join:
  %r = phi i32 [ 0, %entry ], [ %y, %then ]
  ret i32 %r
}

; CHECK-LABEL: define i32 @all(
; CHECK-COUNT-2: call i32 @pick(
; CHECK-NEXT: call i32 @pick.reversed(
; CHECK-NEXT: call i32 @with_flag(
; CHECK-NEXT: call i32 @replaceable(
define i32 @all(i1 %c, i32 %x) {
  %a = call i32 @pick(i1 %c, i32 %x)
  %b = call i32 @pick.twin(i1 %c, i32 %a)
  %d = call i32 @pick.reversed(i1 %c, i32 %x)
  %e = call i32 @with_flag(i32 %d)
  %f = call i32 @replaceable(i32 %e)
  %r = add i32 %b, %f
  ret i32 %r
}
