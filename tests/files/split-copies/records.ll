; A small record is copied word by word, and a word is cut again between two fields.
; pass: split-copies
; unchanged: @too_large @bytes @vector @is_volatile @initial_value @stays_small @streams
@initial = constant [2 x i64] [i64 1, i64 2]
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)

; CHECK-LABEL: @words(
; CHECK: ptr align 8 %to, ptr align 8 %from, i64 8,
; CHECK: %to, i64 8
; CHECK: i64 8, i1 false
; CHECK: %to, i64 16
; CHECK: i64 8, i1 false
define void @words(ptr %to, ptr %from) {
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %to, ptr align 8 %from, i64 24, i1 false)
  ret void
}

; CHECK-LABEL: @fields(
; CHECK: i64 8, i1 false
; CHECK: i64 4, i1 false
; CHECK: %from, i64 12
; CHECK: ptr align 4
; CHECK-NOT: tbaa.struct
; CHECK: ret
define void @fields(ptr %to, ptr %from) {
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %to, ptr align 8 %from, i64 16, i1 false), !tbaa.struct !0
  ret void
}

define void @streams(ptr %to, ptr %from) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %source = getelementptr i8, ptr %from, i64 %i
  %destination = getelementptr i8, ptr %to, i64 %i
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %destination, ptr align 8 %source, i64 16, i1 false)
  %next = add i64 %i, 16
  %more = icmp ult i64 %next, 48
  br i1 %more, label %loop, label %done
done:
  ret void
}

define void @too_large(ptr %to, ptr %from) {
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %to, ptr align 8 %from, i64 96, i1 false)
  ret void
}

define void @bytes(ptr %to, ptr %from) {
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %to, ptr align 1 %from, i64 16, i1 false)
  ret void
}

define void @vector(ptr %to, ptr %from) {
  call void @llvm.memcpy.p0.p0.i64(ptr align 16 %to, ptr align 16 %from, i64 16, i1 false)
  ret void
}

define void @is_volatile(ptr %to, ptr %from) {
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %to, ptr align 8 %from, i64 16, i1 true)
  ret void
}

define void @initial_value(ptr %to) {
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %to, ptr align 8 @initial, i64 16, i1 false)
  ret void
}

define void @stays_small(ptr %to, ptr %from) optsize {
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %to, ptr align 8 %from, i64 16, i1 false)
  ret void
}

!0 = !{i64 0, i64 8, !1, i64 8, i64 4, !1, i64 12, i64 4, !1}
!1 = !{!2, !2, i64 0}
!2 = !{!"char", !3, i64 0}
!3 = !{!"root"}
