; Recurses as deep as the number that it reads, with 64 bytes of stack at each level, beside a block on the heap.

target datalayout = "e-i64:64"

define i64 @descend(i64 %depth, ptr %above) {
entry:
  %own = alloca [8 x i64], align 16
  br label %for.cond

for.cond:
  %i.0 = phi i64 [ 0, %entry ], [ %inc, %for.body ]
  %cmp = icmp slt i64 %i.0, 8
  br i1 %cmp, label %for.body, label %for.end

for.body:
  %add = add nsw i64 %i.0, %depth
  %rem = srem i64 %add, 8
  %arrayidx = getelementptr inbounds i64, ptr %above, i64 %rem
  %0 = load i64, ptr %arrayidx, align 8
  %add1 = add nsw i64 %0, %i.0
  %arrayidx2 = getelementptr inbounds [8 x i64], ptr %own, i64 0, i64 %i.0
  store i64 %add1, ptr %arrayidx2, align 8
  %inc = add nsw i64 %i.0, 1
  br label %for.cond

for.end:
  %tobool = icmp ne i64 %depth, 0
  br i1 %tobool, label %cond.true, label %cond.false

cond.true:
  %sub = sub nsw i64 %depth, 1
  %arraydecay = getelementptr inbounds [8 x i64], ptr %own, i64 0, i64 0
  %call = call i64 @descend(i64 %sub, ptr %arraydecay)
  %rem3 = srem i64 %depth, 8
  %arrayidx4 = getelementptr inbounds [8 x i64], ptr %own, i64 0, i64 %rem3
  %1 = load i64, ptr %arrayidx4, align 8
  %xor = xor i64 %call, %1
  br label %cond.end

cond.false:
  %arrayidx5 = getelementptr inbounds [8 x i64], ptr %own, i64 0, i64 0
  %2 = load i64, ptr %arrayidx5, align 16
  br label %cond.end

cond.end:
  %cond = phi i64 [ %xor, %cond.true ], [ %2, %cond.false ]
  ret i64 %cond
}

define i32 @main() {
entry:
  %call = call ptr @malloc(i64 64)
  %arrayidx = getelementptr inbounds i64, ptr %call, i64 3
  store i64 7, ptr %arrayidx, align 8
  %call1 = call i64 @read()
  %call2 = call i64 @descend(i64 %call1, ptr %call)
  call void @write(i64 %call2)
  %arrayidx3 = getelementptr inbounds i64, ptr %call, i64 3
  %0 = load i64, ptr %arrayidx3, align 8
  call void @write(i64 %0)
  ret i32 0
}

declare ptr @malloc(i64 noundef)

declare void @write(i64 noundef)

declare i64 @read()
