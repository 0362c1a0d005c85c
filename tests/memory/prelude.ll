@g = global [32 x i8] c"abcdefghijklmnopqrstuvwxyz012345", align 8
@h = global [32 x i8] c"ABCDEFGHIJKLMNOPQRSTUVWXYZ6789+-", align 8
@to_h = constant ptr @h
@out = global [4 x i64] zeroinitializer

declare void @see(...)
declare void @exit(i32)
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)

define void @leave_if_zero(i32 %x) memory(inaccessiblemem: readwrite) {
  %zero = icmp eq i32 %x, 0
  br i1 %zero, label %leave, label %stay
leave:
  call void @exit(i32 3)
  unreachable
stay:
  ret void
}

define void @bump() nounwind willreturn {
  %old = load i32, ptr @h
  %new = add i32 %old, 1
  store i32 %new, ptr @h
  ret void
}

attributes #0 = { nounwind willreturn memory(inaccessiblemem: readwrite) }
