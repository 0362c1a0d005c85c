//! The JIT: its host, its modules, its threads and its frames.

use swpp_midend::native::{Jit, NativeError, NativeOptions};

use crate::{module, options};

#[test]
#[cfg(target_os = "linux")]
fn the_jit_calls_its_host_and_the_c_library() {
    extern "C" fn triple(x: f64) -> f64 {
        3.0 * x
    }
    let module = module(
        "@format = private constant [8 x i8] c\"%d %.2f\\00\" | declare double @triple(double) | declare i32 @sprintf(ptr, ptr, ...)
         define i32 @f(ptr %to) { | %x = call double @triple(double 0.5) | %n = call i32 (ptr, ptr, ...) @sprintf(ptr %to, ptr @format, i32 7, double %x) | ret i32 %n | }",
    );
    assert_eq!(Jit::new(&module).err(), Some(NativeError::Unresolved("triple".into())));
    let jit = Jit::with_symbols(&module, &options(false, None), &[("triple", triple as *const u8)]).unwrap();
    let f: extern "C" fn(*mut u8) -> i32 = unsafe { jit.function("f") }.unwrap();
    let mut text = [0; 32];
    let length = f(text.as_mut_ptr());
    assert_eq!(&text[..length as usize], b"7 1.50");
}

#[test]
#[cfg(target_os = "linux")]
fn variadic_calls_through_pointers() {
    // The pointer to the callee lands in each argument register in turn, and then on the stack.
    for (ints, floats) in [(0, 1), (1, 1), (2, 2), (3, 1), (4, 1), (6, 10)] {
        let format = "%d".repeat(ints) + &"%g".repeat(floats);
        let args = ", i32 7".repeat(ints) + &", double 0.5".repeat(floats);
        let module = module(&format!(
            "@format = private constant [{} x i8] c\"{format}\\00\" | @callee = global ptr @sprintf | declare i32 @sprintf(ptr, ptr, ...)
             define i32 @f(ptr %to) {{ | %f = load ptr, ptr @callee | %n = call i32 (ptr, ptr, ...) %f(ptr %to, ptr @format{args}) | ret i32 %n | }}",
            format.len() + 1
        ));
        let jit = Jit::new(&module).unwrap();
        let f: extern "C" fn(*mut u8) -> i32 = unsafe { jit.function("f") }.unwrap();
        let mut text = [0; 64];
        let length = f(text.as_mut_ptr());
        assert_eq!(
            &text[..length as usize],
            ("7".repeat(ints) + &"0.5".repeat(floats)).as_bytes()
        );
    }
}

#[test]
fn mathematical_intrinsics() {
    let cases = [
        ("%r = call double @llvm.exp2.f64(double %x)", 2f64.powf(2.5)),
        ("%r = call double @llvm.powi.f64.i32(double %x, i32 -2)", 0.16),
        ("%r = call double @llvm.ldexp.f64.i32(double %x, i32 2)", 10.0),
        (
            "%n = call i64 @llvm.lround.i64.f64(double %x) | %r = sitofp i64 %n to double",
            3.0,
        ),
        (
            "%n = call i32 @llvm.lrint.i32.f64(double %x) | %r = sitofp i32 %n to double",
            2.0,
        ),
        (
            "%v = insertelement <2 x double> zeroinitializer, double %x, i32 1 | %w = call <2 x double> @llvm.pow.v2f64(<2 x double> %v, <2 x double> splat (double 2.0)) | %r = call double @llvm.vector.reduce.fadd.v2f64(double 1.0, <2 x double> %w)",
            7.25,
        ),
        (
            "%v = call <2 x float> @llvm.powi.v2f32.i32(<2 x float> <float 2.0, float -1.0>, i32 16777217) | %e = extractelement <2 x float> %v, i32 1 | %r = fpext float %e to double",
            -1.0,
        ),
    ];
    for (body, expected) in cases {
        let jit = Jit::new(&module(&format!(
            "define double @f(double %x) {{ | {body} | ret double %r | }}"
        )))
        .unwrap();
        let f: extern "C" fn(f64) -> f64 = unsafe { jit.function("f") }.unwrap();
        assert!((f(2.5) - expected).abs() < 1e-12, "{body}: {}", f(2.5));
    }
}

