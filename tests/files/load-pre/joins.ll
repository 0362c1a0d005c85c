; pass: load-pre
; unchanged: @two_edges_lack_it @may_be_written @call_may_exit_first @other_type
declare void @writes()
declare void @may_exit() memory(none)

; CHECK-LABEL: @known_on_both
; CHECK: phi i32 [ 1, %a ], [ %u, %b ]
; CHECK-NOT: load
; CHECK: ret
define i32 @known_on_both(ptr %p, i1 %c) {
entry:
  br i1 %c, label %a, label %b
a:
  store i32 1, ptr %p
  br label %join
b:
  %u = load i32, ptr %p
  br label %join
join:
  %v = load i32, ptr %p
  ret i32 %v
}

; CHECK-LABEL: @one_edge_lacks_it
; CHECK: call void @writes
; CHECK-NEXT: load i32, ptr %p
; CHECK: phi i32
; CHECK-NEXT: ret
define i32 @one_edge_lacks_it(ptr %p, i1 %c) {
entry:
  store i32 1, ptr %p
  br i1 %c, label %a, label %join
a:
  call void @writes()
  br label %join
join:
  %v = load i32, ptr %p
  ret i32 %v
}

; CHECK-LABEL: @carried_round_a_loop
; CHECK: load i32
; CHECK: loop:
; CHECK-NOT: load
; CHECK: ret
define void @carried_round_a_loop(ptr %p) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %next = add i64 %i, 1
  %from = getelementptr i32, ptr %p, i64 %i
  %to = getelementptr i32, ptr %p, i64 %next
  %v = load i32, ptr %from
  %w = mul i32 %v, 3
  store i32 %w, ptr %to
  %again = icmp ult i64 %next, 5
  br i1 %again, label %loop, label %out
out:
  ret void
}

; CHECK-LABEL: @range_of_earlier_load
; CHECK-NOT: !range
; CHECK: ret
define i32 @range_of_earlier_load(ptr %p, i1 %c) {
entry:
  br i1 %c, label %a, label %b
a:
  store i32 1, ptr %p
  br label %join
b:
  %u = load i32, ptr %p, !range !0
  br label %join
join:
  %v = load i32, ptr %p
  ret i32 %v
}

define i32 @two_edges_lack_it(ptr %p, i8 %k) {
entry:
  switch i8 %k, label %join [ i8 0, label %a
                              i8 1, label %b ]
a:
  store i32 1, ptr %p
  br label %join
b:
  call void @writes()
  br label %join
join:
  %v = load i32, ptr %p
  ret i32 %v
}

define i32 @may_be_written(ptr %p, ptr %q, i1 %c) {
entry:
  br i1 %c, label %a, label %join
a:
  store i32 1, ptr %p
  store i8 2, ptr %q
  br label %join
join:
  %v = load i32, ptr %p
  ret i32 %v
}

define i32 @call_may_exit_first(ptr %p, i1 %c) {
entry:
  br i1 %c, label %a, label %join
a:
  store i32 1, ptr %p
  br label %join
join:
  call void @may_exit()
  %v = load i32, ptr %p
  ret i32 %v
}

define i32 @other_type(ptr %p, i1 %c) {
entry:
  br i1 %c, label %a, label %join
a:
  store i16 1, ptr %p
  br label %join
join:
  %v = load i32, ptr %p
  ret i32 %v
}
!0 = !{i32 0, i32 2}
