; pass: strength-reduce
; target: x86-64
; unchanged: @mode_does_it @index_may_wrap @not_in_every_iteration @beside_a_call @index_is_loaded
declare void @use(i64)

; CHECK-LABEL: @column(
; CHECK: loop:
; CHECK: phi ptr
; CHECK-NOT: mul
; CHECK: ret i64
define i64 @column(ptr %a, i64 %n, i64 %width, i64 %j) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i64 [ 0, %entry ], [ %added, %loop ]
  %row = mul nsw i64 %i, %width
  %at = add nsw i64 %row, %j
  %address = getelementptr inbounds i64, ptr %a, i64 %at
  %x = load i64, ptr %address
  %added = add i64 %sum, %x
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i64 %added
}

; The fields of a record share one pointer, which starts where the counter does.
; CHECK-LABEL: @fields(
; CHECK: loop:
; CHECK: phi ptr
; CHECK-NOT: phi ptr
; CHECK: i64 -16
; CHECK: i64 -24
; CHECK: ret void
define void @fields(ptr %records, i32 %last) {
entry:
  br label %loop
loop:
  %i = phi i32 [ %last, %entry ], [ %next, %loop ]
  %wide = sext i32 %i to i64
  %record = getelementptr inbounds [24 x i8], ptr %records, i64 %wide
  %third = getelementptr inbounds i8, ptr %record, i64 16
  %x = load i64, ptr %third
  store i64 %x, ptr %record
  %next = add nsw i32 %i, -1
  %more = icmp sgt i32 %i, 0
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

define void @mode_does_it(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %address = getelementptr inbounds i64, ptr %a, i64 %i
  store i64 %i, ptr %address
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

define void @index_may_wrap(ptr %a, i8 %first, i8 %end) {
entry:
  br label %loop
loop:
  %i = phi i8 [ %first, %entry ], [ %next, %loop ]
  %wide = zext i8 %i to i64
  %address = getelementptr [3 x i8], ptr %a, i64 %wide
  store i8 %i, ptr %address
  %next = add i8 %i, 1
  %more = icmp ne i8 %next, %end
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

define void @not_in_every_iteration(ptr %a, i64 %n, i64 %chosen) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %is_chosen = icmp eq i64 %i, %chosen
  br i1 %is_chosen, label %write, label %latch
write:
  %address = getelementptr inbounds [24 x i8], ptr %a, i64 %i
  store i64 %i, ptr %address
  br label %latch
latch:
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

define void @beside_a_call(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %address = getelementptr inbounds [24 x i8], ptr %a, i64 %i
  %x = load i64, ptr %address
  call void @use(i64 %x)
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

define void @index_is_loaded(ptr %a, ptr %indices, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %source = getelementptr inbounds i64, ptr %indices, i64 %i
  %index = load i64, ptr %source
  %address = getelementptr inbounds [24 x i8], ptr %a, i64 %index
  store i64 %i, ptr %address
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
