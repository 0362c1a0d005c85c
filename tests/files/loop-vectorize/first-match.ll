; The first match, in loops that go on to their ends.
; pass: loop-vectorize
; unchanged: @opens_again @load_behind_the_gate @seen_by_a_store
; expect: 732665591615692907
; expect: 9627860906996739615
; expect: 9435130416750084163
; expect: 17946136156548097973
; expect: 7835050056466418954
; expect: 13362719489324784197
; expect: 732665591615692907
; expect: 1739628792397698092
target triple = "x86_64-unknown-linux-gnu"

@memory = internal global [400 x i32] zeroinitializer, align 16
@.str = private constant [5 x i8] c"%lu\0A\00", align 1

; L r = -1; for (L i = 0; i < n; i++) if (a[i] % 16 == 3 && r < 0) r = i; return r;
; CHECK-LABEL: @sentinel(
; CHECK: select <8 x i1>
define i64 @sentinel(ptr %a, ptr %b, i64 %n, i64 %m) "target-features"="+avx2" {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %1, label %for.cond.cleanup

for.cond.cleanup:
  %0 = phi i64 [ -1, %entry ], [ %6, %for.body ]
  ret i64 %0

1:
  br label %for.body

for.body:
  %2 = phi i64 [ -1, %1 ], [ %6, %for.body ]
  %3 = phi i64 [ 0, %1 ], [ %inc, %for.body ]
  %arrayidx = getelementptr inbounds [4 x i8], ptr %a, i64 %3
  %4 = load i32, ptr %arrayidx, align 4
  %rem = and i32 %4, 15
  %cmp1 = icmp eq i32 %rem, 3
  %cmp2 = icmp slt i64 %2, 0
  %5 = select i1 %cmp1, i1 %cmp2, i1 false
  %6 = select i1 %5, i64 %3, i64 %2
  %inc = add nuw nsw i64 %3, 1
  %cmp.1 = icmp slt i64 %inc, %n
  br i1 %cmp.1, label %for.body, label %for.cond.cleanup
}

declare void @llvm.lifetime.start.p0(ptr captures(none))

declare void @llvm.lifetime.end.p0(ptr captures(none))

; L r = m - 1; for (L i = 0; i < n; i++) if (a[i] % 16 == 3 && r == -1) r = i; return r;
; CHECK-LABEL: @found_from_the_start(
; CHECK: select <8 x i1>
define i64 @found_from_the_start(ptr %a, ptr %b, i64 %n, i64 %m) "target-features"="+avx2" {
entry:
  %sub = add nsw i64 %m, -1
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %1, label %for.cond.cleanup

for.cond.cleanup:
  %0 = phi i64 [ %sub, %entry ], [ %6, %for.body ]
  ret i64 %0

1:
  br label %for.body

for.body:
  %2 = phi i64 [ %sub, %1 ], [ %6, %for.body ]
  %3 = phi i64 [ 0, %1 ], [ %inc, %for.body ]
  %arrayidx = getelementptr inbounds [4 x i8], ptr %a, i64 %3
  %4 = load i32, ptr %arrayidx, align 4
  %rem = and i32 %4, 15
  %cmp1 = icmp eq i32 %rem, 3
  %cmp2 = icmp eq i64 %2, -1
  %5 = select i1 %cmp1, i1 %cmp2, i1 false
  %6 = select i1 %5, i64 %3, i64 %2
  %inc = add nuw nsw i64 %3, 1
  %cmp.1 = icmp slt i64 %inc, %n
  br i1 %cmp.1, label %for.body, label %for.cond.cleanup
}

; U s = 0, v = 0; L r = 0; for (L i = 0; i < n; i++) { U x = a[i], y = b[i]; if (x % 8 == 1 && !s) s = 1, v = y, r = i; } return r * 7 + v + s;
; CHECK-LABEL: @flag(
; CHECK: select <8 x i1>
define i64 @flag(ptr %a, ptr %b, i64 %n, i64 %m) "target-features"="+avx2" {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %3, label %for.cond.cleanup

for.cond.cleanup:
  %0 = phi i32 [ 0, %entry ], [ %12, %for.body ]
  %1 = phi i32 [ 0, %entry ], [ %13, %for.body ]
  %2 = phi i64 [ 0, %entry ], [ %14, %for.body ]
  %mul = mul nsw i64 %2, 7
  %conv = zext i32 %1 to i64
  %add = add nsw i64 %mul, %conv
  %conv3 = zext i32 %0 to i64
  %add4 = add nsw i64 %add, %conv3
  ret i64 %add4

3:
  br label %for.body

for.body:
  %4 = phi i32 [ 0, %3 ], [ %12, %for.body ]
  %5 = phi i32 [ 0, %3 ], [ %13, %for.body ]
  %6 = phi i64 [ 0, %3 ], [ %14, %for.body ]
  %7 = phi i64 [ 0, %3 ], [ %inc, %for.body ]
  %arrayidx = getelementptr inbounds [4 x i8], ptr %a, i64 %7
  %8 = load i32, ptr %arrayidx, align 4
  %arrayidx1 = getelementptr inbounds [4 x i8], ptr %b, i64 %7
  %9 = load i32, ptr %arrayidx1, align 4
  %rem = and i32 %8, 7
  %tobool = icmp ne i32 %4, 0
  %10 = icmp ne i32 %rem, 1
  %11 = select i1 %10, i1 true, i1 %tobool
  %12 = select i1 %11, i32 %4, i32 1
  %13 = select i1 %11, i32 %5, i32 %9
  %14 = select i1 %11, i64 %6, i64 %7
  %inc = add nuw nsw i64 %7, 1
  %cmp.1 = icmp slt i64 %inc, %n
  br i1 %cmp.1, label %for.body, label %for.cond.cleanup
}

; int r = -1; for (L i = 0; i < n; i++) { int y = b[i]; if (a[i] % 4 == 1 && r < 0) r = y; } return r;
; CHECK-LABEL: @may_take_the_sentinel(
; CHECK: select <8 x i1>
define i64 @may_take_the_sentinel(ptr %a, ptr %b, i64 %n, i64 %m) "target-features"="+avx2" {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %1, label %for.cond.cleanup

for.cond.cleanup:
  %0 = phi i32 [ -1, %entry ], [ %7, %for.body ]
  %conv = sext i32 %0 to i64
  ret i64 %conv

1:
  br label %for.body

for.body:
  %2 = phi i32 [ -1, %1 ], [ %7, %for.body ]
  %3 = phi i64 [ 0, %1 ], [ %inc, %for.body ]
  %arrayidx = getelementptr inbounds [4 x i8], ptr %b, i64 %3
  %4 = load i32, ptr %arrayidx, align 4
  %arrayidx1 = getelementptr inbounds [4 x i8], ptr %a, i64 %3
  %5 = load i32, ptr %arrayidx1, align 4
  %rem = and i32 %5, 3
  %cmp2 = icmp eq i32 %rem, 1
  %cmp3 = icmp slt i32 %2, 0
  %6 = select i1 %cmp2, i1 %cmp3, i1 false
  %7 = select i1 %6, i32 %4, i32 %2
  %inc = add nuw nsw i64 %3, 1
  %cmp.1 = icmp slt i64 %inc, %n
  br i1 %cmp.1, label %for.body, label %for.cond.cleanup
}

; U s = 0, v = 0; for (L i = 0; i < n; i++) { U x = a[i]; v = s ? v : x; s = s ? s : x % 32 == 5; } return v + s;
; CHECK-LABEL: @element_until_found(
; CHECK: select <8 x i1>
define i64 @element_until_found(ptr %a, ptr %b, i64 %n, i64 %m) "target-features"="+avx2" {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %2, label %for.cond.cleanup

for.cond.cleanup:
  %0 = phi i32 [ 0, %entry ], [ %8, %for.body ]
  %1 = phi i32 [ 0, %entry ], [ %7, %for.body ]
  %add = add i32 %1, %0
  %conv7 = zext i32 %add to i64
  ret i64 %conv7

2:
  br label %for.body

for.body:
  %3 = phi i32 [ 0, %2 ], [ %8, %for.body ]
  %4 = phi i32 [ 0, %2 ], [ %7, %for.body ]
  %5 = phi i64 [ 0, %2 ], [ %inc, %for.body ]
  %arrayidx = getelementptr inbounds [4 x i8], ptr %a, i64 %5
  %6 = load i32, ptr %arrayidx, align 4
  %tobool = icmp ne i32 %3, 0
  %7 = select i1 %tobool, i32 %4, i32 %6
  %rem = and i32 %6, 31
  %cmp4 = icmp eq i32 %rem, 5
  %conv = zext i1 %cmp4 to i32
  %8 = select i1 %tobool, i32 %3, i32 %conv
  %inc = add nuw nsw i64 %5, 1
  %cmp.1 = icmp slt i64 %inc, %n
  br i1 %cmp.1, label %for.body, label %for.cond.cleanup
}

; int r = -1; for (L i = 0; i < n; i++) { U x = a[i]; r = r < 0 ? (x % 8 == 1 ? i : r) : (x % 8 == 2 ? -1 : r); } return r;
define i64 @opens_again(ptr %a, ptr %b, i64 %n, i64 %m) "target-features"="+avx2" {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %1, label %for.cond.cleanup

for.cond.cleanup:
  %0 = phi i32 [ -1, %entry ], [ %conv15, %cond.end13 ]
  %conv16 = sext i32 %0 to i64
  ret i64 %conv16

1:
  br label %for.body

for.body:
  %2 = phi i32 [ -1, %1 ], [ %conv15, %cond.end13 ]
  %3 = phi i64 [ 0, %1 ], [ %inc, %cond.end13 ]
  %arrayidx = getelementptr inbounds [4 x i8], ptr %a, i64 %3
  %4 = load i32, ptr %arrayidx, align 4
  %cmp1 = icmp slt i32 %2, 0
  br i1 %cmp1, label %cond.true, label %cond.false4

cond.true:
  %rem = and i32 %4, 7
  %cmp2 = icmp eq i32 %rem, 1
  %conv = sext i32 %2 to i64
  %5 = select i1 %cmp2, i64 %3, i64 %conv
  br label %cond.end13

cond.false4:
  %rem5 = and i32 %4, 7
  %cmp6 = icmp eq i32 %rem5, 2
  %6 = zext nneg i32 %2 to i64
  %7 = select i1 %cmp6, i64 -1, i64 %6
  br label %cond.end13

cond.end13:
  %cond14 = phi i64 [ %5, %cond.true ], [ %7, %cond.false4 ]
  %conv15 = trunc i64 %cond14 to i32
  %inc = add nuw nsw i64 %3, 1
  %cmp.1 = icmp slt i64 %inc, %n
  br i1 %cmp.1, label %for.body, label %for.cond.cleanup
}

; L r = -1; for (L i = 0; i < n; i++) if (r < 0 && a[i] % 16 == 3) r = i; return r;
define i64 @load_behind_the_gate(ptr %a, ptr %b, i64 %n, i64 %m) "target-features"="+avx2" {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %1, label %for.cond.cleanup

for.cond.cleanup:
  %0 = phi i64 [ -1, %entry ], [ %6, %if.end ]
  ret i64 %0

1:
  br label %for.body

for.body:
  %2 = phi i64 [ -1, %1 ], [ %6, %if.end ]
  %3 = phi i64 [ 0, %1 ], [ %inc, %if.end ]
  %cmp1 = icmp slt i64 %2, 0
  br i1 %cmp1, label %land.lhs.true, label %if.end

land.lhs.true:
  %arrayidx = getelementptr inbounds [4 x i8], ptr %a, i64 %3
  %4 = load i32, ptr %arrayidx, align 4
  %rem = and i32 %4, 15
  %cmp2 = icmp eq i32 %rem, 3
  %5 = select i1 %cmp2, i64 %3, i64 %2
  br label %if.end

if.end:
  %6 = phi i64 [ %2, %for.body ], [ %5, %land.lhs.true ]
  %inc = add nuw nsw i64 %3, 1
  %cmp.1 = icmp slt i64 %inc, %n
  br i1 %cmp.1, label %for.body, label %for.cond.cleanup
}

; int r = -1; for (L i = 0; i < n; i++) { b[i] = r; if (a[i] % 16 == 3 && r < 0) r = i; } return r;
define i64 @seen_by_a_store(ptr %a, ptr %b, i64 %n, i64 %m) "target-features"="+avx2" {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %1, label %for.cond.cleanup

for.cond.cleanup:
  %0 = phi i32 [ -1, %entry ], [ %6, %for.body ]
  %conv4 = sext i32 %0 to i64
  ret i64 %conv4

1:
  br label %for.body

for.body:
  %2 = phi i32 [ -1, %1 ], [ %6, %for.body ]
  %3 = phi i64 [ 0, %1 ], [ %inc, %for.body ]
  %arrayidx = getelementptr inbounds [4 x i8], ptr %b, i64 %3
  store i32 %2, ptr %arrayidx, align 4
  %arrayidx1 = getelementptr inbounds [4 x i8], ptr %a, i64 %3
  %4 = load i32, ptr %arrayidx1, align 4
  %rem = and i32 %4, 15
  %cmp2 = icmp eq i32 %rem, 3
  %cmp3 = icmp slt i32 %2, 0
  %conv = trunc i64 %3 to i32
  %5 = select i1 %cmp2, i1 %cmp3, i1 false
  %6 = select i1 %5, i32 %conv, i32 %2
  %inc = add nuw nsw i64 %3, 1
  %cmp.1 = icmp slt i64 %inc, %n
  br i1 %cmp.1, label %for.body, label %for.cond.cleanup
}

define i32 @main() {
entry:
  call void @test(ptr @sentinel)
  call void @test(ptr @found_from_the_start)
  call void @test(ptr @flag)
  call void @test(ptr @may_take_the_sentinel)
  call void @test(ptr @element_until_found)
  call void @test(ptr @opens_again)
  call void @test(ptr @load_behind_the_gate)
  call void @test(ptr @seen_by_a_store)
  ret i32 0
}

define internal void @test(ptr %f) {
entry:
  br label %for.body

for.cond.cleanup:
  %call28 = call i32 (ptr, ...) @printf(ptr @.str, i64 %add21)
  ret void

for.body:
  %0 = phi i64 [ 0, %entry ], [ %add21, %for.cond.cleanup16 ]
  %1 = phi i32 [ 0, %entry ], [ %inc26, %for.cond.cleanup16 ]
  %mul5 = shl nuw nsw i32 %1, 3
  br label %for.body4

for.cond.cleanup3:
  %mul6 = mul i64 %0, 31
  %mul7 = mul nuw nsw i32 %1, 25
  %add8 = add nuw nsw i32 %mul7, 3
  %conv = zext nneg i32 %add8 to i64
  %mul9 = mul nuw nsw i32 %1, 9
  %conv10 = zext nneg i32 %mul9 to i64
  %call = call i64 %f(ptr @memory, ptr getelementptr inbounds (i8, ptr @memory, i64 800), i64 %conv, i64 %conv10)
  %add11 = add i64 %mul6, %call
  br label %for.body17

for.body4:
  %2 = phi i32 [ %1, %for.body ], [ %add, %for.body4 ]
  %3 = phi i64 [ 0, %for.body ], [ %inc, %for.body4 ]
  %mul = mul i32 %2, 1664525
  %add = add i32 %mul, 1013904223
  %shr = lshr i32 %add, %mul5
  %arrayidx = getelementptr inbounds [4 x i8], ptr @memory, i64 %3
  store i32 %shr, ptr %arrayidx, align 4
  %inc = add nuw nsw i64 %3, 1
  %cmp2 = icmp slt i64 %inc, 400
  br i1 %cmp2, label %for.body4, label %for.cond.cleanup3

for.cond.cleanup16:
  %inc26 = add nuw nsw i32 %1, 1
  %cmp = icmp slt i32 %inc26, 4
  br i1 %cmp, label %for.body, label %for.cond.cleanup

for.body17:
  %4 = phi i64 [ %add11, %for.cond.cleanup3 ], [ %add21, %for.body17 ]
  %5 = phi i64 [ 0, %for.cond.cleanup3 ], [ %inc23, %for.body17 ]
  %mul18 = mul i64 %4, 3
  %arrayidx19 = getelementptr inbounds [4 x i8], ptr @memory, i64 %5
  %6 = load i32, ptr %arrayidx19, align 4
  %conv20 = zext i32 %6 to i64
  %add21 = add i64 %mul18, %conv20
  %inc23 = add nuw nsw i64 %5, 1
  %cmp14 = icmp slt i64 %inc23, 400
  br i1 %cmp14, label %for.body17, label %for.cond.cleanup16
}

declare i32 @printf(ptr noundef, ...)
