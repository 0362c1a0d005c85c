; The targets of an indirect call are kept, and shared, when inlining makes it an invoke.
; pass: inline
; CHECK: define void @caller
; CHECK: invoke void %f()
; CHECK-NEXT: !prof [[SHARE:![0-9]+]]
; CHECK: [[SHARE]] = !{!"VP", i32 0, i64 25, i64 1234, i64 20}
declare i32 @personality(...)

define void @callee(ptr %f) !prof !0 {
  call void %f(), !prof !2
  ret void
}

define void @caller(ptr %f) personality ptr @personality !prof !1 {
  invoke void @callee(ptr %f) to label %done unwind label %pad
done:
  ret void
pad:
  %caught = landingpad { ptr, i32 } catch ptr null
  ret void
}

!0 = !{!"function_entry_count", i64 100}
!1 = !{!"function_entry_count", i64 25}
!2 = !{!"VP", i32 0, i64 100, i64 1234, i64 80}
