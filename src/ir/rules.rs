//! The rules that a function lives under, beyond those of its instructions.

use super::{Attr, Constant, Context, Flags, FloatKind, Function, MdOperand, Module, Op, Type, Value, eval};

bitflags::bitflags! {
    /// What a function's attributes change about the meaning of its body, or forbid passes to make there.
    ///
    /// The module's one rule, semantic interposition, shows in [`Symbol::is_interposable`](super::Symbol::is_interposable).
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct FunctionRules: u16 {
        /// It is a coroutine that has not been split. It returns at each suspension and may go on in another thread, so
        /// the promises of its parameters end there, and a call that touches no memory may still give something new.
        const COROUTINE = 1;
        /// An object may lie at the null pointer.
        const NULL_IS_VALID = 1 << 1;
        /// The rounding mode may change, and float exceptions may be observed.
        const STRICT_FLOATS = 1 << 2;
        /// Float operations may read or write a denormal as zero.
        const FLUSHES_DENORMALS = 1 << 3;
        /// Passes may not make it use vector or float registers.
        const NO_VECTORS = 1 << 4;
        /// Passes may not make it read a table, as it may run before its data is mapped.
        const NO_TABLES = 1 << 5;
        /// A sanitiser will report any access that the program did not ask for.
        const SANITIZED = 1 << 6;
        /// A later stage adds calls to hooks at its entry or exits, which may do anything.
        const HOOKED = 1 << 7;
        /// Its body must stay as it is.
        const UNOPTIMIZED = 1 << 8;
    }
}

impl FunctionRules {
    /// Whether a load from readable memory may run where the program had none. A coroutine that has suspended may not
    /// even read its own slots.
    #[inline]
    pub fn allow_extra_loads(self) -> bool {
        !self.intersects(Self::SANITIZED | Self::COROUTINE)
    }

    /// Whether floats behave as IEEE 754 says by default.
    #[inline]
    pub fn have_default_floats(self) -> bool {
        !self.intersects(Self::STRICT_FLOATS | Self::FLUSHES_DENORMALS)
    }
}

impl Function {
    /// The rules that this function lives under.
    #[inline]
    pub fn rules(&self, ctx: &Context) -> FunctionRules {
        self.attrs(ctx).rules()
    }

    /// Whether it calls something like `setjmp`, so that control can come back into it from any call that may not
    /// return. In a module that has such a function, this looks at every instruction.
    pub fn calls_returns_twice(&self, ctx: &Context) -> bool {
        let returns_twice = |inst| self.call(ctx, inst).is_some_and(|call| call.has(Attr::ReturnsTwice));
        ctx.mentions_returns_twice() && self.calls().any(returns_twice)
    }

    /// As [`eval::fold`], for an instruction of this function: it folds nothing that the rules could change.
    ///
    /// Arithmetic that breaks a promise such as `nsw` gives what the machine would, which refines poison. C programs
    /// do overflow, in hashes and random numbers, and unrolling should not change what they print.
    pub fn fold(&self, ctx: &Context, op: Op, flags: Flags, ty: Type, operands: &[Value]) -> Option<Value> {
        let flags = match op {
            Op::PtrAdd { .. } => flags,
            _ => flags - Flags::POISONING,
        };
        let result = eval::fold(ctx, op, flags, ty, operands)?;
        let rules = self.rules(ctx);
        let is_involved = |value: &Value| holds_denormal(ctx, *value);
        if rules.contains(FunctionRules::FLUSHES_DENORMALS)
            && !only_moves_bits(op)
            && operands.iter().chain([&result]).any(is_involved)
        {
            return None;
        }
        let is_null = |&value: &Value| ctx.scalar_type(ctx.constant_type(value)).is_ptr() && ctx.is_zero(value);
        if rules.contains(FunctionRules::NULL_IS_VALID)
            && matches!(op, Op::ICmp(_))
            && operands.iter().filter(|operand| is_null(operand)).count() == 1
        {
            return None;
        }
        Some(result)
    }
}

impl Module {
    /// Hands the rules in `llvm.module.flags` on to the symbols. The driver does this before it runs any pass.
    pub fn apply_flags(&mut self) {
        let ctx = &self.ctx;
        let flags = self
            .named_metadata
            .iter()
            .filter(|(name, _)| ctx.bytes(**name) == b"llvm.module.flags");
        let allows_interposition = flags.flat_map(|(_, flags)| flags).any(|&flag| {
            let flag = ctx.md(flag);
            matches!(flag.operand(1), MdOperand::String(name) if ctx.bytes(name) == b"SemanticInterposition")
                && flag.operand(2).as_value().is_some_and(|value| !ctx.is_zero(value))
        });
        for global in ctx.globals() {
            self.ctx.symbol_mut(global).allow_interposition(allows_interposition);
        }
    }
}

fn only_moves_bits(op: Op) -> bool {
    !matches!(op, Op::Binary(_) | Op::FCmp(_) | Op::Call(..) | Op::Cast(_)) || op == Op::Cast(super::CastOp::Bitcast)
}

/// Whether a constant scalar, or a lane of a constant vector, may be a denormal float.
fn holds_denormal(ctx: &Context, value: Value) -> bool {
    if value.as_global().is_some() {
        return false;
    }
    let ty = ctx.constant_type(value);
    let Some(kind) = ctx.scalar_type(ty).float_kind() else {
        return false;
    };
    let is_denormal = |lane: Value| match ctx.constant(lane) {
        Some(Constant::Float(_, bits)) => is_denormal(kind, bits),
        _ => false,
    };
    if !ty.is_vector() {
        return is_denormal(value);
    }
    let Some(lanes) = ctx.member_count(ty) else {
        return true;
    };
    (0..lanes).any(|lane| ctx.constant_member(value, lane).is_none_or(is_denormal))
}

fn is_denormal(kind: FloatKind, bits: u128) -> bool {
    let fraction_width = match kind.width() {
        16 if kind == FloatKind::BFloat => 7,
        16 => 10,
        32 => 23,
        64 => 52,
        80 => 64,
        _ if kind == FloatKind::DoubleDouble => return bits != 0,
        _ => 112,
    };
    let magnitude = bits & (u128::MAX >> (129 - kind.width()));
    magnitude != 0 && magnitude >> fraction_width == 0
}
