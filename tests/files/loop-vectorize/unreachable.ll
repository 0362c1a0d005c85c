; A block that never runs may lead into a loop, with values that exist nowhere before it.
; pass: loop-vectorize
; unchanged: @first_input_never_comes
target triple = "x86_64-unknown-linux-gnu"

define i32 @first_input_never_comes(i64 %n, i32 %x, i1 %c) {
entry:
  br label %loop
never:
  %word = trunc i64 %i to i32
  br label %latch
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %latch ]
  %sum = phi i32 [ 0, %entry ], [ %sum.next, %latch ]
  br i1 %c, label %other, label %latch
other:
  br label %latch
latch:
  %chosen = phi i32 [ %word, %never ], [ %x, %loop ], [ 7, %other ]
  %low = trunc i64 %i to i32
  %term = xor i32 %low, %chosen
  %sum.next = add i32 %sum, %term
  %i.next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %i.next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %sum.next
}
