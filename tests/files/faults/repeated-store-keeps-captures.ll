; !captures on a store promises that only the pointer's address gets out. If a second store of the same
; pointer makes no such promise, it may be removed only if the first loses its promise.
; pass: -O2
; CHECK: store ptr %object, ptr %place
; CHECK-NOT: !captures
target triple = "x86_64-unknown-linux-gnu"

define void @publish(ptr %object, ptr %place) {
  store ptr %object, ptr %place, !captures !0
  store ptr %object, ptr %place
  ret void
}

!0 = !{!"address"}
