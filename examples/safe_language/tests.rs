use std::path::Path;
use std::process::Command;

use swpp_midend::interp::Interpreter;

use super::build;

const DEMO: &str = include_str!("demo.safe");
const DEMO_OUTPUT: &str = "16\n1\n160\n111\n64\n111\n-1\n7\n";

/// What a program prints in the interpreter, which must be the same once it is optimised.
fn printed(source: &str) -> String {
    let [plain, optimized] = [false, true].map(|optimize| {
        let module = build("test.safe", source, optimize).unwrap();
        let mut interpreter = Interpreter::new(&module);
        interpreter.call("main", &[]).unwrap();
        String::from_utf8_lossy(interpreter.stdout()).into_owned()
    });
    assert_eq!(plain, optimized);
    plain
}

#[test]
fn the_demo_runs_with_its_c_functions_written_in_the_language() {
    let area = "fn area(r: Rect) -> int { return (r.right - r.left) * (r.bottom - r.top); }";
    let ldiv = "fn ldiv(n: int, d: int) -> Quotient { let q = 0; while d < n + 1 { n = n - d; q = q + 1; } return Quotient(q, n); }";
    let source = DEMO.replace("extern fn", "// extern fn") + area + ldiv;
    assert_eq!(printed(&source), DEMO_OUTPUT);
}

#[test]
fn clean_ups_run_from_the_inside_out() {
    let source = "fn main() -> int {
        try {
            try { try { throw 1; } finally { print 2; } } finally { print 3; throw 4; }
        } catch code { print code; }
        let x = 5;
        try { let x = 6; return 0; } finally { print x; }
    }";
    assert_eq!(printed(source), "2\n3\n4\n5\n");
}

#[test]
fn an_error_names_its_place() {
    let error = build("a.safe", "fn main() -> int {\n  return [1; 2];\n}", false).unwrap_err();
    assert_eq!(error.to_string(), "a.safe:2:10: expected Int, found Array(Int)");
}

fn run(folder: &Path, program: &str, args: &[&str]) -> String {
    let output = Command::new(program).args(args).current_dir(folder).output().unwrap();
    assert!(
        output.status.success(),
        "{program}: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout).unwrap()
}

#[test]
#[ignore = "needs clang and gdb"]
fn gdb_stops_on_source_lines_and_shows_variables() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    std::fs::write(folder.join("geometry.c"), include_str!("geometry.c")).unwrap();
    for optimize in [true, false] {
        std::fs::write(
            folder.join("demo.ll"),
            build("demo.safe", DEMO, optimize).unwrap().to_string(),
        )
        .unwrap();
        run(
            folder,
            "clang-22",
            &["-g", "demo.ll", "geometry.c", "-lstdc++", "-o", "demo"],
        );
        assert_eq!(run(folder, &folder.join("demo").to_string_lossy(), &[]), DEMO_OUTPUT);
    }
    let commands = [
        "break demo.safe:16",
        "run",
        "info locals",
        "print *values.data@values.len",
        "up",
        "print rect",
    ];
    let mut args = vec!["-batch", "-nx", "demo"];
    args.extend(commands.into_iter().flat_map(|command| ["-ex", command]));
    let session = run(folder, "gdb", &args);
    for wanted in [
        "at demo.safe:16",
        "Breakpoint 1, map (",
        "total = 160",
        "i = 4",
        "{16, 32, 48, 64}",
        "{left = 1, top = 2, right = 5, bottom = 6}",
    ] {
        assert!(session.contains(wanted), "no `{wanted}` in:\n{session}");
    }
}

#[test]
#[cfg(feature = "cranelift")]
#[ignore = "needs a C compiler, the C++ library and gdb"]
fn the_demo_runs_with_no_llvm() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    std::fs::write(folder.join("geometry.c"), include_str!("geometry.c")).unwrap();
    for optimize in [true, false] {
        let module = build("demo.safe", DEMO, optimize).unwrap();
        let object = swpp_midend::native::emit_object(&module, &Default::default()).unwrap();
        std::fs::write(folder.join("demo.o"), object).unwrap();
        run(folder, "cc", &["demo.o", "geometry.c", "-lstdc++", "-o", "demo"]);
        assert_eq!(run(folder, &folder.join("demo").to_string_lossy(), &[]), DEMO_OUTPUT);
    }
    let mut args = vec!["-batch", "-nx", "demo"];
    args.extend(
        ["break demo.safe:16", "run", "backtrace"]
            .into_iter()
            .flat_map(|command| ["-ex", command]),
    );
    let session = run(folder, "gdb", &args);
    for wanted in ["Breakpoint 1, map (", "at demo.safe:16", "in main () at demo.safe:"] {
        assert!(session.contains(wanted), "no `{wanted}` in:\n{session}");
    }
}
