; Aligned addresses are counted in elements.
; pass: swpp-addresses
; target: swpp

target datalayout = "e-i64:64"

; CHECK-LABEL: @counter
; CHECK: udiv i64 {{.*}}, 4
; CHECK: loop:
; CHECK: mul i64 {{.*}}, 4
; CHECK-NEXT: inttoptr
; CHECK-NEXT: store
define void @counter(ptr %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr i32, ptr %p, i64 %i
  store i32 0, ptr %at
  %next = add i64 %i, 1
  %c = icmp uge i64 %next, %n
  br i1 %c, label %done, label %loop
done:
  ret void
}

; CHECK-LABEL: @neighbour
; CHECK: udiv i64 {{.*}}, 8
define i64 @neighbour(ptr %p) {
  %at = getelementptr i8, ptr %p, i64 8
  %v = load i64, ptr %at
  ret i64 %v
}

; CHECK-LABEL: @never_accessed
; CHECK-NOT: udiv
; CHECK: ret
define ptr @never_accessed(ptr %p) {
  %at = getelementptr i8, ptr %p, i64 8
  ret ptr %at
}
