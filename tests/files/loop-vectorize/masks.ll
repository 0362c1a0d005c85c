; With AVX2, an access on only some paths is masked.
; pass: loop-vectorize
; unchanged: @bytes_have_no_masks @gaps_have_no_masks @look_up_in_a_branch
; expect: 10355080621161102870
; expect: 1632943242776069739
; expect: 10712792028056467392
; expect: 7615088057193179666
; expect: 18214207799260231144
; expect: 14661199387406730319
; expect: 17796840822303958966
; expect: 4747367010690823063
target triple = "x86_64-unknown-linux-gnu"

@table = global [100 x i32] zeroinitializer, align 16
@memory = internal global [900 x i32] zeroinitializer, align 16
@.str = private constant [5 x i8] c"%lu\0A\00", align 1

; U s = 0; for (L i = 0; i < n; i++) if (a[i] < m) s += b[i]; return s;
; CHECK-LABEL: @filtered_sum(
; CHECK: @llvm.masked.load.v8i32
; CHECK: add <8 x i32>
define i64 @filtered_sum(ptr %a, ptr %b, i64 %n, i64 %m) "target-features"="+avx2" {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %0, label %for.end

0:
  br label %for.body

for.body:
  %1 = phi i32 [ 0, %0 ], [ %5, %if.end ]
  %2 = phi i64 [ 0, %0 ], [ %inc, %if.end ]
  %arrayidx = getelementptr inbounds [4 x i8], ptr %a, i64 %2
  %3 = load i32, ptr %arrayidx, align 4
  %conv = zext i32 %3 to i64
  %cmp1 = icmp slt i64 %conv, %m
  br i1 %cmp1, label %if.then, label %if.end

if.then:
  %arrayidx3 = getelementptr inbounds [4 x i8], ptr %b, i64 %2
  %4 = load i32, ptr %arrayidx3, align 4
  %add = add i32 %1, %4
  br label %if.end

if.end:
  %5 = phi i32 [ %1, %for.body ], [ %add, %if.then ]
  %inc = add nuw nsw i64 %2, 1
  %cmp.1 = icmp slt i64 %inc, %n
  br i1 %cmp.1, label %for.body, label %for.end

for.end:
  %6 = phi i32 [ 0, %entry ], [ %5, %if.end ]
  %conv4 = zext i32 %6 to i64
  ret i64 %conv4
}

; for (L i = 0; i < n; i++) if (b[i] & 4) a[i] = b[i] * 3; return 0;
; CHECK-LABEL: @store_in_a_branch(
; CHECK: @llvm.masked.store.v8i32
define i64 @store_in_a_branch(ptr %a, ptr %b, i64 %n, i64 %m) "target-features"="+avx2" {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %0, label %for.end

0:
  br label %for.body

for.body:
  %1 = phi i64 [ 0, %0 ], [ %inc, %if.end ]
  %arrayidx = getelementptr inbounds [4 x i8], ptr %b, i64 %1
  %2 = load i32, ptr %arrayidx, align 4
  %and = and i32 %2, 4
  %tobool = icmp ne i32 %and, 0
  br i1 %tobool, label %if.then, label %if.end

if.then:
  %mul = mul i32 %2, 3
  %arrayidx2 = getelementptr inbounds [4 x i8], ptr %a, i64 %1
  store i32 %mul, ptr %arrayidx2, align 4
  br label %if.end

if.end:
  %inc = add nuw nsw i64 %1, 1
  %cmp.1 = icmp slt i64 %inc, %n
  br i1 %cmp.1, label %for.body, label %for.end

for.end:
  ret i64 0
}

; for (L i = n - 1; i >= 0; i--) if (b[i] & 4) a[i] = b[i]; return 0;
; CHECK-LABEL: @store_in_a_branch_downwards(
; CHECK: @llvm.masked.store.v8i32
define i64 @store_in_a_branch_downwards(ptr %a, ptr %b, i64 %n, i64 %m) "target-features"="+avx2" {
entry:
  %sub = add nsw i64 %n, -1
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %0, label %for.end

0:
  br label %for.body

for.body:
  %1 = phi i64 [ %sub, %0 ], [ %dec, %if.end ]
  %arrayidx = getelementptr inbounds [4 x i8], ptr %b, i64 %1
  %2 = load i32, ptr %arrayidx, align 4
  %and = and i32 %2, 4
  %tobool = icmp ne i32 %and, 0
  br i1 %tobool, label %if.then, label %if.end

if.then:
  %arrayidx2 = getelementptr inbounds [4 x i8], ptr %a, i64 %1
  store i32 %2, ptr %arrayidx2, align 4
  br label %if.end

if.end:
  %dec = add nsw i64 %1, -1
  %cmp.1 = icmp sgt i64 %1, 0
  br i1 %cmp.1, label %for.body, label %for.end

for.end:
  ret i64 0
}

; for (L i = 0; i < n; i++) switch (b[i] & 7) { case 1: a[i] += 2; break; case 5: a[i] *= 3; break; default: a[i] -= b[i]; } return 0;
; CHECK-LABEL: @cases(
; CHECK-NOT: masked
; CHECK: store <8 x i32>
define i64 @cases(ptr %a, ptr %b, i64 %n, i64 %m) "target-features"="+avx2" {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %0, label %for.end

0:
  br label %for.body

for.body:
  %1 = phi i64 [ 0, %0 ], [ %inc, %sw.epilog ]
  %arrayidx = getelementptr inbounds [4 x i8], ptr %b, i64 %1
  %2 = load i32, ptr %arrayidx, align 4
  %and = and i32 %2, 7
  switch i32 %and, label %sw.default [
    i32 1, label %sw.bb
    i32 5, label %sw.bb2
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
  %mul = mul i32 %4, 3
  store i32 %mul, ptr %arrayidx3, align 4
  br label %sw.epilog

sw.default:
  %arrayidx5 = getelementptr inbounds [4 x i8], ptr %a, i64 %1
  %5 = load i32, ptr %arrayidx5, align 4
  %sub = sub i32 %5, %2
  store i32 %sub, ptr %arrayidx5, align 4
  br label %sw.epilog

sw.epilog:
  %inc = add nuw nsw i64 %1, 1
  %cmp.1 = icmp slt i64 %inc, %n
  br i1 %cmp.1, label %for.body, label %for.end

for.end:
  ret i64 0
}

; char *c = (char *)a; for (L i = 0; i < n; i++) if (b[i] & 4) c[i] = 1; return 0;
define i64 @bytes_have_no_masks(ptr %a, ptr %b, i64 %n, i64 %m) "target-features"="+avx2" {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %0, label %for.end

0:
  br label %for.body

for.body:
  %1 = phi i64 [ 0, %0 ], [ %inc, %if.end ]
  %arrayidx = getelementptr inbounds [4 x i8], ptr %b, i64 %1
  %2 = load i32, ptr %arrayidx, align 4
  %and = and i32 %2, 4
  %tobool = icmp ne i32 %and, 0
  br i1 %tobool, label %if.then, label %if.end

if.then:
  %arrayidx1 = getelementptr inbounds i8, ptr %a, i64 %1
  store i8 1, ptr %arrayidx1, align 1
  br label %if.end

if.end:
  %inc = add nuw nsw i64 %1, 1
  %cmp.1 = icmp slt i64 %inc, %n
  br i1 %cmp.1, label %for.body, label %for.end

for.end:
  ret i64 0
}

; for (L i = 0; i < n; i++) if (b[i] & 4) a[2 * i] = 1; return 0;
define i64 @gaps_have_no_masks(ptr %a, ptr %b, i64 %n, i64 %m) "target-features"="+avx2" {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %0, label %for.end

0:
  br label %for.body

for.body:
  %1 = phi i64 [ 0, %0 ], [ %inc, %if.end ]
  %arrayidx = getelementptr inbounds [4 x i8], ptr %b, i64 %1
  %2 = load i32, ptr %arrayidx, align 4
  %and = and i32 %2, 4
  %tobool = icmp ne i32 %and, 0
  br i1 %tobool, label %if.then, label %if.end

if.then:
  %mul = shl nuw nsw i64 %1, 1
  %arrayidx1 = getelementptr inbounds [4 x i8], ptr %a, i64 %mul
  store i32 1, ptr %arrayidx1, align 4
  br label %if.end

if.end:
  %inc = add nuw nsw i64 %1, 1
  %cmp.1 = icmp slt i64 %inc, %n
  br i1 %cmp.1, label %for.body, label %for.end

for.end:
  ret i64 0
}

; U s = 0; for (L i = 0; i < n; i++) { U x = table[a[i] & 63]; s += ((x * x + 3) * x ^ x >> 3) * (x + 5) / 7; } return s;
; CHECK-LABEL: @look_up(
; CHECK: extractelement
; CHECK: load i32
; CHECK: insertelement
define i64 @look_up(ptr %a, ptr %b, i64 %n, i64 %m) "target-features"="+avx2" {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %0, label %for.end

0:
  br label %for.body

for.body:
  %1 = phi i32 [ 0, %0 ], [ %add5, %for.body ]
  %2 = phi i64 [ 0, %0 ], [ %inc, %for.body ]
  %arrayidx = getelementptr inbounds [4 x i8], ptr %a, i64 %2
  %3 = load i32, ptr %arrayidx, align 4
  %and = and i32 %3, 63
  %idxprom = zext nneg i32 %and to i64
  %arrayidx1 = getelementptr inbounds nuw [4 x i8], ptr @table, i64 %idxprom
  %4 = load i32, ptr %arrayidx1, align 4
  %mul = mul i32 %4, %4
  %add = add i32 %mul, 3
  %mul2 = mul i32 %add, %4
  %shr = lshr i32 %4, 3
  %xor = xor i32 %mul2, %shr
  %add3 = add i32 %4, 5
  %mul4 = mul i32 %xor, %add3
  %div = udiv i32 %mul4, 7
  %add5 = add i32 %1, %div
  %inc = add nuw nsw i64 %2, 1
  %cmp.1 = icmp slt i64 %inc, %n
  br i1 %cmp.1, label %for.body, label %for.end

for.end:
  %5 = phi i32 [ 0, %entry ], [ %add5, %for.body ]
  %conv = zext i32 %5 to i64
  ret i64 %conv
}

; U s = 0; for (L i = 0; i < n; i++) if (a[i] < 50) { U x = b[a[i]]; s += ((x * x + 3) * x ^ x >> 3) / 7; } return s;
define i64 @look_up_in_a_branch(ptr %a, ptr %b, i64 %n, i64 %m) "target-features"="+avx2" {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %0, label %for.end

0:
  br label %for.body

for.body:
  %1 = phi i32 [ 0, %0 ], [ %5, %if.end ]
  %2 = phi i64 [ 0, %0 ], [ %inc, %if.end ]
  %arrayidx = getelementptr inbounds [4 x i8], ptr %a, i64 %2
  %3 = load i32, ptr %arrayidx, align 4
  %cmp1 = icmp ult i32 %3, 50
  br i1 %cmp1, label %if.then, label %if.end

if.then:
  %idxprom = zext nneg i32 %3 to i64
  %arrayidx3 = getelementptr inbounds nuw [4 x i8], ptr %b, i64 %idxprom
  %4 = load i32, ptr %arrayidx3, align 4
  %mul = mul i32 %4, %4
  %add = add i32 %mul, 3
  %mul4 = mul i32 %add, %4
  %shr = lshr i32 %4, 3
  %xor = xor i32 %mul4, %shr
  %div = udiv i32 %xor, 7
  %add5 = add i32 %1, %div
  br label %if.end

if.end:
  %5 = phi i32 [ %1, %for.body ], [ %add5, %if.then ]
  %inc = add nuw nsw i64 %2, 1
  %cmp.1 = icmp slt i64 %inc, %n
  br i1 %cmp.1, label %for.body, label %for.end

for.end:
  %6 = phi i32 [ 0, %entry ], [ %5, %if.end ]
  %conv = zext i32 %6 to i64
  ret i64 %conv
}

define i32 @main() {
entry:
  call void @run(ptr @filtered_sum)
  call void @run(ptr @store_in_a_branch)
  call void @run(ptr @store_in_a_branch_downwards)
  call void @run(ptr @cases)
  call void @run(ptr @bytes_have_no_masks)
  call void @run(ptr @gaps_have_no_masks)
  call void @run(ptr @look_up)
  call void @run(ptr @look_up_in_a_branch)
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
  %3 = phi i64 [ 0, %for.body ], [ %4, %for.body3 ]
  %mul = mul i32 %2, 1103515245
  %add = add i32 %mul, 12345
  %shr = lshr i32 %add, 16
  %and = and i32 %shr, 63
  %arrayidx = getelementptr inbounds [4 x i8], ptr @memory, i64 %3
  store i32 %and, ptr %arrayidx, align 4
  %4 = add nuw nsw i64 %3, 1
  %cmp2 = icmp slt i64 %4, 900
  br i1 %cmp2, label %for.body3, label %for.end

for.end:
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 @table, ptr align 4 @memory, i64 400, i1 false)
  %mul15 = mul i64 %0, 31
  %cmp16 = icmp eq i32 %1, 2
  %cmp17 = icmp eq i32 %1, 3
  %5 = select i1 %cmp17, i64 8, i64 450
  %6 = select i1 %cmp16, i64 9, i64 %5
  %add.ptr = getelementptr inbounds [4 x i8], ptr @memory, i64 %6
  %cmp19 = icmp eq i32 %1, 1
  %conv = select i1 %cmp19, i64 5, i64 37
  %call = call i64 %kernel(ptr getelementptr inbounds (i8, ptr @memory, i64 32), ptr %add.ptr, i64 %conv, i64 9)
  %add21 = add i64 %mul15, %call
  br label %for.body26

for.body26:
  %7 = phi i64 [ %add21, %for.end ], [ %add31, %for.body26 ]
  %8 = phi i64 [ 0, %for.end ], [ %10, %for.body26 ]
  %mul27 = mul i64 %7, 3
  %arrayidx29 = getelementptr inbounds [4 x i8], ptr @memory, i64 %8
  %9 = load i32, ptr %arrayidx29, align 4
  %conv30 = zext i32 %9 to i64
  %add31 = add i64 %mul27, %conv30
  %10 = add nuw nsw i64 %8, 1
  %cmp24 = icmp slt i64 %10, 900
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

declare void @llvm.memcpy.p0.p0.i64(ptr writeonly captures(none), ptr readonly captures(none), i64, i1 immarg)
