; Searches end at their match, and keep their best element.
; pass: indvars
; unchanged: @goes_on_counting @goes_on_storing @best_is_overwritten @best_of_another_array
; expect: 732665591615692907
; expect: 14487190976665741230
; expect: 14927185112462514725
; expect: 2375375467961441927
; expect: 855504926838161462
; expect: 14927185112462514725
; expect: 1583337776954710771
; expect: 7508378785483803883
target triple = "x86_64-unknown-linux-gnu"

@memory = internal global [400 x i32] zeroinitializer, align 16
@.str = private constant [5 x i8] c"%lu\0A\00", align 1

; L r = -1; for (L i = 0; i < n; i++) if (r < 0 && a[i] % 16 == 3) r = i; return r;
; CHECK-LABEL: @ends_at_match(
; CHECK: phi i1
define i64 @ends_at_match(ptr %a, ptr %b, i64 %n, i64 %m) "target-features"="+avx2" {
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

declare void @llvm.lifetime.start.p0(ptr captures(none))

declare void @llvm.lifetime.end.p0(ptr captures(none))

; _Bool r = 0; for (L i = 0; i < n; i++) r = r || a[i] % 16 == 3; return r;
; CHECK-LABEL: @short_circuit(
; CHECK: select i1
define i64 @short_circuit(ptr %a, ptr %b, i64 %n, i64 %m) "target-features"="+avx2" {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %1, label %for.cond.cleanup

for.cond.cleanup:
  %0 = phi i1 [ false, %entry ], [ %5, %lor.end ]
  %conv = zext i1 %0 to i64
  ret i64 %conv

1:
  br label %for.body

for.body:
  %2 = phi i64 [ 0, %1 ], [ %inc, %lor.end ]
  %3 = phi i1 [ false, %1 ], [ %5, %lor.end ]
  br i1 %3, label %lor.end, label %lor.rhs

lor.rhs:
  %arrayidx = getelementptr inbounds [4 x i8], ptr %a, i64 %2
  %4 = load i32, ptr %arrayidx, align 4
  %rem = and i32 %4, 15
  %cmp1 = icmp eq i32 %rem, 3
  br label %lor.end

lor.end:
  %5 = phi i1 [ true, %for.body ], [ %cmp1, %lor.rhs ]
  %inc = add nuw nsw i64 %2, 1
  %cmp.1 = icmp slt i64 %inc, %n
  br i1 %cmp.1, label %for.body, label %for.cond.cleanup
}

; int r = 0, e = n; for (int i = 0; i < e; i++) if (a[i] > a[r]) r = i; return r;
; CHECK-LABEL: @best_narrow_index(
; CHECK: select i1
; CHECK: select i1 {{.*}}, i32
define i64 @best_narrow_index(ptr %a, ptr %b, i64 %n, i64 %m) "target-features"="+avx2" {
entry:
  %conv = trunc i64 %n to i32
  %cmp = icmp sgt i32 %conv, 0
  br i1 %cmp, label %1, label %for.cond.cleanup

for.cond.cleanup:
  %0 = phi i32 [ 0, %entry ], [ %6, %for.body ]
  %conv6 = sext i32 %0 to i64
  ret i64 %conv6

1:
  br label %for.body

for.body:
  %2 = phi i32 [ 0, %1 ], [ %6, %for.body ]
  %3 = phi i32 [ 0, %1 ], [ %inc, %for.body ]
  %idxprom = zext nneg i32 %3 to i64
  %arrayidx = getelementptr inbounds [4 x i8], ptr %a, i64 %idxprom
  %4 = load i32, ptr %arrayidx, align 4
  %idxprom2 = sext i32 %2 to i64
  %arrayidx3 = getelementptr inbounds [4 x i8], ptr %a, i64 %idxprom2
  %5 = load i32, ptr %arrayidx3, align 4
  %cmp4 = icmp ugt i32 %4, %5
  %6 = select i1 %cmp4, i32 %3, i32 %2
  %inc = add nuw nsw i32 %3, 1
  %cmp.1 = icmp slt i32 %inc, %conv
  br i1 %cmp.1, label %for.body, label %for.cond.cleanup
}

; L r = -1; U s = 1; for (L i = 0; i < n; i++) { if (r < 0 && a[i] % 16 == 3) r = i; s *= 3; } return r + s;
define i64 @goes_on_counting(ptr %a, ptr %b, i64 %n, i64 %m) "target-features"="+avx2" {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %2, label %for.cond.cleanup

for.cond.cleanup:
  %0 = phi i64 [ -1, %entry ], [ %8, %if.end ]
  %1 = phi i32 [ 1, %entry ], [ %mul, %if.end ]
  %conv = zext i32 %1 to i64
  %add = add nsw i64 %0, %conv
  ret i64 %add

2:
  br label %for.body

for.body:
  %3 = phi i64 [ -1, %2 ], [ %8, %if.end ]
  %4 = phi i32 [ 1, %2 ], [ %mul, %if.end ]
  %5 = phi i64 [ 0, %2 ], [ %inc, %if.end ]
  %cmp1 = icmp slt i64 %3, 0
  br i1 %cmp1, label %land.lhs.true, label %if.end

land.lhs.true:
  %arrayidx = getelementptr inbounds [4 x i8], ptr %a, i64 %5
  %6 = load i32, ptr %arrayidx, align 4
  %rem = and i32 %6, 15
  %cmp2 = icmp eq i32 %rem, 3
  %7 = select i1 %cmp2, i64 %5, i64 %3
  br label %if.end

if.end:
  %8 = phi i64 [ %3, %for.body ], [ %7, %land.lhs.true ]
  %mul = mul i32 %4, 3
  %inc = add nuw nsw i64 %5, 1
  %cmp.1 = icmp slt i64 %inc, %n
  br i1 %cmp.1, label %for.body, label %for.cond.cleanup
}

; L r = -1; for (L i = 0; i < n; i++) { if (r < 0 && a[i] % 16 == 3) r = i; b[i] = r; } return r;
define i64 @goes_on_storing(ptr %a, ptr %b, i64 %n, i64 %m) "target-features"="+avx2" {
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
  %conv = trunc i64 %6 to i32
  %arrayidx3 = getelementptr inbounds [4 x i8], ptr %b, i64 %3
  store i32 %conv, ptr %arrayidx3, align 4
  %inc = add nuw nsw i64 %3, 1
  %cmp.1 = icmp slt i64 %inc, %n
  br i1 %cmp.1, label %for.body, label %for.cond.cleanup
}

; L r = 0; for (L i = 0; i < n; i++) if (a[i] > a[r]) r = i; return r;
; CHECK-LABEL: @best_index(
; CHECK: phi i32
define i64 @best_index(ptr %a, ptr %b, i64 %n, i64 %m) "target-features"="+avx2" {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %1, label %for.cond.cleanup

for.cond.cleanup:
  %0 = phi i64 [ 0, %entry ], [ %6, %for.body ]
  ret i64 %0

1:
  br label %for.body

for.body:
  %2 = phi i64 [ 0, %1 ], [ %6, %for.body ]
  %3 = phi i64 [ 0, %1 ], [ %inc, %for.body ]
  %arrayidx = getelementptr inbounds [4 x i8], ptr %a, i64 %3
  %4 = load i32, ptr %arrayidx, align 4
  %arrayidx1 = getelementptr inbounds [4 x i8], ptr %a, i64 %2
  %5 = load i32, ptr %arrayidx1, align 4
  %cmp2 = icmp ugt i32 %4, %5
  %6 = select i1 %cmp2, i64 %3, i64 %2
  %inc = add nuw nsw i64 %3, 1
  %cmp.1 = icmp slt i64 %inc, %n
  br i1 %cmp.1, label %for.body, label %for.cond.cleanup
}

; L r = 0; for (L i = 0; i < n; i++) { if (a[i] > a[r]) r = i; a[i / 2] = 0; } return r;
define i64 @best_is_overwritten(ptr %a, ptr %b, i64 %n, i64 %m) "target-features"="+avx2" {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %1, label %for.cond.cleanup

for.cond.cleanup:
  %0 = phi i64 [ 0, %entry ], [ %6, %for.body ]
  ret i64 %0

1:
  br label %for.body

for.body:
  %2 = phi i64 [ 0, %1 ], [ %6, %for.body ]
  %3 = phi i64 [ 0, %1 ], [ %inc, %for.body ]
  %arrayidx = getelementptr inbounds [4 x i8], ptr %a, i64 %3
  %4 = load i32, ptr %arrayidx, align 4
  %arrayidx1 = getelementptr inbounds [4 x i8], ptr %a, i64 %2
  %5 = load i32, ptr %arrayidx1, align 4
  %cmp2 = icmp ugt i32 %4, %5
  %6 = select i1 %cmp2, i64 %3, i64 %2
  %div = lshr i64 %3, 1
  %arrayidx3 = getelementptr inbounds [4 x i8], ptr %a, i64 %div
  store i32 0, ptr %arrayidx3, align 4
  %inc = add nuw nsw i64 %3, 1
  %cmp.1 = icmp slt i64 %inc, %n
  br i1 %cmp.1, label %for.body, label %for.cond.cleanup
}

; L r = 0; for (L i = 0; i < n; i++) if (a[i] > b[r]) r = i; return r;
define i64 @best_of_another_array(ptr %a, ptr %b, i64 %n, i64 %m) "target-features"="+avx2" {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %1, label %for.cond.cleanup

for.cond.cleanup:
  %0 = phi i64 [ 0, %entry ], [ %6, %for.body ]
  ret i64 %0

1:
  br label %for.body

for.body:
  %2 = phi i64 [ 0, %1 ], [ %6, %for.body ]
  %3 = phi i64 [ 0, %1 ], [ %inc, %for.body ]
  %arrayidx = getelementptr inbounds [4 x i8], ptr %a, i64 %3
  %4 = load i32, ptr %arrayidx, align 4
  %arrayidx1 = getelementptr inbounds [4 x i8], ptr %b, i64 %2
  %5 = load i32, ptr %arrayidx1, align 4
  %cmp2 = icmp ugt i32 %4, %5
  %6 = select i1 %cmp2, i64 %3, i64 %2
  %inc = add nuw nsw i64 %3, 1
  %cmp.1 = icmp slt i64 %inc, %n
  br i1 %cmp.1, label %for.body, label %for.cond.cleanup
}

define i32 @main() {
entry:
  call void @test(ptr @ends_at_match)
  call void @test(ptr @short_circuit)
  call void @test(ptr @best_narrow_index)
  call void @test(ptr @goes_on_counting)
  call void @test(ptr @goes_on_storing)
  call void @test(ptr @best_index)
  call void @test(ptr @best_is_overwritten)
  call void @test(ptr @best_of_another_array)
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
