; pass: simplify-cfg
; unchanged: @bits_take_in_another

; CHECK-LABEL: @two_variants(
; CHECK: and i8 %x, -3
; CHECK-NOT: {{switch|br i1}}
define i1 @two_variants(i8 %x) {
entry:
  switch i8 %x, label %join [ i8 1, label %yes  i8 3, label %yes ]
yes:
  br label %join
join:
  %r = phi i1 [ false, %entry ], [ true, %yes ]
  ret i1 %r
}

; The same bits would take in 6, which cannot occur.
; CHECK-LABEL: @three_even_variants(
; CHECK: and i8 %x, -7
; CHECK-NOT: {{switch|br i1}}
define i1 @three_even_variants(i8 range(i8 0, 6) %x) {
entry:
  switch i8 %x, label %join [ i8 0, label %yes  i8 2, label %yes  i8 4, label %yes ]
yes:
  br label %join
join:
  %r = phi i1 [ false, %entry ], [ true, %yes ]
  ret i1 %r
}

; CHECK-LABEL: @bits_take_in_another(
define i1 @bits_take_in_another(i8 range(i8 0, 7) %x) {
entry:
  switch i8 %x, label %join [ i8 0, label %yes  i8 2, label %yes  i8 4, label %yes ]
yes:
  br label %join
join:
  %r = phi i1 [ false, %entry ], [ true, %yes ]
  ret i1 %r
}
