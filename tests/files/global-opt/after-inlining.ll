; pass: global-opt<after_inlining>
@cell = global i32 0

; CHECK-LABEL: define internal fastcc range(i32 0, 32) i32 @ranged(i32 range(i32 0, 16) %x)
define internal i32 @ranged(i32 %x) {
  %y = shl i32 %x, 1
  %z = or i32 %y, 1
  %w = and i32 %z, %x
  %r = xor i32 %w, %y
  ret i32 %r
}

; CHECK-LABEL: @sum(i32 %{{.*}}, i32 %{{.*}})
; CHECK-NEXT: add i32
define internal i32 @sum(ptr %pair) {
  %a = load i32, ptr %pair
  %second = getelementptr i8, ptr %pair, i64 4
  %b = load i32, ptr %second
  %r = add i32 %a, %b
  ret i32 %r
}

; What was other memory is now an argument's.
; CHECK-LABEL: @through(ptr %{{.*}}) unnamed_addr [[WIDE:#[0-9]+]]
define internal void @through(ptr %holder) memory(write, argmem: read) {
  %p = load ptr, ptr %holder
  store i32 7, ptr %p
  ret void
}

; CHECK-LABEL: @after_store(ptr
define internal i32 @after_store(ptr %p) {
  store i32 1, ptr @cell
  %v = load i32, ptr %p
  ret i32 %v
}

; CHECK-LABEL: @guarded(ptr
define internal i32 @guarded(ptr %p, i1 %c) memory(read) {
  br i1 %c, label %read, label %skip
read:
  %v = load i32, ptr %p
  ret i32 %v
skip:
  ret i32 0
}

; CHECK-LABEL: @caller(
; CHECK: call fastcc void @through(ptr %{{.*}}) [[WIDE]]
; CHECK: attributes [[WIDE]] = { memory(write, argmem: readwrite) }
define i32 @caller(i32 %x, ptr %p, i1 %c) {
  %pair = alloca [2 x i32]
  %holder = alloca ptr
  %low = and i32 %x, 15
  %a = call i32 @ranged(i32 %low)
  store i32 %a, ptr %pair
  %second = getelementptr i8, ptr %pair, i64 4
  store i32 %x, ptr %second
  store ptr %pair, ptr %holder
  call void @through(ptr %holder) memory(write, argmem: read)
  %b = call i32 @sum(ptr %pair)
  %d = call i32 @after_store(ptr %p)
  %e = call i32 @guarded(ptr %p, i1 %c)
  %f = add i32 %b, %d
  %g = add i32 %f, %e
  %h = add i32 %g, %a
  ret i32 %h
}
