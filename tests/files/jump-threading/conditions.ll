; A branch on a phi of comparisons goes to where each is made.
; pass: jump-threading
; unchanged: @also_returns_it

; CHECK-LABEL: @either_test(
; CHECK: br i1 %is_end,
; CHECK: ret
define i32 @either_test(ptr %text, i8 %at, i8 %length) {
entry:
  %is_inside = icmp ult i8 %at, %length
  br i1 %is_inside, label %inside, label %outside
outside:
  %is_end = icmp eq i8 %at, %length
  br label %join
inside:
  %byte = load i8, ptr %text
  %is_start = icmp sgt i8 %byte, -65
  br label %join
join:
  %is_boundary = phi i1 [ %is_end, %outside ], [ %is_start, %inside ]
  %found = phi i32 [ 1, %outside ], [ 2, %inside ]
  br i1 %is_boundary, label %yes, label %no
yes:
  ret i32 %found
no:
  ret i32 0
}

define i1 @also_returns_it(ptr %text, i8 %at, i8 %length) {
entry:
  %is_inside = icmp ult i8 %at, %length
  br i1 %is_inside, label %inside, label %outside
outside:
  %is_end = icmp eq i8 %at, %length
  br label %join
inside:
  %byte = load i8, ptr %text
  %is_start = icmp sgt i8 %byte, -65
  br label %join
join:
  %is_boundary = phi i1 [ %is_end, %outside ], [ %is_start, %inside ]
  br i1 %is_boundary, label %yes, label %done
yes:
  store i8 0, ptr %text
  br label %done
done:
  ret i1 %is_boundary
}
