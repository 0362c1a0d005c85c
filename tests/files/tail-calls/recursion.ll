; pass: tail-calls
; unchanged: @passes_a_slot @slot_got_out @subtracts
declare void @use(ptr)

; CHECK-LABEL: @sum(
; CHECK-NOT: {{call|nsw}}
define i8 @sum(i4 %n) {
entry:
  %zero = icmp eq i4 %n, 0
  br i1 %zero, label %exit, label %more
more:
  %m = sub i4 %n, 1
  %r = call i8 @sum(i4 %m)
  %wide = zext i4 %n to i8
  %s = add nsw i8 %r, %wide
  br label %exit
exit:
  %result = phi i8 [ 7, %entry ], [ %s, %more ]
  ret i8 %result
}

; CHECK-LABEL: @gcd(
; CHECK-NOT: call
define i8 @gcd(i8 %a, i8 %b) {
  %zero = icmp eq i8 %b, 0
  br i1 %zero, label %exit, label %more
more:
  %rest = urem i8 %a, %b
  %r = call i8 @gcd(i8 %b, i8 %rest)
  ret i8 %r
exit:
  ret i8 %a
}

; CHECK-LABEL: @forwards(
; CHECK-NEXT: tail call void @use
define void @forwards(ptr %p) {
  call void @use(ptr %p)
  ret void
}

define void @passes_a_slot() {
  %s = alloca i32
  call void @use(ptr %s)
  ret void
}

define void @slot_got_out(ptr %p) {
  %s = alloca i32
  store ptr %s, ptr %p
  br label %next
next:
  call void @use(ptr %p)
  ret void
}

define i4 @subtracts(i4 %n) {
  %zero = icmp eq i4 %n, 0
  br i1 %zero, label %exit, label %more
more:
  %m = sub i4 %n, 1
  %r = call i4 @subtracts(i4 %m)
  %s = sub i4 %n, %r
  ret i4 %s
exit:
  ret i4 0
}
