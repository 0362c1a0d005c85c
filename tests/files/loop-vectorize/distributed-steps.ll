; A step that the scalar part of a distributed loop overwrites is no invariant.
; pass: loop-vectorize
; expect: 2048
target triple = "x86_64-unknown-linux-gnu"

; CHECK-LABEL: @doubles_its_step(
; CHECK: mul <8 x i32>
define i32 @doubles_its_step(ptr noalias %step, ptr noalias %b, i64 %n) "target-features"="+avx2" {
entry:
  br label %loop
loop:
  %sum = phi i32 [ 1, %entry ], [ %sum.next, %loop ]
  %i = phi i64 [ 0, %entry ], [ %i.next, %loop ]
  %added = load i32, ptr %step
  %sum.next = add i32 %sum, %added
  store i32 %sum.next, ptr %step
  %at = getelementptr i32, ptr %b, i64 %i
  %x = load i32, ptr %at
  %seeded = xor i32 %x, 5
  %mixed = mul i32 %seeded, -2048144789
  %turned = xor i32 %mixed, 9
  %hash = mul i32 %turned, -1028477387
  store i32 %hash, ptr %at
  %i.next = add i64 %i, 1
  %more = icmp slt i64 %i.next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %sum.next
}

; CHECK-LABEL: @main(
define i32 @main() {
  %step = alloca i32
  %b = alloca [11 x i32]
  store i32 1, ptr %step
  call void @llvm.memset.p0.i64(ptr %b, i8 0, i64 44, i1 false)
  %sum = call i32 @doubles_its_step(ptr %step, ptr %b, i64 11)
  call i32 (ptr, ...) @printf(ptr @format, i32 %sum)
  ret i32 0
}

@format = constant [4 x i8] c"%d\0A\00"
declare i32 @printf(ptr, ...)
