//! The calling conventions, and which of them a signature asks for.

use cranelift_codegen::isa::CallConv;

use crate::ir::{Context, Global};
use crate::native::machine::{Architecture, Format, Machine};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::native) enum Convention {
    SystemV,
    Win64,
    Aapcs,
    /// AAPCS64 as Apple has it: stack arguments are packed, and all variadic ones are on the stack.
    Apple,
    /// Cranelift's own, in which the callee pops its arguments. It stands for `tailcc`, but is not LLVM's.
    Tail,
}

impl Convention {
    /// The C convention of a machine.
    pub fn of_c(machine: Machine) -> Self {
        match (machine.architecture, machine.format) {
            (Architecture::X86_64, Format::Coff) => Self::Win64,
            (Architecture::X86_64, _) => Self::SystemV,
            (Architecture::AArch64, Format::MachO) => Self::Apple,
            (Architecture::AArch64, _) => Self::Aapcs,
        }
    }

    /// The convention that is spelt so in the IR, if it can be honoured.
    pub fn from_keyword(machine: Machine, keyword: &str) -> Option<Self> {
        match keyword {
            "" | "ccc" | "cc 0" | "fastcc" | "cc 8" => Some(Self::of_c(machine)),
            "x86_64_sysvcc" | "cc 78" if machine.is_x86() => Some(Self::SystemV),
            "win64cc" | "cc 79" if machine.is_x86() => Some(Self::Win64),
            _ if guarantees_tail_calls(keyword) => Some(Self::Tail),
            _ => None,
        }
    }

    pub fn call_conv(self) -> CallConv {
        match self {
            Self::SystemV | Self::Aapcs => CallConv::SystemV,
            Self::Win64 => CallConv::WindowsFastcall,
            Self::Apple => CallConv::AppleAarch64,
            Self::Tail => CallConv::Tail,
        }
    }

    /// How many general registers take arguments. In `Win64` each position has one of either kind.
    pub fn general_registers(self) -> u32 {
        match self {
            Self::SystemV | Self::Tail => 6,
            Self::Win64 => 4,
            Self::Aapcs | Self::Apple => 8,
        }
    }

    /// How many vector registers take arguments, besides the general ones.
    pub fn vector_registers(self) -> u32 {
        if self == Self::Win64 { 0 } else { 8 }
    }

    /// The distance from a callee's frame pointer to its first stack argument.
    pub fn stack_arguments_offset(self) -> i64 {
        const FRAME_RECORD: i64 = 16;
        const HOME_AREA: i64 = 32;
        if self == Self::Win64 {
            FRAME_RECORD + HOME_AREA
        } else {
            FRAME_RECORD
        }
    }

    pub fn is_aarch64(self) -> bool {
        matches!(self, Self::Aapcs | Self::Apple)
    }
}

fn guarantees_tail_calls(keyword: &str) -> bool {
    matches!(keyword, "tailcc" | "cc 18")
}

/// Whether a function has [`Convention::Tail`], so that code from another compiler must not be linked with it.
pub(in crate::native) fn has_own_convention(ctx: &Context, global: Global) -> bool {
    let function = ctx.symbol(global).as_function();
    function.is_some_and(|decl| guarantees_tail_calls(&ctx.text(ctx.signature(decl.signature).convention)))
}
