//! Calls between our code and that of clang and gcc, in both directions, on both machines.
//!
//! ```sh
//! SIGNATURES=2000 SEED=1 cargo test --all-features --test ir c_abi -- --ignored --nocapture
//! ```
//!
//! It needs an x86-64 host with `clang-22`, `llc-22`, `gcc`, `aarch64-linux-gnu-gcc` and `qemu-aarch64`.
//!
//! For case N, each side has a function `SIDE_N` and a caller of the other's, `SIDE_calls_N`. A sender reads each value
//! from the table `sent`, and a receiver writes it to `got`. So no fault can cancel out on the way back.

use std::collections::{BTreeSet, HashMap};
use std::fmt::Write;
use std::path::Path;
use std::process::Command;

use swpp_midend::c_abi::{CFunction, CType};
use swpp_midend::ir::builder::FunctionBuilder;
use swpp_midend::ir::{Align, Module, Symbol, Type, Value};

use super::random::{self, Case, MAX_SIZE, MAX_VALUES, narrow_sign};

fn place(b: &mut FunctionBuilder<'_>, table: &str, position: usize) -> Value {
    let table = b.ctx().lookup(table).unwrap();
    b.offset_address(table.into(), position as u64 * MAX_SIZE)
}

fn read_sent(b: &mut FunctionBuilder<'_>, position: usize, ty: &CType) -> Value {
    let address = place(b, "sent", position);
    match ty {
        _ if ty.is_aggregate() => address,
        CType::Bool => {
            let byte = b.load(Type::I8, address);
            b.resize(byte, Type::I1, false)
        }
        _ => b.load(ty.value_type(b.ctx()), address),
    }
}

fn write_got(b: &mut FunctionBuilder<'_>, position: usize, ty: &CType, value: Value) {
    let address = place(b, "got", position);
    if ty.is_aggregate() {
        b.copy(b.ctx().array_type(Type::I8, ty.size()), address, value);
    } else if let Some(signed) = narrow_sign(ty) {
        let extended = b.resize(value, Type::I32, signed);
        b.store(extended, address);
    } else if *ty != CType::Void {
        b.store(value, address);
    }
}

pub fn our_side(triple: &str, cases: &[Case]) -> Module {
    let mut module = Module::for_triple(triple);
    for table in ["sent", "got"] {
        let ty = module.ctx.array_type(Type::I8, MAX_SIZE * MAX_VALUES as u64);
        module.ctx.add_symbol(Symbol::variable(table, ty, None)).unwrap();
    }
    for (number, case) in cases.iter().enumerate() {
        let types: Vec<CType> = case.values.iter().map(|value| value.ty.clone()).collect();
        let (result, params) = types.split_first().unwrap();
        let signature = match case.fixed {
            Some(fixed) => CFunction::variadic(&module.ctx, result.clone(), &params[..fixed], &params[fixed..]),
            None => CFunction::new(&module.ctx, result.clone(), params),
        };
        let signature = signature.unwrap();

        let theirs = signature.declare(&mut module, &format!("c_{number}")).unwrap();
        let caller = module
            .declare_function(&format!("ir_calls_{number}"), Type::VOID, &[])
            .unwrap();
        let mut b = FunctionBuilder::new(&mut module, caller).unwrap();
        let args: Vec<Value> = (1..)
            .zip(params)
            .map(|(position, ty)| read_sent(&mut b, position, ty))
            .collect();
        let returned = signature.call(&mut b, theirs, &args);
        write_got(&mut b, 0, result, returned);
        b.ret_void();
        b.finish().unwrap();
        if case.fixed.is_some() {
            continue;
        }

        let ours = signature.declare(&mut module, &format!("ir_{number}")).unwrap();
        let mut b = FunctionBuilder::new(&mut module, ours).unwrap();
        for (index, value) in signature.params(&mut b).into_iter().enumerate() {
            write_got(&mut b, index + 1, &params[index], value);
        }
        if *result == CType::Void {
            b.ret_void();
        } else {
            let value = read_sent(&mut b, 0, result);
            signature.ret(&mut b, value);
        }
        b.finish().unwrap();
    }
    module
}

/// C text, in which each compound type has a name.
#[derive(Default)]
struct CText {
    typedefs: String,
    names: HashMap<CType, String>,
}

