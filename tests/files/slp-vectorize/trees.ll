; Like computations side by side go into the lanes of a vector, and give what they gave.
; pass: slp-vectorize
; target: x86-64
; unchanged: @a_store_may_change_the_next_load @each_lane_does_its_own @different_shifts @a_call_between_the_stores
; unchanged: @volatile_stores @a_short_copy @a_sum_and_a_product
; expect: 1118228372
; expect: 1498526729
target datalayout = "e-i64:64-n8:16:32:64"
@data = global [256 x i32] zeroinitializer
@format = constant [4 x i8] c"%d\0A\00"
declare i32 @printf(ptr, ...)

; CHECK-LABEL: @side_by_side(
; CHECK-COUNT-2: load <4 x i32>
; CHECK: add <4 x i32>
; CHECK: store <4 x i32>
; CHECK-NEXT: ret
define void @side_by_side(ptr noalias %a, ptr %b, i64 %n) {
  %x0.at = getelementptr inbounds i32, ptr %a, i64 0
  %x0 = load i32, ptr %x0.at
  %y0.at = getelementptr inbounds i32, ptr %b, i64 0
  %y0 = load i32, ptr %y0.at
  %z0 = add i32 %x0, %y0
  store i32 %z0, ptr %x0.at
  %x1.at = getelementptr inbounds i32, ptr %a, i64 1
  %x1 = load i32, ptr %x1.at
  %y1.at = getelementptr inbounds i32, ptr %b, i64 1
  %y1 = load i32, ptr %y1.at
  %z1 = add i32 %x1, %y1
  store i32 %z1, ptr %x1.at
  %x2.at = getelementptr inbounds i32, ptr %a, i64 2
  %x2 = load i32, ptr %x2.at
  %y2.at = getelementptr inbounds i32, ptr %b, i64 2
  %y2 = load i32, ptr %y2.at
  %z2 = add i32 %x2, %y2
  store i32 %z2, ptr %x2.at
  %x3.at = getelementptr inbounds i32, ptr %a, i64 3
  %x3 = load i32, ptr %x3.at
  %y3.at = getelementptr inbounds i32, ptr %b, i64 3
  %y3 = load i32, ptr %y3.at
  %z3 = add i32 %x3, %y3
  store i32 %z3, ptr %x3.at
  ret void
}

define void @a_store_may_change_the_next_load(ptr %a, ptr %b, i64 %n) {
  %x0.at = getelementptr inbounds i32, ptr %a, i64 0
  %x0 = load i32, ptr %x0.at
  %y0.at = getelementptr inbounds i32, ptr %b, i64 0
  %y0 = load i32, ptr %y0.at
  %z0 = add i32 %x0, %y0
  store i32 %z0, ptr %x0.at
  %x1.at = getelementptr inbounds i32, ptr %a, i64 1
  %x1 = load i32, ptr %x1.at
  %y1.at = getelementptr inbounds i32, ptr %b, i64 1
  %y1 = load i32, ptr %y1.at
  %z1 = add i32 %x1, %y1
  store i32 %z1, ptr %x1.at
  %x2.at = getelementptr inbounds i32, ptr %a, i64 2
  %x2 = load i32, ptr %x2.at
  %y2.at = getelementptr inbounds i32, ptr %b, i64 2
  %y2 = load i32, ptr %y2.at
  %z2 = add i32 %x2, %y2
  store i32 %z2, ptr %x2.at
  %x3.at = getelementptr inbounds i32, ptr %a, i64 3
  %x3 = load i32, ptr %x3.at
  %y3.at = getelementptr inbounds i32, ptr %b, i64 3
  %y3 = load i32, ptr %y3.at
  %z3 = add i32 %x3, %y3
  store i32 %z3, ptr %x3.at
  ret void
}

define void @each_lane_does_its_own(ptr noalias %a, ptr %b, i64 %n) {
  %x0.at = getelementptr inbounds i32, ptr %a, i64 0
  %x0 = load i32, ptr %x0.at
  %y0.at = getelementptr inbounds i32, ptr %b, i64 0
  %y0 = load i32, ptr %y0.at
  %z0 = add i32 %x0, %y0
  store i32 %z0, ptr %x0.at
  %x1.at = getelementptr inbounds i32, ptr %a, i64 1
  %x1 = load i32, ptr %x1.at
  %y1.at = getelementptr inbounds i32, ptr %b, i64 1
  %y1 = load i32, ptr %y1.at
  %z1 = xor i32 %x1, %y1
  store i32 %z1, ptr %x1.at
  %x2.at = getelementptr inbounds i32, ptr %a, i64 2
  %x2 = load i32, ptr %x2.at
  %y2.at = getelementptr inbounds i32, ptr %b, i64 2
  %y2 = load i32, ptr %y2.at
  %z2 = mul i32 %x2, %y2
  store i32 %z2, ptr %x2.at
  %x3.at = getelementptr inbounds i32, ptr %a, i64 3
  %x3 = load i32, ptr %x3.at
  %y3.at = getelementptr inbounds i32, ptr %b, i64 3
  %y3 = load i32, ptr %y3.at
  %z3 = or i32 %x3, %y3
  store i32 %z3, ptr %x3.at
  ret void
}

; CHECK-LABEL: @reversed_loads(
; CHECK: <i32 3, i32 2, i32 1, i32 0>
; CHECK: store <4 x i32>
define void @reversed_loads(ptr noalias %a, ptr %b, i64 %n) {
  %x0.at = getelementptr inbounds i32, ptr %a, i64 0
  %x0 = load i32, ptr %x0.at
  %y0.at = getelementptr inbounds i32, ptr %b, i64 3
  %y0 = load i32, ptr %y0.at
  %z0 = add i32 %x0, %y0
  store i32 %z0, ptr %x0.at
  %x1.at = getelementptr inbounds i32, ptr %a, i64 1
  %x1 = load i32, ptr %x1.at
  %y1.at = getelementptr inbounds i32, ptr %b, i64 2
  %y1 = load i32, ptr %y1.at
  %z1 = add i32 %x1, %y1
  store i32 %z1, ptr %x1.at
  %x2.at = getelementptr inbounds i32, ptr %a, i64 2
  %x2 = load i32, ptr %x2.at
  %y2.at = getelementptr inbounds i32, ptr %b, i64 1
  %y2 = load i32, ptr %y2.at
  %z2 = add i32 %x2, %y2
  store i32 %z2, ptr %x2.at
  %x3.at = getelementptr inbounds i32, ptr %a, i64 3
  %x3 = load i32, ptr %x3.at
  %y3.at = getelementptr inbounds i32, ptr %b, i64 0
  %y3 = load i32, ptr %y3.at
  %z3 = add i32 %x3, %y3
  store i32 %z3, ptr %x3.at
  ret void
}

; CHECK-LABEL: @sums_and_differences(
; CHECK: add <4 x i32>
; CHECK: sub <4 x i32>
; CHECK: <i32 0, i32 5, i32 2, i32 7>
define void @sums_and_differences(ptr noalias %a, ptr %b, i64 %n) {
  %x0.at = getelementptr inbounds i32, ptr %a, i64 0
  %x0 = load i32, ptr %x0.at
  %y0.at = getelementptr inbounds i32, ptr %b, i64 0
  %y0 = load i32, ptr %y0.at
  %z0 = add i32 %x0, %y0
  store i32 %z0, ptr %x0.at
  %x1.at = getelementptr inbounds i32, ptr %a, i64 1
  %x1 = load i32, ptr %x1.at
  %y1.at = getelementptr inbounds i32, ptr %b, i64 1
  %y1 = load i32, ptr %y1.at
  %z1 = sub i32 %x1, %y1
  store i32 %z1, ptr %x1.at
  %x2.at = getelementptr inbounds i32, ptr %a, i64 2
  %x2 = load i32, ptr %x2.at
  %y2.at = getelementptr inbounds i32, ptr %b, i64 2
  %y2 = load i32, ptr %y2.at
  %z2 = add i32 %x2, %y2
  store i32 %z2, ptr %x2.at
  %x3.at = getelementptr inbounds i32, ptr %a, i64 3
  %x3 = load i32, ptr %x3.at
  %y3.at = getelementptr inbounds i32, ptr %b, i64 3
  %y3 = load i32, ptr %y3.at
  %z3 = sub i32 %x3, %y3
  store i32 %z3, ptr %x3.at
  ret void
}

; CHECK-LABEL: @operands_the_other_way_round(
; CHECK-NOT: insertelement
; CHECK: xor <4 x i32>
define void @operands_the_other_way_round(ptr noalias %a, ptr %b, i64 %n) {
  %x0.at = getelementptr inbounds i32, ptr %a, i64 0
  %x0 = load i32, ptr %x0.at
  %y0.at = getelementptr inbounds i32, ptr %b, i64 0
  %y0 = load i32, ptr %y0.at
  %z0 = xor i32 %x0, %y0
  store i32 %z0, ptr %x0.at
  %x1.at = getelementptr inbounds i32, ptr %a, i64 1
  %x1 = load i32, ptr %x1.at
  %y1.at = getelementptr inbounds i32, ptr %b, i64 1
  %y1 = load i32, ptr %y1.at
  %z1 = xor i32 %y1, %x1
  store i32 %z1, ptr %x1.at
  %x2.at = getelementptr inbounds i32, ptr %a, i64 2
  %x2 = load i32, ptr %x2.at
  %y2.at = getelementptr inbounds i32, ptr %b, i64 2
  %y2 = load i32, ptr %y2.at
  %z2 = xor i32 %x2, %y2
  store i32 %z2, ptr %x2.at
  %x3.at = getelementptr inbounds i32, ptr %a, i64 3
  %x3 = load i32, ptr %x3.at
  %y3.at = getelementptr inbounds i32, ptr %b, i64 3
  %y3 = load i32, ptr %y3.at
  %z3 = xor i32 %x3, %y3
  store i32 %z3, ptr %x3.at
  ret void
}

; CHECK-LABEL: @flags_that_all_have(
; CHECK: add nuw <4 x i32>
define void @flags_that_all_have(ptr noalias %a, ptr %b, i64 %n) {
  %x0.at = getelementptr inbounds i32, ptr %a, i64 0
  %x0 = load i32, ptr %x0.at
  %y0.at = getelementptr inbounds i32, ptr %b, i64 0
  %y0 = load i32, ptr %y0.at
  %z0 = add nuw nsw i32 %x0, %y0
  store i32 %z0, ptr %x0.at
  %x1.at = getelementptr inbounds i32, ptr %a, i64 1
  %x1 = load i32, ptr %x1.at
  %y1.at = getelementptr inbounds i32, ptr %b, i64 1
  %y1 = load i32, ptr %y1.at
  %z1 = add nuw nsw i32 %x1, %y1
  store i32 %z1, ptr %x1.at
  %x2.at = getelementptr inbounds i32, ptr %a, i64 2
  %x2 = load i32, ptr %x2.at
  %y2.at = getelementptr inbounds i32, ptr %b, i64 2
  %y2 = load i32, ptr %y2.at
  %z2 = add nuw i32 %x2, %y2
  store i32 %z2, ptr %x2.at
  %x3.at = getelementptr inbounds i32, ptr %a, i64 3
  %x3 = load i32, ptr %x3.at
  %y3.at = getelementptr inbounds i32, ptr %b, i64 3
  %y3 = load i32, ptr %y3.at
  %z3 = add nuw nsw i32 %x3, %y3
  store i32 %z3, ptr %x3.at
  ret void
}

; CHECK-LABEL: @a_lane_is_used_later(
; CHECK-NOT: add i32
; CHECK: extractelement <4 x i32> %{{.*}}, i64 1
define i32 @a_lane_is_used_later(ptr noalias %a, ptr %b, i64 %n) {
  %x0.at = getelementptr inbounds i32, ptr %a, i64 0
  %x0 = load i32, ptr %x0.at
  %y0.at = getelementptr inbounds i32, ptr %b, i64 0
  %y0 = load i32, ptr %y0.at
  %z0 = add i32 %x0, %y0
  store i32 %z0, ptr %x0.at
  %x1.at = getelementptr inbounds i32, ptr %a, i64 1
  %x1 = load i32, ptr %x1.at
  %y1.at = getelementptr inbounds i32, ptr %b, i64 1
  %y1 = load i32, ptr %y1.at
  %z1 = add i32 %x1, %y1
  store i32 %z1, ptr %x1.at
  %x2.at = getelementptr inbounds i32, ptr %a, i64 2
  %x2 = load i32, ptr %x2.at
  %y2.at = getelementptr inbounds i32, ptr %b, i64 2
  %y2 = load i32, ptr %y2.at
  %z2 = add i32 %x2, %y2
  store i32 %z2, ptr %x2.at
  %x3.at = getelementptr inbounds i32, ptr %a, i64 3
  %x3 = load i32, ptr %x3.at
  %y3.at = getelementptr inbounds i32, ptr %b, i64 3
  %y3 = load i32, ptr %y3.at
  %z3 = add i32 %x3, %y3
  store i32 %z3, ptr %x3.at
  ret i32 %z1
}

; CHECK-LABEL: @a_lane_is_used_early(
; CHECK: %z0 = add i32
; CHECK: add <4 x i32>
define i32 @a_lane_is_used_early(ptr noalias %a, ptr %b, i64 %n) {
  %x0.at = getelementptr inbounds i32, ptr %a, i64 0
  %x0 = load i32, ptr %x0.at
  %y0.at = getelementptr inbounds i32, ptr %b, i64 0
  %y0 = load i32, ptr %y0.at
  %z0 = add i32 %x0, %y0
  store i32 %z0, ptr %x0.at
  %early = mul i32 %z0, 3
  %x1.at = getelementptr inbounds i32, ptr %a, i64 1
  %x1 = load i32, ptr %x1.at
  %y1.at = getelementptr inbounds i32, ptr %b, i64 1
  %y1 = load i32, ptr %y1.at
  %z1 = add i32 %x1, %y1
  store i32 %z1, ptr %x1.at
  %x2.at = getelementptr inbounds i32, ptr %a, i64 2
  %x2 = load i32, ptr %x2.at
  %y2.at = getelementptr inbounds i32, ptr %b, i64 2
  %y2 = load i32, ptr %y2.at
  %z2 = add i32 %x2, %y2
  store i32 %z2, ptr %x2.at
  %x3.at = getelementptr inbounds i32, ptr %a, i64 3
  %x3 = load i32, ptr %x3.at
  %y3.at = getelementptr inbounds i32, ptr %b, i64 3
  %y3 = load i32, ptr %y3.at
  %z3 = add i32 %x3, %y3
  store i32 %z3, ptr %x3.at
  ret i32 %early
}

; CHECK-LABEL: @one_shift(
; CHECK: shl <4 x i32> %{{.*}}, splat (i32 3)
define void @one_shift(ptr noalias %a, ptr %b, i64 %n) {
  %x0.at = getelementptr inbounds i32, ptr %b, i64 0
  %x0 = load i32, ptr %x0.at
  %z0 = shl i32 %x0, 3
  %to0.at = getelementptr inbounds i32, ptr %a, i64 0
  store i32 %z0, ptr %to0.at
  %x1.at = getelementptr inbounds i32, ptr %b, i64 1
  %x1 = load i32, ptr %x1.at
  %z1 = shl i32 %x1, 3
  %to1.at = getelementptr inbounds i32, ptr %a, i64 1
  store i32 %z1, ptr %to1.at
  %x2.at = getelementptr inbounds i32, ptr %b, i64 2
  %x2 = load i32, ptr %x2.at
  %z2 = shl i32 %x2, 3
  %to2.at = getelementptr inbounds i32, ptr %a, i64 2
  store i32 %z2, ptr %to2.at
  %x3.at = getelementptr inbounds i32, ptr %b, i64 3
  %x3 = load i32, ptr %x3.at
  %z3 = shl i32 %x3, 3
  %to3.at = getelementptr inbounds i32, ptr %a, i64 3
  store i32 %z3, ptr %to3.at
  ret void
}

define void @different_shifts(ptr noalias %a, ptr %b, i64 %n) {
  %x0.at = getelementptr inbounds i32, ptr %b, i64 0
  %x0 = load i32, ptr %x0.at
  %z0 = shl i32 %x0, 1
  %to0.at = getelementptr inbounds i32, ptr %a, i64 0
  store i32 %z0, ptr %to0.at
  %x1.at = getelementptr inbounds i32, ptr %b, i64 2
  %x1 = load i32, ptr %x1.at
  %z1 = shl i32 %x1, 2
  %to1.at = getelementptr inbounds i32, ptr %a, i64 1
  store i32 %z1, ptr %to1.at
  %x2.at = getelementptr inbounds i32, ptr %b, i64 4
  %x2 = load i32, ptr %x2.at
  %z2 = shl i32 %x2, 3
  %to2.at = getelementptr inbounds i32, ptr %a, i64 2
  store i32 %z2, ptr %to2.at
  %x3.at = getelementptr inbounds i32, ptr %b, i64 6
  %x3 = load i32, ptr %x3.at
  %z3 = shl i32 %x3, 4
  %to3.at = getelementptr inbounds i32, ptr %a, i64 3
  store i32 %z3, ptr %to3.at
  ret void
}

define void @a_call_between_the_stores(ptr noalias %a, ptr %b, i64 %n) {
  %x0.at = getelementptr inbounds double, ptr %a, i64 0
  %x0 = load double, ptr %x0.at
  %y0.at = getelementptr inbounds double, ptr %b, i64 0
  %y0 = load double, ptr %y0.at
  %z0 = fadd double %x0, %y0
  store double %z0, ptr %x0.at
  call void @print_digest()
  %x1.at = getelementptr inbounds double, ptr %a, i64 1
  %x1 = load double, ptr %x1.at
  %y1.at = getelementptr inbounds double, ptr %b, i64 1
  %y1 = load double, ptr %y1.at
  %z1 = fadd double %x1, %y1
  store double %z1, ptr %x1.at
  ret void
}

define void @volatile_stores(ptr noalias %a, ptr %b, i64 %n) {
  %x0.at = getelementptr inbounds i32, ptr %a, i64 0
  %x0 = load i32, ptr %x0.at
  %y0.at = getelementptr inbounds i32, ptr %b, i64 0
  %y0 = load i32, ptr %y0.at
  %z0 = add i32 %x0, %y0
  store volatile i32 %z0, ptr %x0.at
  %x1.at = getelementptr inbounds i32, ptr %a, i64 1
  %x1 = load i32, ptr %x1.at
  %y1.at = getelementptr inbounds i32, ptr %b, i64 1
  %y1 = load i32, ptr %y1.at
  %z1 = add i32 %x1, %y1
  store volatile i32 %z1, ptr %x1.at
  %x2.at = getelementptr inbounds i32, ptr %a, i64 2
  %x2 = load i32, ptr %x2.at
  %y2.at = getelementptr inbounds i32, ptr %b, i64 2
  %y2 = load i32, ptr %y2.at
  %z2 = add i32 %x2, %y2
  store volatile i32 %z2, ptr %x2.at
  %x3.at = getelementptr inbounds i32, ptr %a, i64 3
  %x3 = load i32, ptr %x3.at
  %y3.at = getelementptr inbounds i32, ptr %b, i64 3
  %y3 = load i32, ptr %y3.at
  %z3 = add i32 %x3, %y3
  store volatile i32 %z3, ptr %x3.at
  ret void
}

define void @a_short_copy(ptr noalias %a, ptr %b, i64 %n) {
  %x0.at = getelementptr inbounds i32, ptr %b, i64 0
  %x0 = load i32, ptr %x0.at
  %to0.at = getelementptr inbounds i32, ptr %a, i64 0
  store i32 %x0, ptr %to0.at
  %x1.at = getelementptr inbounds i32, ptr %b, i64 1
  %x1 = load i32, ptr %x1.at
  %to1.at = getelementptr inbounds i32, ptr %a, i64 1
  store i32 %x1, ptr %to1.at
  ret void
}

; CHECK-LABEL: @totals_of_a_loop(
; CHECK: phi <2 x double>
; CHECK: load <2 x i32>
; CHECK: fadd <2 x double>
define void @totals_of_a_loop(ptr %a, ptr %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %left = phi double [ 0.0, %entry ], [ %left.sum, %loop ]
  %right = phi double [ 1.0, %entry ], [ %right.sum, %loop ]
  %j = add nsw i64 %i, 1
  %x.at = getelementptr inbounds i32, ptr %b, i64 %i
  %x = load i32, ptr %x.at
  %y.at = getelementptr inbounds i32, ptr %b, i64 %j
  %y = load i32, ptr %y.at
  %u = sitofp i32 %x to double
  %v = sitofp i32 %y to double
  %left.sum = fadd double %left, %u
  %right.sum = fadd double %right, %v
  %next = add nsw i64 %i, 2
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  %ratio = fdiv double %left.sum, %right.sum
  store double %ratio, ptr %a, align 4
  ret void
}

define void @a_sum_and_a_product(ptr %a, ptr %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %left = phi double [ 0.0, %entry ], [ %left.sum, %loop ]
  %right = phi double [ 1.0, %entry ], [ %right.sum, %loop ]
  %j = add nsw i64 %i, 1
  %x.at = getelementptr inbounds i32, ptr %b, i64 %i
  %x = load i32, ptr %x.at
  %y.at = getelementptr inbounds i32, ptr %b, i64 %j
  %y = load i32, ptr %y.at
  %u = sitofp i32 %x to double
  %v = sitofp i32 %y to double
  %left.sum = fadd double %left, %u
  %right.sum = fmul double %right, %v
  %next = add nsw i64 %i, 2
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  %ratio = fdiv double %left.sum, %right.sum
  store double %ratio, ptr %a, align 4
  ret void
}

define internal void @fill() {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %product = mul i32 %i, 337
  %value = urem i32 %product, 1000
  %at = getelementptr i32, ptr @data, i32 %i
  store volatile i32 %value, ptr %at
  %next = add i32 %i, 1
  %more = icmp ne i32 %next, 256
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

define internal void @print_digest() {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %digest = phi i32 [ 0, %entry ], [ %sum, %loop ]
  %at = getelementptr i32, ptr @data, i32 %i
  %value = load i32, ptr %at
  %spread = mul i32 %digest, 31
  %sum = add i32 %spread, %value
  %next = add i32 %i, 1
  %more = icmp ne i32 %next, 256
  br i1 %more, label %loop, label %exit
exit:
  call i32 (ptr, ...) @printf(ptr @format, i32 %sum)
  call void @fill()
  ret void
}

define i32 @main() {
  call void @fill()
  call void @side_by_side(ptr @data, ptr getelementptr (i32, ptr @data, i64 100), i64 0)
  call void @reversed_loads(ptr getelementptr (i32, ptr @data, i64 8), ptr getelementptr (i32, ptr @data, i64 101), i64 0)
  call void @sums_and_differences(ptr getelementptr (i32, ptr @data, i64 16), ptr getelementptr (i32, ptr @data, i64 102), i64 0)
  call void @operands_the_other_way_round(ptr getelementptr (i32, ptr @data, i64 24), ptr getelementptr (i32, ptr @data, i64 103), i64 0)
  call void @flags_that_all_have(ptr getelementptr (i32, ptr @data, i64 32), ptr getelementptr (i32, ptr @data, i64 104), i64 0)
  call void @one_shift(ptr getelementptr (i32, ptr @data, i64 40), ptr getelementptr (i32, ptr @data, i64 105), i64 0)
  call i32 @a_lane_is_used_later(ptr getelementptr (i32, ptr @data, i64 48), ptr getelementptr (i32, ptr @data, i64 106), i64 0)
  call i32 @a_lane_is_used_early(ptr getelementptr (i32, ptr @data, i64 56), ptr getelementptr (i32, ptr @data, i64 107), i64 0)
  call void @print_digest()
  call void @a_store_may_change_the_next_load(ptr getelementptr (i32, ptr @data, i64 1), ptr @data, i64 0)
  call void @totals_of_a_loop(ptr getelementptr (i32, ptr @data, i64 10), ptr getelementptr (i32, ptr @data, i64 20), i64 9)
  call void @print_digest()
  ret i32 0
}
