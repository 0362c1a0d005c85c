; With no operating system, an object may lie in the first page.
; pass:
; print: alias
target triple = "aarch64-unknown-none"

; CHECK-LABEL: @vector_table
; CHECK-NEXT: 0: store %entry
; CHECK-NEXT: 1: store %q, may 0
define void @vector_table(ptr %q, i1 %is_fixed) {
  %slot = alloca i32
  %entry = select i1 %is_fixed, ptr inttoptr (i64 8 to ptr), ptr %slot
  store i32 0, ptr %entry
  store i32 0, ptr %q
  ret void
}
