; An intrinsic that may become a call needs the token of the funclet that it is inlined into.
; pass: inline
; CHECK: define void @handles
; CHECK: call void @llvm.objc.release(ptr %object) [ "funclet"(token %pad) ]
declare void @work()
declare void @llvm.objc.release(ptr) nounwind
declare i32 @__CxxFrameHandler3(...)

define internal void @release(ptr %object) alwaysinline {
  call void @llvm.objc.release(ptr %object)
  ret void
}

define void @handles(ptr %object) personality ptr @__CxxFrameHandler3 {
entry:
  invoke void @work() to label %done unwind label %cleanup
cleanup:
  %pad = cleanuppad within none []
  call void @release(ptr %object) [ "funclet"(token %pad) ]
  cleanupret from %pad unwind to caller
done:
  ret void
}
