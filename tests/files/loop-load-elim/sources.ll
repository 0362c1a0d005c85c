; Which access a load takes its value from.
; pass: loop-load-elim
; unchanged: @too_far_to_carry @store_lies_behind @volatile_load @overwritten_in_part @call_may_write @call_may_exit_first @second_start_may_lie_outside
target datalayout = "e-i64:64-n8:16:32:64"
declare void @unknown()
declare void @may_exit() memory(none)

; CHECK-LABEL: @later_store_wins(
; CHECK: %carried = phi i32 [ %start, %entry ], [ %y, %loop ]
define void @later_store_wins(ptr %a, ptr %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x.at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %x.at, align 4
  %to.i = add nsw i64 %i, 1
  %to = getelementptr inbounds i32, ptr %a, i64 %to.i
  store i32 7, ptr %to, align 4
  %y = mul i32 %x, 3
  store i32 %y, ptr %to
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @store_before_load(
; CHECK: %start = load i32, ptr %a, align 1
; CHECK: ret i32 %carried
define i32 @store_before_load(ptr %a, ptr %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %v = trunc i64 %i to i32
  %to.i = add nsw i64 %i, 1
  %to = getelementptr inbounds i32, ptr %a, i64 %to.i
  store i32 %v, ptr %to, align 4
  %x.at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %x.at, align 1
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %x
}

; CHECK-LABEL: @bytes_three_apart(
; CHECK-COUNT-3: load i8
; CHECK: loop:
; CHECK-NOT: load
; CHECK: exit:
define void @bytes_three_apart(ptr %a, ptr %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x.at = getelementptr inbounds i8, ptr %a, i64 %i
  %x = load i8, ptr %x.at, align 1
  %y = mul i8 %x, 3
  %to.i = add nsw i64 %i, 3
  %to = getelementptr inbounds i8, ptr %a, i64 %to.i
  store i8 %y, ptr %to, align 1
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @float_read_as_integer(
; CHECK: bitcast float %carried to i32
define void @float_read_as_integer(ptr %a, ptr %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x.at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %x.at, align 4
  %y = sitofp i32 %x to float
  %to.i = add nsw i64 %i, 1
  %to = getelementptr inbounds float, ptr %a, i64 %to.i
  store float %y, ptr %to, align 4
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

define void @too_far_to_carry(ptr %a, ptr %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x.at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %x.at, align 4
  %y = mul i32 %x, 3
  %to.i = add nsw i64 %i, 9
  %to = getelementptr inbounds i32, ptr %a, i64 %to.i
  store i32 %y, ptr %to, align 4
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

define void @store_lies_behind(ptr %a, ptr %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x.at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %x.at, align 4
  %y = mul i32 %x, 3
  %to.i = add nsw i64 %i, -1
  %to = getelementptr inbounds i32, ptr %a, i64 %to.i
  store i32 %y, ptr %to, align 4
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
  %x.at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load volatile i32, ptr %x.at, align 4
  %y = mul i32 %x, 3
  %to.i = add nsw i64 %i, 1
  %to = getelementptr inbounds i32, ptr %a, i64 %to.i
  store i32 %y, ptr %to, align 4
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

define void @overwritten_in_part(ptr %a, ptr %b, i64 %n) {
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
  store i8 0, ptr %to
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

define void @call_may_write(ptr %a, ptr %b, i64 %n) {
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
  call void @unknown()
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

define void @call_may_exit_first(ptr %a, ptr %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  call void @may_exit()
  %x.at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %x.at, align 4
  %y = mul i32 %x, 3
  %to.i = add nsw i64 %i, 1
  %to = getelementptr inbounds i32, ptr %a, i64 %to.i
  store i32 %y, ptr %to, align 4
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @readable_though_call_may_exit(
; CHECK: loop:
; CHECK-NOT: load
; CHECK: exit:
define void @readable_though_call_may_exit(ptr align 4 dereferenceable(4) %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  call void @may_exit()
  %x.at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %x.at, align 4
  %y = mul i32 %x, 3
  %to.i = add nsw i64 %i, 1
  %to = getelementptr inbounds i32, ptr %a, i64 %to.i
  store i32 %y, ptr %to, align 4
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

define void @second_start_may_lie_outside(ptr %a, ptr %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x.at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %x.at, align 4
  call void @may_exit()
  %to.i = add nsw i64 %i, 2
  %to = getelementptr inbounds i32, ptr %a, i64 %to.i
  store i32 %x, ptr %to, align 4
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
