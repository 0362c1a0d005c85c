; Within one iteration %next misses %here, but it is the %here of the next. Nothing in the loop writes %own.
; pass:
; print: memory-ssa

; CHECK-LABEL: @f
; CHECK-NEXT: entry:
; CHECK-NEXT: 1 = def(entry): store %own
; CHECK-NEXT: loop:
; CHECK-NEXT: 2 = phi(1, 3)
; CHECK-NEXT: use(2), clobber 1: load %own
; CHECK-NEXT: 3 = def(2): store %next
; CHECK-NEXT: use(3), clobber 2: load %here
define void @f(ptr %p, ptr noalias %own, i1 %c) {
entry:
  store i32 0, ptr %own
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %j, %loop ]
  %j = add nsw i64 %i, 1
  %here = getelementptr inbounds i32, ptr %p, i64 %i
  %next = getelementptr inbounds i32, ptr %p, i64 %j
  %x = load i32, ptr %own
  store i32 %x, ptr %next
  %y = load i32, ptr %here
  br i1 %c, label %loop, label %out
out:
  ret void
}
