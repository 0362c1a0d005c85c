; pass: -O2
; target: swpp

; No pointer leads to the variable, so the store cannot change it, and no phi is left of its two loads.
@table = external global ptr

declare i64 @read()
declare void @write(i64)
declare ptr @malloc(i64)

; CHECK-LABEL: @bump(
; CHECK-NOT: phi
; CHECK: ret void
define void @bump(i64 %i, i64 %j) noinline {
  %first = load ptr, ptr @table, align 8
  %a = getelementptr i64, ptr %first, i64 %i
  %old = load i64, ptr %a, align 8
  %is_empty = icmp eq i64 %old, 0
  br i1 %is_empty, label %fill, label %on
fill:
  store i64 1, ptr %a, align 8
  br label %on
on:
  %second = load ptr, ptr @table, align 8
  %b = getelementptr i64, ptr %second, i64 %j
  store i64 2, ptr %b, align 8
  ret void
}

define i32 @main() {
  %memory = call ptr @malloc(i64 16)
  store ptr %memory, ptr @table, align 8
  %n = call i64 @read()
  %i = and i64 %n, 1
  %j = xor i64 %i, 1
  call void @bump(i64 %i, i64 %j)
  %v = load i64, ptr %memory, align 8
  call void @write(i64 %v)
  ret i32 0
}
