; Accesses are ordered by their dependences, and not by the text.
; pass: loop-vectorize
; unchanged: @distance_of_three @cycle
; expect: 11011940264790226627
; expect: 16283043867949783679
; expect: 7941961261366191624
; expect: 3742374138403324632
; expect: 8017443396912915174
; expect: 6600405957076588864
target triple = "x86_64-unknown-linux-gnu"

@table = global [100 x i32] zeroinitializer, align 16
@memory = internal global [900 x i32] zeroinitializer, align 16
@.str = private constant [5 x i8] c"%lu\0A\00", align 1

; for (L i = 0; i < n; i++) { a[i] += 7; b[i] += a[i + 1]; } return 0;
; CHECK-LABEL: @reads_ahead_after_a_store(
; CHECK: store <4 x i32>
define i64 @reads_ahead_after_a_store(ptr %a, ptr %b, i64 %n, i64 %m) {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %0, label %for.end

0:
  br label %for.body

for.body:
  %1 = phi i64 [ 0, %0 ], [ %add1, %for.body ]
  %arrayidx = getelementptr inbounds [4 x i8], ptr %a, i64 %1
  %2 = load i32, ptr %arrayidx, align 4
  %add = add i32 %2, 7
  store i32 %add, ptr %arrayidx, align 4
  %add1 = add nuw nsw i64 %1, 1
  %arrayidx2 = getelementptr inbounds [4 x i8], ptr %a, i64 %add1
  %3 = load i32, ptr %arrayidx2, align 4
  %arrayidx3 = getelementptr inbounds [4 x i8], ptr %b, i64 %1
  %4 = load i32, ptr %arrayidx3, align 4
  %add4 = add i32 %4, %3
  store i32 %add4, ptr %arrayidx3, align 4
  %cmp.1 = icmp slt i64 %add1, %n
  br i1 %cmp.1, label %for.body, label %for.end

for.end:
  ret i64 0
}

; for (L i = 0; i < n; i++) { b[i] = a[i] + 1; a[i + 1] = i; } return 0;
; CHECK-LABEL: @reads_the_last_store(
; CHECK: <i32 3, i32 4, i32 5, i32 6>
define i64 @reads_the_last_store(ptr %a, ptr %b, i64 %n, i64 %m) {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %0, label %for.end

0:
  br label %for.body

for.body:
  %1 = phi i64 [ 0, %0 ], [ %add2, %for.body ]
  %arrayidx = getelementptr inbounds [4 x i8], ptr %a, i64 %1
  %2 = load i32, ptr %arrayidx, align 4
  %add = add i32 %2, 1
  %arrayidx1 = getelementptr inbounds [4 x i8], ptr %b, i64 %1
  store i32 %add, ptr %arrayidx1, align 4
  %conv = trunc i64 %1 to i32
  %add2 = add nuw nsw i64 %1, 1
  %arrayidx3 = getelementptr inbounds [4 x i8], ptr %a, i64 %add2
  store i32 %conv, ptr %arrayidx3, align 4
  %cmp.1 = icmp slt i64 %add2, %n
  br i1 %cmp.1, label %for.body, label %for.end

for.end:
  ret i64 0
}

; for (L i = 0; i < n; i++) *a += b[i]; return 0;
; CHECK-LABEL: @sum_in_memory(
; CHECK: add <4 x i32>
define i64 @sum_in_memory(ptr %a, ptr %b, i64 %n, i64 %m) {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %0, label %for.end

0:
  %1 = load i32, ptr %a, align 4
  br label %for.body

for.body:
  %2 = phi i64 [ 0, %0 ], [ %inc, %for.body ]
  %3 = phi i32 [ %1, %0 ], [ %add, %for.body ]
  %arrayidx = getelementptr inbounds [4 x i8], ptr %b, i64 %2
  %4 = load i32, ptr %arrayidx, align 4
  %add = add i32 %3, %4
  store i32 %add, ptr %a, align 4
  %inc = add nuw nsw i64 %2, 1
  %cmp.1 = icmp slt i64 %inc, %n
  br i1 %cmp.1, label %for.body, label %for.end

for.end:
  ret i64 0
}

; for (L i = 0; i < n; i++) a[i + 4] = a[i] + 5; return 0;
; CHECK-LABEL: @distance_of_a_vector(
; CHECK: store <4 x i32>
define i64 @distance_of_a_vector(ptr %a, ptr %b, i64 %n, i64 %m) {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %0, label %for.end

0:
  br label %for.body

for.body:
  %1 = phi i64 [ 0, %0 ], [ %inc, %for.body ]
  %arrayidx = getelementptr inbounds [4 x i8], ptr %a, i64 %1
  %2 = load i32, ptr %arrayidx, align 4
  %add = add i32 %2, 5
  %add1 = add nuw nsw i64 %1, 4
  %arrayidx2 = getelementptr inbounds [4 x i8], ptr %a, i64 %add1
  store i32 %add, ptr %arrayidx2, align 4
  %inc = add nuw nsw i64 %1, 1
  %cmp.1 = icmp slt i64 %inc, %n
  br i1 %cmp.1, label %for.body, label %for.end

for.end:
  ret i64 0
}

; for (L i = 0; i < n; i++) a[i + 3] = a[i] * 5; return 0;
define i64 @distance_of_three(ptr %a, ptr %b, i64 %n, i64 %m) {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %0, label %for.end

0:
  br label %for.body

for.body:
  %1 = phi i64 [ 0, %0 ], [ %inc, %for.body ]
  %arrayidx = getelementptr inbounds [4 x i8], ptr %a, i64 %1
  %2 = load i32, ptr %arrayidx, align 4
  %mul = mul i32 %2, 5
  %add = add nuw nsw i64 %1, 3
  %arrayidx1 = getelementptr inbounds [4 x i8], ptr %a, i64 %add
  store i32 %mul, ptr %arrayidx1, align 4
  %inc = add nuw nsw i64 %1, 1
  %cmp.1 = icmp slt i64 %inc, %n
  br i1 %cmp.1, label %for.body, label %for.end

for.end:
  ret i64 0
}

; for (L i = 0; i < n; i++) a[i + 1] = a[i] ^ b[i]; return 0;
define i64 @cycle(ptr %a, ptr %b, i64 %n, i64 %m) {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %0, label %for.end

0:
  br label %for.body

for.body:
  %1 = phi i64 [ 0, %0 ], [ %add, %for.body ]
  %arrayidx = getelementptr inbounds [4 x i8], ptr %a, i64 %1
  %2 = load i32, ptr %arrayidx, align 4
  %arrayidx1 = getelementptr inbounds [4 x i8], ptr %b, i64 %1
  %3 = load i32, ptr %arrayidx1, align 4
  %xor = xor i32 %2, %3
  %add = add nuw nsw i64 %1, 1
  %arrayidx2 = getelementptr inbounds [4 x i8], ptr %a, i64 %add
  store i32 %xor, ptr %arrayidx2, align 4
  %cmp.1 = icmp slt i64 %add, %n
  br i1 %cmp.1, label %for.body, label %for.end

for.end:
  ret i64 0
}

define i32 @main() {
entry:
  call void @run(ptr @reads_ahead_after_a_store)
  call void @run(ptr @reads_the_last_store)
  call void @run(ptr @sum_in_memory)
  call void @run(ptr @distance_of_a_vector)
  call void @run(ptr @distance_of_three)
  call void @run(ptr @cycle)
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
