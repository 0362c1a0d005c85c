; Where a loop goes on, the choices on its exit test are made.
; pass: loop-rotate
; CHECK-LABEL: @next_item(
; CHECK-NOT: select i1 %{{.*}}, ptr
; CHECK: ret void
define void @next_item(ptr nonnull %a, i64 %n) {
entry:
  br label %head
head:
  %i = phi i64 [ 0, %entry ], [ %next, %body ]
  %more = icmp ult i64 %i, %n
  %p = getelementptr inbounds i32, ptr %a, i64 %i
  %item = select i1 %more, ptr %p, ptr null
  %step = zext i1 %more to i64
  %done = icmp eq ptr %item, null
  %next = add i64 %i, %step
  br i1 %done, label %exit, label %body
body:
  store i32 1, ptr %item
  br label %head
exit:
  ret void
}

; CHECK-LABEL: @either_arm_may_stay(
; CHECK: select i1 %{{.*}}, ptr
define void @either_arm_may_stay(ptr %a, ptr %b, i64 %n) {
entry:
  br label %head
head:
  %i = phi i64 [ 0, %entry ], [ %next, %body ]
  %more = icmp ult i64 %i, %n
  %item = select i1 %more, ptr %a, ptr %b
  %done = icmp eq ptr %item, null
  br i1 %done, label %exit, label %body
body:
  store i32 1, ptr %item
  %next = add i64 %i, 1
  %last = icmp eq i64 %next, 9
  br i1 %last, label %exit, label %head
exit:
  ret void
}
