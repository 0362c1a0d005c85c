//! Making one module of the inputs.

use std::path::{Path, PathBuf};

use swpp_midend::ir::Module;
use swpp_midend::link::{self, LinkError, LinkErrorKind, Runtime};

use crate::args::Args;
use crate::failure::Failure;
use crate::files;

/// Links the inputs in order, imports from each runtime, and internalises.
pub fn read(args: &Args, first: &Path, others: &[PathBuf]) -> Result<Module, Failure> {
    let mut module = files::read(first)?;
    for (count, path) in others.iter().enumerate() {
        let earlier = &others[..count];
        link::link(&mut module, &files::read(path)?).map_err(|error| with_files(error, first, earlier, path))?;
    }
    for path in &args.runtime {
        let runtime = Runtime::new(files::read(path)?);
        runtime
            .import_into(&mut module)
            .map_err(|error| with_files(error, first, others, path))?;
    }
    if let Some(kept) = &args.internalize {
        let kept: Vec<&str> = kept.iter().map(|name| name.trim_start_matches('@')).collect();
        if let Some(missing) = kept.iter().find(|name| module.ctx.lookup(name).is_none()) {
            return Err(format!("--internalize names @{missing}, which no input has").into());
        }
        link::internalize(&mut module, |name| kept.contains(&name));
    }
    Ok(module)
}

/// Names the files of both sides. To say which of several has the other definition, they are read again.
fn with_files(mut error: LinkError, first: &Path, earlier: &[PathBuf], source: &Path) -> LinkError {
    let name = error.subject.trim_start_matches('@');
    let defines = |module: Module| {
        let symbol = module.ctx.lookup(name).map(|global| module.ctx.symbol(global));
        symbol.is_some_and(|symbol| symbol.is_definition() && symbol.linkage == Default::default())
    };
    error.destination_name = if error.kind == LinkErrorKind::Redefinition {
        let definer = earlier
            .iter()
            .find(|path| path.is_file() && files::read(path).is_ok_and(defines));
        definer.map_or(first, PathBuf::as_path).display().to_string()
    } else if earlier.is_empty() {
        first.display().to_string()
    } else {
        format!("{} with the inputs linked to it", first.display())
    };
    error.source_name = source.display().to_string();
    error
}
