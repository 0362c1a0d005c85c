//! AArch64, by the addressing modes of the A64 instruction set.

use super::vectors::features;
use super::{AddressMode, IndexExtension, MemoryPasses, RegisterClass, Target, VectorUnit, is_whole_access};
use crate::ir::{Align, Context, Function, Op, Type};

const NEON: VectorUnit = VectorUnit {
    // There is no product of 64-bit lanes, so those go through general registers.
    multiply: [Some(1), Some(1), Some(2), Some(12)],
    variable_shift: [Some(2); 4],
    signed_shift: [Some(1); 4],
    min_max: [Some(1), Some(1), Some(1), Some(2)],
    count_ones: [Some(1), Some(2), Some(3), Some(4)],
    count_zeros: [Some(2), Some(2), Some(2), None],
    reverse_bits: [Some(1), Some(2), Some(2), Some(2)],
    compare: [Some(1); 4],
    unsigned_compare: 0,
    select: 1,
    shuffles_bytes: true,
    extends_directly: false,
    rounds: true,
    fuses: true,
    converts_all: true,
    saturates_casts: true,
    rotates: true,
    computes_pointers: true,
    masked: None,
};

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
        // Atomics work on any processor, whether or not they are outlined.
        matches!(feature, "+neon" | "+fp-armv8" | "+v8a" | "+outline-atomics")
    }

    fn vector_bytes(&self, ctx: &Context, func: &Function) -> Option<u32> {
        let is_barred = features(ctx, func).any(|feature| matches!(feature, "-neon" | "-fp-armv8"));
        if is_barred { None } else { Some(16) }
    }

    fn vector_unit(&self, _: &Context, _: &Function) -> VectorUnit {
        NEON
    }

    fn shuffle_cost(&self, _: Type) -> u32 {
        1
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

    fn is_free_extension(&self, extension: IndexExtension, _: Type, source: Option<Op>) -> bool {
        match source {
            // An acquiring load has no form that extends by the sign.
            Some(Op::Load(access)) => !extension.signed || access.is_plain(),
            // Writing a `w` register clears the upper half of its `x` register.
            Some(Op::Binary(_) | Op::Select) => extension.from_width == 32 && !extension.signed,
            _ => false,
        }
    }

    fn likes_access(&self, element_bytes: u64, lanes: u64, _: Align, address_space: u32) -> bool {
        (lanes, element_bytes) == (1, 2) || is_whole_access(self, element_bytes, lanes, address_space)
    }
}
