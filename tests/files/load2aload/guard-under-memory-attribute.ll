; A failed guard reads null, which is no argument's memory and is harmless all the same.
; pass: load2aload
target datalayout = "e-i64:64"

@cell = global i64 5

; CHECK-LABEL: @digest
; CHECK: select i1
; CHECK: @aload_i64
define internal i64 @digest(ptr %array) noinline memory(argmem: read) {
entry:
  br label %loop
loop:
  %at = phi i64 [ 0, %entry ], [ 0, %loop ]
  %place = getelementptr i8, ptr %array, i64 %at
  %word = load i64, ptr %place, align 8
  br i1 false, label %loop, label %done
done:
  ret i64 %word
}

define i64 @main() {
  %word = call i64 @digest(ptr @cell)
  ret i64 %word
}
