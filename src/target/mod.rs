//! What passes may ask about a machine. No pass knows a machine by name, and no rewriting happens here.

mod aarch64;
mod cranelift;
mod extensions;
mod gpu;
mod platform;
mod scalars;
pub mod swpp;
mod vectors;
mod x86_64;

pub use aarch64::AArch64;
pub use cranelift::ForCranelift;
pub use extensions::Extensions;
pub use gpu::Gpu;
pub use scalars::{CALL_SIZE, typical_cost, typical_size};
pub use swpp::Swpp;
pub use vectors::{LanePrices, MaskedAccesses, VectorUnit};
pub use x86_64::X86_64;

use crate::ir::{Align, Context, Function, Global, Inst, Module, Op, Type};

/// How an index register is widened within an addressing mode.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct IndexExtension {
    /// The width that the index has.
    pub from_width: u32,
    /// Whether it is extended by its sign.
    pub signed: bool,
}

/// The address `base + extend(index) * scale + offset`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct AddressMode {
    /// The constant, in bytes.
    pub offset: i64,
    /// What the index register is multiplied by; 0 where there is none.
    pub scale: u64,
    /// How a narrow index is widened.
    pub extension: Option<IndexExtension>,
}

/// A kind of register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum RegisterClass {
    /// For integers and pointers.
    General,
    /// For floats and vectors.
    Vector,
}

impl RegisterClass {
    /// The class that holds values of a type.
    pub fn of(ty: Type) -> Self {
        if ty.is_float() || ty.is_vector() {
            Self::Vector
        } else {
            Self::General
        }
    }
}

/// A kind of memory, on machines where its price depends on the kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Region {
    /// Stack slots.
    Stack,
    /// Globals and allocations, and any address that may be one.
    Heap,
}

/// A load whose value arrives later, while other instructions run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AsyncLoad {
    /// The function that issues it: it takes the address, and gives an integer of the loaded width.
    pub function: &'static str,
    /// The cost of issuing it.
    pub issue_cost: u32,
    /// The cost of other work that must follow before its value can be read without waiting.
    pub latency: u32,
}

/// How far the passes that trade size or extra work for speed may go.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub struct Tuning {
    /// The size, in instructions, up to which an ordinary callee is inlined.
    pub inline_size: u32,
    /// The size, in instructions, up to which a loop is unrolled in full.
    pub unroll_size: u32,
    /// The size up to which -O2 repeats the body of a small loop, to count and branch less often. With 0 it does not.
    pub round_size: u32,
    /// The [cost](Target::cost) of the work that may run needlessly to save a branch.
    pub speculation_cost: u32,
    /// Whether a switch that only picks constants should become a table in memory.
    pub switch_tables: bool,
    /// Whether the machine overlaps instructions, so that a sum should be reordered to shorten its longest chain.
    pub overlaps_instructions: bool,
    /// Whether -O2 must reduce the strength of loops' addresses, because the back end does not.
    #[serde(default)]
    pub reduces_strength: bool,
    /// Whether a second load after a join costs less than a phi for the first, so that -O2 leaves out `load-pre`.
    #[serde(default)]
    pub prefers_reloading: bool,
    /// Whether -O2 copies small records by words, because a wide load would wait for the stores to their fields.
    #[serde(default)]
    pub splits_copies: bool,
    /// Whether -O2 copies short strings in line, because the C library's `memcpy` branches on their lengths.
    #[serde(default)]
    pub inlines_short_copies: bool,
}

impl Default for Tuning {
    fn default() -> Self {
        Self {
            inline_size: 60,
            unroll_size: 150,
            round_size: 0,
            speculation_cost: 4,
            switch_tables: true,
            overlaps_instructions: true,
            reduces_strength: false,
            prefers_reloading: false,
            splits_copies: false,
            inlines_short_copies: false,
        }
    }
}

bitflags::bitflags! {
    /// A choice among the general memory passes.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct MemoryPasses: u8 {
        /// `gvn-hoist`.
        const GVN_HOIST = 1;
        /// `loop-load-elim`.
        const LOOP_LOAD_ELIM = 1 << 1;
        /// `load-store-merge`.
        const LOAD_STORE_MERGE = 1 << 2;
        /// `address-type-promotion`.
        const ADDRESS_TYPE_PROMOTION = 1 << 3;
    }
}

/// Facts about a machine. Every default describes an ordinary 64-bit processor.
pub trait Target: Send + Sync {
    /// Its name on the command line.
    fn name(&self) -> &str;

