//! What follows from a target triple: the data layout that LLVM gives its machine.

use std::env::consts::{ARCH, OS};

use super::{DataLayout, Module};

impl DataLayout {
    /// LLVM's layout for x86-64, AArch64, RISC-V 64, AMDGCN or NVPTX 64. None for any other machine.
    pub fn for_triple(triple: &str) -> Option<Self> {
        let mentions = |names: &[&str]| names.iter().any(|name| triple.contains(name));
        let is_windows = mentions(&["windows", "win32", "mingw", "cygwin", "uefi"]);
        let mangling = if mentions(&["apple", "darwin"]) {
            'o'
        } else if is_windows {
            'w'
        } else {
            'e'
        };
        let mixed = "p270:32:32-p271:32:32-p272:64:64";
        let text = match (triple.split('-').next()?, mangling) {
            _ if triple.ends_with("x32") || triple.ends_with("ilp32") => return None,
            ("x86_64" | "amd64", _) => format!("e-m:{mangling}-{mixed}-i64:64-i128:128-f80:128-n8:16:32:64-S128"),
            ("aarch64" | "arm64", _) => {
                let small = match mangling {
                    'o' => "",
                    'w' => "-p:64:64-i32:32",
                    _ => "-i8:8:32-i16:16:32",
                };
                format!("e-m:{mangling}-{mixed}{small}-i64:64-i128:128-n32:64-S128-Fn32")
            }
            (machine, 'e') if machine.starts_with("riscv64") && !machine.ends_with("be") => {
                "e-m:e-p:64:64-i64:64-i128:128-n32:64-S128".to_owned()
            }
            ("amdgcn", _) => {
                let pointers = "p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32";
                let buffers = "p7:160:256:256:32-p8:128:128:128:48-p9:192:256:256:32";
                let vectors = "v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-v2048:2048";
                format!("e-m:e-{pointers}-{buffers}-i64:64-{vectors}-n32:64-S32-A5-G1-ni:7:8:9")
            }
            ("nvptx64", _) => "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64".to_owned(),
            _ => return None,
        };
        Self::parse(&text).ok()
    }
}

impl Module {
    /// An empty module for a machine, with [its layout](DataLayout::for_triple) if that is known, else the default.
    pub fn for_triple(triple: &str) -> Self {
        let mut module = Self::new();
        module.ctx.triple = triple.to_owned();
        module
            .ctx
            .set_layout(DataLayout::for_triple(triple).unwrap_or_default());
        module
    }

    /// An empty module [for the machine](Self::for_triple) that this program runs on. Its structures are laid out as
    /// `#[repr(C)]` ones are, which code for the JIT needs.
    pub fn for_host() -> Self {
        let system = match OS {
            "macos" => "apple-macosx".to_owned(),
            "ios" => "apple-ios".to_owned(),
            "windows" if cfg!(target_env = "gnu") => "pc-windows-gnu".to_owned(),
            "windows" => "pc-windows-msvc".to_owned(),
            "linux" if cfg!(target_env = "musl") => "unknown-linux-musl".to_owned(),
            "linux" => "unknown-linux-gnu".to_owned(),
            other => format!("unknown-{other}"),
        };
        Self::for_triple(&format!("{ARCH}-{system}"))
    }
}
