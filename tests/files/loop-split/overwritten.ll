; A range is cut at the iteration that overwrites what all read, unless that looks to lie before it.
; pass: loop-split
; unchanged: @behind
; expect: 1873042671889479743
; expect: 17221277287709226618
target triple = "x86_64-unknown-linux-gnu"

@memory = internal global [400 x i32] zeroinitializer, align 16
@.str = private constant [5 x i8] c"%lu\0A\00", align 1

; for (L i = 0; i < n; i++) a[i] = a[m] + b[i]; return 0;
; CHECK-LABEL: @ahead(
; CHECK: store i32
; CHECK: store i32
define i64 @ahead(ptr %a, ptr %b, i64 %n, i64 %m) "target-features"="+avx2" {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %0, label %for.cond.cleanup

for.cond.cleanup:
  ret i64 0

0:
  %arrayidx = getelementptr inbounds [4 x i8], ptr %a, i64 %m
  br label %for.body

for.body:
  %1 = phi i64 [ 0, %0 ], [ %inc, %for.body ]
  %2 = load i32, ptr %arrayidx, align 4
  %arrayidx1 = getelementptr inbounds [4 x i8], ptr %b, i64 %1
  %3 = load i32, ptr %arrayidx1, align 4
  %add = add i32 %2, %3
  %arrayidx2 = getelementptr inbounds [4 x i8], ptr %a, i64 %1
  store i32 %add, ptr %arrayidx2, align 4
  %inc = add nuw nsw i64 %1, 1
  %cmp.1 = icmp slt i64 %inc, %n
  br i1 %cmp.1, label %for.body, label %for.cond.cleanup
}

declare void @llvm.lifetime.start.p0(ptr captures(none))

declare void @llvm.lifetime.end.p0(ptr captures(none))

; for (L i = 0; i < n; i++) a[i + m + 1] = a[0] + b[i]; return 0;
define i64 @behind(ptr %a, ptr %b, i64 %n, i64 %m) "target-features"="+avx2" {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %0, label %for.cond.cleanup

for.cond.cleanup:
  ret i64 0

0:
  br label %for.body

for.body:
  %1 = phi i64 [ 0, %0 ], [ %inc, %for.body ]
  %2 = load i32, ptr %a, align 4
  %arrayidx1 = getelementptr inbounds [4 x i8], ptr %b, i64 %1
  %3 = load i32, ptr %arrayidx1, align 4
  %add = add i32 %2, %3
  %add2 = add nsw i64 %1, %m
  %add3 = add nsw i64 %add2, 1
  %arrayidx4 = getelementptr inbounds [4 x i8], ptr %a, i64 %add3
  store i32 %add, ptr %arrayidx4, align 4
  %inc = add nuw nsw i64 %1, 1
  %cmp.1 = icmp slt i64 %inc, %n
  br i1 %cmp.1, label %for.body, label %for.cond.cleanup
}

define i32 @main() {
entry:
  call void @test(ptr @ahead)
  call void @test(ptr @behind)
  ret i32 0
}

define internal void @test(ptr %f) {
entry:
  br label %for.body

for.cond.cleanup:
  %call28 = call i32 (ptr, ...) @printf(ptr @.str, i64 %add21)
  ret void

for.body:
  %0 = phi i64 [ 0, %entry ], [ %add21, %for.cond.cleanup16 ]
  %1 = phi i64 [ 0, %entry ], [ %8, %for.cond.cleanup16 ]
  %2 = trunc nuw nsw i64 %1 to i32
  %mul5 = shl nuw nsw i32 %2, 3
  br label %for.body4

for.cond.cleanup3:
  %mul6 = mul i64 %0, 31
  %3 = mul nuw nsw i64 %1, 25
  %4 = add nuw nsw i64 %3, 3
  %5 = mul nuw nsw i64 %1, 9
  %call = call i64 %f(ptr @memory, ptr getelementptr inbounds (i8, ptr @memory, i64 800), i64 %4, i64 %5)
  %add11 = add i64 %mul6, %call
  br label %for.body17

for.body4:
  %6 = phi i32 [ %2, %for.body ], [ %add, %for.body4 ]
  %7 = phi i64 [ 0, %for.body ], [ %inc, %for.body4 ]
  %mul = mul i32 %6, 1664525
  %add = add i32 %mul, 1013904223
  %shr = lshr i32 %add, %mul5
  %arrayidx = getelementptr inbounds [4 x i8], ptr @memory, i64 %7
  store i32 %shr, ptr %arrayidx, align 4
  %inc = add nuw nsw i64 %7, 1
  %cmp2 = icmp slt i64 %inc, 400
  br i1 %cmp2, label %for.body4, label %for.cond.cleanup3

for.cond.cleanup16:
  %8 = add nuw nsw i64 %1, 1
  %cmp = icmp slt i64 %8, 4
  br i1 %cmp, label %for.body, label %for.cond.cleanup

for.body17:
  %9 = phi i64 [ %add11, %for.cond.cleanup3 ], [ %add21, %for.body17 ]
  %10 = phi i64 [ 0, %for.cond.cleanup3 ], [ %inc23, %for.body17 ]
  %mul18 = mul i64 %9, 3
  %arrayidx19 = getelementptr inbounds [4 x i8], ptr @memory, i64 %10
  %11 = load i32, ptr %arrayidx19, align 4
  %conv20 = zext i32 %11 to i64
  %add21 = add i64 %mul18, %conv20
  %inc23 = add nuw nsw i64 %10, 1
  %cmp14 = icmp slt i64 %inc23, 400
  br i1 %cmp14, label %for.body17, label %for.cond.cleanup16
}

declare i32 @printf(ptr noundef, ...)
