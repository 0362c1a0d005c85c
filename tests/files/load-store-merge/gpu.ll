; pass: load-store-merge
; target: gpu
; unchanged: @around_a_barrier @misaligned

declare void @barrier() convergent nounwind willreturn memory(none)

; CHECK-LABEL: @seven_words(
; CHECK: store <4 x i32>
; CHECK-NEXT: store <3 x i32>
; CHECK-NEXT: ret
define void @seven_words(ptr addrspace(1) %p) {
  %p4 = getelementptr i8, ptr addrspace(1) %p, i64 4
  %p8 = getelementptr i8, ptr addrspace(1) %p, i64 8
  %p12 = getelementptr i8, ptr addrspace(1) %p, i64 12
  %p16 = getelementptr i8, ptr addrspace(1) %p, i64 16
  %p20 = getelementptr i8, ptr addrspace(1) %p, i64 20
  %p24 = getelementptr i8, ptr addrspace(1) %p, i64 24
  store i32 0, ptr addrspace(1) %p
  store i32 1, ptr addrspace(1) %p4
  store i32 2, ptr addrspace(1) %p8
  store i32 3, ptr addrspace(1) %p12
  store i32 4, ptr addrspace(1) %p16
  store i32 5, ptr addrspace(1) %p20
  store i32 6, ptr addrspace(1) %p24
  ret void
}

; CHECK-LABEL: @eight_halves(
; CHECK: store <8 x i16>
; CHECK-NEXT: ret
define void @eight_halves(ptr addrspace(1) %p) {
  %p2 = getelementptr i8, ptr addrspace(1) %p, i64 2
  %p4 = getelementptr i8, ptr addrspace(1) %p, i64 4
  %p6 = getelementptr i8, ptr addrspace(1) %p, i64 6
  %p8 = getelementptr i8, ptr addrspace(1) %p, i64 8
  %p10 = getelementptr i8, ptr addrspace(1) %p, i64 10
  %p12 = getelementptr i8, ptr addrspace(1) %p, i64 12
  %p14 = getelementptr i8, ptr addrspace(1) %p, i64 14
  store i16 0, ptr addrspace(1) %p
  store i16 1, ptr addrspace(1) %p2
  store i16 2, ptr addrspace(1) %p4
  store i16 3, ptr addrspace(1) %p6
  store i16 4, ptr addrspace(1) %p8
  store i16 5, ptr addrspace(1) %p10
  store i16 6, ptr addrspace(1) %p12
  store i16 7, ptr addrspace(1) %p14
  ret void
}

; CHECK-LABEL: @around_a_store_to_local_memory(
; CHECK: load <2 x i32>
; CHECK-NOT: load
define void @around_a_store_to_local_memory(ptr addrspace(1) %p, ptr addrspace(3) %tile) {
  %p4 = getelementptr i8, ptr addrspace(1) %p, i64 4
  %x = load i32, ptr addrspace(1) %p
  store i32 0, ptr addrspace(3) %tile
  %y = load i32, ptr addrspace(1) %p4
  %sum = add i32 %x, %y
  store i32 %sum, ptr addrspace(1) %p
  ret void
}

; CHECK-LABEL: @slot_is_realigned(
; CHECK: alloca [8 x i8], align 4
; CHECK-NEXT: store <2 x i32>
define void @slot_is_realigned() {
  %p = alloca [8 x i8], align 1
  %p4 = getelementptr i8, ptr %p, i64 4
  store i32 1, ptr %p, align 1
  store i32 2, ptr %p4, align 1
  ret void
}

define void @around_a_barrier(ptr addrspace(1) %p, ptr addrspace(3) %tile) {
  %p4 = getelementptr i8, ptr addrspace(1) %p, i64 4
  %x = load i32, ptr addrspace(1) %p
  call void @barrier()
  %y = load i32, ptr addrspace(1) %p4
  %sum = add i32 %x, %y
  store i32 %sum, ptr addrspace(1) %p
  ret void
}

define void @misaligned(ptr %p) {
  %p4 = getelementptr i8, ptr %p, i64 4
  store i32 1, ptr %p, align 1
  store i32 2, ptr %p4, align 1
  ret void
}
