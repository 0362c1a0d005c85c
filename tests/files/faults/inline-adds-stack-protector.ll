; pass: -O2
; CHECK-NOT: ssp
; CHECK: call void @fill_random
; CHECK-NOT: ssp
; A caller with no stack protector must not gain one from an inlined callee: it may be the very
; function that sets the guard value, and would then fail its own check.
target triple = "x86_64-unknown-linux-gnu"

@__stack_chk_guard = external global i64

declare void @fill_random(ptr)

define internal i64 @random_word() nounwind sspstrong {
  %buffer = alloca [8 x i8], align 8
  call void @fill_random(ptr %buffer)
  %word = load i64, ptr %buffer
  ret i64 %word
}

define void @set_guard() nounwind {
  %word = call i64 @random_word()
  store i64 %word, ptr @__stack_chk_guard
  ret void
}
