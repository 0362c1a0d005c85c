; The empty first row of a triangle of floats is written out.
; pass: loop-peel
; unchanged: @integers
; expect: 7988247049098479431
; expect: 6263900898933154800
target triple = "x86_64-unknown-linux-gnu"

@table = global [100 x i32] zeroinitializer, align 16
@memory = internal global [900 x i32] zeroinitializer, align 16
@.str = private constant [5 x i8] c"%lu\0A\00", align 1

; for (L i = 0; i < n; i++) { float s = 0; for (L j = 0; j < i; j++) s += (int)b[j]; a[i] = s; } return 0;
; CHECK-LABEL: @empty_row(
; CHECK-COUNT-2: store i32
define i64 @empty_row(ptr %a, ptr %b, i64 %n, i64 %m) {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %0, label %for.end8

0:
  br label %for.body

for.body:
  %1 = phi i64 [ 0, %0 ], [ %inc7, %for.end ]
  %cmp2 = icmp sgt i64 %1, 0
  br i1 %cmp2, label %2, label %for.end

2:
  br label %for.body3

for.body3:
  %3 = phi float [ 0.000000e+00, %2 ], [ %add, %for.body3 ]
  %4 = phi i64 [ 0, %2 ], [ %inc, %for.body3 ]
  %arrayidx = getelementptr inbounds [4 x i8], ptr %b, i64 %4
  %5 = load i32, ptr %arrayidx, align 4
  %conv = sitofp i32 %5 to float
  %add = fadd float %3, %conv
  %inc = add nuw nsw i64 %4, 1
  %cmp2.1 = icmp slt i64 %inc, %1
  br i1 %cmp2.1, label %for.body3, label %for.end

for.end:
  %6 = phi float [ 0.000000e+00, %for.body ], [ %add, %for.body3 ]
  %conv4 = fptoui float %6 to i32
  %arrayidx5 = getelementptr inbounds [4 x i8], ptr %a, i64 %1
  store i32 %conv4, ptr %arrayidx5, align 4
  %inc7 = add nuw nsw i64 %1, 1
  %cmp.1 = icmp slt i64 %inc7, %n
  br i1 %cmp.1, label %for.body, label %for.end8

for.end8:
  ret i64 0
}

; for (L i = 0; i < n; i++) { U s = 0; for (L j = 0; j < i; j++) s += b[j]; a[i] = s; } return 0;
define i64 @integers(ptr %a, ptr %b, i64 %n, i64 %m) {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %0, label %for.end7

0:
  br label %for.body

for.body:
  %1 = phi i64 [ 0, %0 ], [ %inc6, %for.end ]
  %cmp2 = icmp sgt i64 %1, 0
  br i1 %cmp2, label %2, label %for.end

2:
  br label %for.body3

for.body3:
  %3 = phi i32 [ 0, %2 ], [ %add, %for.body3 ]
  %4 = phi i64 [ 0, %2 ], [ %inc, %for.body3 ]
  %arrayidx = getelementptr inbounds [4 x i8], ptr %b, i64 %4
  %5 = load i32, ptr %arrayidx, align 4
  %add = add i32 %3, %5
  %inc = add nuw nsw i64 %4, 1
  %cmp2.1 = icmp slt i64 %inc, %1
  br i1 %cmp2.1, label %for.body3, label %for.end

for.end:
  %6 = phi i32 [ 0, %for.body ], [ %add, %for.body3 ]
  %arrayidx4 = getelementptr inbounds [4 x i8], ptr %a, i64 %1
  store i32 %6, ptr %arrayidx4, align 4
  %inc6 = add nuw nsw i64 %1, 1
  %cmp.1 = icmp slt i64 %inc6, %n
  br i1 %cmp.1, label %for.body, label %for.end7

for.end7:
  ret i64 0
}

define i32 @main() {
entry:
  call void @run(ptr @empty_row)
  call void @run(ptr @integers)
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
