; pass: inline
; CHECK: define i32 @preemptible() {
; CHECK-LABEL: @caller(
; CHECK-NEXT: call i32 @preemptible()
; CHECK-NOT: call
define i32 @preemptible() {
  ret i32 1
}

define dso_local i32 @bound() {
  ret i32 2
}

define i32 @caller() {
  %a = call i32 @preemptible()
  %b = call i32 @bound()
  %sum = add i32 %a, %b
  ret i32 %sum
}

!llvm.module.flags = !{!0}
!0 = !{i32 1, !"SemanticInterposition", i32 1}
