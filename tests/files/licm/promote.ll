; A location at an invariant address becomes a variable.
; pass: licm
; unchanged: @other_store_may_hit_it @may_not_be_readable
target datalayout = "e-i64:64-n8:16:32:64"
declare void @may_throw() memory(none) willreturn

; CHECK-LABEL: @store_sinks(
; CHECK: load i32
; CHECK: loop:
; CHECK-NOT: {{load|store}}
; CHECK: exit:
; CHECK-NEXT: store i32 %new
define void @store_sinks(ptr %a, ptr %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %old = load i32, ptr %a
  %new = add i32 %old, 3
  store i32 %new, ptr %a
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @conditional_store_stays(
; CHECK: loop:
; CHECK-NOT: load
; CHECK: store i32 %new
; CHECK: exit:
; CHECK-NEXT: ret
define void @conditional_store_stays(ptr align 4 dereferenceable(4) %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %join ]
  %odd = trunc i64 %i to i1
  br i1 %odd, label %then, label %join
then:
  %old = load i32, ptr %a
  %new = add i32 %old, 3
  store i32 %new, ptr %a
  br label %join
join:
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @exception_would_reveal_it(
; CHECK: loop:
; CHECK-NOT: load
; CHECK: store i32 %new
; CHECK: exit:
define void @exception_would_reveal_it(ptr %a, ptr %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %old = load i32, ptr %a
  %new = add i32 %old, 3
  store i32 %new, ptr %a
  call void @may_throw()
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

define void @other_store_may_hit_it(ptr %a, ptr %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %old = load i32, ptr %a
  %new = add i32 %old, 3
  store i32 %new, ptr %a
  %to = getelementptr inbounds i32, ptr %b, i64 %i
  store i32 0, ptr %to, align 4
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

define void @may_not_be_readable(ptr %a, ptr %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %join ]
  %odd = trunc i64 %i to i1
  br i1 %odd, label %then, label %join
then:
  %old = load i32, ptr %a
  %new = add i32 %old, 3
  store i32 %new, ptr %a
  br label %join
join:
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @starts_from_the_store_before(
; CHECK-NOT: load
; CHECK: phi i32 [ 5, %entry ]
define void @starts_from_the_store_before(ptr %a) {
entry:
  store i32 5, ptr %a
  br label %loop
loop:
  %old = load i32, ptr %a
  %new = add i32 %old, 1
  store i32 %new, ptr %a
  %more = icmp ult i32 %new, 9
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
