; An object that nothing reads goes, with all that is done to it.
; pass: dse
; unchanged: @read @passed_on @freed_by_another_family @operator_called_by_name
declare ptr @malloc(i64)
declare void @free(ptr)
declare void @keep(ptr)
declare ptr @_Znwm(i64) nobuiltin
declare void @_ZdlPv(ptr) nobuiltin

; CHECK-LABEL: @only_written(
; CHECK-NEXT: ret i1 false
define i1 @only_written(i32 %x) {
  %p = call ptr @malloc(i64 8)
  %failed = icmp eq ptr %p, null
  %second = getelementptr i8, ptr %p, i64 4
  store i32 %x, ptr %second
  call void @free(ptr %p)
  ret i1 %failed
}

; CHECK-LABEL: @slot_filled_in_a_loop(
; CHECK-NOT: store
; CHECK: ret void
define void @slot_filled_in_a_loop() {
entry:
  %slot = alloca [9 x i8]
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr i8, ptr %slot, i64 %i
  store i8 1, ptr %at
  %next = add i64 %i, 1
  %more = icmp ne i64 %next, 9
  br i1 %more, label %loop, label %done
done:
  ret void
}

define i32 @read(i32 %x) {
  %p = call ptr @malloc(i64 4)
  store i32 %x, ptr %p
  %v = load i32, ptr %p
  call void @free(ptr %p)
  ret i32 %v
}

define void @passed_on() {
  %p = call ptr @malloc(i64 4)
  call void @keep(ptr %p)
  call void @free(ptr %p)
  ret void
}

define void @freed_by_another_family() {
  %p = call ptr @malloc(i64 4)
  call void @_ZdlPv(ptr %p) builtin
  ret void
}

define void @operator_called_by_name() {
  %p = call ptr @_Znwm(i64 4)
  call void @_ZdlPv(ptr %p)
  ret void
}
