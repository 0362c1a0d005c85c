; A recurrence that must keep its order stays scalar, where enough work around it does not.
; pass: loop-vectorize
; unchanged: @little_else_to_do @divides_in_the_chain @middle_is_stored
; expect: 8243474132121274669
; expect: 9623363842427307033
; expect: 9889169324040411630
; expect: 935457882149554904
; expect: 11241187685082506528
target triple = "x86_64-unknown-linux-gnu"

@table = global [100 x i32] zeroinitializer, align 16
@memory = internal global [900 x i32] zeroinitializer, align 16
@.str = private constant [5 x i8] c"%lu\0A\00", align 1

; float s = 0; for (L i = 0; i < n; i++) s += 7.0f / (int)(b[i] + 1); return s * 1000;
; CHECK-LABEL: @sum_of_quotients(
; CHECK: fdiv <8 x float>
; CHECK-COUNT-8: fadd float
define i64 @sum_of_quotients(ptr %a, ptr %b, i64 %n, i64 %m) "target-features"="+avx2" {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %0, label %for.end

0:
  br label %for.body

for.body:
  %1 = phi float [ 0.000000e+00, %0 ], [ %add1, %for.body ]
  %2 = phi i64 [ 0, %0 ], [ %inc, %for.body ]
  %arrayidx = getelementptr inbounds [4 x i8], ptr %b, i64 %2
  %3 = load i32, ptr %arrayidx, align 4
  %add = add i32 %3, 1
  %conv = sitofp i32 %add to float
  %div = fdiv float 7.000000e+00, %conv
  %add1 = fadd float %1, %div
  %inc = add nuw nsw i64 %2, 1
  %cmp.1 = icmp slt i64 %inc, %n
  br i1 %cmp.1, label %for.body, label %for.end

for.end:
  %4 = phi float [ 0.000000e+00, %entry ], [ %add1, %for.body ]
  %mul = fmul float %4, 1.000000e+03
  %conv2 = fptosi float %mul to i64
  ret i64 %conv2
}

; float s = 0; for (L i = 0; i < n; i++) { s += 7.0f / (int)(b[i] + 1); a[i] = (int)s; } return 0;
; CHECK-LABEL: @running_total_is_stored(
; CHECK: fdiv <8 x float>
; CHECK: store <8 x i32>
define i64 @running_total_is_stored(ptr %a, ptr %b, i64 %n, i64 %m) "target-features"="+avx2" {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %0, label %for.end

0:
  br label %for.body

for.body:
  %1 = phi float [ 0.000000e+00, %0 ], [ %add1, %for.body ]
  %2 = phi i64 [ 0, %0 ], [ %inc, %for.body ]
  %arrayidx = getelementptr inbounds [4 x i8], ptr %b, i64 %2
  %3 = load i32, ptr %arrayidx, align 4
  %add = add i32 %3, 1
  %conv = sitofp i32 %add to float
  %div = fdiv float 7.000000e+00, %conv
  %add1 = fadd float %1, %div
  %conv2 = fptosi float %add1 to i32
  %arrayidx3 = getelementptr inbounds [4 x i8], ptr %a, i64 %2
  store i32 %conv2, ptr %arrayidx3, align 4
  %inc = add nuw nsw i64 %2, 1
  %cmp.1 = icmp slt i64 %inc, %n
  br i1 %cmp.1, label %for.body, label %for.end

for.end:
  ret i64 0
}

; float s = 0; for (L i = 0; i < n; i++) s += (int)b[i]; return s;
define i64 @little_else_to_do(ptr %a, ptr %b, i64 %n, i64 %m) "target-features"="+avx2" {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %0, label %for.end

0:
  br label %for.body

for.body:
  %1 = phi float [ 0.000000e+00, %0 ], [ %add, %for.body ]
  %2 = phi i64 [ 0, %0 ], [ %inc, %for.body ]
  %arrayidx = getelementptr inbounds [4 x i8], ptr %b, i64 %2
  %3 = load i32, ptr %arrayidx, align 4
  %conv = sitofp i32 %3 to float
  %add = fadd float %1, %conv
  %inc = add nuw nsw i64 %2, 1
  %cmp.1 = icmp slt i64 %inc, %n
  br i1 %cmp.1, label %for.body, label %for.end

for.end:
  %4 = phi float [ 0.000000e+00, %entry ], [ %add, %for.body ]
  %conv1 = fptosi float %4 to i64
  ret i64 %conv1
}

; float s = 1; for (L i = 0; i < n; i++) s = 1 + s / (int)(b[i] + 1); return s * 1000;
define i64 @divides_in_the_chain(ptr %a, ptr %b, i64 %n, i64 %m) "target-features"="+avx2" {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %0, label %for.end

0:
  br label %for.body

for.body:
  %1 = phi float [ 1.000000e+00, %0 ], [ %add1, %for.body ]
  %2 = phi i64 [ 0, %0 ], [ %inc, %for.body ]
  %arrayidx = getelementptr inbounds [4 x i8], ptr %b, i64 %2
  %3 = load i32, ptr %arrayidx, align 4
  %add = add i32 %3, 1
  %conv = sitofp i32 %add to float
  %div = fdiv float %1, %conv
  %add1 = fadd float %div, 1.000000e+00
  %inc = add nuw nsw i64 %2, 1
  %cmp.1 = icmp slt i64 %inc, %n
  br i1 %cmp.1, label %for.body, label %for.end

for.end:
  %4 = phi float [ 1.000000e+00, %entry ], [ %add1, %for.body ]
  %mul = fmul float %4, 1.000000e+03
  %conv2 = fptosi float %mul to i64
  ret i64 %conv2
}

; float s = 0; for (L i = 0; i < n; i++) { s *= 0.5f; a[i] = (int)s; s += 7.0f / (int)(b[i] + 1); } return 0;
define i64 @middle_is_stored(ptr %a, ptr %b, i64 %n, i64 %m) "target-features"="+avx2" {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %0, label %for.end

0:
  br label %for.body

for.body:
  %1 = phi float [ 0.000000e+00, %0 ], [ %add3, %for.body ]
  %2 = phi i64 [ 0, %0 ], [ %inc, %for.body ]
  %mul = fmul float %1, 5.000000e-01
  %conv = fptosi float %mul to i32
  %arrayidx = getelementptr inbounds [4 x i8], ptr %a, i64 %2
  store i32 %conv, ptr %arrayidx, align 4
  %arrayidx1 = getelementptr inbounds [4 x i8], ptr %b, i64 %2
  %3 = load i32, ptr %arrayidx1, align 4
  %add = add i32 %3, 1
  %conv2 = sitofp i32 %add to float
  %div = fdiv float 7.000000e+00, %conv2
  %add3 = fadd float %mul, %div
  %inc = add nuw nsw i64 %2, 1
  %cmp.1 = icmp slt i64 %inc, %n
  br i1 %cmp.1, label %for.body, label %for.end

for.end:
  ret i64 0
}

define i32 @main() {
entry:
  call void @run(ptr @sum_of_quotients)
  call void @run(ptr @running_total_is_stored)
  call void @run(ptr @little_else_to_do)
  call void @run(ptr @divides_in_the_chain)
  call void @run(ptr @middle_is_stored)
  ret i32 0
}

define internal void @run(ptr %kernel) {
entry:
  br label %for.body

for.body:
  %0 = phi i64 [ 0, %entry ], [ %add31, %for.end34 ]
  %1 = phi i32 [ 0, %entry ], [ %inc36, %for.end34 ]
  br label %for.body3

for.body3:
  %2 = phi i32 [ %1, %for.body ], [ %add, %for.body3 ]
  %3 = phi i64 [ 0, %for.body ], [ %4, %for.body3 ]
  %mul = mul i32 %2, 1103515245
  %add = add i32 %mul, 12345
  %shr = lshr i32 %add, 16
  %and = and i32 %shr, 63
  %arrayidx = getelementptr inbounds [4 x i8], ptr @memory, i64 %3
  store i32 %and, ptr %arrayidx, align 4
  %4 = add nuw nsw i64 %3, 1
  %cmp2 = icmp slt i64 %4, 900
  br i1 %cmp2, label %for.body3, label %for.end

for.end:
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 @table, ptr align 4 @memory, i64 400, i1 false)
  %mul15 = mul i64 %0, 31
  %cmp16 = icmp eq i32 %1, 2
  %cmp17 = icmp eq i32 %1, 3
  %5 = select i1 %cmp17, i64 8, i64 450
  %6 = select i1 %cmp16, i64 9, i64 %5
  %add.ptr = getelementptr inbounds [4 x i8], ptr @memory, i64 %6
  %cmp19 = icmp eq i32 %1, 1
  %conv = select i1 %cmp19, i64 5, i64 37
  %call = call i64 %kernel(ptr getelementptr inbounds (i8, ptr @memory, i64 32), ptr %add.ptr, i64 %conv, i64 9)
  %add21 = add i64 %mul15, %call
  br label %for.body26

for.body26:
  %7 = phi i64 [ %add21, %for.end ], [ %add31, %for.body26 ]
  %8 = phi i64 [ 0, %for.end ], [ %10, %for.body26 ]
  %mul27 = mul i64 %7, 3
  %arrayidx29 = getelementptr inbounds [4 x i8], ptr @memory, i64 %8
  %9 = load i32, ptr %arrayidx29, align 4
  %conv30 = zext i32 %9 to i64
  %add31 = add i64 %mul27, %conv30
  %10 = add nuw nsw i64 %8, 1
  %cmp24 = icmp slt i64 %10, 900
  br i1 %cmp24, label %for.body26, label %for.end34

for.end34:
  %inc36 = add nuw nsw i32 %1, 1
  %cmp = icmp slt i32 %inc36, 4
  br i1 %cmp, label %for.body, label %for.end37

for.end37:
  %call38 = call i32 (ptr, ...) @printf(ptr @.str, i64 %add31)
  ret void
}

declare i32 @printf(ptr noundef, ...)

declare void @llvm.memcpy.p0.p0.i64(ptr writeonly captures(none), ptr readonly captures(none), i64, i1 immarg)
