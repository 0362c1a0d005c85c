//! What SPIR, AMDGCN and NVPTX have in common.

use super::{MemoryPasses, RegisterClass, Target, Tuning};
use crate::ir::Align;

/// A GPU: accesses of up to 128 bits, as 4 x 32, 8 x 16 or 16 x 8, or with three lanes.
#[derive(Clone, Copy, Debug, Default)]
pub struct Gpu;

impl Target for Gpu {
    fn name(&self) -> &str {
        "gpu"
    }

    fn tuning(&self) -> Tuning {
        Tuning {
            inline_size: 500,
            unroll_size: 300,
            round_size: 0,
            speculation_cost: 8,
            switch_tables: false,
            overlaps_instructions: false,
            reduces_strength: false,
            prefers_reloading: false,
            splits_copies: false,
            inlines_short_copies: false,
        }
    }

    fn memory_passes(&self) -> MemoryPasses {
        MemoryPasses::all()
    }

    fn registers(&self, _: RegisterClass) -> u32 {
        64
    }

    fn likes_access(&self, element_bytes: u64, lanes: u64, align: Align, address_space: u32) -> bool {
        let whole =
            lanes == 3 && element_bytes <= 4 || super::is_whole_access(self, element_bytes, lanes, address_space);
        whole && align.bytes() >= element_bytes.min(4)
    }

    /// Global and local memory, which have these numbers under all three.
    fn separate_address_spaces(&self) -> u32 {
        1 << 1 | 1 << 3
    }

    fn is_simt(&self) -> bool {
        true
    }

    fn has_c_library(&self) -> bool {
        false
    }
}
