; A coroutine returns at each suspension, and `noalias` holds only until then.
; pass: -O2
; CHECK: load i32, ptr %cell
; CHECK: @llvm.coro.suspend
; CHECK: store i32 0, ptr %other
; CHECK-NEXT: load i32, ptr %cell
declare i8 @llvm.coro.suspend(token, i1) nounwind
declare void @report(i32, i32)

define void @watch(ptr noalias readonly %cell, ptr %other) presplitcoroutine {
  %before = load i32, ptr %cell
  %way = call i8 @llvm.coro.suspend(token none, i1 false)
  store i32 0, ptr %other
  %after = load i32, ptr %cell
  call void @report(i32 %before, i32 %after)
  ret void
}
