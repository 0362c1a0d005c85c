; `!range` on one load says nothing of another load of the same bytes. A value carried through
; two phis reaches a load that had no range, so its source must lose the range too.
; pass: loop-load-elim
; CHECK: define i32 @f
; CHECK-NOT: !range
; CHECK: %new = load i32, ptr %p2, align 4{{$}}
; CHECK-NOT: %old = load
; CHECK-NOT: !range
target triple = "x86_64-unknown-linux-gnu"
define i32 @f(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %total, %loop ]
  %p0 = getelementptr inbounds i32, ptr %a, i64 %i
  %p1 = getelementptr inbounds i32, ptr %p0, i64 1
  %p2 = getelementptr inbounds i32, ptr %p0, i64 2
  %mid = load i32, ptr %p1, align 4, !range !0
  %new = load i32, ptr %p2, align 4, !range !0
  %old = load i32, ptr %p0, align 4
  %both = add i32 %mid, %new
  %small = freeze i32 %both
  call void @sink(i32 %small)
  %total = add i32 %sum, %old
  %next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret i32 %total
}
declare void @sink(i32) memory(inaccessiblemem: readwrite) nounwind willreturn
!0 = !{i32 0, i32 10}
