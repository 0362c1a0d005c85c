; Each function has a shape that the back end compiles wrongly, or a near miss that it gets right.
; pass: swpp-legalize
; target: swpp

target datalayout = "e-i64:64"

declare i32 @int_sum_i32(i32, i32, i32, i32, i32, i32, i32, i32)

; CHECK-LABEL: @trunc_then_zext
; CHECK: trunc
; CHECK-NEXT: udiv i8
define i64 @trunc_then_zext(i64 %x) {
  %t = trunc i64 %x to i8
  %z = zext i8 %t to i64
  ret i64 %z
}

; CHECK-LABEL: @trunc_then_compare
; CHECK-NOT: udiv
; CHECK: ret
define i1 @trunc_then_compare(i64 %x) {
  %t = trunc i64 %x to i8
  %c = icmp eq i8 %t, 3
  ret i1 %c
}

; CHECK-LABEL: @trunc_behind_a_fold
; CHECK: trunc
; CHECK-NEXT: udiv i8
define i64 @trunc_behind_a_fold(i64 %x) {
  %t = trunc i64 %x to i8
  %a = add i8 %t, 7
  %b = sub i8 %a, 7
  %z = zext i8 %b to i64
  ret i64 %z
}

define internal i64 @widens(i8 %x) {
  %z = zext i8 %x to i64
  ret i64 %z
}

; CHECK-LABEL: @trunc_into_a_callee
; CHECK: trunc
; CHECK-NEXT: udiv i8
define i64 @trunc_into_a_callee(i64 %x) {
  %t = trunc i64 %x to i8
  %z = call i64 @widens(i8 %t)
  ret i64 %z
}

; CHECK-LABEL: @narrow_sum
; CHECK: @int_sum_i32
; CHECK-NEXT: udiv i32
define i64 @narrow_sum(i32 %x) {
  %s = call i32 @int_sum_i32(i32 %x, i32 %x, i32 %x, i32 0, i32 0, i32 0, i32 0, i32 0)
  %z = zext i32 %s to i64
  ret i64 %z
}

; CHECK-LABEL: @sext_of_a_truth
; CHECK: select i1 %c, i32 -1, i32 0
define i32 @sext_of_a_truth(i1 %c) {
  %s = sext i1 %c to i32
  ret i32 %s
}

; CHECK-LABEL: @branch_on_own_phi
; CHECK: udiv i1
; CHECK-NEXT: br i1
define void @branch_on_own_phi() {
entry:
  br label %loop
loop:
  %again = phi i1 [ true, %entry ], [ false, %loop ]
  br i1 %again, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @last_value_outlives_its_phi
; CHECK: mul i8 %n, 3
; CHECK-NEXT: udiv i8
; CHECK-NEXT: br
define i8 @last_value_outlives_its_phi(i8 %n) {
entry:
  %start = mul i8 %n, 3
  br label %loop
loop:
  %i = phi i8 [ %start, %entry ], [ %next, %loop ]
  %next = add i8 %i, 1
  %c = icmp eq i8 %next, 0
  br i1 %c, label %done, label %loop
done:
  ret i8 %start
}

; CHECK-LABEL: @counted_slot_and_narrow_index
; CHECK: alloca [16 x i8]
; CHECK: sext i8
define i8 @counted_slot_and_narrow_index(i1 %back) {
  %slot = alloca i8, i64 9
  %mid = getelementptr i8, ptr %slot, i64 4
  %i = select i1 %back, i8 -1, i8 1
  %at = getelementptr i8, ptr %mid, i8 %i
  store i8 7, ptr %at
  %v = load i8, ptr %at
  ret i8 %v
}
