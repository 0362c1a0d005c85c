; pass: sroa
; Every slot goes, and the refinement check compares the bytes.
; CHECK-NOT: alloca
target datalayout = "E"

declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
declare void @llvm.memmove.p0.p0.i64(ptr, ptr, i64, i1)
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)

define i64 @joined(i32 %a, i32 %b) {
  %s = alloca i64
  %high = getelementptr i8, ptr %s, i64 4
  store i32 %a, ptr %s
  store i32 %b, ptr %high
  %v = load i64, ptr %s
  ret i64 %v
}

define i16 @middle(i64 %x) {
  %s = alloca i64
  store i64 %x, ptr %s
  %p = getelementptr i8, ptr %s, i64 1
  %v = load i16, ptr %p, align 1
  ret i16 %v
}

define i32 @straddling(i64 %x, i16 %y) {
  %s = alloca i64
  store i64 %x, ptr %s
  %p = getelementptr i8, ptr %s, i64 3
  store i16 %y, ptr %p, align 1
  %q = getelementptr i8, ptr %s, i64 2
  %v = load i32, ptr %q, align 1
  ret i32 %v
}

define double @byte_into_float(double %x, i8 %y) {
  %s = alloca double
  store double %x, ptr %s
  %p = getelementptr i8, ptr %s, i64 2
  store i8 %y, ptr %p
  %v = load double, ptr %s
  ret double %v
}

define i8 @poison_stays_in_its_bytes(i32 %x) {
  %s = alloca i32
  store i32 %x, ptr %s
  store i8 poison, ptr %s
  %p = getelementptr i8, ptr %s, i64 2
  %v = load i8, ptr %p
  ret i8 %v
}

define <4 x i16> @lanes(<4 x i16> %x, i32 %y, i16 %z) {
  %s = alloca <4 x i16>
  store <4 x i16> %x, ptr %s
  %p = getelementptr i8, ptr %s, i64 2
  store i32 %y, ptr %p, align 2
  store i16 %z, ptr %s
  %v = load <4 x i16>, ptr %s
  ret <4 x i16> %v
}

define i32 @across_lanes(<4 x i16> %x) {
  %s = alloca <4 x i16>
  store <4 x i16> %x, ptr %s
  %p = getelementptr i8, ptr %s, i64 1
  %q = getelementptr i8, ptr %s, i64 4
  %v = load i32, ptr %p, align 1
  %w = load i32, ptr %q
  %sum = add i32 %v, %w
  ret i32 %sum
}

define float @filled(i8 %byte) {
  %s = alloca [16 x i8]
  call void @llvm.memset.p0.i64(ptr %s, i8 %byte, i64 16, i1 false)
  %p = getelementptr i8, ptr %s, i64 8
  %v = load float, ptr %p, align 1
  ret float %v
}

define i32 @overlapping_move(i32 %x) {
  %s = alloca i32
  store i32 %x, ptr %s
  %p = getelementptr i8, ptr %s, i64 1
  call void @llvm.memmove.p0.p0.i64(ptr %p, ptr %s, i64 3, i1 false)
  %v = load i32, ptr %s
  ret i32 %v
}

define { i8, [2 x i16] } @aggregate({ i8, [2 x i16] } %x, i16 %y) {
  %s = alloca { i8, [2 x i16] }
  store { i8, [2 x i16] } %x, ptr %s
  %p = getelementptr i8, ptr %s, i64 4
  store i16 %y, ptr %p
  %v = load { i8, [2 x i16] }, ptr %s
  ret { i8, [2 x i16] } %v
}