impl CText {
    fn name(&mut self, ty: &CType) -> String {
        let plain = match ty {
            CType::Void => "void",
            CType::Bool => "_Bool",
            CType::I8 => "signed char",
            CType::U8 => "unsigned char",
            CType::I16 => "short",
            CType::U16 => "unsigned short",
            CType::I32 => "int",
            CType::U32 => "unsigned",
            CType::I64 => "long",
            CType::U64 => "unsigned long",
            CType::I128 => "__int128",
            CType::Float => "float",
            CType::Double => "double",
            CType::LongDouble => "long double",
            CType::Pointer => "void *",
            CType::Complex(part) => return format!("_Complex {}", self.name(part)),
            _ => return self.names.get(ty).cloned().unwrap_or_else(|| self.define(ty)),
        };
        plain.to_owned()
    }

    fn define(&mut self, ty: &CType) -> String {
        let (before, after) = match ty {
            CType::Vector(lane) => (self.name(lane), " __attribute__((vector_size(16)))".to_owned()),
            CType::Array(element, len) => (self.name(element), format!("[{len}]")),
            CType::Record(record) => {
                let mut text = if record.is_union { "union" } else { "struct" }.to_owned();
                if record.is_packed {
                    text += " __attribute__((packed))";
                }
                if record.align != Align::ONE {
                    write!(text, " __attribute__((aligned({})))", record.align.bytes()).unwrap();
                }
                let fields = record
                    .fields
                    .iter()
                    .enumerate()
                    .map(|(at, field)| format!("{} f{at}; ", self.name(field)));
                (format!("{text} {{ {}}}", fields.collect::<String>()), String::new())
            }
            _ => unreachable!("{ty:?} has a name of its own"),
        };
        let name = format!("T{}", self.names.len());
        let (size, align) = (ty.size(), ty.align().bytes());
        writeln!(
            self.typedefs,
            "typedef {before} {name}{after}; LAYOUT({name}, {size}, {align});"
        )
        .unwrap();
        self.names.insert(ty.clone(), name.clone());
        name
    }

    /// `c_N`, and unless it is variadic, `c_calls_N`.
    fn functions(&mut self, number: usize, case: &Case) -> String {
        let names: Vec<String> = case.values.iter().map(|value| self.name(&value.ty)).collect();
        let stored = |at: usize| {
            if narrow_sign(&case.values[at].ty).is_some() {
                "int"
            } else {
                &names[at]
            }
        };
        let sent = |at: usize| format!("*({} *)sent[{at}]", names[at]);
        let got = |at: usize, value: &str| format!("*({} *)got[{at}] = {value}; ", stored(at));
        let fixed = case.fixed.unwrap_or(names.len() - 1);
        let params: Vec<String> = (1..=fixed).map(|at| format!("{} a{at}", names[at])).collect();
        let (result, params) = (&names[0], params.join(", "));

        let mut body: String = (1..=fixed).map(|at| got(at, &format!("a{at}"))).collect();
        if case.fixed.is_some() {
            write!(body, "va_list list; va_start(list, a{fixed}); ").unwrap();
            for at in fixed + 1..names.len() {
                let promoted = if stored(at) == "float" { "double" } else { stored(at) };
                body += &got(at, &format!("va_arg(list, {promoted})"));
            }
            body += "va_end(list); ";
        }
        if result != "void" {
            write!(body, "return {}; ", sent(0)).unwrap();
        }
        if case.fixed.is_some() {
            return format!("{result} c_{number}({params}, ...) {{ {body}}}\n");
        }
        let call = format!("ir_{number}({})", (1..=fixed).map(sent).collect::<Vec<_>>().join(", "));
        let call = if result == "void" { call + "; " } else { got(0, &call) };
        format!(
            "{result} c_{number}({params}) {{ {body}}}\n{result} ir_{number}({params}); void c_calls_{number}(void) {{ {call}}}\n"
        )
    }
}

fn their_side(cases: &[Case]) -> String {
    let mut text = CText::default();
    let functions: String = cases
        .iter()
        .enumerate()
        .map(|(number, case)| text.functions(number, case))
        .collect();
    format!(
        "#include <stdarg.h>
#define LAYOUT(type, size, align) _Static_assert(sizeof(type) == size && __alignof__(type) == align, #type)
extern _Alignas(32) unsigned char sent[{MAX_VALUES}][{MAX_SIZE}], got[{MAX_VALUES}][{MAX_SIZE}];
{}{functions}",
        text.typedefs
    )
}

/// Makes each call, and prints a line for each that goes wrong. A byte is two letters from `a` to `p`, or `..` for
/// padding, and a space follows each value.
const DRIVER: &str = r#"
static int walk(const char *text, int compare) {
    int value = 0, at = 0;
    while (*text) {
        if (*text == ' ') { value++, at = 0, text++; continue; }
        int byte = (text[0] - 'a') * 16 + text[1] - 'a';
        if (*text != '.' && !compare) sent[value][at] = byte, got[value][at] = ~byte;
        if (*text != '.' && compare && got[value][at] != byte) return 0;
        at++, text += 2;
    }
    return 1;
}
static sigjmp_buf recovery;
static void crashed(int signal) { siglongjmp(recovery, 1); }
static void try(int number, const char *direction, void (*call)(void), const char *values) {
    walk(values, 0);
    if (sigsetjmp(recovery, 1) || (call(), !walk(values, 1))) printf("%d %s\n", number, direction);
}
"#;

