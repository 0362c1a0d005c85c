//! The SWPP machine as a target and as a platform for the interpreter. It uses only the hooks that any target has.

use super::depth::StackDepth;
use crate::interp::{FlatMemory, Pending, Platform, Price};
use crate::ir::{Align, BinaryOp, CastOp, Context, Function, Global, Inst, Intrinsic, Module, Op, Signature, Type};
use crate::target::swpp::{Builtin, COSTS, HEAP_START, ORACLE, REGISTERS, STACK_BYTES, Swpp, WORD_BYTES};
use crate::target::{
    AddressMode, AsyncLoad, Extensions, IndexExtension, MemoryPasses, Region, RegisterClass, Target, Tuning,
};

/// About what it costs to count bits: three rounds of two masks, a division and an addition.
const BIT_COUNT_COST: u32 = 3 * (2 * COSTS.logic + COSTS.multiply + COSTS.add);

impl Target for Swpp {
    fn name(&self) -> &str {
        "swpp"
    }

    fn cost(&self, ctx: &Context, func: &Function, inst: Inst) -> u32 {
        match func.op(inst) {
            Op::Binary(BinaryOp::Add | BinaryOp::Sub) => COSTS.add,
            Op::Binary(op) if op == BinaryOp::Mul || op.is_division() => COSTS.multiply,
            Op::Binary(_) => COSTS.logic,
            Op::Cast(CastOp::SExt) => 2 * COSTS.multiply,
            Op::Phi | Op::Cast(_) | Op::Freeze | Op::Alloca { .. } | Op::Unreachable => 0,
            Op::PtrAdd { scale } => match func.operands(inst) {
                [base, index] if index.is_constant() && (base.is_constant() || ctx.is_zero(*index)) => 0,
                [_, index] if index.is_constant() || scale == 1 => COSTS.add,
                _ => COSTS.add + COSTS.multiply,
            },
            Op::Load(_) | Op::Store(_) => self.access_cost(ctx, func, Region::Heap).unwrap_or_default(),
            Op::Return | Op::Jump => COSTS.jump,
            Op::Branch => COSTS.branch_false,
            Op::Switch => COSTS.switch,
            Op::Call(..) => match (Builtin::called_by(ctx, func, inst), func.intrinsic(ctx, inst)) {
                (Some(builtin), _) => builtin.cost(),
                (_, Some(intrinsic)) if intrinsic.is_marker() => 0,
                (_, Some(intrinsic)) if intrinsic.is_memory_transfer_or_set() => 2 * COSTS.heap_access,
                (_, Some(Intrinsic::CtPop | Intrinsic::Ctlz | Intrinsic::Cttz)) => BIT_COUNT_COST,
                (_, Some(_)) => 2 * COSTS.compare,
                _ => {
                    let oracle = func
                        .operand(inst, 0)
                        .as_global()
                        .is_some_and(|to| ctx.symbol(to).name() == ORACLE);
                    let arguments = func.operands(inst).len() as u32 - 1;
                    (if oracle { COSTS.oracle_call } else { COSTS.call }) + arguments * COSTS.argument
                }
            },
            _ => COSTS.compare,
        }
    }

    fn access_cost(&self, ctx: &Context, func: &Function, region: Region) -> Option<u32> {
        let full = if region == Region::Stack {
            COSTS.stack_access
        } else {
            COSTS.heap_access
        };
        Some(if func.name(ctx) == ORACLE {
            full / COSTS.oracle_discount
        } else {
            full
        })
    }

    fn edge_cost(&self, func: &Function, terminator: Inst, index: usize) -> u32 {
        if func.op(terminator) == Op::Branch && index == 0 {
            COSTS.branch_true - COSTS.branch_false
        } else {
            0
        }
    }

