; pass: inline
declare void @may_throw(i32)
declare void @quiet() nounwind
declare i32 @personality(...)
declare i32 @other_personality(...)
@caught = external constant ptr

define i32 @cleans_up() personality ptr @personality {
  invoke void @may_throw(i32 1) to label %done unwind label %pad
done:
  call void @may_throw(i32 2)
  call void @quiet()
  ret i32 3
pad:
  %e = landingpad { ptr, i32 } cleanup
  call void @quiet()
  resume { ptr, i32 } %e
}

; CHECK-LABEL: @catches(
; CHECK-NOT: @cleans_up
; CHECK: landingpad
; CHECK-NEXT: cleanup
; CHECK-NEXT: catch ptr @caught
; CHECK-NOT: resume
; CHECK: phi { ptr, i32 }
define i32 @catches(i32 %x) personality ptr @personality {
entry:
  invoke void @may_throw(i32 0) to label %next unwind label %pad
next:
  %v = invoke i32 @cleans_up() to label %done unwind label %pad
done:
  ret i32 %v
pad:
  %where = phi i32 [ 10, %entry ], [ %x, %next ]
  %e = landingpad { ptr, i32 } catch ptr @caught
  %kind = extractvalue { ptr, i32 } %e, 1
  %sum = add i32 %where, %kind
  ret i32 %sum
}

; CHECK-LABEL: @gains_personality(
; CHECK-SAME: personality ptr @personality
; CHECK: resume
define i32 @gains_personality() {
  %v = call i32 @cleans_up()
  ret i32 %v
}

; CHECK-LABEL: @has_another(
; CHECK-NEXT: call i32 @cleans_up
define i32 @has_another() personality ptr @other_personality {
  %v = call i32 @cleans_up()
  ret i32 %v
}
