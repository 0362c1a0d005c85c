//! Reading the input, and writing the output so that a failure leaves the old file as it was.

use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Write};
use std::path::Path;

use swpp_midend::ir::Module;
use swpp_midend::{binary, text};

use crate::failure::Failure;

pub fn read(path: &Path) -> Result<Module, Failure> {
    let (name, bytes) = if path == "-" {
        let mut bytes = Vec::new();
        ("<stdin>".to_owned(), io::stdin().read_to_end(&mut bytes).map(|_| bytes))
    } else {
        (path.display().to_string(), fs::read(path))
    };
    let bytes = bytes.map_err(|error| format!("cannot read {name}: {error}"))?;
    if binary::is_binary(&bytes) {
        return Ok(binary::load(&bytes).map_err(|error| format!("{name}: {error}"))?);
    }
    text::parse(&bytes).map_err(|error| Failure::Source(name, Box::new(error)))
}

pub fn write(path: &Path, emit: impl FnOnce(&mut dyn Write) -> Result<(), Failure>) -> Result<(), Failure> {
    let buffered = |out: &mut dyn Write| {
        let mut out = BufWriter::new(out);
        emit(&mut out)?;
        Ok(out.flush()?)
    };
    if path == "-" {
        return buffered(&mut io::stdout().lock());
    }
    let named = |error: io::Error| format!("cannot write {}: {}", path.display(), error.kind());
    let existing = fs::metadata(path).ok();
    // A device or a pipe cannot be replaced by renaming.
    if existing.as_ref().is_some_and(|file| !file.is_file()) {
        return buffered(&mut File::create(path).map_err(named)?);
    }
    let path = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let folder = path.parent().unwrap_or(&path);
    let mut new = tempfile::Builder::new()
        .make_in(folder, |path| File::create_new(path))
        .map_err(named)?;
    if let Some(existing) = existing {
        new.as_file().set_permissions(existing.permissions()).map_err(named)?;
    }
    buffered(&mut new)?;
    new.persist(&path).map_err(|failed| named(failed.error))?;
    Ok(())
}
