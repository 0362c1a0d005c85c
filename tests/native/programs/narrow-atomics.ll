; An atomic operation looks only at as many bits as its type has, whatever else its register holds.
; expect: 99 2 200 7 5 9
declare void @print(i64)
@word = global i32 -1, align 4
@byte = global i8 100, align 1
@pair = global i128 5, align 16
@minus_one = global i64 -1
@dirty = global i64 258

define i32 @main() {
  %long = load volatile i64, ptr @minus_one
  %expected = trunc i64 %long to i32
  cmpxchg ptr @word, i32 %expected, i32 99 seq_cst seq_cst
  %word = load atomic i32, ptr @word seq_cst, align 4
  %a = zext i32 %word to i64
  call void @print(i64 %a)
  %wide = load volatile i64, ptr @dirty
  %two = trunc i64 %wide to i8
  atomicrmw umin ptr @byte, i8 %two seq_cst
  %least = atomicrmw xchg ptr @byte, i8 200 seq_cst
  %b = zext i8 %least to i64
  call void @print(i64 %b)
  atomicrmw umax ptr @byte, i8 %two seq_cst
  %most = load atomic i8, ptr @byte seq_cst, align 1
  %c = zext i8 %most to i64
  call void @print(i64 %c)
  %old = atomicrmw add ptr @pair, i128 2 seq_cst
  %new = load atomic i128, ptr @pair seq_cst, align 16
  %d = trunc i128 %new to i64
  call void @print(i64 %d)
  %e = trunc i128 %old to i64
  call void @print(i64 %e)
  ; From 99: 0, 50, 49, 9 and 9.
  atomicrmw uinc_wrap ptr @word, i32 99 seq_cst
  atomicrmw udec_wrap ptr @word, i32 50 seq_cst
  atomicrmw udec_wrap ptr @word, i32 50 seq_cst
  atomicrmw usub_sat ptr @word, i32 40 seq_cst
  atomicrmw usub_cond ptr @word, i32 10 seq_cst
  %left = load atomic i32, ptr @word seq_cst, align 4
  %f = zext i32 %left to i64
  call void @print(i64 %f)
  ret i32 0
}
