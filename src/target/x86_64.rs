//! x86-64 with SSE2.

use super::vectors::has_feature;
use super::{AddressMode, IndexExtension, MemoryPasses, RegisterClass, Target, Tuning, is_whole_access};
use crate::ir::{Align, Context, Function, Op, Type};

/// The levels of the x86-64 psABI, each with the features that it adds.
const LEVELS: [(&str, &[&str]); 4] = [
    ("x86-64", &["+cmov", "+cx8", "+fxsr", "+mmx", "+sse", "+sse2", "+x87"]),
    (
        "x86-64-v2",
        &[
            "+crc32", "+cx16", "+popcnt", "+sahf", "+sse3", "+sse4.1", "+sse4.2", "+ssse3",
        ],
    ),
    (
        "x86-64-v3",
        &[
            "+avx", "+avx2", "+bmi", "+bmi2", "+f16c", "+fma", "+lzcnt", "+movbe", "+xsave",
        ],
    ),
    (
        "x86-64-v4",
        &["+avx512bw", "+avx512cd", "+avx512dq", "+avx512f", "+avx512vl"],
    ),
];

/// x86-64 with SSE2.
#[derive(Clone, Copy, Debug, Default)]
pub struct X86_64;

impl Target for X86_64 {
    fn name(&self) -> &str {
        "x86-64"
    }

    fn tuning(&self) -> Tuning {
        Tuning {
            round_size: 32,
            ..Tuning::default()
        }
    }

    fn memory_passes(&self) -> MemoryPasses {
        MemoryPasses::all() - MemoryPasses::ADDRESS_TYPE_PROMOTION
    }

    fn registers(&self, class: RegisterClass) -> u32 {
        if class == RegisterClass::General { 15 } else { 16 }
    }

    fn implies_feature(&self, processor: &str, feature: &str) -> bool {
        let level = LEVELS.iter().position(|level| level.0 == processor).unwrap_or(0);
        LEVELS[..=level].iter().any(|level| level.1.contains(&feature))
    }

    fn vector_bytes(&self, ctx: &Context, func: &Function) -> Option<u32> {
        let has = |feature| has_feature(ctx, func, feature);
        (!["-sse", "-sse2", "+soft-float"].into_iter().any(has)).then(|| if has("+avx2") { 32 } else { 16 })
    }

    fn is_legal_address(&self, mode: AddressMode, _: u64) -> bool {
        mode.extension.is_none() && matches!(mode.scale, 0 | 1 | 2 | 4 | 8) && i32::try_from(mode.offset).is_ok()
    }

    fn is_free_extension(&self, extension: IndexExtension, _: Type, source: Option<Op>) -> bool {
        // Writing a 32-bit register clears its upper half.
        let clears_upper_half = extension
            == IndexExtension {
                from_width: 32,
                signed: false,
            };
        matches!(source, Some(Op::Load(_))) || clears_upper_half && matches!(source, Some(Op::Binary(_)))
    }

    fn likes_access(&self, element_bytes: u64, lanes: u64, _: Align, address_space: u32) -> bool {
        // Three lanes, or any other sum of two powers of two, take one register and at most two moves.
        let bytes = element_bytes * lanes;
        is_whole_access(self, element_bytes, lanes, address_space)
            || lanes > 1 && bytes.count_ones() == 2 && bytes <= self.max_access_bytes(address_space)
    }
}
