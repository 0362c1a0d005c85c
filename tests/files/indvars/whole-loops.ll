; Loops that a formula or a library call can stand for.
; pass: indvars
; unchanged: @may_never_end @bytes_differ @arrays_may_overlap @memset
target datalayout = "e-i64:64-n8:16:32:64"

; CHECK-LABEL: @only_counts(
; CHECK: @llvm.smax.i64
; CHECK-NOT: loop:
; CHECK: ret i64
define i64 @only_counts(ptr %a, ptr %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %triple = mul i64 %i, 3
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i64 %triple
}

define void @may_never_end(ptr %a, ptr %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %next = add i64 %i, 2
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @fills(
; CHECK: @llvm.memset{{.*}}%a, i8 -1
; CHECK-NOT: loop:
; CHECK: ret void
define void @fills(ptr %a, ptr %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %to = getelementptr inbounds i32, ptr %a, i64 %i
  store i32 -1, ptr %to, align 4
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @copies_downwards(
; CHECK: @llvm.memcpy
; CHECK-NOT: loop:
; CHECK: ret void
define void @copies_downwards(ptr noalias %a, ptr %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ %n, %entry ], [ %next, %loop ]
  %x.at = getelementptr inbounds i32, ptr %b, i64 %i
  %x = load i32, ptr %x.at, align 4
  %to = getelementptr inbounds i32, ptr %a, i64 %i
  store i32 %x, ptr %to, align 4
  %next = add nsw i64 %i, -1
  %more = icmp sgt i64 %next, 0
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

define void @bytes_differ(ptr %a, ptr %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %to = getelementptr inbounds i32, ptr %a, i64 %i
  store i32 1, ptr %to, align 4
  %next = add nuw nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

define void @arrays_may_overlap(ptr %a, ptr %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x.at = getelementptr inbounds i32, ptr %b, i64 %i
  %x = load i32, ptr %x.at, align 4
  %to = getelementptr inbounds i32, ptr %a, i64 %i
  store i32 %x, ptr %to, align 4
  %next = add nuw nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

define void @memset(ptr %a, ptr %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %to = getelementptr inbounds i32, ptr %a, i64 %i
  store i32 0, ptr %to, align 4
  %next = add nuw nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @result_keeps_its_object(
; CHECK: getelementptr i8, ptr %p
; CHECK-NOT: loop:
define ptr @result_keeps_its_object(ptr %p, ptr %end) {
entry:
  br label %loop
loop:
  %at = phi ptr [ %p, %entry ], [ %next, %loop ]
  %next = getelementptr i8, ptr %at, i64 1
  %more = icmp ne ptr %next, %end
  br i1 %more, label %loop, label %exit
exit:
  ret ptr %next
}
