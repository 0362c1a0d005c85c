; pass: inline<size=2>
; CHECK-NOT: @once
declare void @use(i32)

define void @choosy(i1 %slow, i32 %x) {
  br i1 %slow, label %long, label %short
long:
  call void @use(i32 1)
  call void @use(i32 2)
  call void @use(i32 3)
  ret void
short:
  call void @use(i32 %x)
  ret void
}

define internal void @once() {
  call void @use(i32 4)
  call void @use(i32 5)
  ret void
}

; CHECK-LABEL: @dead_arm(
; CHECK-NEXT: call void @use(i32 %x)
; CHECK-NEXT: ret void
define void @dead_arm(i32 %x) {
  call void @choosy(i1 false, i32 %x)
  ret void
}

; CHECK-LABEL: @too_large(
; CHECK-NEXT: call void @choosy
define void @too_large(i1 %c) {
  call void @choosy(i1 %c, i32 0)
  ret void
}

; CHECK-LABEL: @insists(
; CHECK-NOT: @choosy
define void @insists(i1 %c) {
  call void @choosy(i1 %c, i32 0) alwaysinline
  ret void
}

; CHECK-LABEL: @last_call(
; CHECK-NEXT: call void @use(i32 4)
define void @last_call() {
  call void @once()
  ret void
}
