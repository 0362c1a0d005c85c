; A first iteration that is special is written out.
; pass: loop-peel
; unchanged: @second_is_tested @carries_data
; expect: 9009450644864180442
; expect: 3759304067659283058
; expect: 10905386284579039824
; expect: 8484031810844245601
; expect: 394504013485756450
target triple = "x86_64-unknown-linux-gnu"

@table = global [100 x i32] zeroinitializer, align 16
@memory = internal global [900 x i32] zeroinitializer, align 16
@.str = private constant [5 x i8] c"%lu\0A\00", align 1

; for (L i = 0; i < n; i++) { if (i == 0) a[i] = 5; else a[i] = b[i - 1]; } return 0;
; CHECK-LABEL: @first_is_tested(
; CHECK: br i1 {{true|false}}
define i64 @first_is_tested(ptr %a, ptr %b, i64 %n, i64 %m) {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %0, label %for.end

0:
  br label %for.body

for.body:
  %1 = phi i64 [ 0, %0 ], [ %inc, %if.end ]
  %cmp1 = icmp eq i64 %1, 0
  br i1 %cmp1, label %if.then, label %if.else

if.then:
  store i32 5, ptr %a, align 4
  br label %if.end

if.else:
  %sub = add nsw i64 %1, -1
  %arrayidx2 = getelementptr inbounds [4 x i8], ptr %b, i64 %sub
  %2 = load i32, ptr %arrayidx2, align 4
  %arrayidx3 = getelementptr inbounds [4 x i8], ptr %a, i64 %1
  store i32 %2, ptr %arrayidx3, align 4
  br label %if.end

if.end:
  %inc = add nuw nsw i64 %1, 1
  %cmp.1 = icmp slt i64 %inc, %n
  br i1 %cmp.1, label %for.body, label %for.end

for.end:
  ret i64 0
}

; L p = n; for (L i = 0; i < n; i++) { a[i] = b[p]; p = i; } return 0;
; CHECK-LABEL: @wraps_around(
; CHECK-COUNT-2: store i32
define i64 @wraps_around(ptr %a, ptr %b, i64 %n, i64 %m) {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %0, label %for.end

0:
  br label %for.body

for.body:
  %1 = phi i64 [ %n, %0 ], [ %2, %for.body ]
  %2 = phi i64 [ 0, %0 ], [ %inc, %for.body ]
  %arrayidx = getelementptr inbounds [4 x i8], ptr %b, i64 %1
  %3 = load i32, ptr %arrayidx, align 4
  %arrayidx1 = getelementptr inbounds [4 x i8], ptr %a, i64 %2
  store i32 %3, ptr %arrayidx1, align 4
  %inc = add nuw nsw i64 %2, 1
  %cmp.1 = icmp slt i64 %inc, %n
  br i1 %cmp.1, label %for.body, label %for.end

for.end:
  ret i64 0
}

; U k = 9; for (L i = 0; i < n; i++) { a[i] *= k; k = m + 1; } return 0;
; CHECK-LABEL: @flag(
; CHECK-COUNT-2: store i32
define i64 @flag(ptr %a, ptr %b, i64 %n, i64 %m) {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %0, label %for.end

0:
  %1 = trunc i64 %m to i32
  %conv = add i32 %1, 1
  br label %for.body

for.body:
  %2 = phi i32 [ 9, %0 ], [ %conv, %for.body ]
  %3 = phi i64 [ 0, %0 ], [ %inc, %for.body ]
  %arrayidx = getelementptr inbounds [4 x i8], ptr %a, i64 %3
  %4 = load i32, ptr %arrayidx, align 4
  %mul = mul i32 %4, %2
  store i32 %mul, ptr %arrayidx, align 4
  %inc = add nuw nsw i64 %3, 1
  %cmp.1 = icmp slt i64 %inc, %n
  br i1 %cmp.1, label %for.body, label %for.end

for.end:
  ret i64 0
}

; for (L i = 0; i < n; i++) { if (i == 1) a[i] = 5; else b[i] = 2; } return 0;
define i64 @second_is_tested(ptr %a, ptr %b, i64 %n, i64 %m) {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %0, label %for.end

0:
  %arrayidx = getelementptr inbounds i8, ptr %a, i64 4
  br label %for.body

for.body:
  %1 = phi i64 [ 0, %0 ], [ %inc, %if.end ]
  %cmp1 = icmp eq i64 %1, 1
  br i1 %cmp1, label %if.then, label %if.else

if.then:
  store i32 5, ptr %arrayidx, align 4
  br label %if.end

if.else:
  %arrayidx2 = getelementptr inbounds [4 x i8], ptr %b, i64 %1
  store i32 2, ptr %arrayidx2, align 4
  br label %if.end

if.end:
  %inc = add nuw nsw i64 %1, 1
  %cmp.1 = icmp slt i64 %inc, %n
  br i1 %cmp.1, label %for.body, label %for.end

for.end:
  ret i64 0
}

; U p = 0; for (L i = 0; i < n; i++) { a[i] = p; p = b[i]; } return 0;
define i64 @carries_data(ptr %a, ptr %b, i64 %n, i64 %m) {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %0, label %for.end

0:
  br label %for.body

for.body:
  %1 = phi i32 [ 0, %0 ], [ %3, %for.body ]
  %2 = phi i64 [ 0, %0 ], [ %inc, %for.body ]
  %arrayidx = getelementptr inbounds [4 x i8], ptr %a, i64 %2
  store i32 %1, ptr %arrayidx, align 4
  %arrayidx1 = getelementptr inbounds [4 x i8], ptr %b, i64 %2
  %3 = load i32, ptr %arrayidx1, align 4
  %inc = add nuw nsw i64 %2, 1
  %cmp.1 = icmp slt i64 %inc, %n
  br i1 %cmp.1, label %for.body, label %for.end

for.end:
  ret i64 0
}

define i32 @main() {
entry:
  call void @run(ptr @first_is_tested)
  call void @run(ptr @wraps_around)
  call void @run(ptr @flag)
  call void @run(ptr @second_is_tested)
  call void @run(ptr @carries_data)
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
