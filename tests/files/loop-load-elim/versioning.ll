; Where another store may overlap, a check chooses between two versions.
; pass: loop-load-elim
; unchanged: @optimised_for_size @two_checks_for_one_load @convergent_call @scattered_store
target datalayout = "e-i64:64-n8:16:32:64"
declare void @together() convergent nounwind willreturn memory(none)

; CHECK-LABEL: @same_stride_needs_one_comparison(
; CHECK: icmp uge
; CHECK-NOT: icmp
; CHECK: freeze
; CHECK: %carried = phi
; CHECK: exit:
; CHECK-NEXT: phi i32
define i32 @same_stride_needs_one_comparison(ptr %a, ptr %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x.at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %x.at, align 4
  %y = mul i32 %x, 3
  %to.i = add nsw i64 %i, 1
  %to = getelementptr inbounds i32, ptr %a, i64 %to.i
  store i32 %y, ptr %to, align 4
  %other = getelementptr inbounds i32, ptr %b, i64 %i
  store i32 %x, ptr %other, align 4
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %x
}

; CHECK-LABEL: @other_stride_needs_the_trip_count(
; CHECK: @llvm.smax.i64
; CHECK: freeze
; CHECK: %carried = phi
define void @other_stride_needs_the_trip_count(ptr %a, ptr %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x.at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %x.at, align 4
  %y = mul i32 %x, 3
  %to.i = add nsw i64 %i, 1
  %to = getelementptr inbounds i32, ptr %a, i64 %to.i
  store i32 %y, ptr %to, align 4
  %other = getelementptr inbounds i8, ptr %b, i64 %i
  store i8 1, ptr %other, align 1
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @apart_by_attribute(
; CHECK-NOT: freeze
; CHECK: loop:
; CHECK-NOT: load
; CHECK: exit:
define void @apart_by_attribute(ptr noalias %a, ptr %b, i64 %n) optsize {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x.at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %x.at, align 4
  %y = mul i32 %x, 3
  %to.i = add nsw i64 %i, 1
  %to = getelementptr inbounds i32, ptr %a, i64 %to.i
  store i32 %y, ptr %to, align 4
  %other = getelementptr inbounds i32, ptr %b, i64 %i
  store i32 %x, ptr %other, align 4
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

define void @optimised_for_size(ptr %a, ptr %b, i64 %n) optsize {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x.at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %x.at, align 4
  %y = mul i32 %x, 3
  %to.i = add nsw i64 %i, 1
  %to = getelementptr inbounds i32, ptr %a, i64 %to.i
  store i32 %y, ptr %to, align 4
  %other = getelementptr inbounds i32, ptr %b, i64 %i
  store i32 %x, ptr %other, align 4
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

define void @two_checks_for_one_load(ptr %a, ptr %b, ptr %c, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x.at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %x.at, align 4
  %y = mul i32 %x, 3
  %to.i = add nsw i64 %i, 1
  %to = getelementptr inbounds i32, ptr %a, i64 %to.i
  store i32 %y, ptr %to, align 4
  %other = getelementptr inbounds i32, ptr %b, i64 %i
  store i32 %x, ptr %other, align 4
  %third = getelementptr inbounds i32, ptr %c, i64 %i
  store i32 0, ptr %third, align 4
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

define void @convergent_call(ptr %a, ptr %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x.at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %x.at, align 4
  %y = mul i32 %x, 3
  %to.i = add nsw i64 %i, 1
  %to = getelementptr inbounds i32, ptr %a, i64 %to.i
  store i32 %y, ptr %to, align 4
  %other = getelementptr inbounds i32, ptr %b, i64 %i
  store i32 %x, ptr %other, align 4
  call void @together()
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

define void @scattered_store(ptr %a, ptr %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x.at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %x.at, align 4
  %y = mul i32 %x, 3
  %to.i = add nsw i64 %i, 1
  %to = getelementptr inbounds i32, ptr %a, i64 %to.i
  store i32 %y, ptr %to, align 4
  %other = getelementptr i32, ptr %b, i32 %x
  store i32 0, ptr %other
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
