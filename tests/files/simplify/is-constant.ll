; Clang declares the intrinsic `convergent`, which keeps it from being numbered, and must not keep it from folding.
; pass: simplify
; unchanged: @may_yet_be_constant

; CHECK: define i1 @constant(
; CHECK-NEXT: ret i1 true
define i1 @constant() {
  %c = call i1 @llvm.is.constant.i32(i32 4)
  ret i1 %c
}

define i1 @may_yet_be_constant(i32 %x) {
  %c = call i1 @llvm.is.constant.i32(i32 %x)
  ret i1 %c
}

declare i1 @llvm.is.constant.i32(i32) convergent nocallback nofree nosync nounwind willreturn memory(none)
