; A term that no iteration waits for is added off the loop's cycle, through an address or a shift.
; pass: reassociate
; unchanged: @may_wrap @both_late @no_cycle @shifts_in_zeros @sum_used_again
target triple = "x86_64-unknown-linux-gnu"

@table = constant [8 x i32] [i32 2, i32 4, i32 0, i32 6, i32 6, i32 2, i32 4, i32 0]

; CHECK-LABEL: @automaton(
; CHECK: sext i32 %class to i64
; CHECK-NEXT: getelementptr [4 x i8], ptr @table
; CHECK-NEXT: sext i32 %state to i64
define i32 @automaton(i32 %text) {
entry:
  br label %loop
loop:
  %rest = phi i32 [ %text, %entry ], [ %shifted, %loop ]
  %state = phi i32 [ 0, %entry ], [ %next, %loop ]
  %class = and i32 %rest, 1
  %sum = add nsw i32 %state, %class
  %index = sext i32 %sum to i64
  %at = getelementptr inbounds i32, ptr @table, i64 %index
  %next = load i32, ptr %at
  %shifted = lshr i32 %rest, 1
  %more = icmp ne i32 %shifted, 0
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %next
}

; CHECK-LABEL: @rows(
; CHECK: getelementptr [4 x i8], ptr @table, i64 %class
; CHECK-NEXT: getelementptr [8 x i8], ptr %{{[0-9]+}}, i64 %state
define i64 @rows(i64 %text) {
entry:
  br label %loop
loop:
  %rest = phi i64 [ %text, %entry ], [ %shifted, %loop ]
  %state = phi i64 [ 0, %entry ], [ %next, %loop ]
  %class = and i64 %rest, 1
  %at = getelementptr inbounds [2 x i32], ptr @table, i64 %state, i64 %class
  %twice = load i32, ptr %at
  %wide = zext i32 %twice to i64
  %next = lshr i64 %wide, 1
  %shifted = lshr i64 %rest, 1
  %more = icmp ne i64 %shifted, 0
  br i1 %more, label %loop, label %exit
exit:
  ret i64 %next
}

define i32 @may_wrap(i32 %text) {
entry:
  br label %loop
loop:
  %rest = phi i32 [ %text, %entry ], [ %shifted, %loop ]
  %state = phi i32 [ 0, %entry ], [ %next, %loop ]
  %class = and i32 %rest, 1
  %sum = add nsw i32 %state, %class
  %index = zext i32 %sum to i64
  %at = getelementptr inbounds i32, ptr @table, i64 %index
  %next = load i32, ptr %at
  %shifted = lshr i32 %rest, 1
  %more = icmp ne i32 %shifted, 0
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %next
}

define i32 @both_late(i32 %text) {
entry:
  br label %loop
loop:
  %rest = phi i32 [ %text, %entry ], [ %shifted, %loop ]
  %state = phi i32 [ 0, %entry ], [ %next, %loop ]
  %class = lshr i32 %state, 2
  %sum = add nsw i32 %state, %class
  %index = sext i32 %sum to i64
  %at = getelementptr inbounds i32, ptr @table, i64 %index
  %next = load i32, ptr %at
  %shifted = lshr i32 %rest, 1
  %more = icmp ne i32 %shifted, 0
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %next
}

define i32 @no_cycle(i64 %text) {
entry:
  br label %loop
loop:
  %rest = phi i64 [ %text, %entry ], [ %shifted, %loop ]
  %row = and i64 %rest, 6
  %class = and i64 %rest, 1
  %index = add i64 %row, %class
  %at = getelementptr inbounds i32, ptr @table, i64 %index
  %found = load i32, ptr %at
  %shifted = lshr i64 %rest, 1
  %more = icmp ne i64 %shifted, 0
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %found
}

; CHECK-LABEL: @filter(
; CHECK: shl i16 %{{[0-9]+}}, 8
; CHECK-NEXT: add i16 %rest,
; CHECK-NEXT: add i16 %{{[0-9]+}}, %earlier
; CHECK-NEXT: lshr
define i8 @filter(i16 %text, i8 %x) {
entry:
  br label %loop
loop:
  %rest = phi i16 [ %text, %entry ], [ %shifted, %loop ]
  %y = phi i8 [ 0, %entry ], [ %next, %loop ]
  %earlier = sext i8 %y to i16
  %sum = add i16 %earlier, %rest
  %high = ashr i16 %sum, 8
  %narrow = trunc i16 %high to i8
  %next = add i8 %narrow, %x
  %shifted = lshr i16 %rest, 1
  %more = icmp ne i16 %shifted, 0
  br i1 %more, label %loop, label %exit
exit:
  ret i8 %next
}

define i8 @shifts_in_zeros(i16 %text, i8 %x) {
entry:
  br label %loop
loop:
  %rest = phi i16 [ %text, %entry ], [ %shifted, %loop ]
  %y = phi i8 [ 0, %entry ], [ %next, %loop ]
  %earlier = sext i8 %y to i16
  %sum = add i16 %earlier, %rest
  %high = lshr i16 %sum, 9
  %narrow = trunc i16 %high to i8
  %next = add i8 %narrow, %x
  %shifted = lshr i16 %rest, 1
  %more = icmp ne i16 %shifted, 0
  br i1 %more, label %loop, label %exit
exit:
  ret i8 %next
}

define i16 @sum_used_again(i16 %text, i8 %x) {
entry:
  br label %loop
loop:
  %rest = phi i16 [ %text, %entry ], [ %shifted, %loop ]
  %y = phi i8 [ 0, %entry ], [ %next, %loop ]
  %earlier = sext i8 %y to i16
  %sum = add i16 %earlier, %rest
  %high = ashr i16 %sum, 8
  %narrow = trunc i16 %high to i8
  %next = add i8 %narrow, %x
  %shifted = lshr i16 %rest, 1
  %more = icmp ne i16 %shifted, 0
  br i1 %more, label %loop, label %exit
exit:
  ret i16 %sum
}
