; pass: address-type-promotion<merge_extensions=false>
; target: aarch64
; unchanged: @twice
define i64 @twice(i32 %i) {
  %x = sext i32 %i to i64
  %y = sext i32 %i to i64
  %r = mul i64 %x, %y
  ret i64 %r
}
