; A declaration is the C library's function only if it has the library's prototype.
; pass: -O2
; CHECK-LABEL: @other_write(
; CHECK: load i32
; CHECK-LABEL: @other_strlen(
; CHECK: call i32 @strlen(
; CHECK-LABEL: @other_floor(
; CHECK: call float @floor(
; CHECK-LABEL: @other_malloc(
; CHECK: call ptr @malloc(
target triple = "x86_64-unknown-linux-gnu"

@text = private constant [3 x i8] c"ab\00"

declare i32 @write(i32, ptr, i32)
declare i32 @strlen(ptr)
declare float @floor(float)
declare ptr @malloc(i32)

define i32 @other_write() {
  %cell = alloca i32
  store i32 1, ptr %cell
  call i32 @write(i32 9, ptr %cell, i32 0)
  %now = load i32, ptr %cell
  ret i32 %now
}

define i32 @other_strlen() {
  %n = call i32 @strlen(ptr @text)
  ret i32 %n
}

define float @other_floor(float %x) {
  %y = call float @floor(float %x)
  ret float %y
}

define void @other_malloc() {
  call ptr @malloc(i32 4)
  ret void
}
