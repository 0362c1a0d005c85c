; A store of what memory holds is still needed where it gives the bytes another type, as placement `new` does.
; pass: simplify,dse
; expect: 200
; expect: 1
; expect: 7
@format = constant [4 x i8] c"%d\0A\00"
declare i32 @printf(ptr, ...)

!0 = !{!"root"}
!1 = !{!"first", !0, i64 0}
!2 = !{!"second", !0, i64 0}
!3 = !{!1, !1, i64 0}
!4 = !{!2, !2, i64 0}

; CHECK-LABEL: @same_value(
; CHECK: load
define i32 @same_value(ptr %p, ptr %q) {
  store i32 100, ptr %p, !tbaa !3
  store i32 200, ptr %q, !tbaa !4
  store i32 200, ptr %q, !tbaa !3
  %v = load i32, ptr %p, !tbaa !3
  ret i32 %v
}

define void @there_and_back(ptr %p, ptr %q) {
  store i32 1, ptr %p, !tbaa !3
  store i32 2, ptr %q, !tbaa !4
  store i32 1, ptr %p, !tbaa !3
  ret void
}

; CHECK-LABEL: @written_back(
; CHECK-COUNT-2: store
define void @written_back(ptr %p, ptr %q) {
  store i32 7, ptr %q, !tbaa !4
  %v = load i32, ptr %p, !tbaa !4
  store i32 %v, ptr %p, !tbaa !3
  ret void
}

; CHECK-LABEL: @same_type(
; CHECK-NEXT: ret void
define void @same_type(ptr %p) {
  %v = load i32, ptr %p, !tbaa !3
  store i32 %v, ptr %p, !tbaa !3
  ret void
}

define i32 @main() {
  %slot = alloca i32
  %a = call i32 @same_value(ptr %slot, ptr %slot)
  call i32 (ptr, ...) @printf(ptr @format, i32 %a)
  call void @there_and_back(ptr %slot, ptr %slot)
  %b = load i32, ptr %slot
  call i32 (ptr, ...) @printf(ptr @format, i32 %b)
  call void @written_back(ptr %slot, ptr %slot)
  %c = load i32, ptr %slot
  call i32 (ptr, ...) @printf(ptr @format, i32 %c)
  ret i32 0
}
