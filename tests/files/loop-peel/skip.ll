; A count that the first iteration uses up, as that of an iterator's `skip`.
; pass: loop-peel
; unchanged: @counts_down
; expect: 13280908068933286149
; expect: 10942467592254458329
target triple = "x86_64-unknown-linux-gnu"

@memory = internal global [400 x i32] zeroinitializer, align 16
@.str = private constant [5 x i8] c"%lu\0A\00", align 1

; L s = m, at = 0; for (L i = 0; i < n; i++) { if (s != 0) { at += a[s] % 8; s = 0; } a[at++] += 1; } return at;
; CHECK-LABEL: @skips_once(
; CHECK: icmp ne i64 0, 0
define i64 @skips_once(ptr %a, ptr %b, i64 %n, i64 %m) "target-features"="+avx2" {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %for.body, label %for.cond.cleanup

for.cond.cleanup:
  %0 = phi i64 [ 0, %entry ], [ %inc, %if.end ]
  ret i64 %0

for.body:
  %1 = phi i64 [ %m, %entry ], [ 0, %if.end ]
  %2 = phi i64 [ 0, %entry ], [ %inc, %if.end ]
  %3 = phi i64 [ 0, %entry ], [ %inc4, %if.end ]
  %cmp1 = icmp ne i64 %1, 0
  br i1 %cmp1, label %if.then, label %if.end

if.then:
  %arrayidx = getelementptr inbounds [4 x i8], ptr %a, i64 %1
  %4 = load i32, ptr %arrayidx, align 4
  %rem = and i32 %4, 7
  %conv = zext nneg i32 %rem to i64
  %add = add nsw i64 %2, %conv
  br label %if.end

if.end:
  %5 = phi i64 [ %2, %for.body ], [ %add, %if.then ]
  %inc = add nsw i64 %5, 1
  %arrayidx2 = getelementptr inbounds [4 x i8], ptr %a, i64 %5
  %6 = load i32, ptr %arrayidx2, align 4
  %add3 = add i32 %6, 1
  store i32 %add3, ptr %arrayidx2, align 4
  %inc4 = add nuw nsw i64 %3, 1
  %cmp.1 = icmp slt i64 %inc4, %n
  br i1 %cmp.1, label %for.body, label %for.cond.cleanup
}

declare void @llvm.lifetime.start.p0(ptr captures(none))

declare void @llvm.lifetime.end.p0(ptr captures(none))

; L s = m, at = 0; for (L i = 0; i < n; i++) { if (s > 5) { at += a[s] % 8; s = 0; } a[at++] += s; } return at;
define i64 @counts_down(ptr %a, ptr %b, i64 %n, i64 %m) "target-features"="+avx2" {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %for.body, label %for.cond.cleanup

for.cond.cleanup:
  %0 = phi i64 [ 0, %entry ], [ %inc, %if.end ]
  ret i64 %0

for.body:
  %1 = phi i64 [ %m, %entry ], [ %5, %if.end ]
  %2 = phi i64 [ 0, %entry ], [ %inc, %if.end ]
  %3 = phi i64 [ 0, %entry ], [ %inc6, %if.end ]
  %cmp1 = icmp sgt i64 %1, 5
  br i1 %cmp1, label %if.then, label %if.end

if.then:
  %arrayidx = getelementptr inbounds [4 x i8], ptr %a, i64 %1
  %4 = load i32, ptr %arrayidx, align 4
  %rem = and i32 %4, 7
  %conv = zext nneg i32 %rem to i64
  %add = add nsw i64 %2, %conv
  br label %if.end

if.end:
  %5 = phi i64 [ %1, %for.body ], [ 0, %if.then ]
  %6 = phi i64 [ %2, %for.body ], [ %add, %if.then ]
  %inc = add nsw i64 %6, 1
  %arrayidx2 = getelementptr inbounds [4 x i8], ptr %a, i64 %6
  %7 = load i32, ptr %arrayidx2, align 4
  %8 = trunc i64 %5 to i32
  %conv5 = add i32 %8, %7
  store i32 %conv5, ptr %arrayidx2, align 4
  %inc6 = add nuw nsw i64 %3, 1
  %cmp.1 = icmp slt i64 %inc6, %n
  br i1 %cmp.1, label %for.body, label %for.cond.cleanup
}

define i32 @main() {
entry:
  call void @test(ptr @skips_once)
  call void @test(ptr @counts_down)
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
  %mul5 = shl nuw nsw i32 %1, 3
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
