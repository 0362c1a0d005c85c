//! The generator's programs run natively as they do in the interpreter. `NATIVE_SEEDS` says how many.
#![cfg(all(feature = "testing", target_os = "linux"))]

use std::sync::Mutex;

use swpp_midend::interp::{Datum, Interpreter, Stop};
use swpp_midend::ir::Module;
use swpp_midend::native::Jit;
use swpp_midend::pipeline;
use swpp_midend::target::{AArch64, ForCranelift, X86_64};
use swpp_midend::testing::{Generator, Profile, Shape};

use crate::linked::{self, Machine};
use crate::options;

/// The shapes that seeds take turns to be rich in.
const FOCUSES: [&[Shape]; 4] = [
    &[],
    &[Shape::Stream],
    &[Shape::Pressure, Shape::Nest, Shape::Pointers],
    &[Shape::Switch, Shape::Irreducible, Shape::Records],
];

#[derive(Debug, PartialEq)]
struct Behaviour {
    /// The part of `main`'s result that a process can give.
    status: u8,
    printed: String,
}

/// None if the program calls `exit`, which in the JIT would end this process.
fn interpreted(module: &Module) -> Option<Behaviour> {
    let mut interpreter = Interpreter::new(module);
    let status = match interpreter.call("main", &[]) {
        Ok(Datum::Bits(status)) => status as u8,
        Err(error) if matches!(error.stop, Stop::Exit(_)) => return None,
        other => panic!("the program gives {other:?}"),
    };
    let printed = String::from_utf8_lossy(interpreter.stdout()).into_owned();
    Some(Behaviour { status, printed })
}

/// Generated programs print only `%lld`, and on Linux a variadic integer is passed as any other is.
fn in_the_jit(module: &Module, cranelift_optimises: bool) -> Behaviour {
    static PRINTED: Mutex<String> = Mutex::new(String::new());
    extern "C" fn printf(_format: *const u8, number: i64) -> i32 {
        let line = format!("{number}\n");
        *PRINTED.lock().unwrap() += &line;
        line.len() as i32
    }
    let symbols = [("printf", printf as *const u8)];
    let jit = Jit::with_symbols(module, &options(cranelift_optimises, None), &symbols).unwrap();
    let main: extern "C" fn() -> u32 = unsafe { jit.function("main") }.unwrap();
    let status = main() as u8;
    let printed = std::mem::take(&mut *PRINTED.lock().unwrap());
    Behaviour { status, printed }
}

fn as_an_object(machine: Machine, module: &Module) -> Behaviour {
    let output = linked::run(machine, module, "", &[]);
    Behaviour {
        status: output.status.code().expect("the program ends without a signal") as u8,
        printed: String::from_utf8_lossy(&output.stdout).into_owned(),
    }
}

#[test]
fn generated_programs_agree() {
    let seeds = std::env::var("NATIVE_SEEDS").map_or(40, |count| count.parse().unwrap());
    let mut compared = 0;
    for seed in 0..seeds {
        println!("seed {seed}");
        let generator = Generator::new(Profile::Native).focused_on(FOCUSES[seed as usize % FOCUSES.len()]);
        let module = generator.seeded(seed).module();
        let Some(expected) = interpreted(&module) else { continue };
        compared += 1;

        let cranelift_optimises = seed % 5 == 0;
        assert_eq!(in_the_jit(&module, cranelift_optimises), expected);
        let mut optimised = module.clone();
        pipeline::o2(&ForCranelift(&X86_64)).run(&mut optimised).unwrap();
        assert_eq!(in_the_jit(&optimised, cranelift_optimises), expected, "after -O2");

        for &machine in Machine::wanted() {
            assert_eq!(as_an_object(machine, &module), expected, "on {machine:?}");
            let passes = match machine {
                Machine::X86_64 => pipeline::o2(&ForCranelift(&X86_64)),
                Machine::AArch64 => pipeline::o2(&ForCranelift(&AArch64)),
            };
            let mut optimised = module.clone();
            passes.run(&mut optimised).unwrap();
            assert_eq!(as_an_object(machine, &optimised), expected, "on {machine:?}, after -O2");
        }
    }
    assert!(compared > seeds / 2);
}
