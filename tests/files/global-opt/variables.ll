; pass: global-opt
; expect: 7 5 1 2
; CHECK: @never_written = internal unnamed_addr constant
; CHECK: @rewritten_alike = internal unnamed_addr constant
; CHECK: @written = internal unnamed_addr global
; CHECK: @held = internal global
; CHECK: @public = global
; CHECK-LABEL: @main(
; CHECK-NOT: @unread
@never_written = internal global [2 x i32] [i32 6, i32 7]
@rewritten_alike = internal global i32 5
@written = internal global i32 0
@held = internal global i32 0
@public = global i32 0
@unread = internal global i32 0
@holder = constant ptr @held
@format = private constant [13 x i8] c"%d %d %d %d\0A\00"
declare i32 @printf(ptr, ...)

define i32 @main() {
  store i32 5, ptr @rewritten_alike
  store i32 9, ptr @unread
  %either = select i1 true, ptr @written, ptr @public
  store i32 1, ptr %either
  %p = load ptr, ptr @holder
  store i32 2, ptr %p
  %a = load i32, ptr getelementptr (i8, ptr @never_written, i64 4)
  %b = load i32, ptr @rewritten_alike
  %c = load i32, ptr @written
  %d = load i32, ptr @held
  call i32 (ptr, ...) @printf(ptr @format, i32 %a, i32 %b, i32 %c, i32 %d)
  ret i32 0
}
