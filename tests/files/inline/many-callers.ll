; In a loop too, a callee that makes calls itself is not copied for each of many callers.
; pass: inline<size=50>
; unchanged: @many
declare void @use(i32)
declare i1 @more()

define void @rare(i32 %x) {
  call void @use(i32 %x)
  call void @use(i32 %x)
  call void @use(i32 %x)
  call void @use(i32 %x)
  call void @use(i32 %x)
  call void @use(i32 %x)
  call void @use(i32 %x)
  call void @use(i32 %x)
  ret void
}

define void @common(i32 %x) {
  call void @use(i32 %x)
  call void @use(i32 %x)
  call void @use(i32 %x)
  call void @use(i32 %x)
  call void @use(i32 %x)
  call void @use(i32 %x)
  call void @use(i32 %x)
  call void @use(i32 %x)
  ret void
}

; CHECK-LABEL: @few(
; CHECK-NOT: @rare
; CHECK: ret void
define void @few(i32 %x) {
entry:
  br label %loop
loop:
  %turn = call i1 @more()
  br i1 %turn, label %work, label %latch
work:
  call void @rare(i32 %x)
  call void @rare(i32 %x)
  call void @rare(i32 %x)
  call void @rare(i32 %x)
  call void @rare(i32 %x)
  call void @rare(i32 %x)
  call void @rare(i32 %x)
  call void @rare(i32 %x)
  br label %latch
latch:
  %again = call i1 @more()
  br i1 %again, label %loop, label %exit
exit:
  ret void
}

define void @many(i32 %x) {
entry:
  br label %loop
loop:
  %turn = call i1 @more()
  br i1 %turn, label %work, label %latch
work:
  call void @common(i32 %x)
  call void @common(i32 %x)
  call void @common(i32 %x)
  call void @common(i32 %x)
  call void @common(i32 %x)
  call void @common(i32 %x)
  call void @common(i32 %x)
  call void @common(i32 %x)
  call void @common(i32 %x)
  call void @common(i32 %x)
  call void @common(i32 %x)
  call void @common(i32 %x)
  call void @common(i32 %x)
  call void @common(i32 %x)
  call void @common(i32 %x)
  call void @common(i32 %x)
  call void @common(i32 %x)
  call void @common(i32 %x)
  call void @common(i32 %x)
  call void @common(i32 %x)
  call void @common(i32 %x)
  call void @common(i32 %x)
  call void @common(i32 %x)
  call void @common(i32 %x)
  br label %latch
latch:
  %again = call i1 @more()
  br i1 %again, label %loop, label %exit
exit:
  ret void
}
