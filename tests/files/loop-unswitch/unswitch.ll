; A small counted loop is copied for a test that never changes.
; pass: loop-unswitch
; unchanged: @varies @calls @not_counted
; expect: 10613457235806471077
; expect: 5538260528380026711
; expect: 11543781440257917718
; expect: 6860198971157106213
target triple = "x86_64-unknown-linux-gnu"

@.str = private constant [6 x i8] c"never\00", align 1
@table = global [100 x i32] zeroinitializer, align 16
@memory = internal global [900 x i32] zeroinitializer, align 16
@.str.1 = private constant [5 x i8] c"%lu\0A\00", align 1

; for (L i = 0; i < n; i++) { if (m & 1) a[i] += 2; else b[i] = 7; } return 0;
; CHECK-LABEL: @invariant(
; CHECK: freeze i1
; CHECK: br i1
define i64 @invariant(ptr %a, ptr %b, i64 %n, i64 %m) {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %0, label %for.end

0:
  %and = and i64 %m, 1
  %tobool = icmp ne i64 %and, 0
  br label %for.body

for.body:
  %1 = phi i64 [ 0, %0 ], [ %inc, %if.end ]
  br i1 %tobool, label %if.then, label %if.else

if.then:
  %arrayidx = getelementptr inbounds [4 x i8], ptr %a, i64 %1
  %2 = load i32, ptr %arrayidx, align 4
  %add = add i32 %2, 2
  store i32 %add, ptr %arrayidx, align 4
  br label %if.end

if.else:
  %arrayidx1 = getelementptr inbounds [4 x i8], ptr %b, i64 %1
  store i32 7, ptr %arrayidx1, align 4
  br label %if.end

if.end:
  %inc = add nuw nsw i64 %1, 1
  %cmp.1 = icmp slt i64 %inc, %n
  br i1 %cmp.1, label %for.body, label %for.end

for.end:
  ret i64 0
}

; for (L i = 0; i < n; i++) { if (b[i] & 1) a[i] += 2; } return 0;
define i64 @varies(ptr %a, ptr %b, i64 %n, i64 %m) {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %0, label %for.end

0:
  br label %for.body

for.body:
  %1 = phi i64 [ 0, %0 ], [ %inc, %if.end ]
  %arrayidx = getelementptr inbounds [4 x i8], ptr %b, i64 %1
  %2 = load i32, ptr %arrayidx, align 4
  %and = and i32 %2, 1
  %tobool = icmp ne i32 %and, 0
  br i1 %tobool, label %if.then, label %if.end

if.then:
  %arrayidx1 = getelementptr inbounds [4 x i8], ptr %a, i64 %1
  %3 = load i32, ptr %arrayidx1, align 4
  %add = add i32 %3, 2
  store i32 %add, ptr %arrayidx1, align 4
  br label %if.end

if.end:
  %inc = add nuw nsw i64 %1, 1
  %cmp.1 = icmp slt i64 %inc, %n
  br i1 %cmp.1, label %for.body, label %for.end

for.end:
  ret i64 0
}

; for (L i = 0; i < n; i++) { if (m & 2) printf("never"); a[i] = 1; } return 0;
define i64 @calls(ptr %a, ptr %b, i64 %n, i64 %m) {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %0, label %for.end

0:
  %and = and i64 %m, 2
  %tobool = icmp ne i64 %and, 0
  br label %for.body

for.body:
  %1 = phi i64 [ 0, %0 ], [ %inc, %if.end ]
  br i1 %tobool, label %if.then, label %if.end

if.then:
  %call = call i32 (ptr, ...) @printf(ptr @.str)
  br label %if.end

if.end:
  %arrayidx = getelementptr inbounds [4 x i8], ptr %a, i64 %1
  store i32 1, ptr %arrayidx, align 4
  %inc = add nuw nsw i64 %1, 1
  %cmp.1 = icmp slt i64 %inc, %n
  br i1 %cmp.1, label %for.body, label %for.end

for.end:
  ret i64 0
}

declare i32 @printf(ptr noundef, ...)

; for (L i = 0; a[i] > 9; i++) { if (m & 1) b[i] = 5; } return 0;
define i64 @not_counted(ptr %a, ptr %b, i64 %n, i64 %m) {
entry:
  %0 = load i32, ptr %a, align 4
  %cmp = icmp ugt i32 %0, 9
  br i1 %cmp, label %1, label %for.end

1:
  %and = and i64 %m, 1
  %tobool = icmp ne i64 %and, 0
  br label %for.body

for.body:
  %2 = phi i64 [ 0, %1 ], [ %inc, %if.end ]
  br i1 %tobool, label %if.then, label %if.end

if.then:
  %arrayidx1 = getelementptr inbounds [4 x i8], ptr %b, i64 %2
  store i32 5, ptr %arrayidx1, align 4
  br label %if.end

if.end:
  %inc = add nuw nsw i64 %2, 1
  %arrayidx = getelementptr inbounds [4 x i8], ptr %a, i64 %inc
  %3 = load i32, ptr %arrayidx, align 4
  %cmp.1 = icmp ugt i32 %3, 9
  br i1 %cmp.1, label %for.body, label %for.end

for.end:
  ret i64 0
}

define i32 @main() {
entry:
  call void @run(ptr @invariant)
  call void @run(ptr @varies)
  call void @run(ptr @calls)
  call void @run(ptr @not_counted)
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
  %call38 = call i32 (ptr, ...) @printf(ptr @.str.1, i64 %add31)
  ret void
}
