//! Reading the input, and writing the output so that a failure leaves the old file as it was.

use std::fs::{self, File, OpenOptions};
use std::io::{self, BufWriter, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

use filebuffer::FileBuffer;
use swpp_midend::ir::Module;
use swpp_midend::{binary, text};

use crate::failure::Failure;

/// How many symbolic links are followed, as on Linux.
const MAX_LINKS: usize = 40;
/// The size from which an input is mapped. Pipes and devices cannot be, and have none.
const MIN_MAPPED_BYTES: u64 = 1 << 17;

pub fn read(path: &Path) -> Result<Module, Failure> {
    let name = if path == "-" {
        "<stdin>".to_owned()
    } else {
        path.display().to_string()
    };
    let contents = contents(path).map_err(|error| format!("cannot read {name}: {error}"))?;
    let bytes = (*contents).as_ref();
    if binary::is_binary(bytes) {
        return Ok(binary::load(bytes).map_err(|error| format!("{name}: {error}"))?);
    }
    text::parse(bytes).map_err(|error| Failure::Source(name, Box::new(error)))
}

/// A large file is mapped, since fresh memory for a copy would take a third as long as all the parsing.
fn contents(path: &Path) -> io::Result<Box<dyn AsRef<[u8]>>> {
    if path == "-" {
        let mut bytes = Vec::new();
        io::stdin().read_to_end(&mut bytes)?;
        return Ok(Box::new(bytes));
    }
    if fs::metadata(path)?.len() < MIN_MAPPED_BYTES {
        return Ok(Box::new(fs::read(path)?));
    }
    Ok(Box::new(FileBuffer::open(path)?))
}

/// What the path of an output leads to.
enum Destination {
    StandardOutput,
    /// A device, a pipe or a file that is open already, none of which renaming could replace.
    Stream(PathBuf),
    /// An ordinary file, or nothing yet.
    File(PathBuf),
}

impl Destination {
    /// Follows links one at a time, since `/dev/stdout` and its kin end at whatever file the shell has opened.
    fn of(path: &Path) -> io::Result<Self> {
        if path == "-" {
            return Ok(Self::StandardOutput);
        }
        let mut path = std::path::absolute(path)?;
        for _ in 0..MAX_LINKS {
            let folder = fs::canonicalize(path.parent().unwrap_or(&path))?;
            if folder == Path::new("/dev/fd") || folder.starts_with("/proc") && folder.ends_with("fd") {
                let is_ours = !folder.starts_with("/proc") || folder == fs::canonicalize("/proc/self/fd")?;
                return Ok(if is_ours && path.ends_with("1") {
                    Self::StandardOutput
                } else {
                    Self::Stream(path)
                });
            }
            match fs::symlink_metadata(&path) {
                Ok(found) if found.is_symlink() => path = folder.join(fs::read_link(&path)?),
                Ok(found) if !found.is_file() => return Ok(Self::Stream(path)),
                Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
                _ => return Ok(Self::File(path)),
            }
        }
        Err(io::Error::other("too many levels of symbolic links"))
    }
}

pub fn write(path: &Path, emit: impl FnOnce(&mut dyn Write) -> Result<(), Failure>) -> Result<(), Failure> {
    let named = |error: io::Error| Failure::from(format!("cannot write {}: {error}", path.display()));
    match Destination::of(path).map_err(named)? {
        Destination::StandardOutput => match write_to(io::stdout().lock(), emit) {
            // Whoever reads the output has seen enough, as `head` does.
            Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
            written => written.map_err(|error| format!("cannot write to standard output: {error}"))?,
        },
        Destination::Stream(path) => {
            let stream = OpenOptions::new().append(true).open(path).map_err(named)?;
            write_to(stream, emit).map_err(named)?
        }
        Destination::File(path) => {
            let new = file_to_replace(&path).map_err(named)?;
            write_to(new.as_file(), emit).map_err(named)??;
            new.persist(&path).map_err(|failed| named(failed.error))?;
            Ok(())
        }
    }
}

/// A new file beside `path` and with its permissions, unless `path` may not be written.
fn file_to_replace(path: &Path) -> io::Result<tempfile::NamedTempFile> {
    let permissions = fs::metadata(path).ok().map(|old| old.permissions());
    // Renaming asks only for the right to change the folder.
    if let Some(permissions) = &permissions {
        if permissions.readonly() {
            return Err(io::Error::other("it is read-only"));
        }
        OpenOptions::new().write(true).open(path)?;
    }
    let folder = path.parent().unwrap_or(path);
    let new = tempfile::Builder::new()
        .make_in(folder, |path| File::create_new(path))
        .map_err(|error| io::Error::other(format!("no file can be made in {}: {error}", folder.display())))?;
    if let Some(permissions) = permissions {
        new.as_file().set_permissions(permissions)?;
    }
    Ok(new)
}

/// The outer error is that of writing, and the inner one that of making what is written.
fn write_to(
    out: impl Write,
    emit: impl FnOnce(&mut dyn Write) -> Result<(), Failure>,
) -> io::Result<Result<(), Failure>> {
    let mut out = BufWriter::new(Watched { out, error: None });
    let emitted = emit(&mut out);
    if let Some(error) = out.get_mut().error.take() {
        return Err(error);
    }
    out.flush()
        .map_err(|error| out.get_mut().error.take().unwrap_or(error))?;
    Ok(emitted)
}

/// Keeps the error of a write, which whoever is writing may wrap beyond recognition.
struct Watched<W> {
    out: W,
    error: Option<io::Error>,
}

impl<W: Write> Write for Watched<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.out.write_all(bytes).map(|()| bytes.len()).map_err(|error| {
            let kind = error.kind();
            self.error = Some(error);
            kind.into()
        })
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

/// Standard error, for what the user asked to see on the way. If its reader has gone the work still gets done.
pub struct Notes;

impl Write for Notes {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match io::stderr().write(bytes) {
            Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(bytes.len()),
            written => written,
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
