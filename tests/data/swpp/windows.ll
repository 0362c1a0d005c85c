; Reads `count`, `width` and the numbers, and prints the greatest sum of `width` neighbours.
; Every loop header loads a global below its phis, and the last loop also writes that global.

target datalayout = "e-i64:64"

@width = external global i64, align 8
@count = external global i64, align 8
@numbers = external global ptr, align 8

define i64 @best_window() {
entry:
  br label %for.cond

for.cond:
  %best.0 = phi i64 [ 0, %entry ], [ %spec.select, %for.end ]
  %i.0 = phi i64 [ 0, %entry ], [ %inc8, %for.end ]
  %0 = load i64, ptr @width, align 8
  %add = add nsw i64 %i.0, %0
  %1 = load i64, ptr @count, align 8
  %cmp = icmp sle i64 %add, %1
  br i1 %cmp, label %for.cond1, label %for.end9

for.cond1:
  %sum.0 = phi i64 [ %add5, %for.body3 ], [ 0, %for.cond ]
  %j.0 = phi i64 [ %inc, %for.body3 ], [ 0, %for.cond ]
  %2 = load i64, ptr @width, align 8
  %cmp2 = icmp slt i64 %j.0, %2
  br i1 %cmp2, label %for.body3, label %for.end

for.body3:
  %3 = load ptr, ptr @numbers, align 8
  %add4 = add nsw i64 %i.0, %j.0
  %arrayidx = getelementptr inbounds i64, ptr %3, i64 %add4
  %4 = load i64, ptr %arrayidx, align 8
  %add5 = add nsw i64 %sum.0, %4
  %inc = add nsw i64 %j.0, 1
  br label %for.cond1

for.end:
  %cmp6 = icmp sgt i64 %sum.0, %best.0
  %spec.select = select i1 %cmp6, i64 %sum.0, i64 %best.0
  %inc8 = add nsw i64 %i.0, 1
  br label %for.cond

for.end9:
  ret i64 %best.0
}

define i32 @main() {
entry:
  %call = call i64 @read()
  store i64 %call, ptr @count, align 8
  %call1 = call i64 @read()
  store i64 %call1, ptr @width, align 8
  %0 = load i64, ptr @count, align 8
  %mul = mul nsw i64 8, %0
  %add = add nsw i64 %mul, 8
  %call2 = call ptr @malloc(i64 %add)
  store ptr %call2, ptr @numbers, align 8
  br label %for.cond

for.cond:
  %i.0 = phi i64 [ 0, %entry ], [ %inc, %for.body ]
  %1 = load i64, ptr @count, align 8
  %cmp = icmp slt i64 %i.0, %1
  br i1 %cmp, label %for.body, label %for.end

for.body:
  %call3 = call i64 @read()
  %2 = load ptr, ptr @numbers, align 8
  %arrayidx = getelementptr inbounds i64, ptr %2, i64 %i.0
  store i64 %call3, ptr %arrayidx, align 8
  %inc = add nsw i64 %i.0, 1
  br label %for.cond

for.end:
  %call4 = call i64 @best_window()
  call void @write(i64 %call4)
  br label %while.cond

while.cond:
  %steps.0 = phi i64 [ 0, %for.end ], [ %inc6, %while.body ]
  %3 = load i64, ptr @count, align 8
  %cmp5 = icmp slt i64 %steps.0, %3
  br i1 %cmp5, label %while.body, label %while.end

while.body:
  %inc6 = add nsw i64 %steps.0, 1
  %4 = load i64, ptr @count, align 8
  %dec = add nsw i64 %4, -1
  store i64 %dec, ptr @count, align 8
  br label %while.cond

while.end:
  call void @write(i64 %steps.0)
  ret i32 0
}

declare i64 @read()

declare ptr @malloc(i64 noundef)

declare void @write(i64 noundef)
