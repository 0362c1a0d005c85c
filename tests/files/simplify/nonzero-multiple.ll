; A multiple of 8 that is not zero is at least 8, as the size of an allocation is at least its alignment.
; pass: simplify
; unchanged: @may_be_eight

; CHECK-LABEL: @at_least_eight(
; CHECK: ret i1 true
define i1 @at_least_eight(i64 %n) {
entry:
  %size = shl i64 %n, 3
  %is_empty = icmp eq i64 %size, 0
  br i1 %is_empty, label %empty, label %allocate
empty:
  ret i1 false
allocate:
  %is_large = icmp ugt i64 %size, 7
  ret i1 %is_large
}

define i1 @may_be_eight(i64 %n) {
entry:
  %size = shl i64 %n, 3
  %is_empty = icmp eq i64 %size, 0
  br i1 %is_empty, label %empty, label %allocate
empty:
  ret i1 false
allocate:
  %is_large = icmp ugt i64 %size, 8
  ret i1 %is_large
}
