; A select that picks the next opcode becomes a branch.
; pass: dispatch-branches
; unchanged: @picks_data @said_to_be_unpredictable @few_cases

; CHECK-LABEL: @picks_code(
; CHECK: freeze i1 %taken
; CHECK: br i1
; CHECK: phi i64
; CHECK-NOT: select
; CHECK: ret
define i32 @picks_code(ptr %code, i32 %x) {
entry:
  br label %fetch
fetch:
  %pc = phi ptr [ %code, %entry ], [ %next, %jump ]
  %value = phi i32 [ %x, %entry ], [ %result, %jump ]
  %opcode = load i8, ptr %pc
  switch i8 %opcode, label %done [ i8 1, label %jump i8 2, label %jump i8 3, label %jump i8 4, label %jump i8 5, label %jump i8 6, label %jump i8 7, label %jump ]
jump:
  %taken = icmp ult i32 %value, 5
  %offset = select i1 %taken, i64 3, i64 1
  %next = getelementptr i8, ptr %pc, i64 %offset
  %result = add i32 %value, 1
  br label %fetch
done:
  ret i32 %value
}

define i32 @picks_data(ptr %code, i32 %x) {
entry:
  br label %fetch
fetch:
  %pc = phi ptr [ %code, %entry ], [ %next, %jump ]
  %value = phi i32 [ %x, %entry ], [ %result, %jump ]
  %opcode = load i8, ptr %pc
  switch i8 %opcode, label %done [ i8 1, label %jump i8 2, label %jump i8 3, label %jump i8 4, label %jump i8 5, label %jump i8 6, label %jump i8 7, label %jump ]
jump:
  %taken = icmp ult i32 %value, 5
  %result = select i1 %taken, i32 9, i32 2
  %next = getelementptr i8, ptr %pc, i64 1
  br label %fetch
done:
  ret i32 %value
}

define i32 @said_to_be_unpredictable(ptr %code, i32 %x) {
entry:
  br label %fetch
fetch:
  %pc = phi ptr [ %code, %entry ], [ %next, %jump ]
  %value = phi i32 [ %x, %entry ], [ %result, %jump ]
  %opcode = load i8, ptr %pc
  switch i8 %opcode, label %done [ i8 1, label %jump i8 2, label %jump i8 3, label %jump i8 4, label %jump i8 5, label %jump i8 6, label %jump i8 7, label %jump ]
jump:
  %taken = icmp ult i32 %value, 5
  %offset = select i1 %taken, i64 3, i64 1, !unpredictable !0
  %next = getelementptr i8, ptr %pc, i64 %offset
  %result = add i32 %value, 1
  br label %fetch
done:
  ret i32 %value
}

define i32 @few_cases(ptr %code, i32 %x) {
entry:
  br label %fetch
fetch:
  %pc = phi ptr [ %code, %entry ], [ %next, %jump ]
  %value = phi i32 [ %x, %entry ], [ %result, %jump ]
  %opcode = load i8, ptr %pc
  switch i8 %opcode, label %done [ i8 1, label %jump i8 2, label %jump ]
jump:
  %taken = icmp ult i32 %value, 5
  %offset = select i1 %taken, i64 3, i64 1
  %next = getelementptr i8, ptr %pc, i64 %offset
  %result = add i32 %value, 1
  br label %fetch
done:
  ret i32 %value
}

!0 = !{}
