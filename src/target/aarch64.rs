//! AArch64, by the addressing modes of the A64 instruction set.

use super::vectors::has_feature;
use super::{AddressMode, IndexExtension, MemoryPasses, RegisterClass, Target, is_whole_access};
use crate::ir::{Align, Context, Function, Op, Type};

/// AArch64 with NEON.
#[derive(Clone, Copy, Debug, Default)]
pub struct AArch64;

impl Target for AArch64 {
    fn name(&self) -> &str {
        "aarch64"
    }

    fn memory_passes(&self) -> MemoryPasses {
        MemoryPasses::all()
    }

    fn registers(&self, class: RegisterClass) -> u32 {
        if class == RegisterClass::General { 29 } else { 32 }
    }

    fn is_legal_int(&self, width: u32) -> bool {
        matches!(width, 32 | 64)
    }

    fn implies_feature(&self, _: &str, feature: &str) -> bool {
        matches!(feature, "+neon" | "+fp-armv8" | "+v8a")
    }

    fn vector_bytes(&self, ctx: &Context, func: &Function) -> Option<u32> {
        (!["-neon", "-fp-armv8"]
            .into_iter()
            .any(|feature| has_feature(ctx, func, feature)))
        .then_some(16)
    }

    fn is_legal_address(&self, mode: AddressMode, bytes: u64) -> bool {
        let size = if bytes.is_power_of_two() && bytes <= 16 {
            bytes
        } else {
            1
        };
        if mode.scale == 0 {
            // `ldur` takes any signed 9-bit offset, and `ldr` an unsigned 12-bit number of accesses.
            let scaled = u64::try_from(mode.offset).is_ok_and(|offset| offset % size == 0 && offset / size < 1 << 12);
            return scaled || (-256..256).contains(&mode.offset);
        }
        // A register, as it is or through `sxtw` or `uxtw`, may be shifted by the size of the access.
        mode.offset == 0
            && (mode.scale == 1 || mode.scale == size)
            && mode.extension.is_none_or(|by| by.from_width == 32)
    }

    fn is_free_extension(&self, extension: IndexExtension, to: Type, source: Option<Op>) -> bool {
        super::X86_64.is_free_extension(extension, to, source)
    }

    fn likes_access(&self, element_bytes: u64, lanes: u64, _: Align, address_space: u32) -> bool {
        (lanes, element_bytes) == (1, 2) || is_whole_access(self, element_bytes, lanes, address_space)
    }
}
