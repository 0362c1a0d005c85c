; Lanes are followed through shuffles, insertions and bitcasts, and rules apply to each lane.
; pass: simplify
; unchanged: @reversed_once @other_lane @not_a_splat

; CHECK-LABEL: @reversed_twice(
; CHECK-NEXT: ret <4 x i8> %v
define <4 x i8> @reversed_twice(<4 x i8> %v) {
  %a = shufflevector <4 x i8> %v, <4 x i8> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  %b = shufflevector <4 x i8> %a, <4 x i8> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  ret <4 x i8> %b
}

define <4 x i8> @reversed_once(<4 x i8> %v) {
  %a = shufflevector <4 x i8> %v, <4 x i8> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  ret <4 x i8> %a
}

; CHECK-LABEL: @lane_of_splat(
; CHECK-NEXT: ret i8 %x
define i8 @lane_of_splat(i8 %x) {
  %one = insertelement <4 x i8> poison, i8 %x, i32 0
  %all = shufflevector <4 x i8> %one, <4 x i8> poison, <4 x i32> zeroinitializer
  %r = extractelement <4 x i8> %all, i32 2
  ret i8 %r
}

; CHECK-LABEL: @lane_of_second(
; CHECK-NEXT: extractelement <2 x i8> %w, i64 1
define i8 @lane_of_second(<2 x i8> %v, <2 x i8> %w) {
  %both = shufflevector <2 x i8> %v, <2 x i8> %w, <4 x i32> <i32 0, i32 3, i32 1, i32 2>
  %r = extractelement <4 x i8> %both, i32 1
  ret i8 %r
}

; CHECK-LABEL: @same_lane(
; CHECK-NEXT: ret <2 x i8> %v
define <2 x i8> @same_lane(<2 x i8> %v) {
  %x = extractelement <2 x i8> %v, i32 1
  %r = insertelement <2 x i8> %v, i8 %x, i64 1
  ret <2 x i8> %r
}

define <2 x i8> @other_lane(<2 x i8> %v) {
  %x = extractelement <2 x i8> %v, i32 1
  %r = insertelement <2 x i8> %v, i8 %x, i32 0
  ret <2 x i8> %r
}

; CHECK-LABEL: @overwritten(
; CHECK-NEXT: insertelement <2 x i8> %v, i8 %y, i32 0
; CHECK-NEXT: ret
define <2 x i8> @overwritten(<2 x i8> %v, i8 %x, i8 %y) {
  %a = insertelement <2 x i8> %v, i8 %x, i32 0
  %r = insertelement <2 x i8> %a, i8 %y, i32 0
  ret <2 x i8> %r
}

; CHECK-LABEL: @two_bitcasts(
; CHECK-NEXT: bitcast <4 x i8> %v to i32
; CHECK-NEXT: ret
define i32 @two_bitcasts(<4 x i8> %v) {
  %a = bitcast <4 x i8> %v to <2 x i16>
  %r = bitcast <2 x i16> %a to i32
  ret i32 %r
}

; CHECK-LABEL: @splat(
; CHECK-NEXT: and <2 x i8> %v, splat (i8 7)
define <2 x i8> @splat(<2 x i8> %v) {
  %r = urem <2 x i8> %v, splat (i8 8)
  ret <2 x i8> %r
}

define <2 x i8> @not_a_splat(<2 x i8> %v) {
  %r = urem <2 x i8> %v, <i8 8, i8 7>
  ret <2 x i8> %r
}

; CHECK-LABEL: @one_condition_for_all_lanes(
; CHECK-NEXT: select i1 %p, <2 x i8> %w, <2 x i8> %v
define <2 x i8> @one_condition_for_all_lanes(i1 %p, <2 x i8> %v, <2 x i8> %w) {
  %q = xor i1 %p, true
  %r = select i1 %q, <2 x i8> %v, <2 x i8> %w
  ret <2 x i8> %r
}

; The condition cannot become the lanes.
; CHECK-LABEL: @one_condition_is_no_vector(
; CHECK-NEXT: select i1 %p
define <2 x i8> @one_condition_is_no_vector(i1 %p) {
  %r = select i1 %p, <2 x i8> splat (i8 1), <2 x i8> zeroinitializer
  ret <2 x i8> %r
}
