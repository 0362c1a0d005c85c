//! `--reduce`: shrinking a module for as long as a command accepts it.

use std::fs;
use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::process::{Command, Output, Stdio};

use swpp_midend::ir::Module;
use swpp_midend::{reduce, text};

use crate::failure::Failure;
use crate::files::Notes;

pub fn run(command: &str, module: &Module) -> Result<Module, Failure> {
    let folder = tempfile::tempdir().map_err(|error| format!("cannot make a folder for --reduce: {error}"))?;
    let path = folder.path().join("candidate.ll");
    let cannot_run = |error: io::Error| format!("cannot run `{command}` on {}: {error}", path.display());

    let first = try_text(command, &path, &text::print(module)).map_err(cannot_run)?;
    if !first.status.success() {
        Notes.write_all(&first.stderr)?;
        let status = first.status;
        return Err(format!("`{command}` must exit with 0 on the input itself, but ended with {status}").into());
    }
    let mut trouble = None;
    let reduced = reduce::reduce(module, |candidate| {
        if trouble.is_some() {
            return false;
        }
        let text = text::print(candidate);
        match try_text(command, &path, &text) {
            Ok(output) if output.status.success() => {
                show_progress(&text);
                true
            }
            Ok(_) => false,
            Err(error) => {
                trouble = Some(error);
                false
            }
        }
    });
    match trouble {
        Some(error) => Err(cannot_run(error).into()),
        None => Ok(reduced),
    }
}

/// Writes `text` to `path`, and has the shell run `command` with that as its last argument.
fn try_text(command: &str, path: &Path, text: &str) -> io::Result<Output> {
    fs::write(path, text)?;
    Command::new("sh")
        .args(["-c", &format!("{} \"$1\"", command.trim_end()), "sh"])
        .arg(path)
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .output()
}

fn show_progress(text: &str) {
    if io::stderr().is_terminal() {
        let _ = writeln!(Notes, "reduced to {} lines", text.lines().count());
    }
}
