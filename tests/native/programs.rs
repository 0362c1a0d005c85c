//! Each file under `programs/` prints its `; expect:` lines in the JIT. `tools/native-programs` runs the same files as
//! objects, on both machines. A line `; only: x86_64` keeps a file to one.

use std::cell::RefCell;
use std::path::Path;

use swpp_midend::native::Jit;
use swpp_midend::{ir, pipeline, target, text};

use crate::options;

thread_local! {
    static PRINTED: RefCell<Vec<String>> = RefCell::default();
}

extern "C" fn print(number: i64) {
    PRINTED.with_borrow_mut(|lines| lines.push(number.to_string()));
}

fn run(module: &ir::Module, optimize: bool) -> Vec<String> {
    let jit = Jit::with_symbols(module, &options(optimize, None), &[("print", print as *const u8)]).unwrap();
    let main: extern "C" fn() -> i32 = unsafe { jit.function("main") }.unwrap();
    assert_eq!(main(), 0);
    drop(jit);
    PRINTED.take()
}

#[test]
fn programs_print_what_they_should() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/native/programs");
    for entry in std::fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        let source = std::fs::read_to_string(&path).unwrap();
        let header = |key| source.lines().filter_map(move |line| line.strip_prefix(key));
        if header("; only: ").any(|machine| machine != std::env::consts::ARCH) {
            continue;
        }
        let expected: Vec<&str> = header("; expect: ").flat_map(str::split_whitespace).collect();
        let host = ir::Module::for_host().ctx.triple;
        let mut module = text::parse(format!("target triple = \"{host}\"\n{source}")).unwrap();
        ir::verify(&module).unwrap();
        assert_eq!(run(&module, false), expected, "{}", path.display());
        pipeline::o2(&target::ForCranelift(&target::X86_64))
            .run(&mut module)
            .unwrap();
        assert_eq!(run(&module, false), expected, "{}, optimised", path.display());
        assert_eq!(
            run(&module, true),
            expected,
            "{}, optimised by Cranelift too",
            path.display()
        );
    }
}
