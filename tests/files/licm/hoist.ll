; Invariants rise to the preheader if they cannot fault, or would have run anyway.
; pass: licm
; unchanged: @store_may_change_it @guarded_load @division_after_a_call_that_may_exit
target datalayout = "e-i64:64-n8:16:32:64"
declare void @may_exit() memory(none)

; CHECK-LABEL: @load_and_arithmetic(
; CHECK: load i32
; CHECK-NEXT: sdiv
; CHECK-NEXT: br label %loop
define void @load_and_arithmetic(ptr noalias %a, ptr %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x = load i32, ptr %b
  %y = sdiv i32 9, %x
  %to = getelementptr inbounds i32, ptr %a, i64 %i
  store i32 %y, ptr %to, align 4
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @speculated_load_loses_its_promise(
; CHECK: load i32
; CHECK-NOT: noundef
; CHECK: loop:
define void @speculated_load_loses_its_promise(ptr noalias %a, ptr align 4 dereferenceable(4) %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %join ]
  %odd = trunc i64 %i to i1
  br i1 %odd, label %then, label %join
then:
  %x = load i32, ptr %b, !noundef !{}
  %to = getelementptr inbounds i32, ptr %a, i64 %i
  store i32 %x, ptr %to, align 4
  br label %join
join:
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

define void @store_may_change_it(ptr %a, ptr %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x = load i32, ptr %b
  %y = add i32 %x, 1
  %to = getelementptr inbounds i32, ptr %a, i64 %i
  store i32 %y, ptr %to, align 4
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

define void @guarded_load(ptr noalias %a, ptr %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %join ]
  %odd = trunc i64 %i to i1
  br i1 %odd, label %then, label %join
then:
  %x = load i32, ptr %b
  %to = getelementptr inbounds i32, ptr %a, i64 %i
  store i32 %x, ptr %to, align 4
  br label %join
join:
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

define i64 @division_after_a_call_that_may_exit(ptr %a, ptr %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  call void @may_exit()
  %q = udiv i64 9, %n
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i64 %q
}
