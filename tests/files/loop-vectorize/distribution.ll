; Recurrences stay scalar, and the statements beside them get vectors.
; pass: loop-vectorize
; unchanged: @would_not_pay @forbidden @buckets_may_be_the_input
; expect: 2980709142075914636
; expect: 981308354843528474
; expect: 6338835157518317055
; expect: 17728895755530250357
; expect: 1684132487039165059
; expect: 1684132487039165059
; expect: 2980709142075914636
; expect: 1603029529877474449
target triple = "x86_64-unknown-linux-gnu"

@memory = internal global [400 x i32] zeroinitializer, align 16
@.str = private constant [5 x i8] c"%lu\0A\00", align 1

; for (L i = 0; i < n; i++) { a[i + 2] = a[i] + a[i + 1]; U x = b[i]; x ^= x >> 16; x *= 0x85ebca6b; x ^= x >> 13; x *= 0xc2b2ae35; x ^= x >> 16; b[i] = x; } return 0;
; CHECK-LABEL: @through_memory(
; CHECK: mul <8 x i32>
; CHECK: store i32
define i64 @through_memory(ptr %a, ptr %b, i64 %n, i64 %m) "target-features"="+avx2" {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %0, label %for.cond.cleanup

for.cond.cleanup:
  ret i64 0

0:
  br label %for.body

for.body:
  %1 = phi i64 [ 0, %0 ], [ %add, %for.body ]
  %arrayidx = getelementptr inbounds [4 x i8], ptr %a, i64 %1
  %2 = load i32, ptr %arrayidx, align 4
  %add = add nuw nsw i64 %1, 1
  %arrayidx1 = getelementptr inbounds [4 x i8], ptr %a, i64 %add
  %3 = load i32, ptr %arrayidx1, align 4
  %add2 = add i32 %2, %3
  %add3 = add nuw nsw i64 %1, 2
  %arrayidx4 = getelementptr inbounds [4 x i8], ptr %a, i64 %add3
  store i32 %add2, ptr %arrayidx4, align 4
  %arrayidx5 = getelementptr inbounds [4 x i8], ptr %b, i64 %1
  %4 = load i32, ptr %arrayidx5, align 4
  %shr = lshr i32 %4, 16
  %xor = xor i32 %4, %shr
  %mul = mul i32 %xor, -2048144789
  %shr6 = lshr i32 %mul, 13
  %xor7 = xor i32 %mul, %shr6
  %mul8 = mul i32 %xor7, -1028477387
  %shr9 = lshr i32 %mul8, 16
  %xor10 = xor i32 %mul8, %shr9
  store i32 %xor10, ptr %arrayidx5, align 4
  %cmp.1 = icmp slt i64 %add, %n
  br i1 %cmp.1, label %for.body, label %for.cond.cleanup
}

declare void @llvm.lifetime.start.p0(ptr captures(none))

declare void @llvm.lifetime.end.p0(ptr captures(none))

; for (L i = 0; i < n; i++) { U x = b[i]; x ^= x >> 16; x *= 0x85ebca6b; x ^= x >> 13; x *= 0xc2b2ae35; x ^= x >> 16; b[i] = x; a[x % 64]++; } return 0;
; CHECK-LABEL: @histogram(
; CHECK: mul <8 x i32>
; CHECK: store i32
define i64 @histogram(ptr noalias %a, ptr noalias %b, i64 %n, i64 %m) "target-features"="+avx2" {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %0, label %for.cond.cleanup

for.cond.cleanup:
  ret i64 0

0:
  br label %for.body

for.body:
  %1 = phi i64 [ 0, %0 ], [ %inc8, %for.body ]
  %arrayidx = getelementptr inbounds [4 x i8], ptr %b, i64 %1
  %2 = load i32, ptr %arrayidx, align 4
  %shr = lshr i32 %2, 16
  %xor = xor i32 %2, %shr
  %mul = mul i32 %xor, -2048144789
  %shr1 = lshr i32 %mul, 13
  %xor2 = xor i32 %mul, %shr1
  %mul3 = mul i32 %xor2, -1028477387
  %shr4 = lshr i32 %mul3, 16
  %xor5 = xor i32 %mul3, %shr4
  store i32 %xor5, ptr %arrayidx, align 4
  %rem = and i32 %xor5, 63
  %idxprom = zext nneg i32 %rem to i64
  %arrayidx7 = getelementptr inbounds nuw [4 x i8], ptr %a, i64 %idxprom
  %3 = load i32, ptr %arrayidx7, align 4
  %inc = add i32 %3, 1
  store i32 %inc, ptr %arrayidx7, align 4
  %inc8 = add nuw nsw i64 %1, 1
  %cmp.1 = icmp slt i64 %inc8, %n
  br i1 %cmp.1, label %for.body, label %for.cond.cleanup
}

; U s = 1, t = 0; for (L i = 0; i < n; i++) { s += a[i]; t += s; U x = b[i]; x ^= x >> 16; x *= 0x85ebca6b; x ^= x >> 13; x *= 0xc2b2ae35; x ^= x >> 16; b[i] = x; } return s ^ t;
; CHECK-LABEL: @two_phis(
; CHECK: mul <8 x i32>
define i64 @two_phis(ptr noalias %a, ptr noalias %b, i64 %n, i64 %m) "target-features"="+avx2" {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %2, label %for.cond.cleanup

for.cond.cleanup:
  %0 = phi i32 [ 1, %entry ], [ %add, %for.body ]
  %1 = phi i32 [ 0, %entry ], [ %add1, %for.body ]
  %xor9 = xor i32 %0, %1
  %conv = zext i32 %xor9 to i64
  ret i64 %conv

2:
  br label %for.body

for.body:
  %3 = phi i32 [ 1, %2 ], [ %add, %for.body ]
  %4 = phi i32 [ 0, %2 ], [ %add1, %for.body ]
  %5 = phi i64 [ 0, %2 ], [ %inc, %for.body ]
  %arrayidx = getelementptr inbounds [4 x i8], ptr %a, i64 %5
  %6 = load i32, ptr %arrayidx, align 4
  %add = add i32 %3, %6
  %add1 = add i32 %4, %add
  %arrayidx2 = getelementptr inbounds [4 x i8], ptr %b, i64 %5
  %7 = load i32, ptr %arrayidx2, align 4
  %shr = lshr i32 %7, 16
  %xor = xor i32 %7, %shr
  %mul = mul i32 %xor, -2048144789
  %shr3 = lshr i32 %mul, 13
  %xor4 = xor i32 %mul, %shr3
  %mul5 = mul i32 %xor4, -1028477387
  %shr6 = lshr i32 %mul5, 16
  %xor7 = xor i32 %mul5, %shr6
  store i32 %xor7, ptr %arrayidx2, align 4
  %inc = add nuw nsw i64 %5, 1
  %cmp.1 = icmp slt i64 %inc, %n
  br i1 %cmp.1, label %for.body, label %for.cond.cleanup
}

; U s = 1; for (L i = 0; i < n; i++) { a[i] = s += a[i]; U x = b[i]; x ^= x >> 16; x *= 0x85ebca6b; x ^= x >> 13; x *= 0xc2b2ae35; x ^= x >> 16; b[i] = x; } return s;
; CHECK-LABEL: @prefix_sums(
; CHECK: mul <8 x i32>
define i64 @prefix_sums(ptr noalias %a, ptr noalias %b, i64 %n, i64 %m) "target-features"="+avx2" {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %1, label %for.cond.cleanup

for.cond.cleanup:
  %0 = phi i32 [ 1, %entry ], [ %add, %for.body ]
  %conv = zext i32 %0 to i64
  ret i64 %conv

1:
  br label %for.body

for.body:
  %2 = phi i32 [ 1, %1 ], [ %add, %for.body ]
  %3 = phi i64 [ 0, %1 ], [ %inc, %for.body ]
  %arrayidx = getelementptr inbounds [4 x i8], ptr %a, i64 %3
  %4 = load i32, ptr %arrayidx, align 4
  %add = add i32 %2, %4
  store i32 %add, ptr %arrayidx, align 4
  %arrayidx2 = getelementptr inbounds [4 x i8], ptr %b, i64 %3
  %5 = load i32, ptr %arrayidx2, align 4
  %shr = lshr i32 %5, 16
  %xor = xor i32 %5, %shr
  %mul = mul i32 %xor, -2048144789
  %shr3 = lshr i32 %mul, 13
  %xor4 = xor i32 %mul, %shr3
  %mul5 = mul i32 %xor4, -1028477387
  %shr6 = lshr i32 %mul5, 16
  %xor7 = xor i32 %mul5, %shr6
  store i32 %xor7, ptr %arrayidx2, align 4
  %inc = add nuw nsw i64 %3, 1
  %cmp.1 = icmp slt i64 %inc, %n
  br i1 %cmp.1, label %for.body, label %for.cond.cleanup
}

; _Pragma("clang loop distribute(enable)") for (L i = 0; i < n; i++) { a[i + 2] = a[i] * a[i + 1] + 1; b[i] += m; } return 0;
; CHECK-LABEL: @asked_for(
; CHECK: add <
define i64 @asked_for(ptr %a, ptr %b, i64 %n, i64 %m) "target-features"="+avx2" {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %0, label %for.cond.cleanup

for.cond.cleanup:
  ret i64 0

0:
  %1 = trunc i64 %m to i32
  br label %for.body

for.body:
  %2 = phi i64 [ 0, %0 ], [ %add, %for.body ]
  %arrayidx = getelementptr inbounds [4 x i8], ptr %a, i64 %2
  %3 = load i32, ptr %arrayidx, align 4
  %add = add nuw nsw i64 %2, 1
  %arrayidx1 = getelementptr inbounds [4 x i8], ptr %a, i64 %add
  %4 = load i32, ptr %arrayidx1, align 4
  %mul = mul i32 %3, %4
  %add2 = add i32 %mul, 1
  %add3 = add nuw nsw i64 %2, 2
  %arrayidx4 = getelementptr inbounds [4 x i8], ptr %a, i64 %add3
  store i32 %add2, ptr %arrayidx4, align 4
  %arrayidx5 = getelementptr inbounds [4 x i8], ptr %b, i64 %2
  %5 = load i32, ptr %arrayidx5, align 4
  %conv7 = add i32 %1, %5
  store i32 %conv7, ptr %arrayidx5, align 4
  %cmp.1 = icmp slt i64 %add, %n
  br i1 %cmp.1, label %for.body, label %for.cond.cleanup, !llvm.loop !0
}

; for (L i = 0; i < n; i++) { a[i + 2] = a[i] * a[i + 1] + 1; b[i] += m; } return 0;
define i64 @would_not_pay(ptr %a, ptr %b, i64 %n, i64 %m) "target-features"="+avx2" {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %0, label %for.cond.cleanup

for.cond.cleanup:
  ret i64 0

0:
  %1 = trunc i64 %m to i32
  br label %for.body

for.body:
  %2 = phi i64 [ 0, %0 ], [ %add, %for.body ]
  %arrayidx = getelementptr inbounds [4 x i8], ptr %a, i64 %2
  %3 = load i32, ptr %arrayidx, align 4
  %add = add nuw nsw i64 %2, 1
  %arrayidx1 = getelementptr inbounds [4 x i8], ptr %a, i64 %add
  %4 = load i32, ptr %arrayidx1, align 4
  %mul = mul i32 %3, %4
  %add2 = add i32 %mul, 1
  %add3 = add nuw nsw i64 %2, 2
  %arrayidx4 = getelementptr inbounds [4 x i8], ptr %a, i64 %add3
  store i32 %add2, ptr %arrayidx4, align 4
  %arrayidx5 = getelementptr inbounds [4 x i8], ptr %b, i64 %2
  %5 = load i32, ptr %arrayidx5, align 4
  %conv7 = add i32 %1, %5
  store i32 %conv7, ptr %arrayidx5, align 4
  %cmp.1 = icmp slt i64 %add, %n
  br i1 %cmp.1, label %for.body, label %for.cond.cleanup
}

; _Pragma("clang loop distribute(disable)") for (L i = 0; i < n; i++) { a[i + 2] = a[i] + a[i + 1]; U x = b[i]; x ^= x >> 16; x *= 0x85ebca6b; x ^= x >> 13; x *= 0xc2b2ae35; x ^= x >> 16; b[i] = x; } return 0;
define i64 @forbidden(ptr %a, ptr %b, i64 %n, i64 %m) "target-features"="+avx2" {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %0, label %for.cond.cleanup

for.cond.cleanup:
  ret i64 0

0:
  br label %for.body

for.body:
  %1 = phi i64 [ 0, %0 ], [ %add, %for.body ]
  %arrayidx = getelementptr inbounds [4 x i8], ptr %a, i64 %1
  %2 = load i32, ptr %arrayidx, align 4
  %add = add nuw nsw i64 %1, 1
  %arrayidx1 = getelementptr inbounds [4 x i8], ptr %a, i64 %add
  %3 = load i32, ptr %arrayidx1, align 4
  %add2 = add i32 %2, %3
  %add3 = add nuw nsw i64 %1, 2
  %arrayidx4 = getelementptr inbounds [4 x i8], ptr %a, i64 %add3
  store i32 %add2, ptr %arrayidx4, align 4
  %arrayidx5 = getelementptr inbounds [4 x i8], ptr %b, i64 %1
  %4 = load i32, ptr %arrayidx5, align 4
  %shr = lshr i32 %4, 16
  %xor = xor i32 %4, %shr
  %mul = mul i32 %xor, -2048144789
  %shr6 = lshr i32 %mul, 13
  %xor7 = xor i32 %mul, %shr6
  %mul8 = mul i32 %xor7, -1028477387
  %shr9 = lshr i32 %mul8, 16
  %xor10 = xor i32 %mul8, %shr9
  store i32 %xor10, ptr %arrayidx5, align 4
  %cmp.1 = icmp slt i64 %add, %n
  br i1 %cmp.1, label %for.body, label %for.cond.cleanup, !llvm.loop !2
}

; for (L i = 0; i < n; i++) { U x = b[i]; x ^= x >> 16; x *= 0x85ebca6b; x ^= x >> 13; x *= 0xc2b2ae35; x ^= x >> 16; b[i] = x; a[x % 256]++; } return 0;
define i64 @buckets_may_be_the_input(ptr %a, ptr %b, i64 %n, i64 %m) "target-features"="+avx2" {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %0, label %for.cond.cleanup

for.cond.cleanup:
  ret i64 0

0:
  br label %for.body

for.body:
  %1 = phi i64 [ 0, %0 ], [ %inc8, %for.body ]
  %arrayidx = getelementptr inbounds [4 x i8], ptr %b, i64 %1
  %2 = load i32, ptr %arrayidx, align 4
  %shr = lshr i32 %2, 16
  %xor = xor i32 %2, %shr
  %mul = mul i32 %xor, -2048144789
  %shr1 = lshr i32 %mul, 13
  %xor2 = xor i32 %mul, %shr1
  %mul3 = mul i32 %xor2, -1028477387
  %shr4 = lshr i32 %mul3, 16
  %xor5 = xor i32 %mul3, %shr4
  store i32 %xor5, ptr %arrayidx, align 4
  %rem = and i32 %xor5, 255
  %idxprom = zext nneg i32 %rem to i64
  %arrayidx7 = getelementptr inbounds nuw [4 x i8], ptr %a, i64 %idxprom
  %3 = load i32, ptr %arrayidx7, align 4
  %inc = add i32 %3, 1
  store i32 %inc, ptr %arrayidx7, align 4
  %inc8 = add nuw nsw i64 %1, 1
  %cmp.1 = icmp slt i64 %inc8, %n
  br i1 %cmp.1, label %for.body, label %for.cond.cleanup
}

define i32 @main() {
entry:
  call void @test(ptr @through_memory)
  call void @test(ptr @histogram)
  call void @test(ptr @two_phis)
  call void @test(ptr @prefix_sums)
  call void @test(ptr @asked_for)
  call void @test(ptr @would_not_pay)
  call void @test(ptr @forbidden)
  call void @test(ptr @buckets_may_be_the_input)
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
  %1 = phi i64 [ 0, %entry ], [ %8, %for.cond.cleanup16 ]
  %2 = trunc nuw nsw i64 %1 to i32
  %mul5 = shl nuw nsw i32 %2, 3
  br label %for.body4

for.cond.cleanup3:
  %mul6 = mul i64 %0, 31
  %3 = mul nuw nsw i64 %1, 25
  %4 = add nuw nsw i64 %3, 3
  %5 = mul nuw nsw i64 %1, 9
  %call = call i64 %f(ptr @memory, ptr getelementptr inbounds (i8, ptr @memory, i64 800), i64 %4, i64 %5)
  %add11 = add i64 %mul6, %call
  br label %for.body17

for.body4:
  %6 = phi i32 [ %2, %for.body ], [ %add, %for.body4 ]
  %7 = phi i64 [ 0, %for.body ], [ %inc, %for.body4 ]
  %mul = mul i32 %6, 1664525
  %add = add i32 %mul, 1013904223
  %shr = lshr i32 %add, %mul5
  %arrayidx = getelementptr inbounds [4 x i8], ptr @memory, i64 %7
  store i32 %shr, ptr %arrayidx, align 4
  %inc = add nuw nsw i64 %7, 1
  %cmp2 = icmp slt i64 %inc, 400
  br i1 %cmp2, label %for.body4, label %for.cond.cleanup3

for.cond.cleanup16:
  %8 = add nuw nsw i64 %1, 1
  %cmp = icmp slt i64 %8, 4
  br i1 %cmp, label %for.body, label %for.cond.cleanup

for.body17:
  %9 = phi i64 [ %add11, %for.cond.cleanup3 ], [ %add21, %for.body17 ]
  %10 = phi i64 [ 0, %for.cond.cleanup3 ], [ %inc23, %for.body17 ]
  %mul18 = mul i64 %9, 3
  %arrayidx19 = getelementptr inbounds [4 x i8], ptr @memory, i64 %10
  %11 = load i32, ptr %arrayidx19, align 4
  %conv20 = zext i32 %11 to i64
  %add21 = add i64 %mul18, %conv20
  %inc23 = add nuw nsw i64 %10, 1
  %cmp14 = icmp slt i64 %inc23, 400
  br i1 %cmp14, label %for.body17, label %for.cond.cleanup16
}

declare i32 @printf(ptr noundef, ...)

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.distribute.enable", i1 true}
!2 = distinct !{!2, !3}
!3 = !{!"llvm.loop.distribute.enable", i1 false}
