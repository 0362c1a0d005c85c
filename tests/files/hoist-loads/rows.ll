; A row is copied to another, and then to a place that overlaps the table of rows, whose first entry it redirects.
; pass: hoist-loads
; unchanged: @scattered @sometimes_loaded @volatile @one_load @short @calling
; expect: 4 1 7
target triple = "x86_64-unknown-linux-gnu"

@cells = global [4 x i64] [i64 1, i64 2, i64 3, i64 4]
@copies = global [4 x i64] zeroinitializer
@others = global [4 x i64] [i64 5, i64 6, i64 7, i64 8]
@format = constant [13 x i8] c"%ld %ld %ld\0A\00"
declare i32 @printf(ptr, ...)
define void @anything() {
  ret void
}

; CHECK-LABEL: @copy_row(
; CHECK-COUNT-2: load ptr
; CHECK: br i1 {{.*}} !prof
; CHECK-COUNT-2: load ptr
; CHECK-NOT: load ptr
; CHECK: ret
define void @copy_row(ptr %rows, i64 %n) {
entry:
  %second = getelementptr i8, ptr %rows, i64 8
  br label %loop
loop:
  %j = phi i64 [ 0, %entry ], [ %next, %latch ]
  %from = load ptr, ptr %rows
  %source = getelementptr i64, ptr %from, i64 %j
  %x = load i64, ptr %source
  br label %copy
copy:
  %to = load ptr, ptr %second
  %target = getelementptr i64, ptr %to, i64 %j
  store i64 %x, ptr %target
  br label %latch
latch:
  %next = add nuw i64 %j, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

define void @scattered(ptr %rows, i64 %n) {
entry:
  %second = getelementptr i8, ptr %rows, i64 8
  br label %loop
loop:
  %j = phi i64 [ 0, %entry ], [ %next, %latch ]
  %from = load ptr, ptr %rows
  %source = getelementptr i64, ptr %from, i64 %j
  %x = load i64, ptr %source
  br label %copy
copy:
  %to = load ptr, ptr %second
  %target = getelementptr i64, ptr %to, i64 %x
  store i64 %x, ptr %target
  br label %latch
latch:
  %next = add nuw i64 %j, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

define void @sometimes_loaded(ptr %rows, i64 %n) {
entry:
  %second = getelementptr i8, ptr %rows, i64 8
  br label %loop
loop:
  %j = phi i64 [ 0, %entry ], [ %next, %latch ]
  %from = load ptr, ptr %rows
  %source = getelementptr i64, ptr %from, i64 %j
  %x = load i64, ptr %source
  %is_zero = icmp eq i64 %x, 0
  br i1 %is_zero, label %latch, label %copy
copy:
  %to = load ptr, ptr %second
  %target = getelementptr i64, ptr %to, i64 %j
  store i64 %x, ptr %target
  br label %latch
latch:
  %next = add nuw i64 %j, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

define void @volatile(ptr %rows, i64 %n) {
entry:
  %second = getelementptr i8, ptr %rows, i64 8
  br label %loop
loop:
  %j = phi i64 [ 0, %entry ], [ %next, %latch ]
  %from = load ptr, ptr %rows
  %source = getelementptr i64, ptr %from, i64 %j
  %x = load i64, ptr %source
  br label %copy
copy:
  %to = load volatile ptr, ptr %second
  %target = getelementptr i64, ptr %to, i64 %j
  store i64 %x, ptr %target
  br label %latch
latch:
  %next = add nuw i64 %j, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

define void @one_load(ptr %rows, i64 %n) {
entry:
  %second = getelementptr i8, ptr %rows, i64 8
  br label %loop
loop:
  %j = phi i64 [ 0, %entry ], [ %next, %latch ]
  %from = getelementptr i8, ptr @cells, i64 0
  %source = getelementptr i64, ptr %from, i64 %j
  %x = load i64, ptr %source
  br label %copy
copy:
  %to = load ptr, ptr %second
  %target = getelementptr i64, ptr %to, i64 %j
  store i64 %x, ptr %target
  br label %latch
latch:
  %next = add nuw i64 %j, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

define void @short(ptr %rows, i64 %n) {
entry:
  %second = getelementptr i8, ptr %rows, i64 8
  br label %loop
loop:
  %j = phi i64 [ 0, %entry ], [ %next, %latch ]
  %from = load ptr, ptr %rows
  %source = getelementptr i64, ptr %from, i64 %j
  %x = load i64, ptr %source
  br label %copy
copy:
  %to = load ptr, ptr %second
  %target = getelementptr i64, ptr %to, i64 %j
  store i64 %x, ptr %target
  br label %latch
latch:
  %next = add nuw i64 %j, 1
  %more = icmp ult i64 %next, 4
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

define void @calling(ptr %rows, i64 %n) {
entry:
  %second = getelementptr i8, ptr %rows, i64 8
  br label %loop
loop:
  %j = phi i64 [ 0, %entry ], [ %next, %latch ]
  %from = load ptr, ptr %rows
  %source = getelementptr i64, ptr %from, i64 %j
  %x = load i64, ptr %source
  br label %copy
copy:
  %to = load ptr, ptr %second
  call void @anything()
  %target = getelementptr i64, ptr %to, i64 %j
  store i64 %x, ptr %target
  br label %latch
latch:
  %next = add nuw i64 %j, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

define i32 @main() {
  %frame = alloca [4 x i64]
  %rows = getelementptr i8, ptr %frame, i64 16
  %second = getelementptr i8, ptr %frame, i64 24
  store ptr @cells, ptr %rows
  store ptr @copies, ptr %second
  call void @copy_row(ptr %rows, i64 4)
  %last = load i64, ptr getelementptr (i8, ptr @copies, i64 24)

  ; The second store replaces the source, so the third takes from @others, and lands in the entry of the target.
  store i64 ptrtoint (ptr @others to i64), ptr getelementptr (i8, ptr @cells, i64 8)
  %before = getelementptr i8, ptr %frame, i64 8
  store ptr %before, ptr %second
  call void @copy_row(ptr %rows, i64 3)
  %first = load i64, ptr %before
  %third = load i64, ptr %second
  call i32 (ptr, ...) @printf(ptr @format, i64 %last, i64 %first, i64 %third)
  ret i32 0
}
