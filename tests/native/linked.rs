//! Runs modules as objects. The tests that compare with the interpreter do this too where `NATIVE_OBJECTS` is set. It
//! needs an x86-64 with `gcc`, `aarch64-linux-gnu-gcc` and `qemu-aarch64`.

use std::fs::File;
use std::path::Path;
use std::process::{Command, Output};

use swpp_midend::ir::Module;
use swpp_midend::native::emit_object;

use crate::options;

/// What an object is made for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Machine {
    /// With SSE2 alone. The JIT has all of this processor's features, and so gets other instructions.
    X86_64,
    AArch64,
}

impl Machine {
    pub const ALL: [Self; 2] = [Self::X86_64, Self::AArch64];

    /// Those on which objects are to be run.
    pub fn wanted() -> &'static [Self] {
        match std::env::var_os("NATIVE_OBJECTS") {
            Some(_) => &Self::ALL,
            None => &[],
        }
    }

    fn name(self) -> &'static str {
        match self {
            Self::X86_64 => "x86_64",
            Self::AArch64 => "aarch64",
        }
    }

    pub fn object(self, module: &Module) -> Vec<u8> {
        let triple = format!("{}-unknown-linux-gnu", self.name());
        emit_object(module, &options(false, Some(&triple))).unwrap_or_else(|error| panic!("{error}"))
    }

    fn command(self, program: &Path) -> Command {
        if self == Self::X86_64 {
            return Command::new(program);
        }
        let mut emulator = Command::new("qemu-aarch64");
        emulator.arg(program);
        emulator
    }
}

/// Links a module with some C, and runs the program on `input`.
pub fn run(machine: Machine, module: &Module, c_source: &str, input: &[u8]) -> Output {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    std::fs::write(path("module.o"), machine.object(module)).unwrap();
    std::fs::write(path("driver.c"), c_source).unwrap();
    std::fs::write(path("input"), input).unwrap();
    let linked = Command::new(format!("{}-linux-gnu-gcc", machine.name()))
        .args(["-static", "module.o", "driver.c", "-lm", "-o", "program"])
        .current_dir(&folder)
        .output()
        .unwrap();
    assert!(linked.status.success(), "{}", String::from_utf8_lossy(&linked.stderr));
    let mut program = machine.command(&path("program"));
    program.stdin(File::open(path("input")).unwrap()).output().unwrap()
}

/// The call `f{function}(x, y)`.
pub struct Call {
    pub function: usize,
    pub x: u128,
    pub y: u128,
}

/// The results of calls to a module's first `count` functions, which take two `i128`s and give one.
pub fn results<'a>(
    machine: Machine,
    module: &Module,
    count: usize,
    calls: impl Iterator<Item = &'a Call>,
) -> Vec<u128> {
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
    let output = run(machine, module, &driver, &input);
    assert!(output.status.success(), "on {machine:?}: {}", output.status);
    let (results, _) = output.stdout.as_chunks();
    results.iter().copied().map(u128::from_le_bytes).collect()
}
