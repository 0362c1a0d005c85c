; pass:
; print: loops
; CHECK-LABEL: @nest
; CHECK-NEXT: loop %outer: depth 1, blocks %outer %inner %latch, preheader %entry, latches %latch, exits %out
; CHECK-NEXT: loop %inner: depth 2, blocks %inner, preheader %outer, latches %inner, exits %latch
define void @nest(i1 %c) {
entry:
  br label %outer
outer:
  br label %inner
inner:
  br i1 %c, label %inner, label %latch
latch:
  br i1 %c, label %outer, label %out
out:
  ret void
}

; CHECK-LABEL: @two_entries
; CHECK-NEXT: some cycle has several entries
define void @two_entries(i1 %c) {
entry:
  br i1 %c, label %a, label %b
a:
  br i1 %c, label %out, label %b
b:
  br label %a
out:
  ret void
}
