; A chain of insertions into a large aggregate becomes one constant, made once.
; pass: simplify

; CHECK-LABEL: @chain(
; CHECK-NEXT: ret [65 x i16] [i16 3, i16 2, i16 0,
define [65 x i16] @chain() {
  %a = insertvalue [65 x i16] zeroinitializer, i16 1, 0
  %b = insertvalue [65 x i16] %a, i16 2, 1
  %c = insertvalue [65 x i16] %b, i16 3, 0
  ret [65 x i16] %c
}

; unchanged: @far_larger_than_its_chain @unknown_start
define [4000 x i16] @far_larger_than_its_chain() {
  %a = insertvalue [4000 x i16] zeroinitializer, i16 1, 0
  ret [4000 x i16] %a
}

define [65 x i16] @unknown_start([65 x i16] %start) {
  %a = insertvalue [65 x i16] %start, i16 1, 0
  %b = insertvalue [65 x i16] %a, i16 2, 1
  ret [65 x i16] %b
}
