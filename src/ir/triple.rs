//! What follows from a target triple: the data layout that LLVM gives its machine.
//!
//! Field offsets are worked out as addresses are built, so a layout that differs from the back end's gives wrong code.
//! A machine that is not known therefore gets an error, and never a guess.

use std::env::consts::{ARCH, OS};

use super::{Context, DataLayout, Module};

/// The address spaces of Microsoft's pointers of mixed sizes.
const MIXED_POINTERS: &str = "p270:32:32-p271:32:32-p272:64:64";
/// The alignments of vectors on most graphics processors.
const GPU_VECTORS: &str = "v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024";

/// A triple whose data layout is not known.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the data layout of the triple `{0}` is not known")]
pub struct UnknownTriple(pub String);

#[derive(Clone, Copy, PartialEq)]
enum ObjectFormat {
    Elf,
    MachO,
    Coff,
    Xcoff,
    Goff,
}

/// A triple. Its vendor, system and environment are often left out, so they are told by spelling and not by position.
struct Triple<'a> {
    machine: &'a str,
    rest: Vec<&'a str>,
}

impl<'a> Triple<'a> {
    fn new(text: &'a str) -> Self {
        let mut parts = text.split('-');
        Self {
            machine: parts.next().unwrap_or_default(),
            rest: parts.collect(),
        }
    }

    /// Whether a part starts with one of `names`. A version may follow, as in `macosx14.0`.
    fn has(&self, names: &[&str]) -> bool {
        let is_named = |part: &&str| names.iter().any(|name| part.starts_with(name));
        self.rest.iter().any(is_named)
    }

    fn ends_with(&self, suffix: &str) -> bool {
        self.rest.last().is_some_and(|part| part.ends_with(suffix))
    }

    fn is_darwin(&self) -> bool {
        self.has(&[
            "darwin",
            "macos",
            "ios",
            "tvos",
            "watchos",
            "xros",
            "visionos",
            "bridgeos",
            "driverkit",
        ])
    }

    fn is_windows(&self) -> bool {
        self.has(&["windows", "win32", "mingw", "cygwin", "msys"])
    }

    fn object_format(&self) -> ObjectFormat {
        if self.ends_with("macho") {
            ObjectFormat::MachO
        } else if self.ends_with("elf") {
            ObjectFormat::Elf
        } else if self.ends_with("xcoff") || self.has(&["aix"]) {
            ObjectFormat::Xcoff
        } else if self.has(&["zos"]) {
            ObjectFormat::Goff
        } else if self.is_windows() || self.has(&["uefi"]) {
            ObjectFormat::Coff
        } else if self.is_darwin() {
            ObjectFormat::MachO
        } else {
            ObjectFormat::Elf
        }
    }

    /// The letter for how symbols are spelt in object files.
    fn mangling(&self) -> char {
        match self.object_format() {
            ObjectFormat::Elf => 'e',
            ObjectFormat::MachO => 'o',
            ObjectFormat::Coff => 'w',
            ObjectFormat::Xcoff => 'a',
            ObjectFormat::Goff => 'l',
        }
    }

    fn layout(&self) -> Option<String> {
        let mangling = self.mangling();
        Some(match self.machine {
            "" | "unknown" => String::new(),
            "x86_64" | "x86_64h" | "amd64" => self.x86_64(),
            "i386" | "i486" | "i586" | "i686" | "i786" => self.x86(),
            "aarch64" | "aarch64_be" | "aarch64_32" | "arm64" | "arm64e" | "arm64ec" | "arm64_32" => self.aarch64(),
            "powerpc" | "ppc" | "ppc32" | "powerpcspe" => self.powerpc32('E'),
            "powerpcle" | "ppcle" | "ppc32le" => self.powerpc32('e'),
            "powerpc64" | "ppc64" => self.powerpc64('E'),
            "powerpc64le" | "ppc64le" => self.powerpc64('e'),
            "s390x" | "systemz" => {
                let pointers = if self.has(&["zos"]) { "-p1:32:32" } else { "" };
                format!("E-m:{mangling}{pointers}-i1:8:16-i8:8:16-i64:64-f128:64-v128:64-a:8:16-n32:64")
            }
            "wasm32" | "wasm64" => {
                let width = &self.machine["wasm".len()..];
                let quad = if self.has(&["emscripten"]) { "-f128:64" } else { "" };
                format!("e-m:e-p:{width}:{width}-p10:8:8-p20:8:8-i64:64-i128:128{quad}-n32:64-S128-ni:1:10:20")
            }
            "amdgcn" => {
                let pointers = "p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32";
                let buffers = "p7:160:256:256:32-p8:128:128:128:48-p9:192:256:256:32";
                format!("e-m:e-{pointers}-{buffers}-i64:64-{GPU_VECTORS}-v2048:2048-n32:64-S32-A5-G1-ni:7:8:9")
            }
            "r600" => format!("e-m:e-p:32:32-i64:64-{GPU_VECTORS}-v2048:2048-n32:64-S32-A5-G1"),
            // LLVM's tools give `spir` 64-bit pointers and clang gives it 32-bit ones, so neither can be assumed.
            "spir" => return None,
            machine if machine.starts_with("spirv") || machine == "spir64" => self.spirv(),
            machine if machine.starts_with("riscv") => return self.riscv(),
            machine if machine.starts_with("mips") => return self.mips(),
            machine if machine.starts_with("arm") || machine.starts_with("thumb") => return self.arm(),
            machine => fixed_layout(machine)?.to_owned(),
        })
    }