#[test]
fn the_jit_checks_names_and_types() {
    let jit = Jit::new(&module(
        "@v = global i8 0 | define i1 @f(i64 %x, ptr %p) { | ret i1 true | }",
    ))
    .unwrap();
    unsafe {
        assert!(jit.function::<extern "C" fn(u64, *const u8) -> bool>("f").unwrap()(
            0,
            std::ptr::null()
        ));
        let message = jit
            .function::<extern "C" fn(f64, usize) -> bool>("f")
            .unwrap_err()
            .to_string();
        assert!(
            message.starts_with("@f has the type `i1 (i64, ptr)`, so it cannot be called as `extern"),
            "{message}"
        );
        assert!(jit.function::<extern "C" fn(u64) -> bool>("f").is_err());
        assert!(jit.function::<extern "C" fn(u64, usize)>("f").is_err());
        assert!(jit.function::<extern "C" fn(u32, usize) -> bool>("f").is_err());
        for name in ["v", "g"] {
            assert_eq!(
                jit.function::<extern "C" fn()>(name).err(),
                Some(NativeError::NoFunction(name.into()))
            );
        }
    }
}

#[test]
fn threads_share_a_jit() {
    let jit = Jit::new(&module("define i32 @same(i32 %x) { | ret i32 %x | }")).unwrap();
    let call = || unsafe { jit.function::<extern "C" fn(i32) -> i32>("same") }.unwrap()(5);
    assert_eq!(std::thread::scope(|scope| scope.spawn(call).join().unwrap()), 5);
    std::thread::spawn(move || drop(jit)).join().unwrap();
}

#[test]
fn modules_are_added_and_removed() {
    extern "C" fn seven() -> i32 {
        7
    }
    let jit = Jit::empty(&NativeOptions::default());
    jit.set_resolver(|name| (name == "seven").then_some(seven as *const u8));
    let counter = "@count = linkonce_odr global i32 0 |";
    let runtime = format!(
        "{counter} declare i32 @seven() | define i32 @bump() {{ | %s = call i32 @seven() | %o = atomicrmw add ptr @count, i32 %s seq_cst | ret i32 %o | }}"
    );
    let runtime = jit.add(&module(&runtime)).unwrap();
    let query = module(&format!(
        "{counter} declare i32 @bump() | define i32 @query() {{ | call i32 @bump() | %n = load i32, ptr @count | ret i32 %n | }}"
    ));
    for round in 1..4 {
        let added = jit.add(&query).unwrap();
        assert_eq!(jit.add(&query), Err(NativeError::Duplicate("query".into())));
        assert_eq!(
            unsafe { jit.function::<extern "C" fn() -> i32>("query") }.unwrap()(),
            7 * round
        );
        assert!(matches!(jit.remove(runtime), Err(NativeError::InUse(_))));
        jit.remove(added).unwrap();
        assert_eq!(jit.address("query"), None);
    }
    jit.remove(runtime).unwrap();
    assert_eq!(jit.add(&query), Err(NativeError::Unresolved("bump".into())));
}

#[test]
fn modules_that_come_together_call_each_other() {
    let half = |own: &str, other: &str, at_zero: bool| {
        module(&format!(
            "declare i1 @{other}(i32) | define i1 @{own}(i32 %n) {{ | %z = icmp eq i32 %n, 0 | br i1 %z, label %a, label %b
             a: | ret i1 {at_zero} | b: | %k = sub i32 %n, 1 | %r = call i1 @{other}(i32 %k) | ret i1 %r | }}"
        ))
    };
    let jit = Jit::empty(&NativeOptions::default());
    jit.add_all(&[&half("even", "odd", true), &half("odd", "even", false)])
        .unwrap();
    let even: extern "C" fn(i32) -> bool = unsafe { jit.function("even") }.unwrap();
    assert_eq!((even(10), even(7)), (true, false));
}

