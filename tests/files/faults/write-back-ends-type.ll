; Bytes that are written onto themselves lose their type. Without that write, the load of the second type would look
; past the store of the first.
; pass: -O2
; expect: 5 5 5 5
@format = constant [13 x i8] c"%d %d %d %d\0A\00"
@cells = global [4 x [16 x i8]] zeroinitializer, align 4
@spare = global [16 x i8] zeroinitializer, align 4
declare i32 @printf(ptr, ...)
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
declare void @llvm.memmove.p0.p0.i64(ptr, ptr, i64, i1)

!0 = !{!"root"}
!1 = !{!"char", !0, i64 0}
!2 = !{!"first", !1, i64 0}
!3 = !{!"second", !1, i64 0}
!4 = !{!1, !1, i64 0}
!5 = !{!2, !2, i64 0}
!6 = !{!3, !3, i64 0}

define i32 @copied_there_and_back(ptr %p, ptr %q, ptr noalias %spare) noinline {
  store i32 4, ptr %q, !tbaa !6
  store i32 5, ptr %p, !tbaa !5
  call void @llvm.memcpy.p0.p0.i64(ptr %spare, ptr %q, i64 16, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %q, ptr %spare, i64 16, i1 false)
  %v = load i32, ptr %q, !tbaa !6
  ret i32 %v
}

define i32 @moved_onto_itself(ptr %p, ptr %q) noinline {
  store i32 4, ptr %q, !tbaa !6
  store i32 5, ptr %p, !tbaa !5
  call void @llvm.memmove.p0.p0.i64(ptr %q, ptr %q, i64 16, i1 false)
  %v = load i32, ptr %q, !tbaa !6
  ret i32 %v
}

define i32 @stored_without_a_tag(ptr %p, ptr %q) noinline {
  store i32 4, ptr %q, !tbaa !6
  store i32 5, ptr %p, !tbaa !5
  %all = load i64, ptr %q, align 4
  store i64 %all, ptr %q, align 4
  %v = load i32, ptr %q, !tbaa !6
  ret i32 %v
}

define i32 @stored_as_a_union(ptr %p, ptr %q) noinline {
  store i32 4, ptr %q, !tbaa !6
  store i32 5, ptr %p, !tbaa !5
  %all = load i64, ptr %q, align 4, !tbaa !4
  store i64 %all, ptr %q, align 4, !tbaa !4
  %v = load i32, ptr %q, !tbaa !6
  ret i32 %v
}

define i32 @main() {
  %a = call i32 @copied_there_and_back(ptr @cells, ptr @cells, ptr @spare)
  %second = getelementptr i8, ptr @cells, i64 16
  %b = call i32 @moved_onto_itself(ptr %second, ptr %second)
  %third = getelementptr i8, ptr @cells, i64 32
  %c = call i32 @stored_without_a_tag(ptr %third, ptr %third)
  %fourth = getelementptr i8, ptr @cells, i64 48
  %d = call i32 @stored_as_a_union(ptr %fourth, ptr %fourth)
  call i32 (ptr, ...) @printf(ptr @format, i32 %a, i32 %b, i32 %c, i32 %d)
  ret i32 0
}
