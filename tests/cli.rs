//! The command line, as a user meets it.
#![cfg(feature = "cli")]

use std::fs;
use std::io::Write;
use std::process::{Command, Stdio};

const PROGRAM: &str = r#"
@format = private constant [4 x i8] c"%d\0A\00"
declare i32 @printf(ptr, ...)

define i32 @pick(i1 %c, i32 %x) noinline {
entry:
  br i1 %c, label %a, label %b
a:
  %p = mul i32 %x, %x
  ret i32 %p
b:
  %q = mul i32 %x, %x
  %r = add i32 %q, 1
  ret i32 %r
}

define i32 @main() {
  %v = call i32 @pick(i1 false, i32 6)
  call i32 (ptr, ...) @printf(ptr @format, i32 %v)
  ret i32 3
}
"#;

struct Outcome {
    status: i32,
    stdout: Vec<u8>,
    stderr: String,
}

impl Outcome {
    fn text(&self) -> &str {
        str::from_utf8(&self.stdout).unwrap()
    }
}

fn swpp_opt(args: &[&str], stdin: impl AsRef<[u8]>) -> Outcome {
    let mut command = Command::new(env!("CARGO_BIN_EXE_swpp-opt"));
    let mut child = command
        .args(args)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    // The command may refuse its arguments before it reads.
    let _ = child.stdin.take().unwrap().write_all(stdin.as_ref());
    let output = child.wait_with_output().unwrap();
    Outcome {
        status: output.status.code().unwrap(),
        stdout: output.stdout,
        stderr: String::from_utf8(output.stderr).unwrap(),
    }
}

#[track_caller]
fn fails_with(args: &[&str], stdin: impl AsRef<[u8]>, parts: &[&str]) {
    let outcome = swpp_opt(args, stdin);
    assert!(
        outcome.status != 0 && parts.iter().all(|part| outcome.stderr.contains(part)),
        "{}",
        outcome.stderr
    );
}

#[test]
fn a_syntax_error_shows_its_place_and_spares_the_output() {
    let folder = tempfile::tempdir().unwrap();
    let [input, output] = ["bad.ll", "out.ll"].map(|name| folder.path().join(name).to_str().unwrap().to_owned());
    fs::write(&input, "define i32 @f() {\n  ret i32 %nowhere\n}\n").unwrap();
    fs::write(&output, "precious").unwrap();
    fails_with(&[&input, "-o", &output], "", &["bad.ll:2:11", "ret i32 %nowhere"]);
    fails_with(
        &["-", "--emit=dot", "--function=pock", "-o", &output],
        PROGRAM,
        &["did you mean `pick`"],
    );
    assert_eq!(fs::read_to_string(&output).unwrap(), "precious");
    assert_eq!(folder.path().read_dir().unwrap().count(), 2);

    assert_eq!(swpp_opt(&["-", "-o", &output], PROGRAM).status, 0);
    assert!(fs::read_to_string(&output).unwrap().contains("define i32 @pick"));
}

#[test]
fn mistakes_are_named() {
    fails_with(&["-"], b"BC\xc0\xde\x35\x14", &["llvm-dis"]);
    fails_with(&["no-such-file.ll"], "", &["cannot read no-such-file.ll"]);
    fails_with(
        &["-", "-o", "no/such/folder.ll"],
        PROGRAM,
        &["cannot write no/such/folder.ll"],
    );
    fails_with(&["-", "--passes=sroa,gvn-host"], PROGRAM, &["did you mean `gvn-hoist`"]);
    fails_with(
        &["-", "--passes=gvn-hoist<speed=9>"],
        PROGRAM,
        &["gvn-hoist", "unknown field `speed`"],
    );
    fails_with(&["-", "--target=arch64"], PROGRAM, &["did you mean `aarch64`"]);
    fails_with(&["-", "--print=loop"], PROGRAM, &["did you mean `loops`"]);
    fails_with(
        &["-", "--passes=dce", "--print-after=dse"],
        PROGRAM,
        &["no pass in this pipeline called `dse`"],
    );
}

