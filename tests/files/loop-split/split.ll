; A range is cut where a test turns, or where the loop overwrites what it keeps reading.
; pass: loop-split
; unchanged: @reads_before_the_start @tests_data @may_wrap
; expect: 32112375809168310
; expect: 15298960052986758140
; expect: 4001277156144289241
; expect: 8154775953203845506
; expect: 7314905029114602598
target triple = "x86_64-unknown-linux-gnu"

@table = global [100 x i32] zeroinitializer, align 16
@memory = internal global [900 x i32] zeroinitializer, align 16
@.str = private constant [5 x i8] c"%lu\0A\00", align 1

; for (L i = 0; i < n; i++) { if (i < m) a[i] += 2; else b[i] = 7; } return 0;
; CHECK-LABEL: @turns(
; CHECK: br i1 true
; CHECK: br i1 false
define i64 @turns(ptr %a, ptr %b, i64 %n, i64 %m) {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %0, label %for.end

0:
  br label %for.body

for.body:
  %1 = phi i64 [ 0, %0 ], [ %inc, %if.end ]
  %cmp1 = icmp slt i64 %1, %m
  br i1 %cmp1, label %if.then, label %if.else

if.then:
  %arrayidx = getelementptr inbounds [4 x i8], ptr %a, i64 %1
  %2 = load i32, ptr %arrayidx, align 4
  %add = add i32 %2, 2
  store i32 %add, ptr %arrayidx, align 4
  br label %if.end

if.else:
  %arrayidx2 = getelementptr inbounds [4 x i8], ptr %b, i64 %1
  store i32 7, ptr %arrayidx2, align 4
  br label %if.end

if.end:
  %inc = add nuw nsw i64 %1, 1
  %cmp.1 = icmp slt i64 %inc, %n
  br i1 %cmp.1, label %for.body, label %for.end

for.end:
  ret i64 0
}

; for (L i = 0; i < n; i++) a[i] += a[m]; return 0;
; CHECK-LABEL: @overwrites(
; CHECK-COUNT-3: store i32
define i64 @overwrites(ptr %a, ptr %b, i64 %n, i64 %m) {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %0, label %for.end

0:
  %arrayidx = getelementptr inbounds [4 x i8], ptr %a, i64 %m
  br label %for.body

for.body:
  %1 = phi i64 [ 0, %0 ], [ %inc, %for.body ]
  %2 = load i32, ptr %arrayidx, align 4
  %arrayidx1 = getelementptr inbounds [4 x i8], ptr %a, i64 %1
  %3 = load i32, ptr %arrayidx1, align 4
  %add = add i32 %3, %2
  store i32 %add, ptr %arrayidx1, align 4
  %inc = add nuw nsw i64 %1, 1
  %cmp.1 = icmp slt i64 %inc, %n
  br i1 %cmp.1, label %for.body, label %for.end

for.end:
  ret i64 0
}

; for (L i = 0; i < n; i++) a[i + 1] += a[0]; return 0;
define i64 @reads_before_the_start(ptr %a, ptr %b, i64 %n, i64 %m) {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %0, label %for.end

0:
  br label %for.body

for.body:
  %1 = phi i64 [ 0, %0 ], [ %add, %for.body ]
  %2 = load i32, ptr %a, align 4
  %add = add nuw nsw i64 %1, 1
  %arrayidx1 = getelementptr inbounds [4 x i8], ptr %a, i64 %add
  %3 = load i32, ptr %arrayidx1, align 4
  %add2 = add i32 %3, %2
  store i32 %add2, ptr %arrayidx1, align 4
  %cmp.1 = icmp slt i64 %add, %n
  br i1 %cmp.1, label %for.body, label %for.end

for.end:
  ret i64 0
}

; for (L i = 0; i < n; i++) { if (b[i] < m) a[i] = 2; } return 0;
define i64 @tests_data(ptr %a, ptr %b, i64 %n, i64 %m) {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %0, label %for.end

0:
  br label %for.body

for.body:
  %1 = phi i64 [ 0, %0 ], [ %inc, %if.end ]
  %arrayidx = getelementptr inbounds [4 x i8], ptr %b, i64 %1
  %2 = load i32, ptr %arrayidx, align 4
  %conv = zext i32 %2 to i64
  %cmp1 = icmp slt i64 %conv, %m
  br i1 %cmp1, label %if.then, label %if.end

if.then:
  %arrayidx3 = getelementptr inbounds [4 x i8], ptr %a, i64 %1
  store i32 2, ptr %arrayidx3, align 4
  br label %if.end

if.end:
  %inc = add nuw nsw i64 %1, 1
  %cmp.1 = icmp slt i64 %inc, %n
  br i1 %cmp.1, label %for.body, label %for.end

for.end:
  ret i64 0
}

; for (L i = 0; i < n; i++) { if ((unsigned char)(i * 16) < m) a[i] = 2; } return 0;
define i64 @may_wrap(ptr %a, ptr %b, i64 %n, i64 %m) {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %0, label %for.end

0:
  br label %for.body

for.body:
  %1 = phi i64 [ 0, %0 ], [ %inc, %if.end ]
  %mul = shl nuw nsw i64 %1, 4
  %conv1 = and i64 %mul, 255
  %cmp2 = icmp slt i64 %conv1, %m
  br i1 %cmp2, label %if.then, label %if.end

if.then:
  %arrayidx = getelementptr inbounds [4 x i8], ptr %a, i64 %1
  store i32 2, ptr %arrayidx, align 4
  br label %if.end

if.end:
  %inc = add nuw nsw i64 %1, 1
  %cmp.1 = icmp slt i64 %inc, %n
  br i1 %cmp.1, label %for.body, label %for.end

for.end:
  ret i64 0
}

define i32 @main() {
entry:
  call void @run(ptr @turns)
  call void @run(ptr @overwrites)
  call void @run(ptr @reads_before_the_start)
  call void @run(ptr @tests_data)
  call void @run(ptr @may_wrap)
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
