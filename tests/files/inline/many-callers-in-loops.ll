; In a loop, many callers hold back only a callee that makes several calls itself. The two callees differ in that alone.
; pass: inline<size=24>
; unchanged: @keeps_its_calls
declare void @work()

define i32 @makes_two_calls(i32 %v0) {
  %v1 = mul i32 %v0, 3
  %v2 = xor i32 %v1, 5
  %v3 = mul i32 %v2, 7
  %v4 = xor i32 %v3, 9
  %v5 = mul i32 %v4, 11
  %v6 = xor i32 %v5, 13
  %v7 = mul i32 %v6, 15
  %v8 = xor i32 %v7, 17
  %v9 = mul i32 %v8, 19
  %v10 = xor i32 %v9, 21
  %v11 = mul i32 %v10, 23
  %v12 = xor i32 %v11, 25
  call void @work()
  call void @work()
  ret i32 %v12
}

define i32 @makes_three_calls(i32 %v0) {
  %v1 = mul i32 %v0, 3
  %v2 = xor i32 %v1, 5
  %v3 = mul i32 %v2, 7
  %v4 = xor i32 %v3, 9
  %v5 = mul i32 %v4, 11
  %v6 = xor i32 %v5, 13
  %v7 = mul i32 %v6, 15
  %v8 = xor i32 %v7, 17
  %v9 = mul i32 %v8, 19
  %v10 = xor i32 %v9, 21
  %v11 = mul i32 %v10, 23
  %v12 = xor i32 %v11, 25
  call void @work()
  call void @work()
  call void @work()
  ret i32 %v12
}

; CHECK-LABEL: @takes_copies(
; CHECK-NOT: @makes_two_calls
; CHECK: ret
define i32 @takes_copies(i32 %n) {
entry:
  br label %loop
loop:
  %x0 = phi i32 [ 0, %entry ], [ %x16, %loop ]
  %x1 = call i32 @makes_two_calls(i32 %x0)
  %x2 = call i32 @makes_two_calls(i32 %x1)
  %x3 = call i32 @makes_two_calls(i32 %x2)
  %x4 = call i32 @makes_two_calls(i32 %x3)
  %x5 = call i32 @makes_two_calls(i32 %x4)
  %x6 = call i32 @makes_two_calls(i32 %x5)
  %x7 = call i32 @makes_two_calls(i32 %x6)
  %x8 = call i32 @makes_two_calls(i32 %x7)
  %x9 = call i32 @makes_two_calls(i32 %x8)
  %x10 = call i32 @makes_two_calls(i32 %x9)
  %x11 = call i32 @makes_two_calls(i32 %x10)
  %x12 = call i32 @makes_two_calls(i32 %x11)
  %x13 = call i32 @makes_two_calls(i32 %x12)
  %x14 = call i32 @makes_two_calls(i32 %x13)
  %x15 = call i32 @makes_two_calls(i32 %x14)
  %x16 = call i32 @makes_two_calls(i32 %x15)
  %more = icmp ult i32 %x16, %n
  br i1 %more, label %loop, label %done
done:
  ret i32 %x16
}

define i32 @keeps_its_calls(i32 %n) {
entry:
  br label %loop
loop:
  %x0 = phi i32 [ 0, %entry ], [ %x16, %loop ]
  %x1 = call i32 @makes_three_calls(i32 %x0)
  %x2 = call i32 @makes_three_calls(i32 %x1)
  %x3 = call i32 @makes_three_calls(i32 %x2)
  %x4 = call i32 @makes_three_calls(i32 %x3)
  %x5 = call i32 @makes_three_calls(i32 %x4)
  %x6 = call i32 @makes_three_calls(i32 %x5)
  %x7 = call i32 @makes_three_calls(i32 %x6)
  %x8 = call i32 @makes_three_calls(i32 %x7)
  %x9 = call i32 @makes_three_calls(i32 %x8)
  %x10 = call i32 @makes_three_calls(i32 %x9)
  %x11 = call i32 @makes_three_calls(i32 %x10)
  %x12 = call i32 @makes_three_calls(i32 %x11)
  %x13 = call i32 @makes_three_calls(i32 %x12)
  %x14 = call i32 @makes_three_calls(i32 %x13)
  %x15 = call i32 @makes_three_calls(i32 %x14)
  %x16 = call i32 @makes_three_calls(i32 %x15)
  %more = icmp ult i32 %x16, %n
  br i1 %more, label %loop, label %done
done:
  ret i32 %x16
}
