; A ppc_fp128 lies in memory with its larger double first, whatever the byte order. On a big-endian
; machine the double at offset 0 of the constant 1.0 + 2^-60 is 1.0, and not the small part.
; pass: -O2
; CHECK: ret double 1.0
target datalayout = "E-m:e-Fi64-i64:64-i128:128-n32:64-S128-v256:256:256-v512:512:512"
target triple = "powerpc64-unknown-linux-gnu"

@pair = constant ppc_fp128 0xM3FF00000000000003C30000000000000, align 16

define double @larger_part() {
  %part = load double, ptr @pair, align 16
  ret double %part
}

; A bitcast is a store and a load, so the larger double is the integer's high half.
; CHECK-LABEL: @high_half(
; CHECK: ret i64 4607182418800017408
define i64 @high_half() {
  %bits = bitcast ppc_fp128 0xM3FF00000000000003C30000000000000 to i128
  %high = lshr i128 %bits, 64
  %result = trunc i128 %high to i64
  ret i64 %result
}

@doubles = constant [2 x double] [double 1.0, double 0x3C30000000000000], align 16

; CHECK-LABEL: @from_doubles(
; CHECK: ret ppc_fp128 0xM3FF00000000000003C30000000000000
define ppc_fp128 @from_doubles() {
  %both = load ppc_fp128, ptr @doubles, align 16
  ret ppc_fp128 %both
}
