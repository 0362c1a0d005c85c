; An exported function keeps its own address, and passes its arguments on.
; pass: merge-functions
; unchanged: @first
define i32 @first(i32 %v0) {
  %v1 = xor i32 %v0, 3
  %v2 = mul i32 %v1, 5
  %v3 = xor i32 %v2, 7
  %v4 = mul i32 %v3, 9
  %v5 = xor i32 %v4, 11
  %v6 = mul i32 %v5, 13
  %v7 = xor i32 %v6, 15
  %v8 = mul i32 %v7, 17
  %v9 = xor i32 %v8, 19
  %v10 = mul i32 %v9, 21
  %v11 = xor i32 %v10, 23
  %v12 = mul i32 %v11, 25
  ret i32 %v12
}

; CHECK-LABEL: define i32 @second(
; CHECK-NEXT: tail call i32 @first(
; CHECK-NEXT: ret
define i32 @second(i32 %v0) {
  %v1 = xor i32 %v0, 3
  %v2 = mul i32 %v1, 5
  %v3 = xor i32 %v2, 7
  %v4 = mul i32 %v3, 9
  %v5 = xor i32 %v4, 11
  %v6 = mul i32 %v5, 13
  %v7 = xor i32 %v6, 15
  %v8 = mul i32 %v7, 17
  %v9 = xor i32 %v8, 19
  %v10 = mul i32 %v9, 21
  %v11 = xor i32 %v10, 23
  %v12 = mul i32 %v11, 25
  ret i32 %v12
}
