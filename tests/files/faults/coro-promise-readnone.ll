; llvm.coro.promise gives an address within its argument's object, though that is marked captures(none).
; pass: infer-attrs
; CHECK: define i32 @peek(ptr readonly %frame)
; CHECK: define void @poke(ptr writeonly %frame,
declare ptr @llvm.coro.promise(ptr captures(none), i32, i1) nounwind memory(none)

define i32 @peek(ptr %frame) {
  %promise = call ptr @llvm.coro.promise(ptr %frame, i32 4, i1 false)
  %value = load i32, ptr %promise
  ret i32 %value
}

define void @poke(ptr %frame, i32 %value) {
  %promise = call ptr @llvm.coro.promise(ptr %frame, i32 4, i1 false)
  store i32 %value, ptr %promise
  ret void
}
