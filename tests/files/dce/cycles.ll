; pass: dce
; unchanged: @cycle_is_returned @call_may_not_return
declare i32 @spins(i32) memory(none) nounwind

; CHECK-LABEL: @unused_cycle
; CHECK-NOT: i32
; CHECK: ret void
define void @unused_cycle(i8 %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 1, %entry ], [ %more, %loop ]
  %more = mul i32 %sum, 3
  %next = add i8 %i, 1
  %again = icmp ult i8 %next, %n
  br i1 %again, label %loop, label %out
out:
  ret void
}

; CHECK-LABEL: @cycle_is_returned
define i8 @cycle_is_returned(i8 %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %next = add i8 %i, 1
  %again = icmp ult i8 %next, %n
  br i1 %again, label %loop, label %out
out:
  ret i8 %i
}

define void @call_may_not_return(i32 %x) {
  %unused = call i32 @spins(i32 %x)
  ret void
}
