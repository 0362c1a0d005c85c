; A test of an ordering becomes a comparison of what was ordered.
; pass: simplify
; unchanged: @ordering_is_kept @not_all_numbers

; CHECK-LABEL: @first_then_second(
; CHECK-NOT: call
; CHECK: phi i1
define i1 @first_then_second(i32 %a, i32 %b, i32 %c, ptr %d) {
entry:
  %first = call i8 @llvm.ucmp.i8.i32(i32 %a, i32 %b)
  %is_tie = icmp eq i32 %a, %b
  br i1 %is_tie, label %tie, label %join
tie:
  %other = load i32, ptr %d
  %second = call i8 @llvm.scmp.i8.i32(i32 %c, i32 %other)
  br label %join
join:
  %order = phi i8 [ %first, %entry ], [ %second, %tie ]
  %is_less = icmp eq i8 %order, -1
  ret i1 %is_less
}

define i1 @ordering_is_kept(i32 %a, i32 %b, i1 %is_tie, ptr %d) {
entry:
  %first = call i8 @llvm.ucmp.i8.i32(i32 %a, i32 %b)
  store i8 %first, ptr %d
  br i1 %is_tie, label %tie, label %join
tie:
  %second = load volatile i8, ptr %d
  br label %join
join:
  %order = phi i8 [ %first, %entry ], [ %second, %tie ]
  %is_less = icmp eq i8 %order, -1
  ret i1 %is_less
}

; CHECK-LABEL: @partial_order(
; CHECK: %is_some = fcmp ord double %x, %y
define i1 @partial_order(double %x, double %y, ptr %out) {
  %at_most = fcmp ole double %x, %y
  %at_least = fcmp oge double %x, %y
  %below = fcmp olt double %x, %y
  %less_or_equal = sext i1 %below to i8
  %greater_or_none = select i1 %at_least, i8 1, i8 2
  %order = select i1 %at_most, i8 %less_or_equal, i8 %greater_or_none
  store i8 %order, ptr %out
  %is_some = icmp ne i8 %order, 2
  ret i1 %is_some
}

define i1 @not_all_numbers(i1 %p, i1 %q, i8 %x, ptr %out) {
  %inner = select i1 %q, i8 %x, i8 2
  %outer = select i1 %p, i8 5, i8 %inner
  store i8 %outer, ptr %out
  %is_some = icmp ne i8 %outer, 2
  ret i1 %is_some
}
