; Calls that need not parse their formats, and comparisons that mostly end at the first byte.
; pass: library-calls
; target: x86-64
; unchanged: @converts @too_little_room @counts @no_builtin @may_compare_nothing
; expect: null, null
; expect: 4 0 1 1
@null = constant [5 x i8] c"null\00"
@comma = constant [3 x i8] c", \00"
@string = constant [3 x i8] c"%s\00"
@line = constant [4 x i8] c"%s\0A\00"
@percent = constant [3 x i8] c"%%\00"
@numbers = constant [13 x i8] c"%d %d %d %d\0A\00"
declare i32 @sprintf(ptr, ptr, ...)
declare i32 @snprintf(ptr, i64, ptr, ...)
declare i32 @fprintf(ptr, ptr, ...)
declare i32 @printf(ptr, ...)
declare ptr @strcat(ptr, ptr)
declare i32 @strcmp(ptr, ptr)
declare i32 @strncmp(ptr, ptr, i64)

; CHECK-LABEL: @builds(
; CHECK: llvm.memcpy{{.*}}@null, i64 5
; CHECK: @strlen(ptr %out)
; CHECK: llvm.memcpy{{.*}}@comma, i64 3
; CHECK: @strcpy(ptr %rest, ptr @null)
; CHECK: @puts(ptr %out)
; CHECK: ret i32 4
define i32 @builds(ptr %out) {
  %length = call i32 (ptr, i64, ptr, ...) @snprintf(ptr %out, i64 5, ptr @null)
  call ptr @strcat(ptr %out, ptr @comma)
  %rest = getelementptr i8, ptr %out, i64 6
  call i32 (ptr, ptr, ...) @sprintf(ptr %rest, ptr @string, ptr @null)
  call i32 (ptr, ...) @printf(ptr @line, ptr %out)
  ret i32 %length
}

; CHECK-LABEL: @writes(
; CHECK: @fwrite(ptr @comma, i64 1, i64 2, ptr %stream)
; CHECK: @fputs(ptr %text, ptr %stream)
define void @writes(ptr %stream, ptr %text) {
  call i32 (ptr, ptr, ...) @fprintf(ptr %stream, ptr @comma)
  call i32 (ptr, ptr, ...) @fprintf(ptr %stream, ptr @string, ptr %text)
  ret void
}

; CHECK-LABEL: @follows_null(
; CHECK: icmp eq i32 {{.*}}, 110
; CHECK: br i1
; CHECK: @strcmp
define i32 @follows_null(ptr %word) {
  %order = call i32 @strcmp(ptr %word, ptr @null)
  %follows = icmp sgt i32 %order, 0
  %result = zext i1 %follows to i32
  ret i32 %result
}

define void @converts(ptr %out) {
  call i32 (ptr, ptr, ...) @sprintf(ptr %out, ptr @percent)
  ret void
}

define void @too_little_room(ptr %out) {
  call i32 (ptr, i64, ptr, ...) @snprintf(ptr %out, i64 4, ptr @null)
  ret void
}

define i32 @counts(ptr %stream, ptr %text) {
  %count = call i32 (ptr, ptr, ...) @fprintf(ptr %stream, ptr @string, ptr %text)
  ret i32 %count
}

define void @no_builtin(ptr %text) "no-builtin-puts" {
  call i32 (ptr, ...) @printf(ptr @line, ptr %text)
  ret void
}

define i1 @may_compare_nothing(ptr %word, i64 %limit) {
  %order = call i32 @strncmp(ptr %word, ptr @null, i64 %limit)
  %is_equal = icmp eq i32 %order, 0
  ret i1 %is_equal
}

define i32 @main() {
  %text = alloca [16 x i8]
  %length = call i32 @builds(ptr %text)
  %before = call i32 @follows_null(ptr @comma)
  %longer = call i32 @follows_null(ptr %text)
  %second = getelementptr i8, ptr %text, i64 1
  %after = call i32 @follows_null(ptr %second)
  call i32 (ptr, ...) @printf(ptr @numbers, i32 %length, i32 %before, i32 %longer, i32 %after)
  ret i32 0
}
