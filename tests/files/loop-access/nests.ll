; Subscripts are recovered from flat addresses whose rows have a length that only run time knows.
; pass:
; print: dependences
; CHECK: nest %outer:
; CHECK-NEXT: load %above -> store %here: outer 0, inner -1, by a check
; CHECK-NEXT: load %diagonal -> store %here: outer 1, inner -1, by a check
; CHECK-NEXT: load %other -> store %here: none, by a check
; CHECK-NEXT: store %here -> store %here: outer 0, inner 0, by a check
define void @columns(ptr %a, ptr %b, i64 %n, i64 %m) {
entry:
  br label %outer
outer:
  %i = phi i64 [ 0, %entry ], [ %i.next, %latch ]
  br label %inner
inner:
  %j = phi i64 [ 0, %outer ], [ %j.next, %inner ]
  %row = mul i64 %j, %n
  %index = add i64 %row, %i
  %above = getelementptr i32, ptr %a, i64 %index
  %x = load i32, ptr %above
  %diagonal = getelementptr i32, ptr %above, i64 1
  %y = load i32, ptr %diagonal
  %other = getelementptr i32, ptr %b, i64 %index
  %z = load i32, ptr %other
  %xy = add i32 %x, %y
  %sum = add i32 %xy, %z
  %here = getelementptr i32, ptr %above, i64 %n
  store i32 %sum, ptr %here
  %j.next = add i64 %j, 1
  %j.more = icmp ne i64 %j.next, %m
  br i1 %j.more, label %inner, label %latch
latch:
  %i.next = add i64 %i, 1
  %i.more = icmp ne i64 %i.next, %n
  br i1 %i.more, label %outer, label %exit
exit:
  ret void
}
