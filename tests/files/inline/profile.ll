; A copy takes its share of the callee's counts.
; pass: inline
; CHECK: define void @callee() {{.*}}!prof [[LEFT:![0-9]+]]
; CHECK-NEXT: call void @work(), !prof [[STAYS:![0-9]+]]
; CHECK-LABEL: @caller(
; CHECK-NEXT: call void @work(), !prof [[MOVED:![0-9]+]]
; CHECK: [[LEFT]] = !{!"function_entry_count", i64 75}
; CHECK: [[STAYS]] = !{!"branch_weights", i32 75}
; CHECK: [[MOVED]] = !{!"branch_weights", i32 25}
declare void @work()

define void @callee() !prof !0 {
  call void @work(), !prof !1
  ret void
}

define void @caller() !prof !2 {
  call void @callee()
  ret void
}

!0 = !{!"function_entry_count", i64 100}
!1 = !{!"branch_weights", i32 100}
!2 = !{!"function_entry_count", i64 25}
