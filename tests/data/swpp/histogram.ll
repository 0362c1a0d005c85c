; Reads `n` and `n` numbers, and prints how many leave each remainder by 8. It relies on `malloc` giving zeros.

target datalayout = "e-i64:64"

define i32 @main() {
entry:
  %call = call i64 @read()
  %mul = mul nsw i64 8, %call
  %add = add nsw i64 %mul, 8
  %call1 = call ptr @malloc(i64 %add)
  %call2 = call ptr @malloc(i64 32)
  br label %for.cond

for.cond:
  %i.0 = phi i64 [ 0, %entry ], [ %inc, %for.body ]
  %cmp = icmp slt i64 %i.0, %call
  br i1 %cmp, label %for.body, label %for.cond5

for.body:
  %call3 = call i64 @read()
  %conv = trunc i64 %call3 to i32
  %arrayidx = getelementptr inbounds i32, ptr %call1, i64 %i.0
  store i32 %conv, ptr %arrayidx, align 4
  %inc = add nsw i64 %i.0, 1
  br label %for.cond

for.cond5:
  %i4.0 = phi i64 [ %inc13, %for.body8 ], [ 0, %for.cond ]
  %cmp6 = icmp slt i64 %i4.0, %call
  br i1 %cmp6, label %for.body8, label %for.cond16

for.body8:
  %arrayidx9 = getelementptr inbounds i32, ptr %call1, i64 %i4.0
  %0 = load i32, ptr %arrayidx9, align 4
  %and = and i32 %0, 7
  %idxprom = sext i32 %and to i64
  %arrayidx10 = getelementptr inbounds i32, ptr %call2, i64 %idxprom
  %1 = load i32, ptr %arrayidx10, align 4
  %inc11 = add nsw i32 %1, 1
  store i32 %inc11, ptr %arrayidx10, align 4
  %inc13 = add nsw i64 %i4.0, 1
  br label %for.cond5

for.cond16:
  %i15.0 = phi i64 [ %inc23, %for.body19 ], [ 0, %for.cond5 ]
  %cmp17 = icmp slt i64 %i15.0, 8
  br i1 %cmp17, label %for.body19, label %for.end24

for.body19:
  %arrayidx20 = getelementptr inbounds i32, ptr %call2, i64 %i15.0
  %2 = load i32, ptr %arrayidx20, align 4
  %conv21 = sext i32 %2 to i64
  call void @write(i64 %conv21)
  %inc23 = add nsw i64 %i15.0, 1
  br label %for.cond16

for.end24:
  call void @free(ptr %call1)
  call void @free(ptr %call2)
  ret i32 0
}

declare i64 @read()

declare ptr @malloc(i64 noundef)

declare void @write(i64 noundef)

declare void @free(ptr noundef)