    /// What running an instruction costs, in units of about one simple operation. A call's cost excludes its callee.
    fn cost(&self, ctx: &Context, func: &Function, inst: Inst) -> u32 {
        typical_cost(ctx, func, inst)
    }

    /// Roughly how many machine instructions an instruction becomes.
    fn size(&self, ctx: &Context, func: &Function, inst: Inst) -> u32 {
        typical_size(ctx, func, inst)
    }

    /// What a load or store costs where its address is known to lie in `region`, if that differs from [`Self::cost`].
    fn access_cost(&self, _ctx: &Context, _func: &Function, _region: Region) -> Option<u32> {
        None
    }

    /// What leaving by successor `index` of a terminator costs on top of [`Self::cost`].
    fn edge_cost(&self, _func: &Function, _terminator: Inst, _index: usize) -> u32 {
        0
    }

    /// How far passes may trade size or extra work for speed.
    fn tuning(&self) -> Tuning {
        Tuning::default()
    }

    /// The memory passes that pay on this machine, and so run in -O2.
    fn memory_passes(&self) -> MemoryPasses {
        MemoryPasses::GVN_HOIST | MemoryPasses::LOOP_LOAD_ELIM
    }

    /// How many registers of a class hold values.
    fn registers(&self, _class: RegisterClass) -> u32 {
        16
    }

    /// Whether integers of this width fit a register exactly.
    fn is_legal_int(&self, width: u32) -> bool {
        matches!(width, 8 | 16 | 32 | 64)
    }

    /// Whether one instruction can access `bytes` bytes at an address of this form.
    fn is_legal_address(&self, mode: AddressMode, _bytes: u64) -> bool {
        mode.extension.is_none()
            && (mode.scale == 0 && i16::try_from(mode.offset).is_ok() || (mode.scale, mode.offset) == (1, 0))
    }

    /// Whether widening an integer to `to` costs nothing, given the operation that made it, if an instruction did.
    fn is_free_extension(&self, _extension: IndexExtension, _to: Type, source: Option<Op>) -> bool {
        matches!(source, Some(Op::Load(access)) if access.is_plain())
    }

    /// The type to which address arithmetic on `narrow` is worth widening, if any.
    fn promoted_index_type(&self, ctx: &Context, narrow: Type) -> Option<Type> {
        let wide = ctx.index_type(Type::PTR);
        (narrow.int_width()? < wide.int_width()? && self.is_legal_int(wide.int_width()?)).then_some(wide)
    }

    /// The most bytes that one access can move in an address space.
    fn max_access_bytes(&self, _address_space: u32) -> u64 {
        16
    }

    /// Whether `lanes` neighbouring elements of `element_bytes` each are best moved as one access with this alignment.
    /// One lane asks about a plain integer.
    fn likes_access(&self, element_bytes: u64, lanes: u64, align: Align, address_space: u32) -> bool {
        is_whole_access(self, element_bytes, lanes, address_space) && align.bytes() >= element_bytes * lanes
    }

    /// Whether a processor has a feature, such as `+sse2`, without a function having to name it. The processor is a
    /// function's `target-cpu`, and empty where it names none.
    fn implies_feature(&self, _processor: &str, _feature: &str) -> bool {
        false
    }

    /// Whether `processor` runs all code that was compiled for `other`. The first is empty for a function that names
    /// none.
    fn includes_processor(&self, _processor: &str, other: &str) -> bool {
        other == "generic"
    }

    /// The bytes of a vector register that `func` may use, where code should be vectorised.
    fn vector_bytes(&self, _ctx: &Context, _func: &Function) -> Option<u32> {
        None
    }

    /// What the vector unit that `func` may use can do.
    fn vector_unit(&self, _ctx: &Context, _func: &Function) -> VectorUnit {
        VectorUnit::BASELINE
    }

    /// Whether vectors may hold pointers. SPIR-V's may not. Every pass that makes vectors must ask.
    fn has_pointer_vectors(&self, ctx: &Context) -> bool {
        !ctx.triple.starts_with("spir")
    }

    /// What a scalar operation would [cost](Self::cost) on whole vectors; none if it has no good vector form.
    fn vector_cost(&self, ctx: &Context, func: &Function, inst: Inst) -> Option<u32> {
        self.vector_unit(ctx, func).cost(ctx, func, inst)
    }

    /// What it [costs](Self::cost) to move a scalar of this type into a lane of a vector, or out of one.
    fn lane_cost(&self, element: Type) -> u32 {
        if element.is_float() { 1 } else { 2 }
    }

