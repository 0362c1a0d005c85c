; A row of a long multiplication is written twice, one of a long sum four times, and each once more for what remains.
; pass: loop-unroll<partial_size=32>
; unchanged: @single_words @carry_by_a_call
target triple = "x86_64-unknown-linux-gnu"

; CHECK-LABEL: @double_words(
; CHECK-COUNT-3: store
; CHECK-NOT: store
; CHECK: ret
define i64 @double_words(ptr %sums, ptr %digits, i64 %factor, i64 %n) {
entry:
  %by = zext i64 %factor to i128
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %carry = phi i64 [ 0, %entry ], [ %high, %loop ]
  %from = getelementptr i64, ptr %digits, i64 %i
  %to = getelementptr i64, ptr %sums, i64 %i
  %a = load i64, ptr %from
  %b = load i64, ptr %to
  %digit = zext i64 %a to i128
  %old = zext i64 %b to i128
  %carried = zext i64 %carry to i128
  %product = mul i128 %digit, %by
  %part = add i128 %product, %old
  %sum = add i128 %part, %carried
  %low = trunc i128 %sum to i64
  store i64 %low, ptr %to
  %shifted = lshr i128 %sum, 64
  %high = trunc i128 %shifted to i64
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i64 %high
}

define i32 @single_words(ptr %sums, ptr %digits, i32 %factor, i64 %n) {
entry:
  %by = zext i32 %factor to i64
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %carry = phi i32 [ 0, %entry ], [ %high, %loop ]
  %from = getelementptr i32, ptr %digits, i64 %i
  %to = getelementptr i32, ptr %sums, i64 %i
  %a = load i32, ptr %from
  %b = load i32, ptr %to
  %digit = zext i32 %a to i64
  %old = zext i32 %b to i64
  %carried = zext i32 %carry to i64
  %product = mul i64 %digit, %by
  %part = add i64 %product, %old
  %sum = add i64 %part, %carried
  %low = trunc i64 %sum to i32
  store i32 %low, ptr %to
  %shifted = lshr i64 %sum, 32
  %high = trunc i64 %shifted to i32
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %high
}

; CHECK-LABEL: @carry_flag(
; CHECK-COUNT-5: store
; CHECK-NOT: store
; CHECK: ret
define i8 @carry_flag(ptr %sums, ptr %digits, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %carry = phi i8 [ 0, %entry ], [ %high, %loop ]
  %from = getelementptr i64, ptr %digits, i64 %i
  %to = getelementptr i64, ptr %sums, i64 %i
  %a = load i64, ptr %from
  %b = load i64, ptr %to
  %pair = call { i8, i64 } @llvm.x86.addcarry.64(i8 %carry, i64 %a, i64 %b)
  %high = extractvalue { i8, i64 } %pair, 0
  %low = extractvalue { i8, i64 } %pair, 1
  store i64 %low, ptr %to
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i8 %high
}

define i8 @carry_by_a_call(ptr %sums, ptr %digits, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %carry = phi i8 [ 0, %entry ], [ %high, %loop ]
  %from = getelementptr i64, ptr %digits, i64 %i
  %to = getelementptr i64, ptr %sums, i64 %i
  %a = load i64, ptr %from
  %b = load i64, ptr %to
  %pair = call { i8, i64 } @add_with_carry(i8 %carry, i64 %a, i64 %b)
  %high = extractvalue { i8, i64 } %pair, 0
  %low = extractvalue { i8, i64 } %pair, 1
  store i64 %low, ptr %to
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i8 %high
}

declare { i8, i64 } @llvm.x86.addcarry.64(i8, i64, i64) nounwind willreturn memory(none)
declare { i8, i64 } @add_with_carry(i8, i64, i64) nounwind willreturn memory(none)
