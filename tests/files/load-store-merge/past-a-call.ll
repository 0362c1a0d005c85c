; pass: load-store-merge
; target: x86-64
; unchanged: @outlives_the_frame

declare i32 @may_exit() memory(none)
declare void @see(ptr captures(none))

; CHECK-LABEL: @dies_with_the_frame(
; CHECK: call i32 @may_exit
; CHECK: store <2 x i32>
define void @dies_with_the_frame(i32 %x) {
  %pair = alloca [2 x i32]
  store i32 %x, ptr %pair
  %y = call i32 @may_exit()
  %second = getelementptr i8, ptr %pair, i64 4
  store i32 %y, ptr %second
  call void @see(ptr %pair)
  ret void
}

define void @outlives_the_frame(ptr %pair, i32 %x) {
  store i32 %x, ptr %pair
  %y = call i32 @may_exit()
  %second = getelementptr i8, ptr %pair, i64 4
  store i32 %y, ptr %second
  ret void
}
