; pass: switch-tables
; unchanged: @too_sparse @gap_needs_a_constant
; CHECK: [i32 70, i32 -1, i32 3, i32 900]

; CHECK-LABEL: @line(
; CHECK: mul i32 {{.*}}, 2
define i32 @line(i8 %x, i32 %y) {
entry:
  switch i8 %x, label %join [ i8 -1, label %c0  i8 0, label %c1  i8 1, label %c2 ]
c0:
  br label %join
c1:
  br label %join
c2:
  br label %join
join:
  %r = phi i32 [ %y, %entry ], [ 7, %c0 ], [ 9, %c1 ], [ 11, %c2 ]
  ret i32 %r
}

; CHECK-LABEL: @bits(
; CHECK: lshr i32 524545
define i1 @bits(i8 %x, i1 %y) {
entry:
  switch i8 %x, label %join [ i8 1, label %c0  i8 9, label %c1  i8 20, label %c2 ]
c0:
  br label %join
c1:
  br label %join
c2:
  br label %join
join:
  %r = phi i1 [ false, %entry ], [ true, %c0 ], [ true, %c1 ], [ true, %c2 ]
  ret i1 %r
}

; CHECK-LABEL: @table(
; CHECK: icmp ult i8 {{.*}}, 4
; CHECK: load i32
define i32 @table(i8 %x, i32 %y) {
entry:
  switch i8 %x, label %join [ i8 1, label %c0  i8 3, label %c1  i8 4, label %c2 ]
c0:
  br label %join
c1:
  br label %join
c2:
  br label %join
join:
  %r = phi i32 [ -1, %entry ], [ 70, %c0 ], [ 3, %c1 ], [ 900, %c2 ]
  ret i32 %r
}

define i32 @too_sparse(i8 %x, i32 %y) {
entry:
  switch i8 %x, label %join [ i8 1, label %c0  i8 30, label %c1  i8 90, label %c2 ]
c0:
  br label %join
c1:
  br label %join
c2:
  br label %join
join:
  %r = phi i32 [ -1, %entry ], [ 70, %c0 ], [ 3, %c1 ], [ 900, %c2 ]
  ret i32 %r
}

define i32 @gap_needs_a_constant(i8 %x, i32 %y) {
entry:
  switch i8 %x, label %join [ i8 1, label %c0  i8 3, label %c1  i8 4, label %c2 ]
c0:
  br label %join
c1:
  br label %join
c2:
  br label %join
join:
  %r = phi i32 [ %y, %entry ], [ 70, %c0 ], [ 3, %c1 ], [ 900, %c2 ]
  ret i32 %r
}
