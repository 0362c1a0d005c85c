; Pointers as values, and operations that are spelt out or priced by the target.
; pass: loop-vectorize
; unchanged: @overflowing_product
; expect: 13022389055017532503
; expect: 10892867888105048107
; expect: 3513414470596967750
; expect: 14662483294011834387
; expect: 17105139567951796557
; expect: 7711853810238861627
; expect: 9876045195109243270
; expect: 7366749517142913043
; expect: 8396785545051128455
; expect: 5206775489767972532
; expect: 2621528512001729376
; expect: 11019253976773500571
target triple = "x86_64-unknown-linux-gnu"

@memory = internal global [400 x i32] zeroinitializer, align 16
@.str = private constant [5 x i8] c"%lu\0A\00", align 1

; U *t[80]; for (L i = 0; i < n; i++) t[i] = a + i; return t[n - 1] - t[1] + *t[2];
; CHECK-LABEL: @addresses(
; CHECK: store <4 x ptr>
define i64 @addresses(ptr %a, ptr %b, i64 %n, i64 %m) "target-features"="+avx2" {
entry:
  %t = alloca [80 x ptr], align 16
  call void @llvm.lifetime.start.p0(ptr %t)
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %4, label %for.cond.cleanup

for.cond.cleanup:
  %sub = add nsw i64 %n, -1
  %arrayidx1 = getelementptr inbounds [8 x i8], ptr %t, i64 %sub
  %0 = load ptr, ptr %arrayidx1, align 8
  %arrayidx2 = getelementptr inbounds i8, ptr %t, i64 8
  %1 = load ptr, ptr %arrayidx2, align 8
  %sub.ptr.lhs.cast = ptrtoint ptr %0 to i64
  %sub.ptr.rhs.cast = ptrtoint ptr %1 to i64
  %sub.ptr.sub = sub i64 %sub.ptr.lhs.cast, %sub.ptr.rhs.cast
  %sub.ptr.div = ashr exact i64 %sub.ptr.sub, 2
  %arrayidx3 = getelementptr inbounds i8, ptr %t, i64 16
  %2 = load ptr, ptr %arrayidx3, align 16
  %3 = load i32, ptr %2, align 4
  %conv = zext i32 %3 to i64
  %add = add nsw i64 %sub.ptr.div, %conv
  call void @llvm.lifetime.end.p0(ptr %t)
  ret i64 %add

4:
  br label %for.body

for.body:
  %5 = phi i64 [ 0, %4 ], [ %inc, %for.body ]
  %add.ptr = getelementptr inbounds [4 x i8], ptr %a, i64 %5
  %arrayidx = getelementptr inbounds [8 x i8], ptr %t, i64 %5
  store ptr %add.ptr, ptr %arrayidx, align 8
  %inc = add nuw nsw i64 %5, 1
  %cmp.1 = icmp slt i64 %inc, %n
  br i1 %cmp.1, label %for.body, label %for.cond.cleanup
}

declare void @llvm.lifetime.start.p0(ptr captures(none))

declare void @llvm.lifetime.end.p0(ptr captures(none))

; U *t[80]; for (L i = 0; i < n; i++) t[i] = a + b[i] % 64; return *t[n - 1] + *t[1];
; CHECK-LABEL: @offsets(
; CHECK: x ptr>
define i64 @offsets(ptr noalias %a, ptr noalias %b, i64 %n, i64 %m) "target-features"="+avx2" {
entry:
  %t = alloca [80 x ptr], align 16
  call void @llvm.lifetime.start.p0(ptr %t)
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %4, label %for.cond.cleanup

for.cond.cleanup:
  %sub = add nsw i64 %n, -1
  %arrayidx2 = getelementptr inbounds [8 x i8], ptr %t, i64 %sub
  %0 = load ptr, ptr %arrayidx2, align 8
  %1 = load i32, ptr %0, align 4
  %arrayidx3 = getelementptr inbounds i8, ptr %t, i64 8
  %2 = load ptr, ptr %arrayidx3, align 8
  %3 = load i32, ptr %2, align 4
  %add = add i32 %1, %3
  %conv = zext i32 %add to i64
  call void @llvm.lifetime.end.p0(ptr %t)
  ret i64 %conv

4:
  br label %for.body

for.body:
  %5 = phi i64 [ 0, %4 ], [ %inc, %for.body ]
  %arrayidx = getelementptr inbounds [4 x i8], ptr %b, i64 %5
  %6 = load i32, ptr %arrayidx, align 4
  %rem = and i32 %6, 63
  %idx.ext = zext nneg i32 %rem to i64
  %add.ptr = getelementptr inbounds nuw [4 x i8], ptr %a, i64 %idx.ext
  %arrayidx1 = getelementptr inbounds [8 x i8], ptr %t, i64 %5
  store ptr %add.ptr, ptr %arrayidx1, align 8
  %inc = add nuw nsw i64 %5, 1
  %cmp.1 = icmp slt i64 %inc, %n
  br i1 %cmp.1, label %for.body, label %for.cond.cleanup
}

; for (L i = 0; i < n; i++) a[i] = __builtin_clz(a[i] | 1); return 0;
; CHECK-LABEL: @leading_zeros(
; CHECK: @llvm.ctlz.v8i32
define i64 @leading_zeros(ptr %a, ptr %b, i64 %n, i64 %m) "target-features"="+avx2" {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %0, label %for.cond.cleanup

for.cond.cleanup:
  ret i64 0

0:
  br label %for.body

for.body:
  %1 = phi i64 [ 0, %0 ], [ %inc, %for.body ]
  %arrayidx = getelementptr inbounds [4 x i8], ptr %a, i64 %1
  %2 = load i32, ptr %arrayidx, align 4
  %or = or i32 %2, 1
  %3 = call i32 @llvm.ctlz.i32(i32 %or, i1 true)
  store i32 %3, ptr %arrayidx, align 4
  %inc = add nuw nsw i64 %1, 1
  %cmp.1 = icmp slt i64 %inc, %n
  br i1 %cmp.1, label %for.body, label %for.cond.cleanup
}

declare i32 @llvm.ctlz.i32(i32, i1 immarg)

; for (L i = 0; i < n; i++) a[i] = __builtin_rotateleft32(__builtin_bitreverse32(a[i]), b[i]); return 0;
; CHECK-LABEL: @rotations(
; CHECK: @llvm.fshl.v8i32
define i64 @rotations(ptr %a, ptr %b, i64 %n, i64 %m) "target-features"="+avx2" {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %0, label %for.cond.cleanup

for.cond.cleanup:
  ret i64 0

0:
  br label %for.body

for.body:
  %1 = phi i64 [ 0, %0 ], [ %inc, %for.body ]
  %arrayidx = getelementptr inbounds [4 x i8], ptr %a, i64 %1
  %2 = load i32, ptr %arrayidx, align 4
  %3 = call i32 @llvm.bitreverse.i32(i32 %2)
  %arrayidx1 = getelementptr inbounds [4 x i8], ptr %b, i64 %1
  %4 = load i32, ptr %arrayidx1, align 4
  %5 = call i32 @llvm.fshl.i32(i32 %3, i32 %3, i32 %4)
  store i32 %5, ptr %arrayidx, align 4
  %inc = add nuw nsw i64 %1, 1
  %cmp.1 = icmp slt i64 %inc, %n
  br i1 %cmp.1, label %for.body, label %for.cond.cleanup
}

declare i32 @llvm.bitreverse.i32(i32)

declare i32 @llvm.fshl.i32(i32, i32, i32)

; L s = 0; for (L i = 0; i < n; i++) { int r; s += __builtin_add_overflow((int)a[i], (int)b[i], &r); s += __builtin_sub_overflow((int)a[i], r, &r); } return s;
; CHECK-LABEL: @signed_overflows(
; CHECK: icmp slt <
define i64 @signed_overflows(ptr %a, ptr %b, i64 %n, i64 %m) "target-features"="+avx2" {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %1, label %for.cond.cleanup

for.cond.cleanup:
  %0 = phi i64 [ 0, %entry ], [ %add4, %for.body ]
  ret i64 %0

1:
  br label %for.body

for.body:
  %2 = phi i64 [ 0, %1 ], [ %add4, %for.body ]
  %3 = phi i64 [ 0, %1 ], [ %inc, %for.body ]
  %arrayidx = getelementptr inbounds [4 x i8], ptr %a, i64 %3
  %4 = load i32, ptr %arrayidx, align 4
  %arrayidx1 = getelementptr inbounds [4 x i8], ptr %b, i64 %3
  %5 = load i32, ptr %arrayidx1, align 4
  %6 = call { i32, i1 } @llvm.sadd.with.overflow.i32(i32 %4, i32 %5)
  %7 = extractvalue { i32, i1 } %6, 1
  %8 = extractvalue { i32, i1 } %6, 0
  %conv = zext i1 %7 to i64
  %add = add nsw i64 %2, %conv
  %9 = call { i32, i1 } @llvm.ssub.with.overflow.i32(i32 %4, i32 %8)
  %10 = extractvalue { i32, i1 } %9, 1
  %conv3 = zext i1 %10 to i64
  %add4 = add nsw i64 %add, %conv3
  %inc = add nuw nsw i64 %3, 1
  %cmp.1 = icmp slt i64 %inc, %n
  br i1 %cmp.1, label %for.body, label %for.cond.cleanup
}

declare { i32, i1 } @llvm.sadd.with.overflow.i32(i32, i32)

declare { i32, i1 } @llvm.ssub.with.overflow.i32(i32, i32)

; U s = 0; for (L i = 0; i < n; i++) { U r; s += __builtin_add_overflow(a[i], b[i], &r); s += __builtin_sub_overflow(a[i], b[i], &r); s += r; } return s;
; CHECK-LABEL: @unsigned_overflows(
; CHECK: icmp ult <
define i64 @unsigned_overflows(ptr %a, ptr %b, i64 %n, i64 %m) "target-features"="+avx2" {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %1, label %for.cond.cleanup

for.cond.cleanup:
  %0 = phi i32 [ 0, %entry ], [ %add6, %for.body ]
  %conv7 = zext i32 %0 to i64
  ret i64 %conv7

1:
  br label %for.body

for.body:
  %2 = phi i32 [ 0, %1 ], [ %add6, %for.body ]
  %3 = phi i64 [ 0, %1 ], [ %inc, %for.body ]
  %arrayidx = getelementptr inbounds [4 x i8], ptr %a, i64 %3
  %4 = load i32, ptr %arrayidx, align 4
  %arrayidx1 = getelementptr inbounds [4 x i8], ptr %b, i64 %3
  %5 = load i32, ptr %arrayidx1, align 4
  %6 = call { i32, i1 } @llvm.uadd.with.overflow.i32(i32 %4, i32 %5)
  %7 = extractvalue { i32, i1 } %6, 1
  %conv = zext i1 %7 to i32
  %add = add i32 %2, %conv
  %8 = icmp ult i32 %4, %5
  %9 = sub i32 %4, %5
  %conv4 = zext i1 %8 to i32
  %add5 = add i32 %add, %conv4
  %add6 = add i32 %add5, %9
  %inc = add nuw nsw i64 %3, 1
  %cmp.1 = icmp slt i64 %inc, %n
  br i1 %cmp.1, label %for.body, label %for.cond.cleanup
}

declare { i32, i1 } @llvm.uadd.with.overflow.i32(i32, i32)

declare { i32, i1 } @llvm.usub.with.overflow.i32(i32, i32)

; U s = 0; for (L i = 0; i < n; i++) { U r; s += __builtin_mul_overflow(a[i], b[i], &r); } return s;
define i64 @overflowing_product(ptr %a, ptr %b, i64 %n, i64 %m) "target-features"="+avx2" {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %1, label %for.cond.cleanup

for.cond.cleanup:
  %0 = phi i32 [ 0, %entry ], [ %add, %for.body ]
  %conv2 = zext i32 %0 to i64
  ret i64 %conv2

1:
  br label %for.body

for.body:
  %2 = phi i32 [ 0, %1 ], [ %add, %for.body ]
  %3 = phi i64 [ 0, %1 ], [ %inc, %for.body ]
  %arrayidx = getelementptr inbounds [4 x i8], ptr %a, i64 %3
  %4 = load i32, ptr %arrayidx, align 4
  %arrayidx1 = getelementptr inbounds [4 x i8], ptr %b, i64 %3
  %5 = load i32, ptr %arrayidx1, align 4
  %6 = call { i32, i1 } @llvm.umul.with.overflow.i32(i32 %4, i32 %5)
  %7 = extractvalue { i32, i1 } %6, 1
  %conv = zext i1 %7 to i32
  %add = add i32 %2, %conv
  %inc = add nuw nsw i64 %3, 1
  %cmp.1 = icmp slt i64 %inc, %n
  br i1 %cmp.1, label %for.body, label %for.cond.cleanup
}

declare { i32, i1 } @llvm.umul.with.overflow.i32(i32, i32)

; L s = 0; for (L i = 0; i < n; i++) { int y = b[i]; if (a[i] % 4 == 0) s -= y; } return s;
; CHECK-LABEL: @filtered_sum(
; CHECK: select <8 x i1>
; CHECK: sext <8 x i32>
define i64 @filtered_sum(ptr %a, ptr %b, i64 %n, i64 %m) "target-features"="+avx2" {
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
  %arrayidx = getelementptr inbounds [4 x i8], ptr %b, i64 %3
  %4 = load i32, ptr %arrayidx, align 4
  %arrayidx1 = getelementptr inbounds [4 x i8], ptr %a, i64 %3
  %5 = load i32, ptr %arrayidx1, align 4
  %rem = and i32 %5, 3
  %cmp2 = icmp eq i32 %rem, 0
  %conv = sext i32 %4 to i64
  %sub = sub nsw i64 %2, %conv
  %6 = select i1 %cmp2, i64 %sub, i64 %2
  %inc = add nuw nsw i64 %3, 1
  %cmp.1 = icmp slt i64 %inc, %n
  br i1 %cmp.1, label %for.body, label %for.cond.cleanup
}

; L s = 0; for (L i = 0; i < n; i++) if (a[i] % 4 == 0) s += b[i]; return s;
; CHECK-LABEL: @guarded_sum(
; CHECK: @llvm.masked.load
; CHECK-NOT: select
; CHECK: zext <8 x i32>
define i64 @guarded_sum(ptr %a, ptr %b, i64 %n, i64 %m) "target-features"="+avx2" {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %1, label %for.cond.cleanup

for.cond.cleanup:
  %0 = phi i64 [ 0, %entry ], [ %6, %if.end ]
  ret i64 %0

1:
  br label %for.body

for.body:
  %2 = phi i64 [ 0, %1 ], [ %6, %if.end ]
  %3 = phi i64 [ 0, %1 ], [ %inc, %if.end ]
  %arrayidx = getelementptr inbounds [4 x i8], ptr %a, i64 %3
  %4 = load i32, ptr %arrayidx, align 4
  %rem = and i32 %4, 3
  %cmp1 = icmp eq i32 %rem, 0
  br i1 %cmp1, label %if.then, label %if.end

if.then:
  %arrayidx2 = getelementptr inbounds [4 x i8], ptr %b, i64 %3
  %5 = load i32, ptr %arrayidx2, align 4
  %conv = zext i32 %5 to i64
  %add = add nsw i64 %2, %conv
  br label %if.end

if.end:
  %6 = phi i64 [ %2, %for.body ], [ %add, %if.then ]
  %inc = add nuw nsw i64 %3, 1
  %cmp.1 = icmp slt i64 %inc, %n
  br i1 %cmp.1, label %for.body, label %for.cond.cleanup
}

; B *p = (B *)a, *q = (B *)b; for (L i = 0; i < n; i++) { B x = q[i]; p[8 * i] = x & 1; p[8 * i + 1] = x >> 1 & 1; p[8 * i + 2] = x >> 2 & 1; p[8 * i + 3] = x >> 3 & 1; p[8 * i + 4] = x >> 4 & 1; p[8 * i + 5] = x >> 5 & 1; p[8 * i + 6] = x >> 6 & 1; p[8 * i + 7] = x >> 7; } return 0;
; CHECK-LABEL: @eight_fields(
; CHECK: store <
define i64 @eight_fields(ptr noalias %a, ptr noalias %b, i64 %n, i64 %m) "target-features"="+avx2" {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %0, label %for.cond.cleanup

for.cond.cleanup:
  ret i64 0

0:
  br label %for.body

for.body:
  %1 = phi i64 [ 0, %0 ], [ %inc, %for.body ]
  %arrayidx = getelementptr inbounds i8, ptr %b, i64 %1
  %2 = load i8, ptr %arrayidx, align 1
  %3 = and i8 %2, 1
  %mul = shl nuw nsw i64 %1, 3
  %arrayidx2 = getelementptr inbounds i8, ptr %a, i64 %mul
  store i8 %3, ptr %arrayidx2, align 1
  %4 = lshr i8 %2, 1
  %conv5 = and i8 %4, 1
  %add = add nuw nsw i64 %mul, 1
  %arrayidx7 = getelementptr inbounds i8, ptr %a, i64 %add
  store i8 %conv5, ptr %arrayidx7, align 1
  %5 = lshr i8 %2, 2
  %conv11 = and i8 %5, 1
  %add13 = add nuw nsw i64 %mul, 2
  %arrayidx14 = getelementptr inbounds i8, ptr %a, i64 %add13
  store i8 %conv11, ptr %arrayidx14, align 1
  %6 = lshr i8 %2, 3
  %conv18 = and i8 %6, 1
  %add20 = add nuw nsw i64 %mul, 3
  %arrayidx21 = getelementptr inbounds i8, ptr %a, i64 %add20
  store i8 %conv18, ptr %arrayidx21, align 1
  %7 = lshr i8 %2, 4
  %conv25 = and i8 %7, 1
  %add27 = add nuw nsw i64 %mul, 4
  %arrayidx28 = getelementptr inbounds i8, ptr %a, i64 %add27
  store i8 %conv25, ptr %arrayidx28, align 1
  %8 = lshr i8 %2, 5
  %conv32 = and i8 %8, 1
  %add34 = add nuw nsw i64 %mul, 5
  %arrayidx35 = getelementptr inbounds i8, ptr %a, i64 %add34
  store i8 %conv32, ptr %arrayidx35, align 1
  %9 = lshr i8 %2, 6
  %conv39 = and i8 %9, 1
  %add41 = add nuw nsw i64 %mul, 6
  %arrayidx42 = getelementptr inbounds i8, ptr %a, i64 %add41
  store i8 %conv39, ptr %arrayidx42, align 1
  %conv45 = lshr i8 %2, 7
  %add47 = add nuw nsw i64 %mul, 7
  %arrayidx48 = getelementptr inbounds i8, ptr %a, i64 %add47
  store i8 %conv45, ptr %arrayidx48, align 1
  %inc = add nuw nsw i64 %1, 1
  %cmp.1 = icmp slt i64 %inc, %n
  br i1 %cmp.1, label %for.body, label %for.cond.cleanup
}

; B *p = (B *)a, *q = (B *)b; for (L i = 0; i < n; i++) p[i] = (U)(p[i] * q[i]) / 255; return 0;
; CHECK-LABEL: @narrow_quotient(
; CHECK: udiv <{{[0-9]+}} x i16>
define i64 @narrow_quotient(ptr %a, ptr %b, i64 %n, i64 %m) "target-features"="+avx2" {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %0, label %for.cond.cleanup

for.cond.cleanup:
  ret i64 0

0:
  br label %for.body

for.body:
  %1 = phi i64 [ 0, %0 ], [ %inc, %for.body ]
  %arrayidx = getelementptr inbounds i8, ptr %a, i64 %1
  %2 = load i8, ptr %arrayidx, align 1
  %conv = zext i8 %2 to i32
  %arrayidx1 = getelementptr inbounds i8, ptr %b, i64 %1
  %3 = load i8, ptr %arrayidx1, align 1
  %conv2 = zext i8 %3 to i32
  %mul = mul nuw nsw i32 %conv, %conv2
  %div = udiv i32 %mul, 255
  %conv3 = trunc nuw i32 %div to i8
  store i8 %conv3, ptr %arrayidx, align 1
  %inc = add nuw nsw i64 %1, 1
  %cmp.1 = icmp slt i64 %inc, %n
  br i1 %cmp.1, label %for.body, label %for.cond.cleanup
}

; B *p = (B *)a, *q = (B *)b; for (L i = 0; i < n; i++) p[i] = (U)(p[i] * q[i] + 999) / 255; return 0;
; CHECK-LABEL: @wide_quotient(
; CHECK: udiv <{{[0-9]+}} x i32>
define i64 @wide_quotient(ptr %a, ptr %b, i64 %n, i64 %m) "target-features"="+avx2" {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %0, label %for.cond.cleanup

for.cond.cleanup:
  ret i64 0

0:
  br label %for.body

for.body:
  %1 = phi i64 [ 0, %0 ], [ %inc, %for.body ]
  %arrayidx = getelementptr inbounds i8, ptr %a, i64 %1
  %2 = load i8, ptr %arrayidx, align 1
  %conv = zext i8 %2 to i32
  %arrayidx1 = getelementptr inbounds i8, ptr %b, i64 %1
  %3 = load i8, ptr %arrayidx1, align 1
  %conv2 = zext i8 %3 to i32
  %mul = mul nuw nsw i32 %conv, %conv2
  %add = add nuw nsw i32 %mul, 999
  %div = udiv i32 %add, 255
  %conv3 = trunc i32 %div to i8
  store i8 %conv3, ptr %arrayidx, align 1
  %inc = add nuw nsw i64 %1, 1
  %cmp.1 = icmp slt i64 %inc, %n
  br i1 %cmp.1, label %for.body, label %for.cond.cleanup
}

define i32 @main() {
entry:
  call void @test(ptr @addresses)
  call void @test(ptr @offsets)
  call void @test(ptr @leading_zeros)
  call void @test(ptr @rotations)
  call void @test(ptr @signed_overflows)
  call void @test(ptr @unsigned_overflows)
  call void @test(ptr @overflowing_product)
  call void @test(ptr @filtered_sum)
  call void @test(ptr @guarded_sum)
  call void @test(ptr @eight_fields)
  call void @test(ptr @narrow_quotient)
  call void @test(ptr @wide_quotient)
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
