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
