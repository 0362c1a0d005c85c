; With the module flag SemanticInterposition, the dynamic linker may replace a constant that is not
; dso_local, so a load from it must not be folded to this module's initialiser.
; pass: -O2
; CHECK: load i32, ptr @limit
target triple = "x86_64-unknown-linux-gnu"

@limit = constant i32 10

define i32 @get_limit() {
  %limit = load i32, ptr @limit
  ret i32 %limit
}

!llvm.module.flags = !{!0, !1}
!0 = !{i32 1, !"SemanticInterposition", i32 1}
!1 = !{i32 8, !"PIC Level", i32 2}
