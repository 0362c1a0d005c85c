; pass: remove-checks,simplify-cfg

declare void @fail() noreturn
declare void @use(i64)
declare { i64, i1 } @llvm.sadd.with.overflow.i64(i64, i64)

; The counter has no flags, but the test stops it before it wraps.
; CHECK-LABEL: @signed_loop_unsigned_check(
; CHECK-NOT: call void @fail
define void @signed_loop_unsigned_check(i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %more = icmp slt i64 %i, %n
  br i1 %more, label %body, label %done
body:
  %passes = icmp ult i64 %i, %n
  br i1 %passes, label %latch, label %failed
latch:
  call void @use(i64 %i)
  %next = add i64 %i, 1
  br label %loop
failed:
  call void @fail()
  unreachable
done:
  ret void
}

; The first index is negative.
; CHECK-LABEL: @starts_below_zero(
; CHECK: call void @fail
define void @starts_below_zero(i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ -1, %entry ], [ %next, %latch ]
  %more = icmp slt i64 %i, %n
  br i1 %more, label %body, label %done
body:
  %passes = icmp ult i64 %i, %n
  br i1 %passes, label %latch, label %failed
latch:
  call void @use(i64 %i)
  %next = add nsw i64 %i, 1
  br label %loop
failed:
  call void @fail()
  unreachable
done:
  ret void
}

; A step of 3 can pass the greatest number.
; CHECK-LABEL: @step_may_wrap(
; CHECK: call void @fail
define void @step_may_wrap(i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %more = icmp slt i64 %i, %n
  br i1 %more, label %body, label %done
body:
  %passes = icmp ult i64 %i, %n
  br i1 %passes, label %latch, label %failed
latch:
  call void @use(i64 %i)
  %next = add i64 %i, 3
  br label %loop
failed:
  call void @fail()
  unreachable
done:
  ret void
}

; Below some number there is room for one more.
; CHECK-LABEL: @checked_step(
; CHECK-NOT: call void @fail
define void @checked_step(i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %more = icmp slt i64 %i, %n
  br i1 %more, label %body, label %done
body:
  %pair = call { i64, i1 } @llvm.sadd.with.overflow.i64(i64 %i, i64 1)
  %next = extractvalue { i64, i1 } %pair, 0
  %overflow = extractvalue { i64, i1 } %pair, 1
  br i1 %overflow, label %failed, label %latch
latch:
  call void @use(i64 %i)
  br label %loop
failed:
  call void @fail()
  unreachable
done:
  ret void
}

; There may be none for two more.
; CHECK-LABEL: @checked_step_of_two(
; CHECK: call void @fail
define void @checked_step_of_two(i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ %n, %entry ], [ %next, %latch ]
  %more = icmp sle i64 %i, %n
  br i1 %more, label %body, label %done
body:
  %pair = call { i64, i1 } @llvm.sadd.with.overflow.i64(i64 %i, i64 2)
  %next = extractvalue { i64, i1 } %pair, 0
  %overflow = extractvalue { i64, i1 } %pair, 1
  br i1 %overflow, label %failed, label %latch
latch:
  call void @use(i64 %i)
  br label %loop
failed:
  call void @fail()
  unreachable
done:
  ret void
}

; The index falls from the last to 1.
; CHECK-LABEL: @down_from_last(
; CHECK-NOT: call void @fail
define void @down_from_last(i64 %len) {
entry:
  %any = icmp ne i64 %len, 0
  br i1 %any, label %start, label %done
start:
  %last = add i64 %len, -1
  br label %loop
loop:
  %i = phi i64 [ %last, %start ], [ %next, %latch ]
  %more = icmp ne i64 %i, 0
  br i1 %more, label %body, label %done
body:
  %passes = icmp ult i64 %i, %len
  br i1 %passes, label %latch, label %failed
latch:
  call void @use(i64 %i)
  %next = add i64 %i, -1
  br label %loop
failed:
  call void @fail()
  unreachable
done:
  ret void
}

; With no elements the last index wraps.
; CHECK-LABEL: @down_from_last_of_none(
; CHECK: call void @fail
define void @down_from_last_of_none(i64 %len) {
entry:
  %last = add i64 %len, -1
  br label %loop
loop:
  %i = phi i64 [ %last, %entry ], [ %next, %latch ]
  %more = icmp ne i64 %i, 0
  br i1 %more, label %body, label %done
body:
  %passes = icmp ult i64 %i, %len
  br i1 %passes, label %latch, label %failed
latch:
  call void @use(i64 %i)
  %next = add i64 %i, -1
  br label %loop
failed:
  call void @fail()
  unreachable
done:
  ret void
}

; `i < len / 4` gives `4 * i + 3 < len`.
; CHECK-LABEL: @stride_below_quotient(
; CHECK-NOT: call void @fail
define void @stride_below_quotient(i64 %len) {
entry:
  %count = lshr i64 %len, 2
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %more = icmp ult i64 %i, %count
  br i1 %more, label %body, label %done
body:
  %base = shl i64 %i, 2
  %index = add i64 %base, 3
  %passes = icmp ult i64 %index, %len
  br i1 %passes, label %latch, label %failed
latch:
  call void @use(i64 %i)
  %next = add i64 %i, 1
  br label %loop
failed:
  call void @fail()
  unreachable
done:
  ret void
}

; It does not give `4 * i + 4 < len`.
; CHECK-LABEL: @stride_past_quotient(
; CHECK: call void @fail
define void @stride_past_quotient(i64 %len) {
entry:
  %count = lshr i64 %len, 2
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %more = icmp ult i64 %i, %count
  br i1 %more, label %body, label %done
body:
  %base = shl i64 %i, 2
  %index = add i64 %base, 4
  %passes = icmp ult i64 %index, %len
  br i1 %passes, label %latch, label %failed
latch:
  call void @use(i64 %i)
  %next = add i64 %i, 1
  br label %loop
failed:
  call void @fail()
  unreachable
done:
  ret void
}

; A counter keeps step with a pointer that runs to the end.
; CHECK-LABEL: @counter_beside_pointer(
; CHECK-NOT: call void @fail
define void @counter_beside_pointer(ptr %data, i64 %len) {
entry:
  %end = getelementptr inbounds nuw i64, ptr %data, i64 %len
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %at = phi ptr [ %data, %entry ], [ %onward, %latch ]
  %more = icmp ne ptr %at, %end
  br i1 %more, label %body, label %done
body:
  %passes = icmp ult i64 %i, %len
  br i1 %passes, label %latch, label %failed
latch:
  call void @use(i64 %i)
  %next = add i64 %i, 1
  %onward = getelementptr inbounds nuw i8, ptr %at, i64 8
  br label %loop
failed:
  call void @fail()
  unreachable
done:
  ret void
}

; The pointer takes two steps for each element.
; CHECK-LABEL: @counter_outruns_pointer(
; CHECK: call void @fail
define void @counter_outruns_pointer(ptr %data, i64 %len) {
entry:
  %end = getelementptr inbounds nuw i64, ptr %data, i64 %len
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %at = phi ptr [ %data, %entry ], [ %onward, %latch ]
  %more = icmp ne ptr %at, %end
  br i1 %more, label %body, label %done
body:
  %passes = icmp ult i64 %i, %len
  br i1 %passes, label %latch, label %failed
latch:
  call void @use(i64 %i)
  %next = add i64 %i, 1
  %onward = getelementptr inbounds nuw i8, ptr %at, i64 4
  br label %loop
failed:
  call void @fail()
  unreachable
done:
  ret void
}

; An odd number stays odd, even if it wraps.
; CHECK-LABEL: @odd_divisor(
; CHECK-NOT: call void @fail
define void @odd_divisor(i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 3, %entry ], [ %next, %latch ]
  %more = icmp ne i64 %i, %n
  br i1 %more, label %body, label %done
body:
  %passes = icmp ne i64 %i, 0
  br i1 %passes, label %latch, label %failed
latch:
  call void @use(i64 %i)
  %next = add i64 %i, 2
  br label %loop
failed:
  call void @fail()
  unreachable
done:
  ret void
}

; A count that rises in some iterations stays behind the index.
; CHECK-LABEL: @filter_count(
; CHECK-NOT: call void @fail
define void @filter_count(i64 %len, i64 %mask) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %kept = phi i64 [ 0, %entry ], [ %kept.next, %latch ]
  %more = icmp ult i64 %i, %len
  br i1 %more, label %body, label %done
body:
  %passes = icmp ult i64 %kept, %len
  br i1 %passes, label %latch, label %failed
latch:
  call void @use(i64 %i)
  %bits = and i64 %i, %mask
  %keeps = icmp eq i64 %bits, 0
  %one.more = add i64 %kept, 1
  %kept.next = select i1 %keeps, i64 %one.more, i64 %kept
  %next = add nuw i64 %i, 1
  br label %loop
failed:
  call void @fail()
  unreachable
done:
  ret void
}

; The upper end only falls.
; CHECK-LABEL: @binary_search(
; CHECK-NOT: call void @fail
define void @binary_search(i64 range(i64 0, 4611686018427387904) %len, i64 %key) {
entry:
  br label %loop
loop:
  %low = phi i64 [ 0, %entry ], [ %low.next, %latch ]
  %high = phi i64 [ %len, %entry ], [ %high.next, %latch ]
  %more = icmp ult i64 %low, %high
  br i1 %more, label %body, label %done
body:
  %span = sub i64 %high, %low
  %half = lshr i64 %span, 1
  %i = add i64 %low, %half
  %passes = icmp ult i64 %i, %len
  br i1 %passes, label %latch, label %failed
latch:
  call void @use(i64 %i)
  %less = icmp ult i64 %i, %key
  %above = add i64 %i, 1
  %low.next = select i1 %less, i64 %above, i64 %low
  %high.next = select i1 %less, i64 %high, i64 %i
  br label %loop
failed:
  call void @fail()
  unreachable
done:
  ret void
}

; The test after the loop sees the count of a search over 200 elements.
; CHECK-LABEL: @prefix_of_array(
; CHECK-NOT: call void @fail
define i64 @prefix_of_array(ptr dereferenceable(200) %line) {
entry:
  %end = getelementptr inbounds nuw i8, ptr %line, i64 200
  br label %loop
loop:
  %n = phi i64 [ 0, %entry ], [ %next, %latch ]
  %at = phi ptr [ %line, %entry ], [ %onward, %latch ]
  %c = load i8, ptr %at
  %found = icmp eq i8 %c, 32
  br i1 %found, label %after, label %latch
latch:
  %onward = getelementptr inbounds nuw i8, ptr %at, i64 1
  %next = add i64 %n, 1
  %ended = icmp eq ptr %onward, %end
  br i1 %ended, label %after, label %loop
after:
  %count = phi i64 [ %n, %loop ], [ %next, %latch ]
  %passes = icmp ult i64 %count, 201
  br i1 %passes, label %done, label %failed
failed:
  call void @fail()
  unreachable
done:
  ret i64 %count
}

; The bound is poison if `len` is 0, but the check fails before anything has tested it.
; CHECK-LABEL: @bound_is_poison_at_first(
; CHECK: call void @fail
define void @bound_is_poison_at_first(i64 noundef %len) {
entry:
  %last = sub nuw i64 %len, 1
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %passes = icmp ult i64 %i, %len
  br i1 %passes, label %latch, label %failed
latch:
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %i, %last
  br i1 %more, label %loop, label %done
failed:
  call void @fail()
  unreachable
done:
  ret void
}
