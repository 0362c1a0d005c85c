; pass: dce
; unchanged: @tells_two_apart
declare void @llvm.experimental.noalias.scope.decl(metadata)

; CHECK-LABEL: @named_on_one_side
; CHECK-NEXT: store
define void @named_on_one_side(ptr %p) {
  call void @llvm.experimental.noalias.scope.decl(metadata !2)
  store i32 1, ptr %p, !alias.scope !2
  ret void
}

define void @tells_two_apart(ptr noalias %p, ptr %q) {
  call void @llvm.experimental.noalias.scope.decl(metadata !2)
  store i32 1, ptr %p, !alias.scope !2
  store i32 2, ptr %q, !noalias !2
  ret void
}
!0 = distinct !{!0}
!1 = distinct !{!1, !0}
!2 = !{!1}
