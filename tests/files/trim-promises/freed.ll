; LLVM trusts `dereferenceable` for the whole function, so it goes where a guarded load may follow a release.
; pass: trim-promises
; unchanged: @loaded_first
; CHECK: define i32 @parameter(ptr nonnull noundef %cell
; CHECK: define i32 @loaded_pointer
; CHECK-NOT: !dereferenceable
; CHECK: define i32 @loaded_first(ptr dereferenceable(4) %cell
declare void @release()

define i32 @parameter(ptr dereferenceable(4) %cell, i1 %wanted) {
  call void @release()
  br i1 %wanted, label %read, label %done
read:
  %value = load i32, ptr %cell, align 1
  ret i32 %value
done:
  ret i32 0
}

define i32 @loaded_pointer(ptr %holder, i1 %wanted) {
  %cell = load ptr, ptr %holder, !dereferenceable !0
  call void @release()
  br i1 %wanted, label %read, label %done
read:
  %value = load i32, ptr %cell, align 1
  ret i32 %value
done:
  ret i32 0
}

define i32 @loaded_first(ptr dereferenceable(4) %cell, i1 %wanted) {
  br i1 %wanted, label %read, label %done
read:
  %value = load i32, ptr %cell, align 1
  call void @release()
  ret i32 %value
done:
  ret i32 0
}

!0 = !{i64 4}