    fn tuning(&self) -> Tuning {
        // Code size is free here, but the back end's register allocator is slow on large functions.
        Tuning {
            inline_size: 600,
            unroll_size: 150,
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
        MemoryPasses::all() - MemoryPasses::ADDRESS_TYPE_PROMOTION
    }

    fn registers(&self, _: RegisterClass) -> u32 {
        REGISTERS
    }

    fn is_legal_address(&self, mode: AddressMode, _: u64) -> bool {
        mode == AddressMode::default()
    }

    fn is_free_extension(&self, extension: IndexExtension, _: Type, _: Option<Op>) -> bool {
        !extension.signed
    }

    fn max_access_bytes(&self, _: u32) -> u64 {
        WORD_BYTES
    }

    fn likes_access(&self, element_bytes: u64, lanes: u64, align: Align, _: u32) -> bool {
        lanes == 1 && matches!(element_bytes, 1 | 2 | 4 | 8) && align.bytes() >= element_bytes
    }

    fn null_is_readable(&self) -> bool {
        true
    }

    fn malloc_zeroes(&self) -> bool {
        true
    }

    fn is_whole_program(&self) -> bool {
        true
    }

    fn has_c_library(&self) -> bool {
        false
    }

    fn builtin_signature(&self, ctx: &Context, name: &str, declared: Signature) -> Option<Signature> {
        let builtin = Builtin::from_name(name)?;
        let (ret, params, _) = ctx.signature_types(declared);
        // The C library has a `read` and a `write` of its own, which do touch memory.
        ((ret, params.to_vec()) == builtin.types()).then(|| builtin.signature(ctx, ctx.signature(declared).ty))
    }

    fn platform(&self) -> Option<&dyn Platform> {
        Some(self)
    }

    fn extensions(&self) -> Extensions {
        super::extensions()
    }

    fn has_tail_calls(&self) -> bool {
        false
    }

    fn is_integer_only(&self) -> bool {
        true
    }

    fn has_small_stack(&self) -> bool {
        true
    }

    fn spills_that_risk_overflow(&self, module: &Module) -> Vec<Global> {
        let Some(depth) = StackDepth::of(module) else {
            return Vec::new();
        };
        let may_spill = |&function: &Global| depth.frame(function).most > depth.frame(function).least;
        depth.at_risk().filter(may_spill).collect()
    }

    fn allows_async_loads(&self, ctx: &Context, func: &Function) -> bool {
        func.name(ctx) != ORACLE
    }

    fn async_load(&self, bytes: u64, region: Region) -> Option<AsyncLoad> {
        let function = match bytes {
            1 => "aload_i8",
            2 => "aload_i16",
            4 => "aload_i32",
            8 => "aload_i64",
            _ => return None,
        };
        let latency = if region == Region::Stack {
            COSTS.stack_latency
        } else {
            COSTS.heap_latency
        };
        Some(AsyncLoad {
            function,
            issue_cost: COSTS.async_issue,
            latency,
        })
    }
}

impl Platform for Swpp {
    fn price(&self, ctx: &Context, func: &Function, inst: Inst) -> Price {
        let mut price = Price::from(self.cost(ctx, func, inst));
        match (func.op(inst), Builtin::called_by(ctx, func, inst)) {
            (Op::Load(_) | Op::Store(_), _) => {
                price.off_stack = Some(price.cost);
                price.cost = self.access_cost(ctx, func, Region::Stack).unwrap_or_default();
            }
            (Op::Branch, _) => price.if_true = Some(COSTS.branch_true),
            (Op::Phi | Op::Cast(_) | Op::Freeze, _) if price.cost == 0 => price.pending = Pending::Forwards,
            (_, Some(Builtin::AsyncLoad(_))) => {
                price.latency = Some((price.cost + COSTS.stack_latency, price.cost + COSTS.heap_latency));
            }
            // The official interpreter all but forgets the wait for an argument.
            (Op::Call(..), None) => price.pending = Pending::Ignores,
            _ => {}
        }
        price
    }

    fn entry_cost(&self, _: &Context, func: &Function) -> u64 {
        let has_frame = func
            .insts(func.entry())
            .any(|inst| matches!(func.op(inst), Op::Alloca { .. }));
        if has_frame { COSTS.add.into() } else { 0 }
    }

    fn start_cost(&self, module: &Module) -> u64 {
        let has_globals = module
            .ctx
            .globals()
            .into_iter()
            .any(|it| module.ctx.symbol(it).as_variable().is_some());
        if has_globals { COSTS.allocation.into() } else { 0 }
    }

    fn heap_byte_cost(&self) -> u64 {
        COSTS.heap_byte.into()
    }

    fn refusal(&self, ctx: &Context, func: &Function, inst: Inst) -> Option<String> {
        let is_call = func.op(inst).signature().is_some() && func.intrinsic(ctx, inst).is_none();
        let is_forbidden = is_call && matches!(Builtin::called_by(ctx, func, inst), None | Some(Builtin::AsyncLoad(_)));
        (is_forbidden && func.name(ctx) == ORACLE).then(|| "a call or an asynchronous load in the oracle".to_owned())
    }

    fn flat_memory(&self) -> Option<FlatMemory> {
        Some(FlatMemory::new(STACK_BYTES, HEAP_START, WORD_BYTES))
    }
}
