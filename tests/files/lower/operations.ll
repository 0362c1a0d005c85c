; pass: lower
; unchanged: @already_plain

; CHECK-LABEL: @wide_product(
; CHECK-NOT: mul i256
; CHECK: ret i64
define i64 @wide_product(i128 %x, i128 %y) {
  %a = zext i128 %x to i256
  %b = sext i128 %y to i256
  %product = mul i256 %a, %b
  %high = lshr i256 %product, 150
  %r = trunc i256 %high to i64
  ret i64 %r
}

; CHECK-LABEL: @masked(
; CHECK-NOT: @llvm.masked
; CHECK: ret <2 x i32>
define <2 x i32> @masked(ptr %p, i32 %x, i32 %y) {
  %first = insertelement <2 x i32> zeroinitializer, i32 %x, i32 0
  %both = insertelement <2 x i32> %first, i32 %y, i32 1
  %mask = icmp sgt <2 x i32> %both, zeroinitializer
  %old = call <2 x i32> @llvm.masked.load.v2i32.p0(ptr align 4 %p, <2 x i1> %mask, <2 x i32> %both)
  call void @llvm.masked.store.v2i32.p0(<2 x i32> %both, ptr align 4 %p, <2 x i1> %mask)
  ret <2 x i32> %old
}

; CHECK-LABEL: @narrow_maximum(
; CHECK: cmpxchg
define i8 @narrow_maximum(ptr %p, i8 %x) {
  %old = atomicrmw max ptr %p, i8 %x seq_cst
  ret i8 %old
}

define i128 @already_plain(ptr %p, i32 %x, i128 %y) {
  %old = atomicrmw max ptr %p, i32 %x seq_cst
  %wide = sext i32 %old to i128
  %product = mul i128 %wide, %y
  ret i128 %product
}

declare <2 x i32> @llvm.masked.load.v2i32.p0(ptr, <2 x i1>, <2 x i32>)
declare void @llvm.masked.store.v2i32.p0(<2 x i32>, ptr, <2 x i1>)
