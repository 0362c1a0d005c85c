; -O2 spends no time on the speed of a function that is both cold and minsize.
; pass: -O2

; CHECK: define void @failing(
; CHECK: store i32 0
; CHECK: store i32 1
define void @failing(ptr %p) cold minsize {
  store i32 0, ptr %p
  store i32 1, ptr %p
  ret void
}

; CHECK: define void @only_cold(
; CHECK-NOT: store i32 0
; CHECK: store i32 1
define void @only_cold(ptr %p) cold {
  store i32 0, ptr %p
  store i32 1, ptr %p
  ret void
}

; CHECK: define void @only_small(
; CHECK-NOT: store i32 0
; CHECK: store i32 1
define void @only_small(ptr %p) minsize {
  store i32 0, ptr %p
  store i32 1, ptr %p
  ret void
}
