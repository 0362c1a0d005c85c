; Rows that start on the diagonal need no guard, as the outer loop's test shows that they run.
; pass: loop-nest
; unchanged: @other_bound
; expect: 11114484411755680848
; expect: 17298843399924492490
target triple = "x86_64-unknown-linux-gnu"

@memory = internal global [400 x i32] zeroinitializer, align 16
@.str = private constant [5 x i8] c"%lu\0A\00", align 1

; n = n / 6; for (L i = 0; i < n; i++) { float s = 0; L j = i; do s += (int)b[i * n + j] >> 20; while (++j < n); a[i] = (int)s; } return 0;
; CHECK-LABEL: @upper_rows(
; CHECK: fadd float
; CHECK: fadd float
; CHECK: fadd float
; CHECK: fadd float
define i64 @upper_rows(ptr noalias %a, ptr noalias %b, i64 %n, i64 %m) "target-features"="+avx2" {
entry:
  %div = sdiv i64 %n, 6
  %cmp = icmp sgt i64 %div, 0
  br i1 %cmp, label %0, label %for.cond.cleanup

for.cond.cleanup:
  ret i64 0

0:
  br label %for.body

for.body:
  %1 = phi i64 [ 0, %0 ], [ %inc6, %do.end ]
  %mul = mul nuw nsw i64 %1, %div
  br label %do.body

do.body:
  %2 = phi float [ 0.000000e+00, %for.body ], [ %add1, %do.body ]
  %3 = phi i64 [ %1, %for.body ], [ %inc, %do.body ]
  %add = add nuw nsw i64 %mul, %3
  %arrayidx = getelementptr inbounds [4 x i8], ptr %b, i64 %add
  %4 = load i32, ptr %arrayidx, align 4
  %shr = ashr i32 %4, 20
  %conv = sitofp i32 %shr to float
  %add1 = fadd float %2, %conv
  %inc = add nuw nsw i64 %3, 1
  %cmp2 = icmp slt i64 %inc, %div
  br i1 %cmp2, label %do.body, label %do.end

do.end:
  %conv4 = fptosi float %add1 to i32
  %arrayidx5 = getelementptr inbounds [4 x i8], ptr %a, i64 %1
  store i32 %conv4, ptr %arrayidx5, align 4
  %inc6 = add nuw nsw i64 %1, 1
  %cmp.1 = icmp slt i64 %inc6, %div
  br i1 %cmp.1, label %for.body, label %for.cond.cleanup
}

declare void @llvm.lifetime.start.p0(ptr captures(none))

declare void @llvm.lifetime.end.p0(ptr captures(none))

; n = n / 6; m = m / 3; for (L i = 0; i < n; i++) { float s = 0; L j = i; do s += (int)b[i * n + j] >> 20; while (++j < m); a[i] = (int)s; } return 0;
define i64 @other_bound(ptr noalias %a, ptr noalias %b, i64 %n, i64 %m) "target-features"="+avx2" {
entry:
  %div = sdiv i64 %n, 6
  %div1 = sdiv i64 %m, 3
  %cmp = icmp sgt i64 %div, 0
  br i1 %cmp, label %0, label %for.cond.cleanup

for.cond.cleanup:
  ret i64 0

0:
  br label %for.body

for.body:
  %1 = phi i64 [ 0, %0 ], [ %inc7, %do.end ]
  %mul = mul nuw nsw i64 %1, %div
  br label %do.body

do.body:
  %2 = phi float [ 0.000000e+00, %for.body ], [ %add2, %do.body ]
  %3 = phi i64 [ %1, %for.body ], [ %inc, %do.body ]
  %add = add nuw nsw i64 %mul, %3
  %arrayidx = getelementptr inbounds [4 x i8], ptr %b, i64 %add
  %4 = load i32, ptr %arrayidx, align 4
  %shr = ashr i32 %4, 20
  %conv = sitofp i32 %shr to float
  %add2 = fadd float %2, %conv
  %inc = add nuw nsw i64 %3, 1
  %cmp3 = icmp slt i64 %inc, %div1
  br i1 %cmp3, label %do.body, label %do.end

do.end:
  %conv5 = fptosi float %add2 to i32
  %arrayidx6 = getelementptr inbounds [4 x i8], ptr %a, i64 %1
  store i32 %conv5, ptr %arrayidx6, align 4
  %inc7 = add nuw nsw i64 %1, 1
  %cmp.1 = icmp slt i64 %inc7, %div
  br i1 %cmp.1, label %for.body, label %for.cond.cleanup
}

define i32 @main() {
entry:
  call void @test(ptr @upper_rows)
  call void @test(ptr @other_bound)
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
