; Calls two functions in turn, each of which needs more than half of the stack.

target datalayout = "e-i64:64"

define i64 @first(i64 %at) {
entry:
  %buffer = alloca [8000 x i64], align 16
  %arrayidx = getelementptr inbounds [8000 x i64], ptr %buffer, i64 0, i64 %at
  store i64 1, ptr %arrayidx, align 8
  %add = add nsw i64 %at, 1
  %arrayidx1 = getelementptr inbounds [8000 x i64], ptr %buffer, i64 0, i64 %add
  store i64 2, ptr %arrayidx1, align 8
  %rem = srem i64 %at, 2
  %add2 = add nsw i64 %at, %rem
  %arrayidx3 = getelementptr inbounds [8000 x i64], ptr %buffer, i64 0, i64 %add2
  %0 = load i64, ptr %arrayidx3, align 8
  ret i64 %0
}

define i64 @second(i64 %at) {
entry:
  %buffer = alloca [8000 x i64], align 16
  %arrayidx = getelementptr inbounds [8000 x i64], ptr %buffer, i64 0, i64 %at
  store i64 3, ptr %arrayidx, align 8
  %add = add nsw i64 %at, 2
  %arrayidx1 = getelementptr inbounds [8000 x i64], ptr %buffer, i64 0, i64 %add
  store i64 4, ptr %arrayidx1, align 8
  %rem = srem i64 %at, 2
  %mul = mul nsw i64 %rem, 2
  %add2 = add nsw i64 %at, %mul
  %arrayidx3 = getelementptr inbounds [8000 x i64], ptr %buffer, i64 0, i64 %add2
  %0 = load i64, ptr %arrayidx3, align 8
  ret i64 %0
}

define i32 @main() {
entry:
  %call = call i64 @read()
  %call1 = call i64 @first(i64 %call)
  call void @write(i64 %call1)
  %call2 = call i64 @second(i64 %call)
  call void @write(i64 %call2)
  ret i32 0
}

declare i64 @read()

declare void @write(i64 noundef)
