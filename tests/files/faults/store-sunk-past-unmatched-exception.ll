; An exception that no clause matches leaves by no edge, so a store that the caller can see stays before the `invoke`.
; pass: licm
; CHECK: define void @seen
; CHECK: store i32 %new, ptr %progress
; CHECK-NEXT: invoke
; CHECK: define void @dead_by_then
; CHECK: %new = add
; CHECK-NEXT: invoke
declare void @check(i32) willreturn
declare i32 @__gxx_personality_v0(...)
@type = external constant ptr

define void @seen(ptr noalias %progress) personality ptr @__gxx_personality_v0 {
entry:
  br label %loop
loop:
  %old = load i32, ptr %progress
  %new = add i32 %old, 1
  store i32 %new, ptr %progress
  invoke void @check(i32 %new) to label %latch unwind label %caught
latch:
  %more = icmp slt i32 %new, 9
  br i1 %more, label %loop, label %done
caught:
  %pad = landingpad { ptr, i32 } catch ptr @type
  ret void
done:
  ret void
}

define void @dead_by_then(ptr noalias dead_on_unwind %progress) personality ptr @__gxx_personality_v0 {
entry:
  br label %loop
loop:
  %old = load i32, ptr %progress
  %new = add i32 %old, 1
  store i32 %new, ptr %progress
  invoke void @check(i32 %new) to label %latch unwind label %caught
latch:
  %more = icmp slt i32 %new, 9
  br i1 %more, label %loop, label %done
caught:
  %pad = landingpad { ptr, i32 } catch ptr @type
  ret void
done:
  ret void
}
