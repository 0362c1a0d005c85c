; Two aligned cells are the same or apart, so a store of a cell's own value to the other leaves it as it was.
; pass: dse
; unchanged: @may_overlap
; CHECK-LABEL: define void @echo
; CHECK: store i64 %v, ptr %to
; CHECK-NEXT: ret
define void @echo(ptr %to, ptr %from) {
  %v = load i64, ptr %from, align 8
  store i64 %v, ptr %to, align 8
  store i64 %v, ptr %from, align 8
  ret void
}

define void @may_overlap(ptr %to, ptr %from) {
  %v = load i64, ptr %from, align 8
  store i64 %v, ptr %to, align 4
  store i64 %v, ptr %from, align 8
  ret void
}
