; Two optional non-zero numbers are equal when their bits are.
; pass: -O2

; CHECK-LABEL: @same(
; CHECK-NOT: select
; CHECK: icmp eq i32
; CHECK-NEXT: ret
define i1 @same(i32 noundef %a, i32 noundef %b) {
  %has_a = icmp ne i32 %a, 0
  %has_b = icmp ne i32 %b, 0
  %equal = icmp eq i32 %a, %b
  %both = and i1 %has_b, %equal
  %lacks_b = icmp eq i32 %b, 0
  %r = select i1 %has_a, i1 %both, i1 %lacks_b
  ret i1 %r
}

; CHECK-LABEL: @other_niche(
; CHECK: select
define i1 @other_niche(i32 noundef %a, i32 noundef %b) {
  %has_a = icmp ne i32 %a, 0
  %equal = icmp eq i32 %a, %b
  %lacks_b = icmp eq i32 %b, 1
  %r = select i1 %has_a, i1 %equal, i1 %lacks_b
  ret i1 %r
}