fn driver(cases: &[Case]) -> String {
    let mut calls = String::new();
    for (number, case) in cases.iter().enumerate() {
        let mut values = String::new();
        for value in &case.values {
            for byte in &value.bytes {
                values.extend(byte.map_or(['.'; 2], |byte| {
                    [byte >> 4, byte & 15].map(|half| char::from(b'a' + half))
                }));
            }
            values.push(' ');
        }
        for side in &["ir", "c"][..if case.fixed.is_some() { 1 } else { 2 }] {
            let caller = format!("{side}_calls_{number}");
            writeln!(
                calls,
                "void {caller}(void); try({number}, \"{side}\", {caller}, \"{values}\");"
            )
            .unwrap();
        }
    }
    format!(
        "#include <setjmp.h>\n#include <signal.h>\n#include <stdio.h>
_Alignas(32) unsigned char sent[{MAX_VALUES}][{MAX_SIZE}], got[{MAX_VALUES}][{MAX_SIZE}];
{DRIVER}int main(void) {{\nsignal(SIGSEGV, crashed);\n{calls}}}\n"
    )
}

fn run(folder: &Path, command: &str) -> String {
    let mut words = command.split_whitespace();
    let output = Command::new(words.next().unwrap())
        .args(words)
        .current_dir(folder)
        .output();
    let output = output.unwrap_or_else(|error| panic!("`{command}`: {error}"));
    assert!(
        output.status.success(),
        "`{command}`: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout).unwrap()
}

fn setting(name: &str, usual: u64) -> u64 {
    std::env::var(name).map_or(usual, |text| text.parse().unwrap())
}

fn chosen_cases() -> Vec<Case> {
    random::cases(setting("SEED", 1), setting("SIGNATURES", 300) as usize)
}

#[test]
#[ignore = "needs clang, gcc and qemu"]
fn through_llvm_signatures_agree_with_clang_and_gcc() {
    compare(&chosen_cases(), |folder, module| {
        let file = format!("{}.ll", module.ctx.triple);
        std::fs::write(folder.join(&file), module.to_string()).unwrap();
        run(folder, &format!("llc-22 -O1 -filetype=obj {file} -o ours.o"));
    });
}

#[test]
#[cfg(feature = "cranelift")]
#[ignore = "needs clang, gcc and qemu"]
fn through_cranelift_signatures_agree_with_clang_and_gcc() {
    compare(&chosen_cases(), |folder, module| {
        let object = swpp_midend::native::emit_object(module, &Default::default()).unwrap();
        std::fs::write(folder.join("ours.o"), object).unwrap();
    });
}

/// `compile` makes `ours.o` in a folder.
fn compare(cases: &[Case], compile: impl Fn(&Path, &Module)) {
    let folder = tempfile::tempdir().unwrap().keep();
    let write = |name: &str, text: String| std::fs::write(folder.join(name), text).unwrap();
    write("theirs.c", their_side(cases));
    write("driver.c", driver(cases));
    let mut faults = 0;
    for (triple, gcc, emulator) in [
        (super::X86_64, "gcc", ""),
        (super::AARCH64, "aarch64-linux-gnu-gcc", "qemu-aarch64"),
    ] {
        compile(&folder, &our_side(triple, cases));
        run(&folder, &format!("{gcc} -w -fno-pie -c driver.c"));
        // Only when it optimises does clang rely on the caller to extend a narrow integer.
        let compilers = [format!("clang-22 --target={triple} -O1"), format!("{gcc} -O0")];
        let [with_clang, with_gcc] = compilers.map(|compiler| {
            run(&folder, &format!("{compiler} -w -fno-strict-aliasing -c theirs.c"));
            run(
                &folder,
                &format!("{gcc} -static -no-pie driver.o theirs.o ours.o -o program"),
            );
            let wrong = run(&folder, &format!("{emulator} {}", folder.join("program").display()));
            wrong.lines().map(str::to_owned).collect::<BTreeSet<_>>()
        });
        println!(
            "{triple}: {} signatures; wrong with clang: {with_clang:?}; with gcc: {with_gcc:?}",
            cases.len()
        );
        faults += with_clang.len() + with_gcc.len();
    }
    assert_eq!(faults, 0, "the files are in {}", folder.display());
    std::fs::remove_dir_all(folder).unwrap();
}
