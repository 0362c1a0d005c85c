; A number whose decimal form would be too long to read back is written in hexadecimal.
; pass: simplify
; CHECK: ret i400000 u0x4000
define i400000 @high_bit() {
  %x = shl i400000 1, 399990
  ret i400000 %x
}

; CHECK: ret i400000 -2
define i400000 @small_negative() {
  %x = sub i400000 1, 3
  ret i400000 %x
}
