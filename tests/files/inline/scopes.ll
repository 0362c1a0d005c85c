; A copy keeps the callee's alias scopes only where the caller has none that they could meet.
; pass: inline
declare void @llvm.experimental.noalias.scope.decl(metadata)

; CHECK-LABEL: @move(
; CHECK: !noalias [[OWN:![0-9]+]]
define void @move(ptr %to, ptr %from) {
  call void @llvm.experimental.noalias.scope.decl(metadata !2)
  %byte = load i8, ptr %from, !noalias !2
  store i8 %byte, ptr %to, !alias.scope !2
  ret void
}

; CHECK-LABEL: @twice(
; CHECK: !noalias [[OWN]]
; CHECK: !alias.scope [[OWN]]
; CHECK-NOT: [[OWN]]{{$}}
; CHECK: ret void
define void @twice(ptr %p, ptr %q) {
  call void @move(ptr %p, ptr %q)
  call void @move(ptr %q, ptr %p)
  ret void
}

; The caller has the very same scope already, as an earlier run of the pass leaves it.
; CHECK-LABEL: @shares_the_scope(
; CHECK: !alias.scope [[OWN]]
; CHECK-NOT: [[OWN]]{{$}}
; CHECK: ret void
define void @shares_the_scope(ptr %p, ptr %q) {
  call void @llvm.experimental.noalias.scope.decl(metadata !2)
  store i8 1, ptr %q, !alias.scope !2
  call void @move(ptr %p, ptr %q)
  ret void
}

!0 = distinct !{!0}
!1 = distinct !{!1, !0}
!2 = !{!1}
