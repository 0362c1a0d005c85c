; pass: load-store-merge<conservative>
; unchanged: @loads @variables
target triple = "x86_64-unknown-linux-gnu"

; CHECK-LABEL: @constants(
; CHECK-NEXT: store i32 131073
; CHECK-NEXT: ret
define void @constants(ptr %p) {
  %p2 = getelementptr i8, ptr %p, i64 2
  store i16 1, ptr %p
  store i16 2, ptr %p2
  ret void
}

define void @loads(ptr %a, ptr %out) {
  %b = getelementptr i8, ptr %a, i64 4
  %x = load i32, ptr %a
  %y = load i32, ptr %b
  %sum = sub i32 %x, %y
  store i32 %sum, ptr %out
  ret void
}

define void @variables(ptr %p, i16 %x) {
  %p2 = getelementptr i8, ptr %p, i64 2
  store i16 %x, ptr %p
  store i16 %x, ptr %p2
  ret void
}