#[test]
fn freed_pages_come_back_as_zeros() {
    let module = module("@v = global [9000 x i8] zeroinitializer");
    for _ in 0..3 {
        let jit = Jit::new(&module).unwrap();
        let bytes = unsafe { std::slice::from_raw_parts_mut(jit.address("v").unwrap().cast_mut(), 9000) };
        assert!(bytes.iter().all(|&byte| byte == 0));
        bytes.fill(1);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn live_jits_share_their_mappings() {
    let mappings = || std::fs::read_to_string("/proc/self/maps").unwrap().lines().count();
    let module = module("@v = global i8 1");
    let before = mappings();
    let jits: Vec<Jit> = (0..2000).map(|_| Jit::new(&module).unwrap()).collect();
    assert!(mappings() < before + jits.len() / 4);
}

#[test]
fn each_thread_has_its_own_thread_locals() {
    let jit = Jit::new(&module(
        "@n = thread_local global i32 5, align 64 | @z = thread_local global i32 0
         define i32 @next() { | %p = call ptr @llvm.threadlocal.address.p0(ptr @n) | %o = atomicrmw add ptr %p, i32 1 monotonic
           %k = atomicrmw add ptr @z, i32 10 monotonic | %r = add i32 %o, %k | ret i32 %r | }",
    ))
    .unwrap();
    let next: extern "C" fn() -> i32 = unsafe { jit.function("next") }.unwrap();
    assert_eq!((next(), next()), (5, 16));
    assert_eq!(std::thread::spawn(move || next()).join().unwrap(), 5);
    let own = jit.address("n").unwrap().cast::<i32>();
    assert_eq!((unsafe { *own }, own.addr() % 64), (7, 0));
}

#[test]
#[cfg(target_os = "linux")]
fn a_panic_crosses_compiled_frames_and_runs_their_cleanups() {
    extern "C-unwind" fn fail() {
        std::panic::resume_unwind(Box::new(7i32));
    }
    let module = module(
        "declare void @fail() | declare i32 @__gcc_personality_v0(...)
         define void @plain(i64 %n) { | %room = alloca i8, i64 %n | call void @fail() | ret void | }
         define void @guarded(ptr %flag) personality ptr @__gcc_personality_v0 { | invoke void @plain(i64 99) to label %done unwind label %pad
         done: | ret void | pad: | %e = landingpad { ptr, i32 } cleanup | store i8 1, ptr %flag | resume { ptr, i32 } %e | }",
    );
    let jit = Jit::with_symbols(&module, &NativeOptions::default(), &[("fail", fail as *const u8)]).unwrap();
    let guarded: extern "C-unwind" fn(*mut bool) = unsafe { jit.function("guarded") }.unwrap();
    let mut has_cleaned_up = false;
    let flag = &raw mut has_cleaned_up;
    let payload = std::panic::catch_unwind(|| guarded(flag)).unwrap_err();
    assert_eq!((payload.downcast_ref(), has_cleaned_up), (Some(&7i32), true));
}

#[test]
fn a_collector_finds_and_moves_its_roots() {
    static JIT: std::sync::OnceLock<Jit> = std::sync::OnceLock::new();
    /// Moves each object on by four words.
    extern "C" fn collect(return_address: *const u8, frame: *mut u8) {
        let roots = JIT.get().unwrap().stack_map(return_address).unwrap();
        assert_eq!(roots.len(), 1);
        let root = unsafe { &mut *frame.offset(roots[0] as isize).cast::<*mut [i64; 4]>() };
        unsafe { root.add(1).write(root.replace([-1; 4])) };
        *root = unsafe { root.add(1) };
    }
    let module = module(
        r#"declare void @collect(ptr, ptr)
         define void @safepoint() { | %r = call ptr @llvm.returnaddress(i32 0) | %f = call ptr @llvm.frameaddress.p0(i32 1)
           call void @collect(ptr %r, ptr %f) | ret void | }
         define i64 @sum(ptr addrspace(1) %object) gc "moving" { | entry: | br label %loop
         loop: | %at = phi ptr addrspace(1) [%object, %entry], [%next, %loop] | %sum = phi i64 [0, %entry], [%more, %loop]
           call void @safepoint() | %n = load i64, ptr addrspace(1) %at | %more = add i64 %sum, %n
           %next = getelementptr i64, ptr addrspace(1) %at, i64 1 | %done = icmp eq i64 %n, 0 | br i1 %done, label %end, label %loop
         end: | ret i64 %more | }"#,
    );
    let jit = JIT.get_or_init(|| {
        Jit::with_symbols(&module, &NativeOptions::default(), &[("collect", collect as *const u8)]).unwrap()
    });
    let sum: extern "C" fn(*mut [i64; 4]) -> i64 = unsafe { jit.function("sum") }.unwrap();
    let mut heap = [[1, 20, 300, 0], [9; 4], [9; 4], [9; 4], [9; 4]];
    assert_eq!(sum(heap.as_mut_ptr()), 321);
    assert_eq!(heap[4], [1, 20, 300, 0]);
}
