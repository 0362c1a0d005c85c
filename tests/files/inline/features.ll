; A callee's features may be the processor's own, and a call that a callee could not take is tried in its caller.
; pass: inline
; target: x86-64
; unchanged: @lacks_avx @without_sse2

define i32 @needs_sse2(i32 %x) "target-cpu"="x86-64" "target-features"="+sse,+sse2" {
  ret i32 %x
}

define i32 @needs_avx(i32 %x) "target-cpu"="x86-64" "target-features"="+avx" {
  ret i32 %x
}

; CHECK-LABEL: define i32 @names_no_feature(
; CHECK-NEXT: ret i32 %x
define i32 @names_no_feature(i32 %x) "target-cpu"="x86-64" {
  %y = call i32 @needs_sse2(i32 %x)
  ret i32 %y
}

define i32 @without_sse2(i32 %x) "target-cpu"="x86-64" "target-features"="-sse2" {
  %y = call i32 @needs_sse2(i32 %x)
  ret i32 %y
}

define i32 @lacks_avx(i32 %x) "target-cpu"="x86-64" {
  %y = call i32 @needs_avx(i32 %x)
  ret i32 %y
}

; CHECK-LABEL: define i32 @has_avx(
; CHECK-NEXT: ret i32 %x
define i32 @has_avx(i32 %x) "target-cpu"="x86-64" "target-features"="+avx" {
  %y = call i32 @lacks_avx(i32 %x)
  ret i32 %y
}
