; A load of a global in a loop's header stays below the phis, and in the loop that writes it.
; pass: load2aload<across_iterations=false>
; target: swpp
; expect: 6

target datalayout = "e-i64:64"

@limit = global i64 12

declare void @write(i64)

; CHECK: head:
; CHECK-NEXT: phi
; CHECK-NEXT: phi
; CHECK: call i64 @aload_i64(ptr @limit)
; CHECK: %w3 = add
define i32 @main() {
entry:
  br label %head
head:
  %y = phi i64 [ 0, %entry ], [ %y.next, %body ]
  %x = phi i64 [ 1, %entry ], [ %w, %body ]
  %w0 = add i64 %x, %y
  %w1 = add i64 %w0, %y
  %w2 = add i64 %w1, %y
  %w3 = add i64 %w2, %y
  %w4 = add i64 %w3, %y
  %w5 = add i64 %w4, %y
  %w6 = add i64 %w5, %y
  %w = add i64 %w6, %y
  %bound = load i64, ptr @limit
  %more = icmp slt i64 %y, %bound
  br i1 %more, label %body, label %done
body:
  %less = sub i64 %bound, 1
  store i64 %less, ptr @limit
  %y.next = add i64 %y, 1
  br label %head
done:
  call void @write(i64 %y)
  ret i32 0
}
