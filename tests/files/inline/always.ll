; What `alwaysinline` overrides, and what it cannot.
; pass: inline
declare void @use(ptr)
declare void @barrier() noduplicate
declare i32 @target(ptr)
declare ptr @llvm.returnaddress(i32)
declare i32 @__CxxFrameHandler3(...)

define weak i32 @weak() alwaysinline {
  ret i32 1
}

define i32 @reluctant() noinline {
  ret i32 2
}

define internal ptr @caller_address() alwaysinline {
  call void @barrier()
  %address = call ptr @llvm.returnaddress(i32 0)
  ret ptr %address
}

define internal i32 @forwards(ptr %p) alwaysinline {
  %is_null = icmp eq ptr %p, null
  br i1 %is_null, label %none, label %some
none:
  ret i32 0
some:
  %r = musttail call i32 @target(ptr %p)
  ret i32 %r
}

define internal void @uses(ptr %p) alwaysinline {
  call void @use(ptr %p)
  ret void
}

; CHECK-LABEL: @symbols(
; CHECK-NEXT: add i32 1, 2
; CHECK-NEXT: call i32 @weak()
define i32 @symbols() {
  %a = call i32 @weak()
  %b = call i32 @reluctant() alwaysinline
  %sum = add i32 %a, %b
  %c = call i32 @weak() noinline
  ret i32 %sum
}

; CHECK-LABEL: @frame(
; CHECK-NEXT: call void @barrier()
; CHECK-NEXT: call ptr @llvm.returnaddress(
define ptr @frame() {
  %address = call ptr @caller_address()
  ret ptr %address
}

; CHECK-LABEL: @plain_call(
; CHECK: = call i32 @target(
define i32 @plain_call(ptr %p) {
  %r = call i32 @forwards(ptr %p)
  ret i32 %r
}

; CHECK-LABEL: @guaranteed_call(
; CHECK: musttail call i32 @target(
; CHECK-NEXT: ret i32
define i32 @guaranteed_call(ptr %p) {
  %r = musttail call i32 @forwards(ptr %p)
  ret i32 %r
}

; CHECK-LABEL: @funclets(
; CHECK-NEXT: invoke void @use(ptr %p)
; CHECK: call void @use(ptr null) [ "funclet"(token %pad) ]
define void @funclets(ptr %p) personality ptr @__CxxFrameHandler3 {
  invoke void @uses(ptr %p) to label %done unwind label %cleanup
cleanup:
  %pad = cleanuppad within none []
  call void @uses(ptr null) [ "funclet"(token %pad) ]
  cleanupret from %pad unwind to caller
done:
  ret void
}
