; A vector that shares most lanes with a loaded one is shuffled from it.
; pass: slp-vectorize
; expect: 15502598830960343196
target triple = "x86_64-unknown-linux-gnu"

@table = global [100 x i32] zeroinitializer, align 16
@memory = internal global [900 x i32] zeroinitializer, align 16
@.str = private constant [5 x i8] c"%lu\0A\00", align 1

; U x = m, p = b[0], q = b[1], r = b[2], s = b[3]; a[0] = x * p; a[1] = p * q; a[2] = q * r; a[3] = r * s; return 0;
; CHECK-LABEL: @shifted(
; CHECK: load <4 x i32>
; CHECK-NOT: load i32
; CHECK: insertelement
; CHECK: shufflevector
; CHECK-NOT: insertelement
; CHECK: store <4 x i32>
define i64 @shifted(ptr %a, ptr %b, i64 %n, i64 %m) "target-features"="+avx2" {
entry:
  %conv = trunc i64 %m to i32
  %0 = load i32, ptr %b, align 4
  %arrayidx1 = getelementptr inbounds i8, ptr %b, i64 4
  %1 = load i32, ptr %arrayidx1, align 4
  %arrayidx2 = getelementptr inbounds i8, ptr %b, i64 8
  %2 = load i32, ptr %arrayidx2, align 4
  %arrayidx3 = getelementptr inbounds i8, ptr %b, i64 12
  %3 = load i32, ptr %arrayidx3, align 4
  %mul = mul i32 %conv, %0
  store i32 %mul, ptr %a, align 4
  %mul5 = mul i32 %0, %1
  %arrayidx6 = getelementptr inbounds i8, ptr %a, i64 4
  store i32 %mul5, ptr %arrayidx6, align 4
  %mul7 = mul i32 %1, %2
  %arrayidx8 = getelementptr inbounds i8, ptr %a, i64 8
  store i32 %mul7, ptr %arrayidx8, align 4
  %mul9 = mul i32 %2, %3
  %arrayidx10 = getelementptr inbounds i8, ptr %a, i64 12
  store i32 %mul9, ptr %arrayidx10, align 4
  ret i64 0
}

define i32 @main() {
entry:
  call void @run(ptr @shifted)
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
