; An invariant exit moves in front of the loop, and the load that it guarded follows.
; pass: licm
; unchanged: @store_comes_first @exit_reads_the_counter

; CHECK-LABEL: @guarded_load(
; CHECK: br i1 %ok
; CHECK: load i32
; CHECK: loop:
define i64 @guarded_load(ptr noalias %a, ptr %b, i64 %n, i1 %ok) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %body ]
  br i1 %ok, label %body, label %fail
body:
  %x = load i32, ptr %b, align 4
  %to = getelementptr inbounds i32, ptr %a, i64 %i
  store i32 %x, ptr %to, align 4
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %exit
fail:
  ret i64 0
exit:
  ret i64 %i
}

define i64 @store_comes_first(ptr noalias %a, ptr %b, i64 %n, i1 %ok) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %body ]
  store i64 %i, ptr %a, align 4
  br i1 %ok, label %body, label %fail
body:
  %x = load i32, ptr %b, align 4
  %to = getelementptr inbounds i32, ptr %a, i64 %i
  store i32 %x, ptr %to, align 4
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %exit
fail:
  ret i64 0
exit:
  ret i64 %i
}

define i64 @exit_reads_the_counter(ptr noalias %a, ptr %b, i64 %n, i1 %ok) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %body ]
  br i1 %ok, label %body, label %fail
body:
  %x = load i32, ptr %b, align 4
  %to = getelementptr inbounds i32, ptr %a, i64 %i
  store i32 %x, ptr %to, align 4
  %next = add nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %exit
fail:
  ret i64 %i
exit:
  ret i64 %i
}
