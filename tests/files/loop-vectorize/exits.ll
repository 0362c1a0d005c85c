; Exits that are counted, guarded or tested in the lanes, and what is assumed to count them.
; pass: loop-vectorize
; unchanged: @search_may_fault @search_past_the_end
; expect: 13424112653678809133
; expect: 13865672783285549559
; expect: 2854402868852651634
; expect: 15131765884775102330
; expect: 2854402868852651634
; expect: 4866702306544079749
; expect: 9514775585417159365
; expect: 17173716356292234269
target triple = "x86_64-unknown-linux-gnu"

@table = global [100 x i32] zeroinitializer, align 16
@memory = internal global [900 x i32] zeroinitializer, align 16
@.str = private constant [5 x i8] c"%lu\0A\00", align 1

; U s = 0; for (L i = 0; i < n; i++) { if ((unsigned long)i >= m * 3) return -1L - s; s ^= a[i]; } return s;
; CHECK-LABEL: @counted_check(
; CHECK: @llvm.umin.i64
; CHECK: xor <4 x i32>
define i64 @counted_check(ptr %a, ptr %b, i64 %n, i64 %m) {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %0, label %for.end

0:
  %mul = mul nsw i64 %m, 3
  br label %for.body

for.body:
  %1 = phi i32 [ 0, %0 ], [ %xor, %if.end ]
  %2 = phi i64 [ 0, %0 ], [ %inc, %if.end ]
  %cmp1 = icmp uge i64 %2, %mul
  br i1 %cmp1, label %if.then, label %if.end

if.then:
  %conv = zext i32 %1 to i64
  %sub = xor i64 %conv, -1
  br label %return

if.end:
  %arrayidx = getelementptr inbounds [4 x i8], ptr %a, i64 %2
  %3 = load i32, ptr %arrayidx, align 4
  %xor = xor i32 %1, %3
  %inc = add nuw nsw i64 %2, 1
  %cmp.1 = icmp slt i64 %inc, %n
  br i1 %cmp.1, label %for.body, label %for.end

for.end:
  %4 = phi i32 [ 0, %entry ], [ %xor, %if.end ]
  %conv2 = zext i32 %4 to i64
  br label %return

return:
  %5 = phi i64 [ %sub, %if.then ], [ %conv2, %for.end ]
  ret i64 %5
}

; U s = 0; for (L i = 0; i < n; i++) { if ((unsigned long)i * m >= 200) return -1L - s; s ^= a[i]; } return s;
; CHECK-LABEL: @guarded_check(
; CHECK: xor <4 x i32>
define i64 @guarded_check(ptr %a, ptr %b, i64 %n, i64 %m) {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %0, label %for.end

0:
  br label %for.body

for.body:
  %1 = phi i32 [ 0, %0 ], [ %xor, %if.end ]
  %2 = phi i64 [ 0, %0 ], [ %inc, %if.end ]
  %mul = mul i64 %2, %m
  %cmp1 = icmp ugt i64 %mul, 199
  br i1 %cmp1, label %if.then, label %if.end

if.then:
  %conv = zext i32 %1 to i64
  %sub = xor i64 %conv, -1
  br label %return

if.end:
  %arrayidx = getelementptr inbounds [4 x i8], ptr %a, i64 %2
  %3 = load i32, ptr %arrayidx, align 4
  %xor = xor i32 %1, %3
  %inc = add nuw nsw i64 %2, 1
  %cmp.1 = icmp slt i64 %inc, %n
  br i1 %cmp.1, label %for.body, label %for.end

for.end:
  %4 = phi i32 [ 0, %entry ], [ %xor, %if.end ]
  %conv2 = zext i32 %4 to i64
  br label %return

return:
  %5 = phi i64 [ %sub, %if.then ], [ %conv2, %for.end ]
  ret i64 %5
}

; for (L i = 0; i < 100; i++) { if (table[i] == (U)m) return i; } return -1;
; CHECK-LABEL: @search_in_bounds(
; CHECK: bitcast <4 x i1>
define i64 @search_in_bounds(ptr %a, ptr %b, i64 %n, i64 %m) {
entry:
  %conv = trunc i64 %m to i32
  br label %for.body

for.body:
  %0 = phi i64 [ 0, %entry ], [ %inc, %if.end ]
  %arrayidx = getelementptr inbounds [4 x i8], ptr @table, i64 %0
  %1 = load i32, ptr %arrayidx, align 4
  %cmp1 = icmp eq i32 %1, %conv
  br i1 %cmp1, label %return, label %if.end

if.end:
  %inc = add nuw nsw i64 %0, 1
  %cmp = icmp slt i64 %inc, 100
  br i1 %cmp, label %for.body, label %return

return:
  %2 = phi i64 [ %0, %for.body ], [ -1, %if.end ]
  ret i64 %2
}

; for (L i = 0; i < n; i++) { if (a[i] == (U)m) return i; } return -1;
define i64 @search_may_fault(ptr %a, ptr %b, i64 %n, i64 %m) {
entry:
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %0, label %return

0:
  %conv = trunc i64 %m to i32
  br label %for.body

for.body:
  %1 = phi i64 [ 0, %0 ], [ %inc, %if.end ]
  %arrayidx = getelementptr inbounds [4 x i8], ptr %a, i64 %1
  %2 = load i32, ptr %arrayidx, align 4
  %cmp1 = icmp eq i32 %2, %conv
  br i1 %cmp1, label %return, label %if.end

if.end:
  %inc = add nuw nsw i64 %1, 1
  %cmp.1 = icmp slt i64 %inc, %n
  br i1 %cmp.1, label %for.body, label %return

return:
  %3 = phi i64 [ -1, %entry ], [ %1, %for.body ], [ -1, %if.end ]
  ret i64 %3
}

; table[99] = m; for (L i = 0; i < 101; i++) { if (table[i] == (U)m) return i; } return -1;
define i64 @search_past_the_end(ptr %a, ptr %b, i64 %n, i64 %m) {
entry:
  %conv = trunc i64 %m to i32
  store i32 %conv, ptr getelementptr inbounds (i8, ptr @table, i64 396), align 4
  br label %for.body

for.body:
  %0 = phi i64 [ 0, %entry ], [ %inc, %if.end ]
  %arrayidx = getelementptr inbounds [4 x i8], ptr @table, i64 %0
  %1 = load i32, ptr %arrayidx, align 4
  %cmp3 = icmp eq i32 %1, %conv
  br i1 %cmp3, label %return, label %if.end

if.end:
  %inc = add nuw nsw i64 %0, 1
  %cmp = icmp slt i64 %inc, 101
  br i1 %cmp, label %for.body, label %return

return:
  %2 = phi i64 [ %0, %for.body ], [ -1, %if.end ]
  ret i64 %2
}

; *b = n; for (int i = 0; i < (int)*b; i++) a[i] &= 30; return 0;
; CHECK-LABEL: @bound_in_memory(
; CHECK: store <4 x i32>
define i64 @bound_in_memory(ptr %a, ptr %b, i64 %n, i64 %m) {
entry:
  %conv = trunc i64 %n to i32
  store i32 %conv, ptr %b, align 4
  %cmp = icmp sgt i32 %conv, 0
  br i1 %cmp, label %0, label %for.end

0:
  br label %for.body

for.body:
  %1 = phi i64 [ 0, %0 ], [ %3, %for.body ]
  %arrayidx = getelementptr inbounds [4 x i8], ptr %a, i64 %1
  %2 = load i32, ptr %arrayidx, align 4
  %and = and i32 %2, 30
  store i32 %and, ptr %arrayidx, align 4
  %3 = add nuw nsw i64 %1, 1
  %4 = trunc nsw i64 %3 to i32
  %5 = load i32, ptr %b, align 4
  %cmp.1 = icmp slt i32 %4, %5
  br i1 %cmp.1, label %for.body, label %for.end

for.end:
  ret i64 0
}

; L s = m % 4; for (L i = 0; i < n; i++) a[i * s] += 3; return 0;
; CHECK-LABEL: @stride_may_be_one(
; CHECK: icmp eq i64 %{{.*}}, 1
; CHECK: store <4 x i32>
define i64 @stride_may_be_one(ptr %a, ptr %b, i64 %n, i64 %m) {
entry:
  %rem = srem i64 %m, 4
  %cmp = icmp sgt i64 %n, 0
  br i1 %cmp, label %0, label %for.end

0:
  br label %for.body

for.body:
  %1 = phi i64 [ 0, %0 ], [ %inc, %for.body ]
  %mul = mul nsw i64 %1, %rem
  %arrayidx = getelementptr inbounds [4 x i8], ptr %a, i64 %mul
  %2 = load i32, ptr %arrayidx, align 4
  %add = add i32 %2, 3
  store i32 %add, ptr %arrayidx, align 4
  %inc = add nuw nsw i64 %1, 1
  %cmp.1 = icmp slt i64 %inc, %n
  br i1 %cmp.1, label %for.body, label %for.end

for.end:
  ret i64 0
}

; U *h = a + n; while (a < --h) { U t = *a; *a++ = *h; *h = t; } return 0;
; CHECK-LABEL: @pointers_meet(
; CHECK: store <4 x i32>
define i64 @pointers_meet(ptr %a, ptr %b, i64 %n, i64 %m) {
entry:
  %add.ptr = getelementptr inbounds [4 x i8], ptr %a, i64 %n
  %incdec.ptr = getelementptr inbounds i8, ptr %add.ptr, i64 -4
  %cmp = icmp ult ptr %a, %incdec.ptr
  br i1 %cmp, label %0, label %while.end

0:
  br label %while.body

while.body:
  %1 = phi ptr [ %a, %0 ], [ %incdec.ptr1, %while.body ]
  %incdec.ptr.1 = phi ptr [ %incdec.ptr, %0 ], [ %incdec.ptr.2, %while.body ]
  %2 = load i32, ptr %1, align 4
  %3 = load i32, ptr %incdec.ptr.1, align 4
  %incdec.ptr1 = getelementptr inbounds nuw i8, ptr %1, i64 4
  store i32 %3, ptr %1, align 4
  store i32 %2, ptr %incdec.ptr.1, align 4
  %incdec.ptr.2 = getelementptr inbounds i8, ptr %incdec.ptr.1, i64 -4
  %cmp.1 = icmp ult ptr %incdec.ptr1, %incdec.ptr.2
  br i1 %cmp.1, label %while.body, label %while.end

while.end:
  ret i64 0
}

define i32 @main() {
entry:
  call void @run(ptr @counted_check)
  call void @run(ptr @guarded_check)
  call void @run(ptr @search_in_bounds)
  call void @run(ptr @search_may_fault)
  call void @run(ptr @search_past_the_end)
  call void @run(ptr @bound_in_memory)
  call void @run(ptr @stride_may_be_one)
  call void @run(ptr @pointers_meet)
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
