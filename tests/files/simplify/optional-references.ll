; A choice between a marker, such as null, and a value that differs from it is tested by its condition.
; pass: simplify
; unchanged: @may_be_null

; CHECK-LABEL: @field(
; CHECK-NOT: select
; CHECK: ret i1 %is_some
define i1 @field(i1 %is_some, ptr nonnull %option) {
  %payload = getelementptr inbounds i8, ptr %option, i64 4
  %reference = select i1 %is_some, ptr %payload, ptr null
  %is_present = icmp ne ptr %reference, null
  store volatile i32 0, ptr %option
  ret i1 %is_present
}

define i1 @may_be_null(i1 %is_some, ptr %pointer, ptr %out) {
  %reference = select i1 %is_some, ptr %pointer, ptr null
  store ptr %reference, ptr %out
  %is_present = icmp ne ptr %reference, null
  ret i1 %is_present
}

; CHECK-LABEL: @niche(
; CHECK: ret i1 %is_some
define i1 @niche(i1 %is_some, i32 %x, ptr %out) {
  %thousandths = urem i32 %x, 1000
  %millionths = mul i32 %thousandths, 1000
  %option = select i1 %is_some, i32 %millionths, i32 1000000
  store i32 %option, ptr %out
  %is_present = icmp ne i32 %option, 1000000
  ret i1 %is_present
}
