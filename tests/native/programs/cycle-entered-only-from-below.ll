; The trap cuts one way into a cycle with two entries, so a block is then reached only from one that lies after it.
; expect: 21 21

declare void @print(i64)
declare void @llvm.trap()

define void @trap_on_true(i1 %fails, i64 %x) noinline {
entry:
  br i1 %fails, label %fail, label %second
fail:
  call void @llvm.trap()
  br label %first
first:
  %shown = phi i64 [ 0, %fail ], [ %tripled, %second ]
  call void @print(i64 %shown)
  br i1 %fails, label %second, label %exit
second:
  %tripled = mul i64 %x, 3
  br label %first
exit:
  ret void
}

define void @trap_on_false(i1 %works, i64 %x) noinline {
entry:
  br i1 %works, label %second, label %fail
fail:
  call void @llvm.trap()
  br label %first
first:
  %shown = phi i64 [ 0, %fail ], [ %tripled, %second ]
  call void @print(i64 %shown)
  br i1 %works, label %exit, label %second
second:
  %tripled = mul i64 %x, 3
  br label %first
exit:
  ret void
}

define i32 @main() {
  call void @trap_on_true(i1 false, i64 7)
  call void @trap_on_false(i1 true, i64 7)
  ret i32 0
}
