; A loop stays out of a small `inline` function that it would keep from being inlined in turn.
; pass: inline<size=4>

define void @clear(ptr %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr i8, ptr %p, i64 %i
  store i8 0, ptr %at
  %twin = getelementptr i16, ptr %p, i64 %i
  store i8 1, ptr %twin
  %far = getelementptr i32, ptr %p, i64 %i
  store i8 2, ptr %far
  %next = add i64 %i, 1
  %half = lshr i64 %n, 1
  %last = and i64 %half, 7
  %more = icmp ult i64 %i, %last
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @hinted(
; CHECK-NEXT: call void @clear
define void @hinted(ptr %p, i64 %n) inlinehint {
  call void @clear(ptr %p, i64 %n)
  ret void
}

; CHECK-LABEL: @plain(
; CHECK-NOT: call void @clear
define void @plain(ptr %p, i64 %n) {
  call void @clear(ptr %p, i64 %n)
  ret void
}

; CHECK-LABEL: @outer(
; CHECK-NOT: @hinted
define void @outer(ptr %p, i64 %n) {
  call void @hinted(ptr %p, i64 %n)
  call void @plain(ptr %p, i64 %n)
  ret void
}
