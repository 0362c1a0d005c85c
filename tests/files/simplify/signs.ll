; A number that starts non-negative, and that no step can make negative, needs no signed arithmetic.
; pass: simplify

; CHECK-LABEL: @generator(
; CHECK: and i32 %product, 65535
define i32 @generator(i8 %n) {
entry:
  br label %loop
loop:
  %x = phi i32 [ 1325, %entry ], [ %next, %loop ]
  %i = phi i8 [ 0, %entry ], [ %j, %loop ]
  %product = mul nsw i32 %x, 3125
  %next = srem i32 %product, 65536
  %j = add i8 %i, 1
  %more = icmp ult i8 %j, %n
  br i1 %more, label %loop, label %done
done:
  ret i32 %next
}

; CHECK-LABEL: @may_wrap(
; CHECK: srem
define i32 @may_wrap(i8 %n) {
entry:
  br label %loop
loop:
  %x = phi i32 [ 1325, %entry ], [ %next, %loop ]
  %i = phi i8 [ 0, %entry ], [ %j, %loop ]
  %product = mul i32 %x, 3125125
  %next = srem i32 %product, 65536
  %j = add i8 %i, 1
  %more = icmp ult i8 %j, %n
  br i1 %more, label %loop, label %done
done:
  ret i32 %next
}

; The test of %value says nothing of %last, which is what it was in the iteration before.
; CHECK-LABEL: @earlier_iteration(
; CHECK: srem
define i32 @earlier_iteration(i32 %x) {
entry:
  br label %outer
outer:
  %last = phi i32 [ 0, %entry ], [ %value, %outer ]
  %value = add i32 %last, %x
  %is_negative = icmp slt i32 %value, 0
  br i1 %is_negative, label %outer, label %inner
inner:
  %n = phi i32 [ %last, %outer ], [ %half, %inner ]
  %rest = srem i32 %n, 64
  %half = ashr i32 %rest, 1
  %more = icmp sgt i32 %half, 3
  br i1 %more, label %inner, label %done
done:
  ret i32 %rest
}

; A hash in an `int` does overflow, whatever C says, and the mask keeps its index in the table.
; CHECK-LABEL: @hash(
; CHECK: and i32 %next, 2147483647
define i32 @hash(i8 %n) {
entry:
  br label %loop
loop:
  %hash = phi i32 [ 0, %entry ], [ %next, %loop ]
  %i = phi i8 [ 0, %entry ], [ %j, %loop ]
  %letter = zext i8 %i to i32
  %product = mul nsw i32 %hash, 53
  %next = add nsw i32 %product, %letter
  %j = add i8 %i, 1
  %more = icmp ult i8 %j, %n
  br i1 %more, label %loop, label %done
done:
  %index = and i32 %next, 2147483647
  ret i32 %index
}
