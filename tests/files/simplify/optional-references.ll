; A choice between null and a pointer that is not null is tested by its condition.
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
