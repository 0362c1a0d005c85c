; Equal loops share their code in the oracle, and one that calls stays.
; pass: swpp-oracle
; target: swpp
; unchanged: @calls
; expect: 3

target datalayout = "e-i64:64"

declare void @write(i64)

; CHECK-LABEL: @first
; CHECK: call i64 @oracle
define internal void @first(ptr %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr i64, ptr %p, i64 %i
  store i64 %i, ptr %at
  %next = add i64 %i, 1
  %c = icmp uge i64 %next, %n
  br i1 %c, label %done, label %loop
done:
  ret void
}

; CHECK-LABEL: @second
; CHECK: call i64 @oracle
define internal void @second(ptr %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr i64, ptr %p, i64 %i
  store i64 %i, ptr %at
  %next = add i64 %i, 1
  %c = icmp uge i64 %next, %n
  br i1 %c, label %done, label %loop
done:
  ret void
}

define internal void @calls(ptr %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr i64, ptr %p, i64 %i
  store i64 %i, ptr %at
  call void @first(ptr %p, i64 1)
  %next = add i64 %i, 1
  %c = icmp uge i64 %next, %n
  br i1 %c, label %done, label %loop
done:
  ret void
}

; CHECK-LABEL: @main
; CHECK: define internal i64 @oracle
; CHECK-NOT: switch
; CHECK: store
; CHECK-NOT: store
define i32 @main() {
  %p = alloca [4 x i64]
  call void @calls(ptr %p, i64 4)
  call void @second(ptr %p, i64 2)
  %last = getelementptr i64, ptr %p, i64 3
  %v = load i64, ptr %last
  call void @write(i64 %v)
  ret i32 0
}
