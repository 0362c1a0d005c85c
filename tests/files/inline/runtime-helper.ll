; pass: inline
; CHECK-LABEL: @query(
; CHECK-NOT: call
; CHECK: ret
; clang and rustc put "target-cpu" on every function, and the builder on none. A helper that needs nothing
; beyond the triple's base processor can be inlined into a function that names no processor.
target triple = "x86_64-unknown-linux-gnu"

define internal i64 @helper(i64 %x) "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" {
  %y = add i64 %x, 1
  ret i64 %y
}

define i64 @query(i64 %x) {
  %r = call i64 @helper(i64 %x)
  ret i64 %r
}

define i64 @modern(i64 %x) "target-cpu"="x86-64-v3" {
  ret i64 %x
}

; CHECK-LABEL: @too_new(
; CHECK-NEXT: call i64 @modern(
define i64 @too_new(i64 %x) {
  %r = call i64 @modern(i64 %x)
  ret i64 %r
}
