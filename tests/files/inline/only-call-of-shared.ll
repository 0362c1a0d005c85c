; The only call of a linkonce_odr function is inlined at the end, so that the zeros which it overwrites go.
; pass: -O2
; CHECK-NOT: store ptr null
; CHECK-NOT: @grow
; CHECK: ret void
declare noalias ptr @allocate(i64) nounwind willreturn memory(inaccessiblemem: readwrite)
declare void @release(ptr) nounwind

define linkonce_odr void @grow(ptr %vector) {
  %old = load ptr, ptr %vector
  %is_empty = icmp eq ptr %old, null
  br i1 %is_empty, label %make, label %discard
discard:
  call void @release(ptr %old)
  call void @release(ptr %old)
  call void @release(ptr %old)
  call void @release(ptr %old)
  call void @release(ptr %old)
  call void @release(ptr %old)
  call void @release(ptr %old)
  call void @release(ptr %old)
  call void @release(ptr %old)
  call void @release(ptr %old)
  call void @release(ptr %old)
  call void @release(ptr %old)
  call void @release(ptr %old)
  call void @release(ptr %old)
  br label %make
make:
  %new = call ptr @allocate(i64 8)
  store ptr %new, ptr %vector
  ret void
}

define void @single(ptr noalias %vector) {
  store ptr null, ptr %vector
  call void @grow(ptr %vector)
  ret void
}
