; A count is kept in narrow lanes, and added to where it started. A sum that may outgrow them is not.
; pass: loop-vectorize
; expect: 4294967309
; expect: 4294967309
; expect: 45097156602
target triple = "x86_64-unknown-linux-gnu"

@numbers = global [37 x i32] [i32 0, i32 7, i32 4, i32 1, i32 8, i32 5, i32 2, i32 9, i32 6, i32 3, i32 0, i32 7, i32 4, i32 1, i32 8, i32 5, i32 2, i32 9, i32 6, i32 3, i32 0, i32 7, i32 4, i32 1, i32 8, i32 5, i32 2, i32 9, i32 6, i32 3, i32 0, i32 7, i32 4, i32 1, i32 8, i32 5, i32 2]
@format = constant [5 x i8] c"%lu\0A\00"

; CHECK-LABEL: @extended(
; CHECK: add <4 x i32>
define i64 @extended(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %count = phi i64 [ 4294967290, %entry ], [ %total, %loop ]
  %at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %at
  %is_small = icmp slt i32 %x, 5
  %one = zext i1 %is_small to i64
  %total = add i64 %count, %one
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i64 %total
}

; CHECK-LABEL: @chosen(
; CHECK: add <4 x i32>
define i64 @chosen(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %count = phi i64 [ 4294967290, %entry ], [ %total, %loop ]
  %at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %at
  %is_small = icmp slt i32 %x, 5
  %stepped = add i64 %count, 1
  %total = select i1 %is_small, i64 %stepped, i64 %count
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i64 %total
}

; CHECK-LABEL: @long_steps(
; CHECK: add <{{[0-9]}} x i64>
define i64 @long_steps(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %count = phi i64 [ 4294967290, %entry ], [ %total, %loop ]
  %at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %at
  %is_small = icmp slt i32 %x, 5
  %stepped = add i64 %count, 2147483648
  %total = select i1 %is_small, i64 %stepped, i64 %count
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i64 %total
}

declare i32 @printf(ptr, ...)

define i32 @main() {
  %extended = call i64 @extended(ptr @numbers, i64 37)
  call i32 (ptr, ...) @printf(ptr @format, i64 %extended)
  %chosen = call i64 @chosen(ptr @numbers, i64 37)
  call i32 (ptr, ...) @printf(ptr @format, i64 %chosen)
  %long_steps = call i64 @long_steps(ptr @numbers, i64 37)
  call i32 (ptr, ...) @printf(ptr @format, i64 %long_steps)
  ret i32 0
}
