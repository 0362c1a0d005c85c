; The last minimum plus a constant is what the loop waits for, and is taken in last.
; pass: reassociate
; unchanged: @already_last

; CHECK-LABEL: @edit_distance(
; CHECK: %cell = call i32 @llvm.umin.i32(i32 %0, i32 %insert)
define i32 @edit_distance(i32 %delete, i32 %replace) {
entry:
  br label %loop
loop:
  %left = phi i32 [ 9, %entry ], [ %cell, %loop ]
  %insert = add i32 %left, -1
  %square = mul i32 %replace, %replace
  %slow = mul i32 %square, %square
  %first = call i32 @llvm.umin.i32(i32 %insert, i32 %delete)
  %cell = call i32 @llvm.umin.i32(i32 %first, i32 %slow)
  %is_done = icmp eq i32 %cell, 0
  br i1 %is_done, label %exit, label %loop
exit:
  ret i32 %cell
}

define i32 @already_last(i32 %delete, i32 %replace) {
entry:
  br label %loop
loop:
  %left = phi i32 [ 9, %entry ], [ %cell, %loop ]
  %insert = add i32 %left, -1
  %square = mul i32 %replace, %replace
  %slow = mul i32 %square, %square
  %first = call i32 @llvm.umin.i32(i32 %slow, i32 %delete)
  %cell = call i32 @llvm.umin.i32(i32 %first, i32 %insert)
  %is_done = icmp eq i32 %cell, 0
  br i1 %is_done, label %exit, label %loop
exit:
  ret i32 %cell
}