    /// What it [costs](Self::cost) to fill one vector register with lanes of this type, picked from one or two others.
    fn shuffle_cost(&self, element: Type) -> u32 {
        // The least of units moves narrow lanes in several steps.
        match element.int_width() {
            Some(..=8) => 6,
            Some(16) => 3,
            _ => 1,
        }
    }

    /// Whether threads run in lockstep, so that branches are dear and wide accesses always pay.
    fn is_simt(&self) -> bool {
        false
    }

    /// Whether reading address 0 is harmless.
    fn null_is_readable(&self) -> bool {
        false
    }

    /// Whether `malloc` gives memory that is filled with zeros.
    fn malloc_zeroes(&self) -> bool {
        false
    }

    /// Whether a module is the whole program: only `main` is called from outside, and external globals start at zero.
    fn is_whole_program(&self) -> bool {
        false
    }

    /// Whether the C library is there, so that passes may know its functions by name and call them.
    fn has_c_library(&self) -> bool {
        true
    }

    /// The attributes of a function that the machine itself provides, given its declared signature. The driver puts
    /// them on the declaration before any pass runs, and so every analysis knows the function's real effects.
    fn builtin_signature(
        &self,
        _ctx: &Context,
        _name: &str,
        _declared: crate::ir::Signature,
    ) -> Option<crate::ir::Signature> {
        None
    }

    /// A bit for each address space that shares no memory with the others that have one.
    fn separate_address_spaces(&self) -> u32 {
        0
    }

    /// What the interpreter needs to know of the machine beyond its costs, such as its memory map and its waits.
    fn platform(&self) -> Option<&dyn crate::interp::Platform> {
        None
    }

    /// The passes of its own that the standard pipelines run for it.
    fn extensions(&self) -> Extensions {
        Extensions::default()
    }

    /// Whether the back end has a use for calls that are marked `tail`.
    fn has_tail_calls(&self) -> bool {
        true
    }

    /// Whether the machine runs nothing but integers of up to 64 bits, aligned accesses and direct calls. Generated
    /// test programs then keep to those.
    fn is_integer_only(&self) -> bool {
        false
    }

    /// Whether the stack is so small that a program which fitted it may not survive a larger frame.
    fn has_small_stack(&self) -> bool {
        false
    }

    /// On a small stack, the functions that may spill registers in a chain of calls that may overflow it.
    fn spills_that_risk_overflow(&self, _module: &Module) -> Vec<Global> {
        Vec::new()
    }

    /// Whether asynchronous loads may stand in this function, on a machine that has them.
    fn allows_async_loads(&self, _ctx: &Context, _func: &Function) -> bool {
        true
    }

    /// The machine's asynchronous load of `bytes` bytes from `region`, if it has one.
    fn async_load(&self, _bytes: u64, _region: Region) -> Option<AsyncLoad> {
        None
    }
}

/// Whether an access fills a power of two bytes that one register holds.
fn is_whole_access(target: &(impl Target + ?Sized), element_bytes: u64, lanes: u64, address_space: u32) -> bool {
    let bytes = element_bytes * lanes;
    let fits = bytes.is_power_of_two() && bytes <= target.max_access_bytes(address_space);
    fits && (lanes > 1 || target.is_legal_int(8 * bytes as u32))
}

/// A machine of which nothing is known beyond the defaults.
#[derive(Clone, Copy, Debug, Default)]
pub struct Generic;

impl Target for Generic {
    fn name(&self) -> &str {
        "generic"
    }
}

/// The built-in targets.
pub const ALL: &[&dyn Target] = &[&Generic, &X86_64, &AArch64, &Gpu, &Swpp];

/// The built-in target with this name.
pub fn by_name(name: &str) -> Option<&'static dyn Target> {
    ALL.iter().copied().find(|target| target.name() == name)
}

/// The built-in target that fits a triple; [`Generic`] where none does.
pub fn for_triple(triple: &str) -> &'static dyn Target {
    let arch = triple.split('-').next().unwrap_or_default();
    let is = |prefixes: &[&str]| prefixes.iter().any(|prefix| arch.starts_with(prefix));
    match () {
        () if is(&["x86_64", "amd64"]) => &X86_64,
        () if is(&["aarch64", "arm64"]) => &AArch64,
        () if is(&["spir", "amdgcn", "nvptx"]) => &Gpu,
        () => &Generic,
    }
}
