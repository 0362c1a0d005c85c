; "no-jump-tables"="true" also rules out lookup tables made from a switch: such code may run before
; its data is mapped or relocated.
; pass: -O2
; CHECK: switch i32 %key
; CHECK-NOT: load
target triple = "x86_64-unknown-linux-gnu"

define i32 @pick(i32 %key) "no-jump-tables"="true" {
entry:
  switch i32 %key, label %done [
    i32 0, label %zero
    i32 1, label %one
    i32 2, label %two
    i32 3, label %three
    i32 4, label %four
  ]

zero:
  br label %done
one:
  br label %done
two:
  br label %done
three:
  br label %done
four:
  br label %done

done:
  %value = phi i32 [ 0, %entry ], [ 910001, %zero ], [ 17, %one ], [ -40404, %two ], [ 65599, %three ], [ 3, %four ]
  ret i32 %value
}
