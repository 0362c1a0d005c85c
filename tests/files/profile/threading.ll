; A threaded edge takes its weight with it, so the successors run as often as before.
; pass: jump-threading
; print: frequency
declare void @work(i32)

; CHECK-LABEL: @measured
; CHECK: %join: 0.250
; CHECK: %yes: 0.800
; CHECK: %no: 0.200
define void @measured(i1 %c, i1 %d) !prof !2 {
entry:
  br i1 %c, label %decided, label %open, !prof !0
decided:
  call void @work(i32 3)
  br label %join
open:
  call void @work(i32 4)
  br label %join
join:
  %flag = phi i1 [ true, %decided ], [ %d, %open ]
  br i1 %flag, label %yes, label %no, !prof !1
yes:
  call void @work(i32 1)
  ret void
no:
  call void @work(i32 2)
  ret void
}

; Without an entry count the weights are hints, and stay.
; CHECK-LABEL: @hinted
; CHECK: %no: 0.050
define void @hinted(i1 %c, i1 %d) {
entry:
  br i1 %c, label %decided, label %open, !prof !0
decided:
  call void @work(i32 3)
  br label %join
open:
  call void @work(i32 4)
  br label %join
join:
  %flag = phi i1 [ true, %decided ], [ %d, %open ]
  br i1 %flag, label %yes, label %no, !prof !1
yes:
  call void @work(i32 1)
  ret void
no:
  call void @work(i32 2)
  ret void
}

; CHECK-LABEL: @unfolded
; CHECK: %yes: 0.800
; CHECK: %no: 0.200
define void @unfolded(i1 %c, i1 %d, i1 %e) !prof !2 {
entry:
  br i1 %e, label %choose, label %join, !prof !0
choose:
  %chosen = select i1 %c, i1 true, i1 %d, !prof !0
  br label %join
join:
  %flag = phi i1 [ %chosen, %choose ], [ %d, %entry ]
  br i1 %flag, label %yes, label %no, !prof !1
yes:
  call void @work(i32 1)
  ret void
no:
  call void @work(i32 2)
  ret void
}

!0 = !{!"branch_weights", i32 3, i32 1}
!1 = !{!"branch_weights", i32 4, i32 1}
!2 = !{!"function_entry_count", i64 100}
