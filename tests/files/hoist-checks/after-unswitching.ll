; A bound that is loaded under an invariant test is invariant once that test has left the loop. The check then leaves too.
; pass: -O2
target triple = "x86_64-unknown-linux-gnu"

declare void @fail(i64) cold noreturn

; CHECK-LABEL: @row(
; CHECK: %length = load
; CHECK: br i1 {{.*}} !prof
; CHECK: llvm.loop.isvectorized
define i32 @row(ptr %p, ptr %header, i64 %n, i1 %is_first) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %hash = phi i32 [ 1, %entry ], [ %new, %latch ]
  br i1 %is_first, label %first, label %check
first:
  %doubled = mul i32 %hash, %hash
  br label %latch
check:
  %length = load i64, ptr %header
  %fits = icmp ult i64 %i, %length
  br i1 %fits, label %later, label %failure
failure:
  call void @fail(i64 %i)
  unreachable
later:
  %at = getelementptr i32, ptr %p, i64 %i
  %x = load i32, ptr %at
  %product = mul i32 %hash, %x
  %mixed = xor i32 %product, %x
  br label %latch
latch:
  %new = phi i32 [ %doubled, %first ], [ %mixed, %later ]
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %new
}
