; llvm.coro.resume may unwind, so inlined at an invoke it becomes one.
; pass: -O2
; CHECK: invoke void @llvm.coro.resume(ptr %handle)
declare void @llvm.coro.resume(ptr)
declare i32 @__gxx_personality_v0(...)

define internal void @resume(ptr %handle) {
  call void @llvm.coro.resume(ptr %handle)
  ret void
}

define i32 @guarded(ptr %handle) personality ptr @__gxx_personality_v0 {
  invoke void @resume(ptr %handle) to label %done unwind label %caught
done:
  ret i32 0
caught:
  %thrown = landingpad { ptr, i32 } catch ptr null
  ret i32 1
}
