; A loop may leave in its first iteration, before it has branched on its count. If that is poison, a test for overlap
; that is computed from it may pass, though the first store redirects the row.
; pass: hoist-loads
; unchanged: @untested
; expect: 0 0
target triple = "x86_64-unknown-linux-gnu"

@cells = global [4 x i64] [i64 1, i64 2, i64 3, i64 4]
@others = global [4 x i64] [i64 0, i64 6, i64 7, i64 8]
@format = constant [9 x i8] c"%ld %ld\0A\00"
declare i32 @printf(ptr, ...)

define i64 @untested(ptr dereferenceable(16) %rows, i64 %n) nofree nosync {
entry:
  %second = getelementptr i8, ptr %rows, i64 8
  br label %loop
loop:
  %j = phi i64 [ 0, %entry ], [ %next, %latch ]
  %to = load ptr, ptr %second
  %target = getelementptr ptr, ptr %to, i64 %j
  store ptr @others, ptr %target
  %from = load ptr, ptr %rows
  %source = getelementptr i64, ptr %from, i64 %j
  %x = load i64, ptr %source
  %stops = icmp ult i64 %x, 5
  br i1 %stops, label %exit, label %latch
latch:
  %next = add nuw i64 %j, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i64 %x
}

; A branch above the loop shows that the count is not poison.
; CHECK-LABEL: @guarded(
; CHECK: br i1 {{.*}} !prof
define i64 @guarded(ptr dereferenceable(16) %rows, i64 %n) nofree nosync {
entry:
  %second = getelementptr i8, ptr %rows, i64 8
  %is_empty = icmp eq i64 %n, 0
  br i1 %is_empty, label %empty, label %preheader
empty:
  ret i64 0
preheader:
  br label %loop
loop:
  %j = phi i64 [ 0, %preheader ], [ %next, %latch ]
  %to = load ptr, ptr %second
  %target = getelementptr ptr, ptr %to, i64 %j
  store ptr @others, ptr %target
  %from = load ptr, ptr %rows
  %source = getelementptr i64, ptr %from, i64 %j
  %x = load i64, ptr %source
  %stops = icmp ult i64 %x, 5
  br i1 %stops, label %exit, label %latch
latch:
  %next = add nuw i64 %j, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i64 %x
}

define i32 @main() {
  %rows = alloca [2 x ptr]
  %second = getelementptr i8, ptr %rows, i64 8
  store ptr @cells, ptr %rows
  store ptr %rows, ptr %second
  %x = call i64 @untested(ptr %rows, i64 poison)
  store ptr @cells, ptr %rows
  %y = call i64 @guarded(ptr %rows, i64 1)
  call i32 (ptr, ...) @printf(ptr @format, i64 %x, i64 %y)
  ret i32 0
}
