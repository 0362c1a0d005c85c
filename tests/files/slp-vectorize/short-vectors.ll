; Two bytes are too few for a vector.
; pass: slp-vectorize
; unchanged: @bytes
target triple = "x86_64-unknown-linux-gnu"

; CHECK-LABEL: @halves(
; CHECK: store <2 x i16>
define void @halves(ptr noalias %to, ptr noalias %from) {
  %from.1 = getelementptr inbounds i16, ptr %from, i64 1
  %to.1 = getelementptr inbounds i16, ptr %to, i64 1
  %a = load i16, ptr %from
  %b = load i16, ptr %to
  %both = and i16 %a, %b
  %sum = add i16 %both, %a
  %mixed = xor i16 %sum, %b
  %a.1 = load i16, ptr %from.1
  %b.1 = load i16, ptr %to.1
  %both.1 = and i16 %a.1, %b.1
  %sum.1 = add i16 %both.1, %a.1
  %mixed.1 = xor i16 %sum.1, %b.1
  store i16 %mixed, ptr %to
  store i16 %mixed.1, ptr %to.1
  ret void
}

define void @bytes(ptr noalias %to, ptr noalias %from) {
  %from.1 = getelementptr inbounds i8, ptr %from, i64 1
  %to.1 = getelementptr inbounds i8, ptr %to, i64 1
  %a = load i8, ptr %from
  %b = load i8, ptr %to
  %both = and i8 %a, %b
  %sum = add i8 %both, %a
  %mixed = xor i8 %sum, %b
  %a.1 = load i8, ptr %from.1
  %b.1 = load i8, ptr %to.1
  %both.1 = and i8 %a.1, %b.1
  %sum.1 = add i8 %both.1, %a.1
  %mixed.1 = xor i8 %sum.1, %b.1
  store i8 %mixed, ptr %to
  store i8 %mixed.1, ptr %to.1
  ret void
}
