; A function that fits the caches keeps the order that its front end chose.
; pass: order-blocks<only_scattered>
; unchanged: @backwards
define void @backwards() {
entry:
  br label %first
second:
  ret void
first:
  br label %second
}