    fn x86_64(&self) -> String {
        let pointer = if self.ends_with("x32") { "-p:32:32" } else { "" };
        let mangling = self.mangling();
        format!("e-m:{mangling}{pointer}-{MIXED_POINTERS}-i64:64-i128:128-f80:128-n8:16:32:64-S128")
    }

    fn x86(&self) -> String {
        let mangling = match self.mangling() {
            'w' => 'x',
            other => other,
        };
        let rest = if self.has(&["elfiamcu"]) {
            "i64:32-f64:32-f128:32-n8:16:32-a:0:32-S32"
        } else if self.is_windows() && self.has(&["gnu", "mingw", "cyg", "msys", "itanium"]) {
            "i64:64-i128:128-f80:32-n8:16:32-a:0:32-S32"
        } else if self.is_windows() {
            "i64:64-i128:128-f80:128-n8:16:32-a:0:32-S32"
        } else if self.is_darwin() {
            "i128:128-f64:32:64-f80:128-n8:16:32-S128"
        } else {
            "i128:128-f64:32:64-f80:32-n8:16:32-S128"
        };
        format!("e-m:{mangling}-p:32:32-{MIXED_POINTERS}-{rest}")
    }

    fn aarch64(&self) -> String {
        let start = match self.object_format() {
            ObjectFormat::MachO if self.machine != "aarch64_be" => {
                let pointer = if self.machine.ends_with("_32") { "-p:32:32" } else { "" };
                format!("e-m:o{pointer}-{MIXED_POINTERS}")
            }
            ObjectFormat::Coff if self.machine != "aarch64_be" => format!("e-m:w-{MIXED_POINTERS}-p:64:64-i32:32"),
            _ => {
                let order = byte_order(self.machine == "aarch64_be");
                let pointer = if self.ends_with("ilp32") { "-p:32:32" } else { "" };
                format!("{order}-m:e{pointer}-{MIXED_POINTERS}-i8:8:32-i16:16:32")
            }
        };
        format!("{start}-i64:64-i128:128-n32:64-S128-Fn32")
    }

    fn arm(&self) -> Option<String> {
        let version = self
            .machine
            .strip_prefix("arm")
            .or(self.machine.strip_prefix("thumb"))?;
        let is_big_endian = version.starts_with("eb") || version.ends_with("eb");
        let version = version.trim_start_matches("eb").trim_end_matches("eb");
        if !version.is_empty() && !version.starts_with('v') {
            return None;
        }
        let is_mach_o = self.object_format() == ObjectFormat::MachO;
        let is_microcontroller = version.ends_with('m') || version.contains("m.");
        let has_old_convention = if is_mach_o {
            self.is_darwin() && !is_microcontroller && !self.has(&["eabi"])
        } else {
            self.has(&["netbsd"]) && !self.has(&["eabi", "gnueabi"])
        };
        let rest = if is_mach_o && has_old_convention && version == "v7k" {
            "i64:64-a:0:32-n32-S128"
        } else if has_old_convention {
            "f64:32:64-v64:32:64-v128:32:128-a:0:32-n32-S32"
        } else {
            "i64:64-v128:64:128-a:0:32-n32-S64"
        };
        Some(format!(
            "{}-m:{}-p:32:32-Fi8-{rest}",
            byte_order(is_big_endian),
            self.mangling()
        ))
    }

