; pass: -O2
; When a pointer argument is replaced by the global that every call passes, memory(argmem: ..) on the
; call sites no longer covers the access, and must be widened or dropped.
; expect: 2
target triple = "x86_64-unknown-linux-gnu"

@format = private constant [4 x i8] c"%d\0A\00"
@counter = global i32 0

declare i32 @printf(ptr, ...)

define internal void @increment(ptr %cell) noinline {
  %old = load i32, ptr %cell
  %new = add i32 %old, 1
  store i32 %new, ptr %cell
  ret void
}

define i32 @main() {
  store i32 1, ptr @counter
  call void @increment(ptr @counter) memory(argmem: readwrite)
  %now = load i32, ptr @counter
  call i32 (ptr, ...) @printf(ptr @format, i32 %now)
  ret i32 0
}
