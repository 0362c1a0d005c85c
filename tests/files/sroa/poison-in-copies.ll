; A copy through a temporary becomes a load and a store. Poison in some of its bytes must not spoil the others.
; pass: sroa,inline,sroa
; expect: 7 8
target triple = "x86_64-unknown-linux-gnu"

@format = constant [7 x i8] c"%d %d\0A\00"
declare i32 @printf(ptr, ...)
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)

define internal void @move(ptr %to, ptr %from) {
  %temporary = alloca [4 x i8]
  call void @llvm.memcpy.p0.p0.i64(ptr %temporary, ptr %from, i64 4, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %temporary, i64 4, i1 false)
  ret void
}

; CHECK-LABEL: @fields(
; CHECK-NOT: alloca
; CHECK: freeze i16 %payload
define i32 @fields(i16 %tag, i16 %payload) noinline {
  %record = alloca [4 x i8], align 4
  %copy = alloca [4 x i8], align 4
  %second = getelementptr i8, ptr %record, i64 2
  store i16 %tag, ptr %record
  store i16 %payload, ptr %second
  call void @move(ptr %copy, ptr %record)
  %read = load i16, ptr %copy
  %wide = zext i16 %read to i32
  ret i32 %wide
}

; CHECK-LABEL: @lanes(
; CHECK-NOT: alloca
; CHECK: freeze <2 x i16>
define i32 @lanes(i16 %tag) noinline {
  %record = alloca [4 x i8], align 4
  %copy = alloca [4 x i8], align 4
  %lanes = insertelement <2 x i16> poison, i16 %tag, i32 0
  store <2 x i16> %lanes, ptr %record
  call void @move(ptr %copy, ptr %record)
  %read = load i16, ptr %copy
  %wide = zext i16 %read to i32
  ret i32 %wide
}

; A load that promises to be defined stands for no copy.
; CHECK-LABEL: @defined(
; CHECK-NOT: freeze
; CHECK: ret
define i32 @defined(i16 %low, i16 %high) {
  %pair = alloca [4 x i8], align 4
  %second = getelementptr i8, ptr %pair, i64 2
  store i16 %low, ptr %pair
  store i16 %high, ptr %second
  %both = load i32, ptr %pair, !noundef !{}
  ret i32 %both
}

define i32 @main() {
  %first = call i32 @fields(i16 7, i16 poison)
  %second = call i32 @lanes(i16 8)
  call i32 (ptr, ...) @printf(ptr @format, i32 %first, i32 %second)
  ret i32 0
}
