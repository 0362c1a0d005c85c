; A pointer that is an allocation or else points nowhere, as that of a Rust `Vec`, is as good as the allocation.
; pass:
; print: alias
target triple = "x86_64-unknown-linux-gnu"

declare noalias ptr @malloc(i64)

; CHECK-LABEL: @dangling
; CHECK-NEXT: 0: call @malloc
; CHECK-NEXT: 1: store %data
; CHECK-NEXT: 2: store %q, no 1
define void @dangling(ptr %q, i1 %is_empty) {
  %block = call ptr @malloc(i64 8)
  %data = select i1 %is_empty, ptr inttoptr (i64 8 to ptr), ptr %block
  store i32 0, ptr %data
  store i32 0, ptr %q
  ret void
}

; CHECK-LABEL: @null
; CHECK-NEXT: 0: call @malloc
; CHECK-NEXT: 1: store %data
; CHECK-NEXT: 2: store %q, no 1
define void @null(ptr %q, i1 %is_empty) {
  %block = call ptr @malloc(i64 8)
  %data = select i1 %is_empty, ptr null, ptr %block
  store i32 0, ptr %data
  store i32 0, ptr %q
  ret void
}

; CHECK-LABEL: @beyond_the_first_page
; CHECK-NEXT: 0: call @malloc
; CHECK-NEXT: 1: store %data
; CHECK-NEXT: 2: store %q, may 1
define void @beyond_the_first_page(ptr %q, i1 %is_empty) {
  %block = call ptr @malloc(i64 8)
  %data = select i1 %is_empty, ptr inttoptr (i64 4096 to ptr), ptr %block
  store i32 0, ptr %data
  store i32 0, ptr %q
  ret void
}

; CHECK-LABEL: @valid_null
; CHECK-NEXT: 0: call @malloc
; CHECK-NEXT: 1: store %data
; CHECK-NEXT: 2: store %q, may 1
define void @valid_null(ptr %q, i1 %is_empty) null_pointer_is_valid {
  %block = call ptr @malloc(i64 8)
  %data = select i1 %is_empty, ptr null, ptr %block
  store i32 0, ptr %data
  store i32 0, ptr %q
  ret void
}

; CHECK-LABEL: @valid_first_page
; CHECK-NEXT: 0: call @malloc
; CHECK-NEXT: 1: store %data
; CHECK-NEXT: 2: store %q, may 1
define void @valid_first_page(ptr %q, i1 %is_empty) null_pointer_is_valid {
  %block = call ptr @malloc(i64 8)
  %data = select i1 %is_empty, ptr inttoptr (i64 8 to ptr), ptr %block
  store i32 0, ptr %data
  store i32 0, ptr %q
  ret void
}
