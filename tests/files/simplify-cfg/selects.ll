; pass: simplify-cfg
; unchanged: @division_may_trap @predictable @predictable_floats @second_test_loads

; CHECK-LABEL: @triangle(
; CHECK: select i1 %c, i32 %n, i32 %x
; CHECK-NEXT: ret
define i32 @triangle(i1 %c, i32 %x) {
entry:
  br i1 %c, label %then, label %join
then:
  %n = add i32 %x, 1
  br label %join
join:
  %r = phi i32 [ %n, %then ], [ %x, %entry ]
  ret i32 %r
}

define i32 @division_may_trap(i1 %c, i32 %x) {
entry:
  br i1 %c, label %then, label %join
then:
  %n = udiv i32 7, %x
  br label %join
join:
  %r = phi i32 [ %n, %then ], [ %x, %entry ]
  ret i32 %r
}

define i32 @predictable(i1 %c, i32 %x) {
entry:
  br i1 %c, label %then, label %join, !prof !0
then:
  %n = add i32 %x, 1
  br label %join
join:
  %r = phi i32 [ %n, %then ], [ %x, %entry ]
  ret i32 %r
}

define float @predictable_floats(i1 %c, float %x, float %y) {
entry:
  br i1 %c, label %then, label %join, !prof !0
then:
  br label %join
join:
  %r = phi float [ %y, %then ], [ %x, %entry ]
  ret float %r
}

; CHECK-LABEL: @unknown_floats(
; CHECK: select
define float @unknown_floats(i1 %c, float %x, float %y) {
entry:
  br i1 %c, label %then, label %join
then:
  br label %join
join:
  %r = phi float [ %y, %then ], [ %x, %entry ]
  ret float %r
}

; CHECK-LABEL: @common_store(
; CHECK: select i1 %c, i32 1, i32 %x
; CHECK-NEXT: getelementptr
; CHECK-NEXT: store
; CHECK-NEXT: ret
define void @common_store(i1 %c, i32 %x, ptr %p) {
  br i1 %c, label %then, label %else
then:
  %a = getelementptr i8, ptr %p, i64 4
  store i32 1, ptr %a
  br label %join
else:
  %b = getelementptr inbounds i8, ptr %p, i64 4
  store i32 %x, ptr %b
  br label %join
join:
  ret void
}

; CHECK-LABEL: @short_circuit(
; CHECK: select i1 %c, i1 %d, i1 false
define void @short_circuit(i1 %c, i32 %x, ptr %p) {
  br i1 %c, label %second, label %out
second:
  %d = icmp sgt i32 %x, 3
  br i1 %d, label %both, label %out
both:
  store i32 0, ptr %p
  br label %out
out:
  ret void
}

define void @second_test_loads(i1 %c, ptr %p) {
  br i1 %c, label %second, label %out
second:
  %d = load i1, ptr %p
  br i1 %d, label %both, label %out
both:
  store i32 0, ptr %p
  br label %out
out:
  ret void
}

!0 = !{!"branch_weights", i32 1, i32 2000}
