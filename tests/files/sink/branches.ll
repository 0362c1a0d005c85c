; pass: sink
; unchanged: @written_after_the_load @used_on_both_sides @used_in_a_loop

; CHECK-LABEL: @chain
; CHECK: then:
; CHECK-NEXT: load
; CHECK-NEXT: add
define i32 @chain(ptr %p, i1 %c) {
entry:
  %v = load i32, ptr %p
  %w = add i32 %v, 1
  br i1 %c, label %then, label %else
then:
  ret i32 %w
else:
  ret i32 0
}

define i32 @written_after_the_load(ptr %p, ptr %q, i1 %c) {
entry:
  %v = load i32, ptr %p
  store i32 1, ptr %q
  br i1 %c, label %then, label %else
then:
  ret i32 %v
else:
  ret i32 0
}

define i32 @used_on_both_sides(i32 %x, i1 %c) {
entry:
  %w = add i32 %x, 1
  br i1 %c, label %then, label %else
then:
  ret i32 %w
else:
  ret i32 %w
}

define void @used_in_a_loop(ptr %p, i32 %x, i1 %c) {
entry:
  %w = add i32 %x, 1
  br i1 %c, label %loop, label %out
loop:
  store i32 %w, ptr %p
  br i1 false, label %loop, label %out
out:
  ret void
}
