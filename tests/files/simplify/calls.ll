; pass: simplify
; unchanged: @builtins_are_off @write_between_reads @constant_after_inlining

@word = constant [4 x i8] c"abc\00"

; CHECK-LABEL: @expectation(
; CHECK-NEXT: br i1 %c, label %rare, label %usual, !prof
define i32 @expectation(i1 %c) {
  %wide = zext i1 %c to i64
  %e = call i64 @llvm.expect.i64(i64 %wide, i64 0)
  %t = icmp ne i64 %e, 0
  br i1 %t, label %rare, label %usual
rare:
  ret i32 1
usual:
  ret i32 0
}

; CHECK-LABEL: @assumption(
; CHECK: ret i32 %x
define i32 @assumption(i32 %x) {
  %c = icmp ult i32 %x, 8
  call void @llvm.assume(i1 %c)
  %low = and i32 %x, 7
  ret i32 %low
}

; CHECK-LABEL: @known_length(
; CHECK-NEXT: ret i64 3
define i64 @known_length() {
  %n = call i64 @strlen(ptr @word)
  ret i64 %n
}

define i64 @builtins_are_off() "no-builtins" {
  %n = call i64 @strlen(ptr @word)
  ret i64 %n
}

; CHECK-LABEL: @same_read_twice(
; CHECK: ret i64 0
define i64 @same_read_twice(ptr %p) {
  %a = call i64 @peek(ptr %p)
  %b = call i64 @peek(ptr %p)
  %d = sub i64 %a, %b
  ret i64 %d
}

define i64 @write_between_reads(ptr %p) {
  %a = call i64 @peek(ptr %p)
  store i8 0, ptr %p
  %b = call i64 @peek(ptr %p)
  %d = sub i64 %a, %b
  ret i64 %d
}

define i64 @peek(ptr %p) memory(read) {
  %v = load i64, ptr %p
  ret i64 %v
}

define i1 @constant_after_inlining(i32 %x) {
  %c = call i1 @llvm.is.constant.i32(i32 %x)
  ret i1 %c
}

; CHECK: !{!"branch_weights", i32 1, i32 2000}
declare i64 @strlen(ptr)
declare i64 @llvm.expect.i64(i64, i64)
declare void @llvm.assume(i1)
declare i1 @llvm.is.constant.i32(i32)
