; pass: inline
; CHECK-LABEL: @caller(
; CHECK-NEXT: call void @replaceable
; CHECK-NEXT: call void @kept
; CHECK-NEXT: call void @saves_state
; CHECK-NEXT: call void (...) @reads_rest
; CHECK-NEXT: call void @grows_stack
; CHECK-NEXT: call void @needs_avx
; CHECK-NEXT: call void @jumps
; CHECK-NEXT: call void @forwards
; CHECK-NEXT: call void @recurses
; CHECK-NEXT: ret void
declare i32 @setjmp(ptr) returns_twice
declare void @use(ptr)
declare void @llvm.va_start.p0(ptr)

define weak void @replaceable() {
  ret void
}

define void @kept() noinline {
  ret void
}

define void @saves_state(ptr %p) {
  call i32 @setjmp(ptr %p)
  ret void
}

define void @reads_rest(...) {
  %list = alloca [32 x i8]
  call void @llvm.va_start.p0(ptr %list)
  ret void
}

define void @ignores_rest(...) {
  ret void
}

define void @grows_stack(i8 %n) {
  %s = alloca i8, i8 %n
  call void @use(ptr %s)
  ret void
}

define void @needs_avx() "target-features"="+sse,+avx" {
  ret void
}

define void @needs_less() "target-features"="+sse" {
  ret void
}

define void @jumps() {
  indirectbr ptr blockaddress(@jumps, %next), [label %next]
next:
  ret void
}

define void @forwards(ptr %p) {
  musttail call void @use(ptr %p)
  ret void
}

define void @recurses(i1 %c) {
  br i1 %c, label %again, label %done
again:
  call void @recurses(i1 false)
  br label %done
done:
  ret void
}

define void @caller(ptr %p, i8 %n, i1 %c) "target-features"="+sse,+sse2" {
  call void @replaceable()
  call void @kept()
  call void @saves_state(ptr %p)
  call void (...) @reads_rest(i32 1)
  call void (...) @ignores_rest(i32 1)
  call void @grows_stack(i8 %n)
  call void @needs_avx()
  call void @needs_less()
  call void @jumps()
  call void @forwards(ptr %p)
  call void @recurses(i1 %c)
  ret void
}
