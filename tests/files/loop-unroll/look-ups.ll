; Addresses that fold into their accesses do not count against a loop that only streams.
; pass: -O2
; expect: 11924257040238497146
; expect: 11924257040238497146
; expect: 8958394608718769673
; expect: 10767601910015264405
target triple = "x86_64-unknown-linux-gnu"

@memory = internal global [400 x i32] zeroinitializer, align 16
@.str = private constant [5 x i8] c"%lu\0A\00", align 1

; for (L i = 0; i < n; i++) a[i] = memory[((B *)b)[i]]; return 0;
; CHECK-LABEL: @looks_up(
; CHECK: store i32
; CHECK: store i32
; CHECK: store i32
define i64 @looks_up(ptr %a, ptr %b, i64 %n, i64 %m) "target-features"="+avx2" {
entry:
  br label %for.cond

for.cond:
  %0 = phi i64 [ 0, %entry ], [ %inc, %for.inc ]
  %cmp = icmp slt i64 %0, %n
  br i1 %cmp, label %for.body, label %for.cond.cleanup

for.cond.cleanup:
  br label %for.end

for.body:
  %arrayidx = getelementptr inbounds i8, ptr %b, i64 %0
  %1 = load i8, ptr %arrayidx, align 1
  %idxprom = zext i8 %1 to i64
  %arrayidx1 = getelementptr inbounds nuw [4 x i8], ptr @memory, i64 %idxprom
  %2 = load i32, ptr %arrayidx1, align 4
  %arrayidx2 = getelementptr inbounds [4 x i8], ptr %a, i64 %0
  store i32 %2, ptr %arrayidx2, align 4
  br label %for.inc

for.inc:
  %inc = add nsw i64 %0, 1
  br label %for.cond

for.end:
  ret i64 0
}

declare void @llvm.lifetime.start.p0(ptr captures(none))

declare void @llvm.lifetime.end.p0(ptr captures(none))

; for (L i = 0; i < n; i++) { L j = ((B *)b)[i]; if (j > m + 255) __builtin_trap(); a[i] = memory[j]; } return 0;
; CHECK-LABEL: @looks_up_with_checks(
; CHECK: store i32
; CHECK: store i32
; CHECK: store i32
; CHECK: store i32
define i64 @looks_up_with_checks(ptr %a, ptr %b, i64 %n, i64 %m) "target-features"="+avx2" {
entry:
  br label %for.cond

for.cond:
  %0 = phi i64 [ 0, %entry ], [ %inc, %for.inc ]
  %cmp = icmp slt i64 %0, %n
  br i1 %cmp, label %for.body, label %for.cond.cleanup

for.cond.cleanup:
  br label %for.end

for.body:
  %arrayidx = getelementptr inbounds i8, ptr %b, i64 %0
  %1 = load i8, ptr %arrayidx, align 1
  %conv = zext i8 %1 to i64
  %add = add nsw i64 %m, 255
  %cmp1 = icmp sgt i64 %conv, %add
  br i1 %cmp1, label %if.then, label %if.end

if.then:
  call void @llvm.trap()
  br label %if.end

if.end:
  %arrayidx3 = getelementptr inbounds [4 x i8], ptr @memory, i64 %conv
  %2 = load i32, ptr %arrayidx3, align 4
  %arrayidx4 = getelementptr inbounds [4 x i8], ptr %a, i64 %0
  store i32 %2, ptr %arrayidx4, align 4
  br label %for.inc

for.inc:
  %inc = add nsw i64 %0, 1
  br label %for.cond

for.end:
  ret i64 0
}

declare void @llvm.trap()

; for (L i = 0; i < n; i++) { L j = ((B *)b)[i]; if (j > m + 255) __builtin_trap(); memory[j]++; } return 0;
; CHECK-LABEL: @counts_with_checks(
; CHECK: store i32
; CHECK-NOT: store i32
; CHECK: }
define i64 @counts_with_checks(ptr %a, ptr %b, i64 %n, i64 %m) "target-features"="+avx2" {
entry:
  br label %for.cond

for.cond:
  %0 = phi i64 [ 0, %entry ], [ %inc4, %for.inc ]
  %cmp = icmp slt i64 %0, %n
  br i1 %cmp, label %for.body, label %for.cond.cleanup

for.cond.cleanup:
  br label %for.end

for.body:
  %arrayidx = getelementptr inbounds i8, ptr %b, i64 %0
  %1 = load i8, ptr %arrayidx, align 1
  %conv = zext i8 %1 to i64
  %add = add nsw i64 %m, 255
  %cmp1 = icmp sgt i64 %conv, %add
  br i1 %cmp1, label %if.then, label %if.end

if.then:
  call void @llvm.trap()
  br label %if.end

if.end:
  %arrayidx3 = getelementptr inbounds [4 x i8], ptr @memory, i64 %conv
  %2 = load i32, ptr %arrayidx3, align 4
  %inc = add i32 %2, 1
  store i32 %inc, ptr %arrayidx3, align 4
  br label %for.inc

for.inc:
  %inc4 = add nsw i64 %0, 1
  br label %for.cond

for.end:
  ret i64 0
}

; for (L i = 0; i < n; i++) a[b[i] % 64 + m] += b[i + 1]; return 0;
; CHECK-LABEL: @counts(
; CHECK: store i32
; CHECK-NOT: store i32
; CHECK: }
define i64 @counts(ptr %a, ptr %b, i64 %n, i64 %m) "target-features"="+avx2" {
entry:
  br label %for.cond

for.cond:
  %0 = phi i64 [ 0, %entry ], [ %inc, %for.inc ]
  %cmp = icmp slt i64 %0, %n
  br i1 %cmp, label %for.body, label %for.cond.cleanup

for.cond.cleanup:
  br label %for.end

for.body:
  %add = add nsw i64 %0, 1
  %arrayidx = getelementptr inbounds [4 x i8], ptr %b, i64 %add
  %1 = load i32, ptr %arrayidx, align 4
  %arrayidx1 = getelementptr inbounds [4 x i8], ptr %b, i64 %0
  %2 = load i32, ptr %arrayidx1, align 4
  %rem = urem i32 %2, 64
  %conv = zext i32 %rem to i64
  %add2 = add nsw i64 %conv, %m
  %arrayidx3 = getelementptr inbounds [4 x i8], ptr %a, i64 %add2
  %3 = load i32, ptr %arrayidx3, align 4
  %add4 = add i32 %3, %1
  store i32 %add4, ptr %arrayidx3, align 4
  br label %for.inc

for.inc:
  %inc = add nsw i64 %0, 1
  br label %for.cond

for.end:
  ret i64 0
}

define i32 @main() {
entry:
  call void @test(ptr @looks_up)
  call void @test(ptr @looks_up_with_checks)
  call void @test(ptr @counts_with_checks)
  call void @test(ptr @counts)
  ret i32 0
}

define internal void @test(ptr %f) {
entry:
  br label %for.cond

for.cond:
  %0 = phi i64 [ 0, %entry ], [ %4, %for.inc25 ]
  %1 = phi i32 [ 0, %entry ], [ %inc26, %for.inc25 ]
  %cmp = icmp slt i32 %1, 4
  br i1 %cmp, label %for.body, label %for.cond.cleanup

for.cond.cleanup:
  br label %for.end27

for.body:
  br label %for.cond1

for.cond1:
  %2 = phi i32 [ %1, %for.body ], [ %add, %for.inc ]
  %3 = phi i64 [ 0, %for.body ], [ %inc, %for.inc ]
  %cmp2 = icmp slt i64 %3, 400
  br i1 %cmp2, label %for.body4, label %for.cond.cleanup3

for.cond.cleanup3:
  br label %for.end

for.body4:
  %mul = mul i32 %2, 1664525
  %add = add i32 %mul, 1013904223
  %mul5 = mul nsw i32 %1, 8
  %shr = lshr i32 %add, %mul5
  %arrayidx = getelementptr inbounds [4 x i8], ptr @memory, i64 %3
  store i32 %shr, ptr %arrayidx, align 4
  br label %for.inc

for.inc:
  %inc = add nsw i64 %3, 1
  br label %for.cond1

for.end:
  %mul6 = mul i64 %0, 31
  %mul7 = mul nsw i32 %1, 25
  %add8 = add nsw i32 3, %mul7
  %conv = sext i32 %add8 to i64
  %mul9 = mul nsw i32 %1, 9
  %conv10 = sext i32 %mul9 to i64
  %call = call i64 %f(ptr @memory, ptr getelementptr inbounds (i8, ptr @memory, i64 800), i64 %conv, i64 %conv10)
  %add11 = add i64 %mul6, %call
  br label %for.cond13

for.cond13:
  %4 = phi i64 [ %add11, %for.end ], [ %add21, %for.inc22 ]
  %5 = phi i64 [ 0, %for.end ], [ %inc23, %for.inc22 ]
  %cmp14 = icmp slt i64 %5, 400
  br i1 %cmp14, label %for.body17, label %for.cond.cleanup16

for.cond.cleanup16:
  br label %for.end24

for.body17:
  %mul18 = mul i64 %4, 3
  %arrayidx19 = getelementptr inbounds [4 x i8], ptr @memory, i64 %5
  %6 = load i32, ptr %arrayidx19, align 4
  %conv20 = zext i32 %6 to i64
  %add21 = add i64 %mul18, %conv20
  br label %for.inc22

for.inc22:
  %inc23 = add nsw i64 %5, 1
  br label %for.cond13

for.end24:
  br label %for.inc25

for.inc25:
  %inc26 = add nsw i32 %1, 1
  br label %for.cond

for.end27:
  %call28 = call i32 (ptr, ...) @printf(ptr @.str, i64 %0)
  ret void
}

declare i32 @printf(ptr noundef, ...)
