; A function that is down to one call only after its caller's turn is still inlined, but not on a cold path.
; pass: inline<size=1>
; CHECK-NOT: @warm
; CHECK: define internal void @chilly(
; CHECK-NOT: @warm
declare void @use(i32)

define internal void @warm() {
  call void @use(i32 1)
  call void @use(i32 2)
  ret void
}

define internal void @chilly() {
  call void @use(i32 3)
  call void @use(i32 4)
  ret void
}

define internal void @maybe(i1 %c) {
  br i1 %c, label %yes, label %no
yes:
  call void @warm()
  call void @chilly()
  ret void
no:
  ret void
}

define void @never() {
  call void @maybe(i1 false)
  ret void
}

define void @once(i1 %c) {
  call void @warm()
  br i1 %c, label %rare, label %done, !prof !0
rare:
  call void @chilly()
  ret void
done:
  ret void
}

!0 = !{!"branch_weights", i32 1, i32 2000}
