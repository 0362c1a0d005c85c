; pass: simplify
; expect: 1 0 1 -1 0 98 5 abc
; CHECK-LABEL: @kernel(
; CHECK-NOT: {{@(strchr|memchr|strcmp|memcmp|strcpy|abs|free)\(}}
; CHECK: @printf(

@abc = constant [4 x i8] c"abc\00"
@abd = constant [4 x i8] c"abd\00"
@empty = constant [1 x i8] zeroinitializer
@format = constant [25 x i8] c"%d %d %d %d %d %d %d %s\0A\00"

define internal void @kernel(i32 %c, ptr %text, i32 %n) {
  %buffer = alloca [4 x i8]
  %in.string = call ptr @strchr(ptr @abc, i32 %c)
  %in.prefix = call ptr @memchr(ptr @abc, i32 %c, i64 2)
  %end = call ptr @strchr(ptr @abc, i32 0)
  %t1 = icmp ne ptr %in.string, null
  %t2 = icmp ne ptr %in.prefix, null
  %t3 = icmp ne ptr %end, null
  %r1 = zext i1 %t1 to i32
  %r2 = zext i1 %t2 to i32
  %r3 = zext i1 %t3 to i32
  %r4 = call i32 @strcmp(ptr @abc, ptr @abd)
  %r5 = call i32 @memcmp(ptr @abc, ptr @abd, i64 2)
  %r6 = call i32 @strcmp(ptr %text, ptr @empty)
  %r7 = call i32 @abs(i32 %n)
  %copy = call ptr @strcpy(ptr %buffer, ptr @abc)
  call void @free(ptr null)
  call i32 (ptr, ...) @printf(ptr @format, i32 %r1, i32 %r2, i32 %r3, i32 %r4, i32 %r5, i32 %r6, i32 %r7, ptr %copy)
  ret void
}

define i32 @main() {
  call void @kernel(i32 99, ptr getelementptr (i8, ptr @abc, i64 1), i32 -5)
  ret i32 0
}

declare ptr @strchr(ptr, i32)
declare ptr @memchr(ptr, i32, i64)
declare i32 @strcmp(ptr, ptr)
declare i32 @memcmp(ptr, ptr, i64)
declare ptr @strcpy(ptr, ptr)
declare i32 @abs(i32)
declare void @free(ptr)
declare i32 @printf(ptr, ...)

declare double @pow(double, double)

; CHECK-LABEL: @square_but_not_cube(
; CHECK-NEXT: fmul double %x, %x
; CHECK-NEXT: call double @pow
define double @square_but_not_cube(double %x) {
  %square = call double @pow(double %x, double 2.0)
  %cube = call double @pow(double %square, double 3.0)
  ret double %cube
}
