; Narrower lanes, records that stay whole, and strides that only run time knows.
; pass: loop-vectorize
; expect: 6827229501256477294
; expect: 11175822846961690604
; expect: 2244347334012417807
; expect: 4341236729747952704
; expect: 84957357262275391
; expect: 13356485851340122559
; expect: 17619068175836856438
target triple = "x86_64-unknown-linux-gnu"

@table = global [100 x i32] zeroinitializer, align 16
@memory = internal global [900 x i32] zeroinitializer, align 16
@.str = private constant [5 x i8] c"%lu\0A\00", align 1

; unsigned char *c = (void *)a, *d = (void *)b; for (L i = 0; i < n; i++) c[i] = (c[i] * (int)m + d[i] * 99) >> 8; return 0;
; CHECK-LABEL: @blends_bytes(
; CHECK-NOT: mul <{{[0-9]+}} x i32>
; CHECK: mul <{{[0-9]+}} x i16>
define i64 @blends_bytes(ptr %a, ptr %b, i64 %n, i64 %m) "target-features"="+avx2" {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %0, label %for.end

0:
  %conv1 = trunc i64 %m to i32
  br label %for.body

for.body:
  %1 = phi i64 [ 0, %0 ], [ %inc, %for.body ]
  %arrayidx = getelementptr inbounds i8, ptr %a, i64 %1
  %2 = load i8, ptr %arrayidx, align 1
  %conv = zext i8 %2 to i32
  %mul = mul nsw i32 %conv, %conv1
  %arrayidx2 = getelementptr inbounds i8, ptr %b, i64 %1
  %3 = load i8, ptr %arrayidx2, align 1
  %conv3 = zext i8 %3 to i32
  %mul4 = mul nuw nsw i32 %conv3, 99
  %add = add nsw i32 %mul, %mul4
  %shr = ashr i32 %add, 8
  %conv5 = trunc i32 %shr to i8
  store i8 %conv5, ptr %arrayidx, align 1
  %inc = add nuw nsw i64 %1, 1
  %cmp.1 = icmp slt i64 %inc, %n
  br i1 %cmp.1, label %for.body, label %for.end

for.end:
  ret i64 0
}

; unsigned char *c = (void *)a, *d = (void *)b; for (L i = 0; i < n; i++) { int x = c[i] * 5 + d[i]; c[i] = x > 255 ? 255 : x; } return 0;
; CHECK-LABEL: @saturates(
; CHECK: icmp sgt <{{[0-9]+}} x i16>
define i64 @saturates(ptr %a, ptr %b, i64 %n, i64 %m) "target-features"="+avx2" {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %0, label %for.end

0:
  br label %for.body

for.body:
  %1 = phi i64 [ 0, %0 ], [ %inc, %for.body ]
  %arrayidx = getelementptr inbounds i8, ptr %a, i64 %1
  %2 = load i8, ptr %arrayidx, align 1
  %conv = zext i8 %2 to i32
  %mul = mul nuw nsw i32 %conv, 5
  %arrayidx1 = getelementptr inbounds i8, ptr %b, i64 %1
  %3 = load i8, ptr %arrayidx1, align 1
  %conv2 = zext i8 %3 to i32
  %add = add nuw nsw i32 %mul, %conv2
  %cmp3 = icmp sgt i32 %add, 255
  %4 = trunc i32 %add to i8
  %5 = select i1 %cmp3, i8 -1, i8 %4
  store i8 %5, ptr %arrayidx, align 1
  %inc = add nuw nsw i64 %1, 1
  %cmp.1 = icmp slt i64 %inc, %n
  br i1 %cmp.1, label %for.body, label %for.end

for.end:
  ret i64 0
}

; unsigned char *c = (void *)a, *d = (void *)b; for (L i = 0; i < n; i++) c[i] = (c[i] * (int)m + d[i] * 99) >> 9; return 0;
; CHECK-LABEL: @wants_high_bits(
; CHECK: mul {{.*}}<{{[0-9]+}} x i32>
define i64 @wants_high_bits(ptr %a, ptr %b, i64 %n, i64 %m) "target-features"="+avx2" {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %0, label %for.end

0:
  %conv1 = trunc i64 %m to i32
  br label %for.body

for.body:
  %1 = phi i64 [ 0, %0 ], [ %inc, %for.body ]
  %arrayidx = getelementptr inbounds i8, ptr %a, i64 %1
  %2 = load i8, ptr %arrayidx, align 1
  %conv = zext i8 %2 to i32
  %mul = mul nsw i32 %conv, %conv1
  %arrayidx2 = getelementptr inbounds i8, ptr %b, i64 %1
  %3 = load i8, ptr %arrayidx2, align 1
  %conv3 = zext i8 %3 to i32
  %mul4 = mul nuw nsw i32 %conv3, 99
  %add = add nsw i32 %mul, %mul4
  %shr = ashr i32 %add, 9
  %conv5 = trunc i32 %shr to i8
  store i8 %conv5, ptr %arrayidx, align 1
  %inc = add nuw nsw i64 %1, 1
  %cmp.1 = icmp slt i64 %inc, %n
  br i1 %cmp.1, label %for.body, label %for.end

for.end:
  ret i64 0
}

; for (L i = 0; i < n; i++) { a[3 * i] += b[3 * i]; a[3 * i + 1] += b[3 * i + 1]; a[3 * i + 2] += b[3 * i + 2]; } return 0;
; CHECK-LABEL: @like_fields(
; CHECK-NOT: shufflevector
; CHECK: add <24 x i32>
; CHECK-NOT: shufflevector
; CHECK: store <24 x i32>
define i64 @like_fields(ptr %a, ptr %b, i64 %n, i64 %m) "target-features"="+avx2" {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %0, label %for.end

0:
  br label %for.body

for.body:
  %1 = phi i64 [ 0, %0 ], [ %inc, %for.body ]
  %mul = mul nuw nsw i64 %1, 3
  %arrayidx = getelementptr inbounds [4 x i8], ptr %b, i64 %mul
  %2 = load i32, ptr %arrayidx, align 4
  %arrayidx2 = getelementptr inbounds [4 x i8], ptr %a, i64 %mul
  %3 = load i32, ptr %arrayidx2, align 4
  %add = add i32 %3, %2
  store i32 %add, ptr %arrayidx2, align 4
  %add4 = add nuw nsw i64 %mul, 1
  %arrayidx5 = getelementptr inbounds [4 x i8], ptr %b, i64 %add4
  %4 = load i32, ptr %arrayidx5, align 4
  %arrayidx8 = getelementptr inbounds [4 x i8], ptr %a, i64 %add4
  %5 = load i32, ptr %arrayidx8, align 4
  %add9 = add i32 %5, %4
  store i32 %add9, ptr %arrayidx8, align 4
  %add11 = add nuw nsw i64 %mul, 2
  %arrayidx12 = getelementptr inbounds [4 x i8], ptr %b, i64 %add11
  %6 = load i32, ptr %arrayidx12, align 4
  %arrayidx15 = getelementptr inbounds [4 x i8], ptr %a, i64 %add11
  %7 = load i32, ptr %arrayidx15, align 4
  %add16 = add i32 %7, %6
  store i32 %add16, ptr %arrayidx15, align 4
  %inc = add nuw nsw i64 %1, 1
  %cmp.1 = icmp slt i64 %inc, %n
  br i1 %cmp.1, label %for.body, label %for.end

for.end:
  ret i64 0
}

; for (L i = 0; i < n; i++) { a[2 * i] += b[2 * i]; a[2 * i + 1] -= b[2 * i + 1]; } return 0;
; CHECK-LABEL: @unlike_fields(
; CHECK: shufflevector
; CHECK: sub <8 x i32>
define i64 @unlike_fields(ptr %a, ptr %b, i64 %n, i64 %m) "target-features"="+avx2" {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %0, label %for.end

0:
  br label %for.body

for.body:
  %1 = phi i64 [ 0, %0 ], [ %inc, %for.body ]
  %mul = shl nuw nsw i64 %1, 1
  %arrayidx = getelementptr inbounds [4 x i8], ptr %b, i64 %mul
  %2 = load i32, ptr %arrayidx, align 4
  %arrayidx2 = getelementptr inbounds [4 x i8], ptr %a, i64 %mul
  %3 = load i32, ptr %arrayidx2, align 4
  %add = add i32 %3, %2
  store i32 %add, ptr %arrayidx2, align 4
  %add4 = add nuw nsw i64 %mul, 1
  %arrayidx5 = getelementptr inbounds [4 x i8], ptr %b, i64 %add4
  %4 = load i32, ptr %arrayidx5, align 4
  %arrayidx8 = getelementptr inbounds [4 x i8], ptr %a, i64 %add4
  %5 = load i32, ptr %arrayidx8, align 4
  %sub = sub i32 %5, %4
  store i32 %sub, ptr %arrayidx8, align 4
  %inc = add nuw nsw i64 %1, 1
  %cmp.1 = icmp slt i64 %inc, %n
  br i1 %cmp.1, label %for.body, label %for.end

for.end:
  ret i64 0
}

; for (L i = n - 1; i >= 0; i--) { a[2 * i] = b[2 * i + 1] * 3; a[2 * i + 1] = b[2 * i] + i; } return 0;
; CHECK-LABEL: @records_downwards(
; CHECK: store <16 x i32>
define i64 @records_downwards(ptr %a, ptr %b, i64 %n, i64 %m) "target-features"="+avx2" {
entry:
  %sub = add nsw i64 %n, -1
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %0, label %for.end

0:
  br label %for.body

for.body:
  %1 = phi i64 [ %sub, %0 ], [ %dec, %for.body ]
  %mul = shl nuw nsw i64 %1, 1
  %add = add nuw nsw i64 %mul, 1
  %arrayidx = getelementptr inbounds [4 x i8], ptr %b, i64 %add
  %2 = load i32, ptr %arrayidx, align 4
  %mul1 = mul i32 %2, 3
  %arrayidx3 = getelementptr inbounds [4 x i8], ptr %a, i64 %mul
  store i32 %mul1, ptr %arrayidx3, align 4
  %arrayidx5 = getelementptr inbounds [4 x i8], ptr %b, i64 %mul
  %3 = load i32, ptr %arrayidx5, align 4
  %4 = trunc i64 %1 to i32
  %conv7 = add i32 %4, %3
  %arrayidx10 = getelementptr inbounds [4 x i8], ptr %a, i64 %add
  store i32 %conv7, ptr %arrayidx10, align 4
  %dec = add nsw i64 %1, -1
  %cmp.1 = icmp sgt i64 %1, 0
  br i1 %cmp.1, label %for.body, label %for.end

for.end:
  ret i64 0
}

; L s = m - 2; for (L i = 0; i < n; i++) a[i] = (int)(99.0f / (int)(b[i * s] + 1)); return 0;
; CHECK-LABEL: @column(
; CHECK-COUNT-8: load i32
; CHECK: fdiv <8 x float>
define i64 @column(ptr %a, ptr %b, i64 %n, i64 %m) "target-features"="+avx2" {
entry:
  %sub = add nsw i64 %m, -2
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %0, label %for.end

0:
  br label %for.body

for.body:
  %1 = phi i64 [ 0, %0 ], [ %inc, %for.body ]
  %mul = mul nsw i64 %1, %sub
  %arrayidx = getelementptr inbounds [4 x i8], ptr %b, i64 %mul
  %2 = load i32, ptr %arrayidx, align 4
  %add = add i32 %2, 1
  %conv = sitofp i32 %add to float
  %div = fdiv float 9.900000e+01, %conv
  %conv1 = fptosi float %div to i32
  %arrayidx2 = getelementptr inbounds [4 x i8], ptr %a, i64 %1
  store i32 %conv1, ptr %arrayidx2, align 4
  %inc = add nuw nsw i64 %1, 1
  %cmp.1 = icmp slt i64 %inc, %n
  br i1 %cmp.1, label %for.body, label %for.end

for.end:
  ret i64 0
}

define i32 @main() {
entry:
  call void @run(ptr @blends_bytes)
  call void @run(ptr @saturates)
  call void @run(ptr @wants_high_bits)
  call void @run(ptr @like_fields)
  call void @run(ptr @unlike_fields)
  call void @run(ptr @records_downwards)
  call void @run(ptr @column)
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
