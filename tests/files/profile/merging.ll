; The function that is kept is now called for both.
; pass: merge-functions
; print: frequency
; CHECK: %entry: 1.000, count 105
define internal i32 @first(i32 %x) !prof !0 {
entry:
  %r = mul i32 %x, %x
  ret i32 %r
}

define internal i32 @second(i32 %x) !prof !1 {
entry:
  %r = mul i32 %x, %x
  ret i32 %r
}

define i32 @caller(i32 %x) {
  %a = call i32 @first(i32 %x)
  %b = call i32 @second(i32 %a)
  ret i32 %b
}

!0 = !{!"function_entry_count", i64 5}
!1 = !{!"function_entry_count", i64 100}
