; What a simple front end makes of this, with every variable in a slot:
;
;   void running_sum(int *a, int n) { for (int i = 1; i < n; i++) a[i] += a[i - 1]; }
;   int main() { int a[] = {1, 2, 3, 4, 5}; running_sum(a, 5); printf("%d\n", a[4]); }

@numbers = internal global [5 x i32] [i32 1, i32 2, i32 3, i32 4, i32 5]
@format = private constant [4 x i8] c"%d\0A\00"

declare i32 @printf(ptr, ...)

define void @running_sum(ptr %a, i32 %n) {
entry:
  %counter = alloca i32
  store i32 1, ptr %counter
  br label %test
test:
  %i = load i32, ptr %counter
  %more = icmp slt i32 %i, %n
  br i1 %more, label %body, label %done
body:
  %before = sub nsw i32 %i, 1
  %from = getelementptr inbounds i32, ptr %a, i32 %before
  %to = getelementptr inbounds i32, ptr %a, i32 %i
  %previous = load i32, ptr %from
  %own = load i32, ptr %to
  %sum = add nsw i32 %own, %previous
  store i32 %sum, ptr %to
  %next = add nsw i32 %i, 1
  store i32 %next, ptr %counter
  br label %test
done:
  ret void
}

define i32 @main() {
  call void @running_sum(ptr @numbers, i32 5)
  %last = load i32, ptr getelementptr inbounds (i32, ptr @numbers, i64 4)
  call i32 (ptr, ...) @printf(ptr @format, i32 %last)
  ret i32 0
}