#[test]
fn the_driver_tells_what_passes_did() {
    let told = |option| swpp_opt(&["-", "--passes=gvn-hoist", "--verify-each", option], PROGRAM).stderr;
    assert!(told("--stats").contains("gvn-hoist: "));
    assert!(told("--time-passes").contains("%  gvn-hoist"));
    assert!(told("--remarks").contains("gvn-hoist applied in @pick"));
    assert!(told("--print-after=gvn-hoist").starts_with("; after gvn-hoist"));
    assert!(told("--check").contains("1 checks of a function passed"));
    let diff = told("--print-changed");
    assert!(
        diff.contains("+++ @pick after gvn-hoist") && diff.contains("\n-  %q = mul") && !diff.contains("@main"),
        "{diff}"
    );
    let remark: serde_json::Value = serde_json::from_str(told("--remarks=json").lines().next().unwrap()).unwrap();
    assert_eq!(
        (&remark["pass"], &remark["function"]),
        (&"gvn-hoist".into(), &"pick".into())
    );
}

#[test]
fn it_lists_prints_and_draws() {
    assert!(swpp_opt(&["--list-passes"], "").text().contains("load2aload"));
    assert!(
        swpp_opt(&["-", "--print=dominators", "--function=pick"], PROGRAM)
            .text()
            .contains("%b: %entry")
    );
    assert_eq!(
        swpp_opt(&["-", "--emit=dot"], PROGRAM)
            .text()
            .matches("digraph")
            .count(),
        2
    );
}

#[test]
fn it_runs_main() {
    let outcome = swpp_opt(&["-O2", "--run", "-"], PROGRAM);
    assert_eq!((outcome.status, outcome.text()), (3, "37\n"));
    fails_with(&["--run", "--fuel=2", "-"], PROGRAM, &["fuel"]);
    fails_with(
        &["--run", "-"],
        PROGRAM.replace("mul i32 %x, %x", "udiv i32 %x, 0"),
        &["udiv", "@pick", "@main"],
    );
}

#[test]
fn threads_and_the_stored_form_change_nothing() {
    let many: String = (0..60)
        .map(|i| {
            PROGRAM[PROGRAM.find("define").unwrap()..]
                .replace("@pick", &format!("@pick{i}"))
                .replace("@main", &format!("@main{i}"))
        })
        .collect();
    let source = PROGRAM.to_owned() + &many;
    let expected = swpp_opt(&["-", "-O2", "-j1"], &source);
    assert_eq!(swpp_opt(&["-", "-O2", "-j3"], &source).text(), expected.text());
    let stored = swpp_opt(&["-", "--emit=binary"], &source).stdout;
    assert_eq!(swpp_opt(&["-", "-O2"], &stored).text(), expected.text());
    fails_with(&["-"], &stored[..stored.len() / 2], &["<stdin>"]);
}

#[test]
fn it_answers_the_options_of_opt() {
    let result = |args: &[&str]| {
        let outcome = swpp_opt(&[args, &["-"]].concat(), PROGRAM);
        assert_eq!(outcome.status, 0, "{}", outcome.stderr);
        outcome.text().to_owned()
    };
    assert_eq!(result(&["-O0", "-S"]), result(&[]));
    assert_eq!(result(&["-O3"]), result(&["-O2"]));
    assert_eq!(result(&["-passes=default<O2>", "-j", "100000"]), result(&["-O2"]));
    assert_eq!(
        result(&["-passes=gvn-hoist", "-verify-each"]),
        result(&["--passes=gvn-hoist"])
    );
    assert!(result(&["-Os"]).contains("optsize") && !result(&["-Os"]).contains("minsize"));
    assert!(result(&["-Oz"]).contains("minsize"));
    fails_with(&["-", "-passes=function(dce)"], PROGRAM, &["without `function(...)`"]);
}

#[test]
fn bisect_stops_after_a_change_and_names_it() {
    let stopped = |option| swpp_opt(&["-", "--passes=dce,gvn-hoist", option], PROGRAM);
    assert_eq!(stopped("--bisect=0").text().matches(" mul ").count(), 2);
    assert_eq!(stopped("--bisect=1").text().matches(" mul ").count(), 1);
    assert_eq!(
        stopped("--bisect=1").stderr,
        "stopped after change 1: `gvn-hoist` in @pick\n"
    );
    assert!(
        stopped("--bisect=9")
            .stderr
            .starts_with("the pipeline ended with change 1")
    );
}

