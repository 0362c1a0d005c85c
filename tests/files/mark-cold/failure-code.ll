; pass: mark-cold
; unchanged: @shared @before_failure @in_main_loop @handler @exported_helper @known_hot

@methods = internal constant [1 x ptr] [ptr @in_table]

declare void @may_throw()
declare i32 @personality(...)
declare void @report(ptr) cold noreturn

define void @panic() cold noreturn {
  call void @only_in_panic()
  call void @shared()
  call void @exported_helper()
  call void @known_hot()
  unreachable
}

define void @main_loop() noreturn {
  call void @in_main_loop()
  unreachable
}

define void @api(i1 %failed) personality ptr @personality {
  call void @shared()
  br i1 %failed, label %fail, label %on
fail:
  call void @before_failure()
  call void @report(ptr @methods)
  unreachable
on:
  invoke void @may_throw() to label %again unwind label %clean_up
again:
  invoke void @may_throw() to label %done unwind label %catch
clean_up:
  %pair = landingpad { ptr, i32 } cleanup
  call void @only_in_clean_up()
  resume { ptr, i32 } %pair
catch:
  %caught = landingpad { ptr, i32 } catch ptr null
  call void @handler()
  br label %done
done:
  ret void
}

; CHECK: @only_in_panic() #2
define internal void @only_in_panic() {
  call void @deeper()
  ret void
}

; CHECK: @deeper() #2
define internal void @deeper() {
  ret void
}

; CHECK: @in_table() #2
define internal void @in_table() {
  ret void
}

; CHECK: @only_in_clean_up() #2
define internal void @only_in_clean_up() {
  ret void
}

; CHECK: @shared() {
define internal void @shared() {
  ret void
}

; It may be what the program is for, and never return.
; CHECK: @before_failure() {
define internal void @before_failure() {
  ret void
}

; CHECK: @in_main_loop() {
define internal void @in_main_loop() {
  ret void
}

; CHECK: @handler() {
define internal void @handler() {
  ret void
}

; CHECK: @exported_helper() {
define void @exported_helper() {
  ret void
}

; CHECK: @known_hot() #3
define internal void @known_hot() hot {
  ret void
}

; CHECK: #2 = { cold minsize optsize }
; CHECK: #3 = { hot }
