; pass: global-opt
; target: swpp
; CHECK-LABEL: @main(
; CHECK-NEXT: alloca i64
; CHECK-NOT: @counter
; CHECK: store i64 {{.*}}, ptr @shared
@counter = internal global i64 3
@shared = internal global i64 0

define i64 @reader() {
  %v = load i64, ptr @shared
  ret i64 %v
}

define i64 @main() {
  %old = load i64, ptr @counter
  %new = add i64 %old, 1
  store i64 %new, ptr @counter
  store i64 %new, ptr @shared
  %v = call i64 @reader()
  ret i64 %v
}
