; A loop that only walks the bits of a number becomes a count of zeros or ones.
; pass: indvars
; unchanged: @may_find_no_bit @sees_what_is_left @bound_is_no_power_of_two

; CHECK-LABEL: @clears_lowest(
; CHECK: @llvm.ctpop.i64
; CHECK-NOT: phi
; CHECK: ret
define i32 @clears_lowest(i64 %x) {
entry:
  br label %loop
loop:
  %v = phi i64 [ %x, %entry ], [ %next, %loop ]
  %n = phi i32 [ 0, %entry ], [ %count, %loop ]
  %below = add i64 %v, -1
  %next = and i64 %v, %below
  %count = add i32 %n, 1
  %more = icmp ne i64 %next, 0
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %count
}

; CHECK-LABEL: @sums_bits(
; CHECK: @llvm.ctpop.i8
; CHECK-NOT: phi
; CHECK: ret
define i32 @sums_bits(i8 %x) {
entry:
  br label %loop
loop:
  %v = phi i8 [ %x, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 3, %entry ], [ %total, %loop ]
  %low = and i8 %v, 1
  %wide = zext i8 %low to i32
  %total = add i32 %sum, %wide
  %next = lshr i8 %v, 1
  %done = icmp eq i8 %next, 0
  br i1 %done, label %exit, label %loop
exit:
  ret i32 %total
}

; CHECK-LABEL: @length_in_groups(
; CHECK: @llvm.ctlz.i64
; CHECK-NOT: phi
; CHECK: ret
define i64 @length_in_groups(i64 %x) {
entry:
  br label %loop
loop:
  %v = phi i64 [ %x, %entry ], [ %next, %loop ]
  %n = phi i64 [ 1, %entry ], [ %count, %loop ]
  %next = lshr i64 %v, 7
  %count = add i64 %n, 1
  %more = icmp ugt i64 %next, 127
  br i1 %more, label %loop, label %exit
exit:
  %both = xor i64 %count, %v
  ret i64 %both
}

; CHECK-LABEL: @searches_down(
; CHECK: @llvm.ctlz.i32
; CHECK: @llvm.umin.i32
; CHECK-NOT: label %loop, label
; CHECK: ret
define i32 @searches_down(i32 %x) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 31, %entry ], [ %next, %latch ]
  %mask = shl i32 1, %i
  %bit = and i32 %x, %mask
  %found = icmp ne i32 %bit, 0
  br i1 %found, label %exit, label %latch
latch:
  %next = add i32 %i, -1
  %more = icmp sgt i32 %i, 0
  br i1 %more, label %loop, label %exit
exit:
  %result = phi i32 [ %i, %loop ], [ -1, %latch ]
  ret i32 %result
}

; CHECK-LABEL: @mask_runs_out(
; CHECK: @llvm.cttz.i16
; CHECK-NOT: phi
; CHECK: ret
define i16 @mask_runs_out(i16 %x) {
entry:
  br label %loop
loop:
  %mask = phi i16 [ 2, %entry ], [ %next, %loop ]
  %next = shl i16 %mask, 1
  %has_mask = icmp ne i16 %next, 0
  %bit = and i16 %x, %next
  %is_clear = icmp eq i16 %bit, 0
  %more = select i1 %has_mask, i1 %is_clear, i1 false
  br i1 %more, label %loop, label %exit
exit:
  ret i16 %mask
}

; CHECK-LABEL: @must_find_a_bit(
; CHECK: @llvm.cttz.i32
; CHECK-NOT: phi
; CHECK: ret
define i32 @must_find_a_bit(i32 %x) mustprogress {
entry:
  br label %loop
loop:
  %v = phi i32 [ %x, %entry ], [ %next, %loop ]
  %next = lshr i32 %v, 1
  %is_odd = trunc i32 %v to i1
  br i1 %is_odd, label %exit, label %loop
exit:
  ret i32 %v
}

define i32 @may_find_no_bit(i32 %x) {
entry:
  br label %loop
loop:
  %v = phi i32 [ %x, %entry ], [ %next, %loop ]
  %next = lshr i32 %v, 1
  %is_odd = trunc i32 %v to i1
  br i1 %is_odd, label %exit, label %loop
exit:
  ret i32 %v
}

define i64 @sees_what_is_left(i64 %x) {
entry:
  br label %loop
loop:
  %v = phi i64 [ %x, %entry ], [ %next, %loop ]
  %below = add i64 %v, -1
  %next = and i64 %v, %below
  %more = icmp ne i64 %next, 0
  br i1 %more, label %loop, label %exit
exit:
  ret i64 %v
}

define i64 @bound_is_no_power_of_two(i64 %x) {
entry:
  br label %loop
loop:
  %v = phi i64 [ %x, %entry ], [ %next, %loop ]
  %next = lshr i64 %v, 1
  %more = icmp ugt i64 %next, 9
  br i1 %more, label %loop, label %exit
exit:
  ret i64 %next
}
