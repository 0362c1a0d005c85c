; Sums of squares have closed forms, also where they wrap.
; pass: indvars
; unchanged: @cubes
; expect: 16159748135357485475
; expect: 17468524280367796693
; expect: 16906402912799287965
target triple = "x86_64-unknown-linux-gnu"

@memory = internal global [400 x i32] zeroinitializer, align 16
@.str = private constant [5 x i8] c"%lu\0A\00", align 1

; unsigned long s = 0; for (L i = 0; i < n; i++) s += i * i + m; return s;
; CHECK-LABEL: @squares(
; CHECK-NOT: for.body
; CHECK: }
define i64 @squares(ptr %a, ptr %b, i64 %n, i64 %m) "target-features"="+avx2" {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %1, label %for.cond.cleanup

for.cond.cleanup:
  %0 = phi i64 [ 0, %entry ], [ %add1, %for.body ]
  ret i64 %0

1:
  br label %for.body

for.body:
  %2 = phi i64 [ 0, %1 ], [ %add1, %for.body ]
  %3 = phi i64 [ 0, %1 ], [ %inc, %for.body ]
  %mul = mul nuw nsw i64 %3, %3
  %add = add nsw i64 %mul, %m
  %add1 = add i64 %2, %add
  %inc = add nuw nsw i64 %3, 1
  %cmp.1 = icmp slt i64 %inc, %n
  br i1 %cmp.1, label %for.body, label %for.cond.cleanup
}

declare void @llvm.lifetime.start.p0(ptr captures(none))

declare void @llvm.lifetime.end.p0(ptr captures(none))

; U s = 1; for (U i = 0; i < (U)n; i++) s += (i * 99991 + 5) * (i * 70001 - 3); return s;
; CHECK-LABEL: @wrapping_products(
; CHECK-NOT: for.body
; CHECK: }
define i64 @wrapping_products(ptr %a, ptr %b, i64 %n, i64 %m) "target-features"="+avx2" {
entry:
  %conv = trunc i64 %n to i32
  %cmp = icmp ne i32 %conv, 0
  br i1 %cmp, label %1, label %for.cond.cleanup

for.cond.cleanup:
  %0 = phi i32 [ 1, %entry ], [ %add4, %for.body ]
  %conv5 = zext i32 %0 to i64
  ret i64 %conv5

1:
  br label %for.body

for.body:
  %2 = phi i32 [ 1, %1 ], [ %add4, %for.body ]
  %3 = phi i32 [ 0, %1 ], [ %inc, %for.body ]
  %mul = mul i32 %3, 99991
  %add = add i32 %mul, 5
  %mul2 = mul i32 %3, 70001
  %sub = add i32 %mul2, -3
  %mul3 = mul i32 %add, %sub
  %add4 = add i32 %2, %mul3
  %inc = add nuw i32 %3, 1
  %cmp.1 = icmp ult i32 %inc, %conv
  br i1 %cmp.1, label %for.body, label %for.cond.cleanup
}

; unsigned long s = 0; for (L i = 0; i < n; i++) s += i * i * i; return s;
define i64 @cubes(ptr %a, ptr %b, i64 %n, i64 %m) "target-features"="+avx2" {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %1, label %for.cond.cleanup

for.cond.cleanup:
  %0 = phi i64 [ 0, %entry ], [ %add, %for.body ]
  ret i64 %0

1:
  br label %for.body

for.body:
  %2 = phi i64 [ 0, %1 ], [ %add, %for.body ]
  %3 = phi i64 [ 0, %1 ], [ %inc, %for.body ]
  %mul = mul nuw nsw i64 %3, %3
  %mul1 = mul nuw nsw i64 %mul, %3
  %add = add i64 %2, %mul1
  %inc = add nuw nsw i64 %3, 1
  %cmp.1 = icmp slt i64 %inc, %n
  br i1 %cmp.1, label %for.body, label %for.cond.cleanup
}

define i32 @main() {
entry:
  call void @test(ptr @squares)
  call void @test(ptr @wrapping_products)
  call void @test(ptr @cubes)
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
  %1 = phi i32 [ 0, %entry ], [ %inc26, %for.cond.cleanup16 ]
  %mul5 = shl nuw nsw i32 %1, 3
  br label %for.body4

for.cond.cleanup3:
  %mul6 = mul i64 %0, 31
  %mul7 = mul nuw nsw i32 %1, 25
  %add8 = add nuw nsw i32 %mul7, 3
  %conv = zext nneg i32 %add8 to i64
  %mul9 = mul nuw nsw i32 %1, 9
  %conv10 = zext nneg i32 %mul9 to i64
  %call = call i64 %f(ptr @memory, ptr getelementptr inbounds (i8, ptr @memory, i64 800), i64 %conv, i64 %conv10)
  %add11 = add i64 %mul6, %call
  br label %for.body17

for.body4:
  %2 = phi i32 [ %1, %for.body ], [ %add, %for.body4 ]
  %3 = phi i64 [ 0, %for.body ], [ %inc, %for.body4 ]
  %mul = mul i32 %2, 1664525
  %add = add i32 %mul, 1013904223
  %shr = lshr i32 %add, %mul5
  %arrayidx = getelementptr inbounds [4 x i8], ptr @memory, i64 %3
  store i32 %shr, ptr %arrayidx, align 4
  %inc = add nuw nsw i64 %3, 1
  %cmp2 = icmp slt i64 %inc, 400
  br i1 %cmp2, label %for.body4, label %for.cond.cleanup3

for.cond.cleanup16:
  %inc26 = add nuw nsw i32 %1, 1
  %cmp = icmp slt i32 %inc26, 4
  br i1 %cmp, label %for.body, label %for.cond.cleanup

for.body17:
  %4 = phi i64 [ %add11, %for.cond.cleanup3 ], [ %add21, %for.body17 ]
  %5 = phi i64 [ 0, %for.cond.cleanup3 ], [ %inc23, %for.body17 ]
  %mul18 = mul i64 %4, 3
  %arrayidx19 = getelementptr inbounds [4 x i8], ptr @memory, i64 %5
  %6 = load i32, ptr %arrayidx19, align 4
  %conv20 = zext i32 %6 to i64
  %add21 = add i64 %mul18, %conv20
  %inc23 = add nuw nsw i64 %5, 1
  %cmp14 = icmp slt i64 %inc23, 400
  br i1 %cmp14, label %for.body17, label %for.cond.cleanup16
}

declare i32 @printf(ptr noundef, ...)
