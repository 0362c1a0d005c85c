; A slot is kept in one type. Where that has wider lanes than a stored vector, a poison lane must not spoil its neighbour.
; pass: sroa
; expect: 7
target triple = "x86_64-unknown-linux-gnu"

@format = constant [4 x i8] c"%d\0A\00"
declare i32 @printf(ptr, ...)

; CHECK-LABEL: @both_ways(
; CHECK-NOT: alloca
; CHECK: freeze <4 x i32>
define i32 @both_ways(<2 x i64> %wide, i32 %x, i1 %is_narrow) {
entry:
  %union = alloca <2 x i64>
  br i1 %is_narrow, label %narrow, label %other
other:
  store <2 x i64> %wide, ptr %union
  br label %join
narrow:
  %lanes = insertelement <4 x i32> poison, i32 %x, i32 0
  store <4 x i32> %lanes, ptr %union
  br label %join
join:
  %first = load i32, ptr %union
  ret i32 %first
}

; Lanes that are only cut keep their poison to themselves.
; CHECK-LABEL: @cut(
; CHECK-NOT: freeze
; CHECK: ret
define <4 x i32> @cut(<2 x i64> %wide) {
  %union = alloca <2 x i64>
  store <2 x i64> %wide, ptr %union
  %narrow = load <4 x i32>, ptr %union
  ret <4 x i32> %narrow
}

define i32 @main() {
  %first = call i32 @both_ways(<2 x i64> zeroinitializer, i32 7, i1 true)
  call i32 (ptr, ...) @printf(ptr @format, i32 %first)
  ret i32 0
}