#[test]
fn a_pass_can_be_left_out() {
    let products = |args: &[&str]| swpp_opt(args, PROGRAM).text().matches(" mul ").count();
    assert_eq!(products(&["-", "--passes=gvn-hoist", "--skip=dce"]), 1);
    assert_eq!(products(&["-", "--passes=gvn-hoist", "--skip=dce,gvn-hoist"]), 2);
    fails_with(&["-", "-O2", "--skip=gvn-host"], PROGRAM, &["gvn-host", "gvn-hoist"]);
}

#[test]
fn a_read_only_output_is_left_alone() {
    let folder = tempfile::tempdir().unwrap();
    let output = folder.path().join("out.ll");
    fs::write(&output, "precious").unwrap();
    let mut permissions = fs::metadata(&output).unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(&output, permissions).unwrap();
    fails_with(
        &["-", "-o", output.to_str().unwrap()],
        PROGRAM,
        &["out.ll", "read-only"],
    );
    assert_eq!(fs::read_to_string(&output).unwrap(), "precious");
}

#[test]
fn the_output_is_written_though_nobody_reads_standard_error() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("in.ll"), PROGRAM).unwrap();
    for option in [
        "--remarks",
        "--print-after=all",
        "--print-changed",
        "--check",
        "--stats",
    ] {
        fs::write(folder.path().join("out.ll"), "old").unwrap();
        let (_, closed) = std::io::pipe().unwrap();
        let status = Command::new(env!("CARGO_BIN_EXE_swpp-opt"))
            .args(["in.ll", "--passes=gvn-hoist", option, "-o", "out.ll"])
            .current_dir(&folder)
            .stderr(closed)
            .status();
        assert!(status.unwrap().success(), "{option}");
        assert!(
            fs::read_to_string(folder.path().join("out.ll"))
                .unwrap()
                .contains("@pick"),
            "{option}"
        );
    }
}

#[cfg(unix)]
#[test]
fn dev_stdout_is_the_stream_and_not_its_file() {
    let folder = tempfile::tempdir().unwrap();
    let log = folder.path().join("log");
    fs::write(folder.path().join("in.ll"), PROGRAM).unwrap();
    fs::write(&log, "earlier\n").unwrap();
    let status = Command::new(env!("CARGO_BIN_EXE_swpp-opt"))
        .args(["in.ll", "-o", "/dev/stdout"])
        .current_dir(&folder)
        .stdout(fs::File::options().append(true).open(&log).unwrap())
        .status();
    assert!(status.unwrap().success());
    let written = fs::read_to_string(&log).unwrap();
    assert!(written.starts_with("earlier\n") && written.contains("@pick"));
}

#[cfg(unix)]
#[test]
fn reduce_keeps_what_the_command_needs() {
    let reduced = swpp_opt(&["-", "--reduce=grep -q 'add i32'"], PROGRAM);
    assert!(
        reduced.text().contains("add i32") && reduced.text().lines().count() <= 6,
        "{}",
        reduced.text()
    );
    fails_with(
        &["-", "--reduce=grep -q udiv"],
        PROGRAM,
        &["must exit with 0 on the input itself"],
    );
}

#[test]
fn inputs_are_linked_and_written_for_the_llvm_that_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let file = |name: &str, text: &str| {
        let path = folder.path().join(name);
        fs::write(&path, text).unwrap();
        path.to_str().unwrap().to_owned()
    };
    let main = file(
        "main.ll",
        "declare i32 @one()\ndefine i32 @main() {\n %x = call i32 @one()\n ret i32 %x\n}",
    );
    let library = "define i32 @one() {\n ret i32 1\n}\ndefine i32 @two() {\n ret i32 2\n}";
    let [library, twin] = ["library.ll", "twin.ll"].map(|name| file(name, library));

    assert_eq!(swpp_opt(&[&main, &library, "--run"], "").status, 1);
    fails_with(
        &[&main, &library, &twin],
        "",
        &["is defined twice", "library.ll and in", "twin.ll"],
    );
    let imported = swpp_opt(&[&main, "--runtime", &library], "");
    assert!(imported.text().contains("define i32 @one") && !imported.text().contains("@two"));
    let whole = swpp_opt(&[&main, &library, "--internalize=main", "-O2", "--llvm-version=15"], "");
    assert_eq!(whole.text().matches("define").count(), 1);
    assert!(whole.text().contains("readnone") && !whole.text().contains("memory("));
    fails_with(&[&main, "--llvm-version=14"], "", &["15..=22"]);
}
