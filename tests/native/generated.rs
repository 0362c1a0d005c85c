//! The generator's programs run natively as they do in the interpreter.
#![cfg(all(feature = "testing", target_os = "linux"))]

use swpp_midend::interp::Interpreter;
use swpp_midend::native::Jit;

use crate::options;

/// Generated programs print only `%lld`, and on Linux a variadic integer is passed as any other is.
#[test]
fn generated_programs_agree() {
    use swpp_midend::testing::{Generator, Profile, Shape};
    use swpp_midend::{pass::Driver, pipeline, target::X86_64};

    static PRINTED: std::sync::Mutex<String> = std::sync::Mutex::new(String::new());
    extern "C" fn printf(_format: *const u8, number: i64) -> i32 {
        let line = format!("{number}\n");
        *PRINTED.lock().unwrap() += &line;
        line.len() as i32
    }

    let (seeds, mut compared) = (
        std::env::var("NATIVE_SEEDS").map_or(40, |count| count.parse().unwrap()),
        0,
    );
    for seed in 0..seeds {
        let program = Generator::new(Profile::Native)
            .focused_on(if seed % 3 == 0 { &[Shape::Stream] } else { &[] })
            .seeded(seed);
        let mut module = program.module();
        let mut interpreter = Interpreter::new(&module);
        let status = match interpreter.call("main", &[]) {
            // It would end this process.
            Err(error) if matches!(error.stop, swpp_midend::interp::Stop::Exit(_)) => continue,
            other => other.unwrap_or_else(|error| panic!("seed {seed}: {error}")),
        };
        let expected = (status, String::from_utf8_lossy(interpreter.stdout()).into_owned());
        drop(interpreter);
        for is_optimised in [false, true] {
            if is_optimised {
                Driver::new(&X86_64).run(&pipeline::o2(&X86_64), &mut module).unwrap();
            }
            let jit = Jit::with_symbols(
                &module,
                &options(is_optimised, None),
                &[("printf", printf as *const u8)],
            );
            let jit = jit.unwrap_or_else(|error| panic!("seed {seed}: {error}"));
            let main: extern "C" fn() -> u32 = unsafe { jit.function("main") }.unwrap();
            let actual = (main().into(), std::mem::take(&mut *PRINTED.lock().unwrap()));
            assert_eq!(
                actual,
                expected,
                "seed {seed}, optimised: {is_optimised}\n{}",
                program.text()
            );
        }
        compared += 1;
    }
    assert!(compared > seeds / 2);
}

#[test]
fn lowering_refines_generated_programs() {
    use swpp_midend::pass::Pipeline;
    use swpp_midend::testing::{PassTest, Shape};
    use swpp_midend::transform::lower::Lower;

    let test = PassTest::new(Pipeline::new().then(Lower::default())).focused_on(&[Shape::Jumps]);
    let summary = test.run(0..30).unwrap_or_else(|failure| panic!("{failure}"));
    assert!(5 * summary.changed >= summary.programs, "{summary}");
}
