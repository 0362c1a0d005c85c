; Records, reversed arrays, carried values, branches and narrow subscripts.
; pass: loop-vectorize
; target: x86-64
; unchanged: @reads_between_its_stores @divides_in_a_branch @stores_only_in_a_branch
; unchanged: @loads_past_the_end_in_a_branch @may_go_round_for_ever
; expect: 132393299
; expect: 1004785937
; expect: -1946341376
; expect: -662746046
; expect: 38083477
; expect: 643228871
; expect: -304116064
; expect: 138520344
; expect: -1235470672
target datalayout = "e-i64:64-n8:16:32:64"
@data = global [256 x i32] zeroinitializer
@format = constant [4 x i8] c"%d\0A\00"
declare i32 @printf(ptr, ...)

; CHECK-LABEL: @pairs(
; CHECK: load <8 x i32>
; CHECK: <i32 1, i32 3, i32 5, i32 7>
; CHECK: store <8 x i32>
define void @pairs(ptr %a, ptr %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %even = shl nsw i64 %i, 1
  %odd = add nsw i64 %even, 1
  %x.at = getelementptr inbounds i32, ptr %b, i64 %even
  %x = load i32, ptr %x.at
  %y.at = getelementptr inbounds i32, ptr %b, i64 %odd
  %y = load i32, ptr %y.at
  %u = add i32 %x, %y
  %v = sub i32 %x, %y
  %low.at = getelementptr inbounds i32, ptr %a, i64 %even
  store i32 %u, ptr %low.at
  %high.at = getelementptr inbounds i32, ptr %a, i64 %odd
  store i32 %v, ptr %high.at
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @last_gap_is_not_read(
; CHECK: load <4 x i32>
; CHECK: getelementptr i8, ptr %{{.*}}, i64 12
; CHECK: load <4 x i32>
; CHECK: store <4 x i32>
define void @last_gap_is_not_read(ptr %a, ptr %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %even = shl nsw i64 %i, 1
  %odd = add nsw i64 %even, 1
  %x.at = getelementptr inbounds i32, ptr %b, i64 %even
  %x = load i32, ptr %x.at
  %p = xor i32 %x, 9
  %q = add i32 %p, %x
  %r = shl i32 %q, 2
  %s = sub i32 %r, %p
  %t = and i32 %s, %q
  %w = add i32 %t, %r
  %y = xor i32 %w, %s
  %to.at = getelementptr inbounds i32, ptr %a, i64 %i
  store i32 %y, ptr %to.at
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @gaps_are_not_written(
; CHECK: load <4 x i32>
; CHECK-NOT: store <
; CHECK: extractelement
define void @gaps_are_not_written(ptr %a, ptr %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %even = shl nsw i64 %i, 1
  %odd = add nsw i64 %even, 1
  %x.at = getelementptr inbounds i32, ptr %b, i64 %i
  %x = load i32, ptr %x.at
  %p = xor i32 %x, 9
  %q = add i32 %p, %x
  %r = shl i32 %q, 2
  %s = sub i32 %r, %p
  %t = and i32 %s, %q
  %w = add i32 %t, %r
  %y = xor i32 %w, %s
  %to.at = getelementptr inbounds i32, ptr %a, i64 %even
  store i32 %y, ptr %to.at
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

define void @reads_between_its_stores(ptr %a, ptr %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %even = shl nsw i64 %i, 1
  %odd = add nsw i64 %even, 1
  %x.at = getelementptr inbounds i32, ptr %b, i64 %i
  %x = load i32, ptr %x.at
  %low.at = getelementptr inbounds i32, ptr %a, i64 %even
  store i32 %x, ptr %low.at
  %y = load i32, ptr %low.at
  %u = add i32 %x, %y
  %v = sub i32 %x, %y
  %high.at = getelementptr inbounds i32, ptr %a, i64 %odd
  store i32 %v, ptr %high.at
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @mirrored(
; CHECK: <i32 3, i32 2, i32 1, i32 0>
define void @mirrored(ptr %a, ptr %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %j = sub nsw i64 %n, %i
  %x.at = getelementptr inbounds i32, ptr %b, i64 %j
  %x = load i32, ptr %x.at
  %y = add i32 %x, 1
  %to.at = getelementptr inbounds i32, ptr %a, i64 %i
  store i32 %y, ptr %to.at
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @differences(
; CHECK: <i32 3, i32 4, i32 5, i32 6>
define void @differences(ptr %a, ptr %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %before = phi i32 [ 7, %entry ], [ %x, %loop ]
  %x.at = getelementptr inbounds i32, ptr %b, i64 %i
  %x = load i32, ptr %x.at
  %step = sub i32 %x, %before
  %to.at = getelementptr inbounds i32, ptr %a, i64 %i
  store i32 %step, ptr %to.at
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @carried_value_is_used_first(
; CHECK: store <4 x i32>
define void @carried_value_is_used_first(ptr %a, ptr %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %before = phi i32 [ 7, %entry ], [ %x, %loop ]
  %to.at = getelementptr inbounds i32, ptr %a, i64 %i
  store i32 %before, ptr %to.at
  %x.at = getelementptr inbounds i32, ptr %b, i64 %i
  %x = load i32, ptr %x.at
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @chooses_by_a_branch(
; CHECK: select <4 x i1>
define void @chooses_by_a_branch(ptr %a, ptr %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %join ]
  %x.at = getelementptr inbounds i32, ptr %b, i64 %i
  %x = load i32, ptr %x.at
  %big = icmp sgt i32 %x, 500
  br i1 %big, label %then, label %join
then:
  %less = sub i32 %x, 500
  br label %join
join:
  %y = phi i32 [ %less, %then ], [ %x, %loop ]
  %to.at = getelementptr inbounds i32, ptr %a, i64 %i
  store i32 %y, ptr %to.at
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

define void @divides_in_a_branch(ptr %a, ptr %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %join ]
  %x.at = getelementptr inbounds i32, ptr %b, i64 %i
  %x = load i32, ptr %x.at
  %big = icmp sgt i32 %x, 500
  br i1 %big, label %then, label %join
then:
  %less = udiv i32 9000, %x
  br label %join
join:
  %y = phi i32 [ %less, %then ], [ %x, %loop ]
  %to.at = getelementptr inbounds i32, ptr %a, i64 %i
  store i32 %y, ptr %to.at
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @stores_again_in_a_branch(
; CHECK: select <4 x i1>
; CHECK: store <4 x i32>
define void @stores_again_in_a_branch(ptr %a, ptr %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %join ]
  %x.at = getelementptr inbounds i32, ptr %b, i64 %i
  %x = load i32, ptr %x.at
  %to.at = getelementptr inbounds i32, ptr %a, i64 %i
  store i32 %x, ptr %to.at
  %big = icmp sgt i32 %x, 500
  br i1 %big, label %then, label %join
then:
  store i32 500, ptr %to.at
  br label %join
join:
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

define void @stores_only_in_a_branch(ptr %a, ptr %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %join ]
  %x.at = getelementptr inbounds i32, ptr %b, i64 %i
  %x = load i32, ptr %x.at
  %big = icmp sgt i32 %x, 500
  br i1 %big, label %then, label %join
then:
  %to.at = getelementptr inbounds i32, ptr %a, i64 %i
  store i32 %x, ptr %to.at
  br label %join
join:
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @loads_in_bounds_in_a_branch(
; CHECK: load <4 x i32>
; CHECK: load <4 x i32>, ptr %{{.*}}, align 1
define void @loads_in_bounds_in_a_branch(ptr %a, ptr %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %join ]
  %x.at = getelementptr inbounds i32, ptr %b, i64 %i
  %x = load i32, ptr %x.at
  %big = icmp sgt i32 %x, 500
  br i1 %big, label %then, label %join
then:
  %z.at = getelementptr inbounds i32, ptr @data, i64 %i
  %z = load i32, ptr %z.at
  br label %join
join:
  %y = phi i32 [ %z, %then ], [ 0, %loop ]
  %to.at = getelementptr inbounds i32, ptr %b, i64 %i
  store i32 %y, ptr %to.at
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, 64
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

define void @loads_past_the_end_in_a_branch(ptr %a, ptr %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %join ]
  %x.at = getelementptr inbounds i32, ptr %b, i64 %i
  %x = load i32, ptr %x.at
  %big = icmp sgt i32 %x, 500
  br i1 %big, label %then, label %join
then:
  %z.at = getelementptr inbounds i32, ptr @data, i64 %i
  %z = load i32, ptr %z.at
  br label %join
join:
  %y = phi i32 [ %z, %then ], [ 0, %loop ]
  %to.at = getelementptr inbounds i32, ptr %b, i64 %i
  store i32 %y, ptr %to.at
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, 257
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @subscript_may_wrap(
; CHECK: store <4 x i32>
define void @subscript_may_wrap(ptr %a, ptr %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %low = trunc i64 %i to i8
  %start = trunc i64 %n to i8
  %narrow = add i8 %low, %start
  %j = zext i8 %narrow to i64
  %x = trunc i64 %i to i32
  %to.at = getelementptr inbounds i32, ptr %a, i64 %j
  store i32 %x, ptr %to.at
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @arrays_in_one_object(
; CHECK: store <4 x i32>
define void @arrays_in_one_object(ptr %a, ptr %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x.at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %x.at
  %y.at = getelementptr inbounds i32, ptr %a, i64 %n
  %y = load i32, ptr %y.at
  %u = add i32 %x, %y
  %v = sub i32 %x, %y
  %to.at = getelementptr inbounds i32, ptr %a, i64 %i
  store i32 %u, ptr %to.at
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @must_stop_before_it_wraps(
; CHECK: store <8 x i32>
define void @must_stop_before_it_wraps(ptr %a, ptr %b, i64 %n) mustprogress {
entry:
  %end = trunc i64 %n to i32
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %even = zext i32 %i to i64
  %odd = add nsw i64 %even, 1
  %x.at = getelementptr inbounds i32, ptr %b, i64 %even
  %x = load i32, ptr %x.at
  %y.at = getelementptr inbounds i32, ptr %b, i64 %odd
  %y = load i32, ptr %y.at
  %u = add i32 %x, %y
  %v = sub i32 %x, %y
  %low.at = getelementptr inbounds i32, ptr %a, i64 %even
  store i32 %u, ptr %low.at
  %high.at = getelementptr inbounds i32, ptr %a, i64 %odd
  store i32 %v, ptr %high.at
  %next = add i32 %i, 2
  %more = icmp ult i32 %next, %end
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

define void @may_go_round_for_ever(ptr %a, ptr %b, i64 %n) {
entry:
  %end = trunc i64 %n to i32
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %even = zext i32 %i to i64
  %odd = add nsw i64 %even, 1
  %x.at = getelementptr inbounds i32, ptr %b, i64 %even
  %x = load i32, ptr %x.at
  %y.at = getelementptr inbounds i32, ptr %b, i64 %odd
  %y = load i32, ptr %y.at
  %u = add i32 %x, %y
  %v = sub i32 %x, %y
  %low.at = getelementptr inbounds i32, ptr %a, i64 %even
  store i32 %u, ptr %low.at
  %high.at = getelementptr inbounds i32, ptr %a, i64 %odd
  store i32 %v, ptr %high.at
  %next = add i32 %i, 2
  %more = icmp ult i32 %next, %end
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
  call void @must_stop_before_it_wraps(ptr @data, ptr getelementptr (i32, ptr @data, i64 100), i64 37)
  call void @print_digest()
  call void @pairs(ptr @data, ptr getelementptr (i32, ptr @data, i64 100), i64 21)
  call void @pairs(ptr getelementptr (i32, ptr @data, i64 100), ptr getelementptr (i32, ptr @data, i64 100), i64 16)
  call void @pairs(ptr getelementptr (i32, ptr @data, i64 141), ptr getelementptr (i32, ptr @data, i64 140), i64 16)
  call void @print_digest()
  call void @last_gap_is_not_read(ptr @data, ptr getelementptr (i32, ptr @data, i64 215), i64 21)
  call void @gaps_are_not_written(ptr getelementptr (i32, ptr @data, i64 100), ptr @data, i64 19)
  call void @print_digest()
  call void @mirrored(ptr @data, ptr getelementptr (i32, ptr @data, i64 100), i64 30)
  call void @mirrored(ptr getelementptr (i32, ptr @data, i64 100), ptr getelementptr (i32, ptr @data, i64 100), i64 30)
  call void @print_digest()
  call void @differences(ptr @data, ptr getelementptr (i32, ptr @data, i64 100), i64 27)
  call void @differences(ptr getelementptr (i32, ptr @data, i64 101), ptr getelementptr (i32, ptr @data, i64 100), i64 16)
  call void @print_digest()
  call void @chooses_by_a_branch(ptr @data, ptr getelementptr (i32, ptr @data, i64 100), i64 27)
  call void @stores_again_in_a_branch(ptr getelementptr (i32, ptr @data, i64 50), ptr getelementptr (i32, ptr @data, i64 100), i64 27)
  call void @loads_in_bounds_in_a_branch(ptr @data, ptr getelementptr (i32, ptr @data, i64 100), i64 0)
  call void @print_digest()
  call void @subscript_may_wrap(ptr @data, ptr @data, i64 40)
  call void @print_digest()
  call void @subscript_may_wrap(ptr @data, ptr @data, i64 200)
  call void @print_digest()
  call void @arrays_in_one_object(ptr @data, ptr @data, i64 30)
  call void @print_digest()
  ret i32 0
}
