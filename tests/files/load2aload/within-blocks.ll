; A load rises as far as its wait needs, and is converted only where that gains.
; pass: load2aload
; unchanged: @nothing_to_fill_the_wait @store_may_alias @call_may_exit @volatile @misaligned @oracle

target datalayout = "e-i64:64"

declare void @may_exit() memory(none)

; CHECK-LABEL: @no_further_than_needed
; CHECK: %v0 = add
; CHECK: getelementptr
; CHECK: call i64 @aload_i64
; CHECK: %w2 = add
define i64 @no_further_than_needed(ptr %p, i64 %x, i64 %y) {
  %v0 = add i64 %x, %y
  %v1 = add i64 %v0, %y
  %v2 = add i64 %v1, %y
  %v = add i64 %v2, %y
  %w0 = add i64 %v, %y
  %w1 = add i64 %w0, %y
  %w2 = add i64 %w1, %y
  %w3 = add i64 %w2, %y
  %w4 = add i64 %w3, %y
  %w5 = add i64 %w4, %y
  %w6 = add i64 %w5, %y
  %w = add i64 %w6, %y
  %at = getelementptr i64, ptr %p, i64 %y
  %item = load i64, ptr %at
  %r = xor i64 %w, %item
  ret i64 %r
}

; CHECK-LABEL: @user_sinks
; CHECK: call i64 @aload_i64
; CHECK: %w5 = add
; CHECK: %twice = mul
define i64 @user_sinks(ptr %p, i64 %x, i64 %y) {
  %item = load i64, ptr %p
  %twice = mul i64 %item, 2
  %w0 = add i64 %x, %y
  %w1 = add i64 %w0, %y
  %w2 = add i64 %w1, %y
  %w3 = add i64 %w2, %y
  %w4 = add i64 %w3, %y
  %w5 = add i64 %w4, %y
  %w6 = add i64 %w5, %y
  %w = add i64 %w6, %y
  %r = xor i64 %w, %twice
  ret i64 %r
}

; CHECK-LABEL: @dependent_loads_in_turn
; CHECK: call i64 @aload_i64
; CHECK: inttoptr
; CHECK: call i64 @aload_i64
; CHECK: %w5 = add
define i64 @dependent_loads_in_turn(ptr %p, i64 %x, i64 %y) {
  %v0 = add i64 %x, %y
  %v1 = add i64 %v0, %y
  %v2 = add i64 %v1, %y
  %v3 = add i64 %v2, %y
  %v4 = add i64 %v3, %y
  %v5 = add i64 %v4, %y
  %v6 = add i64 %v5, %y
  %v = add i64 %v6, %y
  %w0 = add i64 %v, %y
  %w1 = add i64 %w0, %y
  %w2 = add i64 %w1, %y
  %w3 = add i64 %w2, %y
  %w4 = add i64 %w3, %y
  %w5 = add i64 %w4, %y
  %w6 = add i64 %w5, %y
  %w = add i64 %w6, %y
  %q = load ptr, ptr %p
  %item = load i64, ptr %q
  %r = xor i64 %w, %item
  ret i64 %r
}

; CHECK-LABEL: @loads_overlap
; CHECK-COUNT-2: call i32 @aload_i32
define i32 @loads_overlap(ptr %p, ptr %q, ptr %s) {
  %a = load i32, ptr %p
  %b = load i32, ptr %q
  %c = load i32, ptr %s
  %ab = mul i32 %a, %b
  %r = mul i32 %ab, %c
  ret i32 %r
}

define i64 @nothing_to_fill_the_wait(ptr %p) {
  %item = load i64, ptr %p
  ret i64 %item
}

define i64 @store_may_alias(ptr %p, ptr %q, i64 %x, i64 %y) {
  %w0 = add i64 %x, %y
  %w1 = add i64 %w0, %y
  %w2 = add i64 %w1, %y
  %w3 = add i64 %w2, %y
  %w4 = add i64 %w3, %y
  %w5 = add i64 %w4, %y
  %w6 = add i64 %w5, %y
  %w = add i64 %w6, %y
  store i64 %w, ptr %q
  %item = load i64, ptr %p, align 8
  %r = xor i64 %w, %item
  ret i64 %r
}

define i64 @call_may_exit(ptr %p, ptr noalias %q, i64 %x, i64 %y) {
  %w0 = add i64 %x, %y
  %w1 = add i64 %w0, %y
  %w2 = add i64 %w1, %y
  %w3 = add i64 %w2, %y
  %w4 = add i64 %w3, %y
  %w5 = add i64 %w4, %y
  %w6 = add i64 %w5, %y
  %w = add i64 %w6, %y
  store i64 %w, ptr %q
  call void @may_exit()
  %item = load i64, ptr %p, align 8
  %r = xor i64 %w, %item
  ret i64 %r
}

define i64 @volatile(ptr %p, ptr %q, i64 %x, i64 %y) {
  %w0 = add i64 %x, %y
  %w1 = add i64 %w0, %y
  %w2 = add i64 %w1, %y
  %w3 = add i64 %w2, %y
  %w4 = add i64 %w3, %y
  %w5 = add i64 %w4, %y
  %w6 = add i64 %w5, %y
  %w = add i64 %w6, %y
  %item = load volatile i64, ptr %p, align 8
  %r = xor i64 %w, %item
  ret i64 %r
}

define i64 @misaligned(ptr %p, ptr %q, i64 %x, i64 %y) {
  %w0 = add i64 %x, %y
  %w1 = add i64 %w0, %y
  %w2 = add i64 %w1, %y
  %w3 = add i64 %w2, %y
  %w4 = add i64 %w3, %y
  %w5 = add i64 %w4, %y
  %w6 = add i64 %w5, %y
  %w = add i64 %w6, %y
  %item = load i64, ptr %p, align 1
  %r = xor i64 %w, %item
  ret i64 %r
}

define i64 @oracle(ptr %p, ptr %q, i64 %x, i64 %y) {
  %w0 = add i64 %x, %y
  %w1 = add i64 %w0, %y
  %w2 = add i64 %w1, %y
  %w3 = add i64 %w2, %y
  %w4 = add i64 %w3, %y
  %w5 = add i64 %w4, %y
  %w6 = add i64 %w5, %y
  %w = add i64 %w6, %y
  %item = load i64, ptr %p, align 8
  %r = xor i64 %w, %item
  ret i64 %r
}
