; Once a coroutine has suspended, its frame may be gone or in use on another thread.
; A store to one of its slots must not move to the way out that suspension takes.
; pass: licm
; CHECK: store i32 %new, ptr %bin
; CHECK-NEXT: @llvm.coro.suspend
; CHECK-NOT: store i32
target triple = "x86_64-unknown-linux-gnu"
declare ptr @malloc(i64)
declare void @free(ptr)
declare void @report(i32)
define ptr @count(i64 %k, i64 %j, i32 %n) presplitcoroutine {
entry:
  %bins = alloca [16 x i32], align 4
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  call void @llvm.memset.p0.i64(ptr %bins, i8 0, i64 64, i1 false)
  %bin = getelementptr inbounds i32, ptr %bins, i64 %k
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %resume ]
  %old = load i32, ptr %bin, align 4
  %new = add i32 %old, %i
  store i32 %new, ptr %bin, align 4
  %how = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %how, label %suspended [ i8 0, label %resume
                                     i8 1, label %destroy ]
resume:
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %finish
finish:
  %asked = getelementptr inbounds i32, ptr %bins, i64 %j
  %total = load i32, ptr %asked, align 4
  call void @report(i32 %total)
  br label %destroy
destroy:
  %frame = call ptr @llvm.coro.free(token %id, ptr %handle)
  call void @free(ptr %frame)
  br label %suspended
suspended:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret ptr %handle
}
