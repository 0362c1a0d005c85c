; Loops over arrays get a vector loop in front of them, and give what they gave.
; pass: loop-vectorize
; target: x86-64
; unchanged: @reads_what_it_wrote @running_total @total_before_the_last @mixed_operations @ordered_float_sum @every_ninth_element
; unchanged: @volatile_load @division @too_short @optimised_for_size @without_vector_registers @forbidden
; expect: 892
; expect: 2142
; expect: 38480
; expect: 45275
; expect: -32232
; expect: 5
; expect: 1005
target datalayout = "e-i64:64-n8:16:32:64"
@data = global [128 x i32] zeroinitializer
@format = constant [4 x i8] c"%d\0A\00"
declare i32 @printf(ptr, ...)
!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.vectorize.width", i32 1}

; CHECK-LABEL: @apart_by_attribute(
; CHECK-NOT: ptrtoint
; CHECK-COUNT-2: store <4 x i32>
define void @apart_by_attribute(ptr noalias %a, ptr %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x.at = getelementptr inbounds i32, ptr %b, i64 %i
  %x = load i32, ptr %x.at
  %y = add i32 %x, 7
  %to.at = getelementptr inbounds i32, ptr %a, i64 %i
  store i32 %y, ptr %to.at
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @apart_by_a_check(
; CHECK: ptrtoint
; CHECK: store <4 x i32>
; CHECK: store i32
define void @apart_by_a_check(ptr %a, ptr %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x.at = getelementptr inbounds i32, ptr %b, i64 %i
  %x = load i32, ptr %x.at
  %y = add i32 %x, 7
  %to.at = getelementptr inbounds i32, ptr %a, i64 %i
  store i32 %y, ptr %to.at
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @downwards(
; CHECK: @llvm.usub.sat.v8i16
define void @downwards(ptr %a, ptr %b, i64 %n) {
entry:
  br label %loop
loop:
  %left = phi i64 [ %n, %entry ], [ %i, %loop ]
  %i = add nsw i64 %left, -1
  %x.at = getelementptr inbounds i16, ptr %a, i64 %i
  %x = load i16, ptr %x.at
  %y = call i16 @llvm.usub.sat.i16(i16 %x, i16 900)
  %to.at = getelementptr inbounds i16, ptr %a, i64 %i
  store i16 %y, ptr %to.at
  %more = icmp sgt i64 %i, 0
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @counter_as_a_value(
; CHECK: <i32 3, i32 2, i32 1, i32 0>
; CHECK: store <4 x i32>
define void @counter_as_a_value(ptr %a, ptr %b, i64 %n) {
entry:
  br label %loop
loop:
  %left = phi i64 [ %n, %entry ], [ %i, %loop ]
  %i = add nsw i64 %left, -1
  %y = trunc i64 %left to i32
  %z = sub i32 0, %y
  %to.at = getelementptr inbounds i32, ptr %a, i64 %i
  store i32 %z, ptr %to.at
  %more = icmp sgt i64 %i, 0
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @sum(
; CHECK: add <4 x i32>
; CHECK: shufflevector
define i32 @sum(ptr %a, ptr %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %s = phi i32 [ 5, %entry ], [ %t, %loop ]
  %x.at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %x.at
  %t = add nsw i32 %s, %x
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %t
}

; CHECK-LABEL: @guarded_sum(
; CHECK: select <4 x i1>
define i32 @guarded_sum(ptr %a, ptr %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %s = phi i32 [ 5, %entry ], [ %t, %loop ]
  %x.at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %x.at
  %big = icmp sgt i32 %x, 500
  %u = sub i32 %s, %x
  %t = select i1 %big, i32 %u, i32 %s
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %t
}

; CHECK-LABEL: @greatest(
; CHECK: @llvm.smax.v4i32
define i32 @greatest(ptr %a, ptr %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %s = phi i32 [ 5, %entry ], [ %t, %loop ]
  %x.at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %x.at
  %t = call i32 @llvm.smax.i32(i32 %s, i32 %x)
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %t
}

; CHECK-LABEL: @last_value(
; CHECK: extractelement <4 x i32> {{.*}}, i64 3
define i32 @last_value(ptr %a, ptr %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x.at = getelementptr inbounds i32, ptr %b, i64 %i
  %x = load i32, ptr %x.at
  %y = add i32 %x, 7
  %to.at = getelementptr inbounds i32, ptr %a, i64 %i
  store i32 %y, ptr %to.at
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %y
}

; CHECK-LABEL: @one_load_for_all_lanes(
; CHECK: load i32
; CHECK: shufflevector
; CHECK: store <4 x i32>
define void @one_load_for_all_lanes(ptr %a, ptr %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %k = load i32, ptr %b
  %x.at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %x.at
  %y = xor i32 %x, %k
  %to.at = getelementptr inbounds i32, ptr %a, i64 %i
  store i32 %y, ptr %to.at
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @reads_ahead(
; CHECK: store <4 x i32>
define void @reads_ahead(ptr %a, ptr %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %j = add nsw i64 %i, 1
  %x.at = getelementptr inbounds i32, ptr %a, i64 %j
  %x = load i32, ptr %x.at
  %y = add i32 %x, 7
  %to.at = getelementptr inbounds i32, ptr %a, i64 %i
  store i32 %y, ptr %to.at
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

define void @reads_what_it_wrote(ptr %a, ptr %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x.at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %x.at
  %y = add i32 %x, 7
  %j = add nsw i64 %i, 1
  %to.at = getelementptr inbounds i32, ptr %a, i64 %j
  store i32 %y, ptr %to.at
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

define void @running_total(ptr %a, ptr %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %s = phi i32 [ 5, %entry ], [ %t, %loop ]
  %x.at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %x.at
  %t = add i32 %s, %x
  %to.at = getelementptr inbounds i32, ptr %a, i64 %i
  store i32 %t, ptr %to.at
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

define i32 @total_before_the_last(ptr %a, ptr %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %s = phi i32 [ 5, %entry ], [ %t, %loop ]
  %x.at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %x.at
  %t = add i32 %s, %x
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %s
}

define i32 @mixed_operations(ptr %a, ptr %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %s = phi i32 [ 5, %entry ], [ %t, %loop ]
  %x.at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %x.at
  %u = add i32 %s, %x
  %t = xor i32 %u, %x
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %t
}

define float @ordered_float_sum(ptr %a, ptr %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %s = phi float [ 0.0, %entry ], [ %t, %loop ]
  %x.at = getelementptr inbounds float, ptr %a, i64 %i
  %x = load float, ptr %x.at
  %t = fadd float %s, %x
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret float %t
}

define void @every_ninth_element(ptr %a, ptr %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %j = mul nsw i64 %i, 9
  %x.at = getelementptr inbounds i32, ptr %b, i64 %j
  %x = load i32, ptr %x.at
  %to.at = getelementptr inbounds i32, ptr %a, i64 %i
  store i32 %x, ptr %to.at
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

define void @volatile_load(ptr %a, ptr %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x.at = getelementptr inbounds i32, ptr %b, i64 %i
  %x = load volatile i32, ptr %x.at
  %to.at = getelementptr inbounds i32, ptr %a, i64 %i
  store i32 %x, ptr %to.at
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

define void @division(ptr %a, ptr %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x.at = getelementptr inbounds i32, ptr %b, i64 %i
  %x = load i32, ptr %x.at
  %y = udiv i32 7, %x
  %to.at = getelementptr inbounds i32, ptr %a, i64 %i
  store i32 %y, ptr %to.at
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

define void @too_short(ptr %a, ptr %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x.at = getelementptr inbounds i32, ptr %b, i64 %i
  %x = load i32, ptr %x.at
  %y = add i32 %x, 7
  %to.at = getelementptr inbounds i32, ptr %a, i64 %i
  store i32 %y, ptr %to.at
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, 3
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

define void @optimised_for_size(ptr %a, ptr %b, i64 %n) optsize {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x.at = getelementptr inbounds i32, ptr %b, i64 %i
  %x = load i32, ptr %x.at
  %y = add i32 %x, 7
  %to.at = getelementptr inbounds i32, ptr %a, i64 %i
  store i32 %y, ptr %to.at
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

define void @without_vector_registers(ptr %a, ptr %b, i64 %n) "target-features"="-sse2" {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x.at = getelementptr inbounds i32, ptr %b, i64 %i
  %x = load i32, ptr %x.at
  %y = add i32 %x, 7
  %to.at = getelementptr inbounds i32, ptr %a, i64 %i
  store i32 %y, ptr %to.at
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

define void @forbidden(ptr %a, ptr %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x.at = getelementptr inbounds i32, ptr %b, i64 %i
  %x = load i32, ptr %x.at
  %y = add i32 %x, 7
  %to.at = getelementptr inbounds i32, ptr %a, i64 %i
  store i32 %y, ptr %to.at
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %exit, !llvm.loop !0
exit:
  ret void
}

define i32 @main() {
entry:
  br label %fill
fill:
  %i = phi i64 [ 0, %entry ], [ %next, %fill ]
  %product = mul i64 %i, 37
  %wide = urem i64 %product, 1000
  %value = trunc i64 %wide to i32
  %at = getelementptr i32, ptr @data, i64 %i
  store i32 %value, ptr %at
  %next = add i64 %i, 1
  %more = icmp ne i64 %next, 128
  br i1 %more, label %fill, label %run
run:
  call void @apart_by_a_check(ptr getelementptr (i32, ptr @data, i64 64), ptr @data, i64 21)
  call void @apart_by_a_check(ptr getelementptr (i32, ptr @data, i64 3), ptr @data, i64 24)
  %r3 = call i32 @last_value(ptr getelementptr (i32, ptr @data, i64 30), ptr getelementptr (i32, ptr @data, i64 90), i64 16)
  call i32 (ptr, ...) @printf(ptr @format, i32 %r3)
  call void @reads_ahead(ptr getelementptr (i32, ptr @data, i64 50), ptr null, i64 19)
  call void @counter_as_a_value(ptr getelementptr (i32, ptr @data, i64 100), ptr null, i64 11)
  call void @one_load_for_all_lanes(ptr @data, ptr getelementptr (i32, ptr @data, i64 5), i64 17)
  call void @one_load_for_all_lanes(ptr @data, ptr getelementptr (i32, ptr @data, i64 127), i64 17)
  call void @downwards(ptr getelementptr (i32, ptr @data, i64 70), ptr null, i64 38)
  %r9 = call i32 @sum(ptr @data, ptr null, i64 3)
  call i32 (ptr, ...) @printf(ptr @format, i32 %r9)
  %r10 = call i32 @sum(ptr @data, ptr null, i64 104)
  call i32 (ptr, ...) @printf(ptr @format, i32 %r10)
  %r11 = call i32 @sum(ptr @data, ptr null, i64 128)
  call i32 (ptr, ...) @printf(ptr @format, i32 %r11)
  %r12 = call i32 @guarded_sum(ptr @data, ptr null, i64 125)
  call i32 (ptr, ...) @printf(ptr @format, i32 %r12)
  %r13 = call i32 @greatest(ptr getelementptr (i32, ptr @data, i64 100), ptr null, i64 9)
  call i32 (ptr, ...) @printf(ptr @format, i32 %r13)
  %r14 = call i32 @greatest(ptr @data, ptr null, i64 99)
  call i32 (ptr, ...) @printf(ptr @format, i32 %r14)
  ret i32 0
}
