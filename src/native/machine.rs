//! The machine that code is made for, and how Cranelift is set up for it.

use std::sync::LazyLock;

use cranelift_codegen::isa::{self, OwnedTargetIsa};
use cranelift_codegen::settings::{self, Configurable};

use super::error::{NativeError, module_error};
use crate::ir::Module;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Architecture {
    X86_64,
    AArch64,
}

/// The format of object files, which also stands for the system's variant of the calling convention.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Format {
    Elf,
    MachO,
    Coff,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Machine {
    pub architecture: Architecture,
    pub format: Format,
    /// Whether the code is to run in this process.
    pub is_jit: bool,
}

/// LLVM's name for a feature, and Cranelift's.
const X86_FEATURES: &[(&str, &str)] = &[
    ("+sse3", "has_sse3"),
    ("+ssse3", "has_ssse3"),
    ("+sse4.1", "has_sse41"),
    ("+sse4.2", "has_sse42"),
    ("+popcnt", "has_popcnt"),
    ("+avx", "has_avx"),
    ("+avx2", "has_avx2"),
    ("+fma", "has_fma"),
    ("+bmi", "has_bmi1"),
    ("+bmi2", "has_bmi2"),
    ("+lzcnt", "has_lzcnt"),
];
const AARCH64_FEATURES: &[(&str, &str)] = &[("+lse", "has_lse")];

/// What one function asks of Cranelift.
#[derive(Clone, Copy)]
pub(super) struct Settings<'a> {
    /// Its `target-features`.
    pub features: &'a str,
    pub optimize: bool,
}

impl Machine {
    /// The machine of a triple as Clang spells it, versions included; this machine for an empty one.
    pub fn from_triple(triple: &str) -> Result<Self, NativeError> {
        static HOST: LazyLock<String> = LazyLock::new(|| Module::for_host().ctx.triple);
        let triple = if triple.is_empty() { &HOST } else { triple };
        let mentions = |names: &[&str]| names.iter().any(|name| triple.contains(name));
        let has_narrow_pointers = mentions(&["x32", "ilp32"]);
        let architecture = match triple.split('-').next() {
            Some("x86_64" | "x86_64h" | "amd64") if !has_narrow_pointers => Architecture::X86_64,
            Some("aarch64" | "arm64") if !has_narrow_pointers => Architecture::AArch64,
            _ => {
                return Err(module_error(format_args!(
                    "`{triple}` is not a triple for x86-64 or AArch64, little-endian and with pointers of 64 bits"
                )));
            }
        };
        let format = if mentions(&["apple", "darwin"]) {
            Format::MachO
        } else if mentions(&["windows", "win32", "mingw", "cygwin", "uefi"]) {
            Format::Coff
        } else {
            Format::Elf
        };
        Ok(Self {
            architecture,
            format,
            is_jit: false,
        })
    }

    pub fn for_jit() -> Result<Self, NativeError> {
        Ok(Self {
            is_jit: true,
            ..Self::from_triple("")?
        })
    }

    pub fn is_x86(self) -> bool {
        self.architecture == Architecture::X86_64
    }

    /// Whether small arguments on the stack may share a word.
    pub fn packs_stack_arguments(self) -> bool {
        self.architecture == Architecture::AArch64
    }

    /// Whether frames are described by DWARF's tables, without which no exception can pass them.
    pub fn has_unwind_tables(self) -> bool {
        self.format == Format::Elf
    }

    pub fn isa(self, settings: Settings<'_>) -> Result<OwnedTargetIsa, NativeError> {
        let mut flags = settings::builder();
        for (name, value) in [
            ("opt_level", if settings.optimize { "speed" } else { "none" }),
            ("enable_verifier", "false"),
            ("is_pic", "true"),
            ("enable_llvm_abi_extensions", "true"),
            // Stack arguments, tail calls, frames that move and stack maps all start from the frame pointer.
            ("preserve_frame_pointers", "true"),
            ("enable_probestack", "true"),
            ("probestack_strategy", "inline"),
            ("tls_model", "elf_gd"),
        ] {
            flags.set(name, value).map_err(module_error)?;
        }
        let builder = self.isa_builder(settings.features)?;
        builder.finish(settings::Flags::new(flags)).map_err(module_error)
    }

    /// The JIT uses all that the processor has, and an object what the function says that it may.
    fn isa_builder(self, features: &str) -> Result<isa::Builder, NativeError> {
        if self.is_jit {
            return cranelift_native::builder().map_err(module_error);
        }
        let (processor, known_features) = match self.architecture {
            Architecture::X86_64 => ("x86_64", X86_FEATURES),
            Architecture::AArch64 => ("aarch64", AARCH64_FEATURES),
        };
        let system = match self.format {
            Format::Elf => "unknown-linux-gnu",
            Format::MachO => "apple-darwin",
            Format::Coff => "pc-windows-msvc",
        };
        let mut builder = isa::lookup_by_name(&format!("{processor}-{system}")).map_err(module_error)?;
        for (feature, flag) in known_features {
            if has_feature(features, feature) {
                builder.enable(flag).map_err(module_error)?;
            }
        }
        Ok(builder)
    }
}

/// Whether a list such as `+avx,-fma` turns on `feature`, which is spelt with its `+`. The last mention decides.
pub(super) fn has_feature(features: &str, feature: &str) -> bool {
    let last_mention = features.rsplit(',').find(|entry| entry.get(1..) == feature.get(1..));
    last_mention == Some(feature)
}
