; pass: gvn-hoist<max_path_length=1;side_effects=false>
; unchanged: @two_blocks_away @same_store

declare void @see(i32)

; CHECK-LABEL: @one_block_away(
; CHECK-NEXT: mul
; CHECK-NEXT: br i1
define void @one_block_away(i1 %c, i32 %x) {
  br i1 %c, label %left, label %right
left:
  %l = mul i32 %x, %x
  call void @see(i32 1)
  ret void
right:
  %r = mul i32 %x, %x
  call void @see(i32 2)
  ret void
}

define void @two_blocks_away(i1 %c, i32 %x) {
  br i1 %c, label %left, label %right
left:
  br label %after
after:
  %l = mul i32 %x, %x
  call void @see(i32 1)
  ret void
right:
  %r = mul i32 %x, %x
  call void @see(i32 2)
  ret void
}

define void @same_store(i1 %c, ptr %p) {
  br i1 %c, label %left, label %right
left:
  store i32 0, ptr %p
  call void @see(i32 1)
  ret void
right:
  store i32 0, ptr %p
  call void @see(i32 2)
  ret void
}
