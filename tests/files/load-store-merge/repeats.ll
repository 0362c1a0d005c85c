; pass: load-store-merge
; target: x86-64
; unchanged: @written_between @read_between

; CHECK-LABEL: @loaded_twice(
; CHECK-NEXT: %a = load
; CHECK-NEXT: sub i32 %a, %a
define i32 @loaded_twice(ptr %p) {
  %a = load i32, ptr %p, !range !{i32 0, i32 9}
  %b = load i32, ptr %p
  %difference = sub i32 %a, %b
  ret i32 %difference
}

; CHECK-LABEL: @stored_thrice(
; CHECK-NEXT: store i32 %z
; CHECK-NEXT: ret
define void @stored_thrice(ptr %p, i32 %x, i32 %y, i32 %z) {
  store i32 %x, ptr %p
  store i32 %y, ptr %p
  store i32 %z, ptr %p
  ret void
}

define i32 @written_between(ptr %p, ptr %q) {
  %a = load i32, ptr %p
  store i32 0, ptr %q
  %b = load i32, ptr %p
  %difference = sub i32 %a, %b
  ret i32 %difference
}

define i32 @read_between(ptr %p, ptr %q, i32 %x) {
  store i32 %x, ptr %p
  %seen = load i32, ptr %q
  store i32 0, ptr %p
  ret i32 %seen
}
