//! x86-64, from SSE2 to AVX-512, by the levels of its psABI.

use super::vectors::{features, preferred_bytes};
use super::{
    AddressMode, IndexExtension, MaskedAccesses, MemoryPasses, RegisterClass, Target, Tuning, VectorUnit,
    is_whole_access, typical_cost,
};
use crate::ir::{Align, Context, Function, Inst, Intrinsic, Op, Type};

/// How much of the vector instruction set a function may use.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Level {
    NoVectors,
    Sse2,
    Sse4,
    Avx2,
    Avx512,
}

/// The features that each level of the psABI adds.
const FEATURES: [(Level, &str); 4] = [
    (Level::Sse2, "+cmov +cx8 +fxsr +mmx +sse +sse2 +x87"),
    (Level::Sse4, "+crc32 +cx16 +popcnt +sahf +sse3 +sse4.1 +sse4.2 +ssse3"),
    (Level::Avx2, "+avx +avx2 +bmi +bmi2 +f16c +fma +lzcnt +movbe +xsave"),
    (Level::Avx512, "+avx512bw +avx512cd +avx512dq +avx512f +avx512vl"),
];

impl Level {
    /// The highest level that a `target-cpu` has in full.
    fn of_processor(name: &str) -> Self {
        match name {
            "x86-64-v2" | "nehalem" | "corei7" | "westmere" | "sandybridge" | "corei7-avx" | "ivybridge"
            | "core-avx-i" | "silvermont" | "slm" | "goldmont" | "goldmont-plus" | "tremont" | "btver2" | "bdver1"
            | "bdver2" | "bdver3" => Self::Sse4,
            "x86-64-v3" | "haswell" | "core-avx2" | "broadwell" | "skylake" | "alderlake" | "raptorlake"
            | "meteorlake" | "arrowlake" | "arrowlake-s" | "lunarlake" | "pantherlake" | "gracemont"
            | "sierraforest" | "grandridge" | "clearwaterforest" | "bdver4" | "znver1" | "znver2" | "znver3" => {
                Self::Avx2
            }
            "x86-64-v4" | "skylake-avx512" | "skx" | "cascadelake" | "cooperlake" | "cannonlake" | "icelake-client"
            | "icelake-server" | "rocketlake" | "tigerlake" | "sapphirerapids" | "emeraldrapids" | "graniterapids"
            | "graniterapids-d" | "diamondrapids" | "znver4" | "znver5" => Self::Avx512,
            _ => Self::Sse2,
        }
    }

    /// The level of a function's processor, as its features raise or lower that.
    fn of(ctx: &Context, func: &Function) -> Self {
        let mut level = Self::of_processor(func.attrs(ctx).pair("target-cpu").unwrap_or_default());
        for feature in features(ctx, func) {
            level = match feature {
                "+soft-float" => return Self::NoVectors,
                "+sse2" => level.max(Self::Sse2),
                "+sse4.2" | "+avx" => level.max(Self::Sse4),
                "+avx2" | "+avx512f" => level.max(Self::Avx2),
                "+avx512vl" => Self::Avx512,
                "-sse" | "-sse2" => Self::NoVectors,
                "-sse3" | "-ssse3" | "-sse4.1" | "-sse4.2" => level.min(Self::Sse2),
                "-avx" | "-avx2" => level.min(Self::Sse4),
                "-avx512f" | "-avx512vl" | "-avx512bw" | "-avx512dq" => level.min(Self::Avx2),
                _ => level,
            };
        }
        level
    }
}

/// The cost of an intrinsic that has no instruction, and takes a long row of others.
const SPELT_OUT_COST: u32 = 14;

const SSE4: VectorUnit = VectorUnit {
    multiply: [Some(6), Some(1), Some(2), Some(6)],
    min_max: [Some(1), Some(1), Some(1), Some(3)],
    count_ones: [Some(6), Some(9), Some(11), Some(8)],
    count_zeros: [Some(7), Some(11), Some(15), Some(20)],
    reverse_bits: [Some(6), Some(7), Some(7), Some(7)],
    compare: [Some(1); 4],
    unsigned_compare: 1,
    select: 1,
    shuffles_bytes: true,
    extends_directly: true,
    rounds: true,
    ..VectorUnit::BASELINE
};

