; Nodes that are made, read and freed in one function need no allocation.
; pass: -O2
; CHECK-NOT: call
; CHECK: add {{.*}}i32 %x, 1
; CHECK-NOT: call
target triple = "x86_64-unknown-linux-gnu"

declare ptr @_Znwm(i64) nobuiltin
declare void @_ZdlPvm(ptr, i64) nobuiltin nounwind

define i32 @second(i32 %x) {
  %outer = call noalias nonnull ptr @_Znwm(i64 16) builtin
  store i32 1, ptr %outer
  %link = getelementptr inbounds i8, ptr %outer, i64 8
  %inner = call noalias nonnull ptr @_Znwm(i64 16) builtin
  store i32 %x, ptr %inner
  store ptr %inner, ptr %link
  %next = load ptr, ptr %link
  %a = load i32, ptr %next
  %b = load i32, ptr %outer
  %sum = add i32 %a, %b
  call void @_ZdlPvm(ptr %next, i64 16) builtin
  call void @_ZdlPvm(ptr %outer, i64 16) builtin
  ret i32 %sum
}
