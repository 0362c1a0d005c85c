; Records of which only some fields are read, and loads that follow a store in a branch.
; pass: loop-vectorize
; unchanged: @too_sparse
; expect: 6633440545454893080
; expect: 6619186086694338345
; expect: 10751926868662149753
; expect: 10549967497861685276
; expect: 8988631664176400402
; expect: 6402685726799891310
; expect: 7202057338130454634
; expect: 13914322796917461990
; expect: 13046274572629643477
; expect: 11057701408467429871
target triple = "x86_64-unknown-linux-gnu"

%struct.S = type { i32 }

@table = global [100 x i32] zeroinitializer, align 16
@memory = internal global [900 x i32] zeroinitializer, align 16
@.str = private constant [5 x i8] c"%lu\0A\00", align 1

; for (L i = 0; i < n; i++) a[i] = b[2 * i] * 3; return 0;
; CHECK-LABEL: @every_other(
; CHECK: load <8 x i32>
; CHECK: i64 28
; CHECK: load <8 x i32>
; CHECK: shufflevector
define i64 @every_other(ptr %a, ptr %b, i64 %n, i64 %m) "target-features"="+avx2" {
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
  %mul1 = mul i32 %2, 3
  %arrayidx2 = getelementptr inbounds [4 x i8], ptr %a, i64 %1
  store i32 %mul1, ptr %arrayidx2, align 4
  %inc = add nuw nsw i64 %1, 1
  %cmp.1 = icmp slt i64 %inc, %n
  br i1 %cmp.1, label %for.body, label %for.end

for.end:
  ret i64 0
}

; unsigned char *c = (unsigned char *)b; for (L i = 0; i < n; i++) a[i] = c[4 * i] * 77 + c[4 * i + 1] * 150 + c[4 * i + 2]; return 0;
; CHECK-LABEL: @three_of_four(
; CHECK-COUNT-2: load <{{16|32}} x i8>
; CHECK-NOT: load <
; CHECK: store <
define i64 @three_of_four(ptr %a, ptr %b, i64 %n, i64 %m) "target-features"="+avx2" {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %0, label %for.end

0:
  br label %for.body

for.body:
  %1 = phi i64 [ 0, %0 ], [ %inc, %for.body ]
  %mul = shl nuw nsw i64 %1, 2
  %arrayidx = getelementptr inbounds i8, ptr %b, i64 %mul
  %2 = load i8, ptr %arrayidx, align 1
  %conv = zext i8 %2 to i32
  %mul1 = mul nuw nsw i32 %conv, 77
  %add = add nuw nsw i64 %mul, 1
  %arrayidx3 = getelementptr inbounds i8, ptr %b, i64 %add
  %3 = load i8, ptr %arrayidx3, align 1
  %conv4 = zext i8 %3 to i32
  %mul5 = mul nuw nsw i32 %conv4, 150
  %add6 = add nuw nsw i32 %mul1, %mul5
  %add8 = add nuw nsw i64 %mul, 2
  %arrayidx9 = getelementptr inbounds i8, ptr %b, i64 %add8
  %4 = load i8, ptr %arrayidx9, align 1
  %conv10 = zext i8 %4 to i32
  %add11 = add nuw nsw i32 %add6, %conv10
  %arrayidx12 = getelementptr inbounds [4 x i8], ptr %a, i64 %1
  store i32 %add11, ptr %arrayidx12, align 4
  %inc = add nuw nsw i64 %1, 1
  %cmp.1 = icmp slt i64 %inc, %n
  br i1 %cmp.1, label %for.body, label %for.end

for.end:
  ret i64 0
}

; for (L i = 0; i < n; i++) a[i] = b[3 * i] * b[3 * i + 2]; return 0;
; CHECK-LABEL: @outer_fields(
; CHECK: load <24 x i32>
define i64 @outer_fields(ptr %a, ptr %b, i64 %n, i64 %m) "target-features"="+avx2" {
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
  %add = add nuw nsw i64 %mul, 2
  %arrayidx2 = getelementptr inbounds [4 x i8], ptr %b, i64 %add
  %3 = load i32, ptr %arrayidx2, align 4
  %mul3 = mul i32 %2, %3
  %arrayidx4 = getelementptr inbounds [4 x i8], ptr %a, i64 %1
  store i32 %mul3, ptr %arrayidx4, align 4
  %inc = add nuw nsw i64 %1, 1
  %cmp.1 = icmp slt i64 %inc, %n
  br i1 %cmp.1, label %for.body, label %for.end

for.end:
  ret i64 0
}

; for (L i = 0; i < n; i++) a[i] = b[9 * i]; return 0;
define i64 @too_sparse(ptr %a, ptr %b, i64 %n, i64 %m) "target-features"="+avx2" {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %0, label %for.end

0:
  br label %for.body

for.body:
  %1 = phi i64 [ 0, %0 ], [ %inc, %for.body ]
  %mul = mul nuw nsw i64 %1, 9
  %arrayidx = getelementptr inbounds [4 x i8], ptr %b, i64 %mul
  %2 = load i32, ptr %arrayidx, align 4
  %arrayidx1 = getelementptr inbounds [4 x i8], ptr %a, i64 %1
  store i32 %2, ptr %arrayidx1, align 4
  %inc = add nuw nsw i64 %1, 1
  %cmp.1 = icmp slt i64 %inc, %n
  br i1 %cmp.1, label %for.body, label %for.end

for.end:
  ret i64 0
}

; for (L i = 0; i < n; i++) { if (b[i] & 4) a[i] = b[i] * 3; a[i + 100] = a[i] * 5; } return 0;
; CHECK-LABEL: @reads_back(
; CHECK-COUNT-2: load <8 x i32>
; CHECK: select <8 x i1>
define i64 @reads_back(ptr %a, ptr %b, i64 %n, i64 %m) "target-features"="+avx2" {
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
  %arrayidx3 = getelementptr inbounds [4 x i8], ptr %a, i64 %1
  %3 = load i32, ptr %arrayidx3, align 4
  %mul4 = mul i32 %3, 5
  %add = add nuw nsw i64 %1, 100
  %arrayidx5 = getelementptr inbounds [4 x i8], ptr %a, i64 %add
  store i32 %mul4, ptr %arrayidx5, align 4
  %inc = add nuw nsw i64 %1, 1
  %cmp.1 = icmp slt i64 %inc, %n
  br i1 %cmp.1, label %for.body, label %for.end

for.end:
  ret i64 0
}

; for (L i = 0; i < n; i++) { if (table[i] & 4) a[i] = 3; b[i] = 9; table[i] = a[i] * 5; } return 0;
; CHECK-LABEL: @reads_back_past_another_store(
; CHECK: select <8 x i1>
define i64 @reads_back_past_another_store(ptr %a, ptr %b, i64 %n, i64 %m) "target-features"="+avx2" {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %0, label %for.end

0:
  br label %for.body

for.body:
  %1 = phi i64 [ 0, %0 ], [ %inc, %if.end ]
  %arrayidx = getelementptr inbounds [4 x i8], ptr @table, i64 %1
  %2 = load i32, ptr %arrayidx, align 4
  %and = and i32 %2, 4
  %tobool = icmp ne i32 %and, 0
  br i1 %tobool, label %if.then, label %if.end

if.then:
  %arrayidx1 = getelementptr inbounds [4 x i8], ptr %a, i64 %1
  store i32 3, ptr %arrayidx1, align 4
  br label %if.end

if.end:
  %arrayidx2 = getelementptr inbounds [4 x i8], ptr %b, i64 %1
  store i32 9, ptr %arrayidx2, align 4
  %arrayidx3 = getelementptr inbounds [4 x i8], ptr %a, i64 %1
  %3 = load i32, ptr %arrayidx3, align 4
  %mul = mul i32 %3, 5
  store i32 %mul, ptr %arrayidx, align 4
  %inc = add nuw nsw i64 %1, 1
  %cmp.1 = icmp slt i64 %inc, %n
  br i1 %cmp.1, label %for.body, label %for.end

for.end:
  ret i64 0
}

; for (L i = 0; i < n; i++) a[i] = a[m]; return 0;
; CHECK-LABEL: @spreads_its_own_element(
; CHECK: load i32
; CHECK: store <8 x i32>
define i64 @spreads_its_own_element(ptr %a, ptr %b, i64 %n, i64 %m) "target-features"="+avx2" {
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
  store i32 %2, ptr %arrayidx1, align 4
  %inc = add nuw nsw i64 %1, 1
  %cmp.1 = icmp slt i64 %inc, %n
  br i1 %cmp.1, label %for.body, label %for.end

for.end:
  ret i64 0
}

; struct __attribute__((packed)) S { U u; }; for (L i = 0; i < n; i++) a[i] = ((struct S *)((char *)a + 6))->u; return 0;
; CHECK-LABEL: @spreads_a_straddling_element(
; CHECK: icmp uge i64
define i64 @spreads_a_straddling_element(ptr %a, ptr %b, i64 %n, i64 %m) "target-features"="+avx2" {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %0, label %for.end

0:
  %add.ptr = getelementptr inbounds i8, ptr %a, i64 6
  br label %for.body

for.body:
  %1 = phi i64 [ 0, %0 ], [ %inc, %for.body ]
  %2 = load i32, ptr %add.ptr, align 1
  %arrayidx = getelementptr inbounds [4 x i8], ptr %a, i64 %1
  store i32 %2, ptr %arrayidx, align 4
  %inc = add nuw nsw i64 %1, 1
  %cmp.1 = icmp slt i64 %inc, %n
  br i1 %cmp.1, label %for.body, label %for.end

for.end:
  ret i64 0
}

; U x = 1, y = 2; for (L i = 0; i < n; i++) { U z = b[i]; a[i] = z + x + y; y = x; x = z; } return y;
; CHECK-LABEL: @two_back(
; CHECK: <i32 6, i32 7, i32 8, i32 9,
define i64 @two_back(ptr %a, ptr %b, i64 %n, i64 %m) "target-features"="+avx2" {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %0, label %for.end

0:
  br label %for.body

for.body:
  %1 = phi i32 [ 1, %0 ], [ %4, %for.body ]
  %2 = phi i32 [ 2, %0 ], [ %1, %for.body ]
  %3 = phi i64 [ 0, %0 ], [ %inc, %for.body ]
  %arrayidx = getelementptr inbounds [4 x i8], ptr %b, i64 %3
  %4 = load i32, ptr %arrayidx, align 4
  %add = add i32 %4, %1
  %add1 = add i32 %add, %2
  %arrayidx2 = getelementptr inbounds [4 x i8], ptr %a, i64 %3
  store i32 %add1, ptr %arrayidx2, align 4
  %inc = add nuw nsw i64 %3, 1
  %cmp.1 = icmp slt i64 %inc, %n
  br i1 %cmp.1, label %for.body, label %for.end

for.end:
  %5 = phi i32 [ 2, %entry ], [ %1, %for.body ]
  %conv = zext i32 %5 to i64
  ret i64 %conv
}

; unsigned long end = m * 4; for (L i = 0; i < n; i++) { U s = 0; if (i + 0 >= end) return 0; s += b[i + 0]; if (i + 1 >= end) return 1; s += b[i + 1]; if (i + 2 >= end) return 2; s += b[i + 2]; if (i + 3 >= end) return 3; s += b[i + 3]; if (i + 4 >= end) return 4; s += b[i + 4]; if (i + 5 >= end) return 5; s += b[i + 5]; if (i + 6 >= end) return 6; s += b[i + 6]; if (i + 7 >= end) return 7; s += b[i + 7]; if (i + 8 >= end) return 8; s += b[i + 8]; a[i] = s; } return -1;
; CHECK-LABEL: @many_checks(
; CHECK: store <8 x i32>
define i64 @many_checks(ptr %a, ptr %b, i64 %n, i64 %m) "target-features"="+avx2" {
entry:
  %mul = shl nsw i64 %m, 2
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %0, label %return

0:
  br label %for.body

for.body:
  %1 = phi i64 [ 0, %0 ], [ %add4, %if.end56 ]
  %cmp1 = icmp uge i64 %1, %mul
  br i1 %cmp1, label %return, label %if.end

if.end:
  %arrayidx = getelementptr inbounds [4 x i8], ptr %b, i64 %1
  %2 = load i32, ptr %arrayidx, align 4
  %add4 = add nuw nsw i64 %1, 1
  %cmp5 = icmp uge i64 %add4, %mul
  br i1 %cmp5, label %return, label %if.end7

if.end7:
  %arrayidx9 = getelementptr inbounds [4 x i8], ptr %b, i64 %add4
  %3 = load i32, ptr %arrayidx9, align 4
  %add10 = add i32 %2, %3
  %add11 = add nuw nsw i64 %1, 2
  %cmp12 = icmp uge i64 %add11, %mul
  br i1 %cmp12, label %return, label %if.end14

if.end14:
  %arrayidx16 = getelementptr inbounds [4 x i8], ptr %b, i64 %add11
  %4 = load i32, ptr %arrayidx16, align 4
  %add17 = add i32 %add10, %4
  %add18 = add nuw nsw i64 %1, 3
  %cmp19 = icmp uge i64 %add18, %mul
  br i1 %cmp19, label %return, label %if.end21

if.end21:
  %arrayidx23 = getelementptr inbounds [4 x i8], ptr %b, i64 %add18
  %5 = load i32, ptr %arrayidx23, align 4
  %add24 = add i32 %add17, %5
  %add25 = add nuw nsw i64 %1, 4
  %cmp26 = icmp uge i64 %add25, %mul
  br i1 %cmp26, label %return, label %if.end28

if.end28:
  %arrayidx30 = getelementptr inbounds [4 x i8], ptr %b, i64 %add25
  %6 = load i32, ptr %arrayidx30, align 4
  %add31 = add i32 %add24, %6
  %add32 = add nuw nsw i64 %1, 5
  %cmp33 = icmp uge i64 %add32, %mul
  br i1 %cmp33, label %return, label %if.end35

if.end35:
  %arrayidx37 = getelementptr inbounds [4 x i8], ptr %b, i64 %add32
  %7 = load i32, ptr %arrayidx37, align 4
  %add38 = add i32 %add31, %7
  %add39 = add nuw nsw i64 %1, 6
  %cmp40 = icmp uge i64 %add39, %mul
  br i1 %cmp40, label %return, label %if.end42

if.end42:
  %arrayidx44 = getelementptr inbounds [4 x i8], ptr %b, i64 %add39
  %8 = load i32, ptr %arrayidx44, align 4
  %add45 = add i32 %add38, %8
  %add46 = add nuw nsw i64 %1, 7
  %cmp47 = icmp uge i64 %add46, %mul
  br i1 %cmp47, label %return, label %if.end49

if.end49:
  %arrayidx51 = getelementptr inbounds [4 x i8], ptr %b, i64 %add46
  %9 = load i32, ptr %arrayidx51, align 4
  %add52 = add i32 %add45, %9
  %add53 = add nuw nsw i64 %1, 8
  %cmp54 = icmp uge i64 %add53, %mul
  br i1 %cmp54, label %return, label %if.end56

if.end56:
  %arrayidx58 = getelementptr inbounds [4 x i8], ptr %b, i64 %add53
  %10 = load i32, ptr %arrayidx58, align 4
  %add59 = add i32 %add52, %10
  %arrayidx60 = getelementptr inbounds [4 x i8], ptr %a, i64 %1
  store i32 %add59, ptr %arrayidx60, align 4
  %cmp.1 = icmp slt i64 %add4, %n
  br i1 %cmp.1, label %for.body, label %return

return:
  %11 = phi i64 [ -1, %entry ], [ 0, %for.body ], [ 1, %if.end ], [ 2, %if.end7 ], [ 3, %if.end14 ], [ 4, %if.end21 ], [ 5, %if.end28 ], [ 6, %if.end35 ], [ 7, %if.end42 ], [ 8, %if.end49 ], [ -1, %if.end56 ]
  ret i64 %11
}

define i32 @main() {
entry:
  call void @run(ptr @every_other)
  call void @run(ptr @three_of_four)
  call void @run(ptr @outer_fields)
  call void @run(ptr @too_sparse)
  call void @run(ptr @reads_back)
  call void @run(ptr @reads_back_past_another_store)
  call void @run(ptr @spreads_its_own_element)
  call void @run(ptr @spreads_a_straddling_element)
  call void @run(ptr @two_back)
  call void @run(ptr @many_checks)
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
