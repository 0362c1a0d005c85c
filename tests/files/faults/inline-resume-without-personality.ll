; pass: inline
; CHECK: define void @caller({{.*}} personality
; CHECK: resume
; A function with a resume needs a personality. A caller that takes in such a callee must get the callee's,
; even if the callee has no landing pad of its own.
target triple = "x86_64-unknown-linux-gnu"

declare i32 @__gxx_personality_v0(...)

define internal void @pass_on(ptr %exception) personality ptr @__gxx_personality_v0 {
  %pair = insertvalue { ptr, i32 } zeroinitializer, ptr %exception, 0
  resume { ptr, i32 } %pair
}

define void @caller(ptr %exception) {
  call void @pass_on(ptr %exception)
  ret void
}
