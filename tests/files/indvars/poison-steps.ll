; A loop that ends in its first iteration has not used its step, which may be poison.
; pass: indvars
; expect: 5
; expect: 11

; CHECK-LABEL: @sum_before_the_step(
; CHECK: freeze i32 %step
; CHECK-NOT: br i1
define i32 @sum_before_the_step(i64 %n, i32 %step) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %loop ]
  %sum = phi i32 [ 5, %entry ], [ %sum.next, %loop ]
  %sum.next = add i32 %sum, %step
  %i.next = add i64 %i, 1
  %more = icmp ult i64 %i.next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %sum
}

; CHECK-LABEL: @sum_after_the_step(
; CHECK-NOT: freeze
; CHECK-NOT: br i1
define i32 @sum_after_the_step(i64 %n, i32 %step) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %loop ]
  %sum = phi i32 [ 5, %entry ], [ %sum.next, %loop ]
  %sum.next = add i32 %sum, %step
  %i.next = add i64 %i, 1
  %more = icmp ult i64 %i.next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %sum.next
}

; CHECK-LABEL: @main(
define i32 @main() {
  %first = call i32 @sum_before_the_step(i64 1, i32 poison)
  call i32 (ptr, ...) @printf(ptr @format, i32 %first)
  %third = call i32 @sum_before_the_step(i64 3, i32 3)
  call i32 (ptr, ...) @printf(ptr @format, i32 %third)
  ret i32 0
}

@format = constant [4 x i8] c"%d\0A\00"
declare i32 @printf(ptr, ...)
