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

; The first variant has no number, so the others lie on a line.
; CHECK-LABEL: @nearly_its_own_number(
; CHECK-NEXT: entry:
; CHECK-NEXT: icmp ne i8 %x, 0
; CHECK-NOT: {{br |load}}
define { i64, i64 } @nearly_its_own_number(i8 range(i8 0, 4) %x) {
entry:
  switch i8 %x, label %join [ i8 1, label %c1  i8 2, label %c2  i8 3, label %c3 ]
c1:
  br label %join
c2:
  br label %join
c3:
  br label %join
join:
  %tag = phi i64 [ 0, %entry ], [ 1, %c1 ], [ 1, %c2 ], [ 1, %c3 ]
  %number = phi i64 [ undef, %entry ], [ 1, %c1 ], [ 2, %c2 ], [ 3, %c3 ]
  %half = insertvalue { i64, i64 } poison, i64 %tag, 0
  %both = insertvalue { i64, i64 } %half, i64 %number, 1
  ret { i64, i64 } %both
}

; CHECK-LABEL: @small_numbers_in_a_wide_type(
; CHECK: lshr i32
; CHECK-NEXT: and i32 {{.*}}, 7
; CHECK: select
; CHECK-NOT: br
define i64 @small_numbers_in_a_wide_type(i8 %x) {
entry:
  switch i8 %x, label %join [ i8 1, label %c1  i8 2, label %c2  i8 3, label %c3  i8 5, label %c5 ]
c1:
  br label %join
c2:
  br label %join
c3:
  br label %join
c5:
  br label %join
join:
  %r = phi i64 [ 1, %entry ], [ 4, %c1 ], [ 2, %c2 ], [ 7, %c3 ], [ 3, %c5 ]
  ret i64 %r
}
