; A load from one of two addresses whose contents are known is a choice between those.
; pass: simplify
; unchanged: @one_is_unread @written_between

; CHECK-LABEL: @greater(
; CHECK-COUNT-2: load
; CHECK-NOT: load
; CHECK: smax
define i32 @greater(ptr %p, ptr %q) {
  %a = load i32, ptr %p
  %b = load i32, ptr %q
  %is_less = icmp slt i32 %a, %b
  %at = select i1 %is_less, ptr %q, ptr %p
  %max = load i32, ptr %at
  ret i32 %max
}

; CHECK-LABEL: @one_of_three_stores(
; CHECK-NOT: load
; CHECK: ret
define i32 @one_of_three_stores(i32 %x, i32 %y, i32 %z, i1 %c, i1 %d) {
  %list = alloca [3 x i32]
  %second = getelementptr i8, ptr %list, i64 4
  %third = getelementptr i8, ptr %list, i64 8
  store i32 %x, ptr %list
  store i32 %y, ptr %second
  store i32 %z, ptr %third
  %inner = select i1 %c, ptr %second, ptr %list
  %at = select i1 %d, ptr %third, ptr %inner
  %chosen = load i32, ptr %at
  ret i32 %chosen
}

; The second load made no promise, so the first must give up its own.
; CHECK-LABEL: @promised_less(
; CHECK-NOT: !range
; CHECK: ret
define i8 @promised_less(ptr %p, ptr %q, ptr noalias %out, i1 %c) {
  %a = load i8, ptr %p, !range !{i8 0, i8 2}
  %b = load i8, ptr %q
  %sum = add i8 %a, %b
  store i8 %sum, ptr %out
  %at = select i1 %c, ptr %p, ptr %q
  %chosen = load i8, ptr %at
  ret i8 %chosen
}

define i32 @one_is_unread(ptr %p, ptr %q) {
  %a = load i32, ptr %p
  %is_less = icmp slt i32 %a, 0
  %at = select i1 %is_less, ptr %q, ptr %p
  %chosen = load i32, ptr %at
  ret i32 %chosen
}

define i32 @written_between(ptr %p, ptr %q, ptr %r) {
  %a = load i32, ptr %p
  %b = load i32, ptr %q
  store i32 0, ptr %r
  %is_less = icmp slt i32 %a, %b
  %at = select i1 %is_less, ptr %q, ptr %p
  %max = load i32, ptr %at
  ret i32 %max
}
