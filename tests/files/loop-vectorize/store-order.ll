; A store may give memory a new type, so two stores keep their order whatever their tags say.
; pass: loop-vectorize,slp-vectorize
; expect: 1065353216 1065353216
target triple = "x86_64-unknown-linux-gnu"

; CHECK-LABEL: @in_a_loop(
; CHECK: ptrtoint
; CHECK: store <4 x float>
define void @in_a_loop(ptr %floats, ptr %ints, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %f = getelementptr inbounds float, ptr %floats, i64 %i
  store float 1.0, ptr %f, !tbaa !3
  %p = getelementptr inbounds i32, ptr %ints, i64 %i
  store i32 7, ptr %p, !tbaa !4
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @in_a_row(
; CHECK-NOT: store <
; CHECK: ret void
define void @in_a_row(ptr %ints, ptr %float, i32 %x) {
  %y = add i32 %x, 1
  store i32 %y, ptr %ints, !tbaa !4
  store float 1.0, ptr %float, !tbaa !3
  %p1 = getelementptr i32, ptr %ints, i64 1
  store i32 %y, ptr %p1, !tbaa !4
  ret void
}

; One element of another type must not make its neighbours poison.
; CHECK-LABEL: @wide_loads_have_no_tag(
; CHECK: load <4 x i32>
; CHECK-NOT: !tbaa
; CHECK: store <4 x i32>
define void @wide_loads_have_no_tag(ptr %from, ptr noalias %to) {
entry:
  store float 1.0, ptr %from, !tbaa !3
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %f = getelementptr inbounds i32, ptr %from, i64 %i
  %x = load i32, ptr %f, !tbaa !4
  %p = getelementptr inbounds i32, ptr %to, i64 %i
  store i32 %x, ptr %p
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, 8
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

@format = constant [7 x i8] c"%d %d\0A\00"
declare i32 @printf(ptr, ...)
declare ptr @malloc(i64)

define i32 @main() {
  %memory = call ptr @malloc(i64 256)
  %second = getelementptr i8, ptr %memory, i64 4
  call void @in_a_loop(ptr %memory, ptr %second, i64 32)
  %a = load i32, ptr %second
  call void @in_a_row(ptr %memory, ptr %memory, i32 1)
  %b = load i32, ptr %memory
  call i32 (ptr, ...) @printf(ptr @format, i32 %a, i32 %b)
  ret i32 0
}

!0 = !{!"root"}
!1 = !{!"float", !0, i64 0}
!2 = !{!"int", !0, i64 0}
!3 = !{!1, !1, i64 0}
!4 = !{!2, !2, i64 0}
