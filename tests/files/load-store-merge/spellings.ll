; pass: load-store-merge
; unchanged: @sext_of_nuw @low_bits_may_carry @selects_of_unequal_steps
target triple = "x86_64-unknown-linux-gnu"

; CHECK-LABEL: @zext_of_nuw(
; CHECK: load <2 x i32>
; CHECK-NOT: load
define void @zext_of_nuw(ptr %p, i32 %i, ptr %out) {
  %j = add nuw i32 %i, 1
  %k = add nuw i32 %i, 2
  %wi = zext i32 %j to i64
  %wj = zext i32 %k to i64
  %a = getelementptr i32, ptr %p, i64 %wi
  %b = getelementptr i32, ptr %p, i64 %wj
  %x = load i32, ptr %a
  %y = load i32, ptr %b
  %sum = sub i32 %x, %y
  store i32 %sum, ptr %out
  ret void
}

; CHECK-LABEL: @low_bits_cannot_carry(
; CHECK: load <2 x i32>
; CHECK-NOT: load
define void @low_bits_cannot_carry(ptr %p, i32 %i, ptr %out) {
  %m = shl i32 %i, 2
  %j = add i32 %m, 5
  %k = add i32 %m, 6
  %wi = zext i32 %j to i64
  %wj = zext i32 %k to i64
  %a = getelementptr i32, ptr %p, i64 %wi
  %b = getelementptr i32, ptr %p, i64 %wj
  %x = load i32, ptr %a
  %y = load i32, ptr %b
  %sum = sub i32 %x, %y
  store i32 %sum, ptr %out
  ret void
}

; CHECK-LABEL: @selects_of_equal_steps(
; CHECK: load <2 x i32>
; CHECK-NOT: load
define void @selects_of_equal_steps(i1 %c, ptr %p, ptr %q, ptr %out) {
  %p4 = getelementptr i8, ptr %p, i64 4
  %q4 = getelementptr i8, ptr %q, i64 4
  %a = select i1 %c, ptr %p, ptr %q
  %b = select i1 %c, ptr %p4, ptr %q4
  %x = load i32, ptr %a
  %y = load i32, ptr %b
  %sum = sub i32 %x, %y
  store i32 %sum, ptr %out
  ret void
}

; CHECK-LABEL: @pointer_beside_integer(
; CHECK: ptrtoint
; CHECK: store <2 x i64>
define void @pointer_beside_integer(ptr %p, ptr %q, i64 %n) {
  %p8 = getelementptr i8, ptr %p, i64 8
  store ptr %q, ptr %p
  store i64 %n, ptr %p8
  ret void
}

define void @sext_of_nuw(ptr %p, i32 %i, ptr %out) {
  %j = add nuw i32 %i, 1
  %k = add nuw i32 %i, 2
  %wi = sext i32 %j to i64
  %wj = sext i32 %k to i64
  %a = getelementptr i32, ptr %p, i64 %wi
  %b = getelementptr i32, ptr %p, i64 %wj
  %x = load i32, ptr %a
  %y = load i32, ptr %b
  %sum = sub i32 %x, %y
  store i32 %sum, ptr %out
  ret void
}

define void @low_bits_may_carry(ptr %p, i32 %i, ptr %out) {
  %m = shl i32 %i, 2
  %j = add i32 %m, 7
  %k = add i32 %m, 8
  %wi = zext i32 %j to i64
  %wj = zext i32 %k to i64
  %a = getelementptr i32, ptr %p, i64 %wi
  %b = getelementptr i32, ptr %p, i64 %wj
  %x = load i32, ptr %a
  %y = load i32, ptr %b
  %sum = sub i32 %x, %y
  store i32 %sum, ptr %out
  ret void
}

define void @selects_of_unequal_steps(i1 %c, ptr %p, ptr %q, ptr %out) {
  %p4 = getelementptr i8, ptr %p, i64 4
  %q8 = getelementptr i8, ptr %q, i64 8
  %a = select i1 %c, ptr %p, ptr %q
  %b = select i1 %c, ptr %p4, ptr %q8
  %x = load i32, ptr %a
  %y = load i32, ptr %b
  %sum = sub i32 %x, %y
  store i32 %sum, ptr %out
  ret void
}
