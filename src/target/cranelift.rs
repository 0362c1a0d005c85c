//! A machine as Cranelift compiles for it.

use super::{
    AddressMode, AsyncLoad, Extensions, IndexExtension, MemoryPasses, Region, RegisterClass, Target, Tuning, VectorUnit,
};
use crate::ir::{Align, Context, Function, Global, Inst, Module, Op, Signature, Type};

/// The bytes of Cranelift's vectors.
const VECTOR_BYTES: u32 = 16;

/// A machine whose code Cranelift will make, and not LLVM. Its vectors have at most 128 bits and no masked accesses,
/// and -O2 reduces the strength of its loops' addresses, makes fewer phis and unrolls less.
///
/// ```
/// use swpp_midend::target::{ForCranelift, X86_64};
/// use swpp_midend::{ir::Module, pipeline};
///
/// pipeline::o2(&ForCranelift(&X86_64)).run(&mut Module::for_triple("x86_64-unknown-linux-gnu"))?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy)]
pub struct ForCranelift<'a>(pub &'a dyn Target);

/// Hooks that the machine answers as it would for any back end.
macro_rules! forward {
    ($(fn $hook:ident($($name:ident: $ty:ty),*) -> $result:ty;)*) => {
        $(fn $hook(&self, $($name: $ty),*) -> $result {
            self.0.$hook($($name),*)
        })*
    };
}

#[deny(clippy::missing_trait_methods)]
impl Target for ForCranelift<'_> {
    fn vector_bytes(&self, ctx: &Context, func: &Function) -> Option<u32> {
        Some(self.0.vector_bytes(ctx, func)?.min(VECTOR_BYTES))
    }

    fn vector_unit(&self, ctx: &Context, func: &Function) -> VectorUnit {
        VectorUnit {
            rotates: false,
            computes_pointers: false,
            masked: None,
            ..self.0.vector_unit(ctx, func)
        }
    }

    fn vector_cost(&self, ctx: &Context, func: &Function, inst: Inst) -> Option<u32> {
        // Cranelift shifts all lanes by one amount, and converts between few types.
        let unit = VectorUnit {
            variable_shift: [None; 4],
            count_ones: [None; 4],
            count_zeros: [None; 4],
            reverse_bits: [None; 4],
            converts_all: false,
            saturates_casts: false,
            ..self.vector_unit(ctx, func)
        };
        unit.cost(ctx, func, inst).and(self.0.vector_cost(ctx, func, inst))
    }

    fn tuning(&self) -> Tuning {
        let machine = self.0.tuning();
        Tuning {
            reduces_strength: true,
            // A value that lives across many blocks is mostly spilled, and so loaded again after all.
            prefers_reloading: true,
            // Cranelift turns no branch into a select itself, and each block costs it time.
            speculation_cost: 2 * machine.speculation_cost,
            // Only the smallest loops gain enough to pay for compiling their copies.
            round_size: machine.round_size / 2,
            inlines_short_copies: false,
            ..machine
        }
    }

    fn memory_passes(&self) -> MemoryPasses {
        // Hoisting saves only size, and makes values live longer, which Cranelift's allocator pays for.
        self.0.memory_passes() - MemoryPasses::GVN_HOIST
    }

    forward! {
        fn name() -> &str;
        fn cost(ctx: &Context, func: &Function, inst: Inst) -> u32;
        fn size(ctx: &Context, func: &Function, inst: Inst) -> u32;
        fn access_cost(ctx: &Context, func: &Function, region: Region) -> Option<u32>;
        fn edge_cost(func: &Function, terminator: Inst, index: usize) -> u32;
        fn registers(class: RegisterClass) -> u32;
        fn is_legal_int(width: u32) -> bool;
        fn is_legal_address(mode: AddressMode, bytes: u64) -> bool;
        fn is_free_extension(extension: IndexExtension, to: Type, source: Option<Op>) -> bool;
        fn promoted_index_type(ctx: &Context, narrow: Type) -> Option<Type>;
        fn max_access_bytes(address_space: u32) -> u64;
        fn likes_access(element_bytes: u64, lanes: u64, align: Align, address_space: u32) -> bool;
        fn implies_feature(processor: &str, feature: &str) -> bool;
        fn includes_processor(processor: &str, other: &str) -> bool;
        fn has_pointer_vectors(ctx: &Context) -> bool;
        fn lane_cost(element: Type) -> u32;
        fn shuffle_cost(element: Type) -> u32;
        fn is_simt() -> bool;
        fn null_is_readable() -> bool;
        fn malloc_zeroes() -> bool;
        fn is_whole_program() -> bool;
        fn has_c_library() -> bool;
        fn builtin_signature(ctx: &Context, name: &str, declared: Signature) -> Option<Signature>;
        fn separate_address_spaces() -> u32;
        fn platform() -> Option<&dyn crate::interp::Platform>;
        fn extensions() -> Extensions;
        fn has_tail_calls() -> bool;
        fn is_integer_only() -> bool;
        fn has_small_stack() -> bool;
        fn spills_that_risk_overflow(module: &Module) -> Vec<Global>;
        fn allows_async_loads(ctx: &Context, func: &Function) -> bool;
        fn async_load(bytes: u64, region: Region) -> Option<AsyncLoad>;
    }
}
