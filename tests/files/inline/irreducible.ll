; pass: inline
; A constant argument leaves only the way in that comes later in reverse postorder.
; CHECK-NOT: call
define internal i32 @two_entries(i1 %c, i8 %n) {
entry:
  br i1 %c, label %a, label %b
a:
  %x = phi i32 [ 1, %entry ], [ %z, %b ]
  %twice = shl i32 %x, 1
  br label %b
b:
  %y = phi i32 [ 2, %entry ], [ %twice, %a ]
  %z = add i32 %y, 1
  %limit = zext i8 %n to i32
  %more = icmp ult i32 %z, %limit
  br i1 %more, label %a, label %exit
exit:
  ret i32 %z
}

define i32 @both(i8 %n) {
  %a = call i32 @two_entries(i1 true, i8 %n)
  %b = call i32 @two_entries(i1 false, i8 %n)
  %sum = add i32 %a, %b
  ret i32 %sum
}
