; pass: global-dce
; CHECK-NOT: dead
; CHECK: @partner =
; CHECK: @llvm.used =
; CHECK-NOT: dead
; CHECK: @aliased()
; CHECK: @marked()
; CHECK: @grouped()
; CHECK-NOT: dead
$dead_group = comdat any
$grouped = comdat any
@dead_table = internal constant ptr @dead_first
@partner = linkonce_odr global i32 0, comdat($grouped)
@llvm.used = appending global [1 x ptr] [ptr @marked], section "llvm.metadata"
@name = alias void (), ptr @aliased
@dead_name = internal alias void (), ptr @aliased

define internal void @aliased() {
  call void @grouped()
  ret void
}

define internal void @marked() {
  ret void
}

define linkonce_odr void @grouped() comdat {
  ret void
}

define linkonce_odr void @dead_group() comdat {
  ret void
}

define available_externally void @dead_copy() {
  ret void
}

define internal void @dead_first() {
  call void @dead_second()
  ret void
}

define internal void @dead_second() {
  call void @dead_first()
  call void @dead_declaration(ptr @dead_table)
  ret void
}

declare void @dead_declaration(ptr)
