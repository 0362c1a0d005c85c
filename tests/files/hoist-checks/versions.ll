; pass: hoist-checks
; unchanged: @not_affine @makes_a_call

@seen = global i8 0
declare void @fail(i8) noreturn
declare void @use(i8)

; The index moves towards its bound.
; CHECK-LABEL: @rising(
; CHECK: freeze
; CHECK-COUNT-2: store volatile
define void @rising(i8 %n, i8 %len, i8 %k) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %latch ]
  %index = add i8 %i, %k
  %passes = icmp ult i8 %index, %len
  br i1 %passes, label %latch, label %failed
latch:
  store volatile i8 %index, ptr @seen
  %next = add i8 %i, 1
  %more = icmp ult i8 %next, %n
  br i1 %more, label %loop, label %done
failed:
  call void @fail(i8 %index)
  unreachable
done:
  ret void
}

; It moves by 3.
; CHECK-LABEL: @strided(
; CHECK: freeze
; CHECK-COUNT-2: store volatile
define void @strided(i8 %n, i8 %len, i8 %k) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %latch ]
  %index = mul i8 %i, 3
  %passes = icmp ule i8 %index, %len
  br i1 %passes, label %latch, label %failed
latch:
  store volatile i8 %index, ptr @seen
  %next = add i8 %i, 1
  %more = icmp ne i8 %next, %n
  br i1 %more, label %loop, label %done
failed:
  call void @fail(i8 %index)
  unreachable
done:
  ret void
}

; It moves away from its bound, and must not pass 0.
; CHECK-LABEL: @falling(
; CHECK: freeze
; CHECK-COUNT-2: store volatile
define void @falling(i8 %n, i8 %len, i8 %k) {
entry:
  br label %loop
loop:
  %i = phi i8 [ %n, %entry ], [ %next, %latch ]
  %index = add i8 %i, %k
  %passes = icmp ult i8 %index, %len
  br i1 %passes, label %latch, label %failed
latch:
  store volatile i8 %index, ptr @seen
  %next = add i8 %i, -1
  %more = icmp ne i8 %next, 0
  br i1 %more, label %loop, label %done
failed:
  call void @fail(i8 %index)
  unreachable
done:
  ret void
}

; It falls towards a signed bound.
; CHECK-LABEL: @falling_signed(
; CHECK: freeze
; CHECK-COUNT-2: store volatile
define void @falling_signed(i8 %n, i8 %len, i8 %k) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %latch ]
  %index = sub i8 %k, %i
  %passes = icmp sgt i8 %index, %len
  br i1 %passes, label %latch, label %failed
latch:
  store volatile i8 %index, ptr @seen
  %next = add i8 %i, 1
  %more = icmp ult i8 %next, %n
  br i1 %more, label %loop, label %done
failed:
  call void @fail(i8 %index)
  unreachable
done:
  ret void
}

; It must not pass the greatest signed number.
; CHECK-LABEL: @rising_signed_away(
; CHECK: freeze
; CHECK-COUNT-2: store volatile
define void @rising_signed_away(i8 %n, i8 %len, i8 %k) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %latch ]
  %index = add i8 %k, %i
  %passes = icmp sge i8 %index, %len
  br i1 %passes, label %latch, label %failed
latch:
  store volatile i8 %index, ptr @seen
  %next = add i8 %i, 1
  %more = icmp ult i8 %next, %n
  br i1 %more, label %loop, label %done
failed:
  call void @fail(i8 %index)
  unreachable
done:
  ret void
}

; It must not meet its bound.
; CHECK-LABEL: @meets_the_end(
; CHECK: freeze
; CHECK-COUNT-2: store volatile
define void @meets_the_end(i8 %n, i8 %len, i8 %k) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %latch ]
  %index = add i8 %k, %i
  %passes = icmp ne i8 %index, %len
  br i1 %passes, label %latch, label %failed
latch:
  store volatile i8 %index, ptr @seen
  %next = add i8 %i, 1
  %more = icmp ult i8 %next, %n
  br i1 %more, label %loop, label %done
failed:
  call void @fail(i8 %index)
  unreachable
done:
  ret void
}

; The index is no recurrence.
; CHECK-LABEL: @not_affine(
define void @not_affine(i8 %n, i8 %len, i8 %k) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %latch ]
  %index = xor i8 %i, %k
  %passes = icmp ult i8 %index, %len
  br i1 %passes, label %latch, label %failed
latch:
  store volatile i8 %index, ptr @seen
  %next = add i8 %i, 1
  %more = icmp ult i8 %next, %n
  br i1 %more, label %loop, label %done
failed:
  call void @fail(i8 %index)
  unreachable
done:
  ret void
}

; The call costs far more than the check.
; CHECK-LABEL: @makes_a_call(
define void @makes_a_call(i8 %n, i8 %len, i8 %k) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %latch ]
  %index = add i8 %i, %k
  %passes = icmp ult i8 %index, %len
  br i1 %passes, label %latch, label %failed
latch:
  call void @use(i8 %i)
  store volatile i8 %index, ptr @seen
  %next = add i8 %i, 1
  %more = icmp ult i8 %next, %n
  br i1 %more, label %loop, label %done
failed:
  call void @fail(i8 %index)
  unreachable
done:
  ret void
}
