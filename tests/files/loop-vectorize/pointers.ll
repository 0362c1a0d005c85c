; Arrays that hold nothing but pointers.
; pass: loop-vectorize
; expect: 6540327720452545165
; expect: 15237291283417102529
target triple = "x86_64-unknown-linux-gnu"

@table = global [100 x i32] zeroinitializer, align 16
@memory = internal global [900 x i32] zeroinitializer, align 16
@.str = private constant [5 x i8] c"%lu\0A\00", align 1

; U *t[40]; for (L i = 0; i < n; i++) t[i] = b; t[3] = 0; L s = 0; for (L i = 0; i < n; i++) s += t[i] != 0; return s + *t[4];
; CHECK-LABEL: @fills_and_counts(
; CHECK: store <4 x ptr>
; CHECK: icmp ne <4 x ptr>
define i64 @fills_and_counts(ptr %a, ptr %b, i64 %n, i64 %m) "target-features"="+avx2" {
entry:
  %t = alloca [40 x ptr], align 16
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %0, label %for.end

0:
  br label %for.body

for.body:
  %1 = phi i64 [ 0, %0 ], [ %inc, %for.body ]
  %arrayidx = getelementptr inbounds [8 x i8], ptr %t, i64 %1
  store ptr %b, ptr %arrayidx, align 8
  %inc = add nuw nsw i64 %1, 1
  %cmp.1 = icmp slt i64 %inc, %n
  br i1 %cmp.1, label %for.body, label %for.end

for.end:
  %arrayidx1 = getelementptr inbounds i8, ptr %t, i64 24
  store ptr null, ptr %arrayidx1, align 8
  br i1 %cmp, label %2, label %for.end11

2:
  br label %for.body5

for.body5:
  %3 = phi i64 [ 0, %2 ], [ %add, %for.body5 ]
  %4 = phi i64 [ 0, %2 ], [ %inc10, %for.body5 ]
  %arrayidx6 = getelementptr inbounds [8 x i8], ptr %t, i64 %4
  %5 = load ptr, ptr %arrayidx6, align 8
  %cmp7 = icmp ne ptr %5, null
  %conv8 = zext i1 %cmp7 to i64
  %add = add nsw i64 %3, %conv8
  %inc10 = add nuw nsw i64 %4, 1
  %cmp4 = icmp slt i64 %inc10, %n
  br i1 %cmp4, label %for.body5, label %for.end11

for.end11:
  %6 = phi i64 [ 0, %for.end ], [ %add, %for.body5 ]
  %arrayidx12 = getelementptr inbounds i8, ptr %t, i64 32
  %7 = load ptr, ptr %arrayidx12, align 16
  %8 = load i32, ptr %7, align 4
  %conv13 = zext i32 %8 to i64
  %add14 = add nsw i64 %6, %conv13
  ret i64 %add14
}

; U *t[40]; for (L i = 0; i < n; i++) t[i] = b + i; return *t[4];
; CHECK-LABEL: @stores_addresses(
; CHECK: store <4 x ptr>
define i64 @stores_addresses(ptr %a, ptr %b, i64 %n, i64 %m) "target-features"="+avx2" {
entry:
  %t = alloca [40 x ptr], align 16
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %0, label %for.end

0:
  br label %for.body

for.body:
  %1 = phi i64 [ 0, %0 ], [ %inc, %for.body ]
  %add.ptr = getelementptr inbounds [4 x i8], ptr %b, i64 %1
  %arrayidx = getelementptr inbounds [8 x i8], ptr %t, i64 %1
  store ptr %add.ptr, ptr %arrayidx, align 8
  %inc = add nuw nsw i64 %1, 1
  %cmp.1 = icmp slt i64 %inc, %n
  br i1 %cmp.1, label %for.body, label %for.end

for.end:
  %arrayidx1 = getelementptr inbounds i8, ptr %t, i64 32
  %2 = load ptr, ptr %arrayidx1, align 16
  %3 = load i32, ptr %2, align 4
  %conv = zext i32 %3 to i64
  ret i64 %conv
}

define i32 @main() {
entry:
  call void @run(ptr @fills_and_counts)
  call void @run(ptr @stores_addresses)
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
