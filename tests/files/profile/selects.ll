; Weights go from a branch to its select, and stay with their sides when the select is rewritten.
; pass: simplify-cfg,sroa,simplify

; CHECK-LABEL: @diamond
; CHECK: select i1 %c, i32 %x, i32 %y, !prof [[LIKELY:![0-9]+]]
define i32 @diamond(i1 %c, i32 %x, i32 %y) {
entry:
  br i1 %c, label %arm, label %join, !prof !0
arm:
  br label %join
join:
  %r = phi i32 [ %x, %arm ], [ %y, %entry ]
  ret i32 %r
}

; CHECK: @inverted
; CHECK: select i1 %c, i32 %y, i32 %x, !prof [[UNLIKELY:![0-9]+]]
define i32 @inverted(i1 %c, i32 %x, i32 %y) {
  %not = xor i1 %c, true
  %r = select i1 %not, i32 %x, i32 %y, !prof !0
  ret i32 %r
}

; CHECK: @folded
; CHECK: select i1 %c, i32 30, i32 70, !prof [[LIKELY]]
define i32 @folded(i1 %c) {
  %s = select i1 %c, i32 3, i32 7, !prof !0
  %r = mul i32 %s, 10
  ret i32 %r
}

; CHECK: @slots
; CHECK: select i1 %c, i32 %x, i32 %y, !prof [[LIKELY]]
define i32 @slots(i1 %c, i32 %x, i32 %y) {
  %a = alloca i32
  %b = alloca i32
  store i32 %x, ptr %a
  store i32 %y, ptr %b
  %p = select i1 %c, ptr %a, ptr %b, !prof !0
  %r = load i32, ptr %p
  ret i32 %r
}

; The weights of one condition say nothing of a conjunction.
; CHECK: @conjunction
; CHECK-NOT: !prof
; CHECK: ret i32
define i32 @conjunction(i1 %c, i1 %d, i32 %x, i32 %y) {
  %inner = select i1 %d, i32 %x, i32 %y
  %r = select i1 %c, i32 %inner, i32 %y, !prof !0
  ret i32 %r
}

; CHECK: [[LIKELY]] = !{!"branch_weights", i32 3, i32 1}
; CHECK: [[UNLIKELY]] = !{!"branch_weights", i32 1, i32 3}
!0 = !{!"branch_weights", i32 3, i32 1}
