; pass: address-type-promotion
; unchanged: @offset_out_of_reach @two_variables_once @not_an_address @may_wrap

; CHECK-LABEL: @largest_scaled_offset
; CHECK: add nsw i64 %{{.*}}, 4095
define ptr @largest_scaled_offset(ptr %p, i32 %i) {
  %j = add nsw i32 %i, 4095
  %x = sext i32 %j to i64
  %a = getelementptr i32, ptr %p, i64 %x
  store i32 0, ptr %a
  ret ptr %a
}

define void @offset_out_of_reach(ptr %p, i32 %i) {
  %j = add nsw i32 %i, 4096
  %x = sext i32 %j to i64
  %a = getelementptr i32, ptr %p, i64 %x
  store i32 0, ptr %a
  ret void
}

define ptr @two_variables_once(ptr %p, i32 %i, i32 %k) {
  %j = add nsw i32 %i, %k
  %x = sext i32 %j to i64
  %a = getelementptr i32, ptr %p, i64 %x
  ret ptr %a
}

define i64 @not_an_address(i32 %i) {
  %j = add nsw i32 %i, 1
  %x = sext i32 %j to i64
  ret i64 %x
}

define ptr @may_wrap(ptr %p, i32 %i) {
  %j = add nuw i32 %i, 1
  %x = sext i32 %j to i64
  %a = getelementptr i32, ptr %p, i64 %x
  ret ptr %a
}

; CHECK-LABEL: @other_user_gets_a_truncation
; CHECK: [[WIDE:%.*]] = add nsw i64
; CHECK-NEXT: %j = trunc i64 [[WIDE]] to i32
define i32 @other_user_gets_a_truncation(ptr %p, i32 %i) {
  %j = add nsw i32 %i, 1
  %x = sext i32 %j to i64
  %a = getelementptr i8, ptr %p, i64 %x
  store i8 0, ptr %a
  ret i32 %j
}

; CHECK-LABEL: @nneg_goes_in_a_merge
; CHECK: %x = zext i32 %i to i64
; CHECK-NEXT: ret i64 %x
define i64 @nneg_goes_in_a_merge(i32 %i) {
  %x = zext nneg i32 %i to i64
  %y = zext i32 %i to i64
  ret i64 %y
}
