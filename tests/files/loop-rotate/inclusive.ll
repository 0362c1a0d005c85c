; An inclusive range keeps a flag for its last value. Once the loop is rotated, its counter is plainly affine.
; pass: loop-rotate,simplify
; expect: 15

@format = constant [4 x i8] c"%d\0A\00"
declare i32 @printf(ptr, ...)

; CHECK-LABEL: @sum(
; CHECK-NOT: zext
; CHECK: add {{.*}}i32 %{{.*}}, 1
define i32 @sum(i32 %n) {
entry:
  br label %head
head:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  %done = phi i8 [ 0, %entry ], [ %now, %body ]
  %total = phi i32 [ 0, %entry ], [ %more, %body ]
  %is_done = trunc nuw i8 %done to i1
  br i1 %is_done, label %exit, label %body
body:
  %below = icmp ult i32 %i, %n
  %step = zext i1 %below to i32
  %next = add i32 %i, %step
  %now = select i1 %below, i8 %done, i8 1
  %more = add i32 %total, %i
  br label %head
exit:
  ret i32 %total
}

define i32 @main() {
  %total = call i32 @sum(i32 5)
  call i32 (ptr, ...) @printf(ptr @format, i32 %total)
  ret i32 0
}
