; pass: infer-attrs
@g = global ptr null
declare ptr @malloc(i64)
declare void @unknown(ptr)

; CHECK: declare noalias ptr @malloc
; CHECK: declare i64 @strlen(ptr readonly captures(none))
; CHECK: declare i64 @strcmp(ptr){{$}}
declare i64 @strlen(ptr)
declare i64 @strcmp(ptr)

; CHECK: @get(ptr readonly captures(none) %p) [[GET:#[0-9]+]]
define i32 @get(ptr %p) {
  %v = load i32, ptr %p
  ret i32 %v
}

; CHECK: @copy(ptr writeonly captures(none) %to, ptr readonly captures(none) %from)
define void @copy(ptr %to, ptr writable %from) {
  %v = call i32 @get(ptr %from)
  store i32 %v, ptr %to
  ret void
}

; CHECK: @keeps(ptr %p)
define void @keeps(ptr %p) {
  store ptr %p, ptr @g
  ret void
}

; CHECK: @returns(ptr readnone %p)
define ptr @returns(ptr %p) {
  ret ptr %p
}

; CHECK: @replaceable(ptr %p) {
define linkonce_odr void @replaceable(ptr %p) {
  ret void
}

; CHECK: define noalias ptr @allocates(
define ptr @allocates() {
  %p = call ptr @malloc(i64 4)
  ret ptr %p
}

; CHECK: define ptr @allocates_and_keeps(
define ptr @allocates_and_keeps() {
  %p = call ptr @malloc(i64 4)
  store ptr %p, ptr @g
  ret ptr %p
}

; CHECK: @spins() [[SPINS:#[0-9]+]]
define void @spins() {
entry:
  br label %loop
loop:
  br label %loop
}

; CHECK: @recurses_on_global(ptr writeonly captures(none) %p, i1 %c) [[RECURSES:#[0-9]+]]
define void @recurses_on_global(ptr %p, i1 %c) {
  store ptr null, ptr %p
  br i1 %c, label %again, label %done
again:
  call void @recurses_on_global(ptr @g, i1 false)
  ret void
done:
  ret void
}

; CHECK: @calls_unknown(ptr %p) {
define void @calls_unknown(ptr %p) {
  call void @unknown(ptr %p)
  ret void
}

; CHECK: [[GET]] = { nofree norecurse nosync nounwind willreturn memory(argmem: read) }
; CHECK: [[SPINS]] = { nofree norecurse noreturn nosync nounwind memory(none) }
; CHECK: [[RECURSES]] = { nofree nosync nounwind memory(write
