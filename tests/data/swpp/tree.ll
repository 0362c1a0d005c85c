; Builds a complete tree of the depth that it reads, twice, and prints the sum of the nodes as it frees them.

target datalayout = "e-i64:64"

%struct.node = type { ptr, ptr, i64 }

@serial = external global i64, align 8

define ptr @grow(i64 %depth) {
entry:
  %tobool = icmp ne i64 %depth, 0
  br i1 %tobool, label %if.end, label %return

if.end:
  %call = call ptr @malloc(i64 24)
  %0 = load i64, ptr @serial, align 8
  %inc = add nsw i64 %0, 1
  store i64 %inc, ptr @serial, align 8
  %value = getelementptr inbounds nuw %struct.node, ptr %call, i32 0, i32 2
  %1 = load i64, ptr %value, align 8
  %add = add nsw i64 %1, %inc
  store i64 %add, ptr %value, align 8
  %sub = sub nsw i64 %depth, 1
  %call1 = call ptr @grow(i64 %sub)
  %left = getelementptr inbounds nuw %struct.node, ptr %call, i32 0, i32 0
  store ptr %call1, ptr %left, align 8
  %sub2 = sub nsw i64 %depth, 1
  %call3 = call ptr @grow(i64 %sub2)
  %right = getelementptr inbounds nuw %struct.node, ptr %call, i32 0, i32 1
  store ptr %call3, ptr %right, align 8
  br label %return

return:
  %retval.0 = phi ptr [ %call, %if.end ], [ null, %entry ]
  ret ptr %retval.0
}

declare ptr @malloc(i64 noundef)

define i64 @fell(ptr %n) {
entry:
  %tobool = icmp ne ptr %n, null
  br i1 %tobool, label %if.end, label %return

if.end:
  %value = getelementptr inbounds nuw %struct.node, ptr %n, i32 0, i32 2
  %0 = load i64, ptr %value, align 8
  %left = getelementptr inbounds nuw %struct.node, ptr %n, i32 0, i32 0
  %1 = load ptr, ptr %left, align 8
  %call = call i64 @fell(ptr %1)
  %add = add nsw i64 %0, %call
  %right = getelementptr inbounds nuw %struct.node, ptr %n, i32 0, i32 1
  %2 = load ptr, ptr %right, align 8
  %call1 = call i64 @fell(ptr %2)
  %add2 = add nsw i64 %add, %call1
  call void @free(ptr %n)
  br label %return

return:
  %retval.0 = phi i64 [ %add2, %if.end ], [ 0, %entry ]
  ret i64 %retval.0
}

declare void @free(ptr noundef)

define i32 @main() {
entry:
  %call = call i64 @read()
  %call1 = call ptr @grow(i64 %call)
  %call2 = call i64 @fell(ptr %call1)
  call void @write(i64 %call2)
  %call3 = call ptr @grow(i64 %call)
  %call4 = call i64 @fell(ptr %call3)
  call void @write(i64 %call4)
  ret i32 0
}

declare i64 @read()

declare void @write(i64 noundef)
