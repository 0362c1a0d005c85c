; LLVM's vectoriser finds the lane at which a search ends with `llvm.experimental.cttz.elts`.
; expect: 0 2 7 8

declare void @print(i64)
declare i64 @llvm.experimental.cttz.elts.i64.v8i1(<8 x i1>, i1)

@numbers = global <8 x i16> <i16 5, i16 6, i16 9, i16 5, i16 9, i16 6, i16 9, i16 1>

define void @find(i16 %wanted) noinline {
  %numbers = load volatile <8 x i16>, ptr @numbers
  %first = insertelement <8 x i16> poison, i16 %wanted, i64 0
  %all = shufflevector <8 x i16> %first, <8 x i16> poison, <8 x i32> zeroinitializer
  %same = icmp eq <8 x i16> %numbers, %all
  %lane = call i64 @llvm.experimental.cttz.elts.i64.v8i1(<8 x i1> %same, i1 false)
  call void @print(i64 %lane)
  ret void
}

define i32 @main() {
  call void @find(i16 5)
  call void @find(i16 9)
  call void @find(i16 1)
  call void @find(i16 3)
  ret i32 0
}
