//! Why two modules cannot be linked.

use std::fmt;

use crate::ir::Module;

/// What two modules disagree about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum LinkErrorKind {
    /// Both define a symbol.
    Redefinition,
    /// Their data layouts or their machines.
    Target,
    /// Where a symbol lies, or what an appending variable holds.
    Symbol,
    /// A comdat.
    Comdat,
    /// A module flag.
    Flag,
}

/// A disagreement between two modules. It displays what each side says, with its source file where that is known.
#[derive(Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct LinkError {
    /// What sort of thing they disagree about.
    pub kind: LinkErrorKind,
    /// The thing itself, such as `@main` or `the data layout`.
    pub subject: String,
    /// What the destination says of it.
    pub in_destination: Box<str>,
    /// What the source says of it.
    pub in_source: Box<str>,
    /// What the message calls the destination. A caller that knows the file may put its name here.
    pub destination_name: String,
    /// What the message calls the source.
    pub source_name: String,
}

impl LinkError {
    pub(super) fn new(
        kind: LinkErrorKind,
        subject: impl ToString,
        in_destination: impl ToString,
        in_source: impl ToString,
    ) -> Self {
        Self {
            kind,
            subject: subject.to_string(),
            in_destination: in_destination.to_string().into(),
            in_source: in_source.to_string().into(),
            destination_name: "the destination".to_owned(),
            source_name: "the source".to_owned(),
        }
    }

    pub(super) fn between(mut self, destination: &Module, source: &Module) -> Self {
        for (name, module) in [
            (&mut self.destination_name, destination),
            (&mut self.source_name, source),
        ] {
            if let Some(file) = module.source_filename {
                *name += &format!(" ({})", module.ctx.text(file));
            }
        }
        self
    }
}

impl fmt::Display for LinkError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "cannot link: {} is ", self.subject)?;
        if self.kind == LinkErrorKind::Redefinition {
            return write!(
                f,
                "defined twice, in {} and in {}",
                self.destination_name, self.source_name
            );
        }
        write!(f, "{} in {}, ", self.in_destination, self.destination_name)?;
        write!(f, "but {} in {}", self.in_source, self.source_name)
    }
}

crate::ir::debug_as_display!(LinkError);

impl std::error::Error for LinkError {}
