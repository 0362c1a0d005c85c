; The term that is ready last is taken in last.
; pass: reassociate
; target: x86-64
; unchanged: @late_term_last @two_operations @part_is_used_too
; expect: -1631600739
target datalayout = "e-i64:64-n8:16:32:64"
@data = global [256 x i32] zeroinitializer
@format = constant [4 x i8] c"%d\0A\00"
declare i32 @printf(ptr, ...)

; CHECK-LABEL: @late_term_first(
; CHECK: %[[EARLY:.*]] = add i32 %y, %z
; CHECK: %sum = add i32 %[[EARLY]], %late
define void @late_term_first(ptr noalias %a, ptr %b, i64 %n) {
  %x.at = getelementptr inbounds i32, ptr %b, i64 0
  %x = load i32, ptr %x.at
  %y.at = getelementptr inbounds i32, ptr %b, i64 1
  %y = load i32, ptr %y.at
  %z.at = getelementptr inbounds i32, ptr %b, i64 2
  %z = load i32, ptr %z.at
  %slow = mul i32 %x, %x
  %late = udiv i32 %slow, 7
  %first = add nsw i32 %late, %y
  %sum = add nsw i32 %first, %z
  store i32 %sum, ptr %a
  ret void
}

; CHECK-LABEL: @unsigned_sum(
; CHECK: add nuw i32 %y, %z
; CHECK: %sum = add nuw i32
define void @unsigned_sum(ptr noalias %a, ptr %b, i64 %n) {
  %x.at = getelementptr inbounds i32, ptr %b, i64 0
  %x = load i32, ptr %x.at
  %y.at = getelementptr inbounds i32, ptr %b, i64 1
  %y = load i32, ptr %y.at
  %z.at = getelementptr inbounds i32, ptr %b, i64 2
  %z = load i32, ptr %z.at
  %slow = mul i32 %x, %x
  %late = udiv i32 %slow, 7
  %first = add nuw nsw i32 %late, %y
  %sum = add nuw i32 %first, %z
  store i32 %sum, ptr %a
  ret void
}

; CHECK-LABEL: @bitwise(
; CHECK: xor i32 %y, %z
define void @bitwise(ptr noalias %a, ptr %b, i64 %n) {
  %x.at = getelementptr inbounds i32, ptr %b, i64 0
  %x = load i32, ptr %x.at
  %y.at = getelementptr inbounds i32, ptr %b, i64 1
  %y = load i32, ptr %y.at
  %z.at = getelementptr inbounds i32, ptr %b, i64 2
  %z = load i32, ptr %z.at
  %slow = mul i32 %x, %x
  %late = udiv i32 %slow, 7
  %first = xor i32 %late, %y
  %sum = xor i32 %first, %z
  store i32 %sum, ptr %a
  ret void
}

; CHECK-LABEL: @constant_stays_last(
; CHECK: add i32 %y, %z
; CHECK: %sum = add i32 %{{.*}}, 77
define void @constant_stays_last(ptr noalias %a, ptr %b, i64 %n) {
  %x.at = getelementptr inbounds i32, ptr %b, i64 0
  %x = load i32, ptr %x.at
  %y.at = getelementptr inbounds i32, ptr %b, i64 1
  %y = load i32, ptr %y.at
  %z.at = getelementptr inbounds i32, ptr %b, i64 2
  %z = load i32, ptr %z.at
  %slow = mul i32 %x, %x
  %late = udiv i32 %slow, 7
  %first = add i32 %late, %y
  %second = add i32 %first, 77
  %sum = add i32 %second, %z
  store i32 %sum, ptr %a
  ret void
}

define void @late_term_last(ptr noalias %a, ptr %b, i64 %n) {
  %x.at = getelementptr inbounds i32, ptr %b, i64 0
  %x = load i32, ptr %x.at
  %y.at = getelementptr inbounds i32, ptr %b, i64 1
  %y = load i32, ptr %y.at
  %z.at = getelementptr inbounds i32, ptr %b, i64 2
  %z = load i32, ptr %z.at
  %slow = mul i32 %x, %x
  %late = udiv i32 %slow, 7
  %first = add i32 %y, %z
  %sum = add i32 %first, %late
  store i32 %sum, ptr %a
  ret void
}

define void @two_operations(ptr noalias %a, ptr %b, i64 %n) {
  %x.at = getelementptr inbounds i32, ptr %b, i64 0
  %x = load i32, ptr %x.at
  %y.at = getelementptr inbounds i32, ptr %b, i64 1
  %y = load i32, ptr %y.at
  %z.at = getelementptr inbounds i32, ptr %b, i64 2
  %z = load i32, ptr %z.at
  %slow = mul i32 %x, %x
  %late = udiv i32 %slow, 7
  %first = xor i32 %late, %y
  %sum = add i32 %first, %z
  store i32 %sum, ptr %a
  ret void
}

define void @part_is_used_too(ptr noalias %a, ptr %b, i64 %n) {
  %x.at = getelementptr inbounds i32, ptr %b, i64 0
  %x = load i32, ptr %x.at
  %y.at = getelementptr inbounds i32, ptr %b, i64 1
  %y = load i32, ptr %y.at
  %z.at = getelementptr inbounds i32, ptr %b, i64 2
  %z = load i32, ptr %z.at
  %slow = mul i32 %x, %x
  %late = udiv i32 %slow, 7
  %first = add i32 %late, %y
  %sum = add i32 %first, %z
  %to.at = getelementptr inbounds i32, ptr %a, i64 1
  store i32 %first, ptr %to.at
  store i32 %sum, ptr %a
  ret void
}

; CHECK-LABEL: @total_of_a_loop(
; CHECK: %[[BOTH:.*]] = add i32 %x, %y
; CHECK: %sum = add i32 %[[BOTH]], %total
define void @total_of_a_loop(ptr %a, ptr %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %total = phi i32 [ 0, %entry ], [ %sum, %loop ]
  %x.at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %x.at
  %y.at = getelementptr inbounds i32, ptr %b, i64 %i
  %y = load i32, ptr %y.at
  %first = add i32 %total, %x
  %sum = add i32 %first, %y
  store i32 %sum, ptr %x.at
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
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
  call void @late_term_first(ptr @data, ptr getelementptr (i32, ptr @data, i64 100), i64 5)
  call void @unsigned_sum(ptr getelementptr (i32, ptr @data, i64 1), ptr getelementptr (i32, ptr @data, i64 101), i64 5)
  call void @bitwise(ptr getelementptr (i32, ptr @data, i64 2), ptr getelementptr (i32, ptr @data, i64 102), i64 5)
  call void @total_of_a_loop(ptr getelementptr (i32, ptr @data, i64 20), ptr getelementptr (i32, ptr @data, i64 50), i64 5)
  call void @print_digest()
  ret i32 0
}

; CHECK-LABEL: @running_maximum(
; CHECK: %[[PAIR:.*]] = call i32 @llvm.smax.i32(i32 %x, i32 %y)
; CHECK: %next = call i32 @llvm.smax.i32(i32 %[[PAIR]], i32 %most)
; CHECK-LABEL: @clamp(
; CHECK: %low = call i32 @llvm.smax.i32(i32 %most, i32 %x)
; CHECK: %next = call i32 @llvm.smin.i32(i32 %low, i32 %y)
define i32 @running_maximum(ptr %a) {
entry:
  br label %loop

loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %loop ]
  %most = phi i32 [ 0, %entry ], [ %next, %loop ]
  %x.at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %x.at
  %y.at = getelementptr inbounds i8, ptr %x.at, i64 4
  %y = load i32, ptr %y.at
  %low = call i32 @llvm.smax.i32(i32 %most, i32 %x)
  %next = call i32 @llvm.smax.i32(i32 %low, i32 %y)
  %i.next = add i64 %i, 2
  %more = icmp ult i64 %i.next, 8
  br i1 %more, label %loop, label %exit

exit:
  ret i32 %next
}

define i32 @clamp(ptr %a) {
entry:
  br label %loop

loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %loop ]
  %most = phi i32 [ 0, %entry ], [ %next, %loop ]
  %x.at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %x.at
  %y.at = getelementptr inbounds i8, ptr %x.at, i64 4
  %y = load i32, ptr %y.at
  %low = call i32 @llvm.smax.i32(i32 %most, i32 %x)
  %next = call i32 @llvm.smin.i32(i32 %low, i32 %y)
  %i.next = add i64 %i, 2
  %more = icmp ult i64 %i.next, 8
  br i1 %more, label %loop, label %exit

exit:
  ret i32 %next
}

declare i32 @llvm.smax.i32(i32, i32)
declare i32 @llvm.smin.i32(i32, i32)
