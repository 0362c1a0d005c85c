; A coroutine may go on in another thread, so a call that touches no memory stays in a loop that suspends.
; pass: licm
; unchanged: @suspends
; CHECK: define void @ordinary
; CHECK: call i64 @pthread_self
; CHECK: loop:
declare i8 @llvm.coro.suspend(token, i1) nounwind
declare i64 @pthread_self() nounwind willreturn memory(none)
declare i1 @report(i64)

define void @suspends() presplitcoroutine {
entry:
  br label %loop
loop:
  %thread = call i64 @pthread_self()
  %more = call i1 @report(i64 %thread)
  %way = call i8 @llvm.coro.suspend(token none, i1 false)
  br i1 %more, label %loop, label %done
done:
  ret void
}

define void @ordinary() {
entry:
  br label %loop
loop:
  %thread = call i64 @pthread_self()
  %more = call i1 @report(i64 %thread)
  br i1 %more, label %loop, label %done
done:
  ret void
}
