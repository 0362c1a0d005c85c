; The copy in %shared has another way in, so it stays. It shows that the value is needed, and that no more than its own
; alignment may be promised.
; pass: gvn-hoist

define void @f(i1 %c, i32 %x, ptr %p) {
  switch i32 %x, label %fork [ i32 7, label %shared i32 8, label %out ]
out:
  ret void
fork:
  switch i32 %x, label %shared [ i32 0, label %a i32 1, label %b ]
a:
  %va = load i32, ptr %p, align 4
  ret void
b:
  %vb = load i32, ptr %p, align 4
  ret void
shared:
  %v = load i32, ptr %p, align 1
  ret void
}
; CHECK: fork:
; CHECK-NEXT: load i32, ptr %p, align 1
; CHECK-NOT: load
; CHECK: shared:
; CHECK-NEXT: load