const AVX2: VectorUnit = VectorUnit {
    variable_shift: [None, Some(6), Some(1), Some(2)],
    masked: Some(MaskedAccesses {
        min_lane_bytes: 4,
        load: 2,
        store: 8,
    }),
    ..SSE4
};

const AVX512: VectorUnit = VectorUnit {
    multiply: [Some(5), Some(1), Some(2), Some(3)],
    variable_shift: [None, Some(1), Some(1), Some(1)],
    signed_shift: [Some(4), Some(1), Some(1), Some(1)],
    min_max: [Some(1); 4],
    count_zeros: [Some(7), Some(4), Some(2), Some(2)],
    unsigned_compare: 0,
    converts_all: true,
    masked: Some(MaskedAccesses {
        min_lane_bytes: 1,
        load: 2,
        store: 2,
    }),
    ..AVX2
};

/// x86-64. Each function's `target-cpu` and `target-features` say what it has beyond SSE2.
#[derive(Clone, Copy, Debug, Default)]
pub struct X86_64;

impl Target for X86_64 {
    fn name(&self) -> &str {
        "x86-64"
    }

    fn cost(&self, ctx: &Context, func: &Function, inst: Inst) -> u32 {
        match func.intrinsic(ctx, inst) {
            Some(Intrinsic::BitReverse | Intrinsic::Round) => SPELT_OUT_COST,
            Some(Intrinsic::CtPop) if Level::of(ctx, func) < Level::Sse4 => SPELT_OUT_COST,
            Some(
                Intrinsic::FpToSiSat
                | Intrinsic::FpToUiSat
                | Intrinsic::Minimum
                | Intrinsic::Maximum
                | Intrinsic::MinNum
                | Intrinsic::MaxNum,
            ) => SPELT_OUT_COST / 2,
            _ => typical_cost(ctx, func, inst),
        }
    }

    fn tuning(&self) -> Tuning {
        Tuning {
            round_size: 32,
            splits_copies: true,
            inlines_short_copies: true,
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
        let level = Level::of_processor(processor);
        FEATURES
            .iter()
            .any(|&(since, names)| since <= level && names.split(' ').any(|name| name == feature))
    }

    fn includes_processor(&self, processor: &str, other: &str) -> bool {
        // A real processor has more than its level, and not all of that is known here.
        let is_level = matches!(other, "generic" | "x86-64" | "x86-64-v2" | "x86-64-v3" | "x86-64-v4");
        is_level && Level::of_processor(other) <= Level::of_processor(processor)
    }

    fn vector_bytes(&self, ctx: &Context, func: &Function) -> Option<u32> {
        let widest = match Level::of(ctx, func) {
            Level::NoVectors => return None,
            Level::Sse2 | Level::Sse4 => 16,
            Level::Avx2 => 32,
            Level::Avx512 => 64,
        };
        // The widest registers slow some processors down, so a function has to ask for them.
        let preferred = preferred_bytes(ctx, func).unwrap_or(32);
        Some(widest.min(preferred)).filter(|&bytes| bytes >= 16)
    }

    fn vector_unit(&self, ctx: &Context, func: &Function) -> VectorUnit {
        let mut unit = match Level::of(ctx, func) {
            Level::NoVectors | Level::Sse2 => return VectorUnit::BASELINE,
            Level::Sse4 => SSE4,
            Level::Avx2 => AVX2,
            Level::Avx512 => AVX512,
        };
        let processor = func.attrs(ctx).pair("target-cpu").unwrap_or_default();
        let named = features(ctx, func).filter(|&it| it == "+fma" || it == "-fma").last();
        unit.fuses = named.map_or(Level::of_processor(processor) >= Level::Avx2, |it| it == "+fma");
        unit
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
