; The rows of a triangle run together as far as the shortest, and then each in its turn.
; pass: loop-nest
; unchanged: @overwrites_its_own_row @grows_by_two
; expect: 13557204093693553958
; expect: 18315613786513726253
; expect: 15914873999005191905
; expect: 12642463090647229430
; expect: 7629140852107973574
target triple = "x86_64-unknown-linux-gnu"

@table = global [100 x i32] zeroinitializer, align 16
@memory = internal global [900 x i32] zeroinitializer, align 16
@.str = private constant [5 x i8] c"%lu\0A\00", align 1

; for (L i = 0; i < n; i++) { float s = 0; for (L j = 0; j <= i; j++) s += (int)b[i + j] * 0.1f; a[i] = s; } return 0;
; CHECK-LABEL: @growing(
; CHECK-COUNT-4: phi float
; CHECK-COUNT-10: fadd
define i64 @growing(ptr %a, ptr %b, i64 %n, i64 %m) {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %0, label %for.end9

0:
  br label %for.body

for.body:
  %1 = phi i64 [ 0, %0 ], [ %inc8, %for.end ]
  br label %for.body3

for.body3:
  %2 = phi float [ 0.000000e+00, %for.body ], [ %add4, %for.body3 ]
  %3 = phi i64 [ 0, %for.body ], [ %inc, %for.body3 ]
  %add = add nuw nsw i64 %1, %3
  %arrayidx = getelementptr inbounds [4 x i8], ptr %b, i64 %add
  %4 = load i32, ptr %arrayidx, align 4
  %conv = sitofp i32 %4 to float
  %mul = fmul float %conv, 0x3FB99999A0000000
  %add4 = fadd float %2, %mul
  %inc = add nuw nsw i64 %3, 1
  %cmp2 = icmp sle i64 %inc, %1
  br i1 %cmp2, label %for.body3, label %for.end

for.end:
  %conv5 = fptoui float %add4 to i32
  %arrayidx6 = getelementptr inbounds [4 x i8], ptr %a, i64 %1
  store i32 %conv5, ptr %arrayidx6, align 4
  %inc8 = add nuw nsw i64 %1, 1
  %cmp.1 = icmp slt i64 %inc8, %n
  br i1 %cmp.1, label %for.body, label %for.end9

for.end9:
  ret i64 0
}

; for (L i = 0; i < n; i++) { float s = 0; for (L j = i + 1; j < n; j++) s += (int)b[j] * 0.1f; a[i] = s; } return 0;
; CHECK-LABEL: @shrinking(
; CHECK-COUNT-4: phi float
; CHECK-COUNT-10: fadd
define i64 @shrinking(ptr %a, ptr %b, i64 %n, i64 %m) {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %0, label %for.end9

0:
  br label %for.body

for.body:
  %1 = phi i64 [ 0, %0 ], [ %add, %for.end ]
  %add = add nuw nsw i64 %1, 1
  %cmp2 = icmp slt i64 %add, %n
  br i1 %cmp2, label %2, label %for.end

2:
  br label %for.body3

for.body3:
  %3 = phi float [ 0.000000e+00, %2 ], [ %add4, %for.body3 ]
  %4 = phi i64 [ %add, %2 ], [ %inc, %for.body3 ]
  %arrayidx = getelementptr inbounds [4 x i8], ptr %b, i64 %4
  %5 = load i32, ptr %arrayidx, align 4
  %conv = sitofp i32 %5 to float
  %mul = fmul float %conv, 0x3FB99999A0000000
  %add4 = fadd float %3, %mul
  %inc = add nuw nsw i64 %4, 1
  %cmp2.1 = icmp slt i64 %inc, %n
  br i1 %cmp2.1, label %for.body3, label %for.end

for.end:
  %6 = phi float [ 0.000000e+00, %for.body ], [ %add4, %for.body3 ]
  %conv5 = fptoui float %6 to i32
  %arrayidx6 = getelementptr inbounds [4 x i8], ptr %a, i64 %1
  store i32 %conv5, ptr %arrayidx6, align 4
  br i1 %cmp2, label %for.body, label %for.end9

for.end9:
  ret i64 0
}

; for (L i = 0; i < n; i++) { float s = 0; for (L j = 0; j <= i; j++) s += (int)(a[j] & 7) * 0.1f; a[i + 1] = s; } return 0;
; CHECK-LABEL: @substitution(
; CHECK-COUNT-4: phi float
define i64 @substitution(ptr %a, ptr %b, i64 %n, i64 %m) {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %0, label %for.end9

0:
  br label %for.body

for.body:
  %1 = phi i64 [ 0, %0 ], [ %add5, %for.end ]
  br label %for.body3

for.body3:
  %2 = phi float [ 0.000000e+00, %for.body ], [ %add, %for.body3 ]
  %3 = phi i64 [ 0, %for.body ], [ %inc, %for.body3 ]
  %arrayidx = getelementptr inbounds [4 x i8], ptr %a, i64 %3
  %4 = load i32, ptr %arrayidx, align 4
  %and = and i32 %4, 7
  %conv = sitofp i32 %and to float
  %mul = fmul float %conv, 0x3FB99999A0000000
  %add = fadd float %2, %mul
  %inc = add nuw nsw i64 %3, 1
  %cmp2 = icmp sle i64 %inc, %1
  br i1 %cmp2, label %for.body3, label %for.end

for.end:
  %conv4 = fptoui float %add to i32
  %add5 = add nuw nsw i64 %1, 1
  %arrayidx6 = getelementptr inbounds [4 x i8], ptr %a, i64 %add5
  store i32 %conv4, ptr %arrayidx6, align 4
  %cmp.1 = icmp slt i64 %add5, %n
  br i1 %cmp.1, label %for.body, label %for.end9

for.end9:
  ret i64 0
}

; for (L i = 0; i < n; i++) { float s = 0; for (L j = 0; j <= i; j++) s += (int)(a[j] & 7) * 0.1f; a[i] = s; } return 0;
define i64 @overwrites_its_own_row(ptr %a, ptr %b, i64 %n, i64 %m) {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %0, label %for.end8

0:
  br label %for.body

for.body:
  %1 = phi i64 [ 0, %0 ], [ %inc7, %for.end ]
  br label %for.body3

for.body3:
  %2 = phi float [ 0.000000e+00, %for.body ], [ %add, %for.body3 ]
  %3 = phi i64 [ 0, %for.body ], [ %inc, %for.body3 ]
  %arrayidx = getelementptr inbounds [4 x i8], ptr %a, i64 %3
  %4 = load i32, ptr %arrayidx, align 4
  %and = and i32 %4, 7
  %conv = sitofp i32 %and to float
  %mul = fmul float %conv, 0x3FB99999A0000000
  %add = fadd float %2, %mul
  %inc = add nuw nsw i64 %3, 1
  %cmp2 = icmp sle i64 %inc, %1
  br i1 %cmp2, label %for.body3, label %for.end

for.end:
  %conv4 = fptoui float %add to i32
  %arrayidx5 = getelementptr inbounds [4 x i8], ptr %a, i64 %1
  store i32 %conv4, ptr %arrayidx5, align 4
  %inc7 = add nuw nsw i64 %1, 1
  %cmp.1 = icmp slt i64 %inc7, %n
  br i1 %cmp.1, label %for.body, label %for.end8

for.end8:
  ret i64 0
}

; for (L i = 0; i < n; i++) { float s = 0; for (L j = 0; j <= 2 * i; j++) s += (int)b[j] * 0.1f; a[i] = s; } return 0;
define i64 @grows_by_two(ptr %a, ptr %b, i64 %n, i64 %m) {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %0, label %for.end9

0:
  br label %for.body

for.body:
  %1 = phi i64 [ 0, %0 ], [ %inc8, %for.end ]
  %mul = shl nuw nsw i64 %1, 1
  br label %for.body3

for.body3:
  %2 = phi float [ 0.000000e+00, %for.body ], [ %add, %for.body3 ]
  %3 = phi i64 [ 0, %for.body ], [ %inc, %for.body3 ]
  %arrayidx = getelementptr inbounds [4 x i8], ptr %b, i64 %3
  %4 = load i32, ptr %arrayidx, align 4
  %conv = sitofp i32 %4 to float
  %mul4 = fmul float %conv, 0x3FB99999A0000000
  %add = fadd float %2, %mul4
  %inc = add nuw nsw i64 %3, 1
  %cmp2 = icmp sle i64 %inc, %mul
  br i1 %cmp2, label %for.body3, label %for.end

for.end:
  %conv5 = fptoui float %add to i32
  %arrayidx6 = getelementptr inbounds [4 x i8], ptr %a, i64 %1
  store i32 %conv5, ptr %arrayidx6, align 4
  %inc8 = add nuw nsw i64 %1, 1
  %cmp.1 = icmp slt i64 %inc8, %n
  br i1 %cmp.1, label %for.body, label %for.end9

for.end9:
  ret i64 0
}

define i32 @main() {
entry:
  call void @run(ptr @growing)
  call void @run(ptr @shrinking)
  call void @run(ptr @substitution)
  call void @run(ptr @overwrites_its_own_row)
  call void @run(ptr @grows_by_two)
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
