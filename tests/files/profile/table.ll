; The test before a table has the weights of the cases and of the default.
; pass: switch-tables
; print: frequency
target triple = "x86_64-unknown-linux-gnu"
declare void @work(i32)

; CHECK: %other: 0.100
; CHECK-NOT: %one
define i32 @f(i32 %x) {
entry:
  switch i32 %x, label %other [ i32 0, label %join
                                i32 1, label %one
                                i32 2, label %two
                                i32 3, label %three ], !prof !0
other:
  call void @work(i32 0)
  ret i32 0
one:
  br label %join
two:
  br label %join
three:
  br label %join
join:
  %r = phi i32 [ 5, %entry ], [ 900, %one ], [ 77, %two ], [ 12345, %three ]
  ret i32 %r
}

!0 = !{!"branch_weights", i32 1, i32 2, i32 2, i32 2, i32 3}
