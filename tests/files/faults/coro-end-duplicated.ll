; An unsplit coroutine may have only one llvm.coro.end that falls through, and one llvm.coro.begin.
; Jump threading must not copy them, though they are not yet marked noduplicate.
; pass: -O2
; CHECK: call void @llvm.coro.end
; CHECK-NOT: call void @llvm.coro.end
target triple = "x86_64-unknown-linux-gnu"

@finished = private constant [9 x i8] c"finished\00"
@suspended = private constant [10 x i8] c"suspended\00"
@no = global i1 false

declare i32 @puts(ptr)
declare i32 @putchar(i32)
declare ptr @malloc(i64)
declare void @free(ptr)

define ptr @job(i1 %waits) presplitcoroutine {
entry:
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %frame = call ptr @llvm.coro.begin(token %id, ptr %memory)
  br i1 %waits, label %wait, label %cleanup

wait:
  %way = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %way, label %end [ i8 0, label %cleanup
                               i8 1, label %cleanup ]

cleanup:
  %used = call ptr @llvm.coro.free(token %id, ptr %frame)
  call void @free(ptr %used)
  br label %end

end:
  %is_done = phi i1 [ false, %wait ], [ true, %cleanup ]
  call void @llvm.coro.end(ptr %frame, i1 false, token none)
  br i1 %is_done, label %done, label %pending

done:
  call i32 @puts(ptr @finished)
  ret ptr null

pending:
  call i32 @putchar(i32 63)
  ret ptr %frame
}

define i32 @main() {
  %waits = load volatile i1, ptr @no
  call ptr @job(i1 %waits)
  ret i32 0
}

declare token @llvm.coro.id(i32, ptr readnone, ptr readonly captures(none), ptr) nounwind
declare i64 @llvm.coro.size.i64() nounwind memory(none)
declare ptr @llvm.coro.begin(token, ptr writeonly) nounwind
declare i8 @llvm.coro.suspend(token, i1) nounwind
declare ptr @llvm.coro.free(token, ptr readonly captures(none)) nounwind memory(argmem: read)
declare void @llvm.coro.end(ptr, i1, token) nounwind
