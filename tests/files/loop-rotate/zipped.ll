; An inlined `zip` advances its index by its own test. Where the loop goes on, the step is 1.
; pass: loop-rotate
; CHECK-LABEL: define i64 @zipped
; CHECK-NOT: zext
; CHECK: add i64 {{.*}}, 1
; CHECK-LABEL: define i64 @index_used_afterwards
; CHECK: zext i1

define i64 @zipped(i8 %count, i1 %is_set) {
entry:
  %n = sext i8 %count to i64
  br label %test
test:
  %i = phi i64 [ 0, %entry ], [ %next, %body ]
  %sum = phi i64 [ 0, %entry ], [ %total, %body ]
  %more = icmp slt i64 %i, %n
  %step = zext i1 %more to i64
  %next = add i64 %i, %step
  %both = select i1 %more, i1 %is_set, i1 false
  br i1 %both, label %body, label %done
body:
  %total = add i64 %sum, %i
  br label %test
done:
  ret i64 %sum
}

define i64 @index_used_afterwards(i8 %count, i1 %is_set) {
entry:
  %n = sext i8 %count to i64
  br label %test
test:
  %i = phi i64 [ 0, %entry ], [ %next, %body ]
  %sum = phi i64 [ 0, %entry ], [ %total, %body ]
  %more = icmp slt i64 %i, %n
  %step = zext i1 %more to i64
  %next = add i64 %i, %step
  %both = select i1 %more, i1 %is_set, i1 false
  br i1 %both, label %body, label %done
body:
  %total = add i64 %sum, %i
  br label %test
done:
  ret i64 %next
}
