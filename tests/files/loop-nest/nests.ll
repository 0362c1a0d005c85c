; Outer iterations run side by side, as lanes or jammed, where no dependence runs against that.
; pass: loop-nest
; unchanged: @against_the_diagonal @shifted_row @triangle @one_sum_for_all
; expect: 10367051432293496035
; expect: 17454357472742445558
; expect: 15728513190022127996
; expect: 8526087112090086816
; expect: 3928422516824826420
; expect: 1515522388820526610
; expect: 4913580306220457942
; expect: 10161064646082248023
; expect: 12311154028452159372
; expect: 14965770618197242822
target triple = "x86_64-unknown-linux-gnu"

@table = global [100 x i32] zeroinitializer, align 16
@memory = internal global [900 x i32] zeroinitializer, align 16
@.str = private constant [5 x i8] c"%lu\0A\00", align 1

; for (L j = 0; j < n; j++) { U s = 0; for (L k = 0; k < m; k++) s += b[k * n + j]; a[j] = s; } return 0;
; CHECK-LABEL: @columns(
; CHECK: @llvm.experimental.noalias.scope.decl
; CHECK: phi <4 x i32>
; CHECK: store <4 x i32>
define i64 @columns(ptr %a, ptr %b, i64 %n, i64 %m) {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %0, label %for.end8

0:
  %cmp2 = icmp sgt i64 %m, 0
  br label %for.body

for.body:
  %1 = phi i64 [ 0, %0 ], [ %inc7, %for.end ]
  br i1 %cmp2, label %2, label %for.end

2:
  br label %for.body3

for.body3:
  %3 = phi i32 [ 0, %2 ], [ %add4, %for.body3 ]
  %4 = phi i64 [ 0, %2 ], [ %inc, %for.body3 ]
  %mul = mul nuw nsw i64 %4, %n
  %add = add nuw nsw i64 %mul, %1
  %arrayidx = getelementptr inbounds [4 x i8], ptr %b, i64 %add
  %5 = load i32, ptr %arrayidx, align 4
  %add4 = add i32 %3, %5
  %inc = add nuw nsw i64 %4, 1
  %cmp2.1 = icmp slt i64 %inc, %m
  br i1 %cmp2.1, label %for.body3, label %for.end

for.end:
  %6 = phi i32 [ 0, %for.body ], [ %add4, %for.body3 ]
  %arrayidx5 = getelementptr inbounds [4 x i8], ptr %a, i64 %1
  store i32 %6, ptr %arrayidx5, align 4
  %inc7 = add nuw nsw i64 %1, 1
  %cmp.1 = icmp slt i64 %inc7, %n
  br i1 %cmp.1, label %for.body, label %for.end8

for.end8:
  ret i64 0
}

; for (L j = 0; j < n; j++) for (L k = 0; k < m; k++) a[(k + 1) * n + j] = a[k * n + j] * 3 + 1; return 0;
; CHECK-LABEL: @down_each_column(
; CHECK: @llvm.umin.i64({{.*}}, i64 1024)
define i64 @down_each_column(ptr %a, ptr %b, i64 %n, i64 %m) {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %0, label %for.end12

0:
  %cmp2 = icmp sgt i64 %m, 0
  br label %for.body

for.body:
  %1 = phi i64 [ 0, %0 ], [ %inc11, %for.end ]
  br i1 %cmp2, label %2, label %for.end

2:
  br label %for.body3

for.body3:
  %3 = phi i64 [ 0, %2 ], [ %add6, %for.body3 ]
  %mul = mul nuw nsw i64 %3, %n
  %add = add nuw nsw i64 %mul, %1
  %arrayidx = getelementptr inbounds [4 x i8], ptr %a, i64 %add
  %4 = load i32, ptr %arrayidx, align 4
  %mul4 = mul i32 %4, 3
  %add5 = add i32 %mul4, 1
  %add6 = add nuw nsw i64 %3, 1
  %mul7 = mul nuw nsw i64 %add6, %n
  %add8 = add nuw nsw i64 %mul7, %1
  %arrayidx9 = getelementptr inbounds [4 x i8], ptr %a, i64 %add8
  store i32 %add5, ptr %arrayidx9, align 4
  %cmp2.1 = icmp slt i64 %add6, %m
  br i1 %cmp2.1, label %for.body3, label %for.end

for.end:
  %inc11 = add nuw nsw i64 %1, 1
  %cmp.1 = icmp slt i64 %inc11, %n
  br i1 %cmp.1, label %for.body, label %for.end12

for.end12:
  ret i64 0
}

; for (L j = 0; j < n; j++) { U s = 0; for (L k = 0; k < m; k++) { if ((unsigned long)(k * n + j) >= 200) return j; s += b[k * n + j]; } a[j] = s; } return -1;
; CHECK-LABEL: @checked_columns(
; CHECK: phi <4 x i32>
define i64 @checked_columns(ptr %a, ptr %b, i64 %n, i64 %m) {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %0, label %return

0:
  %cmp2 = icmp sgt i64 %m, 0
  br label %for.body

for.body:
  %1 = phi i64 [ 0, %0 ], [ %inc10, %for.end ]
  br i1 %cmp2, label %2, label %for.end

2:
  br label %for.body3

for.body3:
  %3 = phi i32 [ 0, %2 ], [ %add7, %if.end ]
  %4 = phi i64 [ 0, %2 ], [ %inc, %if.end ]
  %mul = mul nuw nsw i64 %4, %n
  %add = add nuw nsw i64 %mul, %1
  %cmp4 = icmp ugt i64 %add, 199
  br i1 %cmp4, label %return, label %if.end

if.end:
  %arrayidx = getelementptr inbounds [4 x i8], ptr %b, i64 %add
  %5 = load i32, ptr %arrayidx, align 4
  %add7 = add i32 %3, %5
  %inc = add nuw nsw i64 %4, 1
  %cmp2.1 = icmp slt i64 %inc, %m
  br i1 %cmp2.1, label %for.body3, label %for.end

for.end:
  %6 = phi i32 [ 0, %for.body ], [ %add7, %if.end ]
  %arrayidx8 = getelementptr inbounds [4 x i8], ptr %a, i64 %1
  store i32 %6, ptr %arrayidx8, align 4
  %inc10 = add nuw nsw i64 %1, 1
  %cmp.1 = icmp slt i64 %inc10, %n
  br i1 %cmp.1, label %for.body, label %return

return:
  %7 = phi i64 [ -1, %entry ], [ %1, %for.body3 ], [ -1, %for.end ]
  ret i64 %7
}

; U s = 0; for (L j = 0; j < n; j++) { s = j; for (L k = 0; k < m; k++) s += b[k * n + j]; a[j] = s; } return s;
; CHECK-LABEL: @last_sum_is_used(
; CHECK: phi <4 x i32>
define i64 @last_sum_is_used(ptr %a, ptr %b, i64 %n, i64 %m) {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %0, label %for.end9

0:
  %cmp2 = icmp sgt i64 %m, 0
  br label %for.body

for.body:
  %1 = phi i64 [ 0, %0 ], [ %inc8, %for.end ]
  %conv = trunc i64 %1 to i32
  br i1 %cmp2, label %2, label %for.end

2:
  br label %for.body4

for.body4:
  %3 = phi i32 [ %conv, %2 ], [ %add5, %for.body4 ]
  %4 = phi i64 [ 0, %2 ], [ %inc, %for.body4 ]
  %mul = mul nuw nsw i64 %4, %n
  %add = add nuw nsw i64 %mul, %1
  %arrayidx = getelementptr inbounds [4 x i8], ptr %b, i64 %add
  %5 = load i32, ptr %arrayidx, align 4
  %add5 = add i32 %3, %5
  %inc = add nuw nsw i64 %4, 1
  %cmp2.1 = icmp slt i64 %inc, %m
  br i1 %cmp2.1, label %for.body4, label %for.end

for.end:
  %6 = phi i32 [ %conv, %for.body ], [ %add5, %for.body4 ]
  %arrayidx6 = getelementptr inbounds [4 x i8], ptr %a, i64 %1
  store i32 %6, ptr %arrayidx6, align 4
  %inc8 = add nuw nsw i64 %1, 1
  %cmp.1 = icmp slt i64 %inc8, %n
  br i1 %cmp.1, label %for.body, label %for.end9

for.end9:
  %7 = phi i32 [ 0, %entry ], [ %6, %for.end ]
  %conv10 = zext i32 %7 to i64
  ret i64 %conv10
}

; for (L k = 0; k < m; k++) for (L j = 0; j < n; j++) a[j] = a[j] * 3 + b[k * n + j]; return 0;
; CHECK-LABEL: @shared_row(
; CHECK-NOT: x i32>
; CHECK-COUNT-5: store i32
define i64 @shared_row(ptr %a, ptr %b, i64 %n, i64 %m) {
entry:
  %cmp = icmp sgt i64 %m, 0
  br i1 %cmp, label %0, label %for.end10

0:
  %cmp2 = icmp sgt i64 %n, 0
  br label %for.body

for.body:
  %1 = phi i64 [ 0, %0 ], [ %inc9, %for.end ]
  br i1 %cmp2, label %2, label %for.end

2:
  %mul4 = mul nuw nsw i64 %1, %n
  br label %for.body3

for.body3:
  %3 = phi i64 [ 0, %2 ], [ %inc, %for.body3 ]
  %arrayidx = getelementptr inbounds [4 x i8], ptr %a, i64 %3
  %4 = load i32, ptr %arrayidx, align 4
  %mul = mul i32 %4, 3
  %add = add nuw nsw i64 %mul4, %3
  %arrayidx5 = getelementptr inbounds [4 x i8], ptr %b, i64 %add
  %5 = load i32, ptr %arrayidx5, align 4
  %add6 = add i32 %mul, %5
  store i32 %add6, ptr %arrayidx, align 4
  %inc = add nuw nsw i64 %3, 1
  %cmp2.1 = icmp slt i64 %inc, %n
  br i1 %cmp2.1, label %for.body3, label %for.end

for.end:
  %inc9 = add nuw nsw i64 %1, 1
  %cmp.1 = icmp slt i64 %inc9, %m
  br i1 %cmp.1, label %for.body, label %for.end10

for.end10:
  ret i64 0
}

; for (L k = 0; k < m; k++) { float s = 0; for (L j = 0; j < n; j++) s += (int)b[k * n + j] * 0.1f; a[k] = s; } return 0;
; CHECK-LABEL: @float_rows(
; CHECK-COUNT-4: phi float
define i64 @float_rows(ptr %a, ptr %b, i64 %n, i64 %m) {
entry:
  %cmp = icmp sgt i64 %m, 0
  br i1 %cmp, label %0, label %for.end10

0:
  %cmp2 = icmp sgt i64 %n, 0
  br label %for.body

for.body:
  %1 = phi i64 [ 0, %0 ], [ %inc9, %for.end ]
  br i1 %cmp2, label %2, label %for.end

2:
  %mul = mul nuw nsw i64 %1, %n
  br label %for.body3

for.body3:
  %3 = phi float [ 0.000000e+00, %2 ], [ %add5, %for.body3 ]
  %4 = phi i64 [ 0, %2 ], [ %inc, %for.body3 ]
  %add = add nuw nsw i64 %mul, %4
  %arrayidx = getelementptr inbounds [4 x i8], ptr %b, i64 %add
  %5 = load i32, ptr %arrayidx, align 4
  %conv = sitofp i32 %5 to float
  %mul4 = fmul float %conv, 0x3FB99999A0000000
  %add5 = fadd float %3, %mul4
  %inc = add nuw nsw i64 %4, 1
  %cmp2.1 = icmp slt i64 %inc, %n
  br i1 %cmp2.1, label %for.body3, label %for.end

for.end:
  %6 = phi float [ 0.000000e+00, %for.body ], [ %add5, %for.body3 ]
  %conv6 = fptoui float %6 to i32
  %arrayidx7 = getelementptr inbounds [4 x i8], ptr %a, i64 %1
  store i32 %conv6, ptr %arrayidx7, align 4
  %inc9 = add nuw nsw i64 %1, 1
  %cmp.1 = icmp slt i64 %inc9, %m
  br i1 %cmp.1, label %for.body, label %for.end10

for.end10:
  ret i64 0
}

; for (L j = 0; j < n; j++) for (L k = 0; k < m; k++) a[(k + 1) * 40 + j] = a[k * 40 + j + 1] + 1; return 0;
define i64 @against_the_diagonal(ptr %a, ptr %b, i64 %n, i64 %m) {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %0, label %for.end12

0:
  %cmp2 = icmp sgt i64 %m, 0
  br label %for.body

for.body:
  %1 = phi i64 [ 0, %0 ], [ %inc11, %for.end ]
  br i1 %cmp2, label %2, label %for.end

2:
  br label %for.body3

for.body3:
  %3 = phi i64 [ 0, %2 ], [ %add6, %for.body3 ]
  %mul = mul nuw nsw i64 %3, 40
  %add = add nuw nsw i64 %mul, %1
  %add4 = add nuw nsw i64 %add, 1
  %arrayidx = getelementptr inbounds [4 x i8], ptr %a, i64 %add4
  %4 = load i32, ptr %arrayidx, align 4
  %add5 = add i32 %4, 1
  %add6 = add nuw nsw i64 %3, 1
  %mul7 = mul nuw nsw i64 %add6, 40
  %add8 = add nuw nsw i64 %mul7, %1
  %arrayidx9 = getelementptr inbounds [4 x i8], ptr %a, i64 %add8
  store i32 %add5, ptr %arrayidx9, align 4
  %cmp2.1 = icmp slt i64 %add6, %m
  br i1 %cmp2.1, label %for.body3, label %for.end

for.end:
  %inc11 = add nuw nsw i64 %1, 1
  %cmp.1 = icmp slt i64 %inc11, %n
  br i1 %cmp.1, label %for.body, label %for.end12

for.end12:
  ret i64 0
}

; for (L k = 0; k < m; k++) for (L j = 0; j < n; j++) a[j] = a[j + 1] + b[k * n + j]; return 0;
define i64 @shifted_row(ptr %a, ptr %b, i64 %n, i64 %m) {
entry:
  %cmp = icmp sgt i64 %m, 0
  br i1 %cmp, label %0, label %for.end10

0:
  %cmp2 = icmp sgt i64 %n, 0
  br label %for.body

for.body:
  %1 = phi i64 [ 0, %0 ], [ %inc9, %for.end ]
  br i1 %cmp2, label %2, label %for.end

2:
  %mul = mul nuw nsw i64 %1, %n
  br label %for.body3

for.body3:
  %3 = phi i64 [ 0, %2 ], [ %add, %for.body3 ]
  %add = add nuw nsw i64 %3, 1
  %arrayidx = getelementptr inbounds [4 x i8], ptr %a, i64 %add
  %4 = load i32, ptr %arrayidx, align 4
  %add4 = add nuw nsw i64 %mul, %3
  %arrayidx5 = getelementptr inbounds [4 x i8], ptr %b, i64 %add4
  %5 = load i32, ptr %arrayidx5, align 4
  %add6 = add i32 %4, %5
  %arrayidx7 = getelementptr inbounds [4 x i8], ptr %a, i64 %3
  store i32 %add6, ptr %arrayidx7, align 4
  %cmp2.1 = icmp slt i64 %add, %n
  br i1 %cmp2.1, label %for.body3, label %for.end

for.end:
  %inc9 = add nuw nsw i64 %1, 1
  %cmp.1 = icmp slt i64 %inc9, %m
  br i1 %cmp.1, label %for.body, label %for.end10

for.end10:
  ret i64 0
}

; for (L j = 0; j < n; j++) { U s = 0; for (L k = 0; k <= j / 4; k++) s += b[k * n + j]; a[j] = s; } return 0;
define i64 @triangle(ptr %a, ptr %b, i64 %n, i64 %m) {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %0, label %for.end8

0:
  br label %for.body

for.body:
  %1 = phi i64 [ 0, %0 ], [ %inc7, %for.end ]
  %div = lshr i64 %1, 2
  br label %for.body3

for.body3:
  %2 = phi i32 [ 0, %for.body ], [ %add4, %for.body3 ]
  %3 = phi i64 [ 0, %for.body ], [ %inc, %for.body3 ]
  %mul = mul nuw nsw i64 %3, %n
  %add = add nuw nsw i64 %mul, %1
  %arrayidx = getelementptr inbounds [4 x i8], ptr %b, i64 %add
  %4 = load i32, ptr %arrayidx, align 4
  %add4 = add i32 %2, %4
  %inc = add nuw nsw i64 %3, 1
  %cmp2 = icmp sle i64 %inc, %div
  br i1 %cmp2, label %for.body3, label %for.end

for.end:
  %arrayidx5 = getelementptr inbounds [4 x i8], ptr %a, i64 %1
  store i32 %add4, ptr %arrayidx5, align 4
  %inc7 = add nuw nsw i64 %1, 1
  %cmp.1 = icmp slt i64 %inc7, %n
  br i1 %cmp.1, label %for.body, label %for.end8

for.end8:
  ret i64 0
}

; U s = 0; for (L j = 0; j < n; j++) { for (L k = 0; k < m; k++) s = s * 3 + b[k * n + j]; a[j] = s; } return 0;
define i64 @one_sum_for_all(ptr %a, ptr %b, i64 %n, i64 %m) {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %0, label %for.end9

0:
  %cmp2 = icmp sgt i64 %m, 0
  br label %for.body

for.body:
  %1 = phi i32 [ 0, %0 ], [ %7, %for.end ]
  %2 = phi i64 [ 0, %0 ], [ %inc8, %for.end ]
  br i1 %cmp2, label %3, label %for.end

3:
  br label %for.body3

for.body3:
  %4 = phi i32 [ %1, %3 ], [ %add5, %for.body3 ]
  %5 = phi i64 [ 0, %3 ], [ %inc, %for.body3 ]
  %mul = mul i32 %4, 3
  %mul4 = mul nuw nsw i64 %5, %n
  %add = add nuw nsw i64 %mul4, %2
  %arrayidx = getelementptr inbounds [4 x i8], ptr %b, i64 %add
  %6 = load i32, ptr %arrayidx, align 4
  %add5 = add i32 %mul, %6
  %inc = add nuw nsw i64 %5, 1
  %cmp2.1 = icmp slt i64 %inc, %m
  br i1 %cmp2.1, label %for.body3, label %for.end

for.end:
  %7 = phi i32 [ %1, %for.body ], [ %add5, %for.body3 ]
  %arrayidx6 = getelementptr inbounds [4 x i8], ptr %a, i64 %2
  store i32 %7, ptr %arrayidx6, align 4
  %inc8 = add nuw nsw i64 %2, 1
  %cmp.1 = icmp slt i64 %inc8, %n
  br i1 %cmp.1, label %for.body, label %for.end9

for.end9:
  ret i64 0
}

define i32 @main() {
entry:
  call void @run(ptr @columns)
  call void @run(ptr @down_each_column)
  call void @run(ptr @checked_columns)
  call void @run(ptr @last_sum_is_used)
  call void @run(ptr @shared_row)
  call void @run(ptr @float_rows)
  call void @run(ptr @against_the_diagonal)
  call void @run(ptr @shifted_row)
  call void @run(ptr @triangle)
  call void @run(ptr @one_sum_for_all)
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
