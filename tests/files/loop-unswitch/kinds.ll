; Switches, chains of tests, and one side of a condition.
; pass: loop-unswitch
; unchanged: @switch_on_data @too_much_in_common
; expect: 676482798838228136
; expect: 1272728828631642038
; expect: 4145260040233464792
; expect: 1452750753890756643
; expect: 8831714021516664041
target triple = "x86_64-unknown-linux-gnu"

@table = global [100 x i32] zeroinitializer, align 16
@memory = internal global [900 x i32] zeroinitializer, align 16
@.str = private constant [5 x i8] c"%lu\0A\00", align 1

; for (L i = 0; i < n; i++) switch (m) { case 0: a[i] += 2; break; case 9: case 4: a[i] /= b[i] | 1; break; default: b[i] = 7; } return 0;
; CHECK-LABEL: @cases(
; CHECK-NOT: switch
; CHECK: ret i64
define i64 @cases(ptr %a, ptr %b, i64 %n, i64 %m) {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %0, label %for.end

0:
  br label %for.body

for.body:
  %1 = phi i64 [ 0, %0 ], [ %inc, %sw.epilog ]
  switch i64 %m, label %sw.default [
    i64 0, label %sw.bb
    i64 9, label %sw.bb1
    i64 4, label %sw.bb1
  ]

sw.bb:
  %arrayidx = getelementptr inbounds [4 x i8], ptr %a, i64 %1
  %2 = load i32, ptr %arrayidx, align 4
  %add = add i32 %2, 2
  store i32 %add, ptr %arrayidx, align 4
  br label %sw.epilog

sw.bb1:
  %arrayidx2 = getelementptr inbounds [4 x i8], ptr %b, i64 %1
  %3 = load i32, ptr %arrayidx2, align 4
  %or = or i32 %3, 1
  %arrayidx3 = getelementptr inbounds [4 x i8], ptr %a, i64 %1
  %4 = load i32, ptr %arrayidx3, align 4
  %div = udiv i32 %4, %or
  store i32 %div, ptr %arrayidx3, align 4
  br label %sw.epilog

sw.default:
  %arrayidx4 = getelementptr inbounds [4 x i8], ptr %b, i64 %1
  store i32 7, ptr %arrayidx4, align 4
  br label %sw.epilog

sw.epilog:
  %inc = add nuw nsw i64 %1, 1
  %cmp.1 = icmp slt i64 %inc, %n
  br i1 %cmp.1, label %for.body, label %for.end

for.end:
  ret i64 0
}

; for (L i = 0; i < n; i++) { if (m & 2) a[i] += 2; else if (m & 4) a[i] /= b[i] | 1; else if (m & 8) b[i] = 1; else a[i] = 5; } return 0;
; CHECK-LABEL: @chain(
; CHECK-COUNT-3: freeze i1
define i64 @chain(ptr %a, ptr %b, i64 %n, i64 %m) {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %0, label %for.end

0:
  %and = and i64 %m, 2
  %tobool = icmp ne i64 %and, 0
  %and1 = and i64 %m, 4
  %tobool2 = icmp ne i64 %and1, 0
  %and7 = and i64 %m, 8
  %tobool8 = icmp ne i64 %and7, 0
  br label %for.body

for.body:
  %1 = phi i64 [ 0, %0 ], [ %inc, %if.end14 ]
  br i1 %tobool, label %if.then, label %if.else

if.then:
  %arrayidx = getelementptr inbounds [4 x i8], ptr %a, i64 %1
  %2 = load i32, ptr %arrayidx, align 4
  %add = add i32 %2, 2
  store i32 %add, ptr %arrayidx, align 4
  br label %if.end14

if.else:
  br i1 %tobool2, label %if.then3, label %if.else6

if.then3:
  %arrayidx4 = getelementptr inbounds [4 x i8], ptr %b, i64 %1
  %3 = load i32, ptr %arrayidx4, align 4
  %or = or i32 %3, 1
  %arrayidx5 = getelementptr inbounds [4 x i8], ptr %a, i64 %1
  %4 = load i32, ptr %arrayidx5, align 4
  %div = udiv i32 %4, %or
  store i32 %div, ptr %arrayidx5, align 4
  br label %if.end14

if.else6:
  br i1 %tobool8, label %if.then9, label %if.else11

if.then9:
  %arrayidx10 = getelementptr inbounds [4 x i8], ptr %b, i64 %1
  store i32 1, ptr %arrayidx10, align 4
  br label %if.end14

if.else11:
  %arrayidx12 = getelementptr inbounds [4 x i8], ptr %a, i64 %1
  store i32 5, ptr %arrayidx12, align 4
  br label %if.end14

if.end14:
  %inc = add nuw nsw i64 %1, 1
  %cmp.1 = icmp slt i64 %inc, %n
  br i1 %cmp.1, label %for.body, label %for.end

for.end:
  ret i64 0
}

; for (L i = 0; i < n; i++) { U x = b[i]; if (m > 5 & x > 7) a[i] = x; } return 0;
; CHECK-LABEL: @one_side(
; CHECK: freeze i1
define i64 @one_side(ptr %a, ptr %b, i64 %n, i64 %m) {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %0, label %for.end

0:
  %cmp1 = icmp sgt i64 %m, 5
  br label %for.body

for.body:
  %1 = phi i64 [ 0, %0 ], [ %inc, %if.end ]
  %arrayidx = getelementptr inbounds [4 x i8], ptr %b, i64 %1
  %2 = load i32, ptr %arrayidx, align 4
  %cmp2 = icmp ugt i32 %2, 7
  %3 = and i1 %cmp1, %cmp2
  br i1 %3, label %if.then, label %if.end

if.then:
  %arrayidx4 = getelementptr inbounds [4 x i8], ptr %a, i64 %1
  store i32 %2, ptr %arrayidx4, align 4
  br label %if.end

if.end:
  %inc = add nuw nsw i64 %1, 1
  %cmp.1 = icmp slt i64 %inc, %n
  br i1 %cmp.1, label %for.body, label %for.end

for.end:
  ret i64 0
}

; for (L i = 0; i < n; i++) switch (b[i]) { case 0: a[i] += 2; break; case 9: a[i] /= 3; break; default: b[i] = 7; } return 0;
define i64 @switch_on_data(ptr %a, ptr %b, i64 %n, i64 %m) {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %0, label %for.end

0:
  br label %for.body

for.body:
  %1 = phi i64 [ 0, %0 ], [ %inc, %sw.epilog ]
  %arrayidx = getelementptr inbounds [4 x i8], ptr %b, i64 %1
  %2 = load i32, ptr %arrayidx, align 4
  switch i32 %2, label %sw.default [
    i32 0, label %sw.bb
    i32 9, label %sw.bb2
  ]

sw.bb:
  %arrayidx1 = getelementptr inbounds [4 x i8], ptr %a, i64 %1
  %3 = load i32, ptr %arrayidx1, align 4
  %add = add i32 %3, 2
  store i32 %add, ptr %arrayidx1, align 4
  br label %sw.epilog

sw.bb2:
  %arrayidx3 = getelementptr inbounds [4 x i8], ptr %a, i64 %1
  %4 = load i32, ptr %arrayidx3, align 4
  %div = udiv i32 %4, 3
  store i32 %div, ptr %arrayidx3, align 4
  br label %sw.epilog

sw.default:
  store i32 7, ptr %arrayidx, align 4
  br label %sw.epilog

sw.epilog:
  %inc = add nuw nsw i64 %1, 1
  %cmp.1 = icmp slt i64 %inc, %n
  br i1 %cmp.1, label %for.body, label %for.end

for.end:
  ret i64 0
}

; for (L i = 0; i < n; i++) { U x = b[i]; x = x * x + (x >> 3); x = x * x + (x >> 3); x = x * x + (x >> 3); x = x * x + (x >> 3); x = x * x + (x >> 3); x = x * x + (x >> 3); x = x * x + (x >> 3); x = x * x + (x >> 3); switch (m) { case 0: a[i] += x; break; case 9: b[i] /= x | 1; break; case 2: table[i] = x; break; default: b[i] = x; } } return 0;
define i64 @too_much_in_common(ptr %a, ptr %b, i64 %n, i64 %m) {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %0, label %for.end

0:
  br label %for.body

for.body:
  %1 = phi i64 [ 0, %0 ], [ %inc, %sw.epilog ]
  %arrayidx = getelementptr inbounds [4 x i8], ptr %b, i64 %1
  %2 = load i32, ptr %arrayidx, align 4
  %mul = mul i32 %2, %2
  %shr = lshr i32 %2, 3
  %add = add i32 %mul, %shr
  %mul1 = mul i32 %add, %add
  %shr2 = lshr i32 %add, 3
  %add3 = add i32 %mul1, %shr2
  %mul4 = mul i32 %add3, %add3
  %shr5 = lshr i32 %add3, 3
  %add6 = add i32 %mul4, %shr5
  %mul7 = mul i32 %add6, %add6
  %shr8 = lshr i32 %add6, 3
  %add9 = add i32 %mul7, %shr8
  %mul10 = mul i32 %add9, %add9
  %shr11 = lshr i32 %add9, 3
  %add12 = add i32 %mul10, %shr11
  %mul13 = mul i32 %add12, %add12
  %shr14 = lshr i32 %add12, 3
  %add15 = add i32 %mul13, %shr14
  %mul16 = mul i32 %add15, %add15
  %shr17 = lshr i32 %add15, 3
  %add18 = add i32 %mul16, %shr17
  %mul19 = mul i32 %add18, %add18
  %shr20 = lshr i32 %add18, 3
  %add21 = add i32 %mul19, %shr20
  switch i64 %m, label %sw.default [
    i64 0, label %sw.bb
    i64 9, label %sw.bb24
    i64 2, label %sw.bb26
  ]

sw.bb:
  %arrayidx22 = getelementptr inbounds [4 x i8], ptr %a, i64 %1
  %3 = load i32, ptr %arrayidx22, align 4
  %add23 = add i32 %3, %add21
  store i32 %add23, ptr %arrayidx22, align 4
  br label %sw.epilog

sw.bb24:
  %or = or i32 %add21, 1
  %div = udiv i32 %2, %or
  store i32 %div, ptr %arrayidx, align 4
  br label %sw.epilog

sw.bb26:
  %arrayidx27 = getelementptr inbounds [4 x i8], ptr @table, i64 %1
  store i32 %add21, ptr %arrayidx27, align 4
  br label %sw.epilog

sw.default:
  store i32 %add21, ptr %arrayidx, align 4
  br label %sw.epilog

sw.epilog:
  %inc = add nuw nsw i64 %1, 1
  %cmp.1 = icmp slt i64 %inc, %n
  br i1 %cmp.1, label %for.body, label %for.end

for.end:
  ret i64 0
}

define i32 @main() {
entry:
  call void @run(ptr @cases)
  call void @run(ptr @chain)
  call void @run(ptr @one_side)
  call void @run(ptr @switch_on_data)
  call void @run(ptr @too_much_in_common)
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
