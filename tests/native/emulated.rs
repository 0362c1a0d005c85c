//! Runs modules as objects for AArch64, under qemu. The tests that compare with the interpreter do this too where
//! `NATIVE_QEMU` is set. It needs `aarch64-linux-gnu-gcc` and `qemu-aarch64`.

use std::fs::File;
use std::process::{Command, Output};

use swpp_midend::ir::Module;
use swpp_midend::native::emit_object;

use crate::options;

pub fn is_wanted() -> bool {
    std::env::var_os("NATIVE_QEMU").is_some()
}

/// Links a module with some C, and runs the program on `input`.
pub fn run(module: &Module, c_source: &str, input: &[u8]) -> Output {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    let object = emit_object(module, &options(false, Some("aarch64-unknown-linux-gnu"))).unwrap();
    std::fs::write(path("module.o"), object).unwrap();
    std::fs::write(path("driver.c"), c_source).unwrap();
    std::fs::write(path("input"), input).unwrap();
    let linked = Command::new("aarch64-linux-gnu-gcc")
        .args(["-static", "module.o", "driver.c", "-lm", "-o", "program"])
        .current_dir(&folder)
        .output()
        .unwrap();
    assert!(linked.status.success(), "{}", String::from_utf8_lossy(&linked.stderr));
    let mut emulator = Command::new("qemu-aarch64");
    emulator.arg(path("program")).stdin(File::open(path("input")).unwrap());
    emulator.output().unwrap()
}

/// The call `f{function}(x, y)`.
pub struct Call {
    pub function: usize,
    pub x: u128,
    pub y: u128,
}

/// The results of calls to a module's first `count` functions, which take two `i128`s and give one.
pub fn results<'a>(module: &Module, count: usize, calls: impl Iterator<Item = &'a Call>) -> Vec<u128> {
    let names: Vec<String> = (0..count).map(|index| format!("f{index}")).collect();
    let names = names.join(", ");
    let driver = format!(
        "#include <stdio.h>
        typedef unsigned __int128 word;
        typedef word function(word, word);
        function {names};
        int main(void) {{
          function *functions[] = {{{names}}};
          for (word call[3]; fread(call, sizeof call, 1, stdin);) {{
            word result = functions[call[0]](call[1], call[2]);
            fwrite(&result, sizeof result, 1, stdout);
          }}
        }}"
    );
    let words = calls.flat_map(|call| [call.function as u128, call.x, call.y]);
    let input: Vec<u8> = words.flat_map(u128::to_le_bytes).collect();
    let output = run(module, &driver, &input);
    assert!(output.status.success(), "{}", output.status);
    let (results, _) = output.stdout.as_chunks();
    results.iter().copied().map(u128::from_le_bytes).collect()
}
