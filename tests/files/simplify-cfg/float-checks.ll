; A check for NaN on one side of a comparison comes first, so that the comparison can become a select.
; pass: simplify-cfg
; unchanged: @other_floats @likely_way_out

declare void @fail(i1)

; CHECK-LABEL: @partial_order(
; CHECK: fcmp uno double %x, %y
; CHECK-NOT: phi
; CHECK: select i1 %at_most
define i8 @partial_order(double %x, double %y) {
  %at_most = fcmp ole double %x, %y
  br i1 %at_most, label %ordered, label %check
ordered:
  %less = fcmp olt double %x, %y
  %sign = sext i1 %less to i8
  br label %join
check:
  %at_least = fcmp ole double %y, %x
  br i1 %at_least, label %join, label %failure, !prof !0
join:
  %order = phi i8 [ %sign, %ordered ], [ 1, %check ]
  ret i8 %order
failure:
  call void @fail(i1 %at_least)
  unreachable
}

; CHECK-LABEL: @shared_failure(
; CHECK: fcmp uno double %x, %y
; CHECK: select i1 %above
define i8 @shared_failure(double %x, double %y, i1 %early) {
entry:
  br i1 %early, label %failure, label %compare, !prof !1
compare:
  %above = fcmp ugt double %x, %y
  br i1 %above, label %check, label %join
check:
  %below = fcmp ult double %x, %y
  br i1 %below, label %failure, label %join
join:
  %order = phi i8 [ 3, %compare ], [ 7, %check ]
  ret i8 %order
failure:
  %reason = phi i8 [ 1, %entry ], [ 2, %check ]
  ret i8 %reason
}

define i8 @other_floats(double %x, double %y, double %z) {
entry:
  %at_most = fcmp ole double %x, %y
  br i1 %at_most, label %join, label %check
check:
  %at_least = fcmp oge double %x, %z
  br i1 %at_least, label %join, label %failure, !prof !0
join:
  %order = phi i8 [ 0, %entry ], [ 1, %check ]
  ret i8 %order
failure:
  call void @fail(i1 false)
  unreachable
}

define i8 @likely_way_out(double %x, double %y) {
entry:
  %less = fcmp olt double %x, %y
  br i1 %less, label %join, label %check
check:
  %equal = fcmp oeq double %x, %y
  br i1 %equal, label %join, label %greater, !prof !1
join:
  %order = phi i8 [ -1, %entry ], [ 0, %check ]
  ret i8 %order
greater:
  call void @fail(i1 false)
  ret i8 1
}

!0 = !{!"branch_weights", i32 2000, i32 1}
!1 = !{!"branch_weights", i32 1, i32 2000}
