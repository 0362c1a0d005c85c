; What compiled programs call. An exception is a C++ `long`, so that the system's unwinder does the rest.

@_ZTIl = external constant ptr
@format = private constant [5 x i8] c"%ld\0A\00"

declare i32 @printf(ptr, ...)
declare ptr @calloc(i64, i64)
declare ptr @__cxa_allocate_exception(i64)
declare void @__cxa_throw(ptr, ptr, ptr)
declare ptr @__cxa_begin_catch(ptr)
declare void @__cxa_end_catch()

define void @runtime.print(i64 %number) {
  call i32 (ptr, ...) @printf(ptr @format, i64 %number)
  ret void
}

; Zeroed memory. If there is not enough, it throws -2.
define ptr @runtime.allocate(i64 %count, i64 %size) {
  %memory = call ptr @calloc(i64 %count, i64 %size)
  %failed = icmp eq ptr %memory, null
  br i1 %failed, label %fail, label %done
fail:
  call void @runtime.throw(i64 -2)
  unreachable
done:
  ret ptr %memory
}

define void @runtime.throw(i64 %code) cold noreturn {
  %exception = call ptr @__cxa_allocate_exception(i64 8)
  store i64 %code, ptr %exception
  call void @__cxa_throw(ptr %exception, ptr @_ZTIl, ptr null)
  unreachable
}

; Ends an exception that has been caught, and gives what was thrown.
define i64 @runtime.catch(ptr %exception) {
  %thrown = call ptr @__cxa_begin_catch(ptr %exception)
  %code = load i64, ptr %thrown
  call void @__cxa_end_catch()
  ret i64 %code
}
