; Sums of induction variables, and records that are copied or filled.
; pass: indvars
; expect: 17271641833434386453
; expect: 3338746349288445941
; expect: 18027793872726492053
; expect: 17540764790600452508
; expect: 10605516012975596908
; expect: 8306418793928517672
target triple = "x86_64-unknown-linux-gnu"

%struct.R = type { i32, i32, i32 }
%struct.R.0 = type { i32, i32, i32 }

@table = global [100 x i32] zeroinitializer, align 16
@memory = internal global [900 x i32] zeroinitializer, align 16
@.str = private constant [5 x i8] c"%lu\0A\00", align 1

; unsigned long s = m; for (L i = 0; i < n; i++) s += 3 * i + m; return s;
; CHECK-LABEL: @sum_of_indices(
; CHECK: mul i64
; CHECK-NOT: br i1
define i64 @sum_of_indices(ptr %a, ptr %b, i64 %n, i64 %m) {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %0, label %for.end

0:
  br label %for.body

for.body:
  %1 = phi i64 [ %m, %0 ], [ %add1, %for.body ]
  %2 = phi i64 [ 0, %0 ], [ %inc, %for.body ]
  %mul = mul nuw nsw i64 %2, 3
  %add = add nsw i64 %mul, %m
  %add1 = add i64 %1, %add
  %inc = add nuw nsw i64 %2, 1
  %cmp.1 = icmp slt i64 %inc, %n
  br i1 %cmp.1, label %for.body, label %for.end

for.end:
  %3 = phi i64 [ %m, %entry ], [ %add1, %for.body ]
  ret i64 %3
}

; unsigned long s = 0; for (L i = 0; i < n; i++) s += i * i; return s;
; CHECK-LABEL: @sum_of_squares(
; CHECK-NOT: for.body
; CHECK: }
define i64 @sum_of_squares(ptr %a, ptr %b, i64 %n, i64 %m) {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %0, label %for.end

0:
  br label %for.body

for.body:
  %1 = phi i64 [ 0, %0 ], [ %add, %for.body ]
  %2 = phi i64 [ 0, %0 ], [ %inc, %for.body ]
  %mul = mul nuw nsw i64 %2, %2
  %add = add i64 %1, %mul
  %inc = add nuw nsw i64 %2, 1
  %cmp.1 = icmp slt i64 %inc, %n
  br i1 %cmp.1, label %for.body, label %for.end

for.end:
  %3 = phi i64 [ 0, %entry ], [ %add, %for.body ]
  ret i64 %3
}

; struct R { U x, y, z; } t[40], *f = (struct R *)b; for (L i = 0; i < n; i++) t[i] = f[i]; return t[n - 1].y;
; CHECK-LABEL: @records(
; CHECK: @llvm.memcpy{{.*}}, i64 %
define i64 @records(ptr %a, ptr %b, i64 %n, i64 %m) {
entry:
  %t = alloca [40 x %struct.R], align 16
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %0, label %for.end

0:
  br label %for.body

for.body:
  %1 = phi i64 [ 0, %0 ], [ %inc, %for.body ]
  %arrayidx = getelementptr inbounds [12 x i8], ptr %t, i64 %1
  %arrayidx1 = getelementptr inbounds [12 x i8], ptr %b, i64 %1
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %arrayidx, ptr align 4 %arrayidx1, i64 12, i1 false)
  %inc = add nuw nsw i64 %1, 1
  %cmp.1 = icmp slt i64 %inc, %n
  br i1 %cmp.1, label %for.body, label %for.end

for.end:
  %sub = add nsw i64 %n, -1
  %arrayidx2 = getelementptr inbounds [12 x i8], ptr %t, i64 %sub
  %y = getelementptr inbounds nuw i8, ptr %arrayidx2, i64 4
  %2 = load i32, ptr %y, align 4
  %conv = zext i32 %2 to i64
  ret i64 %conv
}

declare void @llvm.memcpy.p0.p0.i64(ptr noalias writeonly captures(none), ptr noalias readonly captures(none), i64, i1 immarg)

; struct R { U x, y, z; } *t = (void *)a, *f = (void *)(b + 8); for (L i = 0; i < n; i++) t[i] = f[i]; return 0;
; CHECK-LABEL: @records_may_overlap(
; CHECK: @llvm.memcpy{{.*}}, i64 12
define i64 @records_may_overlap(ptr %a, ptr %b, i64 %n, i64 %m) {
entry:
  %add.ptr = getelementptr inbounds i8, ptr %b, i64 32
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %0, label %for.end

0:
  br label %for.body

for.body:
  %1 = phi i64 [ 0, %0 ], [ %inc, %for.body ]
  %arrayidx = getelementptr inbounds [12 x i8], ptr %a, i64 %1
  %arrayidx1 = getelementptr inbounds [12 x i8], ptr %add.ptr, i64 %1
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %arrayidx, ptr align 4 %arrayidx1, i64 12, i1 false)
  %inc = add nuw nsw i64 %1, 1
  %cmp.1 = icmp slt i64 %inc, %n
  br i1 %cmp.1, label %for.body, label %for.end

for.end:
  ret i64 0
}

; for (L i = 0; i < n; i++) { a[2 * i] = 0; a[2 * i + 1] = 0; } return 0;
; CHECK-LABEL: @fields(
; CHECK: @llvm.memset
define i64 @fields(ptr %a, ptr %b, i64 %n, i64 %m) {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %0, label %for.end

0:
  br label %for.body

for.body:
  %1 = phi i64 [ 0, %0 ], [ %inc, %for.body ]
  %mul = shl nuw nsw i64 %1, 1
  %arrayidx = getelementptr inbounds [4 x i8], ptr %a, i64 %mul
  store i32 0, ptr %arrayidx, align 4
  %add = add nuw nsw i64 %mul, 1
  %arrayidx2 = getelementptr inbounds [4 x i8], ptr %a, i64 %add
  store i32 0, ptr %arrayidx2, align 4
  %inc = add nuw nsw i64 %1, 1
  %cmp.1 = icmp slt i64 %inc, %n
  br i1 %cmp.1, label %for.body, label %for.end

for.end:
  ret i64 0
}

; for (L i = 0; i < n; i++) { a[3 * i] = 0; a[3 * i + 1] = 0; } return 0;
; CHECK-LABEL: @fields_with_a_gap(
; CHECK-NOT: @llvm.memset
; CHECK: ret i64
define i64 @fields_with_a_gap(ptr %a, ptr %b, i64 %n, i64 %m) {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %0, label %for.end

0:
  br label %for.body

for.body:
  %1 = phi i64 [ 0, %0 ], [ %inc, %for.body ]
  %mul = mul nuw nsw i64 %1, 3
  %arrayidx = getelementptr inbounds [4 x i8], ptr %a, i64 %mul
  store i32 0, ptr %arrayidx, align 4
  %add = add nuw nsw i64 %mul, 1
  %arrayidx2 = getelementptr inbounds [4 x i8], ptr %a, i64 %add
  store i32 0, ptr %arrayidx2, align 4
  %inc = add nuw nsw i64 %1, 1
  %cmp.1 = icmp slt i64 %inc, %n
  br i1 %cmp.1, label %for.body, label %for.end

for.end:
  ret i64 0
}

define i32 @main() {
entry:
  call void @run(ptr @sum_of_indices)
  call void @run(ptr @sum_of_squares)
  call void @run(ptr @records)
  call void @run(ptr @records_may_overlap)
  call void @run(ptr @fields)
  call void @run(ptr @fields_with_a_gap)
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
  %3 = phi i32 [ 0, %for.body ], [ %inc, %for.body3 ]
  %mul = mul i32 %2, 1103515245
  %add = add i32 %mul, 12345
  %shr = lshr i32 %add, 16
  %and = and i32 %shr, 63
  %idxprom = zext nneg i32 %3 to i64
  %arrayidx = getelementptr inbounds [4 x i8], ptr @memory, i64 %idxprom
  store i32 %and, ptr %arrayidx, align 4
  %inc = add nuw nsw i32 %3, 1
  %cmp2 = icmp slt i32 %inc, 900
  br i1 %cmp2, label %for.body3, label %for.end

for.end:
  br label %for.body7

for.body7:
  %4 = phi i32 [ 0, %for.end ], [ %inc13, %for.body7 ]
  %idxprom8 = zext nneg i32 %4 to i64
  %arrayidx9 = getelementptr inbounds [4 x i8], ptr @memory, i64 %idxprom8
  %5 = load i32, ptr %arrayidx9, align 4
  %arrayidx11 = getelementptr inbounds [4 x i8], ptr @table, i64 %idxprom8
  store i32 %5, ptr %arrayidx11, align 4
  %inc13 = add nuw nsw i32 %4, 1
  %cmp6 = icmp slt i32 %inc13, 100
  br i1 %cmp6, label %for.body7, label %for.end14

for.end14:
  %mul15 = mul i64 %0, 31
  %cmp16 = icmp eq i32 %1, 2
  %cmp17 = icmp eq i32 %1, 3
  %6 = select i1 %cmp17, i64 8, i64 450
  %7 = select i1 %cmp16, i64 9, i64 %6
  %add.ptr = getelementptr inbounds [4 x i8], ptr @memory, i64 %7
  %cmp19 = icmp eq i32 %1, 1
  %conv = select i1 %cmp19, i64 5, i64 37
  %call = call i64 %kernel(ptr getelementptr inbounds (i8, ptr @memory, i64 32), ptr %add.ptr, i64 %conv, i64 9)
  %add21 = add i64 %mul15, %call
  br label %for.body26

for.body26:
  %8 = phi i64 [ %add21, %for.end14 ], [ %add31, %for.body26 ]
  %9 = phi i32 [ 0, %for.end14 ], [ %inc33, %for.body26 ]
  %mul27 = mul i64 %8, 3
  %idxprom28 = zext nneg i32 %9 to i64
  %arrayidx29 = getelementptr inbounds [4 x i8], ptr @memory, i64 %idxprom28
  %10 = load i32, ptr %arrayidx29, align 4
  %conv30 = zext i32 %10 to i64
  %add31 = add i64 %mul27, %conv30
  %inc33 = add nuw nsw i32 %9, 1
  %cmp24 = icmp slt i32 %inc33, 900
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