    fn riscv(&self) -> Option<String> {
        let (width, extensions) = self.machine["riscv".len()..].split_at_checked(2)?;
        let rest = match width {
            // The embedded base set has another stack alignment, which follows from an option and not from the triple.
            _ if extensions.starts_with('e') => return None,
            "32" => "p:32:32-i64:64-n32-S128",
            "64" => "p:64:64-i64:64-i128:128-n32:64-S128",
            _ => return None,
        };
        Some(format!(
            "{}-m:{}-{rest}",
            byte_order(extensions == "be"),
            self.mangling()
        ))
    }

    fn mips(&self) -> Option<String> {
        let order = byte_order(!self.machine.ends_with("el"));
        let small = "i8:8:32-i16:16:32-i64:64";
        Some(match self.machine.trim_end_matches("el") {
            "mips" | "mipsr6" | "mipsisa32r6" => format!("{order}-m:m-p:32:32-{small}-n32-S64"),
            "mips64" | "mips64r6" | "mipsisa64r6" => {
                let pointer = if self.ends_with("abin32") { "-p:32:32" } else { "" };
                format!("{order}-m:e{pointer}-{small}-i128:128-n32:64-S128")
            }
            _ => return None,
        })
    }

    fn powerpc32(&self, order: char) -> String {
        if self.has(&["aix"]) {
            return "E-m:a-p:32:32-Fi32-i64:64-n32-f64:32:64".to_owned();
        }
        format!("{order}-m:{}-p:32:32-Fn32-i64:64-n32", self.mangling())
    }

    fn powerpc64(&self, order: char) -> String {
        let is_old_freebsd = self.has(&["freebsd9", "freebsd10", "freebsd11", "freebsd12"]);
        let is_elf_v2 = order == 'e' || self.has(&["musl", "openbsd", "freebsd"]) && !is_old_freebsd;
        let pointer = if self.has(&["lv2"]) { "-p:32:32" } else { "" };
        let functions = if is_elf_v2 { "Fn32" } else { "Fi64" };
        let mut text = format!(
            "{order}-m:{}{pointer}-{functions}-i64:64-i128:128-n32:64",
            self.mangling()
        );
        if self.has(&["aix"]) {
            text += "-f64:32:64";
        }
        if self.has(&["aix", "linux"]) {
            text += "-S128-v256:256:256-v512:512:512";
        }
        text
    }

    fn spirv(&self) -> String {
        let is_32_bit = self.machine.starts_with("spirv32");
        let is_64_bit = self.machine.starts_with("spirv64") || self.machine == "spir64";
        let pointer = if is_32_bit { "-p:32:32" } else { "" };
        let rest = if !is_32_bit && !is_64_bit {
            "n8:16:32:64-G10"
        } else if is_64_bit && self.has(&["amdhsa"]) {
            "n32:64-S32-G1-P4-A0"
        } else if is_64_bit && self.has(&["intel"]) {
            "n8:16:32:64-G1-P9-A0"
        } else {
            "n8:16:32:64-G1"
        };
        format!("e{pointer}-i64:64-{GPU_VECTORS}-{rest}")
    }
}

fn byte_order(is_big_endian: bool) -> char {
    if is_big_endian { 'E' } else { 'e' }
}

