//! The flavours of LLVM's text that can be written.

use std::io;

use super::{Spelling, older, typed_pointers, write, write_spelt};
use crate::ir::Module;

/// A flavour of LLVM's text.
///
/// For an older LLVM, newer promises are respelt or dropped, and newer operations are expanded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub enum Dialect {
    /// LLVM 22, which can say all that the IR can.
    #[default]
    Llvm22,
    /// What the SWPP machine's back end reads: LLVM 15 with typed pointers, and only integer arithmetic, memory
    /// accesses, branches and direct calls. Run `swpp-legalize` first.
    Llvm15Typed,
    /// LLVM 15, with opaque pointers.
    Llvm15,
    /// LLVM 16.
    Llvm16,
    /// LLVM 17.
    Llvm17,
    /// LLVM 18.
    Llvm18,
    /// LLVM 19.
    Llvm19,
    /// LLVM 20.
    Llvm20,
    /// LLVM 21.
    Llvm21,
}

impl Dialect {
    /// The dialect of a major version of LLVM, from 15 to 22.
    pub fn llvm(version: u32) -> Option<Self> {
        use Dialect::*;
        let all = [Llvm15, Llvm16, Llvm17, Llvm18, Llvm19, Llvm20, Llvm21, Llvm22];
        all.into_iter().find(|dialect| dialect.version() == version)
    }

    /// The major version of the LLVM that reads it.
    pub fn version(self) -> u32 {
        match self {
            Self::Llvm15 | Self::Llvm15Typed => 15,
            Self::Llvm16 => 16,
            Self::Llvm17 => 17,
            Self::Llvm18 => 18,
            Self::Llvm19 => 19,
            Self::Llvm20 => 20,
            Self::Llvm21 => 21,
            Self::Llvm22 => 22,
        }
    }
}

/// Writes a valid module in a dialect. If that cannot say something in it, nothing is written, and an error of the kind
/// [`InvalidInput`](io::ErrorKind::InvalidInput) names the place.
///
/// ```
/// use swpp_midend::text::{self, Dialect};
///
/// let module = text::parse("define i8 @f(i8 %x) memory(none) {\n %y = or disjoint i8 %x, 1\n ret i8 %y\n}")?;
/// let mut out = Vec::new();
/// text::write_as(&module, Dialect::Llvm15, &mut out)?;
/// let out = String::from_utf8(out)?;
/// assert!(out.contains("or i8 %x, 1") && out.contains("readnone"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn write_as(module: &Module, dialect: Dialect, mut out: impl io::Write) -> io::Result<()> {
    if dialect == Dialect::Llvm22 {
        return write(module, out);
    }
    let refusal = |why: String| io::Error::new(io::ErrorKind::InvalidInput, why);
    let version = dialect.version();
    let module = older::rewrite(module, version).map_err(refusal)?;
    if dialect == Dialect::Llvm15Typed {
        let text = typed_pointers::print(&module).map_err(refusal)?;
        out.write_all(text.as_bytes())?;
        return out.flush();
    }
    let spelling = Spelling {
        lists_lanes: version < older::SPLAT_SINCE,
        records_as_calls: version < older::RECORDS_SINCE,
    };
    write_spelt(&module, spelling, &mut out)
}
