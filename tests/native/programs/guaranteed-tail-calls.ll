; Neither `tail` between `tailcc` functions nor `musttail` uses any stack, whatever lies on it.
; expect: 1 1 3
declare void @print(i64)

define tailcc i64 @few(i64 %n, i64 %last) noinline {
entry:
  %done = icmp eq i64 %n, 0
  br i1 %done, label %end, label %more
more:
  %k = sub i64 %n, 1
  %r = tail call tailcc i64 @many(i64 %k, i64 0, i64 1, i64 2, i64 3, i64 4, i64 5, i64 6, i64 7, i64 %last, double 1.0)
  br label %end
end:
  %result = phi i64 [ %last, %entry ], [ %r, %more ]
  ret i64 %result
}

define tailcc i64 @many(i64 %n, i64 %a0, i64 %a1, i64 %a2, i64 %a3, i64 %a4, i64 %a5, i64 %a6, i64 %a7, i64 %a8, double %d) noinline {
  %last = xor i64 %a8, %a1
  %r = tail call tailcc i64 @few(i64 %n, i64 %last)
  ret i64 %r
}

@again = global ptr @rotate

define weak void @clobber() {
  ret void
}

define i64 @rotate(i64 %n, i64 %a0, i64 %a1, i64 %a2, i64 %a3, i64 %a4, i64 %a5, i64 %a6, i64 %a7, i64 %a8) noinline {
  call void @clobber()
  %done = icmp eq i64 %n, 0
  br i1 %done, label %end, label %more
more:
  %k = sub i64 %n, 1
  %callee = load volatile ptr, ptr @again
  %r = musttail call i64 %callee(i64 %k, i64 %a1, i64 %a2, i64 %a3, i64 %a4, i64 %a5, i64 %a6, i64 %a7, i64 %a8, i64 %a0)
  ret i64 %r
end:
  ret i64 %a0
}

@three = global i64 3

define i32 @main() {
  %kept = load volatile i64, ptr @three
  %a = call tailcc i64 @few(i64 1000001, i64 0)
  call void @print(i64 %a)
  %b = call i64 @rotate(i64 1000000, i64 0, i64 1, i64 2, i64 3, i64 4, i64 5, i64 6, i64 7, i64 8)
  call void @print(i64 %b)
  call void @print(i64 %kept)
  ret i32 0
}
