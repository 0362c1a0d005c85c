; A nest that writes down columns is interchanged, and a transposition is tiled.
; pass: loop-nest
; unchanged: @transposes_in_place
; expect: 15963444722262866875
; expect: 10187971602259945326
; expect: 12078467362445024069
; expect: 10924127989720191875
; expect: 6824223718308823364
; expect: 10993841112224024775
; expect: 3856645883177897992
target triple = "x86_64-unknown-linux-gnu"

@table = global [100 x i32] zeroinitializer, align 16
@memory = internal global [900 x i32] zeroinitializer, align 16
@.str = private constant [5 x i8] c"%lu\0A\00", align 1

; for (L j = 0; j < n; j++) for (L k = 0; k < m; k++) a[k * n + j] = b[k * n + j] * 3 + k; return 0;
; CHECK-LABEL: @columns(
; CHECK: @llvm.umin.i64({{.*}}, i64 1024)
; CHECK-NOT: x i32>
; CHECK: ret i64
define i64 @columns(ptr %a, ptr %b, i64 %n, i64 %m) {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %0, label %for.end12

0:
  %cmp2 = icmp sgt i64 %m, 0
  br label %for.body

for.body:
  %1 = phi i64 [ 0, %0 ], [ %inc11, %for.end ]
  br i1 %cmp2, label %2, label %for.end

2:
  br label %for.body3

for.body3:
  %3 = phi i64 [ 0, %2 ], [ %inc, %for.body3 ]
  %mul = mul nuw nsw i64 %3, %n
  %add = add nuw nsw i64 %mul, %1
  %arrayidx = getelementptr inbounds [4 x i8], ptr %b, i64 %add
  %4 = load i32, ptr %arrayidx, align 4
  %mul4 = mul i32 %4, 3
  %5 = trunc i64 %3 to i32
  %conv6 = add i32 %5, %mul4
  %arrayidx9 = getelementptr inbounds [4 x i8], ptr %a, i64 %add
  store i32 %conv6, ptr %arrayidx9, align 4
  %inc = add nuw nsw i64 %3, 1
  %cmp2.1 = icmp slt i64 %inc, %m
  br i1 %cmp2.1, label %for.body3, label %for.end

for.end:
  %inc11 = add nuw nsw i64 %1, 1
  %cmp.1 = icmp slt i64 %inc11, %n
  br i1 %cmp.1, label %for.body, label %for.end12

for.end12:
  ret i64 0
}

; for (L j = 0; j < n; j++) { a[j] = j; for (L k = 0; k < m; k++) a[(k + 1) * 40 + j] = a[k * 40 + j] + 5; b[j] = a[m * 40 + j]; } return 0;
; CHECK-LABEL: @three_statements(
; CHECK: @llvm.umin.i64({{.*}}, i64 1024)
; CHECK-COUNT-3: store i32
define i64 @three_statements(ptr %a, ptr %b, i64 %n, i64 %m) {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %0, label %for.end17

0:
  %cmp2 = icmp sgt i64 %m, 0
  %mul11 = mul nsw i64 %m, 40
  br label %for.body

for.body:
  %1 = phi i64 [ 0, %0 ], [ %inc16, %for.end ]
  %conv = trunc i64 %1 to i32
  %arrayidx = getelementptr inbounds [4 x i8], ptr %a, i64 %1
  store i32 %conv, ptr %arrayidx, align 4
  br i1 %cmp2, label %2, label %for.end

2:
  br label %for.body4

for.body4:
  %3 = phi i64 [ 0, %2 ], [ %add7, %for.body4 ]
  %mul = mul nuw nsw i64 %3, 40
  %add = add nuw nsw i64 %mul, %1
  %arrayidx5 = getelementptr inbounds [4 x i8], ptr %a, i64 %add
  %4 = load i32, ptr %arrayidx5, align 4
  %add6 = add i32 %4, 5
  %add7 = add nuw nsw i64 %3, 1
  %mul8 = mul nuw nsw i64 %add7, 40
  %add9 = add nuw nsw i64 %mul8, %1
  %arrayidx10 = getelementptr inbounds [4 x i8], ptr %a, i64 %add9
  store i32 %add6, ptr %arrayidx10, align 4
  %cmp2.1 = icmp slt i64 %add7, %m
  br i1 %cmp2.1, label %for.body4, label %for.end

for.end:
  %add12 = add nsw i64 %mul11, %1
  %arrayidx13 = getelementptr inbounds [4 x i8], ptr %a, i64 %add12
  %5 = load i32, ptr %arrayidx13, align 4
  %arrayidx14 = getelementptr inbounds [4 x i8], ptr %b, i64 %1
  store i32 %5, ptr %arrayidx14, align 4
  %inc16 = add nuw nsw i64 %1, 1
  %cmp.1 = icmp slt i64 %inc16, %n
  br i1 %cmp.1, label %for.body, label %for.end17

for.end17:
  ret i64 0
}

; U t[2200] = {0}; L w = n * 29, h = m / 4; for (L j = 0; j < w; j++) for (L k = 0; k < h; k++) t[k * w + j] += j + k; return t[w - 1] + t[w + 3] * 7 + t[1024] * 99;
; CHECK-LABEL: @several_strips(
; CHECK: @llvm.umin.i64({{.*}}, i64 1024)
define i64 @several_strips(ptr %a, ptr %b, i64 %n, i64 %m) {
entry:
  %t = alloca [2200 x i32], align 16
  call void @llvm.memset.p0.i64(ptr align 16 %t, i8 0, i64 8800, i1 false)
  %mul = mul nsw i64 %n, 29
  %div = sdiv i64 %m, 4
  %cmp = icmp sgt i64 %mul, 0
  br i1 %cmp, label %0, label %for.end10

0:
  %cmp2 = icmp sgt i64 %div, 0
  br label %for.body

for.body:
  %1 = phi i64 [ 0, %0 ], [ %inc9, %for.end ]
  br i1 %cmp2, label %2, label %for.end

2:
  br label %for.body3

for.body3:
  %3 = phi i64 [ 0, %2 ], [ %inc, %for.body3 ]
  %add = add nuw nsw i64 %1, %3
  %mul4 = mul nuw nsw i64 %3, %mul
  %add5 = add nuw nsw i64 %mul4, %1
  %arrayidx = getelementptr inbounds [4 x i8], ptr %t, i64 %add5
  %4 = load i32, ptr %arrayidx, align 4
  %5 = trunc i64 %add to i32
  %conv7 = add i32 %5, %4
  store i32 %conv7, ptr %arrayidx, align 4
  %inc = add nuw nsw i64 %3, 1
  %cmp2.1 = icmp slt i64 %inc, %div
  br i1 %cmp2.1, label %for.body3, label %for.end

for.end:
  %inc9 = add nuw nsw i64 %1, 1
  %cmp.1 = icmp slt i64 %inc9, %mul
  br i1 %cmp.1, label %for.body, label %for.end10

for.end10:
  %sub = add nsw i64 %mul, -1
  %arrayidx11 = getelementptr inbounds [4 x i8], ptr %t, i64 %sub
  %6 = load i32, ptr %arrayidx11, align 4
  %add12 = add nsw i64 %mul, 3
  %arrayidx13 = getelementptr inbounds [4 x i8], ptr %t, i64 %add12
  %7 = load i32, ptr %arrayidx13, align 4
  %mul14 = mul i32 %7, 7
  %add15 = add i32 %6, %mul14
  %arrayidx16 = getelementptr inbounds i8, ptr %t, i64 4096
  %8 = load i32, ptr %arrayidx16, align 16
  %mul17 = mul i32 %8, 99
  %add18 = add i32 %add15, %mul17
  %conv19 = zext i32 %add18 to i64
  ret i64 %conv19
}

declare void @llvm.memset.p0.i64(ptr writeonly captures(none), i8, i64, i1 immarg)

; for (L j = 0; j < n; j++) { U s = j; for (L k = 0; k < m; k++) a[k * n + j] = s = s * 3 + 1; } return 0;
; CHECK-LABEL: @carries_for_each_column(
; CHECK-NOT: 1024
; CHECK: phi <4 x i32>
define i64 @carries_for_each_column(ptr %a, ptr %b, i64 %n, i64 %m) {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %0, label %for.end9

0:
  %cmp2 = icmp sgt i64 %m, 0
  br label %for.body

for.body:
  %1 = phi i64 [ 0, %0 ], [ %inc8, %for.end ]
  %conv = trunc i64 %1 to i32
  br i1 %cmp2, label %2, label %for.end

2:
  br label %for.body4

for.body4:
  %3 = phi i32 [ %conv, %2 ], [ %add, %for.body4 ]
  %4 = phi i64 [ 0, %2 ], [ %inc, %for.body4 ]
  %mul = mul i32 %3, 3
  %add = add i32 %mul, 1
  %mul5 = mul nuw nsw i64 %4, %n
  %add6 = add nuw nsw i64 %mul5, %1
  %arrayidx = getelementptr inbounds [4 x i8], ptr %a, i64 %add6
  store i32 %add, ptr %arrayidx, align 4
  %inc = add nuw nsw i64 %4, 1
  %cmp2.1 = icmp slt i64 %inc, %m
  br i1 %cmp2.1, label %for.body4, label %for.end

for.end:
  %inc8 = add nuw nsw i64 %1, 1
  %cmp.1 = icmp slt i64 %inc8, %n
  br i1 %cmp.1, label %for.body, label %for.end9

for.end9:
  ret i64 0
}

; for (L j = 0; j < n; j++) { U t = a[j]; for (L k = 0; k < m; k++) a[k * n + j] += t; } return 0;
; CHECK-LABEL: @keeps_what_it_overwrites(
; CHECK-NOT: 1024
; CHECK: store <4 x i32>
define i64 @keeps_what_it_overwrites(ptr %a, ptr %b, i64 %n, i64 %m) {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %0, label %for.end8

0:
  %cmp2 = icmp sgt i64 %m, 0
  br label %for.body

for.body:
  %1 = phi i64 [ 0, %0 ], [ %inc7, %for.end ]
  %arrayidx = getelementptr inbounds [4 x i8], ptr %a, i64 %1
  %2 = load i32, ptr %arrayidx, align 4
  br i1 %cmp2, label %3, label %for.end

3:
  br label %for.body3

for.body3:
  %4 = phi i64 [ 0, %3 ], [ %inc, %for.body3 ]
  %mul = mul nuw nsw i64 %4, %n
  %add = add nuw nsw i64 %mul, %1
  %arrayidx4 = getelementptr inbounds [4 x i8], ptr %a, i64 %add
  %5 = load i32, ptr %arrayidx4, align 4
  %add5 = add i32 %5, %2
  store i32 %add5, ptr %arrayidx4, align 4
  %inc = add nuw nsw i64 %4, 1
  %cmp2.1 = icmp slt i64 %inc, %m
  br i1 %cmp2.1, label %for.body3, label %for.end

for.end:
  %inc7 = add nuw nsw i64 %1, 1
  %cmp.1 = icmp slt i64 %inc7, %n
  br i1 %cmp.1, label %for.body, label %for.end8

for.end8:
  ret i64 0
}

; for (L j = 0; j < n; j++) for (L k = 0; k < m; k++) a[k * n + j] = b[j * m + k]; return 0;
; CHECK-LABEL: @transposes(
; CHECK-COUNT-9: store i32
define i64 @transposes(ptr %a, ptr %b, i64 %n, i64 %m) {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %0, label %for.end9

0:
  %cmp2 = icmp sgt i64 %m, 0
  br label %for.body

for.body:
  %1 = phi i64 [ 0, %0 ], [ %inc8, %for.end ]
  br i1 %cmp2, label %2, label %for.end

2:
  %mul = mul nuw nsw i64 %1, %m
  br label %for.body3

for.body3:
  %3 = phi i64 [ 0, %2 ], [ %inc, %for.body3 ]
  %add = add nuw nsw i64 %mul, %3
  %arrayidx = getelementptr inbounds [4 x i8], ptr %b, i64 %add
  %4 = load i32, ptr %arrayidx, align 4
  %mul4 = mul nuw nsw i64 %3, %n
  %add5 = add nuw nsw i64 %mul4, %1
  %arrayidx6 = getelementptr inbounds [4 x i8], ptr %a, i64 %add5
  store i32 %4, ptr %arrayidx6, align 4
  %inc = add nuw nsw i64 %3, 1
  %cmp2.1 = icmp slt i64 %inc, %m
  br i1 %cmp2.1, label %for.body3, label %for.end

for.end:
  %inc8 = add nuw nsw i64 %1, 1
  %cmp.1 = icmp slt i64 %inc8, %n
  br i1 %cmp.1, label %for.body, label %for.end9

for.end9:
  ret i64 0
}

; for (L k = 0; k < m; k++) for (L j = 0; j < m; j++) a[k * 9 + j] = a[j * 9 + k] + 1; return 0;
define i64 @transposes_in_place(ptr %a, ptr %b, i64 %n, i64 %m) {
entry:
  %cmp = icmp sgt i64 %m, 0
  br i1 %cmp, label %0, label %for.end10

0:
  br label %for.body

for.body:
  %1 = phi i64 [ 0, %0 ], [ %inc9, %for.end ]
  %mul5 = mul nuw nsw i64 %1, 9
  br label %for.body3

for.body3:
  %2 = phi i64 [ 0, %for.body ], [ %inc, %for.body3 ]
  %mul = mul nuw nsw i64 %2, 9
  %add = add nuw nsw i64 %mul, %1
  %arrayidx = getelementptr inbounds [4 x i8], ptr %a, i64 %add
  %3 = load i32, ptr %arrayidx, align 4
  %add4 = add i32 %3, 1
  %add6 = add nuw nsw i64 %mul5, %2
  %arrayidx7 = getelementptr inbounds [4 x i8], ptr %a, i64 %add6
  store i32 %add4, ptr %arrayidx7, align 4
  %inc = add nuw nsw i64 %2, 1
  %cmp2 = icmp slt i64 %inc, %m
  br i1 %cmp2, label %for.body3, label %for.end

for.end:
  %inc9 = add nuw nsw i64 %1, 1
  %cmp.1 = icmp slt i64 %inc9, %m
  br i1 %cmp.1, label %for.body, label %for.end10

for.end10:
  ret i64 0
}

define i32 @main() {
entry:
  call void @run(ptr @columns)
  call void @run(ptr @three_statements)
  call void @run(ptr @several_strips)
  call void @run(ptr @carries_for_each_column)
  call void @run(ptr @keeps_what_it_overwrites)
  call void @run(ptr @transposes)
  call void @run(ptr @transposes_in_place)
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
