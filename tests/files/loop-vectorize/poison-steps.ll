; The first lane of a variable does not depend on its step, which may be poison.
; pass: loop-vectorize
; expect: 5
target triple = "x86_64-unknown-linux-gnu"

; CHECK-LABEL: @ramp(
; CHECK: freeze i32 %step
; CHECK: store <4 x i32>
define void @ramp(ptr %a, i64 %n, i32 %step) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %loop ]
  %x = phi i32 [ 5, %entry ], [ %x.next, %loop ]
  %at = getelementptr inbounds i32, ptr %a, i64 %i
  store i32 %x, ptr %at
  %x.next = add i32 %x, %step
  %i.next = add nuw i64 %i, 1
  %more = icmp ult i64 %i.next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @main(
define i32 @main() {
  %a = alloca [64 x i32]
  call void @ramp(ptr %a, i64 64, i32 poison)
  %first = load i32, ptr %a
  call i32 (ptr, ...) @printf(ptr @format, i32 %first)
  ret i32 0
}

@format = constant [4 x i8] c"%d\0A\00"
declare i32 @printf(ptr, ...)
