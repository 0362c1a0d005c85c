; Lanes that a later tree will want as a vector cost the first tree nothing. Lanes that are each used differently do.
; pass: slp-vectorize,simplify
target triple = "x86_64-unknown-linux-gnu"

; CHECK-LABEL: @alike(
; CHECK-NOT: extractelement
; CHECK: mul <8 x i16>
; CHECK-NOT: extractelement
; CHECK: ret void
define void @alike(ptr noalias %a, ptr noalias %b, ptr noalias %c) {
  %a0 = getelementptr inbounds [10 x i8], ptr %a, i64 0
  %x0 = load i16, ptr %a0
  %y0 = sub i16 255, %x0
  %z0 = lshr i16 %y0, 1
  %a1 = getelementptr inbounds [10 x i8], ptr %a, i64 1
  %x1 = load i16, ptr %a1
  %y1 = sub i16 255, %x1
  %z1 = lshr i16 %y1, 1
  %a2 = getelementptr inbounds [10 x i8], ptr %a, i64 2
  %x2 = load i16, ptr %a2
  %y2 = sub i16 255, %x2
  %z2 = lshr i16 %y2, 1
  %a3 = getelementptr inbounds [10 x i8], ptr %a, i64 3
  %x3 = load i16, ptr %a3
  %y3 = sub i16 255, %x3
  %z3 = lshr i16 %y3, 1
  %a4 = getelementptr inbounds [10 x i8], ptr %a, i64 4
  %x4 = load i16, ptr %a4
  %y4 = sub i16 255, %x4
  %z4 = lshr i16 %y4, 1
  %a5 = getelementptr inbounds [10 x i8], ptr %a, i64 5
  %x5 = load i16, ptr %a5
  %y5 = sub i16 255, %x5
  %z5 = lshr i16 %y5, 1
  %a6 = getelementptr inbounds [10 x i8], ptr %a, i64 6
  %x6 = load i16, ptr %a6
  %y6 = sub i16 255, %x6
  %z6 = lshr i16 %y6, 1
  %a7 = getelementptr inbounds [10 x i8], ptr %a, i64 7
  %x7 = load i16, ptr %a7
  %y7 = sub i16 255, %x7
  %z7 = lshr i16 %y7, 1
  %b0 = getelementptr inbounds i16, ptr %b, i64 0
  store i16 %z0, ptr %b0
  %b1 = getelementptr inbounds i16, ptr %b, i64 1
  store i16 %z1, ptr %b1
  %b2 = getelementptr inbounds i16, ptr %b, i64 2
  store i16 %z2, ptr %b2
  %b3 = getelementptr inbounds i16, ptr %b, i64 3
  store i16 %z3, ptr %b3
  %b4 = getelementptr inbounds i16, ptr %b, i64 4
  store i16 %z4, ptr %b4
  %b5 = getelementptr inbounds i16, ptr %b, i64 5
  store i16 %z5, ptr %b5
  %b6 = getelementptr inbounds i16, ptr %b, i64 6
  store i16 %z6, ptr %b6
  %b7 = getelementptr inbounds i16, ptr %b, i64 7
  store i16 %z7, ptr %b7
  %w0 = mul i16 %y0, %z0
  %c0 = getelementptr inbounds i16, ptr %c, i64 0
  store i16 %w0, ptr %c0
  %w1 = mul i16 %y1, %z1
  %c1 = getelementptr inbounds i16, ptr %c, i64 1
  store i16 %w1, ptr %c1
  %w2 = mul i16 %y2, %z2
  %c2 = getelementptr inbounds i16, ptr %c, i64 2
  store i16 %w2, ptr %c2
  %w3 = mul i16 %y3, %z3
  %c3 = getelementptr inbounds i16, ptr %c, i64 3
  store i16 %w3, ptr %c3
  %w4 = mul i16 %y4, %z4
  %c4 = getelementptr inbounds i16, ptr %c, i64 4
  store i16 %w4, ptr %c4
  %w5 = mul i16 %y5, %z5
  %c5 = getelementptr inbounds i16, ptr %c, i64 5
  store i16 %w5, ptr %c5
  %w6 = mul i16 %y6, %z6
  %c6 = getelementptr inbounds i16, ptr %c, i64 6
  store i16 %w6, ptr %c6
  %w7 = mul i16 %y7, %z7
  %c7 = getelementptr inbounds i16, ptr %c, i64 7
  store i16 %w7, ptr %c7
  ret void
}

; CHECK-LABEL: @unlike(
; CHECK-NOT: <8 x i16>
; CHECK: ret void
define void @unlike(ptr noalias %a, ptr noalias %b, ptr noalias %c) {
  %a0 = getelementptr inbounds [10 x i8], ptr %a, i64 0
  %x0 = load i16, ptr %a0
  %y0 = sub i16 255, %x0
  %z0 = lshr i16 %y0, 1
  %a1 = getelementptr inbounds [10 x i8], ptr %a, i64 1
  %x1 = load i16, ptr %a1
  %y1 = sub i16 255, %x1
  %z1 = lshr i16 %y1, 1
  %a2 = getelementptr inbounds [10 x i8], ptr %a, i64 2
  %x2 = load i16, ptr %a2
  %y2 = sub i16 255, %x2
  %z2 = lshr i16 %y2, 1
  %a3 = getelementptr inbounds [10 x i8], ptr %a, i64 3
  %x3 = load i16, ptr %a3
  %y3 = sub i16 255, %x3
  %z3 = lshr i16 %y3, 1
  %a4 = getelementptr inbounds [10 x i8], ptr %a, i64 4
  %x4 = load i16, ptr %a4
  %y4 = sub i16 255, %x4
  %z4 = lshr i16 %y4, 1
  %a5 = getelementptr inbounds [10 x i8], ptr %a, i64 5
  %x5 = load i16, ptr %a5
  %y5 = sub i16 255, %x5
  %z5 = lshr i16 %y5, 1
  %a6 = getelementptr inbounds [10 x i8], ptr %a, i64 6
  %x6 = load i16, ptr %a6
  %y6 = sub i16 255, %x6
  %z6 = lshr i16 %y6, 1
  %a7 = getelementptr inbounds [10 x i8], ptr %a, i64 7
  %x7 = load i16, ptr %a7
  %y7 = sub i16 255, %x7
  %z7 = lshr i16 %y7, 1
  %b0 = getelementptr inbounds i16, ptr %b, i64 0
  store i16 %z0, ptr %b0
  %b1 = getelementptr inbounds i16, ptr %b, i64 1
  store i16 %z1, ptr %b1
  %b2 = getelementptr inbounds i16, ptr %b, i64 2
  store i16 %z2, ptr %b2
  %b3 = getelementptr inbounds i16, ptr %b, i64 3
  store i16 %z3, ptr %b3
  %b4 = getelementptr inbounds i16, ptr %b, i64 4
  store i16 %z4, ptr %b4
  %b5 = getelementptr inbounds i16, ptr %b, i64 5
  store i16 %z5, ptr %b5
  %b6 = getelementptr inbounds i16, ptr %b, i64 6
  store i16 %z6, ptr %b6
  %b7 = getelementptr inbounds i16, ptr %b, i64 7
  store i16 %z7, ptr %b7
  %w0 = mul i16 %y0, %z0
  %c0 = getelementptr inbounds i16, ptr %c, i64 0
  store i16 %w0, ptr %c0
  %w1 = or i16 %y1, %z1
  %c1 = getelementptr inbounds i16, ptr %c, i64 1
  store i16 %w1, ptr %c1
  %w2 = xor i16 %y2, %z2
  %c2 = getelementptr inbounds i16, ptr %c, i64 2
  store i16 %w2, ptr %c2
  %w3 = mul i16 %y3, %z3
  %c3 = getelementptr inbounds i16, ptr %c, i64 3
  store i16 %w3, ptr %c3
  %w4 = or i16 %y4, %z4
  %c4 = getelementptr inbounds i16, ptr %c, i64 4
  store i16 %w4, ptr %c4
  %w5 = xor i16 %y5, %z5
  %c5 = getelementptr inbounds i16, ptr %c, i64 5
  store i16 %w5, ptr %c5
  %w6 = mul i16 %y6, %z6
  %c6 = getelementptr inbounds i16, ptr %c, i64 6
  store i16 %w6, ptr %c6
  %w7 = or i16 %y7, %z7
  %c7 = getelementptr inbounds i16, ptr %c, i64 7
  store i16 %w7, ptr %c7
  ret void
}
