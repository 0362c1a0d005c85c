; A `!llvm.loop` that holds no property, as `-g` leaves on any loop, must not keep an empty latch alive.
; pass: simplify-cfg
; CHECK: br i1 %c, label %inner, label %outer, !llvm.loop
; CHECK-NOT: latch:
; CHECK: ret void
define void @two_loops_end_in_one_branch(ptr %p, i8 %n) {
entry:
  br label %outer
outer:
  %i = phi i8 [ 0, %entry ], [ %j, %latch ]
  %done = icmp ugt i8 %i, %n
  br i1 %done, label %out, label %inner
inner:
  %k = phi i8 [ %i, %outer ], [ %j, %inner ]
  store i8 %k, ptr %p
  %j = add nuw i8 %k, 1
  %c = icmp ult i8 %j, 3
  br i1 %c, label %inner, label %latch, !llvm.loop !0
latch:
  br label %outer, !llvm.loop !1
out:
  ret void
}

!0 = distinct !{!0}
!1 = distinct !{!1}
