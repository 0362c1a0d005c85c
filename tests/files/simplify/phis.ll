; pass: simplify
; unchanged: @undef_may_not_become_poison

; CHECK-LABEL: @decided_by_a_back_edge(
; CHECK-NOT: phi i32 [ 5
; CHECK-NOT: ret i32 1
; CHECK: ret i32 5
define i32 @decided_by_a_back_edge(i32 %n) {
entry:
  br label %loop
loop:
  %k = phi i32 [ 5, %entry ], [ %same, %latch ]
  %i = phi i32 [ 0, %entry ], [ %j, %latch ]
  %odd = icmp eq i32 %k, 4
  br i1 %odd, label %never, label %latch
never:
  ret i32 1
latch:
  %same = or i32 %k, 0
  %j = add i32 %i, 1
  %c = icmp ult i32 %j, 4
  br i1 %c, label %loop, label %out
out:
  ret i32 %k
}

; CHECK-LABEL: @constant_that_the_edge_tested(
; CHECK: ret i32 %x
define i32 @constant_that_the_edge_tested(i32 %x) {
entry:
  %c = icmp eq i32 %x, 0
  br i1 %c, label %zero, label %join
zero:
  br label %join
join:
  %r = phi i32 [ 0, %zero ], [ %x, %entry ]
  ret i32 %r
}

define i32 @undef_may_not_become_poison(i32 %x, i1 %c) {
entry:
  br i1 %c, label %then, label %join
then:
  br label %join
join:
  %r = phi i32 [ undef, %then ], [ %x, %entry ]
  ret i32 %r
}

; CHECK-LABEL: @member_of_a_phi(
; CHECK-NOT: insertvalue
; CHECK: phi i32
define i32 @member_of_a_phi(i32 %x, i1 %c) {
entry:
  br i1 %c, label %then, label %join
then:
  %pair = insertvalue { i8, i32 } { i8 1, i32 poison }, i32 %x, 1
  br label %join
join:
  %r = phi { i8, i32 } [ %pair, %then ], [ zeroinitializer, %entry ]
  %v = extractvalue { i8, i32 } %r, 1
  ret i32 %v
}

; CHECK-LABEL: @counter_is_not_negative(
; CHECK: zext nneg i32 %i to i64
define i64 @counter_is_not_negative() {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %j, %loop ]
  %wide = sext i32 %i to i64
  %j = add nsw i32 %i, 3
  %c = icmp ne i32 %j, 12
  br i1 %c, label %loop, label %out
out:
  ret i64 %wide
}

; CHECK-LABEL: @twin_counters(
; CHECK: ret i8 0
define i8 @twin_counters(i8 %step) {
entry:
  br label %loop
loop:
  %a = phi i8 [ 1, %entry ], [ %next.a, %loop ]
  %b = phi i8 [ 1, %entry ], [ %next.b, %loop ]
  %next.a = mul i8 %a, %step
  %next.b = mul i8 %b, %step
  %c = icmp ult i8 %next.a, 9
  br i1 %c, label %loop, label %out
out:
  %d = sub i8 %a, %b
  ret i8 %d
}

; CHECK-LABEL: @side_that_the_edge_takes(
; CHECK-NOT: select
; CHECK: ret
define i8 @side_that_the_edge_takes(i1 %c, i8 %x, i8 %y) {
entry:
  %chosen = select i1 %c, i8 %x, i8 %y
  br i1 %c, label %join, label %other
other:
  br label %join
join:
  %r = phi i8 [ %chosen, %entry ], [ 3, %other ]
  ret i8 %r
}
