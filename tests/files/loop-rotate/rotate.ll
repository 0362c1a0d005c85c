; The test moves to the end, and a copy of it guards the loop.
; pass: loop-rotate
; unchanged: @header_cannot_be_copied @tests_at_its_end
target datalayout = "e-i64:64-n8:16:32:64"
declare void @use(i32)
declare void @together() convergent

; CHECK-LABEL: @guarded(
; CHECK: icmp slt i32 0, %n
; CHECK: body:
; CHECK-NEXT: phi i32 [ 0, %entry ], [ %next, %body ]
; CHECK: icmp slt i32 %next, %n
; CHECK: exit:
; CHECK-NEXT: phi i32 [ 0, %entry ], [ %next, %body ]
define i32 @guarded(i32 %n) {
entry:
  br label %head
head:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  %more = icmp slt i32 %i, %n
  br i1 %more, label %body, label %exit
body:
  call void @use(i32 %i)
  %next = add nsw i32 %i, 1
  br label %head
exit:
  ret i32 %i
}

; CHECK-LABEL: @guard_folds(
; CHECK: entry:
; CHECK-NEXT: br label %body
define i32 @guard_folds(i32 %n) {
entry:
  br label %head
head:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  %more = icmp slt i32 %i, 10
  br i1 %more, label %body, label %exit
body:
  call void @use(i32 %i)
  %next = add nsw i32 %i, 1
  br label %head
exit:
  ret i32 %i
}

define i32 @header_cannot_be_copied(i32 %n) {
entry:
  br label %head
head:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  call void @together()
  %more = icmp slt i32 %i, %n
  br i1 %more, label %body, label %exit
body:
  call void @use(i32 %i)
  %next = add nsw i32 %i, 1
  br label %head
exit:
  ret i32 %i
}

define void @tests_at_its_end(ptr %a, ptr %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x.at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %x.at, align 4
  %y = mul i32 %x, 3
  %to.i = add nsw i64 %i, 1
  %to = getelementptr inbounds i32, ptr %a, i64 %to.i
  store i32 %y, ptr %to, align 4
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
