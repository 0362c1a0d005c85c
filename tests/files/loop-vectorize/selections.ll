; Any, the last match, and a minimum with its index.
; pass: loop-vectorize
; unchanged: @takes_nans @maximum_is_stored @takes_another_value
; expect: 6411252039392377782
; expect: 995956629974529199
; expect: 1345350003608711897
; expect: 5948502676544122919
; expect: 2617397162759496713
; expect: 13513513750488739077
; expect: 782457028076258322
; expect: 6073228130959835942
; expect: 2249486803954336749
target triple = "x86_64-unknown-linux-gnu"

@table = global [100 x i32] zeroinitializer, align 16
@memory = internal global [900 x i32] zeroinitializer, align 16
@.str = private constant [5 x i8] c"%lu\0A\00", align 1

; _Bool r = 0; for (L i = 0; i < n; i++) r |= a[i] == m; return r;
; CHECK-LABEL: @any(
; CHECK: or <
define i64 @any(ptr %a, ptr %b, i64 %n, i64 %m) "target-features"="+avx2" {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %0, label %for.end

0:
  br label %for.body

for.body:
  %1 = phi i64 [ 0, %0 ], [ %inc, %for.body ]
  %2 = phi i1 [ false, %0 ], [ %4, %for.body ]
  %arrayidx = getelementptr inbounds [4 x i8], ptr %a, i64 %1
  %3 = load i32, ptr %arrayidx, align 4
  %conv = zext i32 %3 to i64
  %cmp1 = icmp eq i64 %conv, %m
  %4 = or i1 %2, %cmp1
  %inc = add nuw nsw i64 %1, 1
  %cmp.1 = icmp slt i64 %inc, %n
  br i1 %cmp.1, label %for.body, label %for.end

for.end:
  %5 = phi i1 [ false, %entry ], [ %4, %for.body ]
  %conv5 = zext i1 %5 to i64
  ret i64 %conv5
}

; L r = -1; for (L i = 0; i < n; i++) if (a[i] < (U)m) r = i; return r;
; CHECK-LABEL: @last_index(
; CHECK: select <8 x i1>
define i64 @last_index(ptr %a, ptr %b, i64 %n, i64 %m) "target-features"="+avx2" {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %0, label %for.end

0:
  %conv = trunc i64 %m to i32
  br label %for.body

for.body:
  %1 = phi i64 [ -1, %0 ], [ %4, %for.body ]
  %2 = phi i64 [ 0, %0 ], [ %inc, %for.body ]
  %arrayidx = getelementptr inbounds [4 x i8], ptr %a, i64 %2
  %3 = load i32, ptr %arrayidx, align 4
  %cmp1 = icmp ult i32 %3, %conv
  %4 = select i1 %cmp1, i64 %2, i64 %1
  %inc = add nuw nsw i64 %2, 1
  %cmp.1 = icmp slt i64 %inc, %n
  br i1 %cmp.1, label %for.body, label %for.end

for.end:
  %5 = phi i64 [ -1, %entry ], [ %4, %for.body ]
  ret i64 %5
}

; U r = 99; for (L i = 0; i < n; i++) { U y = b[i]; if (a[i] < (U)m) r = y; } return r;
; CHECK-LABEL: @last_value(
; CHECK: select <8 x i1>
define i64 @last_value(ptr %a, ptr %b, i64 %n, i64 %m) "target-features"="+avx2" {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %0, label %for.end

0:
  %conv = trunc i64 %m to i32
  br label %for.body

for.body:
  %1 = phi i32 [ 99, %0 ], [ %5, %for.body ]
  %2 = phi i64 [ 0, %0 ], [ %inc, %for.body ]
  %arrayidx = getelementptr inbounds [4 x i8], ptr %b, i64 %2
  %3 = load i32, ptr %arrayidx, align 4
  %arrayidx1 = getelementptr inbounds [4 x i8], ptr %a, i64 %2
  %4 = load i32, ptr %arrayidx1, align 4
  %cmp2 = icmp ult i32 %4, %conv
  %5 = select i1 %cmp2, i32 %3, i32 %1
  %inc = add nuw nsw i64 %2, 1
  %cmp.1 = icmp slt i64 %inc, %n
  br i1 %cmp.1, label %for.body, label %for.end

for.end:
  %6 = phi i32 [ 99, %entry ], [ %5, %for.body ]
  %conv4 = zext i32 %6 to i64
  ret i64 %conv4
}

; U x = 30; L r = -1; for (L i = 0; i < n; i++) if (a[i] / 8 < x) { x = a[i] / 8; r = i; } return r * 100 + x;
; CHECK-LABEL: @first_minimum(
; CHECK: icmp {{.*}} <8 x i32>
define i64 @first_minimum(ptr %a, ptr %b, i64 %n, i64 %m) "target-features"="+avx2" {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %0, label %for.end

0:
  br label %for.body

for.body:
  %1 = phi i32 [ 30, %0 ], [ %5, %for.body ]
  %2 = phi i64 [ -1, %0 ], [ %6, %for.body ]
  %3 = phi i64 [ 0, %0 ], [ %inc, %for.body ]
  %arrayidx = getelementptr inbounds [4 x i8], ptr %a, i64 %3
  %4 = load i32, ptr %arrayidx, align 4
  %div = lshr i32 %4, 3
  %cmp1 = icmp ult i32 %div, %1
  %5 = call i32 @llvm.umin.i32(i32 %div, i32 %1)
  %6 = select i1 %cmp1, i64 %3, i64 %2
  %inc = add nuw nsw i64 %3, 1
  %cmp.1 = icmp slt i64 %inc, %n
  br i1 %cmp.1, label %for.body, label %for.end

for.end:
  %7 = phi i32 [ 30, %entry ], [ %5, %for.body ]
  %8 = phi i64 [ -1, %entry ], [ %6, %for.body ]
  %mul = mul nsw i64 %8, 100
  %conv = zext nneg i32 %7 to i64
  %add = add nsw i64 %mul, %conv
  ret i64 %add
}

; U x = 0; L r = -1; for (L i = 0; i < n; i++) if (a[i] / 8 >= x) { x = a[i] / 8; r = i; } return r * 100 + x;
; CHECK-LABEL: @last_maximum(
; CHECK: icmp {{.*}} <8 x i32>
define i64 @last_maximum(ptr %a, ptr %b, i64 %n, i64 %m) "target-features"="+avx2" {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %0, label %for.end

0:
  br label %for.body

for.body:
  %1 = phi i32 [ 0, %0 ], [ %5, %for.body ]
  %2 = phi i64 [ -1, %0 ], [ %6, %for.body ]
  %3 = phi i64 [ 0, %0 ], [ %inc, %for.body ]
  %arrayidx = getelementptr inbounds [4 x i8], ptr %a, i64 %3
  %4 = load i32, ptr %arrayidx, align 4
  %div = lshr i32 %4, 3
  %cmp1 = icmp uge i32 %div, %1
  %5 = call i32 @llvm.umax.i32(i32 %div, i32 %1)
  %6 = select i1 %cmp1, i64 %3, i64 %2
  %inc = add nuw nsw i64 %3, 1
  %cmp.1 = icmp slt i64 %inc, %n
  br i1 %cmp.1, label %for.body, label %for.end

for.end:
  %7 = phi i32 [ 0, %entry ], [ %5, %for.body ]
  %8 = phi i64 [ -1, %entry ], [ %6, %for.body ]
  %mul = mul nsw i64 %8, 100
  %conv = zext i32 %7 to i64
  %add = add nsw i64 %mul, %conv
  ret i64 %add
}

; float x = -1; for (L i = 0; i < n; i++) { float y = (float)((int)a[i] - 32) * 0.0f; if (y > x) x = y; } return __builtin_signbit(x) != 0;
; CHECK-LABEL: @sign_of_the_first_zero(
; CHECK: fcmp {{.*}} <8 x float>
define i64 @sign_of_the_first_zero(ptr %a, ptr %b, i64 %n, i64 %m) "target-features"="+avx2" {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %0, label %for.end

0:
  br label %for.body

for.body:
  %1 = phi float [ -1.000000e+00, %0 ], [ %4, %for.body ]
  %2 = phi i64 [ 0, %0 ], [ %inc, %for.body ]
  %arrayidx = getelementptr inbounds [4 x i8], ptr %a, i64 %2
  %3 = load i32, ptr %arrayidx, align 4
  %sub = add nsw i32 %3, -32
  %conv = sitofp i32 %sub to float
  %mul = fmul float %conv, 0.000000e+00
  %cmp1 = fcmp ogt float %mul, %1
  %4 = select i1 %cmp1, float %mul, float %1
  %inc = add nuw nsw i64 %2, 1
  %cmp.1 = icmp slt i64 %inc, %n
  br i1 %cmp.1, label %for.body, label %for.end

for.end:
  %5 = phi float [ -1.000000e+00, %entry ], [ %4, %for.body ]
  %6 = bitcast float %5 to i32
  %conv4 = lshr i32 %6, 31
  %conv5 = zext nneg i32 %conv4 to i64
  ret i64 %conv5
}

; float x = 0; for (L i = 0; i < n; i++) { float y = (int)a[i]; if (!(y <= x)) x = y; } return x;
define i64 @takes_nans(ptr %a, ptr %b, i64 %n, i64 %m) "target-features"="+avx2" {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %0, label %for.end

0:
  br label %for.body

for.body:
  %1 = phi float [ 0.000000e+00, %0 ], [ %4, %for.body ]
  %2 = phi i64 [ 0, %0 ], [ %inc, %for.body ]
  %arrayidx = getelementptr inbounds [4 x i8], ptr %a, i64 %2
  %3 = load i32, ptr %arrayidx, align 4
  %conv = sitofp i32 %3 to float
  %cmp1 = fcmp ole float %conv, %1
  %4 = select i1 %cmp1, float %1, float %conv
  %inc = add nuw nsw i64 %2, 1
  %cmp.1 = icmp slt i64 %inc, %n
  br i1 %cmp.1, label %for.body, label %for.end

for.end:
  %5 = phi float [ 0.000000e+00, %entry ], [ %4, %for.body ]
  %conv3 = fptosi float %5 to i64
  ret i64 %conv3
}

; float x = 0; for (L i = 0; i < n; i++) { float y = (int)a[i]; if (y > x) x = y; b[i] = (int)x; } return 0;
define i64 @maximum_is_stored(ptr %a, ptr %b, i64 %n, i64 %m) "target-features"="+avx2" {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %0, label %for.end

0:
  br label %for.body

for.body:
  %1 = phi float [ 0.000000e+00, %0 ], [ %4, %for.body ]
  %2 = phi i64 [ 0, %0 ], [ %inc, %for.body ]
  %arrayidx = getelementptr inbounds [4 x i8], ptr %a, i64 %2
  %3 = load i32, ptr %arrayidx, align 4
  %conv = sitofp i32 %3 to float
  %cmp1 = fcmp ogt float %conv, %1
  %4 = select i1 %cmp1, float %conv, float %1
  %conv3 = fptosi float %4 to i32
  %arrayidx4 = getelementptr inbounds [4 x i8], ptr %b, i64 %2
  store i32 %conv3, ptr %arrayidx4, align 4
  %inc = add nuw nsw i64 %2, 1
  %cmp.1 = icmp slt i64 %inc, %n
  br i1 %cmp.1, label %for.body, label %for.end

for.end:
  ret i64 0
}

; U x = 30; for (L i = 0; i < n; i++) { U y = b[i]; if (a[i] < x) x = y; } return x;
define i64 @takes_another_value(ptr %a, ptr %b, i64 %n, i64 %m) "target-features"="+avx2" {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %0, label %for.end

0:
  br label %for.body

for.body:
  %1 = phi i32 [ 30, %0 ], [ %5, %for.body ]
  %2 = phi i64 [ 0, %0 ], [ %inc, %for.body ]
  %arrayidx = getelementptr inbounds [4 x i8], ptr %b, i64 %2
  %3 = load i32, ptr %arrayidx, align 4
  %arrayidx1 = getelementptr inbounds [4 x i8], ptr %a, i64 %2
  %4 = load i32, ptr %arrayidx1, align 4
  %cmp2 = icmp ult i32 %4, %1
  %5 = select i1 %cmp2, i32 %3, i32 %1
  %inc = add nuw nsw i64 %2, 1
  %cmp.1 = icmp slt i64 %inc, %n
  br i1 %cmp.1, label %for.body, label %for.end

for.end:
  %6 = phi i32 [ 30, %entry ], [ %5, %for.body ]
  %conv = zext i32 %6 to i64
  ret i64 %conv
}

define i32 @main() {
entry:
  call void @run(ptr @any)
  call void @run(ptr @last_index)
  call void @run(ptr @last_value)
  call void @run(ptr @first_minimum)
  call void @run(ptr @last_maximum)
  call void @run(ptr @sign_of_the_first_zero)
  call void @run(ptr @takes_nans)
  call void @run(ptr @maximum_is_stored)
  call void @run(ptr @takes_another_value)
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

declare i32 @llvm.umax.i32(i32, i32)

declare i32 @llvm.umin.i32(i32, i32)
