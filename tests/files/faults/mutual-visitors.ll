; Inlining around a cycle of calls must not multiply the code.
; pass: -O2
; count: call <= 8

define void @visit0(ptr %node) {
  %is_empty = icmp eq ptr %node, null
  br i1 %is_empty, label %done, label %more
more:
  %left = load ptr, ptr %node
  call void @visit1(ptr %left)
  %place = getelementptr i8, ptr %node, i64 8
  %right = load ptr, ptr %place
  call void @visit2(ptr %right)
  br label %done
done:
  ret void
}

define void @visit1(ptr %node) {
  %is_empty = icmp eq ptr %node, null
  br i1 %is_empty, label %done, label %more
more:
  %left = load ptr, ptr %node
  call void @visit2(ptr %left)
  %place = getelementptr i8, ptr %node, i64 8
  %right = load ptr, ptr %place
  call void @visit7(ptr %right)
  br label %done
done:
  ret void
}

define void @visit2(ptr %node) {
  %is_empty = icmp eq ptr %node, null
  br i1 %is_empty, label %done, label %more
more:
  %left = load ptr, ptr %node
  call void @visit3(ptr %left)
  %place = getelementptr i8, ptr %node, i64 8
  %right = load ptr, ptr %place
  call void @visit0(ptr %right)
  br label %done
done:
  ret void
}

define void @visit3(ptr %node) {
  %is_empty = icmp eq ptr %node, null
  br i1 %is_empty, label %done, label %more
more:
  %left = load ptr, ptr %node
  call void @visit4(ptr %left)
  %place = getelementptr i8, ptr %node, i64 8
  %right = load ptr, ptr %place
  call void @visit5(ptr %right)
  br label %done
done:
  ret void
}

define void @visit4(ptr %node) {
  %is_empty = icmp eq ptr %node, null
  br i1 %is_empty, label %done, label %more
more:
  %left = load ptr, ptr %node
  call void @visit5(ptr %left)
  %place = getelementptr i8, ptr %node, i64 8
  %right = load ptr, ptr %place
  call void @visit10(ptr %right)
  br label %done
done:
  ret void
}

define void @visit5(ptr %node) {
  %is_empty = icmp eq ptr %node, null
  br i1 %is_empty, label %done, label %more
more:
  %left = load ptr, ptr %node
  call void @visit6(ptr %left)
  %place = getelementptr i8, ptr %node, i64 8
  %right = load ptr, ptr %place
  call void @visit3(ptr %right)
  br label %done
done:
  ret void
}

define void @visit6(ptr %node) {
  %is_empty = icmp eq ptr %node, null
  br i1 %is_empty, label %done, label %more
more:
  %left = load ptr, ptr %node
  call void @visit7(ptr %left)
  %place = getelementptr i8, ptr %node, i64 8
  %right = load ptr, ptr %place
  call void @visit8(ptr %right)
  br label %done
done:
  ret void
}

define void @visit7(ptr %node) {
  %is_empty = icmp eq ptr %node, null
  br i1 %is_empty, label %done, label %more
more:
  %left = load ptr, ptr %node
  call void @visit8(ptr %left)
  %place = getelementptr i8, ptr %node, i64 8
  %right = load ptr, ptr %place
  call void @visit1(ptr %right)
  br label %done
done:
  ret void
}

define void @visit8(ptr %node) {
  %is_empty = icmp eq ptr %node, null
  br i1 %is_empty, label %done, label %more
more:
  %left = load ptr, ptr %node
  call void @visit9(ptr %left)
  %place = getelementptr i8, ptr %node, i64 8
  %right = load ptr, ptr %place
  call void @visit6(ptr %right)
  br label %done
done:
  ret void
}

define void @visit9(ptr %node) {
  %is_empty = icmp eq ptr %node, null
  br i1 %is_empty, label %done, label %more
more:
  %left = load ptr, ptr %node
  call void @visit10(ptr %left)
  %place = getelementptr i8, ptr %node, i64 8
  %right = load ptr, ptr %place
  call void @kernel(ptr %right)
  br label %done
done:
  ret void
}

define void @visit10(ptr %node) {
  %is_empty = icmp eq ptr %node, null
  br i1 %is_empty, label %done, label %more
more:
  %left = load ptr, ptr %node
  call void @kernel(ptr %left)
  %place = getelementptr i8, ptr %node, i64 8
  %right = load ptr, ptr %place
  call void @visit4(ptr %right)
  br label %done
done:
  ret void
}

define void @kernel(ptr %node) {
  %is_empty = icmp eq ptr %node, null
  br i1 %is_empty, label %done, label %more
more:
  %left = load ptr, ptr %node
  call void @visit0(ptr %left)
  %place = getelementptr i8, ptr %node, i64 8
  %right = load ptr, ptr %place
  call void @visit9(ptr %right)
  br label %done
done:
  ret void
}
