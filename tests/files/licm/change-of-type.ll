; A store does not sink past one that may give its bytes another type.
; pass: licm
; expect: 42
; unchanged: @retypes
@format = constant [4 x i8] c"%d\0A\00"
declare i32 @printf(ptr, ...)

!0 = !{!"root"}
!1 = !{!"first", !0, i64 0}
!2 = !{!"second", !0, i64 0}
!3 = !{!1, !1, i64 0}
!4 = !{!2, !2, i64 0}

define void @retypes(ptr %p, ptr %q, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  store i32 1, ptr %p, !tbaa !3
  %at = getelementptr i32, ptr %q, i64 %i
  store i32 42, ptr %at, !tbaa !4
  %next = add i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

define i32 @main() {
  %slot = alloca i32
  call void @retypes(ptr %slot, ptr %slot, i64 1)
  %v = load i32, ptr %slot
  call i32 (ptr, ...) @printf(ptr @format, i32 %v)
  ret i32 0
}
