; Each block runs as often after its branch is rewritten as before.
; pass: simplify,simplify-cfg
; print: frequency
declare void @work(i32)
declare i8 @llvm.scmp.i8.i32(i32, i32)

; CHECK-LABEL: @inverted
; CHECK: %yes: 0.750
define void @inverted(i1 %c) {
  %not = xor i1 %c, true
  br i1 %not, label %yes, label %no, !prof !0
yes:
  call void @work(i32 1)
  ret void
no:
  call void @work(i32 2)
  ret void
}

; CHECK-LABEL: @joined
; CHECK-NOT: %second
; CHECK: %yes: 0.150
define void @joined(i1 %c, i1 %d) {
  br i1 %c, label %second, label %no, !prof !0
second:
  br i1 %d, label %no, label %yes, !prof !1
yes:
  call void @work(i32 1)
  ret void
no:
  call void @work(i32 2)
  ret void
}

; CHECK-LABEL: @cases_as_range
; CHECK: %yes: 0.500
define void @cases_as_range(i32 %x) {
  switch i32 %x, label %no [ i32 7, label %no
                             i32 1, label %yes
                             i32 2, label %yes ], !prof !2
yes:
  call void @work(i32 1)
  ret void
no:
  call void @work(i32 2)
  ret void
}

; CHECK-LABEL: @switch_on_select
; CHECK: %yes: 0.750
define void @switch_on_select(i1 %c) {
  %x = select i1 %c, i32 1, i32 2, !prof !0
  switch i32 %x, label %no [ i32 1, label %yes ]
yes:
  call void @work(i32 1)
  ret void
no:
  call void @work(i32 2)
  ret void
}

; CHECK-LABEL: @order
; CHECK: %equal: 0.200
; CHECK: %yes: 0.100
; CHECK: %no: 0.700
define void @order(i32 %x, i32 %y) {
  %order = call i8 @llvm.scmp.i8.i32(i32 %x, i32 %y)
  switch i8 %order, label %no [ i8 -1, label %yes
                                i8 0, label %equal ], !prof !3
equal:
  call void @work(i32 0)
  ret void
yes:
  call void @work(i32 1)
  ret void
no:
  call void @work(i32 2)
  ret void
}

!0 = !{!"branch_weights", i32 3, i32 1}
!1 = !{!"branch_weights", i32 4, i32 1}
!2 = !{!"branch_weights", i32 4, i32 1, i32 2, i32 3}
!3 = !{!"branch_weights", i32 7, i32 1, i32 2}
