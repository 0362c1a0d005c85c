; The second half of a short-circuit condition waits for the first, if it is dear.
; pass: sink
; unchanged: @cheap_second_test @second_test_used_again

; CHECK-LABEL: @either(
; CHECK: br i1 %first, label %yes
; CHECK: udiv
; CHECK: br i1 %second, label %yes, label %no
define i32 @either(i1 noundef %first, i32 %x) {
entry:
  %y = udiv i32 %x, 7
  %second = icmp eq i32 %y, 3
  %whole = select i1 %first, i1 true, i1 %second
  br i1 %whole, label %yes, label %no
yes:
  %r = phi i32 [ %x, %entry ]
  ret i32 %r
no:
  ret i32 0
}

; CHECK-LABEL: @both(
; CHECK: br i1 %first, label {{.*}}, label %no
; CHECK: udiv
define i32 @both(i1 noundef %first, i32 %x) {
entry:
  %y = udiv i32 %x, 7
  %second = icmp eq i32 %y, 3
  %whole = select i1 %first, i1 %second, i1 false
  br i1 %whole, label %yes, label %no
yes:
  %r = phi i32 [ %x, %entry ]
  ret i32 %r
no:
  ret i32 0
}

define i32 @cheap_second_test(i1 noundef %first, i32 %x) {
entry:
  %y = and i32 %x, 7
  %second = icmp eq i32 %y, 3
  %whole = select i1 %first, i1 true, i1 %second
  br i1 %whole, label %yes, label %no
yes:
  %r = phi i32 [ %x, %entry ]
  ret i32 %r
no:
  ret i32 0
}

define i32 @second_test_used_again(i1 noundef %first, i32 %x) {
entry:
  %y = udiv i32 %x, 7
  %second = icmp eq i32 %y, 3
  %whole = select i1 %first, i1 true, i1 %second
  br i1 %whole, label %yes, label %no
yes:
  %r = phi i32 [ %x, %entry ]
  ret i32 %y
no:
  ret i32 %y
}