/// The layout of a machine on which it is the same for every system.
fn fixed_layout(machine: &str) -> Option<&'static str> {
    Some(match machine {
        "avr" => "e-P1-p:16:8-i8:8-i16:8-i32:8-i64:8-f32:8-f64:8-n8:16-a:8",
        "bpfeb" => "E-m:e-p:64:64-i64:64-i128:128-n32:64-S128",
        "bpfel" | "loongarch64" => "e-m:e-p:64:64-i64:64-i128:128-n32:64-S128",
        // Without a suffix it has the byte order of the machine that compiles for it.
        "bpf" if cfg!(target_endian = "big") => fixed_layout("bpfeb")?,
        "bpf" => fixed_layout("bpfel")?,
        "csky" => "e-m:e-S32-p:32:32-i32:32:32-i64:32:32-f32:32:32-f64:32:32-v64:32:32-v128:32:32-a:0:32-Fi32-n32",
        "hexagon" => concat!(
            "e-m:e-p:32:32:32-a:0-n16:32-i64:64:64-i32:32:32-i16:16:16-i1:8:8-f32:32:32-f64:64:64",
            "-v32:32:32-v64:64:64-v512:512:512-v1024:1024:1024-v2048:2048:2048"
        ),
        "lanai" => "E-m:e-p:32:32-i64:64-a:0:32-n32-S64",
        "loongarch32" => "e-m:e-p:32:32-i64:64-n32-S128",
        "m68k" => "E-m:e-p:32:16:32-i8:8:8-i16:16:16-i32:16:32-n8:16:32-a:0:16-S16",
        "msp430" => "e-m:e-p:16:16-i32:16-i64:16-f32:16-f64:16-a:8-n8:16-S16",
        "nvptx" => "e-p:32:32-p6:32:32-p7:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64",
        "nvptx64" => "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64",
        "sparc" => "E-m:e-p:32:32-i64:64-i128:128-f128:64-n32-S64",
        "sparcel" => "e-m:e-p:32:32-i64:64-i128:128-f128:64-n32-S64",
        "sparc64" | "sparcv9" => "E-m:e-i64:64-i128:128-n32:64-S128",
        "xcore" => "e-m:e-p:32:32-i1:8:32-i8:8:32-i16:16:32-i64:32-f64:32-a:0:32-n32",
        "xtensa" => "e-m:e-p:32:32-i8:8:32-i16:16:32-i64:64-n32",
        _ => return None,
    })
}

/// The triple of the machine that this program runs on.
fn host_triple() -> String {
    let is_little_endian = cfg!(target_endian = "little");
    let is_32_bit = cfg!(target_pointer_width = "32");
    let machine = match ARCH {
        "x86" => "i686",
        "aarch64" if !is_little_endian => "aarch64_be",
        "aarch64" if is_32_bit && cfg!(target_vendor = "apple") => "arm64_32",
        "arm" if !is_little_endian => "armeb",
        "mips" | "mips32r6" if is_little_endian => "mipsel",
        "mips32r6" => "mips",
        "mips64" | "mips64r6" if is_little_endian => "mips64el",
        "powerpc64" if is_little_endian => "powerpc64le",
        other => other,
    };
    let library = if cfg!(target_env = "musl") { "musl" } else { "gnu" };
    let convention = match ARCH {
        "x86_64" if is_32_bit => "x32",
        "aarch64" if is_32_bit => "_ilp32",
        "arm" if cfg!(target_abi = "eabihf") => "eabihf",
        "arm" => "eabi",
        _ => "",
    };
    match OS {
        "macos" => format!("{machine}-apple-macosx"),
        "ios" | "tvos" | "watchos" | "visionos" => format!("{machine}-apple-{OS}"),
        "windows" if cfg!(target_env = "gnu") => format!("{machine}-pc-windows-gnu"),
        "windows" => format!("{machine}-pc-windows-msvc"),
        "linux" => format!("{machine}-unknown-linux-{library}{convention}"),
        other => format!("{machine}-unknown-{other}"),
    }
}

impl DataLayout {
    /// The layout that LLVM 22 gives a triple; the default one if that names no machine. None if it is not known.
    pub fn for_triple(triple: &str) -> Option<Self> {
        Self::parse(&Triple::new(triple).layout()?).ok()
    }
}

impl Context {
    /// Whether the triple names a system with virtual memory, in which no object lies in the first page.
    pub fn has_empty_first_page(&self) -> bool {
        let triple = Triple::new(&self.triple);
        triple.has(&["linux", "freebsd", "netbsd", "openbsd", "fuchsia"]) || triple.is_darwin() || triple.is_windows()
    }
}

impl Module {
    /// An empty module for a machine, with [its layout](DataLayout::for_triple).
    pub fn try_for_triple(triple: &str) -> Result<Self, UnknownTriple> {
        let layout = DataLayout::for_triple(triple).ok_or_else(|| UnknownTriple(triple.to_owned()))?;
        Ok(Self::with_layout(triple, layout))
    }

    /// As [`Self::try_for_triple`], for a triple that the program spells out. Panics if its layout is not known.
    #[track_caller]
    pub fn for_triple(triple: &str) -> Self {
        match Self::try_for_triple(triple) {
            Ok(module) => module,
            Err(error) => panic!("{error}; give it to `Module::with_layout`"),
        }
    }

    /// An empty module for the machine that this program runs on, as [`Self::new`] gives.
    pub fn for_host() -> Self {
        Self::for_triple(&host_triple())
    }
}
